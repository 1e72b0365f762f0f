"""Unit flags, by which Mmad and Fixpipe hand parts of L0C to each other with no flag between their pipes.

The chip orders them by 512-byte unit. Here each waits for the whole of the other's latest hand-over.
"""

from ....findings import Kind
from ...checks.legality import refuse_operand, require, rule
from ...checks.order import await_clock, keeps_clocks, snapshot
from ...checks.problems import problem
from ...jit.bitmaps import bit_at, fill_bits
from ...jit.records import offset_in
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.cube import CubeUnit
from ...state.handles import Tensor
from ...target.memories import FRACTAL, L0C
from ...target.pipes import FIX, M, S
from ..registry import instruction

NO_UNIT_FLAG, UNIT_KEPT, UNIT_HANDED_OVER = 0, 2, 3
_BITS = offset_in(CubeUnit, "unit_flags")

NOT_A_UNIT_FLAG = rule(f"takes a unit flag of {NO_UNIT_FLAG}, {UNIT_KEPT} or {UNIT_HANDED_OVER}, not {{given}}")
NEVER_HANDED_OVER = problem(
    Kind.HANG,
    lambda event: (
        f"{event.instruction} waits for the unit flag of {event.element}, which nothing has set; give the last "
        f"{event.dialect.name('mmad')} that writes there a unit flag of {UNIT_HANDED_OVER}"
    ),
)


@inlined
def _require_known(core: State, unit_flag: int) -> None:
    is_known = unit_flag == NO_UNIT_FLAG or unit_flag == UNIT_KEPT or unit_flag == UNIT_HANDED_OVER
    require(core, is_known, NOT_A_UNIT_FLAG(unit_flag))


@inlined
def _units(sums: Tensor, start: int, length: int) -> tuple[int, int]:
    offset, capacity = sums.address + start - sums.region.floor, sums.core.memories[L0C].capacity
    return min(max(offset, 0), capacity) // FRACTAL, min(max(offset + length, 0), capacity) // FRACTAL


@routine
def before_filling(core: State, unit_flag: int) -> None:
    _require_known(core, unit_flag)
    if unit_flag and keeps_clocks(core):
        await_clock(core, M, core.cube.emptied)


@routine
def after_filling(sums: Tensor, length: int, unit_flag: int) -> None:
    core = sums.core
    if unit_flag == UNIT_HANDED_OVER:
        first, end = _units(sums, 0, length)
        fill_bits(core.cube.address + _BITS, first, end, 1)
        core.serial += 1
        snapshot(core, M, core.cube.filled)


@routine
def before_emptying(sums: Tensor, unit_flag: int) -> None:
    core = sums.core
    _require_known(core, unit_flag)
    if unit_flag and not bit_at(core.cube.address + _BITS, _units(sums, 0, 0)[0]):
        refuse_operand(core, NEVER_HANDED_OVER(), sums.region, sums.address)
    if unit_flag and keeps_clocks(core):
        await_clock(core, FIX, core.cube.filled)


@routine
def after_emptying(sums: Tensor, length: int, unit_flag: int) -> None:
    """`length` bytes are those of its first strip."""
    core = sums.core
    if unit_flag == UNIT_HANDED_OVER:
        first, end = _units(sums, 0, length)
        fill_bits(core.cube.address + _BITS, first, end, 0)
        core.serial += 1
        snapshot(core, FIX, core.cube.emptied)


@instruction(ascend_c="SetFixPipeConfig", pipe=S)
def clear_unit_flags(core: State) -> None:
    """Mark all of L0C as free for Mmad."""
    fill_bits(core.cube.address + _BITS, 0, core.memories[L0C].capacity // FRACTAL, 0)
