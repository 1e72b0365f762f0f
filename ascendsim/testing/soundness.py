"""Whether a simulated kernel is sound on one case: no finding, and a right output."""

import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import as_array
from ..findings import Kind
from ..judging.deciding import judge_returned
from ..judging.wording import spelled_index
from ..operators import OPERATORS, find_operator
from ..results import Run
from ..signatures.scatter import is_scalar
from ..simulator.execution import unwatched
from .case import Case

_MOST_ELEMENTS = 3
_OUT_OF_BOUNDS = (Kind.OUT_OF_BOUNDS_READ, Kind.OUT_OF_BOUNDS_WRITE)


class Problem(NamedTuple):
    """`symptom` is a finding's kind, `wrong_output`, `nondeterministic`, `refused`, `crash` or an exception's name."""

    symptom: str
    message: str
    location: str | None = None
    defect: str | None = None


class Examination(NamedTuple):
    """`repaired` says which kernel has the `problems`. `defects` are those that occurred in the shipped one.

    `judged` is False if the input was refused by right, or has no right answer.
    """

    path: str
    repaired: bool
    problems: tuple[Problem, ...] = ()
    defects: tuple[str, ...] = ()
    judged: bool = True


def _is(case: Case, name: str) -> bool:
    return find_operator(case.operator) is OPERATORS[name]


def _without_stray_rows(case: Case) -> Case | None:
    """What a sorted scatter-add means if it skips indices out of range, as its SIMT kernels set out to."""
    given = find_operator(case.operator).bind(**case.arguments)
    var, updates, index, pos = given["var"], given["updates"], given["sorted_index"].reshape(-1), given["pos"]
    kept = (index >= 0) & (index < len(var))
    if (index[1:] < index[:-1]).any():
        return None
    if not is_scalar(updates):
        pos = np.arange(index.size) if pos is None else pos.reshape(-1)
        if ((pos < 0) | (pos >= index.size)).any():
            return None
        updates = updates.reshape(index.shape + var.shape[1:])[pos[kept]]
    return replace(case, arguments={"var": var, "updates": updates, "sorted_index": index[kept]})


def _question(case: Case, run: Run) -> Case | None:
    """The call whose answer the run must give, or None if the run has said that its input has none."""
    kinds = {finding.kind for finding in run.findings}
    if Kind.INVALID_INPUT in kinds and _is(case, "scatter_add_with_sorted"):
        return _without_stray_rows(case)
    if kinds & {Kind.INVALID_INPUT, *_OUT_OF_BOUNDS}:
        try:
            case.reference()
        except (ValueError, IndexError):
            return None
    return case


def _may_race(case: Case) -> bool:
    """scatter_update lets any duplicate win, unless it is asked to be deterministic."""
    if not _is(case, "scatter_update") or case.arguments.get("deterministic"):
        return False
    indices = as_array("indices", case.arguments["indices"])
    return bool((np.diff(np.sort(indices, axis=None)) == 0).any())


def _bytes(outputs: tuple[Any, ...]) -> list[bytes]:
    return [as_array("output", output).tobytes() for output in outputs]


def _problems(case: Case, question: Case, run: Run, schedule: int | None) -> Iterator[Problem]:
    for finding in run.findings:
        if finding.kind in (Kind.VENDOR_DEFECT, Kind.INVALID_INPUT):
            continue
        if finding.kind != Kind.RACE or not _may_race(case):
            yield Problem(str(finding.kind), str(finding), finding.location and str(finding.location), finding.defect)
    verdict = judge_returned(case.operator, run.outputs, **question.arguments, same_kernel=False)
    if not verdict.right:
        elements = (it.describe(spelled_index(verdict.index_of(it))) for it in verdict.elements[:_MOST_ELEMENTS])
        yield Problem("wrong_output", "\n".join([verdict.summary, *elements]))
    if case.arguments.get("deterministic"):
        if _is(case, "scatter_update") and verdict.right and _bytes(run.outputs) != _bytes(case.reference()):
            yield Problem("wrong_output", "deterministic is set, but the last of several equal indices does not win")
        other = 0 if schedule is None else None
        if _bytes(run.outputs) != _bytes(
            case.simulate(schedule=other, repaired=run.plan.repaired, check=False).outputs
        ):
            message = f"deterministic is set, but schedule={schedule} and schedule={other} give different bits"
            yield Problem("nondeterministic", message)


def _refusal(case: Case, repaired: bool, error: Exception) -> Examination:
    """A refusal is a defect if the repaired kernel takes the input."""
    named = tuple(it.name for it in find_operator(case.operator).defects if it.name in str(error))
    try:
        path = case.plan(repaired=True).path
    except (ValueError, TypeError):
        return Examination("refused", repaired, judged=False)
    return Examination(path, repaired, (Problem("refused", str(error)),), named)


def _examine_kernel(case: Case, schedule: int | None, repaired: bool) -> Examination:
    from ..ascendc import BuildError  # which imports numba, as pytest's plugin must not

    path = "unplanned"
    try:
        try:
            path = case.plan(repaired=repaired).path
        except BuildError:
            raise
        except (ValueError, TypeError) as error:
            return _refusal(case, repaired, error)
        run = case.simulate(schedule=schedule, repaired=repaired)
        question = _question(case, run)
        if question is None:
            return Examination(path, repaired, judged=False)
        defects = tuple(dict.fromkeys(finding.defect for finding in run.findings if finding.defect))
        return Examination(path, repaired, tuple(_problems(case, question, run, schedule)), defects)
    except BuildError:  # it says nothing of this case, so there is nothing to shrink
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        location = f"{Path(frame.filename).name}:{frame.lineno}"
        return Examination(path, repaired, (Problem(type(error).__name__, f"{error} [{location}]", location),))


@unwatched()
def examine(case: Case, schedule: int | None, repaired: bool, catalogue: bool) -> Examination:
    """With the `catalogue`, a defect excuses a run only if the repaired kernel is sound, so none can hide another.

    Without it, `defects` keeps only those that are the sure cause of a problem seen by other means.
    """
    found = _examine_kernel(case, schedule, repaired)
    if not catalogue:
        alone = bool(found.problems) and len(found.defects) == 1
        named = {problem.defect for problem in found.problems}
        return found._replace(defects=tuple(name for name in found.defects if alone or name in named))
    if found.defects and not repaired:
        mended = _examine_kernel(case, schedule, True)
        return mended._replace(path=mended.path if mended.problems else found.path, defects=found.defects)
    return found
