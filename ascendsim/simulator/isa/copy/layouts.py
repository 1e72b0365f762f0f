"""Copies between global memory and the UB that change the layout: in up to five dimensions, and to and from NZ."""

from ....chips import ASCEND_950
from ....findings import Kind
from ...access import flow
from ...access.memory import write
from ...checks.legality import require, rule
from ...checks.problems import complain, problem
from ...jit.elements import size_log2, size_of, store_bits
from ...jit.parameters import NO_VALUE
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, Value, make_value, skipped
from ...target.dtypes import BYTES, FLOAT32, MIDDLE
from ...target.memories import BLOCK, GM, UB
from ..parameters import NO_PARAMS, OMITTED, Params, field_count, fields_of
from ..registry import instruction
from ..rules import BY_ROUTE, MAX_UINT8, MAX_UINT12, MAX_UINT16, MAX_UINT32, Dtypes, Range
from ..scalar.values import load_operand
from .copies import TOO_LONG, WIDE_PADDING, copy_blocks, count_tile, issue_copy, require_route
from .loop_mode import MAX_GLOBAL_STRIDE
from .transfers import transfer

_DIMENSIONS = 5
_MAX_EXTENT = 2**20 - 1
_FRACTAL = 16  # elements to a side
_MAX_ND_ROWS, _MAX_NZ_SIDE, _MAX_NZ_MATRIX_STRIDE = 16384, 8192, 512

NOT_DIMENSIONS = rule(f"takes sizes and both strides for 1 to {_DIMENSIONS} dimensions, and pads for all or for none")
NEAREST_WIDE = rule("cannot pad 8-byte elements with their neighbours")
RAGGED_FRACTAL = rule(f"takes columns in multiples of {_FRACTAL}, not {{columns}}")
DEPARTS_FROM_PAGE = problem(
    Kind.VENDOR_DEFECT,
    lambda event: (
        f"{event.instruction} does here what the vendor's library does, which is not what its page says: the two agree "
        "only for one matrix with matrix strides of 0, a row stride of 1 in the UB, and not for float32 on the 910B"
    ),
    is_note=True,
)


def _each(name: str, high: int) -> dict[str, tuple[Range, ...]]:
    return {name: tuple(Range(0, high, f"{name}[{axis}]") for axis in range(_DIMENSIONS))}


@routine
def _move_element(dst: Tensor, src: Tensor, is_padding: bool) -> None:
    if not is_padding:
        transfer(dst.core, dst.region, dst.address, src.region, src.address, size_of(dst.code))
    elif write(dst, 1):
        flow.filled(dst, 1)
        store_bits(dst.address, dst.code, dst.core.operand.bits)


@instruction(
    ascend_c="DataCopy",
    pipe=BY_ROUTE,
    only_on=ASCEND_950,
    ranges=_each("sizes", _MAX_EXTENT)
    | _each("src_strides", MAX_GLOBAL_STRIDE)
    | _each("dst_strides", _MAX_EXTENT)
    | _each("left_pads", MAX_UINT8)
    | _each("right_pads", MAX_UINT8),
)
def data_copy_nd(
    core: State,
    dst: Tensor,
    src: Tensor,
    sizes: Params,
    src_strides: Params,
    dst_strides: Params,
    left_pads: Params = NO_PARAMS,
    right_pads: Params = NO_PARAMS,
    pad_value: Value = OMITTED,
    pads_with_nearest: int = False,
) -> None:
    """Copy an array of up to five dimensions into the UB. Each tuple starts with the innermost, and counts elements.

    The padding is `pad_value`, by default 0, or the nearest element.
    """
    issue_copy(core, dst, src)
    require_route(core, src.region.memory == GM and dst.region.memory == UB, dst, src)
    count_tile(core, dst, src)
    rank, extents, lefts, rights = field_count(sizes), fields_of(sizes), fields_of(left_pads), fields_of(right_pads)
    src_steps, dst_steps, total = fields_of(src_strides), fields_of(dst_strides), 1
    are_strided = 1 <= rank <= _DIMENSIONS and rank == field_count(src_strides) == field_count(dst_strides)
    are_padded = field_count(left_pads) in (0, rank) and field_count(right_pads) in (0, rank)
    require(core, are_strided and are_padded, NOT_DIMENSIONS())
    for axis in range(rank):
        if extents[axis] == 0:
            return
    for axis in range(rank):
        total *= lefts[axis] + extents[axis] + rights[axis]
        require(core, total <= core.capacity, TOO_LONG(total))
    load_operand(core, make_value((core, 0, dst.code, 0)) if pad_value.code == NO_VALUE else pad_value, dst.code)
    if size_of(dst.code) == 8 and sum(lefts) + sum(rights) and (pads_with_nearest or core.operand.bits):
        complain(core, NEAREST_WIDE() if pads_with_nearest else WIDE_PADDING())
    position = 0
    while position < total:
        rest, start, origin, is_padding = position, 0, 0, False
        for axis in range(rank):
            padded = lefts[axis] + extents[axis] + rights[axis]
            rest, index = rest // padded, rest % padded
            nearest = min(max(index - lefts[axis], 0), extents[axis] - 1)
            start, origin = start + index * dst_steps[axis], origin + nearest * src_steps[axis]
            is_padding |= nearest != index - lefts[axis] and not pads_with_nearest
        target, source = skipped(dst, start), skipped(src, origin)
        starts_row = position % (lefts[0] + extents[0] + rights[0]) == lefts[0]
        if starts_row and src_steps[0] == dst_steps[0] == 1 and not is_padding:
            transfer(core, dst.region, target.address, src.region, source.address, extents[0] << size_log2(dst.code))
            position += extents[0]
        else:
            _move_element(target, source, is_padding)
            position += 1


