"""The number formats of 8 and 4 bits. The chip only moves and casts them, so their tensors hold bytes.

Elements of 4 bits lie two to a byte, the first one low.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from .dtypes import BFLOAT16, FLOAT16, FLOAT32, INT16, code_set


class NarrowFormat(NamedTuple):
    name: str
    values: Sequence[float]  # by its bits
    made_from: int  # the dtypes of the chip's casts
    made_into: int

    @property
    def per_byte(self) -> int:
        return 2 if len(self.values) == 16 else 1

    def values_of(self, packed: np.ma.MaskedArray) -> np.ma.MaskedArray:
        """Its bytes as float32, which holds every value exactly."""
        bits = (packed.data[:, None] >> 4 * np.arange(self.per_byte)).ravel() % len(self.values)
        return np.ma.array(
            np.array(self.values, np.float32)[bits], mask=np.ma.getmaskarray(packed).repeat(self.per_byte)
        )


def _values_of(dtype: Any, bits: int) -> list[float]:
    with np.errstate(invalid="ignore"):
        return np.arange(1 << bits, dtype=np.uint8).view(dtype).astype(np.float64).tolist()


def _with_sign(magnitude: Callable[[int], float], bits: int) -> list[float]:
    return [sign * magnitude(rest) for sign in (1.0, -1.0) for rest in range(1 << bits - 1)]


# The first four of hifloat8's seven bits say how wide its exponent is: the least such bits, and the widths of the
# exponent and of the fraction. An exponent is a sign, and a magnitude whose leading 1 is left out.
_HIFLOAT_FIELDS = ((0b1100, 4, 1), (0b1000, 3, 2), (0b0100, 2, 3), (0b0010, 1, 3), (0b0001, 0, 3))
HIFLOAT_NAN, _HIFLOAT_INFINITY, _HIFLOAT_SUBNORMAL_BIAS = 0x80, 0x6F, 23


def _hifloat(rest: int) -> float:
    if rest == _HIFLOAT_INFINITY:
        return math.inf
    for least, width, fraction_width in _HIFLOAT_FIELDS:
        if rest >> 3 >= least:
            field, leading = rest >> fraction_width & (1 << width) - 1, 1 << width >> 1
            exponent = -field if field & leading else field | leading
            return 2.0**exponent * (1 + rest % 2**fraction_width / 2**fraction_width)
    return 2.0 ** (rest - _HIFLOAT_SUBNORMAL_BIAS) if rest else 0.0


_HIFLOATS = [math.nan if bits == HIFLOAT_NAN else it for bits, it in enumerate(_with_sign(_hifloat, 8))]
_SINGLE, _BRAIN, _BOTH = code_set(FLOAT32), code_set(BFLOAT16), code_set(FLOAT16, FLOAT32)

NARROW_FORMATS = (
    NarrowFormat("float8_e4m3fn", _values_of(ml_dtypes.float8_e4m3fn, 8), _SINGLE, _SINGLE),
    NarrowFormat("float8_e5m2", _values_of(ml_dtypes.float8_e5m2, 8), _SINGLE, _SINGLE),
    NarrowFormat("float8_e8m0fnu", _values_of(ml_dtypes.float8_e8m0fnu, 8), _BRAIN, _BRAIN),
    NarrowFormat("hifloat8", _HIFLOATS, _BOTH, _BOTH),
    NarrowFormat("float4_e2m1fn", _values_of(ml_dtypes.float4_e2m1fn, 4), _BRAIN, _BRAIN),
    NarrowFormat("float4_e1m2", _with_sign(lambda rest: rest / 4, 4), _BRAIN, _BRAIN),
    NarrowFormat("int4", _values_of(ml_dtypes.int4, 4), code_set(FLOAT16, INT16), code_set(FLOAT16, INT16, BFLOAT16)),
)
E4M3, E5M2, E8M0, HIFLOAT8, E2M1, E1M2, INT4 = range(len(NARROW_FORMATS))
