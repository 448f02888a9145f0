"""w* and T*: the shares of the samples that tell the best arm from the others soonest.

Give the best arm b the weight 1 and a rival a the weight r. The evidence against that rival grows
at the rate g = d(μ_b, x) + r·d(μₐ, x), where x = (μ_b + r·μₐ)/(1 + r). At the optimum all rivals
have the same g, and Σ d(μ_b, x)/d(μₐ, x) = 1 (Garivier and Kaufmann, 2016, theorem 5).

Newton's method solves these equations together, for the unknowns 1/r and 1/g. The equations are
nearly linear in these unknowns, and for Gaussian arms each rival's equation is exactly linear.

The same code runs in Python, on NumPy's floats, and compiled for Lanes.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Column, Mask, Number, any_lane, implements, jitable, where

LAST_STEP = 1e-6  # Newton's method squares the error, so about 10⁻¹² is left after such a step.
_MOST_STEPS = 100


def _in_any_run(mask: Mask) -> bool:
    return bool(mask)


@implements(_in_any_run, when=lambda _: True)
def _in_any_lane(mask: Mask) -> bool:
    return any_lane(mask)


@jitable
def solve_weights(
    family: RewardFamily,
    means: Column,
    leader: Number,
    wanted: Mask,
    weights: Column,
    corrections: Column,
    scratch: Any,
) -> Number:
    """Put w* in `weights` and return T*, in the runs where they are `wanted`.

    The leader's mean must be the only largest. `corrections` holds the relative error of the
    previous call's first guess, or 0. That error changes little from one round to the next.
    """
    closeness, noise, guesses, rates, elasticities = scratch
    arms, best, own, ratios = len(means), means[leader], family.of_arm(leader), weights

    # An arm with its own σ is treated as one with the leader's σ, whose pulls cost `noise` each.
    hardest = 0.0
    for k in range(arms):
        gap = best - means[k]
        variance = own.variance(best - gap / 2)
        closeness[k] = where(leader == k, 0.0, variance / gap / gap)
        noise[k] = where(leader == k, 0.0, family.of_arm(k).variance(best - gap / 2) / variance)
        hardest = max(hardest, closeness[k])

    # The first guess is the solution for Gaussian arms whose rivals are either closest or far away.
    squares = 0.0
    for k in range(arms):
        closeness[k] /= hardest
        squares += noise[k] * closeness[k] * closeness[k]
    root = math.sqrt(squares)
    for k in range(arms):
        guesses[k] = closeness[k] / (root + (1 - closeness[k]))
        ratios[k] = guesses[k] * (1 + corrections[k])

    solving, inverse_rate = wanted, 0.0
    for _ in range(_MOST_STEPS):
        if not _in_any_run(solving):
            break
        balance = offset = slope = 0.0
        for k in range(arms):
            r, scale = ratios[k], hardest * closeness[k]
            to_best, to_rival, curvature = _scaled_divergences(own, best, means[k], r, scale)
            # The elasticity is that of 1/r with respect to 1/g.
            inverse = 1 / to_rival
            rates[k] = rate = (to_best + r * to_rival) / closeness[k]
            elasticities[k] = elasticity = 1 + to_best * inverse / r
            pull = noise[k] * (r * elasticity) ** 2 * curvature * inverse
            balance += where(leader == k, 0.0, noise[k] * to_best * inverse)
            offset += where(leader == k, 0.0, pull)
            slope += where(leader == k, 0.0, pull * rate)
        target = (offset + 2 * balance * (math.sqrt(balance) - 1)) / slope
        inverse_rate, largest = where(solving, target, inverse_rate), 0.0
        for k in range(arms):
            step = where(solving & (leader != k), elasticities[k] * (target * rates[k] - 1), 0.0)
            ratios[k] /= 1 + min(max(step, -0.75), 15.0)
            largest = max(largest, abs(step))
        solving = largest > LAST_STEP

    total = 1.0
    for k in range(arms):
        factor = ratios[k] / guesses[k]
        corrections[k] = where(wanted & (factor > 1e-3) & (factor < 1e3), factor - 1, 0.0)
        total += noise[k] * ratios[k]
    for k in range(arms):
        weights[k] = where(leader == k, 1.0, noise[k] * ratios[k]) / total
    return total * inverse_rate * hardest


@jitable
def _scaled_divergences(
    family: RewardFamily, best: Number, mean: Number, ratio: Number, scale: Number
) -> tuple[Number, Number, Number]:
    """d(best, x), d(mean, x) and gap²/((1 + ratio)³·variance at x), each times `scale`.

    The scale is the variance midway over gap², which keeps these near 1 whatever the gap.
    """
    gap, rest = best - mean, 1 / (1 + ratio)
    share, variance = ratio * rest, family.variance(best - gap / 2)
    x = best - share * gap
    # Where the variance is constant, d is a parabola, whose formula does not need x as a float.
    change = abs(family.variance(best) - variance) + abs(family.variance(mean) - variance)
    curved = change > 1e-9 * variance
    to_best, to_rival, curvature = share * share / 2, rest * rest / 2, rest * rest * rest
    if _in_any_run(curved):
        to_best = where(curved, family.divergence(best, x) * scale, to_best)
        to_rival = where(curved, family.divergence(mean, x) * scale, to_rival)
        curvature = where(curved, curvature * variance / family.variance(x), curvature)
    return to_best, to_rival, curvature


def characteristic_time(
    family: RewardFamily, means: Sequence[float]
) -> tuple[float, list[float] | None]:
    """T* and w*, in Python. With equal best arms T* is infinite, and there is no w*.

    T* is NaN if the means are too extreme for floats.
    """
    values = np.array(means, float)
    if np.count_nonzero(values == values.max()) > 1:
        return math.inf, None
    weights, corrections, *scratch = np.zeros((7, len(values)))
    with np.errstate(all="ignore"):
        given: Any = family, values, int(values.argmax()), True, weights, corrections, scratch
        time = float(solve_weights(*given))
    return time, None if math.isnan(time) else weights.tolist()


def sample_bound(time: float, delta: float) -> float:
    """T*·kl(δ, 1 − δ). A guess is right half of the time on two arms, so it is 0 from δ = 1/2."""
    return time * (1 - 2 * delta) * (math.log1p(-delta) - math.log(delta)) if delta < 0.5 else 0.0
