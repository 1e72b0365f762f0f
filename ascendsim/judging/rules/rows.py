"""What the two scatter operators' rules have in common."""

from collections.abc import Iterator

import numpy as np

_BATCH_ELEMENTS = 1 << 20


def contributions(
    targets: np.ndarray, rows: np.ndarray, positions: np.ndarray, sources: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """What lands on each flat position, where row `sources[j]` of `rows` goes to row `targets[j]`.

    Yields batches: some places in `positions`, and a matrix with a column of contributions for each of them.
    """
    order = np.argsort(targets, kind="stable")
    targets, sources = targets[order].astype(np.int64), order if sources is None else sources[order]
    row, column = np.divmod(positions, rows.shape[1])
    first = np.searchsorted(targets, row)
    counts = np.searchsorted(targets, row, side="right") - first
    by_count = np.argsort(counts, kind="stable")
    for group in np.split(by_count, np.flatnonzero(np.diff(counts[by_count])) + 1) if positions.size else ():
        count = counts[group[0]]
        for places in np.array_split(group, min(group.size, 1 + group.size * count // _BATCH_ELEMENTS)):
            yield places, rows[sources[first[places] + np.arange(count)[:, None]], column[places]]
