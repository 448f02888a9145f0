"""The five links of the lower bound's proof, each checked by simulation."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from regretlab.analysis.reading import read_blocks
from regretlab.common.checks import checked
from regretlab.common.estimates import Matrix, Moments, binomial_interval
from regretlab.errors import RegretlabError
from regretlab.tables import Table, TableColumn
from regretlab.tables.digits import number
from regretlab.tables.table import Row
from regretlab.theory.alternative import Alternative, alternatives
from regretlab.theory.bounds import fixed_instance
from regretlab.theory.trial import PolicyLike, play_policy
from regretlab_kernels.parameters import MAX_HORIZON, Whole

ALPHA = 1e-5  # divided among the bad arms; it is small so that a false violation is rare
ROUNDING = 1e-9
HOLDS, VIOLATED, UNRESOLVED = "holds", "violated", "unresolved"
CLAIMS = (
    "R(I) ≥ P(A)·T·Δ/2",
    "R(I′) ≥ P′(not A)·T·ε/2",
    "KL = E[pulls]·kl",
    "P(A) + P′(not A) ≥ exp(−KL)/2",
    "E[pulls] ≥ ln(T·ε/(4·(R + R′)))/kl",
)
COLUMNS = (
    *("arm", "link", "claim"),
    TableColumn("left", interval=("left_low", "left_high")),
    TableColumn("right", interval=("right_low", "right_high")),
    *("slack", "verdict"),
)


class Value(NamedTuple):
    """One side of a link, with its confidence interval."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Value":
        return Value(*(each * factor if each else 0.0 for each in self))  # 0·∞ = 0

    def plus(self, other: "Value") -> "Value":
        return Value(*(a + b for a, b in zip(self, other, strict=True)))


class Link(NamedTuple):
    left: Value
    right: Value
    verdict: str


class Runs(NamedTuple):
    """What the proof needs of one instance's runs."""

    horizon: int
    alpha: float
    largest_gap: float
    regret: Matrix
    pulls: Matrix  # by run and arm
    rewards: Matrix

    def mean(self, values: Matrix, most: float) -> Value:
        """The mean of values in [0, most]. Its upper end allows for events that no run met."""
        (estimate,) = Moments(1).add(values[None]).estimates()
        low, high = estimate.interval(self.alpha)
        unseen = most * binomial_interval(0, len(values), self.alpha)[1]
        return Value(estimate.mean or 0.0, max(0.0, low or 0), min(most, (high or 0) + unseen))

    def probability(self, event: NDArray[np.bool_]) -> Value:
        hits = int(event.sum())
        return Value(hits / len(event), *binomial_interval(hits, len(event), self.alpha))

    def mean_regret(self) -> Value:
        return self.mean(self.regret, self.horizon * self.largest_gap)


@checked
def audit(
    means: Sequence[float],
    policy: PolicyLike = "ucb1",
    horizon: Annotated[Whole, Field(ge=1, le=MAX_HORIZON)] | None = None,
    *,
    runs: Annotated[Whole, Field(ge=2)] = 20_000,
    seed: Whole = 0,
) -> Table:
    """Play a Bernoulli instance and each bad arm's alternative, and judge the proof's five links.

    Parameters
    ----------
    means : list of float
        The arms' means.
    policy : str, function or dict, default "ucb1"
        A bandit policy, given as in a sweep's `policies`.
    horizon : float, optional
        The rounds in a run. By default it is short enough for the proof's events to be seen.
    runs : float, default 20000
        The runs on each instance.
    seed : int, default 0
        The seed of the runs.

    Returns
    -------
    Table
        A row for each bad `arm` and `link`. It has the `claim`, its `left` and `right` sides with
        their intervals, and the `verdict`: "holds", "violated" or "unresolved".

    Examples
    --------
    >>> import regretlab
    >>> links = regretlab.audit([0.5, 0.4], "ucb1", horizon=100, runs=2000)
    >>> links[0]["claim"], links[0]["verdict"]
    ('R(I) ≥ P(A)·T·Δ/2', 'holds')
    """
    means = fixed_instance("bernoulli", means=means).means or ()
    if not (raised_instances := alternatives(means)):
        raise RegretlabError("all the means are equal, so there is no bad arm; make one lower")
    if horizon is None:
        # By T = 2/Δ² a policy has begun to tell the arms apart, and is still often wrong.
        closest = max(0.045, min(each.gap for each in raised_instances))
        horizon = max(20 * len(means), round(2 / closest**2))
    alpha, repeats = ALPHA / len(raised_instances), 1 + len(raised_instances)

    def play(on: Sequence[float]) -> tuple[str, Runs]:
        results = play_policy(policy, [on], [horizon], repeats, runs=runs, seed=seed)
        (cell,) = results.cells
        names = ("regret", "pulls", "rewards")
        blocks = [block.columns for block in read_blocks(results, cell, names)]
        columns = (np.concatenate([block[name][0] for block in blocks]) for name in names)
        return cell.policy.label, Runs(horizon, alpha, max(on) - min(on), *columns)

    label, true = play(means)
    rows = []
    for alternative in raised_instances:
        _, raised = play(
            [*means[: alternative.arm], alternative.raised, *means[alternative.arm + 1 :]]
        )
        links = _links(alternative, min(alternative.epsilon, 1 - max(means)), true, raised)
        rows += [_row(alternative, horizon, *each) for each in enumerate(links, start=1)]
    title = f"The proof for {label} at T = {number(horizon)}, from {runs:,} runs"
    return Table(rows, COLUMNS, title=title, notes=_notes(rows, raised_instances, alpha))


