"""Bounds and alignment. These checks are always on."""

from ...findings import Kind
from ..jit.elements import size_log2
from ..jit.memory import fill_bytes, likely
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.handles import FARTHEST, Tensor
from ..state.logs import READ
from ..state.origins import OUTSIDE, OVERFLOWED
from ..state.regions import GARBAGE, INPUT, Region, is_local
from ..target.memories import BLOCK
from .lossy import digest_access
from .problems import Description, Event, problem, report, report_on
from .shadows import forget, origin, share_local_memory
from .undefined import overrun_cause


def _overrun(verb: str, event: Event, length: int, size: int) -> Description:
    assert event.region and event.offset is not None
    shift = size_log2(event.region.code)
    count = -(-length >> shift)
    span = event.element if count == 1 else f"{event.tensor}[{event.offset}:{event.offset + count}]"
    if abs(event.offset) > FARTHEST >> 4:
        span = f"{event.tensor} at a {'negative' if event.offset < 0 else 'positive'} offset of over 2**53 elements"
    holder = "buffer" if is_local(event.region.memory) else "tensor"
    message = f"{event.instruction} {verb} {span}, but that {holder} has {size >> shift} elements"
    return Description(message, causes=overrun_cause(event.tensor))


READ_OUTSIDE = problem(Kind.OUT_OF_BOUNDS_READ, lambda event, length, size: _overrun("reads", event, length, size))
WRITE_OUTSIDE = problem(Kind.OUT_OF_BOUNDS_WRITE, lambda event, length, size: _overrun("writes", event, length, size))
WRITE_TO_INPUT = problem(
    Kind.OUT_OF_BOUNDS_WRITE,
    lambda event: (
        f"{event.instruction} writes {event.element}, which is a read-only input; pass it as "
        "lang.Output(shape, dtype) or lang.InOut(array), or allocate it with device.output or device.inout"
    ),
)
MISALIGNED = problem(
    Kind.MISALIGNED,
    lambda event, past, boundary: (
        f"{event.instruction} takes {event.element}, which is {past} bytes past a {boundary}-byte boundary; "
        f"pad the offset or the row pitch to {boundary} bytes"
    ),
)


@routine
def spread_garbage(core: State, number: int, end: int) -> None:
    """Fill a local memory up to `end` bytes, the first time that a block can see them."""
    memory = core.memories[number]
    start, end = memory.base + memory.garbage_end, memory.base + min(end, memory.capacity)
    if start < end:
        fill_bytes(start, GARBAGE, end - start)
        if core.checking:
            forget(core, core.all_local, start, end)
        memory.garbage_end = end - memory.base


@routine
def overrun(core: State, region: Region, address: int, length: int, access: int) -> int:
    size = region.size
    if core.launch.experiment.address:
        digest_access(core, region, address, length)
    if access != READ and region.role == INPUT:
        report(core, WRITE_TO_INPUT(), region, address)
        return 0
    if is_local(region.memory):
        size = region.use.declared_size
        spread_garbage(core, region.memory, region.ceiling - region.floor)
        share_local_memory(core, region)
    if not region.base <= address <= region.base + size - length:
        report(core, READ_OUTSIDE(length, size) if access == READ else WRITE_OUTSIDE(length, size), region, address)
    return min(length, region.ceiling - address) if region.floor <= address < region.ceiling else 0


@inlined
def check_bounds(core: State, region: Region, address: int, length: int, access: int) -> int:
    """Check an access of 0 to LONGEST bytes. Returns how many, from its start, can be carried out."""
    if likely(
        region.base <= address <= region.base + region.size - length and (access == READ or region.role != INPUT)
    ):
        return length
    return overrun(core, region, address, length, access)


@routine
def missing_mark(core: State, region: Region, address: int) -> int:
    """For what a read gives where there is no memory."""
    has_overflowed = is_local(region.memory) and region.base <= address < region.base + region.use.declared_size
    return origin(core, OVERFLOWED if has_overflowed else OUTSIDE, region, region.base, region.base)


@inlined
def require_boundary(tensor: Tensor, boundary: int) -> None:
    if tensor.address & (boundary - 1) and tensor.core.has_pipes:
        report_on(tensor, MISALIGNED(past=tensor.address & (boundary - 1), boundary=boundary))


@inlined
def require_aligned(tensor: Tensor) -> None:
    require_boundary(tensor, BLOCK)
