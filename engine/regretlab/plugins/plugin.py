"""A user's policy, captured and checked: its form, its functions and its parameters."""

import inspect
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from regretlab.common.messages import brief, suggestion
from regretlab.errors import RegretlabError
from regretlab.plugins.capture import WAY_OUT, Capturer, python_function
from regretlab.plugins.captured import Captured, LibraryName, digest, reachable
from regretlab.plugins.loading import is_library
from regretlab_kernels import declarations
from regretlab_kernels.feedback import corrupted
from regretlab_kernels.forms.best_arm import BestArmPolicy
from regretlab_kernels.forms.formula import ByFormula
from regretlab_kernels.forms.index import IndexPolicy
from regretlab_kernels.forms.linear import LinearIndexPolicy
from regretlab_kernels.forms.sampling import SamplingPolicy
from regretlab_kernels.forms.stateful import StatefulPolicy
from regretlab_kernels.policy import Policy
from regretlab_kernels.user_code import schedule

CONSTANTS = ("arms", "horizon", "sigma")
FORMULAS: dict[str, type[ByFormula]] = {
    "index_policy": IndexPolicy,
    "sampling_policy": SamplingPolicy,
    "linear_policy": LinearIndexPolicy,
}
OFFERED = {
    **{form: tuple(policy.statistics) for form, policy in FORMULAS.items()},
    "start": ("rng", "actions", *CONSTANTS),
    "choose": ("state", "t", "rng", "scores", "actions", *CONSTANTS),
    "learn": ("state", "arm", "reward", "t", "rng", "actions", *CONSTANTS),
}
# Functions that are not policies, by the name of their decorator, with the arguments they can have.
OTHER_FORMS: dict[str, tuple[str, ...]] = {
    "reward_distribution": ("rng", "mean"),
    "mean_schedule": schedule.ARGUMENTS,
    "corruption": tuple(corrupted.ARGUMENTS),
}
# A parameter can have the name of any argument that is offered, except for these.
_ALWAYS_SUPPLIED = {"formula": ("mean", "pulls", "variance", "t")} | {
    role: tuple(set(OFFERED[role]) - set(CONSTANTS)) for role in ("start", "choose", "learn")
}
_THEORY = ("limiting_slope", "logarithmic", "refusal")  # These options change no row.
STATE_ANNOTATIONS = {
    name: getattr(declarations, name)
    for name in ("PerArm", "PerRun", "Vector", "Matrix", "Revealed")
}


