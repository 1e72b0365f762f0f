"""Order inside one register function, whose loads and stores may overtake each other.

Two accesses to a byte are ordered by a LocalMemBar, by using the same register, or when the later one stores a value
that was computed from the earlier load or from a load after it.
"""

from ...findings import Kind
from ..jit.elements import element, set_element
from ..jit.memory import fill_bytes, likely, same_bytes
from ..jit.records import offset_in, size_in_bytes
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.regions import Region
from ..state.registers import (
    EARLY_LOADS,
    FIRST_EARLY_MARK,
    PIPELINE_NAMES,
    PIPELINES,
    SCALAR_LOAD,
    SCALAR_STORE,
    STEPS_KEPT,
    VEC_LOAD,
    VEC_STORE,
    EarlyLoad,
    RegisterOrder,
)
from ..target.dtypes import INT32
from ..target.memories import BLOCK, UB
from .problems import Event, problem, report

_STORES, _LOADS = offset_in(RegisterOrder, "stores"), offset_in(RegisterOrder, "loads")
_LAST_FIRST_STEP = 1 << 30  # a function that would start later counts from 0 again


def _describe(event: Event, earlier: int, later: int) -> str:
    first, second = ("write" if it in (VEC_STORE, SCALAR_STORE) else "read" for it in (earlier, later))
    return (
        f"{second} after {first}: {event.instruction} {second}s {event.element}, which {event.other_instruction} "
        f"may still be {first.removesuffix('e')}ing, in the same register function; add "
        f"`LocalMemBar<MemType::{PIPELINE_NAMES[earlier]}, MemType::{PIPELINE_NAMES[later]}>();` between them"
    )


UNORDERED = problem(Kind.PIPE_HAZARD, _describe)


@routine
def begin_function(order: RegisterOrder) -> None:
    if order.step > _LAST_FIRST_STEP:
        fill_bytes(order.address, 0, size_in_bytes(order))
    order.start, order.early_count = order.step, 0


@routine
def put_barrier(order: RegisterOrder, sources: int, targets: int) -> None:
    """Between two sets of pipelines."""
    for source in range(PIPELINES):
        for target in range(PIPELINES):
            if sources >> source & 1 and targets >> target & 1:
                order.barriers[PIPELINES * source + target] = order.step


@inlined
def take_step(core: State, order: RegisterOrder, pipeline: int, register: int) -> None:
    """The accesses that follow are one instruction's. `register` tells registers apart, and is 0 for a scalar."""
    order.step += 1
    step = order.steps[order.step % STEPS_KEPT]
    step.pipeline, step.site, step.register = pipeline, core.site, register


# A history has an int32 for each byte of the UB: the step that accessed it last. A block's first entry stands for all
# its bytes, unless it is complemented.


@inlined
def _step_at(history: int, byte: int) -> int:
    head = element(INT32, history, byte & -BLOCK)
    return head if head >= 0 else ~head if byte % BLOCK == 0 else element(INT32, history, byte)


@inlined
def _run_end(history: int, start: int, end: int) -> int:
    """Of the bytes from `start` that one step accessed last."""
    number = _step_at(history, start)
    while start < end and _step_at(history, start) == number:
        start = (start | BLOCK - 1) + 1 if element(INT32, history, start & -BLOCK) >= 0 else start + 1
    return min(start, end)


@routine
def _remember_bytes(history: int, start: int, end: int, step: int) -> None:
    """Within one block."""
    first = start & -BLOCK
    head = element(INT32, history, first)
    for byte in range(first, first + BLOCK if head >= 0 else first):
        set_element(INT32, history, byte, head)
    for byte in range(start, end):
        set_element(INT32, history, byte, step)
    set_element(INT32, history, first, ~step if start == first else min(head, ~head))


@inlined
def _remember(history: int, start: int, end: int, step: int) -> None:
    while start < end:
        stop = min((start | BLOCK - 1) + 1, end)
        if likely(stop - start == BLOCK):
            set_element(INT32, history, start, step)
        else:
            _remember_bytes(history, start, stop, step)
        start = stop


@inlined
def _is_unfinished(order: RegisterOrder, number: int) -> bool:
    if number <= max(order.start, order.step - STEPS_KEPT) or number == order.step:
        return False
    earlier, later = order.steps[number % STEPS_KEPT], order.steps[order.step % STEPS_KEPT]
    has_barrier = number <= order.barriers[PIPELINES * earlier.pipeline + later.pipeline]
    return not has_barrier and earlier.register != later.register


@routine
def report_early_load(core: State, load: EarlyLoad) -> None:
    site, core.site = core.site, load.site
    report(core, UNORDERED(load.store_pipeline, load.pipeline, other=load.store_site), load.region, load.target)
    core.site = site


@routine
def _early_mark(core: State, order: RegisterOrder, number: int, region: Region, address: int) -> int:
    store, pipeline = order.steps[number % STEPS_KEPT], order.steps[order.step % STEPS_KEPT].pipeline
    for position in range(order.early_count):
        if order.early_loads[position].site == core.site and order.early_loads[position].store_site == store.site:
            return FIRST_EARLY_MARK + position
    if order.early_count == EARLY_LOADS or pipeline == SCALAR_LOAD:
        report(core, UNORDERED(store.pipeline, pipeline, other=store.site), region, address)
        return 0
    load = order.early_loads[order.early_count]
    load.site, load.pipeline, load.region, load.target = core.site, pipeline, region, address
    load.store_site, load.store_pipeline = store.site, store.pipeline
    order.early_count += 1
    return FIRST_EARLY_MARK + order.early_count - 1


@routine
def check_load(core: State, order: RegisterOrder, region: Region, address: int, length: int, marks: int) -> bool:
    """Marks the bytes that it may load too early, and returns whether there are any."""
    stores, first, found = order.address + _STORES, address - core.memories[UB].base, False
    start = first
    while start < first + length:
        end, number = _run_end(stores, start, first + length), _step_at(stores, start)
        if _is_unfinished(order, number):
            mark = _early_mark(core, order, number, region, address + start - first)
            fill_bytes(marks + start - first, mark, end - start)
            found = True
        start = end
    _remember(order.address + _LOADS, first, first + length, order.step)
    return found


@inlined
def _may_overtake(order: RegisterOrder, number: int, last_load: int) -> bool:
    """Whether a store may, of a value that was computed from loads up to the step `last_load`."""
    if not _is_unfinished(order, number):
        return False
    pipeline = order.steps[number % STEPS_KEPT].pipeline
    if pipeline == VEC_LOAD or pipeline == SCALAR_LOAD:  # a scalar may be the value that was spread over a register
        return pipeline == VEC_LOAD and number > last_load
    return not number <= order.barriers[PIPELINES * pipeline + VEC_LOAD] < last_load


@routine
def check_store(
    core: State, order: RegisterOrder, region: Region, address: int, length: int, source: int, last_load: int
) -> None:
    """Call before the store of the bytes at `source`. One that changes nothing is harmless in any order."""
    stores, loads, first = order.address + _STORES, order.address + _LOADS, address - core.memories[UB].base
    start = first
    while start < first + length:
        end, done = _run_end(loads, start, _run_end(stores, start, first + length)), start - first
        number = max(_step_at(stores, start), _step_at(loads, start))
        if _may_overtake(order, number, last_load) and not same_bytes(address + done, source + done, end - start):
            earlier, later = order.steps[number % STEPS_KEPT], order.steps[order.step % STEPS_KEPT]
            report(core, UNORDERED(earlier.pipeline, later.pipeline, other=earlier.site), region, address + done)
        start = end
    _remember(stores, first, first + length, order.step)
