"""Vector arithmetic. Every result is rounded to its dtype at once, and integers wrap.

Each instruction ends in `count`, or in `mask, repeats, strides`.
"""

import numpy as np

from ..checks.legality import require_code, require_dtype
from ..jit.routine import inlined
from ..state.dtypes import (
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
)
from ..state.handles import Tensor, Value
from ..state.records import State
from .instruction import instruction
from .lanes import COUNT_FORM, ONLY_SCALAR, TENSORS, WITH_SCALAR, lanewise, loop_of, operation
from .parameters import NO_PARAMS, Params
from .scalars import load_operand

FLOATS = code_set(FLOAT16, FLOAT32)
BASIC = FLOATS | code_set(INT16, INT32)
WIDE = BASIC | code_set(BFLOAT16, INT64, UINT64)
INTEGERS = code_set(UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64)
EVERY = WIDE | INTEGERS
MIDDLE_INTEGERS = code_set(UINT16, UINT32, INT16, INT32)
MIDDLE = BASIC | MIDDLE_INTEGERS | code_set(BFLOAT16)  # every dtype of 2 or 4 bytes
SUMMED = WIDE | code_set(INT8, UINT8)

ADD = operation(lambda a, b, old: a + b)
SUBTRACT = operation(lambda a, b, old: a - b)
MAXIMUM = operation(lambda a, b, old: np.maximum(a, b))
MINIMUM = operation(lambda a, b, old: np.minimum(a, b))
SHIFT_LEFT = operation(lambda a, b, old: a << min(b & 127, 63))
SECOND = operation(lambda a, b, old: b)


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


@instruction
def duplicate(
    core: State, dst: Tensor, scalar: Value, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
) -> None:
    """dst = scalar"""
    require_dtype(dst, MIDDLE, EVERY)
    load_operand(core, scalar, dst.code)
    lanewise(loop_of(SECOND, dst.code & 3, dst.code & 3, ONLY_SCALAR), dst, dst, dst, count, repeats, strides, 1)


@instruction
def add(
    core: State,
    dst: Tensor,
    src0: Tensor,
    src1: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src0 + src1"""
    require_dtype(dst, BASIC, SUMMED)
    binary(ADD, dst, src0, src1, count, repeats, strides)


@instruction
def sub(
    core: State,
    dst: Tensor,
    src0: Tensor,
    src1: Tensor,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src0 - src1"""
    require_dtype(dst, BASIC, SUMMED)
    binary(SUBTRACT, dst, src0, src1, count, repeats, strides)


@instruction
def adds(
    core: State,
    dst: Tensor,
    src: Tensor,
    scalar: Value,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src + scalar"""
    require_dtype(dst, BASIC, SUMMED)
    with_scalar(ADD, dst, src, scalar, count, repeats, strides)


@instruction
def shift_left(
    core: State,
    dst: Tensor,
    src: Tensor,
    scalar: Value,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src << scalar"""
    require_dtype(dst, MIDDLE_INTEGERS, INTEGERS)
    with_scalar(SHIFT_LEFT, dst, src, scalar, count, repeats, strides)
