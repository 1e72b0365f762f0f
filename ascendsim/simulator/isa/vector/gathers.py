"""Instructions that rearrange elements within the UB."""

import numpy as np

from ....chips import ASCEND_950
from ...access import flow
from ...access.memory import read, read_scattered, write
from ...access.uses import addresses
from ...checks.bounds import require_aligned, require_boundary
from ...checks.legality import require_code, require_dtype, rule
from ...checks.problems import complain, report_on
from ...jit.elements import CODE, as_unsigned, by_dtype, element, load_bits, set_element, size_log2, size_of, store_bits
from ...jit.memory import byte_at, fill_bytes, move_bytes, set_byte
from ...jit.routine import family, inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, displaced, end_of, moved, skipped, staged
from ...state.regions import GARBAGE
from ...target.dtypes import BYTES, CODES, EVERY, MIDDLE, UINT16, UINT32, code_set
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import V
from ..operands import copy_lanes, fetch_lanes, put_lanes, read_operand, require_apart, require_operand
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..rules import MAX_UINT8, MAX_UINT16, MAX_UINT32, Dtypes, Range, fields
from .lane_masks import MAX_REPEATS, leave_lanes, next_run, reset_mask, start_repeats
from .overlaps import OVERLAPS_IN_PART, WRITES_ONE_BLOCK
from .repeats import COUNT_FORM, STRIDE, BrcbRepeatParams, lane_at, plain_count, strides_of

_NARROW_INDICES = 1 << 16  # the elements that the 950 reaches in dtypes of one and two bytes

BASE = Range(0, MAX_UINT32)

REPEATS_WRAP = rule("counts its repeats in a uint8 on the 910B, so it takes at most {most} elements, not {count}")
SAME_OFFSET = rule("stores two lanes at offset {offset}, and either may be the one that stays")
OFFSET_TOO_FAR = rule("takes offsets below {limit} for this dtype on the 950, not {offset}")


@routine
def table_extent(table: int, count: int) -> tuple[int, int, int]:
    """The least and the greatest of some uint32s, and all of them joined by `|`."""
    lowest, highest, joined = np.uint32(2**32 - 1), np.uint32(0), np.uint32(0)
    for lane in range(count):
        entry = np.uint32(element(UINT32, table, lane))
        lowest, highest, joined = min(lowest, entry), max(highest, entry), np.uint32(joined | entry)
    return np.int64(lowest), np.int64(highest), np.int64(joined)  # type: ignore[return-value]


@family(CODES, by_dtype)
def pick(code: int, target: int, source: int, table: int, shift: int, count: int) -> None:
    if shift == size_log2(CODE):
        for lane in range(count):
            set_element(CODE, target, lane, element(CODE, source, element(UINT32, table, lane)))
    else:
        for lane in range(count):
            set_element(CODE, target, lane, element(CODE, source + element(UINT32, table, lane), 0))


@routine
def _pick_what_exists(src: Tensor, table: int, shift: int, count: int) -> None:
    region, size = src.region, size_of(src.code)
    for lane in range(count):
        address, target = displaced(src.address, element(UINT32, table, lane), shift), src.core.scratch + lane * size
        if region.floor <= address <= region.ceiling - size:
            move_bytes(target, address, size)
        else:
            fill_bytes(target, GARBAGE, size)


@inlined
def gather_lanes(dst: Tensor, src: Tensor, table: Tensor, shift: int, count: int, lowest: int, highest: int) -> None:
    """dst[i] = the element `table[i] << shift` bytes into src. The table has been read, and dst written."""
    core, code = dst.core, as_unsigned(dst.code)
    addresses(table, count)
    are_inside = read_scattered(src, table.address, shift, count, lowest, highest)
    flow.gathered(dst, src, table.address, shift, count, lowest, highest)
    start, end = dst.address, end_of(dst, count)
    is_apart = start >= end_of(table, count) or end <= table.address
    if are_inside and is_apart and (start > src.address + (highest << shift) + BLOCK or end <= src.address):
        pick(code, start, src.address, table.address, shift, count)
        return
    if are_inside:
        pick(code, core.scratch, src.address, table.address, shift, count)
    else:
        _pick_what_exists(src, table.address, shift, count)
    move_bytes(start, core.scratch, end - start)


