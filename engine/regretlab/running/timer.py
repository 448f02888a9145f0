"""Measuring one task's cost, from a few of its runs, some of its rounds, or easier arms."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from threading import Thread
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from regretlab.catalogue.cell import Cell, Method, Task
from regretlab.errors import RegretlabError
from regretlab.play.control import Control, Stopped
from regretlab.play.kernels import is_compiling
from regretlab.play.route import is_index, leaps_on_close_arms, leaps_on_equal_rivals, route
from regretlab.play.task import play
from regretlab.running.cost import (
    SECONDS_PER_TASK,
    TASK_MEMORY,
    Cost,
    always_steps,
    auto_hand_over,
    has_random_means,
    is_plugin,
    learning_rounds,
    memory_per_run,
    rough_cost,
    run_lengths,
    stops_by_itself,
    uses_lanes,
)
from regretlab.running.stopping import typical_samples
from regretlab.store.parts import Piece, encode

LONGEST_PLAY, LONGEST_PILOT = 1.0, 5.0  # seconds, for one call of `play` and for all of them
_TICK_SECONDS = 0.05
_LAST_SURE_ROUND, _SECONDS_PER_PLAIN_ROUND = 10**13, 5e-8
_MEANS_KEYS = ("means", "best", "gap", "gap_scale", "random", "arms")


class _Timing(NamedTuple):
    seconds: float
    rows: pa.Table | None  # None if the time ran out


@dataclass
class Timer:
    """The pilot of one task."""

    allowance: Callable[[float], float]  # These three are the pilot's.
    report: Callable[[bool], None]
    limit: float
    least_allowance: float
    spent: float = field(default=0.0, init=False)

    def cost(self, task: Task) -> Cost:
        if always_steps(task.cell):
            return self._stepping(task)
        if stops_by_itself(task.cell):
            return self._stopping(task)
        if leaps_on_close_arms(task.cell) and task.cell.hand_over_rule > 1:
            if self._stalls_at_the_limit_of_floats(task):
                return Cost(_SECONDS_PER_PLAIN_ROUND * task.horizons[-1])
            if leaps_on_equal_rivals(task.cell):
                return self._steady_leaping(task)
            return self._leaping_with_best_mean(task)
        if self._is_plugin_that_leaps_on_equal_arms(task):
            policy: Any = task.cell.policy.compiled_class(task.cell.instance)
            steady = not policy.uses_best_mean
            return self._steady_leaping(task) if steady else self._leaping_with_best_mean(task)
        if has_random_means(task.cell):
            return self._random_leaping(task)
        if not is_index(task.cell) and auto_hand_over(task.cell) < learning_rounds(task.cell):
            return self._leaping_while_learning(task)
        return self._leaping(task)

    def _allowance(self, seconds: float) -> float:
        return min(max(self.allowance(seconds), self.least_allowance), LONGEST_PLAY)

    def _stepping(self, task: Task) -> Cost:
        """Time a few runs over more and more rounds, and then many runs side by side."""
        cell, runs = task.cell, len(task.runs)
        few = _first(task, 4)
        self._compile(few)
        alike = cell.policy.plays_alike(cell.instance)  # One run then serves a whole task.
        repeats = max(1, runs / (_fitting(task) if alike else 32))
        curve = self._curve(few, repeats)
        least = sum(_extrapolated(curve, rounds, cell) for rounds in run_lengths(task))
        allowance = self._allowance(least * repeats)
        if least < allowance / 8 and not alike and (cost := self._whole(task, 32, LONGEST_PLAY)):
            return cost._replace(least=least)

        # A user's `start` may be slow, and it is called for each run.
        opening = self._time(_cut_short(few, 1)).seconds
        starts = max(16, int(allowance / opening))
        many = _first(task, min(256, _fitting(task) // 8, starts if opening > 0.01 else 256))
        ratio, (last, seconds) = len(many.runs) / len(few.runs), curve[-1]
        rounds = math.ceil(last * min(1, max(allowance, 5e-3) / (ratio * seconds)))
        start, wide = self._time(_cut_short(many, 1)), self._time(_cut_short(many, rounds))
        encoding, bytes_per_row = self._encoded(wide.rows)
        narrow = self._time(_cut_short(few, rounds)).seconds - opening
        if narrow < opening / 2:  # That is mostly noise, so scale the longer timing down.
            narrow = seconds * rounds / last
        ratio = min(max((wide.seconds - start.seconds) / narrow, 1), ratio)
        playing = least * (len(many.runs) / _fitting(task) if alike else ratio)
        recording = max(start.seconds - SECONDS_PER_TASK, 0) + encoding
        per_run = (playing + recording * len(task.horizons)) / len(many.runs)
        return Cost(max(per_run, 1e-8), least, bytes_per_row)

    def _is_plugin_that_leaps_on_equal_arms(self, task: Task) -> bool:
        """A user's index may stall there, which only a trial on two equal arms can show."""
        cell = task.cell
        means = cell.instance.means_at(cell.horizons[-1])
        if not (is_index(cell) and means and cell.hand_over_rule > 1 and cell.is_stationary):
            return False
        if (tied := _with_means(replace(cell, method="leap"), [[max(means)] * 2])) is None:
            return False
        one = _first(replace(task, cell=tied, horizons=task.horizons[-1:]), 1)
        try:
            self._compile(one)
            return self._time(one, 3 * LONGEST_PLAY).rows is not None
        except RegretlabError:  # A user's formula need not hold on means that they did not give.
            return False

    def _leaping_with_best_mean(self, task: Task) -> Cost:
        """Many arms make its early rounds slow and its later ones quick, so wait for the end."""
        self._compile(_first(task, 4))
        if cost := self._whole(task, 4, LONGEST_PILOT):
            return cost
        rounds = 2 * auto_hand_over(task.cell)
        if learning_rounds(task.cell) < 20 * rounds < math.inf:  # Leaping then adds little.
            return self._stepping(_until(task, int(min(rounds, task.horizons[-1])), "step"))
        return self._leaping(task)

    def _leaping_while_learning(self, task: Task) -> Cost:
        """On many arms, most of Thompson sampling's time goes by before it has told them apart."""
        first = _first(task, 4)
        self._compile(first)
        if cost := self._whole(task, 4, LONGEST_PILOT / 2):
            return cost
        rounds = min(learning_rounds(task.cell), task.horizons[-1])
        timed = int(min(30 * task.cell.instance.size, rounds))
        seconds = self._time(_first(_until(task, timed, "leap"), 1), LONGEST_PILOT).seconds
        per_run = 2 * seconds * rounds / timed  # The later rounds take about as long again.
        return Cost(per_run, per_run, rough_cost(task).bytes_per_row)

    def _stalls_at_the_limit_of_floats(self, task: Task) -> bool:
        """On equal arms, one pull can come to move an index by less than its bounds' width."""
        if min(task.horizons[-1], learning_rounds(task.cell)) <= _LAST_SURE_ROUND:
            return False
        one = _first(replace(task, cell=replace(task.cell, method="leap")), 1)
        self._compile(one)
        early = self._time(_cut_short(one, _LAST_SURE_ROUND), LONGEST_PLAY)
        if early.rows is None:
            return False
        whole = self._time(_cut_short(one, task.horizons[-1]), LONGEST_PLAY + 10 * early.seconds)
        return whole.rows is None and whole.seconds > 5 * early.seconds

    def _steady_leaping(self, task: Task) -> Cost:
        """The cost of these leaps grows as a power of ln T until the arms are apart."""
        cell, first = task.cell, _first(task, 8 if uses_lanes(task.cell) else 1)
        self._compile(first)
        if cost := self._whole(task, len(first.runs), LONGEST_PLAY):
            return cost
        rounds = min(task.horizons[-1], 10_000 * cell.instance.size)
        one = _first(replace(task, cell=replace(cell, method="leap")), 1)
        seconds = self._time(_cut_short(one, rounds), LONGEST_PILOT).seconds
        apart = max(30 * learning_rounds(cell), rounds)
        lengths = np.minimum(run_lengths(task), apart)
        per_run = seconds * float(np.sum((np.log(lengths) / math.log(rounds)) ** 5))
        return Cost(per_run, per_run, rough_cost(task).bytes_per_row)

    def _leaping(self, task: Task) -> Cost:
        """Play the first runs to the end, since nothing else shows whether their leaps stall."""
        first = _first(task, 8 if uses_lanes(task.cell) else 1)
        count, scaled, limit = len(first.runs), None, LONGEST_PLAY
        self._compile(first)
        looks_long = rough_cost(first).seconds(count) > limit
        if looks_long and (scaled := self._from_easier(task)) and scaled.seconds(count) > limit:
            limit = self._allowance(scaled.seconds(len(task.runs)))
        before = self.spent
        if cost := self._whole(task, count, limit):
            return cost
        unfinished = self.spent - before
        scaled = scaled if looks_long else self._from_easier(task)
        if scaled and scaled.seconds(count) > unfinished / 3:
            return scaled.times(max(1, unfinished / scaled.seconds(count)))
        curve = self._curve(first, len(task.runs) / count)
        lengths = np.minimum(run_lengths(task), typical_samples(task.cell)[0]).astype(int)
        seconds = sum(_extrapolated(curve, rounds, task.cell) for rounds in lengths.tolist())
        per_run = max(seconds, unfinished) / count
        rows = self._time(_cut_short(first, curve[-1][0] // 16 + 1)).rows
        return Cost(per_run, per_run, self._encoded(rows)[1])

    def _stopping(self, task: Task) -> Cost:
        """Play some runs until they stop. If that is slow, time rounds and predict their number.

        Random means need the prediction too, since the few smallest gaps take most of the time.
        """
        cell, first, means = task.cell, _first(task, 8), None
        self._compile(first)
        if cell.instance.means_at(cell.horizons[-1]) is None:
            means = self._drawn_means(task)
        elif cost := self._whole(task, 16, LONGEST_PLAY):
            return cost
        samples = sum(np.minimum(typical_samples(cell, means), cap) for cap in run_lengths(task))
        rounds = cell.instance.size
        while True:
            rounds = min(4 * rounds, task.horizons[-1])
            seconds, rows = self._time(_cut_short(first, rounds), LONGEST_PLAY)
            played = rounds if rows is None else max(rows["samples"].to_pylist())
            if seconds > 0.02 or played < rounds or rounds == task.horizons[-1]:
                break
        group = max(seconds - SECONDS_PER_TASK, seconds / 4) / played * np.asarray(samples)
        per_run = float(group.mean()) / len(first.runs)
        slowest = float(group.max()) if means is not None else 0.0
        return Cost(per_run, float(np.median(group)), rough_cost(task).bytes_per_row, slowest)

    def _drawn_means(self, task: Task) -> np.ndarray:
        """The random means of the task's first runs, shaped (run, arm)."""
        drawn = _cut_short(replace(task, cell=replace(task.cell, per_arm=True)), 1)
        drawn = _first(drawn, _fitting(drawn))
        self._compile(drawn)
        rows = self._time(drawn).rows
        assert rows is not None
        return rows["means"].combine_chunks().values.to_numpy().reshape(len(rows), -1)

    def _from_easier(self, task: Task) -> Cost | None:
        """Estimate leaps that are too slow to watch from those on a few arms with wider gaps.

        Measured in rounds of learning, both instances are about equally hard. So on both, a whole
        run costs about the same multiple of stepping through those rounds.
        """
        cell, horizon = task.cell, task.horizons[-1]
        hand_over, means = learning_rounds(cell), cell.instance.means_at(horizon)
        if means is None or not 0 < hand_over < math.inf or cell.tuned:
            return None
        easier = _with_means(cell, _widened(means, 0.15 * cell.instance.scale))
        if easier is None or not 0 < (early := learning_rounds(easier)) < hand_over / 2:
            return None
        if (rounds := int(horizon * early / hand_over)) < 100:
            return None
        sample = _first(_until(replace(task, cell=easier), rounds), 16)
        stepping = self._stepping(_until(task, int(hand_over), "step"))
        try:
            self._compile(sample)
            unit = self._time(_until(sample, int(early), "step")).seconds
            whole = self._time(sample, LONGEST_PLAY)
        except RegretlabError:  # A user's formula need not hold on means that they did not give.
            return None
        return None if whole.rows is None else stepping.times(whole.seconds / unit)

    def _random_leaping(self, task: Task) -> Cost:
        """Look at the means that the runs draw, since the few smallest gaps take most of the time.

        A run's leaps take a time in proportion to 1/gap², up to that of a run with no gap at all.
        """
        cell, runs = task.cell, len(task.runs)
        means = self._drawn_means(task)
        gaps = np.maximum(np.diff(np.partition(means, -2)[:, -2:])[:, 0], 1e-100)
        order = np.argsort(gaps)
        median = order[len(order) // 2]

        def on(means: Sequence[float], method: Method, count: int) -> Cost:
            fixed = _with_means(replace(cell, method=method), [means])
            assert fixed is not None
            return self._leaping(_first(replace(task, cell=fixed), count))

        typical = on(means[median].tolist(), cell.method, 16)
        gap = min(0.05 * cell.instance.scale, float(gaps[median]) / 4)
        # Among more runs than were drawn, the smallest gaps are smaller in proportion.
        weight = runs / len(gaps)
        close = gaps[gaps < gaps[median] / 2]
        extra, slowest = 0.0, 0.0
        if len(close):
            # One run's variance may be far from typical, so take each rank's median mean.
            closest = np.median(np.sort(means[order[: len(close)]]), axis=0)[::-1].tolist()
            closest[1] = closest[0]
            reference = _with_means(cell, _widened(closest, gap))
            tied = _with_means(replace(cell, method="leap"), [closest])
            assert reference is not None and tied is not None
            at_gap = on(reference.instance.means_at(1) or (), "leap", 4).per_run
            rounds, taken = self._curve(_first(replace(task, cell=tied), 1), repeats=0)[-1]
            if taken < 0.01:  # The first rounds are slower than the rest.
                rounds = min(int(rounds * 0.01 / taken), task.horizons[-1])
                taken = self._time(_cut_short(_first(replace(task, cell=tied), 1), rounds)).seconds
            most = taken * task.horizons[-1] / rounds
            seconds = np.minimum(at_gap * (gap / close) ** 2, most)
            unseen = close.min() * np.arange(1, min(weight, 1e6)) / min(weight, 1e6)
            rarer = np.minimum(at_gap * (gap / unseen) ** 2, most)
            extra = float(weight * seconds.sum() + rarer.sum())
            slowest = float(rarer.max(initial=seconds.max()))
        # Drawn means never repeat, and nor do the gaps and regrets that follow from them.
        bytes_per_row = typical.bytes_per_row + 16 + 8 * cell.instance.size * cell.per_arm
        return Cost(typical.per_run + extra / runs, typical.least, bytes_per_row, slowest)

    def _whole(self, task: Task, count: int, limit: float) -> Cost | None:
        """Play ever more of the first runs to the end. Return None if the fewest take too long."""
        cost, before, most = None, self.spent, min(len(task.runs), _fitting(task))
        while True:
            first = _first(task, min(count, most))
            seconds, rows = self._time(first, limit)
            if rows is None:
                return cost
            count = len(first.runs)
            encoding, bytes_per_row = self._encoded(rows)
            playing = max(seconds - SECONDS_PER_TASK, seconds / 4)
            per_run = (playing + encoding) / count
            cost = Cost(per_run, cost.least if cost else playing, bytes_per_row)
            if seconds > 10 * SECONDS_PER_TASK:
                cost = cost._replace(first_rows=rows)
            left = self._allowance(cost.seconds(len(task.runs))) - (self.spent - before)
            more = int(min(left / per_run, 16 * count, most))
            if more < 2 * count:
                return cost
            count = more // 8 * 8 or more

    def _curve(self, task: Task, repeats: float) -> list[tuple[int, float]]:
        """The seconds that the task takes to reach each of some rounds, without its start-up.

        The rounds grow until the allowance for `repeats` such tasks would be spent.
        """
        cell, horizon, before = task.cell, task.horizons[-1], self.spent
        start = self._time(_cut_short(task, 1)).seconds
        reliable = max(start, 0.01 if is_plugin(cell) else 5e-4)
        curve: list[tuple[int, float]] = []
        rounds = min(horizon, 4 if is_plugin(cell) else max(4, 512 // cell.instance.size))
        while True:
            seconds, rows = self._time(_cut_short(task, rounds), 2 * LONGEST_PLAY)
            if is_plugin(cell) and reliable < seconds < LONGEST_PLAY / 4:
                # Noise must not be taken for rounds that get slower.
                seconds = min(seconds, self._time(_cut_short(task, rounds)).seconds)
            seconds = max(seconds - start, seconds / 20)
            curve.append((rounds, seconds))
            if rounds == horizon or rows is None:
                return curve
            allowance = self._allowance(_extrapolated(curve, horizon, cell) * repeats)
            following = min(horizon, rounds * (4 if 16 * seconds > reliable else 16))
            ahead = self.spent - before + _extrapolated(curve, following, cell)
            if seconds > reliable and len(curve) > 1 and ahead > allowance:
                return curve
            rounds = following

    def _compile(self, task: Task) -> None:
        """Have the task's kernels compiled or loaded, so that no timing includes that."""
        method, spent = route(task.cell).method, self.spent
        short = _cut_short(_first(task, 4), 1)
        self._time(short)
        if method == "step, then leap":
            self._time(replace(short, cell=replace(short.cell, method="leap")))
        self.spent = spent

    def _encoded(self, rows: pa.Table | None) -> tuple[float, float]:
        """The seconds that encoding these rows takes and the bytes of each, without the file's."""
        assert rows is not None
        pieces, started = [Piece("", ("", ""), range(len(rows)), (1,))], time.thread_time()
        size = len(encode(pieces, [rows]))
        middle = time.thread_time()
        empty = len(encode(pieces, [rows.slice(0, 1)]))
        ended = time.thread_time()
        self.spent += ended - started
        return max(2 * middle - started - ended, 0), (size - empty) / max(len(rows) - 1, 1)

    def _time(self, task: Task, limit: float = math.inf) -> _Timing:
        """Play on another thread, so that this one can stop it and can hear Ctrl-C."""
        control, outcome = Control(), Future[_Timing]()

        def timed() -> None:
            started = time.thread_time()
            try:
                rows: pa.Table | None = play(task, control)
            except Stopped:
                rows = None
            except BaseException as error:
                return outcome.set_exception(error)
            return outcome.set_result(_Timing(time.thread_time() - started, rows))

        deadline, waited = time.monotonic() + limit, 0.0
        try:
            Thread(target=timed, name="regretlab", daemon=True).start()
            while not wait([outcome], min(limit, _TICK_SECONDS)).done:
                self.report(is_compiling())
                if time.monotonic() > deadline:
                    control.stop()
                waited += 0 if is_compiling() else _TICK_SECONDS
                if waited > max(self.limit, LONGEST_PILOT):
                    raise RegretlabError(
                        f"{task.cell} did not finish its first rounds within --max-hours; "
                        "look for a loop that never ends"
                    )
        finally:
            control.stop()
        self.spent += outcome.result().seconds
        return outcome.result()


def _extrapolated(curve: Sequence[tuple[int, float]], rounds: int, cell: Cell) -> float:
    """The seconds to reach a round, from the last two points of the curve that lead up to it."""
    known = curve[: bisect_left(curve, (rounds, 0)) + 1]
    last, seconds = known[-1]
    ratio = rounds / last
    if len(known) < 2 or ratio <= 1 or last < 2 * known[-2][0]:
        return seconds * ratio
    earlier, before = known[-2]
    power = math.log(seconds / before) / math.log(last / earlier)
    if not always_steps(cell) and power < 0.3:  # Settled leaps cost the same for each factor in T.
        return seconds + max(seconds - before, 0) * math.log(ratio) / math.log(last / earlier)
    if not always_steps(cell) and power < 0.7:
        return seconds * math.sqrt(ratio)
    # Rounds can get slower with the history. An index keeps none, but its first pulls are quick.
    if always_steps(cell) and is_plugin(cell) and not is_index(cell) and power > 1.35:
        if power > 2.5:
            return seconds * ratio**3
        slope = (seconds / last - before / earlier) / (last - earlier)
        return rounds * (seconds / last + slope * (rounds - last))
    # The first rounds are often slower, since every arm is still in the running.
    rate = min(max((seconds - before) / (last - earlier), seconds / last / 8), seconds / last)
    return seconds + rate * (rounds - last)


class _CutShort(Cell):
    """A cell that can stop early, and is still tuned to its last horizon."""

    tuned = False


def _cut_short(task: Task, rounds: int) -> Task:
    """The first rounds of the task's longest runs, exactly as they will be played."""
    horizons = tuple(sorted({rounds, task.horizons[-1]}))
    cell = replace(_CutShort(**vars(task.cell)), horizons=horizons)
    return replace(task, cell=cell, horizons=(rounds,))


def _until(task: Task, horizon: int, method: Method | None = None) -> Task:
    cell = replace(task.cell, horizons=(horizon,), method=method or task.cell.method)
    return replace(task, cell=cell, horizons=(horizon,))


def _first(task: Task, runs: int) -> Task:
    """Its first runs. One or two that step would need a kernel of their own, so none are left."""
    if uses_lanes(task.cell):
        runs = max(runs, 4) + (2 if len(task.runs) - max(runs, 4) < 3 else 0)
    return replace(task, runs=task.runs[: max(runs, 1)])


def _fitting(task: Task) -> int:
    return max(1, TASK_MEMORY // memory_per_run(task))


def _widened(means: Sequence[float], gap: float) -> list[list[float]]:
    """Two ways to put the five best means at least `gap` apart from the best one."""
    best, *rivals = sorted(means, reverse=True)[:5]
    lowered = [best, *(min(mean, best - gap) for mean in rivals)]
    return [lowered, [max(best, rivals[0] + gap), *rivals]]


def _with_means(cell: Cell, choices: Sequence[Sequence[float]]) -> Cell | None:
    """The cell with the first of these lists of means that its reward family accepts."""
    kept: dict[str, Any] = {name: value for name, value in cell.instance if name not in _MEANS_KEYS}
    for means in choices:
        try:
            instance = cell.instance.model_validate(kept | {"means": means})
            return replace(cell, instance=instance, hand_over=None)
        except ValidationError:
            continue
    return None
