"""The tilts that tilted runs are drawn from. They depend on the arms' means, never on the policy.

A tilt makes one rival look best: the better arms fall to a level, and the rival rises to
that level if it lies below. It lasts for each arm's first n pulls. See docs/rare.md.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretlab.catalogue.cell import Preferences

if TYPE_CHECKING:
    from regretlab_kernels.drivers.likelihood import Tilts

UNTILTED_SHARE, EVEN_SHARE = 0.1, 0.3
FINE, COARSE = 2, 0  # the digits of a ladder of lengths, with four rungs or one in each doubling
_LEAST_NATS, _MOST_NATS = 1, 64
_SIGMAS_TO_FLOOR = 16  # for a family whose means have no lower limit
# Each level's depth, as a share of the way from the best mean down to the floor.
_DEPTHS = np.concatenate(
    [2 ** (np.arange(-104, -1) / 2), 1 - 0.5 ** np.array([1.5, 2, 3, 4, 5, 6, 8, 11, 15, 20])]
)


class Mixture(NamedTuple):
    """The tilts of one set of means, or of one set for each run."""

    tilts: "Tilts"
    owners: np.ndarray  # each tilt's set of means
    kinds: np.ndarray  # Tilts of one kind are alike, relative to their own set of means.
    even: np.ndarray  # each tilt's share before any pilot

    def preferring(self, preferences: Preferences) -> "Mixture":
        """Keep part of the shares as they are, and give the rest in line with the preferences."""
        kinds, factors = preferences
        even, places = self.even, np.searchsorted(kinds, self.kinds)
        learned = (
            even * np.append(factors, 0)[places] * (np.append(kinds, -1)[places] == self.kinds)
        )
        total = np.bincount(self.owners, learned)[self.owners] / (1 - UNTILTED_SHARE)
        learned = np.divide(learned, total, out=even.copy(), where=total > 0)
        shares = EVEN_SHARE * even + (1 - EVEN_SHARE) * learned
        return self._replace(tilts=self.tilts._replace(share=shares))

    def untilted_shares(self) -> np.ndarray:
        return np.where(np.diff(self.tilts.starts) > 0, UNTILTED_SHARE, 1.0)

    def drawn(self, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A tilt for each run: its means, shaped (run, arm), and its length."""
        tilts, ranks = self.tilts, np.arange(self.tilts.means.shape[1])
        owners = np.arange(len(uniforms)) % len(tilts.means)
        chosen = np.empty(len(uniforms), int)
        for owner, shares in enumerate(np.split(tilts.share, tilts.starts[1:-1])):
            runs = slice(owner, None, len(tilts.means))
            chosen[runs] = tilts.starts[owner] + shares.cumsum().searchsorted(uniforms[runs])
        means, lengths = tilts.means[owners], np.zeros(len(uniforms))
        tilted = chosen < tilts.starts[owners + 1]
        chosen, true = chosen[tilted], means[tilted]
        level, rival = tilts.levels.ravel()[tilts.level[chosen], None], tilts.rival[chosen, None]
        own = np.take_along_axis(true, rival, axis=1)
        moves = (true > np.maximum(level, own)) | ((ranks == rival) & (own < level))
        moves &= tilts.nats.reshape(-1, len(ranks))[tilts.level[chosen]] > 0
        means[tilted], lengths[tilted] = np.where(moves, level, true), tilts.length[chosen]
        return np.take_along_axis(means, np.argsort(tilts.order)[owners], axis=1), lengths


def even_mixture(instance: Any, true_means: np.ndarray, digits: int) -> Mixture:
    """Every tilt that costs 1 to 64 nats. Each doubling of the rival's gap gets an equal share."""
    from regretlab_kernels.drivers.likelihood import Tilts, divergences
    from regretlab_kernels.environments.tilted import ladder

    family, order = instance.family, np.argsort(-true_means, axis=1, kind="stable")
    means = np.take_along_axis(true_means, order, axis=1)[:, None]
    best, floor = means[..., :1], np.full_like(means[..., :1], family.lowest)
    if math.isinf(family.lowest):
        floor = means[..., -1:] - _SIGMAS_TO_FLOOR * instance.scale
    levels = best - _DEPTHS[:, None] * (best - floor)
    # A rival's levels run from just below the best mean to far below its own mean.
    gaps = best - means
    wanted = (best - levels >= gaps / 256) & (levels - floor >= (means - floor) / 32)
    wanted &= (gaps > 0) & (levels < best)
    used = wanted.any(axis=(0, 2))
    levels, wanted = levels[:, used], wanted[:, used]

    nats = divergences(family, levels, means, order[:, None])
    back = divergences(family, means, levels, order[:, None])
    wanted &= (levels < means) | (
        10 * nats[..., :1] >= nats
    )  # The rival must not do all the moving.
    moves = np.isfinite(nats + back) & (levels != means)  # An arm that pays no luck cannot move.
    nats = np.where(moves, nats, 0)
    slopes = np.divide(nats + back, levels - means, out=np.zeros_like(nats), where=moves)
    falls = np.where(means > levels, nats, 0)
    is_first = np.diff(means, prepend=np.inf) < 0  # among the arms with its mean
    better = np.maximum.accumulate(is_first * np.arange(means.shape[2]), axis=2)
    fallen = np.minimum(better, (means > levels).sum(axis=2, keepdims=True))
    cost = np.take_along_axis(np.pad(falls.cumsum(axis=2), [(0, 0), (0, 0), (1, 0)]), fallen, 2)
    cost += np.where(means < levels, nats, 0)

    owner, level, rival = np.nonzero(wanted & (cost > 0))
    lengths, cost = ladder(digits), cost[owner, level, rival]
    first, last = (lengths.searchsorted(limit / cost) for limit in (_LEAST_NATS, _MOST_NATS))
    group = np.minimum(np.frexp(gaps[owner, 0, -1] / gaps[owner, 0, rival])[1], 31)
    kind = (group * 32 + np.frexp(fallen[owner, level, rival])[1]) * len(_DEPTHS)
    kind += wanted.cumsum(axis=1)[owner, level, rival]
    each, step = np.nonzero(np.arange(7 << digits) < (last - first)[:, None])
    whole = lengths[first[each] + step] % 1 == 0
    each, step = each[whole], step[whole]
    rung, level = first[each] + step, (owner * levels.shape[1] + level)[each]
    by_level = np.argsort(level * len(lengths) + rung, kind="stable")
    each, step, rung, level = (values[by_level] for values in (each, step, rung, level))

    owner, group = owner[each], group[each]
    sizes = np.bincount(owner * 32 + group, minlength=32 * len(means)).reshape(-1, 32)
    shares = (1 - UNTILTED_SHARE) / (sizes[owner, group] * np.count_nonzero(sizes, axis=1)[owner])
    starts = np.concatenate([[0], sizes.sum(axis=1).cumsum()])
    arrays = order, means[:, 0], levels[..., 0], nats, slopes, starts
    tilts = Tilts(*map(np.ascontiguousarray, arrays), level, lengths[rung], rival[each], shares)
    return Mixture(tilts, owner, kind[each] * 32 + step, shares)
