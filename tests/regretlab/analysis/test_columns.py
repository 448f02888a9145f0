"""Parameters as columns, a choice of columns, and the tables for a paper."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import regretlab
from tests.regretlab.sweeps import command, sweep

GAPS = [0.05, 0.1, 0.15, 0.2, 0.3]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    policies = [
        {"name": "ucb1", "alpha": [1, 2]},
        {"name": "round-robin", "label": r"R_R$^+$ & $\alpha|x$"},
    ]
    given = sweep(instances=[{"kind": "bernoulli", "gap": GAPS}], policies=policies)
    return regretlab.run(given, tmp_path_factory.mktemp("columns"))


@pytest.mark.parametrize("reader", ["summary", "slope"])
def test_rows_have_the_parameters_that_vary_whatever_the_filter(results, reader):
    rows = getattr(results, reader)(instance="bernoulli(gap=0.1)")
    assert {(row["gap"], row["name"], row["alpha"]) for row in rows} == {
        (0.1, "ucb1", 1),
        (0.1, "ucb1", 2),
        (0.1, "round-robin", None),
    }
    assert not {"best", "arms", "ties", "kind"} & rows[0].keys()
    assert rows.render().splitlines()[2].split()[:4] == ["instance", "policy", "gap", "alpha"]


def test_a_comparison_has_the_parameters_of_both_policies(results):
    row = results.compare(baseline="ucb1", horizon=100)[0]
    assert (row["gap"], row["alpha"], row["versus_alpha"]) == (0.05, 1, 2)


def clashing(mean, pulls, se=1.0, arms_to_try=2):
    return mean + se * arms_to_try / pulls


def test_a_parameter_never_overwrites_a_result():
    (first, _) = regretlab.run(
        sweep(policies=[{"name": clashing, "se": [3, 4]}], horizons=10)
    ).summary()
    assert first["policy_se"] == 3 and first["se"] < 1


def test_a_key_of_both_an_instance_and_a_policy_goes_to_the_one_that_varies():
    from regretlab.store.manifest import records
    from regretlab.store.parameters import parameters
    from regretlab.sweep.grid import Grid

    def names(sigmas):
        instance = {"kind": "gaussian", "gap": 1, "sigma": [1, 2]}
        given = sweep(instances=[instance], policies=[{"name": "ucb1", "sigma": sigmas}])
        cells = records(Grid(regretlab.Sweep.of(given)).cells())
        return [each.name for each in parameters(cells) if each.key == "sigma"]

    assert names(1) == ["sigma", "policy_sigma"]
    assert names([1, 2]) == ["instance_sigma", "policy_sigma"]


def test_chosen_columns_keep_their_errors_in_every_format(results):
    table = results.slope(columns=["best", "gap", "slope"])
    assert table.render().splitlines()[2].split() == ["best", "gap", "slope", "[95%]", "note"]
    assert table.render("csv").splitlines()[0] == "best,gap,slope,low,high"
    plain = results.summary(columns=["mean", "se"])
    assert plain.render().splitlines()[2].split() == ["mean", "se"]
    with pytest.raises(regretlab.RegretlabError, match="did you mean 'slope'"):
        results.slope(columns="slopes")


def test_the_command_takes_columns_with_commas(results):
    done = command("compare", results.folder, "--columns", "gap,better", "--format", "json")
    assert list(json.loads(done.stdout)[0]) == ["gap", "better"]


def test_the_pivot_of_slopes_has_each_fit_its_mark_and_the_constants(results):
    table, fit = results.slope(pivot=True), results.slope()[0]
    assert [row["policy"] for row in table][-2:] == ["Lai–Robbins", "c*"]
    slope, se = re.fullmatch(r"(.*) ± ([\d.]*)\*.?", table[0][fit["instance"]]).groups()
    assert [float(slope), float(se)] == pytest.approx([fit["slope"], fit["se"]], rel=0.05)
    assert table[-1]["bernoulli(gap=0.1)"] == "10"
    assert table.title.endswith("from T = 10 to 100, on bernoulli")
    assert any(note.startswith("* horizons too short") for note in table.notes)


def test_mathematics_in_labels_is_an_opt_in(results):
    table = results.summary(columns="policy", horizon=10, instance="bernoulli(gap=0.1)")
    assert r"R\_R$^+$ \& $\alpha|x$ \\" in table.render("latex", math=True)
    assert r"R\_R$^+$ \& $\alpha\|x$" in table.render("markdown", math=True)
    assert "$^" not in table.render("latex")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_the_tables_for_a_paper_compile_and_fit_its_page(results, tmp_path):
    def overflows(*tables):
        body = "\n\n".join(table.render("latex", math=True) for table in tables)
        opening = r"\documentclass{article}\usepackage{booktabs}\textwidth=6.75in\parindent=0pt"
        (tmp_path / "t.tex").write_text(rf"{opening}\begin{{document}}{body}\end{{document}}")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-600:]
        return b"Overfull \\hbox" in done.stdout

    assert overflows(results.slope())
    narrow = results.slope(columns=["policy", "gap", "slope", "lai_robbins"])
    assert not overflows(results.slope(pivot=True), results.summary(pivot=True), narrow)


def test_a_table_becomes_a_data_frame_or_says_that_pandas_is_missing(results, monkeypatch):
    assert results.summary().to_pandas().groupby("gap").size().to_dict() == dict.fromkeys(GAPS, 6)
    monkeypatch.setitem(sys.modules, "pandas", None)
    for source in (results, results.summary()):
        with pytest.raises(regretlab.RegretlabError, match="pip install pandas"):
            source.to_pandas()