@inlined
def _check_reach(core: State, size: int, highest: int) -> None:
    if core.architecture == ASCEND_950 and size < 4 and highest >= _NARROW_INDICES * size:
        complain(core, OFFSET_TOO_FAR(limit=_NARROW_INDICES * size, offset=highest))


@routine
def _gather(dst: Tensor, src: Tensor, offsets: Tensor, count: int) -> None:
    core, size, count = dst.core, size_of(dst.code), min(read(offsets, count), write(dst, count))
    if count == 0:
        return
    lowest, highest, joined = table_extent(offsets.address, count)
    _check_reach(core, size, highest)
    may_overlap = src.address + lowest < end_of(dst, count) and dst.address < src.address + highest + size
    for lane in range(count if may_overlap or (joined | src.address) % size else 0):
        picked = moved(src, element(UINT32, offsets.address, lane))
        require_apart(dst, count, picked, 1)
        require_boundary(picked, size)
    gather_lanes(dst, src, offsets, 0, count, lowest, highest)


@inlined
def _end_count_form(dst: Tensor, count: int) -> None:
    """The 910B's library runs the whole repeats, and then the rest under a mask."""
    core, lanes = dst.core, REPEAT >> size_log2(dst.code)
    if core.architecture != ASCEND_950 and core.has_pipes and count // lanes > MAX_REPEATS:
        complain(core, REPEATS_WRAP(most=(MAX_REPEATS + 1) * lanes - 1, count=count))
    if count > 0:
        leave_lanes(core, (count - 1) % lanes + 1)


@instruction(ascend_c="Gather", pipe=V, dtypes=Dtypes(MIDDLE, EVERY), ranges={"base": BASE, "dst_rep_stride": STRIDE})
def gather(
    core: State,
    dst: Tensor,
    src: Tensor,
    offsets: Tensor,
    base: int,
    count: Params,
    repeats: int = COUNT_FORM,
    dst_rep_stride: int = BLOCKS_PER_REPEAT,
) -> None:
    """dst[i] = the element of src at byte `base + offsets[i]`. The offsets are uint32."""
    require_code(src, dst.code)
    require_code(offsets, UINT32)
    for tensor in (dst, src, offsets):
        require_operand(tensor)
    if repeats == COUNT_FORM:
        _gather(dst, moved(src, base), offsets, plain_count(core, count))
        _end_count_form(dst, plain_count(core, count))
        return
    require_dtype(core, dst.code, MIDDLE, EVERY & ~BYTES)
    lanes, strides = REPEAT >> size_log2(dst.code), (1, dst_rep_stride)
    for repeat in range(start_repeats(core, count, repeats, lanes)):
        end = 0
        while end < lanes:
            start, end = next_run(core, repeat, lanes, end, lanes)
            table = skipped(offsets, repeat * lanes + start)
            _gather(lane_at(dst, repeat, start, strides), moved(src, base), table, end - start)


@instruction(
    ascend_c="Brcb",
    pipe=V,
    dtypes=Dtypes(MIDDLE, EVERY),
    ranges={"repeats": Range(0, MAX_REPEATS), "strides": fields(BrcbRepeatParams, MAX_UINT16, MAX_UINT16)},
)
def brcb(core: State, dst: Tensor, src: Tensor, repeats: int, strides: Params = NO_PARAMS) -> None:
    """Fill a 32-byte block of dst with each element of src, eight to a repeat."""
    require_code(src, dst.code)
    require_operand(dst)
    require_operand(src)
    lanes, values = BLOCK >> size_log2(dst.code), staged(core, 0, dst.code)
    taken = staged(core, BLOCK, dst.code)
    dst_strides = strides_of(core, strides, 1, 0, BLOCKS_PER_REPEAT)
    if repeats and dst_strides[0] == 0:
        report_on(dst, WRITES_ONE_BLOCK())
    if core.architecture != ASCEND_950:
        reset_mask(core)
    for position in range(BLOCKS_PER_REPEAT * repeats):
        repeat, place = position // BLOCKS_PER_REPEAT, position % BLOCKS_PER_REPEAT
        if place == 0:
            fetch_lanes(taken, skipped(src, position), BLOCKS_PER_REPEAT)
        copy_lanes(values, skipped(taken, place), 1)
        for lane in range(1, lanes):
            flow.picked(skipped(values, lane), values)
            store_bits(end_of(values, lane), dst.code, load_bits(values.address, dst.code))
        block = lane_at(dst, repeat, place * lanes, dst_strides)
        done = 0 if dst.address == src.address else BLOCKS_PER_REPEAT * (repeat + 1)
        require_apart(block, lanes, skipped(src, done), BLOCKS_PER_REPEAT * repeats - done)
        if core.checking and max(block.address, src.address) < min(end_of(block, lanes), end_of(src, done)):
            report_on(moved(src, block.address - src.address), OVERLAPS_IN_PART())
        put_lanes(block, values, lanes)


