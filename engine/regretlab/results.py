"""The results that users hold: stored rows, with the readers as methods."""

# mypy can reach this module before it has inferred the types of the decorated readers.
# mypy: disable-error-code="has-type"

from collections.abc import Callable
from os import PathLike
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import regretlab
from regretlab.common.checks import checked
from regretlab.store.folder import Folder
from regretlab.store.stored import StoredRows, in_folder

Options = ParamSpec("Options")
Returned = TypeVar("Returned")


class _LazyMethod(Generic[Options, Returned]):
    """Makes a function a method, and imports it only when it is first used."""

    def __init__(self, load: Callable[[], Callable[Concatenate[Any, Options], Returned]]) -> None:
        self._load = load

    def __get__(self, results: object, owner: type | None = None) -> Callable[Options, Returned]:
        function: Any = self._load()
        return function if results is None else MethodType(function, results)


class Results(StoredRows):
    """The rows of a sweep, as they stood when `run` ended or `load` was called.

    `run`, `load` and `drop` return one. Reading it never runs a user's code. The functions
    `summary`, `slope`, `compare`, `plot` and `report` are also its methods.

    Attributes
    ----------
    name : str
        The sweep's name.
    cells : tuple of CellRecord
        One record for each instance and policy, with its parameters, horizons and runs.
    folder : Path or None
        Where the rows are stored. It is None if `run` was given no `out`.
    policies : tuple of str
        The label of every policy, including those that `select` has left out.

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
    ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
    ... }
    >>> results = regretlab.run(sweep, quiet=True)
    >>> results.policies
    ('ucb1', 'round-robin')
    >>> results.summary(policy="round-robin", horizon=100)[0]["mean"]
    25.0
    """

    summary = _LazyMethod(lambda: regretlab.summary)
    slope = _LazyMethod(lambda: regretlab.slope)
    compare = _LazyMethod(lambda: regretlab.compare)
    plot = _LazyMethod(lambda: regretlab.plot)
    report = _LazyMethod(lambda: regretlab.report)

    def _repr_html_(self) -> str:
        from regretlab.reporting.notebook import view

        return view(self)


@checked
def load(folder: str | PathLike[str]) -> Results:
    """Open a result folder, finished or not.

    Parameters
    ----------
    folder : str or path
        The folder that `run` wrote.

    Returns
    -------
    Results
        The rows that the folder holds now. They are read only when they are needed.

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
    ...     "policies": ["round-robin"], "horizons": [10, 100], "runs": 32,
    ... }
    >>> _ = regretlab.run(sweep, "loaded", quiet=True)
    >>> regretlab.load("loaded").rows
    64
    """
    return stored_in(Folder(folder))


def stored_in(folder: Folder) -> Results:
    return in_folder(Results, folder)
