"""Folders whose files lack the newest columns."""

import itertools
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import polars
import pyarrow.parquet as pq
import pytest

import regretlab
from regretlab.store.folder import DATASETS, NO_ROWS, Folder
from regretlab.store.parts import encode, no_rows
from tests.regretlab.sweeps import ORDER, snapshot, sweep

HERE = Path(__file__).parent


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(HERE / "format-1-0.3.0", tmp_path / "copy")


def cut_columns_from(first, folder):
    """Make the folder look as if this column and the later ones had not been added yet."""
    stored = Folder(folder)
    stored.refresh()
    for dataset in stored.datasets.values():
        kept = dataset.schema.names[: dataset.schema.names.index(first)]
        for file, part in dataset.parts.items():
            rows = part.read(kept)
            file.path.write_bytes(encode(part.pieces, [rows]))
            (dataset.path / NO_ROWS).write_bytes(no_rows(rows.schema))


def test_a_folder_of_0_3_0_opens_whole(folder):
    before, results = snapshot(folder), regretlab.load(folder)
    assert (results.rows, results.tilted().rows, results.incomplete) == (136, 1024, None)
    for name, rows in {"runs": results.table(), "tilted": results.tilted().table()}.items():
        written = pq.read_table(folder / name).sort_by(ORDER)
        assert rows.schema == DATASETS[name]
        assert rows.select(written.column_names).sort_by(ORDER) == written
        assert all(column.null_count == len(rows) for column in rows.columns[written.num_columns :])
    samples = results.select("samples")
    assert samples.cells[0].instance.parameters["names"] == ["old", "new"]
    assert samples.table()["regret"].to_pylist() == [100] * 8
    assert len(results.summary()) == 5
    assert snapshot(folder) == before


def test_columns_that_a_file_lacks_are_null(folder):
    whole = regretlab.load(folder).tilted().table(["run", "regret"])
    cut_columns_from("means", folder)
    tilted = regretlab.load(folder).tilted()
    assert tilted.table(["weight"]).to_pydict() == {"weight": [None] * 1024}
    assert tilted.table(["run", "weight", "regret"]).drop_columns("weight") == whole


class Killed(BaseException):
    pass


@contextmanager
def killed_after(steps):
    """Let the block rename or delete only so many files."""
    allowed = iter(range(steps))

    def limited(change):
        def step(path, *rest, **options):
            if os.path.exists(path) and next(allowed, None) is None:
                raise Killed
            change(path, *rest, **options)

        return step

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(os, "replace", limited(os.replace))
        patch.setattr(Path, "unlink", limited(Path.unlink))
        yield


def rows_for_other_readers(dataset):
    """The count of rows that the manual's calls find, after reading every column."""
    files = str(dataset / "[!.]*.parquet")
    (count,) = {
        len(polars.scan_parquet(files).collect()),
        len(duckdb.read_parquet(files, hive_partitioning=False).fetchall()),
        len(pq.read_table(dataset)),
    }
    return count


@pytest.mark.parametrize("version", ["0.2.0", "0.3.0"])
def test_every_reader_can_read_a_folder_at_every_step_of_its_upgrade(version, folder, tmp_path):
    if version == "0.2.0":
        folder, gone, datasets = HERE / "format-1", {"instance": "experts"}, ["runs"]
    else:
        cut_columns_from("means", folder)
        gone, datasets = {"instance": "samples"}, ["runs", "tilted"]
    expected = regretlab.drop(shutil.copytree(folder, tmp_path / "undisturbed"), **gone)
    for steps in itertools.count():
        out = shutil.copytree(folder, tmp_path / str(steps))
        with killed_after(steps):
            regretlab.drop(out, **gone)
            break
        results = regretlab.load(out)
        counts = {"runs": results.rows, "tilted": results.tilted().rows}
        assert all(rows_for_other_readers(out / name) == counts[name] for name in datasets)
        if len(results.cells) > len(expected.cells):
            results = regretlab.drop(out, **gone)
        assert results.table() == expected.table()
        assert results.tilted().table() == expected.tilted().table()
    assert steps >= 12


def test_new_cells_can_join_an_older_folder(folder):
    cut_columns_from("means", folder)
    old = regretlab.load(folder).table()
    grown = regretlab.run(sweep(instances=[{"kind": "bernoulli", "gap": 0.1}]), folder)
    assert grown.table().slice(0, len(old)) == old
    for name, rows in {"runs": grown.table(), "tilted": grown.tilted().table()}.items():
        assert pq.read_table(folder / name).sort_by(ORDER) == rows.sort_by(ORDER)
        assert rows_for_other_readers(folder / name) == len(rows)
