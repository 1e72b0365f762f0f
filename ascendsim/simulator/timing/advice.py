"""What to change, at the user's line. Each function looks for one kind of waste."""

from collections.abc import Iterator

import numpy as np

from ...profiles import Advice, AdviceKind
from ..target.memories import BLOCK, L1, MEMORY_NAMES, REPEAT, UB
from ..target.pipes import M, S, V
from ..target.rates import MIB
from .observed import Observed
from .profiler import MICROSECOND
from .tallies import Line
from .wait_advice import advise, needless_waits, serial_pipes, wide_waits

_NOTABLE = 0.1  # the part of a pipe's time, or of a line's, that is worth a word
_LEAST_ELEMENTS = 32  # of a block, for scalar accesses to be a loop over a tensor
_LEAST_WORK = 2 * MICROSECOND  # of a core, for more cores to be worth starting
_FEW_CORES = 0.85
_UNEVEN = 1.25
_LEAST_COPIES = 4  # of a core, for a line to be in a loop
_TINY_COPY = 2048  # bytes; so small that it is worth making room in the UB
_STRADDLING = 0.05
_LOCKSTEP = 0.4  # of a line's bytes; the first core to read them is not counted
_LEAST_STREAM = MIB


def _matters(observed: Observed, line: Line) -> bool:
    return line.busy > _NOTABLE * observed.profiler.busy[:, line.pipe].sum()


def scalar_loops(observed: Observed) -> Iterator[Advice]:
    lines = observed.where(lambda it: it.pipe == S and it.instructions)
    accesses = observed.total("instructions", lines)
    if observed.scalar_share > 2 * _NOTABLE and accesses >= _LEAST_ELEMENTS * observed.profiler.blocks.sum():
        message = (
            f"the scalar unit loads or stores {accesses:,} elements one at a time. Use vector instructions on whole "
            f"tiles, which handle {REPEAT} bytes in a cycle, and copies to move them"
        )
        yield advise(AdviceKind.SCALAR_LOOP, message, [it for it in lines if _matters(observed, it.tally)] or lines[:1])


def idle_cores(observed: Observed) -> Iterator[Advice]:
    """The cores of a mixed kernel's block have different jobs, so they count as one."""
    profiler, cores = observed.profiler, observed.profiler.most_blocks
    work = profiler.work[: cores * profiler.block_size].reshape(cores, profiler.block_size).max(axis=1)
    if not cores or work.max() < _LEAST_WORK * len(profiler.launches):
        return
    working = np.count_nonzero(work)
    if working < _FEW_CORES * cores:
        message = (
            f"work reaches only {working} of the chip's {cores} cores, and the rest are idle. Launch {cores} blocks"
        )
    elif (ratio := work.max() * working / work.sum()) > _UNEVEN:
        message = (
            f"core {work.argmax()} has {ratio:.2g} times the mean work, and the other cores are idle while it "
            "finishes. Split the work evenly, and spread the remainder over the cores"
        )
    else:
        return
    yield advise(AdviceKind.IDLE_CORES, message, observed.where(lambda it: it.busy)[:1])


def shared_addresses(observed: Observed) -> Iterator[Advice]:
    lines = observed.where(lambda it: it.lockstep_bytes > _LOCKSTEP * it.sampled_bytes and _matters(observed, it))
    if lines := [it for it in lines if it.tally.copies >= _LEAST_COPIES * observed.cores]:
        message = (
            "the cores read the same addresses in the same order, and such reads queue behind each other. Start each "
            "core at a different tile, or keep the data in local memory"
        )
        yield advise(AdviceKind.SHARED_ADDRESSES, message, lines)


def small_copies(observed: Observed) -> Iterator[Advice]:
    memory = max((UB, L1), key=observed.written_bytes)
    efficient, capacity = int(observed.rates.efficient_copy_bytes.value), int(observed.profiler.capacities[memory])
    written = observed.written_bytes(memory)
    limit = efficient if 2 * written <= capacity else _TINY_COPY
    lines = observed.where(
        lambda it: (
            it.copies >= _LEAST_COPIES * observed.cores
            and it.bytes_read + it.bytes_written < limit * it.copies
            and _matters(observed, it)
        )
    )
    if lines:
        size = (lines[0].tally.bytes_read + lines[0].tally.bytes_written) // lines[0].tally.copies
        message = (
            f"{lines[0].instruction} moves only {size:,} bytes at a time, "
            f"and copies reach the full bandwidth from about {efficient:,}. Use larger tiles, or copy several "
            f"rows in one call; the kernel writes {written:,} of the {MEMORY_NAMES[memory]}'s {capacity:,} bytes"
        )
        yield advise(AdviceKind.SMALL_COPIES, message, lines)


