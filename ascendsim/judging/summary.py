"""The sentence that opens a verdict: right or wrong, by how much, and what to do next."""

import math
from collections.abc import Sequence

from ..findings import Finding, Kind
from ..operators import OPERATORS, Operator
from .comparison import Outputs
from .verdicts import Diagnosis, Pattern
from .wording import counted

_MOST_PATTERNS = 2
_WHAT_TO_CHECK = {
    Pattern.SHIFT: "check the count and the offset of the copy that ends there",
    Pattern.MISPLACED: "check the offset of the copy that stores them",
    Pattern.WRONG_ROW: "check how each row's index and address are computed",
    Pattern.STALE_TILE: "look for a missing wait between filling that tile's buffer and using it",
    Pattern.UNWRITTEN: "check the conditions under which the store is skipped",
    Pattern.UNWRITTEN_TAIL: "check the length of the last tile, and the rounding of its copy",
    Pattern.UNWRITTEN_SHARE: "check the number of blocks launched, and each core's offset",
    Pattern.LOST_UPDATE: "check that every store to it is an atomic add, and that none is skipped",
    Pattern.DOUBLED_UPDATE: "check that the cores' shares and the tiles do not overlap",
    Pattern.SCALED: "check the kernel's constants, such as the divisor of a mean",
    Pattern.NARROWED: "look for a cast in the kernel, or where the output was saved",
    Pattern.TOO_LONG: "check the length that the kernel reports, or pass only the part of the buffer that it filled",
    Pattern.WRONG_LAYOUT: "check the dtype and the shape that the output was read with, and those of the reference",
}


def mend(finding: Finding) -> str:
    if finding.kind == Kind.VENDOR_DEFECT:
        return f"the cause is the vendor defect {finding.defect}, which `ascendsim defects` describes with its repair"
    if finding.kind == Kind.INVALID_INPUT:
        return "correct the input first"
    return f"mend the {finding.kind}{f' at {finding.location}' if finding.location else ''} first"


def _about_rounding(operator: Operator, diagnoses: Sequence[Diagnosis], computes: bool) -> str:
    if not computes:
        return "this operator only moves values, so look for arithmetic or a cast on the way"
    if operator is OPERATORS.get(operator.name):
        return "that is more than this operator's arithmetic allows, so check the precision that it is done in"
    rtol, atol = map(max, zip(*(it.tolerance for it in diagnoses if it.tolerance), strict=True))
    wanted = f"rtol={max(rtol, operator.rtol or 0):g}, atol={max(atol, operator.atol or 0):g}"
    if operator.has_tolerance:
        return f"if that is close enough, widen the operator's tolerance to {wanted}"
    return f"the operator has no tolerance, so if that is close enough, make it with {wanted}"


def advice(operator: Operator, diagnoses: Sequence[Diagnosis], *, computes: bool, is_simulated: bool) -> str:
    """`is_simulated` says that the simulated kernel gives this wrong output too."""
    gross = [it for it in diagnoses if it.pattern != Pattern.ROUNDING]
    if not gross:
        return _about_rounding(operator, diagnoses, computes)
    if finding := next((it.finding for it in gross if it.finding), None):
        return mend(finding)
    if check := _WHAT_TO_CHECK.get(gross[0].pattern):
        return check
    if is_simulated and gross[0].runs:
        index = gross[0].runs[0][0]
        arguments = f"{index[0] if len(index) == 1 else index}{f', {gross[0].output}' if gross[0].output else ''}"
        return f"follow the kernel's arithmetic with run.explain({arguments})"
    return "check that the output was made from these same arguments, and then the code that stores there"


def _extent(diagnoses: Sequence[Diagnosis], expected: Outputs) -> str:
    """By how much they differ. A shift or a length says that better by itself."""
    if all(it.pattern in (Pattern.SHIFT, Pattern.TOO_LONG, Pattern.WRONG_LAYOUT) for it in diagnoses):
        return ""
    size = sum(expected[output].size for output in {it.output for it in diagnoses})
    count = sum(it.count for it in diagnoses)
    extent = f" in {count} of {counted(size, 'element')}" if count <= size else f" in {counted(count, 'element')}"
    rows = {(it.output, row) for it in diagnoses for row in it.rows}
    if all(0 < it.row_count == len(it.rows) for it in diagnoses) and len(rows) < count:
        extent = f" in {counted(len(rows), 'row')} ({extent.removeprefix(' in ')})"
    error = max((math.inf if it.largest_error is None else it.largest_error for it in diagnoses), default=0)
    return extent + (f", by {'up to ' * (count > 1)}{error:.3g}" if 0 < error < math.inf else "")


def _patterns(diagnoses: Sequence[Diagnosis], several: bool) -> str:
    clauses = [f"in output {it.output}, " * several + it.message for it in diagnoses[:_MOST_PATTERNS]]
    return ", and ".join(clauses) + (", among other faults" if len(diagnoses) > _MOST_PATTERNS else "")


def of_wrong(diagnoses: Sequence[Diagnosis], expected: Outputs, next_step: str) -> str:
    rounds = all(it.pattern == Pattern.ROUNDING for it in diagnoses)
    diagnoses = diagnoses if rounds else [it for it in diagnoses if it.pattern != Pattern.ROUNDING]
    opening = "The output differs from the reference" if rounds else "The output is wrong"
    return f"{opening}{_extent(diagnoses, expected)}: {_patterns(diagnoses, len(expected) > 1)}; {next_step}."


def of_right_but_unexplained(diagnoses: Sequence[Diagnosis], simulated: Outputs, right: str, next_step: str) -> str:
    return f"{right}, but it differs from the simulated kernel's{_extent(diagnoses, simulated)}; {next_step}."
