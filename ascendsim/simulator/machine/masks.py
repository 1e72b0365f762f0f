"""Bit masks: made by comparing, and used to select or to compact. A mask has one bit a lane, lowest bit first."""

from ...chips import ASCEND_950
from ...findings import Kind
from ..checks.legality import require, require_code, require_dtype, rule
from ..checks.report import complain, problem, report
from ..checks.undefined import (
    USED,
    clear_taint,
    first_undefined,
    first_undefined_bit,
    is_defined,
    origin_of,
    settle,
    settle_bits,
    taint_from,
)
from ..jit.memory import below, byte_at, move_bytes, set_byte, shift_down, trailing_zeros, word_at, wrapping_multiply
from ..jit.routine import family, inlined, routine
from ..state.dtypes import (
    INT32,
    UINT8,
    element,
    load_bits,
    set_element,
    store_bits,
)
from ..state.handles import Tensor, Value
from ..state.records import READ, REPEAT, WRITE, State, V
from .arithmetic import EVERY, FLOATS, MIDDLE
from .gathers import WIDTH, by_width
from .instruction import instruction
from .issue import issue, operand
from .lanes import TENSORS, WITH_SCALAR, loop_of, operation, run_loop
from .scalars import load_operand
from .tensors import tensor_at

LT, GT, EQ, LE, GE, NE = range(6)
COMPARE = operation(lambda a, b, old: a < b)
operation(lambda a, b, old: a > b)
operation(lambda a, b, old: a == b)
operation(lambda a, b, old: a <= b)
operation(lambda a, b, old: a >= b)
operation(lambda a, b, old: a != b)

BAD_COMPARISON = rule("was given {a}, which is none of LT, GT, EQ, LE, GE and NE")
UNEVEN_COUNT = problem(
    Kind.MISALIGNED,
    lambda event: (
        f"{event.instruction} works in whole {REPEAT}-byte repeats, so it leaves out the last {event.a} lanes"
    ),
    is_note=True,
)


@inlined
def _mask_bytes(mask: Tensor) -> Tensor:
    return tensor_at(mask.core, mask.region, mask.address, UINT8)


@routine
def _compare(mask: Tensor, first: Tensor, second: Tensor, mode: int, count: int, form: int) -> None:
    core, mask = mask.core, _mask_bytes(mask)
    issue(core, V)
    require(core, below(mode, NE + 1), BAD_COMPARISON, mode, 0)
    require_dtype(first, FLOATS | (mode == EQ) << INT32, EVERY)
    left_out = count % (REPEAT >> (first.code & 3)) if count > 0 and core.architecture != ASCEND_950 else 0
    if left_out:
        complain(core, UNEVEN_COUNT, 0, left_out, 0, 0)
    count -= left_out
    count = min(operand(first, count, READ), operand(second, count, READ), 8 * operand(mask, (count + 7) >> 3, WRITE))
    other, whole = second.address if form == TENSORS else core.operand, (count + 7) & -8
    run_loop(loop_of(COMPARE + mode, UINT8, first.code, form), core.scratch, first.address, other, count)
    for lane in range(count, whole):
        set_byte(core.scratch, lane, 0)
    if core.checking:
        origin = 0
        if not (is_defined(first, count) and is_defined(second, count)):
            clear_taint(core, whole)
            origin = max(taint_from(first, count), taint_from(second, count))
        settle_bits(mask, whole, origin)
    flags, packed = core.scratch, mask.address
    for byte in range(whole >> 3):  # the product gathers the low bit of eight bytes into its top byte
        set_byte(packed, byte, shift_down(wrapping_multiply(word_at(flags, byte), 0x0102040810204080), 56))


@instruction
def compare(core: State, mask: Tensor, src0: Tensor, src1: Tensor, mode: int, count: int) -> None:
    """Set a bit of `mask` for each lane where the comparison holds. The 910B compares whole 256-byte repeats only."""
    require_code(src1, src0.code)
    _compare(mask, src0, src1, mode, count, TENSORS)


