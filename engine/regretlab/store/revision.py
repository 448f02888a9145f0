"""How a sweep changes a manifest: the cells that it adds, renames and contradicts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from regretlab.common.messages import brief, counted, some
from regretlab.errors import RegretlabError
from regretlab.store.folder import INPUTS, RUNS, TILTED
from regretlab.store.inventory import Inventory
from regretlab.store.manifest import CellRecord, EntryRecord, TiltedRecord

# These parameters are hashes, so a message describes the change in place of their values.
_HASHED = {
    "code": "the code of {} was edited, or a helper or constant that it uses",
    "schedule_code": "the schedule of {} was edited, or a helper or constant that it uses",
    "corruption_code": "the corruption of {} was edited, or a helper or constant that it uses",
    "sha256": "the table of {} has changed",
}


@dataclass(frozen=True)
class Revision:
    cells: tuple[CellRecord, ...]  # all the cells of the new manifest
    keys: list[str]  # the key of each of the sweep's cells, in the sweep's order
    conflicts: dict[CellRecord, str]  # the stored cells that the sweep contradicts, and how
    renames: list[tuple[str, str]]  # labels, old and new

    def refuse_conflicts(self, folder: object) -> None:
        if self.conflicts:
            changes = some(list(dict.fromkeys(self.conflicts.values())), separator="; ")
            cells = some([str(cell) for cell in self.conflicts], 3, separator="; ")
            raise RegretlabError(
                f"this sweep contradicts the rows in {folder}: {changes}. That "
                f"affects {counted(len(self.conflicts), 'cell')} ({cells}). Undo the change, use "
                "another --out, or pass --replace to set those rows aside and compute new ones"
            )


def revise(
    stored: Sequence[CellRecord], asked: Sequence[CellRecord], inventories: Mapping[str, Inventory]
) -> Revision:
    """Merge the cells that a sweep asks for into the stored ones."""
    matches = _matches(stored, asked) if stored else {}
    by_labels = {cell.labels: cell for cell in asked}
    instances = {cell.instance.label: cell.instance for cell in asked}
    policies = {cell.policy.label: cell.policy for cell in asked}
    outside = _renamed_outside_sweep(stored, matches, by_labels.keys())
    cells, conflicts, keys = [], {}, {}
    for old in stored:
        plain, tilted = (inventories[name].run_counts(old.key) for name in (RUNS, TILTED))
        # Tilted rows depend on the horizons too, and may have been saved before the plain ones.
        counts = dict.fromkeys(tilted, 0) | plain
        kept = outside.get(old, old)
        new = matches.get(old) or by_labels.get(kept.labels)
        changes = [
            *_entry_changes(old.instance, new.instance if new else instances.get(kept.labels[0])),
            *_entry_changes(old.policy, new.policy if new else policies.get(kept.labels[1])),
            *(_cell_changes(old, new, counts) if new else ()),
        ]
        if changes and plain:  # A cell without rows can simply be replaced.
            conflicts[old] = ", and ".join(changes)
        elif not changes and old in matches:
            keys[matches[old]] = old.key
            cell = _extended(old, matches[old], counts, inventories[RUNS])
            cells.append(replace(cell, tilted=_with_stored(old.tilted, cell.tilted, tilted)))
        elif not changes and new is None:
            # A label has one record, and the sweep's names the newest copy of a table or plug-in.
            instance = instances.get(kept.instance.label, kept.instance)
            policy = policies.get(kept.policy.label, kept.policy)
            cells.append(replace(kept, instance=instance, policy=policy))
    cells += [new for new in asked if new not in keys]
    # A replaced cell keeps its place in tables and legends.
    places = {old.labels: place for place, old in enumerate(stored)}
    places |= {new.labels: places[old.labels] for old, new in (matches | outside).items()}
    cells.sort(key=lambda cell: places.get(cell.labels, len(stored)))
    before = {old.key: old.labels for old in stored}
    pairs = (zip(before.get(cell.key, cell.labels), cell.labels, strict=True) for cell in cells)
    renames = [(was, now) for was, now in dict.fromkeys(chain(*pairs)) if was != now]
    return Revision(tuple(cells), [keys.get(new, new.key) for new in asked], conflicts, renames)


def _matches(
    stored: Sequence[CellRecord], asked: Sequence[CellRecord]
) -> dict[CellRecord, CellRecord]:
    """Match stored cells to asked cells with the same parameters, preferring the same labels."""

    @cache
    def canonical(entry: EntryRecord) -> str:
        return json.dumps(entry.parameters, sort_keys=True)

    def meaning(cell: CellRecord) -> tuple[object, ...]:
        return canonical(cell.instance), canonical(cell.policy), cell.seed, cell.method

    unmatched: dict[object, dict[tuple[str, str], CellRecord]] = defaultdict(dict)
    for new in asked:
        unmatched[meaning(new)][new.labels] = new
    matches = {
        old: unmatched[meaning(old)].pop(old.labels)
        for old in stored
        if old.labels in unmatched[meaning(old)]
    }
    for old in stored:
        if old not in matches and (alike := unmatched[meaning(old)]):
            matches[old] = alike.pop(next(iter(alike)))
    return matches


def _renamed_outside_sweep(
    stored: Sequence[CellRecord],
    matches: dict[CellRecord, CellRecord],
    asked: Set[tuple[str, str]],
) -> dict[CellRecord, CellRecord]:
    """Apply the sweep's new labels to the stored cells that it leaves out."""
    instances = _new_entries((old.instance, new.instance) for old, new in matches.items())
    policies = _new_entries((old.policy, new.policy) for old, new in matches.items())
    moved = {
        old: replace(
            old,
            instance=instances.get(old.instance.label, old.instance),
            policy=policies.get(old.policy.label, old.policy),
        )
        for old in stored
        if old not in matches and (old.labels[0] in instances or old.labels[1] in policies)
    }
    taken = {*asked, *(old.labels for old in stored if old not in matches and old not in moved)}
    wanted = {new.labels for new in moved.values()}
    # If two cells would then have the same labels, none of these cells is renamed.
    return moved if len(wanted - taken) == len(moved) else {}


