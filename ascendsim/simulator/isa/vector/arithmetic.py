"""Vector arithmetic. Every result is rounded to its dtype at once, and integers wrap.

Each instruction ends in `count`, or in `mask, repeats, strides`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from ....chips import ASCEND_950
from ...checks.legality import require_code
from ...jit.memory import below, call, primitive
from ...jit.routine import inlined
from ...state.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    code_set,
    decode,
    from_float,
)
from ...state.handles import Tensor, Value
from ...state.records import State
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..scalar.elements import load_operand
from .lanes import (
    ACCUMULATING,
    ADD,
    COUNT_FORM,
    ONLY_SCALAR,
    TENSORS,
    WITH_SCALAR,
    LaneFunction,
    lanewise,
    loop_of,
    operation,
    typed_operation,
)
from .repeats import require_form

FLOATS = code_set(FLOAT16, FLOAT32)
BASIC = FLOATS | code_set(INT16, INT32)
BYTES = code_set(INT8, UINT8)
LONGS = code_set(INT64, UINT64)
WIDE = BASIC | LONGS | code_set(BFLOAT16)
MIDDLE_INTEGERS = code_set(UINT16, UINT32, INT16, INT32)
INTEGERS = BYTES | MIDDLE_INTEGERS | LONGS
EVERY = WIDE | INTEGERS
MIDDLE = BASIC | MIDDLE_INTEGERS | code_set(BFLOAT16)  # every dtype of 2 or 4 bytes


def ordering(function: Callable[[Any, Any], Any]) -> int:
    """Declare an operation that depends on the order of its operands' values. Lanes hold a uint64 as an int64."""

    def build(target: int, source: int) -> LaneFunction:
        if source == UINT64:
            return lambda a, b, old: function(np.uint64(a), np.uint64(b))
        return lambda a, b, old: function(a, b)

    return typed_operation(build)


def _shift_left(target: int, source: int) -> LaneFunction:
    bits = 8 << (target & 3)
    sign = -1 << (bits - 1) if target >= INT8 else 0
    return lambda a, b, old: ((a << b if b < bits else 0) & ~sign | a & sign) if below(b, bits + 1) else 0


