"""Copies between global memory and the UB, and within the UB."""

from typing import NamedTuple

from ....findings import Kind
from ...access.trace import COPY, FILL, LANES, MISSING, NO_TAG, place_of, record_flow
from ...access.watch import watch
from ...checks.bounds import LONGEST, admit, require_aligned
from ...checks.legality import require, require_code, require_dtype, rule
from ...checks.report import complain, problem, report
from ...checks.undefined import copy_definedness, define, require_defined, undefine
from ...jit.memory import fill_bytes, likely, move_bytes, wrapping_add, wrapping_multiply
from ...jit.named_tuples import with_defaults
from ...jit.routine import inlined, routine
from ...state.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT16, INT32, DType, code_set, store_bits
from ...state.handles import NO_VALUE, Tensor, Value, make_tensor
from ...state.records import (
    ATOMIC,
    BLOCK,
    CHECKING,
    GARBAGE,
    INPUT,
    LOCAL,
    MTE2,
    MTE3,
    READ,
    TRACING,
    WRITE,
    Region,
    S,
    State,
    V,
)
from ..operands import NEGATIVE_COUNT, byte_length, issue
from ..parameters import OMITTED, PLAIN, Params
from ..registry import instruction
from ..scalar.elements import bits_as
from ..vector.arithmetic import ADD, MAXIMUM, MINIMUM
from ..vector.lanes import TENSORS, loop_of, run_loop
from .streaming import read_ahead, stream

MAX_BLOCK_COUNT = 4095
MAX_BLOCK_BYTES = 2**21 - 1
_ATOMIC_DTYPES = code_set(INT8, INT16, INT32, FLOAT16, BFLOAT16, FLOAT32)


@with_defaults
class CopyParams(NamedTuple):
    """Blocks to copy. The strides are gaps, from one block's end to the next one's start."""

    block_count: int
    block_len: int
    src_stride: int = 0
    dst_stride: int = 0


NOT_A_ROUTE = rule("cannot copy between these two memories")
NOT_COPY_PARAMS = rule("takes a count or (block_count, block_len, src_stride, dst_stride)")
TOO_MANY_BLOCKS = rule(f"copies at most {MAX_BLOCK_COUNT} blocks, not {{a}}")
BLOCK_TOO_LONG = rule(f"copies blocks of at most {MAX_BLOCK_BYTES} bytes, not {{a}}")
PART_OF_AN_ELEMENT = rule("was given a block of {a} bytes, which is no whole number of {b}-byte elements")
BAD_PADDING = rule(f"pads a copy into the UB only, by at most {BLOCK} bytes a side")
ROUNDS_DOWN = problem(
    Kind.MISALIGNED,
    lambda event: (
        f"data_copy moves whole {BLOCK}-byte blocks, so it drops the last {event.a} of {event.b} bytes, from "
        f"{event.element}; use data_copy_pad"
    ),
)
ATOMIC_LEFT_ON = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} is still in force at the kernel's end; call set_atomic_none after the copy",
)


