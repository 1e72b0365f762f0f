"""Whether a result depends on the order of cores or threads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import as_array, as_bits, as_integer
from .chips import Chip
from .findings import Finding, Kind
from .operators import Operator, find_operator
from .results import Run
from .simulator.execution import execute, unwatched

_UNORDERED = (Kind.RACE, Kind.ORDER_DEPENDENT)


@dataclass(frozen=True, kw_only=True)
class Determinism:
    """The answer of `check_determinism`.

    depends_on_order: True if two schedules gave other bits, False if nothing in the run is unordered, and None if
        something is, but every schedule tried gave the same bits.
    unordered: the races and floating-point atomics that nothing orders, with their lines.
    seeds: two values of `schedule` that replay the difference.
    output, elements: the first output that differs under them, and its differing positions, flat.
    """

    depends_on_order: bool | None
    unordered: tuple[Finding, ...]
    schedules_tried: int
    seeds: tuple[int, int] | None = None
    output: int | None = None
    elements: tuple[int, ...] = ()

    def __str__(self) -> str:
        if self.seeds:
            headline = (
                f"The result depends on the order: schedule={self.seeds[0]} and schedule={self.seeds[1]} differ in "
                f"{len(self.elements)} elements of output {self.output}, the first at {self.elements[0]}."
            )
        elif self.unordered:
            headline = f"{self.schedules_tried} schedules gave the same bits, but some accesses are unordered."
        else:
            headline = "The result does not depend on the order: no two unordered accesses can change it."
        return "\n".join([headline, *map(str, self.unordered)])


def _first_difference(first: Run, second: Run) -> tuple[int, tuple[int, ...]] | None:
    for output, pair in enumerate(zip(first.outputs, second.outputs, strict=True)):
        shorter, longer = sorted((as_bits(as_array("output", array)).reshape(-1) for array in pair), key=len)
        elements = [*np.flatnonzero(shorter != longer[: shorter.size]).tolist(), *range(shorter.size, longer.size)]
        if elements:
            return output, tuple(elements)
    return None


@unwatched()
def check_determinism(
    operator: str | Operator,
    /,
    *args: Any,
    chip: Chip | str | None = None,
    repaired: bool = False,
    schedules: int = 16,
    **kwargs: Any,
) -> Determinism:
    """Look for accesses that nothing orders and, if there are any, for two of `schedules` seeds that show it."""
    if as_integer("schedules", schedules) < 2:
        raise ValueError(f"schedules must be at least 2, not {schedules}")
    found = find_operator(operator)
    first = execute(found, args, kwargs, chip=chip, repaired=repaired, schedule=0, surveying=True)
    unordered = tuple(it for it in first.findings if it.kind in _UNORDERED)
    unordered += tuple(it for it in first.notes if it.kind == Kind.ORDER_DEPENDENT)
    # The seeds are tried even where nothing is unordered, since a race may have been suppressed at its line.
    for seed in range(1, schedules):
        other = execute(found, args, kwargs, chip=chip, repaired=repaired, schedule=seed, check=False)
        if difference := _first_difference(first, other):
            return Determinism(
                depends_on_order=True,
                unordered=unordered,
                schedules_tried=seed + 1,
                seeds=(0, seed),
                output=difference[0],
                elements=difference[1],
            )
    return Determinism(depends_on_order=None if unordered else False, unordered=unordered, schedules_tried=schedules)
