"""Sums, maxima and minima of pairs, of blocks and of repeats.

A sum within a repeat is a pairwise tree that rounds at every step, and lanes that the mask leaves out add zero.
"""

import math

from ....chips import ASCEND_950
from ...access import flow
from ...checks.bounds import require_boundary
from ...checks.legality import require_code, require_in_ub
from ...jit.elements import from_float, size_log2, size_of
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, moved, skipped, staged
from ...state.loops import TENSORS, loop_of
from ...target.dtypes import FLOATS, INT16, INT32, MIDDLE_INTEGERS, UINT16, UINT32
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import V
from ..loops import compute
from ..operands import put_lanes, require_operand
from ..parameters import Params
from ..registry import declare, instruction
from ..rules import Dtypes, Range
from .casts import CONVERT
from .lane_masks import lane_enabled, start_repeats
from .overlaps import check_result
from .reducing import (
    MAX,
    MIN,
    NO_LANE,
    ORDER_ONLY_INDEX,
    ORDER_ONLY_VALUE,
    ORDER_VALUE_INDEX,
    SUM,
    beats,
    best_lane,
    fill_element,
    keep_extreme,
    move_element,
    staged_results,
    store_extreme,
    sum_tree,
)
from .repeats import STRIDE, Strides, fetch_repeat

_PAIR, _BLOCK, _WHOLE = range(3)
_PARTIAL_DTYPES = Dtypes(FLOATS, FLOATS, of="src")
_RANGES = dict.fromkeys(("dst_rep_stride", "src_blk_stride", "src_rep_stride"), STRIDE)
_WHOLE_DTYPES = Dtypes(FLOATS, FLOATS | MIDDLE_INTEGERS, of="src")


@routine
def _store_groups(dst: Tensor, results: Tensor, repeat: int, lanes: int, groups: int) -> None:
    """Store each group's result. Only the 950 stores that of a group with no enabled lane."""
    core, width, start = dst.core, lanes // groups, 0
    for group in range(groups + 1):
        is_stored = False
        for lane in range(group * width, min(lanes, (group + 1) * width)):
            if core.architecture == ASCEND_950 or lane_enabled(core, repeat, lanes, lane):
                is_stored = True
                break
        if not is_stored:
            if start < group:
                put_lanes(skipped(dst, start), skipped(results, start), group - start)
            start = group + 1


@routine
def _find_block_extremes(results: Tensor, values: Tensor, kind: int, repeat: int) -> None:
    width = BLOCK >> size_log2(values.code)
    for block in range(BLOCKS_PER_REPEAT):
        result, best = skipped(results, block), best_lane(values, kind, repeat, block * width, (block + 1) * width)
        if best == NO_LANE:
            fill_element(result, from_float(-kind * math.inf, values.code))
        else:
            move_element(result, skipped(values, best))
            flow.influenced(result, 1, flow.influence_of(skipped(values, block * width), width))


@inlined
def _sum_dtype(code: int) -> int:
    return INT32 if code == INT16 else UINT32 if code == UINT16 else code


