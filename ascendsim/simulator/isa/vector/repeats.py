"""The mask, repeat and stride form: its named parameters, and where each lane of a repeat lies."""

from typing import NamedTuple

from ...checks.legality import require, rule
from ...jit.elements import size_log2, size_of
from ...jit.named_tuples import with_defaults
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, moved, skipped
from ...target.memories import BLOCK
from ..operands import fetch_lanes, put_lanes, zero_lanes
from ..parameters import Params, field_count, fields_of, is_plain, plain_value
from ..rules import MAX_UINT8, MAX_UINT16, Range, fields
from .lane_masks import BAD_REPEATS, COUNT_FORM, next_run

Strides = tuple[int, int]  # of one operand, in blocks from start to start: within a repeat, and between repeats

BAD_STRIDES = rule(
    "takes {wanted} strides, not {given}: each operand's block stride, then each operand's repeat stride"
)
COUNT_ONLY = rule("takes {size}-byte elements only with a count, not with a mask and repeats")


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


STRIDE = Range(0, MAX_UINT16)
UNARY_RANGES = {"strides": fields(UnaryRepeatParams, MAX_UINT16, MAX_UINT16, MAX_UINT8, MAX_UINT8)}
BINARY_RANGES = {"strides": fields(BinaryRepeatParams, *[MAX_UINT8] * len(BinaryRepeatParams._fields))}
FILL_RANGES = {"strides": fields(BrcbRepeatParams, MAX_UINT16, MAX_UINT8)}


@inlined
def require_form(tensor: Tensor, repeats: int) -> None:
    size = size_of(tensor.code)
    require(tensor.core, repeats == COUNT_FORM or size == 2 or size == 4, COUNT_ONLY(size))


@inlined
def plain_count(core: State, count: Params) -> int:
    require(core, is_plain(count), BAD_REPEATS(COUNT_FORM))
    return plain_value(count)


@routine
def strides_of(core: State, strides: Params, operands: int, position: int, repeat_blocks: int) -> Strides:
    """Of one among that many operands. If none were given, its repeats of `repeat_blocks` lie one after another."""
    if field_count(strides) == 0:
        return 1, repeat_blocks
    require(core, field_count(strides) == 2 * operands, BAD_STRIDES(wanted=2 * operands, given=field_count(strides)))
    return fields_of(strides)[position], fields_of(strides)[operands + position]


@inlined
def is_contiguous(strides: Strides) -> bool:
    """Within a repeat."""
    block_stride, _ = strides
    return block_stride == 1


@inlined
def lane_address(tensor: Tensor, repeat: int, lane: int, strides: Strides) -> int:
    offset, (block_stride, repeat_stride) = lane << size_log2(tensor.code), strides
    return tensor.address + (repeat * repeat_stride + offset // BLOCK * block_stride) * BLOCK + offset % BLOCK


@routine
def lane_at(tensor: Tensor, repeat: int, lane: int, strides: Strides) -> Tensor:
    return moved(tensor, lane_address(tensor, repeat, lane, strides) - tensor.address)


@routine
def fetch_repeat(into: Tensor, src: Tensor, repeat: int, lanes: int, strides: Strides) -> None:
    """Read the enabled lanes of a repeat into the scratch space. The others read as zero."""
    stretch, end = lanes if is_contiguous(strides) else BLOCK >> size_log2(src.code), 0
    zero_lanes(into, lanes)
    while end < lanes:
        start, end = next_run(src.core, repeat, lanes, end, stretch)
        if start < end:
            fetch_lanes(skipped(into, start), lane_at(src, repeat, start, strides), end - start)


@routine
def put_repeat(dst: Tensor, values: Tensor, repeat: int, lanes: int, strides: Strides) -> None:
    """Write the enabled lanes of a repeat from the scratch space."""
    stretch, end = lanes if is_contiguous(strides) else BLOCK >> size_log2(dst.code), 0
    while end < lanes:
        start, end = next_run(dst.core, repeat, lanes, end, stretch)
        if start < end:
            put_lanes(lane_at(dst, repeat, start, strides), skipped(values, start), end - start)
