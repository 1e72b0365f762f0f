"""Instructions that move lanes in fixed patterns: copies under a mask, interleavings and transpositions."""

from ....chips import ASCEND_950
from ...access.bit_masks import OWN_BIT
from ...checks.legality import require, require_code, rule
from ...jit.elements import as_unsigned, size_log2, size_of
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import DType, Tensor, retyped, skipped, staged, tensor_at
from ...state.loops import TENSORS, loop_of
from ...state.regions import region_at
from ...state.settings import LISTED_BLOCKS
from ...target.dtypes import BASIC, BYTES, EVERY, FLOAT16, INT16, MIDDLE, MIDDLE_INTEGERS, UINT16, code_set
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import S, V
from ..loops import operation
from ..operands import (
    fetch_lanes,
    move_strided,
    put_lanes,
    read_operand,
    require_apart,
    require_operand,
    spoil,
    write_operand,
)
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..rules import MAX_UINT12, MAX_UINT16, Dtypes, Range, fields
from .lane_masks import BAD_REPEATS, MAX_REPEATS, start_repeats
from .lanes import BY_COUNT, lanewise, run_lanes
from .repeats import COUNT_FORM, STRIDE, UnaryRepeatParams, is_contiguous, lane_at, require_form, strides_of

_COPY = operation(lambda a, b, old: b, "convert", logic=OWN_BIT)
_SQUARE = LISTED_BLOCKS * LISTED_BLOCKS
_SHORT = code_set(INT16, UINT16, FLOAT16)
_TRANSPOSABLE = Dtypes(BASIC | MIDDLE_INTEGERS | BYTES, MIDDLE | BYTES)

COUNT_ON_950 = rule("takes a count only on the 950; give it a mask and repeats")
ODD_COUNT = rule("takes an even count, not {count}")
NOT_LISTED = rule("needs all {blocks} blocks of both lists; give them with set_trans_block")
RAGGED_PLANE = rule(f"takes planes of whole {BLOCK}-byte blocks, not of {{length}} bytes")


@routine
def _copy_counted_repeats(loop: int, dst: Tensor, src: Tensor, mask: Params, repeats: int, strides: Params) -> None:
    core, per_block = dst.core, BLOCK >> size_log2(dst.code)
    require_operand(dst)
    require_operand(src)
    require(core, 0 <= repeats <= MAX_REPEATS, BAD_REPEATS(repeats))
    start_repeats(core, mask, repeats, per_block)
    dst_strides = strides_of(core, strides, 2, 0, BLOCKS_PER_REPEAT)
    src_strides = strides_of(core, strides, 2, 1, BLOCKS_PER_REPEAT)
    count = core.mask.low
    stretch = max(count, 1) if is_contiguous(dst_strides) and is_contiguous(src_strides) else per_block
    for repeat in range(repeats):
        for lane in range(0, count, stretch):
            target, source = lane_at(dst, repeat, lane, dst_strides), lane_at(src, repeat, lane, src_strides)
            run_lanes(loop, target, source, source, min(stretch, count - lane), BY_COUNT)


@instruction(
    ascend_c="Copy",
    pipe=V,
    dtypes=Dtypes(MIDDLE, EVERY),
    ranges={"strides": fields(UnaryRepeatParams, MAX_UINT16, MAX_UINT16, MAX_UINT12, MAX_UINT12)},
)
def copy(
    core: State, dst: Tensor, src: Tensor, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
) -> None:
    """dst = src. Only the 950 takes a count. In counter mode the mask is the elements of each repeat."""
    require_code(src, dst.code)
    require_form(dst, repeats)
    require(core, repeats != COUNT_FORM or core.architecture == ASCEND_950, COUNT_ON_950())
    bits = as_unsigned(dst.code)
    loop, dst, src = loop_of(_COPY, bits, bits, TENSORS), retyped(dst, bits), retyped(src, bits)
    if repeats != COUNT_FORM and core.mask.is_counter:
        _copy_counted_repeats(loop, dst, src, count, repeats, strides)
    else:
        lanewise(loop, dst, src, src, count, repeats, strides, 2)


@routine
def _admit_pair(dst0: Tensor, dst1: Tensor, written: int, src0: Tensor, src1: Tensor, read: int) -> bool:
    """Read both sources and write both destinations. Returns whether all of them exist."""
    for tensor in (dst1, src0, src1):
        require_code(tensor, dst0.code)
    for dst in (dst0, dst1):
        require_apart(dst, written, src0, read)
        require_apart(dst, written, src1, read)
    are_read = min(read_operand(src0, read), read_operand(src1, read)) == read
    return min(write_operand(dst0, written), write_operand(dst1, written)) == written and are_read


