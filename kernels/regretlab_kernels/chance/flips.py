"""Exact flips of a biased coin, 64 at a time."""

from typing import Any

import numpy as np

from regretlab_kernels.chance.discrete import binomial
from regretlab_kernels.chance.streams import next_word
from regretlab_kernels.machine import (
    ONE_BITS,
    Column,
    Number,
    any_lane,
    bits_of,
    float_of,
    jitable,
    outlined,
    where,
)

STOCKED = 64
_LOW_HALF = np.uint64(2**32 - 1)
_NONE, _ONE, _ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)
_MOST_BY_WORDS = 192  # beyond this, one binomial draw is faster


@jitable
def _is_nonzero(word: Any) -> Any:
    return float_of((word >> 32) | (word & _LOW_HALF) | ONE_BITS) > 1


@jitable
def _next_digit(stream: Column, drawing: Any, chance: Number, heads: Any, undecided: Any) -> Any:
    digit, decided = chance >= 0.5, next_word(stream, drawing) & undecided
    return 2 * chance - digit, where(digit, heads | decided, heads), undecided ^ decided


@outlined
def word_of_flips(stream: Column, chance: Number) -> Any:
    """64 flips, as bits: 64 uniform numbers meet the chance, a binary digit at a time.

    Each digit decides half of the flips that are left, so eight are usually enough.
    """
    heads = stream[0] & _NONE
    undecided = heads | _ALL
    for _ in range(8):
        chance, heads, undecided = _next_digit(stream, True, chance, heads, undecided)
    while any_lane(_is_nonzero(undecided)):
        drawing = _is_nonzero(undecided)
        chance, heads, undecided = _next_digit(stream, drawing, chance, heads, undecided)
        chance, heads, undecided = _next_digit(stream, drawing, chance, heads, undecided)
    return heads


@jitable
def stock_flips(stream: Column, stock: Column, coin: int, chance: Number) -> None:
    """Keep a coin's next flips in a column of floats."""
    stock[coin] = float_of(word_of_flips(stream, chance))


@jitable
def stocked_flip(stock: Column, coin: int, t: int) -> Number:
    """Flip t mod STOCKED, as 0 or 1."""
    bit = (bits_of(stock[coin]) >> (t & (STOCKED - 1))) & _ONE
    return float_of((_NONE - bit) & ONE_BITS)


@jitable
def _ones(word: Any) -> int:
    count = 0
    while word:  # LLVM makes this one instruction
        word &= word - _ONE
        count += 1
    return count


@jitable
def count_heads(stream: Column, flips: int, chance: float, spare: Column, coin: int) -> float:
    """`spare` starts at 0, and holds two words for each coin: its unused flips, and how many."""
    if flips > _MOST_BY_WORDS:
        return binomial(stream, float(flips), chance)
    heads, word, held = 0, spare[2 * coin], int(np.int64(spare[2 * coin + 1]))
    while flips >= held:
        heads, flips = heads + _ones(word), flips - held
        word, held = word_of_flips(stream, chance), 64
    taken = np.uint64(flips)
    spare[2 * coin], spare[2 * coin + 1] = word >> taken, held - flips
    return float(heads + _ones(word & ((_ONE << taken) - _ONE)))
