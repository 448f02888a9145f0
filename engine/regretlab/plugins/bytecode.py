"""What a function's bytecode does and names, apart from how its source was laid out."""

import dis
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, takewhile
from types import CodeType
from typing import Any

# These instructions depend only on the layout, or on where a module was imported.
_PADDING = {"NOP", "EXTENDED_ARG", "RESUME", "PUSH_NULL", "COPY_FREE_VARS", "NOT_TAKEN"}
_ATTRIBUTES = {"LOAD_ATTR", "LOAD_METHOD"}
_GLOBALS = {"LOAD_GLOBAL", "LOAD_NAME"}
_STARRED = 0x0C  # the flags for *args and **kwargs


def outline(code: CodeType) -> list[Any]:
    steps = _steps(code)
    offsets = [step.offset for step in steps for _ in range(max(step.opname.count("_FAST"), 1))]
    rank = partial(bisect_left, offsets)
    count = code.co_argcount + code.co_kwonlyargcount
    handlers = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    found: list[Any] = [code.co_varnames[:count], code.co_flags & _STARRED]
    found += [(rank(each.start), rank(each.end), rank(each.target)) for each in handlers]
    for step in steps:
        name = step.opname
        if "_FAST" in name:
            found += _local_accesses(step)
            continue
        operand = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
        if step.opcode in dis.hasjrel:
            operand = rank(operand)
        elif isinstance(operand, CodeType):
            operand = outline(operand)
        elif isinstance(operand, frozenset):
            operand = sorted(map(repr, operand))
        elif name in _ATTRIBUTES:
            name = "attribute"
        elif name == "LOAD_GLOBAL" or (name == "LOAD_DEREF" and operand in code.co_freevars):
            name = "outer"
        found.append((name, repr(operand)))
    return found


def references(
    code: CodeType, outer: tuple[str, ...] | None = None
) -> Iterator[tuple[list[str], int]]:
    """Each dotted name that the code reads from outside itself, with the line."""
    outer = tuple(name for name in code.co_freevars if outer is None or name in outer)
    steps = _steps(code)
    for place, step in enumerate(steps):
        if isinstance(step.argval, CodeType):
            yield from references(step.argval, outer)
        elif step.opname in _GLOBALS or (step.opname == "LOAD_DEREF" and step.argval in outer):
            dotted = takewhile(lambda each: each.opname in _ATTRIBUTES, steps[place + 1 :])
            line = step.positions and step.positions.lineno
            yield [step.argval, *(each.argval for each in dotted)], line or code.co_firstlineno


def reads_attribute(code: CodeType, name: str) -> bool:
    """Whether it reads this attribute from one of its own variables, such as `self`."""
    return any(
        ("_FAST" in owner.opname or "DEREF" in owner.opname)
        and (step.opname in _ATTRIBUTES and step.argval == name)
        for owner, step in pairwise(_steps(code))
    )


def layout(code: CodeType) -> list[Any]:
    """The line of each instruction, counted from the function's first."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [
        code.co_linetable,
        *((e.co_firstlineno - code.co_firstlineno, layout(e)) for e in inner),
    ]


def _local_accesses(step: dis.Instruction) -> list[tuple[str, str]]:
    """From Python 3.13, two accesses on one line are one instruction. Return them apart."""
    names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
    accesses = re.findall(r"[A-Z]+_FAST(?:_CHECK|_AND_CLEAR)?", step.opname)
    return list(zip(accesses, map(repr, names), strict=True))


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in _PADDING]
