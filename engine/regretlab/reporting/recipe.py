"""The sweep files that would make some results again, rebuilt from their records."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.tracing.rebuilding import item


def sweeps(cells: Sequence[CellRecord]) -> list[str]:
    """One TOML text if the cells are every policy on every instance, played alike; else several."""
    policies = defaultdict(list)
    for cell in cells:
        for runs, horizons in _budgets(cell):
            plan = (cell.seed, runs, horizons, cell.method, cell.per_arm)
            policies[plan, cell.instance.label].append(cell)
    alike = defaultdict(list)
    for (plan, _), row in policies.items():
        alike[plan, tuple(cell.policy.label for cell in row)].append(row)
    return [
        _toml(plan, [cell.policy for cell in rows[0]], [row[0].instance for row in rows])
        for (plan, _), rows in alike.items()
    ]


def _budgets(cell: CellRecord) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Horizons that were added later may have fewer runs."""
    for runs in sorted(set(cell.runs), reverse=True):
        yield runs, tuple(h for h, n in zip(cell.horizons, cell.runs, strict=True) if n >= runs)


def _toml(plan: tuple[Any, ...], policies: list[EntryRecord], instances: list[EntryRecord]) -> str:
    keys = ("seed", "runs", "horizons", "method", "per_arm")
    lines = [f"{key} = {toml_value(value)}" for key, value in zip(keys, plan, strict=True)]
    for group, records in (("policies", policies), ("instances", instances)):
        items = (toml_value(item(record) | {"label": record.label}) for record in records)
        lines += [f"{group} = [", *(f"  {each}," for each in items), "]"]
    return "\n".join(lines) + "\n"


def toml_value(value: Any) -> str:
    match value:
        case dict():
            pairs = (
                f"{key} = {toml_value(part)}" for key, part in value.items() if part is not None
            )
            return f"{{ {', '.join(pairs)} }}"
        case list() | tuple():
            return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
