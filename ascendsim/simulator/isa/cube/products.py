"""The cube's arithmetic. Both operands are unpacked into panels of float32, which holds all their values exactly.

The vendor does not say in what order the products are added. Here each sum starts from what L0C holds, and takes its
products in order of k, rounding to float32 once for each. So a result does not depend on how k is cut into tiles.
Integer sums are exact, and saturate.
"""

from typing import Any

import numpy as np

from ....chips import ASCEND_950
from ....findings import Kind
from ...access import flow
from ...access.products import lose_track, summed, took_rectangle
from ...checks.legality import require, rule
from ...checks.problems import HASH_FACTOR, problem
from ...checks.shadows import is_clean
from ...jit.elements import element, set_element
from ...jit.memory import byte_at, fill_bytes, set_byte, shift_down, wrapping_multiply
from ...jit.panels import STRIP_COLUMNS, STRIP_ROWS, add_products
from ...jit.routine import family, inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, skipped, staged
from ...state.logs import READ, WRITE
from ...target.dtypes import BFLOAT16, CODES, FLOAT16, FLOAT32, INT8, INT32, NUMPY_DTYPES, UINT8, UINT32
from ...target.memories import FRACTAL_ROWS, L0C
from ...target.narrow_formats import NARROW_FORMATS
from ...target.skews import ALL_UP, FIRST_SEED
from .copies import stage_bias
from .operands import (
    AS_TYPED,
    ELEMENT_FORMATS,
    FLOAT4_E2M1,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    HIFLOAT8,
    NARROW_FORMAT_OF,
    PACKED_INT4,
    SUM_BYTES,
    SUM_ROW,
    element_bits,
    note_matrix,
    require_room,
)
from .staging import (
    AREA,
    FIRST,
    FOURTH,
    NIBBLE_BITS,
    OWN_CORE,
    SECOND,
    THIRD,
    access_fractals,
    ceil_div,
    fill_with,
    put,
    round_up,
    shuffle,
)

Shape = tuple[int, int, int]  # m and n, in whole fractals' worth of elements, and k

# The operands' own bytes are staged from FIRST on, one after the other.
_PARTIAL_SUMS, _LEFT, _RIGHT = FIRST + AREA - STRIP_ROWS * SUM_ROW, SECOND, THIRD
_MOST_LINES = 4096
_ROW_MARKS, _COLUMN_MARKS = FOURTH + AREA - 2 * _MOST_LINES, FOURTH + AREA - _MOST_LINES
FACTORS = _ROW_MARKS - _MOST_LINES * SUM_BYTES  # a float32 for each line
_PITCH_PAD = STRIP_COLUMNS  # added to the right panel's pitch, so that its rows do not fight for the same cache sets
_EXACT_DEPTH = 1024  # this many products of int8 add up exactly in float32
_INT32_MIN, _INT32_MAX = -(1 << 31), (1 << 31) - 1
_FLOAT32_DIGITS, _HF32_DIGITS_ON_910B, _HF32_DIGITS_ON_950 = 23, 11, 10  # after the point
_ROUNDOFF = 2.0 ** -(_FLOAT32_DIGITS + 1)
_EXPONENT = 0x7F800000

NO_SUCH_PRODUCT = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, left, right, sums: (
        f"{event.instruction} cannot add products of {NUMPY_DTYPES[left]} and {NUMPY_DTYPES[right]} into "
        f"{NUMPY_DTYPES[sums]}; it takes two of float16, bfloat16 or float32 into float32, or of int8 into int32, and "
        "also int4 on a 910B, and float8 or hifloat8 on a 950"
    ),
)
NO_SCALED_PRODUCT = rule("takes MX scales only on a 950, with two operands of float8 or two of float4, into float32")

VALUE_AT: Any = None


