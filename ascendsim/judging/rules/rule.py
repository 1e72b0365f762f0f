"""What an operator admits beyond its reference's own bits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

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
    """

    admits: Callable[[Question], Ruling] = reject_all
    orders: Callable[[Question, Run], Ruling] = reject_all
    nans: Callable[[Question], Ruling] = accept_all
    reference: Callable[..., Any] | None = None
