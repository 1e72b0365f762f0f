"""Vector arithmetic. Every result is rounded to its dtype at once, and integers wrap.

Each instruction ends in `count`, or in `mask, repeats, strides`.
"""

import numpy as np

from ....chips import ASCEND_950
from ...access import flow
from ...access.memory import byte_length
from ...checks.legality import require_code
from ...jit.elements import as_unsigned, decode, from_float, size_of
from ...jit.memory import fused_multiply_add, same_bytes, wrapping_multiply
from ...jit.routine import inlined
from ...state.cores import State
from ...state.handles import Tensor, Value, end_of
from ...state.loops import ACCUMULATING, ONLY_SCALAR, TENSORS, WITH_SCALAR, loop_of
from ...state.origins import CLEAN
from ...target.dtypes import (
    BASIC,
    BYTES,
    EVERY,
    FLOAT16,
    FLOAT32,
    FLOATS,
    INT8,
    INT32,
    INT64,
    LONGS,
    MIDDLE,
    WIDE,
    code_set,
)
from ...target.pipes import V
from ..loops import ADD, LaneFunction, operation, product_wraps, sum_wraps, typed_operation
from ..operations import ABSOLUTE, MAXIMUM, MINIMUM, MULTIPLY, NEGATE, SECOND, SUBTRACT
from ..parameters import NO_PARAMS, Params, no_fields, plain
from ..registry import declare, instruction
from ..rules import Dtypes
from ..scalar.values import load_operand
from .lanes import lanewise
from .repeats import BINARY_RANGES, COUNT_FORM, FILL_RANGES, UNARY_RANGES, require_form

ByChip = int | tuple[int, int]  # an operation, or one for the 910B and one for the 950


def multiply_add(target: int, source: int) -> LaneFunction:
    if target == FLOAT32:
        return lambda a, b, old: fused_multiply_add(a, b, old)
    if target == FLOAT16:
        return lambda a, b, old: decode(FLOAT16, from_float(np.float64(a) * b + old, FLOAT16))
    return lambda a, b, old: a * b + old


def _multiply_add_wraps(target: int, source: int) -> LaneFunction:
    product, total = product_wraps(target, source), sum_wraps(target, source)
    return lambda a, b, old: product(a, b, old) or total(wrapping_multiply(a, b), old, old)


MULTIPLY_ADD = typed_operation(multiply_add, "multiply_add", loses=_multiply_add_wraps)
RECTIFY = operation(lambda a, b, old: type(a)(0) if a <= 0 else a)
_SUBTRACT_FROM = operation(lambda a, b, old: b - a)
_LEAK = operation(lambda a, b, old: a * b if a < 0 else a)


@inlined
def binary(code: int, dst: Tensor, src0: Tensor, src1: Tensor, count: Params, repeats: int, strides: Params) -> None:
    require_form(dst, repeats)
    require_code(src0, dst.code)
    require_code(src1, dst.code)
    lanewise(loop_of(code, dst.code, dst.code, TENSORS), dst, src0, src1, count, repeats, strides, 3)


@inlined
def unary(code: int, dst: Tensor, src: Tensor, count: Params, repeats: int, strides: Params) -> None:
    """Its second operand, if it has one, is the scalar that has been loaded."""
    require_form(dst, repeats)
    require_code(src, dst.code)
    lanewise(loop_of(code, dst.code, dst.code, WITH_SCALAR), dst, src, src, count, repeats, strides, 2)


def _for_each_chip(code: ByChip) -> tuple[int, int]:
    return code if isinstance(code, tuple) else (code, code)


def declare_binary(name: str, ascend_c: str, summary: str, code: ByChip, on_910b: int, on_950: int) -> None:
    """The sets are the dtypes on each chip."""
    codes = _for_each_chip(code)

    def run(
        core: State,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Params,
        repeats: int = COUNT_FORM,
        strides: Params = NO_PARAMS,
    ) -> None:
        binary(codes[int(core.architecture == ASCEND_950)], dst, src0, src1, count, repeats, strides)

    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=Dtypes(on_910b, on_950), ranges=BINARY_RANGES)


def declare_unary(name: str, ascend_c: str, summary: str, code: ByChip, on_910b: int, on_950: int) -> None:
    codes = _for_each_chip(code)

    def run(
        core: State, dst: Tensor, src: Tensor, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
    ) -> None:
        unary(codes[int(core.architecture == ASCEND_950)], dst, src, count, repeats, strides)

    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=Dtypes(on_910b, on_950), ranges=UNARY_RANGES)


