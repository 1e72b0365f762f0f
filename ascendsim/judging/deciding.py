"""Whether an observed output is right, and whether the simulated kernel can give it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..arrays import as_array, as_flag, require_values
from ..chips import Chip
from ..findings import Finding, Kind
from ..operators import Operator, find_operator
from ..results import Run
from ..simulator.execution import execute
from .comparison import Outputs, Positions, at, both_nan, common, differences, same_layout, total, without
from .rules import rule_for
from .rules.rule import Question, Rule, Ruling
from .rules.tolerance import narrowed
from .verdicts import MAX_LISTED, Element, Method, Verdict, VerdictKind, least_exact

SCHEDULES = 16

_UNDEFINED = {
    Kind.OUT_OF_BOUNDS_READ,
    Kind.OUT_OF_BOUNDS_WRITE,
    Kind.UB_OVERFLOW,
    Kind.MISALIGNED,
    Kind.UNINITIALIZED,
    Kind.UNWRITTEN_OUTPUT,
    Kind.HANG,
    Kind.ILLEGAL_INSTRUCTION,
}
# The simulator runs these in program order. A chip may too, so they excuse a difference but do not void a match.
_UNTIMED = {Kind.PIPE_HAZARD, Kind.SCALAR_CACHE, Kind.USE_AFTER_FREE}
_UNORDERED = {Kind.RACE, Kind.ORDER_DEPENDENT}
_HOW = {
    Method.BITS: "by their bits",
    Method.ENUMERATION: "by enumeration",
    Method.SCHEDULES: "by other simulated schedules",
    Method.ROUNDING_BOUND: "by a rounding bound",
    Method.OPERATOR_RULE: "by the operator's own rule",
    Method.TOLERANCE: "by the operator's tolerance",
}


@dataclass(frozen=True)
class _Standard:
    """What is right for one call."""

    rule: Rule
    arguments: Mapping[str, Any]
    expected: Outputs

    def fits(self, outputs: Outputs) -> bool:
        return all(map(same_layout, outputs, self.expected))

    def question(self, outputs: Outputs, doubted: Positions) -> Question:
        return Question(self.arguments, outputs, self.expected, doubted)

    def faults(self, outputs: Outputs) -> Ruling:
        doubted = differences(outputs, self.expected)
        if total(doubted) and self.fits(outputs):
            with np.errstate(all="ignore"):
                return self.rule.admits(self.question(outputs, doubted))
        return Ruling(doubted)


def _as_outputs(name: str, value: Any, like: Outputs | None = None) -> Outputs:
    several = isinstance(value, tuple) or (isinstance(value, list) and like is not None and len(like) > 1)
    values = tuple(value) if several else (value,)
    require_values(values)
    if like is None:
        return tuple(np.asarray(as_array(name, it), order="C") for it in values)
    if len(values) != len(like):
        raise ValueError(f"{name} has {len(values)} outputs, but the operator returns {len(like)} for these arguments")
    return tuple(np.asarray(as_array(name, it, model.dtype), order="C") for it, model in zip(values, like, strict=True))


def _first(run: Run, kinds: set[Kind]) -> Finding | None:
    return next((finding for finding in run.findings if finding.kind in kinds), None)


def undefining(run: Run) -> Finding | None:
    """The first finding that leaves the run's result undefined."""
    return _first(run, _UNDEFINED)


def _elements(count: int) -> str:
    return "1 element" if count == 1 else f"{count} elements"


def _misfit(observed: Outputs, expected: Outputs, whose: str) -> str:
    return "".join(
        f" Output {output} is {seen.dtype} {seen.shape}, and {whose} is {wanted.dtype} {wanted.shape}."
        for output, (seen, wanted) in enumerate(zip(observed, expected, strict=True))
        if not same_layout(seen, wanted)
    )


def _writers(run: Run | None, output: int, positions: list[int]) -> list[tuple[int, int] | None]:
    """The core and tile of the last store to each position, where the run has that element and a kernel wrote it."""
    held = [it for it in positions if run and it < run.outputs[output].size]
    rows = zip(held, run.writers(held, output).tolist(), strict=True) if run and held else ()
    found = {position: (core, tile) for position, (core, tile) in rows if core >= 0}
    return [found.get(position) for position in positions]


def _listed(offending: Positions, observed: Outputs, expected: Outputs, run: Run | None) -> dict[str, Any]:
    """The fields of a verdict that say which elements offend."""
    elements: list[Element] = []
    for output, where in enumerate(offending):
        positions = list(map(int, islice(where, MAX_LISTED - len(elements))))
        for position, writer in zip(positions, _writers(run, output, positions), strict=True):
            pair = (
                it.flat[position].item() if position < it.size else None for it in (observed[output], expected[output])
            )
            elements.append(Element(output, position, *pair, *(writer or ())))
    everywhere = tuple(zip((it.shape for it in expected), offending, strict=True))
    return {"count": total(offending), "elements": tuple(elements), "_offending": everywhere}


def _judge_values(standard: _Standard, observed: Outputs) -> Verdict:
    wrong, method = standard.faults(observed)
    if total(wrong):
        message = f"The reference does not admit {_elements(total(wrong))}, decided {_HOW[method]}."
        message += _misfit(observed, standard.expected, "the reference's")
        listed = _listed(wrong, observed, standard.expected, None)
        return Verdict(kind=VerdictKind.UNEXPLAINED, message=message, right=False, method=method, **listed)
    message = f"The reference admits every element, decided {_HOW[method]}. The kernel was not simulated."
    return Verdict(kind=VerdictKind.REORDERED, message=message, right=True, method=method)


