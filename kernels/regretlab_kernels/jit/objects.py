"""Instances of ordinary classes in compiled code: policies, environments and reward families.

Such an object is a struct of values. Compiled code can read its fields and its class's numeric
constants, and call its methods. Per-run fields are kept in a column, so they can also be assigned.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import numba
from llvmlite import ir
from numba import types
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
)

from regretlab_kernels.jit.access import Access, ColumnType, ReadOnlyType
from regretlab_kernels.jit.compiling import INLINED
from regretlab_kernels.jit.internals import AttributeTemplate, cgutils, errors
from regretlab_kernels.jit.intervals import has_interval
from regretlab_kernels.jit.lanes import INT32, Builder

PER_RUN = "per_run_values"  # the field whose column has a row for each per-run field


class ObjectType(types.Type):
    cls: ClassVar[type] = object

    def __init__(
        self, fields: Mapping[str, types.Type], per_run: Sequence[str | None] = ()
    ) -> None:
        self.fields, self.per_run = dict(fields), tuple(per_run)
        super().__init__(self.cls.__name__)

    @property
    def key(self) -> Any:
        return tuple(self.fields.items()), self.per_run

    def extract(self, builder: Builder, value: ir.Value, name: str) -> ir.Value:
        return builder.extract_value(value, list(self.fields).index(name))

    def per_run_column(self, context: Any, builder: Builder, value: ir.Value) -> Access:
        return Access(context, builder, self.fields[PER_RUN], self.extract(builder, value, PER_RUN))


@register_model(ObjectType)
class _ObjectModel(models.PrimitiveModel):
    """An object only borrows its fields, so Numba need not look inside it to count references."""

    def __init__(self, manager: Any, kind: ObjectType) -> None:
        fields = [manager[field].get_value_type() for field in kind.fields.values()]
        super().__init__(manager, kind, ir.LiteralStructType(fields))


@cache
def type_class(cls: type) -> type[ObjectType]:
    """The subclass of ObjectType that has this class's methods."""
    made = type(f"{cls.__name__}Type", (ObjectType,), {"cls": cls})
    register_model(made)(_ObjectModel)
    for name, method in inspect.getmembers_static(cls, inspect.isfunction):
        if not name.startswith("__"):
            add_method(made, name, method, getattr(cls, f"{name}_bounds", method))
    return made


def add_method(kind: type, name: str, method: Callable[..., Any], on_intervals: Any = None) -> None:
    def choose(*kinds: Any, **_: Any) -> Callable[..., Any]:
        return on_intervals if on_intervals and has_interval(*kinds) else method

    vars(choose)["__signature__"] = inspect.signature(method)
    options = getattr(method, "jit_options", INLINED)
    overload_method(kind, name, jit_options=options, strict=False)(choose)


def constructor(
    cls: type,
    *names: Sequence[str | None],
    per_run: Sequence[str | None] = (),
    read_only: Sequence[str] = (),
) -> Any:
    """A compiled function that makes an instance of the class from a tuple of tuples of values.

    `names` has a list of field names for each inner tuple. A value whose name is None is skipped.
    """
    make_type = type_class(cls)
    places = {name: (i, j) for i, group in enumerate(names) for j, name in enumerate(group) if name}

    @intrinsic
    def construct(_: Any, groups: Any) -> Any:
        fields = {name: groups[i][j] for name, (i, j) in places.items()}
        for name in read_only:
            fields[name] = ReadOnlyType(
                fields[name].scalar, fields[name].width, fields[name].stride
            )
        kind = make_type(fields, per_run)

        def emit(_: Any, builder: Builder, __: Any, values: Sequence[ir.Value]) -> ir.Value:
            fields = [builder.extract_value(values[0], list(place)) for place in places.values()]
            return cgutils.make_anonymous_struct(builder, fields)

        return kind(groups), emit

    return construct


@intrinsic
def with_rng(_: Any, owner: Any, rng: Any) -> Any:
    """The same object, with the same state, but drawing from another random stream."""
    place = list(owner.fields).index("rng")
    return owner(owner, rng), lambda _, builder, __, values: builder.insert_value(*values, place)


@intrinsic
def flat(_: Any, given: Any) -> Any:
    """A contiguous array as a column of scalars, which the array must outlive.

    Arrays inside tuples are converted too, and named tuples become objects.
    """

    def flat_type(kind: Any) -> Any:
        if isinstance(kind, types.BaseNamedTuple):
            return ObjectType(dict(zip(kind.fields, map(flat_type, kind), strict=True)))
        if isinstance(kind, types.BaseTuple):
            return types.Tuple([flat_type(part) for part in kind])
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


@intrinsic
def borrowed(_: Any, given: Any) -> Any:
    """The same value, but arrays in it have no reference counts, which are slow to update.

    Pass the original to `keep_alive` after the last use of the result.
    """

    def borrow(context: Any, builder: Builder, kind: Any, value: ir.Value) -> ir.Value:
        if isinstance(kind, types.BaseTuple):
            pairs = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
            return context.make_tuple(builder, kind, [borrow(context, builder, *p) for p in pairs])
        if isinstance(kind, types.Array):
            place = context.data_model_manager[kind].get_field_position("meminfo")
            return builder.insert_value(value, value.type.elements[place](None), place)
        context.nrt.incref(builder, kind, value)
        return value

    return given(given), lambda context, builder, _, values: borrow(
        context, builder, given, values[0]
    )


@intrinsic
def keep_alive(_: Any, given: Any) -> Any:
    """Use a value and do nothing, since Numba frees a value after its last use."""
    return types.none(given), lambda context, *_: context.get_dummy_value()


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, kind: ObjectType, name: str) -> types.Type | None:
        if name in kind.per_run:
            return kind.fields[PER_RUN].row
        if name in kind.fields:
            return kind.fields[name]
        constant = getattr(kind.cls, name, None)
        return numba.typeof(constant) if isinstance(constant, int | float) else None


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: Builder, kind: ObjectType, value: ir.Value, name: str) -> ir.Value:
    if name in kind.per_run:
        return kind.per_run_column(context, builder, value).load(INT32(kind.per_run.index(name)))
    if name not in kind.fields:
        constant = getattr(kind.cls, name)
        return context.get_constant(numba.typeof(constant), constant)
    field = kind.extract(builder, value, name)
    context.nrt.incref(builder, kind.fields[name], field)
    return field


@lower_setattr_generic(ObjectType)
def _set(context: Any, builder: Builder, signature: Any, values: Any, name: str) -> None:
    (kind, given), (owner, value) = signature.args, values
    if name not in kind.per_run:
        raise errors.TypingError(f"{name} cannot be assigned; only PerRun state can")
    column = kind.per_run_column(context, builder, owner)
    value = context.cast(builder, value, given, column.kind.row)
    column.store(INT32(kind.per_run.index(name)), value)
