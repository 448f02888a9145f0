"""How an index policy leaps: by stages, by descents, and round by round where neither holds.

A stage follows one leading arm, and is quickest where that arm stands out. A descent treats all
arms alike: it is all the rounds until no index is above a level. No arm is pulled at its goal
before then, so the goals are exactly the counts in that round, however the arms took turns.
"""

import math

from regretlab_kernels.asymptotics import latest_hand_over_of_index
from regretlab_kernels.jit import Column, first_lane, interval, jitable, lift, one_lane, outlined
from regretlab_kernels.leap.bandit import Bandit
from regretlab_kernels.leap.goals import Search
from regretlab_kernels.leap.stage import CERTIFIED, TOO_MANY, Stage, Stages
from regretlab_kernels.leap.tape import load_tape, open_round, totals_around

# These affect only the speed. Any values give the same pulls.
_GROWTH, _TRIES, _LEAST_SPAN, _LEAST_ALLOWANCE = 8, 4, 16, 64
_WORTHWHILE, _MOST_PLAIN_ROUNDS, _LEAD_FACTOR = 16, 4096, 64


class IndexLeaping(Stages):
    latest_hand_over = latest_hand_over_of_index

    def check_scores(self, scores: Column, t: int) -> None:
        raise NotImplementedError

    def start_leaping(self, bandit: Bandit) -> None:
        for k in range(self.arms):
            load_tape(bandit, k, self.pulls[k], self.rewards[k])

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        """Each kind of move grows when it holds, and shrinks when it fails.

        A stage tries `span` pulls of the leader, and allows `allowance` pulls of its rivals. A
        descent lowers the level by about what `reach` more pulls take off the leader's index.
        If a stage fails although the leader was `far_ahead`, a starved arm is about to overtake it.
        That is no sure sign for an index that uses the best mean, whose stages fail more often.
        """
        leader, span, plain_rounds = _most_pulled(self.pulls), _GROWTH * t, 1
        rivals = t - int(self.pulls[leader])
        allowance, far_ahead = max(rivals // 4, _LEAST_ALLOWANCE), _is_far_ahead(t - rivals, rivals)
        reach, descending = math.inf, False
        while t < until and not bandit.abandoned():
            start, pulls = t, int(self.pulls[leader])
            ready = pulls > 0 and (t >= self.arms or not self.has_first_pulls)
            if ready and not descending:
                room = _room(until - t, allowance)
                wanted = min(max(min(span, (_GROWTH - 1) * pulls), _LEAST_SPAN), room)
                stage = Stage(t, leader, pulls, pulls + wanted)
                made, own, span, allowance = self.try_stages(bandit, stage, until, allowance)
                if far_ahead and not made and not self.uses_best_mean:
                    t += self.bisect(bandit, stage, until)
                    far_ahead, span, allowance = False, _LEAST_SPAN, _LEAST_ALLOWANCE
                    continue
                far_ahead = _is_far_ahead(own, made - own)
                t, reach = t + made, max(reach, own)
                leader = _most_pulled(self.pulls) if made > 2 * own else leader
                descending = 2 * own < wanted and not self.uses_best_mean
            if descending and t < until:
                reach = min(reach, self.pulls[leader] * min(_GROWTH - 1, (until - t) / (2 * t)))
                made, leader, own = self.descend(bandit, t, until, leader, reach)
                t, reach = t + made, reach * 4 if made else reach / 4
                span = max(span, own) if made else span
                descending = made >= _WORTHWHILE and _GROWTH * (made - own) > own
            if t - start >= _WORTHWHILE:
                plain_rounds = max(plain_rounds // 2, 1)
            elif not ready or span <= _LEAST_SPAN or t > start:
                for _ in range(min(plain_rounds, until - t)):
                    leader, t = self.play_round(bandit, t), t + 1
                plain_rounds = min(2 * plain_rounds, _MOST_PLAIN_ROUNDS)
                reach = max(reach, plain_rounds / self.arms)
        open_round(bandit, bandit.rng, until, 1)  # New tapes must not depend on what was read last.

    def try_stages(
        self, bandit: Bandit, stage: Stage, until: int, allowance: int
    ) -> tuple[int, int, int, int]:
        """Returns the rounds played, the leader's part of them, and the next span and allowance."""
        t, leader, pulls, target = stage
        for _ in range(_TRIES):
            target = min(target, pulls + _room(until - t, allowance))
            own = target - pulls
            most = min(allowance, until - t - own)
            outcome, forced = self.play_stage(bandit, Stage(t, leader, pulls, target), most)
            if outcome == CERTIFIED:
                span = max(_GROWTH * own, (stage.target - pulls) // 2)
                return own + forced, own, span, max(4 * forced, allowance // 4, _LEAST_ALLOWANCE)
            if outcome == target or (outcome == TOO_MANY and most < allowance):
                break
            if outcome == TOO_MANY:
                allowance *= _GROWTH
            else:
                target = outcome
        return 0, 0, own // 2, max(2 * forced, _LEAST_ALLOWANCE)

    def bisect(self, bandit: Bandit, stage: Stage, until: int) -> int:
        """Halve a failed stage again and again, play each half that holds, and count the rounds."""
        t, leader, pulls, target = stage
        while target - pulls > _LEAST_SPAN:
            own = (target - pulls) // 2
            most = min(_LEAST_ALLOWANCE, until - t - own)
            outcome, forced = self.play_stage(bandit, Stage(t, leader, pulls, pulls + own), most)
            if outcome == CERTIFIED:
                t, pulls = t + own + forced, pulls + own
                target = min(target, pulls + until - t)
            else:
                target = pulls + own
        return t - stage.t

    @outlined
    def descend(
        self, bandit: Bandit, t: int, until: int, leader: int, reach: float
    ) -> tuple[int, int, int]:
        """Returns the rounds played, and the arm that needed the most pulls, with their number."""
        self.clear_goals()
        now, unused, top = lift(float(t)), lift(math.inf), -math.inf
        for k in range(self.arms):
            top = max(top, self.upper_at_goal(k, unused, now))
        mean, pulls = self.rewards[leader] / self.pulls[leader], self.pulls[leader] + reach
        noise = math.sqrt(reach * bandit.family.of_arm(leader).variance(mean)) / pulls
        sunk = lift(max(mean - noise, bandit.family.lowest))
        fallen = self.upper(leader, sunk, lift(pulls), unused, now)
        level = top - abs(self.upper_at_goal(leader, unused, now) - fallen)

        made = self.set_goals(bandit, Search(level, math.inf, t, until - t), leader, (-1, -1))
        busiest, when, holds = leader, interval(t, t + made), made <= until - t
        for k in range(self.arms):
            holds = holds and self.upper_at_goal(k, unused, when) <= level
            if self.goals[k] - self.pulls[k] > self.goals[busiest] - self.pulls[busiest]:
                busiest = k
        own = int(self.goals[busiest] - self.pulls[busiest])
        return made if holds and self.reach_goals(bandit, when) else 0, busiest, own

    def play_round(self, bandit: Bandit, t: int) -> int:
        if self.has_first_pulls and t < self.arms:
            arm = int(self.first_pull(t))
        else:
            best = best_mean = -math.inf
            for k in range(self.arms if self.uses_best_mean else 0):
                best_mean = max(best_mean, self.rewards[k] / self.pulls[k])
            for k in range(self.arms):
                # Stepping computes on Lanes, and rounding must decide a tie here as it does there.
                pulls = one_lane(self.pulls[k])
                mean = self.rewards[k] / max(pulls, 1.0)
                index = self.index_at(k, mean, pulls, one_lane(best_mean), float(t))
                self.scores[k] = first_lane(True, index)
                best = max(best, self.scores[k])
            self.check_scores(self.scores, t)
            open_round(bandit, self.rng, t, 0)  # A tie must not depend on which rounds were played.
            arm = int(self.argmax(self.scores, best))
        bandit.work_left[0] -= 1
        bandit.pulls[arm] += 1
        bandit.rewards[arm] = totals_around(bandit, arm, int(self.pulls[arm]), 0)[0]
        return arm


@jitable
def _is_far_ahead(own_pulls: int, rival_pulls: int) -> bool:
    return own_pulls > _LEAD_FACTOR * (rival_pulls + _LEAST_ALLOWANCE)


@jitable
def _room(rounds: int, allowance: int) -> int:
    """How many of the remaining rounds a stage may give to its leader."""
    return rounds - allowance if rounds > 2 * allowance else rounds


@jitable
def _most_pulled(pulls: Column) -> int:
    arm = 0
    for k in range(len(pulls)):
        arm = k if pulls[k] > pulls[arm] else arm
    return arm
