"""The columns of the stochastic game."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from regretlab.cell import Cell
from regretlab.play.control import Control
from regretlab.play.gaps import arm_columns, gaps_of
from regretlab.play.leaping import step_then_leap


def columns(cell: Cell, runs: range, horizons: Sequence[int], control: Control) -> dict[str, Any]:
    tallies = step_then_leap(cell, runs, horizons, control)
    gaps = gaps_of(cell, tallies)
    return arm_columns(tallies, gaps) | {"regret": _weighted_sum(tallies.pulls, gaps)}


def _weighted_sum(pulls: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Not a matrix product, whose rounding could depend on the size of the batch."""
    if pulls.shape[2] > 8:
        return (pulls * gaps).sum(axis=2)
    return reduce(np.add, (pulls[..., k] * gaps[..., k] for k in range(pulls.shape[2])))
