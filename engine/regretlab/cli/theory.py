"""The commands about the lower bound."""

import re
import tomllib
from typing import Annotated, Any

from typer import Option

import regretlab
from regretlab.cli.app import FormatOption, app, number
from regretlab.errors import RegretlabError
from regretlab.tables import Format

Means = Annotated[str, Option(metavar="M,M,…", help="The Bernoulli arms' means, as 0.5,0.4.")]
Policy = Annotated[str, Option(metavar="NAME", help="A built-in policy, or FILE.py:FUNCTION.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A parameter of the policy. May be repeated."),
]
Runs = Annotated[float, Option(metavar="N", parser=number, help="On each instance.")]
Seed = Annotated[int, Option(metavar="N")]


@app.command()
def bounds(
    means: Annotated[
        str | None, Option(metavar="M,M,…", help="The arms' means, as 0.5,0.4.")
    ] = None,
    actions: Annotated[
        str | None,
        Option(
            metavar="X;X;…", help="In place of means: vectors, as '1,0;0,1', or a table's file."
        ),
    ] = None,
    theta: Annotated[
        str | None, Option(metavar="θ,θ,…", help="The action x has the mean x·θ.")
    ] = None,
    horizon: Annotated[float, Option(metavar="T", parser=number, show_default="1e12")] = 1e12,
    factor: Annotated[
        float | None, Option("--C", metavar="C", help="By default 27·√K, as proven for ucb1.")
    ] = None,
    power: Annotated[
        float | None, Option("--p", metavar="P", help="By default 0.51, as proven for ucb1.")
    ] = None,
    delta: Annotated[
        float | None,
        Option(metavar="δ", help="Also bound the samples that name the best arm with this risk."),
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            metavar="FAMILY",
            help="bernoulli (the default for --means), gaussian, poisson or exponential.",
        ),
    ] = None,
    sigma: Annotated[
        str | None, Option(metavar="σ", help="Of Gaussian arms: one for all, or one for each.")
    ] = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Show an instance's lower bounds on regret, and on samples to find the best arm."""
    lists = {"means": means, "theta": theta, "sigma": sigma}
    given: dict[str, Any] = {
        name: _numbers(text, name) for name, text in lists.items() if text is not None
    }
    if len(given.get("sigma", ())) == 1:
        given["sigma"] = given["sigma"][0]
    if actions is not None:
        rows = re.split(r";|\]\s*,", actions)
        given["actions"] = [_numbers(row, "actions") for row in rows] if rows[1:] else actions
    table = regretlab.bounds(horizon=horizon, C=factor, p=power, delta=delta, kind=kind, **given)
    table.show(format)


@app.command()
def reasonable(
    policy: Policy = "ucb1",
    settings: Settings = None,
    power: Annotated[float, Option("--p", metavar="P", help="The exponent, below 1.")] = 0.51,
    factor: Annotated[
        float | None, Option("--C", metavar="C", help="A C to try to refute.")
    ] = None,
    arms: Annotated[int, Option(metavar="K")] = 2,
    horizon: Annotated[
        float, Option(metavar="T", parser=number, help="The largest to try.")
    ] = 10_000,
    runs: Runs = 512,
    seed: Seed = 0,
    format: FormatOption = Format.TEXT,
) -> None:
    """Estimate the least C with regret ≤ C·T^p on a grid of instances."""
    regretlab.reasonable(
        _policy(policy, settings), power, C=factor, arms=arms, horizon=horizon, runs=runs, seed=seed
    ).show(format)


@app.command()
def audit(
    means: Means,
    policy: Policy = "ucb1",
    settings: Settings = None,
    horizon: Annotated[
        float | None,
        Option(metavar="T", parser=number, help="By default, one at which the events can be seen."),
    ] = None,
    runs: Runs = 20_000,
    seed: Seed = 0,
    format: FormatOption = Format.TEXT,
) -> None:
    """Check each step of the lower bound's proof by simulation."""
    table = regretlab.audit(
        _numbers(means), _policy(policy, settings), horizon, runs=runs, seed=seed
    )
    table.show(format)


def _numbers(text: str, option: str = "means") -> list[float]:
    try:
        return [float(part) for part in text.strip("[]() ").split(",")]
    except ValueError:
        raise RegretlabError(
            f"--{option} {text} is not a list of numbers; write it as 0.5,0.4"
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
