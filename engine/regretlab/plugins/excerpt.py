"""A captured policy as one Python file that stands alone, for a result folder to keep.

It holds only what the policy uses. The rest of the user's files, with their paths and their side
effects, stays out of a folder that may be published.
"""

import ast
import builtins
import math
import textwrap
from itertools import count
from typing import Any

import numpy as np

from regretlab.plugins.captured import Call, Captured, LibraryName, Namespace, Record
from regretlab.plugins.loading import LIBRARIES
from regretlab.plugins.plugin import Plugin

POLICY = "policy"  # the variable that holds it in every excerpt
_RESERVED = (*dir(builtins), *LIBRARIES, "math", "collections", "types", POLICY)


def excerpt(plugin: Plugin) -> str:
    writer = _Writer()
    last = (_class if plugin.form == "class" else _declaration)(plugin, writer)
    imports = ["from __future__ import annotations", *sorted(writer.imports)]
    head = '"""A plug-in policy, with the helpers and constants that it used."""\n\n'
    return head + "\n\n\n".join(["\n".join(imports), *writer.statements, last]) + "\n"


def _declaration(plugin: Plugin, writer: "_Writer") -> str:
    functions = {role: writer.expression(each) for role, each in plugin.functions.items()}
    call = f"{POLICY} = {writer.imported('regretlab')}.{plugin.form}"
    if not plugin.is_formula:
        return f"{call}({', '.join(functions.values())}, name={plugin.name!r})"
    options = functions | {key: writer.expression(v) for key, v in plugin.attributes.items()}
    given = [options.pop("formula"), *(f"{key}={value}" for key, value in options.items())]
    return f"{call}({', '.join(given)})\n{POLICY}.__name__ = {plugin.name!r}"


def _class(plugin: Plugin, writer: "_Writer") -> str:
    module = writer.imported("regretlab")
    lines = [f"name = {plugin.name!r}"]
    lines += [f"{key} = {writer.expression(value)}" for key, value in plugin.attributes.items()]
    for key, value in plugin.parameters.items():
        lines.append(f"{key}: {type(value).__name__} = {writer.expression(value)}")
    lines += [f"{key}: {module}.{shape}" for key, shape in plugin.state.items()]
    for key, function in plugin.functions.items():
        text, kind = writer.expression(function), plugin.computed.get(key)
        lines.append(f"{key}: float = {module}.{kind}({text})" if kind else f"{key} = {text}")
    bases = ", ".join(map(writer.expression, plugin.bases))
    return f"class {POLICY}({bases}):\n" + textwrap.indent("\n".join(lines), "    ")


class _Writer:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.statements: list[str] = []
        self._bound = {name: name for name in _RESERVED}  # each global, and what it stands for
        self._written: dict[Any, str] = {}

    def imported(self, module: str) -> str:
        self.imports.add(f"import {module}")
        return module

    def expression(self, value: Any) -> str:
        match value:
            case Captured():
                if value not in self._written:
                    self._written[value] = self._function(value)
                return self._written[value]
            case Namespace(library=str(library)):
                for member in value.members.values():
                    if isinstance(member, Namespace):  # A submodule may need its own import.
                        self.expression(member)
                return self.imported(library)
            case Namespace():
                members = self._keywords({k: self.expression(v) for k, v in value.members.items()})
                return f"{self.imported('types')}.SimpleNamespace({members})"
            case LibraryName(module="builtins"):
                return value.name
            case LibraryName():
                return f"{self.imported(value.module)}.{value.name}"
            case Call():
                return self.expression(value.function) + self.expression(value.arguments)
            case Record():
                shape = (
                    f"{value.name!r}, {value.fields}, defaults={self.expression(value.defaults)}"
                )
                kind = f"{self.imported('collections')}.namedtuple({shape})"
                return kind if value.values is None else kind + self.expression(value.values)
            case tuple() | list():
                return f"({''.join(f'{self.expression(part)}, ' for part in value).rstrip()})"
            case np.ndarray() | np.generic():
                maker = "array" if isinstance(value, np.ndarray) else value.dtype.name
                kind = f", {value.dtype.name!r}" if maker == "array" else ""
                return f"{self.imported('numpy')}.{maker}({self.expression(value.tolist())}{kind})"
            case float() if not math.isfinite(value):
                return f"float('{value}')"
        return repr(value)

    def _function(self, function: Captured) -> str:
        needs = {name: self.expression(value) for name, value in function.names.items()}
        definition, own = self._definition(function), function.code.co_name.strip("<>")
        own = "function" if own == "lambda" else own
        clashes = {}
        for name, value in needs.items():
            if name not in self._bound:
                self._bound[name] = value
                if name != value:
                    self.statements.append(f"{name} = {value}")
            elif self._bound[name] != value:
                clashes[name] = value
        spare = (own if number == 1 else f"{own}_{number}" for number in count(1))
        name = next(name for name in spare if name not in self._bound)
        self._bound[name] = name
        if clashes or name != own:  # Two modules used the same name, so this function gets a scope.
            body = textwrap.indent(f"{definition}\n\nreturn {own}", "    ")
            definition = f"def {name}({self._keywords(clashes)}):\n{body}\n\n\n{name} = {name}()"
        self.statements.append(definition)
        return name

    def _definition(self, function: Captured) -> str:
        if function.source is None:  # It was defined by `exec`, or at the plain prompt.
            refusal = f"Python had no source of {function.code.co_name} to keep; use the original"
            return f"raise RuntimeError({refusal!r})"
        statement: Any = ast.parse(function.source).body[0]
        if isinstance(statement, ast.ClassDef):
            return function.source
        node: Any = statement.value if isinstance(statement, ast.Expr) else statement
        # A default may have been a name, or any expression.
        values = iter(
            ast.parse(self.expression(v), mode="eval") for v in function.defaults.values()
        )
        before = ast.unparse(node)
        for defaults in (node.args.defaults, node.args.kw_defaults):
            defaults[:] = [each and next(values).body for each in defaults]
        if isinstance(node, ast.Lambda):
            return f"function = {ast.unparse(node)}"
        return function.source if ast.unparse(node) == before else ast.unparse(node)

    @staticmethod
    def _keywords(values: dict[str, str]) -> str:
        return ", ".join(f"{name}={value}" for name, value in values.items())
