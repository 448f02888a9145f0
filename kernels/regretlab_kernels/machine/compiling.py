"""Numba's flags, and a disk cache that cannot serve stale code."""

import contextlib
import functools
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import overload, register_jitable

from regretlab_kernels.machine.pipelines import (
    GeneralCompiler,
    KernelCompiler,
    OutlinedCompiler,
    PartCompiler,
)

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it breaks infinities, and would let results depend on the CPU.
FLAGS: dict[str, Any] = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = FLAGS | {"pipeline_class": PartCompiler, "forceinline": True}
OUTLINED = INLINED | {"pipeline_class": OutlinedCompiler}
GENERAL = INLINED | {"pipeline_class": GeneralCompiler}

# Read at import, so that it describes the code in memory even if a file is edited later.
_SOURCE = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
).hexdigest()


def jitable(function: Function) -> Function:
    """Compile a function into whichever kernel calls it, for the number types that it is given."""
    return register_jitable(**INLINED)(function)


def outlined(function: Function) -> Function:
    """The same, for a function that is large and seldom called: the compiler may keep the call."""
    return register_jitable(**OUTLINED)(function)


def meaning_of(*functions: Any, when: Callable[..., bool]) -> Callable[[Function], Function]:
    """Make a rule what these functions mean for the types that satisfy `when`."""

    def register(rule: Function) -> Function:
        def choose(*kinds: Any) -> Function | None:
            return rule if len(kinds) == rule.__code__.co_argcount and when(*kinds) else None

        for function in functions:
            overload(function, jit_options=INLINED, strict=False)(choose)
        return rule

    return register


def alternative(function: Callable[..., Any]) -> Callable[[Function], Function]:
    """Add a meaning of a function. Each call compiles to the first meaning that fits its types."""
    return meaning_of(function, when=lambda *_: True)


@functools.cache
def interpreted(function: Function) -> Function:
    """A jitable function, to be called from Python."""
    return numba.njit(**FLAGS)(function)


def cached_kernel(body: Any, recipe: str) -> Callable[..., None]:
    """Make `body(arguments)` callable from Python, without the GIL, and cache it on disk.

    Numba keys its cache on one file's text, and picks data file names in a way that races
    between processes. A name that hashes all the source, the CPU and the `recipe` (whatever
    else `body` was built from) gives each kernel files of its own, which mends both.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((_SOURCE, numba.__version__, processor, recipe)).encode())
    body.__qualname__ = f"kernel_{digest.hexdigest()[:32]}"
    kernel = numba.njit(nogil=True, pipeline_class=KernelCompiler, **FLAGS)(body)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so each start compiles
        kernel._cache = _CacheByName(body)
    return lambda *arguments: kernel(arguments)


class _CacheByName(FunctionCache):
    def _index_key(self, signature: Any, _: Any) -> str:
        """Numba would add a pickle of the closure, which differs from process to process."""
        return str(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, which doubles a warm start."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):  # cut short, as by a power failure
            self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs the next start a compile, no more
            super().save_overload(signature, compiled)
