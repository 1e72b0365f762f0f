"""Access to single elements, by the scalar unit or by a SIMT thread.

Each access has a fast path, inlined into the kernel, for elements that need no check or join a batch, and a routine
for the rest.
"""

from ...access.batches import joins_batch, joins_scalar_stores
from ...access.scalars import load_element, store_element
from ...checks.legality import require, rule
from ...checks.polls import note_read
from ...checks.scalar_cache import flush_cache, flush_line
from ...jit.elements import element, load_bits, store_bits
from ...jit.memory import below, likely
from ...jit.routine import cold
from ...state.cores import State
from ...state.handles import Tensor, Value, end_of, make_value
from ...state.logs import READ, WRITE
from ...state.regions import INPUT, is_local
from ...target.dtypes import INT32, INT64
from ...target.pipes import S
from ..parameters import Line, Number
from ..registry import instruction
from .values import as_number, bits_as

NOT_GLOBAL = rule("takes a tensor in global memory")


@instruction(ascend_c="GetValue", inline=True)
def get_value(tensor: Tensor, index: int, line: Line) -> Number:
    """An element as a Python int or float, to branch on or to compute an address from. It must be defined."""
    if likely(below(index, tensor.readable)) or likely(joins_batch(tensor, index, READ, 0, line)):
        if tensor.code == INT64:
            return element(INT64, tensor.address, index)
        if tensor.code == INT32:
            return element(INT32, tensor.address, index)
        return as_number(load_bits(end_of(tensor, index), tensor.code), tensor.code)
    bits, _ = load_element(tensor, index, True, line)
    return as_number(bits, tensor.code)


@instruction(ascend_c="GetValue", inline=True)
def load(tensor: Tensor, index: int, line: Line) -> Value:
    """An element as a Value: to add in its own dtype, or to store elsewhere bit for bit. It may be undefined."""
    if likely(below(index, tensor.readable)) or likely(joins_batch(tensor, index, READ, 0, line)):
        bits, origin = load_bits(end_of(tensor, index), tensor.code), 0
    else:
        bits, origin = load_element(tensor, index, False, line)
    return make_value((tensor.core, bits, tensor.code, origin))


@cold
def _store_with_checks(tensor: Tensor, index: int, bits: int, code: int, origin: int) -> None:
    address = store_element(tensor, index, bits, code, origin)
    if address:
        store_bits(address, tensor.code, bits)


@instruction(ascend_c="SetValue", inline=True)
def set_value(tensor: Tensor, index: int, value: Value, line: Line) -> None:
    """Store a number or a Value, converted to the tensor's dtype."""
    if value.code != tensor.code:
        tensor.core.site = line
    bits = bits_as(tensor.core, value, tensor.code)
    if likely(below(index, tensor.writable)) or (not value.origin and joins_scalar_stores(tensor, index, line)):
        store_bits(end_of(tensor, index), tensor.code, bits)
    elif not likely(not value.origin and joins_batch(tensor, index, WRITE, bits, line)):
        tensor.core.site = line
        _store_with_checks(tensor, index, bits, value.code, value.origin)


@instruction(ascend_c="DataCacheCleanAndInvalid", pipe=S)
def data_cache_clean_and_invalid(core: State, tensor: Tensor, entire: int = False) -> None:
    """Write back and drop the scalar cache's line at `tensor` or, with `entire`, every line."""
    region = tensor.region
    require(core, not is_local(region.memory), NOT_GLOBAL())
    is_shared = region.role != INPUT and region.base <= tensor.address < region.base + region.size
    if is_shared and not core.checking:  # the reads of a poll are not seen then, but this is
        note_read(core, region, tensor.address, 1)
    if entire:
        flush_cache(core, False)
    elif is_shared and core.checking:
        flush_line(core, region, tensor.address)
