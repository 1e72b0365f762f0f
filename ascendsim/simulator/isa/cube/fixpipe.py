"""Fixpipe: sums leave L0C, and are converted and laid out on the way."""

from typing import Any

import numpy as np

from ....chips import ARCHITECTURES, ASCEND_950
from ....findings import Kind
from ...access import flow
from ...access.uses import decides
from ...checks.legality import require, require_code, rule
from ...checks.problems import problem
from ...jit.elements import element, set_element, size_of
from ...jit.memory import word_at
from ...jit.routine import routine
from ...state.cores import State
from ...state.handles import Tensor, make_tensor, skipped, staged
from ...state.loops import TENSORS, loop_of
from ...target import narrow_formats
from ...target.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT32, NUMPY_DTYPES, UINT8, UINT32, UINT64
from ...target.memories import BLOCK, FIXPIPE_BUFFER, FRACTAL, GM, L0C, L1, UB
from ...target.pipes import FIX, S
from ..loops import compute, operation, typed_operation
from ..parameters import Bits
from ..register.narrow_casts import SATURATING, register_narrow
from ..registry import instruction
from ..rules import Range
from ..vector.casts import CAST_RINT, CAST_ROUND, CONVERT
from . import unit_flags
from .copies import ONLY_ON_950, vector_peer
from .operands import (
    AS_TYPED,
    EXTENT,
    FLOAT8_E4M3,
    FORMAT,
    HIFLOAT8,
    SHORT_FIELD,
    SUM_BYTES,
    SUM_ROW,
    WORD_FIELD,
    note_matrix,
    require_in,
    require_room,
)
from .staging import AREA, FIRST, FOURTH, OWN_CORE, SECOND, THIRD, ceil_div, fetch, put, shuffle
from .unit_flags import NO_UNIT_FLAG

ROW_MAJOR, FRACTAL_NZ, COLUMN_MAJOR, SPLIT_NZ = range(4)
NOT_SCALED, ONE_SCALE, COLUMN_SCALES = range(3)
LAYOUT, SCALING = Range(ROW_MAJOR, SPLIT_NZ, "layout"), Range(NOT_SCALED, COLUMN_SCALES, "scaling")

_STRIP = SUM_ROW // SUM_BYTES  # columns
_SCALE_BYTES = 8
_WORDS = FOURTH + AREA // 2  # where the columns' scale words are staged
# The fields of a scale word: a float32 of which only 19 bits count, a right shift, an offset and the result's sign.
_FACTOR_MASK, _SHIFTS_BIT, _OFFSET_BIT, _OFFSET_WIDTH, _IS_SIGNED_BIT = 0xFFFFE000, 36, 37, 9, 46
_OFFSET_LIMIT = 1 << _OFFSET_WIDTH - 1
_FLOAT16_MAX = float(np.finfo(np.float16).max)

NO_SUCH_CONVERSION = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, source, target, is_scaled: (
        f"{event.instruction} cannot turn {NUMPY_DTYPES[source]} into {NUMPY_DTYPES[target]} "
        f"{'with' if is_scaled else 'without'} a scale on the {ARCHITECTURES[event.state.architecture]}"
    ),
)
NO_SCALES = rule("is to scale each column, but no tensor of scales has been set")
SHIFT_NOT_MODELLED = rule("was given a scale word with bit 36 set; ascendsim does not model its right shift")
NO_SUCH_FORM = rule("makes no narrow format but float8 E4M3 and hifloat8, on a 950, from float32 sums with a scale")
BAD_SPLIT = rule("splits channels only of float32, on its way to global memory")


def _requantisation(target: int, source: int) -> Any:
    low, high = int(np.iinfo(NUMPY_DTYPES[target]).min), int(np.iinfo(NUMPY_DTYPES[target]).max)
    return lambda a, b, old: min(
        max(np.int64(np.rint(min(max(a if a == a else 0.0, -_OFFSET_LIMIT), _OFFSET_LIMIT - 1)) + b), low), high
    )


_RELU = operation(lambda a, b, old: 0 if a < 0 else a, "relu")
_SCALE = operation(lambda a, b, old: a * b, "scale")
_SATURATE = operation(lambda a, b, old: min(max(a, -_FLOAT16_MAX), _FLOAT16_MAX), "saturate")
_REQUANTISE = typed_operation(_requantisation, "requantise")


