"""Which cells form a panel and a line, when a parameter is on the x axis.

Instances share a panel, and policies a line, if they differ only in that parameter.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from regretlab.analysis.selection import cells_with_rows
from regretlab.catalogue.labels import assignments, with_values
from regretlab.common.messages import suggestion
from regretlab.errors import RegretlabError
from regretlab.games.lookup import arm_means, fixed_means
from regretlab.store.manifest import CellRecord, EntryRecord
from regretlab.store.parameters import Owner, instance_settings, settings
from regretlab.store.stored import StoredRows, parameters_of
from regretlab_kernels.asymptotics import complexity, gaps

MAX_LEVEL_LINES = 6  # for the policies that lack the parameter
MIN_VALUES_FOR_DEFAULT = 3
Settings = dict[str, Any]


class Variable(NamedTuple):
    """What is on the x axis."""

    name: str
    owner: Owner
    keys: tuple[str, ...]  # the settings that change with it
    of: Callable[[CellRecord], Any]  # None for a cell that has no value


class Arrangement(NamedTuple):
    panels: list[tuple[str, list[CellRecord]]]  # with their titles
    x: Callable[[CellRecord], Any]  # None for a policy that lacks the parameter
    line_names: dict[str, str]  # by the policy's label; empty if each policy is a line
    notes: Sequence[str] = ()
    joined: bool = True  # It is false where several parameters change x, so lines would zigzag.


def variables(results: StoredRows, names: Sequence[str]) -> list[Variable]:
    known = {p.name: Variable(p.name, p.owner, (p.key,), p.of) for p in parameters_of(results)}
    if "gap" not in known or known["gap"].owner == "instance":
        known["gap"] = GAP
    known.setdefault("complexity", COMPLEXITY)
    known["horizon"] = HORIZON
    for name in names:
        if f"instance_{name}" in known and f"policy_{name}" in known:
            raise RegretlabError(
                f"both an instance and a policy have {name}; choose instance_{name} or "
                f"policy_{name}"
            )
        if name not in known:
            choices = suggestion(name, known)
            raise RegretlabError(f"these results have no parameter {name!r}; {choices}")
    chosen = [known[name] for name in dict.fromkeys(names)]
    if len(chosen) > 1 and any(each.owner == "instance" for each in chosen):
        raise RegretlabError("only parameters of policies can share the x axis; choose one x")
    return chosen


def swept_parameters(results: StoredRows) -> list[list[str]]:
    """The choices of x that give lines of several points, with the longest first.

    A choice is one parameter of the instances, or the most swept one of each policy.
    """
    cells, found = cells_with_rows(results), []
    for each in (each for each in parameters_of(results) if each.is_numeric):
        for alike in _grouped(cells, attrgetter(f"{each.owner}.name")):
            if (count := len(set(map(each.of, alike)) - {None})) >= MIN_VALUES_FOR_DEFAULT:
                found.append((count, each, alike[0].policy.name))
    choices: dict[str, dict[str, str]] = defaultdict(dict)
    for _, each, policy in sorted(found, key=lambda item: -item[0]):
        choice, member = ("", policy) if each.owner == "policy" else (each.name, "")
        choices[choice].setdefault(member, each.name)
    return [list(dict.fromkeys(choice.values())) for choice in choices.values()]


def arrange(cells: Sequence[CellRecord], chosen: Sequence[Variable]) -> Arrangement:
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
    groups = _alike_but_for([cell for cell in cells if _gap(cell) is not None], GAP)
    return any(len(set(map(_gap, group))) > 1 for group in groups)


def _gap(cell: CellRecord) -> float | None:
    if (given := cell.instance.parameters.get("gap")) is not None:
        return float(given)
    arms = arm_means(cell, cell.horizons[-1])
    return min(gaps(arms), default=None) if arms else None


def _complexity(cell: CellRecord) -> float | None:
    return (complexity(means) or None) if (means := fixed_means(cell)) else None


HORIZON = Variable("horizon", "instance", (), attrgetter("horizons"))
GAP = Variable("gap", "instance", ("gap", "gap_scale"), _gap)
COMPLEXITY = Variable("complexity", "instance", ("gap", "arms", "means"), _complexity)


def _by_instance_parameter(cells: Sequence[CellRecord], variable: Variable) -> Arrangement:
    cells = [cell for cell in cells if variable.of(cell) is not None]
    groups = _alike_but_for(cells, variable)
    if all(len(_grouped(group, variable.of)) == 1 for group in groups):
        # Other settings change along with x, as a list of means does with the number of arms.
        groups = _grouped(cells, lambda cell: (cell.game, cell.instance.name))
    others = [[_other_settings(cell, variable) for cell in group] for group in groups]
    titles, mixed = [], []
    for group, own in zip(groups, others, strict=True):
        mixed += (varying := _differing(own))
        differing = _differing(
            [each[0] for each in others if each[0].get("kind") == own[0].get("kind")]
        )
        keys = {*differing, *group[0].instance.shown} - {"kind", *varying}
        values = assignments({key: own[0].get(key) for key in sorted(keys)})
        titles.append(", ".join(filter(None, [_base([c.instance for c in group]), values])))
    notes = [f"The instances also differ in {', '.join(dict.fromkeys(mixed))}."] if mixed else []
    changing = (_differing([cell.instance.parameters for cell in group]) for group in groups)
    joined = variable is not COMPLEXITY or all(len(keys) < 2 for keys in changing)
    return Arrangement(list(zip(titles, groups, strict=True)), variable.of, {}, notes, joined)


def _alike_but_for(cells: Sequence[CellRecord], variable: Variable) -> list[list[CellRecord]]:
    return _grouped(cells, lambda c: (c.game, sorted(_other_settings(c, variable).items())))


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
    if variable.name == "gap" and "gap_scale" in others:
        return _without(others, variable.keys) | {"gap": "gap_scale·√(K/T)"}
    return _without(others, variable.keys)


def _without_gap(means: Sequence[float]) -> Settings:
    """Describe a list of means by `best`, and by the means that the gap leaves out."""
    best, _, *lower = sorted(Counter(means).items(), reverse=True)
    rest = [best[0]] * (best[1] - 1) + [mean for mean, count in lower for _ in range(count)]
    return {"best": best[0]} | ({"others": rest} if rest else {})


def _by_policy_parameter(cells: Sequence[CellRecord], chosen: Sequence[Variable]) -> Arrangement:
    policies = list({cell.policy.label: cell for cell in cells}.values())
    x: dict[str, Any] = {}
    names = {c.policy.label: c.policy.label for c in policies}
    for variants in _grouped(policies, lambda cell: _family(cell.policy)):
        variable = max(chosen, key=lambda v: len({repr(v.of(c)) for c in variants} - {"None"}))
        x |= {cell.policy.label: variable.of(cell) for cell in variants}
        having = [cell.policy for cell in variants if variable.of(cell) is not None]
        # The name shows x where the axis, or a variant without the parameter, leaves it unclear.
        show_x = len(chosen) > 1 or len(having) < len(variants)
        for name, members in _lines(having, variable.keys[0], show_x):
            labels = [entry.label for entry in members]
            taken = name in _without(names, labels).values()
            names |= dict.fromkeys(labels, f"{name}, as in {labels[0]}" if taken else name)
    if len(level := [label for label in x if x[label] is None]) > MAX_LEVEL_LINES:
        names = _without(names, level)
    drawn = [cell for cell in cells if cell.policy.label in names]
    groups = _grouped(drawn, lambda cell: (cell.instance.label, cell.game))
    panels = [(group[0].instance.label, group) for group in groups]
    return Arrangement(panels, lambda cell: x[cell.policy.label], names)


def _lines(
    variants: Sequence[EntryRecord], key: str, show_x: bool
) -> Iterable[tuple[str, list[EntryRecord]]]:
    """Each line's name and policies. A name has the settings that tell it from the other lines."""
    others = {entry: _without(settings(entry), [key]) for entry in variants}
    differing = _differing(list(others.values()))
    for group in _grouped(variants, lambda entry: sorted(others[entry].items())):
        first, base = group[0], _base(group)
        shown = {k: v for k, v in others[first].items() if k in differing or k in first.shown}
        if len(group) == 1 and not first.shown and first.label != first.name:
            yield first.label, group  # The user's own label names its single point.
        else:
            shown = {key: "x"} | shown if show_x else shown
            yield with_values(base, shown, separator="" if base == first.name else " "), group


def _family(entry: EntryRecord) -> object:
    """Variants of one policy have the same code, and the same label before its swept values."""
    return entry.name, entry.parameters.get("code"), _base([entry])


def _base(entries: Sequence[EntryRecord]) -> str:
    """The label that the entries have before their swept values, or else their name."""
    bases = {entry.base if entry.shown else entry.name for entry in entries}
    return bases.pop() if len(bases) == 1 else entries[0].name


def _grouped(items: Sequence[Any], key: Callable[[Any], object]) -> list[list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[repr(key(item))].append(item)
    return list(groups.values())


def _differing(alike: Sequence[Settings]) -> list[str]:
    keys = dict.fromkeys(key for each in alike for key in each)
    return [key for key in keys if any(each.get(key) != alike[0].get(key) for each in alike)]


def _without(given: Settings, keys: Sequence[str]) -> Settings:
    return {key: value for key, value in given.items() if key not in keys}
