"""Making pdb's `step` take an instruction as one step, instead of entering the simulator."""

import bdb
import functools
import traceback
from types import FrameType

from .. import isa


def _is_in_an_instruction(frame: FrameType) -> bool:
    return any(
        caller.f_globals.get("__name__", "").startswith(isa.__name__) for caller, _ in traceback.walk_stack(frame)
    )


@functools.cache
def step_over_instructions() -> None:
    """It amends the class, since `breakpoint()` makes its debugger later. A breakpoint in the simulator still stops."""
    stops_here = bdb.Bdb.stop_here
    bdb.Bdb.stop_here = lambda self, frame: stops_here(self, frame) and not _is_in_an_instruction(frame)  # type: ignore[method-assign]
