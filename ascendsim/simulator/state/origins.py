"""Why a value is not to be trusted. Bytes and scalars carry the number of their Origin, which is their mark."""

from typing import Annotated

from ..jit.formulas import formula
from ..jit.records import Record, record

# Undefined: never written; read from outside a region; read from past the end of the UB; left by a library call;
# loaded into a register from outside a buffer; read from a register that nothing was put in.
UNWRITTEN, OUTSIDE, OVERFLOWED, SPOILED, OVERREAD, UNSET = range(6)
# Defined, but not the integer that the kernel may have meant.
WRAPPED, ROUNDED = range(6, 8)
CHANGED = 8  # by a cast that was not asked to round, which is a finding at once and leaves no mark

# Undefined marks are the greater, so that the greatest of several is the one to pass on.
CLEAN, FIRST_LOSSY, FIRST_UNDEFINED, MARKS = 0, 1, 64, 256


@formula
def is_undefined(mark: int) -> bool:
    return mark >= FIRST_UNDEFINED


@record
class Origin(Record):
    reason: int
    label: int  # of the region
    site: int  # of the instruction that first read the undefined elements, or that lost the integer
    block: int
    first: int  # those elements
    end: int
    code: int  # the dtype that could not hold the integer
    is_released: int  # whether such a value has become a plain number


@record
class Origins(Record):
    lossy_count: int
    undefined_count: int
    entries: Annotated[Origin, MARKS]
