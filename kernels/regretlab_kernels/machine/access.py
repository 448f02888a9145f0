"""How a column lies in memory, and the instructions that reach into it."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from regretlab_kernels.machine.lanes import FLOAT, INT32, Builder, Lanes, constant, like, llvm
from regretlab_kernels.machine.passes import PassedWhole

_fence = llvm("arithmetic.fence")


class ColumnType(types.Type):
    def __init__(self, scalar: types.Type, width: int = 0, stride: int = 1) -> None:
        self.scalar, self.width, self.stride = scalar, width, stride
        self.row = Lanes(scalar, width) if width else scalar
        super().__init__(f"Column({scalar}, {width}, {stride})")


@register_model(ColumnType)
class _ColumnModel(PassedWhole, models.StructModel):
    def __init__(self, manager: Any, kind: ColumnType) -> None:
        fields = [("data", types.CPointer(kind.scalar)), ("length", types.intp)]
        super().__init__(manager, kind, fields)


class Access:
    def __init__(self, context: Any, builder: Builder, kind: ColumnType, column: ir.Value) -> None:
        self.builder, self.kind, self._column = builder, kind, column
        self.data = builder.extract_value(column, 0)
        self.row_type = context.get_value_type(kind.row)

    @property
    def length(self) -> ir.Value:
        return self.builder.extract_value(self._column, 1)

    def start(self, k: ir.Value) -> ir.Value:
        offset = k if self.kind.stride == 1 else self.builder.mul(k, k.type(self.kind.stride))
        return self.builder.gep(self.data, [offset], inbounds=True)

    def row(self, k: ir.Value) -> ir.Value:
        return self.builder.bitcast(self.start(k), self.row_type.as_pointer())

    def load(self, k: ir.Value) -> ir.Value:
        return self.builder.load(self.row(k), align=8)

    def store(self, k: ir.Value, value: ir.Value) -> None:
        if self.kind.width > 1:
            # Or `x[k] = where(c, y, x[k])` would become a masked store, which is very slow on AMD.
            floats = self.builder.bitcast(value, like(self.kind.row, FLOAT).vector)
            value = self.builder.bitcast(_fence(self.builder, floats), value.type)
        self.builder.store(value, self.row(k), align=8)

    def places(self, arm: ir.Value) -> Iterator[tuple[ir.Value, ir.Value]]:
        """Each lane, and the address of its own arm. Hardware gathers are slower on many CPUs."""
        builder, integers = self.builder, ir.VectorType(INT32, arm.type.count)
        starts = builder.mul(builder.fptosi(arm, integers), constant(integers, self.kind.stride))
        for lane in map(INT32, range(integers.count)):
            start = builder.zext(builder.extract_element(starts, lane), cgutils.intp_t)
            row = builder.gep(self.data, [start])
            yield lane, builder.gep(row, [lane]) if self.kind.width else row

    def if_two_arms(self) -> Any:
        """With two arms, a blend of both rows is far cheaper than a visit to each lane."""
        two = self.builder.icmp_signed("==", self.length, cgutils.intp_t(2))
        return self.builder.if_else(two)

    def both_rows(self, arm: ir.Value) -> tuple[ir.Value, ir.Value, ir.Value]:
        is_first = self.builder.fcmp_ordered("==", arm, constant(arm.type, 0))
        return is_first, self.load(INT32(0)), self.load(INT32(1))

    def visit(self, arm: ir.Value) -> ir.Value:
        found = ir.VectorType(self.data.type.pointee, arm.type.count)(ir.Undefined)
        for lane, place in self.places(arm):
            found = self.builder.insert_element(found, self.builder.load(place), lane)
        return found

    def deliver(self, arm: ir.Value, value: ir.Value) -> None:
        for lane, place in self.places(arm):
            self.builder.store(self.builder.extract_element(value, lane), place)

    def gather(self, arm: ir.Value) -> ir.Value:
        if self.kind.width <= 1:
            return self.visit(arm)
        builder, result = self.builder, cgutils.alloca_once(self.builder, self.row_type)
        with self.if_two_arms() as (two, more):
            with two:
                builder.store(builder.select(*self.both_rows(arm)), result)
            with more:
                builder.store(self.visit(arm), result)
        return builder.load(result)

    def scatter(self, arm: ir.Value, value: ir.Value) -> None:
        if self.kind.width <= 1:
            self.deliver(arm, value)
            return
        with self.if_two_arms() as (two, more):
            with two:
                is_first, first, second = self.both_rows(arm)
                self.store(INT32(0), self.builder.select(is_first, value, first))
                self.store(INT32(1), self.builder.select(is_first, second, value))
            with more:
                self.deliver(arm, value)
