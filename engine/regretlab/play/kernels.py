"""Compiling the kernel for a cell once, and calling it."""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.catalogue.entries import Entry
from regretlab.catalogue.stochastic_instances import swap_with_first
from regretlab.common.messages import size
from regretlab.errors import RegretlabError
from regretlab.games.base import Totals
from regretlab.play.control import Control
from regretlab.play.feedback import explaining_faults, feedback_setup
from regretlab_kernels import EXTRAS, OPTIMAL_PULLS
from regretlab_kernels.parameters import call_by_name

_MOST_BUFFER_VALUES = 2**22  # for one run. With a vector of runs, that is half a gigabyte.
_compiled: dict[str, tuple[Any, Callable[..., None]]] = {}


class Tilting(NamedTuple):
    """What the engine and the environment exchange about tilts. Empty arrays are not used."""

    purpose: str = ""  # Runs with a purpose have random streams of their own.
    given_means: np.ndarray = np.empty((0, 0))  # This and the next are shaped (run, arm).
    tilted_means: np.ndarray = np.empty((0, 0))
    tilt_lengths: np.ndarray = np.empty(0)
    digits: int = 0
    ladder_totals: np.ndarray = np.empty((0, 0, 0))  # shaped (run, arm, rung)
    work_left: np.ndarray = np.empty(0, np.int64)  # for each run's leap


NO_TILTS = Tilting()


