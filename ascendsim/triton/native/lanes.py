"""The operations on single lanes. None can trap, whatever a masked lane holds."""

from typing import Any

import numpy as np

from ..ir.dtypes import dtype
from .assembly import Assembly, Value, literal
from .floats import call_libm, decode, encode, exponential, lane_of

_PREDICATES = ("lt", "le", "gt", "ge", "eq", "ne")
_FLOAT_INTRINSICS = {
    "rint": "roundeven",
    **{it: it for it in ("sqrt", "floor", "ceil", "trunc", "round", "copysign", "fma")},
}


def _to_integer(code: Assembly, value: Value, kind: dtype, saturates: bool) -> Value:
    """Toward zero. What is out of range saturates, but for a narrow integer at 32 bits, and is then cut."""
    signed, bits = kind.is_int_signed(), kind.primitive_bitwidth
    if bits < 32 and not saturates:
        return code.resize(_to_integer(code, value, dtype("int32"), True), lane_of(kind))
    least, beyond = kind.get_int_min_value(), float(kind.get_int_max_value() + 1)
    floored = code.select(code.compare("ogt", value, least), value, least)
    floored = code.select(code.compare("uno", value, value), 0.0, floored)
    inside = code.cast("fptosi" if signed else "fptoui", floored, lane_of(kind))
    return code.select(code.compare("oge", value, beyond), kind.get_int_max_value(), inside)


def convert(code: Assembly, value: Value, source: dtype, target: dtype, mode: str | None) -> Value:
    if source.is_floating():
        value = decode(code, value, source)
        if target.is_floating():
            return encode(code, value, target, toward_zero=mode == "rtz")
        return (
            code.compare("une", value, 0.0)
            if target.is_bool()
            else _to_integer(code, value, target, mode == "saturate")
        )
    signed = source.is_int_signed()
    if target.is_bool():
        return code.compare("ne", value, 0)
    if target.is_floating():
        return encode(
            code, code.cast("sitofp" if signed else "uitofp", value, "double" if target.is_fp64() else "float"), target
        )
    if mode == "saturate" and source.is_int() and target.is_int():
        if target.get_int_min_value() > source.get_int_min_value():
            value = code.intrinsic("smax", value, target.get_int_min_value())
        if target.get_int_max_value() < source.get_int_max_value():
            value = code.intrinsic("smin" if signed else "umin", value, target.get_int_max_value())
    return code.resize(value, lane_of(target), signed)


def _extreme(code: Assembly, op: str, first: Value, second: Value, propagates_nan: bool) -> Value:
    if propagates_nan:
        return code.intrinsic(op, first, second)
    beats = code.compare("ogt" if op == "maximum" else "olt", second, first)
    return code.select(code.compare("uno", first, first), second, code.select(beats, second, first))


def _of_floats(code: Assembly, op: str, detail: Any, *values: Value) -> Value:
    if op in ("add", "sub", "mul", "div"):
        return code.op("fdiv" if op == "div" else op, *values)
    if op in _FLOAT_INTRINSICS:
        return code.intrinsic(_FLOAT_INTRINSICS[op], *values)
    if op in ("maximum", "minimum"):
        return _extreme(code, op, values[0], values[1], bool(detail))
    if op == "abs":
        return code.intrinsic("fabs", *values)
    if op == "rsqrt":
        return code.op("fdiv", 1.0, code.intrinsic("sqrt", *values))
    if op in ("exp", "exp2") and values[0].lane == "float":
        return exponential(code, values[0], base_two=op == "exp2")
    return call_libm(code, {"libm": detail, "mod": "fmod"}.get(op, op), *values)


def _divide(code: Assembly, kind: dtype, dividend: Value, divisor: Value, remainder: bool) -> Value:
    """Toward zero. Dividing by zero gives zero."""
    signed, lane = kind.is_int_signed(), dividend.lane
    is_zero = code.compare("eq", divisor, 0)
    is_minus_one = code.compare("eq", divisor, -1 if signed else 0)
    safe = code.select(code.op("or", is_zero, is_minus_one), 1, divisor)
    if max(dividend.width, divisor.width) > 1 and divisor.name.startswith("%") and kind.primitive_bitwidth <= 32:
        # Hosts have no vector division of integers, and that of doubles is exact for these.
        doubles = (code.cast("sitofp" if signed else "uitofp", it, "double") for it in (dividend, safe))
        quotient = code.cast("fptosi" if signed else "fptoui", code.op("fdiv", *doubles), lane)
    else:
        quotient = code.op("sdiv" if signed else "udiv", dividend, safe)
    if remainder:
        return code.op("sub", dividend, code.op("mul", quotient, safe))
    return code.select(is_zero, 0, code.select(is_minus_one, code.op("sub", 0, dividend), quotient))


def _of_integers(code: Assembly, op: str, kind: dtype, detail: Any, *values: Value) -> Value:
    sign, bits = "s" if kind.is_int_signed() else "u", kind.primitive_bitwidth
    if op in ("floordiv", "mod"):
        return _divide(code, kind, values[0], values[1], remainder=op == "mod")
    if op in ("maximum", "minimum"):
        return code.intrinsic(sign + op[:3], *values)
    if op == "abs":
        return code.intrinsic("smax", values[0], code.op("sub", 0, values[0]))
    if op == "fma":
        return code.op("add", code.op("mul", *values[:2]), values[2])
    if op == "umulhi":
        product = code.op("mul", *(code.resize(it, f"i{2 * bits}") for it in values))
        return code.resize(code.op("lshr", product, bits), values[0].lane)
    if op == "shr" and detail:
        return code.op("ashr", values[0], code.intrinsic("umin", values[1], bits - 1))
    if op in ("shl", "shr"):  # by the width or more, every bit is shifted out
        return code.select(
            code.compare("ule", values[1], bits - 1), code.op("shl" if op == "shl" else "lshr", *values), 0
        )
    return code.op(op, *values)


def operate(code: Assembly, op: str, result: dtype, source: dtype, detail: Any, *values: Value) -> Value:
    """`source` is the dtype of the first operand."""
    if op == "select":
        return code.select(*values)
    if op == "cast":
        return convert(code, values[0], source, result, detail)
    if op == "bitcast":
        return code.cast("bitcast", values[0], lane_of(result))
    if source.is_floating():
        values = tuple(decode(code, it, source) for it in values)
        if op in _PREDICATES:
            return code.compare("une" if op == "ne" else f"o{op}", *values)
        return encode(code, _of_floats(code, op, detail, *values), result)
    if op in _PREDICATES:
        return code.compare(op if op in ("eq", "ne") else ("s" if source.is_int_signed() else "u") + op, *values)
    return _of_integers(code, op, result, detail, *values)


def constant(bits: int, kind: dtype) -> Value:
    lane = lane_of(kind)
    return literal(bits if lane.startswith("i") else np.array(bits, f"u{kind.itemsize}").view(kind.numpy).item(), lane)
