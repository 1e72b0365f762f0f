"""Saying who waits where, when none of them can go on."""

from collections.abc import Iterable, Mapping

_MOST_RUNS = 16
_MOST_WAITS = 8


def listed(noun: str, numbers: Iterable[int]) -> str:
    """'core 3', or 'cores 0-2, 5'."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spans = ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in runs[:_MOST_RUNS])
    return f"{noun}{'s' * (not spans.isdigit())} {spans}{', ...' * (len(runs) > _MOST_RUNS)}"


def describe_deadlock(
    noun: str,
    waits: Mapping[int, str],
    finished: Iterable[int],
    unstarted: Iterable[int] = (),
    *,
    is_barrier: bool = True,
) -> str:
    """`waits` says what each of those that are blocked is doing, such as 'waiting in sync_all at add.py:7'."""
    alike: dict[str, list[int]] = {}
    for number, wait in sorted(waits.items()):
        alike.setdefault(wait, []).append(number)
    parts = [f"{listed(noun, numbers)} {wait}" for wait, numbers in alike.items()]
    if len(parts) > _MOST_WAITS:
        parts[_MOST_WAITS:] = [f"and {len(parts) - _MOST_WAITS} more such waits"]
    ending = "finished without reaching it" if is_barrier else "finished"
    for numbers, state in ((list(finished), ending), (list(unstarted), "found no free core")):
        parts += [f"{listed(noun, numbers)} {state}"] if numbers else []
    return "; ".join(parts)
