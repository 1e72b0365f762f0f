"""Access to single elements, by the scalar unit or by a SIMT thread, and scalars of a fixed width.

Each access has a fast path, inlined into the kernel, for elements that need no check, and a routine for the rest.
"""

import math
import operator
from typing import Any

from numba import types
from numba.core.typing import templates
from numba.extending import lower_builtin

from ....findings import Kind
from ...access.trace import (
    COMPUTED,
    ISSUED,
    LOAD,
    NO_TAG,
    STORE,
    place_of,
    record_flow,
    record_order,
    record_scalar,
    tag_as,
)
from ...access.watch import watch
from ...checks.bounds import admit
from ...checks.legality import require, rule
from ...checks.report import complain, problem
from ...checks.scalar_cache import flush_cache, flush_line
from ...checks.undefined import define, first_undefined, origin_of, require_defined, undefine
from ...jit.handles import HandleType
from ...jit.memory import below, float_bits, likely, set_word, wrapping_add
from ...jit.routine import cold, inlined, routine
from ...state.dtypes import (
    INT32,
    INT64,
    NUMPY_DTYPES,
    UINT64,
    DType,
    add_bits,
    element,
    from_float,
    load_bits,
    store_bits,
    to_float,
    to_int,
)
from ...state.handles import Tensor, Value, make_value
from ...state.records import GARBAGE, INPUT, LOCAL, READ, TRACING, WRITE, S, State
from ...state.sites import label_name
from ..operands import issue
from ..parameters import Line, Number, Text
from ..registry import Instruction, instruction
from ..vector.lanes import ADD, TENSORS, loop_of

_GARBAGE_BITS = int.from_bytes(bytes([GARBAGE] * 8), signed=True)

NOT_GLOBAL = rule("takes a tensor in global memory")
NOT_AN_INTEGER = rule("takes an integer dtype; core.value rounds to a float")
WRAPS = problem(
    Kind.INTEGER_WRAP,
    lambda event: (
        f"{event.instruction}: {event.a} does not fit {NUMPY_DTYPES[event.c]}, "
        f"and wraps to {event.b % 2**64 if event.c == UINT64 else event.b}"
    ),
)
UNDEFINED_SCALAR = problem(
    Kind.UNINITIALIZED,
    lambda event: f"{event.instruction} uses a value from memory in {label_name(event.a)} that was never written",
)
DEFECT = problem(Kind.VENDOR_DEFECT, lambda event: label_name(event.a))


@cold
def convert(core: State, value: Value, code: int) -> int:
    """The value's bits as another dtype, by C's rules."""
    if code > INT64:
        return from_float(to_float(value.bits, value.code), code)
    if value.code <= INT64:
        whole = to_int(value.bits, value.code)
    else:
        real = to_float(value.bits, value.code)
        whole = 0 if math.isnan(real) else int(min(max(real, -(2.0**63)), 2.0**63 - 1024))
    wrapped = to_int(whole, code)
    if wrapped != whole and core.checking and not value.origin:
        complain(core, WRAPS, 0, whole, wrapped, code)
    return wrapped


@inlined
def bits_as(core: State, value: Value, code: int) -> int:
    if likely(value.code == code or (value.code == INT64 and code <= INT64 and to_int(value.bits, code) == value.bits)):
        return value.bits
    return convert(core, value, code)


@inlined
def require_defined_value(core: State, value: Value) -> None:
    if value.origin:
        complain(core, UNDEFINED_SCALAR, value.origin, value.origin, 0, 0)


@routine
def load_operand(core: State, scalar: Value, code: int) -> None:
    require_defined_value(core, scalar)
    bits = bits_as(core, scalar, code)
    set_word(core.operand, 0, bits)
    if core.checking == TRACING:
        core.trace.operand, core.trace.operand_site = tag_as(core, scalar, code, bits), core.site


