"""Counting the steps of compiled loops, so that none can outrun the budget or Ctrl-C."""

from ..jit.memory import call_python, likely, wrapping_add
from ..jit.routine import cold, inlined
from ..state.records import State
from .report import REFUEL

FUEL = 1 << 16  # steps between two visits to Python, which checks the budget and sees Ctrl-C


@cold
def _refuel(core: State, site: int) -> None:
    core.site = site
    call_python(core.host, REFUEL)


@inlined
def spend(core: State, steps: int, site: int) -> None:
    core.fuel = wrapping_add(core.fuel, -steps)
    if not likely(core.fuel >= 0):
        _refuel(core, site)
