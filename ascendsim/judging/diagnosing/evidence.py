"""What each search for a pattern is given, and what it answers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..rules.rule import Scatter
from ..verdicts import Pattern
from .likeness import Likeness
from .places import Places
from .provenance import Provenance

MOST_DETAILS = 6


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """One output. The arrays are flat, and `observed` may be shorter or longer than `expected`.

    rights: the reference's values, and the simulator's where those are other right ones.
    wrong: the positions of all the wrong elements.
    starts: the arguments that the output may have started as.
    """

    places: Places
    observed: np.ndarray
    rights: tuple[np.ndarray, ...]
    wrong: np.ndarray
    starts: Mapping[str, np.ndarray]
    scatter: Scatter | None
    provenance: Provenance

    @property
    def expected(self) -> np.ndarray:
        return self.rights[0]

    @property
    def size(self) -> int:
        """The elements that both have."""
        return min(self.observed.size, self.expected.size)

    @cached_property
    def last_updates(self) -> np.ndarray:
        """For each row of a scatter, the place of the last index that names it, or -1."""
        assert self.scatter
        last, targets = np.full(self.places.shape[0], -1), self.scatter.targets
        inside = np.flatnonzero((targets >= 0) & (targets < last.size))
        np.maximum.at(last, targets[inside], inside)
        return last

    def in_rows(self, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return positions[np.isin(positions // self.places.width, rows)]


class Claim(NamedTuple):
    """Wrong elements that a pattern explains. `message` is a clause, and `details` has one for each row or run."""

    pattern: Pattern
    positions: np.ndarray
    message: str
    details: tuple[str, ...] = ()


class Suspects(NamedTuple):
    """The positions that nothing explains yet, and those of them that rounding cannot, which alone are evidence."""

    positions: np.ndarray
    gross: np.ndarray
    alike: Likeness


Search = Callable[[Evidence, Suspects], Iterable[Claim]]


def claim_of_rows(pattern: Pattern, positions: np.ndarray, summary: str, clauses: list[str]) -> Claim:
    """One row is said in full. Several have a `summary`, over the first few in full."""
    if len(clauses) == 1:
        return Claim(pattern, positions, clauses[0])
    return Claim(pattern, positions, summary, tuple(clauses[:MOST_DETAILS]))
