"""SIMT threads.

`for item in core.simt(threads, items)` is one stretch between thread barriers: item `e` belongs to thread
`e % threads`. By default the threads advance in lock step. A seeded schedule runs them one by one, shuffled.
"""

from collections.abc import Iterator
from typing import Any

from ....chips import ASCEND_950, SIMT_CACHE_BYTES
from ....findings import Kind
from ...access.memory import begin_threads, end_threads
from ...checks.budget import STEPS_BETWEEN_COUNTS, spend
from ...checks.problems import complain, problem
from ...jit.random import next_random, random_below
from ...jit.records import offset_in
from ...jit.routine import cold, inlined, routine
from ...jit.strips import StripLoop
from ...state.cores import State
from ...state.handles import Core
from ...target.cores import MAX_THREADS
from ...target.memories import UB
from ...target.pipes import V
from ..registry import Instruction, register
from ..rules import Range
from ..sync.buffers import live_buffers

ONE_EACH = -1  # the items of a loop in which each thread has one

NO_ROOM_FOR_CACHE = problem(
    Kind.UB_OVERFLOW,
    lambda event, taken: (
        f"the buffers take {taken} bytes, but with SIMT's {SIMT_CACHE_BYTES}-byte data cache only "
        f"{event.state.simt_capacity} are theirs: {live_buffers(event.state)}"
    ),
)


@inlined
def require_room_for_cache(core: State) -> None:
    ub = core.memories[UB]
    if core.simt_capacity < ub.top <= ub.capacity:
        complain(core, NO_ROOM_FOR_CACHE(ub.top))


@routine
def begin_pass(core: State, threads: int, items: int) -> None:
    """A stretch between thread barriers. A seeded schedule draws the order of its threads."""
    state = core.threads
    begin_threads(core, threads)
    state.items, state.started = items, 0
    for thread in range(min(threads, items) if core.launch.seed else 0):
        state.random = next_random(state.random)
        place = random_below(state.random, thread + 1)
        state.order[thread] = state.order[place]
        state.order[place] = thread


def _simt(core: State, threads: int, items: int = ONE_EACH) -> int:
    """Loop over `items` work items, by default one a thread. Two such loops have a thread barrier between them."""
    require_room_for_cache(core)
    begin_pass(core, threads, threads if items == ONE_EACH else max(items, 0))
    return threads if core.launch.seed else 1


@routine
def _next_thread(core: State) -> int:
    """The first item of the next thread to run, or -1 after the last. In lock step there is one pass, from 0."""
    state = core.threads
    state.started += 1
    if state.started > min(state.count if core.launch.seed else 1, state.items):
        end_threads(core)
        return -1
    return state.order[state.started - 1] if core.launch.seed else 0


@cold
def _next_strip(core: State, item: int, step: int) -> tuple[int, int]:
    """The first item of the next strip of one thread's, or -1, and its end. A strip's steps are spent at once."""
    if item >= core.threads.items:
        item = _next_thread(core)
    end = item + min(core.threads.items - item, step * STEPS_BETWEEN_COUNTS)
    spend(core, (end - item + step - 1) // step if item >= 0 else 0, core.site)
    return item, end


class _Simt(Instruction):
    """An instruction whose result is an iterator. Its routine returns the step between a pass's items."""

    def _from_words(self, core: Core, words: Any) -> Iterator[int]:
        state, step = core._state, words[0]
        threads = state.threads
        while core._running and (first := _next_thread.call(state.address)[0]) >= 0:
            for item in range(first, threads.items, step):
                threads.item = item
                yield item


SIMT = _Simt(_simt, pipe=V, only_on=ASCEND_950, ranges={"threads": Range(1, MAX_THREADS)})
_OFFSETS = {f"{name}_offset": offset_in(State, "threads", name) for name in ("item", "items")}
register(SIMT, SIMT.for_compiled_code(StripLoop, next_strip=_next_strip, **_OFFSETS))
