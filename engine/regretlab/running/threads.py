"""Tasks on this machine's threads."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from regretlab.play.control import Control
from regretlab.play.kernels import is_compiling
from regretlab.running.tasks import Outcome, Task

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def available_cores() -> float:
    """The CPUs that this process may use. Slurm allots whole ones, and a container any fraction."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([own or 1, *_cpu_quotas()])


def _cpu_quotas() -> Iterator[float]:
    """The quotas of this process's control group and of those above it, in either version."""
    for line in _read(_OWN_CGROUPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        root = _CGROUPS / "cpu" if controllers else _CGROUPS
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            numbers = " ".join(_read(root / folder / file) for file in files).split()
            if len(numbers) == 2 and numbers[0].isdigit():  # No quota is written as max or -1.
                yield int(numbers[0]) / int(numbers[1])


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


class Threads:
    """Daemon threads, since one that is compiling cannot be stopped and must not be waited for."""

    def __init__(self, count: int | None) -> None:
        available = available_cores()
        self.threads = count or math.ceil(available)
        self.cores = min(self.threads, available)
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

    def partly_done(self) -> float:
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
            except BaseException as error:
                self._finished.put((task, error))
