"""What the games with arms share: gaps, per-arm columns, mean pulls and trace lines."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.catalogue.means import decimal_gaps
from regretlab.common.estimates import Matrix
from regretlab.games.base import MEAN_REGRET, Game, LoadedBlock, Read, Totals
from regretlab.games.lookup import has_random_means
from regretlab.store.manifest import CellRecord
from regretlab.tables import TableColumn
from regretlab.tables.table import Row
from regretlab_kernels import REGRET, RESTARTS, TOLD_PULLS, TOLD_REWARDS


class BanditGame(Game):
    summary_columns: ClassVar[tuple[TableColumn | str, ...]] = (
        *(MEAN_REGRET, "median", "q05", "q95", "q99", "max"),
        TableColumn("pulls", "mean pulls"),
    )

    def summary_rows(self, cell: CellRecord, read: Read) -> list[Row]:
        if not cell.per_arm:
            return [{} for _ in cell.horizons]
        sums, runs = np.zeros((len(cell.horizons), cell.arms)), np.zeros((len(cell.horizons), 1))
        for block in read(pulls_columns(cell)):
            sums[block.horizon_indices] += np.ones(len(block.runs)) @ comparable_pulls(block)
            runs[block.horizon_indices] += len(block.runs)
        return [{"pulls": pulls} for pulls in (sums / runs).tolist()]

    def summary_notes(self, cells: Sequence[CellRecord], rows: Sequence[Row]) -> list[str]:
        if any(cell.per_arm and has_random_means(cell) for cell in cells):
            return [
                "Where each run draws its own means, mean pulls are listed by rank: the run's best "
                "arm first, then its second best, and so on."
            ]
        return []

    def trace_lines(self, cell: Cell, totals: Totals) -> Iterator[Row]:
        pulls, rewards, scores = totals.pulls[:, 0], totals.rewards[:, 0], totals.scores[:, 0]
        regret = self.columns(cell, totals)["regret"][:, 0].tolist()
        name = cell.policy.compiled_class(cell.instance).score_name
        for index, arm in enumerate(np.diff(pulls, axis=0).argmax(axis=1).tolist(), 1):
            before, after = rewards[index - 1 : index + 1, arm].tolist()
            digits = 15 - len(f"{abs(after):.0f}")  # later digits are the total's rounding error
            line: Row = {"round": int(pulls[index].sum()), "arm": arm}
            line["reward"] = round(after - before, digits)
            if name:  # a built-in policy has no scores while it pulls each arm once
                unscored = np.isinf(scores[index]).all() and name != "scores"
                line[name] = None if unscored else scores[index].tolist()
            line |= {"pulls": pulls[index].tolist()} | _told(cell, totals, index)
            yield line | {"regret": regret[index], "method": "step"}

    def horizon_line(self, cell: Cell, row: Row) -> Row:
        return {"round": row["horizon"]} | {key: row[key] for key in ("pulls", "regret", "method")}


def _told(cell: Cell, totals: Totals, index: int) -> Row:
    """What the policy knows after a round, where that is not simply all that has happened."""
    if not (cell.instance.alters_feedback or cell.policy.forgetting):
        return {}
    records = totals.extras[index, :, 0]
    pulls, rewards = records[TOLD_PULLS].tolist(), records[TOLD_REWARDS].tolist()
    line: Row = {
        "told_pulls": pulls if "discount" in cell.policy.forgetting else [*map(int, pulls)],
        "told_means": [total / n if n else None for total, n in zip(rewards, pulls, strict=True)],
    }
    if "restart" in cell.policy.forgetting:
        line["restarts"] = int(records[RESTARTS, 0])
    return line


def regret_of(cell: Cell, totals: Totals) -> np.ndarray:
    """The regret of a bandit policy, by checkpoint and run."""
    if cell.instance.means_move:
        return totals.extras[:, REGRET].sum(axis=-1)
    if cell.game == "adversarial":
        return totals.reports.max(axis=-1) - totals.rewards.sum(axis=-1)
    # The rounding of a matrix product could depend on the size of the task.
    gaps, arms = gaps_of(cell, totals), cell.instance.size
    if arms > 8:
        return (totals.pulls * gaps).sum(axis=-1)
    return reduce(np.add, (totals.pulls[..., k] * gaps[..., k] for k in range(arms)))


def gaps_of(cell: Cell, totals: Totals) -> np.ndarray:
    """Each arm's gap. Where each run draws its own means, the shape is that of the totals."""
    if means := cell.instance.means_at(cell.horizons[-1]):
        return decimal_gaps(means)
    return totals.reports.max(axis=-1, keepdims=True) - totals.reports


def arm_columns(totals: Totals, gaps: np.ndarray) -> dict[str, Any]:
    """The columns of stochastic arms whose means stay the same throughout a run."""
    optimal_pulls = np.einsum("...k,...k->...", totals.pulls, gaps == 0)
    return pull_columns(totals, gaps) | {"optimal_pulls": optimal_pulls}


def pull_columns(totals: Totals, gaps: np.ndarray) -> dict[str, Any]:
    smallest = gaps.min(axis=-1, where=gaps > 0, initial=np.inf)
    smallest = np.broadcast_to(smallest, totals.pulls.shape[:2])
    return {
        "gap": np.ma.masked_invalid(smallest) if np.isinf(smallest).any() else smallest,
        "pulls": totals.pulls,
        "rewards": totals.rewards,
        "means": totals.reports if gaps.ndim > 1 else None,
    }


def pulls_columns(cell: CellRecord) -> tuple[str, ...]:
    """The stored columns that `comparable_pulls` needs."""
    return ("pulls", "means") if has_random_means(cell) else ("pulls",)


def comparable_pulls(block: LoadedBlock) -> Matrix:
    """The pulls by horizon, run and arm, with the arms in an order that all runs share.

    Where each run draws its own means, an arm's number means nothing, so arms go best first.
    """
    pulls = block.columns["pulls"]
    if "means" not in block.columns:
        return pulls
    return np.take_along_axis(pulls, np.argsort(-block.columns["means"], kind="stable"), axis=2)
