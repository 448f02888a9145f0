"""Worlds that fix every arm's reward before the policy chooses. They report each arm's total."""

from collections.abc import Callable
from typing import Any

from regretlab_kernels.chance.flips import STOCKED, stock_flips, stocked_flip
from regretlab_kernels.machine import Column, Number, in_lane, jitable, where
from regretlab_kernels.protocol import Backstage, Policy, Seat, World, nothing, with_coins


@jitable
def pay_shown(_: Backstage, seat: Seat, __: int, arm: Number) -> Number:
    return seat.shown[arm]


@jitable
def totals(stage: Backstage, _: Seat) -> Column:
    return stage.notes.totals


@jitable
def restock(stage: Backstage, seat: Seat, t: int, chances: Column) -> None:
    """Keep each arm's flips to come in the world's note `stock`."""
    if t % STOCKED == 0:
        for k in range(seat.arms):
            stock_flips(stage.dice, stage.notes.stock, k, chances[k])


def _adversary(
    prepare: Callable[..., Any], reward: Callable[..., Number], *notes: str, alike: bool = False
) -> World:
    """`reward(stage, t, k, prepared)` is given what `prepare(stage, seat, t)` returned."""

    @jitable
    def deal(stage: Backstage, seat: Seat, t: int) -> None:
        prepared = prepare(stage, seat, t)
        for k in range(seat.arms):
            seat.shown[k] = shown = reward(stage, t, k, prepared)
            stage.notes.totals[k] += shown

    return World(pay_shown, deal, report=totals, notes=("totals", *notes), same_in_every_run=alike)


@jitable
def _flip(stage: Backstage, t: int, k: int, _: None) -> Number:
    return stocked_flip(stage.notes.stock, k, t)


@jitable
def _stock_fixed_coins(stage: Backstage, seat: Seat, t: int) -> None:
    restock(stage, seat, t, stage.settings[0])


@jitable
def _stock_the_phases_coins(stage: Backstage, seat: Seat, t: int) -> None:
    gap, starts = stage.settings
    phases = int(in_lane(stage.notes.phases, 0, 0))  # how many have begun
    if t == starts[phases] or t % STOCKED == 0:
        stage.notes.phases[0] = phases = phases + (t == starts[phases])
        first, rest = (1.0, 1 - gap) if phases % 2 else (gap, 0.0)
        for k in range(seat.arms):
            stock_flips(stage.dice, stage.notes.stock, k, rest if k else first)


@jitable
def _find_row(_: Backstage, seat: Seat, t: int) -> int:
    return t * seat.arms


@jitable
def _cell(stage: Backstage, _: int, k: int, row: int) -> float:
    cells, losses = stage.settings
    return 1 - cells[row + k] if losses else cells[row + k]


@jitable
def _trap(_: Backstage, t: int, k: int, __: None) -> float:
    return 0.5 if t == k == 0 else where(t % 2 == k, 1.0, 0.0)


@jitable
def _unless_predicted(_: Backstage, __: int, k: int, predicted: Number) -> Number:
    return where(predicted == k, 0.0, 1.0)


def predicting(policy: Policy) -> World:
    choose = policy.rehearse or policy.choose

    @jitable
    def predict(stage: Backstage, seat: Seat, t: int) -> Number:
        return choose(with_coins(seat, stage.dice), t)

    return _adversary(predict, _unless_predicted)


coin_flips = _adversary(_stock_fixed_coins, _flip, "stock")
alternating = _adversary(_stock_the_phases_coins, _flip, "stock", "phases")
table = _adversary(_find_row, _cell, alike=True)
leader_trap = _adversary(nothing, _trap, alike=True)
