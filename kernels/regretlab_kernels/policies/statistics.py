"""The statistics that an index may name, how they are kept, and how they are handed to it."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

from regretlab_kernels.machine import Number, jitable, where
from regretlab_kernels.numerics.elementary import log_of_positive
from regretlab_kernels.protocol import Names, Pull, Seat

Index = Callable[..., Number]

# Each name, as a function of an arm's tallies and of the round.
STATISTICS = {
    "mean": "mean",
    "pulls": "pulls",
    "variance": "variance",
    "shrink": "shrink_of(pulls)",
    "log_pulls": "math.log(pulls)",
    "best_mean": "best_mean",
    "t": "t",
    "arms": "float(seat.arms)",
    "horizon": "seat.horizon",
    "sigma": "seat.sigma",
}
_KEPT = ("mean", "variance", "shrink", "log_pulls")  # they change only at a pull


def wanted_by(index: Index) -> set[str]:
    arguments = inspect.signature(index).parameters.values()
    return {each.name for each in arguments if each.default is each.empty} & STATISTICS.keys()


def on_tallies(index: Index) -> Index:
    """The index as a function of (seat, mean, pulls, variance, best_mean, t)."""
    return _called(index, "seat, mean, pulls, variance, best_mean, t", STATISTICS)


def on_notes(index: Index, mean_as: Any = None) -> Index:
    """The index as a function of (seat, k, best_mean, t), for an arm whose statistics are kept."""
    places = {name: f"seat.notes.{name}[k]" for name in _KEPT} | {"pulls": "seat.pulls[k]"}
    if mean_as:
        places["mean"] = f"mean_as({places['mean']})"
    return _called(index, "seat, k, best_mean, t", STATISTICS | places, mean_as=mean_as)


def _called(index: Index, head: str, places: Mapping[str, str], **known: Any) -> Index:
    """Numba cannot pick arguments by name, so the call is written out."""
    names, wanted = inspect.signature(index).parameters, wanted_by(index)
    if set(list(names)[: len(wanted)]) != wanted:
        raise TypeError(
            f"{index.__name__}({', '.join(names)}) must name its statistics before its parameters; "
            f"the statistics are {', '.join(STATISTICS)}"
        )
    settings = (f"seat.settings[{place}]" for place in range(len(names)))
    passed = ", ".join(places[name] if name in wanted else next(settings) for name in names)
    return jitable(eval(f"lambda {head}: index({passed})", globals() | known | {"index": index}))


def notes_for(wanted: set[str]) -> Names:
    kept = tuple(name for name in _KEPT if name in wanted | {"mean"})
    return kept + ("squares", "origins") * ("variance" in wanted)


def keeper(wanted: set[str], bounded: bool) -> Callable[[Seat, int, Pull], None]:
    """The `learn` that keeps those notes."""
    variance, shrink, log_pulls = (name in wanted for name in _KEPT[1:])

    @jitable
    def keep_statistics(seat: Seat, _: int, pull: Pull) -> None:
        notes, arm = seat.notes, pull.arm
        notes.mean[arm] = mean = pull.rewards / pull.pulls
        if shrink:
            notes.shrink[arm] = shrink_of(pull.pulls)
        if log_pulls:
            notes.log_pulls[arm] = log_of_positive(pull.pulls)
        if variance:
            # Squares about the first reward keep their digits when the mean dwarfs sigma. About 0,
            # they are the same for arms with the same counts, which must tie.
            origin = 0.0
            if not bounded:
                notes.origins[arm] = origin = where(
                    pull.pulls == 1, pull.reward, notes.origins[arm]
                )
            notes.squares[arm] = square = notes.squares[arm] + (pull.reward - origin) ** 2
            notes.variance[arm] = max(square / pull.pulls - (mean - origin) ** 2, 0.0)

    return keep_statistics


@jitable
def shrink_of(pulls: Number) -> Number:
    return 1 / math.sqrt(pulls)


@jitable
def largest_mean(seat: Seat) -> Number:
    best = -math.inf
    for k in range(seat.arms):
        best = max(best, seat.notes.mean[k])
    return best
