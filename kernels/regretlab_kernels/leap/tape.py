"""An arm's tape: its rewards for the next 2⁵⁰ pulls, fixed by a key and read in any order.

The tape is a binary tree. The root holds the sum of all the rewards, and each node splits its sum
between its halves by the exact conditional law, with a random stream of its own. Only the nodes
that are read get drawn, and a node read twice gives the same answer, so a leap may look ahead
and then take a shorter step, without bias. The tilted pulls of an arm have a tape of their own,
and the true tape starts where they end.
"""

from typing import NamedTuple

from regretlab_kernels.environments.tilted import next_on_ladder, record_total, rung_of
from regretlab_kernels.jit import Column, Interval, columns, interval, jitable, outlined
from regretlab_kernels.leap.bandit import Bandit
from regretlab_kernels.random.streams import STATE_WORDS, Stream, next_word, open_stream

ROOT, _LEAF = 50, 5  # A node of height h spans 2ʰ pulls. A leaf is drawn pull by pull.
_LEAF_SIZE, _COLUMN_SIZE, _COLUMNS = 1 << _LEAF, ROOT + 1, 5
MEMORY_PER_TAPE = _COLUMNS * _COLUMN_SIZE
_FIRST_PULL, _FIRST_TOTAL, _CURSOR, _DEPTH, _LOADED_AT = range(5)


class _Path(NamedTuple):
    """The nodes last read, from the root down to height head[_DEPTH], which is 0 inside a leaf."""

    head: Column
    before: Column  # by height: the sum of the rewards before the node
    within: Column  # in it
    left: Column  # and in its first half
    leaf: Column  # the sums before each pull of the leaf, and after its last


@jitable
def _tape_at(bandit: Bandit, arm: int, pulls: float) -> int:
    """The tape that holds the arm's next reward after so many pulls."""
    return arm + len(bandit.means) if pulls < bandit.tilt.length else arm


@jitable
def _path(bandit: Bandit, tape: int) -> _Path:
    return _Path(*columns(bandit.tapes, tape * MEMORY_PER_TAPE, _COLUMN_SIZE, _COLUMNS, 0))


@jitable
def _key(bandit: Bandit, tape: int) -> Stream:
    return columns(bandit.tape_keys, tape * STATE_WORDS, STATE_WORDS, 1, 0)[0]


@jitable
def load_tape(bandit: Bandit, arm: int, pulls: float, total: float) -> None:
    """Give the arm a new tape, which continues from these totals."""
    _path(bandit, arm).head[_LOADED_AT] = pulls
    _start_tape(bandit, arm, pulls, total)
    length = bandit.tilt.length
    if pulls < length:
        last = totals_around(bandit, arm, int(length) - 1, 0)[1]
        _start_tape(bandit, arm, length, last)


@outlined
def _start_tape(bandit: Bandit, arm: int, pulls: float, total: float) -> None:
    tape = _tape_at(bandit, arm, pulls)
    for word in range(STATE_WORDS):
        _key(bandit, tape)[word] = next_word(bandit.rng, True)
    path = _path(bandit, tape)
    path.head[_FIRST_PULL], path.head[_FIRST_TOTAL] = pulls, total
    path.head[_CURSOR], path.head[_DEPTH], path.before[ROOT] = 0, ROOT, 0
    path.within[ROOT] = bandit.family.of_arm(arm).tape_root(
        bandit.rng, float(1 << ROOT), bandit.mean_after(arm, pulls)
    )


@jitable
def finish_tapes(bandit: Bandit) -> None:
    """Record the totals at the rungs that the arms have passed on their tapes, if they have any."""
    tilt = bandit.tilt
    for arm in range(len(bandit.means) if len(bandit.tapes) and tilt.rungs else 0):
        pulls = next_on_ladder(_path(bandit, arm).head[_LOADED_AT], tilt.digits)
        while pulls <= bandit.pulls[arm] and rung_of(pulls, tilt.digits) < tilt.rungs:
            record_total(tilt, arm, pulls, total_at(bandit, arm, int(pulls)))
            pulls = next_on_ladder(pulls, tilt.digits)


@jitable
def open_round(bandit: Bandit, stream: Stream, t: int, purpose: int) -> None:
    """Start a stream that depends only on the tapes, the round, and a purpose of 0 or 1."""
    open_stream(stream, _key(bandit, 0), ((2 + purpose) << ROOT) + t)  # No node has this number.


