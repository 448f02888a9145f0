"""`Memo`: named values that a run has one of, read and set as attributes: `seat.memo.total`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from regretlab_kernels.machine.access import Access, ColumnType
from regretlab_kernels.machine.lanes import INT32, Builder

Memo: TypeAlias = Any


class _MemoType(types.Type):
    def __init__(self, rows: ColumnType, names: Sequence[str]) -> None:
        self.rows, self.names = rows, names
        super().__init__(f"Memo({rows}, {names})")


@register_model(_MemoType)
def _model(manager: Any, kind: _MemoType) -> models.DataModel:
    return manager[kind.rows]


def memo_over(names: Sequence[str]) -> Any:
    """A compiled function that gives a column's rows these names."""

    @intrinsic
    def name_rows(_: Any, column: Any) -> Any:
        return _MemoType(column, names)(column), lambda _, __, ___, values: values[0]

    return name_rows


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _MemoType

    def generic_resolve(self, kind: _MemoType, name: str) -> types.Type | None:
        return kind.rows.row if name in kind.names else None


@lower_getattr_generic(_MemoType)
def _get(context: Any, builder: Builder, kind: _MemoType, memo: ir.Value, name: str) -> ir.Value:
    rows = Access(context, builder, kind.rows, memo)
    return rows.load(INT32(kind.names.index(name)))


@lower_setattr_generic(_MemoType)
def _set(context: Any, builder: Builder, signature: Any, values: Any, name: str) -> None:
    (kind, given), (memo, value) = signature.args, values
    rows = Access(context, builder, kind.rows, memo)
    value = context.cast(builder, value, given, kind.rows.row)
    rows.store(INT32(kind.names.index(name)), value)
