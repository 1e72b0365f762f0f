"""The lane operations that the scalar unit and the vector unit share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..target.dtypes import UINT64
from .loops import LaneFunction, difference_wraps, operation, product_wraps, typed_operation


def ordering(function: Callable[[Any, Any], Any], name: str, **options: Any) -> int:
    """Declare an operation that depends on the order of its operands' values. Lanes hold a uint64 as an int64."""

    def build(target: int, source: int) -> LaneFunction:
        if source == UINT64:
            return lambda a, b, old: function(np.uint64(a), np.uint64(b))
        return lambda a, b, old: function(a, b)

    return typed_operation(build, name, **options)


def integer_quotient(code: int) -> LaneFunction:
    """It truncates, as in C."""
    if code == UINT64:
        return lambda a, b, old: np.uint64(a) // np.uint64(b)
    return lambda a, b, old: -a if b == -1 else a // b + (a % b != 0 and (a < 0) != (b < 0))


SUBTRACT = operation(lambda a, b, old: a - b, "subtract", loses=difference_wraps, accumulates=True)
MULTIPLY = operation(lambda a, b, old: a * b, "multiply", loses=product_wraps, accumulates=True)
MAXIMUM = ordering(np.maximum, "maximum", accumulates=True)
MINIMUM = ordering(np.minimum, "minimum", accumulates=True)
ABSOLUTE = operation(lambda a, b, old: abs(a), "abs")
NEGATE = operation(lambda a, b, old: -a, "negate")
SECOND = operation(lambda a, b, old: b, "convert")
