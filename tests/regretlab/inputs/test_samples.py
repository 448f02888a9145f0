"""Empirical arms, from files and frames as people keep them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import regretlab
from regretlab.catalogue import INSTANCES

Arms = INSTANCES["empirical"]
SAMPLES = {"a": [1.5, -2.0, 30.0], "b": [4.0, 0.25]}
UCB = {"name": "ucb1", "sigma": 10}


def sweep(path, policy=UCB, horizons=100, runs=16, **options):
    arms = {"kind": "empirical", "path": path, **options}
    return {"instances": [arms], "policies": [policy], "horizons": horizons, "runs": runs}


def written(folder, text):
    (folder / "s.csv").write_text(text, encoding="utf-8")
    return folder / "s.csv"


def layout(text):
    return {} if "reward" in text.lower() else {"columns": "all"}


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,4\n-2,0.25\n30,\n",
        "a,b\n1.5,4\n−2,0.25\n30,\n",
        "a,b\n30,0.25\n1.5,4\n-2,\n",
        "Prices\n\na;b\n1,5;4\n-2;0,25\n30;NA\n\n",
        ",a,b\n0,1.5,4\n1,-2,0.25\n2,30,\n",
        ",a,b\n40,1.5,4\n3,-2,0.25\n17,30,\n",
        ",Unnamed: 0,a,b\n0,40,1.5,4\n1,3,-2,0.25\n2,17,30,\n",
        "a,b\n1.5,4\n-2,0.25\n30\n\n",
        "arm,reward\n2,4\n1,1.5\n1.0,-2\n2,0.25\n1,30\n",
        "arm,reward\nb,4\na,1.5\na,-2\nb,0.25\na,30\n",
        "Reward\tuser\tARM\n4\tx\t10\n1.5\ty\t9\n-2\tz\t9\n0.25\tx\t10\n30\tx\t9\n",
    ],
)
def test_every_layout_gives_the_same_arms(tmp_path, text):
    arms = Arms(path=written(tmp_path, text), **layout(text))
    assert arms.means == (29.5 / 3, 2.125)
    assert arms.seeding() == Arms(path=SAMPLES).seeding()


@given(st.lists(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=6), min_size=2, max_size=4))
def test_a_log_and_columns_agree_on_any_finite_values(columns):
    log = pd.DataFrame([(k, x) for k, arm in enumerate(columns) for x in arm])
    from_log = Arms(path=log.set_axis(["arm", "reward"], axis=1))
    frame = pd.DataFrame({f"drug {k}": pd.Series(arm) for k, arm in enumerate(columns)})
    assert from_log.seeding() == Arms(path=frame, columns="all").seeding()
    for arm, mean in zip(columns, from_log.means, strict=True):
        assert min(arm) <= mean <= max(arm) or mean == max(from_log.means)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n8,2\n,3\n4,5\n", r"row 3, .*'a'.* is blank.*remove that sample"),
        ("a,b\n8,2\n3,high\n", r"row 3, .*'b'.* is 'high'.*Correct"),
        ("a,b\n8,2\n3,inf\n", r"row 3, .*'b'.* is 'inf'"),
        ("a,b,c\n8,,2\n7,,3\n", r"'b'.* has no samples; give it at least one"),
        ("1,2\n3,4\n", "row 1, .* set header = 1; .* header = false"),
        ("a,b\n8,2\n3\n4,5\n", "row 3 has 1 cell"),
        ("a,b,c\n8,2,1\n3\n4,5\n", r"row 3, .*'b'.* is blank"),
        ("a,,b\n8,7,2\n3,1,5\n", "column 1 .* has no name"),
        ("group,score\nx,5\nz,3\n", "row 2, column 'group', is 'x'"),
        ("arm,reward\ndrug,1\nDrug,2\nx,3\n", "'drug' and 'Drug', which may be one arm"),
        ("arm,reward\nnew drug,1\nnew\xa0 drug,2\n", "may be one arm"),
        ("arm,reward\ndrug,1\ndrug\u200b,2\n", r"'drug' and 'drug\\u200b'"),
        ("arm,reward\n\xb5g,1\n\u03bcg,2\n", "may be one arm"),
        ("arm,reward\nx,NA\ny,3\nx,1\n", "row 2, column 'reward', is 'NA';.* that row$"),
        ("arm,reward\nx,high\ny,3\nx,1\n", "row 2, column 'reward', is 'high'"),
        ("arm,reward\n" + "x,NA\n" * 60 + "y,3\n", "row 2, column 'reward', is 'NA'"),
        ("arm;reward\n" + "x;NA\n" * 60 + "y;3\n", "row 2, column 'reward', is 'NA'"),
        ("a,b\nNA,NA\n5,3\n", "row 2, column 'a', is blank or missing"),
        ("drug,NA\nplacebo,3\n", "row 1, .* fill in its missing values"),
        ("arm,reward\na,1\nb,2\nTotal,3\n", "'Total' may be a total"),
        ("arm,reward\ndrug,1\ndrug.,2\n", "may be one arm"),
        ("NA,4\n5,3\n", "row 1, column 0 .*, is blank or missing"),
        ("arm,reward\n1.1,5\n1.10,3\n2,4\n", "'1.1' and '1.10', which may be one arm"),
        ("arm,reward\nEU,5\nNA,3\n", "row 3, .* 'NA', which is read as missing"),
        ("a,b\n", "no rows of numbers"),
        ("arm,reward\nx,1\ny,\n", r"row 3, .* is blank"),
        ("arm,reward\nx,1\n,2\n", r"row 3, .* names no arm"),
        ("arm,reward\nx,1\nx,2\n", "1 arm"),
        ('a,b\n"1,200",5\n7,3\n', "thousands or decimals"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, words):
    with pytest.raises(regretlab.RegretlabError, match=words):
        regretlab.run(sweep(written(tmp_path, text), **layout(text)))


RATINGS = "user,item,rating,time\n1,31,2.5,1260759144\n1,29,3,1260759179\n2,31,4.5,1260759182\n"


@pytest.mark.parametrize(
    "text", [RATINGS, "a,b\n8,2\n3,5\n", "arm,clicks\n0,1\n1,0\n", "8,2\n3,5\n"]
)
def test_a_file_or_a_frame_needs_its_layout_stated(tmp_path, text):
    for path in (written(tmp_path, text), pd.read_csv(tmp_path / "s.csv")):
        with pytest.raises(regretlab.RegretlabError, match=r'set log = .* columns = "all"'):
            regretlab.run(sweep(path))


@pytest.mark.parametrize("log", [{"arm": "item", "reward": "Rating"}, {"arm": 1, "reward": 2}])
def test_log_picks_two_columns(tmp_path, log):
    path, out = written(tmp_path, RATINGS), tmp_path / "out"
    (cell,) = regretlab.run(sweep(path, log=log), out).cells
    assert cell.instance.parameters == Arms(path={"29": [3], "31": [2.5, 4.5]}).identity()
    assert {line["reward"] for line in regretlab.trace(out)[:40]} == {2.5, 3, 4.5}


def test_one_name_in_two_unicode_forms_is_one_arm(tmp_path):
    arms = Arms(path=written(tmp_path, "arm,reward\ncaf\xe9,1\ntea,5\ncafe\u0301,3\n"))
    assert (arms.identity()["names"], arms.means) == (["caf\xe9", "tea"], (2, 5))
    assert Arms(path={"cafe\u0301": [1], "tea": [2]}, columns=["tea", "caf\xe9"]).means == (2, 1)


def test_means_that_tie_up_to_rounding_are_both_best():
    samples = {"a": [0.1, 0.5], "b": [0.2, 0.4], "c": [0, 0.1]}
    results = regretlab.run(sweep(samples, "successive-rejects", 1000, 200))
    assert results.summary()[0]["error_rate"] == 0
    assert results.table()["gap"].to_pylist() == pytest.approx([0.25] * 200)
    assert len(set(Arms(path={"a": [-1000.1, 1000.7], "b": [0.3]}).means)) == 1
    assert len(set(Arms(path={"a": [0.3 + 1e-15], "b": [0.3]}).means)) == 2


@given(st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=30), st.integers(0, 12))
def test_decimal_samples_with_one_sum_have_one_mean(units, places):
    moved = [units[0] + 7, units[1] - 7, *units[2:]]
    arms = {k: [float(f"{x}e-{places}") for x in each] for k, each in enumerate([units, moved])}
    assert len(set(Arms(path=arms).means)) == 1


@pytest.mark.parametrize(
    ("text", "columns", "means"),
    [
        ("arm,reward\n1,2\n2,1\n1,0\n2,3\n", None, (1, 2)),
        ("arm,reward\n1,2\n2,1\n1,0\n2,3\n", ["arm", "reward"], (1, 2)),
        ("red,blue\n1,2\n5,0\n", "all", (3, 1)),
        (",red,blue\n0,1,2\n1,5,0\n", "all", (3, 1)),
        ("seed,reward\n1,2\n2,0\n3,1\n", ["seed", "reward"], (2, 1)),
    ],
)
def test_small_whole_numbers_are_samples(tmp_path, text, columns, means):
    assert Arms(path=written(tmp_path, text), columns=columns).means == means


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"path": pd.DataFrame({"arm": [1, 2], "reward": [5, 3]}).set_index("arm")}, "reset_index"),
        ({"path": SAMPLES, "log": {}, "columns": "all"}, "not both"),
        ({"path": SAMPLES, "log": {"arm": "a", "reward": "c"}}, "no column 'c'"),
        ({"path": SAMPLES, "log": {"arm": 0, "reward": 0}}, "picked twice"),
        ({"path": SAMPLES, "log": {"arms": "a"}}, "log.arms .* not known"),
        ({"path": SAMPLES, "columns": "a"}, "columns = 'a': it should be a list"),
        ({"path": [[1, 2], [3]]}, "different lengths; .* a dict"),
        ({"path": SAMPLES, "means": [1, 2]}, "give the means; remove means"),
    ],
)
def test_a_fault_in_python_has_its_remedy(given, words):
    with pytest.raises(regretlab.RegretlabError, match=words):
        regretlab.run(sweep(None) | {"instances": [{"kind": "empirical"} | given]})


def test_each_pull_draws_evenly_from_its_own_arm():
    rows = regretlab.run(sweep(SAMPLES, "round-robin", 2, 30_000)).table()
    for paid, samples in zip(
        np.array(rows["rewards"].to_pylist()).T, SAMPLES.values(), strict=True
    ):
        values, counts = np.unique(paid, return_counts=True)
        assert values.tolist() == sorted(samples)
        assert stats.chisquare(counts).pvalue > 1e-4


def test_only_samples_in_the_unit_interval_come_with_a_model():
    regretlab.run(sweep({"a": [0.0, 1.0], "b": [0.3]}, "kl-ucb"))
    with pytest.raises(regretlab.RegretlabError, match="give the policy one"):
        regretlab.run(sweep(SAMPLES, "kl-ucb"))
    with pytest.raises(regretlab.RegretlabError, match="bernoulli"):
        regretlab.run(sweep(SAMPLES, {"name": "kl-ucb", "family": "bernoulli"}))


def test_a_folder_keeps_the_samples_and_nothing_else_of_the_file(tmp_path):
    path = written(tmp_path, "arm,reward,patient\nx,1,Secret\ny,5,Secret\nx,3,Secret\n")
    regretlab.run(sweep(path), tmp_path / "out")
    path.unlink()
    assert {line["reward"] for line in regretlab.trace(tmp_path / "out")[:40]} == {1, 3, 5}
    (kept,) = (tmp_path / "out" / "inputs").iterdir()
    assert list(pd.read_parquet(kept)) == ["arm", "reward"]


def test_a_pickle_is_the_same_instance():
    arms = Arms(path=SAMPLES)
    assert pickle.loads(pickle.dumps(arms)).identity() == arms.identity()
