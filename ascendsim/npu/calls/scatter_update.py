"""`index_copy_` on the first axis is `aclnnInplaceIndexCopy`. `torch_npu.scatter_update` is another operator."""

from typing import Any

import numpy as np

from ...chips import ASCEND_950, Chip
from ...signatures.rows import as_rows, update_rows
from ...signatures.scatter import is_scalar
from ...signatures.scatter_update import bind
from .call import DeviceCall, Place, for_copying
from .scatter import shaped_like_var


def _inside(var: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return (indices >= 0) & (indices < len(var))


def _lower(var: np.ndarray, indices: np.ndarray, updates: np.ndarray, deterministic: bool) -> dict[str, Any]:
    kept = _inside(var, indices).reshape(-1)
    rows, indices = update_rows(var, updates, indices.size)[kept], indices.reshape(-1)[kept]
    return {"var": as_rows(var), "indices": indices, "updates": rows, "deterministic": deterministic}


def _compute(place: Place, var: np.ndarray, indices: np.ndarray, updates: np.ndarray, **_: Any) -> tuple[Any, ...]:
    result = place(for_copying(var))
    if updates.size:
        result.index_copy_(0, place(indices, is_index=True), place(for_copying(updates)))
    return (result,)


def _obstacle(chip: Chip, var: np.ndarray, indices: np.ndarray, updates: np.ndarray, **_: Any) -> str | None:
    if chip.architecture != ASCEND_950:
        return "only a 950 has this kernel"
    if var.size == 0 or indices.size == 0:
        return "empty input launches nothing"
    if is_scalar(updates):
        return "torch has no scalar update for this operator"
    if not _inside(var, indices).all():
        return "indices out of range are dropped on the host, as torch does not define them"
    return None


CALL = DeviceCall(
    name="scatter_update",
    bind=bind,
    lower=_lower,
    compute=_compute,
    restore=shaped_like_var,
    obstacle=_obstacle,
    kernel="ScatterUpdate",
)
