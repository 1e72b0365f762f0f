"""Instructions that fuse two or three steps of arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....chips import ARCHITECTURES, ASCEND_950
from ....findings import Kind
from ...checks.legality import require, require_code
from ...checks.problems import problem
from ...jit.elements import as_unsigned, decode, encode, size_of
from ...jit.routine import inlined
from ...state.cores import State
from ...state.handles import Tensor, Value, staged
from ...state.loops import ACCUMULATING, ONLY_SCALAR, TENSORS, WITH_SCALAR, loop_of
from ...target.dtypes import (
    BFLOAT16,
    CODES,
    FLOAT16,
    FLOAT32,
    FLOATS,
    FORMATS,
    INT8,
    INT16,
    INT32,
    INT64,
    LONGS,
    NUMPY_DTYPES,
    UINT8,
    UINT32,
    UINT64,
    code_set,
)
from ...target.memories import REPEAT
from ...target.pipes import V
from ..loops import Builder, LaneFunction, compute, typed_operation
from ..operands import put_lanes, read_operand, require_apart, require_operand
from ..parameters import NO_PARAMS, Params, no_fields, plain, plain_value
from ..registry import declare, instruction
from ..rules import Dtypes
from ..scalar.values import load_operand
from .arithmetic import MULTIPLY_ADD, SECOND, binary, declare_binary, multiply_add
from .casts import CAST_RINT, CAST_ROUND, conversion
from .functions import exponential
from .lanes import lanewise
from .repeats import BINARY_RANGES, COUNT_FORM, UNARY_RANGES, require_form

Pairs = dict[int, tuple[int, ...]]  # for each source dtype, its destinations

_WITH_BFLOAT16 = FLOATS | LONGS | code_set(BFLOAT16)

NO_SUCH_PAIR = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, source, target: (
        f"{event.instruction} does not make {NUMPY_DTYPES[target]} from {NUMPY_DTYPES[source]} "
        f"on the {ARCHITECTURES[event.state.architecture]}"
    ),
)


def _rounded(formula: Callable[[Any, Any], Any]) -> Builder:
    return lambda target, source: lambda a, b, old: decode(source, encode(source, formula(a, b)))


def _then(first: Builder, second: Builder) -> Builder:
    def build(target: int, source: int) -> LaneFunction:
        begin, end = first(target, source), second(target, source)
        return lambda a, b, old: end(begin(a, b, old), b, old)

    return build


def _rectifier(target: int, source: int) -> LaneFunction:
    if source == UINT64:
        return lambda a, b, old: a
    return lambda a, b, old: type(a)(0) if a <= 0 else a


def _to_target(target: int, source: int) -> LaneFunction:
    return conversion(CAST_RINT, target, source)


def _scale_old(target: int, source: int) -> LaneFunction:
    fused = multiply_add(target, source)
    return lambda a, b, old: fused(a, old, b)


def _exponential_of_difference(target: int, source: int) -> LaneFunction:
    exp = exponential(FLOAT32, True)
    return lambda a, b, old: exp(a - b, b, old)


_sum, _difference = _rounded(lambda a, b: a + b), _rounded(lambda a, b: a - b)
_product = _rounded(lambda a, b: a * b)
_ADD_PRODUCT = typed_operation(_then(_product, lambda target, source: lambda a, b, old: a + old))
_SCALE_AND_NARROW = typed_operation(_then(_product, lambda target, source: conversion(CAST_ROUND, target, source)))
_LOW_PRODUCT = typed_operation(_product)
_HIGH_PRODUCT = typed_operation(lambda target, source: lambda a, b, old: np.int64(np.uint64(a) * np.uint64(b)) >> 32)

_RECTIFIED = FLOATS | code_set(INT16)
for _name, _ascend_c, _sign, _build in (("add_relu", "AddRelu", "+", _sum), ("sub_relu", "SubRelu", "-", _difference)):
    _code = typed_operation(_then(_build, _rectifier), accumulates=True)
    declare_binary(_name, _ascend_c, f"dst = max(src0 {_sign} src1, 0)", _code, _RECTIFIED, _RECTIFIED | LONGS)
_DISTANCE = typed_operation(lambda target, source: lambda a, b, old: abs(a - b))
declare_binary("abs_sub", "AbsSub", "dst = |src0 - src1|", _DISTANCE, 0, FLOATS)


def _declare_mixed(
    name: str, ascend_c: str, summary: str, build: Builder, form: int, on_910b: Pairs, added_on_950: Pairs
) -> None:
    code, targets = typed_operation(build), np.zeros((2, CODES), np.int64)  # by whether it is a 950, and the source
    for chips, pairs in ((slice(None), on_910b), (slice(1, None), added_on_950)):
        for source, allowed in pairs.items():
            targets[chips, source] |= code_set(*allowed)
    table = tuple(targets.ravel().tolist())

    def run(
        core: State,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Params,
        repeats: int = COUNT_FORM,
        strides: Params = NO_PARAMS,
    ) -> None:
        allowed = table[CODES * (core.architecture == ASCEND_950) + src0.code]
        require(core, allowed >> dst.code & 1 != 0, NO_SUCH_PAIR(src0.code, dst.code))
        require_form(src0, repeats)
        require_code(src1, src0.code)
        lanewise(loop_of(code, dst.code, src0.code, form), dst, src0, src1, count, repeats, strides, 3)

    changes = [
        f"{FORMATS[source].name} to {' or '.join(FORMATS[it].name for it in allowed)}"
        for source, allowed in (on_910b | added_on_950).items()
        if allowed != (source,)
    ]
    dtypes = Dtypes(code_set(*on_910b), code_set(*on_910b | added_on_950), of="src0")
    summary += f", from {', '.join(changes)}" if changes else ""
    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=dtypes, ranges=BINARY_RANGES)


def _same(*codes: int) -> Pairs:
    return {code: (code,) for code in codes}


_FLOATS, _LONGS = _same(FLOAT16, FLOAT32), _same(INT64, UINT64)
_FROM_LONG: Pairs = {INT64: (INT32, FLOAT32)}
_NARROWED: Pairs = {FLOAT16: (INT8,), INT16: (INT8,), FLOAT32: (FLOAT16,)}
_declare_mixed(
    "fused_mul_add", "FusedMulAdd", "dst = src0 * dst + src1, rounded once", _scale_old, ACCUMULATING,
    _FLOATS, _LONGS | _same(BFLOAT16),
)  # fmt: skip
_declare_mixed(
    "mul_add_relu", "MulAddRelu", "dst = max(src0 * dst + src1, 0)", _then(_scale_old, _rectifier), ACCUMULATING,
    _FLOATS, _LONGS,
)  # fmt: skip
_declare_mixed(
    "add_relu_cast", "AddReluCast", "dst = max(src0 + src1, 0)", _then(_then(_sum, _rectifier), _to_target), TENSORS,
    _NARROWED, _FROM_LONG,
)  # fmt: skip
_declare_mixed(
    "sub_relu_cast", "SubReluCast", "dst = max(src0 - src1, 0)", _then(_then(_difference, _rectifier), _to_target),
    TENSORS, _NARROWED, _FROM_LONG,
)  # fmt: skip
_declare_mixed(
    "mul_cast", "MulCast", "dst = src0 * src1", _then(_product, _to_target), TENSORS,
    {FLOAT16: (INT8, UINT8)}, _FROM_LONG,
)  # fmt: skip
_declare_mixed(
    "exp_sub", "ExpSub", "dst = e ** (src0 - src1), computed in float32", _exponential_of_difference, TENSORS,
    {}, {FLOAT32: (FLOAT32,), FLOAT16: (FLOAT32,)},
)  # fmt: skip


@inlined
def _spread_operand(core: State, code: int, count: int) -> Tensor:
    """The scalar in that many lanes, in the half of the scratch space that `lanewise` leaves alone."""
    lanes, bits = staged(core, core.staging.size >> 1, code), as_unsigned(code)
    compute(loop_of(SECOND, bits, bits, ONLY_SCALAR), lanes, lanes, lanes, count)
    return lanes


@instruction(ascend_c="Axpy", pipe=V, dtypes=Dtypes(FLOATS, _WITH_BFLOAT16), ranges=UNARY_RANGES)
def axpy(
    core: State,
    dst: Tensor,
    src: Tensor,
    scalar: Value,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst += src * scalar, rounded once, or twice in bfloat16. A float32 dst may have a float16 source."""
    require_form(dst, repeats)
    if not (dst.code == FLOAT32 and src.code == FLOAT16):
        require_code(src, dst.code)
    load_operand(core, scalar, src.code)
    most = core.capacity // size_of(src.code)
    lanes = min(max(plain_value(count), 0), most) if repeats == COUNT_FORM else REPEAT // size_of(src.code)
    loop = loop_of(_ADD_PRODUCT if dst.code == BFLOAT16 else MULTIPLY_ADD, dst.code, src.code, ACCUMULATING)
    lanewise(loop, dst, src, _spread_operand(core, src.code, lanes), count, repeats, strides, 2)


