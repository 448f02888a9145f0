"""How Thompson sampling leaps, by thinning.

Take a level between the leader's posterior and its rivals'. A round goes to the leader unless some
arm's draw falls on the wrong side of the level. A posterior is log-concave in the natural
parameter, so the tangent of its log density at the level gives an exponential that lies above that
tail. In each round an arm is a candidate with probability equal to the exponential's mass. Rounds
with no candidate are skipped. A candidate draws from its exponential, and the draw is accepted
with the ratio of the two densities.

While no arm of many stands out, the level is one that a few draws of a round are likely to pass.
Only the candidates for passing it are drawn.
"""

import math
from collections.abc import Sequence

from regretlab_kernels.declarations import PerArmForLeaping
from regretlab_kernels.families.gaussian import Gaussian
from regretlab_kernels.family import Posterior, RewardFamily
from regretlab_kernels.leap.bandit import Bandit
from regretlab_kernels.leap.candidates import ARMS_IN_SECTION, Candidates
from regretlab_kernels.policy import FirstPulls
from regretlab_kernels.random.continuous import exponential
from regretlab_kernels.random.streams import uniform

# Any values of these give the same law. The block lengths are shares of the leader's pulls.
_MOST_CANDIDATE_CHANCE, _SHORTEST_BLOCK, _LONGEST_BLOCK, _MOST_PLAIN_ROUNDS = 0.4, 1 / 64, 1, 256
_PULLS_OF_CLOSE_RIVALS = 10_000


def _latest_hand_over(means: Sequence[float], family: RewardFamily) -> float:
    """From some number of arms on, drawing only the candidates is faster than stepping."""
    many = 1000 if isinstance(family, Gaussian) else 250  # Normal draws are cheap to step.
    return len(means) if len(means) >= many else math.inf


