"""Whether an observed output is right, and whether the simulated kernel can give it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import as_array, as_flag, require_values
from ..chips import ARCHITECTURES, Chip, resolve_chip
from ..findings import Finding, Kind
from ..operators import Operator, find_operator
from ..results import Run
from ..simulator.execution import execute, make_plan, unwatched
from . import summary
from .buffers import without_spare_room
from .comparison import Outputs, Positions, common, differences, same_layout, total
from .cube_sums import SumOrders
from .diagnosing.provenance import Provenance
from .orders import SCHEDULES, first_finding, unexplained
from .rules import rule_for
from .rules.rule import Rule, Ruling
from .rules.tolerance import narrowed
from .standard import Standard
from .verdicts import MAX_LISTED, Element, Method, Verdict, VerdictKind, least_exact
from .wording import counted

_REFERENCES = "the reference's"
_BY_VALUES = "same_kernel=False (--values-only)"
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
_HOW = {
    Method.BITS: "bit for bit",
    Method.ENUMERATION: "by trying every order of the updates",
    Method.SCHEDULES: "by simulating other schedules",
    Method.ROUNDING_BOUND: "by a rounding bound",
    Method.OPERATOR_RULE: "by the operator's own rule",
    Method.TOLERANCE: "by the operator's tolerance",
}


def _as_outputs(name: str, value: Any, like: Outputs | None = None) -> Outputs:
    several = isinstance(value, tuple) or (isinstance(value, list) and like is not None and len(like) > 1)
    values = tuple(value) if several else (value,)
    require_values(values)
    if like is None:
        return tuple(np.asarray(as_array(name, it), order="C") for it in values)
    if len(values) != len(like):
        raise ValueError(f"{name} has {len(values)} outputs, but the operator returns {len(like)} for these arguments")
    return tuple(np.asarray(as_array(name, it, model.dtype), order="C") for it, model in zip(values, like, strict=True))


def undefining(run: Run) -> Finding | None:
    """The first finding that leaves the run's result undefined."""
    return first_finding(run, _UNDEFINED)


def _elements(count: int) -> str:
    return counted(count, "element")


def _misfit(observed: Outputs, expected: Outputs, whose: str) -> str:
    return "".join(
        f" Output {output} is {seen.dtype} {seen.shape}, and {whose} is {wanted.dtype} {wanted.shape}."
        for output, (seen, wanted) in enumerate(zip(observed, expected, strict=True))
        if not same_layout(seen, wanted)
    )


def _listed(
    differing: Positions, observed: Outputs, expected: Outputs, provenances: Sequence[Provenance] = ()
) -> dict[str, Any]:
    """The fields of a verdict that say which elements differ."""
    elements: list[Element] = []
    for output, where in enumerate(differing):
        positions = where[: MAX_LISTED - len(elements)]
        writers = provenances[output].writers_of(positions) if provenances else np.full((positions.size, 2), -1)
        for position, writer in zip(positions.tolist(), writers.tolist(), strict=True):
            pair = (
                it.flat[position].item() if position < it.size else None for it in (observed[output], expected[output])
            )
            elements.append(Element(output, position, *pair, *(writer if writer[0] >= 0 else ())))
    everywhere = tuple(zip((it.shape for it in expected), differing, strict=True))
    return {"count": total(differing), "elements": tuple(elements), "_offending": everywhere}


def _verdict(kind: VerdictKind, opening: str, reason: str, **fields: Any) -> Verdict:
    return Verdict(kind=kind, summary=opening, message=f"{opening} {reason}".rstrip(), **fields)


def _judge_values(standard: Standard, observed: Outputs, why_not_simulated: str, source: Run | None) -> Verdict:
    """`source` is the run that gave these outputs, if one did."""
    wrong, method = standard.faults(observed)
    if not total(wrong):
        reason = f"Every element is right, checked {_HOW[method]}. {why_not_simulated}"
        return _verdict(VerdictKind.REORDERED, f"{standard.is_right}.", reason, right=True, method=method)
    diagnoses = standard.examiner(None).wrong(observed, standard.expected, wrong)
    reason = f"The output is wrong in {_elements(total(wrong))}, checked {_HOW[method]}."
    reason += f"{_misfit(observed, standard.expected, _REFERENCES)} {why_not_simulated}"
    fields = _listed(wrong, observed, standard.expected) | {"right": False, "method": method, "diagnoses": diagnoses}
    cause = first_finding(source, {*_UNDEFINED, Kind.VENDOR_DEFECT}) if source else None
    opening = standard.is_wrong(diagnoses, is_simulated=source is not None, cause=cause)
    return _verdict(VerdictKind.UNEXPLAINED, opening, reason, **fields)


