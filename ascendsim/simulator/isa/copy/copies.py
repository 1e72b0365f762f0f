"""Copies along the chip's routes."""

from typing import NamedTuple

from ....chips import ASCEND_950
from ....findings import Kind
from ...access import flow
from ...access.memory import access_bytes, byte_length, issue, observe_local
from ...access.scalars import require_defined_value
from ...checks.bounds import require_aligned
from ...checks.legality import NEGATIVE_COUNT, OTHER_KIND_OF_CORE, require, require_code, rule
from ...checks.problems import Description, complain, problem, report
from ...checks.undefined import unwritten_cause
from ...jit.elements import size_log2, size_of, store_bits
from ...jit.formulas import column
from ...jit.memory import product_overflows, wrapping_multiply
from ...jit.named_tuples import with_defaults
from ...jit.parameters import NO_VALUE
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import FARTHEST, LONGEST, DType, Tensor, Value, displaced, moved
from ...state.logs import WRITE
from ...state.regions import Region, is_local
from ...state.sites import label_name
from ...target.memories import BLOCK, GM, L1, MEMORIES, MEMORY_NAMES, ROUTES, UB
from ...target.pipes import ALL, S
from ..parameters import OMITTED, Params, field_count, fields_of, is_plain, plain_value
from ..registry import instruction
from ..rules import BY_ROUTE, MAX_UINT12, MAX_UINT16, MAX_UINT32, fields
from ..scalar.values import bits_as, load_operand
from .loop_mode import MAX_GLOBAL_STRIDE, dst_at, loop_turns, src_at
from .transfers import transfer

MAX_BLOCK_COUNT = MAX_UINT12
MAX_BLOCK_BYTES = 2**21 - 1
_NO_ROUTE = ALL
_pipe_of_route = column(ROUTES.get(divmod(route, MEMORIES), _NO_ROUTE) for route in range(MEMORIES * MEMORIES))


@with_defaults
class CopyParams(NamedTuple):
    """Blocks to copy. The strides are gaps, from one block's end to the next one's start."""

    block_count: int
    block_len: int
    src_stride: int = 0
    dst_stride: int = 0


_COPY_FIELDS = len(CopyParams._fields)

NOT_A_ROUTE = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, source, target: (
        f"{event.instruction} cannot copy between these two memories, {MEMORY_NAMES[source]} and {MEMORY_NAMES[target]}"
    ),
)
NOT_COPY_PARAMS = rule("takes a count or (block_count, block_len, src_stride, dst_stride)")
TOO_MANY_BLOCKS = rule(f"copies at most {MAX_BLOCK_COUNT} blocks, not {{count}}")
BLOCK_TOO_LONG = rule(f"copies blocks of at most {MAX_BLOCK_BYTES} bytes, not {{length}}")
PART_OF_AN_ELEMENT = rule("was given a block of {length} bytes, which is no whole number of {size}-byte elements")
BAD_PADDING = rule(f"pads a copy into the UB only, by at most {BLOCK} bytes a side")
BAD_GAP = rule("takes a gap from {low} to {high} here, not {gap}")
WIDE_PADDING = rule("pads 8-byte elements only with 0")
TOO_LONG = rule("was given {count} elements, more than the UB holds")
ROUNDS_DOWN = problem(
    Kind.MISALIGNED,
    lambda event, length, target: Description(
        f"{event.instruction} moves whole {BLOCK}-byte blocks, so it drops the last {length % BLOCK} of {length} "
        f"bytes, from {event.element}; use {event.dialect.name('data_copy_pad')}",
        causes=unwritten_cause(label_name(target)),
    ),
)


@inlined
def require_route(core: State, holds: bool, dst: Tensor, src: Tensor) -> None:
    require(core, holds, NOT_A_ROUTE(src.region.memory, dst.region.memory))


@inlined
def issue_copy(core: State, dst: Tensor, src: Tensor) -> None:
    """Take the pipe of the route between two tensors."""
    pipe = _pipe_of_route(MEMORIES * src.region.memory + dst.region.memory)
    issue(core, pipe)
    require_route(core, pipe != _NO_ROUTE, dst, src)
    require(core, core.absent_memories & (1 << src.region.memory | 1 << dst.region.memory) == 0, OTHER_KIND_OF_CORE())
    require_route(core, src.region.memory != L1 or core.architecture != ASCEND_950, dst, src)
    require_code(src, dst.code)
    if is_local(dst.region.memory):
        require_aligned(dst)
    if is_local(src.region.memory):
        require_aligned(src)


@inlined
def count_tile(core: State, dst: Tensor, src: Tensor) -> None:
    if src.region.memory == GM:
        use = dst.region.use
        core.tile = use.loads
        use.loads += use.queue == 0  # a queue counts its allocations instead


@routine
def _require_blocks(core: State, blocks: Params) -> None:
    count, length = fields_of(blocks)[:2]
    require(core, field_count(blocks) == _COPY_FIELDS, NOT_COPY_PARAMS())
    require(core, min(count, length) >= 0, NEGATIVE_COUNT(min(count, length)))
    require(core, count <= MAX_BLOCK_COUNT, TOO_MANY_BLOCKS(count))