@routine
def require_conversion(dst: Tensor, src: Tensor, scaling: int, form: int) -> None:
    core, source, target = dst.core, src.code, dst.code
    is_narrow_float, is_950 = target == FLOAT16 or target == BFLOAT16, core.architecture == ASCEND_950
    if scaling == NOT_SCALED:
        is_legal = target == source or (source == FLOAT32 and is_narrow_float)
    else:
        is_legal = size_of(target) == 1 or (source == INT32 and target == FLOAT16)
        is_legal |= is_950 and (is_narrow_float or (source == FLOAT32 and target == FLOAT32))
    can_narrow = is_950 and source == FLOAT32 and target == UINT8 and scaling != NOT_SCALED
    require(core, form == AS_TYPED or (can_narrow and (form == FLOAT8_E4M3 or form == HIFLOAT8)), NO_SUCH_FORM())
    is_legal &= source == FLOAT32 or source == INT32
    require(core, is_legal, NO_SUCH_CONVERSION(source, target, scaling != NOT_SCALED))


@routine
def _stage_scale_words(core: State, columns: int, n: int, scaling: int, scale: int, first: int) -> None:
    cube, words = core.cube, core.scratch + _WORDS
    if scaling == COLUMN_SCALES:
        require(core, cube.scales.address != 0, NO_SCALES())
        scales = make_tensor((core, cube.scales, cube.scales_address, UINT64, 0, 0))
        fetch(_WORDS, scales, first * _SCALE_BYTES, n * _SCALE_BYTES)
        words_used = skipped(scales, first)
        if cube.scales.floor <= words_used.address <= cube.scales.ceiling - n * _SCALE_BYTES:
            decides(words_used, n)
    for column in range(n if scaling == COLUMN_SCALES else 0, columns):
        set_element(UINT64, words, column, scale if scaling == ONE_SCALE else 0)


