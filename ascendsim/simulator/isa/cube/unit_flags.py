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
def _units(sums: Tensor, length: int) -> tuple[int, int]:
    offset, capacity = sums.address - sums.region.floor, sums.core.memories[L0C].capacity
    return min(max(offset, 0), capacity) // FRACTAL, min(max(offset + length, 0), capacity) // FRACTAL


@routine
def take_over(sums: Tensor, pipe: int, unit_flag: int) -> None:
    """Before M fills the sums, or FIX empties them."""
    core = sums.core
    is_known = unit_flag == NO_UNIT_FLAG or unit_flag == UNIT_KEPT or unit_flag == UNIT_HANDED_OVER
    require(core, is_known, NOT_A_UNIT_FLAG(unit_flag))
    if unit_flag and pipe == FIX and not bit_at(core.cube.address + _BITS, _units(sums, 0)[0]):
        refuse_operand(core, NEVER_HANDED_OVER(), sums.region, sums.address)
    if unit_flag and keeps_clocks(core):
        await_clock(core, pipe, core.cube.emptied if pipe == M else core.cube.filled)


@routine
def hand_over(sums: Tensor, length: int, pipe: int, unit_flag: int) -> None:
    """After that. For FIX, `length` bytes are those of its first strip."""
    core = sums.core
    if unit_flag == UNIT_HANDED_OVER:
        first, end = _units(sums, length)
        fill_bits(core.cube.address + _BITS, first, end, int(pipe == M))
        core.serial += 1
        snapshot(core, pipe, core.cube.filled if pipe == M else core.cube.emptied)


@instruction(ascend_c="SetFixPipeConfig", pipe=S)
def clear_unit_flags(core: State) -> None:
    """Mark all of L0C as free for Mmad."""
    fill_bits(core.cube.address + _BITS, 0, core.memories[L0C].capacity // FRACTAL, 0)
