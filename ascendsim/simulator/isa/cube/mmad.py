"""Mmad: the product of the fractals in L0A and L0B, added up in L0C."""

from ....chips import ASCEND_910B, ASCEND_950
from ...access import flow, signals
from ...checks.legality import require, require_code, rule
from ...jit.routine import routine
from ...state.cores import State
from ...state.handles import Tensor, staged
from ...target.dtypes import FLOAT32, INT8
from ...target.memories import BIAS_TABLE, BLOCK, FRACTAL, FRACTAL_ROWS, L0A, L0B, L0C
from ...target.pipes import M, S
from ..parameters import NO_PARAMS, Params, fields_of, no_fields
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
    Shape,
    clear_panels,
    fill_panel,
    multiply,
    note_sums,
    put_biased_sums,
    require_product,
    require_scaled_product,
    shape_of,
    stage_biased_sums,
)
from .side_buffers import PAIR, PAIRED_K, require_beside, scale_panel, spread_sparse_panel
from .staging import FIRST, ceil_div, fetch, round_up
from .unit_flags import NO_UNIT_FLAG

_SELF_ORDERING_FRACTALS = 10  # the chip finishes an Mmad with this many before the next one reads its sums
_RANGES = {"m": EXTENT, "n": EXTENT, "k": EXTENT, "forms": (FORMAT, FORMAT)}

NOT_WHOLE_PAIRS = rule(f"takes a k that is a multiple of {PAIRED_K}, not {{k}}")


@routine
def _take_fractals(
    src: Tensor, form: int, into: int, shape: Shape, lines: int, k: int, down: int, across: int, is_right: bool
) -> int:
    """Fill a panel from fractals of 16 lines each, which lie `down` and `across` apart. Returns the bytes staged."""
    core, width = src.core, 8 * BLOCK // element_bits(src, form)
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
def _take_operands(
    a: Tensor, b: Tensor, forms: Params, m: int, n: int, k: int, b_k: int, aligns_k: int, is_vector: bool
) -> int:
    """Fill both panels. Returns the bytes staged."""
    core, shape, (a_form, b_form) = a.core, shape_of(a.core, m, n, k), fields_of(forms)[:2]
    bits = element_bits(a, a_form)
    clear_panels(core, shape, is_vector)
    if is_vector:
        length = ceil_div(k * bits, 8)
        fetch(FIRST, a, 0, length)
        fill_panel(staged(core, FIRST, a.code), a_form, 1, k, 0, shape, False, 0, 0, True)
    elif core.architecture == ASCEND_950:
        length = _take_fractals(a, a_form, FIRST, shape, m, k, 1, ceil_div(m, FRACTAL_ROWS), False)
    else:
        depth = round_up(k, FRACTAL_ROWS) if aligns_k and a.code == FLOAT32 else k
        length = _take_fractals(a, a_form, FIRST, shape, m, k, ceil_div(depth * bits, 8 * BLOCK), 1, False)
    return length + _take_fractals(b, b_form, FIRST + length, shape, n, b_k, 1, ceil_div(n, FRACTAL_ROWS), True)


