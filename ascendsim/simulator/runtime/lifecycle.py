"""The start and end of a block, of the stretch between two barriers, and of a launch."""

from ..access.batches import close_batches, forget_windows
from ..access.memory import end_threads
from ..checks.budget import STEPS_BETWEEN_COUNTS
from ..checks.polls import end_spin
from ..checks.problems import HASH_FACTOR
from ..checks.race_log import clear_log, release_log
from ..checks.races import release_sweep, sweep
from ..checks.scalar_cache import flush_cache
from ..checks.segments import start_afresh
from ..isa.copy.atomics import report_atomic_left_on
from ..isa.sync.buffers import await_free_buffers
from ..isa.sync.flags import report_leaked_flags
from ..jit.memory import free, set_word, word_at, wrapping_multiply
from ..jit.records import clear
from ..jit.routine import routine
from ..state.cores import STAMPS_PER_CORE, TRACING, State
from ..state.launches import Launch
from ..state.regions import Region, region_at
from ..target.memories import MEMORIES


@routine
def begin_block(core: State, block: int, blocks: int) -> None:
    core.id, core.blocks, core.site, core.tile, core.steps_left = block, blocks, 0, 0, STEPS_BETWEEN_COUNTS
    core.serial, core.mask.is_counter, core.mask.low, core.mask.high = (block + 1) * STAMPS_PER_CORE, 0, -1, -1
    clear(core.order)
    clear(core.settings)
    clear(core.spin)
    core.block, core.is_written_by_peer = block, 0
    if core.launch.cubes:
        core.block = block // (core.launch.cubes + core.launch.vectors)
        clear(core.cube)
    core.order.scalar_stamp, core.work.bytes_read, core.work.bytes_written = core.serial, 0, 0
    for counter in range(core.launch.instruction_count):
        core.work.counts[counter] = 0
    for memory in range(MEMORIES):
        core.memories[memory].top, core.memories[memory].garbage_end = 0, 0
    buffers, flight = core.buffers, core.in_flight
    buffers.next_record, buffers.live_count, buffers.pipe_count, buffers.placed_count, buffers.are_shared = (
        0,
        0,
        0,
        0,
        0,
    )
    core.threads.count, core.threads.random = 0, core.launch.seed ^ wrapping_multiply(block + 1, HASH_FACTOR)
    flight.count, flight.data_used, flight.random = 0, 0, wrapping_multiply(core.threads.random, HASH_FACTOR)
    core.cache.generation, core.cache.dirty_lines = core.cache.generation + 1, 0
    if core.checking and core.has_pipes:
        start_afresh(core.segments, core.all_local.size)


@routine
def retire_block(core: State) -> None:
    """Add up a block's work and release its logs, whether it finished or not."""
    close_batches(core)
    launch, work, load = core.launch, core.work, core.launch.loads[core.id % core.launch.cores]
    instructions = 0
    for counter in range(launch.instruction_count):
        set_word(launch.totals, counter, word_at(launch.totals, counter) + work.counts[counter])
        instructions += work.counts[counter]
    load.instructions += instructions
    load.bytes_read, load.bytes_written = load.bytes_read + work.bytes_read, load.bytes_written + work.bytes_written
    for position in range(-1, core.buffers.live_count if core.threads.count else -1):
        release_log(region_at(core.buffers.live[position]) if position >= 0 else core.all_local)


@routine
def finish_block(core: State) -> None:
    close_batches(core)
    if core.threads.count:
        end_threads(core)
    if core.spin.is_suspected:
        end_spin(core)
    core.serial += 1
    if core.checking == TRACING:
        core.site = 0  # no line asks for these waits
    await_free_buffers(core)
    report_leaked_flags(core)
    report_atomic_left_on(core)
    if core.cache.dirty_lines:
        flush_cache(core, not core.launch.flushes_cache)
    retire_block(core)


@routine
def pause_block(core: State) -> None:
    """Before another core, or a debugger, can see what this one has done."""
    close_batches(core)


@routine
def end_epoch(core: State, region: Region) -> None:
    sweep(core, region)
    clear_log(region)


@routine
def release_region(region: Region) -> None:
    forget_windows(region)  # which an exception may have left open
    release_log(region)
    free(region.stored_lines)
    region.stored_lines = 0


@routine
def release_launch(launch: Launch) -> None:
    release_sweep(launch.sweep)
    free(launch.graph.signals.address)
    free(launch.graph.horizons.address)
    clear(launch.graph)
