"""Counting a block's steps, so that no loop can outrun its budget or Ctrl-C."""

import time

from ..jit.memory import likely, nanoseconds, wrapping_add
from ..jit.routine import cold, inlined
from ..state.cores import State
from ..state.requests import Ask, ask

STEPS_BETWEEN_COUNTS = 1 << 16
_LONGEST_ABSENCE = 50_000_000  # nanoseconds for which Python, which runs the signal handlers, is left out
_CLOCK = time.CLOCK_MONOTONIC


@cold
def _count_steps(core: State, site: int) -> None:
    core.site = site
    ask(core, Ask.COUNT_STEPS.value)


@inlined
def spend(core: State, steps: int, site: int) -> None:
    core.steps_left = wrapping_add(core.steps_left, -steps)
    if not likely(core.steps_left >= 0):
        _count_steps(core, site)


@cold
def see_signals(core: State) -> None:
    """For work that takes long in few steps."""
    now = nanoseconds(_CLOCK)
    if now - core.visited_at > _LONGEST_ABSENCE:
        core.visited_at = now
        ask(core, Ask.SEE_SIGNALS.value)
