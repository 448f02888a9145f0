"""A policy in plain Python. The usual step kernel plays it, and calls back into the interpreter.

All such policies share their kernels, so an edit to one compiles nothing.
"""

import copy
import ctypes
import inspect
import math
import pickle
import random
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import cloudpickle
import llvmlite.binding as llvm
import numpy as np
from numba import types

from regretlab_kernels.declarations import Revealed, constant
from regretlab_kernels.jit import first_lane, jitable
from regretlab_kernels.policy import Policy, Pull
from regretlab_kernels.random.streams import Stream, uniform
from regretlab_kernels.user_code.adapters import address
from regretlab_kernels.user_code.forms import NoSuchArm

_FAILED = -1
_GENERATORS = np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random


def python_policy(cls: type | None = None, *, name: str | None = None) -> Any:
    """Declare a policy that is an ordinary class. It is never compiled, so it can use any package.

    Each run has its own instance. Each method names the arguments that it wants. All can have
    `rng` (the run's `numpy.random.Generator`), `arms`, `horizon`, `sigma`, and on a linear instance
    `actions`. An argument whose default is a number, a bool, text or None is a parameter.

    Parameters
    ----------
    cls : class
        Its method `choose` returns an arm, and can also ask for `t` and `scores`. Its methods
        ``__init__`` and `learn` are optional, and `learn` can also ask for `t`, `arm` and `reward`.
    name : str, optional
        The policy's name. By default it is the class's.

    Returns
    -------
    class
        The same class, which can stand in a sweep's `policies`.

    Examples
    --------
    >>> import numpy as np, regretlab
    >>> @regretlab.python_policy
    ... class FewestLosses:
    ...     def __init__(self, arms):
    ...         self.losses = np.zeros(arms)
    ...     def choose(self):
    ...         return np.argmin(self.losses)
    ...     def learn(self, arm, reward):
    ...         self.losses[arm] += 1 - reward
    >>> arms = {"kind": "bernoulli", "means": [0.0, 1.0]}
    >>> sweep = {"instances": [arms], "policies": [FewestLosses], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep, quiet=True).summary()[0]["sample_mean"]
    1.0
    """
    if cls is None:
        return lambda cls: python_policy(cls, name=name)
    if isinstance(cls, str):
        return python_policy(name=cls)
    cls.__python_policy__ = name  # type: ignore[attr-defined]
    return cls


class Unrepeatable(Exception):
    """The class keeps state outside its instance. The text follows the class's name."""


