"""Expert advice: N experts say yes or no, the policy decides, and the outcome is shown."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.common.estimates import Matrix, Moments
from regretlab.games.base import MEAN_REGRET, Game, Read, Totals
from regretlab.games.lookup import built_in_policy
from regretlab.store.manifest import CellRecord
from regretlab.tables import TableColumn
from regretlab.tables.table import Row


class Experts(Game):
    name = "experts"
    driver = "step"
    definition = "regret, with expert advice", "The policy's mistakes, minus the best expert's."
    has_pulls = False
    summary_columns = (
        MEAN_REGRET,
        TableColumn("mistakes", "mistakes ± se", error="mistakes_se"),
        TableColumn("best_mistakes", "best expert"),
        *("guarantee", "worst_run"),
        TableColumn("worst_mistakes", "its mistakes"),
        TableColumn("worst_guarantee", "its guarantee"),
    )

    def columns(self, cell: Cell, totals: Totals) -> dict[str, Any]:
        # The kernel counts each round as a pull of arm 0, which pays 1 for a right decision.
        mistakes = totals.pulls[..., 0] - totals.rewards[..., 0]
        best = totals.reports.min(axis=-1)
        return {"regret": mistakes - best, "mistakes": mistakes, "best_mistakes": best}

    def summary_rows(self, cell: CellRecord, read: Read) -> list[Row]:
        """The mean mistakes and the worst run, each beside the policy's guarantee."""
        moments, best_sums = Moments(len(cell.horizons)), np.zeros(len(cell.horizons))
        worst = [(-1, 0, 0)] * len(cell.horizons)  # the mistakes, the run, and the best expert's
        for indices, runs, columns in read(("mistakes", "best_mistakes")):
            mistakes, best = columns["mistakes"], columns["best_mistakes"]
            moments.add(mistakes, indices)
            best_sums[indices] += best.sum(axis=1)
            for index, own, experts in zip(indices, mistakes, best, strict=True):
                if own[run := int(own.argmax())] > worst[index][0]:
                    worst[index] = int(own[run]), runs[run], int(experts[run])
        policy = built_in_policy(cell.policy)
        in_every_run = policy and not getattr(policy.declared, "randomised", True)
        by_horizon = zip(moments.estimates(), best_sums.tolist(), worst, strict=True)
        return [
            {
                "mistakes": estimate.mean,
                "mistakes_se": estimate.se,
                "best_mistakes": best_sum / estimate.runs,
                # A guarantee is linear in the best expert's mistakes, so it holds for their mean.
                "guarantee": _guarantee(policy, cell.arms, best_sum / estimate.runs),
                "worst_run": run,
                "worst_mistakes": most,
                "worst_guarantee": _guarantee(policy, cell.arms, its_best)
                if in_every_run
                else None,
            }
            for estimate, best_sum, (most, run, its_best) in by_horizon
        ]

    def guaranteed_regret(self, cell: CellRecord, mean_of: Callable[[str], Matrix]) -> Any:
        best = mean_of("best_mistakes")
        mistakes = _guarantee(built_in_policy(cell.policy), cell.arms, best)
        return None if mistakes is None else mistakes - best

    def trace_lines(self, cell: Cell, totals: Totals) -> Iterator[Row]:
        beta = getattr(cell.policy, "beta", 0.0)
        columns = self.columns(cell, totals)
        mistakes, best = (
            columns[name][:, 0].astype(int).tolist() for name in ("mistakes", "best_mistakes")
        )
        for index, wrong in enumerate(np.diff(totals.reports[:, 0], axis=0) > 0, 1):
            weights = totals.scores[index, 0]  # relative to the best expert's
            remaining = math.fsum(np.where(wrong, beta * weights, weights))
            yield {
                "round": int(totals.pulls[index, 0, 0]),
                "weights": weights.tolist(),
                "wrong": np.flatnonzero(wrong).tolist(),
                "mistake": mistakes[index] > mistakes[index - 1],
                "W": remaining * (beta ** best[index - 1] if beta else 1),
                "W_ratio": remaining / math.fsum(weights),
                "mistakes": mistakes[index],
                "best_mistakes": best[index],
                "guarantee": _guarantee(cell.policy, cell.instance.size, best[index]),
                "regret": float(mistakes[index] - best[index]),
                "method": "step",
            }

    def horizon_line(self, cell: Cell, row: Row) -> Row:
        return {
            "round": row["horizon"],
            **{key: row[key] for key in ("mistakes", "best_mistakes")},
            "guarantee": _guarantee(cell.policy, cell.instance.size, row["best_mistakes"]),
            **{key: row[key] for key in ("regret", "method")},
        }


def _guarantee(policy: Any, experts: int, best_mistakes: Any) -> Any:
    """The most mistakes that the policy can make, or None if it has no such bound."""
    return policy and policy.call("guarantee", experts=experts, best_mistakes=best_mistakes)
