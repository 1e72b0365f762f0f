"""Whole fractals that run past a tensor which was placed at an address.

Kernels often declare such a tensor without its padding. The chip knows no sizes, so that can change a result only if
another tensor lies there.
"""

from ....findings import Kind
from ...checks.bounds import check_bounds, spread_garbage
from ...checks.problems import Event, problem, report
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.logs import READ
from ...state.regions import Region, region_at
from ...target.memories import UB


def _past_its_end(verb: str, event: Event, excess: int) -> str:
    return (
        f"{event.instruction} {verb} {excess} bytes past the end of {event.tensor}, where no other tensor lies; "
        "declare it with the padding of its fractals"
    )


READ_PAST = problem(Kind.OUT_OF_BOUNDS_READ, lambda event, excess: _past_its_end("reads", event, excess), is_note=True)
WRITE_PAST = problem(
    Kind.OUT_OF_BOUNDS_WRITE, lambda event, excess: _past_its_end("writes", event, excess), is_note=True
)


@inlined
def _is_in_the_way(other: Region, region: Region, end: int) -> bool:
    """One that starts with it is another view of the same bytes."""
    return other.base != region.base and other.base < end and region.base + region.size < other.base + other.size


@routine
def _has_free_room(core: State, region: Region, end: int) -> bool:
    buffers, is_free = core.buffers, region.use.is_placed != 0 and region.memory > UB and end <= region.ceiling
    for position in range(buffers.placed_count if is_free else 0):
        is_free &= not _is_in_the_way(buffers.placed[position], region, end)
    for position in range(buffers.live_count if is_free else 0):
        is_free &= not _is_in_the_way(region_at(buffers.live[position]), region, end)
    return is_free


@routine
def check_fractal_bounds(core: State, region: Region, address: int, length: int, access: int) -> int:
    """As `check_bounds`."""
    excess = address + length - region.base - region.size
    if excess <= 0 or address < region.base or not _has_free_room(core, region, address + length):
        return check_bounds(core, region, address, length, access)
    spread_garbage(core, region.memory, address + length - region.floor)
    report(core, READ_PAST(excess) if access == READ else WRITE_PAST(excess), region, address)
    return length
