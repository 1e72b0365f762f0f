"""Reads, writes and flows of instructions that compute on NumPy arrays.

`Lanes` carries each element's mark beside its value, so a formula states where its result comes from by being run.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from ..checks.problems import halt
from ..checks.shadows import merge_marks, put_marks
from ..state.handles import LONGEST
from ..target.dtypes import NUMPY_DTYPES
from . import flow, memory


class Lanes(NDArrayOperatorsMixin):
    """An array, and a mark for each element unless all are clean. Operators and NumPy's ufuncs take it."""

    __slots__ = ("marks", "values")

    def __init__(self, values: Any, marks: np.ndarray | None = None) -> None:
        self.values, self.marks = np.asarray(values), marks

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "Lanes":
        return lane_by_lane(ufunc, *inputs) if method == "__call__" and not options else NotImplemented

    def reduced(self, combine: np.ufunc, axis: int) -> "Lanes":
        """The axis stays, with a length of 1."""
        marks = None if self.marks is None else self.marks.max(axis, keepdims=True)
        return Lanes(combine.reduce(self.values, axis, keepdims=True), marks)

    def running_sums(self, axis: int) -> "Lanes":
        return Lanes(self.values.cumsum(axis), None if self.marks is None else np.maximum.accumulate(self.marks, axis))

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> "Lanes":
        """By a function that only picks and places elements, and fills with zeros."""
        return Lanes(move(self.values), None if self.marks is None else np.asarray(move(self.marks)))

    def __getitem__(self, index: Any) -> "Lanes":
        return self.moved(lambda array: array[index])

    def reshape(self, *shape: int) -> "Lanes":
        return self.moved(lambda array: array.reshape(shape))

    def spread(self, *shape: int) -> "Lanes":
        return self.moved(lambda array: np.broadcast_to(array, shape))

    def astype(self, dtype: DTypeLike) -> "Lanes":
        return Lanes(self.values.astype(dtype, copy=False), self.marks)


def _values(operand: Any) -> Any:
    return operand.values if isinstance(operand, Lanes) else operand


def _marks(operand: Any) -> Any:
    return operand.marks if isinstance(operand, Lanes) else None


def _marks_or_clean(operand: Any) -> np.ndarray:
    return np.zeros(np.shape(_values(operand)), np.uint8) if _marks(operand) is None else operand.marks


def lane_by_lane(formula: Callable[..., Any], *operands: Any) -> Lanes:
    """Each element from the same element of every operand, as they broadcast."""
    result = Lanes(formula(*map(_values, operands)))
    for marks in map(_marks, operands):
        if marks is not None:
            result.marks = np.asarray(np.maximum(_marks_or_clean(result), marks))
    return result


def chosen(condition: Lanes, if_true: Any, if_false: Any) -> Lanes:
    """The element that is not chosen may be undefined."""
    result = Lanes(np.where(condition.values, _values(if_true), _values(if_false)))
    if any(_marks(it) is not None for it in (condition, if_true, if_false)):
        marks = np.where(condition.values, _marks_or_clean(if_true), _marks_or_clean(if_false))
        result.marks = np.maximum(marks, _marks_or_clean(condition))
    return result


def joined(parts: Sequence[Lanes], axis: int) -> Lanes:
    are_clean = all(part.marks is None for part in parts)
    marks = None if are_clean else np.concatenate([_marks_or_clean(part) for part in parts], axis)
    return Lanes(np.concatenate([part.values for part in parts], axis), marks)


class Place:
    """A tensor, as Python code hands it to the machine's routines."""

    __slots__ = ("address", "code", "core", "region")

    def __init__(self, core: int, region: int, address: int, code: int) -> None:
        self.core, self.region, self.address, self.code = core, region, address, code

    @property
    def words(self) -> tuple[int, ...]:
        return self.core, self.region, self.address, self.code, 0, 0

    @property
    def dtype(self) -> np.dtype:
        return NUMPY_DTYPES[self.code]

    @property
    def _shift(self) -> int:
        return self.dtype.itemsize.bit_length() - 1

    def _access(self, access: Any, count: int) -> None:
        """An access that leaves the UB has been reported, and ends the launch."""
        if access.call(*self.words, min(count, LONGEST))[0] < count:
            halt.call(self.core)

    def read(self, count: int) -> Lanes:
        self._access(memory.read, count)
        length, marks = count * self.dtype.itemsize, None
        if flow.influence_of.call(*self.words, count)[0]:
            marks = np.zeros(count, np.uint8)
            merge_marks.call(
                self.core, self.region, self.address, self.address + length, self._shift, marks.ctypes.data
            )
        return Lanes(np.frombuffer(ctypes.string_at(self.address, length), self.dtype), marks)

    def write(self, count: int) -> None:
        self._access(memory.write, count)

    def put(self, lanes: Lanes) -> None:
        """Into elements that have been written. To an explanation they come from all that the instruction has read."""
        values = np.ascontiguousarray(lanes.values, self.dtype)
        flow.made.call(*self.words, values.size)
        if lanes.marks is not None:
            marks = np.ascontiguousarray(lanes.marks)
            put_marks.call(self.core, self.region, self.address, values.size, self._shift, marks.ctypes.data)
        ctypes.memmove(self.address, values.ctypes.data, values.nbytes)
