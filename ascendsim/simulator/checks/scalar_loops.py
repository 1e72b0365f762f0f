"""Keeping the log of races short for a loop of accesses through the scalar cache.

Each access is an instruction, and would take a context of its own, and a store would take two entries as well. Nothing
can wait for some of a loop's accesses and not for the rest, so those of one line may share a context.
"""

from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.logs import READ, WRITE, WRITE_BACK, Context, RaceLog
from ..target.memories import CACHE_LINE
from ..target.pipes import PIPES, S

_LONGEST_RUN = 1 << 24  # bytes, far fewer than an entry can hold


@inlined
def _is_of_this_loop(core: State, context: Context) -> bool:
    clock = core.order.clocks[S]
    is_alike = context.site == core.site and context.signal == 0 and context.clock.remote == clock.remote
    for pipe in range(PIPES):
        is_alike &= pipe == S or context.clock.seen[pipe] == clock.seen[pipe]
    return is_alike and core.serial - core.batches.streak <= context.stamp < core.serial


@inlined
def _join_the_line_before(core: State, log: RaceLog) -> None:
    """The log ends with a store that begins a cache line. Before it may lie a run of stores, and their write-back."""
    if log.length < 3 or log.first_context == 0:
        return
    run, write_back, store = log.entries[log.length - 3], log.entries[log.length - 2], log.entries[log.length - 1]
    earlier = log.contexts[log.first_context - 1]
    is_next = run.context == write_back.context == log.first_context - 1 and run.start + run.length == store.start
    is_run = earlier.has_gaps and earlier.high - earlier.low < _LONGEST_RUN and write_back.traits == WRITE_BACK
    if is_next and is_run and run.traits == store.traits and _is_of_this_loop(core, earlier):
        run.length, earlier.high = run.length + store.length, earlier.high + store.length
        log.length, log.context_length, log.first_context = log.length - 2, log.first_context, log.first_context - 1


@routine
def resume_context(core: State, log: RaceLog, start: int, access: int) -> None:
    """Call before the access is logged. A store must follow the last one within its cache line.

    The write-back of those before it is taken out, to be logged again after it. A store that is alone in its line keeps
    its own context, because only then may another core store the same bits there.
    """
    if log.stamp == 0:
        return
    last, context = log.entries[log.length - 1], log.contexts[log.first_context]
    if last.context != log.first_context or not _is_of_this_loop(core, context):
        return
    if access == READ and last.traits == READ:
        log.stamp = core.serial
    elif access == WRITE and last.traits == WRITE_BACK and context.high == start and start % CACHE_LINE:
        log.stamp, log.length = core.serial, log.length - 1
        if not context.has_gaps and context.low % CACHE_LINE == 0:
            _join_the_line_before(core, log)
        context = log.contexts[log.first_context]
        context.has_gaps = 1  # as its ends are no one store's
        context.stamp, context.clock.seen[S] = core.serial, core.serial - 1  # no poll can see one of them sooner
