"""The sum, maximum and minimum of a whole tensor, as the library computes them from reductions of repeats."""

from ....chips import ASCEND_950
from ...access import flow
from ...access.signals import wait_inside
from ...checks.bounds import require_boundary
from ...checks.legality import require, require_code, require_in_ub, rule
from ...checks.problems import complain
from ...jit.elements import is_integer, size_log2, size_of
from ...jit.memory import below
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, end_of, moved, skipped, staged
from ...state.loops import TENSORS, loop_of
from ...target.dtypes import FLOATS, LONGS, MIDDLE_INTEGERS
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import S, V
from ..loops import ADD, compute
from ..operands import copy_lanes, put_lanes, read_operand, require_operand, spoil, zero_lanes
from ..parameters import Params
from ..registry import declare, instruction
from ..rules import MAX_UINT16, Dtypes
from .lane_masks import end_count_form, load_mask, restore_mask, saved_mask, start_repeats
from .reducing import (
    MAX,
    MIN,
    NO_LANE,
    ORDER_ONLY_VALUE,
    ORDER_VALUE_INDEX,
    beats,
    best_lane,
    keep_extreme,
    staged_results,
    store_extreme,
    sum_tree,
)
from .repeats import COUNT_FORM, STRIDE, fetch_repeat, plain_count, require_form
from .results import SUM, register_to_write

_MOST_ROWS = 4  # repeats that the 950 adds lane by lane
_RANGES = {"src_rep_stride": STRIDE}

INDEX_WRAPS = rule("stores its index in 16 bits for this dtype, but the extreme is at {index}")
TOO_MANY_REPEATS = rule("repeats 0 to {most} times, not {repeats}")


@routine
def _start_total(dst: Tensor, src: Tensor, work: Tensor, count: Params, repeats: int, results: int) -> int:
    """Take the mask of a reduction to `results` elements, or make one from its count. Returns the repeats."""
    core, lanes, most = dst.core, REPEAT >> size_log2(src.code), dst.core.capacity // BLOCK
    require_form(src, repeats)
    require_code(dst, src.code)
    require_code(work, src.code)
    require_in_ub(dst)
    require_boundary(dst, results * size_of(dst.code))
    require_operand(work)
    if repeats == COUNT_FORM:
        core.mask.is_counter, core.mask.low = 1, read_operand(src, plain_count(core, count))
        return (core.mask.low + lanes - 1) // lanes
    require_operand(src)
    if core.mask.is_counter:
        return start_repeats(core, count, repeats, lanes)
    require(core, below(repeats, most + 1), TOO_MANY_REPEATS(most=most, repeats=repeats))
    load_mask(core, count, lanes)
    return repeats


@inlined
def _end_total(core: State, saved: tuple[int, int, int]) -> None:
    restore_mask(core, saved)
    end_count_form(core)


@routine
def _sum_by_rows(sums: Tensor, src: Tensor, rows: int, stride: int) -> None:
    """The 950 adds two to four repeats lane by lane first."""
    lanes, add = REPEAT >> size_log2(src.code), loop_of(ADD, src.code, src.code, TENSORS)
    zero_lanes(sums, _MOST_ROWS * lanes)
    for row in range(rows):
        fetch_repeat(moved(sums, row * REPEAT), src, row, lanes, (1, stride))
    for target, source in ((0, 1), (2, 3), (0, 2)):
        compute(add, moved(sums, target * REPEAT), moved(sums, target * REPEAT), moved(sums, source * REPEAT), lanes)
    sum_tree(sums, lanes, 1)


@routine
def _sum_by_repeats(sums: Tensor, src: Tensor, repeats: int, stride: int, in_sequence: bool) -> None:
    """Each repeat is summed by itself first."""
    values, lanes = staged(src.core, 0, src.code), REPEAT >> size_log2(src.code)
    for repeat in range(repeats):
        fetch_repeat(values, src, repeat, lanes, (1, stride))
        sum_tree(values, lanes, 1)
        if in_sequence and repeat:
            compute(loop_of(ADD, src.code, src.code, TENSORS), sums, sums, values, 1)
        else:
            copy_lanes(skipped(sums, repeat), values, 1)
    sum_tree(sums, 1 if in_sequence else repeats, 1)


