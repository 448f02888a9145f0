import os
import resource
import stat

import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.common.paths import expanded, output_file
from tests.regretlab.sweeps import command, snapshot, sweep

NOT_UTF_8 = os.fsdecode(b"caf\xe9")


@pytest.mark.parametrize("path", [None, 3, b"out", ["out"]])
def test_what_is_not_a_path_is_refused(path):
    with pytest.raises(RegretlabError, match="is not a path"):
        expanded(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("x" * 300, "too long"),
        ("new/" + "é" * 130, "too long"),
        ("x/" * 3000, "too long"),
        (NOT_UTF_8, "not UTF-8"),
        ("a\0b", "null character"),
    ],
    ids=["name", "bytes", "path", "encoding", "null"],
)
def test_an_impossible_name_is_refused_wherever_a_path_is_taken(name, message, tmp_path):
    path, results = tmp_path / name, regretlab.run(sweep())
    for use in (
        lambda: regretlab.run(sweep(), path),
        lambda: regretlab.plan(sweep(), path),
        lambda: regretlab.run(path),
        lambda: regretlab.run(sweep(instances=[{"kind": "table", "path": path}])),
        lambda: regretlab.load(path),
        lambda: regretlab.drop(path, policy="ucb1"),
        lambda: results.report(path / "report.html"),
    ):
        with pytest.raises(RegretlabError, match=message):
            use()
    assert not snapshot(tmp_path)


def test_the_current_folder_may_have_any_name(tmp_path, monkeypatch):
    (tmp_path / NOT_UTF_8).mkdir()
    monkeypatch.chdir(tmp_path / NOT_UTF_8)
    regretlab.run(sweep(), "out")
    assert len(regretlab.load("out").table()) == 256


@pytest.mark.parametrize(("verb", "name"), [("plot", "f.pdf"), ("report", "r.html")])
def test_a_full_disk_leaves_the_previous_file(verb, name, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    regretlab.run(sweep(horizons=10, policies=["ucb1"]), tmp_path)
    (tmp_path / name).write_text("previous")
    before = snapshot(tmp_path)
    done = command(verb, tmp_path, "--out", tmp_path / name, preexec_fn=limit_file_size)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("error: cannot write")
    assert snapshot(tmp_path) == before


def test_an_interruption_leaves_the_previous_file(tmp_path):
    (tmp_path / "f.txt").write_text("previous")
    with pytest.raises(KeyboardInterrupt), output_file(tmp_path / "f.txt") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert snapshot(tmp_path) == {tmp_path / "f.txt": b"previous"}


def test_a_replaced_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    file, link = tmp_path / "f.txt", tmp_path / "link.svg"
    file.touch(0o600)
    link.symlink_to(file)
    with output_file(link) as draft:
        assert draft.suffix == ".svg"
        draft.write_text("new")
    assert link.is_symlink() and file.read_text() == "new"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.html")
    # A reader that does not block cannot hang the test if nothing is written.
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with output_file(pipe) as path:
            assert path == pipe
            path.write_text("page")
        received = reader.read()
    assert received == "page" and pipe.is_fifo()
