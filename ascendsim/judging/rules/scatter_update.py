"""Any duplicate may win, element by element. The kernel leaves the winner open only where its stores race."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...findings import Kind
from ...results import Run
from ...signatures.rows import update_rows
from ..comparison import at, same_bits
from ..verdicts import Method
from .rows import contributions
from .rule import Question, Rule, Ruling, Scatter, accept_all, reject_all


def _scatter(arguments: Mapping[str, Any]) -> Scatter:
    var, indices, updates = (arguments[name] for name in ("var", "indices", "updates"))
    return Scatter(indices.reshape(-1), update_rows(var, updates, indices.size), np.arange(indices.size), adds=False)


def _admits(question: Question) -> Ruling:
    scatter = _scatter(question.arguments)
    (doubted,) = question.doubted
    observed, right = at(question.observed[0], doubted), np.zeros(doubted.size, bool)
    for places, candidates in contributions(scatter.targets, scatter.rows, doubted):
        right[places] = same_bits(candidates, observed[places]).any(0)
    return Ruling((doubted[~right],), Method.ENUMERATION)


def _orders(question: Question, run: Run) -> Ruling:
    races = any(finding.kind == Kind.RACE for finding in run.findings)
    return accept_all(question) if races else reject_all(question)


RULE = Rule(admits=_admits, orders=_orders, nans=reject_all, scatter=_scatter, computes=False, compacts=False)
