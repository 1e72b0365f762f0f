"""Flat positions as a person would name them: rows, columns and runs, in the output's own shape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..wording import index_in, listed, spelled_index

_MOST_NAMED = 3
_BRIDGED = 8  # a run goes on over fewer right elements than this, which are right by chance


def runs_of(values: np.ndarray, gap: int = 1) -> np.ndarray:
    """A row (first, last) for each run of ascending integers that are at most `gap` apart."""
    breaks = np.flatnonzero(np.diff(values) > gap)
    return np.stack([values[np.append(0, breaks + 1)], values[np.append(breaks, -1)]], axis=1)


def distinct(ascending: np.ndarray) -> np.ndarray:
    return ascending[np.diff(ascending, prepend=-1) != 0]


def merged(parts: Sequence[np.ndarray]) -> np.ndarray:
    """A stable sort merges ascending parts in one pass, where np.unique would hash them."""
    return distinct(np.sort(np.concatenate(parts), kind="stable"))


@dataclass(frozen=True)
class Places:
    """An output's shape, of which the first `row_axes` axes number its rows. With none, it has no rows."""

    shape: tuple[int, ...]
    row_axes: int

    @property
    def width(self) -> int:
        return int(np.prod(self.shape[self.row_axes :])) if self.row_axes else 1

    def element(self, position: int) -> str:
        return spelled_index(index_in(self.shape, position))

    def row_index(self, row: int) -> tuple[int, ...]:
        return index_in(self.shape[: self.row_axes], row)

    def row(self, row: int) -> str:
        return spelled_index(self.row_index(row)) if self.row_axes else self.element(row)

    def rows_of(self, positions: np.ndarray) -> np.ndarray:
        return distinct(positions // self.width)

    def describe_rows(self, rows: np.ndarray) -> str:
        return self._describe_runs("row" if self.row_axes else "element", runs_of(rows), rows=True)

    def describe(self, positions: np.ndarray) -> str:
        """Whole rows as rows, a band as its columns, and anything else as runs of elements."""
        if self.row_axes and positions.size:
            rows, columns = self.rows_of(positions), positions % self.width
            if _nearly_fills(positions.size, rows.size * self.width) and np.ptp(columns) + _BRIDGED >= self.width:
                return self.describe_rows(rows)
            band = np.array([[columns.min(), columns.max()]])
            if positions.size > 1 and _nearly_fills(positions.size, rows.size * (np.ptp(columns) + 1)):
                return f"{Places((self.width,), 0)._describe_runs('column', band)} of {self.describe_rows(rows)}"
        runs = runs_of(positions)
        if len(runs) > _MOST_NAMED:
            bridged = runs_of(positions, _BRIDGED)
            runs = bridged if _nearly_fills(positions.size, (np.ptp(bridged, axis=1) + 1).sum()) else runs
        return self._describe_runs("element", runs)

    def _describe_runs(self, noun: str, runs: np.ndarray, *, rows: bool = False) -> str:
        name = self.row if rows else self.element
        shown: Sequence[Sequence[int]] = runs[:_MOST_NAMED].tolist()
        parts = [name(first) if first == last else f"{name(first)} to {name(last)}" for first, last in shown]
        if rest := int((np.ptp(runs[_MOST_NAMED:], axis=1) + 1).sum()):
            parts.append(f"{rest} more")
        return f"{noun}{'s' * bool(len(runs) > 1 or np.ptp(runs))} {listed(parts)}"


def _nearly_fills(count: int, room: int) -> bool:
    return bool(4 * count >= 3 * room)


def is_plural(phrase: str) -> bool:
    """Whether a phrase of `Places` names several things."""
    noun, _, rest = phrase.partition(" ")
    return noun.endswith("s") or " of rows " in rest


def holds(phrase: str, adverb: str = "") -> str:
    return f"{phrase} {adverb + ' ' if adverb else ''}{'hold' if is_plural(phrase) else 'holds'}"
