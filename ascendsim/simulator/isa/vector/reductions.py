"""Sums, maxima and minima: of pairs, of blocks, of repeats, and of whole tensors.

A sum within a repeat is a pairwise tree that rounds at every step, and lanes that the mask leaves out add zero.
"""

import math

from ....chips import ASCEND_950
from ...access.trace import COPY, FILL, PAIRS, PICK, record_in_core
from ...checks.bounds import MISALIGNED
from ...checks.hazards import await_pipe
from ...checks.legality import require, require_code, require_dtype, require_local, rule
from ...checks.report import report
from ...checks.undefined import clear_taint, undefine
from ...jit.memory import below, byte_at, fill_bytes, move_bytes, set_byte
from ...jit.routine import family, inlined, routine
from ...state.dtypes import (
    CODES,
    INT16,
    INT64,
    UINT16,
    UINT32,
    UINT64,
    element,
    from_float,
    load_bits,
    set_element,
    store_bits,
)
from ...state.handles import Tensor
from ...state.records import BLOCK, GARBAGE, READ, REPEAT, TRACING, WRITE, S, State, V
from ..operands import issue, operand, span
from ..parameters import Params
from ..registry import instruction
from ..tensors import moved
from .arithmetic import ADD, FLOATS, LONGS, MIDDLE_INTEGERS, declare
from .casts import CONVERT
from .gathers import CODE, by_dtype
from .lanes import COUNT_FORM, TENSORS, end_count_form, lane_enabled, load_mask, loop_of, run_recorded, start_repeats
from .repeats import checked_stride, fetch_repeat, plain_count, put_lanes, require_form, require_operand

ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX = range(4)
_SUM, _MAX, _MIN = 0, 1, -1
_PAIR, _BLOCK, _WHOLE = range(3)
_RESULTS = 4 * REPEAT  # where they start in the scratch space, after the lanes that are being reduced

BAD_ORDER = rule("was given {a}, which is none of the four ORDER constants")
TOO_MANY_REPEATS = rule("repeats 0 to {b} times, not {a}")


@family(CODES, by_dtype)
def _add_pairs(code: int, values: int, count: int, sums: int) -> None:
    """Add neighbours, and then their sums, until there are `sums` left at the start of `values`."""
    while count > sums:
        if count & 1:
            set_element(CODE, values, count, 0)
        count = (count + 1) >> 1
        for lane in range(count):
            set_element(CODE, values, lane, element(CODE, values, 2 * lane) + element(CODE, values, 2 * lane + 1))


@routine
def _record(core: State, kind: int, target: int, length: int, source: int) -> None:
    if core.checking == TRACING:
        record_in_core(core, kind, 0, target, length, source)


@routine
def _sum_tree(core: State, code: int, values: int, count: int, sums: int) -> None:
    """`_add_pairs`, which a replay takes a level at a time."""
    size = 1 << (code & 3)
    while core.checking == TRACING and count > sums:
        if count & 1:
            record_in_core(core, FILL, 0, values + count * size, size, values)
            store_bits(values + count * size, code, 0)
        half = (count + 1) >> 1
        record_in_core(core, PAIRS, loop_of(ADD, code, code, TENSORS), values, half * size, values)
        _add_pairs(code, values, count, half)
        count = half
    _add_pairs(code, values, count, sums)


@family(CODES, by_dtype)
def _beats(code: int, kind: int, challenger: int, holder: int) -> bool:
    """Of the elements at two addresses. A NaN beats every number."""
    new, old = element(CODE, challenger, 0), element(CODE, holder, 0)
    if CODE == UINT64 and (new < 0) != (old < 0):  # it is read as an int64
        new, old = old, new
    return (new > old if kind == _MAX else new < old) or (new != new and old == old)


@routine
def _best_lane(src: Tensor, kind: int, repeat: int, start: int, end: int) -> int:
    """Which enabled lane of the fetched repeat, from `start` to `end`, is the first extreme. -1 if there is none."""
    core, shift, best = src.core, src.code & 3, -1
    for lane in range(start, end):
        if lane_enabled(core, repeat, REPEAT >> shift, lane):
            if best < 0 or _beats(src.code, kind, core.scratch + (lane << shift), core.scratch + (best << shift)):
                best = lane
    return best


@inlined
def _require_boundary(dst: Tensor, boundary: int) -> None:
    require_local(dst)
    if dst.address % boundary and dst.core.has_pipes:
        report(dst.core, MISALIGNED, dst.region, dst.address, 0, dst.address % boundary, boundary, 0)


