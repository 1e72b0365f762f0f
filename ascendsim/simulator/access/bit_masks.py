"""The flows of bit masks. A marked byte of a mask remembers which of its bits are clean."""

from ..checks.shadows import define, first_marked, is_clean, mark_of, merge_marks, put_mark
from ..checks.undefined import report_used
from ..jit.elements import size_log2
from ..jit.memory import byte_at, fill_bytes, set_byte
from ..jit.routine import inlined, routine
from ..state.handles import Tensor, end_of
from ..state.origins import CLEAN, is_undefined

_ALL_BITS = 0xFF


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
