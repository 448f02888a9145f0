"""Plain loops of ucb1 and thompson on Bernoulli arms whose rewards are corrupted."""

import functools
from math import inf, log, sqrt

import numpy as np

from bench.plain.compiling import loop


@functools.cache
def compiled(name, corruption):
    """`x` is the budget, or the rate of outliers with the value 0."""
    thompson = name == "thompson"
    suppress, outliers = corruption == "suppress", corruption == "outliers"

    @loop
    def play(means, x, horizon, runs, rng):
        regrets, best_mean = np.zeros(runs), means.max()
        for run in range(runs):
            pulls, sums, spent = np.zeros(len(means)), np.zeros(len(means)), 0.0
            for t in range(horizon):
                log_t, best, arm = 0.0 if thompson else log(max(t, 1)), -inf, 0
                for k in range(len(means)):
                    if thompson:
                        score = rng.beta(1 + sums[k], 1 + pulls[k] - sums[k])
                    else:
                        score = sums[k] / pulls[k] + sqrt(2 * log_t / pulls[k]) if pulls[k] else inf
                    if score > best:
                        best, arm = score, k
                reward = 1.0 if rng.random() < means[arm] else 0.0
                if suppress:
                    told = 0.0 if means[arm] == best_mean and spent < x else reward
                elif outliers:
                    told = 0.0 if rng.random() < x else reward
                else:
                    told = 1 - reward if spent < x else reward
                spent += abs(told - reward)
                pulls[arm] += 1
                sums[arm] += told
                regrets[run] += best_mean - means[arm]
        return regrets

    return play


def player(name, corruption, means, x):
    play, rng = compiled(name, corruption), np.random.default_rng(0)
    return lambda horizon, runs: play(np.array(means), float(x), horizon, runs, rng)