@inlined
def _as_number(bits: int, code: int) -> int:
    return to_int(bits, code) if code <= INT64 else float_bits(to_float(bits, code))


@inlined
def checked_element(tensor: Tensor, index: int, access: int) -> int:
    """The element's address, or 0 if there is none. With checks on it shows `core.operand` as what a store stores."""
    core, length = tensor.core, 1 << (tensor.code & 3)
    address = wrapping_add(tensor.address, index << (tensor.code & 3))
    if admit(core, tensor.region, address, length, access) < length:
        return 0
    if core.checking:
        if not core.threads:
            issue(core, S)
        if core.checking == TRACING:
            record_order(core, ISSUED, S, 0)
        else:
            watch(core, tensor.region, address, length, access, core.operand)
    return address


@cold
def _checked_load(tensor: Tensor, index: int, is_used: bool, line: Line) -> tuple[int, int]:
    """The bits, and their origin."""
    core, region = tensor.core, tensor.region
    core.site = line
    address = checked_element(tensor, index, READ)
    if address == 0:
        return _GARBAGE_BITS, region.label if core.checking else 0
    end, origin = address + (1 << (tensor.code & 3)), 0
    if core.checking == TRACING:
        if not is_used:
            bits, place = load_bits(address, tensor.code), place_of(core, region, address)
            origin = record_scalar(core, LOAD, tensor.code << 6, bits, place, NO_TAG, NO_TAG)
    elif region.defined and first_undefined(region, address, end) < end:
        origin = origin_of(region)
        if is_used:
            require_defined(core, region, address, end)
    return load_bits(address, tensor.code), origin


@cold
def _checked_store(tensor: Tensor, index: int, bits: int, code: int, origin: int) -> None:
    """`code` is the dtype that the value had before it became `bits`."""
    core = tensor.core
    set_word(core.operand, 0, bits)
    address = checked_element(tensor, index, WRITE)
    if address == 0:
        return
    if core.checking == TRACING:
        tag, origin = tag_as(core, make_value((core, 0, code, origin)), tensor.code, bits), 0
        record_flow(core, STORE, 0, tensor.region, address, 1 << (tensor.code & 3), tag, NO_TAG)
    store_bits(address, tensor.code, bits)
    if origin:
        undefine(core, tensor.region, address, address + (1 << (tensor.code & 3)), origin)
    elif tensor.region.defined:
        define(tensor.region, address, address + (1 << (tensor.code & 3)))


@instruction(inline=True)
def get_value(tensor: Tensor, index: int, line: Line) -> Number:
    """An element as a Python int or float, to branch on or to compute an address from. It must be defined."""
    if likely(below(index, tensor.readable)):
        if tensor.code == INT64:
            return element(INT64, tensor.address, index)
        if tensor.code == INT32:
            return element(INT32, tensor.address, index)
        return _as_number(load_bits(tensor.address + (index << (tensor.code & 3)), tensor.code), tensor.code)
    return _as_number(_checked_load(tensor, index, True, line)[0], tensor.code)


@instruction(inline=True)
def load(tensor: Tensor, index: int, line: Line) -> Value:
    """An element as a Value: to add in its own dtype, or to store elsewhere bit for bit. It may be undefined."""
    if likely(below(index, tensor.readable)):
        bits, origin = load_bits(tensor.address + (index << (tensor.code & 3)), tensor.code), 0
    else:
        bits, origin = _checked_load(tensor, index, False, line)
    return make_value((tensor.core, bits, tensor.code, origin))


@instruction(inline=True)
def set_value(tensor: Tensor, index: int, value: Value, line: Line) -> None:
    """Store a number or a Value, converted to the tensor's dtype."""
    if value.code != tensor.code or not likely(below(index, tensor.writable)):
        tensor.core.site = line
    bits = bits_as(tensor.core, value, tensor.code)
    if likely(below(index, tensor.writable)):
        store_bits(tensor.address + (index << (tensor.code & 3)), tensor.code, bits)
    else:
        _checked_store(tensor, index, bits, value.code, value.origin)


