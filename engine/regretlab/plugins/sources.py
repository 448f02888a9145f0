"""Finding the text of a function or a class, in a file, a notebook cell or a command line."""

import ast
import linecache
import sys
import warnings
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType

from regretlab.plugins.bytecode import outline


def lines_of(function: FunctionType) -> list[str]:
    file = function.__code__.co_filename
    if file == "<string>" and sys.argv[:1] == ["-c"]:
        return sys.orig_argv[-len(sys.argv)].splitlines(keepends=True)
    linecache.checkcache(file)
    return linecache.getlines(file)


def verified_source(code: CodeType, lines: list[str]) -> str | None:
    """The definition that compiles to this code, if the lines still have it."""
    text = "".join(lines)
    with warnings.catch_warnings(action="ignore"):
        try:
            nodes = list(ast.walk(ast.parse(text)))
        except (SyntaxError, ValueError):
            return None
        for node in nodes:
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                node.decorator_list = []
                verbatim = node.col_offset == 0 and ast.get_source_segment(text, node)
            elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
                verbatim = None
            else:
                continue
            if _compiles_to(node, code):
                return verbatim or ast.unparse(node)
    return None


def _compiles_to(definition: ast.FunctionDef | ast.Lambda, code: CodeType) -> bool:
    scope = ast.parse(f"def scope({', '.join(code.co_freevars)}): pass")
    statement = ast.Expr(definition) if isinstance(definition, ast.Lambda) else definition
    scope.body[0].body = [statement]  # type: ignore[attr-defined]
    found = compile(ast.fix_missing_locations(scope), "", "exec", dont_inherit=True)
    for _ in ("scope", "definition"):
        found = [each for each in found.co_consts if isinstance(each, CodeType)][-1]
    return outline(found) == outline(code)


def verified_class(
    name: str, methods: Sequence[FunctionType], beside: FunctionType
) -> tuple[ast.ClassDef, CodeType] | None:
    """The syntax and code of the class, if the function's file has it as it was when it ran."""
    file, lines = beside.__code__.co_filename, lines_of(beside)
    own = {repr(outline(each.__code__)) for each in methods if each.__code__.co_filename == file}
    try:
        nodes = ast.walk(ast.parse("".join(lines)))
    except (SyntaxError, ValueError):
        return None
    for node in nodes:
        if isinstance(node, ast.ClassDef) and node.name == name:
            code = compile(ast.Module([node], []), file, "exec", dont_inherit=True)
            if own <= {repr(outline(each)) for each in _codes(code)}:
                return node, code.replace(co_name=name)
    return None


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes(each)
