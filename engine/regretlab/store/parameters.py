"""The parameters of a folder's instances and policies, as columns."""

import io
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from regretlab.catalogue.changing import DEFAULT_DELAY_AND_BATCH
from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.store.rows import SCHEMA

Owner = Literal["instance", "policy"]

SIGNATURE = b"regretlab parameters"  # It tells the file apart from a user's file of the same name.
# These identify the content of a plug-in or a table.
_NOT_SETTINGS = {"code", "schedule_code", "corruption_code", "sha256", "names"}


class StoredParameter(NamedTuple):
    name: str  # the key; OWNER_KEY if both owners have that key, unless only this one varies
    owner: Owner
    key: str
    values: dict[str, Any]  # by the label of each instance or policy that sets it
    varies: bool

    def of(self, cell: CellRecord) -> Any:
        return self.values.get(getattr(cell, self.owner).label)

    def name_beside(self, taken: Collection[str]) -> str:
        """Its name in a table that has other columns."""
        name = self.name
        while name in taken:
            name = f"{self.owner}_{name}"
        return name

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values.values())


def parameters(cells: Sequence[CellRecord]) -> list[StoredParameter]:
    """Every parameter that is set in these cells. The kind and the name count as parameters."""
    instances = {cell.instance.label: cell for cell in cells}
    policies = {cell.policy.label: cell.policy for cell in cells}
    found = [
        *_columns("instance", "kind", {k: instance_settings(c) for k, c in instances.items()}),
        *_columns("policy", "name", {k: settings(entry) for k, entry in policies.items()}),
    ]
    # A manifest leaves out a delay of 0. That is a value only if another instance has a delay.
    found = [
        each
        for each in found
        if each.owner == "policy"
        or any(v != DEFAULT_DELAY_AND_BATCH.get(each.key) for v in each.values.values())
    ]
    varies = {(each.owner, each.key): each.varies for each in found}

    def named(parameter: StoredParameter) -> StoredParameter:
        other = varies.get(
            ("policy" if parameter.owner == "instance" else "instance", parameter.key)
        )
        if other is None or (parameter.varies and not other):
            return parameter
        return parameter._replace(name=f"{parameter.owner}_{parameter.key}")

    return list(map(named, found))


def settings(entry: EntryRecord) -> dict[str, Any]:
    """The parameters that are set. `random = { sd = 1 }` becomes `random_sd`."""
    flat: dict[str, Any] = {}
    for key, value in entry.parameters.items():
        parts = value if isinstance(value, dict) else {"": value}
        flat |= {f"{key}_{part}" if part else key: each for part, each in parts.items()}
    return {k: value for k, value in flat.items() if value is not None and k not in _NOT_SETTINGS}


def instance_settings(cell: CellRecord) -> dict[str, Any]:
    """The instance's settings, with its size also where a list or a table fixes that."""
    given = settings(cell.instance) | {"experts" if cell.game == "experts" else "arms": cell.arms}
    implied = DEFAULT_DELAY_AND_BATCH if cell.game == "stochastic" else {}
    return given | {key: value for key, value in implied.items() if key not in given}


def parameter_columns(
    cells: Sequence[CellRecord], chosen: Iterable[StoredParameter], beside: Collection[str]
) -> dict[str, pa.Array]:
    """A value for each cell, in columns that can stand beside these columns of the rows."""
    columns = {}
    for each in sorted(chosen, key=lambda each: each.owner):
        if not (each.name == "arms" and "arms" in beside):
            # Each label's value is converted once, since it can be a long list of means.
            labels = pa.array([getattr(cell, each.owner).label for cell in cells], pa.string())
            places = pc.index_in(labels, pa.array(list(each.values), pa.string()))
            columns[each.name_beside(beside)] = _array(list(each.values.values())).take(places)
    return columns


def parameter_file(cells: Sequence[CellRecord]) -> bytes:
    """A Parquet file with a row for each cell. It shares only the labels with the rows."""
    columns = {
        "instance": _array([cell.instance.label for cell in cells]),
        "policy": _array([cell.policy.label for cell in cells]),
    } | parameter_columns(cells, parameters(cells), SCHEMA.names)
    table = pa.table(columns, metadata={SIGNATURE: b""})
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


def _columns(
    owner: Owner, kind: str, entries: Mapping[str, dict[str, Any]]
) -> list[StoredParameter]:
    by_key: dict[str, dict[str, Any]] = defaultdict(dict)
    for label, values in entries.items():
        for key, value in values.items():
            by_key[key][label] = value
    kinds = by_key.get(kind, {})

    def varies(values: dict[str, Any]) -> bool:
        """A value that is unset counts only where others of the same kind set it."""
        having = {kinds[label] for label in values}
        first = next(iter(values.values()))
        return any(values.get(label) != first for label in entries if kinds[label] in having)

    varying = {key for key, values in by_key.items() if varies(values)}
    if varying == {kind}:  # Without variants, the kind says no more than the label.
        varying = set()
    return [
        StoredParameter(key, owner, key, values, key in varying) for key, values in by_key.items()
    ]


def _array(values: list[Any]) -> pa.Array:
    if (kind := _type(values)) == pa.string():
        values = [each if isinstance(each, str | None) else json.dumps(each) for each in values]
    elif kind == pa.float64():  # Arrow refuses a whole number that a float would round.
        values = [each and float(each) for each in values]
    return pa.array(values, kind)


def _type(values: list[Any]) -> pa.DataType:
    """Values of mixed types become text."""
    given = [value for value in values if value is not None]
    types = set(map(type, given))
    if types == {bool}:
        return pa.bool_()
    if types == {int} and all(abs(value) < 2**63 for value in given):
        return pa.int64()
    if types and types <= {int, float}:
        return pa.float64()
    if types == {list} and (item := _type([x for each in given for x in each])) != pa.string():
        return pa.list_(item)
    return pa.string()
