"""Columns: the arrays that compiled code works on, in memory that Python owns."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from regretlab_kernels.jit.access import (
    Access,
    BufferType,
    ColumnType,
    ReadOnlyBufferType,
    ReadOnlyType,
)
from regretlab_kernels.jit.internals import cgutils
from regretlab_kernels.jit.lanes import FLOAT, INT32, Builder, Lanes, Number, like


class Column(Protocol):
    """A value for each arm, in each of the runs that are played together.

    With an int, `column[k]` is arm k in every run. With Lanes, `column[arm]` is each run's own arm.
    """

    def __len__(self) -> int: ...

    def __getitem__(self, arm: Number, /) -> Number: ...

    def __setitem__(self, arm: Number, value: Number, /) -> None: ...


class Buffer(Protocol):
    """Several values for each arm. It is indexed as `buffer[arm, position]`.

    It is the annotation of such state in a subclass of `Policy`. `buffer` gives its size.

    Examples
    --------
    >>> import regretlab
    >>> class Recent(regretlab.Policy):
    ...     length: int = 10
    ...     last_rewards: regretlab.Buffer = regretlab.buffer(lambda length: length)
    """

    def __getitem__(self, index: tuple[Number, Number], /) -> Number: ...

    def __setitem__(self, index: tuple[Number, Number], value: Number, /) -> None: ...


@intrinsic(prefer_literal=True)
def columns(_: Any, memory: Any, start: Any, length: Any, count: Any, width: Any) -> Any:
    """Cut a tuple of columns from flat memory. `count` and `width` must be constants.

    A width of 0 gives columns of plain scalars. Columns of several lanes are interleaved, so that
    all of an arm's values lie together.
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


@intrinsic
def as_buffers(_: Any, cut: Any, size: Any) -> Any:
    """A tuple of columns as buffers, each with `size` rows for an arm."""
    result = types.Tuple([BufferType(each.scalar, each.width, each.stride) for each in cut])

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        fields = (
            [builder.extract_value(values[0], [i, j]) for j in (0, 1)] for i in range(len(cut))
        )
        made = [cgutils.make_anonymous_struct(builder, [*each, values[1]]) for each in fields]
        return context.make_tuple(builder, result, made)

    return result(cut, types.intp), emit


@intrinsic
def read_only(_: Any, buffer: Any) -> Any:
    kind = ReadOnlyBufferType(buffer.scalar, buffer.width, buffer.stride)
    return kind(buffer), lambda _, __, ___, values: values[0]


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
    paired = isinstance(k, types.BaseTuple)
    if paired != isinstance(column, BufferType) or (paired and len(k) != 2):
        return None
    lanes = next((part for part in (k if paired else [k]) if isinstance(part, Lanes)), None)
    row, index = (
        (like(lanes, column.scalar), like(lanes, FLOAT)) if lanes else (column.row, types.intp)
    )
    return row(column, types.UniTuple(index, 2) if paired else index)


def _type_set(column: Any, k: Any, value: Any) -> Any:
    getting = _type_get(column, k)
    if getting is None or getting.return_type != column.row or isinstance(column, ReadOnlyType):
        return None
    return types.void(*getting.args, column.row)


@_on_columns(len, _type_length, 1)
def _length(column: Access) -> ir.Value:
    return column.length


@_on_columns(operator.getitem, _type_get, 2)
def _get(column: Access, index: ir.Value) -> ir.Value:
    k = column.row_number(index)
    return column.gather(k) if isinstance(k.type, ir.VectorType) else column.load(k)


@_on_columns(operator.setitem, _type_set, 3)
def _set(column: Access, index: ir.Value, value: ir.Value) -> None:
    k = column.row_number(index)
    (column.scatter if isinstance(k.type, ir.VectorType) else column.store)(k, value)


@intrinsic
def in_lane(_: Any, column: Any, k: Any, lane: Any) -> Any:
    """Arm k in one lane, as a scalar."""

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        start = Access(context, builder, column, values[0]).start(values[1])
        return builder.load(builder.gep(start, [values[2]]) if column.width else start)

    return column.scalar(column, types.intp, types.intp), emit


@intrinsic
def read_volatile(_: Any, column: Any, k: Any) -> Any:
    """Read a scalar that another thread may change. The read is never hoisted out of a loop."""

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        place = Access(context, builder, column, values[0]).start(values[1])
        return builder.load_atomic(place, "monotonic", align=8)

    return column.scalar(column, types.intp), emit


@intrinsic
def look_up(_: Any, table: Any, place: Any) -> Any:
    """table[place] and table[place + 1], where `place` is an unsigned integer in each lane."""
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
