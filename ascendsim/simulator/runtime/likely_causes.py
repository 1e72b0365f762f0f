"""Naming a scalar that wrapped, which is only a note, in the findings that come after it."""

from collections.abc import Hashable

from ...findings import Finding, Kind
from ..checks.problems import Description
from .ledger import Ledger

_WRAP = "a scalar that wrapped"
_LEAD = ". Likely cause: "
# What a wrong address, length or count leads to.
_EFFECTS = {
    Kind.OUT_OF_BOUNDS_READ,
    Kind.OUT_OF_BOUNDS_WRITE,
    Kind.UB_OVERFLOW,
    Kind.MISALIGNED,
    Kind.UNINITIALIZED,
    Kind.UNWRITTEN_OUTPUT,
    Kind.RACE,
    Kind.HANG,
    Kind.ILLEGAL_INSTRUCTION,
}


def note_wrap(ledger: Ledger, note: Finding) -> None:
    key = note.kind, note.location, note.stack
    ledger.add(note, is_note=True, key=key, description=Description(note.message, causes=_WRAP))


def name_likely_causes(ledger: Ledger) -> None:
    """The first wrap on the finding's own core, or else on any. One that a comment has suppressed is meant."""
    wraps: list[Finding] = []
    earlier: set[Hashable] = set()  # what the findings so far are the causes of
    for entry in ledger._entries.values():
        finding, description = entry.finding, entry.description
        is_first_effect = finding.kind in _EFFECTS and not entry.is_note and description.follows not in earlier
        if description.causes == _WRAP and finding.message == description.message:
            wraps.append(finding)
        elif wraps and is_first_effect and _LEAD not in entry.amendment:
            cause = next((it for it in wraps if it.core == finding.core), wraps[0])
            entry.amendment += f"{_LEAD}at {cause.location}, {cause.message}"
        earlier |= {description.causes} - {None}
