"""An instance's lower bounds on regret, and on the samples that find the best arm."""

import math
import sys
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from regretlab.catalogue.entries import families
from regretlab.catalogue.linear import SHAPES
from regretlab.catalogue.stochastic_instances import Stochastic, instance_model
from regretlab.common.checks import checked, plain, validated
from regretlab.common.messages import brief
from regretlab.errors import RegretlabError
from regretlab.tables import Table, TableColumn
from regretlab.tables.digits import number
from regretlab.tables.table import Row
from regretlab.theory.alternative import MARGIN, Alternative, alternatives
from regretlab_kernels.asymptotics import complexity, lai_robbins
from regretlab_kernels.parameters import Positive, Real

# R ≤ √(32·K·T·ln T) + min(T, (1 + π²/3)·K) is at most 27·√K·T^0.51 for every K and T.
UCB1_FACTOR, UCB1_EXPONENT = 27, 0.51

Exponent = Annotated[Real, Field(ge=0, lt=1)]
_REGRET_COLUMNS = (
    TableColumn("epsilon", "ε"),
    TableColumn("pull_bound", "pulls ≥"),
    TableColumn("regret_bound", "regret ≥"),
    TableColumn("positive_from", "positive from T"),
    TableColumn("pull_rate", "pulls, rate only"),
    TableColumn("regret_rate", "regret, rate only"),
)
_SAMPLE_COLUMNS = (
    TableColumn("weight", "w*"),
    TableColumn("characteristic_time", "T*"),
    TableColumn("sample_bound", "samples ≥"),
)
_LINEAR_COLUMNS = (
    TableColumn("pulls_per_log", "pulls / ln T"),
    TableColumn("linear_bound", "linear bound"),
)
_SUMMED = ("regret_bound", "regret_rate")
_FINITE_TIME = ("epsilon", "divergence", "pull_bound", "pull_rate", *_SUMMED, "positive_from")


class _Claim(NamedTuple):
    """A policy's regret is at most C·Tᵖ, and the bounds are wanted at this horizon."""

    horizon: float
    C: float
    p: float


