"""The line between a running kernel and the thread that watches it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

import numpy as np

from regretlab_kernels import ABANDON, FRACTION_DONE


class Stopped(Exception):
    """The task was abandoned, and has no rows."""


class Control:
    """One task's stop switch and progress. Kernels look at it every few milliseconds."""

    def __init__(self) -> None:
        self.signals = np.zeros(2)
        self._before, self._share = 0.0, 1.0  # the present kernel's place in the whole task

    def call(self, kernel: Callable[..., None], *arguments: Any) -> None:
        kernel(*arguments)

    def stop(self) -> None:
        self.signals[ABANDON] = 1

    @property
    def stopped(self) -> bool:
        return bool(self.signals[ABANDON])

    def check(self) -> None:
        if self.stopped:
            raise Stopped

    @property
    def fraction_done(self) -> float:
        return self._before + self._share * float(self.signals[FRACTION_DONE])

    def divided(self, weights: Sequence[float]) -> Iterator["Control"]:
        """Divide the present share of progress between kernels that run one after another."""
        before, unit = self._before, self._share / sum(weights)
        for weight in weights:
            self.signals[FRACTION_DONE] = 0
            self._before, self._share = before, unit * weight
            before += unit * weight
            yield self


def interruptibly(
    work: Callable[[Control], Any],
    watch: Callable[[Control], None] = lambda control: None,
    tick: float = 0.1,
) -> Any:
    """Do the work on another thread, because Ctrl-C cannot interrupt a kernel on this one.

    Meanwhile `watch` is called every `tick` seconds. It can stop the work, or raise.
    """
    control, outcome = Control(), Future[Any]()

    def serve() -> None:
        try:
            outcome.set_result(work(control))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        Thread(target=serve, name="regretlab", daemon=True).start()
        while wait([outcome], tick).not_done:
            watch(control)
        return outcome.result()
    finally:
        control.stop()
