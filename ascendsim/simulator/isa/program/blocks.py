"""Triton's operations, for kernels without pipes. A block of lanes is a buffer, and its mask is a count.

Lanes that a load masks off read as 0, as in Triton's interpreter and, by default, in Triton-Ascend.
"""

from ...access.trace import FILL, SCAN, record_in_core
from ...checks.legality import require, require_code, rule
from ...checks.race_log import log_access, log_first_store
from ...checks.undefined import clear_taint, is_defined, require_defined, settle, taint_from
from ...jit.bitmaps import set_few_bits
from ...jit.memory import below, byte_at, fill_bytes, prefetch, set_byte, set_word, word_at, wrapping_add
from ...jit.routine import family, inlined, routine
from ...state.dtypes import INT64, UINT8, element, set_element
from ...state.handles import Tensor
from ...state.records import INPUT, LOCAL, READ, TRACING, WRITE, State, V
from ..copy.copies import transfer
from ..operands import issue, span
from ..registry import instruction
from ..scalar.elements import NOT_GLOBAL
from ..tensors import moved, tensor_size
from ..vector.gathers import WIDTH, by_width
from ..vector.lanes import TENSORS, loop_of, run_lanes
from ..vector.masks import COMPARE, NE

_LANES_AHEAD = 24

HAS_PIPES = rule("is a Triton operation, for a kernel declared with pipes=False")


@inlined
def _begin(core: State, block: Tensor, other: Tensor) -> None:
    issue(core, V)
    require(core, not core.has_pipes, HAS_PIPES, 0, 0)
    require_code(other, block.code)


@routine
def _zero_from(block: Tensor, count: int) -> None:
    rest = moved(block, count << (block.code & 3))
    if tensor_size(rest):
        lanes = span(rest, tensor_size(rest), WRITE)
        if block.core.checking == TRACING:
            record_in_core(block.core, FILL, 0, rest.address, lanes << (block.code & 3), rest.address)
        fill_bytes(rest.address, 0, lanes << (block.code & 3))
        settle(rest, lanes, 0)


@instruction
def tl_load(core: State, block: Tensor, src: Tensor, count: int) -> None:
    """Load the first `count` lanes, and zero the rest of the block."""
    _begin(core, block, src)
    count = max(0, min(count, tensor_size(block)))
    transfer(core, block.region, block.address, src.region, src.address, count << (block.code & 3))
    _zero_from(block, count)


@instruction
def tl_store(core: State, dst: Tensor, block: Tensor, count: int) -> None:
    """Store the first `count` lanes."""
    _begin(core, block, dst)
    count = max(0, min(count, tensor_size(block)))
    transfer(core, dst.region, dst.address, block.region, block.address, count << (block.code & 3))


@routine
def _offsets(offsets: Tensor, count: int) -> int:
    require_code(offsets, INT64)
    count = span(offsets, max(0, count), READ)
    require_defined(offsets.core, offsets.region, offsets.address, offsets.address + 8 * count)
    return count


@instruction
def tl_gather(core: State, block: Tensor, src: Tensor, offsets: Tensor, count: int) -> None:
    """block[i] = src[offsets[i]] for the first `count` lanes, and 0 for the rest."""
    _begin(core, block, src)
    count, shift = min(_offsets(offsets, count), tensor_size(block)), block.code & 3
    for lane in range(count):
        origin = wrapping_add(src.address, word_at(offsets.address, lane) << shift)
        transfer(core, block.region, block.address + (lane << shift), src.region, origin, 1 << shift)
    _zero_from(block, count)


