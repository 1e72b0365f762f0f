"""Small pieces of a verdict's sentences. Numbers have no separators, so that an index can be pasted."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(parts: Sequence[Any]) -> str:
    *others, last = map(str, parts)
    return f"{', '.join(others)} and {last}" if others else last


def index_in(shape: tuple[int, ...], position: int) -> tuple[int, ...]:
    """A position past the end, as in an output that is too long, stays flat."""
    return tuple(map(int, np.unravel_index(position, shape))) if shape and position < math.prod(shape) else (position,)


def spelled_index(index: tuple[int, ...]) -> str:
    return str(index[0]) if len(index) == 1 else str(list(index))


def numbered(noun: str, numbers: Sequence[int], most: int = 4) -> str:
    """Ascending numbers, as "core 3", "cores 3 and 7", "cores 3 to 9" or "12 cores from 3 to 40"."""
    if len(numbers) == 1:
        return f"{noun} {numbers[0]}"
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{noun}s {numbers[0]} to {numbers[-1]}"
    if len(numbers) <= most:
        return f"{noun}s {listed(numbers)}"
    return f"{len(numbers)} {noun}s from {numbers[0]} to {numbers[-1]}"
