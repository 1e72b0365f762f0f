"""Element types. Compiled code knows one by its code, which is its position in the table."""

from typing import NamedTuple

import ml_dtypes  # noqa: F401  (gives NumPy the name bfloat16)
import numpy as np
from numpy.typing import DTypeLike


class Format(NamedTuple):
    name: str  # NumPy's
    bits: int
    is_float: bool = False
    is_signed: bool = True


FORMATS = (
    *(Format(f"uint{bits}", bits, is_signed=False) for bits in (8, 16, 32, 64)),
    *(Format(f"int{bits}", bits) for bits in (8, 16, 32, 64)),
    *(Format(f"float{bits}", bits, is_float=True) for bits in (16, 32, 64)),
    Format("bfloat16", 16, is_float=True),
)
CODES = len(FORMATS)
NUMPY_DTYPES = tuple(np.dtype(it.name) for it in FORMATS)
_CODES = {dtype: code for code, dtype in enumerate(NUMPY_DTYPES)}


def code_of(dtype: DTypeLike) -> int:
    """bool and the float8 types have no arithmetic here, so they are bytes."""
    dtype = np.dtype(dtype)
    if dtype in _CODES:
        return _CODES[dtype]
    if dtype.type.__name__.startswith(("bool", "float8")):
        return UINT8
    raise TypeError(f"the machine has no dtype {dtype}")


def code_set(*codes: int) -> int:
    """A set as a word with a bit for each member."""
    return sum(1 << code for code in set(codes))


UINT8, UINT16, UINT32, UINT64 = map(code_of, ("uint8", "uint16", "uint32", "uint64"))
INT8, INT16, INT32, INT64 = map(code_of, ("int8", "int16", "int32", "int64"))
FLOAT16, FLOAT32, FLOAT64, BFLOAT16 = map(code_of, ("float16", "float32", "float64", "bfloat16"))

# The sets that instructions take.
FLOATS = code_set(FLOAT16, FLOAT32)
BASIC = FLOATS | code_set(INT16, INT32)
BYTES = code_set(INT8, UINT8)
LONGS = code_set(INT64, UINT64)
WIDE = BASIC | LONGS | code_set(BFLOAT16)
MIDDLE_INTEGERS = code_set(UINT16, UINT32, INT16, INT32)
INTEGERS = BYTES | MIDDLE_INTEGERS | LONGS
EVERY = WIDE | INTEGERS
MIDDLE = BASIC | MIDDLE_INTEGERS | code_set(BFLOAT16)  # every dtype of 2 or 4 bytes
