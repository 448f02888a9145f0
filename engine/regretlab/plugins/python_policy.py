"""From a class marked with `python_policy` to a policy, and from its errors to its own lines."""

import inspect
import io
import pickle
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Annotated, Any

import cloudpickle
from pydantic import AfterValidator, StrictBool, StrictStr

from regretlab.catalogue.labels import with_values
from regretlab.common.messages import suggestion
from regretlab.errors import RegretlabError
from regretlab.plugins.capture import Capturer
from regretlab.plugins.loading import is_installed, is_users_file
from regretlab.plugins.plugin import CONSTANTS, OFFERED, Plugin, limits_of
from regretlab.plugins.remedies import explanation
from regretlab_kernels.declarations import Parameter
from regretlab_kernels.parameters import Real
from regretlab_kernels.policy import Policy
from regretlab_kernels.user_code.forms import asking_for
from regretlab_kernels.user_code.python_policy import (
    Interpreted,
    InterpretedWithActions,
    Player,
    Unrepeatable,
)

_ROLES = {"__init__": "start", "choose": "choose", "learn": "learn"}  # as in free-form state
_IntOrFloat = Annotated[Real, AfterValidator(lambda x: int(x) if x == int(x) else x)]
_ANNOTATIONS: dict[type, Any] = {  # by the type of the default
    bool: StrictBool,
    int: _IntOrFloat,
    float: Real,
    str: StrictStr,
    type(None): _IntOrFloat | StrictStr | StrictBool | None,
}


@dataclass(frozen=True)
class LiveClass:
    """The user's class itself. Its pickle holds the user's modules, which a worker may lack."""

    cls: type
    wanted: dict[str, list[str]]  # the arguments that each method is given

    def __reduce__(self) -> tuple[Any, ...]:
        users = {each for name, each in sys.modules.copy().items() if not is_installed(name)}
        by_value = cloudpickle.list_registry_pickle_by_value()
        with ExitStack() as afterwards:
            for module in (each for each in users if each.__name__ not in by_value):
                cloudpickle.register_pickle_by_value(module)
                afterwards.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                _Pickler(content := io.BytesIO()).dump(self.cls)
            except (TypeError, pickle.PicklingError) as fault:
                raise RegretlabError(
                    f"{self.cls.__name__} cannot be sent to a worker ({fault}); make such an "
                    "object in __init__"
                ) from None
        return _unpickled, (content.getvalue(), self.wanted)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """cloudpickle would copy a global generator, and only name a function that has a cache."""
        for name in ("numpy.random:random.__self__", "random:random.__self__"):
            if value is resolve_name(name):
                return resolve_name, (name,)
        if hasattr(type(value), "cache_info") and not is_installed(value.__module__):
            return _with_cache, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _with_cache(function: Any, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def _unpickled(content: bytes, wanted: dict[str, list[str]]) -> LiveClass:
    return LiveClass(pickle.loads(content), wanted)


def python_plugin(cls: Any, variable: str | None) -> Plugin:
    name = vars(cls).get("__python_policy__") or variable or cls.__name__
    if not isinstance(cls, type) or not hasattr(cls, "choose"):
        raise RegretlabError(f"{name} should be a class with a method choose that returns an arm")
    for method, function in inspect.getmembers(cls, inspect.isfunction):
        wants_reward = method not in _ROLES and "reward" in inspect.signature(function).parameters
        if wants_reward and not hasattr(cls, "learn"):
            raise RegretlabError(f"{name}.{method} would never be told a reward; name it learn")
    arguments = {role: _arguments(cls, role) for role in _ROLES if hasattr(cls, role)}
    parameters: dict[str, Any] = {}
    for role, given in arguments.items():
        for each in filter(partial(_is_parameter, role), given):
            if repr(parameters.setdefault(each.name, each.default)) != repr(each.default):
                raise RegretlabError(f"{name} gives {each.name} two defaults; give it only once")
    wanted = {}
    for role, given in arguments.items():
        known = [*OFFERED[_ROLES[role]], *parameters]
        for each in given:
            if each.name not in known and each.default is each.empty:
                raise RegretlabError(
                    f"the argument {each.name} of {name}.{role} needs a default, or else another "
                    f"name; {suggestion(each.name, known)}"
                )
        wanted[role] = [each.name for each in given if each.name in known]
    methods = filter(inspect.isfunction, (getattr(cls, role) for role in arguments))
    limits = {key: limit for method in methods for key, limit in limits_of(method).items()}
    captured = {"class": Capturer(compiled=False).capture(cls)}
    return Plugin(name, "python_policy", captured, parameters, limits, live=LiveClass(cls, wanted))


def _arguments(cls: type, role: str) -> list[inspect.Parameter]:
    found = list(inspect.signature(getattr(cls, role)).parameters.values())
    has_self = not isinstance(inspect.getattr_static(cls, role), staticmethod | classmethod)
    starred = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    return [each for each in found[has_self:] if each.kind not in starred]


def _is_parameter(role: str, argument: inspect.Parameter) -> bool:
    """Arguments such as `rng=None` and `arms=2` are still supplied."""
    may_be_set = argument.name in {*CONSTANTS} - {"arms"} and argument.default is not None
    is_free = may_be_set or argument.name not in OFFERED[_ROLES[role]]
    return is_free and _annotation(argument.default) is not None


def _annotation(default: Any) -> Any:
    return next((each for kind, each in _ANNOTATIONS.items() if isinstance(default, kind)), None)


class Interpreter:
    """The counterpart of `Compiler` for a class that is never compiled."""

    key = "python"

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin
        self.notice = (
            f"{plugin.name} is plain Python, so it uses one core; for more, start several "
            "processes with --shard, or Dask workers with one thread each"
        )

    def policy(self) -> type[Policy]:
        plugin = self.plugin
        own = [
            Parameter(name, name, plugin.limits.get(name, _annotation(default)), default)
            for name, default in plugin.parameters.items()
        ]
        wanted = {name for names in plugin.live.wanted.values() for name in names}
        wanted -= plugin.parameters.keys()
        members = asking_for(wanted, own) | {"name": plugin.name, "is_interpreted": True}
        shared = InterpretedWithActions if "actions" in wanted else Interpreted
        played = type(shared.__name__, (shared,), {"score_name": members["score_name"]})
        return type("Policy", (Policy,), members | {"for_family": lambda *_: played})

    @contextmanager
    def explaining_faults(self, parameters: Mapping[str, Any]) -> Iterator[None]:
        """Have the kernel call this policy, and report an error with the user's own lines."""
        player = Player(self.plugin.live.cls, self.plugin.live.wanted, parameters)
        try:
            with player.playing():
                yield
        except Unrepeatable as fault:
            raise RegretlabError(f"{self.plugin.name} {fault}") from None
        except BaseException as fault:
            if fault is not player.fault:
                raise
            name = with_values(self.plugin.name, parameters)
            if reason := explanation(fault, name, self.plugin.form):
                raise self.plugin.functions["class"].place().fault(reason) from None
            report = traceback.TracebackException.from_exception(fault)
            if own := [each for each in report.stack if is_users_file(each.filename)]:
                report.stack = traceback.StackSummary(report.stack[report.stack.index(own[0]) :])
            text = "".join(report.format()).rstrip()
            raise RegretlabError(f"{name} failed at t = {player.given['t']}.\n{text}") from fault
