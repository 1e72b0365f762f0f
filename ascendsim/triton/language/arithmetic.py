"""`triton.language.math`, and the other functions of single lanes that `triton.language` has."""

import math
from collections.abc import Callable
from enum import Enum
from typing import Any

from ..ir import building
from ..ir.building import lanewise
from ..ir.dtypes import bfloat16, float32
from .tensor import METHODS, Block, binary, cast, method, tensor, to_tensor, unify


class PropagateNan(Enum):
    NONE = 0
    ALL = 1


def widen_bfloat16(x: Block) -> Block:
    x = to_tensor(x)
    return cast(x, float32) if x.dtype == bfloat16 else x


def of_floats(op: str, *operands: Block, detail: Any = None) -> Block:
    """An operation that takes floats of one type, and gives that type."""
    widest = operands[0]
    for other in operands[1:]:
        widest = tensor(unify(widest, other)[0])
    kind = to_tensor(widest).dtype
    if not kind.is_floating():
        raise TypeError(f"{detail or op} needs a floating-point operand, not {kind}")
    return tensor(lanewise(op, kind, *(cast(it, kind).node for it in operands), detail=detail))


def declare_function(name: str, op: str, detail: str | None = None) -> Callable[..., Block]:
    def function(*operands: Block, **named: Block) -> Block:
        return of_floats(op, *operands, *named.values(), detail=detail)

    function.__name__ = name
    return function


def from_libm(name: str, symbol: str = "") -> Callable[..., Block]:
    """Computed by the C library in float64, and rounded once."""
    return declare_function(name, "libm", symbol or name)


exp, exp2, sqrt, fma = (method(declare_function(it, it)) for it in ("exp", "exp2", "sqrt", "fma"))
log, log2, cos, sin, erf, tanh = (method(from_libm(it)) for it in ("log", "log2", "cos", "sin", "erf", "tanh"))
sqrt_rn = METHODS["sqrt_rn"] = sqrt
div_rn = declare_function("div_rn", "div")


@method
def floor(x: Block) -> Block:
    return of_floats("floor", x)


@method
def ceil(x: Block) -> Block:
    return x if to_tensor(x).dtype.is_int() else of_floats("ceil", x)


@method
def rsqrt(x: Block) -> Block:
    return of_floats("rsqrt", x)


def fdiv(x: Block, y: Block, ieee_rounding: bool = False) -> Block:
    return of_floats("div", x, y)


@method
def abs(x: Block) -> Block:
    x = to_tensor(x)
    return x if x.dtype.is_int_unsigned() else tensor(lanewise("abs", x.dtype, x.node))


def umulhi(x: Block, y: Block) -> Block:
    left, right = unify(to_tensor(x), to_tensor(y))
    if not left.dtype.is_int():
        raise TypeError(f"umulhi needs integers, not {left.dtype}")
    return tensor(lanewise("umulhi", left.dtype, left, right))


def extreme(op: str, x: Block, y: Block, propagates_nan: bool) -> Block:
    left, right = unify(x, y)
    return tensor(building.lanewise(op, left.dtype, left, right, detail=propagates_nan))


def maximum(x: Block, y: Block, propagate_nan: PropagateNan = PropagateNan.NONE) -> Block:
    return extreme("maximum", widen_bfloat16(x), widen_bfloat16(y), propagate_nan == PropagateNan.ALL)


def minimum(x: Block, y: Block, propagate_nan: PropagateNan = PropagateNan.NONE) -> Block:
    return extreme("minimum", widen_bfloat16(x), widen_bfloat16(y), propagate_nan == PropagateNan.ALL)


def clamp(x: Block, min: Block, max: Block, propagate_nan: PropagateNan = PropagateNan.NONE) -> Block:
    return minimum(maximum(x, min, propagate_nan), max, propagate_nan)


@method
def cdiv(x: Block, div: Block) -> Block:
    if not (isinstance(x, tensor) or isinstance(div, tensor)):
        return -(-x // div) if isinstance(x + div, int) else math.ceil(x / div)
    x, div = to_tensor(x), to_tensor(div)
    return (x + (div - 1)) // div if x.dtype.is_int() and div.dtype.is_int() else cast(ceil(x / div), x.dtype)


@method
def sigmoid(x: Block) -> Block:
    return binary("div", 1, 1 + exp(-x))


def swizzle2d(i: Block, j: Block, size_i: Block, size_j: Block, size_g: Block) -> tuple[Block, Block]:
    position, group_size = i * size_j + j, size_g * size_j
    first_row = position // group_size * size_g
    rows, within = minimum(size_i - first_row, size_g), position % group_size
    return first_row + within % rows, within // rows
