"""Twins of changing means, late feedback and forgetting. They recount everything in each round."""

from math import floor, inf, log, sqrt

from tests.naive.adversarial import Estimating
from tests.naive.games import twin
from tests.naive.player import draw, largest
from tests.naive.stochastic import (
    BayesUcb,
    ExploreThenCommit,
    Index,
    Maillard,
    SuccessiveElimination,
    Thompson,
)


def segment_means(instance, t, horizon):
    segments = instance["segments"]
    evenly = [j * horizon // len(segments) for j in range(1, len(segments))]
    return segments[sum(start <= t for start in instance.get("breaks", evenly))]


def reflected(mean, low, high):
    while not low <= mean <= high:
        mean = 2 * low - mean if mean < low else 2 * high - mean
    return mean


def finds_a_change(rewards, horizon, divergence):
    n, total, early = len(rewards), sum(rewards), 0
    if n % 10:
        return False
    for s in range(5, n, 5):
        early += sum(rewards[s - 5 : s])
        late = (n - s) * divergence(sum(rewards[s:]) / (n - s), total / n)
        if s * divergence(early / s, total / n) + late > log(n**1.5 * sqrt(horizon)):
            return True
    return False


class Told:
    """A policy's twin behind its feedback. Rewards must be 0 or 1 if it has a Beta posterior."""

    def __init__(self, policy, setting, delay=0, batch=1):
        policy = dict(policy)
        self.window, self.discount = policy.pop("window", None), policy.pop("discount", None)
        self.restart, self.delay, self.batch = policy.pop("restart", None), delay, batch
        self.player, self.setting, self.arms = twin(policy, setting), setting, range(setting.arms)
        self.history = []  # each round's arm, reward and probability
        self.told = self.since = self.restarts = 0

    def probabilities(self):
        """None for a policy that only draws."""
        player, t, arms = self.player, len(self.history), self.setting.arms
        if self.restart:
            horizon = self.setting.horizon
            alpha = sqrt((self.restarts + 1) * arms * log(horizon) / horizon)
            if (forced := t % max(1, floor(arms / alpha))) < arms:
                return player.only(forced)
        unpulled = [n == 0 for n in player.pulls]
        if any(unpulled) and isinstance(player, ExploreThenCommit):
            return player.only(t % arms)
        if any(unpulled) and self.has_first_pulls():
            late = self.delay or self.batch > 1
            pulls = [sum(arm == k for arm, _, _ in self.history) if late else 0 for k in self.arms]
            ranks = [-pulls[k] if unpulled[k] else -inf for k in self.arms]
            return largest(ranks, getattr(player, "ties", "random"))
        only_draws = isinstance(player, Thompson) and not isinstance(player, BayesUcb)
        return None if only_draws else player.probabilities()

    def has_first_pulls(self):
        if isinstance(self.player, Thompson):
            return self.setting.family != "bernoulli"
        return isinstance(self.player, Index | Maillard)

    def choose(self):
        chances = self.probabilities()
        return self.player.choose() if chances is None else draw(chances, self.setting.rng)

    def update(self, arm, reward):
        player = self.player
        chance = player.probabilities()[arm] if isinstance(player, Estimating) else None
        if isinstance(player, ExploreThenCommit) and all(player.pulls):
            player.learn(arm, None, None)  # It notes the arm that it has committed to.
        self.history.append((arm, reward, chance))
        if len(self.history) % self.batch == 0:
            while self.told < len(self.history) - self.delay:
                self.tell(*self.history[self.told])
        self.recount()
        if isinstance(player, SuccessiveElimination):
            self.pass_the_turn()

    def tell(self, arm, reward, chance):
        self.told += 1
        if chance is not None:
            self.player.losses[arm] += (1 - reward) / (chance + self.player.bias())
        if self.restart:
            own = [r for k, r, _ in self.history[self.since : self.told] if k == arm]
            if finds_a_change(own, self.setting.horizon, self.setting.divergence):
                self.since, self.restarts = self.told, self.restarts + 1

    def recount(self):
        player, t = self.player, len(self.history)
        first = max(self.told - self.window, 0) if self.window else self.since
        player.pulls, player.sums, player.squares = ([0] * len(self.arms) for _ in range(3))
        for age, (arm, reward, _) in enumerate(reversed(self.history[first : self.told])):
            weight = (self.discount or 1) ** age
            player.pulls[arm] += weight
            player.sums[arm] += weight * reward
            player.squares[arm] += weight * reward**2
        player.wins = player.sums
        player.t = min(t, self.window) if self.window else sum(player.pulls) + t - self.told

    def pass_the_turn(self):
        player, setting = self.player, self.setting

        def bound(arm, side):
            if not (n := player.pulls[arm]):
                return side * inf
            return player.mean(arm) + side * 2 * setting.scale * sqrt(log(setting.horizon) / n)

        player.turn += 1
        if player.turn == len(player.live):
            best = max(bound(arm, -1) for arm in player.live)
            player.live, player.turn = [k for k in player.live if bound(k, 1) >= best], 0


def told_reward(instance, arm, reward, spent, rng):
    """What a built-in corruption makes of a reward."""
    if instance["corruption"] == "outliers":
        return instance["value"] if rng.random() < instance["rate"] else reward
    is_best = instance["means"][arm] == max(instance["means"])
    return 0.0 if is_best and spent < instance["budget"] else reward


def corrupted_regret(instance, player, horizon, rng):
    """One run on Bernoulli arms."""
    means, spent, regret = instance["means"], 0.0, 0.0
    for _ in range(horizon):
        arm = player.choose()
        reward = float(rng.random() < means[arm])
        told = told_reward(instance, arm, reward, spent, rng)
        player.update(arm, told)
        spent, regret = spent + abs(told - reward), regret + max(means) - means[arm]
    return regret
