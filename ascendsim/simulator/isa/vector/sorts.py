"""Sorting."""

from ...access import flow
from ...access.uses import decides
from ...checks.legality import require_code
from ...jit.elements import as_unsigned, element, is_signed, set_element, size_log2, size_of
from ...jit.memory import byte_at, move_bytes
from ...jit.routine import routine
from ...state.cores import BYTE_VALUES, State
from ...state.handles import Tensor
from ...target.dtypes import INTEGERS, UINT32
from ...target.pipes import V
from ..operands import read_operand, require_apart, write_operand
from ..registry import instruction
from ..rules import Dtypes
from .gathers import pick

_SIGN_BIT = 0x80


@routine
def _radix_pass(keys: Tensor, digit: int, order: int, into: int, count: int) -> None:
    """One stable pass over byte `digit` of the keys. `order` and `into` hold positions."""
    shift, starts = size_log2(keys.code), keys.core.tallies
    flip = _SIGN_BIT if is_signed(keys.code) and digit == size_of(keys.code) - 1 else 0
    for value in range(BYTE_VALUES + 1):
        starts[value] = 0
    for lane in range(count):
        starts[(byte_at(keys.address + digit, lane << shift) ^ flip) + 1] += 1
    for value in range(BYTE_VALUES):
        starts[value + 1] += starts[value]
    for lane in range(count):
        position = element(UINT32, order, lane)
        value = byte_at(keys.address + digit, position << shift) ^ flip
        set_element(UINT32, into, starts[value], position)
        starts[value] += 1


@instruction(ascend_c="Sort", pipe=V, dtypes=Dtypes(0, INTEGERS))
def sort(core: State, dst: Tensor, positions: Tensor, src: Tensor, count: int) -> None:
    """The 950's radix sort of integers: stable and ascending. `positions`, uint32, gets where each came from."""
    require_code(src, dst.code)
    require_code(positions, UINT32)
    count = min(read_operand(src, count), write_operand(dst, count), write_operand(positions, count))
    require_apart(dst, count, src, count)
    require_apart(positions, count, src, count)
    if count == 0:
        return
    decides(src, count)
    shift, length = size_log2(dst.code), count * size_of(UINT32)
    order, spare = core.scratch, core.scratch + length
    for lane in range(count):
        set_element(UINT32, order, lane, lane)
    for digit in range(size_of(dst.code)):
        _radix_pass(src, digit, order, spare, count)
        order, spare = spare, order
    flow.gathered(dst, src, order, shift, count, 0, count - 1)
    flow.made_from(positions, count, src, count)
    pick(as_unsigned(dst.code), dst.address, src.address, order, shift, count)
    move_bytes(positions.address, order, length)
