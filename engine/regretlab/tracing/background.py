"""Playing on another thread, because Ctrl-C cannot interrupt a kernel on the main one."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

from regretlab.play.control import Control


def interruptibly(
    work: Callable[[Control], Any], watch: Callable[[Control], None] = lambda control: None
) -> Any:
    """Return the result of the work. Meanwhile, call `watch` ten times a second."""
    control, outcome = Control(), Future[Any]()

    def serve() -> None:
        try:
            outcome.set_result(work(control))
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=serve, name="regretlab", daemon=True).start()
    try:
        while wait([outcome], timeout=0.1).not_done:
            watch(control)
        return outcome.result()
    finally:
        control.stop()
