"""Damage, interruptions and other programs' files in a result folder."""

import errno
import fcntl
import itertools
import os
import re
import resource
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.store.rows import SCHEMA
from tests.regretlab.sweeps import (
    ORDER,
    TWO_ARMS,
    command,
    parts,
    snapshot,
    stored,
    sweep,
    undisturbed,
    write_sweep,
)


@pytest.fixture
def folder(tmp_path):
    regretlab.run(sweep(), tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize(
    "damage",
    [
        os.unlink,
        lambda part: os.truncate(part, 0),
        lambda part: os.truncate(part, part.stat().st_size // 2),
        lambda part: os.truncate(part, part.stat().st_size - 1),
        lambda part: part.write_bytes(bytes(part.stat().st_size)),
    ],
)
def test_a_lost_part_is_reported_and_recomputed(damage, folder):
    damage(parts(folder)[0])
    assert "128 of 256 rows are missing" in regretlab.load(folder).incomplete
    regretlab.run(sweep(), folder)
    assert stored(folder) == undisturbed(sweep())


def test_a_changed_byte_is_never_read_as_a_result(folder):
    part = parts(folder)[0]
    column = pq.read_metadata(part).row_group(0).column(SCHEMA.names.index("regret"))
    start = column.dictionary_page_offset or column.data_page_offset
    content = bytearray(part.read_bytes())
    content[start + column.total_compressed_size - 1] ^= 1
    part.write_bytes(content)
    with pytest.raises(RegretlabError, match=f"{part.name} is damaged"):
        regretlab.load(folder).table()
    regretlab.run(sweep(), folder)
    assert stored(folder) == undisturbed(sweep())


def test_rows_that_are_there_twice_count_once_and_are_set_aside(folder):
    part = parts(folder)[0]
    shutil.copy(part, part.with_name(part.name[:-16] + "00000000.parquet"))
    assert regretlab.load(folder).rows == 256
    regretlab.run(sweep(), folder)
    assert stored(folder) == undisturbed(sweep())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"seed": 0', '"seed": "x"'), "is damaged"),
        (lambda text: text.replace('"per_arm"', '"per_arms"'), "'per_arm' is missing"),
        (lambda text: text.replace('"seed"', '"sead": 1, "seed"'), "'sead' is not a known key"),
        (lambda text: text.replace('"alpha"', '"alpah"'), "of 'ucb1' have been edited"),
        (lambda text: text.replace("0.4", "0.3"), "of 'two' have been edited"),
        (lambda text: text.replace('"kind"', '"knid"'), "'kind' is missing"),
        (lambda text: text.replace("    10,", "    1000,"), "horizons do not rise"),
        (lambda text: text.replace("[]", '["../x.py"]'), "'attachments' has a wrong value"),
        (lambda text: re.sub('"key": ".*"', '"key": "0"', text), "the same key"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade regretlab"),
        (lambda text: None, "no manifest.json.*restore it"),
    ],
)
def test_a_folder_without_a_valid_manifest_is_not_touched(change, message, folder):
    manifest = folder / "manifest.json"
    text = change(manifest.read_text(encoding="utf-8"))
    manifest.unlink()
    if text is not None:
        manifest.write_text(text, encoding="utf-8")
    before = snapshot(folder)
    for use in (
        lambda: regretlab.load(folder),
        lambda: regretlab.run(sweep(), folder, replace=True),
        lambda: regretlab.drop(folder, policy="ucb1"),
    ):
        with pytest.raises(RegretlabError, match=message):
            use()
    assert snapshot(folder) == before


def test_someone_elses_folder_or_file_is_not_touched(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(RegretlabError, match=r"holds other files \(thesis.tex\)"):
        regretlab.run(sweep(), tmp_path, replace=True)
    with pytest.raises(RegretlabError, match="is a file, not a result folder"):
        regretlab.run(sweep(), tmp_path / "thesis.tex")
    assert snapshot(tmp_path) == {tmp_path / "thesis.tex": b"mine"}


@pytest.mark.parametrize("near", ["results", "results/s/runs", "results/s/manifest.json", "s.toml"])
def test_a_path_near_the_results_points_to_them(near, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    regretlab.run(write_sweep(Path("s.toml")), "results/s")
    with pytest.raises(RegretlabError, match=r"there are results in results/s(\. |$)"):
        regretlab.load(near)


def test_another_file_among_the_parts_is_left_alone(folder, capsys):
    (folder / "runs/mine.parquet").write_text("mine")
    regretlab.run(sweep(seed=1), folder, replace=True)
    assert (folder / "runs/mine.parquet").read_text() == "mine"
    assert "mine.parquet" in capsys.readouterr().err


@contextmanager
def unprivileged():
    """Root can write anywhere."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_a_read_only_folder_can_be_read_but_not_extended():
    expected = undisturbed(sweep(runs=96))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        regretlab.run(sweep(), folder)
        subprocess.run(["chmod", "-R", "a=rX", folder], check=True)
        with unprivileged():
            assert len(regretlab.load(folder).table()) == 256
            with pytest.raises(RegretlabError, match=r"cannot write to .*Permission denied"):
                regretlab.run(sweep(runs=96), folder)
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
        regretlab.run(sweep(runs=96), folder)
        assert stored(folder) == expected


def test_a_disk_that_fills_up_loses_nothing(tmp_path):
    file, out = write_sweep(tmp_path / "s.toml", runs=20_000), tmp_path / "out"
    regretlab.run(file, out, runs=64)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    done = command("run", file, "--out", out, preexec_fn=limit_file_size)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("error: cannot write to")
    assert len(stored(out)) >= 256
    regretlab.run(file, out)
    assert stored(out) == undisturbed(file)


class Killed(BaseException):
    pass


@contextmanager
def killed_after(renames):
    """Stop the block at the first rename beyond this many."""
    allowed, rename = iter(range(renames)), os.replace

    def limited(*paths):
        if next(allowed, None) is None:
            raise Killed
        rename(*paths)

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(os, "replace", limited)
        yield


CHANGED = sweep(
    policies=[{"name": "ucb1", "alpha": 1, "label": "ucb1"}, {"name": "round-robin", "label": "r"}]
)


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (lambda out: regretlab.run(CHANGED, out, replace=True), CHANGED),
        (lambda out: regretlab.drop(out, policy="ucb1"), sweep(policies="round-robin")),
    ],
    ids=["replace", "drop"],
)
def test_a_change_can_be_interrupted_before_any_rename(change, outcome, tmp_path):
    expected = undisturbed(outcome)
    for allowed in itertools.count():
        out = tmp_path / str(allowed)
        regretlab.run(sweep(), out)

        with killed_after(allowed):
            change(out)
            break
        assert len(stored(out)) == regretlab.load(out).rows
        change(out)
        assert stored(out) == expected
    assert allowed >= 3


def test_an_interrupted_swap_of_labels_never_mixes_their_rows(tmp_path, monkeypatch):
    def labelled(first, second):
        policies = [{"name": "ucb1", "label": first}, {"name": "round-robin", "label": second}]
        return sweep(policies=policies, instances=[TWO_ARMS, {"kind": "bernoulli", "gap": 0.3}])

    regretlab.run(labelled("a", "b"), tmp_path / "before")
    expected = undisturbed(labelled("b", "a"))
    monkeypatch.delattr("regretlab.running.bundles.play")
    for allowed in itertools.count():
        out = shutil.copytree(tmp_path / "before", tmp_path / str(allowed))

        with killed_after(allowed):
            regretlab.run(labelled("b", "a"), out)
            break
        results = regretlab.load(out)
        assert results.table().sort_by(ORDER) == stored(out)
        assert bool(results.incomplete) == (
            results.rows + results.tilted().rows < len(expected) + 4 * 64
        )
        regretlab.run(labelled("b", "a"), out)
        assert stored(out) == expected
    assert allowed >= 9


def test_a_file_with_old_labels_is_reported_until_it_is_relabelled(folder):
    backup = {part: part.read_bytes() for part in parts(folder)}
    renamed = sweep(instances=[TWO_ARMS | {"label": "pair"}])
    regretlab.run(renamed, folder)
    for part, content in backup.items():
        part.write_bytes(content)
    results = regretlab.load(folder)
    assert results.table().sort_by(ORDER) == undisturbed(renamed)
    assert "old labels" in results.incomplete
    assert regretlab.run(renamed, folder).incomplete is None
    assert stored(folder) == undisturbed(renamed)


def test_every_rename_is_followed_by_a_sync_of_its_folders(folder, monkeypatch):
    unsynced, synced, rename, fsync = set(), set(), os.replace, os.fsync

    def recording_rename(source, target):
        if Path(target).name == "manifest.json":
            assert not unsynced and os.stat(source).st_ino in synced
        rename(source, target)
        unsynced.add(Path(target).parent.stat().st_ino)

    def recording_fsync(descriptor):
        fsync(descriptor)
        synced.add(os.fstat(descriptor).st_ino)
        unsynced.discard(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "replace", recording_rename)
    monkeypatch.setattr(os, "fsync", recording_fsync)
    regretlab.run(CHANGED, folder, replace=True)
    assert not unsynced
    regretlab.run(CHANGED | {"runs": 96}, folder)
    assert not unsynced
    assert {path.stat().st_ino for path in (folder, folder / "runs", folder / "removed")} <= synced


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_disk_without_locks_is_refused_and_not_left_blocked(code, tmp_path, monkeypatch):
    def flock(*arguments):
        raise OSError(code, os.strerror(code))

    with (
        monkeypatch.context() as patch,
        pytest.raises(RegretlabError, match="no working file lock"),
    ):
        patch.setattr(fcntl, "flock", flock)
        regretlab.run(sweep(), tmp_path)
    assert not parts(tmp_path)
    assert regretlab.run(sweep(), tmp_path).rows == 256


def read_by_others(runs):
    """Run the calls that the manual gives for pyarrow, pandas, Polars and DuckDB."""
    manual = (Path(__file__).parents[3] / "docs/results.md").read_text(encoding="utf-8")
    libraries = {"pyarrow": pa, "pandas": pd, "polars": pl, "duckdb": duckdb}
    calls = re.findall(r"^rows = (.*)", manual.replace("first/runs", str(runs)), re.MULTILINE)
    arrow, frame, lazy, relation = (eval(call, libraries) for call in calls)
    return [arrow, pa.table(frame), lazy.collect().to_arrow(), pa.table(relation)]


def test_other_tools_ignore_hidden_files_and_the_names_of_parent_folders(tmp_path):
    out = tmp_path / "horizon=1000" / "gamma=2"
    regretlab.run(sweep(), out)
    for name in (".DS_Store", f"._{parts(out)[0].name}"):
        (out / "runs" / name).write_bytes(b"Not Parquet, but longer than a footer")
    for table in read_by_others(out / "runs"):
        assert table.column_names == SCHEMA.names
        assert sorted(table["horizon"].to_pylist()) == [10] * 128 + [100] * 128


def test_other_tools_read_the_rows_with_their_types(folder):
    runs = folder / "runs"
    assert pq.read_table(runs).schema == SCHEMA
    frame = pd.read_parquet(runs)
    assert (len(frame), frame["run"].dtype, frame["regret"].dtype) == (256, "int64", "float64")
    types = pl.read_parquet(runs).schema
    assert (types["policy"], types["pulls"]) == (pl.String, pl.List(pl.Int64))
    query = (
        f"select typeof(horizon), typeof(rewards), count(*) from '{runs}/*.parquet' group by all"
    )
    assert duckdb.sql(query).fetchall() == [("BIGINT", "DOUBLE[]", 256)]


def test_other_tools_read_a_folder_before_its_first_row_and_after_its_last(tmp_path, monkeypatch):
    def shapes():
        return [(len(table), table.column_names) for table in read_by_others(tmp_path / "runs")]

    def killed(task, control):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr("regretlab.running.bundles.play", killed)
        regretlab.run(sweep(), tmp_path)
    assert shapes() == [(0, SCHEMA.names)] * 4
    regretlab.run(sweep(), tmp_path)
    assert shapes() == [(256, SCHEMA.names)] * 4
    regretlab.drop(tmp_path, instance="two")
    assert shapes() == [(0, SCHEMA.names)] * 4


@pytest.mark.parametrize("lost", ["runs/no-rows.parquet", "manifest.json"])
def test_an_interrupted_first_run_is_finished_silently(lost, folder, capsys):
    for path in (*folder.glob("*/*-*-*.parquet"), folder / lost):
        path.unlink()
    (folder / "runs/no-rows.parquet").write_bytes(b"")
    regretlab.run(sweep(), folder)
    assert stored(folder) == undisturbed(sweep())
    assert not capsys.readouterr().err


@pytest.mark.parametrize("arms", [3, 1001])
def test_other_tools_read_lists_that_fill_many_pages(arms, tmp_path):
    instances = [{"kind": kind, "gap": 0.1, "arms": arms} for kind in ("bernoulli", "gaussian")]
    given = sweep(runs=300_000 // arms, horizons=3 * arms, policies="ucb1", instances=instances)
    rows = regretlab.run(given, tmp_path).table().sort_by([("instance", "ascending")])
    for table in read_by_others(tmp_path / "runs"):
        table = table.sort_by([("instance", "ascending"), ("run", "ascending")])
        for name in ("pulls", "rewards"):
            assert table[name].cast(rows[name].type) == rows[name]
