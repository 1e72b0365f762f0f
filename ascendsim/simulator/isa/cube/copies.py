"""Copies into L1, the bias table and the Fixpipe buffer, and between a cube core's L1 and a vector core's UB."""

from ....chips import ASCEND_950
from ...access.memory import issue
from ...checks.legality import OTHER_KIND_OF_CORE, require, require_code, rule
from ...jit.elements import size_log2, size_of
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, Value, staged
from ...state.loops import TENSORS, loop_of
from ...target.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT32, MIDDLE, UINT64
from ...target.memories import BIAS_TABLE, BLOCK, FIXPIPE_BUFFER, FRACTAL, GM, L0A, L0B, L1, UB
from ...target.pipes import FIX, MTE1, MTE2, MTE3
from ..loops import compute
from ..registry import instruction
from ..rules import BY_ROUTE, Dtypes, Range
from ..scalar.values import load_operand
from ..vector.casts import CAST_NONE, CONVERT
from .operands import EXTENT, SHORT_FIELD, SUM_BYTES, WORD_FIELD, note_matrix, require_cube, require_in, require_room
from .staging import FIRST, OWN_CORE, SECOND, THIRD, ceil_div, fetch, fill_with, put, shuffle

_CUBE_CORE = 0  # its position in a block
_ROWS, _LONG_FIELD = Range(0, 16384), Range(0, (1 << 40) - 1)
_BLOCKS = {"count": EXTENT, "length": WORD_FIELD, "src_gap": WORD_FIELD, "dst_gap": WORD_FIELD}

ONLY_ON_950 = rule("does this only on a 950")
NOT_A_BIAS = rule("takes a bias of float32 or int32, or widens one of 16-bit floats to float32")
NO_SUCH_VECTOR_CORE = rule("names vector core {number}, and this kernel's blocks have {count}")
NO_WAY_TO_L1 = rule("needs a mixed kernel on a 950, or a vector core that has registered a Matmul object")


@inlined
def vector_peer(core: State, sub_block: int) -> int:
    """The position in the block of a vector core whose UB the cube core writes."""
    require(core, core.architecture == ASCEND_950, ONLY_ON_950())
    require(core, 0 <= sub_block < core.launch.vectors, NO_SUCH_VECTOR_CORE(sub_block, core.launch.vectors))
    return core.launch.cubes + sub_block


@routine
def _issue_to_l1(core: State, dst: Tensor, src: Tensor) -> int:
    """Returns the core whose L1 it is."""
    require_in(dst, 1 << L1)
    require_in(src, 1 << GM | 1 << UB)
    require_code(src, dst.code)
    issue(core, MTE2 if src.region.memory == GM else MTE3)
    has_l1 = not core.absent_memories >> L1 & 1
    require(core, has_l1 if src.region.memory == GM else not core.is_cube, OTHER_KIND_OF_CORE())
    require(core, has_l1 or core.architecture == ASCEND_950, NO_WAY_TO_L1())
    return OWN_CORE if has_l1 else _CUBE_CORE


@routine
def _stage_rows(src: Tensor, offset: int, rows: int, length: int, stride: int, pitch: int) -> None:
    """`pitch` bytes apart in the first area, each filled up with zeros."""
    if length < pitch:
        fill_with(src.core, FIRST, rows * pitch, 0, 1)
    for row in range(rows):
        fetch(FIRST + row * pitch, src, offset + row * stride, length)


