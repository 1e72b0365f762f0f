"""The launch, and what the device would not check about its input."""

from functools import partial
from typing import Any

import numpy as np

from ....arrays import as_bits
from ....findings import Finding, Kind
from ....results import Plan
from ....signatures.scatter import is_scalar
from ...language import Device
from ..integers import round_up
from .simd import simd
from .simd_deterministic import simd_deterministic
from .simt import simt
from .simt_deterministic import simt_deterministic
from .tiling import LINE_BYTES, MergeTiling, Options, SimdTiling, SimtTiling

_WIDE_KEY = 16


def _report_first(device: Device, name: str, values: np.ndarray, wrong: np.ndarray, why: str, shift: int = 0) -> None:
    position = int(np.argmax(wrong)) + shift
    message = f"{name}[{position}] is {values[position]}, {why}"
    count = int(np.count_nonzero(wrong))
    device.report(Finding(kind=Kind.INVALID_INPUT, message=message, tensor=name, offset=position, count=count))


def _check_pos(device: Device, pos: np.ndarray) -> None:
    if int(as_bits(pos).max()) >= min(pos.size, 1 << 8 * pos.itemsize - 1):
        _report_first(device, "pos", pos, (pos < 0) | (pos >= pos.size), f"outside updates' {pos.size} rows")


def _is_valid(index: np.ndarray, rows: int) -> bool:
    return index[0] >= 0 and index[-1] < rows and not (index[1:] < index[:-1]).any()


def _check_indices(device: Device, plan: Plan, index: np.ndarray, rows: int) -> None:
    descents, outside = index[1:] < index[:-1], (index < 0) | (index >= rows)
    if descents.any():
        _report_first(device, "sorted_index", index, descents, "less than the index before it", shift=1)
    if outside.any():
        _report_first(device, "sorted_index", index, outside, f"outside var's {rows} rows")
    if plan.repaired:
        return
    if "scalar_ignores_deterministic" in plan.defects and (index[1:] <= index[:-1]).any():
        device.flag_defect("scalar_ignores_deterministic")
    if plan.path.startswith("simd") and (outside & (index != -1)).any():
        device.flag_defect("simd_index_unchecked")
    if plan.path == "simt_deterministic":
        share = plan.tiling["norm_block_indices"]
        if outside[::share].any() or outside[share - 1 :: share].any() or outside[-1]:
            device.flag_defect("boundary_slot_unwritten")


def _fields(kind: Any, plan: Plan) -> Any:
    return kind(*(plan.tiling[name] for name in kind._fields))


def launch(
    device: Device,
    plan: Plan,
    var: np.ndarray,
    updates: np.ndarray,
    sorted_index: np.ndarray,
    pos: np.ndarray | None,
    deterministic: bool,
) -> np.ndarray:
    result = device.inout("var", var)
    if plan.path == "empty":
        for name in plan.defects:
            device.flag_defect(name)
        return device.read(result)

    scalar = is_scalar(updates)
    pos = None if scalar else pos
    index = device.input("sorted_index", sorted_index)
    tensors = result, device.input("updates", updates), index, index if pos is None else device.input("pos", pos)
    if pos is not None:
        _check_pos(device, pos.reshape(-1))
    narrow = sorted_index.itemsize == 4 and not (plan.tiling_key or 0) & _WIDE_KEY
    options = Options(scalar, pos is not None, 2**32 - 1 if narrow else -1, len(var), plan.repaired)

    # On the deterministic paths, valid indices give each row one owner in each phase.
    flat, cores, broken = sorted_index.reshape(-1), plan.cores_used, np.zeros(1, bool)
    run = partial(device.launch, independent=device.host_threads > 1 and not plan.defects and _is_valid(flat, len(var)))
    if plan.path == "simt":
        device.launch(simt, cores, *tensors, _fields(SimtTiling, plan), options, broken)
    elif plan.path == "simt_deterministic":
        sum_bytes = round_up(2 * cores * var.nbytes // len(var), sorted_index.itemsize)
        workspace = device.workspace("workspace", sum_bytes + 2 * cores * sorted_index.itemsize)
        run(simt_deterministic, cores, *tensors, workspace, _fields(SimtTiling, plan), options, broken)
    elif plan.path == "simd":
        device.launch(simd, cores, *tensors, _fields(SimdTiling, plan), options)
    else:
        tiling, merge = _fields(SimdTiling, plan), _fields(MergeTiling, plan)
        workspace = device.workspace("workspace", tiling.core_num_in_row * (2 * merge.vec_align_size + LINE_BYTES))
        run(simd_deterministic, cores, *tensors, workspace, tiling, merge, options)
    if broken[0] or device.halted or plan.defects or plan.path.startswith("simd"):
        _check_indices(device, plan, flat, len(var))
    return device.read(result)
