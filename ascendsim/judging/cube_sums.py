"""The outputs that a kernel may give if its matrix products add their terms in another order.

The kernel is run again with every sum moved by its rounding bound: all up, all down, and then each at random. The first
two bracket an output that only rises or only falls with its sums. For any other, such as a softmax, this is a sample.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy as np

from ..operators import Operator
from ..results import Run
from ..simulator.execution import execute
from ..simulator.runtime.skews import skewed
from ..simulator.target.skews import ALL_UP, FIRST_SEED
from .comparison import Outputs, Positions, at, same_layout, total
from .rules.rule import Question, Rule, Ruling
from .verdicts import Method, least_exact

_SKEWS = range(ALL_UP, FIRST_SEED + 6)
_PRODUCTS = ("mmad", "multiply_")  # how the names of the cube's instructions for them begin


class SumOrders:
    def __init__(self, operator: Operator, arguments: Mapping[str, Any], run: Run) -> None:
        self._operator, self._arguments, self._run = operator, arguments, run
        self._matter = any(count and name.startswith(_PRODUCTS) for name, count in run.counts.items())
        self._outputs: dict[int, Outputs] = {}

    def _skewed(self, skew: int) -> Outputs:
        if skew not in self._outputs:
            plan = self._run.plan
            with skewed(skew):
                run = execute(self._operator, (), self._arguments, chip=plan.chip, repaired=plan.repaired, check=False)
            self._outputs[skew] = run.outputs
        return self._outputs[skew]

    def beyond(self, outputs: Outputs, doubted: Positions) -> Positions:
        """Those of the doubted elements that no such order explains."""
        simulated = self._run.outputs
        if not self._matter or not all(map(same_layout, outputs, simulated)):
            return doubted
        for skew in _SKEWS:
            if not total(doubted) or not all(map(same_layout, moved := self._skewed(skew), simulated)):
                break
            doubted = tuple(
                where[~_is_as_near(*(at(it, where) for it in arrays))]
                for where, *arrays in zip(doubted, outputs, simulated, moved, strict=True)
            )
        return doubted

    def narrow(self, ruling: Ruling, *outputs: Outputs) -> Ruling:
        """Without the elements that are explained in each of these sets of outputs."""
        beyond = zip(*(self.beyond(it, ruling.rejected) for it in outputs), strict=True)
        left = tuple(np.unique(np.concatenate(it)) for it in beyond)
        is_same = total(left) == total(ruling.rejected)
        return ruling if is_same else Ruling(left, least_exact(ruling.method, Method.ROUNDING_BOUND))

    def widen(self, rule: Rule) -> Rule:
        """An element is right too if it and the reference's differ from the simulator's only by such an order."""

        def admits(question: Question) -> Ruling:
            return self.narrow(rule.admits(question), question.observed, question.expected)

        return replace(rule, admits=admits) if self._matter and not self._run.findings else rule


def _is_as_near(seen: np.ndarray, simulated: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """An integer may be an index, for which being near means nothing."""
    if seen.dtype.kind != "f" and seen.dtype != ml_dtypes.bfloat16:
        return (seen == moved) | (seen == simulated)
    seen, simulated, moved = (it.astype(np.float64) for it in (seen, simulated, moved))
    with np.errstate(invalid="ignore"):
        reach = abs(moved - simulated)
        return (seen == moved) | (seen == simulated) | (np.isfinite(reach) & (abs(seen - simulated) <= reach))
