"""Tensors and scalars as a debugger shows them."""

import ctypes

import numpy as np

from ..state.dtypes import NUMPY_DTYPES
from ..state.handles import Tensor, Value
from ..state.records import LOCAL, Region
from ..state.sites import label_name


def _bytes_at(address: int, length: int) -> np.ndarray:
    return np.frombuffer(ctypes.string_at(address, length) if length else b"", np.uint8)


def undefined_elements(region: Region, start: int, count: int, itemsize: int) -> np.ndarray:
    """Which of `count` elements from the address `start` hold an undefined byte."""
    if not region.defined:
        return np.zeros(count, bool)
    first, length = start - region.floor, count * itemsize
    bits = np.unpackbits(_bytes_at(region.defined + first // 8, (first % 8 + length + 7) // 8), bitorder="little")
    return bits[first % 8 :][:length].reshape(count, itemsize).min(axis=1) == 0


def numpy(tensor: Tensor) -> np.ma.MaskedArray:
    """A copy of the elements from here to the tensor's end, with the undefined ones masked. No check sees it."""
    if not tensor._owner._running:
        raise RuntimeError("this tensor's core has finished; a kernel's tensors last for one block")
    _, region_address, start, code, *_ = tensor._words
    region, dtype = Region.from_address(region_address), NUMPY_DTYPES[code]
    count = max(0, region.base + region.size - start) // dtype.itemsize if start >= region.base else 0
    values = _bytes_at(start, count * dtype.itemsize).view(dtype)
    return np.ma.array(values, mask=undefined_elements(region, start, count, dtype.itemsize))


def _show_tensor(tensor: Tensor) -> str:
    if not tensor._owner._running:
        return "<a tensor of a core that has finished>"
    region, values = Region.from_address(tensor._words[1]), numpy(tensor)
    offset = (tensor._words[2] - region.base) // values.itemsize
    undefined = np.ma.getmaskarray(values)
    formatter = {"int": lambda index: "--" if undefined[index] else str(values.data[index])}
    elements = np.array2string(np.arange(values.size), formatter=formatter, threshold=256, edgeitems=8)  # type: ignore[arg-type]
    place = "UB" if region.role == LOCAL else "global memory"
    return f"{label_name(region.label)}{f'[{offset}:]' if offset else ''} ({values.dtype} in {place}): {elements}"


def _show_value(value: Value) -> str:
    _, bits, code, origin = value._words
    number = np.array([bits], np.int64).view(NUMPY_DTYPES[code])[0]
    return f"{NUMPY_DTYPES[code]}({'--' if origin > 0 else number})"


Tensor.numpy = numpy  # type: ignore[attr-defined]
Tensor.__repr__ = _show_tensor  # type: ignore[method-assign, assignment]
Value.__repr__ = _show_value  # type: ignore[method-assign, assignment]
