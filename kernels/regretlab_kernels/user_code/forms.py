"""A user's functions as policy classes, with the checks that built-in policies do not need.

Each form also has a trial, which compiles the functions by themselves. That reports a mistake
before anything is played, and finds out which number types a formula accepts.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numba
import numpy as np
from numba import types

from regretlab_kernels.declarations import Parameter, Revealed, compiled_call, constant
from regretlab_kernels.drivers.job import Job, Values
from regretlab_kernels.drivers.layout import KernelClasses, Layout
from regretlab_kernels.environments.stochastic import UniformMeans
from regretlab_kernels.families.bernoulli import Bernoulli
from regretlab_kernels.forms.best_arm import BestArmPolicy
from regretlab_kernels.forms.formula import ByFormula, declare
from regretlab_kernels.forms.kl_screen import KlScreen, MarkedMean, Unsolved
from regretlab_kernels.jit import WIDTH, Number, any_lane, first_lane, flat, jitable
from regretlab_kernels.jit.access import ColumnType
from regretlab_kernels.jit.intervals import INTERVAL
from regretlab_kernels.jit.lanes import FLOAT, MASK, WORD, Lanes
from regretlab_kernels.jit.objects import type_class
from regretlab_kernels.parameters import argument_names
from regretlab_kernels.policy import Policy, Pull, variant
from regretlab_kernels.user_code.adapters import GENERATOR, as_array, copied, generator
from regretlab_kernels.user_code.patterns import Pulls
from regretlab_kernels.user_code.trials import Uncompilable, result_type, wrong_result

Function = Callable[..., Any]
Numbers = Literal["floats", "lanes", "lanes of t", "intervals", "kl bound"]

_OF_AN_ARM = (
    *("mean", "pulls", "variance", "inv_sqrt_pulls", "log_pulls", "best_mean"),
    *("width", "log_det"),  # of a linear index
    *("reward", "arm", "spent"),  # of a corruption
)
_KINDS = {float: FLOAT, int: types.int64, bool: types.boolean}
# The underscores keep these apart from the names of a user's parameters.
_HELPERS = {"_first": first_lane, "_generator": generator, "_array": as_array, "_Pulls": Pulls}
_HELPERS |= {"_int": int, "_float": float, "_MarkedMean": MarkedMean}


class NoSuchArm(IndexError):
    """A policy chose an arm that does not exist. The arguments are (arm, arms, t)."""


@dataclass(frozen=True)
class UserFormula:
    function: Function
    parameters: Sequence[Parameter]
    whole_arms: bool  # The function is given `arms` as an int.
    divides_by_root: bool = False  # The function is given `Pulls`, and so uses 1/√pulls.
    one_run_at_a_time: bool = False

    def try_with(self, numbers: Numbers) -> None:
        """Raise Uncompilable unless the formula takes such numbers and returns one.

        With "kl bound", it must return `kl_upper(mean, budget)` and use the mean nowhere else.
        """
        lanes, stream = Lanes(FLOAT, WIDTH), ColumnType(WORD, WIDTH)
        varying: dict[str, Any] = {
            "floats": {"rng": GENERATOR},
            "lanes of t": dict.fromkeys((*_OF_AN_ARM, "t"), lanes) | {"rng": stream},
            "intervals": dict.fromkeys((*_OF_AN_ARM, "t"), INTERVAL),
        }.get(numbers, dict.fromkeys(_OF_AN_ARM, lanes) | {"rng": stream})
        marked = {"mean": "_MarkedMean(mean)"} if numbers == "kl bound" else {}
        formula = replace(self, one_run_at_a_time=False).adapted(marked)
        kinds = varying | {"family": type_class(Bernoulli)({})} | kinds_of(self.parameters)
        result = result_type(formula, [kinds.get(name, FLOAT) for name in argument_names(formula)])
        if marked:
            fits = getattr(result, "instance_class", None) is Unsolved
        else:
            fits = isinstance(result, types.Integer | types.Float) or result in (lanes, INTERVAL)
        if not fits:
            raise wrong_result(self.function, result, "one number")

    def adapted(self, changes: Mapping[str, str]) -> Function:
        """The function with the signature of a built-in formula: statistics, then parameters."""
        given = {each.name: each for each in self.parameters}
        wanted = [name for name in argument_names(self.function) if name not in given]
        passed = {name: name for name in wanted}
        if self.whole_arms:
            passed["arms"] = "_int(arms)"
        if self.one_run_at_a_time:
            passed |= {name: f"_first(True, {name})" for name in _OF_AN_ARM}
            passed["rng"] = "_generator(rng)"
        if self.divides_by_root:
            passed["pulls"] = "_Pulls(1.0, inv_sqrt_pulls)"
            wanted = [*{"inv_sqrt_pulls" if name == "pulls" else name: 0 for name in wanted}]
        passed |= {**changes} | {name: name for name in given}
        made: Any = compiled_call(", ".join([*wanted, *given]), self.function, passed, **_HELPERS)
        made.__defaults__ = tuple(each.default for each in given.values()) or None
        made.__annotations__ = {name: each.annotation for name, each in given.items()}
        return made

    def policy(
        self, form: type[ByFormula], options: dict[str, Any], *, is_kl_bound: bool
    ) -> type[Policy]:
        checks = {"checks_scores": True, "one_run_at_a_time": self.one_run_at_a_time}
        formula = declare(form, self.adapted({}), options | checks)
        if is_kl_bound:
            variant(formula, Bernoulli)(KlScreen)
        return formula.policy


# What the functions of a stateful policy can ask for: its type, and where the policy has it.
_STATEFUL_ARGUMENTS = {
    "state": (None, "state"),
    "arms": (types.intp, "self.arms"),
    "horizon": (types.intp, "self.horizon"),
    "sigma": (FLOAT, "self.family.sigma"),
    "rng": (GENERATOR, "_generator(self.rng)"),
    "scores": (FLOAT[::1], "_array(self.scores)"),
    "actions": (FLOAT[:, ::1], "_array(self.actions).reshape(self.arms, -1).copy()"),
    "t": (types.intp, "t"),
    "arm": (types.intp, "_int(_first(True, pull.arm))"),
    "reward": (FLOAT, "_float(_first(True, pull.reward))"),
}


@dataclass(frozen=True)
class UserFunctions:
    """The three functions of a `stateful_policy`."""

    parameters: Sequence[Parameter]
    start: Function
    choose: Function
    learn: Function

    def try_with(self, _: Numbers) -> None:
        kinds = {name: kind for name, (kind, _) in _STATEFUL_ARGUMENTS.items()}
        kinds |= kinds_of(self.parameters)

        def result_of(function: Function) -> Any:
            names = argument_names(function)
            call = compiled_call(", ".join(names), function, {name: name for name in names})
            return result_type(call, [kinds[name] for name in names])

        state = result_of(self.start)
        if "LiteralStrKey" in str(state):  # Numba cannot store a dict of mixed types.
            raise Uncompilable(str(state), self.start.__code__.co_filename, 0)
        kinds = {"state": state} | {name: kind for name, kind in kinds.items() if kind is not None}
        if not isinstance(arm := result_of(self.choose), types.Integer):
            raise wrong_result(self.choose, arm, "an arm's number, as an int")
        if (result := result_of(self.learn)) != types.none:
            raise wrong_result(
                self.learn, result, "nothing, and change the state's arrays in place"
            )

    def policy(self, name: str) -> type[Policy]:
        own = [replace(each, field=f"parameter_{each.name}") for each in self.parameters]
        passed = {name: place for name, (_, place) in _STATEFUL_ARGUMENTS.items()}
        fields = {each.name: f"self.{each.field}" for each in own}
        functions = self.start, self.choose, self.learn
        wanted = {name for each in functions for name in argument_names(each)} - fields.keys()

        def method(head: str, function: Function, state: str) -> Function:
            return compiled_call(head, function, passed | {"state": state} | fields, **_HELPERS)

        members = {
            "name": name,
            "start": method("self", self.start, ""),
            "choose_from": method("self, t, state", self.choose, "state"),
            "learn": method("self, t, pull", self.learn, "self.custom_state"),
        }
        return type("Stateful", (_Stateful,), members | asking_for(wanted, own))


def asking_for(wanted: set[str], parameters: Sequence[Parameter]) -> dict[str, Any]:
    """The members of a policy class that plays one run at a time, and wants these arguments."""
    hints = {"horizon": int, "actions": Revealed}
    return {
        "__annotations__": {name: hints[name] for name in hints.keys() & wanted},
        "horizon": constant(lambda horizon: horizon),
        "one_run_at_a_time": True,
        "parameters": classmethod(lambda cls: parameters),
        "refusal": _needs_one_sigma if "sigma" in wanted else None,
        "score_name": "scores" if "scores" in wanted else None,
        "uses_sigma": "sigma" in wanted,
    }


def _needs_one_sigma(family: Any) -> str | None:
    return "it asks for one σ for all arms; give it a sigma" if family.defines("of_arm") else None


class _Stateful(Policy):
    def choose(self: Any, t: int) -> int:
        return _existing(np.intp(self.choose_from(t, self.custom_state)), self.arms, t)

    def predict(self: Any, t: int) -> int:
        return _existing(np.intp(self.choose_from(t, copied(self.custom_state))), self.arms, t)


@dataclass(frozen=True)
class UserClass:
    """A subclass of Policy."""

    cls: type[Policy]

    def try_with(self, _: Numbers) -> None:
        cls = self.cls.for_family(Bernoulli)
        environment = UniformMeans.for_policy(cls, Bernoulli)
        layout = Layout(KernelClasses(cls, Bernoulli, environment, Bernoulli), WIDTH)
        facts = {"arms": 2, "horizon": 1} | ({"dimension": 2} if cls.uses_actions() else {})
        values = Values(cls.values({}, **facts), (), (0.0, 0.0), ())
        key, none = (0,) * 4, np.empty(0)
        job = Job(0, 0, 2, none, values, key, key, *[none] * 6)
        objects, lanes = layout.objects, Lanes(FLOAT, WIDTH)
        given = numba.typeof((job, layout.workspace(2)))
        policy = result_type(
            lambda given: objects(flat(given)[0], flat(given)[1], 0, None)[2], [given]
        )
        pull = types.NamedUniTuple(lanes, 4, Pull)
        result_type(_play_a_round, [policy, pull])
        for name in self._naming_arms():
            arm = result_type(_calling(name), [policy])
            if not (isinstance(arm, types.Integer | types.Float) or arm == lanes):
                raise wrong_result(getattr(cls, name), arm, "an arm's number")
        if issubclass(cls, BestArmPolicy):
            stops = result_type(_calling("should_stop"), [policy])
            if not (isinstance(stops, types.Boolean) or stops == Lanes(MASK, WIDTH)):
                raise wrong_result(cls.should_stop, stops, "a condition, such as a comparison")

    def policy(self) -> type[Policy]:
        def choose(self: Any, t: int) -> Number:
            return _existing(self.choose_any_number(t), self.arms, t)

        def recommend(self: Any, t: int) -> Number:
            return _existing(self.recommend_any_number(t), self.arms, t)

        members: dict[str, Any] = {"choose": choose, "choose_any_number": self.cls.choose}
        members["returns_its_draw"] = False
        members |= {"argmax": _checked_argmax, "argmax_unchecked": self.cls.argmax}
        members |= {"draw_arm": _checked_draw_arm, "draw_arm_unchecked": self.cls.draw_arm}
        if issubclass(self.cls, BestArmPolicy):
            members |= {"recommend": recommend, "recommend_any_number": self.cls.recommend}
        return type(self.cls.__name__, (self.cls,), members)

    def _naming_arms(self) -> list[str]:
        return ["choose", "recommend"] if issubclass(self.cls, BestArmPolicy) else ["choose"]


def _checked_argmax(self: Any, values: Any, best: Number) -> Number:
    at_best = invalid = 0.0
    for k in range(self.arms):
        at_best += values[k] == best
        invalid += (values[k] != values[k]) | (values[k] > best)
    if any_lane((invalid > 0) | (at_best == 0)):
        raise ValueError(
            "self.argmax needs values without a NaN, and the largest of them; note that an arm "
            "with no pulls has the mean 0/0"
        )
    return self.argmax_unchecked(values, best)


def _checked_draw_arm(self: Any, weights: Any, total: Number) -> Number:
    least = 0.0
    for k in range(self.arms):
        least = min(least, weights[k])
    if any_lane((least < 0) | (total <= 0) | (total * 0 != 0)):
        raise ValueError(
            "self.draw_arm needs weights of at least 0, with a finite total above 0; before exp, "
            "subtract the largest exponent"
        )
    return self.draw_arm_unchecked(weights, total)


def _calling(method: str) -> Function:
    return eval(f"lambda policy: policy.{method}(policy.arms)")


def _play_a_round(policy: Policy, pull: Pull) -> None:
    policy.start()
    policy.learn(policy.arms, pull)
    policy.finish_round(policy.arms)


@jitable
def _existing(arm: Any, arms: int, t: int) -> Any:
    missing = (arm < 0) | (arm >= arms) | (arm != np.floor(arm))
    if any_lane(missing):
        raise NoSuchArm(first_lane(missing, arm), arms, t)
    return arm


def kinds_of(parameters: Sequence[Parameter]) -> dict[str, Any]:
    return {each.name: _KINDS[each.python_type] for each in parameters}
