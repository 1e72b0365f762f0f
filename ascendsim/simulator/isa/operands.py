"""What every instruction does first: take its pipe, and check its operands."""

from ..access.watch import watch
from ..checks.bounds import LONGEST, admit, require_aligned
from ..checks.legality import require, require_local, rule
from ..jit.memory import below
from ..jit.routine import inlined, routine
from ..state.handles import Tensor
from ..state.records import LOCAL, State

INSIDE_THREADS = rule("cannot run inside a SIMT loop, nor after one that was left with `break`")
NEGATIVE_COUNT = rule("was given a negative count or length, {a}")


@inlined
def issue(core: State, pipe: int) -> None:
    require(core, core.threads == 0, INSIDE_THREADS, 0, 0)
    core.pipe = pipe
    core.serial += 1


@inlined
def byte_length(tensor: Tensor, count: int) -> int:
    require(tensor.core, count >= 0, NEGATIVE_COUNT, count, 0)
    return min(count, LONGEST >> 3) << (tensor.code & 3)


@routine
def _span(tensor: Tensor, count: int, access: int) -> int:
    core = tensor.core
    require_local(tensor)
    length = byte_length(tensor, count)
    if length == 0:
        return 0
    length = admit(core, tensor.region, tensor.address, length, access)
    if core.checking and length:
        watch(core, tensor.region, tensor.address, length, access, 0)
    return length >> (tensor.code & 3)


@inlined
def span(tensor: Tensor, count: int, access: int) -> int:
    """Check `count` elements in the UB. Returns how many of them exist."""
    if below(count, tensor.writable + 1) and tensor.region.role == LOCAL:
        return count
    return _span(tensor, count, access)


@inlined
def operand(tensor: Tensor, count: int, access: int) -> int:
    """As `span`, for the start of a vector operand, which must be aligned."""
    require_local(tensor)
    require_aligned(tensor)
    return span(tensor, count, access)