@instruction(
    ascend_c="Gatherb",
    pipe=V,
    dtypes=Dtypes(code_set(UINT16, UINT32), EVERY),
    ranges={"repeats": Range(0, MAX_REPEATS), "strides": fields(BrcbRepeatParams, MAX_UINT8, MAX_UINT16)},
)
def gatherb(core: State, dst: Tensor, src: Tensor, offsets: Tensor, repeats: int, strides: Params = NO_PARAMS) -> None:
    """Copy to dst the 32-byte block at each of the uint32 byte offsets into src, eight to a repeat."""
    require_code(src, dst.code)
    require_code(offsets, UINT32)
    require_operand(dst)
    require_operand(src)
    lanes, values = BLOCK >> size_log2(dst.code), staged(core, 0, dst.code)
    block_stride, repeat_stride = strides_of(core, strides, 1, 0, BLOCKS_PER_REPEAT)
    if core.architecture != ASCEND_950:
        block_stride = max(block_stride, 1)
        reset_mask(core)
    count = read_operand(offsets, BLOCKS_PER_REPEAT * repeats)
    addresses(offsets, count)
    for position in range(count):
        source = moved(src, element(UINT32, offsets.address, position))
        lane = position % BLOCKS_PER_REPEAT * lanes
        target = lane_at(dst, position // BLOCKS_PER_REPEAT, lane, (block_stride, repeat_stride))
        require_aligned(source)
        require_apart(target, lanes, source, lanes)
        fetch_lanes(values, source, lanes)
        put_lanes(target, values, lanes)


@routine
def _scatter(dst: Tensor, src: Tensor, offsets: Tensor, count: int) -> None:
    core, size, count = dst.core, size_of(dst.code), min(read(offsets, count), read(src, count))
    if count == 0:
        return
    addresses(offsets, count)
    lowest, highest, _ = table_extent(offsets.address, count)
    _check_reach(core, size, highest)
    span, taken = min(highest - lowest + 1, core.capacity), core.scratch
    fill_bytes(taken, 0, span)
    for lane in range(count):
        offset = element(UINT32, offsets.address, lane)
        if offset - lowest < span:
            if byte_at(taken, offset - lowest):
                complain(core, SAME_OFFSET(offset))
            set_byte(taken, offset - lowest, 1)
        target = moved(dst, offset)
        require_boundary(target, size)
        require_apart(target, 1, skipped(src, lane + 1), count - lane - 1)
        copy_lanes(target, skipped(src, lane), write(target, 1))


@instruction(
    ascend_c="Scatter", pipe=V, dtypes=Dtypes(0, EVERY), ranges={"base": BASE, "src_rep_stride": Range(0, MAX_UINT8)}
)
def scatter(
    core: State,
    dst: Tensor,
    src: Tensor,
    offsets: Tensor,
    base: int,
    count: Params,
    repeats: int = COUNT_FORM,
    src_rep_stride: int = BLOCKS_PER_REPEAT,
) -> None:
    """The element of dst at byte `base + offsets[i]` = src[i]. The offsets are uint32, and all differ."""
    require_code(src, dst.code)
    require_code(offsets, UINT32)
    for tensor in (dst, src, offsets):
        require_operand(tensor)
    if repeats == COUNT_FORM:
        _scatter(moved(dst, base), src, offsets, plain_count(core, count))
        return
    require_dtype(core, dst.code, 0, EVERY & ~BYTES)
    lanes = REPEAT >> size_log2(dst.code)
    for repeat in range(start_repeats(core, count, repeats, lanes)):
        end = 0
        while end < lanes:
            start, end = next_run(core, repeat, lanes, end, lanes)
            table = skipped(offsets, repeat * lanes + start)
            _scatter(moved(dst, base), lane_at(src, repeat, start, (1, src_rep_stride)), table, end - start)
