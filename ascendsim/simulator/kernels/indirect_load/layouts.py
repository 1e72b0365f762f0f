"""Layout classes, from shapes and strides in elements."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Layout(NamedTuple):
    """`kind` is dense, zero_stride or strided. A dimension of extent 1 has the stride that a dense one would."""

    kind: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def span(self) -> int:
        """The elements from the first to the last."""
        return 1 + sum((extent - 1) * stride for extent, stride in zip(self.shape, self.strides, strict=True))

    def steps_like(self, other: "Layout") -> bool:
        """Whether each coordinate has the same offset in both."""
        dimensions = zip(self.shape, self.strides, other.strides, strict=True)
        return all(mine == theirs for extent, mine, theirs in dimensions if extent > 1)

    def packed(self, axis: int) -> "Layout":
        """The dimensions from `axis` on as the UB holds them: without gaps, and a broadcast one just once."""
        kept = self.strides[axis:]
        shape = tuple(extent if stride else 1 for extent, stride in zip(self.shape[axis:], kept, strict=True))
        strides = tuple(new if old else 0 for new, old in zip(dense(shape).strides, kept, strict=True))
        return Layout("zero_stride" if 0 in strides else "dense", shape, strides)


def dense(shape: tuple[int, ...], dynamic: bool = False) -> Layout:
    strides = tuple(math.prod(shape[dimension + 1 :]) for dimension in range(len(shape)))
    return Layout("strided" if dynamic else "dense", shape, strides)


def classify(name: str, array: np.ndarray, shape: tuple[int, ...], dynamic: bool) -> Layout:
    """The layout of `array` once it is broadcast to `shape`, which is folded into its strides."""
    own = (0,) * (len(shape) - array.ndim) + tuple(
        stride if extent > 1 else 0 for extent, stride in zip(array.shape, array.strides, strict=True)
    )
    span, gap, fault = 1, False, None
    strides: list[int] = []
    for extent, stride_bytes in zip(shape[::-1], own[::-1], strict=True):
        stride, rest = divmod(stride_bytes, array.itemsize) if extent > 1 else (span, 0)
        if rest or stride < 0:
            fault = fault or "a stride is negative, or no whole number of elements"
        elif 0 < stride < span:
            fault = fault or "it is transposed, or overlaps itself"
        gap |= stride > span
        span += (extent - 1) * stride
        strides.insert(0, stride)
    if gap and 0 in strides:
        fault = fault or "it is broadcast and also has gaps"
    if fault:
        raise ValueError(
            f"{name} has an unsupported layout, shape {shape} with strides of {own} bytes: {fault}. "
            "Pass a contiguous copy"
        )
    return Layout("strided" if gap or dynamic else "zero_stride" if 0 in strides else "dense", shape, tuple(strides))


def merged(shape: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """The fewest (extent, stride) pairs that walk the same offsets, innermost first."""
    dimensions: list[tuple[int, int]] = []
    for extent, stride in zip(shape[::-1], strides[::-1], strict=True):
        if dimensions and stride == dimensions[-1][0] * dimensions[-1][1]:
            dimensions[-1] = extent * dimensions[-1][0], dimensions[-1][1]
        elif extent > 1:
            dimensions.append((extent, stride))
    return dimensions or [(1, 1)]
