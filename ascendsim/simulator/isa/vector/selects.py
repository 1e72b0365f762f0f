"""Choosing each lane from one of two sources, by a bit mask."""

from ...access import flow
from ...access.memory import read, write
from ...checks.legality import NEGATIVE_COUNT, require, require_code
from ...jit.elements import CODE, as_unsigned, by_dtype, element, set_element, size_log2, store_bits
from ...jit.memory import byte_at, move_bytes
from ...jit.routine import family, routine
from ...state.cores import State
from ...state.handles import Tensor, Value, end_of, moved, retyped, skipped, staged
from ...state.loops import ONLY_SCALAR, loop_of
from ...target.dtypes import CODES, EVERY, FLOATS, MIDDLE, UINT8
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import V
from ..operands import read_unless_staged, require_operand
from ..operations import SECOND
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..rules import Dtypes
from ..scalar.values import load_operand
from .lane_masks import end_count_form, next_run, start_repeats
from .overlaps import check_block_stride, check_overlap, check_repeats
from .repeats import BINARY_RANGES, COUNT_FORM, is_contiguous, lane_at, plain_count, require_form, strides_of
from .results import COMPARISON, register_to_read

_OPERANDS = 3
_NEITHER, _FIRST, _SECOND = range(3)  # which source is the scalar


@family(CODES, by_dtype)
def _blend(code: int, target: int, mask: int, bit: int, first: int, second: int, step: int, count: int) -> None:
    for lane in range(count):
        chosen, other = element(CODE, first, lane), element(CODE, second, lane * step)
        set_element(CODE, target, lane, chosen if byte_at(mask, (bit + lane) >> 3) >> ((bit + lane) & 7) & 1 else other)


@routine
def _spread_operand(core: State, code: int, count: int) -> Tensor:
    lanes = staged(core, 0, code)
    loop = loop_of(SECOND, code, code, ONLY_SCALAR)
    flow.computed(loop, lanes, lanes, lanes, count)
    for lane in range(count):
        store_bits(end_of(lanes, lane), code, core.operand.bits)
    return lanes


@routine
def _select_lanes(
    dst: Tensor, mask: Tensor, bit: int, first: Tensor, second: Tensor, scalar_side: int, count: int
) -> None:
    """The lanes lie one after another, and the first has the mask's `bit`."""
    core, mask, bit = dst.core, moved(mask, bit >> 3), bit & 7
    is_scalar = scalar_side == _SECOND
    readable = min(read(first, count), read(second, count), 8 * read_unless_staged(mask, (bit + count + 7) >> 3) - bit)
    count, other = max(0, min(readable, write(dst, count))), core.operand.address if is_scalar else second.address
    if scalar_side == _FIRST:
        first = _spread_operand(core, dst.code, count)
    flow.selected(dst, mask, bit, first, second, is_scalar, count)
    _blend(as_unsigned(dst.code), core.scratch, mask.address, bit, first.address, other, not is_scalar, count)
    move_bytes(dst.address, core.scratch, count << size_log2(dst.code))


@routine
def _select(
    dst: Tensor,
    mask: Tensor,
    first: Tensor,
    second: Tensor,
    scalar_side: int,
    count: Params,
    repeats: int,
    strides: Params,
    reuse_mask: int,
) -> None:
    core, mask, shift = dst.core, retyped(mask, UINT8), size_log2(dst.code)
    require_form(dst, repeats)
    require_code(first, dst.code)
    require_code(second, dst.code)
    for tensor in (dst, mask, first, second):
        require_operand(tensor)
    lanes = REPEAT >> shift
    if repeats == COUNT_FORM:
        total = write(dst, plain_count(core, count)) if reuse_mask else plain_count(core, count)
        require(core, total >= 0, NEGATIVE_COUNT(total))
        check_overlap(dst, first, min(total, core.capacity), True)
        if second.address != first.address:
            check_overlap(dst, second, min(total, core.capacity), True)
        stretch = lanes if reuse_mask else max(total, 1)
        for start in range(0, total, stretch):
            length = min(stretch, total - start)
            _select_lanes(
                skipped(dst, start), mask, 0, skipped(first, start), skipped(second, start), scalar_side, length
            )
        end_count_form(core)
        return
    dst_strides = strides_of(core, strides, _OPERANDS, 0, BLOCKS_PER_REPEAT)
    first_strides = strides_of(core, strides, _OPERANDS, 2 if scalar_side == _FIRST else 1, BLOCKS_PER_REPEAT)
    second_strides = strides_of(core, strides, _OPERANDS, 1 if scalar_side == _SECOND else 2, BLOCKS_PER_REPEAT)
    are_contiguous = is_contiguous(dst_strides) and is_contiguous(first_strides) and is_contiguous(second_strides)
    repeats = start_repeats(core, count, repeats, lanes)
    if repeats:
        check_block_stride(dst, dst_strides, lanes)
        check_repeats(dst, dst_strides, first, first_strides, repeats)
    if repeats and scalar_side == _NEITHER:
        check_repeats(dst, dst_strides, second, second_strides, repeats)
    for repeat in range(repeats):
        end = 0
        while end < lanes:
            start, end = next_run(core, repeat, lanes, end, lanes if are_contiguous else BLOCK >> shift)
            if start < end:
                _select_lanes(
                    lane_at(dst, repeat, start, dst_strides),
                    mask,
                    start if reuse_mask else repeat * lanes + start,
                    lane_at(first, repeat, start, first_strides),
                    lane_at(second, repeat, start, second_strides),
                    scalar_side,
                    end - start,
                )


@instruction(ascend_c="Select", pipe=V, dtypes=Dtypes(FLOATS, EVERY), ranges=BINARY_RANGES)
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
    _select(dst, mask, src0, src1, _NEITHER, count, repeats, strides, reuse_mask)


@instruction(ascend_c="Select", pipe=V, dtypes=Dtypes(FLOATS, EVERY), ranges=BINARY_RANGES)
def select_scalar(
    core: State,
    dst: Tensor,
    mask: Tensor,
    src: Tensor,
    scalar: Value,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
    is_scalar_first: int = False,
) -> None:
    """dst = src where the mask's bit is 1, else scalar; or the other way round. `strides` are BinaryRepeatParams."""
    load_operand(core, scalar, dst.code)
    _select(dst, mask, src, src, _FIRST if is_scalar_first else _SECOND, count, repeats, strides, False)


@instruction(ascend_c="Select", pipe=V, dtypes=Dtypes(FLOATS, MIDDLE), ranges=BINARY_RANGES)
def select_by_cmp_mask(
    core: State, dst: Tensor, src0: Tensor, src1: Tensor, mask: Params, repeats: int, strides: Params = NO_PARAMS
) -> None:
    """As select, with the comparison register's bits in every repeat."""
    _select(dst, register_to_read(core, COMPARISON, UINT8), src0, src1, _NEITHER, mask, repeats, strides, True)


@instruction(ascend_c="Select", pipe=V, dtypes=Dtypes(FLOATS, MIDDLE), ranges=BINARY_RANGES)
def select_cmp_scalar(
    core: State, dst: Tensor, bits: Tensor, src: Tensor, mask: Params, repeats: int, strides: Params = NO_PARAMS
) -> None:
    """As select_scalar, with the scalar that set_cmp_mask has put first in the comparison register."""
    load_operand(core, flow.held(register_to_read(core, COMPARISON, dst.code)), dst.code)
    _select(dst, bits, src, src, _SECOND, mask, repeats, strides, False)
