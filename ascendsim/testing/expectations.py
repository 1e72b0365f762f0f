"""What a test's `ascendsim` markers say about its findings."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from ..findings import Finding, Kind

_USAGE = '@pytest.mark.ascendsim takes expect=, allow= and reason=, as in ascendsim(allow="race")'


def names_of(finding: Finding) -> set[str]:
    """What a marker may call it: its kind, and the defect that caused it."""
    return {finding.kind, finding.defect} if finding.defect else {finding.kind}


def _names(argument: str, value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"{argument} must be a kind of finding, a defect's name or a list of them, not {value!r}")
    return list(map(str, names))


@dataclass(frozen=True)
class Expectations:
    expected: frozenset[str] = frozenset()
    allowed: frozenset[str] = frozenset()

    @staticmethod
    def of(markers: Iterable[pytest.Mark]) -> "Expectations":
        """The markers of a test, its class and its module add up."""
        expected, allowed = [], []
        for marker in markers:
            if marker.args or marker.kwargs.keys() - {"expect", "allow", "reason"}:
                raise ValueError(_USAGE)
            expected += _names("expect", marker.kwargs.get("expect", ()))
            allowed += _names("allow", marker.kwargs.get("allow", ()))
        return Expectations(frozenset(expected), frozenset(allowed))

    def excuses(self, finding: Finding) -> bool:
        return not names_of(finding).isdisjoint(self.expected | self.allowed)

    def unmet(self, seen: Collection[str]) -> list[str]:
        return sorted(self.expected.difference(seen))

    def misspellings(self, seen: Collection[str]) -> Iterator[str]:
        """A user's own defect may have any name, so an unknown one is no error. It excuses nothing."""
        for name in sorted((self.expected | self.allowed).difference(Kind, seen)):
            for close in difflib.get_close_matches(name, {*Kind, *seen}, n=1):
                yield f"The marker names {name!r}; did you mean '{close}'?"