def unaligned_copies(observed: Observed) -> Iterator[Advice]:
    def is_unaligned(line: Line) -> bool:
        most = 2 * max(line.straddling_rows, line.off_block_rows) > line.rows
        is_repeated = line.rows >= _LEAST_COPIES * observed.cores or line.off_block_rows
        return bool(is_repeated) and (most or line.straddling_rows > _STRADDLING * line.cache_lines)

    if lines := observed.where(lambda it: is_unaligned(it) and _matters(observed, it)):
        first, size = lines[0].tally, int(observed.rates.l2_line_bytes.value)
        faults = {
            f"straddle an extra {size}-byte line of the L2": first.straddling_rows,
            f"start off a {BLOCK}-byte block": first.off_block_rows,
        }
        said = " and ".join(f"{count:,} {fault}" for fault, count in faults.items() if count)
        message = (
            f"of the {first.rows:,} rows that {lines[0].instruction} moves, {said}. Choose tiles and row lengths that "
            f"align each row in global memory to {size} bytes"
        )
        yield advise(AdviceKind.UNALIGNED_COPIES, message, lines)


def streams(observed: Observed) -> Iterator[Advice]:
    tensors = observed.profiler.tensors.values()
    once = [
        it
        for it in tensors
        if it.launches == 1 and it.reader and not it.bytes_written and it.bytes_read >= _LEAST_STREAM
        if max(it.bytes_reread, it.bytes_bypassed) < _NOTABLE * it.bytes_read
    ]
    lines = [observed.lines[it.reader] for it in once]
    # Rows shorter than a line leave the rest of it in the L2 for the next copy.
    rows = observed.total("rows", lines) * observed.rates.l2_line_bytes.value
    if once and observed.total("bytes_read", lines) >= rows:
        names, is_one = " and ".join(it.name for it in once), len(once) == 1
        footprint = sum(min(it.region.size, it.bytes_read + it.bytes_written) for it in tensors)
        evicts = footprint > observed.rates.l2_bytes.value and any(it.bytes_written for it in tensors)
        effect = (
            "pushes results out of the L2, which must then be written to memory"
            if evicts
            else "only takes room in the L2, which matters once the kernels around this one fill it"
        )
        message = (
            f"{names} {'is' if is_one else 'are'} read only once, so caching {'it' if is_one else 'them'} {effect}. "
            f"Bypass the L2: {observed.profiler.dialect.l2_bypass} before the first copy"
        )
        yield advise(AdviceKind.L2_BYPASS, message, lines)


def bank_conflicts(observed: Observed) -> Iterator[Advice]:
    lines = observed.where(lambda it: it.conflict_cycles > 2 * _NOTABLE * it.cycles and _matters(observed, it))
    if lines:
        first, period = lines[0].tally, int(observed.rates.read_banks.value) * BLOCK
        is_limit = observed.busiest_pipe == V
        message = (
            f"bank conflicts in the UB take {first.conflict_cycles / first.cycles:.0%} of the cycles of "
            f"{lines[0].instruction}. Place two sources an odd multiple of {REPEAT} bytes apart, and make each block "
            f"stride odd, since blocks {period} bytes apart share a bank group"
        )
        yield advise(
            AdviceKind.BANK_CONFLICT,
            message + ". V is not the bottleneck, so expect little gain" * (not is_limit),
            lines,
        )


def all_advice(observed: Observed) -> tuple[Advice, ...]:
    """A wait can be judged only if the run was whole, and if neither polls nor unit flags may have kept an order."""
    judges_waits = observed.is_complete and not observed.has_polls and not observed.pipe_times[M]
    finders = [scalar_loops, idle_cores, shared_addresses, small_copies, unaligned_copies]
    finders += [needless_waits, wide_waits] if judges_waits else []
    finders += [serial_pipes, streams, bank_conflicts]
    return tuple(advice for finder in finders for advice in finder(observed))