@outlined
def _move_path(bandit: Bandit, arm: int, tape: int, place: int, height: int) -> None:
    """Move the path to the node at this height that holds `place`. This overwrites `bandit.rng`."""
    path, stream = _path(bandit, tape), bandit.rng
    cursor, depth = int(path.head[_CURSOR]), int(path.head[_DEPTH])
    top = max(depth, _LEAF)
    while (place ^ cursor) >> top:
        top += 1
    for parent in range(top, max(height, _LEAF), -1):
        total, child = path.within[parent], parent - 1
        if parent < top or top == depth:  # Otherwise this node is split already.
            open_stream(stream, _key(bandit, tape), ((1 << ROOT) + place) >> parent)
            path.left[parent] = bandit.family.of_arm(arm).sample_first_half(
                stream, float(1 << parent), total
            )
        left, goes_right = path.left[parent], (place >> child) & 1
        path.before[child] = path.before[parent] + (left if goes_right else 0.0)
        path.within[child] = total - left if goes_right else left
    if height < _LEAF:
        open_stream(stream, _key(bandit, tape), ((1 << ROOT) + place) >> _LEAF)
        _fill_leaf(bandit, arm, path)
    path.head[_CURSOR], path.head[_DEPTH] = place, height if height >= _LEAF else 0


@jitable
def _fill_leaf(bandit: Bandit, arm: int, path: _Path) -> None:
    path.leaf[0], to_come = path.before[_LEAF], path.within[_LEAF]
    for pull in range(_LEAF_SIZE):
        reward = bandit.family.of_arm(arm).sample_first(
            bandit.rng, float(_LEAF_SIZE - pull), to_come
        )
        path.leaf[pull + 1], to_come = path.leaf[pull] + reward, to_come - reward


@jitable
def _whole_node(bandit: Bandit, arm: int, pulls: int, height: int) -> tuple[int, int]:
    first = int(_path(bandit, _tape_at(bandit, arm, pulls)).head[_FIRST_PULL])
    start = first + (((pulls - first) >> height) << height)
    return start, start + (1 << height)


@jitable
def node_around(bandit: Bandit, arm: int, pulls: int, height: int) -> tuple[int, int]:
    """The counts of pulls at which the node of this height that holds `pulls` starts and ends.

    A node of tilted rewards ends with the tilt at the latest.
    """
    start, end = _whole_node(bandit, arm, pulls, height)
    return start, min(end, int(bandit.tilt.length)) if pulls < bandit.tilt.length else end


@jitable
def next_height(bandit: Bandit, arm: int, pulls: int, height: int, passed: bool) -> int:
    """Walk a tape with a smaller node after a failure, and with a larger one where one starts."""
    if not passed:
        return height - 1
    return height + (height < ROOT and node_around(bandit, arm, pulls, height + 1)[0] == pulls)


@jitable
def totals_around(bandit: Bandit, arm: int, pulls: int, height: int) -> tuple[float, float]:
    """The arm's total reward at both ends of the whole node."""
    tape, mean = _tape_at(bandit, arm, pulls), bandit.mean_after(arm, pulls)
    path = _path(bandit, tape)
    place = ((pulls - int(path.head[_FIRST_PULL])) >> height) << height
    if height < path.head[_DEPTH] or (place ^ int(path.head[_CURSOR])) >> max(height, _LEAF):
        _move_path(bandit, arm, tape, place, height)
    if height < _LEAF:
        start, end = path.leaf[place % _LEAF_SIZE], path.leaf[place % _LEAF_SIZE + (1 << height)]
    else:
        start, end = path.before[height], path.before[height] + path.within[height]
    start = bandit.family.of_arm(arm).tape_total(start, float(place), mean)
    end = bandit.family.of_arm(arm).tape_total(end, float(place + (1 << height)), mean)
    return path.head[_FIRST_TOTAL] + start, path.head[_FIRST_TOTAL] + end


@outlined
def total_at(bandit: Bandit, arm: int, pulls: int) -> float:
    """The arm's total reward after this many pulls, from the largest node that starts there."""
    height = 0
    while height < ROOT and node_around(bandit, arm, pulls, height + 1)[0] == pulls:
        height += 1
    return totals_around(bandit, arm, pulls, height)[0]


@outlined
def mean_between(bandit: Bandit, arm: int, first: int, last: int, height: int) -> Interval:
    """Bounds on the arm's mean from `first` to `last` pulls, within one node of this height."""
    at_start, at_end = totals_around(bandit, arm, first, height)
    if height == 0:
        return interval(at_start / first, at_start / first)
    start, end = _whole_node(bandit, arm, first, height)
    size, gain = float(end - start), at_end - at_start
    rate = gain / size
    # Given both ends, the total has at most this variance at each of the node's counts.
    variance = bandit.family.of_arm(arm).variance(rate) * size * size / (4 * (size - 1))
    slack = bandit.family.of_arm(arm).deviation(rate, variance, bandit.log_risk * (1 + height / 80))
    early, late = at_start + rate * (first - start), at_start + rate * (last - start)
    lo = min((early - slack) / first, (late - slack) / last)
    hi = max((early + slack) / first, (late + slack) / last)
    return bandit.family.of_arm(arm).tighten(
        interval(lo, hi), (first, last), (start, end), (at_start, at_end)
    )
