"""Which kernel plays which rounds of a cell."""

import math
from typing import Literal, NamedTuple

from regretlab.catalogue.cell import Cell
from regretlab.errors import RegretlabError
from regretlab.games import game_of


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
    hand_over = cell.policy.hand_over(cell.instance, horizon)
    if hand_over == 0:
        return Route("leap", 0, "leaping is faster from the first round")
    if hand_over < horizon:
        return Route("step, then leap", hand_over, f"leaping is faster after round {hand_over:g}")
    if math.isfinite(hand_over):
        return Route("step", hand_over, f"stepping is faster up to round {hand_over:g}")
    return Route("step", math.inf, "no arm stands out in time for leaping to help")


def leap_obstacle(cell: Cell) -> str | None:
    """Why the cell cannot leap, or None if it can."""
    if game_of(cell).driver != "leap":
        return "only stochastic bandits leap"
    return cell.policy.leap_obstacle(cell.instance)
