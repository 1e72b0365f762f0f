"""Arithmetic progressions."""

from ....chips import ASCEND_950
from ...access import flow
from ...access.scalars import require_defined_value
from ...access.signals import wait_inside
from ...jit.elements import CODE, by_dtype, decode, element, encode, set_element, size_log2
from ...jit.routine import family, inlined
from ...state.cores import State
from ...state.handles import Tensor, Value, make_value, staged
from ...state.loops import WITH_SCALAR, loop_of
from ...target.dtypes import BASIC, CODES, FLOAT16, INT8, INT64, code_set
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import V
from ..loops import ADD, compute
from ..operands import require_operand, write_operand
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..rules import Dtypes
from ..scalar.values import bits_as
from .lane_masks import leave_lanes, start_repeats
from .repeats import COUNT_FORM, FILL_RANGES, plain_count, put_repeat, require_form, strides_of


@family(CODES, by_dtype)
def _progress(code: int, target: int, first: int, step: int, count: int, on_950: bool) -> None:
    """The library computes a block, or on the 950 a repeat, and gets the rest by adding to earlier elements."""
    lanes, start, rise = REPEAT >> size_log2(CODE), decode(CODE, first), decode(CODE, step)
    seeded = lanes if on_950 else BLOCK >> size_log2(CODE)
    for lane in range(min(count, seeded)):
        exact = CODE == FLOAT16 and not on_950
        set_element(CODE, target, lane, start + (rise * lane if exact else decode(CODE, encode(CODE, rise * lane))))
    for lane in range(seeded, count):
        back = seeded if lane < lanes else lanes
        set_element(CODE, target, lane, element(CODE, target, lane - back) + decode(CODE, encode(CODE, rise * back)))


@instruction(ascend_c="ArithProgression", pipe=V, dtypes=Dtypes(BASIC, BASIC | code_set(INT64)))
def arith_progression(core: State, dst: Tensor, first: Value, step: Value, count: int) -> None:
    """dst[i] = first + i * step. Floats gather the rounding errors of the library's running sums."""
    require_defined_value(core, first)
    require_defined_value(core, step)
    count, start, rise = write_operand(dst, count), bits_as(core, first, dst.code), bits_as(core, step, dst.code)
    flow.made(dst, count)
    _progress(dst.code, dst.address, start, rise, count, core.architecture == ASCEND_950)


@inlined
def _whole(core: State, number: int, code: int) -> int:
    return bits_as(core, make_value((core, number, INT64, 0)), code)


@instruction(ascend_c="CreateVecIndex", pipe=V, dtypes=Dtypes(BASIC, BASIC | code_set(INT8, INT64)), ranges=FILL_RANGES)
def create_vec_index(
    core: State, dst: Tensor, first: Value, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
) -> None:
    """dst[i] = first + i, by the same running sums"""
    require_form(dst, repeats)
    require_defined_value(core, first)
    code, on_950, lanes = dst.code, core.architecture == ASCEND_950, REPEAT >> size_log2(dst.code)
    start, one, per_block = bits_as(core, first, code), _whole(core, 1, code), BLOCK >> size_log2(code)
    if repeats == COUNT_FORM:
        total = write_operand(dst, plain_count(core, count))
        flow.made(dst, total)
        _progress(code, dst.address, start, one, total, on_950)
        if total > per_block:  # the 910B's library ends with an `adds` of a block or a repeat, or of what is left
            leave_lanes(core, (total - 1) % (lanes if total > lanes else per_block) + 1)
    else:
        require_operand(dst)
        values, core.operand.bits = staged(core, 0, code), _whole(core, lanes, code)
        flow.filled(values, lanes)
        _progress(code, values.address, start, one, lanes, on_950)
        for repeat in range(start_repeats(core, count, repeats, lanes)):
            put_repeat(dst, values, repeat, lanes, strides_of(core, strides, 1, 0, BLOCKS_PER_REPEAT))
            compute(loop_of(ADD, code, code, WITH_SCALAR), values, values, values, lanes)
    wait_inside(core, V, V)  # the library puts barriers between its steps
