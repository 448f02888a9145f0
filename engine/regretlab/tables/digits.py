"""Numbers as text, with no more digits than their error supports."""

import math
import re
from functools import lru_cache
from typing import Any

PLAIN_POWERS = range(-4, 7)  # the powers of ten that are written out in full
# A value within this fraction of an end of its interval is not rounded by the interval's width.
NEAR_END = 0.05
LONGEST_LIST = 10  # A longer list of numbers is cut.
BOLD = re.compile(r"\*\*(.+?)\*\*")  # A Number marks its bold part as Markdown does.


class Number(str):
    """Text that shows numbers. It is aligned right, and is set as mathematics in LaTeX."""


def text(value: Any) -> str:
    """Format any value that a table can hold."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return number(value)
        case [int() | float() | None, *_]:
            shown = [*value[: LONGEST_LIST - 1], "…"] if len(value) > LONGEST_LIST else value
            return Number(", ".join(text(each) or "–" for each in shown))
        case [*_]:
            return ", ".join(map(text, value))
        case dict():
            return ", ".join(f"{key} = {text(part)}" for key, part in value.items())
    return value if isinstance(value, str) else str(value)


@lru_cache(maxsize=4096, typed=True)
def number(value: float, digits: int = 4) -> Number:
    """Format an integer exactly, and a float to `digits` significant digits or to a whole one."""
    if isinstance(value, int):
        whole = str(value)
        zeros = len(whole) - len(whole.rstrip("0"))
        if abs(value) < 10**6 or len(whole) - zeros > digits:
            return Number(whole)
    if not math.isfinite(value):
        return Number(str(value).replace("inf", "∞"))
    if value == 0 or _power(value) in PLAIN_POWERS[:-1]:
        return Number(f"{round(value, max(0, digits - 1 - _power(value))):z.15g}")
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    return Number(f"{float(mantissa):g}e{int(power)}")


def with_error(value: float, error: float | None) -> Number:
    """Format as 12.35 ± 0.42. The error keeps two digits, and the value ends at the same place."""
    if error is None:
        return number(value)
    if 0 < 1000 * abs(value) < error:  # Rounding would hide the value.
        return Number(f"{number(value)} ± {number(error, digits=2)}")
    return _rounded("{} ± {}", error, value, error)


def with_interval(value: float, low: float | None, high: float | None) -> Number:
    """Format as 12.35 [11.53, 13.17], rounded as for an error of half the interval's width."""
    if low is None or high is None or low == high:
        return number(value)
    if min(value - low, high - value) < NEAR_END * (high - low):
        return Number("{} [{}, {}]".format(*map(number, (value, low, high))))
    return _rounded("{} [{}, {}]", (high - low) / 2, value, low, high)


def _rounded(form: str, error: float, *values: float) -> Number:
    if not 0 < error < math.inf:
        return Number(form.format(*(number(value, digits=7) for value in values)))
    largest = _power(max(map(abs, values)))
    place = max(_power(float(f"{error:.1e}")) - 1, largest - 14)
    shift = 0 if largest in PLAIN_POWERS else largest
    shown = form.format(
        *(f"{round(value, -place) / 10.0**shift:z.{max(0, shift - place)}f}" for value in values)
    )
    return Number(f"({shown})e{shift}" if shift else shown)


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0
