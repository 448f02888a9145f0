"""Which kernel plays which rounds of a cell."""

import math
from typing import Any, Literal, NamedTuple

from regretlab.catalogue.cell import Cell
from regretlab.errors import RegretlabError
from regretlab.games import game_of
from regretlab_kernels.parameters import MAX_HORIZON, argument_names


class Route(NamedTuple):
    method: Literal["step", "leap", "step, then leap"]
    hand_over: float  # the rounds that are stepped
    reason: str


def route(cell: Cell) -> Route:
    """How the cell's longest run is played."""
    if cell.method == "step":
        return Route("step", math.inf, "as asked")
    horizon = cell.horizons[-1]
    if obstacle := leap_obstacle(cell):
        if cell.method == "leap":
            raise RegretlabError(
                f"{cell.policy_label} on {cell.instance_label} cannot leap: {obstacle}. "
                'Use method = "auto", which steps such cells.'
            )
        return Route("step", math.inf, obstacle)
    if cell.method == "leap":
        return Route("leap", 0, "as asked")
    hand_over: float | None = cell.hand_over
    if hand_over is None:
        hand_over = cell.policy.hand_over(cell.instance, horizon, rule=cell.hand_over_rule)
    elif hand_over == MAX_HORIZON:
        hand_over = math.inf
    if hand_over == 0:
        return Route("leap", 0, "leaping is faster from the first round")
    if hand_over < horizon:
        return Route("step, then leap", hand_over, f"leaping is faster after round {hand_over:g}")
    if math.isfinite(hand_over):
        return Route("step", hand_over, f"stepping is faster up to round {hand_over:g}")
    return Route("step", math.inf, "no arm stands out in time for leaping to help")


def hand_over_to_store(cell: Cell) -> int | None:
    """The round for a manifest, or None if it is not one round for all horizons.

    MAX_HORIZON stands for never, as JSON has no infinity.
    """
    rounds = route(cell).hand_over
    if cell.method != "auto" or leap_obstacle(cell) or cell.instance.means_move:
        return None
    if "horizon" in argument_names(cell.policy.compiled_class(cell.instance).hand_over):  # type: ignore[attr-defined]
        return None
    return int(min(rounds, MAX_HORIZON))


def leap_obstacle(cell: Cell) -> str | None:
    """Why the cell cannot leap, or None if it can."""
    if game_of(cell).driver != "leap":
        return "only stochastic bandits leap"
    return cell.policy.leap_obstacle(cell.instance)


def is_index(cell: Cell) -> bool:
    return getattr(cell.policy.declared, "reads_tapes", False)


def leaps_on_close_arms(cell: Cell) -> bool:
    """Whether it is known to leap quickly there. A user's index is not, as it may fall with t."""
    return is_index(cell) and not cell.policy.attachments() and not leap_obstacle(cell)


def leaps_on_equal_rivals(cell: Cell) -> bool:
    """Whether it also leaps quickly when many arms take turns at the best mean."""
    policy: Any = cell.policy.compiled_class(cell.instance)
    return leaps_on_close_arms(cell) and not policy.uses_best_mean
