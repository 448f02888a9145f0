"""Random streams: xoshiro256++ (Blackman and Vigna), a column of four words with a run per lane.

A lane's stream advances only when that lane draws, so a run never depends on its neighbours.
"""

from typing import Any, TypeAlias

import numpy as np

from regretlab_kernels.machine import ONE_BITS, Column, Number, bits_of, float_of, jitable, where

STATE_WORDS = 4
Key: TypeAlias = tuple[np.uint64, ...]  # as many words

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@jitable
def mix(key: Any, number: Any) -> Any:
    """Output `number` of SplitMix64 from the state `key`. It is one-to-one in each argument."""
    z = number * _GOLDEN + key
    z = (z ^ (z >> 30)) * _MULTIPLIERS[0]
    z = (z ^ (z >> 27)) * _MULTIPLIERS[1]
    return z ^ (z >> 31)


@jitable
def open_stream(stream: Column, key: Key, number: Number) -> None:
    """Start stream `number` of the family that a key names. No two are the same."""
    counter = bits_of(number + 2.0**52)  # the low bits of this float are the number itself
    for word in range(STATE_WORDS):
        stream[word] = mix(key[word], counter)


@jitable
def next_word(stream: Column, drawing: Any) -> Any:
    a, b, c, d = stream[0], stream[1], stream[2], stream[3]
    total, mixed_c, mixed_d = a + d, c ^ a, d ^ b
    stream[0] = where(drawing, a ^ mixed_d, a)
    stream[1] = where(drawing, b ^ mixed_c, b)
    stream[2] = where(drawing, mixed_c ^ (b << 17), c)
    stream[3] = where(drawing, (mixed_d << 45) | (mixed_d >> 19), d)
    return ((total << 23) | (total >> 41)) + a


@jitable
def uniform(stream: Column, drawing: Any = True) -> Number:
    """A float strictly inside (0, 1). Lanes that are not `drawing` get one, but do not advance."""
    return uniform_from(next_word(stream, drawing))


@jitable
def uniform_from(word: Any) -> Number:
    """From the word's upper 52 bits."""
    return float_of((word >> 12) | ONE_BITS) - (1 - 2.0**-53)


@jitable
def below(stream: Column, count: Number, drawing: Any = True) -> Number:
    """A uniform whole number from 0 to count − 1, as a float."""
    return np.floor(uniform(stream, drawing) * count)
