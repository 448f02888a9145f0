import io
import math

import matplotlib
import numpy as np
import pytest

import regretlab
from regretlab.figures import style
from regretlab.figures.plot import KINDS
from tests.regretlab.labels import HOSTILE, labelled_sweep
from tests.regretlab.sweeps import parts, sweep

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def results():
    instances = [{"kind": "bernoulli", "gap": [0.2, 0.1], "arms": [2, 3]}]
    return regretlab.run(sweep(instances=instances, horizons=[10, 100, 1000]))


def line(axes, place):
    """The first line in the colour of the policy at this place."""
    return next(each for each in axes.lines if each.get_color() == style.COLOURS[place])


def theory(axes):
    return next(each for each in axes.lines if each.get_color() == "black")


def first_cell(results):
    return results.select(results.cells[0].instance.label, "ucb1")


def test_the_curve_is_the_summary_with_its_band_and_the_theorys_line(results):
    (axes,) = first_cell(results).plot().axes
    rows = first_cell(results).summary()
    assert line(axes, 0).get_xydata() == pytest.approx(
        np.array([[r["horizon"], r["mean"]] for r in rows])
    )
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((rows[0]["low"], rows[-1]["high"]))
    assert theory(axes).get_ydata()[-1] == pytest.approx(2.43064 * math.log(1000), 1e-5)


def test_the_local_slope_joins_neighbouring_horizons(results):
    (axes,) = first_cell(results).plot("slope").axes
    means = [row["mean"] for row in first_cell(results).summary()]
    assert line(axes, 0).get_ydata() == pytest.approx(np.diff(means) / math.log(10))
    assert [each.get_ydata()[-1] for each in axes.lines[-2:]] == pytest.approx([10, 2.43064], 1e-5)


def test_many_horizons_make_few_local_slopes():
    (axes,) = regretlab.run(sweep(horizons=list(range(1, 500)))).plot("slope").axes
    assert 10 <= len(line(axes, 0).get_xdata()) <= 15


def test_the_gap_plot_groups_by_the_other_parameters(results):
    two, three = results.plot("gap").axes
    assert "arms=2" in two.get_title() and "arms=3" in three.get_title()
    assert line(two, 1).get_xydata() == pytest.approx(np.array([[0.1, 50], [0.2, 100]]))


def test_lists_of_means_join_the_gap_plot_where_the_rest_agrees():
    means = [[0.5, 0.4], [0.2, 0.5], [0.9, 0.8], [0.5, 0.5]]
    results = regretlab.run(sweep(instances=[{"kind": "bernoulli", "means": means}]))
    assert [len(line(axes, 0).get_xdata()) for axes in results.plot("gap").axes] == [2, 1]


def test_the_tail_is_the_share_of_runs_that_reach_each_regret():
    results = regretlab.run(sweep(policies=["ucb1"], horizons=1000, tilted_runs=0))
    regret = results.table()["regret"].to_numpy()
    x, share = line(results.plot("tail").axes[0], 0).get_data()
    assert list(x) == sorted(set(regret))
    assert share == pytest.approx([(regret >= each).mean() for each in x])


def test_pulls_are_each_arms_mean(results):
    (axes,) = first_cell(results).plot("pulls").axes
    assert line(axes, 0).get_ydata() == pytest.approx(first_cell(results).summary()[-1]["pulls"])
    assert np.nanmax(theory(axes).get_ydata()) == pytest.approx(12.1532 * math.log(1000), 1e-5)


def test_a_filter_changes_no_colour(results):
    (axes,) = results.select(results.cells[0].instance.label, "round-robin").plot().axes
    assert axes.lines[0].get_color() == style.COLOURS[1]


def test_twelve_policies_differ_in_both_colour_and_marker():
    looks = style.line_styles("abcdefghijkl").values()
    assert len({look["color"] for look in looks}) == len({look["marker"] for look in looks}) == 12


@pytest.mark.parametrize("kind", KINDS)
def test_labels_stay_text(kind):
    figure = regretlab.run(labelled_sweep()).plot(kind)
    figure.savefig(io.BytesIO(), format="svg")
    texts = figure.axes[0].get_xticklabels() if kind == "box" else figure.legends[0].get_texts()
    texts = texts[: len(HOSTILE)]
    unwrapped = ["".join(text.get_text().split()) for text in texts]
    assert unwrapped == ["".join(label.split()) for label in HOSTILE]
    assert not any(text.get_parse_math() for text in [*texts, figure.axes[0].title])


@pytest.mark.parametrize("kind", ["curve", "tail", "pulls"])
def test_one_run_at_one_horizon_with_no_regret_still_draws(kind):
    given = sweep(
        runs=1, horizons=1, policies=["round-robin"], instances=[{"kind": "bernoulli", "gap": 0}]
    )
    assert regretlab.run(given).plot(kind)._repr_png_().startswith(b"\x89PNG")


def test_a_figure_says_when_results_are_incomplete(tmp_path):
    regretlab.run(sweep(runs=32), tmp_path)
    first = parts(tmp_path)
    regretlab.run(sweep(runs=64), tmp_path)
    first[0].unlink()
    assert "incomplete" in regretlab.plot(tmp_path).get_suptitle()


def test_files_are_vectors_with_real_fonts_and_no_setting_is_changed(results, tmp_path):
    fonttype = matplotlib.rcParams["pdf.fonttype"]
    first_cell(results).plot(out=tmp_path / "new" / "a.PDF")
    content = (tmp_path / "new" / "a.PDF").read_bytes()
    assert (
        b"/FontFile2" in content and b"/Type3" not in content and b"/Subtype /Image" not in content
    )
    assert matplotlib.rcParams["pdf.fonttype"] == fonttype


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"kind": "tails"}, "did you mean 'tail'"),
        ({}, {"out": "figure.docx"}, ".pdf, .svg or .png"),
        ({"horizons": 10}, {"kind": "slope"}, "two horizons"),
        ({"per_arm": False}, {"kind": "pulls"}, "per_arm"),
        ({"instances": [{"kind": "bernoulli", "gap": 0}]}, {"kind": "gap"}, "positive gap"),
        ({"instances": [{"kind": "bernoulli", "gap": list(np.arange(61) / 200)}]}, {}, "60 panels"),
    ],
)
def test_what_cannot_be_drawn_is_explained(changes, options, message):
    with pytest.raises(regretlab.RegretlabError, match=message):
        regretlab.run(sweep(**changes)).plot(**options)
