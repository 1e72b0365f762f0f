"""Bounds and alignment. These checks are always on."""

from ...findings import Kind
from ..jit.memory import fill_bytes, likely
from ..jit.routine import inlined, routine
from ..state.handles import Tensor
from ..state.records import BLOCK, GARBAGE, INPUT, LOCAL, READ, Region, State
from .report import Event, problem, report

LONGEST = 1 << 48  # bytes; longer than any allocation, and far from overflow


def _overrun(verb: str, event: Event) -> str:
    assert event.region and event.offset is not None
    shift = event.region.code & 3
    length = -(-event.a >> shift)
    span = event.element if length == 1 else f"{event.tensor}[{event.offset}:{event.offset + length}]"
    holder = "buffer" if event.region.role == LOCAL else "tensor"
    return f"{event.instruction} {verb} {span}, but that {holder} has {event.b >> shift} elements"


READ_OUTSIDE = problem(Kind.OUT_OF_BOUNDS_READ, lambda event: _overrun("reads", event))
WRITE_OUTSIDE = problem(Kind.OUT_OF_BOUNDS_WRITE, lambda event: _overrun("writes", event))
WRITE_TO_INPUT = problem(
    Kind.OUT_OF_BOUNDS_WRITE,
    lambda event: f"{event.instruction} writes {event.element}, which is an input; pass it as inout to change it",
)
MISALIGNED = problem(
    Kind.MISALIGNED,
    lambda event: (
        f"{event.instruction} takes {event.element}, which is {event.a} bytes past a {event.b}-byte boundary; "
        f"pad the offset or the row pitch to {event.b} bytes"
    ),
)


@routine
def spread_garbage(core: State, end: int) -> None:
    """Fill the UB up to `end` bytes, the first time that a block can see them."""
    end = min(end, core.capacity)
    if end > core.garbage_end:
        fill_bytes(core.ub + core.garbage_end, GARBAGE, end - core.garbage_end)
        fill_bytes(core.ub_defined + (core.garbage_end >> 3), 0, (end - core.garbage_end + 7) >> 3)
        core.garbage_end = end


@routine
def overrun(core: State, region: Region, address: int, length: int, access: int) -> int:
    size = region.size
    if access != READ and region.role == INPUT:
        report(core, WRITE_TO_INPUT, region, address, 0, 0, 0, 0)
        return 0
    if region.role == LOCAL:
        size = region.declared_size  # more than `size` only after a UB overflow, which has its own finding
        spread_garbage(core, core.capacity)
    if not region.base <= address <= region.base + size - length:
        report(core, READ_OUTSIDE if access == READ else WRITE_OUTSIDE, region, address, 0, length, size, 0)
    return min(length, region.ceiling - address) if region.floor <= address < region.ceiling else 0


@inlined
def admit(core: State, region: Region, address: int, length: int, access: int) -> int:
    """Check an access of 0 to LONGEST bytes. Returns how many, from its start, can be carried out."""
    if likely(
        region.base <= address <= region.base + region.size - length and (access == READ or region.role != INPUT)
    ):
        return length
    return overrun(core, region, address, length, access)


@inlined
def require_aligned(tensor: Tensor) -> None:
    if tensor.address & (BLOCK - 1) and tensor.core.has_pipes:
        report(tensor.core, MISALIGNED, tensor.region, tensor.address, 0, tensor.address & (BLOCK - 1), BLOCK, 0)
