"""The words that open a page: what the result is, and what to do next."""

from typing import NamedTuple

from ..findings import by_cause
from ..judging.verdicts import Verdict, VerdictKind
from ..results import Run
from .gallery import Gallery
from .terminal import counted

_MEANINGS = {
    VerdictKind.IDENTICAL: "the simulated kernel gives exactly these bits",
    VerdictKind.REORDERED: "the output is one of several that are right",
    VerdictKind.KERNEL_DEFECT: "the simulated kernel gives this output too, so the device is not to blame",
    VerdictKind.UNDEFINED: "on this input the kernel has no fixed result",
    VerdictKind.UNEXPLAINED: "the simulated kernel does not give this output",
}


class Opening(NamedTuple):
    sentences: list[str]
    is_good: bool


def meaning(verdict: Verdict) -> str:
    """The verdict's kind in plain words. It is left out for a verdict by values, whose summary says it all."""
    return f"The verdict is {verdict.kind}: {_MEANINGS[verdict.kind]}." if verdict.run else ""


def _of_findings(run: Run) -> str:
    causes = [cause for cause, _ in by_cause(run.findings)]
    if not causes:
        return "No check reported a problem in the kernel on this input."
    first = causes[0]
    place = (f" at {first.location}" if first.location else "") + (f", on core {first.core}" * (first.core is not None))
    count = "a problem" if len(causes) == 1 else f"{len(causes):,} problems; repair first the one"
    return f"The kernel has {count}{place}: {first.message.rstrip('.')}."


def opening(gallery: Gallery, *, is_verdict: bool) -> Opening | None:
    run, verdict = gallery.run, gallery.verdict
    if verdict and is_verdict:
        is_good = verdict.kind in (VerdictKind.IDENTICAL, VerdictKind.REORDERED)
        return Opening([verdict.summary or verdict.message], is_good and not (run and run.findings))
    if not run:
        return None
    differing = sum(positions.size for _, positions in gallery.mismatches)
    if verdict:
        output, is_right = verdict.summary or verdict.message, bool(verdict.right)
    elif differing:
        output, is_right = f"The output differs from the expected bits in {counted(differing, 'element')}.", False
    else:
        output, is_right = "The output has the expected bits." if gallery.mismatches else "", True
    if run.findings:
        return Opening([_of_findings(run), *filter(None, [output])], False)
    unjudged = "Its output was not compared with a reference."
    return Opening([output, _of_findings(run)] if output else [_of_findings(run), unjudged], is_right)
