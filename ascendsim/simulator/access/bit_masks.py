"""The flows of bit masks. A marked byte of a mask remembers which of its bits are clean."""

from ..checks.shadows import define, first_marked, is_clean, mark_of, merge_marks, put_mark, put_marks
from ..checks.undefined import report_used
from ..jit.elements import size_log2
from ..jit.memory import byte_at, fill_bytes, move_bytes, set_byte
from ..jit.routine import inlined, routine
from ..state.cores import TRACING
from ..state.handles import Tensor, end_of
from ..state.loops import has_second_tensor
from ..state.origins import CLEAN, is_undefined
from .trace import record_lanes

_ALL_BITS = 0xFF
# How each bit of a result follows from the same bit of its operands.
NOT_BITWISE, OWN_BIT, BOTH_BITS, EITHER_BIT = range(4)


@routine
def compared(mask: Tensor, length: int, first: Tensor, second: Tensor, count: int) -> None:
    """`length` bytes of a mask: a bit from each of `count` lanes of both sources, and then zeros."""
    core, region, marks = mask.core, mask.region, mask.core.shadows.lane_marks
    if not core.checking:
        return
    are_clean = is_clean(first, count) and is_clean(second, count)
    if not are_clean:
        fill_bytes(marks, CLEAN, max(count, 8 * length))
        for source in (first, second):
            merge_marks(core, source.region, source.address, end_of(source, count), size_log2(source.code), marks)
    define(region, mask.address, mask.address + length)
    for byte in range(0 if are_clean else length):
        good, greatest = 0, CLEAN
        for bit in range(8):
            mark = byte_at(marks, 8 * byte + bit)
            good, greatest = good | (not is_undefined(mark)) << bit, max(greatest, mark)
        if good != _ALL_BITS:
            put_mark(core, region, mask.address + byte, mask.address + byte + 1, greatest)
            set_byte(core.shadows.good_bits, mask.address + byte - core.local, good)


@routine
def _bit_mark(mask: Tensor, bit: int) -> int:
    core, address = mask.core, mask.address + (bit >> 3)
    mark, offset = mark_of(core, mask.region, address, address + 1), address - core.local
    is_good = byte_at(core.shadows.marks, offset) != 0 and byte_at(core.shadows.good_bits, offset) >> (bit & 7) & 1 != 0
    return mark if is_undefined(mark) and not is_good else CLEAN


@inlined
def _first_doubtful_bit(mask: Tensor, start: int, end: int) -> int:
    hole = first_marked(mask.region, mask.address + (start >> 3), mask.address + ((end + 7) >> 3))
    return max(start, (hole - mask.address) << 3)


@routine
def merge_bit_marks(mask: Tensor, start: int, count: int, into: int) -> None:
    """Raise each of `count` bytes at `into` to the mark of its bit, from `start` on."""
    for bit in range(_first_doubtful_bit(mask, start, start + count), start + count):
        set_byte(into, bit - start, max(byte_at(into, bit - start), _bit_mark(mask, bit)))


@routine
def steers(mask: Tensor, count: int) -> None:
    """These bits decide where other elements go, so they must be defined."""
    for bit in range(_first_doubtful_bit(mask, 0, count) if mask.core.checking else count, count):
        mark = _bit_mark(mask, bit)
        if mark:
            report_used(mask.core, mask.region, mask.address + (bit >> 3), mark)
            return


@inlined
def _defined_bits(tensor: Tensor, byte: int) -> tuple[int, int]:
    """Of one byte, with its mark."""
    core, address = tensor.core, tensor.address + byte
    mark, offset = mark_of(core, tensor.region, address, address + 1), address - core.local
    known = byte_at(core.shadows.good_bits, offset) if byte_at(core.shadows.marks, offset) else 0
    return known if is_undefined(mark) else _ALL_BITS, mark


@routine
def combined(loop: int, logic: int, dst: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    """As `flow.computed`, bit by bit. A defined 0 settles an and, and a defined 1 an or.

    An and takes what it wants of an integer that has wrapped, so its result is not a lossy one.
    """
    core, length, marks = dst.core, count << size_log2(dst.code), dst.core.shadows.lane_marks
    if core.checking == TRACING:
        record_lanes(core, loop, dst.address, first.address, second.address, count)
    if is_clean(first, count) and is_clean(second, count):
        define(dst.region, dst.address, dst.address + length)
        return
    for byte in range(length):
        (good, mark), left = _defined_bits(first, byte), byte_at(first.address, byte)
        if logic != OWN_BIT:
            other_good, other_mark = _ALL_BITS, CLEAN
            right = byte_at(core.operand.address, byte & (1 << size_log2(dst.code)) - 1)
            if has_second_tensor(loop):
                (other_good, other_mark), right = _defined_bits(second, byte), byte_at(second.address, byte)
            flip = _ALL_BITS if logic == BOTH_BITS else 0
            good = good & other_good | good & (left ^ flip) | other_good & (right ^ flip)
            mark = max(mark, other_mark)
        is_settled = good == _ALL_BITS and (is_undefined(mark) or logic == BOTH_BITS)
        set_byte(marks, byte, CLEAN if is_settled else mark)
        set_byte(core.shadows.other_marks, byte, good)
    put_marks(core, dst.region, dst.address, length, 0, marks)
    move_bytes(core.shadows.good_bits + dst.address - core.local, core.shadows.other_marks, length)