@inlined
def _block_start(tensor: Tensor, block: int, length: int, gap: int, gap_unit: int) -> int:
    return displaced(tensor.address, block * (length + min(max(gap, -LONGEST >> 5), LONGEST >> 5) * gap_unit), 0)


@inlined
def _copy_whole_blocks(core: State, dst: Tensor, src: Tensor, count: Params) -> None:
    if is_plain(count):
        length = byte_length(dst, plain_value(count))
        if length % BLOCK:
            report(core, ROUNDS_DOWN(length, dst.region.label), src.region, src.address + (length & -BLOCK))
        transfer(core, dst.region, dst.address, src.region, src.address, length & -BLOCK)
        return
    _require_blocks(core, count)
    block_count, block_len, src_gap, dst_gap = fields_of(count)[:_COPY_FIELDS]
    length = min(block_len, LONGEST // BLOCK) * BLOCK
    for block in range(block_count):
        start, origin = (
            _block_start(dst, block, length, dst_gap, BLOCK),
            _block_start(src, block, length, src_gap, BLOCK),
        )
        transfer(core, dst.region, start, src.region, origin, length)


@instruction(
    ascend_c="DataCopy", pipe=BY_ROUTE, ranges={"count": fields(CopyParams, MAX_BLOCK_COUNT, *[MAX_UINT16] * 3)}
)
def data_copy(core: State, dst: Tensor, src: Tensor, count: Params) -> None:
    """Copy `count` elements, rounded down to 32 bytes; or CopyParams, with length and gaps in 32-byte units."""
    issue_copy(core, dst, src)
    count_tile(core, dst, src)
    for turn in range(loop_turns(core, dst, src)):
        _copy_whole_blocks(core, dst_at(dst, src, turn), src_at(dst, src, turn), count)


@routine
def _pad(dst: Tensor, start: int, end: int, value: Value) -> None:
    core, size = dst.core, size_of(dst.code)
    length = access_bytes(core, dst.region, start, max(0, end - start), WRITE, 0)
    if length and value.code == NO_VALUE and not core.settings.padding.is_set:
        flow.left_undefined(core, dst.region, start, start + length)
    elif length:
        if value.code == NO_VALUE:
            core.operand.bits = core.settings.padding.bits
        else:
            load_operand(core, value, dst.code)
            core.settings.padding.bits = core.operand.bits  # the library passes it through the same register
        if size == 8 and core.operand.bits:
            complain(core, WIDE_PADDING())
        flow.filled(moved(dst, start - dst.address), (length + size - 1) // size)
        for address in range(end - size, start - 1, -size):
            if address + size <= start + length:
                store_bits(address, dst.code, core.operand.bits)


@routine
def _fill_up_block(core: State, region: Region, start: int, end: int) -> None:
    """The chip writes dummy bytes up to the next block. They may lie past a size that `set_size` gave."""
    if region.floor <= start and end <= region.ceiling:
        observe_local(core, region, start, end - start, WRITE, 0)
        flow.left_undefined(core, region, start, end)


@inlined
def _end_block(dst: Tensor, end: int, value: Value) -> None:
    """After a block with no padding of its own. Only the 950 fills it up with a value that it is given."""
    rest = (dst.address - end) & BLOCK - 1
    if rest and value.code != NO_VALUE and dst.core.architecture == ASCEND_950:
        _pad(dst, end, end + rest, value)
    elif rest and dst.core.checking:
        _fill_up_block(dst.core, dst.region, end, end + rest)


@routine
def _require_gap(tensor: Tensor, gap: int, is_source: bool, length: int) -> None:
    """The 910B's gaps are uint32. The 950 may step back in global memory, as far as to read one block again."""
    low, high = 0, MAX_UINT32
    if tensor.core.architecture == ASCEND_950 and is_local(tensor.region.memory):
        high = MAX_UINT16
    elif tensor.core.architecture == ASCEND_950:
        low, high = -length if is_source else 0, MAX_GLOBAL_STRIDE
    require(tensor.core, low <= gap <= high, BAD_GAP(low=low, high=high, gap=gap))


@routine
def copy_blocks(
    dst: Tensor, src: Tensor, count: int, length: int, src_gap: int, dst_gap: int, left: int, right: int, value: Value
) -> None:
    core, inward, size = dst.core, is_local(dst.region.memory), size_of(dst.code)
    most, length = BLOCK // size if inward else 0, min(length, LONGEST)
    require(core, 0 <= left <= most and 0 <= right <= most, BAD_PADDING())
    if count > 1 and length:
        _require_gap(src, src_gap, True, length)
        _require_gap(dst, dst_gap, False, length)
    if length > MAX_BLOCK_BYTES:
        complain(core, BLOCK_TOO_LONG(length))
    if length % size:
        complain(core, PART_OF_AN_ELEMENT(length, size))
    left, padded = left * size, ((left + right) * size + length + BLOCK - 1) & -BLOCK
    for block in range(count if length else 0):
        if inward:
            start, origin = (
                _block_start(dst, block, padded, dst_gap, BLOCK),
                _block_start(src, block, length, src_gap, 1),
            )
        else:
            start, origin = (
                _block_start(dst, block, length, dst_gap, 1),
                _block_start(src, block, padded, src_gap, BLOCK),
            )
        transfer(core, dst.region, start + left, src.region, origin, length)
        if left or right:
            _pad(dst, start, start + left, value)
            _pad(dst, start + left + length, start + padded, value)
        elif inward:
            _end_block(dst, start + length, value)


@inlined
def _copy_padded(
    core: State, dst: Tensor, src: Tensor, count: Params, left_pad: int, right_pad: int, pad_value: Value
) -> None:
    if not is_plain(count):
        _require_blocks(core, count)
        block_count, block_len, src_gap, dst_gap = fields_of(count)[:_COPY_FIELDS]
        copy_blocks(dst, src, block_count, block_len, src_gap, dst_gap, left_pad, right_pad, pad_value)
        return
    length = byte_length(dst, plain_value(count))
    if left_pad or right_pad or length > MAX_BLOCK_BYTES:
        copy_blocks(dst, src, 1, length, 0, 0, left_pad, right_pad, pad_value)
        return
    transfer(core, dst.region, dst.address, src.region, src.address, length)
    if src.region.memory == GM:
        _end_block(dst, dst.address + length, pad_value)


@instruction(ascend_c="DataCopyPad", pipe=BY_ROUTE)
def data_copy_pad(
    core: State,
    dst: Tensor,
    src: Tensor,
    count: Params,
    left_pad: int = 0,
    right_pad: int = 0,
    pad_value: Value = OMITTED,
) -> None:
    """Copy exactly `count` elements to or from global memory; or CopyParams, in bytes but for the UB's gap.

    In the UB each block takes whole 32-byte units, and the gap counts those. What fills a block up is undefined,
    unless there is a `pad_value` and, on the 910B, `left_pad` or `right_pad` elements of padding.
    """
    issue_copy(core, dst, src)
    require_route(core, src.region.memory == GM or dst.region.memory == GM, dst, src)
    count_tile(core, dst, src)
    for turn in range(loop_turns(core, dst, src)):
        target, source = dst_at(dst, src, turn), src_at(dst, src, turn)
        _copy_padded(core, target, source, count, left_pad, right_pad, pad_value)


@instruction(ascend_c="DataCopyPad", pipe=BY_ROUTE, only_on=ASCEND_950)
def data_copy_compact(core: State, dst: Tensor, src: Tensor, blocks: Params, pad_value: Value = OMITTED) -> None:
    """data_copy_pad with CopyParams in PaddingMode::Compact: in the UB the blocks lie end to end."""
    issue_copy(core, dst, src)
    require_route(core, src.region.memory == GM or dst.region.memory == GM, dst, src)
    count_tile(core, dst, src)
    _require_blocks(core, blocks)
    (count, length, src_gap, dst_gap), inward = fields_of(blocks)[:_COPY_FIELDS], src.region.memory == GM
    require(core, length <= MAX_BLOCK_BYTES, BLOCK_TOO_LONG(length))
    gap = src_gap if inward else dst_gap
    if count > 1:
        _require_gap(src if inward else dst, gap, inward, length)
    for turn in range(loop_turns(core, dst, src)):
        target, source = dst_at(dst, src, turn), src_at(dst, src, turn)
        for block in range(count):
            start = _block_start(target, block, length, 0 if inward else gap, 1)
            origin = _block_start(source, block, length, gap if inward else 0, 1)
            transfer(core, dst.region, start, src.region, origin, length)
        if inward:
            _end_block(target, target.address + count * length, pad_value)


@instruction(ascend_c="SetPadValue", pipe=S)
def set_pad_value(core: State, value: Value, dtype: DType) -> None:
    """Set what data_copy_pad puts in `left_pad` and `right_pad` where it is given no `pad_value`."""
    require_defined_value(core, value)
    core.settings.padding.is_set, core.settings.padding.bits = 1, bits_as(core, value, dtype.code)


@instruction(pipe=BY_ROUTE, only_on=ASCEND_950)
def data_copy_strided(core: State, dst: Tensor, src: Tensor, count: int, stride: int, start: int = 0) -> None:
    """One row of a multi-dimensional copy into the UB: dst[start + i] = src[i * stride]. Nothing is padded."""
    issue_copy(core, dst, src)
    require_route(core, src.region.memory == GM and dst.region.memory == UB, dst, src)
    require(core, byte_length(dst, count) <= core.capacity, TOO_LONG(count))
    shift = size_log2(dst.code)
    first = displaced(dst.address, start, shift)
    for piece in range(1 if stride == 1 else count):
        offset = FARTHEST if product_overflows(piece, stride) else wrapping_multiply(piece, stride)
        origin, length = displaced(src.address, offset, shift), (count if stride == 1 else 1) << shift
        transfer(core, dst.region, first + (piece << shift), src.region, origin, length)
