"""Scaled conversions, and 4-bit integers. Those lie two to a byte of an int8 or uint8 tensor, the first one low."""

import numpy as np

from ....chips import ASCEND_950
from ...access import flow
from ...access.scalars import require_defined_value
from ...access.uses import decides
from ...checks.legality import require, require_code, require_dtype, rule
from ...jit.elements import decode, element, size_log2
from ...jit.memory import byte_at, set_byte, word_at
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, Value, moved, retyped, skipped, staged, tensor_at
from ...state.loops import TENSORS, WITH_SCALAR, loop_of
from ...state.regions import region_at
from ...target.dtypes import BFLOAT16, BYTES, FLOAT16, FLOAT32, INT8, INT16, INT32, UINT64, code_set
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.pipes import S, V
from ..loops import ADD, compute
from ..operands import fetch_lanes, put_lanes, require_operand, spoil, zero_lanes
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..rules import Dtypes, Range
from ..scalar.values import bits_as
from ..tensors import within_bounds
from .arithmetic import RECTIFY
from .casts import CAST_NONE, CAST_TRUNC, CONVERT, DEQUANTISE, HALF_ONE
from .lane_masks import end_either_form, next_run, saved_mask, start_either_form
from .repeats import BINARY_RANGES, COUNT_FORM, UNARY_RANGES, Strides, fetch_repeat, lane_at, put_repeat, strides_of

_LANES = REPEAT >> size_log2(INT16)  # of a repeat of 2-byte elements
_LANES_PER_BLOCK = _LANES // BLOCKS_PER_REPEAT
_LEAST_INT4, _GREATEST_INT4, _NIBBLE = -8, 7, 0xF
_PACKED_BLOCKS = _LANES // 2 // BLOCK
# The fields of a word of scale, offset and sign. The chip uses 10 bits of the float32 scale's fraction.
_SCALE_BITS, _OFFSET_AT, _OFFSET_BITS, _SIGNED_AT = 0xFFFFE000, 37, 9, 46
_LEAST_OFFSET = -(1 << _OFFSET_BITS - 1)

NO_SCALE = rule("needs a scale; call set_deq_scale before it")
WRONG_SIGN = rule("was given a scale whose sign mode is not that of its destination's dtype")
HALF_A_BYTE = rule("takes 4-bit integers in pairs, so it needs an even count, or a mask of whole pairs")


@instruction(ascend_c="SetDeqScale", pipe=S)
def set_deq_scale(core: State, scale: Value) -> None:
    """Set the float16 scale of add_deq_relu, and of a cast from int32 to float16."""
    require_defined_value(core, scale)
    core.settings.dequantisation.is_set, core.settings.dequantisation.bits = 1, bits_as(core, scale, FLOAT16)


@instruction(ascend_c="SetDeqScale", pipe=S)
def set_deq_scale_and_offset(core: State, scale: Value, offset: int, is_signed: int) -> None:
    """Set the float32 scale of cast_dequant, its offset of 9 bits, and whether it makes int8."""
    require_defined_value(core, scale)
    word = bits_as(core, scale, FLOAT32) | (offset & (1 << _OFFSET_BITS) - 1) << _OFFSET_AT
    core.settings.dequantisation.is_set, core.settings.dequantisation.bits = 1, word | (is_signed != 0) << _SIGNED_AT


@instruction(ascend_c="SetDeqScale", pipe=S, dtypes=Dtypes(code_set(UINT64), code_set(UINT64)))
def set_deq_table(core: State, table: Tensor) -> None:
    """Give cast_dequant a word for each lane of a block: its scale in bits 0 to 31, offset from 37 and sign in 46."""
    require_operand(table)
    listed = core.settings.dequantisation_table
    listed.region, listed.start = table.region.address, table.address


