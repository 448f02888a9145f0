"""Memory layout of the state of the environment, the feedback and the policy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels.declarations import Declared, Shape
from regretlab_kernels.drivers.job import Job
from regretlab_kernels.environment import Environment, Feedback
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import PER_RUN, Number, as_buffers, columns, constructor, jitable
from regretlab_kernels.jit.columns import read_only
from regretlab_kernels.policy import Policy
from regretlab_kernels.random.streams import STATE_WORDS, Key, open_stream

Owned = list[tuple[type[Declared], str]]  # names of state, each with the class that declares it
Objects = tuple[Environment, Feedback, Policy]

# Fewer groups are played together, so that their history and features stay within so many values.
_MOST_VALUES_OF_GROUPS = 2**21


class KernelClasses(NamedTuple):
    """The classes that one kernel is compiled from."""

    policy: type[Policy]
    assumed_family: type[RewardFamily]
    environment: type[Environment]
    family: type[RewardFamily]
    feedback: type[Feedback] = Feedback


class Workspace(NamedTuple):
    """Memory for the runs in progress. A group is the runs that share one vector of lanes."""

    groups: int
    buffer_rows: int  # for each arm, in every buffer
    history_rows: int
    dimension: int  # the features of an action, or 0
    totals: np.ndarray  # only if the groups share their state
    state: np.ndarray
    history: np.ndarray
    features: np.ndarray  # the actions, vectors and matrices
    streams: np.ndarray


@dataclass(frozen=True)
class Layout:
    classes: KernelClasses
    width: int = 0  # the runs in a group, or 0 for one run in plain floats
    leaping: bool = False

    @cached_property
    def shared(self) -> bool:
        """A policy that sees every reward of a fixed table learns the same in every run.

        Its state is then kept once, and the runs differ only in their totals and random streams.
        """
        return (
            self.classes.policy.has_full_information()
            and self.classes.policy.can_share_state
            and self.classes.environment.same_in_every_run
        )

    @property
    def hands_over_state(self) -> bool:
        return getattr(self.classes.policy, "state_records", 0) > 0

    def workspace(
        self,
        arms: int,
        groups: int = 1,
        buffer_rows: int = 0,
        history_rows: int = 0,
        dimension: int = 0,
    ) -> Workspace:
        history = len(self._history) * history_rows * max(self.width, 1)
        vectors = arms + len(self._vectors) + len(self._matrices) * dimension
        features = vectors * dimension * max(self.width, 1)
        groups = max(min(groups, _MOST_VALUES_OF_GROUPS // max(history + features, 1)), 1)
        runs = max(self.width, 1) * groups
        rows = (self._column_count + len(self._buffers) * buffer_rows) * arms + len(self._per_run)
        totals, state = (2 * arms * runs, rows) if self.shared else (0, rows * runs)
        streams = _aligned(2 * STATE_WORDS * runs, np.uint64)
        floats = map(_aligned, (totals, state, history * groups, features * groups))
        return Workspace(groups, buffer_rows, history_rows, dimension, *floats, streams)  # type: ignore[call-arg]

    @cached_property
    def objects(self) -> Callable[[Job, Workspace, int, Any], Objects]:
        """A compiled function that gives one group's objects. They only point to the workspace."""
        width, lanes, shared = self.width, max(self.width, 1), self.shared
        state_width, state_lanes = (0, 1) if shared else (width, lanes)
        count, per_run_count, buffer_count = (
            self._column_count,
            len(self._per_run),
            len(self._buffers),
        )
        history_count, feature_state = len(self._history), self._feature_state()
        contextual = self.classes.environment.means_move
        make_environment, make_feedback, make_policy = self._constructors()
        make_family, make_assumed = (
            constructor(cls, cls.fields())
            for cls in (self.classes.family, self.classes.assumed_family)
        )

        @jitable
        def objects(job: Job, workspace: Workspace, group: int, custom_state: Any) -> Objects:
            arms, values, memory = job.arms, job.values, workspace.state
            buffer_length = arms * workspace.buffer_rows if buffer_count else 0
            per_arm_size, per_run_size = count * arms * state_lanes, per_run_count * state_lanes
            size = per_arm_size + per_run_size + buffer_count * buffer_length * state_lanes
            start = 0 if shared else group * size
            per_run = columns(memory, start, per_run_count, 1, state_width)
            per_arm = columns(memory, start + per_run_size, arms, count, state_width)
            start += per_arm_size + per_run_size
            cut = columns(memory, start, buffer_length, buffer_count, state_width)
            buffers = as_buffers(cut, workspace.buffer_rows)
            if shared:
                totals = columns(workspace.totals, group * 2 * arms * lanes, arms, 2, width)
            else:
                totals = per_arm
            rngs = columns(
                workspace.streams, group * 2 * STATE_WORDS * lanes, STATE_WORDS, 2, width
            )
            start = group * history_count * workspace.history_rows * lanes
            past = columns(workspace.history, start, workspace.history_rows, history_count, width)
            family, assumed = make_family((values.family,)), make_assumed((values.assumed_family,))
            rest = arms, family, assumed, len(job.scores) > 0, custom_state
            vectors, matrices, actions = feature_state(workspace, arms, group)
            linear = actions, read_only(actions), workspace.dimension, contextual
            state = totals, per_arm, per_run, buffers, vectors, matrices, linear
            environment = make_environment((values.environment, *state, rngs, rest))
            return (
                environment,
                make_feedback((values.feedback, *state, past, (arms, environment))),
                make_policy((values.policy, *state, rngs, rest)),
            )

        return objects

    def _feature_state(self) -> Callable[[Workspace, int, int], Any]:
        """A compiled function that gives one group's vectors, matrices and actions."""
        width, lanes = self.width, max(self.width, 1)
        vector_count, matrix_count = len(self._vectors), len(self._matrices)

        @jitable
        def feature_state(workspace: Workspace, arms: int, group: int) -> Any:
            memory, d = workspace.features, workspace.dimension
            start = group * (vector_count + matrix_count * d + arms) * d * lanes
            vectors = columns(memory, start, d, vector_count, width)
            start += vector_count * d * lanes
            matrices = as_buffers(columns(memory, start, d * d, matrix_count, width), d)
            start += matrix_count * d * d * lanes
            return vectors, matrices, as_buffers(columns(memory, start, arms * d, 1, width), d)[0]

        return feature_state

    def _constructors(self) -> list[Any]:
        """The constructors of the environment, the feedback and the policy.

        `objects` passes each of them ten tuples. The lists here name the items of those tuples,
        in the same order, with None for an item that the object must not see.
        """
        policy, _, environment, _, feedback = self.classes
        totals = ["pulls", "rewards"]
        borrowed: Owned = [(environment, name) for name in policy.revealed() if name != "actions"]
        borrowed += [(feedback, name) for name in totals]

        policy_rest = ["arms", None, "family", "traced", "custom_state"]
        seen_actions = [None, "actions", "dimension", "contextual"] * policy.uses_actions()

        def make(
            cls: type[Declared], totals: Any, linear: Any, streams_or_history: Any, rest: Any
        ) -> Any:
            def names(state: Owned) -> list[str | None]:
                seen = borrowed if cls is policy else []
                return [name if of is cls or (of, name) in seen else None for of, name in state]

            # A later name replaces an earlier one, so the feedback's totals take precedence.
            per_arm = [None, None, *names(self._per_arm)]
            state: Any = (
                per_arm,
                [PER_RUN],
                *map(names, (self._buffers, self._vectors, self._matrices)),
            )
            groups = cls.fields(), totals, *state, linear, streams_or_history, rest
            read_only = [name for _, name in borrowed] if cls is policy else []
            return constructor(cls, *groups, per_run=names(self._per_run), read_only=read_only)

        return [
            make(environment, totals, ["actions", None, "dimension"], ["rng"], ["arms", "family"]),
            make(feedback, [], [], self._history, ["arms", "environment"]),
            make(policy, totals, seen_actions, [None, "rng"], policy_rest),
        ]

    @cached_property
    def _per_arm(self) -> Owned:
        shapes = [Shape.PER_ARM] + [Shape.LEAP_PER_ARM] * self.leaping
        return [(self.classes.policy, "scores"), *self._declared(lambda cls: cls.state(*shapes))]

    @cached_property
    def _per_run(self) -> Owned:
        return self._declared(lambda cls: cls.state(Shape.PER_RUN))

    @cached_property
    def _buffers(self) -> Owned:
        return self._declared(lambda cls: cls.buffers())

    @cached_property
    def _vectors(self) -> Owned:
        return self._declared(lambda cls: cls.state(Shape.VECTOR))

    @cached_property
    def _matrices(self) -> Owned:
        return self._declared(lambda cls: cls.state(Shape.MATRIX))

    @cached_property
    def _history(self) -> list[str]:
        return self.classes.feedback.state(Shape.HISTORY)

    @property
    def _column_count(self) -> int:
        """The two totals come first. An odd count spreads a column over the whole CPU cache."""
        return (2 + len(self._per_arm)) | 1

    def _declared(self, names: Callable[[type[Declared]], Any]) -> Owned:
        owners = self.classes.environment, self.classes.feedback, self.classes.policy
        return [(cls, name) for cls in owners for name in names(cls)]


@jitable
def clear(workspace: Workspace) -> None:
    for memory in workspace.state, workspace.totals, workspace.features:
        for place in range(len(memory)):
            memory[place] = 0.0


@jitable
def open_streams(
    environment: Environment, policy: Policy, environment_key: Key, policy_key: Key, run: Number
) -> None:
    open_stream(environment.rng, environment_key, run)
    open_stream(policy.rng, policy_key, run)


def _aligned(size: int, dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two lines."""
    raw: np.ndarray = np.zeros(size + 8, dtype)
    return raw[-raw.ctypes.data % 64 // 8 :][:size]
