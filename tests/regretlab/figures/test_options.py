"""Metrics against the horizon, quantiles, boxes, scales, the user's axes and mathematics."""

import io
import math

import numpy as np
import pytest
from matplotlib.figure import Figure

import regretlab
from regretlab.games.lookup import expected_best_mean
from tests.regretlab.figures.test_parameters import lines
from tests.regretlab.labels import labelled_sweep
from tests.regretlab.sweeps import command, sweep

pytestmark = pytest.mark.filterwarnings("error")

HORIZONS = [1, 2, 5, 10, 100]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Its horizons were added in two steps, so its blocks do not line up."""
    folder = tmp_path_factory.mktemp("options")
    regretlab.run(sweep(horizons=HORIZONS[:3], runs=32), folder)
    return regretlab.run(sweep(horizons=HORIZONS), folder)


def column(results, name):
    values = np.array(results.select(policy="ucb1").table(name)[name].to_pylist())
    return values.reshape(len(HORIZONS), 64, -1)


def test_the_share_and_the_reward_are_those_since_the_previous_horizon(results):
    totals = {
        "optimal": column(results, "pulls")[..., 0],
        "reward": column(results, "rewards").sum(2),
    }
    for y, total in totals.items():
        expected = np.diff(total.mean(axis=1), prepend=0) / np.diff(HORIZONS, prepend=0)
        assert lines(results.plot(y=y).axes[0])["ucb1"][:, 1] == pytest.approx(expected)


def test_against_a_parameter_all_rounds_count(results):
    (point,) = lines(results.plot(x="alpha", y="optimal").axes[0])["ucb1"]
    assert point[1] == pytest.approx(column(results, "pulls")[-1, :, 0].mean() / 100)


def test_each_horizon_of_a_tuned_cell_counts_all_its_rounds():
    tuned = regretlab.run(sweep(instances=[{"kind": "bernoulli", "gap_scale": 0.5}]))
    figure = tuned.plot(y="optimal", policy="ucb1")
    shares = [row["pulls"][0] / row["horizon"] for row in tuned.summary(policy="ucb1")]
    assert lines(figure.axes[0])["ucb1"][:, 1] == pytest.approx(shares)
    assert "a run of its own" in figure.get_suptitle()


def test_the_notes_can_be_left_off():
    tuned = regretlab.run(sweep(instances=[{"kind": "bernoulli", "gap_scale": 0.5}]))
    shown, bare = (tuned.plot(y="optimal", notes=notes) for notes in (True, False))
    assert "a run of its own" in shown.get_suptitle()
    assert not bare.get_suptitle()


def test_without_stored_rewards_the_reward_comes_from_the_regret():
    figure = regretlab.run(sweep(per_arm=False)).plot(y="reward")
    assert lines(figure.axes[0])["round-robin"][:, 1] == pytest.approx([0.45, 0.45])


@pytest.mark.parametrize(
    ("instance", "best"),
    [
        ({"kind": "bernoulli", "random": {"low": 0.2, "high": 0.7}, "arms": 4}, 0.6),
        ({"kind": "gaussian", "random": {"mean": 1, "sd": 2}}, 1 + 2 / math.sqrt(math.pi)),
    ],
)
def test_the_expected_best_of_random_means(instance, best):
    from regretlab.store.manifest import records
    from regretlab.sweep.grid import Grid

    cell = records(Grid(regretlab.Sweep.of(sweep(instances=[instance]))).cells())[0]
    assert expected_best_mean(cell) == pytest.approx(best, abs=1e-6)


def test_the_error_rate_of_a_fixed_budget_is_drawn_against_the_budget():
    results = regretlab.run(sweep(policies=["sequential-halving"], method="auto"))
    (points,) = lines(results.plot(y="error").axes[0]).values()
    rates = [row["error_rate"] for row in results.summary()]
    assert list(points[:, 1]) == pytest.approx(rates) and rates[0] > 0


def test_quantile_bands_are_numpys_quantiles(results):
    (axes,) = results.plot(policy="ucb1", quantiles=[0.9, 0.1, 0.5]).axes
    expected = np.quantile(column(results, "regret")[..., 0], [0.1, 0.9, 0.5], axis=1)
    assert np.array([line.get_ydata() for line in axes.lines[1:4]]) == pytest.approx(expected)
    assert "10% to 90% of runs" in [text.get_text() for text in axes.figure.legends[0].get_texts()]


def test_a_box_has_the_quartiles_the_chosen_whiskers_and_the_mean(results):
    (axes,) = results.plot("box", policy="ucb1", quantiles=[0, 1]).axes
    regret = column(results, "regret")[-1, :, 0]
    box = axes.patches[0].get_path().vertices[:, 1]
    assert [box.min(), box.max()] == pytest.approx(np.quantile(regret, [0.25, 0.75]))
    heights = np.concatenate([line.get_ydata() for line in axes.lines])
    assert [heights.min(), heights.max()] == [regret.min(), regret.max()]
    assert heights[-1] == pytest.approx(results.summary(policy="ucb1")[-1]["mean"])


def test_a_figure_or_report_of_plain_averages_says_so(results, tmp_path):
    figure = results.plot(plain=True)
    assert lines(figure.axes[0])["ucb1"][:, 1] == pytest.approx(
        column(results, "regret").mean((1, 2))
    )
    assert "plain averages" in figure.get_suptitle()
    assert "plain averages" not in results.plot().get_suptitle()
    for name, out in {"plot": tmp_path / "a.svg", "report": tmp_path / "a.html"}.items():
        assert (
            command(name, results.folder, "--plain", "--horizon", 100, "--out", out).returncode == 0
        )
        assert "plain averages" in out.read_text(encoding="utf-8")
    assert "--kind tail --plain" in out.read_text(encoding="utf-8")


def test_evenly_spaced_horizons_get_linear_axes(results):
    (axes,) = regretlab.run(sweep(horizons=list(range(1, 200)))).plot().axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("linear", "linear")
    assert results.plot().axes[0].get_xscale() == "log"


@pytest.mark.parametrize("kind", ["curve", "slope", "tail"])
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_the_user_chooses_the_scales(results, kind, scale):
    figure = results.plot(kind, xscale=scale, yscale=scale)
    figure.savefig(io.BytesIO(), format="svg")
    assert (figure.axes[0].get_xscale(), figure.axes[0].get_yscale()) == (scale, scale)


def test_a_logarithmic_axis_says_when_it_hides_points(results):
    assert "at 0 or below" in results.plot(yscale="log").get_suptitle()


def test_a_figure_is_drawn_into_the_users_axes_and_nowhere_else(results, tmp_path):
    figure = Figure(figsize=(7, 3))
    left, right = figure.subplots(1, 2)
    assert results.plot(ax=right, out=tmp_path / "mine.pdf") is figure
    assert list(lines(right)) == ["ucb1", "round-robin"] and right.get_legend()
    assert not left.lines and not figure.legends and list(figure.get_size_inches()) == [7, 3]
    assert b"/Type3" not in (tmp_path / "mine.pdf").read_bytes()


def test_each_panel_needs_axes_of_its_own():
    two = regretlab.run(labelled_sweep())
    axes = Figure().subplots(2, 1, squeeze=False)
    two.plot(ax=axes)
    axes[0, 0].legend()  # The labels stay text in a legend that the user makes.
    axes[0, 0].figure.savefig(io.BytesIO())
    assert all(each.lines for each in axes.flat)
    with pytest.raises(regretlab.RegretlabError, match="has 2 panels"):
        two.plot(ax=axes[0, 0])


def test_a_narrow_figure_stacks_its_panels():
    figure = regretlab.run(labelled_sweep()).plot(width=3.25)
    assert figure.get_figwidth() == 3.25 and figure.axes[0].get_gridspec().get_geometry() == (2, 1)


@pytest.mark.parametrize("kind", ["curve", "box"])
def test_mathematics_is_typeset_only_on_request(kind):
    results = regretlab.run(labelled_sweep(["KL-UCB$^+$", r"$\alpha = 2$"]))
    for math_on in (False, True):
        figure = results.plot(kind, math=math_on)
        figure.savefig(io.BytesIO())
        names = figure.axes[0].get_xticklabels() if kind == "box" else figure.legends[0].get_texts()
        assert [text.get_parse_math() for text in (*names[:2], figure.axes[0].title)] == [
            math_on
        ] * 3
    with pytest.raises(regretlab.RegretlabError, match="cannot typeset"):
        regretlab.run(labelled_sweep([r"$\frac$"])).plot(kind, math=True)
