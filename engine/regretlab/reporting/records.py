"""Tables of what was played, made from the manifest without reading any rows."""

from collections.abc import Iterable, Sequence

from regretlab.catalogue.labels import assignments
from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.store.stored import StoredRows
from regretlab.tables import Table
from regretlab.tables.digits import number


def entries(noun: str, records: Iterable[EntryRecord]) -> Table:
    """Instances or policies, with every parameter."""
    key = "kind" if noun == "instance" else "name"
    return Table(
        {noun: record.label, key: record.name, "parameters": assignments(record.settings())}
        for record in {record.label: record for record in records}.values()
    )


def definitions(results: StoredRows) -> list[tuple[str, str]]:
    """The formula of each policy and instance kind, as it was defined when it was played."""
    records = [cell.policy for cell in results.cells] + [cell.instance for cell in results.cells]
    return list(dict.fromkeys((record.name, record.definition) for record in records))


def cells(chosen: Sequence[CellRecord]) -> Table:
    return Table(
        {
            "instance": cell.instance.label,
            "policy": cell.policy.label,
            "game": str(cell.game),
            "runs": sorted(set(cell.runs), reverse=True),
            "tilted runs": max(cell.tilted.runs, default=0) if cell.tilted else None,
            "horizons": _span(cell.horizons),
            "method": cell.method,
            "seed": str(cell.seed),
        }
        for cell in chosen
    )


def versions(results: StoredRows) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {}
    for cell in results.cells:
        for library, version in cell.libraries.items():
            found.setdefault(library, set()).add(version)
    return {library: sorted(each) for library, each in found.items()}


def _span(horizons: Sequence[int]) -> str:
    if len(horizons) <= 3:
        return ", ".join(map(number, horizons))
    return f"{len(horizons)}, from {number(horizons[0])} to {number(horizons[-1])}"
