"""Stored rows, with the records that say what they mean."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from regretlab.common.checks import checked
from regretlab.common.messages import brief, counted, some, suggestion
from regretlab.errors import RegretlabError
from regretlab.store.folder import DATASETS, RUNS, TILTED, Folder
from regretlab.store.inventory import Inventory, StoredPiece
from regretlab.store.manifest import CellRecord, EntryRecord, Manifest
from regretlab.store.parameters import StoredParameter, parameter_columns, parameters
from regretlab.store.parts import Part, relabelled
from regretlab.store.upgrade import read_upgraded
from regretlab.tables.table import import_pandas

Labels = str | Sequence[str] | None
Horizons = float | Sequence[float] | None

_SHARED_PARTS_KEPT = 16


class Block(NamedTuple):
    """Rows ordered by horizon and then by run, so a column reshapes to (horizon, run)."""

    runs: range
    horizons: tuple[int, ...]
    read: Callable[[], pa.Table]  # may be called from any thread


class Missing(NamedTuple):
    """Rows that were asked for and are not there."""

    cell: CellRecord
    runs: range
    horizons: tuple[int, ...]
    tilted: bool = False

    def __str__(self) -> str:
        kind = "tilted runs" if self.tilted else "runs"
        where = f"{self.cell}: {kind} {self.runs.start:,} to {self.runs.stop - 1:,}"
        if self.horizons == self.cell.horizons:
            return where
        return f"{where} at T = {some([f'{horizon:,}' for horizon in self.horizons], 3)}"


@dataclass(frozen=True, eq=False, repr=False)
class StoredRows:
    """The rows of a sweep, as the analysis reads them. Users get the subclass `Results`."""

    name: str
    cells: tuple[CellRecord, ...]
    folder: Path | None  # None if `run` was given no `out`
    policies: tuple[str, ...]  # `select` keeps them all, so that a filter changes no colour
    _inventories: Mapping[str, Inventory]  # by dataset
    _all_cells: tuple[CellRecord, ...]
    _shared_parts: dict[tuple[Part, tuple[str, ...]], pa.Table] = field(default_factory=dict)
    _dataset: str = RUNS
    plain: bool = False  # whether estimates are plain averages

    def tilted(self) -> "StoredRows":
        """View the rows of the tilted runs, which look for what plain runs are too few to meet.

        Returns
        -------
        StoredRows
            It has `cells`, `rows`, `select`, `table` and `blocks`, as these results do. Its rows
            also have a `weight`: the mean of weight·f(run) estimates the expectation of f.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1"], "horizons": 100, "runs": 32, "tilted_runs": 1000,
        ... }
        >>> rows = regretlab.run(sweep, quiet=True).tilted().table(["regret", "weight"])
        >>> rows.num_rows, round(rows["weight"].to_numpy().mean())
        (1000, 1)
        """
        cells = tuple(filter(None, (cell.as_tilted() for cell in self.cells)))
        return replace(StoredRows(**vars(self)), cells=cells, _dataset=TILTED)

    @property
    def _inventory(self) -> Inventory:
        return self._inventories[self._dataset]

    @checked
    def select(
        self, instance: Labels = None, policy: Labels = None, horizon: Horizons = None
    ) -> Self:
        """Narrow the results to some instances, policies and horizons.

        Parameters
        ----------
        instance, policy : str or list of str, optional
            The labels to keep. `policy="ucb1"` selects every variant of ucb1, unless one is
            labelled exactly that. An instance's kind works in the same way, and so does the
            `label` of an entry with swept parameters. By default all are kept.
        horizon : float or list of float, optional
            The horizons to keep. By default all are kept.

        Returns
        -------
        Results
            A view of the same rows. Nothing is read or copied.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
        ... }
        >>> results = regretlab.run(sweep, quiet=True)
        >>> results.select(policy="ucb1", horizon=100).rows
        32
        """
        instances = _matching("instance", instance, [cell.instance for cell in self.cells])
        policies = _matching("policy", policy, [cell.policy for cell in self.cells])
        cells = [
            c for c in self.cells if c.instance.label in instances and c.policy.label in policies
        ]
        if self.cells and not cells:
            raise RegretlabError("these policies were not played on these instances; choose others")
        if horizons := listed(horizon):
            cells = _at_horizons(cells, set(horizons))
        return replace(self, cells=tuple(cells))

    def at_every_horizon(self) -> Self:
        """Restore the horizons that `select` left out.

        To play a run again, its earlier horizons are needed too.

        Returns
        -------
        Results
            The same cells, each with all of its horizons.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
        ... }
        >>> results = regretlab.run(sweep, quiet=True)
        >>> results.select(horizon=100).at_every_horizon().cells[0].horizons
        (10, 100)
        """
        keys = {cell.key for cell in self.cells}
        return replace(self, cells=tuple(cell for cell in self._all_cells if cell.key in keys))

    @checked
    def blocks(self, cell: CellRecord, columns: Labels = None) -> Iterator[Block]:
        """Go through a cell's rows one task at a time, for results larger than memory.

        Parameters
        ----------
        cell : CellRecord
            One of `cells`.
        columns : str or list of str, optional
            The columns to read. By default all are read.

        Returns
        -------
        iterator of (runs, horizons, read)
            The blocks, in the order of their first runs. Nothing is read until `read()` is called,
            which gives a `pyarrow.Table` ordered by horizon and then by run. If horizons were
            added later, one run's rows lie in several blocks.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
        ... }
        >>> results = regretlab.run(sweep, quiet=True)
        >>> blocks = results.blocks(results.cells[0], ["regret"])
        >>> sum(read().num_rows for runs, horizons, read in blocks)
        64
        """
        wanted = set(cell.horizons)
        names = tuple(_schema(self._dataset, columns).names)
        for stored in self._inventory.of(cell.key):
            if horizons := tuple(h for h in stored.piece.horizons if h in wanted):
                read = partial(self._read, stored, names, horizons, cell.labels)
                yield Block(stored.piece.runs, horizons, read)

    @checked
    def table(self, columns: Labels = None, *, parameters: bool = False) -> pa.Table:
        """Read all the rows.

        Parameters
        ----------
        columns : str or list of str, optional
            The columns to read. By default all are read.
        parameters : bool, default False
            Whether to add a column for each parameter that varies in the folder. One that has the
            name of another column starts with `instance_` or `policy_`.

        Returns
        -------
        pyarrow.Table
            The rows, ordered by cell, horizon and run, however they were divided into tasks.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
        ... }
        >>> results = regretlab.run(sweep, quiet=True)
        >>> results.select(policy="round-robin").table(["horizon", "regret"]).to_pylist()[0]
        {'horizon': 10, 'regret': 2.5}
        """
        tables, schema = [], _schema(self._dataset, columns)
        for cell in self.cells:
            blocks = list(self.blocks(cell, schema.names))
            if len(blocks) == 1:
                tables.append(blocks[0].read())
                continue
            at_horizon: dict[int, list[pa.Table]] = {horizon: [] for horizon in cell.horizons}
            for runs, horizons, read in blocks:
                for horizon, rows in _by_horizon(read(), runs, horizons):
                    at_horizon[horizon].append(rows)
            tables += [rows for slices in at_horizon.values() for rows in slices]
        table = pa.concat_tables(tables) if tables else schema.empty_table()
        return self._with_parameters(table) if parameters else table

    def to_pandas(self, columns: Labels = None, *, parameters: bool = False) -> Any:
        """Read all the rows into a data frame. This needs pandas.

        Parameters
        ----------
        columns : str or list of str, optional
            The columns to read. By default all are read.
        parameters : bool, default False
            Whether to add a column for each parameter that varies, as `table` does.

        Returns
        -------
        pandas.DataFrame
            The rows, ordered by cell, horizon and run.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "gap": 0.25}],
        ...     "policies": [{"name": "ucb1", "alpha": [1, 2]}], "horizons": 10, "runs": 32,
        ... }
        >>> frame = regretlab.run(sweep, quiet=True).to_pandas("regret", parameters=True)
        >>> frame.groupby("alpha").size().to_dict()
        {1.0: 32, 2.0: 32}
        """
        import_pandas()
        return self.table(columns, parameters=parameters).to_pandas()

    @property
    def rows(self) -> int:
        """How many rows are stored: one for each cell, horizon and finished run.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
        ... }
        >>> results = regretlab.run(sweep, quiet=True)
        >>> results.rows
        128
        """
        return sum(sum(runs_by_horizon(self, cell).values()) for cell in self.cells)

    def missing(self) -> list[Missing]:
        """List the rows that the sweep asked for and that are not stored.

        Returns
        -------
        list of (cell, runs, horizons, tilted)
            Each missing range of runs. The list is empty if the results are complete.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
        ... }
        >>> results = regretlab.run(sweep, quiet=True)
        >>> results.missing()
        []
        """
        return [
            Missing(cell, *part, tilted=rows._dataset == TILTED)
            for rows in self._with_tilted()
            for cell in rows.cells
            for part in rows._inventory.missing(
                cell.key, cell.horizons, list(map(range, cell.runs))
            )
        ]

    @property
    def incomplete(self) -> str | None:
        """A sentence that says which rows are missing, or None if there are none.

        Examples
        --------
        >>> import regretlab
        >>> sweep = {
        ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
        ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
        ... }
        >>> results = regretlab.run(sweep, quiet=True)
        >>> results.incomplete is None
        True
        """
        if not (missing := self.missing()):
            return self._inventory.old_labels_note(self.cells)
        counts = []
        for rows in self._with_tilted():
            tilted = rows._dataset == TILTED
            if lacking := sum(len(m.runs) * len(m.horizons) for m in missing if m.tilted == tilted):
                kind = "tilted rows" if tilted else "rows"
                counts.append(f"{lacking:,} of {lacking + rows.rows:,} {kind} are missing")
        examples = some([str(part) for part in missing], separator="; ")
        return (
            f"These results are incomplete: {', and '.join(counts)} ({examples}). Unless the sweep "
            "or its shards are still to finish, run it again, or drop those cells."
        )

    def __repr__(self) -> str:
        state = ", incomplete" if self.missing() else ""
        size = f"{counted(len(self.cells), 'cell')}, {counted(self.rows, 'row')}"
        return f"<Results {self.name!r}: {size}{state}>"

    def _with_parameters(self, table: pa.Table) -> pa.Table:
        varying = [each for each in parameters_of(self) if each.varies]
        counts = [replace(self, cells=(cell,)).rows for cell in self.cells]
        cell_of_row = np.repeat(np.arange(len(counts)), counts)
        columns = dict(zip(table.column_names, table.columns, strict=True))
        for name, values in parameter_columns(self.cells, varying, table.column_names).items():
            columns[name] = values.take(cell_of_row)
        return pa.table(columns)

    def _with_tilted(self) -> "list[StoredRows]":
        return [self, self.tilted()] if self._dataset == RUNS else [self]

    def _read(
        self,
        stored: StoredPiece,
        columns: tuple[str, ...],
        horizons: tuple[int, ...],
        labels: tuple[str, str],
    ) -> pa.Table:
        table = self._rows(stored, columns)
        if horizons != stored.piece.horizons:
            slices = dict(_by_horizon(table, stored.piece.runs, stored.piece.horizons))
            table = pa.concat_tables(slices[horizon] for horizon in horizons)
        return table if stored.piece.labels == labels else relabelled(table, labels)

    def _rows(self, stored: StoredPiece, columns: tuple[str, ...]) -> pa.Table:
        if len(stored.part.pieces) == 1:
            return read_upgraded(stored.part, self._all_cells, columns)
        # Neighbouring small cells share a part, which should be decoded once for them all.
        table = self._shared_parts.get((stored.part, columns))
        if table is None:
            if len(self._shared_parts) >= _SHARED_PARTS_KEPT:
                self._shared_parts.clear()
            table = read_upgraded(stored.part, self._all_cells, columns)
            self._shared_parts[stored.part, columns] = table
        return table.slice(stored.first_row, stored.piece.rows)


Rows = TypeVar("Rows", bound=StoredRows)


def described_by(
    kind: type[Rows],
    manifest: Manifest,
    inventories: Mapping[str, Inventory],
    folder: Path | None = None,
) -> Rows:
    """The rows that a manifest and inventories describe."""
    policies = tuple(dict.fromkeys(cell.policy.label for cell in manifest.cells))
    return kind(manifest.name, manifest.cells, folder, policies, inventories, manifest.cells)


def in_folder(kind: type[Rows], folder: Folder) -> Rows:
    """The rows that a folder holds now."""
    folder.refresh()
    if folder.manifest is None:
        raise RegretlabError(
            f"there are no results in {folder.shown}; give the folder that `regretlab run` wrote"
        )
    inventories = {name: dataset.readable() for name, dataset in folder.datasets.items()}
    return described_by(kind, folder.manifest, inventories, folder.path)


_cached_parameters = lru_cache(maxsize=2)(parameters)  # A figure asks once for each of its points.


def runs_by_horizon(results: StoredRows, cell: CellRecord) -> dict[int, int]:
    """How many runs are stored at each horizon that has any."""
    runs: Counter[int] = Counter()
    for piece, _, _ in results._inventory.of(cell.key):
        runs.update(dict.fromkeys(piece.horizons, len(piece.runs)))
    return {horizon: runs[horizon] for horizon in cell.horizons if runs[horizon]}


def parameters_of(results: StoredRows) -> list[StoredParameter]:
    """The parameters of the whole folder, so that a filter changes no column."""
    return _cached_parameters(results._all_cells)


def whole_cell(results: StoredRows, cell: CellRecord) -> CellRecord:
    """The cell with the horizons that a selection has left out."""
    return _by_key(results._all_cells).get(cell.key, cell)


@lru_cache(maxsize=2)
def _by_key(cells: tuple[CellRecord, ...]) -> dict[str, CellRecord]:
    return {cell.key: cell for cell in cells}


def _by_horizon(
    table: pa.Table, runs: range, horizons: Sequence[int]
) -> Iterator[tuple[int, pa.Table]]:
    for index, horizon in enumerate(horizons):
        yield horizon, table.slice(index * len(runs), len(runs))


def _schema(dataset: str, columns: Labels) -> pa.Schema:
    schema, names = DATASETS[dataset], listed(columns)
    for name in names:
        if name not in schema.names:
            raise RegretlabError(f"there is no column {name!r}; {suggestion(name, schema.names)}")
    return schema if columns is None else pa.schema(schema.field(name) for name in names)


def listed(choice: Any) -> list[Any]:
    """None, one value or any iterable of them, as a list."""
    if choice is None:
        return []
    return (
        list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    )


def _matching(noun: str, choice: Labels, entries: Sequence[EntryRecord]) -> set[str]:
    """The labels that the user's choice selects. With no choice, that is all of them."""
    by_label = {entry.label: entry for entry in entries}
    matches = set()
    for text in listed(choice):
        labels = [text]
        if text not in by_label:
            labels = [label for label, each in by_label.items() if text in (each.name, each.base)]
        if not labels:
            raise RegretlabError(
                f"the results have no {noun} {brief(text)}; {suggestion(text, by_label)}"
            )
        matches.update(labels)
    return matches or set(by_label)


def _at_horizons(cells: Sequence[CellRecord], wanted: set[float]) -> list[CellRecord]:
    stored = {horizon for cell in cells for horizon in cell.horizons}
    for horizon in wanted - stored:
        choices = some([str(known) for known in sorted(stored)], 40)
        raise RegretlabError(f"the results have no horizon {horizon:.16g}; choose from {choices}")
    return [cell.at(wanted) for cell in cells if not wanted.isdisjoint(cell.horizons)]
