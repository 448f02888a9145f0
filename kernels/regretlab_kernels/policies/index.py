"""Index policies: pull every arm once, then the arm whose index is largest.

An index is one function, which names the statistics that it wants. Its other arguments are the
policy's parameters, in order. The same function is compiled for Lanes, to step, and for
Intervals, to leap.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from regretlab_kernels.leap.index import index_leaper
from regretlab_kernels.machine import Column, Number, any_lane, first_lane, jitable
from regretlab_kernels.policies import incumbent, statistics
from regretlab_kernels.policies.incumbent import best_kept, keep
from regretlab_kernels.policies.kl_screen import screened
from regretlab_kernels.policies.statistics import Index, largest_mean
from regretlab_kernels.protocol import Policy, Pull, Seat, nothing
from regretlab_kernels.ties import FIRST_PULLS, arm_with, first_pull

Check = Callable[[Seat, Column, int], None]


class NanIndex(ArithmeticError):
    """An index was NaN. The arguments are the arm's mean and pulls, and t."""


def index_policy(
    index: Index,
    gaussian_index: Index | None = None,
    *,
    checked: bool = False,
    first_pulls: bool = True,
) -> Policy:
    """The policy of a jitable index, which may have another form on Gaussian arms.

    A `checked` policy raises NanIndex where it would otherwise pass over an arm. Without
    `first_pulls`, an index of `mean`, `pulls` and `t` also scores the arms that have no pull, whose
    mean is 0. Gaussian arms have first pulls regardless.
    """
    check = _refuse_nan if checked else nothing
    on_gaussian = _build(gaussian_index or index, check, first_pulls=True, bounded=False)
    return replace(_build(index, check, first_pulls, bounded=True), on_gaussian=on_gaussian)


def _build(index: Index, check: Check, first_pulls: bool, bounded: bool) -> Policy:
    wanted = statistics.wanted_by(index)
    assert first_pulls or wanted == {"mean", "pulls", "t"}, "the rest are set only at a pull"
    if wanted & {"t", "best_mean"}:
        policy = _scoring_every_round(index, check, first_pulls, bounded)
    else:
        policy = _scoring_at_pulls(index, check, bounded)
    # Trying the screen costs compile time, so only an index that names `kl_upper` gets the try.
    if "kl_upper" in index.__code__.co_names and "t" in wanted and bounded and first_pulls:
        policy = screened(policy, index)
    if "variance" in wanted and not bounded:  # a leap knows the variance of coins only
        return policy
    leaper = index_leaper(statistics.on_tallies(index), wanted, check, first_pulls)
    return replace(policy, leaper=leaper)


def _scoring_every_round(index: Index, check: Check, first_pulls: bool, bounded: bool) -> Policy:
    wanted, score_of = statistics.wanted_by(index), statistics.on_notes(index)
    uses_best_mean = "best_mean" in wanted

    @jitable
    def choose(seat: Seat, t: int) -> Number:
        if first_pulls and t < seat.arms:
            return first_pull(seat, t)
        best, best_mean = -math.inf, largest_mean(seat) if uses_best_mean else 0.0
        for k in range(seat.arms):
            seat.scores[k] = score = score_of(seat, k, best_mean, float(t))
            best = max(best, score)
        check(seat, seat.scores, t)
        return arm_with(seat, seat.scores, best)

    notes = statistics.notes_for(wanted) + FIRST_PULLS
    return Policy(choose, statistics.keeper(wanted, bounded), notes=notes)


def _scoring_at_pulls(index: Index, check: Check, bounded: bool) -> Policy:
    """An index that only a pull changes is itself all that need be kept."""
    wanted, evaluate = statistics.wanted_by(index), statistics.on_tallies(index)
    uses_variance, keep_variance = "variance" in wanted, statistics.keeper({"variance"}, bounded)

    @jitable
    def learn(seat: Seat, t: int, pull: Pull) -> None:
        variance = 0.0
        if uses_variance:
            keep_variance(seat, t, pull)
            variance = seat.notes.variance[pull.arm]
        score = evaluate(seat, pull.rewards / pull.pulls, pull.pulls, variance, 0.0, 0.0)
        keep(seat, pull.arm, score)

    @jitable
    def choose(seat: Seat, t: int) -> Number:
        if t == seat.arms or (t > seat.arms and any_lane(seat.memo.lead != seat.memo.lead)):
            check(seat, seat.notes.values, t)
        return best_kept(seat, t)

    notes = incumbent.NOTES + statistics.notes_for({"variance"}) * uses_variance
    return Policy(choose, learn, notes=notes, memos=incumbent.MEMOS)


@jitable
def _refuse_nan(seat: Seat, scores: Column, t: int) -> None:
    total = 0.0
    for k in range(seat.arms):
        total += abs(scores[k])
    if any_lane(total != total):
        for k in range(seat.arms):
            broken, pulls = scores[k] != scores[k], seat.pulls[k]
            if any_lane(broken):
                mean = seat.rewards[k] / pulls
                raise NanIndex(first_lane(broken, mean), first_lane(broken, pulls), t)
