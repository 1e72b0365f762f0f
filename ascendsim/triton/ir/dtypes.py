"""Triton's types, under Triton's names."""

import functools
import math
from enum import Enum
from typing import Any

import ml_dtypes
import numpy as np


class dtype:
    """The type of one lane. Two of one name are equal."""

    class SIGNEDNESS(Enum):
        SIGNED = 0
        UNSIGNED = 1

    class KIND(Enum):
        BOOLEAN = 0
        INTEGRAL = 1
        FLOATING = 2

    def __init__(self, name: str) -> None:
        if name not in _NUMPY:
            raise TypeError(f"{name!r} is not a dtype that ascendsim models")
        self.name, self.numpy = name, np.dtype(_NUMPY[name])
        self.itemsize = self.numpy.itemsize
        self.primitive_bitwidth = 1 if name == "int1" else 8 * self.itemsize
        if self.is_int():
            self.int_bitwidth = self.primitive_bitwidth
            self.int_signedness = dtype.SIGNEDNESS.SIGNED if self.is_int_signed() else dtype.SIGNEDNESS.UNSIGNED
        else:
            limits = ml_dtypes.finfo(self.numpy)
            self.fp_mantissa_width, self.exponent_bias = limits.nmant, 1 - limits.minexp

    @property
    def scalar(self) -> "dtype":
        return self

    def is_int(self) -> bool:
        return self.name.startswith(("int", "uint"))

    def is_int_signed(self) -> bool:
        return self.name.startswith("int") and self.name != "int1"

    def is_int_unsigned(self) -> bool:
        return self.is_int() and not self.is_int_signed()

    def is_floating(self) -> bool:
        return self.name.startswith(("fp", "bf"))

    def is_standard_floating(self) -> bool:
        return self.is_floating() and not self.is_fp8()

    def is_fp8(self) -> bool:
        return self.name.startswith("fp8")

    def is_bool(self) -> bool:
        return self.name == "int1"

    def is_ptr(self) -> bool:
        return False

    def is_block(self) -> bool:
        return False

    def is_const(self) -> bool:
        return False

    def kind(self) -> "dtype.KIND":
        return dtype.KIND.BOOLEAN if self.is_bool() else dtype.KIND.INTEGRAL if self.is_int() else dtype.KIND.FLOATING

    def get_int_max_value(self) -> int:
        return (1 << self.primitive_bitwidth - self.is_int_signed()) - 1

    def get_int_min_value(self) -> int:
        return -(1 << self.primitive_bitwidth - 1) if self.is_int_signed() else 0

    def __getattr__(self, name: str) -> Any:
        """`is_fp32()`, `is_int8()` and their kin."""
        if name.startswith(("is_fp", "is_bf", "is_int", "is_uint")):
            return lambda: self.name == name.removeprefix("is_")
        raise AttributeError(f"the type {self.__dict__.get('name')} has no attribute {name!r}")

    def __eq__(self, other: Any) -> bool:
        other = other if isinstance(other, dtype) else getattr(other, "value", None)
        return isinstance(other, dtype) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        """As source, since FlagGems writes it into the kernels that it generates."""
        return "triton.language." + self.name.replace("fp", "float").replace("bf", "bfloat")


class pointer_type(dtype):
    """An address, which counts bytes."""

    def __init__(self, element_ty: dtype, address_space: int = 1, const: bool = False) -> None:
        if not isinstance(element_ty, dtype):
            raise TypeError(f"a pointer's element_ty must be a dtype, not {element_ty!r}")
        self.element_ty, self.address_space = element_ty, address_space
        self.name, self.numpy = f"pointer<{element_ty}>", np.dtype(np.int64)
        self.itemsize, self.primitive_bitwidth = 8, 64

    def is_ptr(self) -> bool:
        return True

    __repr__ = dtype.__str__


class block_type(dtype):
    """What a block's `.type` is."""

    def __init__(self, element_ty: dtype, shape: tuple[int, ...]) -> None:
        self.element_ty, self.shape, self.numel = element_ty, tuple(shape), math.prod(shape)
        self.name = f"<{list(shape)}, {element_ty}>"

    @property
    def scalar(self) -> dtype:
        return self.element_ty

    def is_block(self) -> bool:
        return True

    def get_block_shapes(self) -> tuple[int, ...]:
        return self.shape

    __repr__ = dtype.__str__


_NUMPY: dict[str, Any] = {
    "int1": np.bool_,
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{f"fp{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
    "fp8e4b8": ml_dtypes.float8_e4m3fnuz,
    "fp8e5b16": ml_dtypes.float8_e5m2fnuz,
}
DTYPES = {repr(it).removeprefix("triton.language."): it for it in map(dtype, _NUMPY)}
int1, int8, int32, int64, uint8, uint32, uint64, float16, bfloat16, float32, float64 = (
    DTYPES[name]
    for name in (
        "int1",
        "int8",
        "int32",
        "int64",
        "uint8",
        "uint32",
        "uint64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
    )
)


def get_int_dtype(bitwidth: int, signed: bool) -> dtype:
    return int1 if bitwidth == 1 else dtype(f"{'int' if signed else 'uint'}{bitwidth}")


@functools.cache
def pointer_to(given: Any) -> pointer_type:
    """The type of an argument whose `dtype` is torch's, or Triton's own."""
    if isinstance(given, dtype):
        return pointer_type(given)
    name = str(given).removeprefix("torch.")
    for candidate in DTYPES.values():
        if candidate.numpy.name == name:
            return pointer_type(candidate)
    raise TypeError(f"Triton has no pointer to {given}")
