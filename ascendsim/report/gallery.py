"""The pictures that a result has, and what each is drawn from."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import as_array, as_integer
from ..display import Displayed
from ..explanations import Explanation
from ..findings import Finding, Kind
from ..judging.comparison import NOWHERE, differences
from ..judging.verdicts import Verdict, VerdictKind
from ..results import Plan, Run
from .cuts import cut_of
from .pictures.canvas import Picture
from .pictures.cut import draw_cut
from .pictures.load import draw_load
from .pictures.mismatch import draw_mismatch
from .pictures.pipes import draw_pipes
from .pictures.steps import draw_steps
from .pictures.ub import draw_ub
from .pictures.writers import draw_writers

NAMES = ("cut", "load", "ub", "pipes", "writers", "mismatch", "steps")
_MOST_OUTPUTS = 8
_TIMELINE = 20_000  # instructions, among which both parties of a finding are looked for
_MARKS = {
    "pipes": (Kind.PIPE_HAZARD, Kind.USE_AFTER_FREE, Kind.QUEUE_MISUSE, Kind.UNMATCHED_FLAG, Kind.HANG),
    "ub": (Kind.UB_OVERFLOW,),
}

Mismatch = tuple[tuple[int, ...], np.ndarray]  # an output's shape, and flat positions in it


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
        self.mismatches: tuple[Mismatch, ...] = ()
        if self.verdict:
            simulated = self.verdict.run and self.verdict.kind == VerdictKind.UNEXPLAINED
            self.mismatches, self.against = self.verdict._offending, "simulator" if simulated else "reference"
        elif self.run and expected is not None:
            self.mismatches, self.against = _differences(self.run, expected), "expected bits"

    def picture(self, name: str, core: int | None = None, output: int = 0) -> Picture:
        if name not in NAMES:
            raise ValueError(f"name must be one of {', '.join(NAMES)}, not {name!r}")
        if name == "steps" and self.explanation:
            return draw_steps(self.explanation)
        if name == "cut" and self.plan:
            return draw_cut(self.plan)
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
                return draw_writers(output, run.writers(output=output), marked, len(run.loads))
            case "ub", Run() as run:
                core, _ = _focus(run, core, _MARKS[name])
                return draw_ub(core, run._ub_layout(core))
            case "pipes", Run() as run:
                core, finding = _focus(run, core, _MARKS[name])
                return draw_pipes(core, run._timeline(core, _TIMELINE, finding), finding)
        raise ValueError(f"the picture {name!r} is drawn from a run of the kernel, and this result has none")

    def everything(self, *, replay: bool) -> Iterator[Picture]:
        """What shows a fault comes first."""
        if self.explanation:
            yield self.picture("steps")
        for output, (_, positions) in enumerate(self.mismatches[:_MOST_OUTPUTS]):
            if positions.size:
                yield self.picture("mismatch", output=output)
        names = ["cut"] * bool(self.plan and (not self.run or cut_of(self.plan))) + ["load"] * bool(self.run)
        if replay and self.run and self.run.plan.cores_used:
            faults = {name: _focus(self.run, None, kinds)[1] for name, kinds in _MARKS.items()}
            yield from (self.picture(name) for name in faults if faults[name])
            for output, array in enumerate(self.run.outputs[:_MOST_OUTPUTS]):
                if math.prod(array.shape):
                    yield self.picture("writers", output=output)
            names += [name for name in reversed(faults) if not faults[name]]
        yield from map(self.picture, names)


def _focus(run: Run, core: int | None, kinds: tuple[Kind, ...]) -> tuple[int, Finding | None]:
    """The core to draw, and its first finding of the foremost of these kinds."""
    from ..simulator.runtime.device import MAX_BLOCKS  # numba, which a plan's pictures do without

    if core is not None:
        may_have_more = run.plan.chip and len(run.loads) == run.plan.chip.cores
        core = _checked("core", core, MAX_BLOCKS if may_have_more else len(run.loads))
    for finding in (it for kind in kinds for it in run.findings if it.kind == kind):
        if finding.core is not None and core in (None, finding.core):
            return finding.core, finding
    return core or 0, None
