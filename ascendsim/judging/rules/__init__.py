"""One rule for each operator that has more than one right answer."""

from dataclasses import replace
from functools import partial

import numpy as np

from ... import reference
from ...operators import Operator
from ..comparison import at, both_nan
from ..verdicts import Method
from . import indirect_load, scatter_add_with_sorted, scatter_update, unique
from .rule import Question, Rule, Ruling
from .tolerance import tolerant

# By reference, not by name: a rule is about the operation, whichever kernel computes it.
_RULES = {
    reference.indirect_load: indirect_load.RULE,
    reference.masked_select: Rule(computes=False),
    reference.scatter_add_with_sorted: scatter_add_with_sorted.RULE,
    reference.scatter_update: scatter_update.RULE,
    reference.unique: unique.RULE,
}


def _any_nan(question: Question) -> Ruling:
    outputs = zip(question.observed, question.expected, question.doubted, strict=True)
    return Ruling(tuple(where[~both_nan(at(seen, where), at(wanted, where))] for seen, wanted, where in outputs))


def _ask(operator: Operator, question: Question) -> Ruling:
    assert operator.admits
    several = len(question.observed) > 1
    answer = operator.admits(question.observed if several else question.observed[0], **question.arguments)
    masks = [np.asarray(mask) for mask in (answer if isinstance(answer, tuple) else (answer,))]
    if [(mask.dtype, mask.shape) for mask in masks] != [(bool, output.shape) for output in question.observed]:
        raise TypeError(f"admits of {operator.name} must return, for each output, a bool array of that output's shape")
    rejected = tuple(where[~at(mask, where)] for mask, where in zip(masks, question.doubted, strict=True))
    return Ruling(rejected, Method.OPERATOR_RULE)


def _exact_rule(operator: Operator) -> Rule:
    if operator.admits:
        return Rule(admits=partial(_ask, operator))
    return next((rule for known, rule in _RULES.items() if known is operator.reference), Rule(admits=_any_nan))


def rule_for(operator: Operator) -> Rule:
    rule = _exact_rule(operator)
    return replace(rule, admits=partial(tolerant, rule, operator)) if operator.has_tolerance else rule
