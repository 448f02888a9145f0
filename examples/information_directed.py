"""Information-directed sampling (Russo and Van Roy, 2018) for Bernoulli arms, in plain Python.

It draws from the mix of two arms with the least (expected gap)² / (information about the best arm).
The Beta posteriors are integrated on a grid, and their distribution functions come from SciPy.
"""

import numpy as np
from scipy import special

import regretlab


@regretlab.python_policy
class InformationDirected:
    def __init__(self, arms, points=200):
        self.wins, self.losses = np.ones(arms), np.ones(arms)
        self.edges = np.linspace(0, 1, points + 1)
        self.grid = (self.edges[1:] + self.edges[:-1]) / 2
        self.masses = np.full((arms, points), 1 / points)  # each posterior, on the grid

    def learn(self, arm, reward):
        self.wins[arm] += reward
        self.losses[arm] += 1 - reward
        self.masses[arm] = np.diff(special.betainc(self.wins[arm], self.losses[arm], self.edges))

    def choose(self, rng, scores):
        gaps, information = self.gaps_and_information()
        scores[:] = chances = least_ratio(gaps, information)
        return rng.choice(len(chances), p=chances)

    def gaps_and_information(self):
        masses, moments = self.masses, self.masses * self.grid
        below = np.maximum(masses.cumsum(axis=1) - masses / 2, 1e-300)
        others_below = below.prod(axis=0) / below
        density = masses * others_below  # of the event that arm a is the best, with the mean x
        is_best = np.maximum(density.sum(axis=1), 1e-300)
        # given[a, b] is the mean of arm b, given that arm a is the best.
        given = density @ ((moments.cumsum(axis=1) - moments / 2) / below).T
        np.fill_diagonal(given, density @ self.grid)
        given /= is_best[:, None]
        is_best /= is_best.sum()
        means = is_best @ given
        divergences = special.rel_entr(given, means) + special.rel_entr(1 - given, 1 - means)
        return is_best @ given.diagonal() - means, is_best @ divergences


def least_ratio(gaps, information):
    """The chance of each arm. The best mix has at most two arms, so every pair is tried."""
    share = np.linspace(0, 1, 101)[:, None, None]
    gap = share * gaps[:, None] + (1 - share) * gaps
    gain = share * information[:, None] + (1 - share) * information
    step, first, second = np.unravel_index(np.argmin(gap**2 / np.maximum(gain, 1e-15)), gap.shape)
    chances = np.zeros(len(gaps))
    chances[first] += step / 100
    chances[second] += 1 - step / 100
    return chances
