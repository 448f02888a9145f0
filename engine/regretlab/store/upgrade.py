"""Reading parts from before 0.3.0, which lack the column `optimal_pulls`."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from regretlab.store.manifest import CellRecord
from regretlab.store.parts import Part
from regretlab.store.rows import SCHEMA, build_rows

_ADDED = "optimal_pulls"


def is_outdated(part: Part) -> bool:
    return [*part.columns, _ADDED] == SCHEMA.names


def read_upgraded(
    part: Part, cells: Iterable[CellRecord], columns: Sequence[str] | None = None
) -> pa.Table:
    """`part.read(columns)`, with the column worked out from `pulls` if the part lacks it."""
    if not is_outdated(part) or (columns is not None and _ADDED not in columns):
        return part.read(columns)
    table, by_key, chunks, start = part.read(), {cell.key: cell for cell in cells}, [], 0
    for piece in part.pieces:
        counts = _optimal_pulls(table.slice(start, piece.rows), by_key.get(piece.key))
        chunks += build_rows(piece.rows, {_ADDED: counts})[_ADDED].chunks
        start += piece.rows
    table = table.append_column(SCHEMA.field(_ADDED), pa.chunked_array(chunks))
    return table if columns is None else table.select(columns)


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
