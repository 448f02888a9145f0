"""The memory layout of a column, and the instructions that read and write it."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from regretlab_kernels.jit.internals import cgutils
from regretlab_kernels.jit.lanes import FLOAT, INT32, Builder, Lanes, any_bit, constant, like, llvm

_fence = llvm("arithmetic.fence")


class ColumnType(types.Type):
    def __init__(self, scalar: types.Type, width: int = 0, stride: int = 1) -> None:
        self.scalar, self.width, self.stride = scalar, width, stride
        self.row = Lanes(scalar, width) if width else scalar
        super().__init__(f"{type(self).__name__[:-4]}({scalar}, {width}, {stride})")


class BufferType(ColumnType):
    """A column with several consecutive rows for each arm."""


class ReadOnlyType(ColumnType):
    """A column that belongs to another object."""


class ReadOnlyBufferType(BufferType, ReadOnlyType):
    """A buffer that belongs to another object."""


@register_model(ColumnType)
@register_model(ReadOnlyBufferType)
@register_model(ReadOnlyType)
@register_model(BufferType)
class _ColumnModel(models.PrimitiveModel):
    """A pointer and the number of rows. A buffer also has the number of rows for each arm."""

    def __init__(self, manager: Any, kind: ColumnType) -> None:
        sizes = [cgutils.intp_t] * (2 if isinstance(kind, BufferType) else 1)
        pointer = manager[types.CPointer(kind.scalar)].get_value_type()
        super().__init__(manager, kind, ir.LiteralStructType([pointer, *sizes]))


class Access:
    def __init__(self, context: Any, builder: Builder, kind: ColumnType, column: ir.Value) -> None:
        self.context, self.builder, self.kind, self._column = context, builder, kind, column
        self.data = builder.extract_value(column, 0)
        self.row_type = context.get_value_type(kind.row)

    @property
    def length(self) -> ir.Value:
        return self.builder.extract_value(self._column, 1)

    def row_number(self, index: ir.Value) -> ir.Value:
        """The row that an index stands for. A buffer's index is a pair: an arm and a position."""
        builder = self.builder
        if not isinstance(self.kind, BufferType):
            return self._checked(index, self.length)
        size = builder.extract_value(self._column, 2)
        arm = self._checked(builder.extract_value(index, 0), builder.sdiv(self.length, size))
        position = self._checked(builder.extract_value(index, 1), size)
        if not isinstance(arm.type, ir.VectorType):
            return builder.add(builder.mul(arm, size), position)
        return builder.fadd(builder.fmul(arm, self._in_every_lane(size, arm)), position)

    def _checked(self, index: ir.Value, limit: ir.Value) -> ir.Value:
        """Raise IndexError unless 0 ≤ index < limit, in code that is compiled with checks."""
        builder = self.builder
        if not self.context.enable_boundscheck:
            return index
        if isinstance(index.type, ir.VectorType):
            low = builder.fcmp_unordered("<", index, constant(index.type, 0))
            high = builder.fcmp_unordered(">=", index, self._in_every_lane(limit, index))
            outside = any_bit(builder, builder.or_(low, high))
        else:
            outside = builder.icmp_unsigned(">=", index, limit)
        with builder.if_then(outside, likely=False):
            message = ("index is out of bounds",)
            self.context.call_conv.return_user_exc(builder, IndexError, message)
        return index

    def _in_every_lane(self, whole: ir.Value, example: ir.Value) -> ir.Value:
        lanes = Lanes(FLOAT, example.type.count)
        return self.context.cast(self.builder, whole, types.intp, lanes)

    def start(self, k: ir.Value) -> ir.Value:
        offset = k if self.kind.stride == 1 else self.builder.mul(k, k.type(self.kind.stride))
        return self.builder.gep(self.data, [offset], inbounds=True)

    def row(self, k: ir.Value) -> ir.Value:
        return self.builder.bitcast(self.start(k), self.row_type.as_pointer())

    def load(self, k: ir.Value) -> ir.Value:
        return self.builder.load(self.row(k), align=8)

    def store(self, k: ir.Value, value: ir.Value) -> None:
        if self.kind.width > 1:
            # Without a fence, `x[k] = where(c, y, x[k])` becomes a masked store, which is very
            # slow on AMD processors.
            floats = self.builder.bitcast(value, like(self.kind.row, FLOAT).vector)
            value = self.builder.bitcast(_fence(self.builder, floats), value.type)
        self.builder.store(value, self.row(k), align=8)

    def addresses(self, arm: ir.Value) -> Iterator[tuple[ir.Value, ir.Value]]:
        """Each lane, with the address of its own arm. Gather instructions are often slower."""
        builder, integers = self.builder, ir.VectorType(INT32, arm.type.count)
        starts = builder.mul(builder.fptosi(arm, integers), constant(integers, self.kind.stride))
        for lane in map(INT32, range(integers.count)):
            start = builder.zext(builder.extract_element(starts, lane), cgutils.intp_t)
            row = builder.gep(self.data, [start])
            yield lane, builder.gep(row, [lane]) if self.kind.width else row

    def if_two_arms(self) -> Any:
        """With two arms, selecting from both rows is far cheaper than addressing each lane."""
        two = self.builder.icmp_signed("==", self.length, cgutils.intp_t(2))
        return self.builder.if_else(two)

    def both_rows(self, arm: ir.Value) -> tuple[ir.Value, ir.Value, ir.Value]:
        is_first = self.builder.fcmp_ordered("==", arm, constant(arm.type, 0))
        return is_first, self.load(INT32(0)), self.load(INT32(1))

    def load_each_lane(self, arm: ir.Value) -> ir.Value:
        found = ir.VectorType(self.data.type.pointee, arm.type.count)(ir.Undefined)
        for lane, address in self.addresses(arm):
            found = self.builder.insert_element(found, self.builder.load(address), lane)
        return found

    def store_each_lane(self, arm: ir.Value, value: ir.Value) -> None:
        for lane, address in self.addresses(arm):
            self.builder.store(self.builder.extract_element(value, lane), address)

    def gather(self, arm: ir.Value) -> ir.Value:
        if self.kind.width <= 1:
            return self.load_each_lane(arm)
        builder, result = self.builder, cgutils.alloca_once(self.builder, self.row_type)
        with self.if_two_arms() as (two, more):
            with two:
                builder.store(builder.select(*self.both_rows(arm)), result)
            with more:
                builder.store(self.load_each_lane(arm), result)
        return builder.load(result)

    def scatter(self, arm: ir.Value, value: ir.Value) -> None:
        if self.kind.width <= 1:
            self.store_each_lane(arm, value)
            return
        with self.if_two_arms() as (two, more):
            with two:
                is_first, first, second = self.both_rows(arm)
                self.store(INT32(0), self.builder.select(is_first, value, first))
                self.store(INT32(1), self.builder.select(is_first, second, value))
            with more:
                self.store_each_lane(arm, value)
