"""The tilts that tilted runs are drawn from. They depend on the arms' means, never on the policy.

A tilt makes one rival look best: the better arms fall to a level, and the rival rises to that level
if it lies below. It lasts for each arm's first n pulls. See docs/rare.md.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretlab.catalogue.cell import Preferences

if TYPE_CHECKING:
    from regretlab_kernels.drivers.likelihood import Tilts

FINE, COARSE = 2, 0  # the digits of a ladder of lengths, with four rungs or one in each doubling
_UNTILTED_SHARE = 0.2  # of the even mixture
EVEN_SHARE = 0.3  # of the mixture that a pilot has learned
_LEAST_NATS, _MOST_NATS = 1, 64
_SIGMAS_TO_FLOOR = 16  # for a family whose means have no lower limit
# Each level's depth, as a share of the way from the best mean down to the floor.
_DEPTHS = np.concatenate(
    [2 ** (np.arange(-104, -1) / 2), 1 - 0.5 ** np.array([1.5, 2, 3, 4, 5, 6, 8, 11, 15, 20])]
)
_SMALL = 32  # This exceeds the doublings of the arms, and the lengths that one level has.
_GROUPS = 64  # Rivals are grouped by halvings of their gap. Group 0 is for the runs with no tilt.


class Mixture(NamedTuple):
    """The tilts of one set of means, or of one set for each run."""

    tilts: "Tilts"
    owners: np.ndarray  # each tilt's set of means
    kinds: np.ndarray  # Tilts of one kind are alike, relative to their own set of means.
    even: np.ndarray  # each tilt's share before any pilot

    def preferring(self, preferences: Preferences) -> "Mixture":
        """Keep part of the even shares, and give the rest in line with the preferences."""
        kinds, factors = np.append(preferences.kinds, -1), np.append(preferences.factors, 0)
        places = np.searchsorted(preferences.kinds, self.kinds)
        learned = self.even * factors[places] * (kinds[places] == self.kinds)
        total = np.bincount(self.owners, learned)[self.owners]
        learned = np.divide(learned, total, out=self.even.copy(), where=total > 0)
        shares = EVEN_SHARE * self.even + (1 - EVEN_SHARE) * learned
        return self._replace(tilts=self.tilts._replace(share=shares))

    def drawn(self, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A tilt for each run: its means, shaped (run, arm), and its length."""
        tilts, (sets, arms) = self.tilts, self.tilts.means.shape
        chosen, owners = np.empty(len(uniforms), int), np.arange(len(uniforms)) % sets
        for owner, shares in enumerate(np.split(tilts.share, tilts.starts[1:-1])):
            edges = shares.cumsum()[:-1]
            chosen[owner::sets] = tilts.starts[owner] + edges.searchsorted(uniforms[owner::sets])
        true, rival = tilts.means[owners], tilts.rival[chosen, None]
        level, own = (
            tilts.levels.flat[tilts.level[chosen, None]],
            np.take_along_axis(true, rival, 1),
        )
        moves = (true > np.maximum(level, own)) | ((np.arange(arms) == rival) & (own < level))
        moves &= tilts.nats.reshape(-1, arms)[tilts.level[chosen]] > 0
        ranks = np.argsort(tilts.order)[owners]
        return np.take_along_axis(np.where(moves, level, true), ranks, 1), tilts.length[chosen]


