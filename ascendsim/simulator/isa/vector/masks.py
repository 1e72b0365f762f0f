"""Bit masks: made by comparing, and used to select or to compact. A mask has one bit a lane, lowest bit first."""

import operator

from ....chips import ASCEND_950
from ....findings import Kind
from ...access.trace import record_compaction, record_selection
from ...checks.legality import require, require_code, require_dtype, rule
from ...checks.report import complain, problem, report
from ...checks.undefined import (
    USED,
    clear_taint,
    first_undefined_bit,
    is_defined,
    origin_of,
    settle,
    settle_bits,
    taint_from,
)
from ...jit.memory import (
    below,
    byte_at,
    fill_bytes,
    move_bytes,
    set_byte,
    shift_down,
    trailing_zeros,
    word_at,
    wrapping_multiply,
)
from ...jit.routine import family, inlined, routine
from ...state.dtypes import INT32, UINT8, element, set_element
from ...state.handles import Tensor, Value
from ...state.records import BLOCK, READ, REPEAT, TRACING, WRITE, State, V
from ..operands import NEGATIVE_COUNT, issue, span
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..scalar.elements import load_operand
from ..tensors import moved, tensor_at
from .arithmetic import BYTES, EVERY, FLOATS, MIDDLE, ordering
from .gathers import WIDTH, by_width
from .lanes import (
    BAD_MASK,
    COUNT_FORM,
    TENSORS,
    WITH_SCALAR,
    end_count_form,
    lane_at,
    lane_enabled,
    loop_of,
    run_loop,
    start_repeats,
)
from .repeats import checked_stride, fetch_repeat, next_run, plain_count, require_form, require_operand, strides_of

LT, GT, EQ, LE, GE, NE = range(6)
COMPARE = min(map(ordering, (operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne)))
_PATTERNS = (0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF)  # a byte of each of GatherMask's own masks

BAD_PATTERN = rule(f"takes a pattern from 1 to {len(_PATTERNS)}, not {{a}}")
NOT_GATHER_PARAMS = rule("takes (src0_block_stride, repeat_times, src0_repeat_stride, src1_repeat_stride)")
BAD_COMPARISON = rule("was given {a}, which is none of LT, GT, EQ, LE, GE and NE")
UNEVEN_COUNT = problem(
    Kind.MISALIGNED,
    lambda event: (
        f"{event.instruction} works in whole {REPEAT}-byte repeats, so it leaves out the last {event.a} lanes"
    ),
    is_note=True,
)


@inlined
def _mask_bytes(mask: Tensor) -> Tensor:
    return tensor_at(mask.core, mask.region, mask.address, UINT8)


@routine
def _store_flags(mask: Tensor, count: int, origin: int) -> None:
    """Store as bits the `count` flags, a multiple of 8, that start the scratch space."""
    core, length = mask.core, span(mask, count >> 3, WRITE)
    if core.checking:
        settle_bits(mask, 8 * length, origin)
    flags, packed = core.scratch, mask.address
    for byte in range(length):  # the product gathers the low bit of eight bytes into its top byte
        set_byte(packed, byte, shift_down(wrapping_multiply(word_at(flags, byte), 0x0102040810204080), 56))


