"""The steps of the Matmul library, by its contract: a tile of sums is made in L0C, and then stored.

Operands are read where the kernel keeps them, and the library's own staging in L1 and L0 is left out. A vector core
that is the library's client has its cube core do this work. Here the client runs it itself, on the cube's pipes and
in its own image of L0C, after all that it has given MTE3, as the message to the cube core would be.
"""

from ....chips import ASCEND_910B, ASCEND_950
from ...access import signals
from ...checks.legality import require, require_code, rule
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, skipped, staged
from ...target.dtypes import INT8, UINT8
from ...target.memories import BLOCK, FRACTAL_ROWS, GM, L0C, L1, UB
from ...target.pipes import FIX, MTE1, MTE2, MTE3, M, S
from ..parameters import Bits, Params, fields_of
from ..registry import instruction
from ..rules import Range
from .fixpipe import LAYOUT, NOT_SCALED, ROW_MAJOR, SCALING, put_sums, require_conversion, stage_sums
from .operands import AS_TYPED, FORMAT, WORD_FIELD, element_bits, require_in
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
from .side_buffers import INDEX_ROW, PAIRED_K, scale_panel, spread_sparse_panel
from .staging import FIRST, OWN_CORE, ceil_div, fetch, round_up

_ANYWHERE = 1 << GM | 1 << L1 | 1 << UB
_SIDE = Range(1, 2048)
_STEP_ELEMENTS, _DEEPEST_STEP = 1 << 15, 256  # of one operand, and of k, that are unpacked at a time
_SOURCE = (
    Range(0, WORD_FIELD.high, "first_line"),
    Range(0, WORD_FIELD.high, "first_k"),
    Range(0, WORD_FIELD.high, "pitch"),
    Range(0, 1, "has_k_across"),
    Range(0, 1, "is_nz"),
    FORMAT,
)
_PRODUCT = {"m": _SIDE, "n": _SIDE, "k": Range(1, WORD_FIELD.high), "a_source": _SOURCE, "b_source": _SOURCE}
_STEPS = tuple(Range(0, WORD_FIELD.high, name) for name in ("fractal_step", "line_step", "pair_step"))

NO_CUBE = rule("needs a cube core, or a vector core of a mixed kernel that has become a client of its cube core")
WITHIN_A_BYTE = rule("was given a tile that starts within a byte, or within a fractal's 32 bytes of columns")


@instruction(ascend_c="REGIST_MATMUL_OBJ", pipe=S, counted=False)
def become_matmul_client(core: State) -> None:
    """Let a vector core of a mixed kernel use the tile instructions, and fill L1 for them."""
    require(core, core.launch.cubes != 0, NO_CUBE())
    core.absent_memories &= ~(1 << L1)


@routine
def _turn_to(core: State, pipe: int, after: int) -> None:
    signals.wait_inside(core, pipe, after)
    core.pipe = pipe


@inlined
def _begin(sums: Tensor) -> None:
    core = sums.core
    require(core, core.launch.cubes != 0 and not core.absent_memories >> L1 & 1, NO_CUBE())
    require_in(sums, 1 << L0C)
    _turn_to(core, M, M)
    _turn_to(core, M, FIX)


@routine
def _turn_to_reading(src: Tensor) -> int:
    """Returns the pipe."""
    core, memory = src.core, src.region.memory
    require_in(src, _ANYWHERE)
    pipe = MTE3 if memory == UB else MTE2 if memory == GM and core.is_cube else MTE1
    _turn_to(core, pipe, S if core.is_cube else MTE3)
    return pipe


