"""Differences between policies, run by run."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from regretlab.analysis.columns import with_parameters
from regretlab.analysis.expectation import LinearFunction, expectations
from regretlab.analysis.pooling import RARE_RUNS, RARE_RUNS_MEANING, Pool
from regretlab.analysis.reading import capped_horizons
from regretlab.analysis.selection import ResultsLike, cells_by_instance, general_notes, selected
from regretlab.common.checks import checked
from regretlab.common.estimates import DOMINATED, Estimate, Indices
from regretlab.common.messages import counted
from regretlab.errors import RegretlabError
from regretlab.games import game_of
from regretlab.games.best_arm import CAPPED, CAPPED_MEANING
from regretlab.games.lookup import is_table
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Horizons, Labels, StoredRows, listed
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row

MAX_COMPARISONS = 1_000_000
ONE_TABLE = "this table only"
UNSEEN = "unseen runs could overturn it"
EXPLANATIONS = {
    RARE_RUNS: f"{RARE_RUNS}: for the policy named, {RARE_RUNS_MEANING}",
    UNSEEN: f"{UNSEEN}: for the policy that is ahead, runs that are too rare to have been seen "
    "could cost more than its lead, and tilted runs do not rule them out. So better is empty.",
    CAPPED: f"{CAPPED_MEANING}. A policy that has any is never called better.",
    ONE_TABLE: f"{ONE_TABLE}: a table is a single sample of its source. better is empty unless the "
    "difference is also too large to be the luck of the table's rows.",
}
COLUMNS = (
    *("instance", "horizon", "policy", "versus", "runs"),
    TableColumn("difference", "difference [95%]", interval=("low", "high")),
    *("better", "note"),
)


class Difference(NamedTuple):
    cell: CellRecord
    versus: CellRecord
    horizon: int
    estimate: Estimate
    pools: tuple[tuple[Pool, int], ...]  # each policy's, with the index of the horizon


@checked
def compare(
    results: ResultsLike,
    *,
    baseline: str | None = None,
    columns: Labels = None,
    plain: bool = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
) -> Table:
    """Estimate the difference in regret between policies, pairing the runs of the same number.

    Parameters
    ----------
    results : Results, str or path
        The results, or their folder.
    baseline : str, optional
        Compare the other policies with this one only. By default every pair is compared.
    columns : str or list of str, optional
        The keys to keep, in order, as in `Table.select`. Any parameter can be among them.
    plain : bool, default False
        Give the plain average of the runs, with Student's interval. It uses neither the tilted runs
        nor the arms' luck.
    instance, policy : str or list of str, optional
        The labels to keep, as in `Results.select`. By default all are kept.
    horizon : float or list of float, optional
        The horizons to keep. By default all are kept.

    Returns
    -------
    Table
        A row for each instance, horizon and pair. `difference` is the mean regret of `policy`
        minus that of `versus`; for best-arm policies it is in samples. The intervals from `low` to
        `high` hold all together with probability 95% or more, by Bonferroni's correction. `better`
        names the policy with less regret, and is None where the runs do not settle that.
        Each parameter that varies in the folder is a key too.

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
    ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
    ... }
    >>> results = regretlab.run(sweep, quiet=True)
    >>> (row,) = regretlab.compare(results, baseline="round-robin", horizon=100)
    >>> row["policy"], row["versus"], row["better"]
    ('ucb1', 'round-robin', 'ucb1')
    """
    if (policy := listed(policy)) and baseline is not None:
        policy = [baseline, *policy]
    results = selected(results, instance, policy, horizon, plain)
    baselines = {cell.policy.label for cell in results.select(policy=baseline).cells}
    groups = cells_by_instance(results)
    _refuse_too_many(groups, baselines)
    differences = [each for cells in groups for each in _differences(results, cells, baselines)]
    notes = general_notes(results)
    if not differences:
        problem = (
            "no two policies share an instance, a horizon and a run; choose or run two that do"
        )
        raise RegretlabError(". ".join(filter(None, [problem, results.incomplete])))
    scores = " or ".join(sorted({game_of(each.cell).score for each in differences}))
    notes.append(
        f"difference is the {scores} of policy minus that of versus, in the same run. The "
        f"intervals are corrected for {counted(len(differences), 'comparison')}: all hold together "
        "with probability 95%. better is empty where the interval includes 0."
    )
    capped = {cell.key: capped_horizons(results, cell) for cells in groups for cell in cells}
    rows = [_row(each, 0.05 / len(differences), capped) for each in differences]
    notes += [text for note, text in EXPLANATIONS.items() if any(note in r["note"] for r in rows)]
    table = Table(rows, COLUMNS, title="Paired differences", notes=notes)
    return with_parameters(table, results, columns)


def _pairs(cells: Sequence[CellRecord], baselines: set[str]) -> Iterator[tuple[int, int]]:
    """The indices of the cells to compare: every pair that includes a baseline."""
    others = [index for index, cell in enumerate(cells) if cell.policy.label not in baselines]
    bases = [index for index, cell in enumerate(cells) if cell.policy.label in baselines]
    yield from ((other, base) for other in others for base in bases)
    yield from combinations(bases, 2)


def _refuse_too_many(groups: Sequence[Sequence[CellRecord]], baselines: set[str]) -> None:
    count = 0
    for cells in groups:
        for first, _ in _pairs(cells, baselines):
            if (count := count + len(cells[first].horizons)) > MAX_COMPARISONS:
                raise RegretlabError(
                    f"that is over {MAX_COMPARISONS:,} comparisons; name a baseline, or choose "
                    "fewer instances, policies or horizons"
                )


def _differences(
    results: StoredRows, cells: Sequence[CellRecord], baselines: set[str]
) -> list[Difference]:
    pairs, functions = [], []
    for first, second in _pairs(cells, baselines):
        horizons, in_first, in_second = np.intersect1d(
            cells[first].horizons, cells[second].horizons, assume_unique=True, return_indices=True
        )
        if len(horizons):
            pairs.append((first, second, horizons.tolist(), in_first, in_second))
            functions.append(_subtraction(in_first, in_second))
    if not pairs:
        return []
    pools = [Pool(results, cell) for cell in cells]
    score, operands = game_of(cells[0]).score, [pair[:2] for pair in pairs]
    estimated = expectations(results, cells, functions, score, operands=operands, pools=pools)
    differences = [
        Difference(cells[a], cells[b], horizon, estimate, ((pools[a], in_a), (pools[b], in_b)))
        for (a, b, *shared), estimates in zip(pairs, estimated, strict=True)
        for horizon, in_a, in_b, estimate in zip(*shared, estimates, strict=True)
        if estimate.runs
    ]
    return sorted(differences, key=lambda difference: difference.horizon)


def _subtraction(in_first: Indices, in_second: Indices) -> LinearFunction:
    return lambda matrices: matrices[0][in_first] - matrices[1][in_second]


def _row(difference: Difference, alpha: float, capped_at: dict[str, set[int]]) -> Row:
    cell, versus, horizon, estimate, pools = difference
    low, high = estimate.interval(alpha)
    margin = _luck_of_a_table(horizon, alpha) if is_table(cell) else 0
    better = cell if (high or 0) < -margin else versus if (low or 0) > margin else None
    capped = [each for each in (cell, versus) if horizon in capped_at[each.key]]
    unseen = [pool.hidden_regret(index, estimate.runs) for pool, index in pools]
    overturned = better and (high or 0) + unseen[0] >= 0 >= (low or 0) - unseen[1]
    applies = {
        f"{pool.note(index)} for {each.policy.label}": bool(pool.note(index))
        for each, (pool, index) in zip((cell, versus), pools, strict=True)
    }
    applies |= {UNSEEN: bool(overturned), DOMINATED: estimate.dominated}
    applies |= {CAPPED: bool(capped), ONE_TABLE: is_table(cell)}
    return {
        "instance": cell.instance.label,
        "policy": cell.policy.label,
        "versus": versus.policy.label,
        "horizon": horizon,
        "of": game_of(cell).score,
        **estimate.as_row("difference", alpha),
        "better": better.policy.label
        if better and not overturned and better not in capped
        else None,
        "note": "; ".join(note for note in applies if applies[note]),
    }


def _luck_of_a_table(rounds: int, alpha: float) -> float:
    """The lead that one policy can gain over another from the noise in a table's rows.

    In each round their rewards differ by at most 1. By the Azuma–Hoeffding inequality, the noise
    in the sum exceeds this bound with probability at most alpha, whatever the table's source.
    """
    return math.sqrt(2 * rounds * math.log(2 / alpha))
