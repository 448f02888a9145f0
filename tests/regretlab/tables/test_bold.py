"""The best entries of a pivot table."""

import json

import pytest

import regretlab
from regretlab.tables import Table
from tests.regretlab.sweeps import command, sweep

BEST = {"ucb1(alpha=0.5)", "same"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two policies differ only in their random ties, and the others are far worse."""
    folder, same = tmp_path_factory.mktemp("bold"), {"name": "ucb1", "alpha": 0.5}
    policies = ["round-robin", same, same | {"alpha": 0.5001, "label": "same"}, "ucb1"]
    regretlab.run(sweep(policies=policies, horizons=[1000, 3000], runs=256), folder)
    return folder


@pytest.mark.parametrize("read", [regretlab.summary, regretlab.slope])
def test_the_least_entry_is_bold_with_those_that_tie(folder, read):
    bold, plain = (read(folder, pivot=True, bold=on) for on in (True, False))
    assert {row["policy"] for row in bold if row["two"].startswith("**")} == BEST
    unmarked = [row["two"].replace("** ", "**").replace("**", "", 2) for row in bold]
    assert unmarked == [row["two"] for row in plain]
    assert "Bold" in bold.notes[-1]
    with pytest.raises(regretlab.RegretlabError, match="add pivot"):
        read(folder, bold=True)


def test_every_format_has_its_own_bold(folder):
    table = regretlab.summary(folder, pivot=True, bold=True)
    value = table[1]["two"].split("**")[1]
    for format in ("text", "markdown", "csv"):
        assert f"**{value}**" in table.render(format)
    assert json.loads(table.render("json"))[1]["two"].startswith(f"**{value}**")
    assert f"<strong>{value}</strong>" in table._repr_html_()
    latex = command("summary", folder, "--pivot", "--bold", "--format", "latex").stdout
    assert r"$\mathbf{" + value.replace("±", r"\pm") + "}" in latex and "**" not in latex


def test_a_clear_loser_is_not_bold_where_there_are_no_tilted_runs():
    results = regretlab.run(sweep(horizons=3000, tilted_runs=0))
    assert [row["two"][0] == "*" for row in results.summary(pivot=True, bold=True)] == [True, False]


def test_a_policy_on_its_own_is_the_best(folder):
    (row,) = regretlab.summary(folder, pivot=True, bold=True, policy="round-robin")
    assert row["two"].startswith("**150")


def test_stars_in_a_label_are_not_bold():
    table = Table([{"policy": "**a**"}])
    assert "strong" not in table._repr_html_() and "mathbf" not in table.render("latex")