@instruction(ascend_c="MulsCast", pipe=V, dtypes=Dtypes(0, code_set(FLOAT32), of="src"))
def muls_cast(core: State, dst: Tensor, src: Tensor, scalar: Value, count: int) -> None:
    """dst, float16 = src * scalar, rounded as by CAST_ROUND"""
    require_code(dst, FLOAT16)
    load_operand(core, scalar, FLOAT32)
    loop = loop_of(_SCALE_AND_NARROW, FLOAT16, FLOAT32, WITH_SCALAR)
    lanewise(loop, dst, src, src, plain(count), COUNT_FORM, no_fields(), 2)


@instruction(ascend_c="Mull", pipe=V, dtypes=Dtypes(0, code_set(INT32, UINT32)))
def mull(core: State, dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """dst0 and dst1 = the low and the high 32 bits of src0 * src1"""
    require_code(dst1, dst0.code)
    require_code(src0, dst0.code)
    require_code(src1, dst0.code)
    require_operand(dst1)
    lanes = min(read_operand(src0, count), read_operand(src1, count))
    high = staged(core, core.staging.size >> 1, dst0.code)
    compute(loop_of(_HIGH_PRODUCT, dst0.code, dst0.code, TENSORS), high, src0, src1, lanes)
    binary(_LOW_PRODUCT, dst0, src0, src1, plain(count), COUNT_FORM, no_fields())
    require_apart(dst1, lanes, dst0, lanes)
    put_lanes(dst1, high, lanes)
