"""Floats in registers. One narrower than float32 is held as its bits, and decoded for each operation."""

import math

import ml_dtypes

from ..ir.dtypes import bfloat16, dtype, float16, float32, float64
from .assembly import Assembly, Value

_MANTISSA, _BIAS = 23, 127  # of float32
_SIGN = 0x80000000
_ROUNDER = 1.5 * 2**_MANTISSA  # adding it leaves a small number's nearest integer in the low bits
_LN2_HIGH = 0.693359375  # few enough bits that its product with an exponent is exact
_EXP_DEGREE = 7


def lane_of(kind: dtype) -> str:
    return "float" if kind == float32 else "double" if kind == float64 else f"i{kind.primitive_bitwidth}"


def _has_unsigned_zero(kind: dtype) -> bool:
    """Such a format spends the bits of -0 on its only NaN."""
    return kind.numpy.name.endswith("fnuz")


def decode(code: Assembly, bits: Value, kind: dtype) -> Value:
    if kind in (float32, float64):
        return bits
    if kind == float16:
        return code.cast("fpext", code.cast("bitcast", bits, "half"), "float")
    wide = code.resize(bits, "i32")
    if kind == bfloat16:
        return code.cast("bitcast", code.op("shl", wide, 16), "float")
    magnitude = code.op("and", wide, 0x7F)
    shifted = code.cast("bitcast", code.op("shl", magnitude, _MANTISSA - kind.fp_mantissa_width), "float")
    size = code.op("mul", shifted, 2.0 ** (_BIAS - kind.exponent_bias))
    if _has_unsigned_zero(kind):
        size = code.select(code.compare("eq", wide, 0x80), math.nan, size)
    else:
        size = code.select(code.compare("ogt", size, float(ml_dtypes.finfo(kind.numpy).max)), math.nan, size)
        size = code.select(code.compare("eq", magnitude, 0x7C), math.inf, size) if kind.is_fp8e5() else size
    return code.select(code.compare("ne", magnitude, wide), code.op("sub", -0.0, size), size)


def _round_bits(code: Assembly, bits: Value, dropped: int) -> Value:
    """To nearest, and of two to the even."""
    odd = code.op("and", code.op("lshr", bits, dropped), 1)
    return code.op("lshr", code.op("add", bits, odd, (1 << dropped - 1) - 1), dropped)


def _encode_float8(code: Assembly, value: Value, kind: dtype) -> Value:
    """What is too large becomes the largest finite number, as in Triton."""
    limits, dropped = ml_dtypes.finfo(kind.numpy), _MANTISSA - kind.fp_mantissa_width
    size = code.intrinsic("minnum", code.intrinsic("fabs", value), float(limits.max))
    normal = _round_bits(code, code.cast("bitcast", size, "i32"), dropped)
    normal = code.op("sub", normal, _BIAS - kind.exponent_bias << kind.fp_mantissa_width)
    steps = code.intrinsic("roundeven", code.op("fdiv", size, float(limits.smallest_subnormal)))
    magnitude = code.select(code.compare("olt", size, float(limits.tiny)), code.cast("fptosi", steps, "i32"), normal)
    sign = code.op("lshr", code.op("and", code.cast("bitcast", value, "i32"), _SIGN), 24)
    if _has_unsigned_zero(kind):
        sign = code.select(code.compare("eq", magnitude, 0), 0, sign)
    nan = 0x80 if _has_unsigned_zero(kind) else 0x7F
    return code.resize(code.select(code.compare("uno", value, value), nan, code.op("or", magnitude, sign)), "i8")


def _truncate(code: Assembly, value: Value, rounded: Value, back: Value) -> Value:
    """The bits of a number that was rounded to nearest, had it been rounded toward zero."""
    grew = code.compare("ogt", code.intrinsic("fabs", back), code.intrinsic("fabs", value))
    return code.op("sub", rounded, code.resize(grew, rounded.lane))


def _narrow_double(code: Assembly, value: Value, to_odd: bool) -> Value:
    """Toward zero. An odd last bit for what was lost keeps a second rounding right."""
    single = code.cast("fptrunc", value, "float")
    back = code.cast("fpext", single, "double")
    bits = _truncate(code, value, code.cast("bitcast", single, "i32"), back)
    if to_odd:
        bits = code.op("or", bits, code.resize(code.compare("one", back, value), "i32"))
    return code.cast("bitcast", bits, "float")


def encode(code: Assembly, value: Value, kind: dtype, toward_zero: bool = False) -> Value:
    """A float or a double, rounded once."""
    if kind == float64:
        return code.cast("fpext", value, "double")
    if value.lane == "double" and (toward_zero or kind != float32):
        value = _narrow_double(code, value, to_odd=not toward_zero)
    value = code.cast("fptrunc", value, "float")
    if kind == float32:
        return value
    if kind == float16:
        bits = code.cast("bitcast", code.cast("fptrunc", value, "half"), "i16")
    elif kind == bfloat16:
        rounded = _round_bits(code, code.cast("bitcast", value, "i32"), 16)
        bits = code.resize(code.select(code.compare("uno", value, value), 0x7FC0, rounded), "i16")
    else:
        bits = _encode_float8(code, value, kind)
    return _truncate(code, value, bits, decode(code, bits, kind)) if toward_zero else bits


def exponential(code: Assembly, x: Value, base_two: bool) -> Value:
    """Of float32, to about an ulp: a power of two times Taylor's polynomial of what is left."""
    limit = 160.0 * (1 if base_two else math.log(2))  # past overflow and underflow alike
    x = code.select(code.compare("ogt", x, limit), limit, x)
    underflows = code.compare("olt", x, -limit)
    x = code.select(underflows, 0.0, x)  # and not the limit, whose subnormal products are slow
    shifted = code.op("add", x if base_two else code.op("mul", x, 1 / math.log(2)), _ROUNDER)
    power = code.op("sub", shifted, _ROUNDER)
    if base_two:
        rest = code.op("mul", code.op("sub", x, power), math.log(2))
    else:
        rest = code.intrinsic("fma", power, _LN2_HIGH - math.log(2), code.intrinsic("fma", power, -_LN2_HIGH, x))
    result: Value | float = 1 / math.factorial(_EXP_DEGREE)
    for degree in reversed(range(_EXP_DEGREE)):
        result = code.intrinsic("fma", rest, result, 1 / math.factorial(degree))
    exponent = code.op("ashr", code.op("shl", code.cast("bitcast", shifted, "i32"), 16), 16)
    half = code.op("ashr", exponent, 1)  # in two steps, since the whole power may not be a float32
    for part in (half, code.op("sub", exponent, half)):
        result = code.op(
            "mul", result, code.cast("bitcast", code.op("shl", code.op("add", part, _BIAS), _MANTISSA), "float")
        )
    return code.select(underflows, 0.0, result)


def call_libm(code: Assembly, name: str, *operands: Value) -> Value:
    """Each lane in turn, in float64."""
    doubles = code.alike(*(code.cast("fpext", it, "double") for it in operands))
    width = doubles[0].width
    if width == 1:
        return code.call(name, "double", 1, *doubles)
    slots = [code.holding(it) for it in doubles]
    with code.counting(0, width) as lane:
        addresses = [code.offset(it.address, lane, "double") for it in slots]
        code.store(code.call(name, "double", 1, *(code.load(it, "double") for it in addresses)), addresses[0])
    return slots[0].get()
