"""The manifest says what the rows mean. It has one record per cell, and is stored as JSON."""

import json
import os
import platform
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    with_config,
)
from pydantic_core import to_json

import regretlab
import regretlab_kernels
from regretlab.catalogue.cell import Cell, Method
from regretlab.catalogue.entries import Entry
from regretlab.catalogue.labels import LabelParts, split_label
from regretlab.common.messages import brief
from regretlab.errors import RegretlabError
from regretlab_kernels.parameters import GameName

FORMAT = 1
_NO_OTHER_KEYS = ConfigDict(extra="forbid")  # A misspelt key must not pass for an absent one.
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


@with_config(_NO_OTHER_KEYS)
@dataclass(frozen=True, eq=False)
class EntryRecord:
    """An instance or a policy. Within one folder, a label has one meaning."""

    label: str
    parameters: dict[str, Any]  # the kind or name, and every parameter
    definition: str
    attachments: tuple[FileName, ...]  # its files in inputs/
    base: str = ""  # the label without the values that were added to it
    shown: dict[str, str] = field(default_factory=dict)  # those values, as the label has them

    @property
    def name(self) -> str:
        """The policy's name, or the instance's kind."""
        return str(self.parameters.get("kind", self.parameters.get("name")))

    def settings(self) -> dict[str, Any]:
        """The parameters that are set, without the kind or name."""
        return {
            key: value
            for key, value in self.parameters.items()
            if value is not None and key not in ("kind", "name")
        }


@with_config(_NO_OTHER_KEYS)
@dataclass(frozen=True)
class TiltedRecord:
    """The tilted runs that were asked of a stochastic cell."""

    setting: NonNegativeInt | None  # the sweep's `tilted_runs`, or None if the count was automatic
    gap_at_risk: NonNegativeFloat  # the most that a rare run loses in a round; 0 if there are none
    horizons: tuple[PositiveInt, ...] = ()  # those of the cell's horizons that they reach
    runs: tuple[PositiveInt, ...] = ()  # how many at each of them
    reach: NonNegativeInt | None = None  # the last horizon that they cover, unless they cover all

    def __post_init__(self) -> None:
        if len(self.horizons) != len(self.runs):
            raise ValueError("a cell needs one count of tilted runs for each horizon")


@with_config(_NO_OTHER_KEYS)
@dataclass(frozen=True, eq=False)
class CellRecord:
    """One instance with one policy. A new field needs a default, so that older folders open."""

    instance: EntryRecord
    policy: EntryRecord
    key: str  # Its parts carry this key, which stays the same when its labels change.
    game: GameName
    arms: PositiveInt
    seed: int
    method: Method
    per_arm: bool
    tuned: bool
    horizons: tuple[PositiveInt, ...]
    runs: tuple[NonNegativeInt, ...]  # How many were asked for at each horizon.
    kernel: tuple[int, int, int]  # versions of the shared code, the instance and the policy
    libraries: dict[str, str]
    tilted: TiltedRecord | None = None
    uses_actions: bool = False  # whether the policy sees the arms' features

    def __post_init__(self) -> None:
        if not self.horizons or len(self.horizons) != len(self.runs):
            raise ValueError("a cell needs one count of runs for each horizon")

    @property
    def labels(self) -> tuple[str, str]:
        return self.instance.label, self.policy.label

    def at(self, horizons: Iterable[float]) -> "CellRecord":
        """The same cell with only these horizons."""
        if (wanted := set(horizons)).issuperset(self.horizons):
            return self
        kept = {h: runs for h, runs in zip(self.horizons, self.runs, strict=True) if h in wanted}
        return replace(self, horizons=tuple(kept), runs=tuple(kept.values()))

    def as_tilted(self) -> "CellRecord | None":
        """The same cell with the horizons and runs of its tilted rows, if it has any."""
        if not self.tilted or set(self.tilted.horizons).isdisjoint(self.horizons):
            return None
        return replace(self, horizons=self.tilted.horizons, runs=self.tilted.runs).at(self.horizons)

    def __str__(self) -> str:
        return f"{self.policy.label} on {self.instance.label}"


@dataclass(frozen=True)
class Manifest:
    name: str
    cells: tuple[CellRecord, ...] = ()

    def dumps(self) -> bytes:
        instances = {cell.instance.label: cell.instance for cell in self.cells}
        policies = {cell.policy.label: cell.policy for cell in self.cells}
        document = {
            "format": FORMAT,
            "name": self.name,
            "instances": list(map(_with_checksum, instances.values())),
            "policies": list(map(_with_checksum, policies.values())),
            "cells": [
                vars(cell) | {"instance": cell.instance.label, "policy": cell.policy.label}
                for cell in self.cells
            ],
        }
        return to_json(document, indent=1)

    @classmethod
    def loads(cls, text: bytes, file: Path) -> "Manifest":
        try:
            document = json.loads(text)
            if document["format"] > FORMAT:
                raise RegretlabError(
                    f"{file} has format {document['format']}, which is newer than this "
                    f"regretlab's format {FORMAT}; upgrade regretlab to use these results"
                )
            return _validated(document)
        except (ValueError, LookupError, TypeError) as error:
            raise RegretlabError(
                f"{file} is damaged, or is not a regretlab manifest ({_cause(error)}); restore it "
                "from a copy, or run the sweep into another folder. Nothing was changed"
            ) from error


