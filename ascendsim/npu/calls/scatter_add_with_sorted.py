"""`scatter_add_` is `aclnnScatterAdd`, which sorts an expanded index stably and passes the permutation as `pos`."""

from typing import Any

import numpy as np

from ...arrays import dtypes
from ...chips import ASCEND_950, Chip
from ...signatures.rows import as_rows, require_below, update_rows
from ...signatures.scatter import is_scalar
from ...signatures.scatter_add_with_sorted import bind
from .call import DeviceCall, Place, refuse_dtype
from .scatter import shaped_like_var

_DTYPES = dtypes("float32 float16 bfloat16 int32")
_FEW_INDICES, _FEW_UPDATES = 32, 512


def _is_stable_sort(index: np.ndarray, pos: np.ndarray | None) -> bool:
    """Whether a stable sort of some index gives this index and this `pos`."""
    places = np.arange(index.size)
    pos = places if pos is None else pos
    return np.array_equal(np.sort(pos), places) and np.array_equal(np.lexsort((pos, index)), places)


def _lower(
    var: np.ndarray, updates: np.ndarray, sorted_index: np.ndarray, pos: np.ndarray | None, deterministic: bool
) -> dict[str, Any]:
    refuse_dtype("var", var, _DTYPES)
    index, rows = sorted_index.reshape(-1), update_rows(var, updates, sorted_index.size)
    pos = None if pos is None or is_scalar(updates) or var.size == 0 else pos.reshape(-1)
    if var.size:
        require_below("sorted_index", index, len(var))
    if pos is not None:
        require_below("pos", pos, index.size)
    if not _is_stable_sort(index, pos):
        order = np.argsort(index, kind="stable")
        index, rows, pos = index[order], rows[order if pos is None else pos[order]], None
    return {"var": as_rows(var), "updates": rows, "sorted_index": index, "pos": pos, "deterministic": deterministic}


def _compute(
    place: Place, var: np.ndarray, updates: np.ndarray, sorted_index: np.ndarray, pos: np.ndarray | None, **_: Any
) -> tuple[Any, ...]:
    if var.size == 0 or updates.size == 0:
        return (place(var),)
    index = place(sorted_index if pos is None else sorted_index[np.argsort(pos)], is_index=True)
    # CANN looks for these very strides, which `expand` does not give when the rows have one element.
    return (place(var).scatter_add_(0, index.as_strided(updates.shape, (1, 0)), place(updates)),)


def _obstacle(
    chip: Chip, var: np.ndarray, updates: np.ndarray, sorted_index: np.ndarray, pos: Any, deterministic: bool
) -> str | None:
    if chip.architecture != ASCEND_950:
        return "only a 950 has this kernel"
    if not deterministic or var.dtype == np.int32:
        return "CANN takes this kernel only for deterministic floats"
    if is_scalar(updates):
        return "torch has no scalar update for this operator"
    if var.size == 0 or (sorted_index.size <= _FEW_INDICES and updates.size <= _FEW_UPDATES):
        return "CANN takes ScatterAdd for so small an input"
    if not _is_stable_sort(sorted_index.reshape(-1), None if pos is None else pos.reshape(-1)):
        return "CANN sorts the index itself, and no stable sort gives this order"
    return None


CALL = DeviceCall(
    name="scatter_add_with_sorted",
    bind=bind,
    lower=_lower,
    compute=_compute,
    restore=shaped_like_var,
    obstacle=_obstacle,
    kernel="ScatterAddWithSorted",
)
