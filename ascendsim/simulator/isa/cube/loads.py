"""Loading whole fractals into L0A and L0B, as they are or transposed."""

from ....chips import ASCEND_950
from ...access.memory import issue
from ...checks.legality import require, require_code, rule
from ...jit.elements import size_of
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor
from ...state.regions import Region
from ...target.memories import FRACTAL, FRACTAL_ROWS, GM, L0A, L0B, L1
from ...target.pipes import MTE1, MTE2
from ..copy.transfers import transfer
from ..registry import instruction
from ..rules import BY_ROUTE, Range
from .operands import AS_TYPED, BYTE_FIELD, FORMAT, SHORT_FIELD, WORD_FIELD, element_bits, require_cube, require_in
from .staging import FIRST, FOURTH, OWN_CORE, fetch, fractals_in_square, put, transpose_square

_L0 = 1 << L0A | 1 << L0B
_STRIDE = Range(-(1 << 31), (1 << 31) - 1)
WIDEST_BITS = 32

NO_TRANSPOSE = rule("transposes only 16-bit elements, on their way from L1")
NOT_WHOLE_SQUARES = rule("transposes {bits}-bit elements in squares of {fractals} fractals, and was given {count}")


@routine
def _issue_load(core: State, dst: Tensor, src: Tensor) -> None:
    require_cube(core)
    require_in(src, 1 << GM | 1 << L1)
    is_global = src.region.memory == GM
    require_in(dst, _L0 if not is_global else 1 << L1 if core.architecture == ASCEND_950 else 1 << L1 | _L0)
    require_code(src, dst.code)
    issue(core, MTE2 if is_global else MTE1)


@inlined
def _holds(region: Region, address: int, length: int) -> bool:
    return region.base <= address <= region.base + region.size - length


@routine
def move_fractals(dst: Tensor, start: int, src: Tensor, origin: int, fractals: int) -> None:
    target, source = dst.address + start * FRACTAL, src.address + origin * FRACTAL
    length = fractals * FRACTAL
    if _holds(dst.region, target, length) and _holds(src.region, source, length):
        transfer(dst.core, dst.region, target, src.region, source, length)
    else:
        fetch(FIRST, src, origin * FRACTAL, length)
        put(dst, start * FRACTAL, FIRST, length, OWN_CORE)


@routine
def put_transposed(dst: Tensor, start: int, step: int, origin: int, bits: int, count: int) -> None:
    """The first `count` fractals of the transpose of a staged square. `start` and `step` count fractals."""
    transpose_square(dst.core, FOURTH, origin, bits)
    for part in range(count):
        put(dst, (start + part * step) * FRACTAL, FOURTH + part * FRACTAL, FRACTAL, OWN_CORE)


@routine
def _move_square(dst: Tensor, start: int, dst_step: int, src: Tensor, origin: int, src_step: int, bits: int) -> None:
    for part in range(fractals_in_square(bits)):
        fetch(FIRST + part * FRACTAL, src, (origin + part * src_step) * FRACTAL, FRACTAL)
    put_transposed(dst, start, dst_step, FIRST, bits, fractals_in_square(bits))


@instruction(
    ascend_c="LoadData",
    pipe=BY_ROUTE,
    ranges={"repeats": BYTE_FIELD, "src_stride": _STRIDE, "dst_gap": SHORT_FIELD, "start": SHORT_FIELD},
)
def load_fractals(
    core: State,
    dst: Tensor,
    src: Tensor,
    repeats: int,
    src_stride: int = 1,
    dst_gap: int = 0,
    transposes: int = False,
    start: int = 0,
) -> None:
    """Load `repeats` fractals of 512 bytes, from fractal `start` on. Stride and gap count fractals."""
    _issue_load(core, dst, src)
    require(core, not transposes or (size_of(dst.code) == 2 and src.region.memory == L1), NO_TRANSPOSE())
    run = max(repeats, 1) if src_stride == 1 and dst_gap == 0 and not transposes else 1
    for repeat in range(0, repeats, run):
        if transposes:
            _move_square(dst, repeat * (dst_gap + 1), 0, src, start + repeat * src_stride, 0, FRACTAL_ROWS)
        else:
            move_fractals(dst, repeat * (dst_gap + 1), src, start + repeat * src_stride, run)


@instruction(
    ascend_c="LoadDataWithTranspose",
    pipe=MTE1,
    ranges={
        "repeats": BYTE_FIELD,
        "src_stride": _STRIDE,
        "dst_gap": SHORT_FIELD,
        "dst_fractal_gap": SHORT_FIELD,
        "src_fractal_gap": SHORT_FIELD,
        "start": WORD_FIELD,
        "form": FORMAT,
    },
)
def load_transposed(
    core: State,
    dst: Tensor,
    src: Tensor,
    repeats: int,
    src_stride: int,
    dst_gap: int = 0,
    dst_fractal_gap: int = 0,
    src_fractal_gap: int = 0,
    start: int = 0,
    form: int = AS_TYPED,
) -> None:
    """Load `repeats` squares transposed. All count fractals: a square is one of 16-bit elements, or two of 8 or 32.

    `dst_gap` follows a square's first fractal, and the fractal gaps lie within a square.
    """
    require_in(dst, 1 << L0B if core.architecture == ASCEND_950 else _L0)
    require_in(src, 1 << L1)
    require_code(src, dst.code)
    bits = element_bits(dst, form)
    require(core, bits <= WIDEST_BITS, NO_TRANSPOSE())
    for repeat in range(repeats):
        origin = start + repeat * src_stride
        _move_square(dst, repeat * (dst_gap + 1), dst_fractal_gap + 1, src, origin, src_fractal_gap + 1, bits)


@instruction(
    ascend_c="LoadData",
    pipe=BY_ROUTE,
    only_on=ASCEND_950,
    ranges={
        "rows": BYTE_FIELD,
        "columns": BYTE_FIELD,
        "src_stride": _STRIDE,
        "dst_stride": SHORT_FIELD,
        "first_row": WORD_FIELD,
        "first_column": SHORT_FIELD,
        "form": FORMAT,
    },
)
def load_matrix(
    core: State,
    dst: Tensor,
    src: Tensor,
    rows: int,
    columns: int,
    src_stride: int,
    dst_stride: int,
    transposes: int = False,
    first_row: int = 0,
    first_column: int = 0,
    form: int = AS_TYPED,
) -> None:
    """Load a rectangle of an NZ matrix, or its transpose, as NZ. All count fractals, and the strides are of columns."""
    _issue_load(core, dst, src)
    origin, bits = first_column * abs(src_stride) + first_row, element_bits(dst, form)
    if not transposes or src.region.memory == GM:
        for strip in range(columns):
            move_fractals(dst, strip * dst_stride, src, origin + strip * src_stride, rows)
        return
    require(core, bits <= WIDEST_BITS, NO_TRANSPOSE())
    fractals, is_wide = fractals_in_square(bits), bits == WIDEST_BITS
    count = columns if is_wide else rows
    require(core, count % fractals == 0, NOT_WHOLE_SQUARES(bits, fractals, count))
    tall, wide = (1, fractals) if is_wide else (fractals, 1)
    for across in range(columns // wide):
        for down in range(rows // tall):
            start, source = down * wide * dst_stride + across * tall, origin + across * wide * src_stride + down * tall
            _move_square(dst, start, dst_stride if is_wide else 1, src, source, src_stride if is_wide else 1, bits)