@dataclass(frozen=True, eq=False)
class Plugin:
    name: str
    form: str  # a key of FORMULAS or OTHER_FORMS, "stateful_policy", "python_policy" or "class"
    functions: dict[str, Captured]  # by role, or by the name of a class's member or an option
    parameters: dict[str, Any]  # with their defaults
    limits: dict[str, Any] = field(default_factory=dict)  # annotations that limit parameters
    attributes: dict[str, Any] = field(default_factory=dict)  # plain values, such as score_name
    # The next three describe a subclass of Policy.
    bases: tuple[LibraryName, ...] = ()
    state: dict[str, str] = field(default_factory=dict)  # keys of STATE_ANNOTATIONS
    computed: dict[str, str] = field(default_factory=dict)  # "derived", "constant" or "buffer"
    live: Any = None  # the class of a python_policy

    @classmethod
    def of(cls, given: Any, variable: str | None = None, form: str | None = None) -> "Plugin":
        """`form` is given for a function that is not a policy. It is a key of OTHER_FORMS."""
        if (declared_as := getattr(given, "form", form)) in OTHER_FORMS.keys() - {form}:
            raise RegretlabError(
                f"{variable or given.__name__} is a {declared_as}, so it belongs to an instance"
            )
        if not form and isinstance(given, type) and issubclass(given, Policy):
            return _from_class(given, variable)
        options: dict[str, Any] = {}
        name: str | None
        if form:
            roles, name = {"formula": given}, variable
        elif isinstance(given, StatefulPolicy):
            roles = {"start": given.start, "choose": given.choose, "learn": given.learn}
            form, name = "stateful_policy", given.name or variable or _variable_holding(given)
        else:
            declared = getattr(given, "policy", object)
            options = {k: v for k, v in getattr(declared, "options", {}).items() if v is not None}
            form = next((k for k, v in FORMULAS.items() if issubclass(declared, v)), "index_policy")
            roles, name = {"formula": given}, options.pop("name", None) or variable
        plain = {role: _function(value, name or role) for role, value in roles.items()}
        hooks = {key: options.pop(key) for key in [*options] if python_function(options[key])}
        functions = _captured(plain | hooks)
        parameters = _parameters({role: functions[role] for role in roles}, OTHER_FORMS.get(form))
        for role in roles:
            offered = OTHER_FORMS.get(form) or OFFERED[form if form in FORMULAS else role]
            _check_arguments(functions[role], offered, parameters)
        limits = {k: v for each in plain.values() for k, v in limits_of(each).items()}
        name = name or plain["formula"].__name__.strip("<>")
        return cls(name, form, functions, parameters, limits, _plain_values(options, name))

    @property
    def is_formula(self) -> bool:
        return self.form in (*FORMULAS, *OTHER_FORMS)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that can change a row."""
        playing = (each for role, each in self.functions.items() if role not in _THEORY)
        parts: list[Any] = [each.fingerprint for each in playing]
        if self.form == "class":
            parts += [list(self.functions), self.parameters, self.bases, self.state, self.computed]
        if self.form in ("sampling_policy", "linear_policy") or self.attributes:
            parts += [self.form, self.attributes]
        return digest(*parts)

    @cached_property
    def parts(self) -> tuple[Any, ...]:
        return tuple(reachable(tuple(self.functions.values())))

    @cached_property
    def wanted(self) -> set[str]:
        """The statistics that the formula asks for."""
        return set(self.functions["formula"].arguments) - self.parameters.keys()

    @cached_property
    def library_names(self) -> set[str]:
        """The names of the library functions that the plug-in calls."""
        return {part.name for part in self.parts if isinstance(part, LibraryName)}


def _from_class(given: type[Policy], variable: str | None) -> Plugin:
    own = [each for each in reversed(given.__mro__) if not is_library(each.__module__)]
    libraries = [each for each in given.__mro__ if each not in own]
    bases = [b for b in libraries if not any(c is not b and issubclass(c, b) for c in libraries)]
    members = {k: v for each in own for k, v in vars(each).items() if not k.startswith("__")}
    members.pop("name", None)
    name = vars(given).get("name") or variable or given.__name__
    if given.choose is Policy.choose:
        raise RegretlabError(f"{name} has no method choose(self, t); add one that returns an arm")
    if not issubclass(given, BestArmPolicy) and "should_stop" in members:
        raise RegretlabError(f"{name} has a rule for stopping; base it on regretlab.BestArmPolicy")
    example = next(filter(None, map(python_function, reversed(members.values()))), given.choose)
    hints = {k: v for each in own for k, v in _annotations(each, example).items()}
    state = {k: n for k, hint in hints.items() for n, a in STATE_ANNOTATIONS.items() if hint == a}
    if "true_means" in state:
        raise RegretlabError(f"{name} asks for the arms' true means, which a policy cannot read")
    computed = {k: v for k, v in members.items() if isinstance(v, declarations.Computed)}
    plain = {k: getattr(v, "__func__", v) for k, v in members.items()}
    plain |= {key: value.function for key, value in computed.items()}
    methods = {k: f for k, v in plain.items() if (f := python_function(v))}
    values = _plain_values({k: v for k, v in plain.items() if k not in methods}, name)
    parameters = {k: values.pop(k) for k in hints if isinstance(values.get(k), int | float)}
    for key in hints.keys() - {*state, *computed, *parameters, *values}:
        raise RegretlabError(
            f"{name}.{key} has no value; give it a default, or declare it as regretlab.PerArm or "
            "regretlab.PerRun"
        )
    for key in state.keys() & members.keys():
        raise RegretlabError(f"{name}.{key} is state, which starts at 0; set it in `start`")
    for key in parameters:
        parameters[key] = float(parameters[key]) if hints[key] is float else parameters[key]
    functions = _captured(methods)
    for key, function in functions.items():
        _check_override(key, function, bases)
    return Plugin(
        name,
        "class",
        functions,
        parameters,
        {k: hint for k, hint in hints.items() if hasattr(hint, "__metadata__") and k not in state},
        values,
        tuple(LibraryName.of(base) for base in bases),
        state,
        {key: value.kind for key, value in computed.items()},
    )


def _captured(functions: dict[str, Any]) -> dict[str, Captured]:
    capturer = Capturer(compiled=True)
    return {key: capturer.capture(python_function(each) or each) for key, each in functions.items()}


def _check_override(name: str, method: Captured, bases: list[type]) -> None:
    """Numba would report a wrong number of arguments at the call, which the user cannot see."""
    for inherited in filter(inspect.isfunction, (getattr(base, name, None) for base in bases)):
        expected, most = list(inspect.signature(inherited).parameters), len(method.arguments)
        if expected[:1] == ["self"] and not most - len(method.defaults) <= len(expected) <= most:
            advice = "; the arm and its reward are pull.arm and pull.reward" * ("pull" in expected)
            raise method.place().fault(f"{name} should take ({', '.join(expected)}){advice}")


def _function(value: Any, name: str) -> Any:
    if isinstance(value, type):
        raise RegretlabError(f"{value.__name__} is a class; mark it with @regretlab.python_policy")
    if (function := python_function(value)) is None:
        raise RegretlabError(
            f"{name} is {brief(value)}, and should be a function made with `def`; give its "
            "parameters beside its name in the sweep"
        )
    return function


def _plain_values(values: dict[str, Any], name: str) -> dict[str, Any]:
    for key, value in values.items():
        if not isinstance(value, int | float | str | None):
            raise RegretlabError(
                f"{key} of {name} is {brief(value)}, and should be a number or a function; make "
                f"anything else a constant outside the policy.\n{WAY_OUT}"
            )
    return values


def _annotations(owner: Any, function: Any) -> dict[str, Any]:
    """A text annotation is evaluated in the function's globals, since its module may be gone."""
    found = {}
    for name, hint in inspect.get_annotations(owner).items():
        try:
            found[name] = eval(hint, function.__globals__) if isinstance(hint, str) else hint
        except (NameError, AttributeError, SyntaxError):
            found[name] = hint
    return found