class ThompsonLeaping(Candidates, FirstPulls):
    latest_hand_over = _latest_hand_over

    slopes: PerArmForLeaping  # of the tangent at the level

    def posterior(self, k: int) -> Posterior:
        raise NotImplementedError

    @classmethod
    def leap_obstacle(cls, family: type[RewardFamily], assumed: type[RewardFamily]) -> str | None:
        if assumed.defines("posterior_tangent"):
            return None
        return f"the {assumed.name} family has no bounds on its posterior's tails"

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        many_arms, level = self.arms > ARMS_IN_SECTION, math.inf
        while t < until and not bandit.abandoned():
            reached = self.leap_block(bandit, t, until) if t >= self.arms else t
            if reached == t and many_arms and (t >= self.arms or not self.has_first_pulls):
                end = min(t + 2 * self.arms, until)
                while reached < end and not bandit.abandoned():
                    reached, level = self.play_over_level(bandit, reached, end, level)
            elif reached == t:
                reached = min(t + 1 + min(t // 64, _MOST_PLAIN_ROUNDS), until)
                for plain_round in range(t, reached):
                    bandit.pull(self.choose_from_totals(plain_round), 1)
            t = reached

    def choose_from_totals(self, t: int) -> int:
        if self.has_first_pulls and t < self.arms:
            return int(self.first_pull(t))
        best = -math.inf
        for k in range(self.arms):
            self.scores[k] = self.family.of_arm(k).posterior_draw(self.rng, self.posterior(k))
            best = max(best, self.scores[k])
        return int(self.argmax(self.scores, best))

    def play_over_level(
        self, bandit: Bandit, t: int, until: int, level: float
    ) -> tuple[int, float]:
        """Play up to K/2 rounds, and stop after one in which no draw passes the level.

        Returns the round reached, and the lowest winning draw, which serves as the next level.
        """
        if not self.family.lowest < level < self.family.highest:
            winner = self.choose_from_totals(t)
            bandit.pull(winner, 1)
            return t + 1, self.scores[winner]
        for k in range(self.arms):
            self.bound_rival(k, level)
        self.update_all_sections()
        end, lowest_win = min(t + self.arms // 2, until), math.inf
        while t < end and lowest_win >= level:
            winner, best = self.best_over_level(level)
            if best < level:
                for k in range(self.arms):
                    self.scores[k] = self.draw_on_side(k, level, False)
                    best = max(best, self.scores[k])
                winner = int(self.argmax(self.scores, best))
            bandit.pull(winner, 1)
            self.bound_rival(winner, level)
            self.update_section(winner)
            t, lowest_win = t + 1, min(lowest_win, best)
        return t, lowest_win

    def best_over_level(self, level: float) -> tuple[int, float]:
        """The arm with the largest draw at or above the level, and that draw, or else −∞."""
        winner, best, tied = 0, -math.inf, 0
        k = self.next_candidate(0, uniform(self.rng))
        while k < self.arms:
            if self.chances[k] < 1:
                draw = self.draw_across(k, level, self.slopes[k])
            else:
                draw = self.family.of_arm(k).posterior_draw(self.rng, self.posterior(k))
            if draw >= max(best, level):
                tied = tied + 1 if draw == best else 1
                if tied == 1 or (self.random_ties and uniform(self.rng) * tied < 1):
                    winner, best = k, draw
            k = self.next_candidate(k + 1, uniform(self.rng))
        return winner, best

    def leap_block(self, bandit: Bandit, t: int, until: int) -> int:
        """Skip from candidate to candidate while they are rare, and return the round reached."""
        chances, leader = self.chances, self.find_leader()
        family = self.family.of_arm(leader)
        total, pulls = family.posterior_totals(self.posterior(leader))
        centre, steepest, gap = total / pulls, 0.0, math.inf
        for k in range(self.arms):
            rival_total, rival_pulls = family.posterior_totals(self.posterior(k))
            if k != leader:
                steepest = max(steepest, centre * rival_pulls - rival_total)
                gap = min(gap, centre - rival_total / rival_pulls)
        # A longer block needs a lower level. This length raises the rivals' chances by about half.
        share = pulls * family.variance(centre) / (16 * bandit.log_risk * steepest * steepest)
        # Close rivals are candidates often, so shorter blocks and a higher level pay.
        # After the leader's slow start a distant rival has many pulls too, so the gap limits them.
        needed = 2 * math.log(t) * family.variance(centre) / (gap * gap)
        rival_pulls = min((t - pulls) / (self.arms - 1), needed, pulls)
        scale, shortest = 400.0, _SHORTEST_BLOCK
        if rival_pulls > _PULLS_OF_CLOSE_RIVALS:
            scale, shortest = rival_pulls / 2, min(shortest, 100 / rival_pulls)
        share = min(share, _LONGEST_BLOCK) if share > shortest else shortest
        end = min(t + 1 + int(share * pulls), until)
        centres = bandit.mean_ahead(leader, total, pulls, end - t)
        # A deeper level also raises the rivals' chances, but the leader's falls as exp(−depth).
        depth = max(math.log(pulls / scale * (1 + 30 * share)), 1.5)
        level, chances[leader] = family.posterior_floor(centres, pulls, depth)
        if not 0 <= chances[leader] < _MOST_CANDIDATE_CHANCE:
            return t
        for k in range(self.arms):
            if k != leader:
                self.bound_rival(k, level)
        self.update_all_sections()

        while t < end and not bandit.abandoned():
            any_chance = self.chance_of_any()
            if not any_chance < _MOST_CANDIDATE_CHANCE:
                break
            skipped = int(min(exponential(self.rng) / -math.log1p(-any_chance), end - t))
            bandit.pull(leader, skipped)
            t += skipped
            if t < end:
                arm = self.choose_with_candidates(leader, level, any_chance)
                bandit.pull(arm, 1)
                t += 1
                if arm != leader:
                    self.bound_rival(arm, level)
                    self.update_section(arm)
        return t

    def find_leader(self) -> int:
        """The arm that is most surely good. After a slow start that is not the most pulled one."""
        leader, best = 0, -math.inf
        for k in range(self.arms):
            total, pulls = self.family.of_arm(k).posterior_totals(self.posterior(k))
            centre = total / pulls
            lower_bound = centre - 3 * math.sqrt(self.family.of_arm(k).variance(centre) / pulls)
            if lower_bound > best:
                leader, best = k, lower_bound
        return leader

    def bound_rival(self, k: int, level: float) -> None:
        """A chance of 1 means that no exponential will do, so the arm needs an ordinary draw."""
        density, self.slopes[k] = self.family.of_arm(k).posterior_tangent(self.posterior(k), level)
        steepness = -self.slopes[k]
        self.chances[k] = density / steepness if 0 <= density < steepness else 1.0

    def choose_with_candidates(self, leader: int, level: float, any_chance: float) -> int:
        """The arm of a round that has at least one candidate, which has the chance `any_chance`.

        It needs no rule for ties. A rival whose draws often round to 1 is a candidate so often that
        there is no block.
        """
        k = self.next_candidate(0, uniform(self.rng) * any_chance)
        winner, best_draw, leaders_draw = leader, -math.inf, math.nan
        while k < self.arms:
            following = self.next_candidate(k + 1, uniform(self.rng))
            if k == leader:
                # The leader's chance is a bound for the whole block, so thin it to this round's.
                density, slope = self.family.of_arm(k).posterior_tangent(self.posterior(k), level)
                if uniform(self.rng) * self.chances[k] * slope < density:
                    leaders_draw = self.draw_across(k, level, slope)
            else:
                draw = self.draw_across(k, level, self.slopes[k])
                if draw > best_draw:
                    winner, best_draw = k, draw
            k = following
        # Every other arm's draw is on its own side of the level, and is made only if it matters.
        if math.isnan(leaders_draw):
            if winner == leader:
                return leader
            return winner if best_draw > self.draw_on_side(leader, level, True) else leader
        if winner == leader:
            for k in range(self.arms):
                draw = leaders_draw if k == leader else self.draw_on_side(k, level, False)
                if draw > best_draw:
                    winner, best_draw = k, draw
        return winner

    def draw_across(self, k: int, level: float, slope: float) -> float:
        """A candidate's draw on the wrong side of the level, or NaN if that draw is rejected."""
        depth = exponential(self.rng)
        draw, rise = self.family.of_arm(k).posterior_shifted(
            self.posterior(k), level, -depth / slope
        )
        log_ratio = rise + depth  # of the posterior's density to the exponential's
        u = uniform(self.rng)
        return draw if u < 1 + log_ratio or u < math.exp(log_ratio) else math.nan

    def draw_on_side(self, k: int, level: float, above: bool) -> float:
        while True:
            draw = self.family.of_arm(k).posterior_draw(self.rng, self.posterior(k))
            if (draw >= level) == above:
                return draw
