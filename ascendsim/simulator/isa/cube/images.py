"""The 3-D load, which unrolls the windows of a convolution into the rows of a matrix."""

from ....chips import ASCEND_950
from ...access import flow
from ...checks.legality import require, require_code, rule
from ...jit.elements import size_of
from ...jit.routine import routine
from ...state.cores import State
from ...state.handles import Tensor, staged
from ...target.dtypes import UINT8
from ...target.memories import BLOCK, FRACTAL, FRACTAL_ROWS, L0A, L0B, L1
from ...target.pipes import MTE1, S
from ..parameters import Bits, Params, field_count, fields_of
from ..registry import instruction
from ..rules import Range
from .loads import WIDEST_BITS, put_transposed
from .operands import AS_TYPED, BYTE_FIELD, FORMAT, SHORT_FIELD, WORD_FIELD, element_bits, require_in, require_room
from .staging import FIRST, OWN_CORE, SECOND, ceil_div, fetch, fill_with, fractals_in_square, put, round_up, shuffle

_SIDE = Range(0, 32767)
_WINDOW = tuple(
    Range(0, most, f"{name}_{axis}")
    for name, most in (("filter", 511), ("stride", 63), ("dilation", 255))
    for axis in ("height", "width")
)
_WINDOW_FIELDS = len(_WINDOW)
POINTWISE = (1,) * _WINDOW_FIELDS
_PADDING = -1

NOT_A_WINDOW = rule(f"takes a window of ({', '.join(field.name for field in _WINDOW)})")
PART_OF_A_BLOCK = rule(
    "was given {count} channels, or a first column, that is no multiple of {unit}; ascendsim does not model the "
    "packing of fewer channels than fill 32 bytes"
)
NO_TRANSPOSE = rule("cannot transpose {bits}-bit elements on this chip, and a load into L0B always transposes")
NO_WINDOWS = rule("has a stride of 0, or a filter that is wider than its padded image")


@instruction(
    ascend_c="SetFmatrix",
    pipe=S,
    ranges={"height": _SIDE, "width": _SIDE} | dict.fromkeys(("left", "right", "top", "bottom"), BYTE_FIELD),
)
def set_image(
    core: State,
    height: int,
    width: int,
    left: int = 0,
    right: int = 0,
    top: int = 0,
    bottom: int = 0,
    is_second: int = False,
) -> None:
    """Give the size of the image that `load_windows` reads, and the padding on each side. A core keeps two of them."""
    image = core.cube.images[int(is_second != 0)]
    image.height, image.width, image.left, image.right, image.top, image.bottom = (
        height,
        width,
        left,
        right,
        top,
        bottom,
    )


@instruction(ascend_c="SetLoadDataPaddingValue", pipe=S)
def set_image_padding(core: State, bits: Bits) -> None:
    """Give the bits of the elements of that padding."""
    core.cube.unrolling.pad_bits = bits


@instruction(ascend_c="SetLoadDataBoundary", pipe=S, ranges={"offset": WORD_FIELD})
def set_image_boundary(core: State, offset: int) -> None:
    """Make `load_windows` go on from the start of L1 where it reaches this byte, or nowhere with 0."""
    core.cube.unrolling.boundary = offset & -BLOCK


@instruction(
    ascend_c="SetLoadDataRepeat",
    pipe=S,
    ranges={"repeats": BYTE_FIELD, "stride": SHORT_FIELD, "dst_stride": SHORT_FIELD},
)
def set_window_repeats(
    core: State, repeats: int = 1, stride: int = 0, along_columns: int = False, dst_stride: int = 0
) -> None:
    """Make `load_windows` join several rectangles, `stride` fractals apart. A 950 takes a `dst_stride` of strips."""
    unrolling = core.cube.unrolling
    unrolling.further_repeats, unrolling.repeat_stride = repeats - 1, stride
    unrolling.repeats_along_k, unrolling.dst_stride = along_columns != 0, dst_stride


@routine
def _stage_run(into: int, src: Tensor, offset: int, length: int) -> None:
    core, boundary = src.core, src.core.cube.unrolling.boundary
    if offset == _PADDING:
        fill_with(core, into, length, core.cube.unrolling.pad_bits, size_of(src.code))
        return
    start = src.address - src.region.floor
    while boundary and length and start + offset + length > boundary:
        offset = (start + offset) % boundary - start
        piece = min(length, boundary - start - offset)
        fetch(into, src, offset, piece)
        into, offset, length = into + piece, offset + piece, length - piece
    fetch(into, src, offset, length)


