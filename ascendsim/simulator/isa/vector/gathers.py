"""Instructions that rearrange elements within the UB."""

from typing import Any

from ....chips import ASCEND_950
from ....findings import Kind
from ...access.trace import PICK, record_access, record_gather, record_in_core
from ...checks.bounds import MISALIGNED
from ...checks.legality import require, require_code, require_dtype, rule
from ...checks.report import complain, problem, report
from ...checks.undefined import clear_taint, first_undefined, is_defined, origin_of, require_defined, settle
from ...jit.memory import below, byte_at, fill_bytes, move_bytes, set_byte, wrapping_add
from ...jit.routine import family, routine
from ...state.dtypes import (
    CODES,
    FLOAT16,
    INT8,
    INT64,
    UINT32,
    decode,
    element,
    encode,
    load_bits,
    set_element,
    store_bits,
)
from ...state.handles import Tensor, Value
from ...state.records import BLOCK, GARBAGE, READ, REPEAT, TRACING, WRITE, State, V
from ..operands import byte_length, issue, operand, span
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..scalar.elements import bits_as, require_defined_value
from ..tensors import moved
from .arithmetic import BASIC, BYTES, EVERY, MIDDLE
from .lanes import BAD_REPEATS, COUNT_FORM, MAX_REPEATS, lane_at, start_repeats
from .repeats import checked_stride, fetch_lanes, next_run, plain_count, put_lanes, require_operand, strides_of

OFFSET_TOO_FAR = rule("takes offsets below {b} for this dtype on the 950, not {a}")
SHARED_OPERANDS = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} writes {event.element}, which it also reads; give it a separate destination",
)

WIDTH = CODE = 0


def by_width(shift: int) -> dict[str, Any]:
    """Specialise a family on the unsigned dtype of `1 << shift` bytes."""
    return {"WIDTH": shift}


def by_dtype(code: int) -> dict[str, Any]:
    return {"CODE": code}


@routine
def require_apart(dst: Tensor, written: int, src: Tensor, read: int) -> None:
    start = max(dst.address, src.address)
    if start - dst.address < byte_length(dst, written) and start - src.address < byte_length(src, read):
        report(dst.core, SHARED_OPERANDS, dst.region, start, 0, 0, 0, 0)


@family(4, by_width)
def _pick(shift: int, target: int, source: int, offsets: int, count: int) -> None:
    for lane in range(count):
        set_element(WIDTH, target, lane, element(WIDTH, source + element(UINT32, offsets, lane), 0))


@routine
def _pick_one_by_one(src: Tensor, offsets: int, count: int) -> int:
    """Gather into the scratch space with every check on each lane. Returns the origin of undefined lanes."""
    core, itemsize, origin = src.core, 1 << (src.code & 3), 0
    clear_taint(core, count)
    for lane in range(count):
        picked = moved(src, element(UINT32, offsets, lane))
        if picked.address % itemsize:
            report(core, MISALIGNED, src.region, picked.address, 0, picked.address % itemsize, itemsize, 0)
        exists = span(picked, 1, READ)
        if exists:
            store_bits(core.scratch + lane * itemsize, src.code, load_bits(picked.address, src.code))
        else:
            fill_bytes(core.scratch + lane * itemsize, GARBAGE, itemsize)
        if not (exists and is_defined(picked, 1)):
            origin = origin_of(src.region)
            set_byte(core.taint, lane, 1)
    return origin


@routine
def _gather(dst: Tensor, src: Tensor, offsets: Tensor, count: int) -> None:
    core, count = dst.core, min(span(offsets, count, READ), span(dst, count, WRITE))
    if count == 0:
        return
    shift, region, table = dst.code & 3, src.region, offsets.address
    low, high, stray = 1 << 32, 0, src.address
    for lane in range(count):
        offset = element(UINT32, table, lane)
        low, high, stray = min(low, offset), max(high, offset), stray | offset
    if core.checking:
        require_defined(core, offsets.region, table, table + 4 * count)
    start, end = wrapping_add(src.address, low), wrapping_add(src.address, high + (1 << shift))
    if core.architecture == ASCEND_950 and shift < 2 and high >> shift >= 1 << 16:
        complain(core, OFFSET_TOO_FAR, 0, high, 1 << 16 << shift, 0)
    for lane in range(count if start < dst.address + (count << shift) and dst.address < end else 0):
        require_apart(dst, count, moved(src, element(UINT32, table, lane)), 1)
    inside = region.base <= start < end <= region.base + region.size and stray & ((1 << shift) - 1) == 0
    origin = 0
    if inside and first_undefined(region, start, end) == end:
        span(moved(src, low), (end - start) >> shift, READ)
        _pick(shift, core.scratch, src.address, table, count)
    else:
        origin = _pick_one_by_one(src, table, count)
    if core.checking == TRACING:
        record_gather(dst, src.address, table, 1, count)
    move_bytes(dst.address, core.scratch, count << shift)
    if core.checking:
        settle(dst, count, origin)


@instruction
def gather(
    core: State,
    dst: Tensor,
    src: Tensor,
    offsets: Tensor,
    base: int,
    count: Params,
    repeats: int = COUNT_FORM,
    dst_rep_stride: int = 8,
) -> None:
    """dst[i] = the element of src at byte `base + offsets[i]`. The offsets are uint32."""
    issue(core, V)
    require_dtype(dst, MIDDLE, EVERY if repeats == COUNT_FORM else EVERY & ~BYTES)
    require_code(src, dst.code)
    require_code(offsets, UINT32)
    for tensor in (dst, src, offsets):
        require_operand(tensor)
    if repeats == COUNT_FORM:
        _gather(dst, moved(src, base), offsets, plain_count(core, count))
        return
    lanes, stride = REPEAT >> (dst.code & 3), checked_stride(core, dst_rep_stride)
    for repeat in range(start_repeats(core, count, repeats, lanes)):
        end = 0
        while end < lanes:
            start, end = next_run(core, repeat, lanes, end, lanes)
            table = moved(offsets, 4 * (repeat * lanes + start))
            _gather(lane_at(dst, repeat, start, 1, stride), moved(src, base), table, end - start)


