"""The columns of the adversarial game."""

from collections.abc import Sequence
from typing import Any, cast

from regretlab.catalogue.adversarial_instances import Adversary
from regretlab.cell import Cell
from regretlab.play.control import Control
from regretlab.play.gaps import arm_columns, decimal_gaps
from regretlab.play.stepping import step


def columns(cell: Cell, runs: range, horizons: Sequence[int], control: Control) -> dict[str, Any]:
    tallies = step(cell, runs, horizons, control)
    gaps = decimal_gaps(cast(Adversary, cell.instance).expected_rewards)
    regret = tallies.reports.max(axis=2) - tallies.rewards.sum(axis=2)
    return arm_columns(tallies, gaps) | {"regret": regret}
