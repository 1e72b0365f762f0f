"""The functions that `libdevice` adds to `triton.language.math`."""

import math

from ..ir import dtypes
from ..ir.dtypes import float32, float64, int32
from . import arithmetic
from .arithmetic import declare_function, exp, fdiv, from_libm, log, of_floats, sqrt
from .tensor import Block, cast, to_tensor, unify, where
from .tensor import tensor as _tensor

globals().update(
    {
        name: from_libm(name)
        for name in (
            *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cosh", "erfc", "expm1", "fmod"),
            *(
                "hypot",
                "j0",
                "j1",
                "lgamma",
                "log10",
                "log1p",
                "logb",
                "remainder",
                "sinh",
                "tan",
                "tgamma",
                "y0",
                "y1",
            ),
        )
    }
)
gamma = from_libm("gamma", "tgamma")
trunc, round, rint, copysign = (declare_function(it, it) for it in ("trunc", "round", "rint", "copysign"))
nearbyint, fast_expf, fast_dividef = rint, exp, fdiv
_BESSEL_TERMS = 120  # of the series, which is enough until float32 overflows
_NEWTON_STEPS = 4
_WINITZKI = 0.147


def _as_float(x: Block) -> Block:
    x = to_tensor(x)
    return x if x.dtype.is_floating() else cast(x, float32)


def _bits(x: Block) -> Block:
    return cast(x, dtypes.get_int_dtype(x.dtype.primitive_bitwidth, signed=True), bitcast=True)


def pow(arg0: Block, arg1: Block) -> Block:
    base, exponent = (_as_float(_tensor(it)) for it in unify(arg0, arg1))
    return of_floats("libm", base, exponent, detail="pow")


def exp10(arg0: Block) -> Block:
    return pow(10.0, arg0)


def reciprocal(arg0: Block) -> Block:
    return fdiv(1.0, arg0)


def relu(arg0: Block) -> Block:
    return where(arg0 < 0, 0, arg0)


def isnan(arg0: Block) -> Block:
    return to_tensor(arg0) != arg0


def isinf(arg0: Block) -> Block:
    return arithmetic.abs(_as_float(arg0)) == math.inf


def isfinited(arg0: Block) -> Block:
    return arithmetic.abs(_as_float(arg0)) < math.inf


finitef = isfinited


def signbit(arg0: Block) -> Block:
    return _bits(to_tensor(arg0)) < 0


def float_as_int(arg0: Block) -> Block:
    return cast(arg0, int32, bitcast=True)


def int_as_float(arg0: Block) -> Block:
    return cast(arg0, float32, bitcast=True)


def ilogb(arg0: Block) -> Block:
    return cast(of_floats("libm", cast(arg0, float64), detail="logb"), int32)


def ldexp(arg0: Block, arg1: Block) -> Block:
    return cast(cast(arg0, float64) * arithmetic.exp2(cast(arg1, float64)), arg0.dtype)


def div_rz(arg0: Block, arg1: Block) -> Block:
    kind = unify(arg0, arg1)[0].dtype
    if kind == float64:
        raise TypeError("div_rz of fp64 is not modelled")
    return cast(cast(arg0, float64) / cast(arg1, float64), kind, fp_downcast_rounding="rtz")


def nextafter(arg0: Block, arg1: Block) -> Block:
    start: Block
    start, goal = map(_tensor, unify(arg0, arg1))
    bits = _bits(start)
    stepped = cast(where((start < goal) == (start > 0), bits + 1, bits - 1), start.dtype, bitcast=True)
    least = copysign(cast(bits * 0 + 1, start.dtype, bitcast=True), goal)
    moved = where(start == goal, goal, where(start == 0, least, stepped))
    return where(isnan(start) | isnan(goal), math.nan, moved)


def erfinv(arg0: Block) -> Block:
    """Winitzki's estimate, refined by Newton's method in float64."""
    x = cast(arg0, float64)
    spread = log((1 - x) * (1 + x))
    middle = 2 / (math.pi * _WINITZKI) + spread / 2
    root = copysign(sqrt(sqrt(middle * middle - spread / _WINITZKI) - middle), x)
    for _ in range(_NEWTON_STEPS):
        root = root - (arithmetic.erf(root) - x) * exp(root * root) * (math.sqrt(math.pi) / 2)
    return cast(where(arithmetic.abs(x) == 1, x * math.inf, root), arg0.dtype)


def cyl_bessel_i0(arg0: Block) -> Block:
    x = cast(arg0, float64)
    quarter_square, total = x * x / 4, 1.0
    for term in range(_BESSEL_TERMS, 0, -1):
        total = 1 + total * quarter_square * term**-2
    return cast(total, arg0.dtype)