@checked
def bounds(
    means: Sequence[float] | None = None,
    horizon: Annotated[float, Field(ge=1)] = 1e12,
    *,
    C: Positive | None = None,
    p: Exponent | None = None,
    delta: Annotated[float, Field(gt=0, lt=1)] | None = None,
    kind: str | None = None,
    sigma: float | Sequence[float] | None = None,
    actions: Any = None,
    theta: Sequence[float] | None = None,
) -> Table:
    """Compute an instance's lower bounds on regret and, given `delta`, on samples.

    Parameters
    ----------
    means : list of float, optional
        The arms' means. Give these, or `actions` and `theta`.
    horizon : float, default 1e12
        The T at which the bounds on regret are evaluated.
    C, p : float, optional
        Those bounds hold for a policy whose regret is at most C·Tᵖ on every Bernoulli instance. The
        defaults, 27·√K and 0.51, are proven for ucb1.
    delta : float, optional
        The chance with which a policy may name a wrong arm as the best.
    kind : {"bernoulli", "gaussian", "poisson", "exponential"}, optional
        The reward family. By default it is "bernoulli", or "gaussian" with `actions`. The bounds
        at a finite T are left empty for all but the first.
    sigma : float or list of float, optional
        The standard deviation of Gaussian rewards, or one for each arm. By default it is 1.
    actions : list of list of float, or a table, optional
        A vector of features for each arm, as in a sweep.
    theta : list of float, optional
        The action x has the mean x·θ.

    Returns
    -------
    Table
        One row, with the `regret_bound`, the horizon `positive_from` which it exceeds 0, and the
        instance's `complexity` and `lai_robbins` constants. Its key `arms` lists the bad arms,
        each with its `pull_bound`. With `delta` it also has the `characteristic_time` T*, the
        optimal `weights` w* of all the arms, and the `sample_bound` T*·kl(δ, 1 − δ). With
        `actions` it has the constant `linear_bound`, and the `allocation` that attains it: each
        arm's pulls for each unit of ln T.

    Examples
    --------
    >>> import regretlab
    >>> (row,) = regretlab.bounds([0.5, 0.4], horizon=1e12)
    >>> round(row["lai_robbins"], 2), round(row["arms"][0]["pull_bound"])
    (4.97, 107)
    >>> (row,) = regretlab.bounds([1.0, 0.0], kind="gaussian", delta=0.01)
    >>> round(row["characteristic_time"], 6), round(row["sample_bound"], 1)
    (8.0, 36.0)
    >>> (row,) = regretlab.bounds(actions=[[1, 0], [0, 1], [0.99, 0.04]], theta=[1, 0])
    >>> round(row["linear_bound"], 4), round(row["lai_robbins"], 4)
    (32.0, 202.0)
    """
    kind = kind or ("bernoulli" if actions is None else "gaussian")
    if actions is not None and delta is not None:
        raise RegretlabError("the bound on samples is for arms without features; remove delta")
    instance = fixed_instance(kind, sigma, means=means, actions=actions, theta=theta)
    means, is_bernoulli = instance.fixed_means or (), kind == "bernoulli"
    proven = {"C": UCB1_FACTOR * math.sqrt(len(means)), "p": UCB1_EXPONENT}
    given = {name: value for name, value in {"C": C, "p": p}.items() if value is not None}
    claim = _Claim(horizon, **proven | given)
    if given and not is_bernoulli:
        raise RegretlabError(f"C and p are for Bernoulli arms, and these are {kind}; remove them")
    totals: Row = {"means": list(means), **claim._asdict()}
    totals["in_class"] = is_bernoulli and all(MARGIN <= mean <= 1 - MARGIN for mean in means)
    totals |= {"complexity": complexity(means), "lai_robbins": lai_robbins(instance.family, means)}
    notes = [
        f"Complexity c*(I) = {number(totals['complexity'])}. The Lai–Robbins constant, which "
        f"bounds regret / ln T in the limit only, is {number(totals['lai_robbins'])}."
    ]
    if is_bernoulli:
        arms = [_arm(alternative, claim) for alternative in alternatives(means)]
        totals |= {key: math.fsum(arm[key] for arm in arms) for key in _SUMMED}
        totals["positive_from"] = min((arm["positive_from"] for arm in arms), default=math.inf)
        in_class = f"The instance is {'in' if totals['in_class'] else 'not in'} the class 𝓘"
        notes.insert(0, f"{in_class}, whose means lie in [{MARGIN}, {1 - MARGIN}].")
        notes += _finite_time_notes(claim, given, arms)
    else:
        arms = [
            {"arm": each.arm, "mean": each.mean, "gap": each.gap} | dict.fromkeys(_FINITE_TIME)
            for each in alternatives(means)
        ]
        totals |= dict.fromkeys(("C", "p", *_SUMMED, "positive_from"))
        notes.append("The bounds on regret at a finite T are known for Bernoulli arms only.")
    columns: Sequence[TableColumn | str] = _REGRET_COLUMNS if is_bernoulli else ()
    per_arm: dict[str, Any] = {}  # values of all the arms, the best included
    if actions is not None:
        found, note = _linear_bound(instance)
        totals, columns, notes = totals | found, (*_LINEAR_COLUMNS, *columns), [*notes, note]
        per_arm["pulls_per_log"] = found["allocation"]
    if delta is not None:
        found, note = _sample_bound(instance, delta)
        totals, columns, notes = totals | found, (*_SAMPLE_COLUMNS, *columns), [*notes, note]
        per_arm["weight"] = found["weights"]
    by_arm = {arm["arm"]: arm for arm in arms}
    shown = [
        by_arm.get(k, {"arm": k, "mean": means[k], "gap": 0.0})
        | {key: values and values[k] for key, values in per_arm.items()}
        for k in (range(len(means)) if per_arm else by_arm)
    ]
    return Table(
        [totals | {"arms": arms}],
        ("arm", "mean", "gap", *columns),
        title=f"Lower bounds at T = {number(horizon)}" if is_bernoulli else "Lower bounds",
        notes=notes,
        shown=[*shown, totals | {"arm": "all"}] if columns else shown,
    )


