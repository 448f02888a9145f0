"""The sweep files of the built-in studies."""

from itertools import takewhile
from pathlib import Path

from regretlab.common.checks import checked
from regretlab.common.messages import suggestion
from regretlab.errors import RegretlabError

FOLDER = Path(__file__).parents[1] / "studies"


def names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.toml"))


def sweep_file(name: str) -> Path:
    if name not in names():
        raise RegretlabError(f"there is no study {name!r}; {suggestion(name, names())}")
    return FOLDER / f"{name}.toml"


@checked
def show(name: str) -> str:
    """Return a built-in study's sweep file, to copy and edit.

    Parameters
    ----------
    name : str
        A study that `built_ins` lists.

    Returns
    -------
    str
        The file's TOML.

    Examples
    --------
    >>> import tomllib
    >>> import regretlab
    >>> tomllib.loads(regretlab.show("log-t"))["policies"]
    ['ucb1', 'kl-ucb', 'thompson']
    """
    return sweep_file(name).read_text(encoding="utf-8")


def purpose(name: str) -> str:
    """The comment at the top of the study's file."""
    opening = takewhile(lambda line: line.strip("# ") and line[0] == "#", show(name).splitlines())
    return " ".join(line.lstrip("# ") for line in opening)
