"""Standard normal draws by the ziggurat of Marsaglia and Tsang (2000), for floats and Lanes.

Layers of equal area cover the density. A word's low 11 bits pick a layer and its upper 48 a point
across it, which more than 997 times in 1,000 lies under the layer above, and so under the density.
"""

import math
from typing import Any

import numpy as np

from regretlab_kernels.chance.streams import next_word, uniform
from regretlab_kernels.machine import (
    Column,
    Number,
    any_lane,
    flat,
    float_of,
    jitable,
    look_up,
    outlined,
    where,
)
from regretlab_kernels.numerics.elementary import log_of_positive

LAYERS = 2048
TAIL = 4.216370409511897  # where the tail starts, if the top layer is to end at the peak
_LAYER_BITS, _TWO_BITS = np.uint64(LAYERS - 1), np.uint64(0x400 << 52)


def _layers() -> tuple[np.ndarray, np.ndarray]:
    """Each layer's half-width and the height of its floor. The lowest stands in for the tail."""
    heights = [0.0, math.exp(-(TAIL**2) / 2)]
    area = TAIL * heights[1] + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    widths = [area / heights[1], TAIL]
    for _ in range(LAYERS - 2):
        heights.append(heights[-1] + area / widths[-1])
        widths.append(math.sqrt(-2 * math.log(heights[-1])))
    return np.array([*widths, 0.0]), np.array([*heights, 1.0])


WIDTHS, HEIGHTS = _layers()


@jitable
def normal(stream: Column) -> Number:
    return normal_from(stream, next_word(stream, True), True)


@jitable
def normal_from(stream: Column, word: Any, drawing: Any) -> Number:
    """From a word of the stream, whose bits 11 to 15 it leaves unused."""
    x, inside = _point(word)
    if any_lane(drawing & ~inside):
        return _settle(stream, word, where(drawing & ~inside, math.nan, x))
    return x


@jitable
def _point(word: Any) -> tuple[Number, Any]:
    width, width_above = look_up(flat(WIDTHS), word & _LAYER_BITS)
    x = (float_of((word >> 16 << 4) | _TWO_BITS) - (3 - 2.0**-48)) * width
    return x, abs(x) < width_above


@outlined
def _settle(stream: Column, word: Any, found: Number) -> Number:
    """Finish the lanes whose draw is still NaN."""
    x = _point(word)[0]
    while True:
        open_lanes = found != found
        floor, ceiling = look_up(flat(HEIGHTS), word & _LAYER_BITS)
        height = floor + (ceiling - floor) * uniform(stream, open_lanes)
        found = where(open_lanes & (-2 * log_of_positive(height) > x * x), x, found)
        if any_lane(open_lanes & (floor == 0)):
            found = _tail(stream, open_lanes & (floor == 0), x, found)
        if not any_lane(found != found):
            return found
        word = next_word(stream, found != found)
        x, inside = _point(word)
        found = where((found != found) & inside, x, found)
        if not any_lane(found != found):
            return found


@outlined
def _tail(stream: Column, drawing: Any, sign: Number, found: Number) -> Number:
    while any_lane(drawing):
        excess = -log_of_positive(uniform(stream, drawing)) / TAIL
        taken = drawing & (-2 * log_of_positive(uniform(stream, drawing)) > excess * excess)
        found = where(taken, where(sign < 0, -TAIL - excess, TAIL + excess), found)
        drawing = drawing & ~taken
    return found
