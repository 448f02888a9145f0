"""Twins of the stochastic policies."""

from math import exp, inf, log, sqrt

from scipy import special

from tests.naive.player import Player, draw, largest


class Index(Player):
    ties = "random"

    def index(self, m, n, v):
        raise NotImplementedError

    def indices(self):
        return [self.index_of(arm) for arm in self.arms]

    def index_of(self, arm):
        self.setting.turn_to(arm)
        n = self.pulls[arm]
        return self.index(self.mean(arm), n, self.variance(arm)) if n else inf

    def probabilities(self):
        return largest(self.indices(), self.ties)


class Ucb1(Index):
    alpha = 2

    def index(self, m, n, v):
        return m + 2 * self.setting.scale * sqrt(self.alpha * log(self.t) / n)


class KlUcb(Index):
    c = 0

    def budget(self, n):
        return log(self.t) + self.c * log(max(1, log(self.t)))

    def index(self, m, n, v):
        budget = self.budget(n)
        if self.setting.sigma is not None:
            return m + self.setting.sigma * sqrt(2 * budget / n)
        if budget == 0:
            return m
        above = {
            "bernoulli": 1.0,
            "poisson": 2 * (m + 2 * budget),
            "exponential": m * exp(budget + 1),
        }
        low, high = m, above[self.setting.family]
        while low < (middle := (low + high) / 2) < high:
            if n * self.setting.divergence(m, middle) <= budget:
                low = middle
            else:
                high = middle
        return low


class KlUcbPlus(KlUcb):
    def budget(self, n):
        return log(self.t / n)


class Moss(Index):
    def index(self, m, n, v):
        setting = self.setting
        return m + 2 * setting.scale * sqrt(max(0, log(setting.horizon / (setting.arms * n))) / n)


class UcbV(Index):
    zeta, c = 1.2, 1

    def index(self, m, n, v):
        exploration = self.zeta * log(self.t)
        return m + sqrt(2 * v * exploration / n) + 3 * self.c * exploration / n


class UcbTuned(Index):
    def index(self, m, n, v):
        return m + sqrt(log(self.t) / n * min(1 / 4, v + sqrt(2 * log(self.t) / n)))


class Imed(Index):
    def index(self, m, n, v):
        best = max(self.mean(arm) for arm in self.arms if self.pulls[arm])
        return -(n * self.setting.divergence(m, best) + log(n))


class Maillard(Player):
    def probabilities(self):
        if not all(self.pulls):
            return largest([-n for n in self.pulls])
        best, weights = max(map(self.mean, self.arms)), []
        for arm, n in enumerate(self.pulls):
            self.setting.turn_to(arm)
            weights.append(exp(-n * self.setting.divergence(self.mean(arm), best)))
        return [weight / sum(weights) for weight in weights]


class Gradient(Player):
    step_size = 0.1
    baseline = True

    def start(self):
        self.preferences = [0.0] * len(self.arms)

    def probabilities(self):
        weights = [exp(preference) for preference in self.preferences]
        return [weight / sum(weights) for weight in weights]

    def learn(self, arm, reward, rewards):
        baseline = (sum(self.sums) + reward) / (self.t + 1) if self.baseline else 0
        for k, p in enumerate(self.probabilities()):
            self.preferences[k] += self.step_size * (reward - baseline) * ((k == arm) - p)


class Greedy(Index):
    initial = step_size = None

    def start(self):
        self.estimates = [inf if self.initial is None else self.initial] * len(self.arms)

    def index_of(self, arm):
        return self.mean(arm) if self.pulls[arm] and not self.step_size else self.estimates[arm]

    def learn(self, arm, reward, rewards):
        old = self.estimates[arm]
        self.estimates[arm] = reward if old == inf else old + (self.step_size or 1) * (reward - old)


class EpsilonGreedy(Greedy):
    epsilon = 0.1

    def exploration(self):
        return self.epsilon

    def probabilities(self):
        share = self.exploration() if all(self.pulls) or self.initial is not None else 0
        return [share / len(self.arms) + (1 - share) * p for p in super().probabilities()]


class DecayingGreedy(EpsilonGreedy):
    c = 50

    def exploration(self):
        return min(1, self.c * len(self.arms) / (self.t + 1))