@inlined
def _copy_rows(dst: Tensor, src: Tensor, rows: int, length: int, src_gap: int, dst_gap: int) -> None:
    no_value = make_value((dst.core, 0, NO_VALUE, 0))
    copy_blocks(dst, src, rows, length, src_gap & MAX_UINT32, dst_gap & MAX_UINT32, 0, 0, no_value)


@instruction(
    ascend_c="DataCopy",
    pipe=BY_ROUTE,
    dtypes=Dtypes(MIDDLE | BYTES, MIDDLE | BYTES),
    ranges={"matrices": Range(0, MAX_UINT12), "rows": Range(0, _MAX_ND_ROWS), "columns": Range(0, MAX_UINT16)}
    | dict.fromkeys(("src_matrix_stride", "src_row_stride", "dst_matrix_stride"), Range(0, MAX_UINT16))
    | dict.fromkeys(("dst_column_stride", "dst_row_stride"), Range(0, _MAX_ND_ROWS)),
)
def data_copy_nd_to_nz(
    core: State,
    dst: Tensor,
    src: Tensor,
    matrices: int,
    rows: int,
    columns: int,
    src_matrix_stride: int,
    src_row_stride: int,
    dst_column_stride: int,
    dst_row_stride: int,
    dst_matrix_stride: int,
) -> None:
    """Copy a matrix into the UB as columns one block wide, with the fields of Nd2NzParams.

    This follows the library, which skips one matrix stride for every matrix and reads `dst_row_stride` in its own way.
    """
    issue_copy(core, dst, src)
    require_route(core, src.region.memory == GM and dst.region.memory == UB, dst, src)
    count_tile(core, dst, src)
    size, is_wide = size_of(dst.code), dst.code == FLOAT32 and core.architecture != ASCEND_950
    width = _FRACTAL if is_wide else BLOCK // size
    skips_rows = rows > MAX_UINT8 and src_row_stride != columns
    if matrices > 1 or src_matrix_stride or dst_matrix_stride or dst_row_stride != 1 or is_wide or skips_rows:
        complain(core, DEPARTS_FROM_PAGE())
    for column in range(0, columns if matrices else 0, width):
        count = min(width, columns - column)
        gap = max(dst_row_stride - BLOCK, 0) // BLOCK
        if is_wide:
            gap = dst_row_stride - 2 if count == width else (width - count) * size // BLOCK
        for row in range(0, rows, MAX_UINT8):
            start = dst_matrix_stride + column // width * dst_column_stride * (BLOCK // size) + row * width
            target, source = skipped(dst, start), skipped(src, src_matrix_stride + column + row * columns)
            _copy_rows(target, source, min(MAX_UINT8, rows - row), count * size, (src_row_stride - count) * size, gap)


@instruction(
    ascend_c="DataCopy",
    pipe=BY_ROUTE,
    dtypes=Dtypes(MIDDLE, MIDDLE),
    ranges={"matrices": Range(0, MAX_UINT12), "src_column_stride": Range(0, MAX_UINT12)}
    | dict.fromkeys(("rows", "columns"), Range(1, _MAX_NZ_SIDE))
    | {"src_matrix_stride": Range(1, _MAX_NZ_MATRIX_STRIDE)}
    | dict.fromkeys(("dst_row_stride", "dst_matrix_stride"), Range(0, MAX_UINT16)),
)
def data_copy_nz_to_nd(
    core: State,
    dst: Tensor,
    src: Tensor,
    matrices: int,
    rows: int,
    columns: int,
    src_matrix_stride: int,
    src_column_stride: int,
    dst_row_stride: int,
    dst_matrix_stride: int,
) -> None:
    """Copy matrices out of the UB, where they lie as columns 16 elements wide, with the fields of Nz2NdParamsFull."""
    issue_copy(core, dst, src)
    require_route(core, src.region.memory == UB and dst.region.memory == GM, dst, src)
    require(core, columns % _FRACTAL == 0, RAGGED_FRACTAL(columns))
    size = size_of(dst.code)
    for matrix in range(matrices):
        for column in range(0, columns, _FRACTAL):
            source = skipped(src, matrix * src_matrix_stride * _FRACTAL * _FRACTAL + column * src_column_stride)
            target = skipped(dst, matrix * dst_matrix_stride + column)
            _copy_rows(target, source, rows, _FRACTAL * size, 0, (dst_row_stride - _FRACTAL) * size)
