"""Choosing one run of a sweep or of stored results, playing it, and checking it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from regretlab.catalogue.cell import Cell, Task
from regretlab.common.checks import checked
from regretlab.common.messages import counted, duration, some
from regretlab.errors import RegretlabError
from regretlab.games import game_of
from regretlab.games.best_arm import draws_blocks
from regretlab.play.best_arm import traced
from regretlab.play.control import Control, interruptibly
from regretlab.play.replay import Replay, Stretch
from regretlab.play.route import route
from regretlab.play.task import PER_ARM_COLUMNS, play
from regretlab.running.pilot import fitted_seconds, total_seconds
from regretlab.store.manifest import CellRecord
from regretlab.store.rows import SCHEMA
from regretlab.store.stored import StoredRows
from regretlab.sweep.horizons import Horizon
from regretlab.sweep.sweep import SweepLike
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row
from regretlab.tracing.source import RunNumber, Source
from regretlab_kernels.parameters import Whole

MAX_VALUES = 10**6  # rounds × arms
_DEFAULT_MAX_SECONDS, _MAX_SECONDS = 20, 24 * 3600
_HEADINGS = {"W_ratio": "W ratio", "wrong": "wrong experts"}


@checked
def trace(
    source: StoredRows | SweepLike,
    *,
    instance: str | None = None,
    policy: str | None = None,
    run: RunNumber = 0,
    start: Horizon = 1,
    rounds: Annotated[Whole, Field(ge=0)] = 50,
    horizon: Horizon | None = None,
    run_plugins: bool = False,
) -> Table:
    """Play one run of one cell again, and show it round by round.

    Parameters
    ----------
    source : Sweep, dict, Results, str or path
        A sweep, or results or their folder. Stored rows are checked against the replay.
    instance, policy : str, optional
        The cell's labels. Each is needed only if there are several.
    run : float, default 0
        The run's number.
    start : float, default 1
        The first round to show.
    rounds : float, default 50
        How many rounds get a line each. After them, only the horizons get one.
    horizon : float, optional
        The horizon at which the run ends. By default it is the last.
    run_plugins : bool, default False
        Allow the Python code of a plug-in that the folder has kept to be run.

    Returns
    -------
    Table
        A row for each round shown, with what the policy saw and did, and its regret so far.

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
    ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
    ... }
    >>> results = regretlab.run(sweep, quiet=True)
    >>> lines = regretlab.trace(results, policy="round-robin", rounds=3)
    >>> [(line["round"], line["arm"], line["regret"]) for line in lines]
    [(1, 0, 0.0), (2, 1, 0.5), (3, 0, 0.5), (10, None, 2.5), (100, None, 25.0)]
    """
    cells, runs = Source(source, run_plugins), range(run, run + 1)
    record = _single_cell(cells.select(instance, policy, horizon))
    cell = cells.cell(record)
    cells.refuse_unstored(record, runs)
    if cell.tuned:
        cell = replace(cell, horizons=(horizon or cell.horizons[-1],))
    shown, horizons, notes = _choose_rounds(cell, start, rounds, horizon)

    def work(control: Control) -> tuple[Any, list[Row]]:
        rows = play(Task(cell, runs, horizons), control) if horizons else SCHEMA.empty_table()
        return rows, _detailed_lines(cell, runs, horizons, shown, control)

    rows, detailed = interruptibly(work)
    if cells.has_rows:
        # A replay is not weighed against tilted runs, and it always has the per-arm columns.
        kept = rows.drop_columns(["likelihood_ratio", *(() if record.per_arm else PER_ARM_COLUMNS)])
        count = cells.verify(record, runs, horizons, kept)
        matched = f"Checked: it matches {counted(count, 'stored row')}."
        notes.append(matched if count else "No row was checked.")
    keys = list(dict.fromkeys(key for line in detailed for key in line))
    by_round = {line["round"]: line for line in detailed}
    for line in (game_of(cell).horizon_line(cell, row) for row in rows.to_pylist()):
        keys += [key for key in line if key not in keys]
        if line["round"] >= start:
            by_round[line["round"]] = by_round.get(line["round"], {}) | line
    return Table(
        (dict.fromkeys(keys) | by_round[number] for number in sorted(by_round)),
        [TableColumn(key, _HEADINGS.get(key)) for key in keys],
        title=f"{record}, run {run}",
        notes=notes,
    )


def _detailed_lines(
    cell: Cell, runs: range, horizons: Sequence[int], shown: range, control: Control
) -> list[Row]:
    """The lines for the rounds in `shown`."""
    game, lines = game_of(cell), list[Row]()
    if game.driver == "sample":
        return list(game.trace_lines(cell, traced(cell, runs[0], horizons or [1], shown, control)))

    def take(stretch: Stretch) -> None:
        # A game takes a reward from the totals, which have lost its last digits.
        rewards = stretch.pulls["reward"][1:, 0].tolist()
        for line, reward in zip(game.trace_lines(cell, stretch.totals), rewards, strict=True):
            lines.append(line | {"reward": reward} if "reward" in line else line)

    if shown:
        rounds = range(shown.start - 1, shown.stop)
        Replay(cell, runs, len(rounds), scores=True).play(rounds, control, take)
    return lines


def _single_cell(cells: Sequence[CellRecord]) -> CellRecord:
    choices = [
        f"--{noun} from {some([repr(label) for label in labels], 20)}"
        for index, noun in enumerate(("instance", "policy"))
        if len(labels := dict.fromkeys(cell.labels[index] for cell in cells)) > 1
    ]
    if choices:
        raise RegretlabError(f"a trace is of one cell; choose {', and '.join(choices)}")
    return cells[0]


def _choose_rounds(
    cell: Cell, start: int, rounds: int, asked: int | None
) -> tuple[range, tuple[int, ...], list[str]]:
    """The rounds that get a line each, the horizons to play, and what the reader should know."""
    if start > (last := asked or cell.horizons[-1]):
        raise RegretlabError(f"the run ends at round {last:,}; start the trace no later than that")
    hand_over, notes = route(cell).hand_over, []
    shown = range(start, int(min(start + rounds - 1, last, hand_over)) + 1)
    if len(shown) * cell.instance.size > MAX_VALUES and not draws_blocks(cell):
        raise RegretlabError(
            f"a trace holds at most {MAX_VALUES:,} values; with {cell.instance.size:,} arms, "
            f"ask for at most {MAX_VALUES // cell.instance.size:,} rounds at a time"
        )

    @cache
    def cost(horizon: int) -> float:
        return fitted_seconds(Task(cell, range(1), (horizon,)))

    needed = asked or max(shown.stop - 1, 1)
    if (least := total_seconds([Task(cell, range(1), (needed,))])) > _MAX_SECONDS:
        raise RegretlabError(
            f"playing {needed:,} rounds would take about {duration(least)}; trace fewer"
        )

    def too_slow(horizon: int) -> bool:
        return horizon > needed and cost(horizon) >= _DEFAULT_MAX_SECONDS

    horizons = [horizon for horizon in cell.horizons if horizon <= last]
    if too_slow(last):
        horizons = horizons[: bisect_left(horizons, True, hi=len(horizons) - 1, key=too_slow)]
    if last not in horizons:
        notes.append(
            f"To reach round {last:,} may take {duration(cost(last))}; --horizon asks for that."
        )
    if hand_over < max([*horizons, start]):
        notes.append(
            f"The run leaps after round {hand_over:,.0f}. A leapt stretch has no single rounds, so "
            'it has one line, at its horizon. With method = "step", every round can be shown.'
        )
    if draws_blocks(cell):
        notes.append("Pulls are drawn in blocks, so there is a line wherever arms are dropped.")
    elif shown.stop <= min(last, hand_over):
        notes.append(
            f"After round {shown.stop - 1:,}, only horizons are shown; --from and --rounds say "
            "which rounds get a line."
        )
    return shown, tuple(horizons), notes
