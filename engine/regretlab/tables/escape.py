"""Escaping users' text, so that it stays text in a spreadsheet, in Markdown and in LaTeX."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from regretlab.tables.digits import BOLD, Number

MATH = re.compile(r"((?<!\\)\$.+?(?<!\\)\$)")

# pylatexenc leaves these as they are or prints another glyph. At the start of a row, [ and * would
# be read as part of the line break before them.
_LATEX = {character: f"{{{character}}}" for character in "[]*`"} | {
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "𝓘": r"\ensuremath{\mathcal{I}}",
}
# Many of pylatexenc's commands need a package or have the wrong accent, so it is given only these.
_PLAIN_LATEX = re.compile(r"[ -~ÆæØøßıĲĳŁłŒœΑ-ω–—‘’“”°−±×÷·√∞≤≥≠≈→‖′†‡§…]")
_ABOVE = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c",
        "`'^~=u.\"rHv",
        strict=True,
    )
)
_ACCENTS = _ABOVE | {"\u0323": "d", "\u0327": "c", "\u0331": "b"}
_SCRIPTS = {"<super>": "^", "<sub>": "_"}
_IN_NUMBERS = str.maketrans(
    {"±": r"\pm", "∞": r"\infty", "…": r"\ldots", "†": r"{}^\dagger", "‡": r"{}^\ddagger"}
    | {"§": r"{}^\S", "¶": r"{}^\P", "*": "{}^*"}
)


def outside_math(escape: Callable[[str], str]) -> Callable[[str], str]:
    """Make a function that escapes all but the formulas between dollar signs."""

    def escape_text(text: str) -> str:
        if "$" not in text:
            return escape(text)
        parts = MATH.split(text)
        parts[::2] = (escape(part.replace(r"\$", "$")) for part in parts[::2])
        return "".join(parts)

    return escape_text


def spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def markdown(text: str) -> str:
    return text if isinstance(text, Number) else re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text)


def latex(text: str) -> str:
    """The result compiles with any engine, and needs no package."""
    if isinstance(text, Number):
        formula = re.sub(r"(?<![\d.])1e(-?\d+)", r"10^{\1}", text).replace(" [", r"\;[")
        formula = re.sub(r"e(-?\d+)", r"\\times 10^{\1}", formula)
        formula = BOLD.sub(r"\\mathbf{\1}", formula)
        return f"${formula.translate(_IN_NUMBERS)}$"
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", text)))
    return re.sub("-(?=-)", "-{}", escaped)  # Two hyphens would become a dash.


@cache
def _latex_character(character: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if character in _LATEX:
        return _LATEX[character]
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        dotless = letter in "ij" and accents[0] in _ABOVE
        return "\\" + _ACCENTS[accents[0]] + "{" + "\\" * dotless + letter + "}"
    if _PLAIN_LATEX.match(character):
        command = unicode_to_latex(character, unknown_char_warning=False)
        if command.isascii():
            return command
    plain = unicodedata.normalize("NFKD", character).replace("−", "-")
    script = _SCRIPTS.get(unicodedata.decomposition(character).split(" ")[0])
    if script and plain.isascii():
        return f"${script}{{{plain}}}$"
    # pdfLaTeX stops at a character that it has no glyph for, but XeLaTeX and LuaLaTeX do not.
    return rf"\ifdefined\Umathcode {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"
