"""Users' text stays text, wherever it is written."""

import re
import unicodedata

from regretlab.tables.digits import Number

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    # A row that starts with [ or * would be read as an argument of the line break before it.
    **{character: "{" + character + "}" for character in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "–": "--{}",
    "—": "---{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_LATEX_MATH = {
    "−": "-",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "√": r"\surd",
    "∞": r"\infty",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "→": r"\to",
    "‖": r"\|",
    "′": "'",
    "†": r"^\dagger",
    "‡": r"^\ddagger",
    "⁻": "^{-}",
    "…": r"\ldots",
    "λ": r"\lambda",
    "Λ": r"\Lambda",
    "𝓘": r"\mathcal{I}",
}
_GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030c\u0327", "`'^~=\"vc", strict=True))


def spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def markdown(text: str) -> str:
    return text if isinstance(text, Number) else re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text)


def latex(text: str) -> str:
    """Text that compiles with any engine and no package."""
    if isinstance(text, Number):
        formula = re.sub(r"(?<![\d.])1e(-?\d+)", r"10^{\1}", text).replace(" [", r"\;[")
        formula = re.sub(r"e(-?\d+)", r"\\times 10^{\1}", formula)
        formula = re.sub("(?=[†‡])", "{}", formula)
        return "$" + "".join(_LATEX_MATH.get(each, each) for each in formula) + "$"
    return "".join(map(_latex_character, re.sub("-(?=-)", "-\0", text))).replace("\0", "{}")


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    if character in _LATEX_MATH:
        return f"${_LATEX_MATH[character]}$"
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1]
        return f"$\\{name.title() if character.isupper() else name.lower()}$"
    plain = unicodedata.normalize("NFKD", character)
    script = {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).split(" ")[0])
    if script and plain.isascii():
        return f"${script}{{{plain}}}$"
    if plain[0].isascii() and plain[0].isalpha() and plain[1:] in _ACCENTS:
        return f"\\{_ACCENTS[plain[1:]]}{{{plain[0]}}}"
    # pdfLaTeX stops at a character that it has no glyph for; the Unicode engines do not.
    return rf"\ifdefined\Umathcode {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"
