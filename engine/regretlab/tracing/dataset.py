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

LABEL = pa.dictionary(pa.int8(), pa.string())
COLUMNS = {
    "instance": LABEL,
    "policy": LABEL,
    **dict.fromkeys(("run", "round", "arm"), pa.int64()),
    **dict.fromkeys(("reward", "regret", "propensity"), pa.float64()),
}
_TABLE_ROWS = 2**20
_STRETCH_VALUES = 2**17  # So many of a stretch's values fit the CPU's cache.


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
        cell, runs, everything = self.cell, self.runs, range(1, self.rounds + 1)
        length = min(max(_STRETCH_VALUES // (len(runs) * cell.instance.size), 1), self.rounds)
        table_length = -(-_TABLE_ROWS // (len(runs) * length)) * length
        columns: dict[str, Any] = {}  # of the next table, by run and round

        def take(stretch: Stretch) -> None:
            number, start = divmod(stretch.rounds[0] - 1, table_length)
            rounds = everything[number * table_length :][:table_length]
            found = stretch.pulls | {
                "regret": game_of(cell).columns(cell, stretch.totals)["regret"]
            }
            for name in found.keys() & self.columns.keys():
                values = found[name].swapaxes(0, 1)
                if not start:
                    columns[name] = np.empty(
                        (len(runs), len(rounds), *values.shape[2:]), values.dtype
                    )
                columns[name][:, start : start + length] = values
            if stretch.rounds[-1] == rounds[-1]:
                self._verify(rounds, columns["regret"])
                give(self._table(rounds, columns, schema))

        replay(cell, runs, everything, control, take, length=length, redraws=self.redraws)

    def _verify(self, rounds: range, regret: np.ndarray) -> None:
        horizons = [horizon for horizon in self.cell.horizons if horizon in rounds]
        at_horizons = regret[:, [horizon - rounds.start for horizon in horizons]].T
        rows = build_rows(
            at_horizons.size, {"regret": at_horizons}, pa.schema({"regret": pa.float64()})
        )
        self.source.verify(self.record, self.runs, horizons, rows)

    def _table(self, rounds: range, played: dict[str, Any], schema: pa.Schema) -> pa.Table:
        runs, count = self.runs, len(self.runs) * len(rounds)
        columns = played | {
            "run": np.repeat(np.arange(runs.start, runs.stop), len(rounds)),
            "round": np.tile(np.arange(rounds.start, rounds.stop), len(runs)),
        }
        if not self.redraws:
            columns["propensity"] = np.ma.masked_invalid(columns["propensity"])
        zeros = pa.Array.from_buffers(LABEL.index_type, count, [None, pa.py_buffer(bytes(count))])
        for name, label in zip(("instance", "policy"), self.record.labels, strict=True):
            columns[name] = pa.DictionaryArray.from_arrays(zeros, repeated_text((label, 1)))
        return build_rows(count, columns, schema)