def declare_with_scalar(name: str, ascend_c: str, summary: str, code: ByChip, on_910b: int, on_950: int) -> None:
    codes = _for_each_chip(code)

    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        scalar: Value,
        count: Params,
        repeats: int = COUNT_FORM,
        strides: Params = NO_PARAMS,
    ) -> None:
        load_operand(core, scalar, dst.code)
        unary(codes[int(core.architecture == ASCEND_950)], dst, src, count, repeats, strides)

    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=Dtypes(on_910b, on_950), ranges=UNARY_RANGES)


declare_binary("add", "Add", "dst = src0 + src1", ADD, BASIC, EVERY)
declare_binary("sub", "Sub", "dst = src0 - src1", SUBTRACT, BASIC, EVERY)
declare_binary("mul", "Mul", "dst = src0 * src1", MULTIPLY, BASIC, EVERY & ~BYTES)
declare_binary("max", "Max", "dst = the greater of src0 and src1", MAXIMUM, BASIC, EVERY)
declare_binary("min", "Min", "dst = the lesser of src0 and src1", MINIMUM, BASIC, EVERY)
declare_with_scalar("adds", "Adds", "dst = src + scalar", ADD, BASIC, WIDE | BYTES)
declare_with_scalar("muls", "Muls", "dst = src * scalar", MULTIPLY, BASIC, WIDE)
declare_with_scalar("maxs", "Maxs", "dst = the greater of src and scalar", MAXIMUM, BASIC, WIDE | BYTES)
declare_with_scalar("mins", "Mins", "dst = the lesser of src and scalar", MINIMUM, BASIC, WIDE | BYTES)
declare_unary("abs", "Abs", "dst = |src|", ABSOLUTE, FLOATS, BASIC | code_set(INT8, INT64))
declare_with_scalar("subs", "Subs", "dst = src - scalar", SUBTRACT, 0, WIDE)
declare_with_scalar("rsubs", "Subs", "dst = scalar - src", _SUBTRACT_FROM, 0, WIDE)
declare_with_scalar("leaky_relu", "LeakyRelu", "dst = src, times scalar where it is negative", _LEAK, FLOATS, FLOATS)
declare_binary("prelu", "Prelu", "dst = src0, times src1 where it is negative", _LEAK, 0, FLOATS)
declare_unary("neg", "Neg", "dst = -src", NEGATE, 0, BASIC | code_set(INT8, INT64))
declare_unary("relu", "Relu", "dst = max(src, 0)", RECTIFY, FLOATS | code_set(INT32), FLOATS | code_set(INT32, INT64))


@instruction(ascend_c="Duplicate", pipe=V, dtypes=Dtypes(MIDDLE, EVERY), ranges=FILL_RANGES)
def duplicate(
    core: State, dst: Tensor, scalar: Value, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
) -> None:
    """dst = scalar"""
    require_form(dst, repeats)
    load_operand(core, scalar, dst.code)
    bits = as_unsigned(dst.code)
    lanewise(loop_of(SECOND, bits, bits, ONLY_SCALAR), dst, dst, dst, count, repeats, strides, 1)


@instruction(ascend_c="Duplicate", pipe=V, dtypes=Dtypes(MIDDLE, EVERY))
def refill(core: State, dst: Tensor, scalar: Value, count: int) -> None:
    """As duplicate, but it touches nothing if dst holds the scalar already. InitOutput fills its buffer so."""
    load_operand(core, scalar, dst.code)
    bits, lane = as_unsigned(dst.code), 0
    if (
        0 <= dst.address - dst.region.base <= dst.region.size - byte_length(dst, count)
        and flow.influence_of(dst, count) == CLEAN
    ):
        while lane < count and same_bytes(end_of(dst, lane), core.operand.address, size_of(bits)):
            lane += 1
    lanewise(
        loop_of(SECOND, bits, bits, ONLY_SCALAR),
        dst,
        dst,
        dst,
        plain(count * (lane < count)),
        COUNT_FORM,
        no_fields(),
        1,
    )


@instruction(ascend_c="MulAddDst", pipe=V, dtypes=Dtypes(FLOATS, FLOATS | LONGS), ranges=BINARY_RANGES)
def mul_add_dst(
    core: State,
    dst: Tensor,
    src0: Tensor,
    src1: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst += src0 * src1, rounded once. A float32 dst may have float16 sources."""
    require_form(dst, repeats)
    if not (dst.code == FLOAT32 and src0.code == FLOAT16):
        require_code(src0, dst.code)
    require_code(src1, src0.code)
    lanewise(loop_of(MULTIPLY_ADD, dst.code, src0.code, ACCUMULATING), dst, src0, src1, count, repeats, strides, 3)
