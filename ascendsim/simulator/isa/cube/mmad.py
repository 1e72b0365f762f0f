"""Mmad: the product of the fractals in L0A and L0B, added up in L0C."""

from ....chips import ASCEND_950
from ...access import flow, signals
from ...checks.legality import require_code
from ...jit.routine import routine
from ...state.cores import State
from ...state.handles import Tensor, staged
from ...target.dtypes import FLOAT32
from ...target.memories import BIAS_TABLE, BLOCK, FRACTAL, FRACTAL_ROWS, L0A, L0B, L0C
from ...target.pipes import M, S
from ..parameters import NO_PARAMS, Params, fields_of
from ..registry import instruction
from . import unit_flags
from .operands import (
    AS_TYPED,
    EXTENT,
    FORMAT,
    SUM_BYTES,
    SUM_ROW,
    element_bits,
    note_matrix,
    require_boundary,
    require_in,
    require_room,
)
from .products import (
    clear_panels,
    fill_panel,
    multiply,
    note_sums,
    put_biased_sums,
    require_product,
    shape_of,
    stage_biased_sums,
)
from .staging import FIRST, ceil_div, fetch, round_up
from .unit_flags import NO_UNIT_FLAG

_SELF_ORDERING_FRACTALS = 10  # the chip finishes an Mmad with this many before the next one reads its sums
_RANGES = {"m": EXTENT, "n": EXTENT, "k": EXTENT, "forms": (FORMAT, FORMAT)}


@routine
def _take_fractals(
    src: Tensor, form: int, into: int, shape: tuple[int, int, int], lines: int, down: int, across: int, is_right: bool
) -> int:
    """Fill a panel from fractals of 16 lines each, which lie `down` and `across` apart. Returns the bytes staged."""
    core, k, width = src.core, shape[2], 8 * BLOCK // element_bits(src, form)
    rows, strips = ceil_div(lines, FRACTAL_ROWS), ceil_div(k, width)
    length = ((rows - 1) * down + (strips - 1) * across + 1) * FRACTAL
    require_room(core, src.region.memory, length)
    fetch(into, src, 0, length)
    for strip in range(strips):
        for row in range(rows):
            fractal = staged(core, into + (row * down + strip * across) * FRACTAL, src.code)
            columns, line = min(width, k - strip * width), row * FRACTAL_ROWS
            fill_panel(fractal, form, FRACTAL_ROWS, columns, BLOCK, shape, is_right, line, strip * width, True)
    if form == AS_TYPED:
        note_matrix(src, lines, k, width, down * FRACTAL, across * FRACTAL, is_right)
    return length