def _reader(kind: int) -> dict[str, Any]:
    """A kind is a dtype's code, or CODES plus the format of a tensor of bytes."""

    def typed(address: int, index: int) -> Any:
        return np.float32(element(kind, address, index))

    def byte(address: int, index: int) -> Any:
        return values[byte_at(address, index)]

    def nibble(address: int, index: int) -> Any:
        return values[byte_at(address, index >> 1) >> NIBBLE_BITS * (index & 1) & 0xF]

    if kind < CODES:
        return {"VALUE_AT": typed}
    narrow = NARROW_FORMATS[NARROW_FORMAT_OF[kind - CODES]]
    values = np.array(narrow.values, np.float32)
    return {"VALUE_AT": byte if narrow.per_byte == 1 else nibble}


@family(CODES + len(ELEMENT_FORMATS), _reader)
def _unpack(kind: int, into: int, down: int, across: int, source: int, rows: int, columns: int, pitch: int) -> None:
    for row in range(rows):
        line = source + row * pitch
        if across == 1:  # spelled out, so that it is vectorised
            for column in range(columns):
                set_element(FLOAT32, into + row * down * SUM_BYTES, column, VALUE_AT(line, column))
        else:
            for column in range(columns):
                set_element(FLOAT32, into, row * down + column * across, VALUE_AT(line, column))


@inlined
def _are_float8(left_form: int, right_form: int) -> bool:
    return FLOAT8_E4M3 <= left_form <= FLOAT8_E5M2 and FLOAT8_E4M3 <= right_form <= FLOAT8_E5M2


@routine
def require_scaled_product(dst: Tensor, left_form: int, right_form: int) -> None:
    are_narrow = _are_float8(left_form, right_form) or min(left_form, right_form) >= FLOAT4_E2M1
    require(dst.core, are_narrow and dst.code == FLOAT32 and dst.core.architecture == ASCEND_950, NO_SCALED_PRODUCT())


@routine
def require_product(dst: Tensor, left: Tensor, left_form: int, right: Tensor, right_form: int) -> None:
    code, is_950 = left.code, dst.core.architecture == ASCEND_950
    if left_form >= FLOAT8_E4M3:
        are_alike = _are_float8(left_form, right_form) or left_form == right_form == HIFLOAT8
        is_legal = is_950 and are_alike and dst.code == FLOAT32
    elif left_form == PACKED_INT4:
        is_legal = not is_950 and right_form == PACKED_INT4 and dst.code == INT32
    else:
        is_float = code == FLOAT16 or code == BFLOAT16 or code == FLOAT32
        is_legal = right_form == AS_TYPED and (dst.code == FLOAT32 if is_float else code == INT8 and dst.code == INT32)
    require(dst.core, is_legal and right.code == code, NO_SUCH_PRODUCT(code, right.code, dst.code))


@routine
def clear_panels(core: State, shape: Shape, has_gaps: bool) -> None:
    """`has_gaps` if the operands will not fill them."""
    m, n, k = shape
    lose_track(core)
    fill_bytes(core.scratch + _ROW_MARKS, 0, m)
    fill_bytes(core.scratch + _COLUMN_MARKS, 0, n)
    if has_gaps:
        fill_bytes(core.scratch + _LEFT, 0, m * k * SUM_BYTES)
        fill_bytes(core.scratch + _RIGHT, 0, k * (n + _PITCH_PAD) * SUM_BYTES)


@inlined
def mark_line(core: State, is_right: bool, line: int, influence: int) -> None:
    marks = core.scratch + (_COLUMN_MARKS if is_right else _ROW_MARKS)
    set_byte(marks, line, max(byte_at(marks, line), influence))


@inlined
def panel_of(core: State, shape: Shape, is_right: bool) -> tuple[int, int, int]:
    """Its address, and the elements from one line to the next and from one k to the next."""
    return (core.scratch + _RIGHT, 1, shape[1] + _PITCH_PAD) if is_right else (core.scratch + _LEFT, shape[2], 1)


