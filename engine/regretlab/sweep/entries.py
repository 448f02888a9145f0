"""One item of `instances` or `policies`, and the entries that its swept lists expand to."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin

from pydantic import Field

from regretlab.catalogue import INSTANCES, POLICIES
from regretlab.catalogue.changing import OPTIONS
from regretlab.catalogue.entries import Entry, Instance
from regretlab.catalogue.forgetting import FORGETTING
from regretlab.catalogue.labels import TABLES, LabelParts, as_texts, non_default, with_values
from regretlab.catalogue.linear import file_of
from regretlab.catalogue.policies import PolicyEntry
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.common.checks import placed, plain, refuse_unknown, validated
from regretlab.common.messages import brief, suggestion
from regretlab.errors import RegretlabError
from regretlab.sweep.horizons import Horizon
from regretlab.sweep.instance_options import model_for
from regretlab.sweep.limits import MAX_LABEL
from regretlab_kernels.parameters import Parameters

Kind = TypeVar("Kind", bound=Entry)

_FORGETFUL_NAMES = {"sw-ucb": "window", "d-ucb": "discount"}  # as papers call them


class _Extras(Parameters):
    """The keys that an item may have besides the entry's own parameters."""

    label: Annotated[str, Field(strict=True, min_length=1, max_length=MAX_LABEL)] | None = None
    max_horizon: Horizon | None = None


@dataclass(frozen=True)
class Labelled(Generic[Kind]):
    entry: Kind
    label: str
    parts: LabelParts
    place: str
    max_horizon: int | None


@dataclass(frozen=True)
class Item(Generic[Kind]):
    model: type[Kind]
    name: str
    place: str
    folder: Path
    extras: _Extras
    fixed: dict[str, Any]
    swept: dict[str, Sequence[Any]]

    @property
    def count(self) -> int:
        return math.prod(map(len, self.swept.values()))

    def expand(self) -> Iterator[Labelled[Kind]]:
        for values in product(*self.swept.values()):
            given = self.fixed | dict(zip(self.swept, values, strict=True))
            entry = validated(self.model, given, self.place, self.folder)
            base, shown = self.extras.label or self.name, self._shown(entry, given)
            if "actions" in shown:
                shown["actions"] = file_of(given["actions"]) or shown["actions"]
            label = with_values(base, shown, separator=" " if self.extras.label else "")
            parts = LabelParts(base, as_texts(shown))
            yield Labelled(entry, label, parts, self.place, self.extras.max_horizon)

    def _shown(self, entry: Kind, given: dict[str, Any]) -> dict[str, Any]:
        """The user's label gets the swept values, and a name gets those that are not defaults."""
        if self.extras.label is None:
            return non_default(entry, given, self.folder)
        names = [name for name in self.model.model_fields if name in self.swept]
        return {name: given[name] if name in TABLES else getattr(entry, name) for name in names}


def instance_item(given: Any, place: str, folder: Path) -> Item[Instance]:
    given = _as_table("kind", given, place)
    if _is_plugin(given["kind"]):
        from regretlab.plugins import distribution_class

        with placed(place):
            model: type[Instance] = distribution_class(given["kind"], folder)
    else:
        model = _look_up(given["kind"], INSTANCES, f"{place}.kind", "instance kind")
    model = model_for(model, given, place, folder)
    given = {k: v for k, v in given.items() if v is not None or k not in OPTIONS}
    return _item(model, model.kind, given, ("kind", "label"), place, folder)


def policy_item(given: Any, place: str, folder: Path) -> Item[PolicyEntry]:
    given = _as_table("name", given, place)
    if _is_plugin(given["name"]):
        from regretlab.plugins import policy_class

        with placed(place):
            model = policy_class(given["name"], folder)
    else:
        model = _look_up(given["name"], POLICIES, place, "policy")
    return _item(model, model.name, given, ("name", "label", "max_horizon"), place, folder)


def _is_plugin(name: Any) -> bool:
    return callable(name) or (isinstance(name, str) and (":" in name or name.endswith(".py")))


