"""Arms with fixed means. Their settings are (form, parameters), and they show the true means."""

from regretlab_kernels.chance.flips import stocked_flip
from regretlab_kernels.chance.normal import normal
from regretlab_kernels.chance.streams import uniform
from regretlab_kernels.machine import Column, Number, jitable, where
from regretlab_kernels.protocol import Backstage, Seat, World
from regretlab_kernels.worlds.adversaries import pay_shown, restock

FIXED, UNIFORM, NORMAL = range(3)


@jitable
def set_means(stage: Backstage, seat: Seat) -> None:
    form, given = stage.settings
    for k in range(seat.arms):
        if form == FIXED:
            seat.shown[k] = given[k]
        else:
            seat.shown[k] = min(given[0] + (given[1] - given[0]) * uniform(stage.dice), given[1])


@jitable
def _set_gaussian_means(stage: Backstage, seat: Seat) -> None:
    form, given = stage.settings
    if form != NORMAL:
        set_means(stage, seat)
        return
    for k in range(seat.arms):
        seat.shown[k] = given[0] + given[1] * normal(stage.dice)


@jitable
def _pay_coin(stage: Backstage, seat: Seat, _: int, arm: Number) -> Number:
    return where(uniform(stage.dice) < seat.shown[arm], 1.0, 0.0)


@jitable
def _pay_normal(stage: Backstage, seat: Seat, _: int, arm: Number) -> Number:
    return seat.sigma * normal(stage.dice) + seat.shown[arm]  # the draw need not wait for the arm


@jitable
def _hide_means(stage: Backstage, seat: Seat) -> None:
    set_means(stage, seat)
    for k in range(seat.arms):
        stage.notes.means[k] = seat.shown[k]


@jitable
def _flip_every_coin(stage: Backstage, seat: Seat, t: int) -> None:
    restock(stage, seat, t, stage.notes.means)
    for k in range(seat.arms):
        seat.shown[k] = stocked_flip(stage.notes.stock, k, t)


@jitable
def _hidden_means(stage: Backstage, _: Seat) -> Column:
    return stage.notes.means


_every_coin = World(pay_shown, _flip_every_coin, _hide_means, _hidden_means, ("means", "stock"))
bernoulli = World(_pay_coin, start=set_means, revealing=_every_coin)
gaussian = World(_pay_normal, start=_set_gaussian_means)
