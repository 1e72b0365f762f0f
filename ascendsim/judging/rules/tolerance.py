"""An operator's `rtol` and `atol`: a float is right if |observed - expected| <= atol + rtol * |expected|."""

import numpy as np

from ...operators import Operator
from ..comparison import Outputs, at, both_nan, is_float, total
from ..verdicts import Method, least_exact
from .rule import Question, Rule, Ruling


def within(observed: np.ndarray, expected: np.ndarray, rtol: float, atol: float) -> np.ndarray:
    """An infinity is close only to itself, and a NaN to any NaN."""
    if not is_float(expected.dtype):
        return observed == expected
    seen, wanted = observed.astype(np.float64), expected.astype(np.float64)
    return np.isclose(seen, wanted, rtol=rtol, atol=atol) | both_nan(seen, wanted)


def tolerant(rule: Rule, operator: Operator, question: Question) -> Ruling:
    """What `rule` rejects, and the operator's tolerance does too."""
    doubted, method = rule.admits(question)
    if not total(doubted):
        return Ruling(doubted, method)
    outputs = zip(question.observed, question.expected, doubted, strict=True)
    rtol, atol = operator.rtol or 0, operator.atol or 0
    rejected = tuple(where[~within(at(seen, where), at(wanted, where), rtol, atol)] for seen, wanted, where in outputs)
    return Ruling(rejected, least_exact(method, Method.TOLERANCE))


def narrowed(expected: Outputs, observed: Outputs) -> Outputs:
    """A reference may compute in float64, which no chip does. Its result is then rounded to the output's dtype."""
    with np.errstate(over="ignore"):
        return tuple(
            wanted.astype(seen.dtype) if wanted.dtype == np.float64 and is_float(seen.dtype) else wanted
            for wanted, seen in zip(expected, observed, strict=True)
        )
