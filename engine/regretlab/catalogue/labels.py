"""Readable names for instances and policies."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from regretlab.catalogue.entries import Entry

TABLE = "path"  # the parameter that holds a user's file or array
TABLES = (TABLE, "schedule")
_LONGEST_VALUE = 64


class LabelParts(NamedTuple):
    """A label before it is joined, as "Ours" and {"alpha": "0.5"} are for "Ours (alpha=0.5)"."""

    base: str  # the user's label, or else the name or kind
    shown: dict[str, str]


def with_values(name: str, values: Mapping[str, Any], separator: str = "") -> str:
    return f"{name}{separator}({assignments(values)})" if values else name


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={text}" for name, text in as_texts(values).items())


def as_texts(values: Mapping[str, Any]) -> dict[str, str]:
    """The values that are set, as a label shows them."""
    return {
        name: _table(value) if name in TABLES else value_text(value)
        for name, value in values.items()
        if value is not None
    }


def split_label(label: str, keys: Iterable[str]) -> LabelParts:
    """Recover the parts of a label from a folder of 0.3.0 or earlier, which lacks them."""
    keys = [*keys, TABLE]
    starts = [label.find(f"({key}=") for key in keys if f"({key}=" in label]
    if not starts or not label.endswith(")"):
        return LabelParts(label, {})
    shown: dict[str, str] = {}
    for piece in label[min(starts) + 1 : -1].split(", "):
        key, _, text = piece.partition("=")
        if key in keys:
            shown[key] = text
        else:  # The comma was inside a list.
            shown[next(reversed(shown))] += f", {piece}"
    return LabelParts(label[: min(starts)].removesuffix(" "), shown)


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


def _table(value: Any) -> str:
    if callable(value):
        return getattr(value, "__name__", "function")
    if isinstance(value, int | float):  # A policy's own parameter can have such a name.
        return value_text(value)
    return PurePath(value).name if isinstance(value, str | PurePath) else "array"


def value_text(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return f"{value:z.15g}"
        case BaseModel():
            return "{" + assignments(dict(value)) + "}"
        case list() | tuple():
            text = ", ".join(map(value_text, value))
            if len(text) <= _LONGEST_VALUE:
                return f"[{text}]"
            digest = hashlib.sha256(text.encode()).hexdigest()[:8]
            return f"[{value_text(value[0])}, … {len(value)} values, #{digest}]"
    return str(value)
