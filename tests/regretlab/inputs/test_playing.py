from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regretlab
from regretlab.catalogue.user_tables import RewardTable
from regretlab.errors import RegretlabError
from regretlab.store.folder import Folder
from regretlab.store.locking import WriterId
from regretlab.store.writing import writing
from tests.regretlab.sweeps import wait_until

FRAME = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=["a", "b", "c"])


def run(instance, out=None):
    sweep = {"runs": 8, "policies": ["exp3"], "instances": [instance | {"label": "mine"}]}
    return regretlab.run(sweep, out, quiet=True)


@pytest.fixture
def sources(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", sep=";", decimal=",")
    FRAME.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", FRAME)
    return [*(tmp_path / f"t.{end}" for end in ("csv", "parquet", "npy")), FRAME, FRAME.to_numpy()]


def test_every_source_gives_the_same_rows(sources):
    first, *others = (run({"kind": "table", "path": source}).table() for source in sources)
    assert first["horizon"].to_pylist() == [40] * 8
    assert all(first == other for other in others)


def test_a_result_folder_can_play_its_table_again(sources, tmp_path):
    for number, source in enumerate(sources):
        instance = {"kind": "table", "path": source, "columns": [2, 1], "losses": True}
        results = run(instance, tmp_path / str(number))
        record = results.cells[0].instance
        item = {"kind": "table"} | RewardTable.replayed(record.parameters, *record.attachments)
        assert run(item | {"path": results.folder / item["path"]}).table() == results.table()


def test_a_changed_table_is_not_resumed(tmp_path):
    instance = {"kind": "table", "path": tmp_path / "t.csv"}
    FRAME.to_csv(instance["path"])
    run(instance, tmp_path / "out")
    (FRAME / 2).to_csv(instance["path"])
    with pytest.raises(RegretlabError, match="the table of 'mine' has changed"):
        run(instance, tmp_path / "out")


def test_running_again_replaces_a_wrong_copy_from_an_earlier_version(sources, tmp_path):
    out, instance = tmp_path / "out", {"kind": "table", "path": sources[0]}
    sweep = {"runs": 8, "policies": ["exp3", "ucb1"], "instances": [instance]}
    (name,) = regretlab.run(sweep, out).cells[0].instance.attachments
    (out / "inputs" / name).rename(out / "inputs/table-old.csv").write_text("edited")
    manifest = out / "manifest.json"
    manifest.write_bytes(manifest.read_bytes().replace(name.encode(), b"table-old.csv"))
    regretlab.run(sweep | {"policies": ["exp3"]}, out)
    assert {cell.instance.attachments for cell in regretlab.load(out).cells} == {(name,)}
    assert (out / "inputs" / name).read_bytes() == sources[0].read_bytes()


def test_variants_of_one_file_share_one_copy(sources, tmp_path):
    variants = [{"columns": ["a", "b"]}, {"columns": ["c", "a"]}, {"losses": True}, {"header": 1}]
    instances = [{"kind": "table", "path": sources[0], **variant} for variant in variants]
    regretlab.run({"runs": 8, "policies": ["exp3"], "instances": instances}, tmp_path / "out")
    (copy,) = (tmp_path / "out/inputs").iterdir()
    assert copy.read_bytes() == sources[0].read_bytes()


def test_a_table_that_is_edited_during_the_wait_is_kept_as_it_was_played(sources, tmp_path):
    instance, out = {"kind": "table", "path": sources[0]}, tmp_path / "out"
    original, expected = sources[0].read_bytes(), run(instance).table()
    with ThreadPoolExecutor() as pool:
        with writing(Folder(out), WriterId(), print) as other:
            other.admit_other_shards()
            waiting = pool.submit(run, instance, out)
            wait_until(lambda: waiting.done() or any(out.glob("inputs/*")))
            (FRAME / 2).to_csv(sources[0])
        assert waiting.result().table() == expected
    (copy,) = (out / "inputs").iterdir()
    assert copy.read_bytes() == original


@pytest.mark.parametrize("change", [Path.unlink, (FRAME / 2).to_csv])
def test_a_table_that_changes_before_it_is_copied_is_refused(change, sources, tmp_path):
    inputs = RewardTable(path=sources[0]).attachments()
    change(sources[0])
    with (
        pytest.raises(RegretlabError, match=r"t\.csv changed"),
        writing(Folder(tmp_path / "out"), WriterId(), print, inputs),
    ):
        pass
    assert not list(tmp_path.glob("out/inputs/*"))
    assert run({"kind": "table", "path": FRAME}, tmp_path / "out").rows == 8


def test_numpys_header_may_end_in_a_word_for_yes(tmp_path):
    np.savetxt(file := tmp_path / "t.csv", np.eye(3, 2) / 2, header="x,y", delimiter=",")
    given = {"instances": [{"kind": "table", "path": file}], "policies": ["ucb1"], "runs": 4}
    assert regretlab.run(given).cells[0].horizons == (3,)
