"""Tables for a paper: a row for each policy, and a column for each instance."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from regretlab.analysis.compare import compare
from regretlab.analysis.expectation import means
from regretlab.analysis.pooling import LARGE_SHARE, RARE_RUNS, Pool
from regretlab.analysis.reading import capped_horizons
from regretlab.analysis.selection import at_last_shared_horizon, cells_by_instance, general_notes
from regretlab.common.estimates import DOMINATED
from regretlab.games import game_of
from regretlab.games.best_arm import CAPPED_MEANING
from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.store.stored import StoredRows
from regretlab.tables import Table, TableColumn
from regretlab.tables.digits import Number, number, with_error
from regretlab.tables.table import Row

FOOTNOTES = {
    "†": f"{DOMINATED} this mean.",
    "‡": f"{CAPPED_MEANING}.",
    "§": f"{RARE_RUNS} over a quarter of this mean, so a typical run does better.",
}
BOLD_MEANING = "Bold: the least in its column, and those that are not significantly above it."
THEORY = {"lai_robbins": "Lai–Robbins", "linear_bound": "linear bound", "complexity": "c*"}
WIDEST_HEADINGS = 60  # characters in all; more would not fit across a page
# By each column's key: its instance, and what its heading says besides the instance's label.
Columns = dict[str, tuple[EntryRecord, list[str]]]


def mean_table(results: StoredRows, bold: bool = False) -> Table:
    """Mean ± standard error, at the last horizon that an instance's policies share."""
    groups = list(map(at_last_shared_horizon, cells_by_instance(results)))
    horizons = {cells[0].horizons[0] for cells in groups}
    scores = {_score_name(cells[0]) for cells in groups}
    rows: dict[str, Row] = {c.policy.label: {"policy": c.policy.label} for c in results.cells}
    columns: Columns = {}
    marks_used = set[str]()
    for cells in groups:
        details = [f"T = {number(cells[0].horizons[0])}"] if len(horizons) > 1 else []
        if len(scores) > 1 or cells[0].instance.label == "policy":  # The first column has that key.
            details.append(_score_name(cells[0]))
        columns[key := _with_details(cells[0].instance.label, details)] = cells[0].instance, details
        best = _best_means(results, cells) if bold else set()
        for cell in cells:
            pool = Pool(results, cell)
            (estimate,) = means(results, cell, game_of(cell).score, pool)
            marks = "†" * estimate.dominated + "‡" * bool(capped_horizons(results, cell))
            marks += "§" * bool(pool.shares[0] >= LARGE_SHARE)
            text = with_error(estimate.mean or 0.0, estimate.se)
            rows[cell.policy.label][key] = _entry(text, marks, cell.policy.label in best)
            marks_used.update(marks)
    at_horizon = f" at T = {number(min(horizons))}" if len(horizons) == 1 else ""
    title = f"Mean {' or '.join(sorted(scores))} ± standard error{at_horizon}"
    footnotes = [f"{mark} {FOOTNOTES[mark]}" for mark in sorted(marks_used)]
    return _table(rows.values(), columns, title, general_notes(results) + footnotes, bold)


def slope_table(
    results: StoredRows,
    fits: Sequence[Row],
    footnotes: Mapping[str, tuple[str, str]],
    bold: bool = False,
) -> Table:
    """Slope ± standard error, above the instances' constants.

    `footnotes` has the mark and the explanation of each note that a fit can have.
    """
    rows: dict[str, Row] = {fit["policy"]: {"policy": fit["policy"]} for fit in fits}
    constants: dict[str, Row] = {name: {"policy": name} for name in THEORY.values()}
    instances = {cell.instance.label: cell.instance for cell in results.cells}
    columns: Columns = {}
    windows, used = defaultdict(set), dict[str, str]()
    fits = [fit for fit in fits if fit["slope"] is not None]
    for fit in fits:
        label = fit["instance"]
        key = _with_details(label, ["slope"] * (label == "policy"))
        columns[key] = instances[label], []
        marks = {
            mark: f"{mark} {note}: {why}"
            for note, (mark, why) in footnotes.items()
            if note in fit["note"]
        }
        used |= marks
        text = with_error(fit["slope"], fit["se"])
        rows[fit["policy"]][key] = _entry(text, "".join(marks), bold and _may_be_least(fit, fits))
        windows[f"from T = {number(fit['from'])} to {number(fit['to'])}"].add(fit["policy"])
        for constant, name in THEORY.items():
            if fit[constant] is not None:
                constants[name][key] = number(fit[constant])
    title, notes = "Slope of regret on ln T ± standard error", general_notes(results)
    if len(windows) == 1:
        title += f", {min(windows)}"
    else:
        notes += [
            f"Fitted {window}: {', '.join(sorted(names))}." for window, names in windows.items()
        ]
    known = [row for row in constants.values() if len(row) > 1]
    return _table([*rows.values(), *known], columns, title, [*notes, *used.values()], bold)


def _best_means(results: StoredRows, cells: Sequence[CellRecord]) -> set[str]:
    """The policy with the least mean, and those whose paired difference from it may be 0."""

    def rank(cell: CellRecord) -> tuple[bool, float]:  # A capped mean is too low.
        (estimate,) = means(results, cell, game_of(cell).score)
        return bool(capped_horizons(results, cell)), estimate.mean or 0.0

    best = min(cells, key=rank).policy.label
    rows = compare(replace(results, cells=tuple(cells)), baseline=best) if cells[1:] else ()
    return {best} | {row["policy"] for row in rows if (row["low"] or 0) <= 0}


def _may_be_least(fit: Row, fits: Sequence[Row]) -> bool:
    """Whether a slope's interval reaches that of its instance's least slope.

    The windows may differ, so the runs are not paired.
    """
    least = min((f for f in fits if f["instance"] == fit["instance"]), key=lambda f: f["slope"])
    return None in (fit["low"], least["high"]) or fit["low"] <= least["high"]


def _entry(text: str, marks: str, bold: bool) -> Number:
    return Number(f"**{text}** {marks}".rstrip() if bold else text + marks)


def _score_name(cell: CellRecord) -> str:
    return "simple regret" if cell.game == "fixed-budget" else game_of(cell).score


def _with_details(label: str, details: Sequence[str]) -> str:
    return f"{label} ({', '.join(details)})" if details else label


def _table(
    rows: Iterable[Row], columns: Columns, title: str, notes: list[str], bold: bool
) -> Table:
    """If the headings are too wide, the name that they share moves to the title."""
    keys, bases = list(columns), {instance.base for instance, _ in columns.values()}
    headings = [
        ", ".join([*map("=".join, each.shown.items()), *more]) for each, more in columns.values()
    ]
    if len(bases) == 1 < len(keys) and all(headings) and sum(map(len, keys)) > WIDEST_HEADINGS:
        title += f", on {bases.pop()}"
    else:
        headings = keys
    return Table(
        ({key: row.get(key) for key in ("policy", *keys)} for row in rows),
        ["policy", *map(TableColumn, keys, headings)],
        title=title,
        notes=[*notes, BOLD_MEANING] if bold else notes,
    )
