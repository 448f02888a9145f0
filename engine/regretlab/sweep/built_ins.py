"""The list of the built-in policies, instance kinds and studies."""

from typing import Any

from regretlab.catalogue import INSTANCES, POLICIES
from regretlab.catalogue.entries import Entry
from regretlab.sweep import studies
from regretlab.tables import Table

_SYMBOLS = (
    "K is the number of arms, T the horizon and t the rounds played; n, m and V are an arm's "
    "pulls, mean and variance so far; σ is sigma, or 1/2 for rewards in [0, 1]; d is the "
    "divergence of the reward family; L is a total loss, and s = t + 1."
)
_OPTIONS = (
    "Stochastic arms also take segments (with breaks), drift or schedule, which change their "
    "means; delay and batch, which hold their rewards back; and corruption, which changes the "
    "rewards that a policy is told: suppress (with budget), outliers (rate, value) or a function."
)


def built_ins() -> Table:
    """List the policies, instance kinds and studies that a sweep can name.

    Returns
    -------
    Table
        A row for each, with its ``type``, ``name`` and ``definition``. A policy or an instance
        kind also has its ``game``, and its ``parameters`` with their defaults.

    Examples
    --------
    >>> import regretlab
    >>> by_name = {row["name"]: row for row in regretlab.built_ins()}
    >>> by_name["ucb1"]["parameters"]["alpha"]
    2.0
    """
    rows = [
        *(_row("policy", name, entry) for name, entry in POLICIES.items()),
        *(_row("instance", kind, entry) for kind, entry in INSTANCES.items()),
        *({"type": "study", "name": s, "definition": studies.purpose(s)} for s in studies.names()),
    ]
    return Table(rows, ["type", "name", "game", "definition"], notes=[_SYMBOLS, _OPTIONS])


def _row(group: str, name: str, entry: type[Entry]) -> dict[str, Any]:
    defaults = {
        key: None if field.is_required() else field.default
        for key, field in entry.settable_fields().items()
    }
    listed = ", ".join(
        key if default is None else f"{key} = {str(default).lower()}"
        for key, default in defaults.items()
    )
    return {
        "type": group,
        "name": name,
        "game": str(entry.game),
        "parameters": defaults,
        "definition": entry.definition() + (f" Parameters: {listed}." if listed else ""),
    }
