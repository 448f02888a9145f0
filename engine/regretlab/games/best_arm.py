"""Best-arm identification: the policy samples arms, stops, and names one."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.common.estimates import Moments, binomial_interval
from regretlab.games.bandit import BanditGame, arm_columns, gaps_of
from regretlab.games.base import Read, Totals
from regretlab.games.lookup import built_in_policy, stochastic_instance
from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.tables import TableColumn
from regretlab.tables.table import Row
from regretlab_kernels.parameters import GameName

CAPPED = "capped runs"
CAPPED_MEANING = (
    f"{CAPPED} reached the horizon before they named an arm. Their samples count as the horizon, "
    "so the mean is too low"
)
_ROUNDING = 1e-12  # A gap may exceed epsilon by this much and still count as correct.
_ERROR_RATE = TableColumn("error_rate", "error rate [95%]", interval=("error_low", "error_high"))


class BestArm(BanditGame):
    name: ClassVar[GameName] = "best-arm"
    driver = "sample"
    score = "samples"
    definition = (
        "samples and errors",
        "A run's samples are its pulls until it names an arm. It errs if that arm is not a best "
        "one or, for a policy with an epsilon, if its mean is more than that below the best.",
    )
    has_regret_curve = False
    null_if_capped: ClassVar[str | None] = "correct"
    summary_columns: ClassVar[tuple[TableColumn | str, ...]] = (
        TableColumn("samples", "samples ± se", error="samples_se"),
        TableColumn("sample_bound", "T*·kl(δ, 1 − δ)"),
        TableColumn("sample_scale", "K·ε⁻²·ln(1/δ)"),
        _ERROR_RATE,
        TableColumn("delta", "δ"),
        "capped",
    )

    def columns(self, cell: Cell, totals: Totals) -> dict[str, Any]:
        gaps, live = gaps_of(cell, totals), totals.scores == 1  # A live arm may still be named.
        regret = np.ma.array((live * gaps).sum(axis=2), mask=live.sum(axis=2) > 1)
        epsilon = cell.policy.call("tolerance") or 0.0
        return arm_columns(totals, gaps) | {
            "regret": regret,
            "correct": regret <= epsilon + min(_ROUNDING, epsilon / 1000),
            "samples": totals.pulls.sum(axis=2),
        }

    def notice(self, cell: Cell) -> str | None:
        means = cell.instance.means_at(cell.horizons[-1])
        if not means or means.count(max(means)) == 1 or cell.policy.call("tolerance"):
            return None
        return (
            f"{cell.instance_label} has equal best arms, so T* is infinite: no number of samples "
            "shows that one arm is the best. Runs with a fixed confidence end only by chance, or "
            "at the horizon. Keep that small, or use a policy with an epsilon, such as racing."
        )

    def summary_rows(self, cell: CellRecord, read: Read) -> list[Row]:
        samples, counts = Moments(len(cell.horizons)), np.zeros((2, len(cell.horizons)), int)
        for indices, _, columns in read(("samples", "correct")):
            samples.add(columns["samples"], indices)
            counts[0, indices] += (columns["correct"] == 0).sum(axis=1)
            counts[1, indices] += np.isnan(columns["correct"]).sum(axis=1)
        policy, rows = built_in_policy(cell.policy), super().summary_rows(cell, read)
        by_horizon = zip(rows, cell.horizons, samples.estimates(), *counts.tolist(), strict=True)
        for row, horizon, estimate, wrong, capped in by_horizon:
            stopped = estimate.runs - capped
            low, high = binomial_interval(wrong, stopped) if stopped else (None, None)
            row |= {
                "samples": estimate.mean,
                "samples_se": estimate.se,
                "sample_scale": policy and policy.call("sample_scale", arms=cell.arms),
                "error_rate": wrong / stopped if stopped else None,
                "error_low": low,
                "error_high": high,
                "delta": cell.policy.parameters.get("delta"),
                "capped": capped,
                **_lower_bound(cell, horizon),
            }
        return rows

    def summary_notes(self, cells: Sequence[CellRecord], rows: Sequence[Row]) -> list[str]:
        notes = super().summary_notes(cells, rows)
        if any(row["capped"] for row in rows):
            notes.append(f"{CAPPED_MEANING}, and the error rate leaves them out.")
        if any(row["characteristic_time"] == math.inf for row in rows):
            notes.append("With equal best arms T* is infinite, and runs stop only by chance.")
        return notes

    def trace_lines(self, cell: Cell, totals: Totals) -> Iterator[Row]:
        return self._drop_lines(totals) if draws_blocks(cell) else self._round_lines(cell, totals)

    def _round_lines(self, cell: Cell, totals: Totals) -> Iterator[Row]:
        """Yield a line for each round until the run stops. Later checkpoints repeat the last."""
        rounds = int(np.count_nonzero(np.diff(totals.pulls[:, 0].sum(axis=1))))
        for line in islice(super().trace_lines(cell, totals), rounds):
            yield {key: value for key, value in line.items() if key not in ("regret", "method")}

    def _drop_lines(self, totals: Totals) -> Iterator[Row]:
        """Yield a line for each moment at which arms were dropped."""
        checkpoints = totals.pulls[:, 0], totals.rewards[:, 0], totals.scores[:, 0]
        for pulls, rewards, live in zip(*checkpoints, strict=True):
            yield {
                "round": int(pulls.sum()),
                "means": (rewards / pulls).tolist(),
                "live": np.flatnonzero(live).tolist(),
                "pulls": pulls.astype(int).tolist(),
            }

    def horizon_line(self, cell: Cell, row: Row) -> Row:
        return {"round": row["samples"]} | {key: row[key] for key in ("pulls", "regret", "correct")}


class FixedBudget(BestArm):
    name = "fixed-budget"
    score = "regret"
    definition = (
        "simple regret and errors",
        "With the horizon as its budget, a run names an arm. Its simple regret is that arm's Δ, "
        "and it errs if that is above 0.",
    )
    null_if_capped = None
    summary_columns = (_ERROR_RATE, TableColumn("mean", "simple regret ± se", error="se"))

    def notice(self, cell: Cell) -> str | None:
        return None


def draws_blocks(cell: Cell) -> bool:
    """Whether the policy decides only between blocks of pulls, which are then drawn at once."""
    from regretlab_kernels.forms.elimination import Eliminating

    return issubclass(cell.policy.declared, Eliminating)


@lru_cache(maxsize=1024)
def _characteristic_time(record: EntryRecord, horizon: int) -> float | None:
    from regretlab_kernels.allocation import characteristic_time

    instance = stochastic_instance(record)
    if instance is None or not instance.family.defines("divergence"):
        return None
    means = instance.means_at(horizon)
    time = characteristic_time(instance.family, means)[0] if means else math.nan
    return None if math.isnan(time) else time


def _lower_bound(cell: CellRecord, horizon: int) -> Row:
    """The bound on the samples of a policy that must name a best arm with confidence 1 − δ."""
    from regretlab_kernels.allocation import sample_bound

    parameters, time, bound = cell.policy.parameters, None, None
    if cell.game == "best-arm" and "epsilon" not in parameters:
        instance = stochastic_instance(cell.instance)
        time = _characteristic_time(cell.instance, horizon if instance and instance.tuned else 1)
    if time is not None and 0 < parameters.get("delta", 0) < 1:
        bound = sample_bound(time, parameters["delta"])
    return {"characteristic_time": time, "sample_bound": bound}
