"""A region's contents as Python sees them. No check notices."""

import ctypes
from typing import Any

import numpy as np

from .origins import FIRST_LOSSY, FIRST_UNDEFINED
from .regions import Region


def array_at(address: Any, element: Any, count: int) -> np.ndarray:
    """A view of `count` values of a ctypes type."""
    memory: Any = (element * count).from_address(address)
    return np.frombuffer(memory, element)


def bytes_at(address: int, length: int) -> np.ndarray:
    return array_at(address, ctypes.c_uint8, length).copy()


def undefined_elements(region: Region, start: int, count: int, itemsize: int) -> np.ndarray:
    """Which of `count` elements from the address `start` hold an undefined byte."""
    shadow = region.shadow
    if not shadow.clean or not count:
        return np.zeros(count, bool)
    first, length = start - shadow.start, count * itemsize
    bits = np.unpackbits(bytes_at(shadow.clean + first // 8, (first % 8 + length + 7) // 8), bitorder="little")
    is_defined = bits[first % 8 :][:length].view(bool)
    if shadow.marks:
        marks = bytes_at(shadow.marks + first, length)
        is_defined |= (marks >= FIRST_LOSSY) & (marks < FIRST_UNDEFINED)
    return is_defined.reshape(count, itemsize).min(axis=1) == 0
