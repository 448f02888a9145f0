import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regretlab.catalogue.user_tables import AdviceTable, RewardTable
from regretlab.errors import RegretlabError
from regretlab.inputs import delimited, raw

REWARDS = np.array([[0.5, 0.25], [0.0, 0.07], [1.0, 0.3]])
MASKED = np.ma.masked_equal(REWARDS, 0.07)
CLEAN = "red,blue\n0.5,0.25\n0,0.07\n1,0.3\n"


@pytest.fixture
def read(tmp_path):
    def read(content, kind=RewardTable, saved_as="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(content.encode(saved_as))
        return kind.model_validate({"path": "t.csv", **options}, context={"folder": tmp_path})

    return read


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " ").replace(".", ","),
        "Clicks, by day, in 2024\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        '"red" "blue"\n"1" 0.5 0.25\n"2" 0 0.07\n"3" 1 0.3\n',
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Clicks in 2024,\n,\n" + CLEAN,
        "2024\n\n" + CLEAN,
        "\nred , blue\n\n0.5, 0.25\n  \n0,0.07\n,\n1,0.3\n,,,\n\n",
        'red,blue\n"0,5",25%\n0,7 %\n1,3e-1',
        ",red,blue\n0,0.5,0.25\n1,0,0.07\n2,1,0.3\n",
        "day,red,blue\n1 Jan 2024,0.5,0.25\n2 Jan 2024,0,0.07\n3 Jan 2024,1,0.3\n",
        "red,Round,blue\n0.5,10,0.25\n0,20,0.07\n1,30,0.3\n",
    ],
)
def test_a_table_as_people_save_it_is_the_clean_table(read, content):
    table = read(content)
    assert table.identity() == read(CLEAN).identity()
    assert table.identity()["names"] == ["red", "blue"]
    assert (table.rounds.values == REWARDS).all()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\n\na,b\n0.5,0.5\n \n\n0.1,\n", {}, "row 7, column 'b', is blank"),
        ("a,b\n,0.5\n0.1,0.2\n0.1,0.2\n", {}, "row 2, column 'a', is blank"),
        ("0.1,\n0.1,0.2\n0.1,0.2\n", {}, r"row 1, column 1 \(counted from 0\), is blank"),
        ("a,b\n5,7\n0.1,0.2\n", {}, "row 2, column 'a', is '5'"),
        ("a,b\n0.5,0.5\n0.1,-0.2\n", {}, "row 3, column 'b', is '-0.2'"),
        ("a,b\n0.5,0.5\nNaN,0.2\n", {}, "row 3, column 'a', is 'NaN'"),
        ("a,b\n0.5,0.5\n0.1\n", {}, "row 3 has 1 cell"),
        ("a,b\nn/a,n/a\n0.1,0.2\n", {}, "row 2, column 'a', is 'n/a'"),
        ("u,v\na,b\n0.1,0.2\n", {}, "row 2, column 'u', is 'a'.* set header = 2"),
        ("0,1\n0.1,0.2\n", {}, "set header = 1; .* header = false"),
        ("a,b\n0,1,0,1\n0,0,1,0\n", {}, "column 2 .* has no name"),
        ("round,a,b\n0,0.1,0.2\n1,0.3,0.4\n", {}, "'round' may number the rounds"),
        ("t,a,b\n1,0,1\n2,1,0\n3,1,1\nMean,0.6,0.6\n", {}, "row 5, column 't', is 'Mean'"),
        ("0.1,0.2,\n" * 60 + "0.1,0.2,0.3\n", {}, "row 61, column 2 .* starts blank"),
        ("round,a\n1,0,1\n2,1,0\n3,1,1\n", {}, "column 2 .* has no name"),
        ("Arm,reward\n0,1\n1,1\n0,0\n", {}, "'Arm' suggests a log of pulls"),
        ("a,b,outcome\n0,1,1\n1,1,0\n", {}, "advice-table"),
        ("a\n0.5\n", {}, "it has 1 arm"),
        ("a,b\n", {}, "no rows of numbers"),
        (CLEAN, {"columns": ["red", "bleu"]}, "did you mean 'blue'"),
        (CLEAN, {"columns": ["red", 0]}, "picked twice"),
        (CLEAN, {"columns": [0, 2]}, "no column 2"),
        (CLEAN, {"saved_as": "utf-16"}, "set encoding"),
        (CLEAN, {"path": "other.csv"}, "there is no file"),
        (CLEAN, {"path": "t.xlsx"}, "save its sheet or table as CSV"),
        (CLEAN, {"path": "."}, "cannot be read"),
        ("", {"path": np.array([[0.5, 0.5], [0.5, 1.5]])}, "row 2, column 1 .*, is '1.5'"),
        ("NA,NA\n0.1,0.2\n0.3,0.4\n", {}, "row 1, .* fill in its missing values"),
        ("a,b\n0.5,0.5\n0_1,0.2\n", {}, "row 3, column 'a', is '0_1'"),
        ("", {"path": MASKED}, "row 2, column 1 .*, is masked"),
        ("", {"path": list(MASKED)}, "row 2, column 1 .*, is masked"),
        ("", {"path": MASKED.astype(str)}, "row 2, column 1 .*, is 'masked'"),
        ("", {"path": MASKED.astype(object)}, "row 2, column 1 .*, is 'masked'"),
        ("", {"path": MASKED > 0.1, "kind": AdviceTable}, "row 2, column 1 .*, is masked"),
        ("", {"path": MASKED.view("f8,f8")[:, 0]}, "row 2, column 'f1', is blank"),
        ("", {"path": pd.DataFrame(MASKED, dtype="Float64")}, "row 2, column '1', is blank"),
        ("", {"path": [[0.5, 0.5], [0.5, None]]}, "row 2, column 1 .*, is 'None'"),
        ("", {"path": REWARDS + 0j}, "complex128 values"),
        ("", {"path": np.eye(2).astype("m8")}, "timedelta64 values"),
        (
            "",
            {"path": pl.DataFrame(np.eye(2, dtype=int).astype("m8[ms]")), "columns": [0, 1]},
            "row 1, column 'column_0'",
        ),
        ("", {"path": pd.DataFrame(REWARDS + 0j)}, "cannot be read"),
        ("", {"path": pd.DataFrame(REWARDS).astype("Sparse")}, "cannot be read"),
        ("", {"path": REWARDS, "header": 1}, "header applies only to CSV"),
        ("", {"path": pd.DataFrame(REWARDS), "header": False}, "header applies only to CSV"),
        ("", {"path": range(10**10)}, "give a file, an array"),
        ("", {"path": np.zeros(5)}, r"shape \(5,\)"),
        (
            "",
            {"path": pl.DataFrame({"a": [0.1, None], "b": [0, 1]})},
            "row 2, column 'a', is blank",
        ),
        ("a,b\nyes,no\n", {"kind": AdviceTable}, "no column is named outcome"),
        ("a,outcome\nyes,no\n0.5,no\n", {"kind": AdviceTable}, "row 3, column 'a', is '0.5'"),
    ],
)
def test_a_bad_or_ambiguous_table_is_refused_with_the_place(read, content, options, message):
    with pytest.raises(RegretlabError, match=message):
        read(content, **options)


