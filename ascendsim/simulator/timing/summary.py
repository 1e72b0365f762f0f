"""A Profile, from a finished replay."""

from collections import defaultdict
from collections.abc import Iterator

from ...findings import Location
from ...profiles import Copies, CoreWork, LineWork, MemoryUse, PipeWork, Profile, Span, Timeline, Wait, two_digits
from ..target.memories import MEMORY_NAMES, REPEAT
from ..target.pipes import ALL, PIPE_NAMES
from ..target.rates import TIMED_PIPES
from . import estimate
from .advice import all_advice
from .observed import Observed, SourceLine
from .profiler import MICROSECOND


def _by_call(lines: list[SourceLine]) -> Iterator[tuple[Location | None, str, int, int, list[SourceLine]]]:
    """A line of the source has a site for each chain of calls that reaches it."""
    calls: dict[tuple[Location | None, str, int, int], list[SourceLine]] = defaultdict(list)
    for line in lines:
        calls[line.location, line.instruction, line.tally.pipe, line.tally.source].append(line)
    return ((*key, same) for key, same in calls.items())


def _time(observed: Observed, lines: list[SourceLine], picoseconds: float) -> float | None:
    is_seen = not observed.total("thread_accesses", lines) and not observed.total("register_repeats", lines)
    is_seen &= all(it.instruction not in observed.library for it in lines)
    is_timed = is_seen and all(it.tally.pipe in TIMED_PIPES and it.tally.instructions for it in lines)
    return two_digits(picoseconds / MICROSECOND) if is_timed else None


def _lane_fill(observed: Observed, lines: list[SourceLine]) -> float | None:
    repeats = observed.total("repeats", lines)
    return min(1.0, observed.total("lane_bytes", lines) / (repeats * REPEAT)) if repeats else None


def _counts(observed: Observed, lines: list[SourceLine]) -> tuple[int, int, int]:
    return (
        observed.total("instructions", lines),
        observed.total("bytes_read", lines),
        observed.total("bytes_written", lines),
    )


def _lines(observed: Observed) -> Iterator[LineWork]:
    working = observed.where(lambda it: it.instructions or it.bytes_read or it.bytes_written)
    calls = sorted(_by_call(working), key=lambda it: -observed.total("busy", it[-1]))
    for location, instruction, pipe, _, same in calls:
        yield LineWork(
            location,
            instruction,
            None if pipe == ALL else PIPE_NAMES[pipe],
            *_counts(observed, same),
            repeats=observed.total("repeats", same),
            lane_fill=_lane_fill(observed, same),
            microseconds=_time(observed, same, observed.total("busy", same) / observed.cores),
        )


def _pipes(observed: Observed) -> Iterator[tuple[str, PipeWork]]:
    for pipe, name in enumerate(PIPE_NAMES):
        if lines := [it for it in observed.lines if it.tally.pipe == pipe and it.tally.instructions]:
            yield name, PipeWork(*_counts(observed, lines), _time(observed, lines, observed.pipe_times[pipe]))


def _waits(observed: Observed) -> list[Wait]:
    waits = (
        Wait(location, instruction, PIPE_NAMES[pipe], PIPE_NAMES[source], two_digits(stalled))
        for location, instruction, pipe, source, same in _by_call(observed.where(lambda it: it.stalled and it.site))
        for stalled in [observed.total("stalled", same) / observed.cores / MICROSECOND]
    )
    return sorted(waits, key=lambda it: -it.microseconds)


def _timeline(observed: Observed) -> Timeline:
    profiler = observed.profiler

    def span(line: SourceLine, start: int, end: int, is_wait: int) -> Span:
        pipe, awaited = PIPE_NAMES[line.tally.pipe], PIPE_NAMES[line.tally.source] if is_wait else None
        return Span(pipe, line.instruction, line.location, start / MICROSECOND, end / MICROSECOND, awaited)

    drawn = profiler.spans[: profiler.tallies.span_count].tolist()
    spans = (span(observed.lines[number], *rest) for number, *rest in drawn)
    return Timeline(profiler.drawn, tuple(spans), bool(profiler.tallies.is_capped))


def summarize(name: str, observed: Observed) -> Profile:
    profiler, tallies = observed.profiler, observed.tallies
    reason = next(estimate.blind_spots(observed), None)
    time = None if reason else estimate.microseconds(observed)
    is_rated = any(observed.pipe_times) and not any(estimate.unknown_rates(observed))
    has_pipes = any(observed.pipe_times) or not profiler.has_program
    return Profile(
        name=name,
        chip=profiler.chip,
        launches=len(profiler.launches),
        microseconds=time and two_digits(time),
        _blocks=profiler.blocks_run,
        _unrounded=time,
        reason=reason,
        caveats=() if reason else tuple(estimate.caveats(observed)),
        bottleneck=PIPE_NAMES[observed.busiest_pipe] if is_rated else None,
        is_memory_bound=is_rated and observed.is_memory_bound,
        advice=all_advice(observed) if has_pipes else (),
        bytes_read=observed.total("bytes_read"),
        bytes_written=observed.total("bytes_written"),
        cores=tuple(
            CoreWork(int(blocks), *load) for blocks, load in zip(profiler.blocks, profiler.loads, strict=False)
        ),
        pipes=dict(_pipes(observed)),
        lines=tuple(_lines(observed)),
        waits=tuple(_waits(observed)),
        overlaps={f"{PIPE_NAMES[first]}/{PIPE_NAMES[second]}": it for (first, second), it in observed.overlaps.items()},
        copies=Copies(
            observed.total("copies"),
            {1 << bits: count for bits, count in enumerate(tallies.copy_sizes) if count},
            *map(observed.total, ("rows", "straddling_rows", "off_block_rows")),
        ),
        lane_fill=_lane_fill(observed, observed.lines),
        memories={
            MEMORY_NAMES[memory]: MemoryUse(capacity, tallies.reserved[memory], observed.written_bytes(memory))
            for memory, capacity in enumerate(profiler.capacities.tolist())
            if has_pipes and tallies.reserved[memory]
        },
        timeline=_timeline(observed),
    )