@routine
def _store_groups(dst: Tensor, repeat: int, lanes: int, groups: int, fills: bool, origin: int) -> None:
    """Store each group's result. One with no enabled lane is stored only if the chip `fills` it."""
    core, width, start = dst.core, lanes // groups, 0
    for group in range(groups + 1):
        stored, flagged = False, 0
        for lane in range(group * width, min(lanes, (group + 1) * width)):
            stored |= fills or lane_enabled(core, repeat, lanes, lane)
            flagged |= byte_at(core.taint, lane)
        set_byte(core.taint, group, flagged)
        if not stored:
            if start < group:
                put_lanes(moved(dst, start << (dst.code & 3)), group - start, core.scratch + _RESULTS, start, origin)
            start = group + 1


@routine
def _store_extreme(dst: Tensor, holder: int, index: int, order: int, origin: int) -> None:
    core, code, size = dst.core, dst.code, 1 << (dst.code & 3)
    count = 1 if order == ORDER_ONLY_VALUE else 4 // size if order == ORDER_ONLY_INDEX else 2
    if order == ORDER_ONLY_INDEX:
        _record(core, FILL, core.scratch, 4, holder)
        store_bits(core.scratch, UINT32, index)
    else:
        value_at = core.scratch + size * (order == ORDER_INDEX_VALUE)
        index_at = core.scratch + size * (order != ORDER_INDEX_VALUE)
        _record(core, PICK, value_at, size, holder)
        store_bits(value_at, code, load_bits(holder, code))
        _record(core, FILL, index_at, size, holder)
        store_bits(index_at, code, index)
    fill_bytes(core.taint, 1, count)
    put_lanes(dst, count, core.scratch, 0, origin)