@instruction(
    ascend_c="DataCopy",
    pipe=BY_ROUTE,
    ranges={
        "rows": _ROWS,
        "columns": WORD_FIELD,
        "src_stride": _LONG_FIELD,
        "dst_rows": SHORT_FIELD,
        "row_step": _ROWS,
        "matrices": EXTENT,
        "src_matrix_stride": _LONG_FIELD,
        "dst_matrix_stride": WORD_FIELD,
    },
)
def copy_to_fractals(
    core: State,
    dst: Tensor,
    src: Tensor,
    rows: int,
    columns: int,
    src_stride: int,
    dst_rows: int,
    row_step: int = 1,
    matrices: int = 1,
    src_matrix_stride: int = 0,
    dst_matrix_stride: int = 0,
    is_column_major: int = False,
) -> None:
    """Copy a matrix into L1 as NZ: strips of 32 bytes' worth of columns, which start `dst_rows` rows apart.

    The last strip is filled up with zeros. Strides are in elements. A source that `is_column_major` needs a 950.
    """
    peer, size = _issue_to_l1(core, dst, src), size_of(dst.code)
    require(core, not is_column_major or core.architecture == ASCEND_950, ONLY_ON_950())
    strips = ceil_div(columns * size, BLOCK)
    require_room(core, L1, rows * strips * BLOCK)
    for matrix in range(matrices if rows and columns else 0):
        origin, start = matrix * src_matrix_stride * size, matrix * dst_matrix_stride * size
        if is_column_major:
            _stage_rows(src, origin, columns, rows * size, src_stride * size, rows * size)
            fill_with(core, FIRST + columns * rows * size, rows * (strips * BLOCK - columns * size), 0, 1)
            shuffle(core, THIRD, FIRST, rows, strips * BLOCK // size, size, size, rows * size)
        else:
            _stage_rows(src, origin, rows, columns * size, src_stride * size, strips * BLOCK)
        shuffle(core, SECOND, THIRD if is_column_major else FIRST, strips, rows, BLOCK, BLOCK, strips * BLOCK)
        run = rows if row_step == 1 else 1
        for strip in range(strips):
            for row in range(0, rows, run):
                offset = start + (strip * dst_rows + row * row_step) * BLOCK
                put(dst, offset, SECOND + (strip * rows + row) * BLOCK, run * BLOCK, peer)
    if row_step == 1:
        note_matrix(dst, rows, columns, BLOCK // size, FRACTAL, dst_rows * BLOCK, False)


@routine
def _copy_blocks(dst: Tensor, src: Tensor, count: int, length: int, src_gap: int, dst_gap: int, peer: int) -> None:
    require_code(src, dst.code)
    require_room(dst.core, dst.region.memory, length)
    for block in range(count if length else 0):
        fetch(FIRST, src, block * (length + src_gap), length)
        put(dst, block * (length + dst_gap), FIRST, length, peer)


@instruction(ascend_c="DataCopy", pipe=BY_ROUTE, ranges=_BLOCKS)
def copy_to_l1(
    core: State, dst: Tensor, src: Tensor, length: int, count: int = 1, src_gap: int = 0, dst_gap: int = 0
) -> None:
    """Copy `count` blocks of `length` bytes, with gaps in bytes, from a vector core's UB to its cube core's L1."""
    _copy_blocks(dst, src, count, length, src_gap, dst_gap, _issue_to_l1(core, dst, src))


@instruction(ascend_c="DataCopyL1ToUB", pipe=MTE1, ranges=_BLOCKS)
def copy_to_ub(
    core: State,
    dst: Tensor,
    src: Tensor,
    length: int,
    count: int = 1,
    src_gap: int = 0,
    dst_gap: int = 0,
    sub_block: int = 0,
) -> None:
    """As `copy_to_l1`, from a 950's L1 to the UB of one of its vector cores."""
    require_in(dst, 1 << UB)
    require_in(src, 1 << L1)
    _copy_blocks(dst, src, count, length, src_gap, dst_gap, vector_peer(core, sub_block))


@routine
def stage_bias(code: int, src: Tensor, offset: int, count: int) -> int:
    """Returns where `count` elements lie, as the sums' dtype `code`."""
    core, widens = src.core, code == FLOAT32 and (src.code == FLOAT16 or src.code == BFLOAT16)
    require(core, widens or (src.code == code and (code == FLOAT32 or code == INT32)), NOT_A_BIAS())
    fetch(FIRST, src, offset, count << size_log2(src.code))
    if not widens:
        return FIRST
    narrow = staged(core, FIRST, src.code)
    compute(loop_of(CONVERT + CAST_NONE, code, src.code, TENSORS), staged(core, SECOND, code), narrow, narrow, count)
    return SECOND


@instruction(ascend_c="DataCopy", pipe=MTE1, ranges=_BLOCKS)
def load_bias(
    core: State, dst: Tensor, src: Tensor, length: int, count: int = 1, src_gap: int = 0, dst_gap: int = 0
) -> None:
    """Copy `length` bytes of L1, or `count` such blocks, to the bias table. 16-bit floats are widened on the way."""
    require_in(dst, 1 << BIAS_TABLE)
    require_in(src, 1 << L1)
    elements = length >> size_log2(src.code)
    require_room(core, BIAS_TABLE, elements * SUM_BYTES)
    for block in range(count if elements else 0):
        origin = stage_bias(dst.code, src, block * (length + src_gap), elements)
        put(dst, block * (elements * SUM_BYTES + dst_gap), origin, elements * SUM_BYTES, OWN_CORE)


@instruction(ascend_c="DataCopy", pipe=FIX, ranges=_BLOCKS)
def load_scales(
    core: State, dst: Tensor, src: Tensor, length: int, count: int = 1, src_gap: int = 0, dst_gap: int = 0
) -> None:
    """Copy `length` bytes of L1, or `count` such blocks, to the Fixpipe buffer."""
    require_in(dst, 1 << FIXPIPE_BUFFER)
    require_in(src, 1 << L1)
    require_code(dst, UINT64)
    _copy_blocks(dst, src, count, length, src_gap, dst_gap, OWN_CORE)


@instruction(
    ascend_c="Fill",
    pipe=BY_ROUTE,
    dtypes=Dtypes(MIDDLE, MIDDLE),
    ranges={"units": SHORT_FIELD, "repeats": SHORT_FIELD, "dst_gap": SHORT_FIELD},
)
def fill_matrix(core: State, dst: Tensor, value: Value, units: int, repeats: int = 1, dst_gap: int = 0) -> None:
    """Fill `repeats` runs of `units`, which are 32 bytes in L1, on MTE2, and fractals in a 910B's L0, on MTE1."""
    require_cube(core)
    require_in(dst, 1 << L1 if core.architecture == ASCEND_950 else 1 << L1 | 1 << L0A | 1 << L0B)
    is_in_l1 = dst.region.memory == L1
    issue(core, MTE2 if is_in_l1 else MTE1)
    unit = BLOCK if is_in_l1 else FRACTAL
    require_room(core, dst.region.memory, units * unit)
    load_operand(core, value, dst.code)
    fill_with(core, FIRST, units * unit, core.operand.bits, size_of(dst.code))
    for repeat in range(repeats if units else 0):
        put(dst, repeat * (units + dst_gap) * unit, FIRST, units * unit, OWN_CORE)