def even_mixture(instance: Any, true_means: np.ndarray, digits: int) -> Mixture:
    """Every tilt that costs 1 to 64 nats, and one that changes nothing."""
    from regretlab_kernels.drivers.likelihood import Tilts
    from regretlab_kernels.environments.tilted import ladder

    order = np.argsort(-true_means, axis=1, kind="stable")
    means = np.take_along_axis(true_means, order, axis=1)
    levels, nats, slopes, wanted = _levels(instance, means[:, None], order[:, None])
    fallen, cost = _costs(means[:, None], levels, nats)
    wanted &= cost > 0
    owner, level, rival = np.nonzero(wanted)
    gaps = means[:, :1] - means
    group = np.minimum(np.frexp(gaps[owner, -1] / gaps[owner, rival])[1], _GROUPS - 1)
    # A kind numbers the group, the doublings of the arms that fall, the level and the length.
    kind = (group * _SMALL + np.frexp(fallen[wanted])[1]) * len(_DEPTHS) + wanted.cumsum(axis=1)[
        wanted
    ]

    lengths = ladder(digits)
    first, last = (lengths.searchsorted(n / cost[wanted]) for n in (_LEAST_NATS, _MOST_NATS))
    each, step = np.nonzero(np.arange(7 << digits) < (last - first)[:, None])
    length = lengths[first[each] + step]
    columns = np.array([owner[each], level[each], length, rival[each], group[each]])
    columns = np.vstack([columns, kind[each] * _SMALL + step])[:, length % 1 == 0].astype(np.int64)
    untilted = np.zeros((len(columns), len(means)), np.int64)
    untilted[0] = np.arange(len(means))  # Each set of means has a tilt of length 0.
    columns = np.hstack([untilted, columns])
    by_owner_level_and_length = np.lexsort(columns[:3][::-1])
    owner, level, length, rival, group, kind = columns[:, by_owner_level_and_length]

    shares, starts = _even_shares(owner, group), np.searchsorted(owner, np.arange(len(means) + 1))
    arrays = order, means, levels[..., 0], nats, slopes, starts, owner * levels.shape[1] + level
    tilts = Tilts(*map(np.ascontiguousarray, (*arrays, length.astype(float), rival, shares)))
    return Mixture(tilts, owner, kind, shares)


def _levels(instance: Any, means: np.ndarray, arms: np.ndarray) -> tuple[np.ndarray, ...]:
    """The levels, the `nats` and `slopes` of moving each arm there, and the rivals that use them.

    The axes are the set of means, the level and the arm's rank.
    """
    from regretlab_kernels.drivers.likelihood import divergences

    best, floor = means[..., :1], instance.family.lowest
    if math.isinf(floor):
        floor = means[..., -1:] - _SIGMAS_TO_FLOOR * instance.scale
    levels = best - _DEPTHS[:, None] * (best - floor)
    # A rival's levels run from just below the best mean to far below its own mean.
    wanted = (best - levels >= (best - means) / 256) & (levels - floor >= (means - floor) / 32)
    wanted &= (means < best) & (levels < best)
    used = wanted.any(axis=(0, 2)) | (_DEPTHS == 0.5)  # At least one level remains.
    levels, wanted = levels[:, used], wanted[:, used]
    nats = divergences(instance.family, levels, means, arms)
    both_ways = nats + divergences(instance.family, means, levels, arms)
    # A rival rises only if that costs at most ten times as much as the best arm's fall.
    wanted &= (levels < means) | (10 * nats[..., :1] >= nats)
    moves = np.isfinite(both_ways) & (levels != means)  # An arm with certain rewards cannot move.
    slopes = np.divide(both_ways, levels - means, out=np.zeros_like(nats), where=moves)
    return levels, np.where(moves, nats, 0), slopes, wanted


def _costs(means: np.ndarray, levels: np.ndarray, nats: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each level and rival, how many arms fall, and the nats of one pull of each moved arm."""
    is_first = np.diff(means, prepend=np.inf) < 0  # among the arms with its mean
    better = np.maximum.accumulate(is_first * np.arange(means.shape[2]), axis=2)
    fallen = np.minimum(better, (means > levels).sum(axis=2, keepdims=True))
    falling = np.concatenate([0 * levels, nats.cumsum(axis=2)], axis=2)
    return fallen, np.take_along_axis(falling, fallen, axis=2) + nats * (means < levels)


def _even_shares(owners: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Tilts of one group are equally likely. A group of closer rivals has less at stake."""
    sizes = np.bincount(owners * _GROUPS + groups, minlength=(owners[-1] + 1) * _GROUPS)
    sizes = sizes.reshape(-1, _GROUPS)
    stakes = (sizes > 0) * 0.5 ** (np.arange(_GROUPS) / 4)
    stakes[:, 0] = stakes[:, 1:].sum(axis=1) * _UNTILTED_SHARE / (1 - _UNTILTED_SHARE) + 1e-100
    return stakes[owners, groups] / (stakes.sum(axis=1)[owners] * sizes[owners, groups])