@family(4, by_width)
def _scatter_lanes(shift: int, dst: Tensor, offsets: int, block: Tensor, flags: int, count: int) -> None:
    core, region, lead = dst.core, dst.region, dst.address - dst.region.base
    watched = core.checking != 0
    plain = region.role != INPUT and lead >= 0 and lead % (1 << WIDTH) == 0 and is_defined(block, count)
    plain = plain and core.checking != TRACING
    size, previous, previous_bits, stored = tensor_size(dst) if plain else 0, -1, 0, 0
    for lane in range(count):
        ahead = wrapping_add(lead, word_at(offsets, min(lane + _LANES_AHEAD, count - 1)) << WIDTH)
        prefetch(wrapping_add(region.base, ahead))
        if watched:
            prefetch(region.written + (ahead >> 3))
            prefetch(region.defined + (ahead >> 3))
        if flags and not byte_at(flags, lane):
            continue
        offset, bits = word_at(offsets, lane), element(WIDTH, block.address, lane)
        start = wrapping_add(dst.address, offset << WIDTH)
        if not below(offset, size):
            transfer(core, region, start, block.region, block.address + (lane << WIDTH), 1 << WIDTH)
            continue
        if watched and (offset != previous or bits != previous_bits):
            if not log_first_store(core, region, start - region.base, 1 << WIDTH):
                log_access(core, region, start, 1 << WIDTH, WRITE, block.address + (lane << WIDTH))
            if region.defined:
                set_few_bits(region.defined, start - region.base, 1 << WIDTH)
        set_element(WIDTH, start, 0, bits)
        previous, previous_bits, stored = offset, bits, stored + 1
    core.bytes_written += stored << WIDTH


@inlined
def _scatter(dst: Tensor, offsets: Tensor, block: Tensor, flags: int, count: int) -> None:
    require(dst.core, dst.region.role != LOCAL, NOT_GLOBAL, 0, 0)
    count = span(block, _offsets(offsets, count), READ)
    _scatter_lanes(block.code & 3, dst, offsets.address, block, flags, count)


@instruction
def tl_scatter(core: State, dst: Tensor, offsets: Tensor, block: Tensor, count: int) -> None:
    """dst[offsets[i]] = block[i] for the first `count` lanes. Of lanes with one offset, the last wins."""
    _begin(core, block, dst)
    _scatter(dst, offsets, block, 0, count)


@instruction
def tl_scatter_where(core: State, dst: Tensor, offsets: Tensor, block: Tensor, flags: Tensor, count: int) -> None:
    """As tl_scatter, in the lanes whose uint8 flag is not 0."""
    _begin(core, block, dst)
    require_code(flags, UINT8)
    count = span(flags, max(0, count), READ)
    require_defined(core, flags.region, flags.address, flags.address + count)
    _scatter(dst, offsets, block, flags.address, count)


@instruction
def tl_not_equal(core: State, flags: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    """flags = first != second, as uint8, for the first `count` lanes, and 0 for the rest."""
    _begin(core, first, second)
    require_code(flags, UINT8)
    count = max(0, min(count, tensor_size(flags)))
    run_lanes(loop_of(COMPARE + NE, UINT8, first.code, TENSORS), flags, first, second, count)
    _zero_from(flags, count)


@instruction
def tl_cumsum(core: State, sums: Tensor, flags: Tensor) -> None:
    """sums, int64 = the inclusive prefix sum of the uint8 flags, over the whole block"""
    _begin(core, sums, sums)
    require_code(sums, INT64)
    require_code(flags, UINT8)
    count = span(sums, span(flags, tensor_size(flags), READ), WRITE)
    if core.checking == TRACING:
        record_in_core(core, SCAN, INT64 << 6 | UINT8 << 2, sums.address, 8 * count, flags.address)
    total, origin = 0, 0
    for lane in range(count):
        total += byte_at(flags.address, lane)
        set_word(sums.address, lane, total)
    if not is_defined(flags, count):
        clear_taint(core, count)
        origin = taint_from(flags, count)
        for lane in range(1, count):
            set_byte(core.taint, lane, byte_at(core.taint, lane) | byte_at(core.taint, lane - 1))
    settle(sums, count, origin)


@instruction
def tl_sum(core: State, block: Tensor) -> int:
    """The sum of a block of uint8 or int64."""
    _begin(core, block, block)
    if block.code != UINT8:
        require_code(block, INT64)
    count, total, address = span(block, tensor_size(block), READ), 0, block.address
    require_defined(core, block.region, address, address + (count << (block.code & 3)))
    if block.code == UINT8:
        for lane in range(count):
            total += byte_at(address, lane)
    else:
        for lane in range(count):
            total += word_at(address, lane)
    return total
