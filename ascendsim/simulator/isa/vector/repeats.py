"""The mask, repeat and stride form: its named parameters, and its steps for instructions that move or combine lanes."""

from typing import NamedTuple

from ...access.trace import COPY, FILL, MISSING, record_in_core
from ...checks.bounds import require_aligned
from ...checks.legality import require, require_dtype, require_local, rule
from ...checks.undefined import is_defined, origin_of, settle
from ...jit.memory import below, fill_bytes, move_bytes, set_byte
from ...jit.named_tuples import with_defaults
from ...jit.routine import inlined, routine
from ...state.handles import Tensor
from ...state.records import BLOCK, GARBAGE, READ, TRACING, WRITE, State
from ..operands import span
from ..parameters import PLAIN, Params
from ..tensors import moved
from .lanes import BAD_REPEATS, BAD_STRIDES, COUNT_FORM, lane_at, lane_enabled

MAX_STRIDE = 65535
BAD_STRIDE = rule(f"takes strides from 0 to {MAX_STRIDE}, not {{a}}")
COUNT_ONLY = rule("takes {a}-byte elements only with a count, not with a mask and repeats")


@with_defaults
class UnaryRepeatParams(NamedTuple):
    """Strides in 32-byte blocks, from start to start: between the blocks of a repeat, and between repeats."""

    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = 8
    src_rep_stride: int = 8


@with_defaults
class BinaryRepeatParams(NamedTuple):
    """As UnaryRepeatParams, for two sources."""

    dst_blk_stride: int = 1
    src0_blk_stride: int = 1
    src1_blk_stride: int = 1
    dst_rep_stride: int = 8
    src0_rep_stride: int = 8
    src1_rep_stride: int = 8


@with_defaults
class BrcbRepeatParams(NamedTuple):
    """As UnaryRepeatParams, for an instruction that strides only its destination: brcb or duplicate."""

    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


@with_defaults
class GatherMaskParams(NamedTuple):
    """The repeats of gather_mask. The strides are in 32-byte blocks, and `src1` is the bit mask."""

    src0_block_stride: int = 1
    repeat_times: int = 1
    src0_repeat_stride: int = 8
    src1_repeat_stride: int = 0


@inlined
def require_form(tensor: Tensor, on_910b: int, on_950: int, repeats: int) -> None:
    """As `require_dtype`, for an instruction with both forms."""
    require_dtype(tensor, on_910b, on_950)
    shift = tensor.code & 3
    require(tensor.core, repeats == COUNT_FORM or 1 <= shift <= 2, COUNT_ONLY, 1 << shift, 0)


@inlined
def plain_count(core: State, count: Params) -> int:
    require(core, count[0] == PLAIN, BAD_REPEATS, COUNT_FORM, 0)
    return count[1]


@inlined
def require_operand(tensor: Tensor) -> None:
    require_local(tensor)
    require_aligned(tensor)


@routine
def checked_stride(core: State, stride: int) -> int:
    require(core, below(stride, MAX_STRIDE + 1), BAD_STRIDE, stride, 0)
    return stride


@routine
def strides_of(core: State, strides: Params, operands: int, position: int) -> tuple[int, int]:
    """The block stride and the repeat stride of one operand."""
    if strides[0] == 0:
        return 1, 8
    require(core, strides[0] == 2 * operands, BAD_STRIDES, strides[0], 2 * operands)
    return checked_stride(core, strides[1 + position]), checked_stride(core, strides[1 + operands + position])


@routine
def next_run(core: State, repeat: int, lanes: int, lane: int, stretch: int) -> tuple[int, int]:
    """The next enabled lanes from `lane` on, within one `stretch` of lanes. Past the last, both ends are `lanes`."""
    while lane < lanes and not lane_enabled(core, repeat, lanes, lane):
        lane += 1
    end, limit = lane, min(lanes, (lane // stretch + 1) * stretch)
    while end < limit and lane_enabled(core, repeat, lanes, end):
        end += 1
    return lane, end


@routine
def fetch_lanes(src: Tensor, count: int, values: int, lane: int) -> int:
    """Copy elements to `values`, from its `lane` on, and flag the undefined ones. Returns their origin, or 0."""
    shift, origin = src.code & 3, 0
    found, into = span(src, count, READ), values + (lane << shift)
    if src.core.checking == TRACING:
        if found:
            record_in_core(src.core, COPY, 0, into, found << shift, src.address)
        if found < count:
            record_in_core(src.core, MISSING, 0, into + (found << shift), count - found << shift, into)
    move_bytes(into, src.address, found << shift)
    if found < count or not is_defined(src, count):
        fill_bytes(into + (found << shift), GARBAGE, (count - found) << shift)
        origin = origin_of(src.region)
        for position in range(count):
            if position >= found or not is_defined(moved(src, position << shift), 1):
                set_byte(src.core.taint, lane + position, 1)
    return origin


@routine
def fetch_repeat(src: Tensor, repeat: int, lanes: int, strides: tuple[int, int], values: int) -> int:
    """As `fetch_lanes`, for the enabled lanes of a repeat. The others read as zero."""
    shift, origin, end = src.code & 3, 0, 0
    if src.core.checking == TRACING:
        record_in_core(src.core, FILL, 0, values, lanes << shift, values)
    fill_bytes(values, 0, lanes << shift)
    while end < lanes:
        start, end = next_run(src.core, repeat, lanes, end, lanes if strides[0] == 1 else BLOCK >> shift)
        if start < end:
            part = lane_at(src, repeat, start, strides[0], strides[1])
            origin = max(origin, fetch_lanes(part, end - start, values, start))
    return origin


@routine
def put_lanes(dst: Tensor, count: int, values: int, lane: int, origin: int) -> None:
    """Store `values` from its `lane` on, with their flags. That spends the flags of all lanes before their end."""
    core, shift = dst.core, dst.code & 3
    count = span(dst, count, WRITE)
    if core.checking == TRACING and count:
        record_in_core(core, COPY, 0, dst.address, count << shift, values + (lane << shift))
    move_bytes(dst.address, values + (lane << shift), count << shift)
    if core.checking:
        move_bytes(core.taint, core.taint + lane, count)
        settle(dst, count, origin)
