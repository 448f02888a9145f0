"""Figures with a parameter on the x axis."""

import io

import numpy as np
import pytest

import regretlab
from tests.regretlab.sweeps import command, sweep

pytestmark = pytest.mark.filterwarnings("error")

ALPHAS = [0.5, 2, 8]


@pytest.fixture(scope="module")
def grid():
    instances = [{"kind": "bernoulli", "gap": [0.4, 0.1, 0.2], "arms": [2, 4]}]
    return regretlab.run(sweep(instances=instances, horizons=[10, 100, 1000]))


def variants(*policies, **changes):
    return regretlab.run(sweep(policies=list(policies), **changes))


def lines(axes):
    """The points of each line of results, by its name."""
    named = (line for line in axes.lines if not line.get_label().startswith("_"))
    return {line.get_label(): line.get_xydata() for line in named}


def titles(figure):
    return [" ".join(axes.get_title().split()) for axes in figure.axes]


def test_an_instance_parameter_has_a_panel_for_each_value_of_the_others(grid):
    figure = grid.plot(x="arms")
    assert titles(figure)[1] == "bernoulli, gap=0.1, T = 1000"
    assert len(figure.axes) == 3
    assert lines(figure.axes[1])["round-robin"] == pytest.approx(np.array([[2, 50], [4, 75]]))


def test_the_slope_against_complexity_is_the_table_beside_the_theory(grid):
    two_arms = grid.select([cell.instance.label for cell in grid.cells if cell.arms == 2], "ucb1")
    (axes,) = two_arms.plot(x="complexity", y="slope", start=10).axes
    rows = sorted(two_arms.slope(start=10), key=lambda row: row["complexity"])
    assert lines(axes)["ucb1"].tolist() == [[row["complexity"], row["slope"]] for row in rows]
    limit, bound = axes.lines[-2:]
    assert list(limit.get_ydata()) == pytest.approx([2 / 0.4, 2 / 0.2, 2 / 0.1])
    assert list(bound.get_ydata()) == [row["lai_robbins"] for row in rows]
    assert "Horizons too short" in axes.figure.get_suptitle()


def test_points_are_not_joined_where_two_parameters_change_the_complexity(grid):
    (axes,) = grid.plot(x="complexity").axes
    assert len(lines(axes)["ucb1"]) == 6 and axes.lines[0].get_linestyle() == "None"


def test_lists_of_means_of_several_lengths_make_one_line():
    means = [[0.5, 0.4], [0.5, 0.4, 0.3]]
    figure = regretlab.run(sweep(instances=[{"kind": "bernoulli", "means": means}])).plot(x="arms")
    assert list(lines(figure.axes[0])["ucb1"][:, 0]) == [2, 3]
    assert "also differ in means" in figure.get_suptitle()


def test_a_delay_of_zero_is_a_value_like_any_other():
    instances = [{"kind": "bernoulli", "gap": 0.2, "delay": [0, 5, 10]}]
    results = regretlab.run(sweep(instances=instances, policies=["round-robin"]))
    (axes,) = results.plot(x="delay").axes
    assert list(lines(axes)["round-robin"][:, 0]) == [0, 5, 10]
    assert [row["delay"] for row in results.summary(horizon=10)] == [0, 5, 10]


def test_a_label_of_instances_titles_their_panel():
    instances = [{"kind": "bernoulli", "gap": [0.1, 0.2], "arms": [2, 3], "label": "Mine"}]
    figure = regretlab.run(sweep(instances=instances)).plot(x="gap")
    assert titles(figure) == ["Mine, arms=2, T = 100", "Mine, arms=3, T = 100"]


@pytest.mark.parametrize(
    ("policies", "names"),
    [
        ([{"alpha": ALPHAS}], ["ucb1"]),
        ([{"alpha": ALPHAS, "label": "Ours"}], ["Ours"]),
        ([{"alpha": a, "label": f"number {a}"} for a in ALPHAS], ["ucb1"]),
        ([{"alpha": ALPHAS, "ties": "first"}], ["ucb1(ties=first)"]),
        (
            [{"alpha": ALPHAS, "ties": ["first", "random"], "label": "Ours"}],
            ["Ours (ties=first)", "Ours (ties=random)"],
        ),
        ([{"alpha": ALPHAS, "label": label} for label in "AB"], ["A", "B"]),
    ],
)
def test_variants_of_a_policy_are_one_line(policies, names):
    results = variants(*({"name": "ucb1"} | policy for policy in policies))
    drawn = lines(results.plot(x="alpha").axes[0])
    assert list(drawn) == names
    assert all(list(points[:, 0]) == ALPHAS for points in drawn.values())
    means = sorted(row["mean"] for row in results.summary(horizon=100))
    assert sorted(y for points in drawn.values() for _, y in points) == pytest.approx(means)


def bonus(mean, pulls, c=1.0):
    return mean + c / pulls


