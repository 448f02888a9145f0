"""A sweep's cells. They are counted first, so that too large a sweep is never expanded."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from regretlab.catalogue.cell import Cell, Method
from regretlab.catalogue.entries import Instance
from regretlab.catalogue.linear import linear_refusal
from regretlab.catalogue.policies import PolicyEntry
from regretlab.common.checks import placed, plain, validated
from regretlab.common.paths import expanded
from regretlab.errors import RegretlabError
from regretlab.play.feedback import memory_refusal
from regretlab.sweep import limits
from regretlab.sweep.entries import Item, Kind, Labelled, instance_item, policy_item
from regretlab.sweep.horizons import horizons_of
from regretlab.sweep.precision import precision_refusal
from regretlab.sweep.sweep import Sweep
from regretlab_kernels.parameters import Parameters, Whole

RunCount = Annotated[Whole, Field(ge=1, le=limits.MAX_RUNS)]


class _Settings(Parameters):
    runs: RunCount
    seed: Annotated[Whole, Field(ge=0, lt=2**64)] = 0
    method: Method = "auto"
    per_arm: Annotated[bool, Field(strict=True)] = True
    tilted_runs: Annotated[Whole, Field(ge=0, le=limits.MAX_TILTED_RUNS)] | None = None


class _Name(Parameters):
    name: Annotated[str, Field(strict=True, min_length=1)]


class Grid:
    def __init__(self, sweep: Sweep) -> None:
        self.file = sweep.file
        with placed(self.file):
            given = {key: plain(getattr(sweep, key), key) for key in _Settings.model_fields}
            given = {key: value for key, value in given.items() if value is not None}
            self.settings = validated(_Settings, given, "")
            self.horizons = None if sweep.horizons is None else horizons_of(sweep.horizons)
            validated(_Name, {"name": sweep.name}, "")
            folder = expanded(sweep.folder).absolute()
            self.instances = _items(sweep.instances, "instances", instance_item, folder)
            self.policies = _items(sweep.policies, "policies", policy_item, folder)
            instances = sum(item.count for item in self.instances)
            policies = sum(item.count for item in self.policies)
            _check_size(instances, policies, len(self.horizons or ()))

    @property
    def least_rows(self) -> int:
        """A lower bound on the sweep's rows, found without expanding it."""
        policies = sum(
            item.count * len(_up_to(self.horizons or (1,), item.extras.max_horizon))
            for item in self.policies
        )
        return sum(item.count for item in self.instances) * policies * self.settings.runs

    def cells(self) -> list[Cell]:
        """The cells, ordered by instance and then by policy, as they were given."""
        with placed(self.file):
            instances, policies = _expand_items(self.instances), _expand_items(self.policies)
            arms = sum(instance.entry.size for instance in instances) * len(policies)
            if arms > limits.MAX_CELL_ARMS:
                raise RegretlabError(
                    f"the cells have {arms:,} arms between them, more than the limit of "
                    f"{limits.MAX_CELL_ARMS:,}; split the sweep"
                )
            return [cell for instance in instances for cell in self._cells_of(instance, policies)]

    def _cells_of(
        self, instance: Labelled[Instance], policies: Sequence[Labelled[PolicyEntry]]
    ) -> Iterator[Cell]:
        last_round = instance.entry.last_round
        horizons = self.horizons or ((last_round,) if last_round else ())
        if not horizons:
            raise RegretlabError("horizons is missing; give one number, a list or { from, to }")
        if refusal := instance.entry.refusal(horizons) or self._too_wide(instance.entry, horizons):
            raise RegretlabError(f"{instance.place}, {instance.label}: {refusal}")
        for policy in policies:
            own = _up_to(horizons, policy.max_horizon)
            if not own and self.horizons is None and policy.max_horizon:
                own = (policy.max_horizon,)
            if not own:
                raise RegretlabError(
                    f"{policy.place}.max_horizon = {policy.max_horizon}: it is below the first "
                    f"horizon; raise it to {horizons[0]} or more"
                )
            labels = instance.label, policy.label
            parts, settings = (instance.parts, policy.parts), vars(self.settings)
            cell = Cell(instance.entry, policy.entry, *labels, own, label_parts=parts, **settings)
            if instance.entry.is_contextual:  # An arm's number means nothing beyond one round.
                cell = replace(cell, per_arm=False)
            refusal = linear_refusal(policy.entry, instance.entry)
            refusal = refusal or policy.entry.refusal(instance.entry, own) or memory_refusal(cell)
            if refusal := refusal or precision_refusal(cell):
                raise RegretlabError(
                    f"{policy.place}, {policy.label}, cannot play {instance.place}, "
                    f"{instance.label}: {refusal}"
                )
            yield cell

    def _too_wide(self, instance: Instance, horizons: Sequence[int]) -> str | None:
        if instance.size * len(horizons) <= limits.MAX_ARM_HORIZONS:
            return None
        return (
            f"{instance.size:,} arms at {len(horizons):,} horizons are more than the limit of "
            f"{limits.MAX_ARM_HORIZONS:,} for their product; give fewer horizons"
        )


def _items(
    given: Any, key: str, read: Callable[[Any, str, Path], Item[Kind]], folder: Path
) -> list[Item[Kind]]:
    single = isinstance(given, str | Mapping) or callable(given) or not isinstance(given, Iterable)
    items = [given] if single else list(islice(given, limits.MAX_CELLS + 1))
    if len(items) > limits.MAX_CELLS:
        raise RegretlabError(f"{key} has more than {limits.MAX_CELLS:,} items; split the sweep")
    if given is None or not items:
        raise RegretlabError(f"{key} is missing or empty; `regretlab list` shows what is built in")
    return [read(item, f"{key}[{index}]", folder) for index, item in enumerate(items)]


def _check_size(instances: int, policies: int, horizons: int) -> None:
    cells = instances * policies
    if cells > limits.MAX_CELLS:
        raise RegretlabError(
            f"instances × policies = {instances:,} × {policies:,} = {cells:,} cells, more than "
            f"the limit of {limits.MAX_CELLS:,}; shorten the swept lists, or split the sweep"
        )
    if cells * horizons > limits.MAX_CELL_HORIZONS:
        raise RegretlabError(
            f"{cells:,} cells at {horizons:,} horizons are more than the limit of "
            f"{limits.MAX_CELL_HORIZONS:,} for their product; give fewer of either"
        )


def _expand_items(items: Sequence[Item[Kind]]) -> list[Labelled[Kind]]:
    by_label: dict[str, Labelled[Kind]] = {}
    for item in items:
        for labelled in item.expand():
            first = by_label.setdefault(labelled.label, labelled)
            if first is not labelled:
                places = " and ".join(dict.fromkeys([first.place, labelled.place]))
                raise RegretlabError(
                    f"{places}: the label {first.label!r} is used twice; remove the repeat, or "
                    "give each a label of its own"
                )
    return list(by_label.values())


def _up_to(horizons: tuple[int, ...], last: int | None) -> tuple[int, ...]:
    return horizons if last is None else horizons[: bisect_right(horizons, last)]
