"""Calling a user's functions, and the trials that tell which number types they take.

A function's arguments are found by name. Numba cannot do that, so each call is written out.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from numba import types

import regretlab_kernels.machine.plugins.generator  # noqa: F401  (it gives `rng` its methods)
from regretlab_kernels.machine import WIDTH, first_lane, jitable
from regretlab_kernels.machine.bounds import INTERVAL
from regretlab_kernels.machine.lanes import FLOAT, Lanes
from regretlab_kernels.machine.plugins.foreign import Uncompilable, result_type
from regretlab_kernels.machine.plugins.lending import GENERATOR, as_array, generator
from regretlab_kernels.machine.plugins.shrinking import Pulls

Function = Callable[..., Any]

OF_AN_ARM = ("mean", "pulls", "variance")
_VARYING = {
    "floats": {},
    "lanes": dict.fromkeys(OF_AN_ARM, Lanes(FLOAT, WIDTH)),
    "intervals": dict.fromkeys((*OF_AN_ARM, "t"), INTERVAL),
}
# What a stateful policy's functions may ask for: its type, and where a driver has it.
LENT = {
    "state": (None, "state"),
    "arms": (types.intp, "seat.arms"),
    "horizon": (types.intp, "int(seat.horizon)"),
    "sigma": (FLOAT, "seat.sigma"),
    "rng": (GENERATOR, "generator(seat.coins)"),
    "scores": (FLOAT[::1], "as_array(seat.scores)"),
    "t": (types.intp, "t"),
    "arm": (types.intp, "int(first_lane(True, pull.arm))"),
    "reward": (FLOAT, "float(first_lane(True, pull.reward))"),
}
SHRUNK = "as_pulls"


class Plugged(NamedTuple):
    functions: Sequence[Function]  # an index alone, or start, choose and learn
    parameters: Sequence[str]  # in the order of the seat's settings, which are all floats
    casts: Mapping[str, str]  # the arguments that are to be an "int", a "bool" or SHRUNK


@jitable
def _as_pulls(shrink: Any) -> Pulls:
    return Pulls(1.0, shrink)


def arguments_of(function: Function) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def call_of(
    head: str, function: Function, places: Mapping[str, str], plugged: Plugged, callee: str = "f"
) -> Function:
    passed = (f"{plugged.casts.get(name, '')}({places[name]})" for name in arguments_of(function))
    known = {
        "first_lane": first_lane,
        "generator": generator,
        "as_array": as_array,
        SHRUNK: _as_pulls,
    }
    known |= {callee: function, "__name__": __name__}
    return jitable(eval(f"lambda {head}: {callee}({', '.join(passed)})", known))


def try_index(plugged: Plugged, numbers: str) -> None:
    """Raise Uncompilable unless the index takes "floats", "lanes" or "intervals"."""
    (formula,), varying = plugged.functions, _VARYING[numbers]
    result = _result(formula, plugged, varying)
    if not (isinstance(result, types.Integer | types.Float) or result in varying.values()):
        raise _wrong_result(formula, result, "one number")


def try_stateful(plugged: Plugged) -> None:
    """Raise Uncompilable unless the three functions fit together."""
    start, choose, learn = plugged.functions
    kinds = {name: kind for name, (kind, _) in LENT.items()}
    kinds["state"] = _result(start, plugged, kinds)
    if "LiteralStrKey" in str(kinds["state"]):  # a dict of mixed types, which no seat can hold
        raise Uncompilable(str(kinds["state"]), start.__code__.co_filename, 0)
    if not isinstance(arm := _result(choose, plugged, kinds), types.Integer):
        raise _wrong_result(choose, arm, "an arm's number, as an int")
    if (result := _result(learn, plugged, kinds)) != types.none:
        raise _wrong_result(learn, result, "nothing, and change the state's arrays in place")


def _result(function: Function, plugged: Plugged, kinds: Mapping[str, Any]) -> Any:
    names = arguments_of(function)
    given = {name: kind for name, kind in kinds.items() if name not in plugged.parameters}
    call = call_of(
        ", ".join(f"_{name}" for name in names), function, {n: f"_{n}" for n in names}, plugged
    )
    return result_type(call, [given.get(name, FLOAT) for name in names])


def _wrong_result(function: Function, result: Any, wanted: str) -> Uncompilable:
    found = {types.NoneType: "nothing", types.Optional: "nothing on some path"}
    reason = f"it returns {found.get(type(result), types.unliteral(result))}, and should return"
    return Uncompilable(f"{reason} {wanted}", function.__code__.co_filename, 0)
