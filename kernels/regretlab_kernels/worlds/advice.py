"""Worlds of expert advice. They pay 1 for a right decision, and report each expert's mistakes."""

from collections.abc import Callable

import numpy as np

from regretlab_kernels.chance.flips import STOCKED, stock_flips, stocked_flip
from regretlab_kernels.machine import Column, Number, jitable, where
from regretlab_kernels.protocol import Backstage, Seat, Voter, World, with_coins
from regretlab_kernels.worlds.adversaries import restock, totals


def _world(voter: Voter, play: Callable[..., tuple[Number, Number]], *notes: str) -> World:
    """`play` shows the advice, and returns the voter's decision and the outcome."""
    observe = voter.observe

    @jitable
    def pay(stage: Backstage, seat: Seat, t: int, _: int) -> Number:
        decision, outcome = play(stage, seat, t)
        for k in range(seat.arms):
            stage.notes.totals[k] += abs(seat.shown[k] - outcome)
        observe(seat, t, outcome)
        return 1 - abs(decision - outcome)

    return World(pay, report=totals, notes=("totals", *notes))


def noisy_experts(voter: Voter) -> World:
    decide = voter.decide

    @jitable
    def play(stage: Backstage, seat: Seat, t: int) -> tuple[Number, Number]:
        if t % STOCKED == 0:
            stock_flips(stage.dice, stage.notes.outcomes, 0, 0.5)
        outcome = stocked_flip(stage.notes.outcomes, 0, t)
        restock(stage, seat, t, stage.settings[0])
        for k in range(seat.arms):
            seat.shown[k] = abs(outcome - stocked_flip(stage.notes.stock, k, t))
        return decide(seat), outcome

    return _world(voter, play, "stock", "outcomes")


def advice_table(voter: Voter) -> World:
    decide = voter.decide

    @jitable
    def play(stage: Backstage, seat: Seat, t: int) -> tuple[Number, Number]:
        cells, row = stage.settings[0], t * (seat.arms + 1)
        for k in range(seat.arms):
            seat.shown[k] = cells[row + k]
        return decide(seat), cells[row + seat.arms]

    return _world(voter, play)


def splitting(voter: Voter) -> World:
    """`ranked` holds the experts in order, each as mistakes + number/scale."""
    decide, uses_coins = voter.decide, voter.uses_coins

    @jitable
    def play(stage: Backstage, seat: Seat, t: int) -> tuple[Number, Number]:
        (budget, scale), ranked, before = stage.settings, stage.notes.ranked, stage.notes.before
        for rank in range(seat.arms):
            before[rank], seat.shown[rank] = ranked[rank] if t else rank / scale, 1.0
        noes = seat.arms // 2
        for place in range(noes):
            key = before[2 * place + 1]
            seat.shown[(key - np.floor(key)) * scale] = 0.0
        decision = decide(seat)
        outcome = 1 - (decide(with_coins(seat, stage.dice)) if uses_coins else decision)
        best_after_no = min(before[0] + 1, before[1])
        outcome = where(np.floor(best_after_no) > budget, 1.0, outcome)
        # Those who said no, worst first, and then those who said yes, best first.
        for place in range(noes):
            ranked[noes - 1 - place] = before[2 * place + 1] + outcome
        for place in range(seat.arms - noes):
            ranked[noes + place] = before[2 * place] + (1 - outcome)
        _sort_valley(ranked, int(scale) // 2)
        return decision, outcome

    return _world(voter, play, "ranked", "before")


@jitable
def _sort_valley(keys: Column, stride: int) -> None:
    """Sort keys that fall and then rise, by a bitonic merge: its steps are the same in every lane.

    `stride` is the largest power of two below their count.
    """
    while stride:
        rest = len(keys) & (2 * stride - 1)  # past the last whole block of two strides
        for pair in range((len(keys) - rest) // 2 + max(rest - stride, 0)):
            low = pair + (pair & -stride)
            high = low + stride
            keys[low], keys[high] = min(keys[low], keys[high]), max(keys[low], keys[high])
        stride //= 2
