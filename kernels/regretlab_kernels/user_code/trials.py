"""Compiling a user's functions with checks, and trying which number types they accept."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numba
from numba import types

from regretlab_kernels.jit import internals
from regretlab_kernels.jit.compiling import INLINED, Function, jitable
from regretlab_kernels.user_code import stream_methods  # noqa: F401  (It extends `rng`.)

_CHECKED = INLINED | {"boundscheck": True, "pipeline_class": internals.UserCodeCompiler}


class Uncompilable(Exception):
    """The arguments are Numba's reason, and the file and line that it blames, if any."""


def with_checks(function: Function) -> Function:
    """Like `jitable`, but an index out of range is an error, and every error records its line."""
    return jitable(function, _CHECKED)


@internals.global_compiler_lock
def result_type(function: Callable[..., Any], kinds: Sequence[Any]) -> Any:
    """What a function returns for arguments of these types. Raises Uncompilable."""
    faults = internals.UserCodeCompiler.faults
    faults.clear()
    trial = numba.njit(**INLINED, no_cpython_wrapper=True)(function)
    try:
        trial.compile(tuple(kinds))
    except Exception as outermost:  # Numba's errors have no common class.
        raise _explained(*faults[0] if faults else (outermost, None)) from None
    return trial.nopython_signatures[0].return_type


def wrong_result(function: Callable[..., Any], result: Any, wanted: str) -> Uncompilable:
    found = {types.NoneType: "nothing", types.Optional: "nothing on some path"}
    reason = f"it returns {found.get(type(result), types.unliteral(result))}, and should return"
    return Uncompilable(f"{reason} {wanted}", function.__code__.co_filename, 0)


def _explained(fault: Exception, code: Any) -> Uncompilable:
    if place := getattr(fault, "loc", None):
        return Uncompilable(_reason(fault), place.filename, place.line)
    if code is None:
        return Uncompilable(_reason(fault), "", 0)
    line = re.search(rf"{re.escape(code.co_filename)}(?:\", line | \()(\d+)", str(fault))
    return Uncompilable(_reason(fault), code.co_filename, int(line[1]) if line else 1)


def _reason(fault: Exception) -> str:
    """The main point of a message that can run to pages."""
    text = re.sub(r"\x1b\[[0-9;]*m|Failed in \w+ mode pipeline.*\n", "", str(fault))
    if call := re.search(r">>> (?:\S*\.)?(\w+)(\(.*)", text):
        text = f"there is no {call[1]}{call[2]}"
    text = re.sub(r"Literal\[(\w+)\]\([^)]*\)", r"\1", text.strip().partition("\n")[0])
    text = re.sub(r"(?<=[a-z])\.\d+\b|,? defined at .*|\$\S+|Raised from .*", "", text)
    return text.rstrip(".: ")
