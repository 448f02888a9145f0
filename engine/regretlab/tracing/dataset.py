"""The rows of a dataset of rounds: their columns, and the tables that a range of runs gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from regretlab.catalogue.cell import Cell
from regretlab.games.bandit import regret_of
from regretlab.play.control import Control
from regretlab.play.replay import Replay, Stretch, feature_values
from regretlab.play.stepping import width_for
from regretlab.store.manifest import CellRecord
from regretlab.store.rows import build_rows
from regretlab.tracing.source import Source

LABEL = pa.dictionary(pa.int8(), pa.string())
COLUMNS = {
    "instance": LABEL,
    "policy": LABEL,
    **dict.fromkeys(("run", "round", "arm"), pa.int64()),
    **dict.fromkeys(("reward", "regret", "propensity"), pa.float64()),
}
_TABLE_VALUES = 2**23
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
    all_actions: bool

    @property
    def rows(self) -> int:
        return len(self.runs) * self.rounds

    @property
    def columns(self) -> dict[str, pa.DataType]:
        instance, action = self.cell.instance, pa.list_(pa.float64())
        further = [
            ("told_reward", pa.float64(), instance.is_corrupted),
            ("action", action, instance.feature_count),
            ("actions", pa.list_(action), instance.feature_count and self.all_actions),
        ]
        return COLUMNS | {name: kind for name, kind, is_wanted in further if is_wanted}

    @property
    def _table_rows(self) -> int:
        return max(_TABLE_VALUES // (len(COLUMNS) + feature_values(self.cell, self.all_actions)), 1)

    @property
    def _stretch_rows(self) -> int:
        values = self.cell.instance.size + feature_values(self.cell, self.all_actions)
        return _STRETCH_VALUES // values

    def divided(self) -> Iterator["Portion"]:
        """Portions that `play` can take. Rows are ordered by run, so long runs are played alone."""
        most = self._table_rows // self.rounds
        width = width_for(self.cell, min(most, len(self.runs)))
        vectors = max(self._stretch_rows // (self.rounds * width), 1)
        size = max(min(vectors * width, most), 1)
        for start in range(0, len(self.runs), size):
            yield replace(self, runs=self.runs[start : start + size])

    def play(self, schema: pa.Schema, control: Control, give: Callable[[pa.Table], None]) -> None:
        cell, runs, everything = self.cell, self.runs, range(1, self.rounds + 1)
        length = min(max(self._stretch_rows // len(runs), 1), self.rounds)
        table_length = -(-self._table_rows // (len(runs) * length)) * length
        columns: dict[str, Any] = {}  # of the next table, by run and round

        def take(stretch: Stretch) -> None:
            number, start = divmod(stretch.rounds[0] - 1, table_length)
            rounds = everything[number * table_length :][:table_length]
            found = stretch.pulls | {"regret": regret_of(cell, stretch.totals)}
            for name in found.keys() & schema.names:
                values = found[name].swapaxes(0, 1)
                if not start:
                    shape = len(runs), len(rounds), *values.shape[2:]
                    columns[name] = np.empty(shape, values.dtype)
                columns[name][:, start : start + length] = values
            if stretch.rounds[-1] == rounds[-1]:
                give(self._table(rounds, columns, schema))

        replay = Replay(cell, runs, length, self.redraws, all_actions=self.all_actions)
        replay.play(everything, control, take)

    def _table(self, rounds: range, played: dict[str, Any], schema: pa.Schema) -> pa.Table:
        runs, count = self.runs, len(self.runs) * len(rounds)
        horizons = [horizon for horizon in self.cell.horizons if horizon in rounds]
        regret = played["regret"][:, [horizon - rounds.start for horizon in horizons]]
        self.source.verify(self.record, runs, horizons, pa.table({"regret": regret.T.ravel()}))
        columns = played | {
            "run": np.repeat(np.arange(runs.start, runs.stop), len(rounds)),
            "round": np.tile(np.arange(rounds.start, rounds.stop), len(runs)),
        }
        if not self.redraws:
            columns["propensity"] = np.ma.masked_invalid(columns["propensity"])
        for name, label in zip(("instance", "policy"), self.record.labels, strict=True):
            columns[name] = pa.DictionaryArray.from_arrays(np.zeros(count, np.int8), [label])
        return build_rows(count, columns, schema)
