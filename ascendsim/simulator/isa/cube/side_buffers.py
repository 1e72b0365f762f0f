"""What lies beside the fractals of L0A and L0B: a 950's MX scales, and the indices of a 910B's sparse matrix.

An MX scale is a power of two for 32 elements along k. A sparse B keeps two of each four elements along k, and an index
of two bits for each.
"""

import numpy as np

from ....chips import ASCEND_910B, ASCEND_950
from ...access import flow
from ...access.products import lose_track
from ...checks.legality import require, require_code, rule
from ...jit.elements import element, set_element
from ...jit.memory import byte_at
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, make_dtype, staged
from ...target.dtypes import FLOAT32, INT8, UINT8
from ...target.memories import BLOCK, FRACTAL, FRACTAL_ROWS, L0A, L0A_SCALES, L0B, L0B_INDICES, L0B_SCALES, L1
from ...target.narrow_formats import E8M0, NARROW_FORMATS
from ...target.pipes import MTE1
from ..parameters import OMITTED, Text
from ..registry import instruction
from ..sync.buffers import placed
from .loads import move_fractals
from .operands import BYTE_FIELD, SHORT_FIELD, require_in
from .products import FACTORS, Shape, mark_line, panel_of
from .staging import FIRST, OWN_CORE, ceil_div, fetch, put, round_up

PAIR = 2  # of scales, which always lie together
PAIRED_K = 64  # elements of k that such a pair covers, and so does a fractal of indices
INDEX_ROW = 8  # bytes in a row of a fractal of indices
Steps = tuple[int, int, int]  # bytes from a pair of scales to that of 16 lines on, of the next line, and of the next k

_SCALED_K = PAIRED_K // PAIR
_BYTES_FOR_A_SCALE, _BYTES_FOR_AN_INDEX = 16, 4  # of L0, for each byte of a side buffer
_GROUP, _KEPT, _INDEX_BITS = 4, 2, 2
_SCALES = np.array(NARROW_FORMATS[E8M0].values, np.float32)

NOT_BESIDE = rule("reads the side buffer that belongs to its operand, and was given another; use side_buffer()")


@inlined
def _place_beside(operand: Tensor) -> tuple[int, int]:
    """A memory, and an offset there."""
    offset = operand.address - operand.region.floor
    if operand.core.architecture == ASCEND_950:
        return L0A_SCALES if operand.region.memory == L0A else L0B_SCALES, offset // _BYTES_FOR_A_SCALE
    return L0B_INDICES, offset // _BYTES_FOR_AN_INDEX


@instruction(counted=False)
def side_buffer(operand: Tensor, name: Text = OMITTED) -> Tensor:
    """The bytes that belong to a tensor in L0A or L0B: its MX scales on a 950, and its sparse indices on a 910B."""
    core = operand.core
    require_in(operand, 1 << L0A | 1 << L0B if core.architecture == ASCEND_950 else 1 << L0B)
    memory, offset = _place_beside(operand)
    return placed(core, offset, max(0, core.memories[memory].capacity - offset), make_dtype((UINT8,)), name, memory)


@routine
def require_beside(side: Tensor, operand: Tensor) -> None:
    memory, offset = _place_beside(operand)
    require(side.core, side.region.memory == memory and side.address - side.region.floor == offset, NOT_BESIDE())


@instruction(
    ascend_c="LoadData",
    pipe=MTE1,
    only_on=ASCEND_950,
    ranges={"rows": BYTE_FIELD, "columns": BYTE_FIELD}
    | dict.fromkeys(("src_stride", "dst_stride", "first_row", "first_column"), SHORT_FIELD),
)
def load_mx_scales(
    core: State,
    dst: Tensor,
    src: Tensor,
    rows: int,
    columns: int,
    src_stride: int,
    dst_stride: int,
    first_row: int = 0,
    first_column: int = 0,
) -> None:
    """Load a rectangle of scales from L1 into a side buffer. All count fractals of 16 lines by 2 scales."""
    require_in(dst, 1 << L0A_SCALES | 1 << L0B_SCALES)
    require_in(src, 1 << L1)
    require_code(src, UINT8)
    for row in range(rows if columns else 0):
        fetch(FIRST, src, ((first_row + row) * src_stride + first_column) * BLOCK, columns * BLOCK)
        put(dst, row * dst_stride * BLOCK, FIRST, columns * BLOCK, OWN_CORE)


