"""What the two scatter operators' arguments have in common."""

from typing import Any

import numpy as np

from ..arrays import as_array, as_data, dtypes, require_dtype

INDEX_DTYPES = dtypes("int32 int64")


def is_scalar(updates: np.ndarray) -> bool:
    """One value for every element, whatever the other shapes are."""
    return updates.shape in ((), (1,))


def bind_rows(var: Any, index_name: str, index: Any, updates: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    var = as_data("var", var)
    index, updates = as_array(index_name, index, np.int64), as_array("updates", updates, var.dtype)
    if var.ndim == 0:
        raise ValueError("var is 0-d; it needs a first axis for the indices to pick from")
    require_dtype(index_name, index, INDEX_DTYPES)
    if updates.dtype != var.dtype:
        raise TypeError(f"updates has dtype {updates.dtype}; it must have var's, {var.dtype}")
    if not is_scalar(updates) and updates.shape != index.shape + var.shape[1:]:
        raise ValueError(
            f"updates has shape {updates.shape}; it must be a scalar or have shape {index_name}.shape + var.shape[1:], "
            f"which is {index.shape + var.shape[1:]}"
        )
    return var, index, updates
