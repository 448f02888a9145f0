"""A folder in format 1, which every later version must open. It is never written again."""

import shutil
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow.parquet as pq
import pytest

import regretlab
from regretlab.store.folder import Folder
from regretlab.store.parts import encode
from tests.regretlab.sweeps import parts, snapshot, sweep


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "copy")


def test_its_rows_and_records_are_read(folder):
    results = regretlab.load(folder)

    def column(name, instance, policy):
        return results.select(instance, policy).table()[name].to_pylist()

    assert (len(results.cells), len(results.table()), results.incomplete) == (9, 128, None)
    assert column("regret", "two", "round-robin") == pytest.approx([0.5] * 8 + [5] * 8 + [5e10] * 8)
    assert column("method", "two", "round-robin")[-1] == "leap"
    assert column("pulls", "table", "round-robin") == [[50, 50]] * 8
    assert column("mistakes", "experts", "halving") == [12] * 8
    assert column("correct", "two", "racing") == [True] * 8
    assert column("means", "drawn", "ucb1") == column("means", "drawn", "bold")
    (cell,) = results.select("two", "bold").cells
    assert cell.policy.parameters["c"] == 1
    assert "c / pulls" in (folder / "inputs" / cell.policy.attachments[0]).read_text()
    assert len(results.summary()) == 16


def test_it_can_be_extended_and_pruned(folder):
    before = parts(folder)
    grown = regretlab.run(sweep(instances=[{"kind": "bernoulli", "gap": 0.1}]), folder)
    assert set(before) < set(parts(folder))
    assert grown.rows == 128 + 256
    pruned = regretlab.drop(folder, policy="bold")
    assert (len(pruned.table()), pruned.incomplete) == (128 + 256 - 32, None)


def test_a_misspelt_parameter_is_refused_though_it_has_no_checksum(folder):
    manifest = folder / "manifest.json"
    manifest.write_bytes(manifest.read_bytes().replace(b'"means"', b'"maens"'))
    with pytest.raises(regretlab.RegretlabError, match=r"manifest\.json is damaged.*maens"):
        regretlab.slope(folder)


def test_optimal_pulls_are_worked_out_without_changing_it(folder):
    before, results = snapshot(folder), regretlab.load(folder)
    for row in results.table().to_pylist():
        means = {"two": [0.9, 0.8], "drawn": row["means"]}.get(row["instance"])
        assert row["optimal_pulls"] == (means and row["pulls"][means.index(max(means))])
    alone = results.select("two", "round-robin", 100).table(["optimal_pulls", "run"])
    assert alone.to_pydict() == {"optimal_pulls": [50] * 8, "run": list(range(8))}
    assert snapshot(folder) == before


def test_once_it_has_grown_every_reader_sees_every_column(folder):
    old = regretlab.load(folder).table()
    grown = regretlab.run(sweep(instances=[{"kind": "bernoulli", "gap": 0.1}]), folder).table()
    assert grown.slice(0, len(old)) == old
    files, total = (
        str(folder / "runs" / "*.parquet"),
        sum(grown["optimal_pulls"].drop_null().to_pylist()),
    )
    for frame in (
        pandas.read_parquet(folder / "runs"),
        polars.read_parquet(files),
        duckdb.read_parquet(files).df(),
        pq.read_table(folder / "runs").to_pandas(),
    ):
        assert list(frame.columns) == grown.column_names
        assert frame["optimal_pulls"].sum() == total


@pytest.mark.parametrize(
    ("arms", "per_arm", "expected"),
    [
        ({"gap": 0.1, "arms": 3}, True, 4),
        ({"gap": 0.0, "arms": 3}, True, 12),
        ({"means": [0.2, 0.7, 0.7]}, True, 8),
        ({"means": [0.2, 0.7, 0.7]}, False, None),
    ],
)
def test_an_older_file_gives_the_optimal_pulls_of_a_new_one(tmp_path, arms, per_arm, expected):
    given = sweep(instances=[{"kind": "bernoulli"} | arms], policies=["round-robin"], horizons=12)
    new = regretlab.run(given | {"per_arm": per_arm}, tmp_path).table()
    assert set(new["optimal_pulls"].to_pylist()) == {expected or 8}
    stored = Folder(tmp_path)
    stored.refresh()
    for file, part in stored.runs.parts.items():
        older = part.columns[: part.columns.index("optimal_pulls")]
        file.path.write_bytes(encode(part.pieces, [part.read(older)]))
    assert set(regretlab.load(tmp_path).table()["optimal_pulls"].to_pylist()) == {expected}
