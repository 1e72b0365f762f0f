"""The start and end of a block, of the stretch between two barriers, and of a launch."""

from ..checks.budget import FUEL
from ..checks.race_log import clear_log, release_log
from ..checks.races import sweep
from ..checks.report import complain
from ..checks.scalar_cache import flush_cache
from ..isa.copy.copies import ATOMIC_LEFT_ON
from ..isa.simt.threads import end_threads
from ..isa.sync.flags import report_leaked_flags
from ..isa.sync.queues import await_free_buffers
from ..jit.memory import fill_bytes, free, set_word, word_at, wrapping_multiply
from ..jit.routine import routine
from ..state.records import MAX_INSTRUCTIONS, TRACING, Launch, Region, State, context_at

_ZEROED_BYTES = State.mask.offset  # type: ignore[attr-defined]


@routine
def begin_block(core: State, block: int, blocks: int) -> None:
    fill_bytes(core.address, 0, _ZEROED_BYTES)
    core.id, core.blocks, core.fuel, core.mask[0], core.mask[1] = block, blocks, FUEL, -1, -1
    core.random = core.launch.seed ^ wrapping_multiply(block + 1, 0x2545F4914F6CDD1D)
    core.cache_generation += 1


@routine
def finish_block(core: State) -> None:
    if core.threads:
        end_threads(core)
    if core.checking == TRACING:
        core.site = 0  # no line asks for these waits
    await_free_buffers(core)
    report_leaked_flags(core)
    if core.atomic:
        core.site = core.atomic_site
        complain(core, ATOMIC_LEFT_ON, 0, 0, 0, 0)
    if core.dirty_lines:
        flush_cache(core, not core.launch.flushes_cache)


@routine
def retire_block(core: State) -> None:
    """Add up a block's work and release its logs, whether it finished or not."""
    launch, total = core.launch, 0
    for counter in range(MAX_INSTRUCTIONS):
        set_word(launch.totals, counter, word_at(launch.totals, counter) + core.counts[counter])
        total += core.counts[counter]
    row = launch.loads + 24 * (core.id % launch.cores)
    for column, amount in enumerate((total, core.bytes_read, core.bytes_written)):
        set_word(row, column, word_at(row, column) + amount)
    for position in range(core.region_count if core.threads else 0):
        release_log(core.regions[position])


@routine
def end_epoch(core: State, region: Region) -> None:
    sweep(core, region)
    clear_log(region)


@routine
def release_region(region: Region) -> None:
    release_log(region)
    free(region.lines)
    region.lines = 0


@routine
def release_launch(launch: Launch) -> None:
    free(launch.contexts.address)
    launch.contexts = context_at(0)
