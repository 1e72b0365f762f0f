"""Order inside one register function, whose loads and stores may overtake each other.

Two accesses to a byte are ordered by a LocalMemBar, by using the same register, or when the later one stores a value
that was computed from the earlier load or from a load after it.
"""

from ...findings import Kind
from ..jit.elements import element, set_element, size_of
from ..jit.memory import fill_bytes, same_bytes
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
from ..target.memories import UB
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


@inlined
def _history(core: State, order: RegisterOrder, array: int, address: int) -> int:
    return order.address + array + size_of(INT32) * (address - core.memories[UB].base)


@inlined
def _run_end(history: int, start: int, end: int) -> int:
    """Of the bytes from `start` that one step accessed last."""
    first, others = element(INT32, history, start), 0
    for byte in range(start, end):
        others |= element(INT32, history, byte) ^ first
    if others == 0:
        return end
    while element(INT32, history, start) == first:
        start += 1
    return start


@inlined
def _remember(order: RegisterOrder, history: int, length: int) -> None:
    step = order.step
    for byte in range(length):
        set_element(INT32, history, byte, step)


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
    stores, start, found = _history(core, order, _STORES, address), 0, False
    while start < length:
        end, number = _run_end(stores, start, length), element(INT32, stores, start)
        if _is_unfinished(order, number):
            fill_bytes(marks + start, _early_mark(core, order, number, region, address + start), end - start)
            found = True
        start = end
    _remember(order, _history(core, order, _LOADS, address), length)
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
    stores, loads, start = _history(core, order, _STORES, address), _history(core, order, _LOADS, address), 0
    while start < length:
        end = _run_end(loads, start, _run_end(stores, start, length))
        number = max(element(INT32, stores, start), element(INT32, loads, start))
        if _may_overtake(order, number, last_load) and not same_bytes(address + start, source + start, end - start):
            earlier, later = order.steps[number % STEPS_KEPT], order.steps[order.step % STEPS_KEPT]
            report(core, UNORDERED(earlier.pipeline, later.pipeline, other=earlier.site), region, address + start)
        start = end
    _remember(order, stores, length)
