"""Which rows the parts hold for each cell, and which are missing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from regretlab.store.manifest import CellRecord
from regretlab.store.parts import Part, Piece


class StoredPiece(NamedTuple):
    piece: Piece
    part: Part
    first_row: int  # within the part


class MissingRows(NamedTuple):
    runs: range
    horizons: tuple[int, ...]


class Inventory:
    """An index of pieces by the key of their cell. A row that is stored twice counts once."""

    def __init__(self, parts: Iterable[Part]) -> None:
        found = defaultdict(list)
        for part in parts:
            for stored in _pieces_in(part):
                found[stored.piece.key].append(stored)
        self._by_key = {key: list(_without_repeats(pieces)) for key, pieces in found.items()}

    def of(self, key: str) -> Sequence[StoredPiece]:
        """A cell's pieces, ordered by first run and then by first horizon."""
        return self._by_key.get(key, ())

    def within(self, part: Part) -> list[StoredPiece]:
        """A part's pieces, without those that repeat other rows."""
        return [stored for stored in _pieces_in(part) if stored in self._counted]

    @cached_property
    def _counted(self) -> set[StoredPiece]:
        return {stored for pieces in self._by_key.values() for stored in pieces}

    def run_counts(self, key: str) -> dict[int, int]:
        """For each horizon of a cell, one more than the number of its last stored run."""
        stops = {stored.piece.horizons: stored.piece.runs.stop for stored in self.of(key)}
        return {
            horizon: stops[horizons]
            for horizons in sorted(stops, key=stops.__getitem__)
            for horizon in horizons
        }

    def old_labels_note(self, cells: Iterable[CellRecord]) -> str | None:
        """A file has old labels if it was restored from a backup, or if 0.2.0 was interrupted."""
        if all(each.piece.labels == cell.labels for cell in cells for each in self.of(cell.key)):
            return None
        return (
            "A renaming is incomplete: some files in runs/ have old labels, which regretlab "
            "corrects but other readers do not. Run the sweep again to finish it."
        )

    def missing(
        self, key: str, horizons: Sequence[int], wanted: Sequence[range]
    ) -> list[MissingRows]:
        """The rows that a cell lacks, given the runs that are wanted at each of its horizons."""
        # Walk through the run numbers at which a wanted or a stored range starts or stops. At each
        # horizon, the balance is 1 while the runs are wanted and not stored.
        changes: dict[int, list[tuple[Sequence[int], int]]] = defaultdict(list)
        horizons_of = defaultdict(list)
        for horizon, runs in zip(horizons, wanted, strict=True):
            horizons_of[runs].append(horizon)
        for runs, group in horizons_of.items():
            changes[runs.start].append((group, 1))
            changes[runs.stop].append((group, -1))
        for piece, _, _ in self.of(key):
            changes[piece.runs.start].append((piece.horizons, -1))
            changes[piece.runs.stop].append((piece.horizons, 1))

        missing: list[MissingRows] = []
        balance: dict[int, int] = defaultdict(int)
        for start, stop in pairwise(sorted(changes)):
            for changed, change in changes[start]:
                for horizon in changed:
                    balance[horizon] += change
            lacking = tuple(horizon for horizon in horizons if balance[horizon] > 0)
            if missing and missing[-1].runs.stop == start and missing[-1].horizons == lacking:
                missing[-1] = MissingRows(range(missing[-1].runs.start, stop), lacking)
            elif lacking:
                missing.append(MissingRows(range(start, stop), lacking))
        return missing


def _pieces_in(part: Part) -> Iterator[StoredPiece]:
    first_row = 0
    for piece in part.pieces:
        yield StoredPiece(piece, part, first_row)
        first_row += piece.rows


def _without_repeats(pieces: list[StoredPiece]) -> Iterator[StoredPiece]:
    """Skip the pieces that repeat earlier rows, as a file restored from a backup can."""
    next_run: dict[int, int] = {}
    for stored in sorted(pieces, key=lambda each: (each.piece.runs.start, each.piece.horizons[0])):
        runs, horizons = stored.piece.runs, stored.piece.horizons
        if all(next_run.get(horizon, 0) <= runs.start for horizon in horizons):
            next_run.update(dict.fromkeys(horizons, runs.stop))
            yield stored
