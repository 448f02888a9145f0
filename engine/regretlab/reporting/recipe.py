"""Sweep files that reproduce stored results, rebuilt from the manifest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tomli_w

from regretlab.catalogue.labels import TABLES
from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.sweep.rebuilding import item


class SweepKeys(NamedTuple):
    """The keys of a sweep file that apply to all its cells."""

    seed: int
    runs: int
    horizons: tuple[int, ...]
    method: str
    per_arm: bool
    tilted_runs: int | None


def sweeps(cells: Sequence[CellRecord]) -> list[str]:
    """Return TOML texts. One is enough if all policies met all instances with the same settings."""
    policies = defaultdict(list)
    # A cell with no record of tilted runs is of another game, or is older than 0.3.0.
    shared = next((cell.tilted.setting for cell in cells if cell.tilted), None)
    for cell in cells:
        for runs, horizons in _runs_and_horizons(cell):
            tilted = cell.tilted.setting if cell.tilted else shared
            settings = SweepKeys(cell.seed, runs, horizons, cell.method, cell.per_arm, tilted)
            policies[settings, cell.instance.label].append(cell)
    alike = defaultdict(list)
    for (settings, _), row in policies.items():
        alike[settings, tuple(cell.policy.label for cell in row)].append(row)
    return [
        _toml(settings, [cell.policy for cell in rows[0]], [row[0].instance for row in rows])
        for (settings, _), rows in alike.items()
    ]


def _runs_and_horizons(cell: CellRecord) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Horizons that were added later may have fewer runs, and then need a sweep of their own."""
    for runs in sorted(set(cell.runs), reverse=True):
        yield runs, tuple(h for h, n in zip(cell.horizons, cell.runs, strict=True) if n >= runs)


def _toml(settings: SweepKeys, policies: list[EntryRecord], instances: list[EntryRecord]) -> str:
    document = _without_none(settings._asdict()) | {
        group: list(map(_labelled_item, records))
        for group, records in (("policies", policies), ("instances", instances))
    }
    return tomli_w.dumps(document, indent=2)


def _labelled_item(record: EntryRecord) -> dict[str, Any]:
    """A swept value stays a list, so that the label has the same parts in the new folder."""
    given = _without_none(item(record))
    swept = {key: [given[key]] for key in record.shown if key in given and key not in TABLES}
    if swept.keys() == record.shown.keys() and record.label.startswith(f"{record.base} ("):
        return given | swept | {"label": record.base}
    return given | {"label": record.label}


def _without_none(value: Any) -> Any:
    """TOML has no null, and a key that is left out means the same."""
    if not isinstance(value, dict):
        return value
    return {key: _without_none(part) for key, part in value.items() if part is not None}
