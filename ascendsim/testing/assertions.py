"""Assertions for tests, whose messages say what is wrong and where."""

from typing import Any

from ..judging.deciding import judge_returned
from ..judging.verdicts import Verdict, VerdictKind
from ..operators import Operator, find_operator
from .case import Case
from .soundness import examine


def assert_right(operator: str | Operator, /, observed: Any, *args: Any, **kwargs: Any) -> Verdict:
    """`ascendsim.judge`, which fails the test unless the verdict is `identical` or `reordered`."""
    __tracebackhide__ = True
    verdict = judge_returned(operator, observed, *args, **kwargs)
    if verdict.kind not in (VerdictKind.IDENTICAL, VerdictKind.REORDERED):
        raise AssertionError(str(verdict))
    return verdict


def assert_sound(case: Case, *, schedule: int | None = None, repaired: bool = False, catalogue: bool = True) -> None:
    """Simulate the case with all checks on, and fail on a finding or on a wrong output.

    catalogue: excuse a catalogued defect if the repaired kernel is sound on the case.
    """
    __tracebackhide__ = True
    if not isinstance(case, Case):
        raise TypeError(f"case must be a Case, not {case!r:.60}")
    found = examine(case, schedule, repaired, catalogue)
    if found.path == "refused":
        case.plan(repaired=repaired)  # raises host tiling's own error
    if found.problems:
        subject = f"{'repaired ' * found.repaired}{find_operator(case.operator).name}"
        lines = [
            it.message if it.message.startswith(it.symptom) else f"{it.symptom}: {it.message}" for it in found.problems
        ]
        raise AssertionError("\n".join([f"{subject} is not sound on path {found.path}:", *lines]))