@routine
def _stage_strip(into: int, src: Tensor, strip: int, first: int, count: int, window: Params) -> None:
    """32 bytes of each of `count` rows of the unrolled matrix. Its strips go by channel block, then by filter point."""
    core, image = src.core, src.core.cube.unrolling.image
    filter_height, filter_width, stride_height, stride_width, dilation_height, dilation_width = fields_of(window)
    room = image.left + image.width + image.right - dilation_width * (filter_width - 1)
    require(core, room > 0 and stride_width > 0, NO_WINDOWS())
    across = ceil_div(room, stride_width)
    channel, point = divmod(strip, filter_height * filter_width)
    top, left = point // filter_width * dilation_height - image.top, point % filter_width * dilation_width - image.left
    start, length = _PADDING, 0
    for row in range(first, first + count):
        y, x = top + row // across * stride_height, left + row % across * stride_width
        is_inside = 0 <= y < image.height and 0 <= x < image.width
        offset = ((channel * image.height + y) * image.width + x) * BLOCK if is_inside else _PADDING
        if offset != (_PADDING if start == _PADDING else start + length):
            _stage_run(into, src, start, length)
            into, start, length = into + length, offset, 0
        length += BLOCK
    _stage_run(into, src, start, length)


@routine
def _put_matrix(dst: Tensor, rows: int, pitch: int, strips: int, bits: int, transposes: bool) -> None:
    """From strips of `pitch` rows each in the first area."""
    core, fractals, is_wide = dst.core, fractals_in_square(bits), bits == WIDEST_BITS
    tall, wide = (1, 1) if not transposes else (1, fractals) if is_wide else (fractals, 1)
    squares_down, squares_across = ceil_div(rows, FRACTAL_ROWS * tall), ceil_div(strips, wide)
    dst_rows, dst_strips = (squares_across * tall, squares_down * wide) if transposes else (squares_down, strips)
    if core.architecture == ASCEND_950:
        down, across = 1, core.cube.unrolling.dst_stride if core.cube.unrolling.dst_stride else dst_rows
    else:
        down, across = (dst_strips, 1) if dst.region.memory == L0A else (1, dst_rows)
    for column in range(squares_across):
        for row in range(squares_down):
            origin = FIRST + column * wide * pitch * BLOCK + row * tall * FRACTAL
            start = column * tall * down + row * wide * across
            if not transposes:
                put(dst, (row * down + column * across) * FRACTAL, origin, FRACTAL, OWN_CORE)
            elif is_wide:
                shuffle(core, SECOND, origin, 1, wide, FRACTAL, 0, pitch * BLOCK)
                count = min(wide, ceil_div(rows * wide, FRACTAL_ROWS) - row * wide)
                put_transposed(dst, start, across, SECOND, bits, count)
            else:
                put_transposed(dst, start, down, origin, bits, fractals)


@instruction(
    ascend_c="LoadData",
    pipe=MTE1,
    ranges=dict.fromkeys(("channels", "rows", "columns", "first_row", "first_column"), SHORT_FIELD)
    | {"window": _WINDOW, "form": FORMAT},
)
def load_windows(
    core: State,
    dst: Tensor,
    src: Tensor,
    channels: int,
    rows: int,
    columns: int,
    first_row: int = 0,
    first_column: int = 0,
    transposes: int = False,
    window: Params = POINTWISE,  # type: ignore[assignment]
    form: int = AS_TYPED,
    uses_second: int = False,
) -> None:
    """Unroll an NC1HWC0 image in L1, a window to a row, and load a rectangle of that matrix in the layout of `dst`.

    `window` is the filter's size, stride and dilation, each as a height and a width. Into L0B it always transposes.
    """
    require_in(dst, 1 << L0A | 1 << L0B)
    require_in(src, 1 << L1)
    require_code(src, dst.code)
    require(core, field_count(window) == _WINDOW_FIELDS, NOT_A_WINDOW())
    image, unrolling = core.cube.images[int(uses_second != 0)], core.cube.unrolling
    unrolling.image = image
    bits, is_transposed = element_bits(dst, form), transposes != 0 or dst.region.memory == L0B
    unit, repeats = 8 * BLOCK // bits, unrolling.further_repeats + 1
    if min(image.height, image.width, channels, rows, columns, repeats, min(fields_of(window)[:2])) == 0:
        return
    require(core, channels % unit == 0 and first_column % unit == 0, PART_OF_A_BLOCK(channels, unit))
    least_bits = 8 if core.architecture == ASCEND_950 else FRACTAL_ROWS
    require(core, not is_transposed or least_bits <= bits <= WIDEST_BITS, NO_TRANSPOSE(bits))
    strips, whole_rows = ceil_div(columns, unit), round_up(rows, FRACTAL_ROWS)
    down, across = (1, repeats) if unrolling.repeats_along_k else (repeats, 1)
    all_rows, all_strips = (down - 1) * whole_rows + rows, across * strips
    require_room(core, dst.region.memory, down * whole_rows * all_strips * BLOCK)
    pitch = round_up(all_rows, 2 * FRACTAL_ROWS)  # so that every square lies within what is staged
    flow.spoiled(staged(core, FIRST, UINT8), pitch * round_up(all_strips, 2) * BLOCK)
    for repeat in range(repeats):
        row, strip = (0, repeat) if unrolling.repeats_along_k else (repeat, 0)
        for own in range(strips):
            into = FIRST + ((strip * strips + own) * pitch + row * whole_rows) * BLOCK
            source = first_column // unit + strip * unrolling.repeat_stride + own
            _stage_strip(into, src, source, first_row + row * unrolling.repeat_stride * FRACTAL_ROWS, rows, window)
    _put_matrix(dst, all_rows, pitch, all_strips, bits, is_transposed)
