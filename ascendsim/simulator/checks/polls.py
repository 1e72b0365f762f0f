"""Noticing a loop that keeps reading the same global memory, and ordering a poll after the stores that it sees.

`runtime.polls` decides what to do about such a loop. Cycles are found as in Brent's method: one address is watched
for, and another takes its place after twice as many reads without it.
"""

from ..jit.memory import likely
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.logs import ATOMIC, WRITE
from ..state.regions import Region
from ..state.requests import Ask, ask
from .order import await_signal, new_signal
from .race_log import OBSERVED, kind_of
from .scalar_cache import check_polled_lines

_MOST_READS_IN_A_PASS = 1023
_READS_AFTER_PROGRESS = 63  # that are only counted, so that a loop that does its work pays nothing more


@routine
def end_spin(core: State) -> None:
    spin = core.spin
    if spin.is_suspected:
        ask(core, Ask.SPIN_ENDED.value)
    spin.target, spin.reads, spin.most_reads = 0, 0, _READS_AFTER_PROGRESS


@inlined
def note_progress(core: State, address: int) -> None:
    """A store, or a copy of an input. A poll may repeat one of those in every pass, but not to what it polls."""
    spin = core.spin
    if spin.target and (address != spin.last_progress or address == spin.target):
        end_spin(core)
    spin.last_progress = address


@routine
def _await_stores(core: State, region: Region, start: int, end: int) -> None:
    """Of other cores, and all that was done before each of them started."""
    log = region.log
    for position in range(log.length):
        entry = log.entries[position]
        kind = kind_of(entry.traits)
        if (kind == WRITE or kind == ATOMIC) and entry.start < end and start < entry.start + entry.length:
            context = log.contexts[entry.context]
            if context.block != core.id:
                if context.signal == 0:
                    context.signal = new_signal(core, context.block, context.clock, context.stamp, 0)
                entry.traits |= OBSERVED
                await_signal(core, core.pipe, context.signal)
    check_polled_lines(core, region, start, end)


@routine
def _look_at_read(core: State, region: Region, address: int, length: int) -> None:
    spin, request = core.spin, core.request
    item = core.threads.item if core.threads.count else -1
    request.region, request.target, request.length = region, address, length
    if address == spin.target and item == spin.item:
        spin.passes, spin.reads = spin.passes + 1, 0
        if spin.passes >= spin.patience:
            ask(core, Ask.SPUN.value)
    elif spin.reads >= spin.most_reads:
        most_reads = min(2 * spin.most_reads + 1, _MOST_READS_IN_A_PASS)
        end_spin(core)
        spin.target, spin.item, spin.most_reads = address, item, most_reads
        spin.passes, spin.patience = 0, core.launch.patience
    else:
        spin.reads += 1
    may_poll = spin.is_watched | spin.is_declared or (core.launch.has_polls and core.site != spin.plain_site)
    if may_poll and ask(core, Ask.IS_POLL.value) and core.checking:
        _await_stores(core, region, address - region.base, address - region.base + length)


@inlined
def may_be_polling(core: State) -> bool:
    spin = core.spin
    return spin.is_watched | spin.is_declared | core.launch.has_polls != 0 or (spin.target != 0 and spin.passes != 0)


@inlined
def note_read(core: State, region: Region, address: int, length: int) -> None:
    """Call before a read of memory that another core could change. The core may wait here."""
    spin = core.spin
    may_poll = spin.is_watched | spin.is_declared | core.launch.has_polls
    if likely(address != spin.target and spin.reads < spin.most_reads and not may_poll):
        spin.reads += 1
    else:
        _look_at_read(core, region, address, length)
