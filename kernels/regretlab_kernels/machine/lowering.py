"""Less work for Numba in typing and lowering the same program, which is most of a compile.

A seat has dozens of fields. Numba would take it apart at every call, and again at every assignment
in search of references to count.
"""

import operator
from typing import Any, ClassVar

from numba import types
from numba.core import lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.extending import models, register_model


class Remembering:
    """A typing context that works out each call once. Numba does so in every pass over a body."""

    _signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, kinds: Any, named: dict[str, Any]) -> Any:
        key = function, *kinds, *named.items()
        if not self._signatures.get(key):
            self._signatures[key] = self._context.resolve_function_type(function, kinds, named)
        return self._signatures[key]


class LeanLower(lowering.Lower):
    def lower_binop(self, result: types.Type, expression: Any, operation: Any) -> Any:
        if operation in (operator.pow, operator.ipow):  # Numba has forms for constant exponents
            return super().lower_binop(result, expression, operation)
        typing = Remembering(self.context.typing_context)
        function = typing.resolve_value_type(operation)
        signature = typing.resolve_function_type(
            function, self.fndesc.calltypes[expression].args, {}
        )
        operands = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        value = self.context.get_function(function, signature)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def _counted(self, kind: types.Type) -> bool:
        return self.context.data_model_manager[kind].contains_nrt_meminfo()

    def incref(self, kind: types.Type, value: Any) -> None:
        if self._counted(kind):
            super().incref(kind, value)

    def decref(self, kind: types.Type, value: Any) -> None:
        if self._counted(kind):
            super().decref(kind, value)

    def delvar(self, name: str) -> None:
        if self._counted(self.typeof(name)):
            super().delvar(name)


class OutlinedLower(LeanLower):
    """Numba has a flag for this, but would compile each callee once more for the other flags."""

    def init(self) -> None:
        super().init()
        self.fndesc.inline = False


def pass_of(lower: type) -> type:
    """The compiler pass that uses this kind of lowering."""
    members = {"_name": lower.__name__, "lowering_class": lower}
    made = type(f"{lower.__name__}Pass", (typed_passes.NativeLowering,), members)
    return register_pass(mutates_CFG=True, analysis_only=False)(made)


class PassedWhole:
    """Makes a struct's model pass it as one argument."""

    def get_argument_type(self: Any) -> Any:
        return self.get_value_type()

    def as_argument(self, _: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


class _WholeTupleModel(PassedWhole, models.TupleModel): ...


@register_model(types.NamedTuple)
def _named_tuple_model(manager: Any, kind: Any) -> Any:
    ours = kind.instance_class.__module__.startswith("regretlab_kernels.")
    return (_WholeTupleModel if ours else models.TupleModel)(manager, kind)
