"""Instructions that rearrange elements within the UB."""

from typing import Any

from ..checks.bounds import MISALIGNED
from ..checks.legality import require_code, require_dtype
from ..checks.report import report
from ..checks.undefined import clear_taint, first_undefined, is_defined, origin_of, require_defined, settle
from ..jit.memory import byte_at, fill_bytes, move_bytes, set_byte, set_word, wrapping_add
from ..jit.routine import family, routine
from ..state.dtypes import (
    INT8,
    INT64,
    UINT32,
    add_bits,
    element,
    from_float,
    load_bits,
    set_element,
    store_bits,
    to_float,
)
from ..state.handles import Tensor, Value
from ..state.records import GARBAGE, READ, WRITE, State, V
from .arithmetic import BASIC, EVERY, MIDDLE
from .instruction import instruction
from .issue import issue, operand, span
from .scalars import bits_as
from .tensors import moved

WIDTH = 0


def by_width(shift: int) -> dict[str, Any]:
    """Specialise a family on the unsigned dtype of `1 << shift` bytes."""
    return {"WIDTH": shift}


@family(4, by_width)
def _pick(shift: int, target: int, source: int, offsets: int, count: int) -> None:
    for lane in range(count):
        set_element(WIDTH, target, lane, element(WIDTH, source + element(UINT32, offsets, lane), 0))


@routine
def _pick_one_by_one(src: Tensor, offsets: int, count: int) -> int:
    """Gather into the scratch space with every check on each lane. Returns the origin of undefined lanes."""
    core, itemsize, origin = src.core, 1 << (src.code & 3), 0
    clear_taint(core, count)
    for lane in range(count):
        picked = moved(src, element(UINT32, offsets, lane))
        if picked.address % itemsize:
            report(core, MISALIGNED, src.region, picked.address, 0, picked.address % itemsize, itemsize, 0)
        exists = span(picked, 1, READ)
        if exists:
            store_bits(core.scratch + lane * itemsize, src.code, load_bits(picked.address, src.code))
        else:
            fill_bytes(core.scratch + lane * itemsize, GARBAGE, itemsize)
        if not (exists and is_defined(picked, 1)):
            origin = origin_of(src.region)
            set_byte(core.taint, lane, 1)
    return origin


@instruction
def gather(core: State, dst: Tensor, src: Tensor, offsets: Tensor, base: int, count: int) -> None:
    """dst[i] = the element of src at byte `base + offsets[i]`. The offsets are uint32."""
    issue(core, V)
    require_dtype(dst, MIDDLE, EVERY)
    require_code(src, dst.code)
    require_code(offsets, UINT32)
    operand(src, 0, READ)
    count = min(operand(offsets, count, READ), operand(dst, count, WRITE))
    if count == 0:
        return
    src, shift, region, table = moved(src, base), dst.code & 3, src.region, offsets.address
    low, high, stray = 1 << 32, 0, src.address
    for lane in range(count):
        offset = element(UINT32, table, lane)
        low, high, stray = min(low, offset), max(high, offset), stray | offset
    if core.checking:
        require_defined(core, offsets.region, table, table + 4 * count)
    start, end = wrapping_add(src.address, low), wrapping_add(src.address, high + (1 << shift))
    inside = region.base <= start < end <= region.base + region.size and stray & ((1 << shift) - 1) == 0
    origin = 0
    if inside and first_undefined(region, start, end) == end:
        span(moved(src, low), (end - start) >> shift, READ)
        _pick(shift, core.scratch, src.address, table, count)
    else:
        origin = _pick_one_by_one(src, table, count)
    move_bytes(dst.address, core.scratch, count << shift)
    if core.checking:
        settle(dst, count, origin)


@instruction
def arith_progression(core: State, dst: Tensor, first: Value, step: Value, count: int) -> None:
    """dst[i] = first + i * step"""
    issue(core, V)
    require_dtype(dst, BASIC, BASIC | 1 << INT64)
    count, code, address = operand(dst, count, WRITE), dst.code, dst.address
    start, stride = bits_as(core, first, code), bits_as(core, step, code)
    if code == INT64:
        for lane in range(count):
            set_word(address, lane, start + lane * stride)
    else:
        for lane in range(count):
            rise = lane * stride if code < INT64 else from_float(lane * to_float(stride, code), code)
            store_bits(address + (lane << (code & 3)), code, add_bits(start, rise, code))
    if core.checking:
        settle(dst, count, 0)


@routine
def _radix_pass(keys: Tensor, digit: int, order: int, into: int, count: int) -> None:
    """One stable pass over byte `digit` of the keys. `order` and `into` hold positions."""
    shift, starts = keys.code & 3, keys.core.thread_order
    flip = 0x80 if keys.code >= INT8 and digit == (1 << shift) - 1 else 0
    for value in range(257):
        starts[value] = 0
    for lane in range(count):
        starts[(byte_at(keys.address + digit, lane << shift) ^ flip) + 1] += 1
    for value in range(256):
        starts[value + 1] += starts[value]
    for lane in range(count):
        position = element(UINT32, order, lane)
        value = byte_at(keys.address + digit, position << shift) ^ flip
        set_element(UINT32, into, starts[value], position)
        starts[value] += 1


@instruction
def sort(core: State, dst: Tensor, positions: Tensor, src: Tensor, count: int) -> None:
    """The 950's radix sort of integers: stable and ascending. `positions`, uint32, gets where each came from."""
    issue(core, V)
    require_dtype(dst, 0, (2 << INT64) - 1)
    require_code(src, dst.code)
    require_code(positions, UINT32)
    count = min(operand(src, count, READ), operand(dst, count, WRITE), operand(positions, count, WRITE))
    shift, order, spare = dst.code & 3, core.scratch, core.scratch + 4 * count
    for lane in range(count):
        set_element(UINT32, order, lane, lane)
    for digit in range(1 << shift):
        _radix_pass(src, digit, order, spare, count)
        order, spare = spare, order
    if core.checking and count:
        require_defined(core, src.region, src.address, src.address + (count << shift))
        settle(dst, count, 0)
        settle(positions, count, 0)
    for lane in range(count):
        set_element(UINT32, spare, lane, element(UINT32, order, lane) << shift)
    _pick(shift, dst.address, src.address, spare, count)
    move_bytes(positions.address, order, 4 * count)