def limits_of(function: Any) -> dict[str, Any]:
    hints = _annotations(function, function).items()
    return {name: hint for name, hint in hints if hasattr(hint, "__metadata__")}


def _variable_holding(policy: StatefulPolicy) -> str:
    members = getattr(python_function(policy.choose), "__globals__", {})
    names = (name for name, value in members.items() if value is policy and name[0] != "_")
    return next(names, "stateful")


def _parameters(
    functions: dict[str, Captured], supplied: tuple[str, ...] | None
) -> dict[str, float]:
    found: dict[str, float] = {}
    for role, function in functions.items():
        for name, default in function.defaults.items():
            value = default.item() if getattr(default, "shape", None) == () else default
            if name in (supplied or _ALWAYS_SUPPLIED[role]):
                raise function.place().fault(f"{name} is supplied by the game; remove its default")
            if not isinstance(value, int | float):
                raise function.place().fault(
                    f"the default of {name} should be a number, True or False; make anything "
                    "else a constant outside the function",
                    WAY_OUT,
                )
            if repr(found.setdefault(name, value)) != repr(value):
                raise function.place().fault(
                    f"{name} has the default {value} here and {found[name]} in another of the "
                    "policy's functions; give it only once"
                )
    return found


def _check_arguments(function: Captured, offered: tuple[str, ...], parameters: Any) -> None:
    if function.code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        raise function.place().fault(f"name each argument, from {', '.join(offered)}")
    for name in function.arguments:
        if name not in offered and name not in parameters:
            raise function.place().fault(
                f"the argument {name} needs a default, or else another name; "
                f"{suggestion(name, offered)}"
            )
