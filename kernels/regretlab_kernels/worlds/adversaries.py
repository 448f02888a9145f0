"""Worlds that fix every arm's reward before the policy chooses. They report each arm's total."""

from collections.abc import Callable
from dataclasses import replace

from regretlab_kernels.chance.flips import STOCKED, stock_flips, stocked_flip
from regretlab_kernels.machine import Column, Number, in_lane, jitable, where
from regretlab_kernels.protocol import Backstage, Policy, Seat, World, with_coins


@jitable
def pay_shown(_: Backstage, seat: Seat, __: int, arm: Number) -> Number:
    return seat.shown[arm]


@jitable
def totals(stage: Backstage, _: Seat) -> Column:
    return stage.notes.totals


@jitable
def flip_coins(stage: Backstage, seat: Seat, t: int, chances: Column) -> None:
    """Show a flip for each arm. The world needs a note `stock`, for the flips to come."""
    if t % STOCKED == 0:
        for k in range(seat.arms):
            stock_flips(stage.dice, stage.notes.stock, k, chances[k])
    for k in range(seat.arms):
        seat.shown[k] = stocked_flip(stage.notes.stock, k, t)


def _adversary(show: Callable[..., None]) -> World:
    show = jitable(show)

    @jitable
    def deal(stage: Backstage, seat: Seat, t: int) -> None:
        show(stage, seat, t)
        for k in range(seat.arms):
            stage.notes.totals[k] += seat.shown[k]

    return World(pay_shown, deal, report=totals, notes=("totals", "stock", "phases"))


def _scripted(show: Callable[..., None]) -> World:
    return replace(_adversary(show), same_in_every_run=True)


@_adversary
def coin_flips(stage: Backstage, seat: Seat, t: int) -> None:
    flip_coins(stage, seat, t, stage.settings[0])


@_scripted
def table(stage: Backstage, seat: Seat, t: int) -> None:
    cells, losses = stage.settings
    for k in range(seat.arms):
        cell = cells[t * seat.arms + k]
        seat.shown[k] = 1 - cell if losses else cell


@_scripted
def leader_trap(_: Backstage, seat: Seat, t: int) -> None:
    seat.shown[0], seat.shown[1] = 0.5 if t == 0 else float(1 - t % 2), float(t % 2)


@_adversary
def alternating(stage: Backstage, seat: Seat, t: int) -> None:
    (gap, starts), (_, stock, begun) = stage.settings, stage.notes
    phases = int(in_lane(begun, 0, 0))
    if t == starts[phases] or t % STOCKED == 0:
        begun[0] = phases = phases + (t == starts[phases])
        first, rest = (1.0, 1 - gap) if phases % 2 else (gap, 0.0)
        for k in range(seat.arms):
            stock_flips(stage.dice, stock, k, rest if k else first)
    for k in range(seat.arms):
        seat.shown[k] = stocked_flip(stock, k, t)


def predicting(policy: Policy) -> World:
    choose = policy.rehearse or policy.choose

    @_adversary
    def world(stage: Backstage, seat: Seat, t: int) -> None:
        predicted = choose(with_coins(seat, stage.dice), t)
        for k in range(seat.arms):
            seat.shown[k] = where(predicted == k, 0.0, 1.0)

    return world
