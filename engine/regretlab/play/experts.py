"""The columns of the game of expert advice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regretlab.cell import Cell
from regretlab.play.control import Control
from regretlab.play.stepping import step


def columns(cell: Cell, runs: range, horizons: Sequence[int], control: Control) -> dict[str, Any]:
    alike = cell.policy.plays_alike(cell.instance)
    rounds, right, theirs, _ = step(cell, runs[:1] if alike else runs, horizons, control)
    mistakes, best = (
        np.broadcast_to(counts, (len(horizons), len(runs)))
        for counts in (rounds[..., 0] - right[..., 0], theirs.min(axis=2))
    )
    return {"regret": mistakes - best, "mistakes": mistakes, "best_mistakes": best}
