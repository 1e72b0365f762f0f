"""The operands of vector instructions, which lie in the UB and start on a block."""

from ...findings import Kind
from ..access import flow
from ..access.memory import byte_length, read, write
from ..checks.bounds import require_aligned
from ..checks.legality import require_in_ub
from ..checks.problems import problem, report
from ..jit.elements import load_bits, size_log2, store_bits
from ..jit.memory import fill_bytes, move_bytes
from ..jit.routine import inlined, routine
from ..state.handles import Tensor, end_of
from ..state.regions import GARBAGE

SHARED_OPERANDS = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} writes {event.element}, which it also reads; give it a separate destination",
)


@inlined
def require_operand(tensor: Tensor) -> None:
    require_in_ub(tensor)
    require_aligned(tensor)


@inlined
def read_operand(tensor: Tensor, count: int) -> int:
    require_operand(tensor)
    return read(tensor, count)


@inlined
def is_staged(tensor: Tensor) -> bool:
    return tensor.region.address == tensor.core.staging.address


@inlined
def read_unless_staged(tensor: Tensor, count: int) -> int:
    return count if is_staged(tensor) else read(tensor, count)


@inlined
def write_operand(tensor: Tensor, count: int) -> int:
    require_operand(tensor)
    return write(tensor, count)


@routine
def require_apart(dst: Tensor, written: int, src: Tensor, read: int) -> None:
    start = max(dst.address, src.address)
    if start - dst.address < byte_length(dst, written) and start - src.address < byte_length(src, read):
        report(dst.core, SHARED_OPERANDS(), dst.region, start)


@routine
def copy_lanes(dst: Tensor, src: Tensor, count: int) -> None:
    """Between elements that have been read or written, or are staged."""
    flow.copied(dst, src, count)
    move_bytes(dst.address, src.address, count << size_log2(dst.code))


@routine
def move_strided(dst: Tensor, dst_step: int, src: Tensor, src_step: int, count: int) -> None:
    """As `copy_lanes`, for dst[i * dst_step] = src[i * src_step]. The two lie apart."""
    flow.strided(dst, dst_step, src, src_step, count)
    for lane in range(count):
        store_bits(end_of(dst, lane * dst_step), dst.code, load_bits(end_of(src, lane * src_step), dst.code))


@routine
def zero_lanes(dst: Tensor, count: int) -> None:
    flow.filled(dst, count)
    fill_bytes(dst.address, 0, count << size_log2(dst.code))


@routine
def fetch_lanes(into: Tensor, src: Tensor, count: int) -> None:
    """Read elements into the scratch space."""
    found, shift = read(src, count), size_log2(src.code)
    copy_lanes(into, src, found)
    if found < count:
        start, length = into.address + (found << shift), (count - found) << shift
        flow.missing_bytes(src.core, into.region, start, length, src.region, src.address + (found << shift))
        fill_bytes(start, GARBAGE, length)


@inlined
def put_lanes(dst: Tensor, values: Tensor, count: int) -> None:
    """Write elements from the scratch space."""
    copy_lanes(dst, values, write(dst, count))


@routine
def spoil(work: Tensor, count: int) -> None:
    """A library call leaves its intermediate results in its work tensor."""
    count = write(work, count)
    flow.spoiled(work, count)
    fill_bytes(work.address, GARBAGE, count << size_log2(work.code))