@routine
def _mmad(
    dst: Tensor,
    a: Tensor,
    b: Tensor,
    m: int,
    n: int,
    k: int,
    accumulates: bool,
    aligns_k: int,
    gemv: int,
    forms: Params,
) -> None:
    core, shape, (a_form, b_form) = dst.core, shape_of(dst.core, m, n, k), fields_of(forms)[:2]
    bits, is_vector = element_bits(a, a_form), m == 1 and (gemv != 0 or core.architecture != ASCEND_950)
    clear_panels(core, shape, is_vector)
    if is_vector:
        length = ceil_div(k * bits, 8)
        fetch(FIRST, a, 0, length)
        fill_panel(staged(core, FIRST, a.code), a_form, 1, k, 0, shape, False, 0, 0, True)
    elif core.architecture == ASCEND_950:
        length = _take_fractals(a, a_form, FIRST, shape, m, 1, ceil_div(m, FRACTAL_ROWS), False)
    else:
        depth = round_up(k, FRACTAL_ROWS) if aligns_k and a.code == FLOAT32 else k
        length = _take_fractals(a, a_form, FIRST, shape, m, ceil_div(depth * bits, 8 * BLOCK), 1, False)
    length += _take_fractals(b, b_form, FIRST + length, shape, n, 1, ceil_div(n, FRACTAL_ROWS), True)
    multiply(dst, shape, a.code, length, accumulates)
    note_sums(dst, m, n)
    fits = dst.region.floor <= dst.address <= dst.region.ceiling - shape[0] * shape[1] * SUM_BYTES
    for strip in range(shape[1] // FRACTAL_ROWS if is_vector and fits else 0):
        start = dst.address + strip * FRACTAL_ROWS * SUM_ROW
        flow.left_undefined(core, dst.region, start + SUM_ROW, start + FRACTAL_ROWS * SUM_ROW)


@routine
def _begin(dst: Tensor, a: Tensor, b: Tensor, unit_flag: int, forms: Params) -> None:
    require_in(dst, 1 << L0C)
    require_boundary(dst, FRACTAL_ROWS * SUM_ROW)
    require_in(a, 1 << L0A)
    require_in(b, 1 << L0B)
    require_product(dst, a, fields_of(forms)[0], b, fields_of(forms)[1])
    unit_flags.before_filling(dst.core, unit_flag)


@routine
def _end(dst: Tensor, m: int, n: int, unit_flag: int) -> None:
    unit_flags.after_filling(dst, round_up(m, FRACTAL_ROWS) * round_up(n, FRACTAL_ROWS) * SUM_BYTES, unit_flag)
    if ceil_div(m, FRACTAL_ROWS) * ceil_div(n, FRACTAL_ROWS) >= _SELF_ORDERING_FRACTALS:
        signals.wait_inside(dst.core, M, M)


@instruction(ascend_c="Mmad", pipe=M, ranges=_RANGES)
def mmad(
    core: State,
    dst: Tensor,
    a: Tensor,
    b: Tensor,
    m: int,
    n: int,
    k: int,
    accumulates: int = False,
    unit_flag: int = NO_UNIT_FLAG,
    aligns_k: int = False,
    gemv: int = True,
    forms: Params = NO_PARAMS,
) -> None:
    """dst = a @ b, or dst += a @ b. `a` is m by k in L0A, as ZZ on a 910B and NZ on a 950; `b` is k by n in L0B, as ZN.

    With m = 1, `a` is a plain row, unless a 950 is given `gemv=False`. `aligns_k` pads a float32 k to 16, not to 8.
    """
    _begin(dst, a, b, unit_flag, forms)
    if m and n and k:
        _mmad(dst, a, b, m, n, k, accumulates != 0, aligns_k, gemv, forms)
        _end(dst, m, n, unit_flag)


@instruction(ascend_c="Mmad", pipe=M, ranges=_RANGES)
def mmad_with_bias(
    core: State,
    dst: Tensor,
    a: Tensor,
    b: Tensor,
    bias: Tensor,
    m: int,
    n: int,
    k: int,
    unit_flag: int = NO_UNIT_FLAG,
    aligns_k: int = False,
    gemv: int = True,
    forms: Params = NO_PARAMS,
) -> None:
    """As `mmad`, with every row of sums starting from the n elements of `bias`, in the bias table."""
    _begin(dst, a, b, unit_flag, forms)
    require_in(bias, 1 << BIAS_TABLE)
    require_code(bias, dst.code)
    if m and n and k:
        stage_biased_sums(dst.code, bias, shape_of(core, m, n, k), n)
        put_biased_sums(dst, shape_of(core, m, n, k))
        _mmad(dst, a, b, m, n, k, True, aligns_k, gemv, forms)
        _end(dst, m, n, unit_flag)


@instruction(ascend_c="SetHF32Mode", pipe=S)
def set_hf32(core: State, is_on: int) -> None:
    """Make Mmad round float32 operands to HF32 first, which has 11 bits after the point on a 910B and 10 on a 950."""
    core.cube.uses_hf32 = is_on != 0


@instruction(ascend_c="SetHF32TransMode", pipe=S)
def set_hf32_ties(core: State, to_zero: int) -> None:
    """Make that rounding take a tie towards zero, or to even."""
    core.cube.hf32_ties_to_zero = to_zero != 0
