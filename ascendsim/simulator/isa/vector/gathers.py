"""Instructions that rearrange elements within the UB."""

import numpy as np

from ....chips import ASCEND_950
from ...access import flow
from ...access.memory import read, read_scattered, write
from ...access.uses import addresses
from ...checks.bounds import require_boundary
from ...checks.legality import require_code, require_dtype, rule
from ...checks.problems import complain
from ...jit.elements import CODE, as_unsigned, by_dtype, element, load_bits, set_element, size_log2, size_of, store_bits
from ...jit.memory import fill_bytes, move_bytes
from ...jit.routine import family, inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, displaced, end_of, moved, skipped, staged
from ...state.regions import GARBAGE
from ...target.dtypes import BYTES, CODES, EVERY, MIDDLE, UINT32
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import V
from ..operands import fetch_lanes, put_lanes, require_apart, require_operand
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..rules import Dtypes, Range
from .lane_masks import MAX_REPEATS, next_run, start_repeats
from .repeats import COUNT_FORM, checked_stride, lane_at, plain_count, strides_of

_NARROW_INDICES = 1 << 16  # the elements that the 950 reaches in dtypes of one and two bytes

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


@routine
def _gather(dst: Tensor, src: Tensor, offsets: Tensor, count: int) -> None:
    core, size, count = dst.core, size_of(dst.code), min(read(offsets, count), write(dst, count))
    if count == 0:
        return
    lowest, highest, joined = table_extent(offsets.address, count)
    if core.architecture == ASCEND_950 and size < 4 and highest >= _NARROW_INDICES * size:
        complain(core, OFFSET_TOO_FAR(limit=_NARROW_INDICES * size, offset=highest))
    may_overlap = src.address + lowest < end_of(dst, count) and dst.address < src.address + highest + size
    for lane in range(count if may_overlap or (joined | src.address) % size else 0):
        picked = moved(src, element(UINT32, offsets.address, lane))
        require_apart(dst, count, picked, 1)
        require_boundary(picked, size)
    gather_lanes(dst, src, offsets, 0, count, lowest, highest)


@instruction(ascend_c="Gather", pipe=V, dtypes=Dtypes(MIDDLE, EVERY))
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
        return
    require_dtype(core, dst.code, MIDDLE, EVERY & ~BYTES)
    lanes, strides = REPEAT >> size_log2(dst.code), (1, checked_stride(core, dst_rep_stride))
    for repeat in range(start_repeats(core, count, repeats, lanes)):
        end = 0
        while end < lanes:
            start, end = next_run(core, repeat, lanes, end, lanes)
            table = skipped(offsets, repeat * lanes + start)
            _gather(lane_at(dst, repeat, start, strides), moved(src, base), table, end - start)


@instruction(ascend_c="Brcb", pipe=V, dtypes=Dtypes(MIDDLE, EVERY), ranges={"repeats": Range(0, MAX_REPEATS)})
def brcb(core: State, dst: Tensor, src: Tensor, repeats: int, strides: Params = NO_PARAMS) -> None:
    """Fill a 32-byte block of dst with each element of src, eight to a repeat."""
    require_code(src, dst.code)
    require_operand(dst)
    require_operand(src)
    lanes, values = BLOCK >> size_log2(dst.code), staged(core, 0, dst.code)
    dst_strides = strides_of(core, strides, 1, 0, BLOCKS_PER_REPEAT)
    for position in range(BLOCKS_PER_REPEAT * repeats):
        fetch_lanes(values, skipped(src, position), 1)
        for lane in range(1, lanes):
            flow.picked(skipped(values, lane), values)
            store_bits(end_of(values, lane), dst.code, load_bits(values.address, dst.code))
        block = lane_at(dst, position // BLOCKS_PER_REPEAT, position % BLOCKS_PER_REPEAT * lanes, dst_strides)
        require_apart(block, lanes, src, BLOCKS_PER_REPEAT * repeats)
        put_lanes(block, values, lanes)
