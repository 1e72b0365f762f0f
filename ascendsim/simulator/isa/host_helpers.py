"""Calls that no pipe runs. They serve the simulation of an operator, and are not the chip's."""

import numpy as np

from ...findings import Kind
from ..access.uses import decides
from ..checks.budget import see_signals
from ..checks.legality import require_in_ub
from ..checks.problems import complain, problem
from ..jit.elements import CODE, as_unsigned, by_dtype, element, size_log2
from ..jit.memory import HOST_LINE, below, byte_at, set_byte
from ..jit.routine import family
from ..state.cores import State
from ..state.handles import Tensor
from ..state.sites import label_name
from ..target.dtypes import CODES, INTEGERS
from .parameters import Text
from .registry import instruction
from .rules import Dtypes
from .tensors import within_bounds

DEFECT = problem(Kind.VENDOR_DEFECT, lambda event, name: label_name(name))


@family(CODES, by_dtype)
def _greatest(code: int, source: int, count: int) -> int:
    """Of unsigned elements."""
    greatest = np.uint64(0)
    for lane in range(count):
        greatest = max(greatest, np.uint64(element(CODE, source, lane)))
    return np.int64(greatest)  # type: ignore[return-value]


@instruction(counted=False)
def all_below(tensor: Tensor, count: int, limit: int) -> int:
    """Whether `count` indices in the UB are all in [0, limit). They must be defined."""
    require_in_ub(tensor)
    count = within_bounds(tensor, count)
    decides(tensor, count)
    see_signals(tensor.core)
    return below(_greatest(as_unsigned(tensor.code), tensor.address, count), limit)


@family(CODES, by_dtype)
def _ascend_within(code: int, source: int, count: int, limit: int) -> bool:
    falls = False
    for lane in range(1, count):
        falls |= element(CODE, source, lane) < element(CODE, source, lane - 1)
    return not falls and element(CODE, source, 0) >= 0 and element(CODE, source, count - 1) < limit


@instruction(dtypes=Dtypes(INTEGERS, INTEGERS), counted=False)
def all_sorted(tensor: Tensor, count: int, limit: int) -> int:
    """As `all_below`, in any memory, and whether none is less than the one before it."""
    count = within_bounds(tensor, count)
    decides(tensor, count)
    see_signals(tensor.core)
    return count == 0 or _ascend_within(tensor.code, tensor.address, count, limit)


@instruction(counted=False)
def warm_host_cache(tensor: Tensor, count: int) -> None:
    """Have the host fetch `count` elements that will be read out of order. The simulated chip does nothing."""
    seen = 0
    for offset in range(0, within_bounds(tensor, count) << size_log2(tensor.code), HOST_LINE):
        seen |= byte_at(tensor.address, offset)  # the host drops most of a burst of prefetches, but not of loads
    set_byte(tensor.core.scratch, 0, seen)
    see_signals(tensor.core)


@instruction(counted=False)
def flag_defect(core: State, name: Text) -> None:
    """Say that a defect in the operator's catalogue has occurred here."""
    if name:
        complain(core, DEFECT(name))
