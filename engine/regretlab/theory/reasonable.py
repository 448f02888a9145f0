"""An estimate of the least C for which a policy's regret is at most C·Tᵖ on every instance."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from regretlab.analysis.expectation import means
from regretlab.analysis.slope import exponent
from regretlab.common.checks import checked
from regretlab.common.estimates import Estimate
from regretlab.tables import Table, TableColumn
from regretlab.tables.digits import number, text, with_interval
from regretlab.tables.table import Row
from regretlab.theory.bounds import UCB1_EXPONENT, Exponent
from regretlab.theory.trial import PolicyLike, play_policy
from regretlab_kernels.parameters import MAX_HORIZON, Positive, Whole

Means = tuple[float, ...]

LEVEL, RISING, TOO_FAST, TOO_EARLY = "level", "still rising", "too fast", "too early"
MIN_PULLS = 50  # of each arm; with fewer, even a good policy has nearly linear regret
LINEAR_EXPONENT = 0.97  # Regret that grows faster than this power of T is taken to be linear.
NOISE = 0.02  # the error allowed in an exponent, for the coarse grid and for chance
COLUMNS = (
    "horizon",
    TableColumn("means", "worst instance"),
    TableColumn("regret", "regret ± se", error="se"),
    TableColumn("C", "regret / T^p [95%]", interval=("low", "high")),
    "worst",
)


@checked
def reasonable(
    policy: PolicyLike = "ucb1",
    p: Exponent = UCB1_EXPONENT,
    *,
    C: Positive | None = None,
    arms: Annotated[Whole, Field(ge=2, le=1000)] = 2,
    horizon: Annotated[Whole, Field(ge=100, le=MAX_HORIZON)] = 10_000,
    runs: Annotated[Whole, Field(ge=2)] = 512,
    seed: Whole = 0,
) -> Table:
    """Estimate the least C for which a policy's regret is at most C·Tᵖ on a grid of instances.

    Parameters
    ----------
    policy : str, function or dict, default "ucb1"
        A bandit policy, given as in a sweep's `policies`.
    p : float, default 0.51
        The exponent, below 1.
    C : float, optional
        A constant to test. Simulation can refute a pair (C, p), but can never prove one.
    arms : int, default 2
        The number of Bernoulli arms.
    horizon : float, default 10000
        The largest horizon to try. It must be at least 100.
    runs : float, default 512
        The runs on each instance.
    seed : int, default 0
        The seed of the runs.

    Returns
    -------
    Table
        A row for each horizon, with the worst `means` and their `C`, which is regret/Tᵖ. Every row
        also has the largest of these as `least_C`, a `verdict` on how the worst case grows, and
        whether the given `C` is `refuted`.

    Examples
    --------
    >>> import regretlab
    >>> rows = regretlab.reasonable("round-robin", horizon=1000, runs=4)
    >>> rows[-1]["regret"], rows[-1]["verdict"]
    (500.0, 'too fast')
    """
    steps = math.ceil(2 * math.log10(horizon))
    horizons = sorted({round(horizon ** (step / steps)) for step in range(steps)})
    horizons.append(horizon)

    def regrets(instances: Sequence[Means], seed: int) -> dict[Means, list[Estimate]]:
        results = play_policy(policy, instances, horizons, runs=runs, seed=seed, per_arm=False)
        estimates = (means(results, cell, "regret") for cell in results.cells)
        return dict(zip(instances, estimates, strict=True))

    # The largest of many noisy means is too high, so fresh runs measure the instances they pick.
    first_pass = regrets(grid := _grid(arms, horizon), seed)
    picks = np.array([[each.mean for each in first_pass[key]] for key in grid]).argmax(axis=0)
    worst = [grid[pick] for pick in picks]
    measured = regrets(list(dict.fromkeys(worst)), seed ^ 1)
    rows = [
        _row(at, instance, measured[instance][index], p, 0.05 / len(horizons))
        for index, (at, instance) in enumerate(zip(horizons, worst, strict=True))
    ]
    worst_row = max(rows, key=lambda row: row["C"])
    late = horizons[-3:]  # a factor of about ten
    growth = exponent(late, [row["regret"] for row in rows[-len(late) :]])
    overall = {
        "p": p,
        "least_C": worst_row["C"],
        "exponent": growth,
        "verdict": _verdict(growth or 0, p, late[0] / arms),
        "refuted": None if C is None else any(row["low"] > C for row in rows),
    }
    rows = [row | {"worst": row is worst_row} | overall for row in rows]
    title = f"The worst case over {len(grid)} instances with {arms} arms"
    return Table(rows, COLUMNS, title=title, notes=_notes(worst_row | overall, C, arms))


def _grid(arms: int, horizon: int) -> list[Means]:
    """One best arm, first or last, with the means at the middle, top or bottom of [0, 1].

    The gaps fall from 1 to below the √(K/T) at which the minimax bound is met.
    """
    halvings = max(2.0, math.log2(2 * math.sqrt(horizon / arms)))
    grid = []
    for step in range(math.ceil(2 * halvings) + 1):
        gap = float(f"{2 ** (-step / 2):.2g}")
        for middle in (0.5, 1 - gap / 2, gap / 2):
            best, bad = round(middle + gap / 2, 15), round(middle - gap / 2, 15)
            grid += [(best, *[bad] * (arms - 1)), (*[bad] * (arms - 1), best)]
    return list(dict.fromkeys(grid))


def _row(horizon: int, instance: Means, regret: Estimate, p: float, alpha: float) -> Row:
    ratio, low, high = ((each or 0) / horizon**p for each in (regret.mean, *regret.interval(alpha)))
    return {
        "horizon": horizon,
        "means": list(instance),
        "regret": regret.mean,
        "se": regret.se,
        "C": ratio,
        "low": low,
        "high": high,
    }


def _verdict(growth: float, p: float, pulls: float) -> str:
    """A factor √(ln T), as ucb1 has, adds 1/(2·ln T) to the exponent and yet leaves C finite."""
    if p < 0.5:
        return TOO_FAST
    if pulls < MIN_PULLS:
        return TOO_EARLY
    if growth > min(LINEAR_EXPONENT, p + 1 / (2 * math.log(pulls)) + NOISE):
        return TOO_FAST
    return RISING if growth > p + NOISE else LEVEL


def _notes(worst_row: Row, C: float | None, arms: int) -> list[str]:
    p = number(worst_row["p"])
    growth = f"The worst-case regret grows like T^{worst_row['exponent'] or 0:.2f}"
    verdicts = {
        LEVEL: f"{growth}, so regret / T^{p} has levelled off.",
        RISING: f"{growth}, so regret / T^{p} is still rising and the true C is larger. A "
        "logarithmic factor would explain that; try a larger horizon.",
        TOO_FAST: f"{growth} here, which is too fast for any C at p = {p} if it goes on.",
        TOO_EARLY: f"{growth}, but it is too early to judge that; try a horizon of "
        f"{number(10 * MIN_PULLS * arms)} or more.",
    }
    least = with_interval(worst_row["C"], worst_row["low"], worst_row["high"])
    notes = [
        f"On this grid the least C for p = {p} is {least}, "
        f"set by the means ({text(worst_row['means'])}) at T = {number(worst_row['horizon'])}.",
        "No C will do for p < 1/2: every policy has an instance with regret ≥ √(K·T)/20."
        if worst_row["p"] < 0.5
        else verdicts[worst_row["verdict"]],
    ]
    if C is not None:
        outcome = "refute" if worst_row["refuted"] else "do not refute"
        notes.append(f"These runs {outcome} the pair C = {number(C)}, p = {p}.")
    return [*notes, "This is an estimate, not a proof: other instances and horizons may need more."]
