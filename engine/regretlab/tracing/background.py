"""Playing on another thread, because Ctrl-C cannot interrupt a kernel on the main one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Thread
from typing import Any

from regretlab.play.control import Control, Stopped

_SECONDS_BETWEEN_LOOKS = 0.1
_END = object()


class Background:
    """Calls `work(control, give)`. The work waits in `give` until its last result is read."""

    def __init__(self, work: Callable[[Control, Callable[[Any], None]], None]) -> None:
        self.control, self._queue = Control(), Queue[Any](1)
        Thread(target=self._serve, args=[work], name="regretlab", daemon=True).start()

    def results(self, while_waiting: Callable[[], None] = lambda: None) -> Iterator[Any]:
        try:
            while True:
                while_waiting()
                try:
                    result = self._queue.get(timeout=_SECONDS_BETWEEN_LOOKS)
                except Empty:
                    continue
                if result is _END:
                    return
                if isinstance(result, BaseException):
                    raise result
                yield result
        finally:
            self.control.stop()

    def _serve(self, work: Callable[..., None]) -> None:
        try:
            work(self.control, self._give)
            self._give(_END)
        except BaseException as error:
            with suppress(Stopped):
                self._give(error)

    def _give(self, result: Any) -> None:
        while True:
            self.control.check()
            with suppress(Full):
                return self._queue.put(result, timeout=_SECONDS_BETWEEN_LOOKS)
