"""Instructions that stand for one of the 950's register-level functions, whose steps never pass through the UB."""

from ....chips import ASCEND_950
from ...checks.legality import require, require_code, require_dtype, rule
from ...checks.undefined import require_defined, settle
from ...jit.memory import below, move_bytes, shift_down
from ...jit.routine import family, inlined
from ...state.dtypes import FLOAT32, INT32, element, from_float, load_bits, set_element, store_bits
from ...state.handles import Tensor
from ...state.records import READ, WRITE, State, V
from ..operands import issue, operand, span
from ..registry import instruction
from ..tensors import moved
from ..vector.arithmetic import INTEGERS
from ..vector.gathers import WIDTH, by_width

_BINS = 256

NO_REGISTERS = rule("needs a 950: the 910B has no vector registers")
BAD_SHIFT = rule("shifts by 0 to 63 bits, not {a}")


@inlined
def _read_integers(core: State, src: Tensor, count: int) -> int:
    issue(core, V)
    require(core, core.architecture == ASCEND_950, NO_REGISTERS, 0, 0)
    require_dtype(src, 0, INTEGERS)
    count = operand(src, count, READ)
    if core.checking and count:
        require_defined(core, src.region, src.address, src.address + (count << (src.code & 3)))
    return count


@instruction
def histogram_peak(core: State, dst: Tensor, src: Tensor, shift: int, count: int) -> None:
    """dst[0], float32 = the fullest of 256 bins, where an integer's bin is the low byte of `unsigned >> shift`."""
    count, bins, width, peak = _read_integers(core, src, count), core.thread_order, src.code & 3, 0
    require_code(dst, FLOAT32)
    require(core, below(shift, 64), BAD_SHIFT, shift, 0)
    for value in range(_BINS):
        bins[value] = 0
    for lane in range(count):
        value = shift_down(load_bits(src.address + (lane << width), width), shift) & _BINS - 1
        bins[value] += 1
        peak = max(peak, bins[value])
    if operand(dst, 1, WRITE):
        store_bits(dst.address, FLOAT32, from_float(float(peak), FLOAT32))
        if core.checking:
            settle(dst, 1, 0)


@family(4, by_width)
def _changes(shift: int, target: int, source: int, count: int, room: int) -> int:
    """Counts every change, and keeps the first `room`."""
    found = 0
    for lane in range(count):
        set_element(INT32, target, min(found, room), lane)
        found += element(WIDTH, source, lane) != element(WIDTH, source, lane - 1)
    return found


@instruction
def find_changes(core: State, dst: Tensor, src: Tensor, count: int) -> int:
    """dst, int32 = each i below `count` with src[i] != src[i - 1]. Returns how many. It reads src[-1] too."""
    count, before = _read_integers(core, src, count), moved(src, -(1 << (src.code & 3)))
    require_code(dst, INT32)
    if count == 0 or span(before, 1, READ) == 0:
        return 0
    if core.checking:
        require_defined(core, src.region, before.address, src.address)
    found = _changes(src.code & 3, core.scratch, src.address, count, core.capacity >> 2)
    stored = operand(dst, found, WRITE)
    move_bytes(dst.address, core.scratch, 4 * stored)
    if core.checking:
        settle(dst, stored, 0)
    return found
