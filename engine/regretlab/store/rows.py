"""The columns of a result, which has one row per instance, policy, run and horizon."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

# Every file has every column, since other readers drop a column that the first file lacks.
SCHEMA = pa.schema(
    {
        "instance": pa.string(),
        "policy": pa.string(),
        "run": pa.int64(),
        "horizon": pa.int64(),
        "regret": pa.float64(),
        "arms": pa.int64(),
        "gap": pa.float64(),
        "pulls": pa.list_(pa.int64()),
        "rewards": pa.list_(pa.float64()),
        "method": pa.string(),
        "means": pa.list_(pa.float64()),
        "mistakes": pa.int64(),
        "best_mistakes": pa.int64(),
        "samples": pa.int64(),
        "correct": pa.bool_(),
        "optimal_pulls": pa.int64(),
        "likelihood_ratio": pa.float64(),
    }
)
# A tilted run's rows have the columns of a stochastic bandit, and the run's weight.
TILTED_SCHEMA = pa.schema(
    [
        *list(SCHEMA)[: SCHEMA.names.index("means") + 1],
        ("weight", pa.float64()),
        SCHEMA.field("likelihood_ratio"),
        ("rounds", pa.int64()),
    ]
)


def build_rows(
    count: int, columns: Mapping[str, np.ndarray | pa.Array | None], schema: pa.Schema = SCHEMA
) -> pa.Table:
    """Build `count` rows. Columns that are not given, and masked entries, are null."""
    arrays = [_column(columns.get(field.name), field.type, count) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def repeated_text(*pairs: tuple[str, int]) -> pa.Array:
    """Build a column from (text, times) pairs, repeating each text so many times."""
    return pa.concat_arrays([pa.repeat(text, times) for text, times in pairs])


def _column(values: np.ndarray | pa.Array | None, kind: pa.DataType, count: int) -> pa.Array:
    if values is None:
        return pa.nulls(count, kind)
    if isinstance(values, pa.Array):
        return values
    if pa.types.is_list(kind):
        items = _column(values, kind.value_type, count)
        length = values.shape[-2 if pa.types.is_list(kind.value_type) else -1]
        return pa.ListArray.from_arrays(np.arange(0, len(items) + 1, length, dtype="i4"), items)
    return pa.array(values.astype(kind.to_pandas_dtype(), copy=False).ravel(), kind)
