"""Comparisons, which make bit masks. A mask has one bit a lane, lowest bit first."""

import operator

from ....chips import ASCEND_950
from ....findings import Kind
from ...access.bit_masks import compared
from ...access.memory import read, write
from ...checks.legality import require_code, require_dtype
from ...checks.problems import complain, problem
from ...jit.elements import size_log2
from ...jit.memory import fill_bytes, set_byte, shift_down, word_at, wrapping_multiply
from ...jit.routine import routine
from ...state.cores import State
from ...state.handles import Tensor, Value, moved, retyped, staged
from ...state.loops import TENSORS, WITH_SCALAR, has_second_tensor, loop_of
from ...target.dtypes import EVERY, FLOATS, INT32, UINT8, code_set
from ...target.memories import BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import V
from ..loops import run_loop
from ..operands import is_staged, require_operand, zero_lanes
from ..operations import ordering
from ..parameters import NO_PARAMS, Params, plain
from ..registry import instruction
from ..rules import Dtypes, Range
from ..scalar.values import load_operand
from .lane_masks import MASK_PLACEHOLDER, lane_enabled, reset_mask, restore_mask, saved_mask, start_repeats
from .repeats import BINARY_RANGES, COUNT_FORM, UNARY_RANGES, fetch_repeat, plain_count, require_form, strides_of
from .results import COMPARISON, COMPARISON_BYTES, register_to_write

COMPARISONS = ("lt", "gt", "eq", "le", "ge", "ne")
LT, GT, EQ, LE, GE, NE = range(len(COMPARISONS))
COMPARE = min(ordering(getattr(operator, name), name) for name in COMPARISONS)  # a mode's operation is this plus it

_LOW_BITS_TO_TOP_BYTE = 0x0102040810204080  # as a factor of eight bytes that are each 0 or 1
_FEWEST_BITS = 64  # that the 950 stores for a repeat: it compares 8-byte elements two repeats at a time
_RANGES = {"mode": Range(LT, NE, "comparison")}

UNEVEN_COUNT = problem(
    Kind.MISALIGNED,
    lambda event, lanes: (
        f"{event.instruction} works in whole {REPEAT}-byte repeats, so it leaves out the last {lanes} lanes"
    ),
    is_note=True,
)


@routine
def _store_flags(mask: Tensor, flag_count: int, first: Tensor, second: Tensor, count: int) -> None:
    """Store as bits the flags, a multiple of 8, that start the scratch space. `count` come from the two sources."""
    length = flag_count >> 3 if is_staged(mask) else write(mask, flag_count >> 3)
    flags, packed = mask.core.scratch, mask.address
    compared(mask, length, first, second, count)
    for byte in range(length):
        set_byte(packed, byte, shift_down(wrapping_multiply(word_at(flags, byte), _LOW_BITS_TO_TOP_BYTE), 56))


@routine
def _compare_count(loop: int, mask: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    core, lanes = mask.core, REPEAT >> size_log2(first.code)
    left_out = count % lanes if count > 0 and core.architecture != ASCEND_950 else 0
    if left_out:
        complain(core, UNEVEN_COUNT(left_out))
    count = min(read(first, count - left_out), read(second, count - left_out))
    whole = -(-count // max(lanes, _FEWEST_BITS)) * max(lanes, _FEWEST_BITS)
    run_loop(
        loop, core.scratch, first.address, second.address if has_second_tensor(loop) else core.operand.address, count
    )
    fill_bytes(core.scratch + count, 0, whole - count)
    _store_flags(mask, whole, first, second, count)


@routine
def _compare_repeats(
    loop: int, mask: Tensor, first: Tensor, second: Tensor, enabled: Params, repeats: int, strides: Params
) -> None:
    core, lanes, operands = mask.core, REPEAT >> size_log2(first.code), 3 if has_second_tensor(loop) else 2
    heeds_mask = core.architecture == ASCEND_950 or is_staged(mask)
    enabled = enabled if heeds_mask else plain(MASK_PLACEHOLDER)
    repeats, saved = start_repeats(core, enabled, repeats, lanes), saved_mask(core)
    if not heeds_mask and not core.mask.is_counter:
        reset_mask(core)
    left = right = staged(core, REPEAT, first.code)
    for repeat in range(min(repeats, 1) if is_staged(mask) else repeats):
        fetch_repeat(left, first, repeat, lanes, strides_of(core, strides, operands, 1, BLOCKS_PER_REPEAT))
        if has_second_tensor(loop):
            right = staged(core, 2 * REPEAT, first.code)
            fetch_repeat(right, second, repeat, lanes, strides_of(core, strides, operands, 2, BLOCKS_PER_REPEAT))
        run_loop(
            loop, core.scratch, left.address, right.address if has_second_tensor(loop) else core.operand.address, lanes
        )
        for lane in range(lanes):
            if not lane_enabled(core, repeat, lanes, lane):
                set_byte(core.scratch, lane, 0)
        _store_flags(moved(mask, repeat * lanes >> 3), lanes, left, right, lanes)
    restore_mask(core, saved)


@routine
def _compare(
    form: int, mask: Tensor, first: Tensor, second: Tensor, mode: int, count: Params, repeats: int, strides: Params
) -> None:
    core, mask = mask.core, retyped(mask, UINT8)
    if mode != EQ:
        require_dtype(core, first.code, FLOATS, EVERY)
    require_form(first, repeats)
    for tensor in (mask, first, second):
        require_operand(tensor)
    loop = loop_of(COMPARE + mode, UINT8, first.code, form)
    if repeats == COUNT_FORM:
        _compare_count(loop, mask, first, second, plain_count(core, count))
    else:
        _compare_repeats(loop, mask, first, second, count, repeats, strides)


@instruction(
    ascend_c="Compare",
    pipe=V,
    dtypes=Dtypes(FLOATS | code_set(INT32), EVERY, of="src0"),
    ranges=_RANGES | BINARY_RANGES,
)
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
    """Set a bit of `mask` for each lane where the comparison holds.

    Both chips store the bits of whole repeats. The 910B leaves out a last repeat that is not full, ignores the lane
    mask, and compares int32 only with EQ.
    """
    require_code(src1, src0.code)
    _compare(TENSORS, mask, src0, src1, mode, count, repeats, strides)


@instruction(
    ascend_c="CompareScalar",
    pipe=V,
    dtypes=Dtypes(FLOATS | code_set(INT32), EVERY, of="src"),
    ranges=_RANGES | UNARY_RANGES,
)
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


@instruction(ascend_c="Compare", pipe=V, dtypes=Dtypes(FLOATS, FLOATS), ranges=_RANGES | BINARY_RANGES)
def compare_to_cmp_mask(
    core: State, src0: Tensor, src1: Tensor, mode: int, mask: Params, strides: Params = NO_PARAMS
) -> None:
    """Compare the enabled lanes of one repeat into the comparison register, whose other bits become 0."""
    require_code(src1, src0.code)
    register = register_to_write(core, COMPARISON, UINT8)
    zero_lanes(register, COMPARISON_BYTES)
    _compare(TENSORS, register, src0, src1, mode, mask, 1, strides)
