"""Which of a run's findings could cause a pattern."""

from collections.abc import Collection, Sequence

from ...findings import Finding, Kind, Location
from ..verdicts import Pattern

_MISSING_WAIT = (Kind.PIPE_HAZARD, Kind.USE_AFTER_FREE, Kind.QUEUE_MISUSE, Kind.UNMATCHED_FLAG, Kind.SCALAR_CACHE)
_OVERRUN = (Kind.OUT_OF_BOUNDS_WRITE, Kind.OUT_OF_BOUNDS_READ, Kind.UB_OVERFLOW)
_BAD_ADDRESS = (Kind.INTEGER_WRAP, Kind.LOSSY_CAST, Kind.MISALIGNED, *_OVERRUN)
_NO_STORE = (Kind.HANG, Kind.ILLEGAL_INSTRUCTION, Kind.MISALIGNED, Kind.UNWRITTEN_OUTPUT, Kind.UNINITIALIZED)
_UNWRITTEN = (*_NO_STORE, *_MISSING_WAIT, *_BAD_ADDRESS, Kind.RACE)
_MISCOUNTED = (Kind.RACE, *_MISSING_WAIT, Kind.ILLEGAL_INSTRUCTION)
_MISPLACED = (*_BAD_ADDRESS, Kind.RACE, *_MISSING_WAIT)

# The likeliest kind comes first.
_CAUSES: dict[Pattern, Sequence[Kind]] = {
    Pattern.SHIFT: _MISPLACED,
    Pattern.MISPLACED: _MISPLACED,
    Pattern.WRONG_ROW: _MISPLACED,
    Pattern.STALE_TILE: (*_MISSING_WAIT, Kind.MISALIGNED, Kind.RACE),
    Pattern.UNWRITTEN: _UNWRITTEN,
    Pattern.UNWRITTEN_TAIL: _UNWRITTEN,
    Pattern.UNWRITTEN_SHARE: _UNWRITTEN,
    Pattern.LOST_UPDATE: _MISCOUNTED,
    Pattern.DOUBLED_UPDATE: _MISCOUNTED,
    Pattern.ROUNDING: (),
    Pattern.NARROWED: (Kind.LOSSY_CAST,),
    Pattern.WRONG_LAYOUT: (),
}


def likely_cause(
    pattern: Pattern,
    findings: Sequence[Finding],
    cores: Collection[int],
    lines: Collection[Location],
    *,
    is_simulated: bool,
) -> Finding | None:
    """`is_simulated` says that the simulator gives these wrong values too. Only then can a vendor defect explain them.

    A finding is described at its first occurrence, so one that occurred once on another core is passed over.
    """
    if is_simulated and pattern != Pattern.ROUNDING:
        if defect := next((it for it in findings if it.kind == Kind.VENDOR_DEFECT), None):
            return defect
    kinds = list(_CAUSES.get(pattern, [kind for kind in Kind if kind != Kind.VENDOR_DEFECT]))
    fitting = [it for it in findings if it.kind in kinds and not _is_elsewhere(it, cores)]

    def distance(finding: Finding) -> tuple[bool, int]:
        return finding.location not in lines and finding.other not in lines, kinds.index(finding.kind)

    return min(fitting, key=distance, default=None)


def _is_elsewhere(finding: Finding, cores: Collection[int]) -> bool:
    within_a_core = finding.kind in _MISSING_WAIT and finding.kind != Kind.SCALAR_CACHE
    return within_a_core and finding.count == 1 and bool(cores) and finding.core not in (None, *cores)
