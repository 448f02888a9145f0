"""The leaper of index policies: stages where they can be settled, and plain rounds elsewhere."""

import math
from collections.abc import Callable

from regretlab_kernels.job import abandoned
from regretlab_kernels.leap.bandit import Bandit
from regretlab_kernels.leap.stages import NO_DOUBT, NOTES, Stage, doubt_finder, goal_setter
from regretlab_kernels.leap.tape import MEMORY_PER_ARM, load_tape, total_at, totals_around
from regretlab_kernels.machine import Interval, Number, interval, jitable, lift
from regretlab_kernels.protocol import Leaper, Seat
from regretlab_kernels.ties import FIRST_PULLS, arm_with, first_pull

# These only trade time: any values give the same pulls.
_LEAST_SPAN, _LEAST_ALLOWANCE, _WORTHWHILE, _MOST_PATIENCE = 16, 64, 16, 4096


def index_leaper(
    evaluate: Callable[..., Number], wanted: set[str], check: Callable[..., None], first_pulls: bool
) -> Leaper:
    """`evaluate(seat, mean, pulls, variance, best_mean, t)` takes floats or Intervals."""
    uses_best_mean, uses_variance = "best_mean" in wanted, "variance" in wanted

    @jitable
    def index(seat: Seat, mean: Number, pulls: Number, best_mean: Number, t: Number) -> Number:
        variance = max(mean - mean**2, 0.0) if uses_variance else mean  # of Bernoulli rewards
        return evaluate(seat, mean, pulls, variance, best_mean, t)

    @jitable
    def bounds(
        seat: Seat, mean: Interval, pulls: Interval, best: Interval, t: Interval
    ) -> Interval:
        if not first_pulls and pulls.lo == 0:  # the tape's mean is then 0/0
            mean = interval(0, min(pulls.hi, 1))
        return lift(index(seat, mean, pulls, best, t))

    set_goals, find_doubt = (
        goal_setter(bounds, uses_best_mean),
        doubt_finder(bounds, uses_best_mean),
    )

    @jitable
    def play_round(seat: Seat, bandit: Bandit, t: int) -> int:
        if first_pulls and t < seat.arms:
            arm = int(first_pull(seat, t))
        else:
            best = best_mean = -math.inf
            for k in range(seat.arms if uses_best_mean else 0):
                best_mean = max(best_mean, seat.rewards[k] / seat.pulls[k])
            for k in range(seat.arms):
                mean = seat.rewards[k] / max(seat.pulls[k], 1)
                seat.scores[k] = index(seat, mean, seat.pulls[k], best_mean, float(t))
                best = max(best, seat.scores[k])
            check(seat, seat.scores, t)
            arm = int(arm_with(seat, seat.scores, best))
        seat.pulls[arm] += 1
        seat.rewards[arm] = totals_around(bandit, arm, int(seat.pulls[arm]), 0)[0]
        return arm

    @jitable
    def settle(
        seat: Seat, bandit: Bandit, stage: Stage, until: int, allowance: int
    ) -> tuple[int, int]:
        """Settle the stage or a part of it. Returns the pulls of the leader and of its rivals."""
        t, leader, pulls, target = stage
        most = allowance
        while True:
            stage, room = Stage(t, leader, pulls, target), until - t - (target - pulls)
            forced, highest = set_goals(seat, bandit, stage, min(most, room))
            if forced > min(most, room):
                doubt, most = target, min(2 * most, 16 * allowance)
            else:
                doubt = find_doubt(seat, bandit, stage, forced, highest)
            if doubt == NO_DOUBT:
                break
            if target == pulls:
                return 0, 0
            target = doubt if doubt < target else (pulls + target) // 2
        goals, totals = seat.notes.goals, seat.notes.totals
        goals[leader], totals[leader] = target, total_at(bandit, leader, target)
        for k in range(seat.arms):
            seat.pulls[k], seat.rewards[k] = goals[k], totals[k]
        return target - pulls, forced

    @jitable
    def advance(seat: Seat, bandit: Bandit, t: int, until: int) -> None:
        leader, span, allowance, patience = _most_pulled(seat), t, _LEAST_ALLOWANCE, 1
        while t < until and not abandoned(bandit.signals):
            own = forced = 0
            if t >= (seat.arms if first_pulls else 1):
                pulls, room = int(seat.pulls[leader]), until - t
                span = max(min(span, 7 * pulls), _LEAST_SPAN)
                target = pulls + min(span, room - allowance if room > 2 * allowance else room)
                own, forced = settle(
                    seat, bandit, Stage(t, leader, pulls, target), until, allowance
                )
                t += own + forced
                span, allowance = max(8 * own, span // 2), max(4 * forced, _LEAST_ALLOWANCE)
            if own + forced >= _WORTHWHILE:
                patience = max(patience // 2, 1)
                leader = _most_pulled(seat) if forced > own else leader
                continue
            for _ in range(min(patience, until - t)):
                leader, t = play_round(seat, bandit, t), t + 1
            patience = min(2 * patience, _MOST_PATIENCE)

    return Leaper(advance, load_tapes, MEMORY_PER_ARM, NOTES + FIRST_PULLS)


@jitable
def load_tapes(seat: Seat, bandit: Bandit) -> None:
    for k in range(seat.arms):
        load_tape(bandit, k, seat.pulls[k], seat.rewards[k])


@jitable
def _most_pulled(seat: Seat) -> int:
    arm = 0
    for k in range(seat.arms):
        arm = k if seat.pulls[k] > seat.pulls[arm] else arm
    return arm
