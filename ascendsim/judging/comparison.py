"""Where two tuples of outputs differ."""

import numpy as np

from ..arrays import as_bits

Outputs = tuple[np.ndarray, ...]
Positions = tuple[np.ndarray, ...]  # for each output, ascending flat positions

NOWHERE = np.empty(0, np.int64)


def is_float(dtype: np.dtype) -> bool:
    return "float" in dtype.name


def same_layout(first: np.ndarray, second: np.ndarray) -> bool:
    return first.dtype == second.dtype and first.shape == second.shape


def at(array: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return array.reshape(-1)[positions]


def same_bits(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if first.itemsize > 8:
        return first.view(f"V{first.itemsize}") == second.view(f"V{first.itemsize}")
    return as_bits(first) == as_bits(second)


def both_nan(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first != first) & (second != second)


def _differing(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shorter, longer = sorted((first.size, second.size))
    if not same_layout(first, second) and not (first.dtype == second.dtype and first.ndim == second.ndim == 1):
        return np.arange(max(longer, 1))
    unequal = ~same_bits(first.reshape(-1)[:shorter], second.reshape(-1)[:shorter])
    return np.concatenate([np.flatnonzero(unequal), np.arange(shorter, longer)])


def differences(first: Outputs, second: Outputs) -> Positions:
    """Vectors of different lengths are compared as far as both go. Any other misfit differs everywhere."""
    return tuple(_differing(*pair) for pair in zip(first, second, strict=True))


def total(positions: Positions) -> int:
    return sum(map(len, positions))


def without(positions: Positions, *others: Positions) -> Positions:
    for other in others:
        positions = tuple(it[~np.isin(it, out, assume_unique=True)] for it, out in zip(positions, other, strict=True))
    return positions


def common(first: Positions, second: Positions) -> Positions:
    return without(first, without(first, second))
