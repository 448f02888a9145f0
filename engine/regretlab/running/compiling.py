"""Compiling a sweep's kernels at the same time. Numba compiles one at a time in each process.

Worker processes leave their kernels in the disk cache, where this process then finds them.
"""

import gc
import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from threading import Thread
from typing import Any

from regretlab.catalogue.cell import Task
from regretlab.play.control import Control
from regretlab.play.route import route
from regretlab.play.stepping import FEWEST_RUNS_FOR_LANES
from regretlab.play.task import play
from regretlab.running.threads import available_cores

MOST_PROCESSES = 8  # Each one takes about 300 MB.
_TICK_SECONDS, _IDLE_SECONDS = 0.05, 10


def compile_kernels(tasks: Iterable[Task], cores: float, report: Callable[[bool], None]) -> None:
    """Compile the tasks' kernels that are not cached, in this process and in further ones.

    This only saves time. A kernel that fails here is compiled when it is played, and reported then.
    """
    if (processes := int(min(cores, available_cores(), MOST_PROCESSES))) < 2:
        return
    calls = {call.kernel: task for task in _one_of_each_kind(tasks) for call in _first_call(task)}
    cold = [task for kernel, task in calls.items() if kernel.awaits_caching()]
    if len(cold) < 2:
        return
    from loky import ProcessPoolExecutor

    # Leaping kernels take longest, so they go first.
    waiting = deque(sorted(cold, key=lambda task: route(task.cell).method != "leap"))
    workers = min(processes, len(cold)) - 1
    pool = ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS, initializer=_prepare_worker)

    def empty_queue(compile_one: Callable[[Task], None]) -> None:
        with suppress(Exception):  # It stops when the queue is empty, or at a failure.
            while True:
                compile_one(waiting.popleft())

    compilers = [_compile, *[lambda task: pool.submit(_compile, task).result()] * workers]
    threads = [
        Thread(target=empty_queue, args=[each], name="regretlab", daemon=True) for each in compilers
    ]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                report(True)
                thread.join(_TICK_SECONDS)
    finally:
        waiting.clear()
        with warnings.catch_warnings(action="ignore"):  # loky asks for psutil, and does without.
            pool.shutdown(kill_workers=True)


def _one_of_each_kind(tasks: Iterable[Task]) -> Iterator[Task]:
    """A few runs for each kernel that the tasks may need."""
    kinds = {}
    for task in tasks:
        cell, runs = task.cell, task.runs[:FEWEST_RUNS_FOR_LANES]
        options = *cell.instance.lateness, *cell.policy.forgetting, len(runs), route(cell).method
        kinds[cell.instance.kernel, cell.policy.kernel, options] = Task(cell, runs, task.horizons)
    for task in kinds.values():
        cell = replace(task.cell, tilted=False, pooled=False)  # Tilted runs use the same kernels.
        yield replace(task, cell=cell)
        if route(cell).method == "step, then leap":
            yield replace(task, cell=replace(cell, method="leap"))


class _KernelCall(BaseException):
    """It ends a task at its first kernel. No handler of a user's errors takes a BaseException."""

    def __init__(self, kernel: Any, arguments: tuple[Any, ...]) -> None:
        self.kernel, self.arguments = kernel, arguments


class _PlayingNothing(Control):
    def call(self, kernel: Any, *arguments: Any) -> None:
        raise _KernelCall(kernel, arguments)


def _first_call(task: Task) -> list[_KernelCall]:
    try:
        with suppress(Exception):
            play(task, _PlayingNothing())
    except _KernelCall as call:
        return [call]
    return []


def _compile(task: Task) -> None:
    for call in _first_call(task):
        call.kernel.compile(*call.arguments)


def _prepare_worker() -> None:
    gc.disable()  # It lives for only a few kernels.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Each worker would print a traceback at Ctrl-C.
