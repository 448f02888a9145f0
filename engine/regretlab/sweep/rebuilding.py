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
from regretlab.plugins.schedule import FINGERPRINT as SCHEDULE_FINGERPRINT
from regretlab.store.folder import INPUTS
from regretlab.store.manifest import CellRecord, EntryRecord, kernel_version
from regretlab.sweep.instance_options import is_function, model_for


def item(record: EntryRecord) -> dict[str, Any]:
    """An entry as a sweep inside its result folder would give it. No file is read or run."""
    given = record.settings()
    key = "kind" if "kind" in record.parameters else "name"
    name, tables = record.name, record.attachments
    if given.pop(FINGERPRINT, None) and record.attachments:
        name, tables = f"{INPUTS}/{record.attachments[0]}:{POLICY}", tables[1:]
    if given.pop(SCHEDULE_FINGERPRINT, None) and tables:
        given["schedule"], tables = f"{INPUTS}/{tables[-1]}:{POLICY}", ()
    if tables and (model := Tabled if "schedule" in given else INSTANCES.get(name)):
        given = model.replayed(given, tables[0])
    return {key: name, **given}


def rebuild_cell(record: CellRecord, folder: Path | None, run_plugins: bool) -> Cell:
    if folder is None and (record.instance.attachments or record.policy.attachments):
        raise RegretlabError(
            "results without a folder keep no copy of a table or a plug-in; trace the sweep itself"
        )
    instance, policy = item(record.instance), item(record.policy)
    kind, name = instance.pop("kind"), policy.pop("name")
    model, kind_model = POLICIES.get(name), INSTANCES.get(kind)
    if folder and name != record.policy.name:
        _check_plugin(folder, record.policy, run_plugins)
        model = policy_class(name, folder)
    if folder and kind != record.instance.name:
        _check_plugin(folder, record.instance, run_plugins)
        kind_model = distribution_class(kind, folder)
    if folder and SCHEDULE_FINGERPRINT in record.instance.parameters:
        _check_plugin(folder, record.instance, run_plugins, -1)
    if model is None or kind_model is None:
        raise RegretlabError(f"this regretlab cannot play {record}; upgrade it")
    if (
        is_function(instance.get("schedule"))
        and SCHEDULE_FINGERPRINT not in record.instance.parameters
    ):
        raise RegretlabError(f"manifest.json is damaged: {record} has no copy of its schedule")
    instance_model = model_for(kind_model, instance, record.instance.label, folder or Path())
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
            f"trace it with regretlab {record.libraries.get('regretlab')}"
        )
    return record.with_its_hand_over(cell)


def _check_plugin(folder: Path, record: EntryRecord, run_plugins: bool, place: int = 0) -> None:
    file = folder / INPUTS / record.attachments[place]
    if not run_plugins:
        raise RegretlabError(
            f"{record.label} is a plug-in, so tracing it runs the Python in {file}. Read "
            "that file, and if you trust it pass --run-plugins (in Python, run_plugins=True)"
        )
    if not file.is_file() or kept_name(file.read_bytes()) != file.name:
        raise RegretlabError(f"{file} is missing or was changed; restore it, or trace the sweep")
