"""Undefined values: followed byte by byte, and reported only at an output, an address or a branch.

An instruction that is not a plain copy works in three steps: `clear_taint`, `taint_from` for each source, and
`settle` for the destination. `core.taint` holds a flag for each lane in between, so operands may overlap.
"""

from ...findings import Kind
from ..jit.bitmaps import bit_at, fill_bits, find_bit
from ..jit.memory import byte_at, fill_bytes, set_byte
from ..jit.routine import inlined, routine
from ..state.handles import Tensor
from ..state.records import INOUT, LOCAL, OUTPUT, Region, State
from ..state.sites import label_name
from .report import Event, problem, report


def _source(event: Event) -> str:
    return f"it comes from memory in {label_name(event.a)} that was never written"


STORED = problem(
    Kind.UNINITIALIZED,
    lambda event: f"{event.instruction} puts an undefined value in {event.element}; {_source(event)}",
)
USED = problem(
    Kind.UNINITIALIZED,
    lambda event: f"{event.instruction} depends on {event.element}, which is undefined; {_source(event)}",
)


@inlined
def origin_of(region: Region) -> int:
    return region.origin if region.origin else region.label


@inlined
def first_undefined(region: Region, start: int, end: int) -> int:
    """The address of the first undefined byte in [start, end), or `end`."""
    if region.defined == 0 or (region.base <= start and end <= region.defined_prefix):
        return end
    return region.floor + find_bit(region.defined, start - region.floor, end - region.floor, 0)


@inlined
def is_defined(tensor: Tensor, count: int) -> bool:
    end = tensor.address + (count << (tensor.code & 3))
    return first_undefined(tensor.region, tensor.address, end) == end


@inlined
def define(region: Region, start: int, end: int) -> None:
    if region.defined and not (region.base <= start and end <= region.defined_prefix):
        fill_bits(region.defined, start - region.floor, end - region.floor, 1)
        region.defined_end = max(region.defined_end, end)
        if region.base <= start <= region.defined_prefix:
            region.defined_prefix = end


@routine
def undefine(core: State, region: Region, start: int, end: int, origin: int) -> None:
    """Mark bytes as holding what came from the unwritten memory labelled `origin`."""
    if start >= end:
        return
    if region.role == OUTPUT or region.role == INOUT:
        report(core, STORED, region, start, origin, origin, 0, 0)
        define(region, start, end)
        return
    fill_bits(region.defined, start - region.floor, end - region.floor, 0)
    region.origin, region.defined_prefix = origin, min(region.defined_prefix, max(start, region.base))
    if region.has_partial_bytes:
        fill_bytes(core.partial_bits + start - region.floor, 0, end - start)


@routine
def _copy_holes(core: State, target: Region, start: int, source: Region, source_start: int, length: int) -> None:
    source_end, distance, position = source_start + length, start - source_start, source_start
    origin = origin_of(source)
    while position < source_end and distance != 0:
        hole = first_undefined(source, position, source_end)
        define(target, position + distance, hole + distance)
        if hole == source_end:
            return
        position = source.floor + find_bit(source.defined, hole - source.floor, source_end - source.floor, 1)
        undefine(core, target, hole + distance, position + distance, origin)


@inlined
def copy_definedness(core: State, target: Region, start: int, source: Region, source_start: int, length: int) -> None:
    if first_undefined(source, source_start, source_start + length) == source_start + length:
        define(target, start, start + length)
    else:
        _copy_holes(core, target, start, source, source_start, length)


@routine
def require_defined(core: State, region: Region, start: int, end: int) -> None:
    """These bytes decide an address, a branch or an atomic sum."""
    hole = first_undefined(region, start, end)
    if hole < end:
        report(core, USED, region, hole, origin_of(region), origin_of(region), 0, 0)


@inlined
def clear_taint(core: State, count: int) -> None:
    fill_bytes(core.taint, 0, count)


@routine
def taint_from(tensor: Tensor, count: int) -> int:
    """Flag the lanes in which `tensor` is undefined. Returns their origin, or 0 if there are none."""
    region, shift, origin = tensor.region, tensor.code & 3, 0
    end = tensor.address + (count << shift)
    hole = first_undefined(region, tensor.address, end)
    while hole < end:
        origin = origin_of(region)
        stop = region.floor + find_bit(region.defined, hole - region.floor, end - region.floor, 1)
        first, last = (hole - tensor.address) >> shift, (stop - 1 - tensor.address) >> shift
        fill_bytes(tensor.core.taint + first, 1, last + 1 - first)
        hole = first_undefined(region, stop, end)
    return origin


@routine
def settle(tensor: Tensor, count: int, origin: int) -> None:
    """`count` elements were written. Unless `origin` is 0, those in flagged lanes are undefined."""
    core, shift = tensor.core, tensor.code & 3
    define(tensor.region, tensor.address, tensor.address + (count << shift))
    lane = 0 if origin else count
    while lane < count:
        first = lane
        while lane < count and byte_at(core.taint, lane):
            lane += 1
        if lane > first:
            undefine(core, tensor.region, tensor.address + (first << shift), tensor.address + (lane << shift), origin)
        lane += 1


@inlined
def flow_lanes(target: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    """Each lane of `target` was computed from the same lane of both sources."""
    if is_defined(first, count) and is_defined(second, count):
        define(target.region, target.address, target.address + (count << (target.code & 3)))
    else:
        clear_taint(target.core, count)
        settle(target, count, max(taint_from(first, count), taint_from(second, count)))


@routine
def settle_bits(mask: Tensor, count: int, origin: int) -> None:
    """As `settle`, for a bit mask of whole bytes. An undefined byte remembers which of its bits are good."""
    core, region = mask.core, mask.region
    define(region, mask.address, mask.address + (count >> 3))
    for byte in range(count >> 3 if origin else 0):
        good = 0
        for bit in range(8):
            good |= (1 - byte_at(core.taint, 8 * byte + bit)) << bit
        if good != 0xFF:
            if not region.has_partial_bytes:
                fill_bytes(core.partial_bits + region.base - region.floor, 0, region.size)
                region.has_partial_bytes = 1
            undefine(core, region, mask.address + byte, mask.address + byte + 1, origin)
            set_byte(core.partial_bits, mask.address + byte - region.floor, good)


@routine
def first_undefined_bit(mask: Tensor, start: int, count: int) -> int:
    """The first of a UB mask's bits in [start, count) that is undefined, or `count`."""
    region = mask.region
    hole = first_undefined(region, mask.address + (start >> 3), mask.address + ((count + 7) >> 3))
    for bit in range(max(start, (hole - mask.address) << 3), count):
        byte = mask.address + (bit >> 3) - region.floor
        partly = (
            region.role == LOCAL and region.has_partial_bytes and byte_at(mask.core.partial_bits, byte) >> (bit & 7) & 1
        )
        if not (bit_at(region.defined, byte) or partly):
            return bit
    return count
