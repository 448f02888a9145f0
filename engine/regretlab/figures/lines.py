"""Which cells form a panel and a line, when a parameter is on the x axis.

Instances share a panel, and policies a line, if they differ only in that parameter.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from regretlab.catalogue.labels import with_values
from regretlab.common.messages import suggestion
from regretlab.errors import RegretlabError
from regretlab.games.lookup import arm_means, fixed_means
from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.store.parameters import (
    Owner,
    StoredParameter,
    instance_settings,
    parameters,
    settings,
)
from regretlab.store.stored import StoredRows, parameters_of
from regretlab_kernels.asymptotics import complexity, gaps

MIN_VALUES_FOR_DEFAULT = 3
Settings = dict[str, Any]


class Variable(NamedTuple):
    """What is on the x axis."""

    name: str
    owner: Owner
    keys: tuple[str, ...]  # the settings that change with it
    of: Callable[[CellRecord], Any]  # None for a cell that has no value


class Layout(NamedTuple):
    panels: list[tuple[str, list[CellRecord]]]  # with their titles
    line: dict[str, str]  # the name of each policy's line, by the policy's label
    x: dict[str, Any]  # by the cell's key; None where the cell has no value
    notes: list[str]
    joined: bool = True  # It is false where several parameters change x, so lines would zigzag.


def variables(results: StoredRows, names: Sequence[str]) -> list[Variable]:
    known = {each.name: _variable(each) for each in parameters_of(results)}
    if "gap" not in known or known["gap"].owner == "instance":
        known["gap"] = GAP
    known.setdefault("complexity", COMPLEXITY)
    for name in names:
        if f"instance_{name}" in known and f"policy_{name}" in known:
            raise RegretlabError(
                f"both an instance and a policy have {name}; choose instance_{name} or "
                f"policy_{name}"
            )
        if name not in known:
            choices = suggestion(name, ["horizon", *known])
            raise RegretlabError(f"these results have no parameter {name!r}; {choices}")
    chosen = [known[name] for name in dict.fromkeys(names)]
    if len(chosen) > 1 and any(each.owner == "instance" for each in chosen):
        raise RegretlabError("only parameters of policies can share the x axis; choose one x")
    return chosen


def swept(
    cells: Sequence[CellRecord], least: int = MIN_VALUES_FOR_DEFAULT
) -> list[list[StoredParameter]]:
    """The choices of x that give lines of at least so many points, with the longest first.

    A choice is one parameter of the instances, or the most swept one of each policy.
    """
    longest: dict[tuple[str, str], tuple[int, StoredParameter]] = {}
    for each in parameters(cells):
        by_kind = defaultdict(set)
        for cell in cells if each.is_numeric else ():
            by_kind[getattr(cell, each.owner).name].add(each.of(cell))
        for kind, values in by_kind.items():
            group = (each.owner, kind if each.owner == "policy" else each.name)
            if (count := len(values - {None})) > longest.get(group, (least - 1,))[0]:
                longest[group] = count, each
    choices: dict[str, dict[str, StoredParameter]] = defaultdict(dict)
    for _, each in sorted(longest.values(), key=lambda pair: -pair[0]):
        choices[each.name if each.owner == "instance" else ""][each.name] = each
    return [list(choice.values()) for choice in choices.values()]


def lay_out(cells: Sequence[CellRecord], chosen: Sequence[Variable]) -> Layout:
    values = [each.of(cell) for each in chosen for cell in cells]
    if not any(value if chosen[0] is GAP else value is not None for value in values):
        name = " or ".join(each.name for each in chosen)
        what = {"gap": "a fixed, positive gap", "complexity": "fixed means, which c* needs"}
        raise RegretlabError(
            f"no {chosen[0].owner} here has {what.get(name, f'a value of {name}')}; "
            "choose another x"
        )
    if chosen[0].owner == "policy":
        return _by_policy_parameter(cells, chosen)
    return _by_instance_parameter(cells, chosen[0])


def has_gaps(cells: Sequence[CellRecord]) -> bool:
    """Whether some instances differ only in their gap."""
    with_gap = [cell for cell in cells if _gap(cell) is not None]
    groups = _grouped(
        with_gap, lambda cell: (cell.game, sorted(_other_settings(cell, GAP).items()))
    )
    return any(len(set(map(_gap, group))) > 1 for group in groups)


def _variable(parameter: StoredParameter) -> Variable:
    return Variable(parameter.name, parameter.owner, (parameter.key,), parameter.of)


def _gap(cell: CellRecord) -> float | None:
    if (given := cell.instance.parameters.get("gap")) is not None:
        return float(given)
    arms = arm_means(cell, cell.horizons[-1])
    return min(gaps(arms), default=None) if arms else None


def _complexity(cell: CellRecord) -> float | None:
    return (complexity(means) or None) if (means := fixed_means(cell)) else None


GAP = Variable("gap", "instance", ("gap", "gap_scale"), _gap)
COMPLEXITY = Variable("complexity", "instance", ("gap", "arms", "means"), _complexity)


def _by_instance_parameter(cells: Sequence[CellRecord], variable: Variable) -> Layout:
    x = {cell.key: variable.of(cell) for cell in cells}
    cells = [cell for cell in cells if x[cell.key] is not None]
    others = {cell.key: _other_settings(cell, variable) for cell in cells}
    groups = _grouped(cells, lambda cell: (cell.game, sorted(others[cell.key].items())))
    notes = []
    if len(groups) > 1 and all(len({repr(x[c.key]) for c in group}) == 1 for group in groups):
        # Other settings change along with x, as a list of means does with the number of arms.
        groups = _grouped(cells, lambda cell: (cell.game, cell.instance.name))
        if differing := [
            key for group in groups for key in _differing([others[c.key] for c in group])
        ]:
            notes.append(f"The instances also differ in {', '.join(dict.fromkeys(differing))}.")
    shared = [_shared([others[cell.key] for cell in group]) for group in groups]
    bases = [_base_label([cell.instance for cell in group]) for group in groups]
    titles = []
    for base, own, group in zip(bases, shared, groups, strict=True):
        alike = [each for other, each in zip(bases, shared, strict=True) if other == base]
        shown = _worth_showing(own, _differing(alike), group[0].instance)
        kind = [base or own.get("kind", "")]
        values = [with_values("", {k: v})[1:-1] for k, v in sorted(shown.items()) if k != "kind"]
        titles.append(", ".join(filter(None, kind + values)))
    line = {cell.policy.label: cell.policy.label for cell in cells}
    changing = [_differing([cell.instance.parameters for cell in group]) for group in groups]
    joined = variable is not COMPLEXITY or all(len(keys) < 2 for keys in changing)
    return Layout(list(zip(titles, groups, strict=True)), line, x, notes, joined)


def _other_settings(cell: CellRecord, variable: Variable) -> Settings:
    others = instance_settings(cell)
    if code := cell.instance.parameters.get("code"):
        others["code"] = f"#{code[:8]}"
    if digest := cell.instance.parameters.get("sha256"):  # Only the label has the file's name.
        others["path"] = cell.instance.shown.get("path", f"#{digest[:8]}")
    if variable.name == "gap" and "means" in others and (means := arm_means(cell, 1)):
        others |= _without_gap(means)
        del others["means"]
    if variable.name == "means":
        others.pop("arms", None)
    kept = {key: value for key, value in others.items() if key not in variable.keys}
    return kept | (
        {"gap": "gap_scale·√(K/T)"} if variable.name == "gap" and "gap_scale" in others else {}
    )


def _without_gap(means: Sequence[float]) -> Settings:
    """Describe a list of means by `best`, and by the means that the gap leaves out."""
    best, _, *lower = sorted(Counter(means).items(), reverse=True)
    rest = [best[0]] * (best[1] - 1) + [mean for mean, count in lower for _ in range(count)]
    return {"best": best[0]} | ({"others": rest} if rest else {})


def _by_policy_parameter(cells: Sequence[CellRecord], chosen: Sequence[Variable]) -> Layout:
    policies = list({cell.policy.label: cell for cell in cells}.values())
    value: dict[str, Any] = {}
    lines: list[tuple[str, Settings, list[EntryRecord]]] = []
    for variants in _grouped(policies, lambda cell: _policy_family(cell.policy)):
        variable = max(
            chosen,
            key=lambda each: len({repr(each.of(c)) for c in variants if each.of(c) is not None}),
        )
        value |= {cell.policy.label: variable.of(cell) for cell in variants}
        having = [cell.policy for cell in variants if variable.of(cell) is not None]
        # The name shows x where the axis, or a variant without the parameter, leaves it unclear.
        lines += _lines(having, variable, name_x=len(chosen) > 1 or len(having) < len(variants))
    line = {cell.policy.label: cell.policy.label for cell in cells}
    taken = {label for label in line if value[label] is None}
    for base, shown, members in lines:
        name = with_values(base, shown, " " * (base != members[0].name))
        name = f"{name}, as in {members[0].label}" if name in taken else name
        taken.add(name)
        line |= dict.fromkeys((entry.label for entry in members), name)
    groups = _grouped(cells, lambda cell: (cell.instance.label, cell.game))
    x = {cell.key: value[cell.policy.label] for cell in cells}
    return Layout([(group[0].instance.label, group) for group in groups], line, x, [])


def _policy_family(entry: EntryRecord) -> object:
    """Variants of one policy have the same code, and the same label before its swept values."""
    return entry.name, entry.parameters.get("code"), _base_label([entry])


def _lines(
    variants: Sequence[EntryRecord], variable: Variable, name_x: bool
) -> list[tuple[str, Settings, list[EntryRecord]]]:
    """Each line's base name, the settings that its name shows, and its policies."""

    def others(entry: EntryRecord) -> Settings:
        return {key: value for key, value in settings(entry).items() if key not in variable.keys}

    groups = _grouped(variants, lambda entry: sorted(others(entry).items()))
    differing = _differing([others(group[0]) for group in groups])
    lines: list[tuple[str, Settings, list[EntryRecord]]] = []
    for group in groups:
        label = group[0].label
        shown = _worth_showing(others(group[0]), differing, group[0])
        if len(group) == 1 and not group[0].shown and label != group[0].name:
            lines.append((label, {}, group))  # The user's own label names its single point.
        else:
            x = {variable.keys[0]: "x"} if name_x else {}
            lines.append((_base_label(group) or group[0].name, x | shown, group))
    return lines


def _worth_showing(given: Settings, differing: Sequence[str], entry: EntryRecord) -> Settings:
    """The settings that tell a line or panel from the others, and those that its label shows."""
    return {k: v for k, v in given.items() if k in differing or k in entry.shown}


def _base_label(entries: Sequence[EntryRecord]) -> str | None:
    """The user's label, if all the entries have it before their swept values."""
    bases = {entry.base if entry.shown else entry.name for entry in entries}
    return bases.pop() if len(bases) == 1 else None


def _grouped(items: Sequence[Any], key: Callable[[Any], object]) -> list[list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[repr(key(item))].append(item)
    return list(groups.values())


def _differing(alike: Sequence[Settings]) -> list[str]:
    keys = dict.fromkeys(key for each in alike for key in each)
    return [key for key in keys if any(each.get(key) != alike[0].get(key) for each in alike)]


def _shared(alike: Sequence[Settings]) -> Settings:
    differing = _differing(alike)
    return {key: value for key, value in alike[0].items() if key not in differing}
