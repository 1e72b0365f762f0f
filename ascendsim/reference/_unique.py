from typing import Any

import numpy as np

from ..arrays import is_ml_dtype
from ..signatures.unique import bind
from ._binding import bound_by


@bound_by(bind)
def unique(x: np.ndarray, *, return_inverse: bool = False, return_counts: bool = False) -> Any:
    """The distinct values, ascending. Each NaN is one of its own, and of two zeros the first in `x` is kept."""
    flat = x.reshape(-1)
    with np.errstate(invalid="ignore"):
        keys = flat.astype(np.float32) if is_ml_dtype(flat.dtype) else flat  # NumPy misplaces bfloat16's NaN
    order = np.argsort(keys, kind="stable")
    starts = np.ones(flat.size, bool)
    starts[1:] = keys[order[1:]] != keys[order[:-1]]
    inverse = np.empty(flat.size, np.int64)
    inverse[order] = np.cumsum(starts) - 1
    counts = np.diff(np.flatnonzero(starts), append=flat.size).astype(np.int64)
    return flat[order[starts]], *[inverse.reshape(x.shape)] * return_inverse, *[counts] * return_counts