@instruction
def brcb(core: State, dst: Tensor, src: Tensor, repeats: int, strides: Params = NO_PARAMS) -> None:
    """Fill a 32-byte block of dst with each element of src, eight to a repeat."""
    issue(core, V)
    require_dtype(dst, MIDDLE, EVERY)
    require_code(src, dst.code)
    require_operand(dst)
    require_operand(src)
    require(core, below(repeats, MAX_REPEATS + 1), BAD_REPEATS, repeats, 0)
    shift, (block_stride, repeat_stride) = dst.code & 3, strides_of(core, strides, 1, 0)
    for position in range(8 * repeats):
        origin = fetch_lanes(moved(src, position << shift), 1, core.scratch, 0)
        for lane in range(1, BLOCK >> shift):
            if core.checking == TRACING:
                record_in_core(core, PICK, 0, core.scratch + (lane << shift), 1 << shift, core.scratch)
            store_bits(core.scratch + (lane << shift), dst.code, load_bits(core.scratch, dst.code))
        block = moved(dst, ((position >> 3) * repeat_stride + (position & 7) * block_stride) * BLOCK)
        require_apart(block, BLOCK >> shift, src, 8 * repeats)
        fill_bytes(core.taint, 1, BLOCK >> shift)
        put_lanes(block, BLOCK >> shift, core.scratch, 0, origin)


@family(CODES, by_dtype)
def _progress(code: int, target: int, first: int, step: int, count: int, on_950: bool) -> None:
    """The library computes a block, or on the 950 a repeat, and gets the rest by adding to earlier elements."""
    lanes, start, rise = REPEAT >> (CODE & 3), decode(CODE, first), decode(CODE, step)
    seeded = lanes if on_950 else lanes >> 3
    for lane in range(min(count, seeded)):
        exact = CODE == FLOAT16 and not on_950
        set_element(CODE, target, lane, start + (rise * lane if exact else decode(CODE, encode(CODE, rise * lane))))
    for lane in range(seeded, count):
        back = seeded if lane < lanes else lanes
        set_element(CODE, target, lane, element(CODE, target, lane - back) + decode(CODE, encode(CODE, rise * back)))


@instruction
def arith_progression(core: State, dst: Tensor, first: Value, step: Value, count: int) -> None:
    """dst[i] = first + i * step. Floats gather the rounding errors of the library's running sums."""
    issue(core, V)
    require_dtype(dst, BASIC, BASIC | 1 << INT64)
    require_defined_value(core, first)
    require_defined_value(core, step)
    count, start, rise = operand(dst, count, WRITE), bits_as(core, first, dst.code), bits_as(core, step, dst.code)
    _progress(dst.code, dst.address, start, rise, count, core.architecture == ASCEND_950)
    if core.checking:
        settle(dst, count, 0)


@routine
def _radix_pass(keys: Tensor, digit: int, order: int, into: int, count: int) -> None:
    """One stable pass over byte `digit` of the keys. `order` and `into` hold positions."""
    shift, starts = keys.code & 3, keys.core.thread_order
    flip = 0x80 if keys.code >= INT8 and digit == (1 << shift) - 1 else 0
    for value in range(257):
        starts[value] = 0
    for lane in range(count):
        starts[(byte_at(keys.address + digit, lane << shift) ^ flip) + 1] += 1
    for value in range(256):
        starts[value + 1] += starts[value]
    for lane in range(count):
        position = element(UINT32, order, lane)
        value = byte_at(keys.address + digit, position << shift) ^ flip
        set_element(UINT32, into, starts[value], position)
        starts[value] += 1


@instruction
def sort(core: State, dst: Tensor, positions: Tensor, src: Tensor, count: int) -> None:
    """The 950's radix sort of integers: stable and ascending. `positions`, uint32, gets where each came from."""
    issue(core, V)
    require_dtype(dst, 0, (2 << INT64) - 1)
    require_code(src, dst.code)
    require_code(positions, UINT32)
    count = min(operand(src, count, READ), operand(dst, count, WRITE), operand(positions, count, WRITE))
    require_apart(dst, count, src, count)
    require_apart(positions, count, src, count)
    shift, order, spare = dst.code & 3, core.scratch, core.scratch + 4 * count
    for lane in range(count):
        set_element(UINT32, order, lane, lane)
    for digit in range(1 << shift):
        _radix_pass(src, digit, order, spare, count)
        order, spare = spare, order
    if core.checking and count:
        require_defined(core, src.region, src.address, src.address + (count << shift))
        settle(dst, count, 0)
        settle(positions, count, 0)
    for lane in range(count):
        set_element(UINT32, spare, lane, element(UINT32, order, lane) << shift)
    if core.checking == TRACING and count:
        record_gather(dst, src.address, spare, 1, count)
        record_access(core, src.region, src.address, count << shift, READ)
        record_access(core, positions.region, positions.address, 4 * count, WRITE)
    _pick(shift, dst.address, src.address, spare, count)
    move_bytes(positions.address, order, 4 * count)
