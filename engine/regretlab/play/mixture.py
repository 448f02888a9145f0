"""The mixture that tilted runs are drawn from, and their weights. See docs/rare.md.

A tilt lowers the best arms' mean and may raise one rival's, until a given round. Any mixture gives
unbiased estimates, so the choices here decide only the variance and the cost. They are part of
what a stored row means, however: to change one is to raise `VERSION`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels.parameters import MAX_HORIZON

VERSION = 1
UNTILTED = 0  # the place in `Arms.tilts` of the tilt that changes nothing

# The hand-over round of rule 1 on arms with these means, which serves here as a measure of cost.
# It is infinite on tied arms, unless the policy stops exploring.
HandOver = Callable[[Sequence[float]], float]

_DEEPEST = 32.0  # A tilt's largest divergence, in nats. On Gaussian arms it is 8σ.
_EARLY_ROUNDS = 6  # The ladder of rounds doubles this often, and then goes up in decades.
_RIVAL_LUCK = 1.4  # Early tilts raise the rival by this many standard errors of its sample mean.
_MILD_RIVALS = 4
# The fractions of the way to their meeting point that the best arm and a rival move.
_MILD_TILTS = (1.0, 1.0), (0.3, 1.0), (0.4, 0.4)
_KEPT_LONG = 1 / 16
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class _Shares(NamedTuple):
    """How the runs are divided between the kinds of tilt."""

    untilted: float
    deep: float
    shallow: float
    mild: float
    lasting: float  # This part of the deep and shallow tilts never ends.


# A policy with a bonus starves the best arm only if it looks far worse than a rival, and returns to
# it later. A greedy policy needs it to look only slightly worse, and may never return.
_WITH_BONUS = _Shares(untilted=0.05, deep=0.69, shallow=0.07, mild=0.19, lasting=0.2)
_GREEDY = _Shares(untilted=0.06, deep=0.24, shallow=0.6, mild=0.1, lasting=0.7)


class Tilt(NamedTuple):
    best_mean: float
    rival: int  # This is the arm's rank, where 0 is the best.
    rival_mean: float
    until: float  # From this round on, the arms have their true means.
    share: float


class Arms:
    """Means in descending order, at least two of which differ, and the tilts that suit them."""

    def __init__(self, family: Any, means: Sequence[float], hand_over: HandOver) -> None:
        ranked = sorted(range(len(means)), key=means.__getitem__, reverse=True)
        self.means, self.hand_over = [means[k] for k in ranked], hand_over
        self.family, self.precisions = family.of_arm(ranked[0]), np.ones(len(means))
        if family.defines("of_arm"):
            # Such arms differ only in their noise, and a pull with half the variance counts twice.
            variances = np.array(
                [family.of_arm(k).variance(self.means[0]) for k in range(len(means))]
            )
            self.precisions = variances[ranked[0]] / variances
        self._ranked_precisions = self.precisions[ranked].tolist()
        self.best, self.best_count = self.means[0], self.means.count(self.means[0])
        self.second = self.means[self.best_count]
        self.floor = float(_floor(self.family, np.array(self.second)))

    def relative_cost(self) -> float:
        """What a run costs while its best arms are starved, over what a plain run costs."""
        plain = self.hand_over(self.means)
        if math.isinf(plain) or self.floor == self.second:  # No mean is below that rival's.
            return 1.0
        return max(self._cost(self._tilt(self.floor)) / max(plain, 1), 1.0)

    def is_greedy(self) -> bool:
        """Whether the policy stops exploring. Only then is that hand-over finite on tied arms."""
        tied = [self.second] * self.best_count + self.means[self.best_count :]
        return math.isfinite(self.hand_over(tied))

    def tilts(self, commit_round: float | None) -> list[Tilt]:
        """`commit_round` is when the policy stops taking the arms in turn, if it starts so."""
        plain = self.hand_over(self.means)
        greedy = self.is_greedy()
        shares = _GREEDY if greedy else _WITH_BONUS
        budget = 2 * self.relative_cost() * plain

        def affordable(tilt: Tilt) -> Tilt:
            """Close means leap slowly, so such a tilt ends where stepping does."""
            return (
                tilt if self._cost(tilt) <= budget else tilt._replace(until=min(tilt.until, plain))
            )

        tilts = [self._tilt(self.best, share=shares.untilted)]
        for mean, share in self._depths(shares):
            longest = affordable(self._tilt(mean)).until
            tilts += [
                self._tilt(mean, None, rival_mean, min(until, longest), share * part)
                for until, rival_mean, part in self._ladder(shares.lasting)
            ]
        for rival, meeting, part in self._meetings(_MILD_RIVALS):
            mean, share = self.means[rival], shares.mild * part / len(_MILD_TILTS)
            for down, up in _MILD_TILTS:
                low, high = self.best + down * (meeting - self.best), mean + up * (meeting - mean)
                tilts.append(affordable(self._tilt(low, rival, high, share=share)))
        if commit_round:  # These get two thirds of all the runs.
            longest = math.inf if greedy else plain
            tilts += [
                self._tilt(meeting, rival, meeting, min(commit_round, longest), 2 * part)
                for rival, meeting, part in self._meetings(len(self.means))
            ]
        return tilts

    def shortened(self, tilts: Sequence[Tilt]) -> list[Tilt]:
        """Most runs of a tilt that leaves equal best arms end it where stepping does."""
        plain, found = self.hand_over(self.means), []
        for tilt in tilts:
            if tilt.until > plain and math.isinf(self._cost(tilt)):
                found.append(tilt._replace(until=plain, share=tilt.share * (1 - _KEPT_LONG)))
                tilt = tilt._replace(share=tilt.share * _KEPT_LONG)
            found.append(tilt)
        return found

    def _tilt(
        self,
        best_mean: float,
        rival: int | None = None,
        rival_mean: float | None = None,
        until: float = math.inf,
        share: float = 1.0,
    ) -> Tilt:
        """By default the rival is the closest, and keeps its mean."""
        rival = rival or self.best_count
        mean = self.means[rival]
        raised = mean if rival_mean is None else _allowed(self.family, mean, rival_mean)
        return Tilt(_allowed(self.family, self.best, best_mean), rival, raised, until, share)

    def far_apart(self) -> list[float]:
        """Means that no policy needs long to tell apart."""
        high = self.best + math.sqrt(2 * _DEEPEST * self.family.variance(self.best))
        low = _allowed(self.family, (self.best + self.second) / 2, self.floor)
        return [min(high, self.family.highest)] + [low] * (len(self.means) - 1)

    def _cost(self, tilt: Tilt) -> float:
        means = [tilt.best_mean] * self.best_count + self.means[self.best_count :]
        means[tilt.rival] = tilt.rival_mean
        return self.hand_over(means)

    def _divergences(self, means: np.ndarray, other: float) -> np.ndarray:
        return np.array([self.family.divergence(mean, other) for mean in means.tolist()])

    def _gap_divergence(self, mean: float) -> float:
        return min(max(self.family.divergence(mean, self.best), 1 / MAX_HORIZON), _DEEPEST)

    def _depths(self, shares: _Shares) -> Iterator[tuple[float, float]]:
        """Means for the best arms, each half as far below the second best in divergence."""
        fractions = 1 / (1 + np.exp(np.linspace(24, -24, 97)))
        grid = np.maximum(self.second + fractions * (self.floor - self.second), self.floor)
        roots = np.sqrt(np.maximum(self._divergences(grid, self.second), 0))
        # The deepest stays just off the floor, so that a starved arm can still recover.
        deepest, gap = min(0.97 * roots[-1] ** 2, _DEEPEST), self._gap_divergence(self.second)
        count = math.ceil(math.log2(max(deepest / min(gap / 16, 0.25), 2)))
        depths = np.append(deepest / 2.0 ** np.arange(count), 0)
        means = np.append(np.interp(np.sqrt(depths[:-1]), roots, grid), self.second)
        # A policy needs about 1/depth pulls to give up on the arm, and each is as unlikely as its
        # divergence from the true mean. So starving is likeliest where their ratio is largest.
        deep = (depths / np.maximum(self._divergences(means, self.best), 1e-300)) ** 3 + 1e-30
        shallow = depths <= min(gap / 3, 1)
        both = shares.deep * deep / deep.sum() + shares.shallow * shallow / shallow.sum()
        return zip(means.tolist(), both.tolist(), strict=True)

    def _ladder(self, lasting: float) -> Iterator[tuple[float, float, float]]:
        """The rounds at which a tilt may end, each with the closest rival's mean and a share.

        A rival that is pulled in most rounds can be raised only by a standard error or so, or the
        run's weight would vanish. That matters only in short runs.
        """
        first = math.ceil(len(self.means) * max(4 / self._gap_divergence(self.second), 2))
        early = [first * 2**step for step in range(_EARLY_ROUNDS)]
        late = [rounds for step in range(1, 15) if (rounds := early[-1] * 10**step) < MAX_HORIZON]
        unit = (1 - lasting) / (2 * len(early) + len(late))
        variance = self.family.variance(self.second) / self._ranked_precisions[self.best_count]
        for rounds in early:
            luck = _RIVAL_LUCK * math.sqrt(variance / rounds)
            yield rounds, min(self.second + luck, (self.second + self.best) / 2), 2 * unit
        yield from ((rounds, self.second, unit) for rounds in late)
        yield math.inf, self.second, lasting

    def _meetings(self, most: int) -> Iterator[tuple[int, float, float]]:
        """The closest rivals, each with the likeliest mean for a tie with the best, and a share."""
        rivals = range(self.best_count, len(self.means))[:most]
        kinds = [(self.means[rival], self._ranked_precisions[rival]) for rival in rivals]
        best_precision, found = sum(self._ranked_precisions[: self.best_count]), {}
        for mean, precision in set(kinds):
            grid = np.linspace(mean, self.best, 65)
            both = best_precision * self._divergences(grid, self.best)
            both += precision * self._divergences(grid, mean)
            closeness = 1 / min(max(both.min(), 1 / MAX_HORIZON), _DEEPEST)
            found[mean, precision] = float(grid[both.argmin()]), closeness
        meetings, shares = np.array([found[kind] for kind in kinds]).T
        return zip(rivals, meetings.tolist(), (shares / shares.sum()).tolist(), strict=True)


class Mixture:
    """Tilts with their shares, ready to be applied to runs.

    Methods take `true_means` shaped (run, arm), or (1, arm) if all runs share them. Where each run
    draws its own, the tilts are designed for typical means, and a tilted mean keeps its place
    between the two arms that it lies between.
    """

    def __init__(self, arms: Arms, tilts: Sequence[Tilt]) -> None:
        self._family, self._best_count = arms.family, arms.best_count
        self._precisions = arms.precisions
        best_means, rivals, rival_means, self.until, shares = np.array(tilts, float).T
        self._shares = shares / shares.sum()
        # Many tilts have a mean in common, and its likelihood is computed once for them all.
        lows, self._low_of = np.unique(best_means, return_inverse=True)
        highs, self._high_of = np.unique([rivals, rival_means], axis=1, return_inverse=True)
        self._rivals = highs[0].astype(np.intp)
        self._pairs, self._pair_of = np.unique(
            [self._low_of, self._high_of], axis=1, return_inverse=True
        )
        knots = [min(arms.floor, arms.means[-1]), *arms.means[::-1]]
        self._low_places = np.interp(lows, knots, np.arange(len(knots)))
        self._high_places = np.interp(highs[1], knots, np.arange(len(knots)))

    def assigned(self, runs: range, offset: float) -> np.ndarray:
        """Each run's tilt. `offset` is uniform on [0, 1), and is the same for all of a cell's runs.

        Steps of the golden ratio give every tilt its share of any number of runs, to within two or
        three. The offset makes each single run a draw from the mixture, so there is no bias.
        """
        points = (offset + _GOLDEN_RATIO * np.arange(runs.start, runs.stop)) % 1
        return self._shares.cumsum()[:-1].searchsorted(points, side="right")

    def tilted_means(self, true_means: np.ndarray, assigned: np.ndarray) -> np.ndarray:
        """The means that each run starts with, shaped (run, arm)."""
        runs, low, high = np.arange(len(assigned)), self._low_of[assigned], self._high_of[assigned]
        ranked, lows, highs = (
            np.broadcast_to(each, (len(runs), each.shape[1])) for each in self._placed(true_means)
        )
        means = np.broadcast_to(true_means, ranked.shape).copy()
        means[runs[:, None], ranked[:, : self._best_count]] = lows[runs, low, None]
        means[runs, ranked[runs, self._rivals[high]]] = highs[runs, high]
        return means

    def stops(self, horizons: Sequence[int]) -> list[int]:
        """The horizons, and the earlier rounds at which a tilt ends."""
        return sorted({*horizons, *map(int, np.unique(self.until[self.until < horizons[-1]]))})

    def weights(
        self, true_means: np.ndarray, horizons: Sequence[int], pulls: np.ndarray, totals: np.ndarray
    ) -> np.ndarray:
        """Each run's likelihood under its true means over that under the mixture, by horizon.

        `pulls` and `totals` are shaped (stop, run, arm), and have a row for each of the `stops`.
        """
        ranked, lows, highs = self._placed(true_means)
        best, rivals = ranked[:, : self._best_count], ranked[:, self._rivals]
        lowering = self._likelihood_ratios(_of(true_means, best[:, :1]), lows)
        raising = self._likelihood_ratios(_of(true_means, rivals), highs)
        ended, weights, wanted = np.zeros(pulls.shape[1]), [], set(horizons)
        for stop, *sums in zip(self.stops(horizons), pulls, totals, strict=True):
            sums = [each * self._precisions for each in sums]
            lowered = lowering(*(_of(each, best).sum(axis=1, keepdims=True) for each in sums))
            raised = raising(*(_of(each, rivals) for each in sums))
            if stop in wanted:
                weights.append(1 / (ended + self._mixed(self.until >= stop, lowered, raised)))
            # A tilt that has ended keeps the likelihood ratio that it had at its end.
            ended += self._mixed(self.until == stop, lowered, raised)
        return np.array(weights)

    def _mixed(self, tilts: np.ndarray, lowered: np.ndarray, raised: np.ndarray) -> np.ndarray:
        """Σ share·ratio over some tilts. A matrix product could round differently in each task."""
        shares = np.bincount(self._pair_of[tilts], self._shares[tilts])
        low, high = self._pairs[:, np.flatnonzero(shares)]
        terms = lowered.take(low, axis=1) * raised.take(high, axis=1) * shares[shares > 0]
        return terms.sum(axis=1)

    def _likelihood_ratios(self, mean: np.ndarray, tilted: np.ndarray) -> Callable[..., np.ndarray]:
        """The ratio as a function of pulls and totals. Two values fix it, as its log is linear."""
        at_mean, at_tilted = (
            self._family.log_likelihood_ratio(1, total, mean, tilted) for total in (mean, tilted)
        )
        slope = (at_tilted - at_mean) / np.where(tilted == mean, 1, tilted - mean)

        def ratios(pulls: np.ndarray, totals: np.ndarray) -> np.ndarray:
            # The limit prevents an overflow, and changes only weights that are below 10⁻¹⁰⁰.
            return np.exp(np.minimum(pulls * at_mean + slope * (totals - pulls * mean), 340))

        return ratios

    def _placed(self, true_means: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each run's arms by rank, its means for the best arms, and its means for the rivals."""
        ranked = np.argsort(-true_means, axis=1, kind="stable")
        means = _of(true_means, ranked)
        floor = np.minimum(_floor(self._family, means[:, self._best_count]), means[:, -1])
        knots = np.column_stack([floor, means[:, ::-1], means[:, 0]])

        def at(places: np.ndarray) -> np.ndarray:
            below = places.astype(np.intp)
            return knots[:, below] + (places - below) * (knots[:, below + 1] - knots[:, below])

        lows = _allowed(self._family, means[:, :1], at(self._low_places))
        return ranked, lows, _allowed(self._family, means[:, self._rivals], at(self._high_places))


def _allowed(family: Any, mean: Any, tilted: Any) -> Any:
    """A tilt must leave the same rewards possible, so it neither reaches nor leaves an edge."""
    inside = tilted + 1e-6 * (mean - tilted) * (family.variance(tilted) == 0)
    stays = (family.variance(mean) == 0) | (family.variance(inside) == 0)
    return mean * stays + inside * (1 - stays)


def _floor(family: Any, means: np.ndarray) -> np.ndarray:
    """How far down a tilt may go from each of these means."""
    if math.isfinite(family.lowest):
        return np.full_like(means, family.lowest)
    return means - np.sqrt(2 * _DEEPEST * family.variance(means))


def _of(values: np.ndarray, arms: np.ndarray) -> np.ndarray:
    """The values of some arms, in each run. `arms` may have one row for all the runs."""
    return np.take_along_axis(values, arms, axis=1)
