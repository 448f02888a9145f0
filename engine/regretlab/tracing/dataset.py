"""The rows of a dataset of rounds: their columns, and the tables that a range of runs gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from regretlab.catalogue.cell import Cell
from regretlab.games import game_of
from regretlab.play.control import Control
from regretlab.play.replay import Stretch, replay
from regretlab.play.stepping import width_for
from regretlab.store.manifest import CellRecord
from regretlab.store.rows import build_rows, repeated_text
from regretlab.tracing.source import Source

LABEL = pa.dictionary(pa.int64(), pa.string())
COLUMNS = {
    "instance": LABEL,
    "policy": LABEL,
    **dict.fromkeys(("run", "round", "arm"), pa.int64()),
    **dict.fromkeys(("reward", "regret", "propensity"), pa.float64()),
}
_TABLE_ROWS = 2**20
_STRETCH_VALUES = 2**19  # rounds × runs × arms


@dataclass(frozen=True)
class Portion:
    """The first rounds of a range of a cell's runs."""

    source: Source
    record: CellRecord
    cell: Cell
    runs: range
    rounds: int
    redraws: int

    @property
    def rows(self) -> int:
        return len(self.runs) * self.rounds

    @property
    def columns(self) -> dict[str, pa.DataType]:
        return COLUMNS | ({"told_reward": pa.float64()} if self.cell.instance.is_corrupted else {})

    def divided(self) -> Iterator["Portion"]:
        """Portions that `play` can take. Rows are ordered by run, so long runs are played alone."""
        width = width_for(self.cell, min(_TABLE_ROWS // self.rounds, len(self.runs)))
        vectors = _STRETCH_VALUES // (self.rounds * width * self.cell.instance.size)
        size = max(min(max(vectors, 1) * width, _TABLE_ROWS // self.rounds), 1)
        for start in range(0, len(self.runs), size):
            yield replace(self, runs=self.runs[start : start + size])

    def play(self, schema: pa.Schema, control: Control, give: Callable[[pa.Table], None]) -> None:
        cell, runs = self.cell, self.runs
        length = min(max(_STRETCH_VALUES // (len(runs) * cell.instance.size), 1), self.rounds)
        waiting: list[dict[str, np.ndarray]] = []

        def take(stretch: Stretch) -> None:
            rounds, regret = stretch.rounds, game_of(cell).columns(cell, stretch.totals)["regret"]
            for horizon in filter(
                rounds.__contains__, cell.horizons if self.source.has_rows else ()
            ):
                at_horizon = {"regret": regret[rounds.index(horizon)]}
                row = build_rows(len(runs), at_horizon, pa.schema([schema.field("regret")]))
                self.source.verify(self.record, runs, horizon, row)
            found = stretch.pulls | {
                "regret": regret,
                "round": np.arange(rounds.start, rounds.stop)[:, None],
            }
            waiting.append({name: found[name].T.copy() for name in found if name in self.columns})
            if rounds[-1] == self.rounds or len(waiting) * length * len(runs) >= _TABLE_ROWS:
                give(self._table(waiting, schema))
                waiting.clear()

        replay(
            cell,
            runs,
            range(1, self.rounds + 1),
            control,
            take,
            length=length,
            redraws=self.redraws,
        )

    def _table(self, parts: list[dict[str, np.ndarray]], schema: pa.Schema) -> pa.Table:
        """The parts are consecutive stretches, whose arrays are shaped (run, round)."""
        columns: dict[str, Any] = {
            name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]
        }
        rounds, runs = columns["round"].size, self.runs
        columns["round"] = np.tile(columns["round"], len(runs))
        columns["run"] = np.repeat(np.arange(runs.start, runs.stop), rounds)
        if not self.redraws:
            columns["propensity"] = np.ma.masked_invalid(columns["propensity"])
        count = len(runs) * rounds
        zeros = pa.Array.from_buffers(pa.int64(), count, [None, pa.py_buffer(np.zeros(count, int))])
        for name, label in zip(("instance", "policy"), self.record.labels, strict=True):
            columns[name] = pa.DictionaryArray.from_arrays(
                zeros, repeated_text((label, 1)), safe=False
            )
        return build_rows(count, columns, schema)