class Thompson(Player):
    """Its probabilities have no closed form, so it only chooses."""

    a, b, ties = 1, 1, "random"
    prior_mean, prior_sd = 0, inf

    def start(self):
        self.wins = [0] * len(self.arms)

    def sample(self, arm):
        n, rng, sigma = self.pulls[arm], self.setting.rng, self.setting.sigma
        if self.setting.family == "exponential":
            return self.sums[arm] / rng.gammavariate(n, 1) if n else inf
        if self.setting.family == "poisson":
            return rng.gammavariate(self.sums[arm] + 0.5, 1) / n if n else inf
        if sigma is None:
            return rng.betavariate(self.a + self.wins[arm], self.b + n - self.wins[arm])
        return rng.gauss(*self.normal_posterior(arm)) if n or self.prior_sd < inf else inf

    def normal_posterior(self, arm):
        self.setting.turn_to(arm)
        noise, prior = self.setting.sigma**2, self.prior_sd**2
        precision = 1 / prior + self.pulls[arm] / noise
        return (self.prior_mean / prior + self.sums[arm] / noise) / precision, sqrt(1 / precision)

    def choose(self):
        return draw(largest([self.sample(arm) for arm in self.arms], self.ties), self.setting.rng)

    def learn(self, arm, reward, rewards):
        self.wins[arm] += self.setting.rng.random() < reward


class BayesUcb(Thompson):
    def quantile(self, arm):
        n, level, sigma = self.pulls[arm], 1 - 1 / (self.t + 1), self.setting.sigma
        if sigma is None:
            return special.betaincinv(self.a + self.wins[arm], self.b + n - self.wins[arm], level)
        if not n and self.prior_sd == inf:
            return inf
        centre, spread = self.normal_posterior(arm)
        return centre + spread * special.ndtri(level)

    def indices(self):
        return [float(self.quantile(arm)) for arm in self.arms]

    def probabilities(self):
        return largest(self.indices(), self.ties)

    choose = Player.choose


class ExploreThenCommit(Player):
    ties = "random"

    def __init__(self, setting, pulls=None, **parameters):
        super().__init__(setting, **parameters)
        self.each, self.committed = pulls or 1, None
        while pulls is None and self.each**3 * setting.arms**2 < setting.horizon**2:
            self.each += 1

    def exploring(self):
        return self.t < self.each * len(self.arms)

    def probabilities(self):
        if self.exploring():
            return self.only(self.t % len(self.arms))
        if self.committed is None:
            return largest([self.mean(arm) for arm in self.arms], self.ties)
        return self.only(self.committed)

    def learn(self, arm, reward, rewards):
        if not self.exploring():
            self.committed = arm


class SuccessiveElimination(Player):
    def start(self):
        self.live, self.turn = list(self.arms), 0

    def probabilities(self):
        return self.only(self.live[self.turn])

    def review(self):
        self.turn += 1
        if self.turn == len(self.live):
            n = self.pulls[self.live[0]]
            radius = 2 * self.setting.scale * sqrt(log(self.setting.horizon) / n)
            best = max(map(self.mean, self.live))
            self.live = [arm for arm in self.live if not self.mean(arm) + 2 * radius < best]
            self.turn = 0


class Uniform(Player):
    def probabilities(self):
        return [1 / len(self.arms)] * len(self.arms)


class RoundRobin(Player):
    def probabilities(self):
        return self.only(self.t % len(self.arms))


class FixedArm(Player):
    arm = 0

    def probabilities(self):
        return self.only(self.arm)


class SecondBest(Player):
    def probabilities(self):
        means = list(self.setting.means)
        return self.only(means.index(max(mean for mean in means if mean < max(means))))


POLICIES = {
    "ucb1": Ucb1,
    "kl-ucb": KlUcb,
    "kl-ucb-plus": KlUcbPlus,
    "moss": Moss,
    "ucb-v": UcbV,
    "ucb-tuned": UcbTuned,
    "imed": Imed,
    "maillard": Maillard,
    "gradient": Gradient,
    "greedy": Greedy,
    "thompson": Thompson,
    "bayes-ucb": BayesUcb,
    "epsilon-greedy": EpsilonGreedy,
    "decaying-greedy": DecayingGreedy,
    "explore-then-commit": ExploreThenCommit,
    "successive-elimination": SuccessiveElimination,
    "uniform": Uniform,
    "round-robin": RoundRobin,
    "fixed-arm": FixedArm,
    "second-best": SecondBest,
}
