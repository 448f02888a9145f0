"""Reading the parts that an older regretlab wrote.

A new column is always added at the end of its schema, and may be null. So an older part has the
first columns of today's schema, and the others are read as null. The exception is `optimal_pulls`,
which is worked out from `pulls` for the parts of 0.2.0.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from regretlab.store.manifest import CellRecord
from regretlab.store.parts import Part
from regretlab.store.rows import SCHEMA, TILTED_SCHEMA, build_rows

_FIELDS = {field.name: field for field in (*SCHEMA, *TILTED_SCHEMA)}
_DERIVED = "optimal_pulls"
_COLUMNS_OF_0_2 = tuple(SCHEMA.names[: SCHEMA.names.index(_DERIVED)])


def read_upgraded(part: Part, cells: Iterable[CellRecord], columns: Sequence[str]) -> pa.Table:
    """Read these columns of a part, and fill in those that it lacks."""
    table = part.read(columns)
    if table.column_names == list(columns):
        return table
    found = dict(zip(table.column_names, table.columns, strict=True))
    if _DERIVED in columns and part.columns == _COLUMNS_OF_0_2:
        found[_DERIVED] = _derived_column(part, {cell.key: cell for cell in cells})
    schema, rows = pa.schema(_FIELDS[name] for name in columns), sum(p.rows for p in part.pieces)
    return pa.table([found.get(f.name, pa.nulls(rows, f.type)) for f in schema], schema=schema)


def _derived_column(part: Part, cells: dict[str, CellRecord]) -> pa.ChunkedArray:
    table, chunks, start = part.read(["pulls", "means", "gap"]), [], 0
    for piece in part.pieces:
        counts = _optimal_pulls(table.slice(start, piece.rows), cells.get(piece.key))
        chunks += build_rows(piece.rows, {_DERIVED: counts})[_DERIVED].chunks
        start += piece.rows
    return pa.chunked_array(chunks)


def _optimal_pulls(rows: pa.Table, cell: CellRecord | None) -> np.ndarray | None:
    if cell is None or not cell.per_arm or cell.instance.name not in ("bernoulli", "gaussian"):
        return None

    def by_arm(name: str) -> np.ndarray:
        return rows[name].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)

    given = cell.instance.settings()
    if "random" in given:
        means = by_arm("means")
    elif "means" in given:
        means = np.array([given["means"]])
    else:  # Arm 0 is the best, and where there is no gap all the arms are.
        means = np.zeros((len(rows), cell.arms))
        means[:, 0] = rows["gap"].is_valid().combine_chunks().cast(pa.int8()).to_numpy()
    return (by_arm("pulls") * (means == means.max(axis=1, keepdims=True))).sum(axis=1)
