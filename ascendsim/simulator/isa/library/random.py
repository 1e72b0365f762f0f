"""Philox 4x32, the counter-based generator of Salmon, Moraes, Dror and Shaw."""

import numpy as np

from ...access.arrays import Lanes
from ...target.dtypes import FLOAT32, INT32, UINT32, code_set
from ..rules import Dtypes
from .calls import Call, Shape, library
from .operands import Local

_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_WORDS, _BITS, _LOW = 4, 32, 2**32 - 1
_FRACTION_BITS = np.finfo(np.float32).nmant


def _philox(key: Shape, counter: Shape, steps: np.ndarray, rounds: int) -> np.ndarray:
    """Four words for each of the uint64 steps past the counter."""
    words, carry = [], steps
    for word in counter:
        total = carry + (word & _LOW)
        words.append(total & _LOW)
        carry = total >> _BITS
    for number in range(rounds):
        first, second = ((word + number * step) & _LOW for word, step in zip(key, _KEY_STEPS, strict=True))
        low, high = words[0] * _MULTIPLIERS[0], words[2] * _MULTIPLIERS[1]
        words = [high >> _BITS ^ words[1] ^ first, high & _LOW, low >> _BITS ^ words[3] ^ second, low & _LOW]
    return np.stack(words, axis=-1).astype(np.uint32)


@library("PhiloxRandom", Dtypes(0, code_set(UINT32, INT32, FLOAT32)))
def philox_random(call: Call, dst: Local, key: Shape, counter: Shape, shape: Shape, rounds: int = 7) -> None:
    """Random words, or floats in [0, 1), from a key of two words and a counter of four, the lowest first.

    The rows of dst are packed. The shape's pitch is how far apart they are in the generator's sequence.
    """
    rows, columns, pitch = call.rows_of(shape)
    call.require(len(key) == len(_KEY_STEPS) and len(counter) == _WORDS, "takes a key of 2 words and a counter of 4")
    call.require(rounds in (7, 10), f"takes 7 or 10 rounds, not {rounds}")
    is_regular = rows == 1 or (columns % _WORDS == pitch % _WORDS == 0 and columns <= pitch <= _LOW)
    call.require(is_regular, f"needs column <= stride, both multiples of {_WORDS}, not {columns} and {pitch}")
    dst.claim(rows, columns)
    starts = np.arange(rows, dtype=np.uint64)[:, None] * (pitch // _WORDS)
    words = _philox(key, counter, starts + np.arange(-(-columns // _WORDS), dtype=np.uint64), rounds)
    words = words.reshape(rows, -1)[:, :columns]
    dst.store(Lanes(words % 2**_FRACTION_BITS / 2**_FRACTION_BITS if dst.code == FLOAT32 else words))
