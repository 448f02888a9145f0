"""The commands about the lower bound."""

import re
import tomllib
from typing import Any

import regretlab
from regretlab.cli.app import FORMAT, command, option, show_table
from regretlab.errors import RegretlabError

POLICY = (
    option("policy", str, "NAME", "A built-in policy, or FILE.py:FUNCTION.", "ucb1"),
    option(
        "settings",
        list[str],
        "KEY=VALUE",
        "A parameter of the policy. May be repeated.",
        spelling="--set",
    ),
)
SEED = option("seed", int, "N", default=0)


@command(
    option("means", str, "M,M,…", "The arms' means, as 0.5,0.4."),
    option("actions", str, "X;X;…", "In place of means: vectors, as '1,0;0,1', or a table's file."),
    option("theta", str, "θ,θ,…", "The action x has the mean x·θ."),
    option("horizon", float, "T", default=1e12, show_default="1e12"),
    option("C", float, "C", "By default 27·√K, as proven for ucb1."),
    option("p", float, "P", "By default 0.51, as proven for ucb1."),
    option("delta", float, "δ", "Also bound the samples that name the best arm with this risk."),
    option(
        "kind",
        str,
        "FAMILY",
        "bernoulli (the default for --means), gaussian, poisson or exponential.",
    ),
    option("sigma", str, "σ", "Of Gaussian arms: one for all, or one for each."),
    FORMAT,
)
def bounds(actions: str | None, **given: Any) -> None:
    """Show an instance's lower bounds on regret, and on samples to find the best arm."""
    for name in ("means", "theta", "sigma"):
        if given[name] is not None:
            given[name] = _numbers(given[name], name)
    if len(given["sigma"] or ()) == 1:
        given["sigma"] = given["sigma"][0]
    if actions is not None:
        rows = re.split(r";|\]\s*,", actions)
        given["actions"] = [_numbers(row, "actions") for row in rows] if rows[1:] else actions
    show_table(regretlab.bounds, **given)


@command(
    *POLICY,
    option("p", float, "P", "The exponent, below 1.", 0.51),
    option("C", float, "C", "A C to try to refute."),
    option("arms", int, "K", default=2),
    option("horizon", float, "T", "The largest to try.", 10_000),
    option("runs", float, "N", "On each instance.", 512),
    SEED,
    FORMAT,
)
def reasonable(policy: str, settings: list[str] | None, **given: Any) -> None:
    """Estimate the least C with regret ≤ C·T^p on a grid of instances."""
    show_table(regretlab.reasonable, policy=_policy(policy, settings), **given)


@command(
    option("means", str, "M,M,…", "The Bernoulli arms' means, as 0.5,0.4.", default=...),
    *POLICY,
    option("horizon", float, "T", "By default, one at which the events can be seen."),
    option("runs", float, "N", "On each instance.", 20_000),
    SEED,
    FORMAT,
)
def audit(means: str, policy: str, settings: list[str] | None, **given: Any) -> None:
    """Check each step of the lower bound's proof by simulation."""
    given |= {"means": _numbers(means, "means"), "policy": _policy(policy, settings)}
    show_table(regretlab.audit, **given)


def _numbers(text: str, name: str) -> list[float]:
    try:
        return [float(part) for part in text.strip("[]() ").split(",")]
    except ValueError:
        raise RegretlabError(
            f"--{name} {text} is not a list of numbers; write it as 0.5,0.4"
        ) from None


def _policy(name: str, settings: list[str] | None) -> dict[str, Any]:
    policy: dict[str, Any] = {"name": name}
    for setting in settings or ():
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise RegretlabError(f"--set {setting} has no value; write it as alpha=0.5")
        if key in policy:
            given = "by --policy" if key == "name" else "twice"
            raise RegretlabError(f"--set {setting}: {key} is given {given}; remove this one")
        try:
            policy[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:  # It is text without quotes, as in ties=first.
            policy[key] = value
    return policy
