"""Writing a table as JSON, CSV, text, Markdown, LaTeX or HTML."""

import csv
import html
import io
import json
import re
import shutil
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from regretlab.common.messages import printable
from regretlab.tables import escape
from regretlab.tables.digits import BOLD, Number

NARROWEST_WRAPPED = 40  # A long last column is wrapped only if it can be at least this wide.


class Formatted(NamedTuple):
    """A table whose values are text: numbers are rounded, and control characters are escaped."""

    title: str
    headings: list[str]
    numeric: list[bool]
    rows: Sequence[Sequence[str]]
    notes: list[str]
    math: bool = False  # What lies between dollar signs is mathematics.

    def escaped(self, escaper: Callable[[str], str]) -> list[list[str]]:
        """The headings and then the rows."""
        escaper = escape.outside_math(escaper) if self.math else escaper
        return [list(map(escaper, row)) for row in [self.headings, *self.rows]]


def as_json(rows: Sequence[dict[str, Any]]) -> str:
    finite = json.loads(json.dumps(rows), parse_constant=lambda _: None)  # JSON has no ∞ or NaN.
    return "[" + ",\n ".join(map(json.dumps, finite)) + "]"


def as_csv(keys: list[str], rows: Sequence[dict[str, Any]]) -> str:
    def field(value: Any) -> Any:
        if isinstance(value, str):
            return escape.spreadsheet(printable(value))
        return json.dumps(value) if isinstance(value, list | tuple | dict) else value

    out = io.StringIO()
    lines: list[list[Any]] = [keys, *([row.get(key) for key in keys] for row in rows)]
    csv.writer(out, lineterminator="\n").writerows(map(field, line) for line in lines)
    return out.getvalue().removesuffix("\n")


def as_text(table: Formatted) -> str:
    screen = shutil.get_terminal_size((120, 0)).columns
    lines = _aligned_lines(table) if table.headings else ["", ""]
    rule = lines[1]
    room = screen - rule.rfind(" ") - 1  # what the other columns leave for the last
    if len(rule) > screen and room >= max(NARROWEST_WRAPPED, len(table.headings[-1])):
        # tabulate can wrap, but it would read a label such as 1,000 as a number.
        rows = [[*others, textwrap.fill(last, room)] for *others, last in table.rows]
        lines = _aligned_lines(table._replace(rows=rows))
    notes = [textwrap.fill(note, min(screen, 100), subsequent_indent="  ") for note in table.notes]
    return _paragraphs(table.title, "\n".join(lines).rstrip("\n"), "\n".join(notes))


def as_markdown(table: Formatted) -> str:
    headings, *rows = table.escaped(escape.markdown)
    # Even inside a formula, a bare | would end the cell.
    headings, *rows = ([re.sub(r"(?<!\\)\|", r"\\|", c) for c in row] for row in [headings, *rows])
    body = _tabulated(rows, table.numeric, headers=headings, tablefmt="pipe")
    return _paragraphs(body, *map(escape.markdown, [table.title, *table.notes]))


def as_latex(table: Formatted) -> str:
    headings, *rows = (" & ".join(row) + r" \\" for row in table.escaped(escape.latex))
    alignment = "".join("r" if numeric else "l" for numeric in table.numeric) or "l"
    comments = [r"Needs \usepackage{booktabs}.", table.title, *table.notes]
    return "\n".join(
        [
            *(f"% {comment}" for comment in comments if comment),
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
        ]
    )


def as_html(table: Formatted) -> str:
    sides = ["right" if numeric else "left" for numeric in table.numeric]

    def line(tag: str, cells: Sequence[str]) -> str:
        parts = (
            f'<{tag} style="text-align:{side}">{_html_cell(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(parts)}</tr>\n"

    # Notebooks typeset what lies between dollar signs, unless its class says otherwise.
    return (
        '<div class="regretlab-table tex2jax_ignore mathjax_ignore"><table>'
        f"<caption>{html.escape(table.title)}</caption><thead>{line('th', table.headings)}</thead>"
        f"<tbody>{''.join(line('td', row) for row in table.rows)}</tbody></table>"
        f"{''.join(f'<p>{html.escape(note)}</p>' for note in table.notes)}</div>"
    )


def _html_cell(cell: str) -> str:
    text = html.escape(cell)
    return BOLD.sub(r"<strong>\1</strong>", text) if isinstance(cell, Number) else text


def _aligned_lines(table: Formatted) -> list[str]:
    """The headings are passed as a row, since tabulate would widen each by two spaces."""
    text = _tabulated([table.headings, *table.rows], table.numeric, tablefmt="simple")
    rule, headings, *rows, _ = text.split("\n")
    return [headings, rule, *rows]


def _tabulated(rows: Sequence[Sequence[str]], numeric: list[bool], **options: Any) -> str:
    from tabulate import tabulate

    sides = ["right" if each else "left" for each in numeric]
    return tabulate(
        rows, colalign=sides, disable_numparse=True, preserve_whitespace=True, **options
    )


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


ROUNDED: dict[str, Callable[[Formatted], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "latex": as_latex,
}