def _judge_kernel(standard: Standard, run: Run, observed: Outputs, sums: SumOrders) -> Verdict:
    wrong, judged_by = standard.faults(observed)
    right, differing = not total(wrong), differences(observed, run.outputs)
    cause = first_finding(run, _UNDEFINED | _UNTIMED if total(differing) else _UNDEFINED)
    left, method = Ruling(differing)
    if total(differing) and not cause:
        left, method = sums.narrow(unexplained(standard, run, observed, differing, wrong), observed)
    verdict = partial(_verdict, right=right, run=run)

    if right and cause:
        opening = f"{standard.is_right}, but the kernel may give another on the next run; {summary.mend(cause)}."
        reason = f"The kernel's result is undefined on this input: {cause}."
        return verdict(VerdictKind.UNDEFINED, opening, reason, method=judged_by, **_listed(wrong, observed, observed))
    if right and not total(left):
        kind, reason = VerdictKind.IDENTICAL, "These are the simulator's bits."
        if total(differing):
            freedom = "The chip's choice of a NaN's payload" if method == Method.BITS else "Another legal order"
            reason = f"{freedom} explains the difference from the simulator in {_elements(total(differing))}"
            kind, reason = VerdictKind.REORDERED, f"{reason}, checked {_HOW[method]}."
        hidden = first_finding(run, _UNTIMED if standard.rule.orders is not Rule.orders else {*_UNTIMED, Kind.RACE})
        caveat = f", but the kernel may give another on the next run; {summary.mend(hidden)}" if hidden else ""
        return verdict(
            kind, f"{standard.is_right}{caveat}.", reason, method=method, **_listed(left, observed, observed)
        )

    examiner = standard.examiner(run)
    defects = ", ".join(it.defect for it in run.findings if it.kind == Kind.VENDOR_DEFECT and it.defect)
    rejection = f"The output is wrong in {_elements(total(wrong))}."
    if right:
        diagnoses, rejection = examiner.unexplained(observed, left), "Every element is right, though."
        next_step = f"if it comes from another kernel, or only its values matter, pass {_BY_VALUES}"
        if defects:
            next_step = f"the simulated kernel has the defect {defects}, so if yours is mended, pass repaired=True"
        opening = summary.of_right_but_unexplained(diagnoses, run.outputs, standard.is_right, next_step)
    else:
        diagnoses = examiner.wrong(observed, standard.expected, wrong)
        unblamed = None if any(it.finding for it in diagnoses) else cause
        opening = standard.is_wrong(diagnoses, is_simulated=not total(left), cause=unblamed)

    if total(left) and not cause:
        is_sampled = method in (Method.SCHEDULES, Method.TOLERANCE)
        orders = f"in any of {SCHEDULES} schedules" if is_sampled else "in whatever order its cores run"
        reason = (
            f"The simulated kernel (path {run.plan.path}) does not give the observed value of {_elements(total(left))}"
        )
        reason += f", {orders}; this was checked {_HOW[method]}."
        reason += f"{_misfit(observed, run.outputs, 'the simulated one')} {rejection}"
        # A card's last bits differ nearly everywhere, and would bury the few elements that are wrong.
        gross = common(left, wrong) if standard.operator.has_tolerance else ()
        fields = _listed(gross if total(gross) else left, observed, run.outputs, examiner.provenances)
        return verdict(VerdictKind.UNEXPLAINED, opening, reason, method=method, diagnoses=diagnoses, **fields)
    fields = _listed(wrong, observed, standard.expected) | {"diagnoses": diagnoses}
    if cause:
        reason = f"The kernel's result is undefined on this input: {cause}. {rejection}"
        return verdict(VerdictKind.UNDEFINED, opening, reason, method=judged_by, **fields)
    reason = f"The simulated kernel gives this too. {rejection}{_misfit(observed, standard.expected, _REFERENCES)}"
    if standard.operator.defects:
        reason += f" The cause is the vendor defect {defects}." if defects else " No catalogued defect explains it."
    return verdict(VerdictKind.KERNEL_DEFECT, opening, reason, method=least_exact(method, judged_by), **fields)


