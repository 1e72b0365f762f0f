"""Between the UB and the registers of a register function, which is one instruction of the pipe V.

The front end holds the registers: their bytes, and beside each byte its mark. These routines take their addresses, so
they are not methods of a Core.
"""

from ....findings import Kind
from ...access.batches import close_batches
from ...access.memory import issue, observe_local
from ...checks.bounds import check_bounds, require_boundary
from ...checks.legality import require, require_in_ub, rule
from ...checks.lossy import report_lossy_address
from ...checks.problems import complain, problem
from ...checks.register_order import begin_function, check_load, check_store, put_barrier, report_early_load, take_step
from ...checks.shadows import define, merge_marks, origin, put_marks
from ...checks.undefined import report_scalar_used
from ...jit.memory import byte_at, fill_bytes, move_bytes, set_byte
from ...jit.routine import inlined, routine
from ...state.cores import CHECKING, TRACING, State
from ...state.handles import Tensor
from ...state.logs import READ, WRITE
from ...state.origins import CLEAN, OVERREAD, UNSET, is_undefined
from ...state.regions import GARBAGE
from ...state.registers import ADDRESSED_BYTES, FIRST_EARLY_MARK, order_at
from ...target.memories import UB
from ...target.pipes import V
from ..scalar.controls import GOVERNS_CASTS, WRAPS_CASTS, controls

BY_LANE, BY_BLOCK, UNMASKED = range(3)

UB_TOO_LARGE = rule("cannot address a UB of more than {most} bytes")
NEVER_FLUSHED = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, length: (
        f"{event.instruction} leaves its last {length} bytes in its UnalignReg, and they never reach the UB; "
        "call StoreUnAlignPost after the last store"
    ),
)


@inlined
def _is_checking(core: State) -> bool:
    return CHECKING <= core.checking < TRACING


@inlined
def _in_register(mark: int) -> int:
    return min(mark, FIRST_EARLY_MARK - 1)


@routine
def register_function(core: State, order: int) -> None:
    require(core, core.memories[UB].capacity <= ADDRESSED_BYTES, UB_TOO_LARGE(ADDRESSED_BYTES))
    issue(core, V)
    begin_function(order_at(order))


@routine
def register_barrier(core: State, order: int, sources: int, targets: int) -> None:
    put_barrier(order_at(order), sources, targets)


@routine
def register_step(start: Tensor, order: int, pipeline: int, register: int, boundary: int) -> int:
    """Begin a load or a store, and return its number."""
    core = start.core
    close_batches(core)
    core.pipe = V  # the scalar unit may have read global memory since the function began
    require_in_ub(start)
    require_boundary(start, boundary)
    take_step(core, order_at(order), pipeline, register)
    return order_at(order).step


@routine
def register_load(src: Tensor, order: int, target: int, marks: int, length: int, masking: int) -> int:
    """Returns whether any of the marks, which start clean, was set.

    One that is not masked BY_LANE may run past its buffer. That is a finding only if those lanes are used. Other pipes
    see one that is UNMASKED through `register_read`.
    """
    core, region, address = src.core, src.region, src.address
    if masking == BY_LANE or not region.floor <= address <= region.ceiling:
        skipped, end = 0, check_bounds(core, region, address, length, READ)
    else:
        skipped = min(max(region.base - address, 0), length)
        end = max(min(region.base + region.size - address, length), skipped)
    is_marked = end - skipped < length
    if is_marked:
        fill_bytes(target, GARBAGE, length)
        if region.floor <= address:
            move_bytes(target, address, max(min(region.floor + core.memories[UB].garbage_end - address, length), 0))
        if _is_checking(core):
            fill_bytes(marks, _in_register(origin(core, OVERREAD, region, address, address + length)), length)
            fill_bytes(marks + skipped, CLEAN, end - skipped)
    if skipped < end:
        address, marks, length = address + skipped, marks + skipped, end - skipped
        if masking != UNMASKED or core.checking != CHECKING:
            observe_local(core, region, address, length, READ, 0)
        move_bytes(target + skipped, address, length)
        if _is_checking(core):
            if merge_marks(core, region, address, address + length, 0, marks):
                is_marked = True
                for byte in range(length):
                    set_byte(marks, byte, _in_register(byte_at(marks, byte)))
            is_marked |= check_load(core, order_at(order), region, address, length, marks)
    return int(is_marked)


@routine
def register_read(src: Tensor, length: int) -> None:
    """The first `length` bytes of a load with no mask have come to be used."""
    core, region = src.core, src.region
    start, end = max(src.address, region.base), min(src.address + length, region.base + region.size)
    if core.checking == CHECKING and start < end:
        close_batches(core)
        core.pipe = V
        observe_local(core, region, start, end - start, READ, 0)


@routine
def register_store(dst: Tensor, order: int, source: int, marks: int, length: int, last_load: int) -> None:
    """`marks` is 0 if all are clean."""
    core, region, address = dst.core, dst.region, dst.address
    length = check_bounds(core, region, address, length, WRITE)
    if length == 0:
        return
    observe_local(core, region, address, length, WRITE, source)
    if _is_checking(core):
        check_store(core, order_at(order), region, address, length, source, last_load)
    if marks and _is_checking(core):
        for byte in range(length):
            if byte_at(marks, byte) >= FIRST_EARLY_MARK:
                report_early_load(core, order_at(order).early_loads[byte_at(marks, byte) - FIRST_EARLY_MARK])
                set_byte(marks, byte, CLEAN)
        put_marks(core, region, address, length, 0, marks)
    else:
        define(region, address, address + length)
    move_bytes(address, source, length)


@routine
def register_unset(core: State) -> int:
    """The mark of a register that is read before anything was put in it."""
    if not _is_checking(core):
        return CLEAN
    return _in_register(origin(core, UNSET, core.staging, core.scratch, core.scratch))


@routine
def register_use(core: State, order: int, mark: int) -> None:
    """A lane with this mark becomes an address or a count."""
    if mark >= FIRST_EARLY_MARK:
        report_early_load(core, order_at(order).early_loads[mark - FIRST_EARLY_MARK])
    elif is_undefined(mark):
        report_scalar_used(core, mark)


@routine
def register_lossy_index(start: Tensor, mark: int) -> None:
    report_lossy_address(start.core, start.region, start.address, mark)


@routine
def register_unflushed(core: State, length: int) -> None:
    complain(core, NEVER_FLUSHED(length))


@routine
def register_vector_mask(core: State, word: int) -> int:
    """What SetVectorMask has set."""
    return core.mask.high if word else core.mask.low


@routine
def register_saturation(core: State, asked: int) -> int:
    """Whether a cast saturates: 1, 0, or -1 for integers alone. At first the control register overrides its trait."""
    if not controls(core) & GOVERNS_CASTS:
        return asked
    return 0 if controls(core) & WRAPS_CASTS else -1