def fixed_instance(kind: str, sigma: Any = None, **form: Any) -> Stochastic:
    """The instance that the arguments of a function give, with its means checked."""
    kinds = [name for name, family in families().items() if family.defines("divergence")]
    if kind not in kinds:
        raise RegretlabError(
            f"kind = {brief(kind)}: the bounds need a family with a divergence; choose from "
            f"{', '.join(kinds)}"
        )
    given = {name: plain(value, name) for name, value in (form | {"sigma": sigma}).items()}
    if (given["means"] is None) == (given.get("actions") is None):
        raise RegretlabError("give either means, or actions and theta")
    if _is_shape(given.get("actions")):
        raise RegretlabError(
            "a bound is for one instance; list the actions, and give theta's values"
        )
    if (sigma := given.pop("sigma")) is not None:
        if kind != "gaussian":
            raise RegretlabError(f'{kind} arms have no sigma; remove it, or set kind = "gaussian"')
        given["sigmas" if isinstance(sigma, list | tuple) else "sigma"] = sigma
    instance = validated(instance_model(kind), given, "")
    if refusal := instance.refusal([1]):
        raise RegretlabError(refusal)
    return instance


def _is_shape(actions: Any) -> bool:
    return isinstance(actions, str) and actions in SHAPES


def _linear_bound(instance: Stochastic) -> tuple[Row, str]:
    if (found := instance.linear_bound) is None:
        note = "The linear bound is known for Gaussian arms with one σ and one best action only."
        return {"linear_bound": None, "allocation": None}, note
    note = "A policy that uses the features is held to the linear bound, and not to Lai–Robbins."
    if found.cost > found.constant * (1 + 1e-4):
        note += f" The exact constant lies between the one shown and {number(found.cost)}."
    return {"linear_bound": found.constant, "allocation": found.allocation}, note


def _sample_bound(instance: Stochastic, delta: float) -> tuple[Row, str]:
    from regretlab_kernels.allocation import characteristic_time, sample_bound

    time, weights = characteristic_time(instance.family, instance.fixed_means or ())
    if math.isnan(time):
        raise RegretlabError(
            "T* cannot be computed in floats for these means; bring them to a more ordinary scale"
        )
    keys = {"delta": delta, "characteristic_time": time, "weights": weights}
    note = (
        f"A policy that names a wrong arm with probability at most δ = {number(delta)}, on every "
        "instance, has E[samples] ≥ T*·kl(δ, 1 − δ). To reach that, it samples in the shares w*."
        if weights
        else "With equal best arms T* is infinite: no number of samples shows that one is the best."
    )
    return keys | {"sample_bound": sample_bound(time, delta)}, note


def _finite_time_notes(claim: _Claim, given: Row, arms: Sequence[Row]) -> list[str]:
    pair = f"C = {number(claim.C)} and p = {number(claim.p)}"
    if not given:
        pair += ", the pair (27·√K, 0.51) that is proven for ucb1 with alpha = 2"
    elif len(given) == 1:
        pair += f" ({'p' if 'C' in given else 'C'} is taken from the pair proven for ucb1)"
    notes = [
        f"The bounds hold for a policy with regret ≤ C·T^p on every instance, where {pair}.",
        "The rate-only forms omit a constant and can exceed the truth: test no policy on them.",
    ]
    if claim.p < 0.5:
        notes.append("No policy has p < 1/2 at every T, by the minimax bound √(K·T)/20.")
    if any(math.isinf(arm["divergence"]) for arm in arms):
        notes.append("Where μ* + ε reaches 1, the divergence is infinite and the bound stays 0.")
    return notes


def _arm(alternative: Alternative, claim: _Claim) -> Row:
    arm, mean, gap, epsilon, _ = alternative
    threshold = math.log(8) + math.log(claim.C) - math.log(epsilon)
    information = max(0.0, (1 - claim.p) * math.log(claim.horizon) - threshold)  # L
    pulls = information / alternative.divergence
    log_horizon = threshold / (1 - claim.p)
    in_reach = alternative.raised < 1 and log_horizon < math.log(sys.float_info.max)
    return {
        "arm": arm,
        "mean": mean,
        "gap": gap,
        "epsilon": epsilon,
        "divergence": alternative.divergence,
        "pull_bound": pulls,
        "regret_bound": gap * pulls,
        "pull_rate": information / gap / gap,
        "regret_rate": information / gap,
        "positive_from": math.exp(log_horizon) if in_reach else math.inf,
    }
