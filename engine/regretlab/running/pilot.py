"""What tasks will cost, measured by a short pilot on this machine.

A pilot plays a few of a task's runs through `play`, as a worker would, and reads the CPU time of
its own thread. Its results size tasks and feed estimates, and no row depends on them.
"""

import math
import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from regretlab.catalogue.cell import Task
from regretlab.running.cost import (
    Cost,
    always_steps,
    has_random_means,
    rough_cost,
    worst_guess,
)
from regretlab.running.timer import LONGEST_PILOT, LONGEST_PLAY, Timer

_SHORT_SECONDS = 2.0  # Work that is guessed to be shorter than this needs no pilot.
_PILOT_SHARE = 0.02  # of the estimated time


def total_seconds(tasks: Sequence[Task]) -> float:
    """A quick estimate of the time that these tasks take on one thread."""
    costs = Pilot().costs(tasks)
    return sum(cost.seconds(len(task.runs)) for task, cost in zip(tasks, costs, strict=True))


@dataclass(frozen=True)
class Pilot:
    """How long a pilot may take: a small share of the time that it estimates."""

    cores: float = 1  # that will share the work
    thorough: bool = False  # The estimate is itself the goal, so even short work is measured.
    limit: float = math.inf  # Work is refused beyond this many seconds.
    report: Callable[[bool], None] = lambda compiling: None  # This is called while waiting.

    def costs(self, tasks: Sequence[Task]) -> list[Cost]:
        """Measure as many tasks as time allows, and scale the others from similar ones."""
        guesses = [rough_cost(task) for task in tasks]
        sizes = [guess.seconds(len(b.runs)) for b, guess in zip(tasks, guesses, strict=True)]
        bounds = [worst_guess(task) for task in tasks]
        if not self.thorough and sum(bounds) < min(_SHORT_SECONDS, self.limit / 100):
            return guesses
        kinds = [_kind(task) for task in tasks]
        measured: dict[int, Cost] = {}
        seen, spent, known, guessed = set(), 0.0, 0.0, sum(sizes)
        for index in _varied_first(tasks, kinds, sizes):
            budget = LONGEST_PILOT if self.thorough else self.allowance(known + guessed)
            if bounds[index] > self.limit:  # A leap that stalls would make the work hopeless.
                budget = max(budget, LONGEST_PLAY / 2)
            if kinds[index] in seen and spent > budget:
                continue
            least = self.thorough * min(0.25, LONGEST_PILOT / 2 / len(tasks))
            timer = Timer(self.allowance, self.report, self.limit, least)
            cost = measured[index] = timer.cost(tasks[index])
            seen.add(kinds[index])
            spent, guessed = spent + timer.spent, guessed - sizes[index]
            known += cost.seconds(len(tasks[index].runs))
            if known > 10 * self.limit * self.cores:
                break
        return _filled_in(tasks, kinds, guesses, sizes, measured)

    def allowance(self, seconds: float) -> float:
        return min(_PILOT_SHARE * seconds / self.cores, LONGEST_PILOT)


def _kind(task: Task) -> Hashable:
    """Tasks of one kind use the same kernels, so one's cost says something about another's."""
    cell = task.cell
    feedback = bool(cell.instance.lateness), *cell.policy.forgetting
    return (
        cell.instance.kernel,
        cell.policy.kernel,
        feedback,
        always_steps(cell),
        has_random_means(cell),
    )


def _varied_first(
    tasks: Sequence[Task], kinds: Sequence[Hashable], sizes: Sequence[float]
) -> list[int]:
    """The largest task of each kind, then of each policy, and then the rest in a fixed shuffle."""
    largest = sorted(range(len(tasks)), key=lambda index: -sizes[index])
    of_kind: dict[Hashable, int] = {}
    of_policy: dict[Hashable, int] = {}
    for index in largest:
        of_kind.setdefault(kinds[index], index)
        of_policy.setdefault((kinds[index], tasks[index].cell.policy_label), index)
    policies, shuffler = list(of_policy.values()), random.Random(0)
    shuffler.shuffle(policies)
    shuffler.shuffle(largest)
    return list(dict.fromkeys([*of_kind.values(), *policies, *largest]))


def _filled_in(
    tasks: Sequence[Task],
    kinds: Sequence[Hashable],
    guesses: Sequence[Cost],
    sizes: Sequence[float],
    measured: dict[int, Cost],
) -> list[Cost]:
    """Correct each guess by the measurement nearest in size, of the same policy if there is one."""
    similar = defaultdict(list)
    for index in sorted(measured, key=sizes.__getitem__):
        similar[kinds[index]].append(index)
        similar[kinds[index], tasks[index].cell.policy_label].append(index)

    def scaled(index: int) -> Cost:
        kind, guess = kinds[index], guesses[index]
        others = similar.get((kind, tasks[index].cell.policy_label)) or similar.get(kind)
        if not others:
            return guess
        above = bisect_left(others, sizes[index], key=sizes.__getitem__)
        neighbours = others[max(above - 1, 0) : above + 1]
        other = min(neighbours, key=lambda other: abs(math.log(sizes[other] / sizes[index])))
        cost = measured[other].times(guess.per_run / guesses[other].per_run)
        width = guess.bytes_per_row / guesses[other].bytes_per_row
        return cost._replace(bytes_per_row=cost.bytes_per_row * width)

    return [measured.get(index) or scaled(index) for index in range(len(tasks))]
