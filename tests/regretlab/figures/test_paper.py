"""What a paper needs: theory that leaves the data alone, legible text, and the author's style."""

import io
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import regretlab
from regretlab.figures.theory import add_lines
from tests.regretlab.figures.test_parameters import lines
from tests.regretlab.sweeps import sweep

pytestmark = pytest.mark.filterwarnings("error")

ASYMPTOTE = "Lai–Robbins asymptote"
SEPARATE_RUNS = "separate runs, each tuned to its horizon"
GAPS = [0.005, 0.02, 0.1, 0.25]


@pytest.fixture(scope="module")
def results():
    given = {"instances": [{"kind": "bernoulli", "gap": GAPS}], "horizons": [100, 1000, 5000]}
    return regretlab.run(sweep(**given, policies=["thompson", "ucb1", "round-robin"]))


def keys(figure):
    return [" ".join(text.get_text().split()) for text in figure.legends[0].get_texts()]


def named(axes):
    return {line.get_label(): line for line in axes.lines}


def black(axes):
    return [line for line in axes.lines if line.get_color() == "black"]


def test_the_data_set_the_axes_and_theory_can_be_turned_off(results):
    shown, bare = (results.plot("gap", policy="thompson", theory=on) for on in (True, False))
    assert shown.axes[0].get_ylim() == pytest.approx(bare.axes[0].get_ylim())
    assert ASYMPTOTE in keys(shown) and ASYMPTOTE not in keys(bare) and not black(bare.axes[0])


def test_no_asymptote_is_drawn_above_the_worst_regret(results):
    (line,) = black(results.plot("gap").axes[0])
    # With d about 2·Δ², ln T/d is more than T = 5,000 pulls for Δ below 0.029.
    assert np.isnan(line.get_ydata()).tolist() == [True, True, False, False]
    for kind in ("curve", "slope", "pulls"):
        assert not black(results.plot(kind, instance="bernoulli(gap=0.005)").axes[0])


@pytest.mark.parametrize(
    ("heights", "limits", "in_sight"),
    [([5, 11], (0, 11.4), True), ([5, 50], (0, 10), True), ([20, 50], (0, 10), False)],
)
def test_an_axis_stretches_only_for_a_line_nearby(heights, limits, in_sight):
    axes = Figure().add_subplot(ylim=(0, 10))
    assert (
        list(add_lines(axes, [("a", Line2D([0, 1], np.array(heights, float)))])) == ["a"] * in_sight
    )
    assert axes.get_ylim() == pytest.approx(limits)


def test_a_note_names_a_line_that_is_out_of_sight(results):
    far = results.plot(instance="bernoulli(gap=0.1)", policy="thompson", horizon=[1000, 5000])
    assert ASYMPTOTE not in keys(far)
    assert f"Outside the axes: {ASYMPTOTE}" in " ".join(far.get_suptitle().split())


def test_the_first_policy_is_on_top_unless_another_is_highlighted(results):
    def from_the_top(figure):
        drawn = named(figure.axes[0])
        return sorted(lines(figure.axes[0]), key=lambda name: -drawn[name].get_zorder())

    assert from_the_top(results.plot("gap")) == ["thompson", "ucb1", "round-robin"]
    figure = results.plot("gap", highlight="ucb1")
    assert from_the_top(figure) == ["ucb1", "thompson", "round-robin"]
    ours, other = (named(figure.axes[0])[name] for name in ("ucb1", "thompson"))
    assert ours.get_linewidth() > other.get_linewidth() and other.get_alpha() < 1
    with pytest.raises(regretlab.RegretlabError, match="did you mean 'ucb1'"):
        results.plot(highlight="ucb")


def test_highlighting_a_label_reaches_the_line_that_joins_its_variants():
    policies = [{"name": "ucb1", "alpha": [1, 2], "label": label} for label in "AB"]
    drawn = named(regretlab.run(sweep(policies=policies)).plot(x="alpha", highlight="B").axes[0])
    assert (drawn["A"].get_alpha(), drawn["B"].get_alpha()) == (0.45, None)


def test_the_users_settings_win_and_none_is_left_changed(results):
    mine = {"font.size": 13, "legend.fontsize": 11, "lines.linewidth": 3}
    with matplotlib.rc_context(mine | {"axes.prop_cycle": matplotlib.cycler(color=["red", "tan"])}):
        figure = results.plot("gap")
    figure.savefig(io.BytesIO())
    (axes,) = figure.axes
    texts = [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.get_xticklabels()]
    assert {text.get_size() for text in [*texts, *axes.get_yticklabels()]} == {13}
    assert {text.get_size() for text in figure.legends[0].get_texts()} == {11}
    drawn = [named(axes)[name] for name in lines(axes)]
    assert [(each.get_color(), each.get_linewidth()) for each in drawn] == [
        *(("red", 3), ("tan", 3), ("red", 3))
    ]
    assert results.plot("gap").axes[0].title.get_size() < 10 == matplotlib.rcParams["font.size"]


def test_ten_points_are_honoured_though_they_are_matplotlibs_default(results):
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        (unset,) = results.plot("gap").axes
        matplotlib.rcParams["font.size"] = 10
        assert unset.title.get_size() < results.plot("gap").axes[0].title.get_size() == 10
        assert unset.lines[0].get_color() == "#0072B2"


@pytest.mark.parametrize("label", ["policy", "explore-then-commit"])
def test_a_legend_of_eight_policies_leaves_a_column_to_the_data(label):
    policies = [
        *({"name": "ucb1", "alpha": n, "label": f"policy {n}"} for n in range(6)),
        {"name": "ucb1", "alpha": [10, 11], "label": label},
    ]
    figure = regretlab.run(sweep(policies=policies, horizons=[100, 1000, 5000])).plot(width=3.25)
    figure.draw_without_rendering()
    box = figure.legends[0].get_window_extent()
    assert len(keys(figure)) >= 9
    assert box.height < figure.bbox.height / 4 and 0 <= box.x0 < box.x1 <= figure.bbox.width


@pytest.mark.parametrize("size", [None, 12])
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_ticks_never_run_together(results, scale, size):
    three = [f"bernoulli(gap={gap})" for gap in GAPS[1:]]
    with matplotlib.rc_context({"font.size": size} if size else {}):
        figure = results.plot(instance=three, width=6.75, xscale=scale)
    figure.draw_without_rendering()
    for axes in figure.axes:
        boxes = [text.get_window_extent() for text in axes.get_xticklabels()]
        assert len(boxes) > 1
        assert all(left.x1 + 3 < right.x0 for left, right in pairwise(boxes))


@pytest.mark.parametrize("kind", ["curve", "slope"])
def test_separate_runs_look_different_and_the_legend_says_so(kind):
    given = sweep(policies=["ucb1"], horizons=[10, 100, 1000])
    tuned = regretlab.run(given | {"instances": [{"kind": "bernoulli", "gap_scale": 0.5}]})
    figures = [each.plot(kind, notes=False) for each in (regretlab.run(given), tuned)]
    assert [SEPARATE_RUNS in keys(figure) for figure in figures] == [False, True]
    one_run, separate = (named(figure.axes[0])["ucb1"] for figure in figures)
    assert (one_run.get_linestyle(), separate.get_markerfacecolor()) == ("-", "white")
    assert separate.get_linestyle() != "-" and one_run.get_markerfacecolor() != "white"
    assert SEPARATE_RUNS not in keys(tuned.plot(horizon=1000))
