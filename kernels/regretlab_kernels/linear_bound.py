"""The lower bound on the slope of regret for a linear bandit with Gaussian rewards.

Lattimore and Szepesvári (2017): c = min Σ a(x)·Δ(x) over a ≥ 0, subject to xᵀH⁻¹x ≤ Δ(x)²/2σ² for
each bad arm, where H = Σ a(x)·x·xᵀ. This runs in Python.
"""

import math
from typing import NamedTuple

import numpy as np

_TOLERANCE = 1e-8
_MOST_STEPS, _FEWEST_STEPS, _MOST_OPERATIONS = 5000, 30, 4e8


class LinearBound(NamedTuple):
    constant: float  # It is at most c, so it is a true bound.
    allocation: list[float]  # a(x), which meets the constraints; a best arm's is infinite
    cost: float  # Σ a(x)·Δ(x), which is at least c

    @property
    def is_precise(self) -> bool:
        """With thousands of actions, the search can end while the two sides are still apart."""
        return self.cost <= 1.01 * self.constant


def linear_bound(actions: np.ndarray, gaps: np.ndarray, sigma: float) -> LinearBound | None:
    """Returns None if different actions share the best mean, since the theorem needs one."""
    best, is_bad = actions[gaps.argmin()], gaps > 0
    if (actions[~is_bad] != best).any():
        return None
    allocation = np.where(is_bad, 0.0, math.inf)
    unknown = _unknown_parts(actions, best)[is_bad]
    if not unknown.size:
        return LinearBound(0.0, allocation.tolist(), 0.0)
    bad = gaps[is_bad]
    least, most, shares = _best_shares(unknown / np.sqrt(bad)[:, None], 2 * sigma**2 / bad)
    allocation[is_bad] = most * shares / bad
    return LinearBound(least, allocation.tolist(), most)


def _unknown_parts(actions: np.ndarray, best: np.ndarray) -> np.ndarray:
    """The best arm's pulls are free, so θ is known exactly along its action.

    This gives what is left of each action, in a basis of the space that those parts span.
    """
    units = np.abs(actions).max(axis=0, initial=1e-300)  # The bound is the same in any units.
    actions, best = actions / units, best / units
    rest = actions - np.outer(actions @ best, best) / max(best @ best, 1e-300)
    _, sizes, directions = np.linalg.svd(rest, full_matrices=False)
    return rest @ directions[sizes > 1e-14 * np.linalg.norm(actions)].T


def _best_shares(vectors: np.ndarray, demands: np.ndarray) -> tuple[float, float, np.ndarray]:
    """Split a regret of 1 among the arms, so that the largest demand·vᵀH⁻¹v is least. That is c.

    It is a game between the shares and weights on the constraints, and each side multiplies its
    own by their relative use. Every step brackets c. Returns the best bracket, with its shares.
    """
    arms, rank = vectors.shape
    shares, weights = np.full((2, arms), 1 / arms)
    least, most, best_shares = 0.0, math.inf, shares
    for _ in range(int(np.clip(_MOST_OPERATIONS / (arms * rank**2), _FEWEST_STEPS, _MOST_STEPS))):
        root = np.linalg.qr(vectors * np.sqrt(shares)[:, None], mode="r")
        whitened = vectors @ np.linalg.inv(root)
        squares = (whitened**2).sum(axis=1)
        needs = demands * squares
        average = weights @ needs
        weighted = whitened.T @ (whitened * (weights * demands / average)[:, None])
        uses = (whitened @ weighted * whitened).sum(axis=1)
        least = max(least, float(average / uses.max()))
        if needs.max() < most:
            # An arm that supplies almost nothing of H is left out of the answer.
            most, best_shares = float(needs.max()), np.where(shares * squares > 1e-7, shares, 0.0)
        if most <= least * (1 + _TOLERANCE):
            break
        shares, weights = _normalised(shares * np.sqrt(uses)), _normalised(weights * needs)
    return min(least, most), most, best_shares


def _normalised(values: np.ndarray) -> np.ndarray:
    """No value reaches 0, from which it could not grow again."""
    return np.maximum(values / values.sum(), 1e-60)
