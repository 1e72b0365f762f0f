"""The registers in which vector instructions leave results: a comparison's bits, a sum and an extreme.

They lie at the end of the scratch space, so that their bytes have marks and a history like any others.
"""

from ....chips import ASCEND_910B
from ....findings import Kind
from ...access import flow
from ...access.memory import read
from ...checks.bounds import require_boundary
from ...checks.legality import require, require_in_ub
from ...checks.problems import problem
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import DType, Tensor, Value, make_value, retyped, staged
from ...target.dtypes import FLOATS, UINT8
from ...target.memories import BLOCK
from ...target.pipes import S, V
from ..operands import fetch_lanes, put_lanes
from ..registry import instruction
from ..rules import Dtypes

COMPARISON, SUM, EXTREME = range(3)
COMPARISON_BYTES = 16
_WRITERS = ("compare_to_cmp_mask or set_cmp_mask", "the count form of reduce_sum", "a maximum or a minimum of repeats")

NEVER_WRITTEN = problem(
    Kind.UNINITIALIZED,
    lambda event, number: (
        f"{event.instruction} reads a register that nothing has written; it holds the result of " + _WRITERS[number]
    ),
)


@inlined
def register_to_write(core: State, number: int, code: int) -> Tensor:
    core.settings.filled_registers |= 1 << number
    return staged(core, core.staging.size - (number + 1) * BLOCK, code)


@routine
def register_to_read(core: State, number: int, code: int) -> Tensor:
    require(core, core.settings.filled_registers >> number & 1 != 0, NEVER_WRITTEN(number))
    return register_to_write(core, number, code)


@inlined
def _as_bits(tensor: Tensor) -> Tensor:
    require_in_ub(tensor)
    require_boundary(tensor, COMPARISON_BYTES)
    return retyped(tensor, UINT8)


@instruction(ascend_c="GetCmpMask", pipe=V)
def get_cmp_mask(core: State, dst: Tensor) -> None:
    """Store the 16 bytes of the comparison register."""
    put_lanes(_as_bits(dst), register_to_read(core, COMPARISON, UINT8), COMPARISON_BYTES)


@instruction(ascend_c="SetCmpMask", pipe=V)
def set_cmp_mask(core: State, src: Tensor) -> None:
    """Load 16 bytes into the comparison register."""
    fetch_lanes(register_to_write(core, COMPARISON, UINT8), _as_bits(src), COMPARISON_BYTES)


@instruction(ascend_c="GetReduceRepeatSumSpr", pipe=S, dtypes=Dtypes(FLOATS, FLOATS))
def get_reduced_sum(core: State, dtype: DType) -> Value:
    """The result of the last reduce_sum with a count. It must be defined."""
    return flow.held(register_to_read(core, SUM, dtype.code))


@instruction(ascend_c="GetReduceRepeatMaxMinSpr", pipe=S, dtypes=Dtypes(FLOATS, 0), only_on=ASCEND_910B)
def get_reduced_extreme(core: State, dtype: DType) -> Value:
    """The extreme of all the repeats of the last whole_reduce_max, reduce_max, or one of their twins for minima."""
    return flow.held(register_to_read(core, EXTREME, dtype.code))


@instruction(ascend_c="GetReduceRepeatMaxMinSpr", pipe=S, only_on=ASCEND_910B)
def get_reduced_index(core: State) -> int:
    """Where that extreme first occurs."""
    register_to_read(core, EXTREME, UINT8)
    return core.settings.extreme_index


@instruction(pipe=V)
def vector_scalar(core: State, src: Tensor) -> Value:
    """src[0] as the vector unit reads it, as an operand of its next instruction. It must be defined."""
    require_in_ub(src)
    return flow.held(src) if read(src, 1) else make_value((core, 0, src.code, 0))