@instruction(ascend_c="Interleave", pipe=V, dtypes=Dtypes(0, EVERY))
def interleave(core: State, dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """dst0 and then dst1 = src0[0], src1[0], src0[1], src1[1] and so on"""
    require(core, count & 1 == 0, ODD_COUNT(count))
    if _admit_pair(dst0, dst1, count, src0, src1, count):
        for dst, start in ((dst0, 0), (dst1, count >> 1)):
            move_strided(dst, 2, skipped(src0, start), 1, count >> 1)
            move_strided(skipped(dst, 1), 2, skipped(src1, start), 1, count >> 1)


@instruction(ascend_c="DeInterleave", pipe=V, dtypes=Dtypes(0, EVERY))
def de_interleave(core: State, dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """dst0 = the even elements of src0 and then of src1, and dst1 = their odd ones"""
    require(core, count & 1 == 0, ODD_COUNT(count))
    if _admit_pair(dst0, dst1, count, src0, src1, count):
        for src, start in ((src0, 0), (src1, count >> 1)):
            move_strided(skipped(dst0, start), 1, src, 2, count >> 1)
            move_strided(skipped(dst1, start), 1, skipped(src, 1), 2, count >> 1)


@instruction(ascend_c="DeInterleave", pipe=V, dtypes=Dtypes(0, EVERY))
def de_interleave_one(core: State, dst0: Tensor, dst1: Tensor, src: Tensor, count: int) -> None:
    """dst0 = the even ones of `count` elements of src, and dst1 = the odd ones"""
    require(core, count & 1 == 0, ODD_COUNT(count))
    if _admit_pair(dst0, dst1, count >> 1, src, src, count):
        move_strided(dst0, 1, src, 2, count >> 1)
        move_strided(dst1, 1, skipped(src, 1), 2, count >> 1)


@routine
def _transpose(dst: Tensor, src: Tensor, rows: int, columns: int) -> None:
    """Of a source that has been read or is staged, to a destination that lies apart."""
    for column in range(columns):
        move_strided(skipped(dst, column * rows), 1, skipped(src, column), columns, rows)


@instruction(ascend_c="Transpose", pipe=V, dtypes=Dtypes(_SHORT, _SHORT))
def transpose(core: State, dst: Tensor, src: Tensor) -> None:
    """Transpose 16 rows of 16 elements. It may work in place."""
    require_code(src, dst.code)
    require_operand(dst)
    require_operand(src)
    rows, columns = staged(core, 0, dst.code), staged(core, 2 * REPEAT, dst.code)
    fetch_lanes(rows, src, _SQUARE)
    _transpose(columns, rows, LISTED_BLOCKS, LISTED_BLOCKS)
    put_lanes(dst, columns, _SQUARE)


@instruction(
    ascend_c="Transpose",
    pipe=V,
    dtypes=_TRANSPOSABLE,
    ranges={"images": Range(0, MAX_UINT16), "channels": Range(0, MAX_UINT12), "pixels": Range(0, MAX_UINT12)},
)
def transpose_images(
    core: State, dst: Tensor, src: Tensor, work: Tensor, images: int, channels: int, pixels: int, to_nhwc: int
) -> None:
    """Turn NCHW into NHWC, or back, where `pixels` is H * W. The 910B leaves `work` undefined."""
    require_code(src, dst.code)
    require(core, pixels * size_of(dst.code) % BLOCK == 0, RAGGED_PLANE(pixels * size_of(dst.code)))
    count, rows = images * channels * pixels, channels if to_nhwc else pixels
    require_apart(dst, count, src, count)
    if min(read_operand(src, count), write_operand(dst, count)) < count or count == 0:
        return
    for start in range(0, count, channels * pixels):
        _transpose(skipped(dst, start), skipped(src, start), rows, channels * pixels // rows)
    if core.architecture != ASCEND_950 and channels > 1:
        require_operand(work)
        tile = BLOCK * (BLOCK if size_of(dst.code) == 1 else LISTED_BLOCKS)
        spoil(retyped(work, UINT16), tile * (channels + 2 if to_nhwc else 2 * channels + 1) // size_of(UINT16))


@instruction(ascend_c="TransDataTo5HD", pipe=S, ranges={"position": Range(0, LISTED_BLOCKS - 1)}, counted=False)
def set_trans_block(core: State, position: int, dst: Tensor, src: Tensor) -> None:
    """Put a block in each of the two lists of trans_data_to_5hd."""
    for slot, tensor in ((position, dst), (LISTED_BLOCKS + position, src)):
        require_operand(tensor)
        core.settings.listed[slot].region, core.settings.listed[slot].start = tensor.region.address, tensor.address


@inlined
def _listed(core: State, slot: int, code: int, offset: int) -> Tensor:
    block = core.settings.listed[slot]
    require(core, block.region != 0, NOT_LISTED(LISTED_BLOCKS))
    return tensor_at(core, region_at(block.region), block.start + offset, code)


@instruction(
    ascend_c="TransDataTo5HD",
    pipe=V,
    dtypes=_TRANSPOSABLE,
    ranges={"repeats": Range(0, MAX_REPEATS), "dst_rep_stride": STRIDE, "src_rep_stride": STRIDE},
)
def trans_data_to_5hd(
    core: State,
    dtype: DType,
    repeats: int = 1,
    dst_rep_stride: int = 0,
    src_rep_stride: int = 0,
    dst_high_half: int = False,
    src_high_half: int = False,
) -> None:
    """Transpose the 16 listed source blocks into the 16 listed destinations. Bytes use one half of each block.

    A single repeat starts one stride past the listed blocks, so give it strides of 0.
    """
    code, half = dtype.code, BLOCK // 2 if size_of(dtype.code) == 1 else 0
    width, rows, columns = (BLOCK - half) >> size_log2(code), staged(core, 0, code), staged(core, 2 * REPEAT, code)
    for repeat in range(repeats):
        step = BLOCK * (1 if repeats == 1 else repeat)
        for row in range(LISTED_BLOCKS):
            source = _listed(core, LISTED_BLOCKS + row, code, step * src_rep_stride + half * (src_high_half != 0))
            fetch_lanes(skipped(rows, row * width), source, width)
        _transpose(columns, rows, LISTED_BLOCKS, width)
        for row in range(LISTED_BLOCKS):
            target = _listed(core, row, code, step * dst_rep_stride + half * (dst_high_half != 0))
            put_lanes(target, skipped(columns, row * width), width)