class Player:
    """Plays the user's class for one call of a kernel. `wanted` has each method's arguments."""

    # Two threads would pass the GIL back and forth in every round, and share the global generators.
    _lock = threading.Lock()
    active: "Player"

    def __init__(
        self, cls: type, wanted: Mapping[str, Sequence[str]], parameters: Mapping[str, Any]
    ) -> None:
        self._cls, self._parameters = cls, parameters
        self._calls = {role: _caller(names) for role, names in wanted.items()}
        self.given: dict[str, Any] = {}  # the value of each argument
        self.fault: BaseException | None = None
        self._certain = (
            -1,
            0,
        )  # the last round whose choice a copy made without drawing, and its arm

    @contextmanager
    def playing(self) -> Iterator[None]:
        with self._lock, _keeping_global_generators():
            Player.active, shared = self, _shared_arrays(self._cls)
            try:
                yield
                for name, _ in _shared_arrays(self._cls).items() - shared.items():
                    raise Unrepeatable(
                        f"changes {name}, which all runs share; create it in __init__"
                    )
            except _Failed:
                assert self.fault
                raise self.fault from None
            finally:
                del Player.active

    def start(self, seed: int, arms: int, horizon: int, sigma: float, scores_at: int) -> int:
        rng = np.random.default_rng(seed)
        _seed_global_generators(seed)
        self._traced = _array_at(scores_at, arms) if scores_at else None
        self.given |= {"rng": rng, "arms": arms, "horizon": horizon, "sigma": sigma, "t": 0}
        self.given |= {"scores": np.zeros(arms), **self._parameters}
        self._instance, self._certain = self._calls["__init__"](self._cls, self.given), (-1, 0)
        # A generator that the class has seeded by itself would be the same in every run.
        _seed_global_generators(seed ^ 1)
        _reseed(
            [each for each in _generators_in(self._instance) if each is not rng.bit_generator], rng
        )
        return 0

    def see_actions(self, actions_at: int, arms: int, dimension: int) -> int:
        """The policy gets a copy, so it may keep the actions after the kernel has replaced them."""
        self.given["actions"] = _array_at(actions_at, arms, dimension).copy()
        return 0

    def choose(self, t: int) -> int:
        arm = self._choice(self._instance, self.given, t)
        if self._certain[0] == t and self._certain[1] != arm:
            raise Unrepeatable(
                "chooses differently from its own copy; keep all its state in attributes, and "
                "none in closures or globals"
            )
        if self._traced is not None:
            self._traced[:] = self.given["scores"]
        return arm

    def predict(self, t: int, seed: int) -> int:
        """The choice of a copy of the policy, whose generators all have other random numbers.

        A callback returns one int: twice the arm, plus 1 if the choice has used those numbers.
        """
        rng = self.given["rng"]
        copies: dict[int, Any] = {
            id(rng): rng
        }  # It is reseeded in place, as a closure may hold it.
        try:
            instance, given = copy.deepcopy((self._instance, self.given), copies)
        except TypeError as fault:
            raise Unrepeatable(f"cannot be copied ({fault}); define __deepcopy__") from None
        real, rng.bit_generator.state = rng.bit_generator.state, np.random.PCG64(seed).state
        _reseed(copies.values(), rng)
        own = [each for each in copies.values() if isinstance(each, _GENERATORS)]
        with _keeping_global_generators():
            _seed_global_generators(seed)
            before, arm = _states(own), self._choice(instance, given, t)
            has_drawn = _states(own) != before
        rng.bit_generator.state = real
        self._certain = -1 if has_drawn else t, arm
        return 2 * arm + has_drawn

    def learn(self, t: int, arm: int, reward: float) -> int:
        if "learn" in self._calls:
            self.given["t"], self.given["arm"], self.given["reward"] = t, arm, reward
            self._calls["learn"](self._instance.learn, self.given)
        return 0

    def _choice(self, instance: Any, given: dict[str, Any], t: int) -> int:
        given["t"], arms = t, len(given["scores"])
        arm = self._calls["choose"](instance.choose, given)
        try:
            if 0 <= (whole := int(arm)) < arms and whole == arm:
                return whole
        except (TypeError, ValueError, OverflowError):
            pass
        raise NoSuchArm(arm, arms, t)


def _caller(names: Sequence[str]) -> Callable[[Any, dict[str, Any]], Any]:
    """A function that passes these arguments by name. A dict and `**` would be slower."""
    source = f"lambda method, given: method({', '.join(f'{n}=given[{n!r}]' for n in names)})"
    return eval(compile(source, __file__, "eval"))


def _shared_arrays(cls: type) -> dict[str, bytes]:
    found = inspect.getmembers(cls, lambda value: isinstance(value, np.ndarray | list))
    return {name: cloudpickle.dumps(value) for name, value in found if name != "__slotnames__"}


def _generators_in(value: Any, depth: int = 4) -> list[Any]:
    """The generators in the attributes of an object, and in theirs."""
    value = getattr(value, "bit_generator", getattr(value, "_bit_generator", value))
    if isinstance(value, np.random.BitGenerator | random.Random):
        return [value]
    parts = getattr(value, "__dict__", {}).values() if depth and not inspect.ismodule(value) else ()
    return [each for part in parts for each in _generators_in(part, depth - 1)]


