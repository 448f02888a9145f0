"""Helpers for writing messages."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(items: Sequence[str], limit: int = 5, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    rest = [f"and {len(items) - limit:,} more"] if len(items) > limit else []
    return separator.join([*items[:limit], *rest])


def brief(value: object, limit: int = 70) -> str:
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # It has thousands of digits, or of nested lists.
        text = f"<a huge {type(value).__name__}>"
    return text if len(text) <= limit else f"{text[: limit - 10]} … {text[-7:]}"


def printable(text: str) -> str:
    """Escape control characters, so that none can act on a terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or unicodedata.category(each) == "Zs" else ascii(each)[1:-1]
        for each in text
    )


def suggestion(unknown: object, known: Iterable[str]) -> str:
    """Advice for an unknown name: the nearest known one, and all the choices."""
    names = list(dict.fromkeys(known))
    folded = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(str(unknown).casefold(), folded, n=1)
    opening = f"did you mean {folded[nearest[0]]!r}? The" if nearest else "the"
    return f"{opening} choices are: {some(names, 40) or 'none'}"


def duration(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def size(count: float) -> str:
    from humanize import naturalsize

    return naturalsize(count)
