import csv
import io
import json
import math
import shutil
import subprocess
import unicodedata

import pandas
import pytest
from markdown_it import MarkdownIt
from pylatexenc.latex2text import LatexNodes2Text

from regretlab import RegretlabError
from regretlab.tables import Table, TableColumn
from regretlab.tables.escape import latex
from tests.regretlab.labels import HOSTILE

ROWS = [
    {"policy": "ucb1", "mean": 173.1234, "se": 1.6321, "note": None},
    {"policy": "漢字", "mean": -2.5, "se": math.inf, "note": None},
]


def small():
    return Table(ROWS, ["policy", TableColumn("mean", error="se"), "note"], notes=["Mind this."])


def labels(texts=HOSTILE):
    return Table({"label": label, "value": -1.5e9} for label in texts)


def test_text_is_aligned_and_rounded_and_has_no_empty_columns():
    assert small().render().splitlines() == [
        "policy         mean",
        "------  -----------",
        "ucb1    173.1 ± 1.6",
        "漢字       -2.5 ± ∞",
        "",
        "Mind this.",
    ]


def test_json_and_csv_have_every_key_in_full_and_no_notes(capsys):
    small().show("json")
    printed = capsys.readouterr()
    assert json.loads(printed.out) == [ROWS[0], ROWS[1] | {"se": None}]
    assert printed.err == "Mind this.\n"
    assert small().render("csv").splitlines()[:2] == [
        "policy,mean,se,note",
        "ucb1,173.1234,1.6321,",
    ]
    assert pandas.DataFrame(small())["mean"].tolist() == [173.1234, -2.5]


def test_a_long_last_column_is_wrapped_to_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = Table([{"policy": "ucb1", "why": "word " * 30}]).render().splitlines()
    assert max(map(len, lines)) <= 60
    assert [line[8:].split() for line in lines[2:]] == [["word"] * 10] * 3


@pytest.mark.parametrize("label", ["1,000", "False", "1e5", "007", "None", "nan"])
def test_a_label_in_a_wrapped_column_stays_as_it_is(monkeypatch, label):
    monkeypatch.setenv("COLUMNS", "60")
    lines = Table({"policy": "ucb1", "why": why} for why in (label, "word " * 30)).render()
    assert lines.splitlines()[2].split() == ["ucb1", label] and len(lines.splitlines()) == 6


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_labels_that_look_like_numbers_are_not_reformatted(format):
    assert {"1e5", "007", "0.10"} <= set(labels(["1e5", "007", "0.10"]).render(format).split())
    assert Table().render(format) == ""


def test_an_unknown_format_lists_the_known():
    with pytest.raises(RegretlabError, match="markdown, latex"):
        small().render("tex")


@pytest.mark.parametrize("format", ["text", "csv", "markdown", "latex", "json"])
def test_no_control_character_reaches_a_terminal(format):
    shown = Table([{"a\x1b": "\x1b]0;x\x07\r\x9b\u202e"}], title="\x1b", notes=["\x1b"]).render(
        format
    )
    assert shown.replace("\n", "").isprintable()


def test_a_spreadsheet_sees_no_formula_and_keeps_its_numbers():
    _, *rows = csv.reader(io.StringIO(labels(["=1+1", " @A1", "-x", "+x", 'a,"b']).render("csv")))
    assert [label for label, _ in rows] == ["'=1+1", "' @A1", "'-x", "'+x", 'a,"b']
    assert {float(value) for _, value in rows} == {-1.5e9}


def test_labels_stay_text_in_markdown():
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(labels().render("markdown"))
    cells = [token.children for token in tokens if token.type == "inline"][2::2]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [
        [("text", label)] for label in HOSTILE
    ]


def test_labels_stay_text_in_latex():
    line = labels(["[a]_b & 50% <b>$x$ --ε"]).render("latex").splitlines()[-3]
    assert line == (
        r"{[}a{]}\_b \& 50\% \ensuremath{<}b\ensuremath{>}\$x\$ -{}-\ensuremath{\varepsilon}"
        r" & $-1.5\times 10^{9}$ \\"
    )


def test_each_accent_in_latex_is_the_letters_own():
    assert latex("űŰīçǎ") == r"\H{u}\H{U}\={\i}\c{c}\v{a}"
    for letter in map(chr, range(0xC0, 0x250)):
        if "[U+" not in (command := latex(letter)):
            read = LatexNodes2Text().latex_to_text(command)
            assert unicodedata.normalize("NFC", read.replace("ı", "i")) == letter.replace("ı", "i")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_latex_compiles_whatever_the_labels(tmp_path):
    codes = [*range(0x500), *range(0x1D2C, 0x1DC0), *range(0x2000, 0x2300), 0x6F22, 0x1F600]
    everything = [
        "".join(map(chr, codes[start : start + 20])) for start in range(0, len(codes), 20)
    ]
    tables = [labels([*HOSTILE, "*a", "[1]", *everything]), small(), Table()]
    body = "\n\n".join(table.render("latex") for table in tables)
    source = (
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "t.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-600:]