@instruction(ascend_c="ReduceSum", pipe=V, dtypes=Dtypes(FLOATS, FLOATS | LONGS, of="src"), ranges=_RANGES)
def reduce_sum(
    core: State,
    dst: Tensor,
    src: Tensor,
    work: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    src_rep_stride: int = BLOCKS_PER_REPEAT,
) -> None:
    """dst[0] = the sum of src, in the chip's order. `work` may be left undefined, up to an element for each repeat."""
    saved, counted, sums = saved_mask(core), repeats == COUNT_FORM, staged_results(core, src.code)
    repeats = _start_total(dst, src, work, count, repeats, 1)
    on_950, integers, stride = (
        core.architecture == ASCEND_950,
        is_integer(src.code),
        BLOCKS_PER_REPEAT if counted else src_rep_stride,
    )
    if repeats:
        if on_950 and core.mask.is_counter and 2 <= repeats <= _MOST_ROWS:
            _sum_by_rows(sums, src, repeats, stride)
        else:
            in_sequence = integers or (counted and not on_950)
            _sum_by_repeats(sums, src, repeats, stride, in_sequence)
            spoil(work, 0 if in_sequence or (on_950 and repeats == 1) else repeats)
        put_lanes(dst, sums, 1)
        if counted:
            copy_lanes(register_to_write(core, SUM, src.code), sums, 1)
        if (counted and not integers) if on_950 else (counted or repeats <= REPEAT >> size_log2(src.code)):
            wait_inside(core, S, V)  # the library reads the sum with the scalar unit
    if counted:
        _end_total(core, saved)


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
    core, shift = dst.core, size_log2(src.code)
    saved, counted = saved_mask(core), repeats == COUNT_FORM
    repeats = _start_total(dst, src, work, count, repeats, 2 if with_index else 1)
    lanes, stride = REPEAT >> shift, BLOCKS_PER_REPEAT if counted else stride
    values, holder, influence, index = staged(core, 0, src.code), staged_results(core, src.code), 0, NO_LANE
    for repeat in range(repeats):
        fetch_repeat(values, src, repeat, lanes, (1, stride))
        influence, best = max(influence, flow.influence_of(values, lanes)), best_lane(values, kind, repeat, 0, lanes)
        if best != NO_LANE and (index == NO_LANE or beats(src.code, kind, end_of(values, best), holder.address)):
            copy_lanes(holder, skipped(values, best), 1)
            index = repeat * stride * (BLOCK >> shift) + best
    if index != NO_LANE:
        if with_index and size_of(src.code) == 2 and index > MAX_UINT16:
            complain(core, INDEX_WRAPS(index))
        on_910b = core.architecture != ASCEND_950
        if on_910b:
            spoil(work, _work_for_extreme(max(1, core.mask.low // lanes) if counted else repeats, shift, with_index))
        keep_extreme(holder, index, influence)
        store_extreme(dst, holder, index, ORDER_VALUE_INDEX if with_index else ORDER_ONLY_VALUE, influence)
        if on_910b:
            wait_inside(core, S, V)  # the library stores the result with the scalar unit
    if counted:
        _end_total(core, saved)


def _declare_extreme(name: str, ascend_c: str, summary: str, kind: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        work: Tensor,
        count: Params,
        repeats: int = COUNT_FORM,
        src_rep_stride: int = BLOCKS_PER_REPEAT,
        cal_index: int = False,
    ) -> None:
        _find_extreme(kind, dst, src, work, count, repeats, src_rep_stride, cal_index)

    summary += " With `cal_index`, dst[1] gets the bits of its first index. The 910B leaves `work` undefined."
    dtypes = Dtypes(FLOATS, FLOATS | MIDDLE_INTEGERS | LONGS, of="src")
    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=dtypes, ranges=_RANGES)


_declare_extreme("reduce_max", "ReduceMax", "dst[0] = the maximum of src.", MAX)
_declare_extreme("reduce_min", "ReduceMin", "dst[0] = the minimum of src.", MIN)
