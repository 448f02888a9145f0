"""Tasks on this machine's threads."""

import os
from queue import Empty, SimpleQueue
from threading import Thread

from regretlab.play.control import Control
from regretlab.play.kernels import is_compiling
from regretlab.schedule.batching import Outcome, Task


def available() -> int:
    """The cores that this process may use, which under Slurm are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Daemon threads, since one that is compiling cannot be stopped and must not be waited for."""

    def __init__(self, count: int) -> None:
        self.threads = count
        self._started = 0
        self._controls: dict[Task, Control] = {}
        self._waiting: SimpleQueue[tuple[Task, Control] | None] = SimpleQueue()
        self._finished: SimpleQueue[tuple[Task, Outcome | BaseException]] = SimpleQueue()

    @property
    def compiling(self) -> bool:
        return is_compiling()

    def submit(self, task: Task) -> None:
        self._controls[task] = Control()
        self._waiting.put((task, self._controls[task]))
        if self._started < self.threads:
            self._started += 1
            Thread(target=self._serve, name="regretlab", daemon=True).start()

    def collect(self, timeout: float) -> tuple[Task, Outcome] | None:
        try:
            task, outcome = self._finished.get(timeout=timeout)
        except Empty:
            return None
        del self._controls[task]
        if isinstance(outcome, BaseException):
            raise outcome
        return task, outcome

    def underway(self) -> float:
        return sum(
            task.seconds * control.fraction_done
            for task, control in self._controls.items()
            if len(task.work) == 1
        )

    def close(self) -> None:
        for control in self._controls.values():
            control.stop()
        for _ in range(self._started):
            self._waiting.put(None)

    def _serve(self) -> None:
        for task, control in iter(self._waiting.get, None):
            try:
                self._finished.put((task, task.perform(control)))
            except BaseException as fault:
                self._finished.put((task, fault))
