"""The 950's loop mode, in which each copy to or from global memory runs inside two loops."""

from typing import NamedTuple

from ....chips import ASCEND_950
from ...checks.budget import see_signals
from ...checks.legality import require, rule
from ...jit.memory import likely
from ...jit.named_tuples import with_defaults
from ...jit.routine import cold, inlined
from ...state.cores import State
from ...state.handles import Tensor, moved
from ...state.settings import COPY_LOOPS, OUT_TO_UB, UB_TO_OUT
from ...target.memories import BLOCK, GM, UB
from ...target.pipes import S
from ..parameters import Params, field_count, fields_of
from ..registry import instruction
from ..rules import Range, fields

MAX_GLOBAL_STRIDE = 2**40 - 1
_MOST_TURNS = _MAX_LOCAL_STRIDE = 2**21 - 1
_NO_DIRECTION = -1
_DIRECTION = {"direction": Range(UB_TO_OUT, OUT_TO_UB, "direction")}


@with_defaults
class LoopModeParams(NamedTuple):
    """Loop 1 is the inner one. The strides are in bytes, from start to start."""

    loop1_size: int = 1
    loop2_size: int = 1
    loop1_src_stride: int = 0
    loop1_dst_stride: int = 0
    loop2_src_stride: int = 0
    loop2_dst_stride: int = 0


_FIELDS = len(LoopModeParams._fields)

NOT_LOOP_PARAMS = rule("takes LoopModeParams")
BAD_LOCAL_STRIDE = rule(
    f"takes strides in the UB that are multiples of {BLOCK} up to {_MAX_LOCAL_STRIDE}, not {{stride}}"
)
TOO_MANY_TURNS = rule(f"is simulated for up to {_MOST_TURNS} turns of its two loops together, not {{turns}}")


@instruction(
    ascend_c="SetLoopModePara",
    pipe=S,
    only_on=ASCEND_950,
    ranges={"params": fields(LoopModeParams, _MOST_TURNS, _MOST_TURNS, *[MAX_GLOBAL_STRIDE] * 4)} | _DIRECTION,
)
def set_loop_mode_para(core: State, params: Params, direction: int) -> None:
    """Repeat each later data_copy and data_copy_pad in this direction, OUT_TO_UB or UB_TO_OUT, in two loops."""
    require(core, field_count(params) == _FIELDS, NOT_LOOP_PARAMS())
    mode, given = core.settings.copy_loops[direction], fields_of(params)
    for loop in range(COPY_LOOPS):
        src_stride, dst_stride = given[COPY_LOOPS + 2 * loop], given[COPY_LOOPS + 2 * loop + 1]
        local = dst_stride if direction == OUT_TO_UB else src_stride
        require(core, given[loop] <= 1 or (local % BLOCK == 0 and local <= _MAX_LOCAL_STRIDE), BAD_LOCAL_STRIDE(local))
        mode.sizes[loop], mode.src_strides[loop], mode.dst_strides[loop] = given[loop], src_stride, dst_stride
    require(core, mode.sizes[0] * mode.sizes[1] <= _MOST_TURNS, TOO_MANY_TURNS(mode.sizes[0] * mode.sizes[1]))
    core.settings.looped_directions |= 1 << direction


@instruction(ascend_c="ResetLoopModePara", pipe=S, only_on=ASCEND_950, ranges=_DIRECTION)
def reset_loop_mode_para(core: State, direction: int) -> None:
    """Make the copies in this direction run once again."""
    core.settings.looped_directions &= ~(1 << direction)


@cold
def _looped_direction(dst: Tensor, src: Tensor) -> int:
    route = src.region.memory, dst.region.memory
    direction = OUT_TO_UB if route == (GM, UB) else UB_TO_OUT
    is_looped = (route == (GM, UB) or route == (UB, GM)) and dst.core.settings.looped_directions >> direction & 1 != 0
    return direction if is_looped else _NO_DIRECTION


@inlined
def loop_turns(core: State, dst: Tensor, src: Tensor) -> int:
    direction = _NO_DIRECTION if likely(core.settings.looped_directions == 0) else _looped_direction(dst, src)
    if likely(direction == _NO_DIRECTION):
        return 1
    return core.settings.copy_loops[direction].sizes[0] * core.settings.copy_loops[direction].sizes[1]


@cold
def _distance(dst: Tensor, src: Tensor, turn: int, of_source: bool) -> int:
    mode = dst.core.settings.copy_loops[_looped_direction(dst, src)]
    strides = mode.src_strides if of_source else mode.dst_strides
    see_signals(dst.core)
    return turn % mode.sizes[0] * strides[0] + turn // mode.sizes[0] * strides[1]


@inlined
def dst_at(dst: Tensor, src: Tensor, turn: int) -> Tensor:
    return dst if likely(turn == 0) else moved(dst, _distance(dst, src, turn, False))


@inlined
def src_at(dst: Tensor, src: Tensor, turn: int) -> Tensor:
    return src if likely(turn == 0) else moved(src, _distance(dst, src, turn, True))
