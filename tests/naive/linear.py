"""The linear policies, with V and its inverse written out.

With `exact`, the matrices hold fractions, so that no digit is lost.
"""

import math
from fractions import Fraction

import numpy as np

from tests.naive.player import draw, largest


def inverse(matrix):
    """Gauss–Jordan elimination, which also takes fractions. Returns the determinant too."""
    size, determinant = len(matrix), 1
    rows = np.hstack([matrix, np.eye(size, dtype=int).astype(matrix.dtype)])
    for i in range(size):
        determinant *= rows[i, i]
        rows[i] = rows[i] / rows[i, i]
        for j in set(range(size)) - {i}:
            rows[j] = rows[j] - rows[j, i] * rows[i]
    return rows[:, size:], determinant


class Regression:
    ridge = 1.0

    def __init__(self, dimension, sigma, rng, exact=False, **parameters):
        for name, value in parameters.items():
            assert hasattr(self, name), f"{type(self).__name__} has no parameter {name}"
            setattr(self, name, value)
        self.numbers = np.vectorize(Fraction, otypes=[object]) if exact else np.float64
        self.sigma, self.rng, self.t = sigma, rng, 0
        self.gram = self.numbers(self.ridge * np.eye(dimension))
        self.total = self.numbers(np.zeros(dimension))

    def look_at(self, actions):
        """Call this with the round's actions, before any other method."""
        self.actions = self.numbers(np.array(actions, float))
        self.inverse, determinant = inverse(self.gram)
        self.log_det = math.log(determinant) - len(self.total) * math.log(self.ridge)
        self.theta = self.inverse @ self.total
        self.means = (self.actions @ self.theta).astype(float)
        self.widths = np.sqrt([float(x @ self.inverse @ x) for x in self.actions])

    def radius(self, delta):
        spread = math.sqrt(max(self.log_det + 2 * math.log(1 / delta), 0))
        return self.sigma * spread + math.sqrt(self.ridge) * self.norm

    def probabilities(self):
        return largest(list(self.indices()))

    def choose(self):
        return draw(self.probabilities(), self.rng)

    def learns_from_this_round(self):
        return True

    def learn(self, action, reward):
        action, (reward,) = self.numbers(np.array(action, float)), self.numbers([float(reward)])
        self.gram = self.gram + np.outer(action, action)
        self.total = self.total + reward * action


class LinUcb(Regression):
    alpha = 1.0

    def indices(self):
        return self.means + self.alpha * self.widths


class Oful(Regression):
    delta, norm = None, 1.0

    def bonuses(self):
        return self.radius(self.delta or 1 / (self.t + 1)) * self.widths

    def indices(self):
        return self.means + self.bonuses()


class LinearImed(Oful):
    def indices(self):
        """They are negated, so that the largest wins."""
        squares = self.bonuses() ** 2
        return -((self.means.max() - self.means) ** 2 / squares - np.log(squares))


class LinearThompson(Regression):
    scale = 1.0

    def choose(self):
        noise = np.linalg.cholesky(self.inverse) @ [self.rng.gauss(0, 1) for _ in self.theta]
        drawn = self.theta + self.scale * self.sigma * noise
        return draw(largest(list(self.actions @ drawn)), self.rng)


class LinearIds(Regression):
    norm = 1.0
    explored, eta = 0, math.inf

    def distances(self, b):
        """G(z) and D(z) of each action that differs from b."""
        found = {}
        for z, x in enumerate(self.actions):
            if variance := (self.actions[b] - x) @ self.inverse @ (self.actions[b] - x):
                found[z] = (self.means[b] - self.means[z]) ** 2 / variance, variance
        return found

    def learns_from_this_round(self):
        g = min(g for g, _ in self.distances(self.means.argmax()).values())
        tau = self.t + 1
        if g >= self.radius(1 / max(1, tau * math.log(tau))) ** 2:
            return False
        if g:
            self.eta = min(self.eta, math.log(len(self.means)) / math.sqrt(g / 2 / self.sigma**2))
        return True

    def learn(self, action, reward):
        super().learn(action, reward)
        self.explored += 1

    def probabilities(self):
        leaders = largest(list(self.means))
        if not self.learns_from_this_round():
            return leaders
        return sum(share * self.best_mix(b) for b, share in enumerate(leaders) if share)

    def best_mix(self, b):
        """It tries chances on a grid, so it is good to 10⁻⁴."""
        r, distances = self.radius(1 / (self.explored + 1) ** 2), self.distances(b)
        gaps = (self.means + r * self.widths).max() - self.means
        g, information = min(g for g, _ in distances.values()), 0
        for z, (distance, variance) in distances.items():
            q = math.exp(-self.eta * (distance - g) / 2 / self.sigma**2) if distance > g else 1
            overlaps = self.actions @ self.inverse @ (self.actions[b] - self.actions[z])
            change = abs((self.means[b] - self.means[z]) * overlaps) / variance
            information += q * (change + r * self.widths) ** 2
        p = np.linspace(0, 1, 10_001)[:, None]
        ratios = ((1 - p) * gaps[b] + p * gaps) ** 2 / ((1 - p) * information[b] + p * information)
        mix = np.zeros(len(gaps))
        for other, share in enumerate(largest(list(-ratios.min(axis=0)))):
            chance = p[ratios[:, other].argmin(), 0]
            mix[other] += share * chance
            mix[b] += share * (1 - chance)
        return mix


POLICIES = {
    "linucb": LinUcb,
    "oful": Oful,
    "linear-imed": LinearImed,
    "linear-thompson": LinearThompson,
    "linear-ids": LinearIds,
}