@primitive(types.float32, types.float32, types.float32, types.float32)
def _fused_multiply_add(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    return call(builder, "llvm.fma.f32", first.type, first, second, addend)


def _multiply_add(target: int, source: int) -> LaneFunction:
    if target == FLOAT32:
        return lambda a, b, old: _fused_multiply_add(a, b, old)
    if target == FLOAT16:
        return lambda a, b, old: decode(FLOAT16, from_float(np.float64(a) * b + old, FLOAT16))
    return lambda a, b, old: a * b + old


SUBTRACT = operation(lambda a, b, old: a - b)
MULTIPLY = operation(lambda a, b, old: a * b)
MULTIPLY_ADD = typed_operation(_multiply_add)
MAXIMUM = ordering(np.maximum)
MINIMUM = ordering(np.minimum)
ABSOLUTE = operation(lambda a, b, old: abs(a))
RECTIFY = operation(lambda a, b, old: type(a)(0) if a <= 0 else a)
SHIFT_LEFT = typed_operation(_shift_left)
SECOND = operation(lambda a, b, old: b)


def declare(function: Callable[..., Any], name: str, summary: str) -> None:
    """Declare one of several instructions that share a body."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    instruction(function)


@inlined
def binary(code: int, dst: Tensor, src0: Tensor, src1: Tensor, count: Params, repeats: int, strides: Params) -> None:
    require_code(src0, dst.code)
    require_code(src1, dst.code)
    lanewise(loop_of(code, dst.code, dst.code, TENSORS), dst, src0, src1, count, repeats, strides, 3)


@inlined
def with_scalar(
    code: int, dst: Tensor, src: Tensor, scalar: Value, count: Params, repeats: int, strides: Params
) -> None:
    require_code(src, dst.code)
    load_operand(dst.core, scalar, dst.code)
    lanewise(loop_of(code, dst.code, dst.code, WITH_SCALAR), dst, src, src, count, repeats, strides, 2)


@inlined
def unary(code: int, dst: Tensor, src: Tensor, count: Params, repeats: int, strides: Params) -> None:
    require_code(src, dst.code)
    lanewise(loop_of(code, dst.code, dst.code, WITH_SCALAR), dst, src, src, count, repeats, strides, 2)


def declare_binary(name: str, summary: str, code: int | tuple[int, int], on_910b: int, on_950: int) -> None:
    """`code` is the operation, or a pair for the 910B and the 950. The sets are the dtypes on each."""

    def run(
        core: State,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Params,
        repeats: int = COUNT_FORM,
        strides: Params = NO_PARAMS,
    ) -> None:
        require_form(dst, on_910b, on_950, repeats)
        binary(codes[int(core.architecture == ASCEND_950)], dst, src0, src1, count, repeats, strides)

    codes = code if isinstance(code, tuple) else (code, code)
    declare(run, name, summary)


def declare_unary(name: str, summary: str, code: int | tuple[int, int], on_910b: int, on_950: int) -> None:
    def run(
        core: State, dst: Tensor, src: Tensor, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
    ) -> None:
        require_form(dst, on_910b, on_950, repeats)
        unary(codes[int(core.architecture == ASCEND_950)], dst, src, count, repeats, strides)

    codes = code if isinstance(code, tuple) else (code, code)
    declare(run, name, summary)


def _declare_with_scalar(name: str, summary: str, code: int, on_910b: int, on_950: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src: Tensor,
        scalar: Value,
        count: Params,
        repeats: int = COUNT_FORM,
        strides: Params = NO_PARAMS,
    ) -> None:
        require_form(dst, on_910b, on_950, repeats)
        with_scalar(code, dst, src, scalar, count, repeats, strides)

    declare(run, name, summary)


declare_binary("add", "dst = src0 + src1", ADD, BASIC, EVERY)
declare_binary("sub", "dst = src0 - src1", SUBTRACT, BASIC, EVERY)
declare_binary("mul", "dst = src0 * src1", MULTIPLY, BASIC, EVERY & ~BYTES)
declare_binary("max", "dst = the greater of src0 and src1", MAXIMUM, BASIC, EVERY)
declare_binary("min", "dst = the lesser of src0 and src1", MINIMUM, BASIC, EVERY)
_declare_with_scalar("adds", "dst = src + scalar", ADD, BASIC, WIDE | BYTES)
_declare_with_scalar("muls", "dst = src * scalar", MULTIPLY, BASIC, WIDE)
_declare_with_scalar("maxs", "dst = the greater of src and scalar", MAXIMUM, BASIC, WIDE | BYTES)
_declare_with_scalar("mins", "dst = the lesser of src and scalar", MINIMUM, BASIC, WIDE | BYTES)
_declare_with_scalar(
    "shift_left", "dst = src << scalar. A signed dtype keeps its sign bit.", SHIFT_LEFT, MIDDLE_INTEGERS, INTEGERS
)
declare_unary("abs", "dst = |src|", ABSOLUTE, FLOATS, BASIC | code_set(INT8, INT64))
declare_unary("relu", "dst = max(src, 0)", RECTIFY, FLOATS | 1 << INT32, FLOATS | code_set(INT32, INT64))


@instruction
def duplicate(
    core: State, dst: Tensor, scalar: Value, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
) -> None:
    """dst = scalar"""
    require_form(dst, MIDDLE, EVERY, repeats)
    load_operand(core, scalar, dst.code)
    lanewise(loop_of(SECOND, dst.code & 3, dst.code & 3, ONLY_SCALAR), dst, dst, dst, count, repeats, strides, 1)


@instruction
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
    require_form(dst, FLOATS, FLOATS | LONGS, repeats)
    if not (dst.code == FLOAT32 and src0.code == FLOAT16):
        require_code(src0, dst.code)
    require_code(src1, src0.code)
    lanewise(loop_of(MULTIPLY_ADD, dst.code, src0.code, ACCUMULATING), dst, src0, src1, count, repeats, strides, 3)