def records(cells: Sequence[Cell]) -> list[CellRecord]:
    """The cells as a new folder would record them."""
    instances = _entry_records({c.instance_label: (c.instance, c.label_parts[0]) for c in cells})
    policies = _entry_records({c.policy_label: (c.policy, c.label_parts[1]) for c in cells})
    return [
        CellRecord(
            instance=instances[cell.instance_label],
            policy=policies[cell.policy_label],
            key=os.urandom(8).hex(),
            game=cell.game,
            arms=cell.instance.size,
            seed=cell.seed,
            method=cell.method,
            per_arm=cell.per_arm,
            tuned=cell.tuned,
            horizons=cell.horizons,
            runs=(cell.runs,) * len(cell.horizons),
            kernel=kernel_version(cell),
            libraries=_libraries(),
            uses_actions=cell.policy.declared.uses_actions(),
        )
        for cell in cells
    ]


def kernel_version(cell: Cell) -> tuple[int, int, int]:
    return (
        regretlab_kernels.VERSION,
        cell.instance.version,
        cell.policy.version,
    )


def _entry_records(entries: dict[str, tuple[Entry, LabelParts]]) -> dict[str, EntryRecord]:
    return {
        label: EntryRecord(
            label, entry.identity(), entry.definition(), tuple(entry.attachments()), *parts
        )
        for label, (entry, parts) in entries.items()
    }


@cache
def _libraries() -> dict[str, str]:
    return {
        "regretlab": regretlab.__version__,
        "python": platform.python_version(),
        **{name: version(name) for name in ("numba", "llvmlite", "numpy", "pyarrow")},
    }


def _with_checksum(entry: EntryRecord) -> dict[str, Any]:
    return vars(entry) | {"checksum": _checksum(entry.parameters)}


def _checksum(parameters: dict[str, Any]) -> str:
    """Parameters can have any names, so only a checksum shows that one was misspelt or edited."""
    canonical = json.loads(to_json(parameters), parse_int=float)  # Some editors write 2.0 as 2.
    return f"{zlib.crc32(json.dumps(canonical, sort_keys=True).encode()):08x}"


def _validated(document: dict[str, Any]) -> Manifest:
    def by_label(group: str, required: str) -> dict[str, EntryRecord]:
        items = [dict(item) for item in document[group]]
        checksums = [item.pop("checksum", None) for item in items]  # 0.2.0 wrote none.
        entries = _validator(list[EntryRecord]).validate_python(items)
        for entry, checksum in zip(entries, checksums, strict=True):
            if required not in entry.parameters:
                raise KeyError(required)
            if checksum and checksum != _checksum(entry.parameters):
                raise ValueError(f"the parameters of {brief(entry.label)} have been edited")
        return {entry.label: entry if entry.base else _with_parts(entry) for entry in entries}

    instances, policies = by_label("instances", "kind"), by_label("policies", "name")
    cells = [
        _without_retired(cell)
        | {"instance": instances[cell["instance"]], "policy": policies[cell["policy"]]}
        for cell in document["cells"]
    ]
    manifest = _validator(Manifest).validate_python({"name": document["name"], "cells": cells})
    if len({cell.key for cell in manifest.cells}) < len(cells):
        raise ValueError("two cells have the same key")
    if any(list(each) != sorted(set(each)) for each in {cell.horizons for cell in manifest.cells}):
        raise ValueError("a cell's horizons do not rise")
    return manifest


def _with_parts(entry: EntryRecord) -> EntryRecord:
    return replace(entry, **split_label(entry.label, entry.parameters)._asdict())


def _without_retired(record: dict[str, Any]) -> dict[str, Any]:
    """Version 0.3.0 stored these keys about how it played. No reader needs them."""
    retired = ("hand_over_rule", "hand_over", "version", "close_gaps")
    return {
        key: _without_retired(value) if key == "tilted" and value else value
        for key, value in dict(record).items()
        if key not in retired
    }


@cache
def _validator(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{brief(error.args[0])} is missing"
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    key = brief(next((step for step in reversed(first["loc"]) if isinstance(step, str)), "entry"))
    problem = {"missing": "is missing", "unexpected_keyword_argument": "is not a known key"}
    return f"{key} {problem.get(first['type'], 'has a wrong value')}"
