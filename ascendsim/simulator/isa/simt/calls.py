"""A SIMT call whose threads a front end runs itself, each from one thread barrier to the next.

Before a thread runs, the front end puts its number in `State.threads.item`. It takes them in `State.threads.order`.
"""

from ....findings import Kind
from ...access.batches import close_batches, joins_batch, stores_in_batch
from ...access.memory import end_threads, issue
from ...access.scalars import update_element
from ...access.signals import synchronize, wait_inside
from ...checks.legality import refuse, require, rule
from ...checks.polls import note_read
from ...checks.problems import Event, complain, problem
from ...jit.elements import size_of
from ...jit.routine import routine
from ...state.cores import State
from ...state.handles import DType, Tensor, Value, tensor_at
from ...state.logs import ATOMIC
from ...state.loops import TENSORS, loop_of
from ...state.regions import is_local
from ...target.cores import MAX_THREADS
from ...target.pipes import V
from ..loops import ADD
from ..parameters import Text
from ..sync.buffers import NEXT_FREE, reserve
from ..vector.arithmetic import SECOND
from .threads import begin_pass, require_room_for_cache

THREAD_COUNT = rule("takes 1 to {most} threads, not {count}")


def _describe_missed(event: Event, waiting: int, total: int, absent: int) -> str:
    fate = f"waits at the one at {event.other.location}" if event.other else "has ended"
    return (
        f"{waiting} of {total} threads wait at {event.instruction} for ever: thread {absent} {fate}; "
        "every thread must reach the same barrier, so take it out of the branch or the loop that some leave early"
    )


MISSED_BARRIER = problem(Kind.HANG, _describe_missed)
ABSENT_LANE = problem(
    Kind.UNINITIALIZED,
    lambda event, lane: (
        f"{event.instruction} takes the value of lane {lane}, which has ended, is in another branch or was never "
        "started, so it gives garbage; that is harmless only if the result is not used"
    ),
    is_note=True,
)


@routine
def simt_begin(core: State, threads: int) -> None:
    require(core, 1 <= threads <= MAX_THREADS, THREAD_COUNT(most=MAX_THREADS, count=threads))
    issue(core, V)
    begin_pass(core, threads, threads)
    for thread in range(0 if core.launch.seed else threads):
        core.threads.order[thread] = thread


@routine
def simt_barrier(core: State) -> None:
    threads = core.threads.count
    end_threads(core)
    simt_begin(core, threads)


@routine
def simt_end(core: State) -> None:
    end_threads(core)
    require_room_for_cache(core)  # for the arrays that the threads have declared


@routine
def simt_array(core: State, length: int, dtype: DType, name: Text, memory: int) -> Tensor:
    """A buffer of `length` bytes that is declared as an array, which a thread may do too."""
    close_batches(core)
    region = reserve(core, 1, -(-length // size_of(dtype.code)), dtype.code, name, NEXT_FREE, memory)
    return tensor_at(core, region, region.base, dtype.code)


@routine
def simt_absent_lane(core: State, lane: int) -> None:
    complain(core, ABSENT_LANE(lane))


@routine
def simt_missed_barrier(core: State, waiting: int, absent: int, other: int) -> None:
    refuse(core, MISSED_BARRIER(waiting, core.threads.count, absent, other=other))


@routine
def simt_store(element: Tensor, bits: int) -> int:
    """A quick way for a thread to store bits of the element's dtype. If it returns 0, they take `set_value`."""
    return int(stores_in_batch(element, bits, element.core.site))


@routine
def simt_atomic(tensor: Tensor, value: Value, is_sum: int, is_idle: int, acquires: int, releases: int) -> int:
    """Check an atomic on the first element. Returns its address, at which the caller carries it out, or 0.

    One that `is_idle` changes nothing, so a loop of them may be waiting for another core.
    """
    core, code, region = tensor.core, tensor.code, tensor.region
    may_wait = (
        is_idle and not is_local(region.memory) and region.base <= tensor.address <= region.ceiling - size_of(code)
    )
    if not (may_wait or acquires or releases or value.origin) and joins_batch(tensor, 0, ATOMIC, 0, core.site):
        return tensor.address
    if may_wait:
        note_read(core, region, tensor.address, size_of(code))
    awaited = core.spin.target
    if may_wait:
        core.spin.target = 0  # or the atomic would count as progress
    address, _ = update_element(tensor, 0, value, value.bits, loop_of(ADD if is_sum else SECOND, code, code, TENSORS))
    if may_wait:
        core.spin.target = awaited
    if address and (acquires or releases):
        if not is_local(region.memory):
            synchronize(core, region, address, acquires != 0, releases != 0)
        wait_inside(core, V, V)
    return address
