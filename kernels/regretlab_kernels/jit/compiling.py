"""The decorators that compile functions, Numba's flags, and the disk cache."""

import contextlib
import functools
import gc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import overload, register_jitable

from regretlab_kernels.jit import internals
from regretlab_kernels.jit.caching import cache_name, code_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# There is no fastmath, because it breaks infinities and lets results depend on the CPU.
FLAGS: dict[str, Any] = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = FLAGS | {"pipeline_class": internals.FunctionCompiler, "forceinline": True}
OUTLINED = INLINED | {"pipeline_class": internals.OutlinedCompiler}
KERNEL = FLAGS | {"pipeline_class": internals.KernelCompiler, "nogil": True}


def jitable(function: Function, options: Mapping[str, Any] = INLINED) -> Function:
    """Let kernels call a function. It is inlined, and compiled for the types that it is given."""
    vars(function)["jit_options"] = options
    return register_jitable(**options)(function)


def outlined(function: Function) -> Function:
    """Like `jitable`, for a large function or method that need not be inlined."""
    return jitable(function, OUTLINED)


def implements(*functions: Any, when: Callable[..., bool]) -> Callable[[Function], Function]:
    """Compile calls of these functions to the decorated one, for types that satisfy `when`."""

    def register(rule: Function) -> Function:
        def choose(*kinds: Any) -> Function | None:
            return rule if len(kinds) == rule.__code__.co_argcount and when(*kinds) else None

        for function in functions:
            overload(function, jit_options=INLINED, strict=False)(choose)
        return rule

    return register


@functools.cache
def callable_from_python(function: Function) -> Function:
    """A jitable function, compiled by itself."""
    return numba.njit(**KERNEL)(function)


@dataclass(frozen=True)
class Kernel:
    function: Any
    index_file: Path | None  # in the disk cache, if there is one

    def __call__(self, *arguments: Any) -> None:
        if not self.function.signatures:
            self.compile(*arguments)
        self.function(arguments)

    def compile(self, *arguments: Any) -> None:
        # Most objects that compiling makes stay alive, so searching for garbage would be wasted.
        with contextlib.ExitStack() as afterwards:
            if gc.isenabled():
                gc.disable()
                afterwards.callback(gc.enable)
            self.function.compile((numba.typeof(arguments),))

    def awaits_caching(self) -> bool:
        """Whether it is not compiled yet, and another process could supply it."""
        return not (self.function.signatures or not self.index_file or self.index_file.exists())


def cached_kernel(body: Any, recipe: str, classes: Sequence[Any]) -> Kernel:
    """Make `body(arguments)` callable from Python, without the GIL, and cache it on disk.

    Numba would notice edits to only one file. So the kernel's name covers the code of `body` and
    of the `classes` that it was built from, and the `recipe`, which stands for everything else.
    """
    body.__qualname__ = f"kernel_{cache_name(code_digest(body, *classes), recipe)}"
    function = numba.njit(**KERNEL)(body)
    return Kernel(function, internals.cache_by_name(function))
