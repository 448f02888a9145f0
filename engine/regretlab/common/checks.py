"""Checks of what users give. A failure is one message with the place, the value and the remedy."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized, ValuesView
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache, reduce, wraps
from itertools import islice
from operator import or_
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, GetPydanticSchema, ValidationError, validate_call
from pydantic_core import ErrorDetails, core_schema

from regretlab.common.messages import brief, suggestion
from regretlab.errors import RegretlabError

Model = TypeVar("Model", bound=BaseModel)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MAX_VALUES = 10**7  # in one list, counting the lists inside it
_MAX_DEPTH = 20

_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True, allow_inf_nan=False)
_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "tuple_type": "a list, in square brackets",
    "list_type": "a list",
    "sequence_str": "a list",
    "dict_type": "a dict",
    "model_type": "a table, in braces",
    "callable_type": "a function",
    "literal_error": "{expected}",
    "is_instance_of": "a {class}",
}
_CLASS_NAMES = {
    "a PathLike": "a path",
    "a Path": "a path",
    "a Sequence": "a list",
    "a StoredRows": "Results",
    "a CellRecord": "one of results.cells",
}
_ADVICE = {
    "string_too_short": "it should not be empty",
    "too_short": "it should have at least {min_length:,} values",
    "too_long": "it should have at most {max_length:,} values",
    "extra_forbidden": "this key is not known here; remove it or mend its spelling",
}
_SINGLE = ("int_type", "bool_type", "string_type", "literal_error")
_BOUNDS = {
    "gt": "greater than",
    "ge": "greater than or equal to",
    "lt": "less than",
    "le": "less than or equal to",
}


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check a public function's arguments against its annotations, and raise RegretlabError.

    Nothing is guessed: "no" is not a bool, "10" and True are not numbers, and NaN is refused.
    NumPy values, ranges, sets and iterators arrive as numbers and lists, so annotate them with
    `Sequence`. A dict is passed on as it is.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def collect(*args: Any, **kwargs: Any) -> Any:
        return args, kwargs

    @cache  # Building the validator on first use keeps imports quick.
    def validator() -> Callable[..., Any]:
        hints = get_type_hints(function, include_extras=True)
        collect.__annotations__ = {name: _shallow(hint) for name, hint in hints.items()}
        return validate_call(config=_STRICT)(collect)

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            if not isinstance(value, Mapping | tuple):
                bound.arguments[name] = plain(value, name)
        try:
            positional, named = validator()(*bound.args, **bound.kwargs)
        except ValidationError as error:
            raise RegretlabError(_argument_message(error, bound)) from None
        return function(*positional, **named)

    return call


def _shallow(hint: Any) -> Any:
    """Check a path or a dataclass only by its class. Otherwise pydantic would rebuild it."""
    origin = get_origin(hint) or hint
    if origin in (Union, UnionType):
        return reduce(or_, map(_shallow, get_args(hint)))
    if origin is PathLike or is_dataclass(origin):
        return Annotated[hint, GetPydanticSchema(lambda *_: core_schema.is_instance_schema(origin))]
    return hint


def plain(value: Any, place: str = "a list") -> Any:
    """Convert NumPy values, tuples, ranges, sets and iterators to the lists and numbers of TOML.

    A sequence can be far too long to hold, so its values are counted before they are copied.
    """
    remaining = MAX_VALUES

    def reserve(count: int) -> None:
        nonlocal remaining
        remaining -= count
        if remaining < 0:
            raise RegretlabError(f"{place} has more than {MAX_VALUES:,} values; give fewer")

    def convert(part: Any, depth: int) -> Any:
        if isinstance(part, str | bytes | type) or type(part) in (int, float, bool):
            return part
        if depth > _MAX_DEPTH:
            raise RegretlabError(f"{place} is nested too deeply; give a flat list")
        if hasattr(part, "tolist"):
            size = getattr(part, "size", None)
            reserve(size if isinstance(size, int) else _length(part))
            return part.tolist()
        if isinstance(part, Mapping):
            return {key: convert(each, depth + 1) for key, each in part.items()}
        if isinstance(part, Iterator):
            part = list(islice(part, remaining + 1))
        if isinstance(part, Sequence | Set | ValuesView):
            reserve(_length(part))
            return [convert(each, depth + 1) for each in part]
        return part

    return convert(value, 0)


def _length(values: Sized) -> int:
    try:
        return len(values)
    except OverflowError:  # A range can be longer than `len` can report.
        return MAX_VALUES + 1


@contextmanager
def placed(place: object) -> Iterator[None]:
    """Start the message of a mistake with its place, if there is one."""
    try:
        yield
    except RegretlabError as error:
        raise RegretlabError(f"{place}: {error}" if place else str(error)) from None


def refuse_unknown(given: Iterable[Any], known: Iterable[str], place: str) -> None:
    known = list(known)
    for key in given:
        if key not in known:
            where = f"{place}: " if place else ""
            raise RegretlabError(f"{where}unknown key {brief(key)}; {suggestion(key, known)}")


def validated(
    model: type[Model], given: Mapping[str, Any], place: str, folder: Path | None = None
) -> Model:
    """Build a model from the values given at `place`. Relative paths start at `folder`."""
    try:
        with placed(place):
            return model.model_validate(dict(given), context={"folder": folder})
    except ValidationError as error:
        raise RegretlabError(_field_message(error.errors(include_url=False)[0], place)) from None


def _field_message(error: ErrorDetails, place: str) -> str:
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    where = f"{place}{steps}".lstrip(".")
    if error["type"] == "missing":
        return f"{where} is missing; give it a value"
    advice = _advice([error])
    if isinstance(error["input"], list) and len(error["loc"]) == 1 and error["type"] in _SINGLE:
        advice += "; a list is not swept here"
    return f"{where} = {brief(error['input'])}: {advice}" if steps else f"{where}: {advice}"


def _argument_message(error: ValidationError, bound: inspect.BoundArguments) -> str:
    """Describe the first bad argument. pydantic gives an error for each type that it may have."""
    errors = error.errors(include_url=False)
    key = errors[0]["loc"][0]
    name = key if isinstance(key, str) else list(bound.signature.parameters)[key]
    errors = [each for each in errors if each["loc"][0] == key]
    for each in errors:
        indices = "".join(f"[{step}]" for step in each["loc"][1:] if isinstance(step, int))
        if indices or each["type"] not in _EXPECTED:  # The type fits, but the value does not.
            return f"{name}{indices} = {brief(each['input'])}: {_advice([each])}"
    return f"{name} = {brief(errors[0]['input'])}: {_advice(errors)}"


def _advice(errors: Sequence[ErrorDetails]) -> str:
    kind, value, context = errors[0]["type"], errors[0]["input"], errors[0].get("ctx", {})
    if kind in _ADVICE:
        return _ADVICE[kind].format(**context)
    for key, words in _BOUNDS.items():
        if key in context:
            return f"it should be {words} {_short(context[key])}"
    if kind not in _EXPECTED:
        return errors[0]["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    kinds = [_EXPECTED[each["type"]].format(**each.get("ctx", {})) for each in errors]
    advice = "it should be " + " or ".join(dict.fromkeys(_CLASS_NAMES.get(k, k) for k in kinds))
    if isinstance(value, str) and kind in ("int_type", "float_type", "bool_type"):
        return f"{advice}, without quotes"
    if isinstance(value, float) and kind == "int_type":
        return f"{advice}, so round it"
    return advice


def _short(bound: float) -> str:
    """Write a bound as 1e-100 or 1e15, where pydantic would print every digit."""
    if isinstance(bound, int):
        return re.sub(r"^1(0{6,})$", lambda zeros: f"1e{len(zeros[1])}", str(bound))
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{bound:.15g}")
