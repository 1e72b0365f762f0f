"""The host's steps around the kernels: from an output to global memory, and from there to the caller's arguments.

A view keeps the address of what it shows, whatever its shape, strides and dtype. So both are found by address.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ...explanations import Element
from ..runtime.recorder import Readback


class Source(NamedTuple):
    """An element of an argument, and the byte of it at which something starts."""

    element: Element
    dtype: np.dtype
    byte: int


def address_of(array: np.ndarray, position: int) -> int:
    index = np.unravel_index(position, array.shape)
    return array.ctypes.data + sum(int(at) * stride for at, stride in zip(index, array.strides, strict=True))


def _index_at(array: np.ndarray, address: int) -> tuple[tuple[int, ...], int] | None:
    """The index of an element that holds this address, and which byte of it that is."""
    low, high = byte_bounds(array)
    if not (array.size and low <= address < high):
        return None
    axes = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))

    def solve(rest: int, depth: int) -> tuple[dict[int, int], int] | None:
        """Strides may overlap, so the greatest step along an axis is not always the right one."""
        if depth == len(axes):
            return ({}, rest) if rest < array.itemsize else None
        axis = axes[depth]
        stride, last = abs(array.strides[axis]), array.shape[axis] - 1
        reach = sum(abs(array.strides[it]) * (array.shape[it] - 1) for it in axes[depth + 1 :]) + array.itemsize
        for steps in range(min(last, rest // stride) if stride else 0, -1, -1):
            if rest - steps * stride >= reach:
                break
            if found := solve(rest - steps * stride, depth + 1):
                return found[0] | {axis: last - steps if array.strides[axis] < 0 else steps}, found[1]
        return None

    found = solve(address - low, 0)
    return found and (tuple(found[0][axis] for axis in range(array.ndim)), found[1])


def _holds_the_same(first: np.ndarray, second: np.ndarray) -> bool:
    return first.nbytes == second.nbytes and first.tobytes() == second.tobytes()


class Arguments:
    """The caller's arrays by name. Without any, each array that the host gave the device counts as one."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self._is_copy: dict[tuple[str, int], bool] = {}

    def source(self, name: str, given: np.ndarray, position: int, byte: int) -> Source | None:
        """Where a byte of an element of `given`, which the device knows by `name`, lies among the arguments."""
        arrays = self._arrays or {name: given}
        if name in arrays and self._is_whole(name, given, arrays[name]):
            position, byte = divmod(position * given.itemsize + byte, arrays[name].itemsize)
            index = tuple(map(int, np.unravel_index(position, arrays[name].shape)))
            return Source(Element(name, index), arrays[name].dtype, byte)
        address = address_of(given, position) + byte
        for key in sorted(arrays, key=lambda key: key != name):
            if found := _index_at(arrays[key], address):
                return Source(Element(key, found[0]), arrays[key].dtype, found[1])
        return None

    def _is_whole(self, name: str, given: np.ndarray, argument: np.ndarray) -> bool:
        """Whether `given` is the argument of its name, or a copy of it."""
        key = name, id(given)
        if key not in self._is_copy:
            is_view = given is not argument and np.may_share_memory(given, argument)
            self._is_copy[key] = given is argument or (not is_view and _holds_the_same(given, argument))
        return self._is_copy[key]


def readback_of(output: np.ndarray, readbacks: Sequence[Readback]) -> tuple[Readback, int, Sequence[int]] | None:
    """The array from the device that an output shows or copies, with the output's byte offset and strides in it."""
    for readback in reversed(readbacks):
        if np.may_share_memory(output, readback.array):
            return readback, output.ctypes.data - readback.array.ctypes.data, output.strides
    copied = {it.place: it for it in readbacks if _holds_the_same(output, it.array)}
    if len(copied) != 1:
        return None
    return copied.popitem()[1], 0, np.empty(output.shape, output.dtype).strides
