"""How far each arm is behind the best, and the columns that follow from that."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from regretlab.cell import Cell
from regretlab.play.kernels import Tallies


def gaps_of(cell: Cell, tallies: Tallies) -> np.ndarray:
    """One for each arm, and for each row too where the means are drawn in each run."""
    if (fixed := cell.instance.means_at(cell.horizons[-1])) is not None:
        return decimal_gaps(fixed)
    return tallies.reports.max(axis=2, keepdims=True) - tallies.reports


def decimal_gaps(means: Sequence[float]) -> np.ndarray:
    """Gaps between the means as they were written, so that 0.9 and 0.8 are 0.1 apart."""
    best = Decimal(repr(max(means)))
    gap_of = {mean: float(best - Decimal(repr(mean))) for mean in set(means)}
    return np.array([gap_of[mean] for mean in means])


def arm_columns(tallies: Tallies, gaps: np.ndarray) -> dict[str, Any]:
    smallest = gaps.min(axis=-1, where=gaps > 0, initial=np.inf)
    smallest = np.broadcast_to(smallest, tallies.pulls.shape[:2])
    return {
        "gap": np.ma.masked_invalid(smallest) if np.isinf(smallest).any() else smallest,
        "pulls": tallies.pulls,
        "rewards": tallies.rewards,
        "means": tallies.reports if gaps.ndim > 1 else None,
    }
