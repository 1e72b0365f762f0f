"""What an operator admits beyond its reference's own bits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...results import Run
from ..comparison import NOWHERE, Outputs, Positions
from ..verdicts import Method


class Question(NamedTuple):
    """`observed` has the dtypes and shapes of `expected`, the reference's outputs. `doubted` is what to decide."""

    arguments: Mapping[str, Any]
    observed: Outputs
    expected: Outputs
    doubted: Positions


class Ruling(NamedTuple):
    rejected: Positions
    method: Method = Method.BITS


class Scatter(NamedTuple):
    """A call in which row `sources[j]` of `rows` goes to row `targets[j]` of `var`, and replaces it or `adds` to it."""

    targets: np.ndarray
    rows: np.ndarray
    sources: np.ndarray
    adds: bool


def reject_all(question: Question, run: Run | None = None) -> Ruling:
    return Ruling(question.doubted)


def accept_all(question: Question, run: Run | None = None) -> Ruling:
    return Ruling((NOWHERE,) * len(question.doubted), Method.ENUMERATION)


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The defaults suit an operator that has one right answer.

    admits: which elements are right, of those that differ from the reference's.
    orders: which elements this run's kernel gives in another order, of those that are right but not the simulator's.
    nans: which NaNs come from arithmetic, whose bits are not modelled, of those that are right but not the simulator's.
    reference: a stand-in for the operator's, which answers for more inputs.
    scatter: a call's updates, for a diagnosis to name them.
    computes: False if the operator only moves values, so that nothing rounds.
    compacts: False if no output's length depends on the values.
    """

    admits: Callable[[Question], Ruling] = reject_all
    orders: Callable[[Question, Run], Ruling] = reject_all
    nans: Callable[[Question], Ruling] = accept_all
    reference: Callable[..., Any] | None = None
    scatter: Callable[[Mapping[str, Any]], Scatter] | None = None
    computes: bool = True
    compacts: bool = True