def _new_entries(pairs: Iterable[tuple[EntryRecord, EntryRecord]]) -> dict[str, EntryRecord]:
    """Map each label that the sweep has changed to the entry with the new label."""
    by_labels = {(old.label, new.label): new for old, new in pairs}
    return {was: new for (was, _), new in by_labels.items() if (was, was) not in by_labels}


def _entry_changes(old: EntryRecord, new: EntryRecord | None) -> Iterator[str]:
    if new is None or old.parameters == new.parameters:
        return
    names = ["kind", "name"] if old.name != new.name else old.parameters | new.parameters
    for name in names:
        before, now = old.parameters.get(name), new.parameters.get(name)
        if before != now and name in _HASHED and before and now:
            copy = "".join(f" (its old copy is {INPUTS}/{file})" for file in old.attachments[:1])
            yield _HASHED[name].format(repr(old.label)) + copy
        elif before != now:
            yield f"the {name} of {old.label!r} was {brief(before, 40)} and is now {brief(now, 40)}"


def _cell_changes(old: CellRecord, new: CellRecord, counts: dict[int, int]) -> Iterator[str]:
    for name in ("seed", "method", "per_arm"):
        before, now = getattr(old, name), getattr(new, name)
        if before != now:
            yield f"{name} was {json.dumps(before)} and is now {json.dumps(now)}"
    if old.kernel != new.kernel:
        yield f"the kernel version was {old.kernel} and is now {new.kernel}"
    for before, now in zip(_played_horizons(old, counts), new.horizons, strict=False):
        if before != now:
            yield f"the horizons had {before} where they now have {now} (add only larger ones)"
            break


def _played_horizons(cell: CellRecord, counts: dict[int, int]) -> tuple[int, ...]:
    """The horizons up to the last one with rows. Stored rows depend on all of them."""
    last = max(counts, default=0)
    return tuple(horizon for horizon in cell.horizons if horizon <= last)


def _extended(
    old: CellRecord, new: CellRecord, counts: dict[int, int], inventory: Inventory
) -> CellRecord:
    """A record that covers both the rows that the sweep asks for and those already stored."""
    horizons = max(new.horizons, _played_horizons(old, counts), key=len)
    asked = dict(zip(new.horizons, new.runs, strict=True))
    runs = tuple(max(asked.get(horizon, 0), counts.get(horizon, 0)) for horizon in horizons)
    libraries = old.libraries  # If rows are added under other versions, both are listed.
    if libraries != new.libraries and inventory.missing(
        old.key, new.horizons, [*map(range, new.runs)]
    ):
        libraries = {
            name: ", ".join(dict.fromkeys([*libraries.get(name, now).split(", "), now]))
            for name, now in new.libraries.items()
        }
    return replace(new, key=old.key, horizons=horizons, runs=runs, libraries=libraries)


def _with_stored(
    old: TiltedRecord | None, new: TiltedRecord | None, counts: dict[int, int]
) -> TiltedRecord | None:
    """Merge the stored and the requested counts of tilted runs. Stored runs are always kept."""
    if old and new and old.setting == new.setting is None and new.runs:
        # An earlier pilot may have asked for more runs than are stored.
        new = replace(new, runs=(max([*new.runs, *old.runs]),) * len(new.runs))
    if not (old and counts):
        return new
    asked = dict(zip(new.horizons, new.runs, strict=True)) if new else {}
    runs = {h: max(asked.get(h, 0), counts.get(h, 0)) for h in sorted({*asked, *counts})}
    fuller = new if new and runs == asked else old
    reach = old.reach or fuller.reach
    return replace(fuller, horizons=tuple(runs), runs=tuple(runs.values()), reach=reach)