def _foreign_chip(operator: Operator, chip: Chip | str | None) -> str | None:
    """Why this chip cannot have run the simulated kernel, if it cannot."""
    chip = resolve_chip(chip, None, operator.name) if chip else None
    if not (chip and chip.architecture and operator.architecture) or chip.architecture == operator.architecture:
        return None
    return (
        f"Only the values were judged, as with {_BY_VALUES}: the simulated {operator.name} is written for the "
        f"{ARCHITECTURES[operator.architecture]} architecture, and {chip} is a {ARCHITECTURES[chip.architecture]}, "
        "which runs another kernel."
    )


def _simulate(operator: Operator, arguments: Mapping[str, Any], chip: Chip | str | None, repaired: bool) -> Run:
    __tracebackhide__ = True
    try:
        make_plan(operator, arguments, chip, repaired)
    except ValueError as refusal:
        refusal.args = (f"{str(refusal).rstrip('.')}. If another kernel made the output, pass {_BY_VALUES}",)
        raise
    return execute(operator, (), arguments, chip=chip, repaired=repaired, surveying=True)


def _decide(
    operator: str | Operator,
    observed: Any,
    may_be_buffer: bool,
    source: Run | None,
    /,
    *args: Any,
    chip: Chip | str | None = None,
    same_kernel: bool = True,
    repaired: bool = False,
    **kwargs: Any,
) -> Verdict:
    __tracebackhide__ = True
    found, same_kernel = find_operator(operator), as_flag("same_kernel", same_kernel)
    require_values((*args, *kwargs.values()))
    arguments, rule = found.bind(*args, **kwargs), rule_for(found)
    why_not_simulated = _foreign_chip(found, chip) if same_kernel else "The kernel was not simulated."
    run = None if why_not_simulated else _simulate(found, arguments, chip, repaired)
    excuse = "" if source else why_not_simulated or ""
    try:
        expected = _as_outputs("the reference's result", (rule.reference or found.reference)(**arguments))
    except (ValueError, IndexError) as error:
        if run is None or not first_finding(run, {*_UNDEFINED, Kind.INVALID_INPUT}):
            raise
        opening = f"This input has no right answer: {error}; correct the input first."
        return Verdict(kind=VerdictKind.UNDEFINED, summary=opening, message=opening, right=None, run=run)

    simulated = run.outputs if run else ()
    if run and len(simulated) != len(expected):
        raise ValueError(f"{found.name} launches {len(simulated)} outputs, but its reference gives {len(expected)}")
    if found.has_tolerance:
        expected = narrowed(expected, simulated or _as_outputs("observed", observed, expected))
    given = _as_outputs("observed", observed, expected)
    outputs = without_spare_room(given, expected, simulated, arguments) if may_be_buffer and rule.compacts else given
    prefixes = {output: it.size for output, it in enumerate(outputs) if it is not given[output]}
    sums = SumOrders(found, arguments, made) if (made := run or source) else None
    standard = Standard(found, sums.widen(rule) if sums else rule, arguments, expected, prefixes)
    verdict = (
        _judge_kernel(standard, run, outputs, sums)
        if run and sums
        else _judge_values(standard, outputs, excuse, source)
    )
    for output, length in prefixes.items():
        remark = (
            f"Output {output} was taken for a whole buffer of {given[output].size}, and judged on its first {length}."
        )
        verdict = replace(verdict, message=f"{verdict.message} {remark}")
    return verdict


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
    with unwatched():
        return _decide(
            operator, observed, True, None, *args, chip=chip, same_kernel=same_kernel, repaired=repaired, **kwargs
        )


def judge_returned(operator: str | Operator, /, observed: Any, *args: Any, **kwargs: Any) -> Verdict:
    """As `judge`, for what a call returned. Its length is a part of its answer, so it is never taken for a buffer."""
    __tracebackhide__ = True
    with unwatched():
        return _decide(operator, observed, False, None, *args, **kwargs)


def judge_run(operator: str | Operator, run: Run, arguments: Mapping[str, Any]) -> Verdict:
    """Whether a run's own outputs are right. If they are not, its findings are the first suspects."""
    __tracebackhide__ = True
    with unwatched():
        return _decide(operator, run.outputs, False, run, **arguments, same_kernel=False)
