"""Every example in the manual runs: each page in a process and an empty folder of its own."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^( *)```(python|toml|console)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# ([\w.-]+\.(?:py|toml))\n")

# Run by that process. A block is a cell of one notebook, with the page's own line numbers.
PRELUDE = """
import contextlib, gc, pathlib, sys, tomllib
gc.set_threshold(500_000)
cell = {"__name__": "__main__"}

def python(text, page, line):
    exec(compile("\\n" * line + text, page, "exec"), cell)

def toml(text):
    import regretlab
    if {"policies", "instances"} <= tomllib.loads(text).keys():
        regretlab.plan(tomllib.loads(text))

def console(arguments, out):
    from regretlab.cli import main
    sys.argv[1:] = arguments
    with open(out or "printed", "w") as file, contextlib.redirect_stdout(file):
        try:
            main()
        except SystemExit as ending:
            assert not ending.code, arguments
"""


def steps(page):
    text = page.read_text(encoding="utf-8")
    for found in BLOCK.finditer(text):
        indent, language, block = found.groups()
        block = re.sub(f"^{indent}", "", block, flags=re.MULTILINE)
        if named := FILE.match(block):
            yield f"pathlib.Path({named[1]!r}).write_text({block!r}, encoding='utf-8')"
        if language == "python":
            yield f"python({block!r}, {page.name!r}, {text.count(chr(10), 0, found.start(3))})"
        elif language == "toml":
            yield f"toml({block!r})"
        else:
            for line in re.findall(r"^\$ regretlab (.*)", block.replace("\\\n", " "), re.MULTILINE):
                words = shlex.split(line, comments=True)
                words, out = (words[:-2], words[-1]) if ">" in words else (words, None)
                yield f"console({words!r}, {out!r})"


def run(page, folder):
    (folder / "examples_of_the_page.py").write_text("\n".join([PRELUDE, *steps(page)]), "utf-8")
    places = os.pathsep.join(str(ROOT / part) for part in ("engine", "kernels"))
    return subprocess.run(
        [sys.executable, "examples_of_the_page.py"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": places, "MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
        timeout=600,
    )


# The other pages compile kernels that no quick test shares.
QUICK_PAGES = ("README.md", "analysis.md", "rare.md", "results.md", "sweeps.md", "theory.md")


@pytest.mark.parametrize(
    "page",
    [pytest.param(p, marks=() if p.name in QUICK_PAGES else pytest.mark.long) for p in PAGES],
    ids=lambda page: page.name,
)
def test_its_examples_run(page, tmp_path):
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "block",
    [
        "python\nassert False",
        "toml\nruns = ",
        "toml\nruns = 1\nhorizons = 1\npolicies = ['ucb9']\ninstances = ['coin-flips']",
        "console\n$ regretlab summary nowhere",
    ],
)
def test_a_broken_example_fails(block, tmp_path):
    (tmp_path / "page.md").write_text(f"Text.\n\n```{block}\n```\n")
    assert run(tmp_path / "page.md", tmp_path).returncode != 0