@instruction(inline=True, counted=False)
def value(core: State, number: Value, dtype: DType, line: Line) -> Value:
    """A number or a Value, converted to `dtype`."""
    if number.bits == 0 and number.code <= INT64 and number.origin == 0:
        return make_value((core, 0, dtype.code, 0))
    core.site = line
    bits = bits_as(core, number, dtype.code)
    origin = number.origin if likely(number.origin >= 0) else tag_as(core, number, dtype.code, bits)
    return make_value((core, bits, dtype.code, origin))


@instruction(inline=True, counted=False)
def item(value: Value, line: Line) -> Number:
    """The Value as a Python int or float. It must be defined."""
    if not likely(value.origin == 0):
        value.core.site = line
        require_defined_value(value.core, value)
    return _as_number(value.bits, value.code)


@cold
def _origin_of_sum(value: Value, other: Value, bits: int, line: Line) -> int:
    core, code = value.core, value.code
    core.site = line
    if core.checking != TRACING:
        return max(value.origin, other.origin)
    first, second = tag_as(core, value, code, value.bits), tag_as(core, other, code, bits_as(core, other, code))
    return record_scalar(core, COMPUTED, loop_of(ADD, code, code, TENSORS), bits, first, second, NO_TAG)


def _scalar_add(value: Value, other: Value, line: Line) -> Value:
    if other.code != value.code:
        value.core.site = line
    bits = add_bits(value.bits, bits_as(value.core, other, value.code), value.code)
    origin = 0 if likely(value.origin | other.origin == 0) else _origin_of_sum(value, other, bits, line)
    return make_value((value.core, bits, value.code, origin))


_ADD = Instruction(_scalar_add, inline=True, counted=False)
Value.__add__ = _ADD.as_method()  # type: ignore[method-assign]


def _refuse_to_test(value: Value, *other: Any) -> bool:
    raise TypeError("a Value cannot be tested or compared; use value.item(), or tensor.get_value for tensor.load")


Value.__bool__ = Value.__eq__ = _refuse_to_test  # type: ignore[attr-defined, method-assign, assignment]


@templates.infer_global(operator.add)
@templates.infer_global(operator.iadd)
class _Adding(templates.AbstractTemplate):
    def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        first, second = arguments
        if isinstance(first, HandleType) and first.handle == "Value" and _ADD.kinds[0].accepts(second):
            return first(first, second)
        return None


for _operator in (operator.add, operator.iadd):
    lower_builtin(_operator, HandleType, types.Any)(_ADD.lower)


@instruction(inline=True, counted=False)
def fixed(core: State, number: int, dtype: DType) -> int:
    """An integer as a variable of that C type would hold it. If it wraps, that is a finding."""
    require(core, dtype.code <= INT64, NOT_AN_INTEGER, 0, 0)
    wrapped = to_int(number, dtype.code & 7)
    if (wrapped != number or (dtype.code == UINT64 and number < 0)) and core.checking:
        complain(core, WRAPS, 0, number, wrapped, dtype.code)
    return wrapped


@instruction
def data_cache_clean_and_invalid(core: State, tensor: Tensor, entire: int = False) -> None:
    """Write back and drop the scalar cache's line at `tensor` or, with `entire`, every line."""
    issue(core, S)
    region = tensor.region
    require(core, region.role != LOCAL, NOT_GLOBAL, 0, 0)
    if entire:
        flush_cache(core, False)
    elif core.checking and region.role != INPUT and region.base <= tensor.address < region.base + region.size:
        flush_line(core, region, tensor.address)


@instruction(counted=False)
def flag_defect(core: State, name: Text) -> None:
    """Say that a defect in the operator's catalogue has struck here."""
    if name:
        complain(core, DEFECT, 0, name, 0, 0)
