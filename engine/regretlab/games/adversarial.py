"""Adversarial bandits: an adversary sets every arm's reward in every round."""

from typing import Any

from regretlab.catalogue.cell import Cell
from regretlab.catalogue.means import decimal_gaps
from regretlab.games.bandit import BanditGame, pull_columns, regret_of
from regretlab.games.base import Totals


class Adversarial(BanditGame):
    name = "adversarial"
    driver = "step"
    definition = (
        "regret, against an adversary",
        "The total reward of the run's best arm, minus the policy's. It can be negative.",
    )

    def columns(self, cell: Cell, totals: Totals) -> dict[str, Any]:
        adversary: Any = cell.instance
        regret = regret_of(cell, totals)
        return pull_columns(totals, decimal_gaps(adversary.expected_rewards)) | {"regret": regret}
