"""The atomics of SIMT threads."""

import numpy as np

from ...access.batches import joins_batch
from ...access.scalars import GARBAGE_BITS, update_element
from ...checks.legality import require, require_dtype, rule
from ...jit.elements import add_bits, is_integer, load_bits, store_bits, to_float, to_int
from ...jit.memory import below, likely
from ...jit.routine import cold, inlined
from ...state.cores import State
from ...state.handles import Tensor, Value, end_of, make_value
from ...state.logs import ATOMIC
from ...state.loops import TENSORS, loop_of
from ...state.origins import CLEAN
from ...target.dtypes import BFLOAT16, FLOATS, INT32, LONGS, UINT32, UINT64, code_set
from ..loops import ADD
from ..parameters import Line
from ..registry import instruction
from ..scalar.values import bits_as
from ..vector.arithmetic import MAXIMUM

_ATOMIC_DTYPES = FLOATS | LONGS | code_set(INT32, UINT32, BFLOAT16)

OUTSIDE_THREADS = rule("runs only in a SIMT thread; copies add with set_atomic_add")


@cold
def _target_with_checks(tensor: Tensor, index: int, value: Value, operation: int) -> tuple[int, int]:
    core, code = tensor.core, tensor.code
    require(core, core.threads.count != 0, OUTSIDE_THREADS())
    require_dtype(core, code, 0, _ATOMIC_DTYPES)
    address, origin = update_element(
        tensor, index, value, bits_as(core, value, code), loop_of(operation, code, code, TENSORS)
    )
    if address == 0:
        core.operand.bits = GARBAGE_BITS  # as a load gives there
    return address if address else core.operand.address, origin


@inlined
def atomic_target(tensor: Tensor, index: int, value: Value, operation: int, line: Line) -> tuple[int, int]:
    """The element's address, or that of a spare word if there is none, and the origin of what it holds."""
    core = tensor.core
    if likely(core.threads.count != 0 and _ATOMIC_DTYPES >> tensor.code & 1 != 0):
        if below(index, tensor.writable):
            if value.code != tensor.code:
                core.site = line
            return end_of(tensor, index), CLEAN
        core.site = line
        if likely(not value.origin and joins_batch(tensor, index, ATOMIC, 0, line)):
            return end_of(tensor, index), CLEAN
    core.site = line
    return _target_with_checks(tensor, index, value, operation)


@instruction(ascend_c="asc_atomic_add", inline=True)
def atomic_add(core: State, tensor: Tensor, index: int, value: Value, line: Line) -> Value:
    """In a SIMT thread, add to an element indivisibly. Returns what it held before."""
    address, origin = atomic_target(tensor, index, value, ADD, line)
    old = load_bits(address, tensor.code)
    store_bits(address, tensor.code, add_bits(old, bits_as(core, value, tensor.code), tensor.code))
    return make_value((core, old, tensor.code, origin))


@instruction(ascend_c="asc_atomic_max", inline=True)
def atomic_max(core: State, tensor: Tensor, index: int, value: Value, line: Line) -> Value:
    """As atomic_add, keeping the greater."""
    (address, origin), code = atomic_target(tensor, index, value, MAXIMUM, line), tensor.code
    old, new = load_bits(address, code), bits_as(core, value, code)
    if is_integer(code) and code != UINT64:  # no branch on the old value, which has usually missed the host's cache
        store_bits(address, code, max(to_int(new, code), to_int(old, code)))
    elif np.uint64(new) > np.uint64(old) if code == UINT64 else to_float(new, code) > to_float(old, code):
        store_bits(address, code, new)
    return make_value((core, old, code, origin))
