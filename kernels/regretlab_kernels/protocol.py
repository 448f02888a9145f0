"""What a policy and a world are, to the drivers that play one against the other.

While stepping, every column holds Lanes: a value for each of several runs. Code that uses `where`
in place of `if` plays them all at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from regretlab_kernels import numerics  # noqa: F401  (it teaches `math` to take Lanes)
from regretlab_kernels.machine import Column, Memo, Number, jitable

Names = tuple[str, ...]


class Seat(NamedTuple):
    """All that a policy sees. Columns start at 0, and all but `coins` have a row for each arm."""

    arms: int
    horizon: float  # for policies that are tuned to it
    sigma: float
    settings: Any  # the policy's parameters, a tuple
    random_ties: bool
    traced: bool  # whether anyone reads `scores`. If not, a shortcut may leave them stale.
    pulls: Column
    rewards: Column  # the total that each arm has paid
    shown: Column  # what the world reveals: true means, this round's rewards, or advice
    scores: Column  # what the policy last weighed: indices, draws, probabilities or weights
    notes: Any  # the policy's own columns, by the names that it gave
    memo: Memo  # and its own single values
    coins: Column  # the policy's own random stream
    own: Any  # whatever `start` returned; a policy that uses it plays one run at a time


class Pull(NamedTuple):
    """One round's outcome, with the pulled arm's counts after it."""

    arm: Number
    reward: Number
    pulls: Number
    rewards: Number


class Backstage(NamedTuple):
    """All that a world keeps to itself."""

    settings: Any  # a tuple of numbers and flat columns
    notes: Any  # the world's own columns, by name
    dice: Column  # the reward stream, which policies share


@jitable
def nothing(*_: Any) -> None:
    """The part of a policy or a world that it does not need."""


@dataclass(frozen=True)
class Leaper:
    advance: Callable[..., None]  # (seat, bandit, t, until): bring the tallies to round `until`
    start: Callable[..., None] = nothing  # (seat, bandit), at the hand-over
    memory_per_arm: int = 0
    notes: Names = ()  # in place of the policy's: a leaper goes by the tallies


@dataclass(frozen=True)
class Policy:
    # (seat, t) -> arm. An adversary may ask first, with its own coins, so a call must not change
    # the law of the next.
    choose: Callable[..., Number]
    learn: Callable[..., None] = nothing  # (seat, t, pull)
    start: Callable[..., Any] = nothing  # (seat)
    notes: Names = ()
    memos: Names = ()
    # (seat, t): the end of a long `learn`. In a loop of their own, the CPU overlaps several groups.
    digest: Callable[..., None] = nothing
    leaper: Leaper | None = None
    rehearse: Callable[..., Number] | None = None  # `choose` on a copy, if it would change `own`
    full_information: bool = False  # it learns from every arm's reward, in `shown`
    erratic: bool = False  # its last arm is no guide to its next
    one_at_a_time: bool = False  # it needs Lanes of width 1
    on_gaussian: "Policy | None" = None  # its form for unbounded rewards, if that differs

    def __post_init__(self) -> None:
        if isinstance(self.notes, str) or isinstance(self.memos, str):
            raise TypeError('notes and memos are tuples of names, such as ("weights",)')


@jitable
def _no_arm(_: Seat, __: int) -> int:
    return 0


@dataclass(frozen=True, kw_only=True)
class Voter(Policy):
    """It pulls no arm: a world of advice asks for its decision, and tells it the outcome.

    Its scores are the experts' weights in the last vote, relative to the largest.
    """

    choose: Callable[..., Number] = _no_arm
    decide: Callable[..., Number]  # (seat) -> 1 for yes, or 0
    observe: Callable[..., None]  # (seat, t, outcome)
    uses_coins: bool = False


@dataclass(frozen=True)
class World:
    pay: Callable[..., Number]  # (stage, seat, t, arm) -> reward
    deal: Callable[..., None] = nothing  # (stage, seat, t), before the policy chooses
    start: Callable[..., None] = nothing  # (stage, seat)
    report: Callable[..., Column] | None = None  # (stage, seat) -> a column to record
    notes: Names = ()
    same_in_every_run: bool = False  # it has no dice, and ignores the policy
    revealing: "World | None" = None  # its form that shows every reward, if this one does not


@jitable
def with_coins(seat: Seat, coins: Column) -> Seat:
    """The same seat with other coins, as for an adversary's copy of the policy."""
    return Seat(*seat[:-2], coins, seat.own)
