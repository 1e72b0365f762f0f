"""Packing the lanes whose bit in a mask is 1."""

from ....chips import ASCEND_950
from ...access import flow
from ...access.bit_masks import steers
from ...access.memory import read, write
from ...checks.legality import require, require_code, rule
from ...jit.elements import CODE, as_unsigned, by_dtype, element, set_element, size_log2
from ...jit.memory import below, fill_bytes, move_bytes, shift_down, trailing_zeros, word_at
from ...jit.routine import family, inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, moved, retyped, skipped
from ...target.dtypes import BYTES, CODES, MIDDLE, UINT8
from ...target.memories import BLOCK, REPEAT
from ...target.pipes import V
from ..operands import require_operand
from ..parameters import NO_PARAMS, Params, field_count, fields_of
from ..registry import instruction
from ..rules import MAX_UINT8, MAX_UINT16, Dtypes, Range, fields
from .lane_masks import BAD_MASK
from .repeats import GatherMaskParams, lane_at

_PATTERNS = (0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF)  # a byte of each of GatherMask's own masks
_NO_PATTERN = 0
_FIELDS = len(GatherMaskParams._fields)
_DTYPES = Dtypes(MIDDLE, MIDDLE | BYTES)
_RANGES = {"params": fields(GatherMaskParams, MAX_UINT8, MAX_UINT16, MAX_UINT16, MAX_UINT8)}

NOT_GATHER_PARAMS = rule(f"takes ({', '.join(GatherMaskParams._fields)})")


@family(CODES, by_dtype)
def _compact(code: int, target: int, source: int, mask: int, count: int) -> int:
    kept = 0
    for start in range(0, count, 64):
        bits = word_at(mask, start >> 6) & shift_down(-1, max(0, start + 64 - count))
        while bits:
            set_element(CODE, target, kept, element(CODE, source, start + trailing_zeros(bits)))
            kept += 1
            bits &= bits - 1
    return kept


@routine
def _keep(dst: Tensor, src: Tensor, mask: Tensor, pattern: int, count: int) -> int:
    """The bits are those of `mask`, or the byte `pattern` over and over. Returns how many are 1."""
    core = dst.core
    if pattern == _NO_PATTERN:
        count, bits = min(read(src, count), 8 * read(mask, (count + 7) >> 3)), mask.address
        steers(mask, count)
    else:
        count, bits = read(src, count), core.scratch + core.capacity
        fill_bytes(bits, pattern, (count + 7) >> 3)
    kept = _compact(as_unsigned(dst.code), core.scratch, src.address, bits, count)
    stored = write(dst, kept)
    flow.compacted(dst, src, bits, count, stored)
    move_bytes(dst.address, core.scratch, stored << size_log2(dst.code))
    return kept


@routine
def _keep_repeats(dst: Tensor, src: Tensor, mask: Tensor, pattern: int, count: int, params: Params) -> int:
    core, shift, kept = dst.core, size_log2(dst.code), 0
    require(core, field_count(params) == _FIELDS, NOT_GATHER_PARAMS())
    require(core, below(count, core.capacity + 1), BAD_MASK(most=core.capacity, mask=count))
    block_stride, repeats, repeat_stride, mask_stride = fields_of(params)[:_FIELDS]
    count = count if count else REPEAT >> shift
    stretch = count if block_stride == 1 else BLOCK >> shift
    for repeat in range(repeats):
        for lane in range(0, count, stretch):
            part = lane_at(src, repeat, lane, (block_stride, repeat_stride))
            bits = moved(mask, repeat * mask_stride * BLOCK + (lane >> 3))
            kept += _keep(skipped(dst, kept), part, bits, pattern, min(stretch, count - lane))
    return kept


@inlined
def _gather_mask(dst: Tensor, src: Tensor, mask: Tensor, pattern: int, count: int, params: Params) -> int:
    require_code(src, dst.code)
    require_operand(dst)
    require_operand(src)
    require_operand(mask)
    dst.core.mask.is_counter = 0
    if dst.core.architecture != ASCEND_950:  # the library leaves its count behind, where it now reads as bits
        dst.core.mask.low, dst.core.mask.high = count, 0
    if field_count(params) == 0:
        return _keep(dst, src, mask, pattern, count)
    return _keep_repeats(dst, src, mask, pattern, count, params)


@instruction(ascend_c="GatherMask", pipe=V, dtypes=_DTYPES, ranges=_RANGES)
def gather_mask(core: State, dst: Tensor, src: Tensor, mask: Tensor, count: int, params: Params = NO_PARAMS) -> int:
    """Pack those of `count` elements whose bit is 1, in order, and return how many. The count needs no wait.

    With GatherMaskParams, `count` is the elements of each repeat, or 0 for 256 bytes. It ends counter mode.
    """
    return _gather_mask(dst, src, retyped(mask, UINT8), _NO_PATTERN, count, params)


@instruction(ascend_c="GatherMask", pipe=V, dtypes=_DTYPES, ranges=_RANGES | {"pattern": Range(1, len(_PATTERNS))})
def gather_pattern(core: State, dst: Tensor, src: Tensor, pattern: int, count: int, params: Params = NO_PARAMS) -> int:
    """gather_mask with a built-in mask: 1 and 2 keep that one of each two, 3 to 6 one of each four, and 7 all."""
    return _gather_mask(dst, src, src, _PATTERNS[pattern - 1], count, params)
