"""Bank conflicts in the UB, as the first repeat of an instruction meets them."""

from ..jit.memory import shift_down, wrapping_add
from ..jit.routine import inlined, routine
from ..target.memories import BLOCK, REPEAT
from .tallies import FIRST_SOURCE, SECOND_SOURCE, TARGET, Costs, Pending

_COUNT_BITS = 4
_MOST_BANKS = 64 // _COUNT_BITS


@routine
def sample_operand(pending: Pending, operand: int, offset: int, length: int, banks: int) -> None:
    """`banks` is a power of two. A block that is read again and again, under a stride of 0, counts once."""
    for block in range(offset // BLOCK, (offset + length - 1) // BLOCK + 1):
        if block + 1 != pending.last_blocks[operand]:
            pending.last_blocks[operand] = block + 1
            pending.banks[operand] = wrapping_add(pending.banks[operand], 1 << _COUNT_BITS * (block & banks - 1))


@routine
def sample_strided_store(pending: Pending, offset: int, banks: int) -> None:
    """One block of a register function's. Its first store, if that comes block by block, stands for all."""
    if pending.local_written <= REPEAT and pending.local_read <= REPEAT:
        sample_operand(pending, TARGET, offset, BLOCK, banks)


@inlined
def _count(counts: int, bank: int) -> int:
    return shift_down(counts, _COUNT_BITS * bank) & (1 << _COUNT_BITS) - 1


@inlined
def least_cycles(pending: Pending, costs: Costs) -> int:
    """Of a repeat, wherever its operands lie."""
    return costs.two_source_cycles if pending.banks[SECOND_SOURCE] else 1


@routine
def bank_cycles(pending: Pending) -> int:
    """The most blocks that a repeat reads from one bank, or writes to one."""
    most = 0
    for bank in range(_MOST_BANKS):
        reads = _count(pending.banks[FIRST_SOURCE], bank) + _count(pending.banks[SECOND_SOURCE], bank)
        most = max(most, reads, _count(pending.banks[TARGET], bank))
    return most