@routine
def _reduce_repeats(
    kind: int,
    scope: int,
    dst: Tensor,
    src: Tensor,
    mask: Params,
    repeats: int,
    dst_stride: int,
    strides: Strides,
    order: int,
) -> None:
    core, code = dst.core, src.code
    require_code(dst, _sum_dtype(code) if kind == SUM else code)
    lanes, values, results = REPEAT >> size_log2(code), staged(core, 0, code), staged_results(core, dst.code)
    groups = 1 if scope == _WHOLE else BLOCKS_PER_REPEAT if scope == _BLOCK else lanes // 2
    unit = (
        size_of(UINT32)
        if order == ORDER_ONLY_INDEX
        else size_of(dst.code) * (groups if order == ORDER_ONLY_VALUE else 2)
    )
    require_operand(src)
    require_in_ub(dst)
    require_boundary(dst, min(unit, BLOCK))
    repeats, index, influence = start_repeats(core, mask, repeats, lanes), NO_LANE, 0
    for repeat in range(repeats):
        fetch_repeat(values, src, repeat, lanes, strides)
        target = moved(dst, repeat * unit * dst_stride)
        check_result(target, unit, src, strides, repeat, repeats)
        if kind == SUM:
            compute(loop_of(CONVERT, dst.code, code, TENSORS), results, values, values, lanes)
            sum_tree(results, lanes, groups)
            _store_groups(target, results, repeat, lanes, groups)
        elif scope == _BLOCK:
            _find_block_extremes(results, values, kind, repeat)
            _store_groups(target, results, repeat, lanes, groups)
        else:
            best = best_lane(values, kind, repeat, 0, lanes)
            if best != NO_LANE:
                extreme, own = skipped(values, best), flow.influence_of(values, lanes)
                store_extreme(target, extreme, best, order, own)
                influence = max(influence, own)
                if index == NO_LANE or beats(code, kind, extreme.address, results.address):
                    move_element(results, extreme)
                    index = repeat * lanes + best
    if index != NO_LANE:
        keep_extreme(results, index, influence)


def _declare_partial(name: str, ascend_c: str, summary: str, kind: int, scope: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        repeats: int,
        mask: Params,
        dst_rep_stride: int = 1,
        src_blk_stride: int = 1,
        src_rep_stride: int = BLOCKS_PER_REPEAT,
    ) -> None:
        strides = src_blk_stride, src_rep_stride
        _reduce_repeats(kind, scope, dst, src, mask, repeats, dst_rep_stride, strides, ORDER_ONLY_VALUE)

    summary += " Unlike other instructions, it takes `repeats` before `mask`."
    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=_PARTIAL_DTYPES, ranges=_RANGES)


def _declare_whole_extreme(name: str, ascend_c: str, summary: str, kind: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        mask: Params,
        repeats: int,
        dst_rep_stride: int = 1,
        src_blk_stride: int = 1,
        src_rep_stride: int = BLOCKS_PER_REPEAT,
        order: int = ORDER_VALUE_INDEX,
    ) -> None:
        _reduce_repeats(kind, _WHOLE, dst, src, mask, repeats, dst_rep_stride, (src_blk_stride, src_rep_stride), order)

    summary += " `order` lays out the value and the bits of its first lane's number."
    ranges = _RANGES | {"order": Range(ORDER_VALUE_INDEX, ORDER_ONLY_INDEX)}
    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=_WHOLE_DTYPES, ranges=ranges)


_declare_partial("pair_reduce_sum", "PairReduceSum", "The sum of each two neighbours.", SUM, _PAIR)
_declare_partial("block_reduce_sum", "BlockReduceSum", "The sum of each 32-byte block.", SUM, _BLOCK)
_declare_partial("block_reduce_max", "BlockReduceMax", "The maximum of each 32-byte block.", MAX, _BLOCK)
_declare_partial("block_reduce_min", "BlockReduceMin", "The minimum of each 32-byte block.", MIN, _BLOCK)
_declare_whole_extreme("whole_reduce_max", "WholeReduceMax", "The maximum of each repeat.", MAX)
_declare_whole_extreme("whole_reduce_min", "WholeReduceMin", "The minimum of each repeat.", MIN)


@instruction(ascend_c="WholeReduceSum", pipe=V, dtypes=_WHOLE_DTYPES, ranges=_RANGES)
def whole_reduce_sum(
    core: State,
    dst: Tensor,
    src: Tensor,
    mask: Params,
    repeats: int,
    dst_rep_stride: int = 1,
    src_blk_stride: int = 1,
    src_rep_stride: int = BLOCKS_PER_REPEAT,
) -> None:
    """The sum of each repeat."""
    strides = src_blk_stride, src_rep_stride
    _reduce_repeats(SUM, _WHOLE, dst, src, mask, repeats, dst_rep_stride, strides, ORDER_ONLY_VALUE)