def test_each_policy_has_its_own_parameter_and_one_without_is_level():
    results = variants(
        {"name": "ucb1", "alpha": ALPHAS},
        {"name": bonus, "c": [1, 3, 9]},
        "round-robin",
        horizons=100,
    )
    for figure in (results.plot(x=["alpha", "c"]), results.plot()):
        drawn = lines(figure.axes[0])
        assert list(drawn["bonus(c=x)"][:, 0]) == [1, 3, 9]
        assert list(drawn["ucb1(alpha=x)"][:, 0]) == ALPHAS
        assert drawn["round-robin"] == pytest.approx(np.array([[0.5, 5], [9, 5]]))
    assert len(lines(results.plot(x="horizon").axes[0])) == 7


def test_many_policies_without_the_parameter_are_left_out_and_named():
    results = variants({"name": "ucb1", "alpha": ALPHAS}, {"name": bonus, "c": list(range(7))})
    figure = results.plot(x="alpha")
    assert list(lines(figure.axes[0])) == ["ucb1"]
    assert "for lack of alpha or the horizon shown: bonus(c=0)" in " ".join(
        figure.get_suptitle().split()
    )


def test_a_variant_that_leaves_the_parameter_unset_is_level():
    drawn = lines(variants({"name": "ucb1", "sigma": [0.1, 1]}, "ucb1").plot(x="sigma").axes[0])
    assert list(drawn) == ["ucb1(sigma=x)", "ucb1"]


def test_a_parameter_that_is_no_number_names_the_ticks():
    figure = variants({"name": "ucb1", "ties": ["first", "random"]}).plot(x="ties", quantiles=0.5)
    figure.savefig(io.BytesIO())
    assert [text.get_text() for text in figure.axes[0].get_xticklabels()] == ["first", "random"]


@pytest.mark.parametrize(
    ("alphas", "scale"),
    [([1, 2, 3, 4, 5], "linear"), ([0.01, 0.1, 1], "log"), ([0, 0.01, 0.1, 1], "symlog")],
)
def test_the_scale_follows_the_spacing_and_hides_no_point(alphas, scale):
    (axes,) = variants({"name": "ucb1", "alpha": alphas}).plot(x="alpha").axes
    assert axes.get_xscale() == scale and axes.get_xlim()[0] < alphas[0]


def test_the_error_rate_and_the_samples_are_the_summarys():
    policy = {"name": "uniform-sampling", "epsilon": 0.09, "delta": [0.1, 0.9]}
    results = variants(policy, method="auto", horizons=10**6, runs=4096)
    for y, key in {"error": "error_rate", "samples": "samples", None: "samples"}.items():
        (points,) = lines(results.plot(x="delta", y=y).axes[0]).values()
        assert list(points[:, 1]) == pytest.approx([row[key] for row in results.summary()])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "gaps"}, "did you mean 'gap'"),
        ({"x": ["gap", "alpha"]}, "only parameters of policies"),
        ({"x": ["horizon", "alpha"]}, "only parameters of policies"),
        ({"x": "alpha", "policy": "round-robin"}, "no policy here has a value of alpha"),
        ({"x": "gap", "y": "error"}, "needs a best-arm policy"),
        ({"x": "gap", "y": "slope", "horizon": 10}, "two horizons"),
        ({"x": "gap", "y": "slope", "start": 1000}, "start at an earlier horizon"),
        ({"x": "ties", "xscale": "log"}, "needs numbers"),
        ({"y": "rewards"}, "did you mean 'reward'"),
        ({"start": 10}, "needs y = slope"),
        ({"kind": "tail", "x": "gap"}, "takes no x"),
        ({"kind": "slope", "y": "reward"}, "takes no y"),
        ({"y": "optimal", "quantiles": [0.1, 0.9]}, "of regret or samples"),
        ({"quantiles": [5, 95]}, "less than or equal to 1"),
        ({"kind": "box", "quantiles": 0.5}, "two whiskers"),
        ({"yscale": "logarithmic"}, "'linear' or 'log'"),
        ({"ax": "left"}, "Matplotlib Axes"),
    ],
)
def test_what_cannot_be_drawn_is_explained(grid, options, message):
    with pytest.raises(regretlab.RegretlabError, match=message):
        grid.plot(**options)


def test_the_command_names_the_file_after_what_it_draws(tmp_path):
    regretlab.run(sweep(policies=[{"name": "ucb1", "alpha": ALPHAS}]), tmp_path)
    options = "--x alpha --y regret --quantiles 0.1,0.9 --yscale log --width 3 --math"
    assert command("plot", tmp_path, *options.split()).returncode == 0
    assert (tmp_path / "curve-regret-alpha.pdf").exists()
    refused = command("plot", tmp_path, "--quantiles", "low,high")
    assert refused.returncode and "Traceback" not in refused.stderr
