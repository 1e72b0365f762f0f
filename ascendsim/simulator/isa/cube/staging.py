"""Rearranging a matrix on its way between memories: fetch it into the scratch space, shuffle it there, and put it.

Each step carries the marks of undefined bytes along, and tells a replay. Places in that space are byte offsets.
"""

from ...access import flow
from ...access.memory import observe
from ...access.peers import write_to_peer
from ...access.trace import WRITERS
from ...checks.shadows import is_clean
from ...jit.elements import element, set_element
from ...jit.memory import fill_bytes, move_bytes
from ...jit.routine import inlined, routine
from ...state.cores import TRACING, State, state_at
from ...state.handles import Tensor, displaced, staged
from ...state.logs import READ, WRITE
from ...state.regions import GARBAGE, Region, is_local
from ...target.dtypes import UINT8, UINT16, UINT32
from ...target.memories import BLOCK, FRACTAL, FRACTAL_ROWS
from ..copy.transfers import has_landed, store_atomically
from .padding import check_fractal_bounds

AREA = 1 << 19  # bytes: as many as the largest memory has. A core with the cube's memories has scratch for four
FIRST, SECOND, THIRD, FOURTH = (AREA * position for position in range(4))
OWN_CORE = -1
NIBBLE_BITS = 4
_QUARTER = 8  # elements in the side of a quarter of a square of 32-bit elements


@inlined
def ceil_div(count: int, unit: int) -> int:
    return (count + unit - 1) // unit


@inlined
def round_up(count: int, unit: int) -> int:
    return ceil_div(count, unit) * unit


@inlined
def access_fractals(core: State, region: Region, address: int, length: int, access: int) -> int:
    """Show an access to the checks. Returns how many of its bytes exist."""
    length = check_fractal_bounds(core, region, address, length, access) if length else 0
    if length:
        observe(core, region, address, length, access, 0)
    return length


@routine
def fetch(into: int, src: Tensor, offset: int, length: int) -> None:
    """`length` bytes from `offset` bytes into a tensor."""
    core, region, address = src.core, src.region, displaced(src.address, offset, 0)
    start, found = core.scratch + into, access_fractals(core, region, address, length, READ)
    if not is_local(region.memory):
        core.work.bytes_read += length
    flow.copied_bytes(core, core.staging, start, region, address, found)
    move_bytes(start, address, found)
    if found < length:
        flow.missing_bytes(core, core.staging, start + found, length - found, region, address + found)
        fill_bytes(start + found, GARBAGE, length - found)


@routine
def put(dst: Tensor, offset: int, origin: int, length: int, peer: int) -> None:
    """To `offset` bytes into a tensor: this core's, or that of the core at position `peer` of the block."""
    core, region, address = dst.core, dst.region, displaced(dst.address, offset, 0)
    source = core.scratch + origin
    if peer != OWN_CORE:
        write_to_peer(core, state_at(core.peers[peer]), region, address, source, length)
        return
    length = check_fractal_bounds(core, region, address, length, WRITE)
    if length == 0:
        return
    if not is_local(region.memory):
        core.work.bytes_written += length
        if core.settings.atomic.is_on:
            store_atomically(core, region, address, core.staging, source, length)
            return
    observe(core, region, address, length, WRITE, source)
    flow.copied_bytes(core, region, address, core.staging, source, length)
    if not has_landed(core, region, address, source, length, False):
        move_bytes(address, source, length)


@routine
def fill_with(core: State, into: int, length: int, bits: int, size: int) -> None:
    """With an element of `size` bytes."""
    flow.filled(staged(core, into, UINT8), length)
    if bits == 0:
        fill_bytes(core.scratch + into, 0, length)
    for byte in range(length if bits else 0):
        set_element(UINT8, core.scratch + into, byte, bits >> 8 * (byte & size - 1))


@routine
def shuffle(core: State, into: int, origin: int, rows: int, columns: int, size: int, down: int, across: int) -> None:
    """Lay pieces of `size` bytes one after another, row by row. Piece (r, c) is from r * down + c * across bytes on."""
    target, source = core.scratch + into, core.scratch + origin
    if core.checking:
        span = (rows - 1) * down + (columns - 1) * across + size
        if is_clean(staged(core, origin, UINT8), span) and (core.checking != TRACING or core.trace.mode >= WRITERS):
            flow.made(staged(core, into, UINT8), rows * columns * size)
        else:
            for piece in range(rows * columns):
                address = source + piece // columns * down + piece % columns * across
                flow.copied_bytes(core, core.staging, target + piece * size, core.staging, address, size)
    for row in range(rows):
        line, first = target + row * columns * size, source + row * down
        if size == BLOCK:
            for column in range(columns):
                move_bytes(line + column * BLOCK, first + column * across, BLOCK)
        elif size == 2:
            for column in range(columns):
                set_element(UINT16, line, column, element(UINT16, first + column * across, 0))
        elif size == 4:
            for column in range(columns):
                set_element(UINT32, line, column, element(UINT32, first + column * across, 0))
        elif size == 1:
            for column in range(columns):
                set_element(UINT8, line, column, element(UINT8, first + column * across, 0))
        else:
            for column in range(columns):
                move_bytes(line + column * size, first + column * across, size)


@inlined
def fractals_in_square(bits: int) -> int:
    """A square is transposed whole. Its fractals lie one below another, or side by side for 32-bit elements."""
    return max(FRACTAL_ROWS // bits, bits // FRACTAL_ROWS)


@routine
def _transpose_nibbles(core: State, into: int, origin: int) -> None:
    side = 2 * BLOCK
    flow.made_from(staged(core, into, UINT8), side * BLOCK, staged(core, origin, UINT8), side * BLOCK)
    for row in range(side):
        for pair in range(BLOCK):
            low, high = origin + side * pair + row // 2, origin + side * pair + BLOCK + row // 2
            shift, target = NIBBLE_BITS * (row & 1), into + row * BLOCK + pair
            first, second = element(UINT8, core.scratch, low) >> shift, element(UINT8, core.scratch, high) >> shift
            set_element(UINT8, core.scratch, target, first & 0xF | second << NIBBLE_BITS)
            mark = max(flow.influence_of(staged(core, low, UINT8), 1), flow.influence_of(staged(core, high, UINT8), 1))
            flow.influenced(staged(core, target, UINT8), 1, mark)


@routine
def transpose_square(core: State, into: int, origin: int, bits: int) -> None:
    """From a square's fractals, one after another, to those of its transpose."""
    size = bits // 8
    if bits == NIBBLE_BITS:
        _transpose_nibbles(core, into, origin)
    elif size == 4:
        for left in range(2):
            for top in range(2):
                target, source = left * FRACTAL + top * FRACTAL // 2, top * FRACTAL + left * FRACTAL // 2
                shuffle(core, into + target, origin + source, _QUARTER, _QUARTER, size, size, BLOCK)
    else:
        shuffle(core, into, origin, BLOCK // size, BLOCK // size, size, size, BLOCK)
