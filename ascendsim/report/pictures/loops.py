"""A core's instructions with their loops folded: a body that repeats is kept once, with its count."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...results import Issued

_LONGEST_BODY = 64
_LEAST_TURNS = 3  # two are as easily read as they stand
_DEEPEST = 3


class Loop(NamedTuple):
    """The steps from `first` to `last`. One step has no body."""

    first: int
    last: int
    turns: int = 1
    body: tuple["Loop", ...] = ()


class Row(NamedTuple):
    """The step `at`, which stands for `repeats` of it in a row, within these loops from the outermost."""

    at: int
    repeats: int
    loops: tuple[Loop, ...]


def _repetitions(keys: np.ndarray, period: int) -> Iterator[tuple[int, int]]:
    """The start and stop of each stretch in which the keys recur with this period often enough."""
    edges = np.flatnonzero(np.diff(keys[period:] == keys[:-period], prepend=False, append=False)).reshape(-1, 2)
    for start, stop in edges[np.diff(edges)[:, 0] >= period * (_LEAST_TURNS - 1 if period > 1 else 1)].tolist():
        yield start, stop + period


def fold(steps: Sequence[Issued]) -> list[Row]:
    """Two passes are alike if they run the same lines, whatever their tiles and event ids. Marked steps stay."""
    numbers: dict[object, int] = {}

    def number(key: object) -> int:
        return numbers.setdefault(key, len(numbers))

    def opens_a_tile(item: Loop) -> bool:
        return item.first == 0 or steps[item.first].tile != steps[item.first - 1].tile

    items = [Loop(at, at) for at in range(len(steps))]
    keys = [number(at if step.marked else step._replace(tile=0, event=None)) for at, step in enumerate(steps)]
    for _ in range(_DEEPEST):
        for period in range(1, min(_LONGEST_BODY, len(items) // 2) + 1):
            limit = len(items)
            for start, stop in reversed(list(_repetitions(np.array(keys), period))):
                stop = min(stop, limit)
                # Where it can, a turn starts as a tile does.
                starts = range(start, min(start + period, stop - period * _LEAST_TURNS + 1))
                start = next((at for at in starts if opens_a_tile(items[at])), start)
                if (turns := (stop - start) // period) < 2:
                    continue
                stop, body, limit = start + turns * period, slice(start, start + period), start
                loop = Loop(items[start].first, items[stop - 1].last, turns, tuple(items[body]))
                items[start:stop], keys[start:stop] = [loop], [number((turns, *keys[body]))]
    return list(_rows(items, ()))


def _rows(items: Sequence[Loop], within: tuple[Loop, ...]) -> Iterator[Row]:
    for item in items:
        if len(item.body) > 1 or (item.body and item.body[0].body):
            yield from _rows(item.body, (*within, item))
        else:
            yield Row(item.first, item.turns, within)
