"""Which differences from the simulator another legal order of its kernel explains."""

from typing import Any

import numpy as np

from ..findings import Finding, Kind
from ..results import Run
from ..simulator.execution import execute
from .comparison import NOWHERE, Outputs, Positions, at, both_nan, common, differences, total, without
from .rules.rule import Rule, Ruling
from .standard import Standard
from .verdicts import Method, least_exact

SCHEDULES = 16

_UNORDERED = {Kind.RACE, Kind.ORDER_DEPENDENT}


def first_finding(run: Run, kinds: set[Kind]) -> Finding | None:
    return next((finding for finding in run.findings if finding.kind in kinds), None)


def unexplained(standard: Standard, run: Run, observed: Outputs, differing: Positions, wrong: Positions) -> Ruling:
    """Those of the differing elements that no legal order of the kernel gives."""
    left, method = differing, Method.BITS
    if standard.fits(observed) and standard.fits(run.outputs):
        doubted = without(differing, wrong, standard.faults(run.outputs).rejected)
        with np.errstate(all="ignore"):
            # The machine does not model which NaN an arithmetic instruction gives.
            outputs = zip(observed, run.outputs, doubted, strict=True)
            nans = tuple(where[both_nan(at(seen, where), at(simulated, where))] for seen, simulated, where in outputs)
            nans = without(nans, standard.rule.nans(standard.question(observed, nans)).rejected)
            left, doubted = without(left, nans), without(doubted, nans)
            if total(doubted):
                rejected, method = standard.rule.orders(standard.question(observed, doubted), run)
                left = without(left, without(doubted, rejected))

    # A rule knows the orders of a sound kernel on valid input. Other orders can only be sampled.
    modelled = standard.rule.orders is not Rule.orders and not first_finding(
        run, {Kind.VENDOR_DEFECT, Kind.INVALID_INPUT}
    )
    unordered = any(it.kind in _UNORDERED for it in (*run.findings, *run.notes))
    settings: dict[str, Any] = {"chip": run.plan.chip, "repaired": run.plan.repaired, "check": False}
    varies = np.zeros(len(observed), bool)
    for seed in range(SCHEDULES if unordered and not modelled else 0):
        if not total(left):
            break
        other = execute(standard.operator, (), standard.arguments, schedule=seed, **settings)
        left, method = common(left, differences(observed, other.outputs)), least_exact(method, Method.SCHEDULES)
        varies |= [it.size > 0 for it in differences(run.outputs, other.outputs)]

    # Float atomics have far more orders than can be sampled, so there the tolerance stands in for a rounding bound.
    if standard.operator.has_tolerance and any(it.kind == Kind.ORDER_DEPENDENT for it in run.notes):
        tolerated = without(left, wrong, standard.faults(run.outputs).rejected)
        tolerated = tuple(where if moves else NOWHERE for where, moves in zip(tolerated, varies, strict=True))
        if total(tolerated):
            left, method = without(left, tolerated), Method.TOLERANCE
    return Ruling(left, method)
