"""Operands that share bytes. The vendor allows that only where each lane is read and written in the same place.

The chip reads a repeat before it writes it. So the result is in doubt only if a repeat overwrites what a later one
reads, and any other overlap is a note.
"""

from ....findings import Kind
from ...checks.problems import problem, report
from ...jit.elements import size_log2, size_of
from ...jit.memory import byte_at, fill_bytes, set_byte
from ...jit.routine import inlined, routine
from ...state.handles import Tensor, end_of
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from .lane_masks import next_run
from .repeats import Strides, lane_address

# What has happened to a byte.
_READ, _WRITTEN_NOW, _WRITTEN_EARLIER = 1, 2, 4

OVERWRITES_SOURCE = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} overwrites {event.element} before it reads it; operands may not partly overlap",
)
OVERLAPS_IN_PART = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: (
        f"{event.instruction} reads {event.element} and writes another lane there. The vendor does not support "
        "operands that overlap in part, though no repeat overwrites what a later one reads"
    ),
    is_note=True,
)
WRITES_ONE_BLOCK = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} writes several blocks to {event.element}; a block stride of 0 is for sources",
)


@inlined
def shares_bytes(dst: Tensor, src: Tensor, count: int) -> bool:
    return dst.address < end_of(src, count) and src.address < end_of(dst, count)


@inlined
def is_in_place(dst: Tensor, src: Tensor) -> bool:
    return dst.address == src.address and size_of(dst.code) == size_of(src.code)


@inlined
def lanes_of(dst: Tensor, src: Tensor) -> int:
    """In one repeat."""
    return REPEAT >> max(size_log2(dst.code), size_log2(src.code))


@routine
def check_overlap(dst: Tensor, src: Tensor, count: int, makes_notes: bool) -> None:
    """Of lanes that lie one after another."""
    if is_in_place(dst, src) or not shares_bytes(dst, src, count):
        return
    lanes, lead, gain = lanes_of(dst, src), dst.address - src.address, size_of(dst.code) - size_of(src.code)
    done, shared = (count - 1) // lanes * lanes, max(dst.address, src.address)
    if done and lead + max(lanes * gain, done * gain) > 0:
        report(dst.core, OVERWRITES_SOURCE(), src.region, shared)
    elif makes_notes and dst.core.checking:
        report(dst.core, OVERLAPS_IN_PART(), src.region, shared)


@inlined
def _repeat_length(tensor: Tensor, strides: Strides, lanes: int) -> int:
    block_stride, _ = strides
    return (((lanes << size_log2(tensor.code)) - 1) // BLOCK * block_stride + 1) * BLOCK


@inlined
def _end(tensor: Tensor, strides: Strides, repeats: int, lanes: int) -> int:
    return lane_address(tensor, repeats - 1, 0, strides) + _repeat_length(tensor, strides, lanes)


@routine
def _visit(table: int, low: int, high: int, start: int, length: int, flag: int) -> int:
    """Flag those of these bytes that lie from `low` to `high`. Returns the flags that they had."""
    found = 0
    for byte in range(max(start, low) - low, min(start + length, high) - low):
        found |= byte_at(table, byte)
        set_byte(table, byte, byte_at(table, byte) | flag)
    return found


@routine
def _follow_repeats(
    dst: Tensor, dst_strides: Strides, src: Tensor, src_strides: Strides, repeats: int, low: int, high: int
) -> bool:
    core, lanes, table = dst.core, lanes_of(dst, src), dst.core.scratch
    dst_shift, src_shift, must_stage, shared = size_log2(dst.code), size_log2(src.code), False, 0
    fill_bytes(table, 0, high - low)
    for repeat in range(repeats):
        for has_ended in (False, True):
            end = 0
            while end < lanes:
                start, end = next_run(core, repeat, lanes, end, lanes // BLOCKS_PER_REPEAT)
                target = lane_address(dst, repeat, start, dst_strides)
                if has_ended:
                    _visit(table, low, high, target, (end - start) << dst_shift, _WRITTEN_EARLIER)
                    continue
                source = lane_address(src, repeat, start, src_strides)
                own = 0 if target == source and dst_shift == src_shift else _READ
                at_source = _visit(table, low, high, source, (end - start) << src_shift, own)
                at_target = _visit(table, low, high, target, (end - start) << dst_shift, _WRITTEN_NOW)
                if at_source & _WRITTEN_EARLIER:
                    report(core, OVERWRITES_SOURCE(), src.region, max(source, low))
                    return False
                must_stage |= at_source & _WRITTEN_NOW != 0
                if not shared and (at_source & _WRITTEN_NOW or at_target & _READ):
                    shared = max(low, target if at_target & _READ else source)
    if shared and core.checking:
        report(core, OVERLAPS_IN_PART(), src.region, shared)
    return must_stage


@routine
def check_repeats(dst: Tensor, dst_strides: Strides, src: Tensor, src_strides: Strides, repeats: int) -> bool:
    """Under the core's mask. Returns whether a repeat overwrites some of its own sources before their lanes' turn."""
    lanes, (block_stride, repeat_stride) = lanes_of(dst, src), dst_strides
    low = max(dst.address, src.address)
    high = min(_end(dst, dst_strides, repeats, lanes), _end(src, src_strides, repeats, lanes), low + dst.core.capacity)
    are_repeats_apart = repeats == 1 or repeat_stride * BLOCK >= _repeat_length(dst, dst_strides, lanes)
    is_whole = is_in_place(dst, src) and dst_strides == src_strides and block_stride != 0 and are_repeats_apart
    return low < high and not is_whole and _follow_repeats(dst, dst_strides, src, src_strides, repeats, low, high)


@routine
def check_block_stride(dst: Tensor, strides: Strides, lanes: int) -> None:
    """Of a destination, under the core's mask."""
    (block_stride, _), per_block = strides, BLOCK >> size_log2(dst.code)
    if block_stride == 0:
        start, _ = next_run(dst.core, 0, lanes, 0, lanes)
        later, _ = next_run(dst.core, 0, lanes, min(lanes, (start // per_block + 1) * per_block), lanes)
        if later < lanes:
            report(dst.core, WRITES_ONE_BLOCK(), dst.region, dst.address)


@routine
def check_result(result: Tensor, length: int, src: Tensor, strides: Strides, repeat: int, repeats: int) -> None:
    """`length` bytes that a reduction of one repeat stores may lie anywhere but in a later repeat."""
    lanes, low = lanes_of(src, src), result.address
    if low + length <= lane_address(src, repeat + 1, 0, strides) or low >= _end(src, strides, repeats, lanes):
        return
    for later in range(repeat + 1, repeats):
        end = 0
        while end < lanes:
            start, end = next_run(src.core, later, lanes, end, lanes // BLOCKS_PER_REPEAT)
            source = lane_address(src, later, start, strides)
            if start < end and source < low + length and low < source + ((end - start) << size_log2(src.code)):
                report(src.core, OVERWRITES_SOURCE(), src.region, max(source, low))
                return
