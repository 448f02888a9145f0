"""Less work for Numba in typing and lowering the same program, which is most of a compile."""

import operator
from typing import Any, ClassVar

from numba import types
from numba.core import ir, lowering, typed_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.extending import models, register_model


class Remembering:
    """A typing context that works out each call once. Numba does so in every pass over a body."""

    _found: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, kinds: Any, named: dict[str, Any]) -> Any:
        key, chosen = (function, *kinds, *named.items()), getattr(function, "_impl_keys", {})
        if key not in self._found:
            signature = self._context.resolve_function_type(function, kinds, named)
            if signature is None:
                return None
            self._found[key] = signature, chosen.get(signature.args)
        # Other code may since have chosen a form for other flags, such as fastmath.
        signature, chosen[signature.args] = self._found[key]
        return signature


@register_pass(mutates_CFG=False, analysis_only=False)
class ClassFlags(FunctionPass):
    """A bool on an argument's class is a constant, so the branch not taken is never compiled."""

    _name = "class_flags"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        body = state.func_ir
        classes = [getattr(kind, "instance_class", None) for kind in state.args]
        class_of = dict(zip(body.arg_names, classes, strict=True))
        for block in body.blocks.values():
            for statement in block.find_insts(ir.Assign):
                if getattr(read := statement.value, "op", None) == "getattr":
                    flag = getattr(class_of.get(read.value.name), read.attr, None)
                    if isinstance(flag, bool):
                        statement.value = ir.Const(flag, statement.loc)
        body._definitions = build_definitions(body.blocks)
        return True


class LeanLower(lowering.Lower):
    """Numba would take a seat apart at every assignment, in search of references to count."""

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
    """Makes a struct's model pass it as one argument, and not as each of its dozens of fields."""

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
