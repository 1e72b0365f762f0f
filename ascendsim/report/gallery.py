"""The pictures that a result has, and what each is drawn from."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import as_array, as_integer
from ..display import Displayed
from ..explanations import Explanation
from ..findings import Finding, Kind, by_cause
from ..judging.comparison import NOWHERE, differences
from ..judging.verdicts import Diagnosis, Pattern, Verdict
from ..judging.wording import spelled_index
from ..profiles import Comparison, Profile
from ..results import Plan, Run
from ..simulator.target.cores import MAX_BLOCKS
from .cuts import cut_of
from .pictures.canvas import Picture
from .pictures.cut import draw_cut
from .pictures.load import draw_load
from .pictures.mismatch import draw_mismatch
from .pictures.pipes import draw_pipes, no_pipes
from .pictures.steps import draw_steps
from .pictures.timeline import draw_timeline
from .pictures.ub import draw_ub
from .pictures.writers import draw_writers

NAMES = ("cut", "load", "ub", "pipes", "writers", "mismatch", "steps", "timeline")
_MOST_OUTPUTS = 8
_TIMELINE = 20_000  # instructions, among which both parties of a finding are looked for
_BETWEEN_PIPES = (Kind.PIPE_HAZARD, Kind.USE_AFTER_FREE, Kind.QUEUE_MISUSE, Kind.UNMATCHED_FLAG, Kind.HANG)
_OVERFLOW = (Kind.UB_OVERFLOW,)

Mismatch = tuple[tuple[int, ...], np.ndarray]  # an output's shape, and flat positions in it


class Pictures(NamedTuple):
    """Those that show a fault, and those that only describe the run."""

    evidence: list[Picture]
    background: list[Picture]

    def add(self, picture: Any, *, is_evidence: bool) -> None:
        if picture:
            (self.evidence if is_evidence else self.background).append(picture)


class _Focus(NamedTuple):
    """The core to draw, and what to mark on it."""

    core: int
    marked: Finding | None


def _differences(run: Run, expected: Any) -> tuple[Mismatch, ...]:
    wanted = expected if isinstance(expected, tuple) else (expected,)
    if len(wanted) != len(run.outputs):
        raise ValueError(f"expected has {len(wanted)} outputs, but the run has {len(run.outputs)}")
    outputs = tuple(np.asarray(as_array("output", it), order="C") for it in run.outputs)
    pairs = zip(wanted, outputs, strict=True)
    wanted = tuple(np.asarray(as_array("expected", it, like.dtype), order="C") for it, like in pairs)
    for ours, theirs in zip(outputs, wanted, strict=True):
        if ours.dtype != theirs.dtype:
            raise TypeError(f"expected is {theirs.dtype}, but the output is {ours.dtype}, so no bits can match")
    return tuple(zip((it.shape for it in outputs), differences(outputs, wanted), strict=True))


def _checked(name: str, value: Any, count: int) -> int:
    if not 0 <= as_integer(name, value) < count:
        raise ValueError(f"{name} is {value}, but must be from 0 to {count - 1}" if count else f"the run has no {name}")
    return int(value)


class Gallery:
    """`plan`, `run`, `verdict` and `explanation` are the result and those that go with it, or None."""

    def __init__(self, result: Displayed, expected: Any = None) -> None:
        if expected is not None and not isinstance(result, Run):
            raise TypeError(f"expected is for a run, and this is a {type(result).__name__}")
        self.explanation = result if isinstance(result, Explanation) else None
        self.verdict = next((it for it in (result, expected) if isinstance(it, Verdict)), None)
        self.run = result if isinstance(result, Run) else self.verdict.run if self.verdict else None
        self.plan = result if isinstance(result, Plan) else self.run.plan if self.run else None
        self.comparisons = [result] if isinstance(result, Comparison) else []
        self.profiles = [result] if isinstance(result, Profile) else []
        self.mismatches: tuple[Mismatch, ...] = ()
        if self.verdict:
            self.mismatches, self.against = self.verdict._offending, self.verdict.standard
        elif self.run and expected is not None:
            self.mismatches, self.against = _differences(self.run, expected), "expected bits"

    def picture(self, name: str, core: int | None = None, output: int = 0) -> Picture:
        if name not in NAMES:
            raise ValueError(f"name must be one of {', '.join(NAMES)}, not {name!r}")
        if name == "steps" and self.explanation:
            return draw_steps(self.explanation)
        if name == "timeline" and self.run:
            return draw_timeline(self.run.profile(core))
        if name == "timeline" and self.profiles:
            if core not in (None, drawn := self.profiles[0].timeline.core):
                raise ValueError(f"this profile has the timeline of core {drawn}; for another, ask run.profile({core})")
            return draw_timeline(self.profiles[0])
        if name == "cut" and self.plan:
            focus = self._focus(core) if self.run else None
            return draw_cut(self.plan, focus.core if focus and (focus.marked or core is not None) else None)
        if name == "mismatch" and self.mismatches:
            output = _checked("output", output, len(self.mismatches))
            return draw_mismatch(output, *self.mismatches[output], self.against)
        match name, self.run:
            case "steps", _:
                raise ValueError("the picture 'steps' is of an explanation, which run.explain(index) gives")
            case "mismatch", _:
                raise ValueError("there is nothing to compare with; ask a verdict, or pass expected= to a run")
            case "load", Run() as run:
                return draw_load(run)
            case "writers", Run() as run:
                output = _checked("output", output, len(run.outputs))
                marked = self.mismatches[output][1] if output < len(self.mismatches) else NOWHERE
                return draw_writers(
                    output, tuple(run.outputs[output].shape), run.writers(output=output), marked, len(run.loads)
                )
            case "ub", Run() as run:
                core = self._focus(core, _OVERFLOW).core
                return draw_ub(core, run._layouts(core))
            case "pipes", Run():
                focus = self._focus(core, _BETWEEN_PIPES)
                return self._pipes(focus) or no_pipes(focus.core)
        raise ValueError(f"the picture {name!r} is drawn from a run of the kernel, and this result has none")

    def _pipes(self, focus: _Focus) -> Picture | None:
        assert self.run
        steps = self.run._timeline(focus.core, _TIMELINE, focus.marked)
        return draw_pipes(focus.core, steps, focus.marked.message if focus.marked else None)

    def _faults(self, foremost: Collection[Kind]) -> Iterator[Finding]:
        """What a picture of one core might point at, the likeliest cause first."""
        diagnoses = self.verdict.diagnoses if self.verdict else ()
        causes = [cause for cause, _ in by_cause(self.run.findings)] if self.run else []
        blamed = [it.finding for it in diagnoses if it.finding]
        yield from (it for it in (*blamed, *(self.run.findings if self.run else ())) if it.kind in foremost)
        stores = [store for it in diagnoses if (store := _first_store(it))]
        # The other party of a race is on another core.
        yield from (replace(it, other=None) for it in (*blamed, *stores, *causes))

    def _focus(self, core: int | None, foremost: Collection[Kind] = ()) -> _Focus:
        assert self.run
        if core is not None:
            may_have_more = self.run.plan.chip and len(self.run.loads) >= self.run.plan.chip.cores
            core = _checked("core", core, MAX_BLOCKS if may_have_more else len(self.run.loads))
        for fault in self._faults(foremost):
            if fault.core is not None and core in (None, fault.core):
                return _Focus(fault.core, fault)
        return _Focus(core or 0, None)

    def add_profile(self) -> None:
        """Of a run that is right, as far as is known. A report of a fault keeps to that."""
        is_right = not any(positions.size for _, positions in self.mismatches) or (self.verdict and self.verdict.right)
        if self.run and self.run.plan.cores_used and is_right and not self.run.findings:
            self.profiles = [self.run.profile()]

    def everything(self, *, replay: bool) -> Pictures:
        pictures = Pictures([self.picture("steps")] if self.explanation else [], [])
        for output, (_, positions) in enumerate(self.mismatches[:_MOST_OUTPUTS]):
            pictures.add(positions.size and self.picture("mismatch", output=output), is_evidence=True)
        run = self.run if replay and self.run and self.run.plan.cores_used else None
        kinds = {finding.kind for finding in run.findings} if run else set()
        focus = self._focus(None, _BETWEEN_PIPES) if run else _Focus(0, None)
        pipes = self._pipes(focus) if run else None
        ub = self.picture("ub") if run and run._layouts(self._focus(None, _OVERFLOW).core) else None

        # A finding is about the kernel's lines, and a wrong element about its place.
        pipes_first, ub_first = bool(kinds and focus.marked), not kinds.isdisjoint(_OVERFLOW)
        pictures.add(ub_first and ub, is_evidence=True)
        pictures.add(pipes_first and pipes, is_evidence=True)
        for output, array in enumerate(run.outputs[:_MOST_OUTPUTS] if run else ()):
            differs = output < len(self.mismatches) and self.mismatches[output][1].size > 0
            pictures.add(math.prod(array.shape) and self.picture("writers", output=output), is_evidence=differs)
        if self.plan and (not self.run or cut_of(self.plan)):
            pictures.add(self.picture("cut"), is_evidence=bool(focus.marked))
        pictures.add(not pipes_first and pipes, is_evidence=bool(focus.marked))
        pictures.add(self.run and self.picture("load"), is_evidence=False)
        pictures.add(not ub_first and ub, is_evidence=False)
        return pictures


def _first_store(diagnosis: Diagnosis) -> Finding | None:
    """The store of its first element, in the form by which a timeline finds a line."""
    if diagnosis.first_writer is None or diagnosis.pattern == Pattern.ROUNDING:
        return None
    (core, tile), location = diagnosis.first_writer, next(iter(diagnosis.lines), None)
    message = f"the line that stores element {spelled_index(diagnosis.runs[0][0])}, in tile {tile}"
    return Finding(kind=Kind.UNWRITTEN_OUTPUT, message=message, core=core, tile=tile, location=location)
