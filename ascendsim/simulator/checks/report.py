"""How compiled code reports a problem: the first occurrence goes to Python for its message, and repeats are counted."""

import ctypes
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...findings import Finding, Kind
from ..jit.memory import call_python, wrapping_multiply
from ..jit.routine import routine
from ..state.records import REPORT_SLOTS, TRACING, Region, State, region_at
from ..state.sites import Site, label_name, site_at

# What compiled code asks of Python.
REPORT, HALT, BARRIER, REFUEL, OUT_OF_MEMORY, GROW_TRACE = range(6)

_SUPPRESSION = re.compile(r"(?:#|//)\s*ascendsim:\s*ignore\[([\w, ]+)\]\s*(\S.*)")


@dataclass(frozen=True)
class Event:
    """An occurrence of a problem, valid only while its core is stopped. `a`, `b` and `c` are the problem's own."""

    state: State
    region: Region | None
    address: int
    site: Site | None
    other: Site | None
    a: int
    b: int
    c: int

    @property
    def instruction(self) -> str:
        return self.site.instruction if self.site else "the host"

    @property
    def other_instruction(self) -> str:
        return f"{self.other.instruction} at {self.other.location}" if self.other else "the host"

    @property
    def tensor(self) -> str | None:
        return None if self.region is None else label_name(self.region.label)

    @property
    def offset(self) -> int | None:
        if self.region is None:
            return None
        return ctypes.c_int64(self.address - self.region.base).value >> (self.region.code & 3)

    @property
    def element(self) -> str:
        return f"{self.tensor}[{self.offset}]"


class Problem(NamedTuple):
    kind: Kind
    describe: Callable[[Event], str]
    is_note: bool


_PROBLEMS: dict[int, Problem] = {}
_DECLARED: Counter[str] = Counter()


def problem(kind: Kind, describe: Callable[[Event], str], *, is_note: bool = False) -> int:
    """Declare a problem, and return the number by which compiled code reports it.

    The number comes from the module being imported and its count of problems, so no order of imports changes it.
    """
    frame = sys._getframe(1)
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    module = frame.f_globals["__name__"]
    _DECLARED[module] += 1
    number = zlib.crc32(f"{module} {_DECLARED[module]}".encode())
    assert number not in _PROBLEMS
    _PROBLEMS[number] = Problem(kind, describe, is_note)
    return number


@routine
def report(core: State, number: int, region: Region, address: int, other: int, a: int, b: int, c: int) -> None:
    if core.checking == TRACING:
        return
    label = region.label if region.address else 0
    slot = wrapping_multiply(core.site ^ (other << 7) ^ (label << 13) ^ number, 0x2545F4914F6CDD1D) >> 40
    for probe in range(8):
        known = core.reports[(slot + probe) % REPORT_SLOTS]
        if known.count == 0:
            known.problem, known.site, known.other, known.label, known.count = number, core.site, other, label, 1
            core.reports_used = 1
            break
        if known.problem == number and known.site == core.site and known.other == other and known.label == label:
            known.count += 1
            return
    details = core.details
    details[0], details[1], details[2], details[3] = number, region.address, address, other
    details[4], details[5], details[6] = a, b, c
    call_python(core.host, REPORT)


@routine
def complain(core: State, number: int, other: int, a: int, b: int, c: int) -> None:
    """Report a problem that concerns no tensor."""
    report(core, number, region_at(0), 0, other, a, b, c)


@routine
def halt(core: State) -> None:
    """End the launch, after a problem that the machine cannot run past."""
    call_python(core.host, HALT)


@routine
def allocated(core: State, address: int) -> int:
    if address == 0:
        call_python(core.host, OUT_OF_MEMORY)
    return address


def _reason_to_ignore(finding: Finding) -> str | None:
    """From a comment that ends the finding's line, or has the line above to itself."""
    if finding.location is None:
        return None
    above = finding.location._replace(line=finding.location.line - 1)
    for comment in (_SUPPRESSION.search(finding.location.source), _SUPPRESSION.match(above.source)):
        if comment and finding.kind in re.split(r"[, ]+", comment[1]):
            return comment[2]
    return None


class Findings:
    """All that a run has reported, with repeats folded."""

    def __init__(self) -> None:
        self._entries: dict[object, tuple[Finding, bool]] = {}

    def add(self, finding: Finding, *, is_note: bool = False, key: object = None) -> None:
        key = key or (finding.kind, finding.message)
        if key in self._entries:
            self._count(key, finding.count)
            return
        if reason := _reason_to_ignore(finding):
            finding, is_note = replace(finding, message=f"{finding.message} (suppressed: {reason})"), True
        self._entries[key] = finding, is_note

    def _count(self, key: object, more: int) -> None:
        finding, is_note = self._entries[key]
        self._entries[key] = replace(finding, count=finding.count + more), is_note

    @staticmethod
    def _key(number: int, site: int, other: int, label: int) -> object:
        # By text: each compiled module, and Python, has its own copy of a site.
        return number, site_at(site), site_at(other), label and label_name(label)

    def take_report(self, state: State) -> None:
        number, region_address, address, other, a, b, c = state.details[:7]
        region = Region.from_address(region_address) if region_address else None
        key = self._key(number, state.site, other, region.label if region else 0)
        if key in self._entries:
            self._count(key, 1)
            return
        event = Event(state, region, address, site_at(state.site), site_at(other), a, b, c)
        kind, describe, is_note = _PROBLEMS[number]
        finding = Finding(
            kind=kind,
            message=describe(event),
            core=state.id,
            tile=state.tile,
            tensor=event.tensor,
            offset=event.offset,
            location=event.site and event.site.location,
            other=event.other and event.other.location,
        )
        self.add(finding, is_note=is_note, key=key)

    def take_repeats(self, state: State) -> None:
        if not state.reports_used:
            return
        for slot in range(REPORT_SLOTS):
            known = state.reports[slot]
            if known.count > 1:
                self._count(self._key(known.problem, known.site, known.other, known.label), known.count - 1)
        ctypes.memset(ctypes.addressof(state.reports), 0, ctypes.sizeof(state.reports))
        state.reports_used = 0

    def absorb(self, other: "Findings") -> None:
        """Move another's entries here."""
        for key, entry in other._entries.items():
            if key in self._entries:
                self._count(key, entry[0].count)
            else:
                self._entries[key] = entry
        other._entries.clear()

    def split(self) -> tuple[list[Finding], list[Finding]]:
        """The findings, and the notes."""
        entries = self._entries.values()
        return [entry for entry, is_note in entries if not is_note], [entry for entry, is_note in entries if is_note]
