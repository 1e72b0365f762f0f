"""Bitmaps over raw memory, addressed by ranges of bits. Each needs one spare word at its end."""

from .formulas import formula
from .memory import leading_zeros, likely, set_word, trailing_zeros, word_at
from .routine import inlined, routine


@formula
def bitmap_size(bits: int) -> int:
    return (bits // 64 + 2) * 8


@inlined
def bit_at(bitmap: int, position: int) -> int:
    return (word_at(bitmap, position >> 6) >> (position & 63)) & 1


@inlined
def few_bits(bitmap: int, start: int, count: int) -> int:
    """Up to 63 bits that lie in one word."""
    return word_at(bitmap, start >> 6) >> (start & 63) & ~(-1 << count)


@inlined
def set_few_bits(bitmap: int, start: int, count: int) -> None:
    set_word(bitmap, start >> 6, word_at(bitmap, start >> 6) | ~(-1 << count) << (start & 63))


@inlined
def clear_bit(bitmap: int, position: int) -> None:
    set_word(bitmap, position >> 6, word_at(bitmap, position >> 6) & ~(1 << (position & 63)))


@inlined
def last_set_bit(bitmap: int, position: int) -> int:
    """At or before `position`. There must be one."""
    index = position >> 6
    word = word_at(bitmap, index) & ~(-2 << (position & 63))
    while word == 0:
        index -= 1
        word = word_at(bitmap, index)
    return (index << 6) + 63 - leading_zeros(word)


@routine
def fill_bits(bitmap: int, start: int, end: int, value: int) -> None:
    if start >= end:
        return
    first, last, ones = start >> 6, end >> 6, -value
    head, tail = -1 << (start & 63), ~(-1 << (end & 63))
    if first == last:
        head &= tail
    else:
        for index in range(first + 1, last):
            set_word(bitmap, index, ones)
        set_word(bitmap, last, word_at(bitmap, last) & ~tail | ones & tail)
    set_word(bitmap, first, word_at(bitmap, first) & ~head | ones & head)


@routine
def find_bit(bitmap: int, start: int, end: int, value: int) -> int:
    """The first position in [start, end) that holds `value`, or `end`."""
    if start >= end:
        return end
    flip, index, last = value - 1, start >> 6, (end - 1) >> 6
    word = (word_at(bitmap, index) ^ flip) & (-1 << (start & 63))
    while word == 0:
        index += 1
        while index + 8 <= last:  # LLVM makes one vector test of this
            merged = 0
            for step in range(8):
                merged |= word_at(bitmap, index + step) ^ flip
            if merged:
                break
            index += 8
        if index > last:
            return end
        word = word_at(bitmap, index) ^ flip
    return min(end, (index << 6) + trailing_zeros(word))


@inlined
def end_of_like_bits(bitmap: int, start: int, end: int) -> int:
    """The first position in [start, end) whose bit differs from that at `start`, or `end`."""
    word = word_at(bitmap, start >> 6) >> (start & 63)
    if likely((start ^ (end - 1)) >> 6 == 0):
        return min(end, start + trailing_zeros(word ^ -(word & 1)))
    return find_bit(bitmap, start, end, 1 - (word & 1))


@inlined
def set_bits(bitmap: int, start: int, end: int) -> None:
    """`fill_bits` with ones, without a call where they are few."""
    if likely((start & 63) + end - start < 64 + (end - start < 64)):
        set_few_bits(bitmap, start, end - start)
    else:
        fill_bits(bitmap, start, end, 1)
