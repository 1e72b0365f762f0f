"""Arithmetic progressions."""

from ....chips import ASCEND_950
from ...access import flow
from ...access.scalars import require_defined_value
from ...jit.elements import CODE, by_dtype, decode, element, encode, set_element, size_log2
from ...jit.routine import family
from ...state.cores import State
from ...state.handles import Tensor, Value
from ...target.dtypes import BASIC, CODES, FLOAT16, INT64, code_set
from ...target.memories import BLOCK, REPEAT
from ...target.pipes import V
from ..operands import write_operand
from ..registry import instruction
from ..rules import Dtypes
from ..scalar.values import bits_as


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
