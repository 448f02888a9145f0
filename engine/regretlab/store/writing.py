"""Changing a result folder.

Every step renames or deletes one file. After each step, the files in runs/ have the same columns
and agree with the manifest. Rows leave runs/ before the manifest drops or relabels their cell, and
enter it afterwards. So the same command can finish a change that was interrupted.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from regretlab.common.messages import counted, some
from regretlab.common.paths import make_folder, replacing, sync
from regretlab.store.folder import (
    INPUTS,
    MANIFEST,
    NO_ROWS,
    PARAMETERS,
    REMOVED,
    RUNS,
    WORK,
    Dataset,
    Folder,
)
from regretlab.store.locking import Locks, WriterId
from regretlab.store.manifest import CellRecord, Manifest
from regretlab.store.parameters import SIGNATURE, parameter_file
from regretlab.store.parts import Part, Piece, encode, no_rows, relabelled
from regretlab.store.upgrade import read_upgraded

Content = bytes | bytearray | Callable[[BinaryIO], object]  # bytes, or a function that writes them
LabelsByKey = Mapping[str, tuple[str, str]]


@contextmanager
def writing(
    folder: Folder,
    identity: WriterId,
    say: Callable[[str], None],
    inputs: Mapping[str, Content] | None = None,
) -> Iterator["Writer"]:
    """Wait until the folder is free. The caller must then refresh it, as it may have changed.

    `inputs` are copied before the wait, during which the user could edit them. Their names hash
    their content, so copying them cannot disturb another writer.
    """
    with folder.explaining_errors("write to"):
        make_folder(folder.path / WORK)
        locks = Locks(folder.path / WORK, identity)
        writer = Writer(folder, locks, say)
        with locks.starting():
            writer.copy_inputs(inputs or {})
            with locks.writing(say):
                try:
                    yield writer
                finally:
                    writer.sync_folders()


class Writer:
    def __init__(self, folder: Folder, locks: Locks, say: Callable[[str], None]) -> None:
        self._folder, self._locks, self._say = folder, locks, say
        self.admit_other_shards = locks.admit_other_shards
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}"
        self._removed = folder.path / REMOVED / name  # The first removal creates this folder.
        self._unsynced: set[Path] = set()

    def copy_inputs(self, files: Mapping[str, Content]) -> None:
        for name, content in files.items():
            if not (path := self._folder.path / INPUTS / name).exists():
                self._write(path, content)

    def commit(self, manifest: Manifest, leaving: Sequence[CellRecord]) -> None:
        """Write the manifest and make the rows match it. The rows of `leaving` go to removed/."""
        folder, datasets = self._folder, self._folder.datasets.values()
        if leaving:
            self._write(self._removed / MANIFEST, Manifest(manifest.name, tuple(leaving)).dumps())
            self._write_unsynced(self._removed / PARAMETERS, parameter_file(leaving))
            self._link_inputs(leaving)
        text, parameters = manifest.dumps(), parameter_file(manifest.cells)
        self._remove_parameters(unless=parameters if text == folder.manifest_text else None)
        gone = {cell.key for cell in leaving}
        staying = {cell.key: cell.labels for cell in folder.cells if cell.key not in gone}
        for dataset in datasets:
            self._upgrade(dataset, staying)
            self._keep_only(dataset, staying)
        if text != folder.manifest_text:
            labels = {cell.key: cell.labels for cell in manifest.cells}
            for dataset in datasets:
                self._hide_mislabelled(dataset, labels)
            self.sync_folders()
            self._write(folder.path / PARAMETERS, parameters)
            self._write(folder.path / MANIFEST, text)
            folder.manifest, folder.manifest_text = manifest, text
            for dataset in datasets:
                self._keep_only(dataset, labels)
        elif not (folder.path / PARAMETERS).exists():
            self._write(folder.path / PARAMETERS, parameters)
        self._report(leaving)

    def save(self, pieces: Sequence[Piece], content: bytearray, dataset: str = RUNS) -> None:
        """Add a part, whose bytes `encode` has made."""
        target = self._folder.datasets[dataset]
        path = target.new_path(pieces[0])
        self._write_unsynced(path, content)
        target.add(path, pieces)

    def sync_folders(self) -> None:
        """Make the renames so far survive a power cut, with one sync for each folder."""
        while self._unsynced:
            with suppress(FileNotFoundError):  # The user has deleted the folder.
                sync(self._unsynced.pop())

    def _remove_parameters(self, unless: bytes | None) -> None:
        """Remove parameters.parquet before the labels change, so that it is never out of date."""
        path = self._folder.path / PARAMETERS
        if path.exists() and (old := path.read_bytes()) != unless:
            if SIGNATURE in old:
                path.unlink()
                self._unsynced.add(path.parent)
            else:
                self._move(path, self._removed / "other")

    def _upgrade(self, dataset: Dataset, staying: LabelsByKey) -> None:
        """Give every file the dataset's columns, since Polars and DuckDB refuse a mixture.

        All the new copies are made before any older part leaves, and all the older parts leave
        before any copy enters. So rows are out of sight only while files are being moved.
        """
        replaced, names = [], dataset.schema.names
        for file, part in dataset.parts.items():
            if not isinstance(part, Part) or len(part.columns) >= len(names):
                continue
            if visible := file.path.parent == dataset.path:
                self._write_no_rows(dataset, len(part.columns))
            if not any(piece.key in staying for piece in part.pieces):
                self._move(file.path, self._removed / dataset.name)
                continue
            rows = read_upgraded(part, self._folder.cells, names)
            self._write(dataset.waiting / file.path.name, encode(part.pieces, [rows]))
            if visible:
                replaced.append(file.path)
        for path in replaced:
            path.unlink()
        self._write_no_rows(dataset, len(names))
        for path in replaced:
            self._move(dataset.waiting / path.name, dataset.path)
        dataset.refresh()

    def _write_no_rows(self, dataset: Dataset, columns: int) -> None:
        path, content = dataset.path / NO_ROWS, no_rows(pa.schema(list(dataset.schema)[:columns]))
        if not path.exists() or path.read_bytes() != content:
            self._write_unsynced(path, content)

    def _hide_mislabelled(self, dataset: Dataset, labels: LabelsByKey) -> None:
        """Hide the parts with old labels, so that readers never see old and new labels together."""
        for file, part in dataset.parts.items():
            if isinstance(part, Part) and any(labels.get(p.key) != p.labels for p in part.pieces):
                self._move(file.path, dataset.waiting)
        dataset.refresh()

    def _keep_only(self, dataset: Dataset, labels: LabelsByKey) -> None:
        """Leave in the dataset one undamaged copy of these cells' rows, with these labels."""
        removed = self._removed / dataset.name
        for file, part in dataset.parts.items():
            if not isinstance(part, Part):
                self._say(f"{file.path.name} is damaged, so its rows count as missing")
                self._move(file.path, removed)
                continue
            kept = {
                piece._replace(labels=labels[piece.key]): first_row
                for piece, _, first_row in dataset.inventory.within(part)
                if piece.key in labels
            }
            if not kept:
                self._move(file.path, removed)
                continue
            if len(kept) < len(part.pieces):
                self._write(removed / file.path.name, partial(_copy, file.path))
            if tuple(kept) != part.pieces:
                rows = part.read()
                tables = [relabelled(rows.slice(at, p.rows), p.labels) for p, at in kept.items()]
                self._write(file.path, encode(list(kept), tables))
            if file.path.parent != dataset.path:
                self._move(file.path, dataset.path)
        dataset.refresh()

    def _link_inputs(self, leaving: Sequence[CellRecord]) -> None:
        """Link the inputs of removed cells, so that their runs can still be traced."""
        used = {name for c in leaving for name in (*c.instance.attachments, *c.policy.attachments)}
        for name in used:
            make_folder(self._removed / INPUTS)
            self._unsynced.add(self._removed / INPUTS)
            with suppress(OSError):  # On a disk without links, the file is still in inputs/.
                os.link(self._folder.path / INPUTS / name, self._removed / INPUTS / name)

    def _report(self, leaving: Sequence[CellRecord]) -> None:
        if self._removed.exists():
            what = "files that were damaged, repeated or from another folder"
            if leaving:
                what = f"the rows of {counted(len(leaving), 'cell')}"
            self._say(f"Moved {what} to {self._folder.shown / REMOVED / self._removed.name}")
        for dataset in self._folder.datasets.values():
            if dataset.other_files:
                self._say(
                    f"{dataset.name}/ holds files that regretlab ignores, but that other readers "
                    f"would read as rows; move them out: {some(dataset.other_files)}"
                )

    def _move(self, file: Path, folder: Path) -> None:
        make_folder(folder)
        file.replace(folder / file.name)
        self._unsynced |= {file.parent, folder}

    def _write_unsynced(self, path: Path, content: bytes | bytearray) -> None:
        """Write a file that `run` checks, and makes again if a power cut has damaged it."""
        self._locks.draft.write_bytes(content)
        make_folder(path.parent)
        self._locks.draft.replace(path)
        self._unsynced.add(path.parent)

    def _write(self, path: Path, content: Content) -> None:
        with replacing(path, self._locks.draft), self._locks.draft.open("wb") as draft:
            if callable(content):
                content(draft)
            else:
                draft.write(content)


def _copy(source: Path, target: BinaryIO) -> None:
    with source.open("rb") as file:
        shutil.copyfileobj(file, target)
