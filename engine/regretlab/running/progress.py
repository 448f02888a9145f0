"""Remarks and a progress bar, on standard error."""

import sys
import time
from typing import Any

from regretlab.common.messages import duration, printable

_BAR_AFTER_SECONDS = 0.7  # A short sweep does not pay for loading the bar.
_FIRST_LINE_AFTER_SECONDS, _MOST_SECONDS_BETWEEN_LINES = 5.0, 300.0
_TRUST_SECONDS = 2.0  # The measured speed counts for little until this much time has passed.


class TimeLeft:
    """The estimate of the time left, corrected by the speed that the sweep has really had."""

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None  # the time and the work done
        self._taken = self._estimated = _TRUST_SECONDS
        self._promise = 0.0, 0.0, 0.0  # a time, the work left then, and the seconds expected for it

    def seconds(self, now: float, done: float, left: float, compiling: bool) -> float | None:
        """`done` and `left` are estimated seconds. None means that the work has stalled."""
        if self._last and not compiling:
            self._taken += now - self._last[0]
            self._estimated += done - self._last[1]
        expected = left * self._taken / self._estimated
        if self._last is None or compiling or left <= self._promise[1] / 2:
            self._promise = now, left, expected
        self._last = now, done
        since, left_then, promised = self._promise
        if now - since < max(promised, _TRUST_SECONDS):
            return expected
        # All of it should be done by now, and not even half is, so only the recent speed counts.
        if left_then - left < left_then / 20:
            return None
        return max(expected, left * (now - since) / (left_then - left))


class Progress:
    """A bar in a terminal, one line that is rewritten in a notebook, or a few lines in a log."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._notebook = "ipykernel" in sys.modules
        self._terminal = sys.stderr.isatty() and not self._notebook
        self._bar: Any = None
        self._line = ""  # what the notebook shows
        self._started: float | None = None
        self._next = _BAR_AFTER_SECONDS if self._notebook else _FIRST_LINE_AFTER_SECONDS
        self._time_left = TimeLeft()

    def say(self, message: str) -> None:
        if self._bar is not None:
            self._bar.console.out(printable(message), highlight=False)
        elif not self._quiet:
            self._rewrite("")
            print(printable(message), file=sys.stderr, flush=True)

    def preparing(self, compiling: bool) -> None:
        self._show(0, "compiling" if compiling else "estimating the time")

    def learning(self, share_done: float) -> None:
        self._show(share_done, "learning which tilts matter")

    def update(self, done: float, left: float, cores: float, cell: str, compiling: bool) -> None:
        """`done` and `left` are estimated seconds on one core. `cell` has been playing longest."""
        seconds = self._time_left.seconds(time.monotonic(), done / cores, left / cores, compiling)
        if seconds is None:
            outlook = f"{cell} is taking longer than estimated"
        else:
            outlook = f"about {duration(max(1, round(seconds)))} left"
        self._show(done / (done + left), outlook + ", plus compiling" * compiling)

    def close(self) -> None:
        self._rewrite("")
        if self._bar is not None:
            self._bar.stop()

    def _show(self, fraction: float, outlook: str) -> None:
        if self._quiet:
            return
        if self._started is None:
            self._started = time.monotonic()
        elapsed = time.monotonic() - self._started
        if self._terminal and elapsed > _BAR_AFTER_SECONDS:
            self._draw(fraction, printable(outlook))
        elif elapsed > self._next:
            line = f"{int(100 * fraction)}% done in {duration(elapsed)}, {outlook}"
            if self._notebook:  # It may keep every update, so they get rarer as time passes.
                self._next = elapsed + max(1, elapsed / 10)
                self._rewrite(printable(line))
            else:
                self._next += min(elapsed, _MOST_SECONDS_BETWEEN_LINES)
                self.say(line)

    def _rewrite(self, line: str) -> None:
        if line or self._line:
            end = "" if line else "\r"
            print(f"\r{line:{len(self._line) or 1}}", end=end, file=sys.stderr, flush=True)
            self._line = line

    def _draw(self, fraction: float, outlook: str) -> None:
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.description}", markup=False),
                console=Console(stderr=True, force_terminal=True),
                redirect_stdout=False,
                redirect_stderr=False,
                transient=True,
                refresh_per_second=4,
            )
            self._bar.add_task("", total=1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=fraction, description=outlook)