@routine
def _finish(dst: Tensor, code: int, m: int, n: int, k: int, accumulates: bool, is_vector: bool, unit_flag: int) -> None:
    """Multiply the panels, whose operands were of the dtype `code`."""
    core, shape = dst.core, shape_of(dst.core, m, n, k)
    size = shape[0] * shape[1] * SUM_BYTES
    multiply(dst, shape, code, accumulates)
    note_sums(dst, m, n)
    fits = dst.region.floor <= dst.address <= dst.region.ceiling - size
    for strip in range(shape[1] // FRACTAL_ROWS if is_vector and fits else 0):
        start = dst.address + strip * FRACTAL_ROWS * SUM_ROW
        flow.left_undefined(core, dst.region, start + SUM_ROW, start + FRACTAL_ROWS * SUM_ROW)
    unit_flags.hand_over(dst, size, M, unit_flag)
    if size >= _SELF_ORDERING_FRACTALS * FRACTAL_ROWS * SUM_ROW:
        signals.wait_inside(core, M, M)


@routine
def _begin(dst: Tensor, a: Tensor, b: Tensor, unit_flag: int) -> None:
    require_in(dst, 1 << L0C)
    require_boundary(dst, FRACTAL_ROWS * SUM_ROW)
    require_in(a, 1 << L0A)
    require_in(b, 1 << L0B)
    unit_flags.take_over(dst, M, unit_flag)


@routine
def _start_from_bias(dst: Tensor, bias: Tensor, m: int, n: int, k: int) -> None:
    require_in(bias, 1 << BIAS_TABLE)
    require_code(bias, dst.code)
    if m and n and k:
        stage_biased_sums(dst.code, bias, shape_of(dst.core, m, n, k), n)
        put_biased_sums(dst, shape_of(dst.core, m, n, k))


@routine
def _mmad(
    dst: Tensor,
    a: Tensor,
    b: Tensor,
    m: int,
    n: int,
    k: int,
    accumulates: bool,
    unit_flag: int,
    aligns_k: int,
    gemv: int,
    forms: Params,
) -> None:
    require_product(dst, a, fields_of(forms)[0], b, fields_of(forms)[1])
    if m and n and k:
        is_vector = m == 1 and (gemv != 0 or dst.core.architecture != ASCEND_950)
        _take_operands(a, b, forms, m, n, k, k, aligns_k, is_vector)
        _finish(dst, a.code, m, n, k, accumulates, is_vector, unit_flag)


@routine
def _mmad_mx(
    dst: Tensor,
    a: Tensor,
    a_scales: Tensor,
    b: Tensor,
    b_scales: Tensor,
    m: int,
    n: int,
    k: int,
    accumulates: bool,
    unit_flag: int,
    gemv: int,
    forms: Params,
) -> None:
    require_scaled_product(dst, fields_of(forms)[0], fields_of(forms)[1])
    require(dst.core, k % PAIRED_K == 0, NOT_WHOLE_PAIRS(k))
    require_beside(a_scales, a)
    require_beside(b_scales, b)
    if m and n and k:
        shape, is_vector, steps = (
            shape_of(dst.core, m, n, k),
            m == 1 and gemv != 0,
            (k // PAIRED_K * BLOCK, PAIR, BLOCK),
        )
        length = _take_operands(a, b, forms, m, n, k, k, False, is_vector)
        length += scale_panel(a_scales, (0, PAIR, PAIR) if is_vector else steps, FIRST + length, shape, m, False)
        scale_panel(b_scales, steps, FIRST + length, shape, n, True)
        _finish(dst, a.code, m, n, k, accumulates, is_vector, unit_flag)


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
    _begin(dst, a, b, unit_flag)
    _mmad(dst, a, b, m, n, k, accumulates != 0, unit_flag, aligns_k, gemv, forms)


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
    _begin(dst, a, b, unit_flag)
    _start_from_bias(dst, bias, m, n, k)
    _mmad(dst, a, b, m, n, k, True, unit_flag, aligns_k, gemv, forms)


@instruction(ascend_c="MmadMx", pipe=M, only_on=ASCEND_950, ranges=_RANGES)
def mmad_mx(
    core: State,
    dst: Tensor,
    a: Tensor,
    a_scales: Tensor,
    b: Tensor,
    b_scales: Tensor,
    m: int,
    n: int,
    k: int,
    forms: Params,
    accumulates: int = False,
    unit_flag: int = NO_UNIT_FLAG,
    gemv: int = True,
) -> None:
    """As `mmad`, with each 32 elements along k multiplied by their scale, from the operand's side buffer."""
    _begin(dst, a, b, unit_flag)
    _mmad_mx(dst, a, a_scales, b, b_scales, m, n, k, accumulates != 0, unit_flag, gemv, forms)


@instruction(ascend_c="MmadMx", pipe=M, only_on=ASCEND_950, ranges=_RANGES)
def mmad_mx_with_bias(
    core: State,
    dst: Tensor,
    a: Tensor,
    a_scales: Tensor,
    b: Tensor,
    b_scales: Tensor,
    bias: Tensor,
    m: int,
    n: int,
    k: int,
    forms: Params,
    unit_flag: int = NO_UNIT_FLAG,
    gemv: int = True,
) -> None:
    """As `mmad_mx`, with every row of sums starting from `bias`."""
    _begin(dst, a, b, unit_flag)
    _start_from_bias(dst, bias, m, n, k)
    _mmad_mx(dst, a, a_scales, b, b_scales, m, n, k, True, unit_flag, gemv, forms)


@instruction(ascend_c="MmadWithSparse", pipe=M, only_on=ASCEND_910B, ranges={"m": EXTENT, "n": EXTENT, "k": EXTENT})
def mmad_sparse(
    core: State,
    dst: Tensor,
    a: Tensor,
    b: Tensor,
    indices: Tensor,
    m: int,
    n: int,
    k: int,
    accumulates: int = False,
    unit_flag: int = NO_UNIT_FLAG,
) -> None:
    """As `mmad` of int8, where `b` holds two of each four elements along k, and its side buffer says which."""
    _begin(dst, a, b, unit_flag)
    require_code(a, INT8)
    require_product(dst, a, AS_TYPED, b, AS_TYPED)
    require_beside(indices, b)
    if m and n and k:
        length = _take_operands(a, b, no_fields(), m, n, k, ceil_div(k, 2), False, False)
        spread_sparse_panel(indices, round_up(n, FRACTAL_ROWS), FIRST + length, shape_of(core, m, n, k), n)
        _finish(dst, a.code, m, n, k, accumulates != 0, False, unit_flag)


@instruction(ascend_c="SetHF32Mode", pipe=S)
def set_hf32(core: State, is_on: int) -> None:
    """Make Mmad round float32 operands to HF32 first, which has 11 bits after the point on a 910B and 10 on a 950."""
    core.cube.uses_hf32 = is_on != 0


@instruction(ascend_c="SetHF32TransMode", pipe=S)
def set_hf32_ties(core: State, to_zero: int) -> None:
    """Make that rounding take a tie towards zero, or to even."""
    core.cube.hf32_ties_to_zero = to_zero != 0