@routine
def _compare_count(loop: int, mask: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    core = mask.core
    left_out = count % (REPEAT >> (first.code & 3)) if count > 0 and core.architecture != ASCEND_950 else 0
    if left_out:
        complain(core, UNEVEN_COUNT, 0, left_out, 0, 0)
    count = min(span(first, count - left_out, READ), span(second, count - left_out, READ))
    whole, origin = (count + 7) & -8, 0
    run_loop(loop, core.scratch, first.address, second.address if loop & 3 == TENSORS else core.operand, count)
    fill_bytes(core.scratch + count, 0, whole - count)
    if not (is_defined(first, count) and is_defined(second, count)):
        clear_taint(core, whole)
        origin = max(taint_from(first, count), taint_from(second, count))
    _store_flags(mask, whole, origin)


@routine
def _compare_repeats(
    loop: int, mask: Tensor, first: Tensor, second: Tensor, enabled: Params, repeats: int, strides: Params
) -> None:
    core, lanes, operands = mask.core, REPEAT >> (first.code & 3), 3 if loop & 3 == TENSORS else 2
    repeats = start_repeats(core, enabled, repeats, lanes)
    low, high = core.mask[0], core.mask[1]
    if core.architecture != ASCEND_950 and not core.counter_mode:
        core.mask[0], core.mask[1] = -1, -1
    left, right = core.scratch + REPEAT, core.scratch + 2 * REPEAT if operands == 3 else core.operand
    for repeat in range(repeats):
        clear_taint(core, lanes)
        origin = fetch_repeat(first, repeat, lanes, strides_of(core, strides, operands, 1), left)
        if operands == 3:
            origin = max(origin, fetch_repeat(second, repeat, lanes, strides_of(core, strides, 3, 2), right))
        run_loop(loop, core.scratch, left, right, lanes)
        for lane in range(lanes):
            if not lane_enabled(core, repeat, lanes, lane):
                set_byte(core.scratch, lane, 0)
        _store_flags(moved(mask, repeat * lanes >> 3), lanes, origin)
    core.mask[0], core.mask[1] = low, high


@routine
def _compare(
    form: int, mask: Tensor, first: Tensor, second: Tensor, mode: int, count: Params, repeats: int, strides: Params
) -> None:
    core, mask = mask.core, _mask_bytes(mask)
    issue(core, V)
    require(core, below(mode, NE + 1), BAD_COMPARISON, mode, 0)
    require_form(first, FLOATS | (mode == EQ) << INT32, EVERY, repeats)
    for tensor in (mask, first, second):
        require_operand(tensor)
    loop = loop_of(COMPARE + mode, UINT8, first.code, form)
    if repeats == COUNT_FORM:
        _compare_count(loop, mask, first, second, plain_count(core, count))
    else:
        _compare_repeats(loop, mask, first, second, count, repeats, strides)


@instruction
def compare(
    core: State,
    mask: Tensor,
    src0: Tensor,
    src1: Tensor,
    mode: int,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """Set a bit of `mask` for each lane where the comparison holds. The 910B compares whole 256-byte repeats only."""
    require_code(src1, src0.code)
    _compare(TENSORS, mask, src0, src1, mode, count, repeats, strides)


@instruction
def compare_scalar(
    core: State,
    mask: Tensor,
    src: Tensor,
    scalar: Value,
    mode: int,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """As compare, against a scalar."""
    load_operand(core, scalar, src.code)
    _compare(WITH_SCALAR, mask, src, src, mode, count, repeats, strides)


@family(4, by_width)
def _blend(shift: int, target: int, mask: int, bit: int, first: int, second: int, step: int, count: int) -> None:
    for lane in range(count):
        chosen, other = element(WIDTH, first, lane), element(WIDTH, second, lane * step)
        set_element(
            WIDTH, target, lane, chosen if byte_at(mask, (bit + lane) >> 3) >> ((bit + lane) & 7) & 1 else other
        )


@routine
def _select_lanes(form: int, dst: Tensor, mask: Tensor, bit: int, first: Tensor, second: Tensor, count: int) -> None:
    """The lanes lie one after another, and the first has the mask's `bit`."""
    core, shift, origin = dst.core, dst.code & 3, 0
    mask, bit = moved(mask, bit >> 3), bit & 7
    readable = min(
        span(first, count, READ), span(second, count, READ), 8 * span(mask, (bit + count + 7) >> 3, READ) - bit
    )
    count = max(0, min(readable, span(dst, count, WRITE)))
    other, step = (second.address, 1) if form == TENSORS else (core.operand, 0)
    if core.checking and count:
        bad_bit = first_undefined_bit(mask, bit, bit + count)
        if bad_bit < bit + count or not (is_defined(first, count) and is_defined(second, count)):
            clear_taint(core, count)
            origin = taint_from(second, count * step)
            move_bytes(core.scratch, core.taint, count)
            clear_taint(core, count)
            origin = max(origin, taint_from(first, count))
            _blend(0, core.taint, mask.address, bit, core.taint, core.scratch, 1, count)
        while bad_bit < bit + count:
            set_byte(core.taint, bad_bit - bit, 1)
            origin, bad_bit = origin_of(mask.region), first_undefined_bit(mask, bad_bit + 1, bit + count)
    if core.checking == TRACING:
        record_selection(dst, mask.address, bit, first.address, other, count)
    _blend(shift, core.scratch, mask.address, bit, first.address, other, step, count)
    move_bytes(dst.address, core.scratch, count << shift)
    if core.checking:
        settle(dst, count, origin)


@routine
def _select(
    form: int,
    dst: Tensor,
    mask: Tensor,
    first: Tensor,
    second: Tensor,
    count: Params,
    repeats: int,
    strides: Params,
    reuse_mask: int,
) -> None:
    core, mask, shift = dst.core, _mask_bytes(mask), dst.code & 3
    issue(core, V)
    require_form(dst, FLOATS, EVERY, repeats)
    require_code(first, dst.code)
    require_code(second, dst.code)
    for tensor in (dst, mask, first, second):
        require_operand(tensor)
    lanes = REPEAT >> shift
    if repeats == COUNT_FORM:
        total = span(dst, plain_count(core, count), WRITE) if reuse_mask else plain_count(core, count)
        require(core, total >= 0, NEGATIVE_COUNT, total, 0)
        stretch = lanes if reuse_mask else max(total, 1)
        for start in range(0, total, stretch):
            at, length = start << shift, min(stretch, total - start)
            _select_lanes(form, moved(dst, at), mask, 0, moved(first, at), moved(second, at), length)
        end_count_form(core)
        return
    out, one = strides_of(core, strides, 3, 0), strides_of(core, strides, 3, 1)
    two = strides_of(core, strides, 3, 2) if form == TENSORS else one
    stretch = lanes if out[0] == one[0] == two[0] == 1 else BLOCK >> shift
    for repeat in range(start_repeats(core, count, repeats, lanes)):
        start, end = next_run(core, repeat, lanes, 0, stretch)
        while start < end:
            _select_lanes(
                form,
                lane_at(dst, repeat, start, out[0], out[1]),
                mask,
                start if reuse_mask else repeat * lanes + start,
                lane_at(first, repeat, start, one[0], one[1]),
                lane_at(second, repeat, start, two[0], two[1]),
                end - start,
            )
            start, end = next_run(core, repeat, lanes, end, stretch)


@instruction
def select(
    core: State,
    dst: Tensor,
    mask: Tensor,
    src0: Tensor,
    src1: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
    reuse_mask: int = False,
) -> None:
    """dst = src0 where the mask's bit is 1, else src1. With `reuse_mask`, every repeat takes the mask's first bits."""
    _select(TENSORS, dst, mask, src0, src1, count, repeats, strides, reuse_mask)


@instruction
def select_scalar(
    core: State,
    dst: Tensor,
    mask: Tensor,
    src: Tensor,
    scalar: Value,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src where the mask's bit is 1, else scalar. `strides` are BinaryRepeatParams."""
    load_operand(core, scalar, dst.code)
    _select(WITH_SCALAR, dst, mask, src, src, count, repeats, strides, False)


@family(4, by_width)
def _compact(shift: int, target: int, source: int, mask: int, count: int) -> int:
    kept = 0
    for start in range(0, count, 64):
        bits = word_at(mask, start >> 6) & shift_down(-1, max(0, start + 64 - count))
        while bits:
            set_element(WIDTH, target, kept, element(WIDTH, source, start + trailing_zeros(bits)))
            kept += 1
            bits &= bits - 1
    return kept


@routine
def _keep(dst: Tensor, src: Tensor, bits: int, count: int) -> int:
    """Store those of `count` checked elements whose bit at the address `bits` is 1. Returns how many."""
    core, shift, origin = dst.core, dst.code & 3, 0
    if not is_defined(src, count):
        clear_taint(core, count)
        origin = taint_from(src, count)
        _compact(0, core.taint, core.taint, bits, count)
    kept = _compact(shift, core.scratch, src.address, bits, count)
    stored = span(dst, kept, WRITE)
    if core.checking == TRACING:
        record_compaction(dst, src.address, bits, count, stored)
    move_bytes(dst.address, core.scratch, stored << shift)
    if core.checking:
        settle(dst, stored, origin)
    return kept


@routine
def _keep_masked(dst: Tensor, src: Tensor, mask: Tensor, pattern: int, count: int) -> int:
    """The bits are those of `mask` or, unless it is 0, the byte `pattern` over and over."""
    core = dst.core
    if pattern:
        count, bits = span(src, count, READ), core.scratch + core.capacity
        fill_bytes(bits, pattern, (count + 7) >> 3)
        return _keep(dst, src, bits, count)
    count = min(span(src, count, READ), 8 * span(mask, (count + 7) >> 3, READ))
    bad_bit = first_undefined_bit(mask, 0, count) if core.checking else count
    if bad_bit < count:
        origin = origin_of(mask.region)
        report(core, USED, mask.region, mask.address + (bad_bit >> 3), origin, origin, 0, 0)
    return _keep(dst, src, mask.address, count)


@routine
def _keep_repeats(dst: Tensor, src: Tensor, mask: Tensor, pattern: int, count: int, params: Params) -> int:
    core, shift, kept = dst.core, dst.code & 3, 0
    require(core, params[0] == 4, NOT_GATHER_PARAMS, 0, 0)
    require(core, below(count, core.capacity + 1), BAD_MASK, count, core.capacity)
    for field in params[1:5]:
        checked_stride(core, field)
    count = count if count else REPEAT >> shift
    stretch = count if params[1] == 1 else BLOCK >> shift
    for repeat in range(params[2]):
        for lane in range(0, count, stretch):
            part, bits = lane_at(src, repeat, lane, params[1], params[3]), repeat * params[4] * BLOCK + (lane >> 3)
            kept += _keep_masked(
                moved(dst, kept << shift), part, moved(mask, bits), pattern, min(stretch, count - lane)
            )
    return kept


@inlined
def _gather_mask(dst: Tensor, src: Tensor, mask: Tensor, pattern: int, count: int, params: Params) -> int:
    issue(dst.core, V)
    require_dtype(dst, MIDDLE, MIDDLE | BYTES)
    require_code(src, dst.code)
    require_operand(dst)
    require_operand(src)
    require_operand(mask)
    if params[0] == 0:
        return _keep_masked(dst, src, mask, pattern, count)
    return _keep_repeats(dst, src, mask, pattern, count, params)


@instruction
def gather_mask(core: State, dst: Tensor, src: Tensor, mask: Tensor, count: int, params: Params = NO_PARAMS) -> int:
    """Pack those of `count` elements whose bit is 1, in order, and return how many. The count needs no wait.

    With GatherMaskParams, `count` is the elements of each repeat, or 0 for 256 bytes.
    """
    return _gather_mask(dst, src, _mask_bytes(mask), 0, count, params)


@instruction
def gather_pattern(core: State, dst: Tensor, src: Tensor, pattern: int, count: int, params: Params = NO_PARAMS) -> int:
    """gather_mask with a built-in mask: 1 and 2 keep that one of each two, 3 to 6 one of each four, and 7 all."""
    require(core, below(pattern - 1, len(_PATTERNS)), BAD_PATTERN, pattern, 0)
    return _gather_mask(dst, src, src, _PATTERNS[pattern - 1], count, params)
