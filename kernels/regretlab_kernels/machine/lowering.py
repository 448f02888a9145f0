"""Less LLVM code for the same program, since writing and optimising it is most of a compile.

A seat has dozens of fields. Numba would take it apart at every call, and again at every assignment
in search of references to count.
"""

from typing import Any

from numba import types
from numba.core import lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.extending import models, register_model


class LeanLower(lowering.Lower):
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
