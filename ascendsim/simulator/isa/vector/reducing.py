"""The steps that reductions share. They work on repeats that have been fetched into the scratch space."""

from ...access import flow
from ...jit.elements import CODE, by_dtype, element, load_bits, set_element, size_of, store_bits
from ...jit.routine import family, inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, end_of, retyped, skipped, staged
from ...state.loops import TENSORS, loop_of
from ...target.dtypes import CODES, UINT32, UINT64
from ...target.memories import REPEAT
from ..loops import ADD
from ..operands import put_lanes, zero_lanes
from .lane_masks import lane_enabled
from .results import EXTREME, register_to_write

ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX = range(4)
SUM, MAX, MIN = 0, 1, -1  # the last two are the signs of their extremes
NO_LANE = -1
# Where things lie in the scratch space, after the lanes that are being reduced.
_PAIR, _RESULTS = 2 * REPEAT, 4 * REPEAT


@inlined
def staged_results(core: State, code: int) -> Tensor:
    return staged(core, _RESULTS, code)


@family(CODES, by_dtype)
def _add_pairs(code: int, values: int, sums: int) -> None:
    for lane in range(sums):
        set_element(CODE, values, lane, element(CODE, values, 2 * lane) + element(CODE, values, 2 * lane + 1))


@routine
def sum_tree(values: Tensor, count: int, sums: int) -> None:
    """Add neighbours, and then their sums, until there are `sums` left at the start of `values`."""
    while count > sums:
        if count & 1:
            zero_lanes(skipped(values, count), 1)
        count = (count + 1) >> 1
        flow.paired(loop_of(ADD, values.code, values.code, TENSORS), values, count)
        _add_pairs(values.code, values.address, count)


@family(CODES, by_dtype)
def beats(code: int, kind: int, challenger: int, holder: int) -> bool:
    """Of the elements at two addresses. A NaN beats every number."""
    new, old = element(CODE, challenger, 0), element(CODE, holder, 0)
    if CODE == UINT64 and (new < 0) != (old < 0):  # it is read as an int64
        new, old = old, new
    return (new > old if kind == MAX else new < old) or (new != new and old == old)


@routine
def best_lane(values: Tensor, kind: int, repeat: int, start: int, end: int) -> int:
    """Which enabled lane of a repeat, from `start` to `end`, is the first extreme."""
    best, lanes = NO_LANE, REPEAT // size_of(values.code)
    for lane in range(start, end):
        if lane_enabled(values.core, repeat, lanes, lane):
            if best == NO_LANE or beats(values.code, kind, end_of(values, lane), end_of(values, best)):
                best = lane
    return best


@inlined
def move_element(dst: Tensor, src: Tensor) -> None:
    flow.picked(dst, src)
    store_bits(dst.address, dst.code, load_bits(src.address, dst.code))


@inlined
def fill_element(dst: Tensor, bits: int) -> None:
    flow.filled(dst, 1)
    store_bits(dst.address, dst.code, bits)


@routine
def keep_extreme(holder: Tensor, index: int, influence: int) -> None:
    kept = register_to_write(holder.core, EXTREME, holder.code)
    move_element(kept, holder)
    flow.influenced(kept, 1, influence)
    holder.core.settings.extreme_index = index


@routine
def store_extreme(dst: Tensor, holder: Tensor, index: int, order: int, influence: int) -> None:
    """`influence` is that of all the lanes that the extreme was chosen from."""
    pair = staged(dst.core, _PAIR, dst.code)
    if order == ORDER_ONLY_INDEX:
        count = size_of(UINT32) // size_of(dst.code)
        fill_element(retyped(pair, UINT32), index)
    else:
        count = 1 if order == ORDER_ONLY_VALUE else 2
        move_element(skipped(pair, order == ORDER_INDEX_VALUE), holder)
        fill_element(skipped(pair, order != ORDER_INDEX_VALUE), index)
    for lane in range(count):
        flow.influenced(skipped(pair, lane), 1, influence)
    put_lanes(dst, pair, count)
