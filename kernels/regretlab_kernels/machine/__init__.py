"""All that knows about LLVM and Numba's insides. The author of a policy only imports from it."""

from regretlab_kernels.machine.bounds import (
    Interval,
    Maybe,
    clipped,
    interval,
    lift,
    maybe,
    on_intervals,
    on_numbers,
)
from regretlab_kernels.machine.columns import Column, columns, flat, in_lane, look_up, read_afresh
from regretlab_kernels.machine.compiling import (
    alternative,
    cached_kernel,
    interpreted,
    jitable,
    meaning_of,
    outlined,
)
from regretlab_kernels.machine.lanes import (
    WIDTH,
    Number,
    any_lane,
    bits_of,
    first_lane,
    float_of,
    foreseen,
    has_lanes,
    lane_numbers,
    polynomial,
    where,
)
from regretlab_kernels.machine.memo import Memo, memo_over
from regretlab_kernels.machine.pipelines import KernelCompiler

__all__ = [
    "WIDTH",
    "Column",
    "Interval",
    "KernelCompiler",
    "Maybe",
    "Memo",
    "Number",
    "alternative",
    "any_lane",
    "bits_of",
    "cached_kernel",
    "clipped",
    "columns",
    "first_lane",
    "flat",
    "float_of",
    "foreseen",
    "has_lanes",
    "in_lane",
    "interpreted",
    "interval",
    "jitable",
    "lane_numbers",
    "lift",
    "look_up",
    "maybe",
    "meaning_of",
    "memo_over",
    "on_intervals",
    "on_numbers",
    "outlined",
    "polynomial",
    "read_afresh",
    "where",
]
