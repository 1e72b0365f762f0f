"""The host memory of a simulated core. Arenas are pooled, because touching fresh pages costs more than a small run."""

import ctypes
from collections import defaultdict

import numpy as np

from ..jit.bitmaps import bitmap_bytes
from ..state.records import State

_SMALLEST = 1 << 18
_POOLED_BYTES = 24 << 20  # of UB, for each size
_PAGE = 4096
_POOLS: defaultdict[int, list["Arena"]] = defaultdict(list)


class Arena:
    """A core's state, its UB, and the space that instructions and checks work in."""

    def __init__(self, size: int) -> None:
        self.size = size
        parts = {"ub": size, "scratch": 2 * size, "taint": size, "partial_bits": size, "ub_defined": bitmap_bytes(size)}
        # Each part starts a little further into its page, so that they do not fight for the same cache sets.
        padded = {name: (length // _PAGE + 2) * _PAGE + 320 for name, length in parts.items()}
        self._memory = np.empty(sum(padded.values()) + _PAGE, np.uint8)
        self.state = State()
        address = -(-self._memory.ctypes.data // _PAGE) * _PAGE
        for name, length in padded.items():
            setattr(self.state, name, address)
            address += length
        self._operand = ctypes.c_int64()
        self.state.operand = ctypes.addressof(self._operand)

    @staticmethod
    def take(capacity: int) -> "Arena":
        size = max(_SMALLEST, 1 << (capacity - 1).bit_length())
        try:
            return _POOLS[size].pop()
        except IndexError:
            return Arena(size)

    def give_back(self) -> None:
        if len(_POOLS[self.size]) * self.size < _POOLED_BYTES:
            _POOLS[self.size].append(self)
