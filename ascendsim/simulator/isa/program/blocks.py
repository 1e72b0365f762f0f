"""Triton's operations, for kernels without pipes. A block of lanes is a buffer, and its mask is a count.

Lanes that a load masks off read as 0, as in Triton's interpreter and, by default, in Triton-Ascend.
"""

from ...access import flow
from ...access.memory import read, write
from ...access.scalars import end_quick_scatter, expect_store, may_scatter_quickly, scatter_quickly
from ...access.uses import addresses, decides
from ...checks.legality import require, require_code, require_in_ub, rule
from ...jit.elements import CODE, as_unsigned, by_dtype, element, set_element, size_log2
from ...jit.memory import below, byte_at, set_word, word_at, wrapping_add
from ...jit.routine import family, inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, displaced, end_of, skipped
from ...state.loops import TENSORS, loop_of
from ...state.regions import is_local
from ...target.dtypes import CODES, INT64, UINT8
from ...target.pipes import V
from ..copy.transfers import transfer
from ..loops import ADD
from ..operands import zero_lanes
from ..registry import instruction
from ..scalar.elements import NOT_GLOBAL
from ..tensors import tensor_size
from ..vector.compares import COMPARE, NE
from ..vector.lanes import IN_REGISTERS, run_lanes

_LANES_AHEAD = 24

HAS_PIPES = rule("is a Triton operation, for a kernel declared with pipes=False")


@inlined
def _begin(core: State, block: Tensor, other: Tensor) -> None:
    require(core, not core.has_pipes, HAS_PIPES())
    require_in_ub(block)
    require_code(other, block.code)


@inlined
def _lanes(block: Tensor, count: int) -> int:
    return max(0, min(count, tensor_size(block)))


@routine
def _zero_from(block: Tensor, count: int) -> None:
    rest = skipped(block, count)
    zero_lanes(rest, write(rest, tensor_size(rest)))


@instruction(pipe=V)
def tl_load(core: State, block: Tensor, src: Tensor, count: int) -> None:
    """Load the first `count` lanes, and zero the rest of the block."""
    _begin(core, block, src)
    count = _lanes(block, count)
    transfer(core, block.region, block.address, src.region, src.address, count << size_log2(block.code))
    _zero_from(block, count)


@instruction(pipe=V)
def tl_store(core: State, dst: Tensor, block: Tensor, count: int) -> None:
    """Store the first `count` lanes."""
    _begin(core, block, dst)
    transfer(core, dst.region, dst.address, block.region, block.address, _lanes(block, count) << size_log2(block.code))


@routine
def _offsets(offsets: Tensor, count: int) -> int:
    require_code(offsets, INT64)
    count = read(offsets, max(0, count))
    addresses(offsets, count)
    return count


@instruction(pipe=V)
def tl_gather(core: State, block: Tensor, src: Tensor, offsets: Tensor, count: int) -> None:
    """block[i] = src[offsets[i]] for the first `count` lanes, and 0 for the rest."""
    _begin(core, block, src)
    count, shift = _lanes(block, _offsets(offsets, count)), size_log2(block.code)
    for lane in range(count):
        origin = displaced(src.address, word_at(offsets.address, lane), shift)
        transfer(core, block.region, end_of(block, lane), src.region, origin, 1 << shift)
    _zero_from(block, count)


@family(CODES, by_dtype)
def _scatter_lanes(code: int, dst: Tensor, offsets: int, block: Tensor, flags: int, count: int) -> None:
    core, region, lead, shift = dst.core, dst.region, dst.address - dst.region.base, size_log2(CODE)
    size = tensor_size(dst) if may_scatter_quickly(dst, block, count) else 0
    previous, previous_bits, stored, is_checked = -1, 0, 0, core.checking != 0
    for lane in range(count):
        expect_store(core, region, wrapping_add(lead, word_at(offsets, min(lane + _LANES_AHEAD, count - 1)) << shift))
        if flags and not byte_at(flags, lane):
            continue
        offset, bits, source = (
            word_at(offsets, lane),
            element(CODE, block.address, lane),
            block.address + (lane << shift),
        )
        if not below(offset, size):
            transfer(core, region, displaced(dst.address, offset, shift), block.region, source, 1 << shift)
            continue
        if is_checked and (offset != previous or bits != previous_bits):
            scatter_quickly(core, region, dst.address + (offset << shift), 1 << shift, source)
        set_element(CODE, dst.address, offset, bits)
        previous, previous_bits, stored = offset, bits, stored + 1
    if stored:
        end_quick_scatter(core, region, dst.address + (previous << shift), 1 << shift)
    core.work.bytes_written += stored << shift


@inlined
def _scatter(dst: Tensor, offsets: Tensor, block: Tensor, flags: int, count: int) -> None:
    require(dst.core, not is_local(dst.region.memory), NOT_GLOBAL())
    count = read(block, _offsets(offsets, count))
    _scatter_lanes(as_unsigned(block.code), dst, offsets.address, block, flags, count)


@instruction(pipe=V)
def tl_scatter(core: State, dst: Tensor, offsets: Tensor, block: Tensor, count: int) -> None:
    """dst[offsets[i]] = block[i] for the first `count` lanes. Of lanes with one offset, the last wins."""
    _begin(core, block, dst)
    _scatter(dst, offsets, block, 0, count)


@instruction(pipe=V)
def tl_scatter_where(core: State, dst: Tensor, offsets: Tensor, block: Tensor, flags: Tensor, count: int) -> None:
    """As tl_scatter, in the lanes whose uint8 flag is not 0."""
    _begin(core, block, dst)
    require_code(flags, UINT8)
    count = read(flags, max(0, count))
    decides(flags, count)
    _scatter(dst, offsets, block, flags.address, count)


@instruction(pipe=V)
def tl_not_equal(core: State, flags: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    """flags = first != second, as uint8, for the first `count` lanes, and 0 for the rest."""
    _begin(core, first, second)
    require_code(flags, UINT8)
    count = _lanes(flags, count)
    run_lanes(loop_of(COMPARE + NE, UINT8, first.code, TENSORS), flags, first, second, count, IN_REGISTERS)
    _zero_from(flags, count)


@instruction(pipe=V)
def tl_cumsum(core: State, sums: Tensor, flags: Tensor) -> None:
    """sums, int64 = the inclusive prefix sum of the uint8 flags, over the whole block"""
    _begin(core, sums, sums)
    require_code(sums, INT64)
    require_code(flags, UINT8)
    count, total = write(sums, read(flags, tensor_size(flags))), 0
    flow.scanned(loop_of(ADD, INT64, UINT8, TENSORS), sums, flags, count)
    for lane in range(count):
        total += byte_at(flags.address, lane)
        set_word(sums.address, lane, total)


@instruction(pipe=V)
def tl_sum(core: State, block: Tensor) -> int:
    """The sum of a block of uint8 or int64."""
    _begin(core, block, block)
    if block.code != UINT8:
        require_code(block, INT64)
    count, total, address = read(block, tensor_size(block)), 0, block.address
    decides(block, count)
    if block.code == UINT8:
        for lane in range(count):
            total += byte_at(address, lane)
    else:
        for lane in range(count):
            total += word_at(address, lane)
    return total
