"""`Column`: a row of Lanes for each arm, in memory that Python owns.

`column[k]` is arm k in every lane, and `column[arm]` is each lane's own arm. A column of width 0
holds plain scalars. Being a bare pointer, it costs no reference counting.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from regretlab_kernels.machine.access import Access, ColumnType
from regretlab_kernels.machine.lanes import FLOAT, INT32, Builder, Lanes, like

Column: TypeAlias = Any


@intrinsic
def flat(_: Any, given: Any) -> Any:
    """A contiguous array as one column of scalars, also inside tuples. It must outlive that."""

    def flat_type(kind: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            named = getattr(kind, "instance_class", None)
            return types.BaseTuple.from_types([flat_type(part) for part in kind], named)
        return ColumnType(kind.dtype) if isinstance(kind, types.Array) else kind

    def flatten(context: Any, builder: Builder, kind: Any, value: ir.Value) -> ir.Value:
        if isinstance(kind, types.BaseTuple):
            pairs = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
            parts = [flatten(context, builder, *pair) for pair in pairs]
            return context.make_tuple(builder, flat_type(kind), parts)
        if not isinstance(kind, types.Array):
            return value
        place = context.data_model_manager[kind].get_field_position
        fields = [builder.extract_value(value, place(name)) for name in ("data", "nitems")]
        return cgutils.make_anonymous_struct(builder, fields)

    return flat_type(given)(given), lambda context, builder, _, values: flatten(
        context, builder, given, values[0]
    )


@intrinsic(prefer_literal=True)
def columns(_: Any, memory: Any, start: Any, length: Any, count: Any, width: Any) -> Any:
    """Cut a tuple of columns from flat memory. `count` and `width` are constants.

    Wide rows fill cache lines by themselves, so their columns are interleaved. One address then
    finds an arm in all of them.
    """
    if not (isinstance(count, types.Literal) and isinstance(width, types.Literal)):
        return None
    number, lanes = count.literal_value, width.literal_value
    kind = ColumnType(memory.scalar, lanes, number * lanes if lanes > 1 else 1)
    result = types.Tuple([kind] * number)

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        data, rows = builder.gep(builder.extract_value(values[0], 0), [values[1]]), values[2]
        made = []
        for _ in result:
            made.append(cgutils.make_anonymous_struct(builder, [data, rows]))
            data = builder.gep(data, [rows.type(lanes) if lanes > 1 else rows])
        return context.make_tuple(builder, result, made)

    return result(memory, types.intp, types.intp, count, width), emit


def _on_columns(function: Any, typer: Callable[..., Any], arity: int) -> Callable[..., None]:
    def register(emit: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Builder, signature: Any, values: Any) -> ir.Value:
            found = emit(Access(context, builder, signature.args[0], values[0]), *values[1:])
            return context.get_dummy_value() if found is None else found

        type_callable(function)(lambda _: typer)
        lower_builtin(function, ColumnType, *[types.Any] * (arity - 1))(lower)

    return register


def _type_length(column: Any) -> Any:
    return types.intp if isinstance(column, ColumnType) else None


def _type_get(column: Any, k: Any) -> Any:
    if not isinstance(column, ColumnType):
        return None
    if isinstance(k, Lanes):
        return like(k, column.scalar)(column, like(k, FLOAT))
    return column.row(column, types.intp)


def _type_set(column: Any, k: Any, value: Any) -> Any:
    getting = _type_get(column, k)
    if getting is None or getting.return_type != column.row:
        return None
    return types.void(*getting.args, column.row)


@_on_columns(len, _type_length, 1)
def _length(column: Access) -> ir.Value:
    return column.length


@_on_columns(operator.getitem, _type_get, 2)
def _get(column: Access, k: ir.Value) -> ir.Value:
    return column.gather(k) if isinstance(k.type, ir.VectorType) else column.load(k)


@_on_columns(operator.setitem, _type_set, 3)
def _set(column: Access, k: ir.Value, value: ir.Value) -> None:
    (column.scatter if isinstance(k.type, ir.VectorType) else column.store)(k, value)


@intrinsic
def in_lane(_: Any, column: Any, k: Any, lane: Any) -> Any:
    """Arm k in one lane, as a scalar."""

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        start = Access(context, builder, column, values[0]).start(values[1])
        return builder.load(builder.gep(start, [values[2]]) if column.width else start)

    return column.scalar(column, types.intp, types.intp), emit


@intrinsic
def read_afresh(_: Any, column: Any, k: Any) -> Any:
    """A scalar that another thread may change, so that the read cannot leave its loop."""

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        place = Access(context, builder, column, values[0]).start(values[1])
        return builder.load_atomic(place, "monotonic", align=8)

    return column.scalar(column, types.intp), emit


@intrinsic
def look_up(_: Any, table: Any, place: Any) -> Any:
    """table[place] and table[place + 1], for a flat table and a word in each lane."""
    found = like(place, table.scalar)

    def emit(context: Any, builder: Builder, signature: Any, values: Sequence[ir.Value]) -> Any:
        data = builder.extract_value(values[0], 0)

        def pair_at(index: ir.Value) -> ir.Value:
            kind = ir.VectorType(data.type.pointee, 2).as_pointer()
            return builder.load(builder.bitcast(builder.gep(data, [index]), kind), align=8)

        def picked(first: ir.Value, second: ir.Value, order: range) -> ir.Value:
            return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(order))([*order]))

        def pairs_in(lanes: range) -> ir.Value:
            if (count := len(lanes)) == 1:
                return pair_at(builder.extract_element(values[1], INT32(lanes[0])))
            halves = pairs_in(lanes[: count // 2]), pairs_in(lanes[count // 2 :])
            return picked(*halves, range(2 * count))

        if isinstance(place, Lanes):
            pairs = pairs_in(range(place.width))
            both = [picked(pairs, pairs, range(step, 2 * place.width, 2)) for step in (0, 1)]
        else:
            both = [builder.extract_element(pair_at(values[1]), INT32(step)) for step in (0, 1)]
        return context.make_tuple(builder, signature.return_type, both)

    return types.UniTuple(found, 2)(table, place), emit
