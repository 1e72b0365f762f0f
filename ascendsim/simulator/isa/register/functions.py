"""Instructions that each stand for a whole register-level function of a built-in operator. The chip has none."""

from ....chips import ASCEND_950
from ...access import flow
from ...access.memory import read
from ...access.uses import decides
from ...checks.legality import require_code, require_in_ub
from ...jit.elements import (
    CODE,
    as_unsigned,
    by_dtype,
    element,
    from_float,
    load_bits,
    set_element,
    size_log2,
    size_of,
    store_bits,
)
from ...jit.memory import move_bytes, shift_down
from ...jit.routine import family
from ...state.cores import BYTE_VALUES, State
from ...state.handles import Tensor, end_of, skipped
from ...target.dtypes import CODES, FLOAT32, INT32, INTEGERS, UINT32
from ...target.pipes import V
from ..operands import read_operand, write_operand
from ..registry import instruction
from ..rules import Dtypes, Range
from ..vector.gathers import gather_lanes, table_extent

_OF_INTEGERS = Dtypes(0, INTEGERS, of="src")


@instruction(pipe=V, only_on=ASCEND_950)
def gather_elements(core: State, dst: Tensor, src: Tensor, positions: Tensor, count: int) -> None:
    """The register-level gather: dst[i] = src[positions[i]]. The positions are uint32, and count elements."""
    require_code(src, dst.code)
    require_code(positions, UINT32)
    require_in_ub(src)
    count = min(read_operand(positions, count), write_operand(dst, count))
    if count:
        lowest, highest, _ = table_extent(positions.address, count)
        gather_lanes(dst, src, positions, size_log2(dst.code), count, lowest, highest)


@instruction(pipe=V, only_on=ASCEND_950, dtypes=_OF_INTEGERS, ranges={"shift": Range(0, 63)})
def histogram_peak(core: State, dst: Tensor, src: Tensor, shift: int, count: int) -> None:
    """dst[0], float32 = the fullest of 256 bins, where an integer's bin is the low byte of `unsigned >> shift`."""
    require_code(dst, FLOAT32)
    count, bins, peak = read_operand(src, count), core.tallies, 0
    decides(src, count)
    for value in range(BYTE_VALUES):
        bins[value] = 0
    for lane in range(count):
        value = shift_down(load_bits(end_of(src, lane), src.code), shift) & BYTE_VALUES - 1
        bins[value] += 1
        peak = max(peak, bins[value])
    if write_operand(dst, 1):
        flow.made(dst, 1)
        store_bits(dst.address, FLOAT32, from_float(float(peak), FLOAT32))


@family(CODES, by_dtype)
def _changes(code: int, target: int, source: int, count: int, room: int) -> int:
    """Counts every change, and keeps the first `room`."""
    found = 0
    for lane in range(count):
        set_element(INT32, target, min(found, room), lane)
        found += element(CODE, source, lane) != element(CODE, source, lane - 1)
    return found


@instruction(pipe=V, only_on=ASCEND_950, dtypes=_OF_INTEGERS)
def find_changes(core: State, dst: Tensor, src: Tensor, count: int) -> int:
    """dst, int32 = each i below `count` with src[i] != src[i - 1]. Returns how many. It reads src[-1] too."""
    require_code(dst, INT32)
    count, before = read_operand(src, count), skipped(src, -1)
    decides(src, count)
    if count == 0 or read(before, 1) == 0:
        return 0
    decides(before, 1)
    found = _changes(as_unsigned(src.code), core.scratch, src.address, count, core.capacity // size_of(INT32))
    stored = write_operand(dst, found)
    flow.made(dst, stored)
    move_bytes(dst.address, core.scratch, stored * size_of(INT32))
    return found