def test_settings_settle_what_is_ambiguous(read):
    assert read("0,1\n0.1,0.2\n", header=False).last_round == 2
    assert read("0,1\n0.1,0.2\n", header=1).last_round == 1
    assert read("x,y\n" + CLEAN, header=2).rounds.names == ("red", "blue")
    assert read(CLEAN.replace(",", ":"), delimiter=":").size == 2
    for encoding in ("utf-16", "cp1252"):
        table = read(CLEAN.replace("red", "rosé"), saved_as=encoding, encoding=encoding)
        assert table.rounds.names == ("rosé", "blue")


def test_columns_are_picked_by_name_or_number_in_the_order_given(read):
    for columns in (["BLUE", "red"], [1, 0]):
        assert (read(CLEAN, columns=columns).rounds.values == REWARDS[:, ::-1]).all()


def test_every_format_gives_the_same_values(read, tmp_path):
    frame = pd.DataFrame(REWARDS, columns=["red", "blue"], index=[0.1, 0.2, 0.3])
    frame.assign(when=pd.date_range("2024-01-01", periods=3)).to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", np.asfortranarray(REWARDS))
    sources = [tmp_path / "t.parquet", tmp_path / "t.npy", frame, pl.DataFrame(REWARDS)]
    sources += [REWARDS, REWARDS.tolist(), REWARDS.astype(str), frame.to_records(index=False)]
    sources += [np.ma.asarray(REWARDS), REWARDS.astype(">f8").view(">f8,>f8")[:, 0]]
    sources += [frame.astype("category"), frame.astype("Float64"), REWARDS.astype(bytes)]
    for source in sources:
        assert RewardTable(path=source).rounds.digest == read(CLEAN).rounds.digest
    assert read(CLEAN.replace("0.07", "0.08")).identity() != read(CLEAN).identity()


