"""Either zero may stand for both, and NaNs come in any order. The framework's sort leaves the kernel as free."""

import numpy as np

from ...arrays import as_bits
from ..comparison import at, is_float, same_bits
from ..verdicts import Method
from .rule import Question, Rule, Ruling, accept_all, reject_all


def _admits(question: Question) -> Ruling:
    x = question.arguments["x"].reshape(-1)
    if not is_float(x.dtype):
        return reject_all(question)
    values, expected, doubted = question.observed[0], question.expected[0], question.doubted[0]
    nans = expected != expected
    right = (expected == 0) & np.isin(as_bits(values), as_bits(x[x == 0]))
    right[nans] = np.array_equal(np.sort(as_bits(values[nans])), np.sort(as_bits(expected[nans])))
    rejected = [doubted[~right[doubted]], *question.doubted[1:]]

    if question.arguments["return_inverse"] and nans.any():
        # Each NaN must point at a value of its own with its bits, even where it points as the reference's does.
        sources = np.flatnonzero(x != x)
        places = at(question.observed[1], sources)
        inside = np.clip(places, 0, values.size - 1)
        own = (places == inside) & same_bits(values[inside], x[sources]) & (np.bincount(inside)[inside] == 1)
        rejected[1] = np.union1d(np.setdiff1d(rejected[1], sources), sources[~own])
    return Ruling(tuple(rejected), Method.ENUMERATION)


RULE = Rule(admits=_admits, orders=accept_all, nans=reject_all, computes=False)
