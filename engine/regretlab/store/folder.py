"""Reading a result folder. Nothing here writes."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from regretlab.common.messages import some
from regretlab.common.paths import expanded
from regretlab.errors import RegretlabError
from regretlab.store.inventory import Inventory
from regretlab.store.manifest import CellRecord, Manifest
from regretlab.store.parts import Part, Piece, Unreadable, damage_error
from regretlab.store.rows import SCHEMA, TILTED_SCHEMA

MANIFEST, RUNS, INPUTS, REMOVED, WORK = "manifest.json", "runs", "inputs", "removed", ".regretlab"
TILTED = "tilted"
DATASETS = {RUNS: SCHEMA, TILTED: TILTED_SCHEMA}  # the subfolders with rows, and their columns
PARAMETERS = "parameters.parquet"
NO_ROWS = "no-rows.parquet"  # Polars and DuckDB refuse a folder without any file.
_PART_NAME = re.compile(r"[0-9a-f]{16}-\d{10}-[0-9a-f]{8}\.parquet")
_IGNORED = {WORK, ".DS_Store", ".gitignore", ".gitkeep", "Thumbs.db"}


@dataclass(frozen=True)
class File:
    """A part on disk. It equals an earlier `File` only if it has not been modified since."""

    path: Path
    size: int
    modified: int

    @classmethod
    def at(cls, path: Path) -> "File":
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)

    def open(self) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(self.path))

    def __str__(self) -> str:
        return str(self.path)


class Dataset:
    """One subfolder of parts, such as runs/."""

    def __init__(self, folder: Path, name: str, *, verify: bool) -> None:
        self.name, self.schema, self.path = name, DATASETS[name], folder / name
        # A part is kept here, out of sight, while its labels or columns would mislead readers.
        self.waiting = folder / WORK / f"relabelling-{name}"
        self.parts: dict[File, Part | Unreadable] = {}
        self.other_files: list[str] = []
        self._verify = verify
        self._inventory: Inventory | None = None

    def refresh(self) -> bool:
        """Read the footers of new and modified parts, and return whether anything has changed."""
        before, self.parts = self.parts, {}
        for folder in (self.path, self.waiting):
            for name in sorted(filter(_PART_NAME.fullmatch, _names_in(folder))):
                with suppress(FileNotFoundError):  # Another process has just moved it.
                    file = File.at(folder / name)
                    self.parts[file] = before.get(file) or Part.from_footer(
                        file, verify=self._verify
                    )
        self.other_files = sorted(filter(_misleads_other_readers, _names_in(self.path)))
        if changed := self.parts != before:
            self._inventory = None
        return changed

    @property
    def inventory(self) -> Inventory:
        """All the rows that need not be played again, as of the last `refresh` or `add`."""
        if self._inventory is None:
            self._inventory = Inventory(p for p in self.parts.values() if isinstance(p, Part))
        return self._inventory

    def readable(self) -> Inventory:
        """The rows that any Parquet reader would find. A damaged footer is refused."""
        visible = {file: part for file, part in self.parts.items() if file.path.parent == self.path}
        for file, part in visible.items():
            if part is Unreadable.DAMAGED:
                raise damage_error(file)
        return Inventory(part for part in visible.values() if isinstance(part, Part))

    def new_path(self, first: Piece) -> Path:
        return self.path / f"{first.key}-{first.runs.start:010d}-{os.urandom(4).hex()}.parquet"

    def add(self, path: Path, pieces: Sequence[Piece]) -> None:
        """Record a part that this process has written, so that it need not be read back."""
        file = File.at(path)
        self.parts[file] = Part(file, tuple(pieces), tuple(self.schema.names))
        self._inventory = None


class Folder:
    """A result folder, which need not exist yet. With `verify`, every byte of it is checked."""

    def __init__(self, path: str | os.PathLike[str], *, verify: bool = False) -> None:
        self.shown = expanded(path)  # the path for messages
        with self.explaining_errors("read"):
            self.path = self.shown.absolute()
            if self.path.is_file():
                raise RegretlabError(f"{self.shown} is a file, not a result folder{self._remedy()}")
        self.manifest: Manifest | None = None
        self.manifest_text: bytes | None = None
        self.datasets = {name: Dataset(self.path, name, verify=verify) for name in DATASETS}

    def refresh(self) -> bool:
        """Read the manifest and the footers, and return whether they have changed."""
        with self.explaining_errors("read"):
            text = self._read_manifest()
            if changed := text != self.manifest_text:
                place = self.shown / MANIFEST
                self.manifest = None if text is None else Manifest.loads(text, place)
                self.manifest_text = text
            for dataset in self.datasets.values():
                changed |= dataset.refresh()
        return changed

    @property
    def cells(self) -> tuple[CellRecord, ...]:
        return self.manifest.cells if self.manifest else ()

    @property
    def runs(self) -> Dataset:
        return self.datasets[RUNS]

    @property
    def inventories(self) -> dict[str, Inventory]:
        return {name: dataset.inventory for name, dataset in self.datasets.items()}

    @contextmanager
    def explaining_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RegretlabError(
                f"cannot {action} {self.shown}: {error.strerror or error}. Its results are kept; "
                "fix the cause and run the same command again, or name another folder"
            ) from error

    def _read_manifest(self) -> bytes | None:
        """Return None for a folder that is new or empty, and refuse one with other content."""
        names = _names_in(self.path)
        in_datasets = {name for each in self.datasets.values() for name in _names_in(each.path)}
        # The manifest is read last, since another process may be creating this folder now.
        with suppress(FileNotFoundError):
            return (self.path / MANIFEST).read_bytes()
        if any(map(_PART_NAME.fullmatch, in_datasets)):
            raise RegretlabError(
                f"{self.shown} has rows but no {MANIFEST} to say what they mean; restore it from a "
                "copy, or run the sweep into another folder. Nothing was changed"
            )
        # A first run creates these subfolders before the manifest, and may have been stopped.
        if in_datasets <= {NO_ROWS}:
            names -= self.datasets.keys()
        if WORK in names:
            names -= {INPUTS, PARAMETERS}
        if others := sorted(names - _IGNORED):
            raise RegretlabError(
                f"{self.shown} holds other files ({some(others, 2)}) and no {MANIFEST}, so it is "
                f"not a result folder{self._remedy()}. Nothing was changed"
            )
        return None

    def _remedy(self) -> str:
        """Point to results that lie just above or below this path, or that a sweep file made."""
        places = [*self.shown.parents[:2], Path("results", self.shown.stem)]
        places += sorted(self.shown.glob("*"))
        found = [str(place) for place in places if os.path.exists(place / WORK)]
        return f"; there are results in {some(found)}" if found else "; name another one"


def _misleads_other_readers(name: str) -> bool:
    """pyarrow and pandas read every file in a folder, unless its name starts with . or _."""
    return not (_PART_NAME.fullmatch(name) or name == NO_ROWS or name[0] in "._")


def _names_in(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return set()