def _unexplained(
    operator: Operator, standard: _Standard, run: Run, observed: Outputs, differing: Positions, wrong: Positions
) -> Ruling:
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
    modelled = standard.rule.orders is not Rule.orders and not _first(run, {Kind.VENDOR_DEFECT, Kind.INVALID_INPUT})
    unordered = any(it.kind in _UNORDERED for it in (*run.findings, *run.notes))
    settings: dict[str, Any] = {"chip": run.plan.chip, "repaired": run.plan.repaired, "check": False}
    for seed in range(SCHEDULES if unordered and not modelled else 0):
        if not total(left):
            break
        other = execute(operator, (), standard.arguments, schedule=seed, **settings)
        left, method = common(left, differences(observed, other.outputs)), least_exact(method, Method.SCHEDULES)
    return Ruling(left, method)


def _judge_kernel(operator: Operator, standard: _Standard, run: Run, observed: Outputs) -> Verdict:
    wrong, admitted_by = standard.faults(observed)
    right, differing = not total(wrong), differences(observed, run.outputs)
    rightness = "The output is right." if right else f"The reference does not admit {_elements(total(wrong))}."
    defects = ", ".join(it.defect for it in run.findings if it.kind == Kind.VENDOR_DEFECT and it.defect)

    def verdict(kind: VerdictKind, message: str, method: Method, offending: Positions, expected: Outputs) -> Verdict:
        listed = _listed(offending, observed, expected, run if kind == VerdictKind.UNEXPLAINED else None)
        return Verdict(kind=kind, message=message, right=right, method=method, run=run, **listed)

    if cause := _first(run, _UNDEFINED | _UNTIMED if total(differing) else _UNDEFINED):
        message = f"The kernel's result is undefined on this input: {cause}. {rightness}"
        return verdict(VerdictKind.UNDEFINED, message, admitted_by, wrong, standard.expected)

    left, method = Ruling(differing)
    if total(differing):
        left, method = _unexplained(operator, standard, run, observed, differing, wrong)
    if total(left):
        found = f"None of {SCHEDULES} schedules" if method == Method.SCHEDULES else "No legal order"
        message = f"{found} of path {run.plan.path} gives {_elements(total(left))}, decided {_HOW[method]}."
        message += f"{_misfit(observed, run.outputs, 'the simulated one')} {rightness}"
        if right:
            message += (
                f" The simulated kernel has the defect {defects}; if yours is mended, pass repaired=True."
                if defects
                else " If it comes from another kernel, pass same_kernel=False."
            )
        return verdict(VerdictKind.UNEXPLAINED, message, method, left, run.outputs)
    if not right:
        message = f"The simulated kernel gives this too. {rightness}"
        message += _misfit(observed, standard.expected, "the reference's")
        message += f" The cause is the vendor defect {defects}." if defects else " No catalogued defect explains it."
        return verdict(VerdictKind.KERNEL_DEFECT, message, least_exact(method, admitted_by), wrong, standard.expected)
    if total(differing):
        freedom = "The open choice of a NaN's bits" if method == Method.BITS else "Another legal order"
        message = f"{freedom} explains the difference from the simulator in {_elements(total(differing))}, "
        return verdict(VerdictKind.REORDERED, f"{message}decided {_HOW[method]}. {rightness}", method, left, observed)
    return verdict(VerdictKind.IDENTICAL, "These are the simulator's bits, and they are right.", method, left, observed)


def judge(
    operator: str | Operator,
    /,
    observed: Any,
    *args: Any,
    chip: Chip | str | None = None,
    same_kernel: bool = True,
    repaired: bool = False,
    **kwargs: Any,
) -> Verdict:
    """Whether `observed`, an array or a tuple of them, is right for these arguments, and whether the kernel gives it.

    same_kernel: False asks only whether it is right, which is `reordered`, and simulates nothing.
    repaired: compare with the kernel whose catalogued defects are mended.
    """
    __tracebackhide__ = True
    found, same_kernel = find_operator(operator), as_flag("same_kernel", same_kernel)
    require_values((*args, *kwargs.values()))
    arguments, rule = found.bind(*args, **kwargs), rule_for(found)
    run = execute(found, (), arguments, chip=chip, repaired=repaired, surveying=True) if same_kernel else None
    try:
        expected = _as_outputs("the reference's result", (rule.reference or found.reference)(**arguments))
    except (ValueError, IndexError) as error:
        if run is None or not _first(run, {*_UNDEFINED, Kind.INVALID_INPUT}):
            raise
        message = f"This input has no right answer: {error}."
        return Verdict(kind=VerdictKind.UNDEFINED, message=message, right=None, run=run)

    if run and len(run.outputs) != len(expected):
        raise ValueError(f"{found.name} launches {len(run.outputs)} outputs, but its reference gives {len(expected)}")
    if found.has_tolerance:
        expected = narrowed(expected, run.outputs if run else _as_outputs("observed", observed, expected))
    standard, outputs = _Standard(rule, arguments, expected), _as_outputs("observed", observed, expected)
    return _judge_kernel(found, standard, run, outputs) if run else _judge_values(standard, outputs)
