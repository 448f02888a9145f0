"""Compiling a user's functions: with bounds checks, and with each fault traced to its line."""

import contextlib
import ctypes
import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import llvmlite.binding as llvm
import numba
from numba.core import callconv, cgutils, errors, lowering, typed_passes
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.types import NumpyFlatType
from numba.extending import register_jitable

from regretlab_kernels.machine.compiling import _SOURCE, INLINED, Function
from regretlab_kernels.machine.passes import pass_of
from regretlab_kernels.machine.pipelines import GeneralCompiler

_faults: list[Exception] = []  # of the present attempt, innermost first
_guarded: set[Callable[..., Any]] = set()
_SLOT, _last_failure = "regretlab_last_failure", ctypes.c_char_p()
llvm.add_symbol(_SLOT, ctypes.addressof(_last_failure))


class Uncompilable(Exception):
    """The arguments are Numba's reason, and the file and line that it blames, if any."""


def guarded(function: Function) -> Function:
    """Like `jitable`, but an index out of range is an error, and every error notes its line."""
    _guarded.add(function)
    return register_jitable(**INLINED | {"boundscheck": True, "pipeline_class": _Pipeline})(
        function
    )


def last_failure() -> tuple[str, int]:
    """The file and line at which a guarded function last raised an error, if any has."""
    file, _, line = (_last_failure.value or b":0").decode().rpartition(":")
    return file, int(line)


@global_compiler_lock
def result_type(function: Callable[..., Any], kinds: Sequence[Any]) -> Any:
    """What a function returns for arguments of these types. Raises Uncompilable."""
    _faults.clear()
    trial = numba.njit(**INLINED, no_cpython_wrapper=True)(function)
    try:
        trial.compile(tuple(kinds))
    except Exception as outermost:  # Numba's faults have no common class
        fault = (*_faults, outermost)[0]
        place = getattr(fault, "loc", None)
        blamed = (place.filename, place.line) if place else ("", 0)
        raise Uncompilable(_reason(fault), *blamed) from None
    return trial.nopython_signatures[0].return_type


def remembered(recipe: str, find: Callable[[], Any]) -> Any:
    """The JSON value that `find` gives, kept beside the kernels for the next start."""
    try:
        folder = Path(FunctionCache(remembered).cache_path)
    except RuntimeError:  # no folder is writable
        return find()
    file = folder / f"trial-{recipe}-{_SOURCE[:16]}-{numba.__version__}.json"
    with contextlib.suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    found, draft = find(), file.with_suffix(f".{os.urandom(4).hex()}")
    with contextlib.suppress(OSError):
        draft.write_text(json.dumps(found))
        draft.replace(file)
    return found


def _reason(fault: Exception) -> str:
    """The gist of a message that can run to pages."""
    text = re.sub(r"\x1b\[[0-9;]*m|Failed in \w+ mode pipeline.*\n", "", str(fault))
    if call := re.search(r">>> (?:\S*\.)?(\w+)(\(.*)", text):
        text = f"there is no {call[1]}{call[2]}"
    text = re.sub(r"Literal\[(\w+)\]\([^)]*\)", r"\1", text.strip().partition("\n")[0])
    return re.sub(r"(?<=[a-z])\.\d+\b|,? defined at .*|\$\S+|Raised from .*", "", text).rstrip(
        ".: "
    )


class _LocatedConvention(callconv.CPUCallConv):
    """Numba's errors carry no line, so a function that passes one on first notes its own."""

    def _return_errcode_raw(self, builder: Any, code: Any) -> None:
        failing = code is not callconv.RETCODE_OK and code is not callconv.RETCODE_NONE
        if failing and (place := getattr(builder, "users_line", None)):
            text = self.context.insert_const_string(builder.module, place)
            slot = builder.module.globals.get(_SLOT)
            builder.store(
                text, slot or cgutils.add_global_variable(builder.module, text.type, _SLOT)
            )
        super()._return_errcode_raw(builder, code)


class _LocatedLower(lowering.Lower):
    def init(self) -> None:
        super().init()
        # The context is this function's own copy, so no other function is touched.
        members = {"call_conv": property(_LocatedConvention)}
        self.context.__class__ = type("LocatedContext", (type(self.context),), members)

    def lower_inst(self, inst: Any) -> None:
        value: Any = getattr(inst, "value", None)
        operation = getattr(value, "op", None)
        if operation == "getattr" and isinstance(self.typeof(inst.target.name), NumpyFlatType):
            raise errors.TypingError(
                "the bounds of .flat cannot be checked; use .ravel()", inst.loc
            )
        callee = self.typeof(value.func.name) if operation == "call" else None
        knows_better = isinstance(callee, numba.types.Function) and callee.typing_key in _guarded
        self.builder.users_line = None if knows_better else f"{inst.loc.filename}:{inst.loc.line}"
        super().lower_inst(inst)


class _Pipeline(GeneralCompiler):
    changes: ClassVar = {typed_passes.NativeLowering: pass_of(_LocatedLower)}

    def compile_extra(self, func: Any) -> Any:
        try:
            return super().compile_extra(func)
        except Exception as fault:
            if not getattr(fault, "loc", None):
                vars(fault)["loc"] = _blamed(fault, func.__code__)
            _faults.append(fault)
            raise errors.TypingError(str(fault)) from None


def _blamed(fault: Exception, code: Any) -> Any:
    line = re.search(rf"{re.escape(code.co_filename)}(?:\", line | \()(\d+)", str(fault))
    return numba.core.ir.Loc(code.co_filename, int(line[1]) if line else code.co_firstlineno)
