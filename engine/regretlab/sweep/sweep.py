"""A sweep as the user wrote it: in a TOML file, in a dict or as arguments."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from regretlab.catalogue.cell import Method
from regretlab.common.checks import refuse_unknown
from regretlab.common.messages import brief, size, suggestion
from regretlab.common.paths import expanded
from regretlab.errors import RegretlabError
from regretlab.sweep import studies
from regretlab.sweep.limits import MAX_FILE_BYTES

KEYS = (
    *("seed", "runs", "tilted_runs", "horizons", "method", "per_arm"),
    *("policies", "instances"),
)


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """An experiment in which every policy plays every instance.

    The parameters before `name` are the keys of a sweep file. They are checked when the sweep
    is planned or run.

    Parameters
    ----------
    policies : list
        Each is a built-in policy's name, a function of your own, or a dict with a ``name`` and
        parameters. A list in place of a parameter's value is swept.
    instances : list of dict
        Each has a ``kind`` and parameters, which can be swept in the same way.
    runs : int
        The runs of each cell, which is one policy on one instance.
    horizons : int, list of int or dict
        The rounds at which results are recorded. A dict with ``from``, ``to`` and ``per_decade``
        spaces them geometrically, and one with ``step`` evenly. For a table of rewards, the default
        is its last row.
    seed : int, default 0
        A whole number below 2⁶⁴. The same seed gives the same rows.
    method : {"auto", "step", "leap"}, default "auto"
        Whether to play every round, to skip rounds, or to do whichever is faster.
    per_arm : bool, default True
        Whether to store each arm's pulls and rewards.
    tilted_runs : int, optional
        How many tilted runs each cell gets. By default that is automatic, and 0 turns them off.
    name : str, default "sweep"
        The name that the results carry.
    folder : str or path, optional
        Where relative paths of tables and plug-ins start. By default, the working directory.
    file : path, optional
        The file that the sweep was read from, which error messages then name.

    Examples
    --------
    >>> import regretlab
    >>> sweep = regretlab.Sweep(
    ...     policies=[{"name": "ucb1", "alpha": [0.5, 2]}],
    ...     instances=[{"kind": "bernoulli", "gap": 0.1}],
    ...     horizons=[10, 100],
    ...     runs=50,
    ... )
    >>> regretlab.run(sweep).policies
    ('ucb1(alpha=0.5)', 'ucb1')
    """

    policies: Any = None
    instances: Any = None
    runs: float | None = None
    horizons: Any = None
    seed: int = 0
    method: Method = "auto"
    per_arm: bool = True
    tilted_runs: float | None = None
    name: str = "sweep"
    folder: Path = field(default_factory=Path)
    file: Path | None = None

    @classmethod
    def of(cls, given: "SweepLike") -> "Sweep":
        """Make a sweep from anything that `run` accepts as one.

        Parameters
        ----------
        given : Sweep, dict, str or path
            A dict shaped like a sweep file, the path of such a file, or a study's name.

        Returns
        -------
        Sweep
            It can be changed with `dataclasses.replace`.

        Examples
        --------
        >>> import regretlab
        >>> regretlab.Sweep.of("log-t").policies
        ['ucb1', 'kl-ucb', 'thompson']
        """
        if isinstance(given, Sweep):
            return given
        if isinstance(given, Mapping):
            refuse_unknown(given, KEYS, "")
            return cls(**given)
        if not isinstance(given, str | PathLike):
            raise RegretlabError(f"{brief(given)} is not a sweep; give a dict, a path or a Sweep")
        file = _find_file(expanded(given))
        document = _read_toml(file)
        refuse_unknown(document, KEYS, str(file))
        return cls(**document, name=file.stem, folder=file.absolute().parent, file=file)


SweepLike = Sweep | Mapping[str, Any] | str | PathLike[str]


def _find_file(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        return path
    if str(path) in studies.names():
        return studies.sweep_file(str(path))
    neighbours = [str(file) for file in sorted(path.parent.glob("*.toml"))]
    advice = suggestion(path, [*neighbours, *studies.names()])
    raise RegretlabError(f"{path} is neither a sweep file nor a built-in study; {advice}")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise RegretlabError(f"{path} is over {size(MAX_FILE_BYTES)}; split the sweep")
        document = tomllib.loads(text)
    except UnicodeDecodeError:
        raise RegretlabError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        number = re.search(r"at line (\d+)", str(error))
        line = brief(text.split("\n")[int(number[1]) - 1]) if number else "it"
        raise RegretlabError(
            f"{path} is not valid TOML: {error}; mend {line}. Values are written as in "
            '[0.5, 1e6, true, "text"], and a { table } stays on one line'
        ) from None
    except OSError as error:
        raise RegretlabError(f"{path} cannot be read: {error.strerror}") from None
    _refuse_misplaced(document, path)
    return document


def _refuse_misplaced(document: dict[str, Any], path: Path) -> None:
    """Catch a key of the sweep below a [[header]], where TOML makes it a key of that table."""
    for group in ("instances", "policies"):
        items = document.get(group)
        for item in items if isinstance(items, list) else [items]:
            for key in KEYS:
                if isinstance(item, dict) and key in item and key not in document:
                    raise RegretlabError(
                        f"{path}: {key} belongs to the whole sweep, but stands inside {group}; "
                        "move it to the top of the file, above every [[header]]"
                    )