@instruction(
    ascend_c="AddDeqRelu", pipe=V, dtypes=Dtypes(code_set(INT32), code_set(INT32), of="src0"), ranges=BINARY_RANGES
)
def add_deq_relu(
    core: State,
    dst: Tensor,
    src0: Tensor,
    src1: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst, float16 = max((src0 + src1) * scale, 0). The 910B's library leaves both sources undefined."""
    require_code(dst, FLOAT16)
    require_code(src1, INT32)
    for tensor in (dst, src0, src1):
        require_operand(tensor)
    lanes, saved, scale = REPEAT >> size_log2(INT32), saved_mask(core), core.settings.dequantisation
    sums, other, halves = staged(core, 0, INT32), staged(core, REPEAT, INT32), staged(core, 2 * REPEAT, FLOAT16)
    core.operand.bits = scale.bits if scale.is_set else HALF_ONE
    for repeat in range(start_either_form(core, count, repeats, lanes)):
        fetch_repeat(sums, src0, repeat, lanes, strides_of(core, strides, 3, 1, BLOCKS_PER_REPEAT))
        fetch_repeat(other, src1, repeat, lanes, strides_of(core, strides, 3, 2, BLOCKS_PER_REPEAT))
        compute(loop_of(ADD, INT32, INT32, TENSORS), sums, sums, other, lanes)
        compute(loop_of(DEQUANTISE, FLOAT16, INT32, WITH_SCALAR), halves, sums, sums, lanes)
        compute(loop_of(RECTIFY, FLOAT16, FLOAT16, WITH_SCALAR), halves, halves, halves, lanes)
        _spoil_enabled(src0, repeat, lanes)
        _spoil_enabled(retyped(src1, FLOAT16), repeat, lanes)
        put_repeat(dst, halves, repeat, lanes, strides_of(core, strides, 3, 0, BLOCKS_PER_REPEAT // 2))
    end_either_form(core, repeats, saved)


@routine
def _spoil_enabled(source: Tensor, repeat: int, lanes: int) -> None:
    """The 910B's library keeps its steps' results in its sources, one repeat after another whatever the strides."""
    end = lanes if source.core.architecture == ASCEND_950 else 0
    while end < lanes:
        start, end = next_run(source.core, repeat, lanes, end, lanes)
        spoil(skipped(source, repeat * lanes + start), end - start)


@routine
def _derive(dst: Tensor, src: Tensor, count: int, sources_per_result: int, results_per_source: int) -> None:
    """The flow of `count` staged elements that each come from their own few of another."""
    read = count * sources_per_result // results_per_source
    flow.made_from(dst, count, src, read)
    for lane in range(count if flow.influence_of(src, read) else 0):
        first = skipped(src, lane * sources_per_result // results_per_source)
        flow.influenced(skipped(dst, lane), 1, flow.influence_of(first, sources_per_result))


@inlined
def _quantise(number: int, word: int, is_signed: bool) -> int:
    offset = ((word >> _OFFSET_AT) - _LEAST_OFFSET & (1 << _OFFSET_BITS) - 1) + _LEAST_OFFSET
    scaled = np.rint(np.float32(number) * decode(FLOAT32, word & _SCALE_BITS))
    nine_bits = int(min(max(scaled, _LEAST_OFFSET), -_LEAST_OFFSET - 1)) if scaled == scaled else 0
    least = -128 if is_signed else 0
    return min(max(nine_bits + offset, least), least + 255)


@instruction(ascend_c="CastDequant", pipe=V, dtypes=Dtypes(BYTES, BYTES), ranges=UNARY_RANGES)
def cast_dequant(
    core: State,
    dst: Tensor,
    src: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
    uses_table: int = False,
    high_half: int = False,
) -> None:
    """dst = src, int16 * scale + offset. Each block of src gives the low half of a block of dst, or the high half."""
    require_code(src, INT16)
    require_operand(dst)
    require_operand(src)
    values, results, words = staged(core, 0, INT16), staged(core, REPEAT, dst.code), staged(core, 2 * REPEAT, UINT64)
    saved, scale, table = saved_mask(core), core.settings.dequantisation, core.settings.dequantisation_table
    require(core, (table.region if uses_table else scale.is_set) != 0, NO_SCALE())
    if uses_table:
        listed = tensor_at(core, region_at(table.region), table.start, UINT64)
        fetch_lanes(words, listed, _LANES_PER_BLOCK)
        decides(listed, within_bounds(listed, _LANES_PER_BLOCK))
    dst_strides = strides_of(core, strides, 2, 0, BLOCKS_PER_REPEAT)
    for repeat in range(start_either_form(core, count, repeats, _LANES)):
        fetch_repeat(values, src, repeat, _LANES, strides_of(core, strides, 2, 1, BLOCKS_PER_REPEAT))
        _derive(results, values, _LANES, 1, 1)
        for lane in range(_LANES):
            word = word_at(words.address, lane % _LANES_PER_BLOCK) if uses_table else scale.bits
            require(core, (word >> _SIGNED_AT & 1 != 0) == (dst.code == INT8), WRONG_SIGN())
            set_byte(results.address, lane, _quantise(element(INT16, values.address, lane), word, dst.code == INT8))
        end = 0
        while end < _LANES:
            start, end = next_run(core, repeat, _LANES, end, _LANES_PER_BLOCK)
            byte = start // _LANES_PER_BLOCK * BLOCK + start % _LANES_PER_BLOCK + _LANES_PER_BLOCK * (high_half != 0)
            put_lanes(lane_at(dst, repeat, byte, dst_strides), skipped(results, start), end - start)
    end_either_form(core, repeats, saved)


@routine
def _move_pairs(packed: Tensor, pairs: Tensor, repeat: int, strides: Strides, is_store: bool) -> None:
    """Between the bytes of a repeat's enabled lanes and the scratch space."""
    end = 0
    while end < _LANES:
        start, end = next_run(packed.core, repeat, _LANES, end, 2 * BLOCK)
        require(packed.core, (start | end) & 1 == 0, HALF_A_BYTE())
        place, kept = lane_at(packed, repeat, start >> 1, strides), moved(pairs, start >> 1)
        if is_store:
            put_lanes(place, kept, (end - start) >> 1)
        else:
            fetch_lanes(kept, place, (end - start) >> 1)


@instruction(
    ascend_c="Cast",
    pipe=V,
    dtypes=Dtypes(code_set(FLOAT16), code_set(FLOAT16, INT16), of="src"),
    ranges={"mode": Range(CAST_NONE, CAST_TRUNC, "rounding mode")} | UNARY_RANGES,
)
def cast_to_int4(
    core: State,
    dst: Tensor,
    src: Tensor,
    mode: int,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """Round src by `mode`, saturate it to 4 bits, and pack two lanes into each byte of dst, the first one low."""
    require_dtype(core, dst.code, BYTES, BYTES)
    require_operand(dst)
    require_operand(src)
    values, wholes, pairs = staged(core, 0, src.code), staged(core, REPEAT, INT16), staged(core, 2 * REPEAT, dst.code)
    saved = saved_mask(core)
    for repeat in range(start_either_form(core, count, repeats, _LANES)):
        fetch_repeat(values, src, repeat, _LANES, strides_of(core, strides, 2, 1, BLOCKS_PER_REPEAT))
        compute(loop_of(CONVERT + mode, INT16, src.code, TENSORS), wholes, values, values, _LANES)
        _derive(pairs, wholes, _LANES // 2, 2, 1)
        for lane in range(_LANES):
            nibble = min(max(element(INT16, wholes.address, lane), _LEAST_INT4), _GREATEST_INT4) & _NIBBLE
            set_byte(pairs.address, lane >> 1, byte_at(pairs.address, lane >> 1) | nibble << 4 if lane & 1 else nibble)
        _move_pairs(dst, pairs, repeat, strides_of(core, strides, 2, 0, _PACKED_BLOCKS), True)
    end_either_form(core, repeats, saved)


@instruction(
    ascend_c="Cast", pipe=V, dtypes=Dtypes(code_set(FLOAT16), code_set(FLOAT16, BFLOAT16, INT16)), ranges=UNARY_RANGES
)
def cast_from_int4(
    core: State, dst: Tensor, src: Tensor, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
) -> None:
    """Unpack two signed 4-bit integers from each byte of src, the low one first."""
    require_dtype(core, src.code, BYTES, BYTES)
    require_operand(dst)
    require_operand(src)
    pairs, wholes, values = staged(core, 0, src.code), staged(core, REPEAT, INT8), staged(core, 2 * REPEAT, dst.code)
    saved = saved_mask(core)
    for repeat in range(start_either_form(core, count, repeats, _LANES)):
        zero_lanes(pairs, _LANES // 2)
        _move_pairs(src, pairs, repeat, strides_of(core, strides, 2, 1, _PACKED_BLOCKS), False)
        _derive(wholes, pairs, _LANES, 1, 2)
        for lane in range(_LANES):
            nibble = byte_at(pairs.address, lane >> 1) >> 4 * (lane & 1)
            set_byte(wholes.address, lane, (nibble - _LEAST_INT4 & _NIBBLE) + _LEAST_INT4)
        compute(loop_of(CONVERT, dst.code, INT8, TENSORS), values, wholes, wholes, _LANES)
        put_repeat(dst, values, repeat, _LANES, strides_of(core, strides, 2, 0, BLOCKS_PER_REPEAT))
    end_either_form(core, repeats, saved)