@routine
def _spread(core: State, m: int, strips: int, takes_offsets: bool) -> Tensor:
    """A field of each column's scale word, for each of its sums."""
    flow.filled(staged(core, THIRD, FLOAT32), strips * m * _STRIP)
    for column in range(strips * _STRIP):
        word = word_at(core.scratch + _WORDS, column)
        require(core, not word >> _SHIFTS_BIT & 1, SHIFT_NOT_MODELLED())
        first = core.scratch + THIRD + (column // _STRIP * m * _STRIP + column % _STRIP) * SUM_BYTES
        set_element(UINT32, first, 0, word & _FACTOR_MASK)
        if takes_offsets:
            set_element(
                FLOAT32, first, 0, ((word >> _OFFSET_BIT) % (2 * _OFFSET_LIMIT) ^ _OFFSET_LIMIT) - _OFFSET_LIMIT
            )
        for row in range(1, m):
            set_element(UINT32, first, row * _STRIP, element(UINT32, first, 0))
    return staged(core, THIRD, FLOAT32)


@routine
def stage_sums(
    code: int,
    form: int,
    src: Tensor,
    m: int,
    n: int,
    stride: int,
    row_step: int,
    relu: int,
    scaling: int,
    scale: int,
    first: int,
) -> None:
    """Leave them in the fourth area as `code`, row by row, in whole strips. `first` is the first column's scale."""
    core, strips, size = src.core, ceil_div(n, _STRIP), size_of(code)
    require_room(core, L0C, strips * m * SUM_ROW)
    run, count = m if row_step == 1 else 1, strips * m * _STRIP
    for strip in range(strips):
        for row in range(0, m, run):
            fetch(FIRST + (strip * m + row) * SUM_ROW, src, (strip * stride + row * row_step) * SUM_ROW, run * SUM_ROW)
    values, result = staged(core, FIRST, src.code), staged(core, SECOND, code)
    if relu:
        compute(loop_of(_RELU, src.code, src.code, TENSORS), values, values, values, count)
    if scaling != NOT_SCALED:
        _stage_scale_words(core, strips * _STRIP, n, scaling, scale, first)
        sums, values = values, staged(core, FIRST + AREA // 2, FLOAT32)
        if src.code == INT32:
            compute(loop_of(CONVERT + CAST_RINT, FLOAT32, INT32, TENSORS), values, sums, sums, count)
            sums = values
        compute(loop_of(_SCALE, FLOAT32, FLOAT32, TENSORS), values, sums, _spread(core, m, strips, False), count)
    if form != AS_TYPED:
        which, mode = (narrow_formats.HIFLOAT8, CAST_ROUND) if form == HIFLOAT8 else (narrow_formats.E4M3, CAST_RINT)
        flow.computed(loop_of(CONVERT + mode, code, FLOAT32, TENSORS), result, values, values, count)
        register_narrow(core, which, FLOAT32, mode, SATURATING, result.address, values.address, count)
    elif size == 1:
        signed = INT8 if word_at(core.scratch + _WORDS, 0) >> _IS_SIGNED_BIT & 1 else UINT8
        offsets = _spread(core, m, strips, True)
        compute(loop_of(_REQUANTISE, signed, FLOAT32, TENSORS), staged(core, SECOND, signed), values, offsets, count)
    elif size < SUM_BYTES:
        conversion = _SATURATE if scaling != NOT_SCALED and code == FLOAT16 else CONVERT + CAST_RINT
        compute(loop_of(conversion, code, FLOAT32, TENSORS), result, values, values, count)
    else:
        result = values
    shuffle(core, FOURTH, result.address - core.scratch, m, strips, _STRIP * size, _STRIP * size, m * _STRIP * size)


@routine
def put_sums(dst: Tensor, m: int, n: int, stride: int, layout: int, peer: int) -> None:
    """What `stage_sums` has left."""
    core, size = dst.core, size_of(dst.code)
    pitch = ceil_div(n, _STRIP) * _STRIP * size
    if layout == ROW_MAJOR:
        run = m if stride == n and pitch == n * size else 1
        for row in range(0, m, run):
            put(dst, row * stride * size, FOURTH + row * pitch, run * n * size, peer)
        return
    width = size if layout == COLUMN_MAJOR else BLOCK if layout == SPLIT_NZ else max(BLOCK, _STRIP * size)
    for strip in range(ceil_div(n * size, width)):
        piece = min(width, pitch - strip * width)
        shuffle(core, FIRST, FOURTH + strip * width, 1, m, piece, 0, pitch)
        put(dst, strip * stride * size, FIRST, m * piece, peer)
    if layout == FRACTAL_NZ and dst.region.memory == L1:
        note_matrix(dst, m, n, width // size, FRACTAL * width // BLOCK, stride * size, False)


@instruction(
    ascend_c="Fixpipe",
    pipe=FIX,
    ranges={
        "m": SHORT_FIELD,
        "n": EXTENT,
        "src_rows": SHORT_FIELD,
        "dst_stride": WORD_FIELD,
        "layout": LAYOUT,
        "scaling": SCALING,
        "row_step": SHORT_FIELD,
        "form": FORMAT,
    },
)
def fixpipe(
    core: State,
    dst: Tensor,
    src: Tensor,
    m: int,
    n: int,
    src_rows: int,
    dst_stride: int,
    layout: int = ROW_MAJOR,
    relu: int = False,
    scaling: int = NOT_SCALED,
    scale: Bits = 0,  # type: ignore[assignment]
    unit_flag: int = NO_UNIT_FLAG,
    sub_block: int = 0,
    row_step: int = 1,
    form: int = AS_TYPED,
) -> None:
    """Copy m by n sums from L0C, whose strips start `src_rows` rows apart, converting them to the dtype of `dst`.

    `dst_stride` is the elements from one row to the next, or one column or strip, as `layout` has it. On a 950, `dst`
    may be in the UB of vector core `sub_block`, and may hold a `form` of 8 bits.
    """
    require_in(src, 1 << L0C)
    require_in(dst, 1 << GM | 1 << L1 | 1 << UB)
    require_conversion(dst, src, scaling, form)
    require(core, layout != COLUMN_MAJOR or core.architecture == ASCEND_950, ONLY_ON_950())
    require(core, layout != SPLIT_NZ or (dst.code == FLOAT32 and dst.region.memory == GM), BAD_SPLIT())
    peer = vector_peer(core, sub_block) if dst.region.memory == UB else OWN_CORE
    if m and n:
        unit_flags.take_over(src, FIX, unit_flag)
        stage_sums(dst.code, form, src, m, n, src_rows, row_step, relu, scaling, scale, 0)
        put_sums(dst, m, n, dst_stride, layout, peer)
        unit_flags.hand_over(src, m * SUM_ROW, FIX, unit_flag)


@instruction(ascend_c="SetFixPipeConfig", pipe=S)
def set_fixpipe_scales(core: State, scales: Tensor) -> None:
    """Name the uint64 scale words, one for each column, that COLUMN_SCALES uses. They are read when they are used."""
    require_in(scales, 1 << FIXPIPE_BUFFER | 1 << L1 | 1 << GM)
    require_code(scales, UINT64)
    core.cube.scales, core.cube.scales_address = scales.region, scales.address