@routine
def fill_panel(
    source: Tensor,
    form: int,
    rows: int,
    columns: int,
    pitch: int,
    shape: Shape,
    is_right: bool,
    first_line: int,
    first_k: int,
    has_k_across: bool,
) -> None:
    """From a staged rectangle whose rows are `pitch` bytes apart. A line is a row of A, or a column of B."""
    core, bits = source.core, element_bits(source, form)
    panel, line_step, k_step = panel_of(core, shape, is_right)
    into = panel + (first_line * line_step + first_k * k_step) * SUM_BYTES
    down, across = (line_step, k_step) if has_k_across else (k_step, line_step)
    _unpack(CODES + form if form else source.code, into, down, across, source.address, rows, columns, pitch)
    if form == AS_TYPED and has_k_across:
        took_rectangle(source, first_line, rows, pitch, first_k, columns, bits // 8, is_right)
    elif form == AS_TYPED:
        took_rectangle(source, first_line, columns, bits // 8, first_k, rows, pitch, is_right)
    origin, length = source.address - core.scratch, ceil_div(columns * bits, 8)
    if not core.checking or is_clean(staged(core, origin, UINT8), (rows - 1) * pitch + length):
        return
    for row in range(rows):
        stored = staged(core, origin + row * pitch, UINT8)
        if has_k_across:
            mark_line(core, is_right, first_line + row, flow.influence_of(stored, length))
        elif not is_clean(stored, length):
            for column in range(columns):
                one = staged(core, origin + row * pitch + column * bits // 8, source.code)
                mark_line(core, is_right, first_line + column, flow.influence_of(one, 1))


@routine
def _round_to_hf32(core: State, panel: int, count: int) -> None:
    dropped = _FLOAT32_DIGITS - (_HF32_DIGITS_ON_950 if core.architecture == ASCEND_950 else _HF32_DIGITS_ON_910B)
    address, evens = core.scratch + panel, 1 - core.cube.hf32_ties_to_zero
    for index in range(count):
        bits = element(UINT32, address, index)
        rounded = (bits + (1 << dropped - 1) - 1 + (bits >> dropped & evens)) & -1 << dropped
        set_element(UINT32, address, index, bits if bits & _EXPONENT == _EXPONENT else rounded)


@routine
def _add_panels(dst: Tensor, shape: Shape) -> None:
    core, (m, n, k) = dst.core, shape
    partial, left_pitch, right_pitch = core.scratch + _PARTIAL_SUMS, k * SUM_BYTES, (n + _PITCH_PAD) * SUM_BYTES
    for column in range(0, n, STRIP_COLUMNS):
        for row in range(0, m, STRIP_ROWS):
            sums = dst.address + (column * m + row * STRIP_COLUMNS) * SUM_BYTES
            left, right = core.scratch + _LEFT + row * left_pitch, core.scratch + _RIGHT + column * SUM_BYTES
            if dst.code == FLOAT32:
                add_products(sums, left, left_pitch, right, right_pitch, k)
                continue
            for done in range(0, k, _EXACT_DEPTH):
                fill_bytes(partial, 0, STRIP_ROWS * SUM_ROW)
                depth = min(k - done, _EXACT_DEPTH)
                add_products(
                    partial, left + done * SUM_BYTES, left_pitch, right + done * right_pitch, right_pitch, depth
                )
                for lane in range(STRIP_ROWS * STRIP_COLUMNS):
                    total = element(INT32, sums, lane) + np.int32(element(FLOAT32, partial, lane))
                    set_element(INT32, sums, lane, min(max(total, _INT32_MIN), _INT32_MAX))


@routine
def _skew_sums(dst: Tensor, shape: Shape) -> None:
    """Move each sum as far as two orders of adding its terms can differ. This spoils the panels."""
    core, (m, n, k), skew = dst.core, shape, dst.core.launch.skew
    for panel, count in ((core.scratch + _LEFT, m * k), (core.scratch + _RIGHT, k * (n + _PITCH_PAD))):
        for index in range(count):
            set_element(FLOAT32, panel, index, abs(element(FLOAT32, panel, index)))
    sizes, random = core.scratch + _PARTIAL_SUMS, wrapping_multiply(core.serial * _MOST_LINES + skew, HASH_FACTOR)
    for column in range(0, n, STRIP_COLUMNS):
        for row in range(0, m, STRIP_ROWS):
            fill_bytes(sizes, 0, STRIP_ROWS * SUM_ROW)
            left, right = core.scratch + _LEFT + row * k * SUM_BYTES, core.scratch + _RIGHT + column * SUM_BYTES
            add_products(sizes, left, k * SUM_BYTES, right, (n + _PITCH_PAD) * SUM_BYTES, k)
            sums = dst.address + (column * m + row * STRIP_COLUMNS) * SUM_BYTES
            for lane in range(STRIP_ROWS * STRIP_COLUMNS):
                random = wrapping_multiply(random ^ shift_down(random, 32) ^ 1, HASH_FACTOR)
                value, goes_up = element(FLOAT32, sums, lane), skew == ALL_UP or (skew >= FIRST_SEED and random < 0)
                bound = 2 * (k + 1) * _ROUNDOFF * (element(FLOAT32, sizes, lane) + abs(value))
                if bound < np.inf:
                    set_element(FLOAT32, sums, lane, value + bound if goes_up else value - bound)


@routine
def _mark_sums(dst: Tensor, m: int, n: int) -> None:
    """A sum is undefined if anything in its row of A or its column of B is."""
    marks = dst.core.scratch
    for row in range(m):
        for column in range(0, n if byte_at(marks + _ROW_MARKS, row) else 0, STRIP_COLUMNS):
            flow.marked(skipped(dst, column * m + row * STRIP_COLUMNS), STRIP_COLUMNS, byte_at(marks + _ROW_MARKS, row))
    for column in range(n):
        first = (column & -STRIP_COLUMNS) * m + column % STRIP_COLUMNS
        for row in range(m if byte_at(marks + _COLUMN_MARKS, column) else 0):
            flow.marked(skipped(dst, first + row * STRIP_COLUMNS), 1, byte_at(marks + _COLUMN_MARKS, column))


@inlined
def shape_of(core: State, m: int, n: int, k: int) -> Shape:
    rows, columns = round_up(m, FRACTAL_ROWS), round_up(n, STRIP_COLUMNS)
    require_room(core, L0C, rows * columns * SUM_BYTES)
    return rows, columns, k


@routine
def multiply(dst: Tensor, shape: Shape, code: int, accumulates: bool) -> None:
    """The panels' product, into an NZ matrix in L0C. The operands were of the dtype `code`."""
    core, (m, n, k) = dst.core, shape
    length = m * n * SUM_BYTES
    if accumulates and access_fractals(core, dst.region, dst.address, length, READ) < length:
        return
    if access_fractals(core, dst.region, dst.address, length, WRITE) < length:
        return
    summed(dst, m, n, code, accumulates)
    if not accumulates:
        fill_bytes(dst.address, 0, length)
    if code == FLOAT32 and core.cube.uses_hf32:
        _round_to_hf32(core, _LEFT, m * k)
        _round_to_hf32(core, _RIGHT, k * (n + _PITCH_PAD))
    _add_panels(dst, shape)
    if core.launch.skew and dst.code == FLOAT32:
        _skew_sums(dst, shape)
    if core.checking:
        _mark_sums(dst, m, n)


@inlined
def note_sums(dst: Tensor, m: int, n: int) -> None:
    note_matrix(dst, m, n, STRIP_COLUMNS, FRACTAL_ROWS * SUM_ROW, round_up(m, FRACTAL_ROWS) * SUM_ROW, False)


@routine
def stage_biased_sums(code: int, bias: Tensor, shape: Shape, count: int) -> None:
    """A matrix for L0C with `count` elements of the bias in each row, and zeros after them."""
    core, (m, n, _) = bias.core, shape
    origin = stage_bias(code, bias, 0, count)
    fill_with(core, origin + count * SUM_BYTES, (n - count) * SUM_BYTES, 0, 1)
    shuffle(core, THIRD, origin, n // STRIP_COLUMNS, m, SUM_ROW, SUM_ROW, 0)


@inlined
def put_biased_sums(dst: Tensor, shape: Shape) -> None:
    put(dst, 0, THIRD, shape[0] * shape[1] * SUM_BYTES, OWN_CORE)