@routine
def _take(
    src: Tensor, source: Params, into: int, shape: Shape, lines: int, done: int, depth: int, is_right: bool
) -> int:
    """Fill a panel with `depth` of k, from `done` on. Returns the bytes staged."""
    first_line, first_k, pitch, has_k_across, is_nz, form = fields_of(source)
    core, bits, pipe, across = src.core, element_bits(src, form), _turn_to_reading(src), has_k_across != 0
    top, rows = (first_line, lines) if across else (first_k + done, depth)
    left, columns = (first_k + done, depth) if across else (first_line, lines)
    width = 8 * BLOCK // bits
    require(core, left % width == 0 if is_nz else (left | pitch) * bits % 8 == 0, WITHIN_A_BYTE())
    length = round_up(columns * bits, 8 * BLOCK) // 8 if is_nz else ceil_div(columns * bits, 8)
    if is_nz:
        for strip in range(length // BLOCK):
            start, first = into + strip * rows * BLOCK, strip * width
            fetch(start, src, ((left // width + strip) * pitch + top) * BLOCK, rows * BLOCK)
            count, line, k = min(width, columns - first), 0 if across else first, first if across else 0
            fill_panel(staged(core, start, src.code), form, rows, count, BLOCK, shape, is_right, line, k, across)
    else:
        for row in range(rows):
            fetch(into + row * length, src, ((top + row) * pitch + left) * bits // 8, length)
        fill_panel(staged(core, into, src.code), form, rows, columns, length, shape, is_right, 0, 0, across)
    _turn_to(core, M, pipe)
    return rows * length


@routine
def _take_both(
    a: Tensor, b: Tensor, a_source: Params, b_source: Params, shape: Shape, m: int, n: int, done: int, sparsity: int
) -> int:
    """`b` has one element for each `sparsity` along k."""
    clear_panels(a.core, shape, (m | n) % FRACTAL_ROWS != 0)
    length = _take(a, a_source, FIRST, shape, m, done, shape[2], False)
    return length + _take(b, b_source, FIRST + length, shape, n, done // sparsity, ceil_div(shape[2], sparsity), True)


@inlined
def _step_of(m: int, n: int, unit: int) -> int:
    return max(unit, min(_DEEPEST_STEP, _STEP_ELEMENTS // max(m, n) // unit * unit))


@inlined
def _add_step(sums: Tensor, shape: Shape, code: int, accumulates: bool) -> None:
    multiply(sums, shape, code, accumulates)
    _turn_to(sums.core, M, M)


@instruction(ascend_c="Iterate", pipe=S, ranges=_PRODUCT)
def multiply_tile(
    core: State,
    sums: Tensor,
    a: Tensor,
    b: Tensor,
    m: int,
    n: int,
    k: int,
    a_source: Params,
    b_source: Params,
    accumulates: int = False,
) -> None:
    """sums = a @ b, or sums += a @ b, from operands in global memory, L1 or the UB.

    A source is (first_line, first_k, pitch, has_k_across, is_nz, form). A line is a row of `a` or a column of `b`, and
    `pitch` is the elements in a stored row or, for NZ, the rows in a strip.
    """
    _begin(sums)
    require_product(sums, a, fields_of(a_source)[-1], b, fields_of(b_source)[-1])
    step = _step_of(m, n, 8 * BLOCK // element_bits(a, fields_of(a_source)[-1]))
    for done in range(0, k, step):
        shape = shape_of(core, m, n, min(step, k - done))
        _take_both(a, b, a_source, b_source, shape, m, n, done, 1)
        _add_step(sums, shape, a.code, accumulates != 0 or done > 0)
    note_sums(sums, m, n)


@routine
def _scale(scales: Tensor, source: Params, into: int, shape: Shape, lines: int, done: int, is_right: bool) -> int:
    fractal_step, line_step, pair_step = fields_of(source)[:3]
    pipe, first = _turn_to_reading(scales), skipped(scales, done // PAIRED_K * pair_step)
    length = scale_panel(first, (fractal_step, line_step, pair_step), into, shape, lines, is_right)
    _turn_to(scales.core, M, pipe)
    return length


@instruction(ascend_c="Iterate", pipe=S, only_on=ASCEND_950, ranges=_PRODUCT | {"a_steps": _STEPS, "b_steps": _STEPS})
def multiply_scaled_tile(
    core: State,
    sums: Tensor,
    a: Tensor,
    a_scales: Tensor,
    b: Tensor,
    b_scales: Tensor,
    m: int,
    n: int,
    k: int,
    a_source: Params,
    a_steps: Params,
    b_source: Params,
    b_steps: Params,
    accumulates: int = False,
) -> None:
    """As `multiply_tile`, with MX scales.

    Their steps are the bytes from a pair of them to that of 16 lines on, of the next line, and of the next k.
    """
    _begin(sums)
    require_scaled_product(sums, fields_of(a_source)[-1], fields_of(b_source)[-1])
    require_code(a_scales, UINT8)
    require_code(b_scales, UINT8)
    step = _step_of(m, n, PAIRED_K)
    for done in range(0, k, step):
        shape = shape_of(core, m, n, min(step, k - done))
        length = _take_both(a, b, a_source, b_source, shape, m, n, done, 1)
        length += _scale(a_scales, a_steps, FIRST + length, shape, m, done, False)
        _scale(b_scales, b_steps, FIRST + length, shape, n, done, True)
        _add_step(sums, shape, a.code, accumulates != 0 or done > 0)
    note_sums(sums, m, n)


@instruction(ascend_c="Iterate", pipe=S, only_on=ASCEND_910B, ranges=_PRODUCT | {"index_lines": WORD_FIELD})
def multiply_sparse_tile(
    core: State,
    sums: Tensor,
    a: Tensor,
    b: Tensor,
    indices: Tensor,
    m: int,
    n: int,
    k: int,
    a_source: Params,
    b_source: Params,
    index_lines: int,
    accumulates: int = False,
) -> None:
    """As `multiply_tile`, with a sparse `b` as for `mmad_sparse`. Its indices are NZ, with `index_lines` in a strip."""
    _begin(sums)
    require_code(a, INT8)
    require_code(indices, UINT8)
    require_product(sums, a, AS_TYPED, b, AS_TYPED)
    step = _step_of(m, n, PAIRED_K)
    for done in range(0, k, step):
        shape = shape_of(core, m, n, min(step, k - done))
        length = _take_both(a, b, a_source, b_source, shape, m, n, done, 2)
        pipe, first = _turn_to_reading(indices), skipped(indices, done // PAIRED_K * index_lines * INDEX_ROW)
        spread_sparse_panel(first, index_lines, FIRST + length, shape, n)
        _turn_to(core, M, pipe)
        _add_step(sums, shape, a.code, accumulates != 0 or done > 0)
    note_sums(sums, m, n)


@instruction(ascend_c="SetBias", pipe=S, ranges={"m": _SIDE, "n": _SIDE})
def bias_tile(core: State, sums: Tensor, bias: Tensor, m: int, n: int) -> None:
    """Start each row of a tile's sums from the n elements of `bias`."""
    _begin(sums)
    shape, pipe = shape_of(core, m, n, 0), _turn_to_reading(bias)
    stage_biased_sums(sums.code, bias, shape, n)
    _turn_to(core, M, pipe)
    put_biased_sums(sums, shape)


@instruction(
    ascend_c="GetTensorC",
    pipe=S,
    ranges={
        "m": _SIDE,
        "n": _SIDE,
        "src_rows": _SIDE,
        "dst_stride": WORD_FIELD,
        "layout": LAYOUT,
        "scaling": SCALING,
        "first_scale": WORD_FIELD,
        "form": FORMAT,
    },
)
def store_tile(
    core: State,
    dst: Tensor,
    sums: Tensor,
    m: int,
    n: int,
    src_rows: int,
    dst_stride: int,
    layout: int = ROW_MAJOR,
    scaling: int = NOT_SCALED,
    scale: Bits = 0,  # type: ignore[assignment]
    first_scale: int = 0,
    relu: int = False,
    form: int = AS_TYPED,
) -> None:
    """As `fixpipe`, for a tile. A client's own UB is written by its MTE2."""
    _begin(sums)
    require_in(dst, _ANYWHERE & ~core.absent_memories)
    require_conversion(dst, sums, scaling, form)
    _turn_to(core, FIX, M)
    stage_sums(dst.code, form, sums, m, n, src_rows, 1, relu, scaling, scale, first_scale)
    if dst.region.memory == UB:
        _turn_to(core, MTE2, FIX)
    elif not core.is_cube:
        _turn_to(core, FIX, MTE3)
    put_sums(dst, m, n, dst_stride, layout, OWN_CORE)


@instruction(ascend_c="WaitIterateAll", pipe=S)
def await_tiles(core: State) -> None:
    """Hold a client until the cube core has done all that it was asked to. On a cube core it does nothing."""
    if not core.is_cube:
        signals.wait_inside(core, S, FIX)
        signals.wait_inside(core, S, M)
