"""Scalars of a fixed width."""

import math
import operator
from typing import Any

from ....findings import Kind
from ...access.scalars import computed_scalar, converted, give_operand, released_bits, wrapped_scalar
from ...checks.legality import require, rule
from ...checks.problems import complain, problem
from ...jit.elements import add_bits, from_float, is_float, is_integer, to_float, to_int
from ...jit.memory import below, float_bits, high_product, likely, shift_down, wrapping_add, wrapping_multiply
from ...jit.methods import define_operator
from ...jit.routine import cold, inlined, routine
from ...state.cores import State
from ...state.handles import DType, Value, make_value
from ...state.loops import TENSORS, loop_of
from ...target.dtypes import FORMATS, INT64, NUMPY_DTYPES, UINT32, UINT64
from ..loops import ADD
from ..parameters import Bits, Line, Number
from ..registry import Instruction, instruction

_LOW_WORD = 2**32 - 1

NOT_AN_INTEGER = rule("takes an integer dtype; core.value rounds to a float")
WRAPS = problem(
    Kind.INTEGER_WRAP,
    lambda event, number, wrapped, code: (
        f"{event.instruction}: {number} does not fit {NUMPY_DTYPES[code]}, "
        f"and wraps to {wrapped % 2**64 if code == UINT64 else wrapped}"
    ),
)
SUM_WRAPS = problem(
    Kind.INTEGER_WRAP,
    lambda event, number, quotient, code: (
        f"{event.instruction}: the sum inside the division of {number} does not fit {FORMATS[code].bits} bits, "
        f"so the quotient comes out as {quotient}"
    ),
)


@cold
def convert(core: State, value: Value, code: int) -> int:
    """The value's bits as another dtype, by C's rules."""
    if is_float(code):
        return from_float(to_float(value.bits, value.code), code)
    if is_integer(value.code):
        whole = to_int(value.bits, value.code)
    else:
        real = to_float(value.bits, value.code)
        whole = 0 if math.isnan(real) else int(min(max(real, -(2.0**63)), 2.0**63 - 1024))
    wrapped = to_int(whole, code)
    if wrapped != whole and core.checking and not value.origin:
        complain(core, WRAPS(whole, wrapped, code))
    return wrapped


@inlined
def bits_as(core: State, value: Value, code: int) -> int:
    fits = value.code == INT64 and is_integer(code) and to_int(value.bits, code) == value.bits
    return value.bits if likely(value.code == code or fits) else convert(core, value, code)


@routine
def load_operand(core: State, scalar: Value, code: int) -> None:
    give_operand(core, scalar, code, bits_as(core, scalar, code))


@inlined
def as_number(bits: int, code: int) -> int:
    return to_int(bits, code) if is_integer(code) else float_bits(to_float(bits, code))


@instruction(inline=True, counted=False)
def value(core: State, number: Value, dtype: DType, line: Line) -> Value:
    """A number or a Value, converted to `dtype`."""
    if number.bits == 0 and is_integer(number.code) and number.origin == 0:
        return make_value((core, 0, dtype.code, 0))
    core.site = line
    bits = bits_as(core, number, dtype.code)
    return make_value((core, bits, dtype.code, converted(core, number, dtype.code, bits)))


@instruction(inline=True, counted=False)
def item(value: Value, line: Line) -> Number:
    """The Value as a Python int or float. It must be defined."""
    return as_number(value.bits if likely(value.origin == 0) else released_bits(value, line), value.code)


@inlined
def _sum_wraps(first: int, second: int, total: int, code: int) -> bool:
    first, second, total = to_int(first, code), to_int(second, code), to_int(total, code)
    if code == UINT64:
        return below(total, first)
    return (first ^ total) & (second ^ total) < 0 if code == INT64 else first + second != total


@cold
def _origin_of_sum(value: Value, other: Value, addend: int, bits: int, line: Line) -> int:
    core, code = value.core, value.code
    core.site = line
    other = make_value((core, addend, code, converted(core, other, code, addend)))
    origin = computed_scalar(core, loop_of(ADD, code, code, TENSORS), value, value, other, bits)
    return origin if origin else wrapped_scalar(core, code)


def _scalar_add(value: Value, other: Value, line: Line) -> Value:
    core, code = value.core, value.code
    if other.code != code:
        core.site = line
    addend = bits_as(core, other, code)
    bits, origin = add_bits(value.bits, addend, code), 0
    has_wrapped = is_integer(code) and _sum_wraps(value.bits, addend, bits, code) and core.checking != 0
    if not likely(value.origin | other.origin == 0 and not has_wrapped):
        origin = _origin_of_sum(value, other, addend, bits, line)
    return make_value((core, bits, code, origin))


_ADD = Instruction(_scalar_add, inline=True, counted=False)
_ADD.name = "+"
Value.__add__ = _ADD.for_python()  # type: ignore[method-assign]
define_operator(_ADD.for_compiled_code(), operator.add, operator.iadd)


def _refuse_to_test(value: Value, *other: Any) -> bool:
    raise TypeError("a Value cannot be tested or compared; use value.item(), or tensor.get_value for tensor.load")


Value.__bool__ = Value.__eq__ = _refuse_to_test  # type: ignore[attr-defined, method-assign, assignment]


@instruction(inline=True, counted=False)
def fixed(core: State, number: Bits, dtype: DType) -> int:
    """An integer as a variable of that C type would hold it. If it wraps, that is a finding."""
    require(core, is_integer(dtype.code), NOT_AN_INTEGER())
    wrapped = to_int(number, dtype.code)
    if (wrapped != number or (dtype.code == UINT64 and number < 0)) and core.checking:
        complain(core, WRAPS(number, wrapped, dtype.code))
    return wrapped


@instruction(ascend_c="UintDiv", inline=True)
def uint_div(core: State, number: Bits, magic: Bits, shift: int, dtype: DType, line: Line) -> int:
    """Divide by a divisor's magic number and shift, in uint32 or uint64. If the sum inside wraps, that is a finding."""
    dividend: int = number
    if dtype.code == UINT32:
        dividend &= _LOW_WORD
        total = dividend + shift_down(wrapping_multiply(dividend, magic & _LOW_WORD), 32) & _LOW_WORD
    else:
        total = wrapping_add(dividend, high_product(dividend, magic))
    quotient = shift_down(total, shift & 63)
    if not likely(not below(total, dividend)) and core.checking:
        core.site = line
        complain(core, SUM_WRAPS(dividend, quotient, dtype.code))
    return quotient
