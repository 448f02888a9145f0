"""Readable names for instances and policies."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, ValidationError

from regretlab.catalogue.entries import Entry

TABLE = "path"  # the parameter that holds a user's file or array
TABLES = (TABLE, "schedule")
_LONGEST_VALUE = 64


def with_values(name: str, values: Mapping[str, Any], separator: str = "") -> str:
    return f"{name}{separator}({_assignments(values.items())})" if values else name


def non_default(entry: Entry, given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The given parameters that differ from their defaults, in the order of their declaration."""
    return {
        name: given[name] if name in TABLES else getattr(entry, name)
        for name in type(entry).model_fields
        if name in given and (name in TABLES or not _is_default(entry, name, given, folder))
    }


def _is_default(entry: Entry, name: str, given: Mapping[str, Any], folder: Path) -> bool:
    value, default = getattr(entry, name), type(entry).model_fields[name].default
    if default is not None or not isinstance(value, int | float) or given.keys() & {*TABLES}:
        return bool(value == default)
    # Some defaults, such as two arms, apply only with certain other parameters.
    others = {key: part for key, part in given.items() if key != name}
    try:
        return bool(
            getattr(entry.model_validate(others, context={"folder": folder}), name) == value
        )
    except ValidationError:
        return False


def _assignments(values: Iterable[tuple[str, Any]]) -> str:
    return ", ".join(
        f"{name}={_table(value) if name in TABLES else _text(value)}"
        for name, value in values
        if value is not None
    )


def _table(value: Any) -> str:
    if callable(value):
        return getattr(value, "__name__", "function")
    if isinstance(value, int | float):  # A policy's own parameter can have such a name.
        return _text(value)
    return PurePath(value).name if isinstance(value, str | PurePath) else "array"


def _text(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return f"{value:z.15g}"
        case BaseModel():
            return "{" + _assignments(value) + "}"
        case list() | tuple():
            text = ", ".join(map(_text, value))
            if len(text) <= _LONGEST_VALUE:
                return f"[{text}]"
            digest = hashlib.sha256(text.encode()).hexdigest()[:8]
            return f"[{_text(value[0])}, … {len(value)} values, #{digest}]"
    return str(value)
