"""NumPy's Generator and arrays over a policy's own memory, for code that plays one run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic, overload, register_model

from regretlab_kernels.jit.access import ColumnType
from regretlab_kernels.jit.columns import Column
from regretlab_kernels.jit.compiling import INLINED, jitable
from regretlab_kernels.jit.internals import NumPyRandomGeneratorTypeModel, call_compiled, cgutils
from regretlab_kernels.random.streams import STATE_WORDS, next_word


class GeneratorType(types.NumPyRandomGeneratorType):
    """Numba's Generator, as a type of our own, so that its methods can be replaced."""


register_model(GeneratorType)(NumPyRandomGeneratorTypeModel)
GENERATOR = GeneratorType("")
GENERATOR.name = "Generator"
_STREAM = ColumnType(types.uint64)
_DRAWS = {
    "uint64": lambda stream: next_word(stream, True),
    "uint32": lambda stream: np.uint32(next_word(stream, True) >> 32),
    "double": lambda stream: (next_word(stream, True) >> 11) * 2.0**-53,
}


@intrinsic
def generator(_: Any, stream: Any) -> Any:
    """A `numpy.random.Generator` whose bits come from a stream of width 1."""

    def emit(context: Any, builder: Any, _: Any, values: Sequence[Any]) -> Any:
        made = cgutils.create_struct_proxy(GENERATOR)(context, builder)
        kind = types.NumPyRandomBitGeneratorType("bit_generator")
        bits = cgutils.create_struct_proxy(kind)(context, builder)
        bits.state = builder.ptrtoint(builder.extract_value(values[0], 0), cgutils.intp_t)
        for name in _DRAWS:
            draw = _callback(context, builder.module, name)
            setattr(bits, f"fnptr_next_{name}", builder.ptrtoint(draw, cgutils.intp_t))
        made.bit_generator = bits._getvalue()
        return made._getvalue()

    return GENERATOR(stream), emit


def _callback(context: Any, module: ir.Module, name: str) -> ir.Function:
    result = getattr(types, name)
    kind = ir.FunctionType(context.get_value_type(result), [cgutils.intp_t])
    function = ir.Function(module, kind, module.get_unique_name(f"stream_{name}"))
    function.linkage = "internal"
    builder = ir.IRBuilder(function.append_basic_block())
    words = builder.inttoptr(function.args[0], ir.IntType(64).as_pointer())
    stream = cgutils.make_anonymous_struct(builder, [words, cgutils.intp_t(STATE_WORDS)])
    builder.ret(call_compiled(context, builder, _DRAWS[name], result(_STREAM), [stream]))
    return function


@intrinsic
def unchecked(_: Any, rng: Any) -> Any:
    """The same generator, with Numba's own methods."""
    return types.NumPyRandomGeneratorType("")(rng), lambda _, __, ___, values: values[0]


@intrinsic
def _pointer(_: Any, column: Any) -> Any:
    kind = types.CPointer(column.scalar)
    return kind(column), lambda _, builder, __, values: builder.extract_value(values[0], 0)


@jitable
def as_array(column: Column) -> np.ndarray:
    """A column of width 1, without a copy."""
    return carray(_pointer(column), len(column))


@jitable
def address(column: Column) -> int:
    return np.intp(as_array(column).ctypes.data)  # type: ignore[return-value]


def copied(state: Any) -> Any:
    """A deep copy of arrays, lists and dicts, also inside tuples."""


@overload(copied, jit_options=INLINED, strict=False)
def _copied(state: Any) -> Any:
    if isinstance(state, types.BaseTuple):
        parts = "".join(f"copied(state[{place}]), " for place in range(len(state)))
        names = {"copied": copied, "__name__": __name__}
        names["make"] = make = getattr(state, "instance_class", None)
        return eval(f"lambda state: {'make' if make else ''}({parts})", names)
    if isinstance(state, types.List):
        return lambda state: [copied(item) for item in state]
    if isinstance(state, types.DictType):
        return lambda state: {key: copied(value) for key, value in state.items()}
    if isinstance(state, types.Array):
        return (lambda state: state.T.copy().T) if state.layout == "F" else lambda s: s.copy()
    return (lambda state: state.copy()) if isinstance(state, types.Set) else lambda state: state