@routine
def _reduce_repeats(
    kind: int,
    scope: int,
    dst: Tensor,
    src: Tensor,
    mask: Params,
    repeats: int,
    strides: tuple[int, int, int],
    order: int,
) -> None:
    core, code, shift = dst.core, src.code, src.code & 3
    issue(core, V)
    require_dtype(src, FLOATS, FLOATS | MIDDLE_INTEGERS if scope == _WHOLE else FLOATS)
    require_code(dst, code + 1 if kind == _SUM and (code == INT16 or code == UINT16) else code)  # they sum in 32 bits
    require(core, below(order, ORDER_ONLY_INDEX + 1), BAD_ORDER, order, 0)
    lanes, values, results = REPEAT >> shift, core.scratch, core.scratch + _RESULTS
    groups = 1 if scope == _WHOLE else REPEAT // BLOCK if scope == _BLOCK else lanes // 2
    unit = 4 if order == ORDER_ONLY_INDEX else (groups if order == ORDER_ONLY_VALUE else 2) << (dst.code & 3)
    require_operand(src)
    _require_boundary(dst, min(unit, BLOCK))
    step = unit * checked_stride(core, strides[0])
    source_strides = checked_stride(core, strides[1]), checked_stride(core, strides[2])
    for repeat in range(start_repeats(core, mask, repeats, lanes)):
        clear_taint(core, lanes)
        origin, target = fetch_repeat(src, repeat, lanes, source_strides, values), moved(dst, repeat * step)
        if kind == _SUM:
            run_recorded(core, loop_of(CONVERT, dst.code, code, TENSORS), results, values, values, lanes)
            _sum_tree(core, dst.code, results, lanes, groups)
        elif scope == _WHOLE:
            best = _best_lane(src, kind, repeat, 0, lanes)
            if best >= 0:
                _store_extreme(target, values + (best << shift), best, order, origin)
            continue
        else:
            for group in range(groups):
                best = _best_lane(src, kind, repeat, group * lanes // groups, (group + 1) * lanes // groups)
                bits = load_bits(values + (best << shift), code) if best >= 0 else from_float(-kind * math.inf, code)
                _record(
                    core, PICK if best >= 0 else FILL, results + (group << shift), 1 << shift, values + (best << shift)
                )
                store_bits(results + (group << shift), code, bits)
        _store_groups(target, repeat, lanes, groups, core.architecture == ASCEND_950, origin)


def _declare_partial(name: str, summary: str, kind: int, scope: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        repeats: int,
        mask: Params,
        dst_rep_stride: int = 1,
        src_blk_stride: int = 1,
        src_rep_stride: int = 8,
    ) -> None:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        _reduce_repeats(kind, scope, dst, src, mask, repeats, strides, ORDER_ONLY_VALUE)

    declare(run, name, f"{summary} Unlike other instructions, it takes `repeats` before `mask`.")


def _declare_whole_extreme(name: str, summary: str, kind: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        mask: Params,
        repeats: int,
        dst_rep_stride: int = 1,
        src_blk_stride: int = 1,
        src_rep_stride: int = 8,
        order: int = ORDER_VALUE_INDEX,
    ) -> None:
        _reduce_repeats(kind, _WHOLE, dst, src, mask, repeats, (dst_rep_stride, src_blk_stride, src_rep_stride), order)

    declare(run, name, f"{summary} `order` lays out the value and the bits of its first lane's number.")


_declare_partial("pair_reduce_sum", "The sum of each two neighbours.", _SUM, _PAIR)
_declare_partial("block_reduce_sum", "The sum of each 32-byte block.", _SUM, _BLOCK)
_declare_partial("block_reduce_max", "The maximum of each 32-byte block.", _MAX, _BLOCK)
_declare_partial("block_reduce_min", "The minimum of each 32-byte block.", _MIN, _BLOCK)
_declare_whole_extreme("whole_reduce_max", "The maximum of each repeat.", _MAX)
_declare_whole_extreme("whole_reduce_min", "The minimum of each repeat.", _MIN)


@instruction
def whole_reduce_sum(
    core: State,
    dst: Tensor,
    src: Tensor,
    mask: Params,
    repeats: int,
    dst_rep_stride: int = 1,
    src_blk_stride: int = 1,
    src_rep_stride: int = 8,
) -> None:
    """The sum of each repeat."""
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    _reduce_repeats(_SUM, _WHOLE, dst, src, mask, repeats, strides, ORDER_ONLY_VALUE)


@routine
def _start_total(dst: Tensor, src: Tensor, work: Tensor, count: Params, repeats: int, results: int) -> int:
    """Take the mask of a reduction to `results` elements, or make one from its count. Returns the repeats."""
    core, lanes = dst.core, REPEAT >> (src.code & 3)
    issue(core, V)
    require_code(dst, src.code)
    require_code(work, src.code)
    _require_boundary(dst, results << (dst.code & 3))
    require_operand(work)
    if repeats == COUNT_FORM:
        core.counter_mode, core.mask[0] = 1, operand(src, plain_count(core, count), READ)
        return (core.mask[0] + lanes - 1) // lanes
    require_operand(src)
    if core.counter_mode:
        return start_repeats(core, count, repeats, lanes)
    require(core, below(repeats, core.capacity // BLOCK + 1), TOO_MANY_REPEATS, repeats, core.capacity // BLOCK)
    load_mask(core, count, lanes)
    return repeats


@inlined
def _end_total(core: State, before: tuple[int, int, int]) -> None:
    core.counter_mode, core.mask[0], core.mask[1] = before
    end_count_form(core)


@routine
def _spoil(work: Tensor, count: int) -> None:
    """The library leaves its partial results in the work tensor."""
    length = span(work, count, WRITE) << (work.code & 3)
    _record(work.core, FILL, work.address, length, work.address)
    fill_bytes(work.address, GARBAGE, length)
    if work.core.checking:
        undefine(work.core, work.region, work.address, work.address + length, work.region.label)


@routine
def _sum_by_rows(src: Tensor, rows: int, stride: int) -> int:
    """The 950 adds two to four repeats lane by lane first. Leaves the sum among the results; returns the origin."""
    core, lanes, origin = src.core, REPEAT >> (src.code & 3), 0
    first, add = core.scratch + _RESULTS, loop_of(ADD, src.code, src.code, TENSORS)
    _record(core, FILL, first, 4 * REPEAT, first)
    fill_bytes(first, 0, 4 * REPEAT)
    for row in range(rows):
        origin = max(origin, fetch_repeat(src, row, lanes, (1, stride), first + row * REPEAT))
    for target, source in ((0, 1), (2, 3), (0, 2)):
        run_recorded(core, add, first + target * REPEAT, first + target * REPEAT, first + source * REPEAT, lanes)
    _sum_tree(core, src.code, first, lanes, 1)
    return origin


@routine
def _sum_by_repeats(src: Tensor, repeats: int, stride: int, in_sequence: bool) -> int:
    """As `_sum_by_rows`, where each repeat is summed by itself first."""
    core, code, size, origin = src.core, src.code, 1 << (src.code & 3), 0
    values, sums = core.scratch, core.scratch + _RESULTS
    for repeat in range(repeats):
        origin = max(origin, fetch_repeat(src, repeat, REPEAT // size, (1, stride), values))
        _sum_tree(core, code, values, REPEAT // size, 1)
        if in_sequence and repeat:
            run_recorded(core, loop_of(ADD, code, code, TENSORS), sums, sums, values, 1)
        else:
            _record(core, COPY, sums + repeat * size, size, values)
            move_bytes(sums + repeat * size, values, size)
    _sum_tree(core, code, sums, 1 if in_sequence else repeats, 1)
    return origin


@instruction
def reduce_sum(
    core: State,
    dst: Tensor,
    src: Tensor,
    work: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    src_rep_stride: int = 8,
) -> None:
    """dst[0] = the sum of src, in the chip's order. `work` may be left undefined, up to an element for each repeat."""
    require_form(src, FLOATS, FLOATS | LONGS, repeats)
    before, counted = (core.counter_mode, core.mask[0], core.mask[1]), repeats == COUNT_FORM
    repeats, stride = _start_total(dst, src, work, count, repeats, 1), checked_stride(core, src_rep_stride)
    on_950, integers = core.architecture == ASCEND_950, src.code <= INT64
    if repeats:
        if on_950 and core.counter_mode and 2 <= repeats <= 4:
            origin = _sum_by_rows(src, repeats, 8 if counted else stride)
        else:
            in_sequence = integers or (counted and not on_950)
            origin = _sum_by_repeats(src, repeats, 8 if counted else stride, in_sequence)
            _spoil(work, 0 if in_sequence or (on_950 and repeats == 1) else repeats)
        set_byte(core.taint, 0, 1)
        put_lanes(dst, 1, core.scratch + _RESULTS, 0, origin)
        if (counted and not integers) if on_950 else (counted or repeats <= REPEAT >> (src.code & 3)):
            await_pipe(core, S, V)  # the library reads the sum with the scalar unit
    if counted:
        _end_total(core, before)


@routine
def _work_for_extreme(repeats: int, shift: int, with_index: int) -> int:
    """Each round leaves a value and an index for each repeat. To trace the index, the 910B keeps every round."""
    used = results = 2 * repeats
    while with_index and results > 2:
        results = 2 * -(-results // (REPEAT >> shift))
        used = (used + (BLOCK >> shift) - 1 & -(BLOCK >> shift)) + results
    return used


@routine
def _find_extreme(
    kind: int, dst: Tensor, src: Tensor, work: Tensor, count: Params, repeats: int, stride: int, with_index: int
) -> None:
    core, shift = dst.core, src.code & 3
    require_form(src, FLOATS, FLOATS | MIDDLE_INTEGERS | LONGS, repeats)
    before, counted = (core.counter_mode, core.mask[0], core.mask[1]), repeats == COUNT_FORM
    repeats = _start_total(dst, src, work, count, repeats, 2 if with_index else 1)
    lanes, stride, holder = REPEAT >> shift, 8 if counted else checked_stride(core, stride), core.scratch + _RESULTS
    origin, index = 0, -1
    for repeat in range(repeats):
        origin = max(origin, fetch_repeat(src, repeat, lanes, (1, stride), core.scratch))
        best = _best_lane(src, kind, repeat, 0, lanes)
        if best >= 0 and (index < 0 or _beats(src.code, kind, core.scratch + (best << shift), holder)):
            _record(core, COPY, holder, 1 << shift, core.scratch + (best << shift))
            move_bytes(holder, core.scratch + (best << shift), 1 << shift)
            index = repeat * stride * (BLOCK >> shift) + best
    if index >= 0:
        on_910b = core.architecture != ASCEND_950
        if on_910b:
            _spoil(work, _work_for_extreme(max(1, core.mask[0] // lanes) if counted else repeats, shift, with_index))
        order = ORDER_VALUE_INDEX if with_index else ORDER_ONLY_VALUE
        _store_extreme(dst, holder, index, order, origin)
        if on_910b:
            await_pipe(core, S, V)  # the library stores the result with the scalar unit
    if counted:
        _end_total(core, before)


def _declare_extreme(name: str, summary: str, kind: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        work: Tensor,
        count: Params,
        repeats: int = COUNT_FORM,
        src_rep_stride: int = 8,
        cal_index: int = False,
    ) -> None:
        _find_extreme(kind, dst, src, work, count, repeats, src_rep_stride, cal_index)

    rest = "With `cal_index`, dst[1] gets the bits of its first index. The 910B leaves `work` undefined."
    declare(run, name, f"{summary} {rest}")


_declare_extreme("reduce_max", "dst[0] = the maximum of src.", _MAX)
_declare_extreme("reduce_min", "dst[0] = the minimum of src.", _MIN)