def _links(alternative: Alternative, epsilon: float, true: Runs, raised: Runs) -> list[Link]:
    half = true.horizon / 2
    in_a, not_in_a = true.pulls[:, alternative.arm] > half, raised.pulls[:, alternative.arm] <= half
    pulls = true.mean(true.pulls[:, alternative.arm], true.horizon)
    divergence = pulls.times(alternative.divergence)

    error_probability = true.probability(in_a).plus(raised.probability(not_in_a))
    lower_bound = Value(
        *(math.exp(-kl) / 2 for kl in (divergence.value, divergence.high, divergence.low))
    )
    # The lower bound can underflow to 0, so it does not show whether an error was possible.
    unseen = error_probability.value == 0 and math.isfinite(divergence.low)

    def pulls_needed(regret: float) -> float:
        if math.isinf(alternative.divergence):
            return 0.0
        return (
            math.log(half * epsilon / (2 * regret)) / alternative.divergence if regret else math.inf
        )

    both = true.mean_regret().plus(raised.mean_regret())
    needed = Value(*map(pulls_needed, (both.value, both.high, both.low)))
    return [
        _regret_of_event(in_a, half * alternative.gap, true),
        _regret_of_event(not_in_a, half * epsilon, raised),
        _decomposition(alternative, true, divergence),
        _at_least(error_probability, lower_bound, can_hold=not unseen),
        _at_least(pulls, needed),
    ]


def _regret_of_event(event: NDArray[np.bool_], cost: float, runs: Runs) -> Link:
    """Links 1 and 2 are true of each run, so they need no margin for chance."""
    link = _at_least(runs.mean_regret(), runs.probability(event).times(cost))
    in_every_run = (runs.regret >= event * cost * (1 - ROUNDING)).all()
    return link._replace(verdict=HOLDS) if in_every_run else link


def _decomposition(alternative: Alternative, true: Runs, divergence: Value) -> Link:
    wins, pulls = true.rewards[:, alternative.arm], true.pulls[:, alternative.arm]
    if alternative.raised == 1:  # one loss tells the instances apart
        if (wins < pulls).any():
            return Link(Value(math.inf, math.inf, math.inf), divergence, HOLDS)
        return Link(Value(0.0, 0.0, math.inf), divergence, UNRESOLVED if pulls.any() else HOLDS)
    rise = alternative.gap + alternative.epsilon
    per_win = -math.log1p(rise / alternative.mean) if alternative.mean else 0.0
    per_loss = math.log1p(rise / (1 - alternative.raised))
    (ratio,) = Moments(1).add((wins * per_win + (pulls - wins) * per_loss)[None]).estimates()
    # The sides differ by (μ − wins/pulls) times a positive factor, so the link holds exactly when
    # the arm pays at its true rate. That has an exact interval, even where wins are rare.
    rates = binomial_interval(wins.sum(), pulls.sum(), true.alpha)
    least, most = (
        float(pulls.mean()) * (per_loss - per_win) * (alternative.mean - rate)
        for rate in rates[::-1]
    )
    left = Value(ratio.mean or 0.0, divergence.low + least, divergence.high + most)
    if rates[0] <= alternative.mean <= rates[1]:
        return Link(left, divergence, HOLDS)
    apart = left.high < divergence.low or divergence.high < left.low
    return Link(left, divergence, VIOLATED if apart else UNRESOLVED)


def _at_least(left: Value, right: Value, can_hold: bool = True) -> Link:
    if left.high < right.low:
        return Link(left, right, VIOLATED)
    return Link(left, right, HOLDS if can_hold and left.low >= right.high else UNRESOLVED)


def _row(alternative: Alternative, horizon: int, index: int, link: Link) -> Row:
    row: Row = {"arm": alternative.arm, "link": index, "claim": CLAIMS[index - 1]}
    for name, side in (("left", link.left), ("right", link.right)):
        row |= {name: side.value, f"{name}_low": side.low, f"{name}_high": side.high}
    slack = link.left.value - link.right.value
    return row | {
        "slack": None if math.isnan(slack) else slack,
        "verdict": link.verdict,
        "horizon": horizon,
        "alternative": alternative.raised,
    }


def _notes(rows: list[Row], raised_instances: list[Alternative], alpha: float) -> list[str]:
    verdicts = {row["verdict"] for row in rows}
    notes = [
        "I′ raises the arm's mean to μ* + ε, and A is the event that the arm gets over half the "
        f"pulls. A prime marks I′. Each interval has confidence 1 − {number(alpha)}."
    ]
    if any(alternative.raised == 1 for alternative in raised_instances):
        notes.append(
            "Where μ* + ε reaches 1, I′ stops there, kl is infinite and links 3 to 5 are empty."
        )
    if UNRESOLVED in verdicts:
        notes.append(f"{UNRESOLVED}: an event is too rare to see. Add runs, or lower the horizon.")
    if VIOLATED in verdicts:
        notes.append(
            f"{VIOLATED}: no policy that learns of the means by rewards alone can do this."
        )
    return notes
