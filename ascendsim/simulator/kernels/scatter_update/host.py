"""The launch, and the defects that the host can tell will occur."""

from typing import Any

import numpy as np

from ....arrays import as_bits
from ....findings import Finding, Kind
from ....results import Plan
from ....signatures.scatter import is_scalar
from ...language import Device, Kernel
from .deterministic_simd import deterministic_simd
from .deterministic_simt import deterministic_simt
from .deterministic_split_col import deterministic_split_col
from .fields import ColumnTiling, GridTiling, MaskTiling, Options, RowTiling, SimtSortTiling, SimtTiling
from .simd import simd
from .simd_mask import simd_mask
from .simd_sort import simd_sort
from .simt import simt
from .simt_sort import simt_sort
from .tiling import is_wide

_PATHS: dict[str, tuple[Kernel, Any]] = {
    "simt": (simt, SimtTiling),
    "simt_sort": (simt_sort, SimtSortTiling),
    "simd": (simd, GridTiling),
    "simd_sort": (simd_sort, GridTiling),
    "simd_mask": (simd_mask, MaskTiling),
    "deterministic_split_col": (deterministic_split_col, ColumnTiling),
    "deterministic_simt": (deterministic_simt, RowTiling),
    "deterministic_simd": (deterministic_simd, RowTiling),
}
# Of the defects that shapes trigger, these occur whatever the indices are, and these once any index is in range.
_CERTAIN = {"mask_reads_unordered", "mask_batch_overrun", "mixed_split_overrun", "padded_rows_overrun"}
_ON_ANY_ROW = {"mask_scalar_no_kernel", "mask_negative_col_tail", "scalar_fill_unordered", "size_product_wraps"}


def _note_skipped(device: Device, index: np.ndarray, rows: int) -> int:
    """Returns how many indices are out of range."""
    if index.min() >= 0 and index.max() < rows:
        return 0
    outside = (index < 0) | (index >= rows)
    position, count = int(np.argmax(outside)), int(np.count_nonzero(outside))
    message = f"indices[{position}] is {index[position]}, outside var's {rows} rows, so the operator skips it"
    note = Finding(kind=Kind.INVALID_INPUT, message=message, tensor="indices", offset=position, count=count)
    device.report(note, note=True)
    return count


def _stores_unordered(plan: Plan, tiling: GridTiling, indices: np.ndarray, updates: np.ndarray, rows: int) -> bool:
    """Whether a core stores two different updates to one row from the same tile, or from two in succession.

    Any further apart, the reuse of a buffer orders them. It always does where rows are split.
    """
    if tiling.norm_need_split_row:
        return False
    index, size = indices.reshape(-1), tiling.process_row_per_ub
    share = (tiling.row_loop_by_ub - 1) * size + tiling.process_row_tail
    for first in range(0, index.size - share + 1, tiling.row_base):
        order = index[first : first + share].argsort(kind="stable")
        targets, tiles = index[first + order], order // size
        stored = (targets >= 0) & (targets < rows)
        if plan.path == "simd_sort":
            stored[1:] &= (np.diff(targets) != 0) | (np.diff(tiles) != 0)
        sources = first + order[stored]
        for at in np.flatnonzero((np.diff(targets[stored]) == 0) & (np.diff(tiles[stored]) < 2)):
            earlier, later = (updates[np.unravel_index(source, indices.shape)] for source in sources[at : at + 2])
            if earlier.tobytes() != later.tobytes():
                return True
    return False


def launch(
    device: Device, plan: Plan, var: np.ndarray, indices: np.ndarray, updates: np.ndarray, deterministic: bool
) -> np.ndarray:
    result = device.inout("var", as_bits(var))
    if var.size == 0 or indices.size == 0:
        return device.read(result).view(var.dtype)

    tensors = [result, device.input("indices", indices), device.input("updates", as_bits(updates))]
    rows, width, scalar = len(var), var.size // len(var), is_scalar(updates)
    stores = _note_skipped(device, indices.reshape(-1), rows) < indices.size
    for name in plan.defects:
        if name in _CERTAIN or (stores and name in _ON_ANY_ROW):
            device.flag_defect(name)
    if plan.path == "empty" or "mask_scalar_no_kernel" in plan.defects:
        return device.read(result).view(var.dtype)

    kernel, fields = _PATHS[plan.path]
    tiling = fields(*(plan.tiling[name] for name in fields._fields))
    if (
        fields is GridTiling
        and not (scalar or plan.repaired)
        and _stores_unordered(plan, tiling, indices, updates, rows)
    ):
        device.flag_defect("duplicate_stores_unordered")
    if fields is RowTiling:
        tensors.append(device.workspace("winner", rows, np.int64 if tiling.is_indices_size_int64 else np.int32))
    index_mask = -1 if plan.repaired or is_wide(rows, width, indices.size) else 2**32 - 1
    options, owns_columns = Options(rows, width, scalar, index_mask, plan.repaired), fields is ColumnTiling
    device.launch(kernel, plan.cores_used, *tensors, tiling, options, independent=owns_columns and not plan.defects)
    return device.read(result).view(var.dtype)