def test_a_mask_on_a_column_that_is_not_played_is_harmless():
    table = RewardTable(path=np.ma.hstack([REWARDS, MASKED]), columns=[0, 1])
    assert table.rounds.digest == RewardTable(path=REWARDS).rounds.digest


@pytest.mark.parametrize("option", [{"header": 2}, {"delimiter": ";"}, {"encoding": "cp1252"}])
def test_an_option_for_csv_is_refused_for_other_files(option, tmp_path):
    np.save(tmp_path / "t.npy", REWARDS)
    pd.DataFrame(REWARDS).to_parquet(tmp_path / "t.parquet")
    for name in ("t.npy", "t.parquet"):
        with pytest.raises(RegretlabError, match=f"{next(iter(option))} applies only to CSV"):
            RewardTable(path=tmp_path / name, **option)


def test_advice_puts_the_outcome_last(read):
    expected = [[1, 0, 1], [0, 1, 0]]
    table = read("Forecasts\n1;Outcome;2\nYes;TRUE;NO\nn;0;y\n", AdviceTable)
    assert (table.size, table.rounds.values.tolist()) == (2, expected)
    named = read("a,rain,b\n1,1,0\n0,0,1\n", AdviceTable, outcome="rain")
    assert named.rounds.values.tolist() == expected
    assert AdviceTable(path=np.array(expected, bool)).rounds.values.tolist() == expected


def test_a_horizon_past_the_last_row_is_refused(read):
    assert read(CLEAN).refusal([3]) is None
    assert "it has 3 rounds" in read(CLEAN).refusal([2, 4])


def test_rows_keep_their_numbers_from_chunk_to_chunk(read, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_BYTES", 64)
    with pytest.raises(RegretlabError, match="row 302, column 'a'"):
        read("a,b\n" + "0.5,0.5\n \n\n" * 100 + "2,0\n")


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(raw, "MAX_CELLS", 5)
    for source in ("t.csv", REWARDS):
        with pytest.raises(RegretlabError, match="limit of 5 cells"):
            read(CLEAN, path=source)


def test_a_pickled_table_needs_no_file(read, tmp_path):
    table = read(CLEAN)
    (tmp_path / "t.csv").unlink()
    copy = pickle.loads(pickle.dumps(table))
    assert copy == table
    assert (copy.rounds.values == REWARDS).all()


def test_a_table_is_held_once(tmp_path):
    array = np.random.default_rng(0).random((40_000, 50))
    np.save(tmp_path / "t.npy", array)
    tracemalloc.start()
    table = RewardTable(path=tmp_path / "t.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * array.nbytes
    assert RewardTable(path=tmp_path / "t.npy", losses=True).rounds.values is table.rounds.values
    assert RewardTable(path=array).rounds.values is array
    assert len(pickle.dumps(RewardTable(path=array))) < 1.1 * array.nbytes


@given(
    rows=st.lists(st.tuples(*[st.floats(0, 1)] * 3), min_size=1, max_size=60),
    style=st.sampled_from([",.", ";,", ";.", "\t,", "|."]),
    header=st.booleans(),
)
def test_any_rewards_come_back_exactly(tmp_path_factory, rows, style, header):
    delimiter, point = style
    lines = [delimiter.join(map(repr, row)).replace(".", point) for row in rows]
    file = tmp_path_factory.mktemp("table") / "t.csv"
    file.write_text("\n".join([delimiter.join("abc")] * header + lines))
    assert RewardTable(path=file).rounds.values.tolist() == list(map(list, rows))


def test_an_archive_is_not_blamed_on_its_encoding(tmp_path):
    np.savez(tmp_path / "t.npz", REWARDS)
    with pytest.raises(RegretlabError, match="save its sheet or table as CSV"):
        RewardTable.model_validate({"path": "t.npz"}, context={"folder": tmp_path})
