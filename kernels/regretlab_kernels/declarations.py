"""How a class declares its parameters, constants and state, and how they are read back.

Policies, reward families and environments all declare them with annotations:

    eta: NonNegative = 0.5                              # a parameter, with its default
    log_arms: float = constant(lambda arms: log(arms))  # computed in Python, before the runs
    losses: PerArm                                      # state, which starts at 0
"""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin, get_type_hints

from regretlab_kernels.jit import Buffer, Column, Number
from regretlab_kernels.parameters import argument_names, cached, call_by_name

Value = TypeVar("Value")
REQUIRED = inspect.Parameter.empty
PYTHON_ONLY = "Python only"  # In an annotation, this keeps a parameter out of compiled code.


class Shape(Enum):
    PER_ARM = auto()
    PER_RUN = auto()
    VECTOR = auto()
    MATRIX = auto()
    LEAP_PER_ARM = auto()
    HISTORY = auto()
    REVEALED = auto()
    SUPPLIED = auto()


PerArm = Annotated[Column, Shape.PER_ARM]  # `self.losses[k]`
PerRun = Annotated[Number, Shape.PER_RUN]  # `self.leader`, which can be assigned
Vector = Annotated[Column, Shape.VECTOR]  # `self.total[i]`, with a value for each feature
Matrix = Annotated[Buffer, Shape.MATRIX]  # `self.gram[i, j]`, with a row and a column for each
PerArmForLeaping = Annotated[Column, Shape.LEAP_PER_ARM]  # per-arm state that only leaping needs
History = Annotated[Column, Shape.HISTORY]  # a long column, which is not cleared between runs
Revealed = Annotated[Any, Shape.REVEALED]  # the environment's state of the same name
Supplied = Annotated[Value, Shape.SUPPLIED]  # The driver fills this in.


@dataclass(frozen=True)
class Named:
    """In an annotation, the name that sweeps use for a parameter whose own name is taken."""

    name: str


@dataclass(frozen=True)
class Computed:
    """A value that a Python function gives. It asks by name for `arms`, `horizon` or parameters."""

    kind: Literal["derived", "constant", "buffer"]
    function: Callable[..., Any]


def derived(function: Callable[..., Any]) -> Any:
    """The default of a parameter, when it depends on the arms, the horizon or other parameters.

    Parameters
    ----------
    function : function
        Plain Python that asks by name for `arms`, `horizon` or the policy's other parameters. If
        it asks for `horizon`, each horizon is a run of its own unless the sweep sets the parameter.

    Returns
    -------
    object
        What to assign to the parameter in a subclass of `Policy`.

    Examples
    --------
    >>> import regretlab
    >>> class Switch(regretlab.Policy):
    ...     after: float = regretlab.derived(lambda horizon: horizon / 4)
    ...     def choose(self, t):
    ...         return 0 if t < self.after else 1
    >>> arms = {"kind": "bernoulli", "means": [1.0, 0.0]}
    >>> sweep = {"instances": [arms], "policies": [Switch], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep, quiet=True).summary()[0]["pulls"]
    [25.0, 75.0]
    """
    return Computed("derived", function)


def constant(function: Callable[..., Any]) -> Any:
    """A value that is computed like a derived default, but that a sweep cannot set.

    Parameters
    ----------
    function : function
        Plain Python that asks by name for `arms`, `horizon` or the policy's parameters. It is
        called before the runs.

    Returns
    -------
    object
        What to assign to the constant in a subclass of `Policy`.

    Examples
    --------
    >>> import regretlab
    >>> class LastArm(regretlab.Policy):
    ...     last: int = regretlab.constant(lambda arms: arms - 1)
    ...     def choose(self, t):
    ...         return self.last
    >>> arms = {"kind": "bernoulli", "means": [1.0, 0.0]}
    >>> sweep = {"instances": [arms], "policies": [LastArm], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep, quiet=True).summary()[0]["pulls"]
    [0.0, 100.0]
    """
    return Computed("constant", function)


def buffer(size: Callable[..., int]) -> Any:
    """State with several values for each arm. Their number is computed like a constant.

    Parameters
    ----------
    size : function
        Plain Python that asks by name for `arms`, `horizon` or the policy's parameters, and returns
        how many values each arm has. They start at 0.

    Returns
    -------
    object
        What to assign to a `Buffer` in a subclass of `Policy`.

    Examples
    --------
    >>> import regretlab
    >>> class TwoWins(regretlab.Policy):
    ...     recent: regretlab.Buffer = regretlab.buffer(lambda: 2)
    ...     def choose(self, t):
    ...         return regretlab.where(self.recent[0, 0] + self.recent[0, 1] < 2, 0.0, 1.0)
    ...     def learn(self, t, pull):
    ...         self.recent[pull.arm, t % 2] = pull.reward
    >>> arms = {"kind": "bernoulli", "means": [1.0, 0.0]}
    >>> sweep = {"instances": [arms], "policies": [TwoWins], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep, quiet=True).summary()[0]["pulls"]
    [2.0, 98.0]
    """
    return Computed("buffer", size)


