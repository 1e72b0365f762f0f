"""What `aclnnMaskedSelect` does around the kernel."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ....arrays import as_bits
from ....findings import Finding, Kind
from ....results import Plan
from ...language import Device
from ..integers import round_up
from .double_buffer import gather_mask_double_buffer
from .gather_mask import gather_mask
from .tiling import SLOT_BYTES, Tiling, shares


def _defects_that_occur(plan: Plan, tiling: Tiling, mask: np.ndarray) -> Iterator[str]:
    """Those of the plan's defects that change the result for this flat mask."""
    step = tiling.former_tile_length // 2
    for start, tiles, last in shares(tiling):
        half, end = last // 2, start + (tiles - 1) * 2 * step + last
        if "odd_last_tile" in plan.defects and last % 2 and (tiles > 1 or last > step) and mask[end - 1]:
            yield "odd_last_tile"
        if "single_tile_overlap" in plan.defects and tiles == 1:
            twice, foreign = mask[start + half : start + min(step, 2 * half)], mask[end : start + step]
            if start + step > mask.size or twice.any() or foreign.any():
                yield "single_tile_overlap"
    # Every core's first step is a full one, so these two occur whatever the mask holds.
    yield from {"compare_remainder", "offset_wrap"}.intersection(plan.defects)


def _check_mask_bytes(device: Device, mask: np.ndarray, repaired: bool) -> None:
    if mask.max() > 1:
        position = int(np.argmax(mask > 1))
        message = f"mask[{position}] is the byte {mask[position]}, and a bool is 0 or 1"
        device.report(Finding(kind=Kind.INVALID_INPUT, message=message, tensor="mask", offset=position), note=repaired)
        if not repaired:
            device.flag_defect("mask_byte_not_one")


def launch(device: Device, plan: Plan, x: np.ndarray, mask: np.ndarray, double_buffer: bool) -> np.ndarray:
    if plan.path == "empty":
        return np.empty(0, x.dtype)
    tiling, cores = Tiling(**plan.tiling), plan.cores_used
    bits, mask = np.broadcast_arrays(as_bits(x), as_bits(mask if mask.dtype == bool else np.asarray(mask != 0)))
    elements, mask, sound = device.input("x", bits), mask.ravel(), not plan.defects
    inputs = elements, device.input("mask", mask)
    y = device.output("y", bits.size, bits.dtype, overwritten=sound)
    workspace = device.workspace("workspace", SLOT_BYTES * cores + round_up(bits.nbytes, 256), overwritten=sound)
    _check_mask_bytes(device, mask, plan.repaired)
    for name in set(_defects_that_occur(plan, tiling, mask)) if plan.defects else ():
        device.flag_defect(name)

    run = partial(device.launch, independent=sound)
    if double_buffer:
        run(gather_mask_double_buffer, cores, *inputs, y, workspace, tiling, plan.repaired)
        # The prototype reports no length.
        length = sum(int(device.read(workspace, 8, SLOT_BYTES * core).view(np.uint64)[0]) for core in range(cores))
    else:
        shape = device.output("shape", 2, np.uint64)
        run(gather_mask, cores, *inputs, y, shape, workspace, tiling, plan.repaired)
        length = int(device.read(shape)[1])
    # A small selection is copied, so that it does not keep the whole allocation alive.
    return device.read(y, length, copy=4 * length < bits.size).view(x.dtype)