def _as_table(key: str, given: Any, place: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        return {key: given}
    if key not in given:
        raise RegretlabError(f"{place} = {brief(dict(given))}: it has no key {key!r}; add one")
    return given


def _look_up(name: Any, known: Mapping[str, type[Kind]], place: str, noun: str) -> type[Kind]:
    if isinstance(name, str) and "(" in name and (bare := name.partition("(")[0].strip()) in known:
        raise RegretlabError(
            f"{place}: {brief(name)} is a label; name the {noun} {bare!r}, and give its parameters "
            "as keys beside that, or with --set"
        )
    if known is POLICIES and (option := _FORGETFUL_NAMES.get(str(name).casefold())):
        raise RegretlabError(f'{place}: {brief(name)} is an option here; use "ucb1" with {option}')
    if not isinstance(name, str) or name not in known:
        raise RegretlabError(f"{place}: unknown {noun} {brief(name)}; {suggestion(name, known)}")
    return known[name]


def _item(
    model: type[Kind],
    name: str,
    given: Mapping[str, Any],
    reserved: tuple[str, ...],
    place: str,
    folder: Path,
) -> Item[Kind]:
    fields = model.settable_fields()
    for key in given:
        if key in model.derived_fields:
            raise RegretlabError(f"{place} ({name}): its data give the means; remove {key}")
        if key not in fields and (hint := _misplaced(key, model, name)):
            raise RegretlabError(f"{place} ({name}): unknown key {key!r}; {hint}")
    stochastic = OPTIONS if issubclass(model, Stochastic) else ()
    options = [key for key in stochastic if key not in model.derived_fields]  # for the suggestion
    refuse_unknown(given, dict.fromkeys((*fields, *reserved, *options)), f"{place} ({name})")
    extras = {key: plain(given[key], f"{place}.{key}") for key in reserved[1:] if key in given}
    values = {k: _plain_value(k, v, place) for k, v in given.items() if k not in reserved}
    swept = {k: v for k, v in values.items() if _is_swept(k, v, fields[k].annotation)}
    for key in swept:
        if not swept[key]:
            raise RegretlabError(f"{place}.{key} = []: give at least one value")
    fixed = {key: value for key, value in values.items() if key not in swept}
    return Item(model, name, place, folder, validated(_Extras, extras, place), fixed, swept)


def _misplaced(key: str, model: type[Entry], name: str) -> str | None:
    """A hint for a key that this entry lacks, but that has a meaning elsewhere."""
    if not issubclass(model, PolicyEntry):
        return "it is an option of a policy" if key in FORGETTING else None
    if key in FORGETTING:
        return f"{name} cannot forget"
    if key == "tuned_to":
        return f"{name} is not tuned to the horizon, so remove it"
    if key in OPTIONS:
        return "it is an option of an instance"
    if key == "gamma" and "discount" in model.model_fields:
        return "a discount factor is called discount"
    return "the horizon is the budget" if key == "budget" else None


def _plain_value(key: str, value: Any, place: str) -> Any:
    if isinstance(value, set | frozenset):  # As means, it would lose their order and their repeats.
        raise RegretlabError(f"{place}.{key} = {brief(value)}: a set has no order; give a list")
    is_table = key in TABLES and not isinstance(value, range)  # A table stays an array.
    return value if is_table else plain(value, f"{place}.{key}")


def _is_swept(key: str, value: Any, annotation: Any) -> bool:
    if not isinstance(value, list):
        return False
    nested = bool(value) and isinstance(value[0], list)
    if key in TABLES:
        return not nested
    if key == "theta" and annotation is Any:
        return bool(value) and not isinstance(value[0], int | float)
    if key == "actions" and annotation is Any:  # Its own value is a list of lists.
        return _is_swept("theta", value[0] if nested else value, annotation)
    if key == "segments" and _takes_a_list(annotation):  # Its own value is a list of lists.
        return nested and _is_swept("means", value[0], annotation)
    return nested or not _takes_a_list(annotation)


def _takes_a_list(annotation: Any) -> bool:
    origin = get_origin(annotation) or annotation
    return origin in (tuple, list, Sequence) or any(map(_takes_a_list, get_args(annotation)))
