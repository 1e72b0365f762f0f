"""The estimate, and the runs for which the model is known to be blind."""

from collections.abc import Iterator

from ...profiles import ONLY_TRAFFIC
from ..target.pipes import PIPE_NAMES, V
from ..target.rates import TIMED_PIPES
from .observed import Observed
from .profiler import MICROSECOND, NANOSECOND

SHORTEST_LAUNCH = 20  # microseconds
_SHORTEST_TESTED = 100
_MOST_SCALAR = 0.25  # of the time
_MOST_STRADDLING = 0.15  # lines of the L2 touched, beyond those needed
_MOST_LOCKSTEP = 0.5  # of the bytes read
_MOST_SHARED = 0.25  # of the bytes moved
_REGISTER_CYCLES = 16  # allowed for the arithmetic between a register function's load and its store


def microseconds(observed: Observed) -> float:
    launching = len(observed.profiler.launches) * observed.rates.launch_ns.value * NANOSECOND
    return (observed.time + launching) / MICROSECOND


def unknown_rates(observed: Observed) -> Iterator[str]:
    """Why even the busiest pipe cannot be told."""
    if observed.profiler.has_program:
        yield ONLY_TRAFFIC
    if untimed := [
        PIPE_NAMES[pipe] for pipe, time in enumerate(observed.pipe_times) if time and pipe not in TIMED_PIPES
    ]:
        yield f"the model has no rates for the pipe{'s' * (len(untimed) > 1)} {', '.join(untimed)}"
    if observed.library:
        yield "the model has no rates for the calls of the high-level API"
    if observed.total("thread_accesses"):
        yield "the model has no rates for SIMT threads"
    registers = observed.total("register_repeats") * _REGISTER_CYCLES * observed.tallies.costs.cycle / observed.cores
    if registers and registers + observed.pipe_times[V] > observed.time:
        yield "register functions may set the pace, and the model sees only their loads and stores"


def blind_spots(observed: Observed) -> Iterator[str]:
    """Each is a reason to give no time."""
    if not observed.profiler.launches:
        yield "no kernel was launched"
    if not observed.is_complete:
        yield "the run halted before its end"
    yield from unknown_rates(observed)
    if observed.scalar_share > _MOST_SCALAR:
        yield "scalar loops take much of the time, and the model sees their loads and stores but not their arithmetic"
    if observed.has_polls or observed.tallies.signals_cores:
        yield "cores wait for each other through flags or memory, which the model does not time"
    if observed.total("straddling_rows") > _MOST_STRADDLING * observed.total("cache_lines"):
        yield "many copies are unaligned, which has cost up to 1.9 times the time in ways that the model does not see"
    if observed.total("lockstep_bytes") > _MOST_LOCKSTEP * observed.total("sampled_bytes"):
        yield "cores read the same addresses together, which has cost up to twice the time that the model gives"
    if observed.tallies.shared_traffic > _MOST_SHARED * (
        observed.total("bytes_read") + observed.total("bytes_written")
    ):
        yield "cores share much of their data through the L2, of which the model gives each core a part of its own"
    if microseconds(observed) < SHORTEST_LAUNCH * len(observed.profiler.launches):
        yield f"a launch would take under {SHORTEST_LAUNCH} µs, where fixed costs that the model does not know decide"


def caveats(observed: Observed) -> Iterator[str]:
    """How a run that has an estimate differs from those that the model was tested on."""
    chip, cores = observed.profiler.chip, observed.rates.measured_cores
    if chip.cores != cores or chip.architecture is None or "DT" in (chip.name or ""):
        yield f"The rates are those of the vendor's test chip of {cores} cores; this one's memory may differ."
    if observed.busiest_pipe == V:
        yield "The vector unit sets the pace, and the model was tested only on kernels that wait for memory."
    if microseconds(observed) < _SHORTEST_TESTED * len(observed.profiler.launches):
        yield f"The model was tested only on launches of more than {_SHORTEST_TESTED} µs."
