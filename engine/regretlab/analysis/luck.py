"""Quantities of expectation 0 that explain most of the variation in regret. See docs/rare.md.

An arm's luck is its total reward minus its pulls times its mean. By Wald's identities, the luck
and its square minus the pulls times the variance both have expectation 0, whatever the policy.
"""

from typing import Any

import numpy as np

from regretlab.games.base import LoadedBlock
from regretlab.games.lookup import has_random_means, stochastic_instance, stored_gap_at_risk
from regretlab.store.manifest import CellRecord

_GROUPS = 7  # the best arms, and one group for each halving of the gap
# The runs that each group needs. With fewer, the coefficients would add more noise than they save.
_RUNS_FOR_LUCK, _RUNS_FOR_SQUARES = 5, 50
# The least share of the runs on each side of 0. Lopsided luck, as on an arm that seldom pays, is
# balanced by rewards that few runs have seen, so the sample says little of its coefficient.
_BALANCE_FOR_LUCK, _BALANCE_FOR_SQUARES = 0.15, 0.3


class Luck:
    """A cell's luck, summed over the arms with like gaps. It has no terms if it cannot be used."""

    def __init__(self, cell: CellRecord) -> None:
        self.columns: tuple[str, ...] = ()
        self.runs_needed: list[int] = []  # for each term
        instance = stochastic_instance(cell.instance)
        # The mean of a user's distribution is checked only roughly, and an error would be a bias.
        if instance is None or instance.means_move or "code" in cell.instance.parameters:
            return
        self._family, self._widest = instance.family, stored_gap_at_risk(cell)
        if not (cell.per_arm and self._widest and self._family.has_finite_variance):
            return
        self.columns, self._used = ("pulls", "rewards", "means"), np.arange(_GROUPS)
        if not has_random_means(cell):
            horizons = cell.horizons if instance.tuned else cell.horizons[:1]
            self._means = np.array([[instance.means_at(horizon)] for horizon in horizons], float)
            self.columns = self.columns[:2]
            self._used = np.unique(self._groups(self._means))
        count = len(self._used)
        self.runs_needed = [_RUNS_FOR_LUCK * count] * count
        self.runs_needed += [_RUNS_FOR_SQUARES * count] * count * self._family.defines("variance")

    def terms(self, block: LoadedBlock) -> list[np.ndarray]:
        """Each term, shaped (horizon, run)."""
        if not self.columns:
            return []
        pulls, means = block.columns["pulls"], block.columns.get("means")
        if means is None:
            means = self._means[block.horizon_indices % len(self._means)]
        per_arm = [block.columns["rewards"] - pulls * means]
        if len(self.runs_needed) > len(self._used):
            per_arm.append(per_arm[0] ** 2 - pulls * self._variances(means))
        groups = self._groups(means)
        members = (groups[..., None] == self._used).astype(float)  # by horizon, run, arm and group
        if members.shape[1] == 1:  # One matrix product serves all the runs.
            return [
                term for each in per_arm for term in (members[:, 0].mT @ each.mT).swapaxes(0, 1)
            ]
        return [term for each in per_arm for term in np.einsum("hrk,hrkg->ghr", each, members)]

    def usable(self, runs: np.ndarray, above_zero: np.ndarray) -> np.ndarray:
        """Which terms to use, given the runs and each term's share above 0 at each horizon."""
        if not self.columns:
            return above_zero > 0
        balance = np.minimum(above_zero, 1 - above_zero)[..., : len(self._used)]
        usable = np.concatenate([balance >= _BALANCE_FOR_LUCK, balance >= _BALANCE_FOR_SQUARES], -1)
        return usable[..., : len(self.runs_needed)] & (runs[:, None] >= self.runs_needed)

    def _groups(self, means: np.ndarray) -> np.ndarray:
        gaps = means.max(axis=-1, keepdims=True) - means
        widest = self._widest if "means" in self.columns else gaps.max(axis=-1, keepdims=True)
        halvings = np.frexp(widest / np.maximum(gaps, 1e-200))[1]
        return np.where(gaps > 0, np.clip(halvings, 1, _GROUPS - 1), 0)

    def _variances(self, means: Any) -> np.ndarray:
        if not self._family.defines("of_arm"):
            return np.asarray(self._family.variance(means))
        arms = range(means.shape[-1])
        return np.stack(
            [np.asarray(self._family.of_arm(k).variance(means[..., k])) for k in arms], -1
        )