@dataclass(frozen=True)
class Request:
    """A range of a cell's runs, to be played with a checkpoint after each of some rounds.

    A tuned cell is tuned to its own last horizon.
    """

    cell: Cell
    runs: range
    checkpoints: Sequence[int]
    control: Control
    tilting: Tilting = NO_TILTS
    scores: bool = False
    policy_class: Any = None  # in place of the cell's own
    policy_values: dict[str, Any] = field(default_factory=dict)  # for its further parameters

    def play(
        self,
        driver: Callable[[Any], Any],
        *,
        width: int = 0,
        leaping: bool = False,
        groups: Callable[[Any, int], int] = lambda layout, arms: 1,
        more_arguments: Callable[[Any], tuple[Any, ...]] = lambda layout: (),
    ) -> Totals:
        """Run the kernel that `driver` builds from a layout. It is compiled at its first call."""
        from regretlab_kernels.drivers.job import Job, Values
        from regretlab_kernels.drivers.layout import KernelClasses, Layout
        from regretlab_kernels.jit import cached_kernel

        instance, policy, arms = self.cell.instance, self.cell.policy, self.cell.instance.size
        family, assumed = instance.family, policy.assumed_family(instance)
        policy_class = self.policy_class or policy.compiled_class(instance)
        environment, environment_values = self._environment(policy_class, leaping)
        policy_class, feedback, feedback_values, history = feedback_setup(
            self.cell, policy_class, leaping
        )
        classes = KernelClasses(policy_class, type(assumed), environment, type(family), feedback)
        names = [each.__name__ for each in classes]
        recipe = repr((driver.__name__, width, policy.kernel, instance.kernel, names))
        if recipe not in _compiled:
            layout = Layout(classes, width, leaping)
            _compiled.setdefault(recipe, (layout, cached_kernel(driver(layout), recipe, classes)))
        layout, kernel = _compiled[recipe]

        facts = {"arms": arms, "horizon": policy.assumed_horizon(self.cell.horizons[-1])}
        if dimension := instance.feature_count:
            facts["dimension"] = dimension
        totals = self.totals
        with policy.explaining_faults(), instance.explaining_faults(), explaining_faults(self.cell):
            given = policy_class.with_defaults(dict(policy) | self.policy_values, **facts)
            values = Values(
                policy_class.values(given, **facts),
                assumed.values(assumed.given(), **facts),
                environment.values(environment_values, **facts),
                family.values(family.given(), needed_range=policy.needed_range(instance), **facts),
                feedback.values(feedback_values, **facts),
            )
            checkpoints = np.array(self.checkpoints, np.int64)
            keys = self.key("rewards", instance), self.key("coins", instance, policy)
            runs = self.runs.start, len(self.runs)
            job = Job(*runs, arms, checkpoints, values, *keys, *totals, self.control.signals)
            rows = self._buffer_rows(policy_class, given | facts)
            workspace = layout.workspace(arms, groups(layout, arms), rows, history, dimension)
            self.control.call(kernel, job, workspace, *more_arguments(layout))
        self.control.check()
        self.reordered(np.moveaxis(self.tilting.ladder_totals, 2, 0))
        return Totals(*map(self.reordered, totals))

    def key(self, purpose: str, *entries: Entry) -> tuple[np.uint64, ...]:
        """Policies meet the same rewards in plain runs, and independent ones in all other runs."""
        if self.tilting.purpose:
            purpose, entries = f"{self.tilting.purpose} {purpose}", (*entries, self.cell.policy)
        return stream_key(purpose, self.cell.seed, *entries)

    def reordered(self, per_arm: np.ndarray) -> np.ndarray:
        """Convert, in place, between the instance's order of arms and the one that is played."""
        if self.cell.hides_best_arm and per_arm.size:
            swap_with_first(per_arm, self._best_places)
        return per_arm

    @cached_property
    def _best_places(self) -> np.ndarray:
        from regretlab_kernels.random.streams import mix

        key: Any = self.key("order", self.cell.instance)[0]
        words: Any = np.arange(self.runs.start, self.runs.stop, dtype=np.uint64)
        return np.array(mix(key, words) % self.cell.instance.size, np.intp)

    def _environment(self, policy_class: Any, leaping: bool) -> tuple[Any, dict[str, Any]]:
        from regretlab_kernels.environments.tilted import tiltable

        instance, tilting = self.cell.instance, self.tilting
        environment = instance.environment.for_policy(policy_class, type(instance.family))
        values = instance.environment_values(self.cell.horizons[-1])
        if self.cell.hides_best_arm:
            values = instance.with_best_arm_at(values, self._best_places)
        # Stepping is faster without the ladder. A leap always has it, since it affects the draws.
        if not self.cell.can_be_tilted or (self.cell.tilted_runs == 0 and not leaping):
            return environment, values
        # The caller's ladder is in the instance's order of arms before and after each kernel.
        self.reordered(np.moveaxis(tilting.ladder_totals, 2, 0))
        tilting = tilting._replace(tilted_means=self.reordered(tilting.tilted_means.copy()))
        rungs = tilting.ladder_totals.shape[2]
        return tiltable(environment), values | tilting._asdict() | {"rungs": rungs}

    @cached_property
    def totals(self) -> Totals:
        """The arrays that the kernel fills, with the arms in the order in which they are played."""
        instance, unwanted = self.cell.instance, np.empty((0, 0, 0))
        shape = len(self.checkpoints), len(self.runs), instance.size
        reports = np.empty(shape) if instance.means_at(self.cell.horizons[-1]) is None else unwanted
        scores = np.empty(shape) if self.scores else unwanted
        records = getattr(self.cell.policy.declared, "state_records", 0)
        records = OPTIMAL_PULLS + 1 if instance.means_move else records
        records = len(EXTRAS) if self.scores and not self.cell.is_stationary else records
        extras = np.zeros((shape[0], records, *shape[1:]))
        return Totals(np.empty(shape, np.int64), np.empty(shape), reports, scores, extras)

    def _buffer_rows(self, policy_class: Any, known: dict[str, Any]) -> int:
        sizes = (call_by_name(each.function, known) for each in policy_class.buffers().values())
        rows = max([1, *map(int, sizes)])
        values = rows * known["arms"] * len(policy_class.buffers())
        if values > _MOST_BUFFER_VALUES:
            raise RegretlabError(
                f"{self.cell.policy_label} would keep {size(8 * values)} in buffers for each run, "
                f"and the limit is {size(8 * _MOST_BUFFER_VALUES)}; make them smaller"
            )
        return rows


def is_compiling() -> bool:
    internals = sys.modules.get("regretlab_kernels.jit.internals")
    return hasattr(internals, "is_compiling") and internals.is_compiling()  # type: ignore[union-attr]


def stream_key(purpose: str, seed: int, *entries: Entry) -> tuple[np.uint64, ...]:
    """The name of a set of random streams, which has one stream for each run."""
    # Unset parameters are left out, so that a new optional one changes no stored row.
    meanings = [
        {name: value for name, value in entry.seeding().items() if value is not None}
        for entry in entries
    ]
    text = json.dumps([purpose, seed, meanings], sort_keys=True)
    return tuple(np.frombuffer(hashlib.sha256(text.encode()).digest(), "<u8"))
