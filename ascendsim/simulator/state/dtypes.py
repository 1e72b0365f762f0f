"""Element types, and their conversion to and from bits.

A dtype is a code: `4 * family + log2(bytes)`. The intrinsics take a constant code; the routines take any.
"""

import math
from typing import Any

import ml_dtypes
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..jit.handles import Handle
from ..jit.memory import WORD, below, bits_float, float_bits, pointer
from ..jit.routine import inlined, routine

UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64 = range(8)
FLOAT16, FLOAT32, FLOAT64, BFLOAT16 = 9, 10, 11, 13
CODES = 16

NUMPY_DTYPES: dict[int, np.dtype] = {
    **{UINT8 + shift: np.dtype(f"u{1 << shift}") for shift in range(4)},
    **{INT8 + shift: np.dtype(f"i{1 << shift}") for shift in range(4)},
    FLOAT16: np.dtype("f2"),
    FLOAT32: np.dtype("f4"),
    FLOAT64: np.dtype("f8"),
    BFLOAT16: np.dtype(ml_dtypes.bfloat16),
}
_CODES = {dtype: code for code, dtype in NUMPY_DTYPES.items()}


class DType(Handle):
    """An element type inside a kernel. NumPy accepts it wherever it takes a dtype."""

    code: int

    @property
    def dtype(self) -> np.dtype:
        return NUMPY_DTYPES[self._words[0]]

    def _is_floating(self) -> bool:
        return self._words[0] > INT64

    def __eq__(self, other: Any) -> bool:
        return self.dtype == other

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return self.dtype.name

    itemsize = property(lambda self: self.dtype.itemsize)


def code_of(dtype: Any) -> int:
    """bool and the float8 types have no arithmetic here, so they are bytes."""
    if isinstance(dtype, DType):
        return dtype._words[0]
    dtype = np.dtype(dtype)
    if dtype in _CODES:
        return _CODES[dtype]
    if dtype.name.startswith(("bool", "float8")):
        return UINT8
    raise TypeError(f"the machine has no dtype {dtype}")


def code_set(*codes: int) -> int:
    return sum(1 << code for code in codes)


uint8, uint16, uint32, uint64, int8, int16, int32, int64 = (DType((code,)) for code in range(8))
float16, float32, float64, bfloat16 = (DType((code,)) for code in (FLOAT16, FLOAT32, FLOAT64, BFLOAT16))

_I16, _I32, _FLOAT = ir.IntType(16), ir.IntType(32), ir.FloatType()


def _storage(code: int) -> Any:
    return ir.IntType(8 << (code & 3))


def _arithmetic(code: int) -> Any:
    """The type in which a dtype computes. float32 has enough digits that rounding twice changes no narrow result."""
    return types.int64 if code <= INT64 else types.float64 if code == FLOAT64 else types.float32


def _decode(builder: Any, code: int, stored: Any) -> Any:
    if code <= INT64:
        return builder.zext(stored, WORD) if code < INT8 else builder.sext(stored, WORD)
    if code == FLOAT16:
        return builder.fpext(builder.bitcast(stored, ir.HalfType()), _FLOAT)
    if code == BFLOAT16:
        stored = builder.shl(builder.zext(stored, _I32), _I32(16))
    return builder.bitcast(stored, ir.DoubleType() if code == FLOAT64 else _FLOAT)


def _encode(builder: Any, code: int, value: Any) -> Any:
    """Integers wrap, and floats round to nearest even."""
    if code <= INT64:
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
    shift = code & 3
    if shift >= 2:
        return element(UINT32, address, 0) if shift == 2 else element(UINT64, address, 0)
    return element(UINT16, address, 0) if shift == 1 else element(UINT8, address, 0)


@inlined
def store_bits(address: int, code: int, bits: int) -> None:
    shift = code & 3
    if shift >= 2:
        if shift == 2:
            set_element(UINT32, address, 0, bits)
        else:
            set_element(UINT64, address, 0, bits)
    elif shift == 1:
        set_element(UINT16, address, 0, bits)
    else:
        set_element(UINT8, address, 0, bits)


@inlined
def to_int(bits: int, code: int) -> int:
    """An integer dtype's value of the low bits. A uint64 above 2**63 comes out negative."""
    spare = 64 - (8 << (code & 3))
    return (bits << spare) >> spare if code >= INT8 else bits & ~(-2 << (63 - spare))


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
