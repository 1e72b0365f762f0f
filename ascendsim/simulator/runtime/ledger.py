"""All that a run has reported, with repeats folded and each consequence tied to its cause."""

import ctypes
import re
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace

from ...defects import Defect
from ...findings import Finding, Kind
from ..checks.problems import PROBLEMS, Description, Event
from ..state.cores import State
from ..state.dialects import Dialect
from ..state.regions import Region
from ..state.sites import Site, label_name, site_at

_SUPPRESSION = re.compile(r"(?:#|//)\s*ascendsim:\s*ignore\[([\w, ]+)\]\s*(\S.*)")
# What an unchecked run leaves out, even where it has had to turn the checks on.
_CHECKED_KINDS = {
    Kind.PIPE_HAZARD,
    Kind.RACE,
    Kind.SCALAR_CACHE,
    Kind.USE_AFTER_FREE,
    Kind.UNINITIALIZED,
    Kind.INTEGER_WRAP,
    Kind.LOSSY_CAST,
    Kind.ORDER_DEPENDENT,
    Kind.INEXACT_CHECK,
}


def _reason_to_ignore(finding: Finding) -> str | None:
    """From a comment that ends the finding's line, or has the line above to itself."""
    if finding.location is None:
        return None
    above = finding.location._replace(line=finding.location.line - 1)
    for comment in (_SUPPRESSION.search(finding.location.source), _SUPPRESSION.match(above.source)):
        if comment and finding.kind in re.split(r"[, ]+", comment[1]):
            return comment[2]
    return None


def _buffer_at(state: State, address: int) -> Region:
    """The newest that holds a local address."""
    buffers, size = state.buffers, ctypes.sizeof(Region)
    placed = range(int(buffers.placed), int(buffers.placed) + size * buffers.placed_count, size)
    regions = map(Region.from_address, reversed([*buffers.live[: buffers.live_count], *placed]))
    return next((it for it in regions if 0 <= address - it.base < it.size), state.all_local)


@dataclass
class Entry:
    finding: Finding
    is_note: bool
    description: Description
    amendment: str = ""


class Ledger:
    def __init__(self, is_checked: bool = True) -> None:
        self.is_checked = is_checked
        self._entries: dict[Hashable, Entry] = {}

    def add(
        self, finding: Finding, *, is_note: bool = False, key: Hashable = None, description: Description | None = None
    ) -> None:
        if reason := _reason_to_ignore(finding):
            finding, is_note = replace(finding, message=f"{finding.message} (suppressed: {reason})"), True
        entry = Entry(finding, is_note, description or Description(finding.message))
        self._add(key or (finding.kind, finding.message), entry)

    def _add(self, key: Hashable, entry: Entry) -> None:
        if self._entries.setdefault(key, entry) is not entry:
            self._count(key, entry.finding.count)

    def _count(self, key: Hashable, more: int) -> None:
        if entry := self._entries.get(key):
            entry.finding = replace(entry.finding, count=entry.finding.count + more)

    @staticmethod
    def _key(number: int, site: int, other: int, label: int) -> Hashable:
        # By text: each compiled module, and Python, has its own copy of a site.
        return number, site_at(site), site_at(other), label and label_name(label)

    def take_report(self, state: State, dialect: Dialect) -> None:
        request = state.request
        kind, describe, details, is_note = PROBLEMS[request.problem]
        region = Region.from_address(request.region) if request.region else None  # type: ignore[arg-type]
        key = self._key(request.problem, state.site, request.other, region.label if region else 0)
        if key in self._entries or (kind in _CHECKED_KINDS and not self.is_checked):
            self._count(key, 1)
            return
        if region and region.address == state.all_local.address:
            region = _buffer_at(state, request.target)
        event = Event(state, dialect, region, request.target, site_at(state.site), site_at(request.other))
        described = describe(event, **dict(zip(details, request.details, strict=False)))
        description = described if isinstance(described, Description) else Description(described)
        if description.amends:
            causes = (it for it in reversed(self._entries.values()) if it.description.causes == description.amends)
            if (cause := next(causes, None)) and cause.finding.core == state.id:
                cause.amendment = f". {description.message}"
            return
        finding = Finding(
            kind=kind,
            message=description.message,
            core=state.id,
            tile=state.tile,
            tensor=event.tensor,
            offset=event.offset,
            location=event.site and event.site.location,
            other=event.other and event.other.location,
            defect=description.causes.name if isinstance(description.causes, Defect) else None,
            stack=event.site.stack if event.site else (),
        )
        self.add(finding, is_note=is_note, key=key, description=description)

    def take_repeats(self, state: State) -> None:
        if not state.has_reports:
            return
        for known in state.reports:  # type: ignore[attr-defined]
            if known.count > 1:
                self._count(self._key(known.problem, known.site, known.other, known.label), known.count - 1)
        ctypes.memset(ctypes.addressof(state.reports), 0, ctypes.sizeof(state.reports))
        state.has_reports = 0

    def absorb(self, other: "Ledger") -> None:
        """Move another's entries here."""
        for key, entry in other._entries.items():
            self._add(key, entry)
        other._entries.clear()

    def blame(self, cause: Finding) -> None:
        """Put first a finding that explains the overruns at its other line."""
        key = "blamed", cause.location
        for entry in self._entries.values():
            is_overrun = entry.finding.kind in (Kind.OUT_OF_BOUNDS_READ, Kind.OUT_OF_BOUNDS_WRITE)
            if is_overrun and entry.finding.location == cause.other:
                entry.description = entry.description._replace(follows=key)
        rest, self._entries = self._entries, {}
        self.add(cause, description=Description(cause.message, causes=key))
        self._entries |= rest

    def races_between_cores(self, polls: Collection[Site]) -> Iterator[Description]:
        """Those that are findings, given the lines that poll."""
        for entry in self._entries.values():
            is_race = entry.finding.kind == Kind.RACE and not entry.is_note
            if is_race and entry.description.reader not in polls:
                yield entry.description

    def split(self, polls: Collection[Site], dialect: Dialect) -> tuple[list[Finding], list[Finding]]:
        """The findings, and the notes. A read at one of the lines that poll is no race."""
        findings: list[Finding] = []
        notes: list[Finding] = []
        causes: dict[Hashable, Finding] = {}
        lines = {
            (it.finding.location, it.finding.other) for it in self._entries.values() if not it.description.gives_way
        }
        for entry in self._entries.values():
            finding, description = entry.finding, entry.description
            if description.reader in polls or (description.gives_way and (finding.location, finding.other) in lines):
                continue
            if entry.amendment:
                finding = replace(finding, message=finding.message + entry.amendment)
            if not entry.is_note:
                finding = dialect.amend(finding, notes)
            if description.follows and (cause := causes.get(description.follows)):
                finding = replace(finding, _cause=(cause.kind, cause.location, cause.tensor))
            if description.causes and not entry.is_note:
                causes.setdefault(description.causes, finding)
            (notes if entry.is_note else findings).append(finding)
        return findings, notes
