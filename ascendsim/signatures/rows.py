"""A scatter's arrays as matrices of rows."""

import math

import numpy as np

from .scatter import is_scalar


def as_rows(var: np.ndarray) -> np.ndarray:
    return var.reshape(len(var), math.prod(var.shape[1:]))


def update_rows(var: np.ndarray, updates: np.ndarray, count: int) -> np.ndarray:
    """`updates` with a row for each of `count` indices."""
    shape = count, math.prod(var.shape[1:])
    return np.broadcast_to(updates.reshape(()), shape) if is_scalar(updates) else updates.reshape(shape)


def require_below(name: str, values: np.ndarray, limit: int) -> None:
    outside = np.flatnonzero((values < 0) | (values >= limit))
    if outside.size:
        raise ValueError(f"{name}[{outside[0]}] is {values[outside[0]]}, outside [0, {limit})")
