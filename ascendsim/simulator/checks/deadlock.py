"""Saying who waits where, at a barrier that will never open."""

from collections.abc import Iterable, Mapping

from ...findings import Location

_MOST_RUNS = 16


def _listed(noun: str, numbers: Iterable[int]) -> str:
    """'core 3', or 'cores 0-2, 5'."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spans = ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in runs[:_MOST_RUNS])
    return f"{noun}{'s' * (not spans.isdigit())} {spans}{', ...' * (len(runs) > _MOST_RUNS)}"


def describe_stall(noun: str, barrier: str, waiting: Mapping[int, Location | None], total: int) -> str:
    places: dict[Location | None, list[int]] = {}
    for number, place in sorted(waiting.items()):
        places.setdefault(place, []).append(number)
    waits = "; ".join(f"{_listed(noun, numbers)} waiting in {barrier} at {place}" for place, numbers in places.items())
    return f"{waits}; {_listed(noun, set(range(total)) - waiting.keys())} finished without reaching it"