@dataclass(frozen=True)
class Parameter:
    name: str  # in a sweep
    field: str  # in compiled code
    annotation: Any
    default: Any

    @cached_property
    def python_type(self) -> Any:
        """The annotation without its limits, and without `| None`."""
        kind = self.annotation
        while get_origin(kind) is Annotated or type(None) in get_args(kind):
            kind = get_args(kind)[0]
        return kind

    def field_definition(self) -> tuple[Any, Any]:
        """Its annotation and default, for pydantic. A derived default is None at first."""
        if isinstance(self.default, Computed):
            return self.annotation | None, None
        return self.annotation, ... if self.default is REQUIRED else self.default

    def compiled(self, value: Any) -> Any:
        """The value as compiled code gets it. An optional float that is not set becomes NaN."""
        if self.python_type is float:
            return math.nan if value is None else float(value)
        return value


class Declared:
    """Reads the declarations of its subclass. Those of base classes come first."""

    @classmethod
    @cached
    def parameters(cls) -> list[Parameter]:
        found = []
        for field, hint in _hints(cls).items():
            default = getattr(cls, field, REQUIRED)
            if not (
                _marks(hint, Shape) or getattr(default, "kind", None) in ("constant", "buffer")
            ):
                names = [mark.name for mark in _marks(hint, Named)]
                found.append(Parameter(names[0] if names else field, field, hint, default))
        return found

    @classmethod
    @cached
    def constants(cls) -> dict[str, Computed]:
        return _assigned(cls, "constant")

    @classmethod
    @cached
    def buffers(cls) -> dict[str, Computed]:
        return _assigned(cls, "buffer")

    @classmethod
    @cached
    def state(cls, *shapes: Shape) -> list[str]:
        return [name for name, hint in _hints(cls).items() if {*_marks(hint, Shape)} & {*shapes}]

    @classmethod
    def uses_actions(cls) -> bool:
        """Whether it reads the arms' features, as `actions[k, i]`."""
        return "actions" in cls.state(Shape.REVEALED)

    @classmethod
    def fields(cls) -> list[str]:
        """The parameters and constants that compiled code can read. It cannot read text."""
        return [*(each.field for each in cls._numeric_parameters()), *cls.constants()]

    @classmethod
    def values(cls, given: Mapping[str, Any], **facts: Any) -> tuple[Any, ...]:
        """The values of `fields`, from the given parameters and facts such as `arms`."""
        given = cls.with_defaults(given, **facts)
        return (
            *(each.compiled(given[each.name]) for each in cls._numeric_parameters()),
            *(call_by_name(each.function, given | facts) for each in cls.constants().values()),
        )

    @classmethod
    def with_defaults(cls, given: Mapping[str, Any], **facts: Any) -> dict[str, Any]:
        filled = dict(given)
        for each in cls.parameters():
            if filled.get(each.name) is None and isinstance(each.default, Computed):
                filled[each.name] = call_by_name(each.default.function, filled | facts)
            filled.setdefault(each.name, each.default)
        return filled

    @classmethod
    def uses_horizon(cls, given: Mapping[str, Any]) -> bool:
        """Whether any value that is computed for these parameters depends on the horizon."""
        defaults = (each.default for each in cls.parameters() if given.get(each.name) is None)
        return any(
            isinstance(each, Computed) and "horizon" in argument_names(each.function)
            for each in (*defaults, *cls.constants().values(), *cls.buffers().values())
        )

    @classmethod
    @cached
    def _numeric_parameters(cls) -> list[Parameter]:
        return [
            each
            for each in cls.parameters()
            if not _is_text(each.python_type) and PYTHON_ONLY not in _marks(each.annotation, str)
        ]


def compiled_call(
    head: str, function: Callable[..., Any], expressions: Mapping[str, str], **known: Any
) -> Callable[..., Any]:
    """`call_by_name` for compiled code. Numba cannot pick arguments by name, so this writes code.

    The result has the arguments `head`. It passes the function the expression for each of its own
    arguments. The expressions can use the names in `known`.
    """
    passed = ", ".join(expressions[name] for name in argument_names(function))
    names = known | {"_function": function, "__name__": __name__}
    return eval(f"lambda {head}: _function({passed})", names)


@cached
def _hints(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True).items()
    return {name: hint for name, hint in hints if ClassVar not in (hint, get_origin(hint))}


def _marks(hint: Any, kind: type[Value]) -> list[Value]:
    return [mark for mark in getattr(hint, "__metadata__", ()) if isinstance(mark, kind)]


def _assigned(cls: type, kind: str) -> dict[str, Computed]:
    values = {name: getattr(cls, name, None) for name in _hints(cls)}
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, Computed) and value.kind == kind
    }


def _is_text(kind: Any) -> bool:
    return kind is str or any(isinstance(choice, str) for choice in get_args(kind))