@routine
def _store_atomically(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    if core.checking:
        watch(core, target, start, length, ATOMIC, 0)
        require_defined(core, source, origin, origin + length)
        require_defined(core, target, start, start + length)
        define(target, start, start + length)
    run_loop(core.atomic - 1, start, start, origin, length >> (core.atomic - 1 >> 2 & 3))
    read_ahead(target, start, length)


@routine
def _move_traced(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    moved, loop = place_of(core, source, origin), core.atomic - 1
    if core.atomic and target.role != LOCAL:
        whole = length >> (loop >> 2 & 3)
        record_flow(core, LANES, loop, target, start, whole << (loop >> 2 & 3), place_of(core, target, start), moved)
        define(target, start, start + length)
        run_loop(loop, start, start, origin, whole)
    else:
        record_flow(core, COPY, 0, target, start, length, moved, NO_TAG)
        copy_definedness(core, target, start, source, origin, length)
        move_bytes(start, origin, length)


@inlined
def _move(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    if core.checking:
        if core.checking == TRACING:
            _move_traced(core, target, start, source, origin, length)
            return
        watch(core, source, origin, length, READ, 0)
    if core.atomic and target.role != LOCAL:
        _store_atomically(core, target, start, source, origin, length)
        return
    if core.checking:
        watch(core, target, start, length, WRITE, origin)
        copy_definedness(core, target, start, source, origin, length)
    stream(start, source, origin, length)


@inlined
def _reach(region: Region, address: int, length: int) -> tuple[int, int]:
    """Which of `length` bytes from `address` exist."""
    if not region.floor - LONGEST < address < region.ceiling:
        return 0, 0
    first = min(length, max(0, region.floor - address))
    return first, max(first, min(length, region.ceiling - address))


@routine
def _move_what_exists(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    low, high = _reach(target, start, 0 if target.role == INPUT else length)
    first, last = _reach(source, origin, length)
    first = min(max(first, low), high)
    last = max(first, min(last, high))
    for gap_start, gap_end in ((low, first), (last, high)):
        if gap_start < gap_end and not (core.atomic and target.role != LOCAL):
            if core.checking == TRACING:
                record_flow(core, MISSING, 0, target, start + gap_start, gap_end - gap_start, NO_TAG, NO_TAG)
            fill_bytes(start + gap_start, GARBAGE, gap_end - gap_start)
            if core.checking:
                undefine(core, target, start + gap_start, start + gap_end, source.label)
    if first < last:
        _move(core, target, start + first, source, origin + first, last - first)


@routine
def transfer(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    """Copy bytes from `origin` to `start`, with every check."""
    if length == 0:
        return
    if source.role != LOCAL:
        core.bytes_read += length
    if target.role != LOCAL:
        core.bytes_written += length
    if likely(min(admit(core, source, origin, length, READ), admit(core, target, start, length, WRITE)) == length):
        _move(core, target, start, source, origin, length)
    else:
        _move_what_exists(core, target, start, source, origin, length)


@inlined
def _begin_copy(core: State, dst: Tensor, src: Tensor) -> None:
    inward, outward = src.region.role != LOCAL, dst.region.role != LOCAL
    issue(core, MTE2 if inward else MTE3 if outward else V)
    require(core, not (inward and outward), NOT_A_ROUTE, 0, 0)
    require_code(src, dst.code)
    if not outward:
        require_aligned(dst)
    if not inward:
        require_aligned(src)
    else:
        core.tile = dst.region.loads
        dst.region.loads += dst.region.queue == 0  # a queue counts its allocations instead


@routine
def _check_blocks(core: State, blocks: Params) -> None:
    require(core, blocks[0] == 4, NOT_COPY_PARAMS, 0, 0)
    require(core, min(blocks[1], blocks[2]) >= 0, NEGATIVE_COUNT, min(blocks[1], blocks[2]), 0)
    require(core, blocks[1] <= MAX_BLOCK_COUNT, TOO_MANY_BLOCKS, blocks[1], 0)


@inlined
def _block_start(tensor: Tensor, block: int, pitch: int) -> int:
    return wrapping_add(tensor.address, wrapping_multiply(block, pitch))


@instruction
def data_copy(core: State, dst: Tensor, src: Tensor, count: Params) -> None:
    """Copy `count` elements, rounded down to 32 bytes; or CopyParams, with length and gaps in 32-byte units."""
    _begin_copy(core, dst, src)
    if count[0] == PLAIN:
        length = byte_length(dst, count[1])
        if length % BLOCK:
            report(core, ROUNDS_DOWN, src.region, src.address + (length & -BLOCK), 0, length % BLOCK, length, 0)
        transfer(core, dst.region, dst.address, src.region, src.address, length & -BLOCK)
        return
    _check_blocks(core, count)
    length = min(count[2], LONGEST // BLOCK) * BLOCK
    for block in range(count[1]):
        start = _block_start(dst, block, length + count[4] * BLOCK)
        transfer(core, dst.region, start, src.region, _block_start(src, block, length + count[3] * BLOCK), length)


@routine
def _pad(dst: Tensor, start: int, end: int, value: Value) -> None:
    core, region = dst.core, dst.region
    end = start + admit(core, region, start, end - start, WRITE) if end > start else start
    if value.code != NO_VALUE:
        if core.checking == TRACING and start < end:
            record_flow(core, FILL, 0, region, start, end - start, NO_TAG, NO_TAG)
        for address in range(start, end - (1 << (dst.code & 3)) + 1, 1 << (dst.code & 3)):
            store_bits(address, dst.code, bits_as(core, value, dst.code))
    if core.checking and start < end:
        if core.checking == CHECKING:
            watch(core, region, start, end - start, WRITE, 0)
        if value.code == NO_VALUE:
            undefine(core, region, start, end, region.origin)
        else:
            define(region, start, end)


@routine
def _copy_blocks(dst: Tensor, src: Tensor, blocks: Params, left: int, right: int, value: Value) -> None:
    core, inward, itemsize = dst.core, dst.region.role == LOCAL, 1 << (dst.code & 3)
    length, left, right = min(blocks[2], LONGEST), left * itemsize, right * itemsize
    require(core, 0 <= left <= BLOCK and 0 <= right <= BLOCK and (inward or left + right == 0), BAD_PADDING, 0, 0)
    if length > MAX_BLOCK_BYTES:
        complain(core, BLOCK_TOO_LONG, 0, length, 0, 0)
    if length % itemsize:
        complain(core, PART_OF_AN_ELEMENT, 0, length, itemsize, 0)
    padded = (left + length + right + BLOCK - 1) & -BLOCK
    src_pitch = length + blocks[3] if inward else padded + blocks[3] * BLOCK
    dst_pitch = padded + blocks[4] * BLOCK if inward else length + blocks[4]
    for block in range(blocks[1] if length else 0):
        start = _block_start(dst, block, dst_pitch)
        transfer(core, dst.region, start + left, src.region, _block_start(src, block, src_pitch), length)
        if left + right:
            _pad(dst, start, start + left, value)
            _pad(dst, start + left + length, start + padded, value)
        elif inward and core.checking and padded > length:
            _forget_padding(core, dst.region, start + length, start + padded)


@inlined
def _forget_padding(core: State, region: Region, start: int, end: int) -> None:
    if region.floor <= start and end <= region.ceiling:
        undefine(core, region, start, end, region.origin)


@instruction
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
    unless there is a `pad_value` and `left_pad` or `right_pad` elements of padding.
    """
    _begin_copy(core, dst, src)
    require(core, core.pipe != V, NOT_A_ROUTE, 0, 0)
    if count[0] != PLAIN:
        _check_blocks(core, count)
        _copy_blocks(dst, src, count, left_pad, right_pad, pad_value)
        return
    length = byte_length(dst, count[1])
    if left_pad or right_pad or length > MAX_BLOCK_BYTES:
        _copy_blocks(dst, src, (4, 1, length, 0, 0, 0, 0), left_pad, right_pad, pad_value)
        return
    transfer(core, dst.region, dst.address, src.region, src.address, length)
    if core.checking and length % BLOCK and core.pipe == MTE2:
        _forget_padding(core, dst.region, dst.address + length, dst.address + (length | BLOCK - 1) + 1)


@inlined
def _set_atomic(core: State, operation: int, code: int) -> None:
    issue(core, S)
    require_dtype(make_tensor((core, core.regions, 0, code, 0, 0)), _ATOMIC_DTYPES, _ATOMIC_DTYPES)
    core.atomic, core.atomic_site = loop_of(operation, code, code, TENSORS) + 1, core.site


@instruction
def set_atomic_add(core: State, dtype: DType) -> None:
    """Make every later copy to global memory add, in `dtype`."""
    _set_atomic(core, ADD, dtype.code)


@instruction
def set_atomic_max(core: State, dtype: DType) -> None:
    """Make every later copy to global memory keep the greater."""
    _set_atomic(core, MAXIMUM, dtype.code)


@instruction
def set_atomic_min(core: State, dtype: DType) -> None:
    """Make every later copy to global memory keep the lesser."""
    _set_atomic(core, MINIMUM, dtype.code)


@instruction
def set_atomic_none(core: State) -> None:
    """Make copies store again."""
    core.atomic = 0
