"""Bundles on this machine's threads."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from regretlab.play.control import Control
from regretlab.play.kernels import is_compiling
from regretlab.running.bundles import Bundle, Outcome

_PROC = Path("/proc/self")


def available_cores() -> float:
    """The CPUs that this process may use. Slurm allots whole ones, and a container any fraction."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([own or 1, *_cpu_quotas()])


def _cpu_quotas() -> Iterator[float]:
    """The quotas of this process's control group and of those above it, in either version.

    loky and Dask each look in a few fixed folders, and miss the quotas of other groups and mounts.
    """
    for controllers, group in re.findall(r"(?m)^\d+:([^:]*):(.*)$", _read(_PROC / "cgroup")):
        if controllers and "cpu" not in controllers.split(","):
            continue
        kind = r"cgroup \S* (?:\S*,)?cpu(?:,|$)" if controllers else "cgroup2 "
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        pattern = rf"(?m)^\d+ \d+ \S+ ([^ ]+) ([^ ]+) .* - {kind}"
        for mount in re.findall(pattern, _read(_PROC / "mountinfo")):
            # A mount shows the groups below its root. Spaces in its paths are written as \040.
            root, point = (re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), p) for p in mount)
            below = Path(os.path.relpath(group, root))
            for folder in (below, *below.parents):
                numbers = " ".join(_read(point / folder / file) for file in files).split()
                if len(numbers) == 2 and numbers[0].isdigit():  # No quota is max or -1.
                    yield int(numbers[0]) / int(numbers[1])


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


class Threads:
    """Daemon threads, since one that is compiling cannot be stopped and must not be waited for."""

    def __init__(self, count: int | None) -> None:
        available = available_cores()
        self.threads = count or math.ceil(available)
        self.cores = min(self.threads, available)
        self._started = 0
        self._controls: dict[Bundle, Control] = {}
        self._waiting: SimpleQueue[tuple[Bundle, Control] | None] = SimpleQueue()
        self._finished: SimpleQueue[tuple[Bundle, Outcome | BaseException]] = SimpleQueue()

    @property
    def compiling(self) -> bool:
        return is_compiling()

    def submit(self, bundle: Bundle) -> None:
        self._controls[bundle] = Control()
        self._waiting.put((bundle, self._controls[bundle]))
        if self._started < self.threads:
            self._started += 1
            Thread(target=self._serve, name="regretlab", daemon=True).start()

    def collect(self, timeout: float) -> tuple[Bundle, Outcome] | None:
        try:
            bundle, outcome = self._finished.get(timeout=timeout)
        except Empty:
            return None
        del self._controls[bundle]
        if isinstance(outcome, BaseException):
            raise outcome
        return bundle, outcome

    def partly_done(self) -> float:
        return sum(
            bundle.seconds * control.fraction_done
            for bundle, control in self._controls.items()
            if len(bundle.work) == 1
        )

    def close(self) -> None:
        for control in self._controls.values():
            control.stop()
        for _ in range(self._started):
            self._waiting.put(None)

    def _serve(self) -> None:
        for bundle, control in iter(self._waiting.get, None):
            try:
                self._finished.put((bundle, bundle.perform(control)))
            except BaseException as error:
                self._finished.put((bundle, error))
