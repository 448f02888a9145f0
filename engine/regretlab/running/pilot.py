"""What tasks will cost, measured by a short timing pilot on this machine.

The pilot's results size the tasks and give the estimates. No row depends on them.
"""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from regretlab.catalogue.cell import Task
from regretlab.running.cost import Cost, always_steps, rough_cost
from regretlab.running.timer import Timer

_SHORT_SECONDS = 0.2  # Built-in policies need no pilot for work that looks shorter than this.
_LEAST_PER_TASK, _LEAST_PER_KIND = 0.01, 0.3  # seconds. Less would give only noise.
_FEWEST_TIMED = 4  # tasks of a kind, if the sweep looks long


@dataclass(frozen=True)
class Pilot:
    """A pilot may take a share of the time that it estimates, and about `longest` seconds."""

    cores: float = 1  # that will share the work
    share: float = 0.03
    longest: float = 2.0
    limit: float = math.inf  # the seconds that the sweep may take
    report: Callable[[bool], None] = lambda compiling: None  # It is called while waiting.

    def costs(self, tasks: Sequence[Task]) -> list[Cost]:
        kinds = defaultdict(list)
        for index, task in enumerate(tasks):
            kinds[_kind(task)].append(index)
        costs: dict[int, Cost] = {}
        for indices in kinds.values():
            found = self._costs_of_kind([tasks[index] for index in indices], len(kinds))
            costs.update(zip(indices, found, strict=True))
        return [costs[index] for index in range(len(tasks))]

    def _costs_of_kind(self, tasks: Sequence[Task], kinds: int) -> list[Cost]:
        """Time the largest task, and then others in a fixed shuffle while there is time.

        The rest are scaled from the timed task that was cheapest for its size.
        """
        guesses = [rough_cost(task) for task in tasks]
        sizes = [guess.per_run * len(task.runs) for task, guess in zip(tasks, guesses, strict=True)]
        size = sum(sizes)
        entries = tasks[0].cell.policy, tasks[0].cell.instance
        short = size < min(_SHORT_SECONDS, self.limit / 100)
        if short and self.share < math.inf and not any(each.is_users_code for each in entries):
            return guesses

        def allowance(slowness: float) -> float:
            """The pilot's seconds for these tasks, if they take so many times their guesses."""
            longest = max(self.longest / kinds, _LEAST_PER_KIND)
            return min(self.share * slowness * size / self.cores, longest)

        def one_allowance(guess: Cost, per_run: float) -> float:
            parts = min(len(tasks) + 1, _FEWEST_TIMED)
            return max(allowance(per_run / guess.per_run) / parts, _LEAST_PER_TASK)

        order = random.Random(0).sample(range(len(tasks)), len(tasks))
        order.insert(0, max(order, key=lambda index: guesses[index].per_run))
        timed: dict[int, Cost] = {}
        estimated = guessed = started = 0.0
        for index in dict.fromkeys(order):
            own = partial(one_allowance, guesses[index])
            timer = Timer(tasks[index], own, self.report, self.limit)
            timed[index] = timer.cost()
            started = started or time.process_time() - timer.spent  # This leaves out compiling.
            estimated += timed[index].per_run * len(tasks[index].runs)
            guessed += sizes[index]
            if time.process_time() - started > allowance(estimated / guessed):
                break
        model = min(timed, key=lambda index: timed[index].per_run / guesses[index].per_run)

        def scaled(guess: Cost) -> Cost:
            cost = timed[model].times(guess.per_run / guesses[model].per_run)
            width = guess.bytes_per_row / guesses[model].bytes_per_row
            return Cost(cost.per_run, cost.least, cost.bytes_per_row * width, at_least=True)

        return [timed.get(index) or scaled(guess) for index, guess in enumerate(guesses)]


def total_seconds(tasks: Sequence[Task]) -> float:
    """The least time that these tasks take on one thread."""
    costs = Pilot().costs(tasks)
    return sum(cost.seconds(len(task.runs)) for task, cost in zip(tasks, costs, strict=True))


def fitted_seconds(task: Task) -> float:
    """The task's time on one thread, if it keeps growing as it did in the pilot."""
    if (guess := rough_cost(task).seconds(len(task.runs))) < _SHORT_SECONDS:
        return guess
    (cost,) = Pilot(share=math.inf).costs([task])
    return cost.seconds(len(task.runs)) * cost.growth


def _kind(task: Task) -> Hashable:
    """Tasks of one kind use the same kernels, so the cost of one says something of the others."""
    cell = task.cell
    feedback = bool(cell.instance.lateness), *cell.policy.forgetting
    # Only the time of stepping can be scaled from one horizon to another.
    horizon = None if always_steps(cell) else task.horizons[-1]
    return cell.instance.kernel, cell.policy.kernel, feedback, horizon
