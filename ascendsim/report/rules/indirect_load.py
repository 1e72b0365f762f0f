"""A reduction is right in any order, and arithmetic may give either zero and any NaN."""

import numpy as np

from ... import reference
from ..comparison import at, both_nan, is_float
from ..verdicts import Method
from .rule import Question, Rule, Ruling, reject_all
from .sums import bounded_sums, finite_sums

_FLOAT32 = np.dtype(np.float32)


def _summands(question: Question) -> np.ndarray:
    """The float32 terms of each doubted element, a column each."""
    arguments = question.arguments
    unreduced = {"post_expr": f"float32({arguments['post_expr']})", "reduce": None, "reduce_axes": None}
    terms = reference.indirect_load(**{**arguments, **unreduced})
    axes = list(arguments["reduce_axes"])
    return np.moveaxis(terms, axes, range(len(axes))).reshape(-1, question.expected[0].size)[:, question.doubted[0]]


def _admits(question: Question) -> Ruling:
    arguments, (doubted,) = question.arguments, question.doubted
    observed, expected = at(question.observed[0], doubted), at(question.expected[0], doubted)
    if not is_float(observed.dtype):
        return reject_all(question)
    right = both_nan(observed, expected) | ((observed == expected) & (arguments["reduce"] is not None))
    if arguments["reduce"] != "sum":
        return Ruling((doubted[~right],))
    terms = _summands(question)
    low, high, _, _ = finite_sums(terms.astype(np.float64), _FLOAT32)
    low, high = (end.astype(np.float32).astype(observed.dtype) for end in (low, high))
    right |= np.isfinite(terms).all(0) & (low <= observed) & (observed <= high)
    right |= ~np.isfinite(observed) & bounded_sums(terms, observed)
    return Ruling((doubted[~right],), Method.ROUNDING_BOUND)


RULE = Rule(admits=_admits)
