"""How global memory holds arrays of the dtypes that the machine only moves."""

import numpy as np

from ...arrays import as_bits, has_four_bits, pack_pairs, unpack_pairs
from ..state.regions import GARBAGE

_WORD_BYTES = 8


def _is_only_bits(dtype: np.dtype) -> bool:
    """Complex numbers, and the 8-bit floats that other packages than ml_dtypes give NumPy."""
    return dtype.type.__name__.startswith(("complex", "hifloat8")) and dtype.itemsize <= _WORD_BYTES


def stored_dtype(dtype: np.dtype) -> np.dtype:
    return np.dtype(f"u{dtype.itemsize}") if has_four_bits(dtype) or _is_only_bits(dtype) else dtype


def stored(array: np.ndarray, *, is_garbage: bool) -> np.ndarray:
    """The array itself, a view of its bits, or its 4-bit elements two to a byte."""
    if has_four_bits(array.dtype):
        return np.full((array.size + 1) // 2, GARBAGE, np.uint8) if is_garbage else pack_pairs(array)
    return as_bits(array) if _is_only_bits(array.dtype) else array


def restored(held: np.ndarray, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    if has_four_bits(dtype):
        return unpack_pairs(held, shape, dtype)
    return held if held.dtype == dtype else held.view(dtype)
