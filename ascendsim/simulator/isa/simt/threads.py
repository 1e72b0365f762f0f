"""SIMT threads and their atomics.

`for item in core.simt(threads, items)` is one stretch between thread barriers: item `e` belongs to thread
`e % threads`. By default the threads advance in lock step. A seeded schedule runs them one by one, shuffled.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from ....chips import ASCEND_950, SIMT_CACHE_BYTES
from ....findings import Kind
from ...access.trace import ISSUED, LANES, LOAD, NO_TAG, place_of, record_flow, record_order, record_scalar, tag_as
from ...checks.budget import FUEL, spend
from ...checks.legality import require, require_dtype, rule
from ...checks.race_log import log_atomic, release_log
from ...checks.races import sweep
from ...checks.report import complain, problem
from ...checks.undefined import require_defined
from ...jit.memory import WORD, below, call, likely, shift_down, wrapping_add, wrapping_multiply
from ...jit.records import RecordType, field_pointer
from ...jit.routine import cold, inlined, routine
from ...state.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT32,
    INT64,
    UINT32,
    UINT64,
    add_bits,
    code_set,
    load_bits,
    store_bits,
    to_float,
    to_int,
)
from ...state.handles import Core, Tensor, Value, make_value
from ...state.records import ATOMIC, CHECKING, INOUT, MAX_THREADS, TRACING, State, V
from ..operands import issue
from ..parameters import Line
from ..registry import Instruction, declare_method, instruction
from ..scalar.elements import bits_as, checked_element, require_defined_value
from ..sync.queues import live_buffers
from ..vector.arithmetic import MAXIMUM
from ..vector.lanes import ADD, TENSORS, loop_of

_ATOMIC_DTYPES = code_set(INT32, UINT32, INT64, UINT64, FLOAT16, BFLOAT16, FLOAT32)

NO_SIMT = rule("needs a 950: the 910B has no SIMT threads")
BAD_THREADS = rule(f"starts 1 to {MAX_THREADS} threads, not {{a}}")
OUTSIDE_THREADS = rule("runs only in a SIMT thread; copies add with set_atomic_add")
NO_ROOM_FOR_CACHE = problem(
    Kind.UB_OVERFLOW,
    lambda event: (
        f"the buffers take {event.a} bytes, but with SIMT's {SIMT_CACHE_BYTES}-byte data cache only {event.b} are "
        f"theirs: {live_buffers(event.state)}"
    ),
)


@routine
def _random_below(core: State, limit: int) -> int:
    core.random = wrapping_add(wrapping_multiply(core.random, 6364136223846793005), 1442695040888963407)
    return shift_down(core.random, 33) % limit


def _simt(core: State, threads: int, items: int = -1) -> int:
    """Loop over `items` work items, by default one a thread. Two such loops have a thread barrier between them."""
    issue(core, V)
    require(core, core.architecture == ASCEND_950, NO_SIMT, 0, 0)
    require(core, below(threads - 1, MAX_THREADS), BAD_THREADS, threads, 0)
    if core.simt_capacity < core.top <= core.capacity:
        complain(core, NO_ROOM_FOR_CACHE, 0, core.top, core.simt_capacity, 0)
    if core.checking == TRACING:
        record_order(core, ISSUED, V, 0)
    core.threads, core.items, core.threads_started = threads, threads if items == -1 else max(items, 0), 0
    if not core.launch.seed:
        return 1
    for thread in range(min(threads, core.items)):
        place = _random_below(core, thread + 1)
        core.thread_order[thread] = core.thread_order[place]
        core.thread_order[place] = thread
    return threads


@routine
def end_threads(core: State) -> None:
    core.threads = 0
    for position in range(core.region_count):
        region = core.regions[position]
        if region.log_length:
            sweep(core, region)
            release_log(region)


@routine
def _next_thread(core: State) -> int:
    """The first item of the next thread to run, or -1 after the last. In lock step there is one pass, from 0."""
    core.threads_started += 1
    if core.threads_started > min(core.threads if core.launch.seed else 1, core.items):
        end_threads(core)
        return -1
    return core.thread_order[core.threads_started - 1] if core.launch.seed else 0


@cold
def _next_strip(core: State, item: int, step: int) -> tuple[int, int]:
    """The first item of the next strip of one thread's, or -1, and its end. A strip's fuel is spent at once."""
    if item >= core.items:
        item = _next_thread(core)
    end = item + min(core.items - item, step * FUEL)
    spend(core, (end - item + step - 1) // step if item >= 0 else 0, core.site)
    return item, end


class ItemsType(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("ascendsim.Items", types.int64)


@register_model(ItemsType)
class _ItemsModel(models.StructModel):
    def __init__(self, manager: Any, items_type: ItemsType) -> None:
        words = [(name, types.int64) for name in ("core", "step")]
        variables = [(name, types.EphemeralPointer(types.int64)) for name in ("item", "end")]
        super().__init__(manager, items_type, words + variables)


class _Simt(Instruction):
    """An instruction whose result is an iterator. Its routine returns the step between a pass's items."""

    def _from_words(self, core: Core, words: Any) -> Iterator[int]:
        state = core._state
        while core._running and (first := _next_thread.call(state.address)[0]) >= 0:
            for item in range(first, state.items, words[0]):
                state.item = item
                yield item

    def result_type(self, receiver: Any, arguments: list[Any]) -> Any:
        return ItemsType()

    def lower(self, context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        items = context.make_helper(builder, ItemsType())
        items.core, items.step = arguments[0], super().lower(context, builder, signature, arguments, loc)
        end = builder.load(field_pointer(builder, RecordType("State"), items.core, "items"))
        items.item, items.end = (cgutils.alloca_once_value(builder, end) for _ in range(2))
        return items._getvalue()


SIMT = _Simt(_simt, inline=False, counted=True)
declare_method(SIMT)


@lower_builtin("iternext", ItemsType)
@iternext_impl(RefType.UNTRACKED)
def _next_item(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    items = context.make_helper(builder, ItemsType(), arguments[0])
    builder.store(builder.add(builder.load(items.item), items.step), items.item)
    item, valid = builder.load(items.item), cgutils.alloca_once_value(builder, cgutils.true_bit)
    with cgutils.if_unlikely(builder, builder.icmp_signed(">=", item, builder.load(items.end))):
        strip = _next_strip.emit_call(context, builder, [items.core, item, items.step])
        first, end = cgutils.unpack_tuple(builder, strip)
        builder.store(first, items.item)
        builder.store(end, items.end)
        builder.store(builder.icmp_signed(">=", first, WORD(0)), valid)
    item = builder.load(items.item)
    with builder.if_then(builder.load(valid)):
        call(builder, "llvm.assume", ir.VoidType(), builder.icmp_signed(">=", item, WORD(0)))
        builder.store(item, field_pointer(builder, RecordType("State"), items.core, "item"))
    result.set_valid(builder.load(valid))
    result.yield_(item)


@cold
def _atomic_element(tensor: Tensor, index: int, value: Value, operation: int) -> int:
    core = tensor.core
    require(core, core.threads != 0, OUTSIDE_THREADS, 0, 0)
    require_dtype(tensor, 0, _ATOMIC_DTYPES)
    require_defined_value(core, value)
    address = checked_element(tensor, index, ATOMIC)
    if address and core.checking == TRACING:
        code, old = tensor.code, place_of(core, tensor.region, address)
        tag, loop = tag_as(core, value, code, bits_as(core, value, code)), loop_of(operation, code, code, TENSORS)
        core.trace.operand = record_scalar(core, LOAD, code << 6, load_bits(address, code), old, NO_TAG, NO_TAG)
        record_flow(core, LANES, loop, tensor.region, address, 1 << (code & 3), old, tag)
    elif address and tensor.region.defined:
        require_defined(core, tensor.region, address, address + (1 << (tensor.code & 3)))
    return address if address else core.operand


@inlined
def _atomic_target(tensor: Tensor, index: int, value: Value, operation: int, line: Line) -> tuple[int, int]:
    """The element's address, and the origin of what it holds."""
    core, region, length = tensor.core, tensor.region, 1 << (tensor.code & 3)
    address = wrapping_add(tensor.address, index << (tensor.code & 3))
    if likely(core.threads != 0 and _ATOMIC_DTYPES >> tensor.code & 1 != 0):
        if below(index, tensor.writable):
            if value.code != tensor.code:
                core.site = line
            return address, 0
        core.site = line
        inside = region.base <= address <= region.base + region.size - length
        if likely(inside and region.role == INOUT and core.checking == CHECKING and not (value.origin or region.lines)):
            log_atomic(core, region, address, length)
            return address, 0
    core.site = line
    address = _atomic_element(tensor, index, value, operation)
    return address, core.trace.operand if core.checking == TRACING and address != core.operand else NO_TAG


@instruction(inline=True)
def atomic_add(core: State, tensor: Tensor, index: int, value: Value, line: Line) -> Value:
    """In a SIMT thread, add to an element indivisibly. Returns what it held before."""
    address, origin = _atomic_target(tensor, index, value, ADD, line)
    old = load_bits(address, tensor.code)
    store_bits(address, tensor.code, add_bits(old, bits_as(core, value, tensor.code), tensor.code))
    return make_value((core, old, tensor.code, origin))


@instruction(inline=True)
def atomic_max(core: State, tensor: Tensor, index: int, value: Value, line: Line) -> Value:
    """As atomic_add, keeping the greater."""
    (address, origin), code = _atomic_target(tensor, index, value, MAXIMUM, line), tensor.code
    old, new = load_bits(address, code), bits_as(core, value, code)
    if code <= INT64 and code != UINT64:  # no branch on the old value, which has usually missed the host's cache
        store_bits(address, code, max(to_int(new, code), to_int(old, code)))
    elif np.uint64(new) > np.uint64(old) if code == UINT64 else to_float(new, code) > to_float(old, code):
        store_bits(address, code, new)
    return make_value((core, old, code, origin))