@instruction(
    ascend_c="LoadDataWithSparse", pipe=MTE1, only_on=ASCEND_910B, ranges={"repeats": BYTE_FIELD, "start": SHORT_FIELD}
)
def load_sparse(
    core: State, dst: Tensor, dst_indices: Tensor, src: Tensor, indices: Tensor, repeats: int, start: int = 0
) -> None:
    """Load `repeats` fractals of a sparse B, from fractal `start` on, and 128 bytes of indices for each."""
    require_in(dst, 1 << L0B)
    require_beside(dst_indices, dst)
    require_in(src, 1 << L1)
    require_in(indices, 1 << L1)
    require_code(dst, INT8)
    require_code(src, INT8)
    if repeats:
        move_fractals(dst, 0, src, start, repeats)
        fetch(FIRST, indices, start * FRACTAL // _BYTES_FOR_AN_INDEX, repeats * FRACTAL // _BYTES_FOR_AN_INDEX)
        put(dst_indices, 0, FIRST, repeats * FRACTAL // _BYTES_FOR_AN_INDEX, OWN_CORE)


@routine
def _stage_scales(into: int, scales: Tensor, steps: Steps, lines: int, pairs: int) -> tuple[int, int]:
    """Returns the bytes, there, from a pair to that of the next line and of the next k."""
    fractal_step, line_step, pair_step = steps
    if line_step != PAIR:
        for line in range(lines):
            fetch(into + line * pairs * PAIR, scales, line * line_step, pairs * PAIR)
        return pairs * PAIR, PAIR
    for pair in range(pairs):
        for line in range(0, lines, FRACTAL_ROWS):
            offset, count = line // FRACTAL_ROWS * fractal_step + pair * pair_step, min(FRACTAL_ROWS, lines - line)
            fetch(into + (pair * lines + line) * PAIR, scales, offset, count * PAIR)
    return PAIR, lines * PAIR


@routine
def scale_panel(scales: Tensor, steps: Steps, into: int, shape: Shape, lines: int, is_right: bool) -> int:
    """Multiply a panel by its scales, which are staged at `into`. Returns their bytes."""
    core, k, pairs = scales.core, shape[2], ceil_div(shape[2], PAIRED_K)
    down, across = _stage_scales(into, scales, steps, lines, pairs)
    (panel, line_step, k_step), factors = panel_of(core, shape, is_right), core.scratch + FACTORS
    for group in range(ceil_div(k, _SCALED_K)):
        for line in range(lines):
            scale = into + line * down + group // PAIR * across + group % PAIR
            set_element(FLOAT32, factors, line, _SCALES[byte_at(core.scratch, scale)])
            mark_line(core, is_right, line, flow.influence_of(staged(core, scale, UINT8), 1))
        for depth in range(group * _SCALED_K, min(k, (group + 1) * _SCALED_K)):
            for line in range(lines):
                at = line * line_step + depth * k_step
                set_element(FLOAT32, panel, at, element(FLOAT32, panel, at) * element(FLOAT32, factors, line))
    return lines * pairs * PAIR


@routine
def spread_sparse_panel(indices: Tensor, pitch: int, into: int, shape: Shape, lines: int) -> None:
    """Move the elements of B from the first half of its panel to where their indices say.

    The indices are NZ, with `pitch` lines in a strip.
    """
    core, k, strips = indices.core, shape[2], ceil_div(shape[2], PAIRED_K)
    for strip in range(strips):
        fetch(into + strip * lines * INDEX_ROW, indices, strip * pitch * INDEX_ROW, lines * INDEX_ROW)
    lose_track(core)
    panel, _, k_step = panel_of(core, shape, True)
    for group in range(round_up(k, _GROUP) // _GROUP - 1, -1, -1):
        strip, bit = divmod(group * _KEPT * _INDEX_BITS, 8 * INDEX_ROW)
        for line in range(lines):
            byte = into + (strip * lines + line) * INDEX_ROW + bit // 8
            mark_line(core, True, line, flow.influence_of(staged(core, byte, UINT8), 1))
            both = byte_at(core.scratch, byte) >> bit % 8
            first = both % _GROUP
            second = max(first, (both >> _INDEX_BITS) % _GROUP + 1)  # it counts from the second element
            low = element(FLOAT32, panel, group * _KEPT * k_step + line)
            high = element(FLOAT32, panel, (group * _KEPT + 1) * k_step + line) if group * _GROUP + _KEPT < k else 0
            for place in range(min(_GROUP, k - group * _GROUP)):
                value = (low if place == first else 0) + (high if place == second else 0)
                set_element(FLOAT32, panel, (group * _GROUP + place) * k_step + line, value)
