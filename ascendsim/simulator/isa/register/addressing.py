"""The 950's ways to reach elements that do not lie in a row: strided copies, register gathers and magic division."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ....chips import ASCEND_950
from ....findings import Kind
from ...access.trace import record_gather
from ...checks.bounds import require_aligned
from ...checks.legality import require, require_code, require_dtype, require_local, rule
from ...checks.report import complain, problem
from ...checks.undefined import clear_taint, is_defined, origin_of, require_defined, settle
from ...jit.memory import (
    HOST_LINE,
    WORD,
    below,
    byte_at,
    likely,
    move_bytes,
    primitive,
    set_byte,
    shift_down,
    wrapping_add,
    wrapping_multiply,
)
from ...jit.routine import family, routine
from ...state.dtypes import CODES, UINT32, DType, element, load_bits, set_element, store_bits
from ...state.handles import Tensor
from ...state.records import GARBAGE, LOCAL, MTE2, READ, TRACING, WRITE, State, V
from ..copy.copies import NOT_A_ROUTE, transfer
from ..operands import byte_length, issue, operand, span
from ..parameters import Line
from ..registry import instruction
from ..tensors import moved, tensor_size
from ..vector.arithmetic import INTEGERS
from ..vector.gathers import CODE, WIDTH, by_dtype, by_width

_LOW_WORD = 2**32 - 1

NEEDS_950 = rule("needs a 950")
TOO_LONG = rule("was given {a} elements, more than the UB holds")
SUM_WRAPS = problem(
    Kind.INTEGER_WRAP,
    lambda event: (
        f"{event.instruction}: the sum inside the division of {event.a} does not fit {event.c} bits, "
        f"so the quotient comes out as {event.b}"
    ),
)


@instruction(counted=False)
def set_size(tensor: Tensor, count: int) -> Tensor:
    """End a buffer `count` elements from here, so that an access to its padding is out of bounds too.

    Go on with the tensor that it returns: earlier ones remember the old size.
    """
    require_local(tensor)
    region = tensor.region
    size = max(0, tensor.address - region.base + byte_length(tensor, count))
    region.size, region.declared_size = min(region.size, size), min(region.declared_size, size)
    return moved(tensor, 0)


@instruction
def data_copy_strided(core: State, dst: Tensor, src: Tensor, count: int, stride: int, start: int = 0) -> None:
    """One row of a multi-dimensional copy into the UB: dst[start + i] = src[i * stride]. Nothing is padded."""
    issue(core, MTE2)
    require(core, core.architecture == ASCEND_950, NEEDS_950, 0, 0)
    require(core, dst.region.role == LOCAL and src.region.role != LOCAL, NOT_A_ROUTE, 0, 0)
    require(core, byte_length(dst, count) <= core.capacity, TOO_LONG, count, 0)
    require_code(src, dst.code)
    require_aligned(dst)
    shift = dst.code & 3
    for piece in range(1 if stride == 1 else count):
        target = wrapping_add(dst.address, wrapping_add(start, piece) << shift)
        source = wrapping_add(src.address, wrapping_multiply(piece, stride) << shift)
        transfer(core, dst.region, target, src.region, source, (count if stride == 1 else 1) << shift)


@family(4, by_width)
def _greatest(shift: int, source: int, count: int) -> int:
    """Of unsigned elements."""
    greatest = np.uint64(0)
    for lane in range(count):
        greatest = max(greatest, np.uint64(element(WIDTH, source, lane)))
    return np.int64(greatest)  # type: ignore[return-value]


@family(4, by_width)
def _take(shift: int, target: int, source: int, positions: int, count: int) -> None:
    for lane in range(count):
        set_element(WIDTH, target, lane, element(WIDTH, source, element(UINT32, positions, lane)))


@routine
def _take_with_checks(src: Tensor, positions: int, count: int) -> int:
    """Gather into the scratch space. Returns the origin of undefined lanes."""
    core, shift, origin = src.core, src.code & 3, 0
    clear_taint(core, count)
    for lane in range(count):
        taken = moved(src, element(UINT32, positions, lane) << shift)
        exists = span(taken, 1, READ)
        bits = load_bits(taken.address, shift) if exists else wrapping_multiply(GARBAGE, 0x0101010101010101)
        store_bits(core.scratch + (lane << shift), shift, bits)
        if not exists or not is_defined(taken, 1):
            origin = origin_of(src.region)
            set_byte(core.taint, lane, 1)
    return origin


@instruction
def gather_elements(core: State, dst: Tensor, src: Tensor, positions: Tensor, count: int) -> None:
    """The register-level gather: dst[i] = src[positions[i]]. The positions are uint32, and count elements."""
    issue(core, V)
    require(core, core.architecture == ASCEND_950, NEEDS_950, 0, 0)
    require_code(src, dst.code)
    require_code(positions, UINT32)
    require_local(src)
    count = min(operand(positions, count, READ), operand(dst, count, WRITE))
    if count == 0:
        return
    table, shift, origin = positions.address, dst.code & 3, 0
    last = _greatest(UINT32, table, count)
    if core.checking:
        require_defined(core, positions.region, table, table + 4 * count)
    apart = dst.address >= table + 4 * count or table >= dst.address + (count << shift)
    if apart and src.address >= src.region.base and last < tensor_size(src) and is_defined(src, last + 1):
        span(src, last + 1, READ)
        if core.checking == TRACING:
            record_gather(dst, src.address, table, 1 << shift, count)
        _take(shift, dst.address, src.address, table, count)
    else:
        origin = _take_with_checks(src, table, count)
        if core.checking == TRACING:
            record_gather(dst, src.address, table, 1 << shift, count)
        move_bytes(dst.address, core.scratch, count << shift)
    if core.checking:
        settle(dst, count, origin)


@instruction(counted=False)
def all_below(tensor: Tensor, count: int, limit: int) -> int:
    """Whether `count` indices in the UB are all in [0, limit). It is an assertion: no pipe runs it."""
    require_local(tensor)
    count = min(count, tensor_size(tensor)) if tensor.address >= tensor.region.base else 0
    return below(_greatest(tensor.code & 3, tensor.address, count), limit)


@family(CODES, by_dtype)
def _ascend_within(code: int, source: int, count: int, limit: int) -> bool:
    falls = False
    for lane in range(1, count):
        falls |= element(CODE, source, lane) < element(CODE, source, lane - 1)
    return not falls and element(CODE, source, 0) >= 0 and element(CODE, source, count - 1) < limit


@instruction(counted=False)
def all_sorted(tensor: Tensor, count: int, limit: int) -> int:
    """As `all_below`, in any memory, and whether none is less than the one before it."""
    require_dtype(tensor, INTEGERS, INTEGERS)
    count = min(count, tensor_size(tensor)) if tensor.address >= tensor.region.base else 0
    return count <= 0 or _ascend_within(tensor.code, tensor.address, count, limit)


@instruction(counted=False)
def warm_host_cache(tensor: Tensor, count: int) -> None:
    """Have the host fetch `count` elements that will be read out of order. The simulated chip does nothing."""
    count, seen = min(count, tensor_size(tensor)) if tensor.address >= tensor.region.base else 0, 0
    for offset in range(0, max(0, count) << (tensor.code & 3), HOST_LINE):
        seen |= byte_at(tensor.address, offset)  # the host drops most of a burst of prefetches, but not of loads
    set_byte(tensor.core.scratch, 0, seen)


@primitive(types.int64, types.int64, types.int64)
def _high_product(builder: Any, first: Any, second: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(first, wide), builder.zext(second, wide))
    return builder.trunc(builder.lshr(product, wide(64)), WORD)


@instruction(inline=True)
def uint_div(core: State, number: int, magic: int, shift: int, dtype: DType, line: Line) -> int:
    """Divide by a divisor's magic number and shift, in uint32 or uint64. If the sum inside wraps, that is a finding."""
    if dtype.code == UINT32:
        number &= _LOW_WORD
        total = number + shift_down(wrapping_multiply(number, magic & _LOW_WORD), 32) & _LOW_WORD
    else:
        total = wrapping_add(number, _high_product(number, magic))
    quotient = shift_down(total, shift & 63)
    if not likely(not below(total, number)) and core.checking:
        core.site = line
        complain(core, SUM_WRAPS, 0, number, quotient, 8 << (dtype.code & 3))
    return quotient
