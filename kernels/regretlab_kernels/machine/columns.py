"""`Column`: a row of Lanes for each arm, in memory that Python owns.

`column[k]` is arm k in every lane, and `column[arm]` is each lane's own arm. A column of width 0
holds plain scalars. Being a bare pointer, it costs no reference counting.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from regretlab_kernels.machine.lanes import FLOAT, INT32, Builder, Lanes, constant, like, llvm
from regretlab_kernels.machine.lowering import PassedWhole

Column: TypeAlias = Any
_fence = llvm("arithmetic.fence")


class ColumnType(types.Type):
    def __init__(self, scalar: types.Type, width: int) -> None:
        self.scalar, self.width = scalar, width
        self.row = Lanes(scalar, width) if width else scalar
        super().__init__(f"Column({scalar}, {width})")

    def index(self, given: types.Type) -> types.Type:
        return Lanes(FLOAT, self.width) if isinstance(given, Lanes) else types.intp


@register_model(ColumnType)
class _ColumnModel(PassedWhole, models.StructModel):
    def __init__(self, manager: Any, kind: ColumnType) -> None:
        fields = [("data", types.CPointer(kind.scalar)), ("length", types.intp)]
        super().__init__(manager, kind, fields)


@intrinsic
def flat(_: Any, array: Any) -> Any:
    """A contiguous array as one column of scalars. The array must outlive it."""

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        parts = context.make_array(array)(context, builder, values[0])
        return cgutils.make_anonymous_struct(builder, [parts.data, parts.nitems])

    return ColumnType(array.dtype, 0)(array), emit


@intrinsic(prefer_literal=True)
def columns(_: Any, memory: Any, start: Any, length: Any, count: Any, width: Any) -> Any:
    """Cut a tuple of columns from flat memory. `count` and `width` are constants."""
    if not (isinstance(count, types.Literal) and isinstance(width, types.Literal)):
        return None
    kind = ColumnType(memory.scalar, width.literal_value)
    result = types.Tuple([kind] * count.literal_value)

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        data, rows = builder.gep(builder.extract_value(values[0], 0), [values[1]]), values[2]
        made = []
        for _ in result:
            made.append(cgutils.make_anonymous_struct(builder, [data, rows]))
            data = builder.gep(data, [builder.mul(rows, rows.type(max(kind.width, 1)))])
        return context.make_tuple(builder, result, made)

    return result(memory, types.intp, types.intp, count, width), emit


class _Access:
    """The instructions that reach into one column."""

    def __init__(self, context: Any, builder: Builder, kind: ColumnType, column: ir.Value) -> None:
        self.builder, self.width = builder, kind.width
        self.data, self.length = cgutils.unpack_tuple(builder, column, 2)
        self.row_type = context.get_value_type(kind.row)

    def row(self, k: ir.Value) -> ir.Value:
        start = self.builder.gep(self.data, [self.builder.mul(k, k.type(max(self.width, 1)))])
        return self.builder.bitcast(start, self.row_type.as_pointer())

    def places(self, arm: ir.Value) -> Iterator[tuple[ir.Value, ir.Value]]:
        """Each lane, and the address of its own arm. Hardware gathers are slower on many CPUs."""
        builder, integers = self.builder, ir.VectorType(INT32, self.width)
        starts = builder.mul(builder.fptosi(arm, integers), constant(integers, self.width))
        for lane in map(INT32, range(self.width)):
            start = builder.zext(builder.extract_element(starts, lane), self.length.type)
            yield lane, builder.gep(builder.gep(self.data, [start]), [lane])

    def if_two_arms(self) -> Any:
        """With two arms, a blend of both rows is far cheaper than a visit to each lane."""
        two = self.builder.icmp_signed("==", self.length, self.length.type(2))
        return self.builder.if_else(two if self.width > 1 else cgutils.false_bit)

    def both_rows(self, arm: ir.Value) -> tuple[ir.Value, list[ir.Value]]:
        is_first = self.builder.fcmp_ordered("==", arm, constant(arm.type, 0))
        return is_first, [self.row(self.length.type(k)) for k in (0, 1)]

    def gather(self, arm: ir.Value) -> ir.Value:
        builder, result = self.builder, cgutils.alloca_once(self.builder, self.row_type)
        with self.if_two_arms() as (blend, visit):
            with blend:
                is_first, rows = self.both_rows(arm)
                first, second = (builder.load(row, align=8) for row in rows)
                builder.store(builder.select(is_first, first, second), result)
            with visit:
                found = self.row_type(ir.Undefined)
                for lane, place in self.places(arm):
                    found = builder.insert_element(found, builder.load(place), lane)
                builder.store(found, result)
        return builder.load(result)

    def scatter(self, arm: ir.Value, value: ir.Value) -> None:
        builder = self.builder
        with self.if_two_arms() as (blend, visit):
            with blend:
                is_first, rows = self.both_rows(arm)
                first, second = (builder.load(row, align=8) for row in rows)
                for row, choice in zip(rows, [(value, first), (second, value)], strict=True):
                    # Unfenced, this would become a masked store, which is very slow on AMD.
                    builder.store(_fence(builder, builder.select(is_first, *choice)), row, align=8)
            with visit:
                for lane, place in self.places(arm):
                    builder.store(builder.extract_element(value, lane), place)


def _on_columns(function: Any, typer: Callable[..., Any], arity: int) -> Callable[..., None]:
    def register(emit: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Builder, signature: Any, values: Any) -> ir.Value:
            found = emit(_Access(context, builder, signature.args[0], values[0]), *values[1:])
            return context.get_dummy_value() if found is None else found

        type_callable(function)(lambda _: typer)
        lower_builtin(function, ColumnType, *[types.Any] * (arity - 1))(lower)

    return register


def _type_length(column: Any) -> Any:
    return types.intp if isinstance(column, ColumnType) else None


def _type_get(column: Any, k: Any) -> Any:
    return column.row(column, column.index(k)) if isinstance(column, ColumnType) else None


def _type_set(column: Any, k: Any, value: Any) -> Any:
    if not isinstance(column, ColumnType):
        return None
    return types.void(column, column.index(k), column.row)


@_on_columns(len, _type_length, 1)
def _length(column: _Access) -> ir.Value:
    return column.length


@_on_columns(operator.getitem, _type_get, 2)
def _get(column: _Access, k: ir.Value) -> ir.Value:
    if isinstance(k.type, ir.VectorType):
        return column.gather(k)
    return column.builder.load(column.row(k), align=8)


@_on_columns(operator.setitem, _type_set, 3)
def _set(column: _Access, k: ir.Value, value: ir.Value) -> None:
    if isinstance(k.type, ir.VectorType):
        column.scatter(k, value)
    else:
        column.builder.store(value, column.row(k), align=8)


@intrinsic
def in_lane(_: Any, column: Any, k: Any, lane: Any) -> Any:
    """Arm k in one lane, as a scalar."""

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        access = _Access(context, builder, column, values[0])
        row = builder.bitcast(access.row(values[1]), access.data.type)
        return builder.load(builder.gep(row, [values[2]]))

    return column.scalar(column, types.intp, types.intp), emit


@intrinsic
def read_afresh(_: Any, column: Any, k: Any) -> Any:
    """A scalar that another thread may change, so that the read cannot leave its loop."""

    def emit(context: Any, builder: Builder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        place = _Access(context, builder, column, values[0]).row(values[1])
        return builder.load_atomic(place, "monotonic", align=8)

    return column.scalar(column, types.intp), emit


@intrinsic
def look_up(_: Any, table: Any, place: Any) -> Any:
    """table[place] and table[place + 1], for a flat table and a word in each lane."""
    found = like(place, table.scalar)

    def emit(context: Any, builder: Builder, signature: Any, values: Sequence[ir.Value]) -> Any:
        data, pair = builder.extract_value(values[0], 0), [None, None]
        for step in (0, 1):
            start = builder.gep(data, [INT32(step)])
            if not isinstance(place, Lanes):
                pair[step] = builder.load(builder.gep(start, [values[1]]))
                continue
            pair[step] = found.vector(ir.Undefined)
            for lane in map(INT32, range(place.width)):
                entry = builder.load(builder.gep(start, [builder.extract_element(values[1], lane)]))
                pair[step] = builder.insert_element(pair[step], entry, lane)
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(found, 2)(table, place), emit
