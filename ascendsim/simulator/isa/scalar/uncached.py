"""The scalar unit's loads, stores and atomics that go past its cache."""

from ...access.scalars import GARBAGE_BITS, load_element, require_defined_value, store_element, update_element
from ...access.uncached import changed_element, poll_element
from ...access.uses import decides
from ...checks.legality import require
from ...jit.elements import load_bits, size_of, store_bits, to_int
from ...jit.memory import set_word
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, Value, make_value, skipped
from ...state.loops import TENSORS, loop_of
from ...state.regions import is_local
from ...target.dtypes import FLOAT32, INT32, INTEGERS, LONGS, UINT32, UINT64, code_set
from ...target.pipes import S
from ..loops import ADD, run_loop
from ..operations import MAXIMUM, MINIMUM, SECOND
from ..registry import declare, instruction
from ..rules import Dtypes
from .elements import NOT_GLOBAL
from .values import bits_as

_COMBINED = Dtypes(0, LONGS | code_set(INT32, UINT32, FLOAT32))
_SWAPPED = Dtypes(0, code_set(UINT32, UINT64))


@inlined
def _element(tensor: Tensor, index: int) -> Tensor:
    require(tensor.core, not is_local(tensor.region.memory), NOT_GLOBAL())
    return skipped(tensor, index)


@instruction(ascend_c="ReadGmByPassDCache", pipe=S, dtypes=Dtypes(INTEGERS, INTEGERS))
def read_gm_by_pass_dcache(core: State, tensor: Tensor, index: int) -> int:
    """An integer from global memory itself, and not from the scalar cache. It must be defined."""
    element = _element(tensor, index)
    if not poll_element(element, False):
        return to_int(GARBAGE_BITS, tensor.code)
    core.settings.bypasses_cache = 1
    bits, _ = load_element(element, 0, True, core.site)
    core.settings.bypasses_cache = 0
    return to_int(bits, tensor.code)


@instruction(ascend_c="WriteGmByPassDCache", pipe=S, dtypes=Dtypes(INTEGERS, INTEGERS))
def write_gm_by_pass_dcache(core: State, tensor: Tensor, index: int, value: Value) -> None:
    """Store an integer to global memory itself, so that it needs no flush."""
    element, bits = _element(tensor, index), bits_as(core, value, tensor.code)
    core.settings.bypasses_cache = 1
    address = store_element(element, 0, bits, value.code, value.origin)
    core.settings.bypasses_cache = 0
    if address:
        changed_element(element)
        store_bits(address, tensor.code, bits)


@routine
def _update(element: Tensor, value: Value, operation: int, is_wanted: bool) -> Value:
    """Of an element that has been polled. Returns what it held."""
    core, code, result = element.core, element.code, element.core.scratch
    loop, old, bits = (
        loop_of(operation, code, code, TENSORS),
        load_bits(element.address, code),
        bits_as(core, value, code),
    )
    set_word(result, 1, bits)
    run_loop(loop, result, element.address, result + size_of(UINT64), 1)
    new = load_bits(result, code)
    if new == old or not is_wanted:
        decides(element, 1)
        return make_value((core, old, code, 0))
    core.settings.bypasses_cache = 1
    _, origin = update_element(element, 0, value, bits, loop)
    core.settings.bypasses_cache = 0
    changed_element(element)
    store_bits(element.address, code, new)
    return make_value((core, old, code, origin))


def _declare_atomic(name: str, ascend_c: str, effect: str, operation: int, dtypes: Dtypes) -> None:
    def run(core: State, tensor: Tensor, index: int, value: Value) -> Value:
        element = _element(tensor, index)
        if not poll_element(element, True):
            return make_value((core, GARBAGE_BITS, tensor.code, 0))
        return _update(element, value, operation, True)

    summary = f"{effect} an element of global memory, indivisibly and past the cache. Returns what it held."
    declare(run, name, summary, ascend_c=ascend_c, pipe=S, dtypes=dtypes)


_declare_atomic("scalar_atomic_add", "AtomicAdd", "Add to", ADD, _COMBINED)
_declare_atomic("scalar_atomic_max", "AtomicMax", "Raise", MAXIMUM, _COMBINED)
_declare_atomic("scalar_atomic_min", "AtomicMin", "Lower", MINIMUM, _COMBINED)
_declare_atomic("scalar_atomic_exch", "AtomicExch", "Replace", SECOND, _SWAPPED)


@instruction(ascend_c="AtomicCas", pipe=S, dtypes=_SWAPPED)
def scalar_atomic_cas(core: State, tensor: Tensor, index: int, expected: Value, value: Value) -> Value:
    """As scalar_atomic_exch, but only where the element is `expected`."""
    element, code = _element(tensor, index), tensor.code
    require_defined_value(core, expected)
    if not poll_element(element, True):
        return make_value((core, GARBAGE_BITS, code, 0))
    is_expected = to_int(load_bits(element.address, code), code) == to_int(bits_as(core, expected, code), code)
    return _update(element, value, SECOND, is_expected)