@instruction
def compare_scalar(core: State, mask: Tensor, src: Tensor, scalar: Value, mode: int, count: int) -> None:
    """As compare, against a scalar."""
    load_operand(core, scalar, src.code)
    _compare(mask, src, src, mode, count, WITH_SCALAR)


@routine
def _select(dst: Tensor, mask: Tensor, first: Tensor, second: Tensor, count: int, form: int) -> None:
    core, mask, shift = dst.core, _mask_bytes(mask), dst.code & 3
    issue(core, V)
    require_dtype(dst, FLOATS, EVERY)
    require_code(first, dst.code)
    require_code(second, dst.code)
    readable = min(operand(first, count, READ), operand(second, count, READ), 8 * operand(mask, (count + 7) >> 3, READ))
    count = min(readable, operand(dst, count, WRITE))
    origin = 0
    tainted = core.checking and not (is_defined(first, count) and is_defined(second, count))
    bad_bit = first_undefined_bit(mask, 0, count) if core.checking else count
    if tainted or bad_bit < count:
        clear_taint(core, count)
    for lane in range(count):
        takes_first = byte_at(mask.address, lane >> 3) >> (lane & 7) & 1
        chosen = first if takes_first else second
        address = chosen.address + (lane << shift) if takes_first or form == TENSORS else core.operand
        store_bits(core.scratch + (lane << shift), dst.code, load_bits(address, dst.code))
        if lane == bad_bit:
            origin, bad_bit = origin_of(mask.region), first_undefined_bit(mask, lane + 1, count)
            set_byte(core.taint, lane, 1)
        elif tainted and address != core.operand:
            if first_undefined(chosen.region, address, address + (1 << shift)) < address + (1 << shift):
                origin = origin_of(chosen.region)
                set_byte(core.taint, lane, 1)
    move_bytes(dst.address, core.scratch, count << shift)
    if core.checking:
        settle(dst, count, origin)


@instruction
def select(core: State, dst: Tensor, mask: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """dst = src0 where the mask's bit is 1, else src1"""
    _select(dst, mask, src0, src1, count, TENSORS)


@instruction
def select_scalar(core: State, dst: Tensor, mask: Tensor, src: Tensor, scalar: Value, count: int) -> None:
    """dst = src where the mask's bit is 1, else scalar"""
    load_operand(core, scalar, dst.code)
    _select(dst, mask, src, src, count, WITH_SCALAR)


@family(4, by_width)
def _compact(shift: int, target: int, source: int, mask: int, count: int) -> int:
    kept = 0
    for start in range(0, count, 64):
        bits = word_at(mask, start >> 6) & shift_down(-1, max(0, start + 64 - count))
        while bits:
            set_element(WIDTH, target, kept, element(WIDTH, source, start + trailing_zeros(bits)))
            kept += 1
            bits &= bits - 1
    return kept


@instruction
def gather_mask(core: State, dst: Tensor, src: Tensor, mask: Tensor, count: int) -> int:
    """Pack those of `count` elements whose bit is 1, in order, and return how many. The count needs no wait."""
    issue(core, V)
    require_dtype(dst, MIDDLE, EVERY)
    require_code(src, dst.code)
    mask, shift = _mask_bytes(mask), dst.code & 3
    count = min(operand(src, count, READ), 8 * operand(mask, (count + 7) >> 3, READ))
    origin = 0
    if core.checking:
        bad_bit = first_undefined_bit(mask, 0, count)
        if bad_bit < count:
            source = origin_of(mask.region)
            report(core, USED, mask.region, mask.address + (bad_bit >> 3), source, source, 0, 0)
        if not is_defined(src, count):
            clear_taint(core, count)
            origin = taint_from(src, count)
            _compact(0, core.taint, core.taint, mask.address, count)
    kept = _compact(shift, core.scratch, src.address, mask.address, count)
    stored = operand(dst, kept, WRITE)
    move_bytes(dst.address, core.scratch, stored << shift)
    if core.checking:
        settle(dst, stored, origin)
    return kept
