"""What the user asks of a figure, besides its kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from matplotlib.axes import Axes

Scale = Literal["linear", "log"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `plot`, after they have been checked."""

    x: Sequence[str] = ()
    y: str | None = None
    start: float | None = None
    quantiles: Sequence[float] = ()  # ascending
    xscale: Scale | None = None
    yscale: Scale | None = None
    width: float | None = None
    math: bool = False
    notes: bool = True
    theory: bool = True
    highlight: Sequence[str] = ()  # the labels of policies
    axes: Sequence[Axes] = ()


DEFAULTS = Options()
