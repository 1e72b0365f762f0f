"""Division, and the functions that the chip only approximates. Here each is rounded from its float64 value.

The 950 flushes their subnormal operands and results to zero, so each has an operation for either chip.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from ml_dtypes import finfo

from ....chips import ASCEND_950
from ...access.signals import wait_inside
from ...jit.elements import decode, encode, is_integer
from ...jit.routine import inlined
from ...state.cores import State
from ...state.handles import Tensor
from ...target.dtypes import BFLOAT16, BYTES, EVERY, FLOAT32, FLOATS, LONGS, NUMPY_DTYPES, code_set
from ...target.pipes import V
from ..loops import LaneFunction, typed_operation
from ..operands import require_apart
from ..operations import integer_quotient
from ..parameters import no_fields, plain
from ..registry import instruction
from ..rules import Dtypes
from .arithmetic import declare_binary, declare_unary, declare_with_scalar, unary
from .repeats import COUNT_FORM


def _approximation(formula: Callable[[Any, Any], Any], code: int, on_950: bool) -> LaneFunction:
    smallest = float(finfo(NUMPY_DTYPES[code]).smallest_normal) if on_950 else 0.0

    def flushed(value: Any) -> Any:
        return np.copysign(0.0, value) if abs(value) < smallest else np.float64(value)

    return lambda a, b, old: np.float32(flushed(decode(code, encode(code, formula(flushed(a), flushed(b))))))


def exponential(code: int, on_950: bool) -> LaneFunction:
    return _approximation(lambda a, b: np.exp(a), code, on_950)


def quotient(code: int, on_950: bool) -> LaneFunction:
    if is_integer(code):
        return integer_quotient(code)
    return _approximation(lambda a, b: a / b, code, on_950)


def _logistic(code: int, on_950: bool, scaled: bool) -> LaneFunction:
    """The library's steps, each of which rounds. Only the 950's Sigmoid widens float16 first."""
    code = FLOAT32 if on_950 and not scaled else code
    exp, divide = exponential(code, on_950), quotient(code, on_950)
    one = np.float32(1)
    return lambda a, b, old: divide(a if scaled else one, decode(code, encode(code, exp(-a, a, a) + one)), a)


def _on_each_chip(build: Callable[[int, bool], LaneFunction], name: str | None = None) -> tuple[int, int]:
    return (
        typed_operation(lambda target, source: build(target, False), name),
        typed_operation(lambda target, source: build(target, True), name),
    )


def _function(formula: Callable[[Any, Any], Any]) -> tuple[int, int]:
    return _on_each_chip(functools.partial(_approximation, formula))


def _reversed_quotient(code: int, on_950: bool) -> LaneFunction:
    divide = quotient(code, on_950)
    return lambda a, b, old: divide(b, a, old)


def _reciprocal(code: int, on_950: bool) -> LaneFunction:
    divide = quotient(code, on_950)
    return lambda a, b, old: divide(type(a)(1), a, old)


def _declare_function(name: str, summary: str, codes: tuple[int, int], on_950: int = FLOATS) -> None:
    declare_unary(name, name.title(), summary, codes, FLOATS, on_950)
    declare_unary(f"{name}_unflushed", name.title(), _UNFLUSHED.format(name), codes[0], 0, FLOATS)


_UNFLUSHED = "As {}, with an algorithm that keeps subnormal numbers."
_DIVIDE = _on_each_chip(quotient, "divide")
_DIVISIBLE_ON_950 = EVERY & ~BYTES & ~code_set(BFLOAT16)
declare_binary("div", "Div", "dst = src0 / src1. Integers truncate.", _DIVIDE, FLOATS, _DIVISIBLE_ON_950)
declare_with_scalar("divs", "Divs", "dst = src / scalar", _DIVIDE, 0, FLOATS | LONGS)
declare_with_scalar("rdivs", "Divs", "dst = scalar / src", _on_each_chip(_reversed_quotient), 0, FLOATS | LONGS)
declare_binary("div_unflushed", "Div", _UNFLUSHED.format("div"), _DIVIDE[0], 0, FLOATS)
_declare_function("reciprocal", "dst = 1 / src", _on_each_chip(_reciprocal), FLOATS | LONGS)
_declare_function("exp", "dst = e ** src", _on_each_chip(exponential))
_declare_function("ln", "dst = the natural logarithm of src", _function(lambda a, b: np.log(a)))
_declare_function("sqrt", "dst = the square root of src", _function(lambda a, b: np.sqrt(a)))
_declare_function("rsqrt", "dst = 1 / the square root of src", _function(lambda a, b: 1 / np.sqrt(a)))

_SIGMOID = _on_each_chip(functools.partial(_logistic, scaled=False))
_SILU = _on_each_chip(functools.partial(_logistic, scaled=True))


@inlined
def _activate(codes: tuple[int, int], dst: Tensor, src: Tensor, count: int) -> None:
    core = dst.core
    code = codes[int(core.architecture == ASCEND_950)]
    unary(code, dst, src, plain(count), COUNT_FORM, no_fields())
    wait_inside(core, V, V)  # the library ends in a barrier


@instruction(ascend_c="Sigmoid", pipe=V, dtypes=Dtypes(FLOATS, FLOATS))
def sigmoid(core: State, dst: Tensor, src: Tensor, count: int) -> None:
    """dst = 1 / (1 + e ** -src)"""
    wait_inside(core, V, V)
    _activate(_SIGMOID, dst, src, count)


@instruction(ascend_c="Silu", pipe=V, dtypes=Dtypes(FLOATS, FLOATS))
def silu(core: State, dst: Tensor, src: Tensor, count: int) -> None:
    """dst = src / (1 + e ** -src). The two may not overlap."""
    require_apart(dst, count, src, count)
    _activate(_SILU, dst, src, count)
