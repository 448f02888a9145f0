"""Stochastic bandits: each arm pays independent rewards from its own distribution."""

from collections.abc import Iterator
from typing import Any

from regretlab.catalogue.cell import Cell
from regretlab.games.bandit import BanditGame, arm_columns, gaps_of, regret_of
from regretlab.games.base import Constants, Read, Totals
from regretlab.games.lookup import built_in_policy, fixed_means, stochastic_instance
from regretlab.store.manifest import CellRecord
from regretlab.tables import TableColumn
from regretlab.tables.table import Row
from regretlab_kernels import OPTIMAL_PULLS
from regretlab_kernels.asymptotics import complexity, lai_robbins


class StochasticGame(BanditGame):
    name = "stochastic"
    driver = "leap"
    definition = (
        "regret, on stochastic arms",
        "Σ Δ·pulls over the arms, where Δ = μ* − μ. If the means change, a pull has its round's Δ.",
    )
    has_log_asymptote = True
    summary_columns = (*BanditGame.summary_columns, TableColumn("linear_bound", "linear bound"))

    def columns(self, cell: Cell, totals: Totals) -> dict[str, Any]:
        regret = regret_of(cell, totals)
        if cell.instance.means_move:
            optimal = totals.extras[:, OPTIMAL_PULLS].sum(axis=-1)
            played = {"pulls": totals.pulls, "rewards": totals.rewards}
            return played | {"regret": regret, "optimal_pulls": optimal}
        return arm_columns(totals, gaps_of(cell, totals)) | {"regret": regret}

    def trace_lines(self, cell: Cell, totals: Totals) -> Iterator[Row]:
        for index, line in enumerate(super().trace_lines(cell, totals), 1):
            if cell.instance.means_move:
                line["means"] = totals.reports[index, 0].tolist()
            yield line

    def summary_rows(self, cell: CellRecord, read: Read) -> list[Row]:
        is_linear = "actions" in cell.instance.parameters
        own = {"linear_bound": self.constants(cell).linear_bound} if is_linear else {}
        return [row | own for row in super().summary_rows(cell, read)]

    def constants(self, cell: CellRecord) -> Constants:
        instance, policy = stochastic_instance(cell.instance), built_in_policy(cell.policy)
        if instance is None or not (means := fixed_means(cell)):
            return Constants()
        limit = policy.limiting_slope(instance) if policy else None
        unstructured = None if cell.uses_actions else lai_robbins(instance.family, means)
        found = instance.linear_bound
        linear = found.constant if found and found.is_precise else None
        return Constants(limit, unstructured, complexity(means), linear)
