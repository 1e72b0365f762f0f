"""Elements of each dtype, and their conversion to and from bits.

The intrinsics take a constant code; the formulas and routines take any.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..target.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FORMATS,
    NUMPY_DTYPES,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    code_of,
)
from .formulas import column, formula
from .memory import WORD, below, bits_float, float_bits, pointer
from .routine import inlined, routine

is_float = column(it.is_float for it in FORMATS)
is_integer = column(not it.is_float for it in FORMATS)
is_signed = column(it.is_signed for it in FORMATS)
size_log2 = column(it.itemsize.bit_length() - 1 for it in NUMPY_DTYPES)
as_unsigned = column(code_of(f"u{it.itemsize}") for it in NUMPY_DTYPES)  # the dtype that moves the same bits
unsigned_of_size = column((UINT8, UINT16, UINT32, UINT64))  # by log2 of the bytes


@formula
def size_of(code: int) -> int:
    return 1 << size_log2(code)


_I16, _I32, _FLOAT = ir.IntType(16), ir.IntType(32), ir.FloatType()


def _storage(code: int) -> Any:
    return ir.IntType(FORMATS[code].bits)


def _arithmetic(code: int) -> Any:
    """The type in which a dtype computes. float32 has enough digits that rounding twice changes no narrow result."""
    return types.int64 if is_integer(code) else types.float64 if code == FLOAT64 else types.float32


def _decode(builder: Any, code: int, stored: Any) -> Any:
    if is_integer(code):
        return builder.sext(stored, WORD) if is_signed(code) else builder.zext(stored, WORD)
    if code == FLOAT16:
        return builder.fpext(builder.bitcast(stored, ir.HalfType()), _FLOAT)
    if code == BFLOAT16:
        stored = builder.shl(builder.zext(stored, _I32), _I32(16))
    return builder.bitcast(stored, ir.DoubleType() if code == FLOAT64 else _FLOAT)


def _encode(builder: Any, code: int, value: Any) -> Any:
    """Integers wrap, and floats round to nearest even."""
    if is_integer(code):
        return builder.trunc(value, _storage(code))
    if code == FLOAT16:
        value = builder.fptrunc(value, ir.HalfType())
    if code != BFLOAT16:
        return builder.bitcast(value, _storage(code))
    bits = builder.bitcast(value, _I32)
    odd = builder.and_(builder.lshr(bits, _I32(16)), _I32(1))
    rounded = builder.add(bits, builder.add(odd, _I32(0x7FFF)))
    kept = builder.select(builder.fcmp_unordered("uno", value, value), builder.or_(bits, _I32(0x400000)), rounded)
    return builder.trunc(builder.lshr(kept, _I32(16)), _I16)


def _element_pointer(builder: Any, code: int, base: Any, index: Any) -> Any:
    return builder.gep(pointer(builder, base, _storage(code)), [index])


@intrinsic(prefer_literal=True)
def element(typing_context: Any, code: Any, base: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = builder.load(_element_pointer(builder, code.literal_value, *arguments[1:]), align=1)
        return _decode(builder, code.literal_value, stored)

    return _arithmetic(code.literal_value)(code, types.int64, types.int64), generate


@intrinsic(prefer_literal=True)
def set_element(typing_context: Any, code: Any, base: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = _encode(builder, code.literal_value, arguments[3])
        builder.store(stored, _element_pointer(builder, code.literal_value, *arguments[1:3]), align=1)
        return context.get_dummy_value()

    return types.none(code, types.int64, types.int64, _arithmetic(code.literal_value)), generate


@intrinsic(prefer_literal=True)
def decode(typing_context: Any, code: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _decode(builder, code.literal_value, builder.trunc(arguments[1], _storage(code.literal_value)))

    return _arithmetic(code.literal_value)(code, types.int64), generate


@intrinsic(prefer_literal=True)
def encode(typing_context: Any, code: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(_encode(builder, code.literal_value, arguments[1]), WORD)

    return types.int64(code, _arithmetic(code.literal_value)), generate


@inlined
def load_bits(address: int, code: int) -> int:
    size = size_of(code)
    if size >= 4:
        return element(UINT32, address, 0) if size == 4 else element(UINT64, address, 0)
    return element(UINT16, address, 0) if size == 2 else element(UINT8, address, 0)


@inlined
def store_bits(address: int, code: int, bits: int) -> None:
    size = size_of(code)
    if size >= 4:
        if size == 4:
            set_element(UINT32, address, 0, bits)
        else:
            set_element(UINT64, address, 0, bits)
    elif size == 2:
        set_element(UINT16, address, 0, bits)
    else:
        set_element(UINT8, address, 0, bits)


@inlined
def to_int(bits: int, code: int) -> int:
    """An integer dtype's value of the low bits. A uint64 above 2**63 comes out negative."""
    spare = 64 - 8 * size_of(code)
    return (bits << spare) >> spare if is_signed(code) else bits & ~(-2 << (63 - spare))


@inlined
def add_bits(first: int, second: int, code: int) -> int:
    if code == FLOAT32:
        return encode(FLOAT32, decode(FLOAT32, first) + decode(FLOAT32, second))
    if code == FLOAT16:
        return encode(FLOAT16, decode(FLOAT16, first) + decode(FLOAT16, second))
    if code == BFLOAT16:
        return encode(BFLOAT16, decode(BFLOAT16, first) + decode(BFLOAT16, second))
    if code == FLOAT64:
        return float_bits(bits_float(first) + bits_float(second))
    return np.int64(np.uint64(first) + np.uint64(second))  # type: ignore[return-value]


@routine
def to_float(bits: int, code: int) -> float:
    """Exact, except for a 64-bit integer past 2**53: that rounds to odd, so that a later rounding is still right."""
    if code == FLOAT32:
        return decode(FLOAT32, bits)
    if code == FLOAT16:
        return decode(FLOAT16, bits)
    if code == BFLOAT16:
        return decode(BFLOAT16, bits)
    if code == FLOAT64:
        return bits_float(bits)
    value = to_int(bits, code)
    if below(value, 1 << 53) or (code != UINT64 and -(1 << 53) < value < 0):
        return float(value)
    sticky = value & ~0xFFF | (0x1000 if value & 0xFFF else 0)
    return float(np.uint64(sticky)) if code == UINT64 else float(sticky)


@routine
def from_float(value: float, code: int) -> int:
    """A float dtype's bits, rounded once to nearest even."""
    if code == FLOAT64:
        return float_bits(value)
    bits = encode(FLOAT32, value)
    if code == FLOAT32:
        return bits
    single = decode(FLOAT32, bits)
    if single != value and not math.isnan(value):  # round to odd first
        bits = (bits - (abs(single) > abs(value))) | 1
    return encode(FLOAT16, decode(FLOAT32, bits)) if code == FLOAT16 else encode(BFLOAT16, decode(FLOAT32, bits))


# The globals of a family of loops that has a variant for each dtype, or for each unsigned one.
CODE = 0


def by_dtype(code: int) -> dict[str, Any]:
    return {"CODE": code}
