"""Rebuilding a cell from a result folder's records, so that it can be played again."""

from pathlib import Path
from typing import Any

from regretlab.catalogue import INSTANCES, POLICIES
from regretlab.catalogue.cell import Cell
from regretlab.catalogue.means_table import Tabled
from regretlab.common.checks import validated
from regretlab.errors import RegretlabError
from regretlab.plugins.distribution import distribution_class
from regretlab.plugins.entry import FINGERPRINT, kept_name, policy_class
from regretlab.plugins.excerpt import POLICY
from regretlab.plugins.option import fingerprint_key
from regretlab.store.folder import INPUTS
from regretlab.store.manifest import CellRecord, EntryRecord, kernel_version
from regretlab.sweep.instance_options import TAKING_FUNCTIONS, is_function, model_for


def item(record: EntryRecord) -> dict[str, Any]:
    """An entry as a sweep inside its result folder would give it. No file is read or run."""
    given = record.settings()
    key = "kind" if "kind" in record.parameters else "name"
    name, tables = record.name, list(record.attachments)
    if given.pop(FINGERPRINT, None) and tables:
        name = f"{INPUTS}/{tables.pop(0)}:{POLICY}"
    for option in reversed(TAKING_FUNCTIONS):
        if given.pop(fingerprint_key(option), None) and tables:
            given[option] = f"{INPUTS}/{tables.pop()}:{POLICY}"
    if tables and (model := Tabled if "schedule" in given else INSTANCES.get(name)):
        given = model.replayed(given, tables[0])
    return {key: name, **given}


def rebuild_cell(record: CellRecord, folder: Path | None, run_plugins: bool) -> Cell:
    if folder is None and (record.instance.attachments or record.policy.attachments):
        raise RegretlabError(
            "results without a folder keep no copy of a table or a plug-in; give the sweep itself"
        )
    instance, policy = item(record.instance), item(record.policy)
    place = folder or Path()
    _check_plugins(place, record.instance, instance, run_plugins)
    _check_plugins(place, record.policy, policy, run_plugins)
    kind, name = instance.pop("kind"), policy.pop("name")
    model = POLICIES.get(name) if name == record.policy.name else policy_class(name, place)
    kind_model = (
        INSTANCES.get(kind) if kind == record.instance.name else distribution_class(kind, place)
    )
    if model is None or kind_model is None:
        raise RegretlabError(f"this regretlab cannot play {record}; upgrade it")
    instance_model = model_for(kind_model, instance, record.instance.label, place)
    cell = Cell(
        validated(instance_model, instance, record.instance.label, folder),
        validated(model, policy, record.policy.label, folder),
        *record.labels,
        record.horizons,
        max(record.runs),
        record.seed,
        record.method,
    )
    if (versions := kernel_version(cell)) != record.kernel:
        raise RegretlabError(
            f"{record} was played by the kernel version {record.kernel}, and this is {versions}; "
            f"play it again with regretlab {record.libraries.get('regretlab')}"
        )
    return cell


def _check_plugins(
    folder: Path, record: EntryRecord, given: dict[str, Any], run_plugins: bool
) -> None:
    """Only the folder's own copies may be run, and only if they are unchanged."""
    copies = {f"{INPUTS}/{name}:{POLICY}": folder / INPUTS / name for name in record.attachments}
    references = [given[key] for key in TAKING_FUNCTIONS if is_function(given.get(key))]
    if (name := given.get("kind", given.get("name"))) != record.name:
        references.append(name)
    for reference in references:
        if (file := copies.get(reference)) is None:
            raise RegretlabError(
                f"manifest.json is damaged: {record.label} has no copy of its code"
            )
        if not run_plugins:
            raise RegretlabError(
                f"{record.label} is a plug-in, so playing it runs the Python in {file}. Read "
                "that file, and if you trust it pass --run-plugins (in Python, run_plugins=True)"
            )
        if not file.is_file() or kept_name(file.read_bytes()) != file.name:
            raise RegretlabError(f"{file} is missing or was changed; restore it, or give the sweep")
