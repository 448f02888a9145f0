"""Choosing between linear and logarithmic axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator, MaxNLocator, NullLocator

from regretlab.figures import style
from regretlab.figures.text import width_of

GAP = 4  # the least points between the labels of two ticks


class Uncrowded(Locator):
    """The x ticks of another locator, thinned out when they are drawn until their labels fit."""

    def __init__(self, locator: Locator) -> None:
        self._locator = locator

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        ticks = np.array([tick for tick in self._locator() if low <= tick <= high])
        font = axis.majorTicks[0].label1.get_fontproperties()
        labels = axis.get_major_formatter().format_ticks(ticks)
        halves = np.array([width_of(label, font, True) for label in labels]) / 2 + GAP / 2
        pixels = axis.axes.get_xaxis_transform().transform(np.c_[ticks, ticks])[:, 0]
        places, step = np.abs(pixels - pixels[:1]) * 72 / axis.axes.figure.dpi, 1
        while ((places + halves)[::step][:-1] > (places - halves)[::step][1:]).any():
            step += 1
        return ticks[::step]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self._locator.nonsingular(v0, v1)


def scale_to_spacing(axes: Axes, values: Sequence[float]) -> None:
    """Give the x axis the scale on which the swept values are spread more evenly."""
    x = np.unique(np.array(values, dtype=float))
    positive = x[x > 0]
    span = positive[-1] / positive[0] if len(positive) else 1
    # Two values are spread equally on both scales.
    geometric = span >= 4 and _widest_step(np.log(positive)) < _widest_step(positive) + 1e-9
    if geometric and x[0] > 0:
        style.logarithmic(axes, "x")
    elif geometric and x[0] == 0 and span >= 10:
        axes.set_xscale("symlog", linthresh=positive[0], linscale=0.4)
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=not (x % 1).any()))


def scale_to_fit(
    axes: Axes, sizes: Sequence[float | None], ratio: float = 30, which: str = "y"
) -> None:
    """Use a log scale if the `sizes` that must stay legible differ by more than `ratio`."""
    positive = [size for size in sizes if size and size > 0]
    if not positive or max(positive) < ratio * min(positive):
        return
    values = drawn_values(axes, which)
    least, most = values.min(), values.max()
    if least > 0:
        _fit_logarithmic(axes, which, values)
    else:  # linear near 0, so that no point vanishes
        linear = 10 ** np.floor(np.log10(min(positive)))
        getattr(axes, f"set_{which}scale")("symlog", linthresh=linear, linscale=0.6)
        axis = getattr(axes, f"{which}axis")
        axis.get_major_locator().set_params(numticks=7)
        axis.set_minor_locator(NullLocator())
        axes.set(**{f"{which}lim": (2 * least - linear / 4, 2 * most)})


def set_scale(axes: Axes, which: str, scale: str) -> bool:
    """Apply the user's choice of scale, and return whether that hides any point."""
    values = drawn_values(axes, which)
    if getattr(axes, f"get_{which}scale")() == scale:
        return False
    if scale == "linear":
        axes.set(**{f"{which}scale": "linear"})
        getattr(axes, f"{which}axis").set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.autoscale(axis="x" if which == "x" else "y")
        return False
    positive = values[values > 0]
    _fit_logarithmic(axes, which, positive if len(positive) else np.array([0.1, 1]))
    return len(positive) < len(values)


def drawn_values(axes: Axes, which: str) -> np.ndarray:
    """One coordinate of the points of all lines, but for those that span the whole panel."""
    lines = [line for line in axes.lines if line.get_transform() is axes.transData]
    points = np.concatenate([np.empty((0, 2)), *(line.get_xydata() for line in lines)])
    return points[np.isfinite(points).all(axis=1), "xy".index(which)]


def _fit_logarithmic(axes: Axes, which: str, positive: np.ndarray) -> None:
    """The limits follow the lines, since a wide band can reach below 0."""
    margin = max(1.1, (positive.max() / positive.min()) ** 0.06)
    axes.set(**{f"{which}lim": (positive.min() / margin, positive.max() * margin)})
    style.logarithmic(axes, which)


def _widest_step(ascending: np.ndarray) -> float:
    return float(np.diff(ascending).max() / np.ptp(ascending))