def _reseed(values: Iterable[Any], rng: np.random.Generator) -> None:
    for each in values:
        if isinstance(each, np.random.BitGenerator):
            each.state = type(each)(rng.integers(2**63)).state
        elif isinstance(each, random.Random):
            each.seed(rng.random())


@lru_cache(maxsize=8)
def _array_at(place: int, *shape: int) -> np.ndarray:
    memory: Any = (ctypes.c_double * math.prod(shape)).from_address(place)
    return np.ndarray(shape, buffer=memory)


def _states(generators: Sequence[Any]) -> tuple[Any, ...]:
    """The states of these generators and of the global ones, in a form that can be compared."""
    return random.getstate(), pickle.dumps((np.random.get_state(legacy=False), generators))


def _seed_global_generators(seed: int) -> None:
    """Other packages draw from these, so they too follow the sweep's seed."""
    np.random.seed(divmod(seed, 2**32))
    random.seed(-seed - 2**64)  # With the same words, both would give the same numbers.


@contextmanager
def _keeping_global_generators() -> Iterator[None]:
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


class _Failed(Exception):
    """The player has kept an exception, which cannot itself pass through compiled code."""


_callbacks: list[Any] = []  # ctypes would otherwise free them.


def _from_kernel(method: Any) -> Any:
    """A function by which compiled code calls a method of the active player, taking the GIL."""

    def call(*arguments: Any) -> int:
        try:
            return method(Player.active, *arguments)
        except BaseException as fault:
            Player.active.fault = fault
            return _FAILED

    whole = [kind is int for name, kind in method.__annotations__.items() if name != "return"]
    kinds = [ctypes.c_int64 if each else ctypes.c_double for each in whole]
    _callbacks.append(ctypes.CFUNCTYPE(ctypes.c_int64, *kinds)(call))
    symbol = f"regretlab_python_{method.__name__}"  # Unlike an address, a name can be cached.
    llvm.add_symbol(symbol, ctypes.cast(_callbacks[-1], ctypes.c_void_p).value)
    signature = types.int64(*[types.int64 if each else types.float64 for each in whole])
    return types.ExternalFunction(symbol, signature)


_start, _see_actions, _choose, _predict, _learn = map(
    _from_kernel, (Player.start, Player.see_actions, Player.choose, Player.predict, Player.learn)
)


@jitable
def _unless_failed(result: int) -> int:
    if result == _FAILED:
        raise _Failed
    return result


@jitable
def _seed(rng: Stream) -> int:
    high, low = first_lane(True, uniform(rng)), first_lane(True, uniform(rng))
    return int(high * 2.0**31) << 32 | int(low * 2.0**32)


class Interpreted(Policy):
    one_run_at_a_time = True
    is_interpreted = True

    horizon: int = constant(lambda horizon: horizon)

    def start(self) -> None:
        self.show_actions(True)
        scores_at = address(self.scores) if self.traced else 0
        seed = _seed(self.rng)
        _unless_failed(_start(seed, self.arms, self.horizon, self.family.sigma, scores_at))

    def choose(self, t: int) -> int:
        self.show_actions(False)
        return _unless_failed(_choose(t))

    def predict(self, t: int) -> int:
        self.show_actions(False)
        arm, has_drawn = divmod(_unless_failed(_predict(t, _seed(self.rng))), 2)
        if not has_drawn:
            self.note_chance(1.0)
        return arm

    def learn(self, t: int, pull: Pull) -> None:
        self.show_actions(False)  # Late feedback puts the pulled action back in its arm's row.
        _unless_failed(_learn(t, int(first_lane(True, pull.arm)), first_lane(True, pull.reward)))

    def show_actions(self, is_new_run: bool) -> None:
        """Only a policy that asks for the actions is shown them."""


class InterpretedWithActions(Interpreted):
    actions: Revealed

    def show_actions(self: Any, is_new_run: bool) -> None:
        if is_new_run or self.contextual:
            _unless_failed(_see_actions(address(self.actions), self.arms, self.dimension))
