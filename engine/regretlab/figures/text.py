"""Measuring and wrapping text, and keeping the user's labels from being read as mathematics."""

import textwrap
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from matplotlib.textpath import TextToPath

from regretlab.common.messages import brief, printable
from regretlab.errors import RegretlabError
from regretlab.tables.escape import MATH

CHARACTER = 0.56  # the usual width of a character, as a share of the font size
# Ticks are measured many times while a figure is laid out, and parsing a formula is slow.
_measure = lru_cache(maxsize=1024)(TextToPath().get_text_width_height_descent)


def as_text(math: bool = False) -> dict[str, Any]:
    """The options of a Matplotlib text that is typeset only if the user asked for `math`."""
    return {"parse_math": math, "usetex": False}


def literal(label: str, math: bool) -> str:
    """The label for the user's own legend, in which Matplotlib would typeset dollar signs."""
    return printable(label) if math else printable(label).replace("$", r"\$")


def check_math(labels: Iterable[str]) -> None:
    """Refuse a formula now, since Matplotlib would fail on it only when the figure is saved."""
    for formula in MATH.findall("\n".join(map(printable, labels))):
        try:
            MathTextParser("path").parse(formula)
        except (ValueError, RecursionError):
            raise RegretlabError(
                f"Matplotlib cannot typeset {brief(formula)}; mend that label, or omit math"
            ) from None


def points_across(place: Figure | Axes) -> float:
    figure: Any = place.get_figure(root=True)
    return 72 * place.bbox.width / figure.dpi


def width_of(text: str, font: FontProperties, math: bool) -> float:
    """The width of the text's longest line, in points."""
    lines = text.split("\n")
    return max(_measure(line, font.copy(), math and bool(MATH.search(line)))[0] for line in lines)


def wrapped(label: str, ems: float, *, whole_words: bool = False) -> str:
    """Wrap to so many times the font size. A formula between dollar signs is never broken."""
    text = MATH.sub(lambda formula: formula[0].replace(" ", "\0"), printable(label))
    whole_words |= any(len(formula) < 200 for formula in MATH.findall(text))
    width = max(round(ems / CHARACTER), 12)
    # A word that is too long may break before its values.
    words = (w.replace("(", " (", 1) if len(w) > width else w for w in text.split(" "))
    breaks: dict[str, Any] = {"break_long_words": not whole_words, "break_on_hyphens": False}
    lines = textwrap.fill(" ".join(words), width, max_lines=4, placeholder=" …", **breaks)
    return lines.replace("\0", " ")
