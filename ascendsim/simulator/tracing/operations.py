"""What an explanation calls each of the machine's lane operations, and how far its result is from the exact one."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from ..isa.loops import OPERATIONS
from ..state.loops import operation_of

_CASTS = ("cast", "cast_floor", "cast_ceil", "cast_round", "cast_trunc", "cast_odd")
UNARY = {*_CASTS, "convert", "not", "sqrt", "dequantise", "negate", "abs", "exp", "exp2", "log2", "bessel_k0"}


def _dot(*terms: Any) -> Any:
    """Pairs of factors, after the sum that they are added to if there is one."""
    addends = len(terms) % 2
    return sum(terms[:addends]) + sum(map(operator.mul, terms[addends::2], terms[addends + 1 :: 2]))


_EXACT: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "multiply_add": lambda first, second, addend: first * second + addend,
    "divide": operator.truediv,
    "dot": _dot,
    **dict.fromkeys((*_CASTS, "convert"), operator.pos),
}


def operation_name(loop: int, instruction: str) -> str:
    """An operation that only one instruction has goes by that instruction's name."""
    return OPERATIONS[operation_of(loop)].name or instruction


def rounding_error(operation: str, operands: Sequence[Any], result: Any) -> float | None:
    if operation not in _EXACT:
        return None
    numbers = [int(it) if it.dtype.kind in "iu" else float(it) for it in (*operands, result)]
    if not all(map(math.isfinite, numbers[:-1])) or (operation == "divide" and numbers[1] == 0):
        return None
    if not math.isfinite(numbers[-1]):
        return numbers[-1]
    *given, rounded = map(Fraction, numbers)
    return float(rounded - _EXACT[operation](*given))
