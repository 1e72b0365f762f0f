"""The engine of every instruction that works lane by lane: its inner loops, and its mask, repeat and stride form.

A loop is named by a number, which packs an operation, the two dtypes and the form of its operands.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable

from ....chips import ASCEND_950
from ....findings import Kind
from ...access.trace import record_lanes
from ...checks.bounds import require_aligned
from ...checks.legality import require, require_local, rule
from ...checks.report import problem, report
from ...checks.undefined import clear_taint, flow_lanes, settle, taint_from
from ...jit.memory import below, move_bytes, shift_down
from ...jit.routine import family, inlined, routine
from ...state.dtypes import CODES, element, set_element
from ...state.handles import Tensor
from ...state.records import BLOCK, READ, REPEAT, TRACING, WRITE, State, V
from ..operands import issue, span
from ..parameters import PLAIN, Params
from ..registry import instruction
from ..tensors import moved

# Forms: two tensors; a tensor and the core's scalar operand; that scalar alone; two tensors and the destination.
TENSORS, WITH_SCALAR, ONLY_SCALAR, ACCUMULATING = range(4)
COUNT_FORM = -1  # `repeats`, where an instruction is given a count
MASK_PLACEHOLDER = 0  # a mask: keep the one from set_vector_mask
MAX_REPEATS = 255

LaneFunction = Callable[[Any, Any, Any], Any]  # of the two sources' values and the destination's old one
_OPERATIONS: list[Callable[[int, int], LaneFunction]] = []
_MAX_OPERATIONS = 64

BAD_REPEATS = rule(f"repeats 0 to {MAX_REPEATS} times, not {{a}}")
BAD_MASK = rule("takes a mask of 1 to {b} lanes or a pair of 64-bit words, not {a}")
BAD_STRIDES = rule("takes {b} strides, not {a}: each operand's block stride, then each operand's repeat stride")
OVERLAP = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} overwrites {event.element} before it reads it; operands may not partly overlap",
)


def typed_operation(build: Callable[[int, int], LaneFunction]) -> int:
    """Declare an operation whose function depends on the destination's and the sources' dtypes."""
    _OPERATIONS.append(build)
    assert len(_OPERATIONS) <= _MAX_OPERATIONS
    return len(_OPERATIONS) - 1


def operation(function: LaneFunction) -> int:
    return typed_operation(lambda target, source: function)


ADD = operation(lambda a, b, old: a + b)  # here, because scalars and atomics add too


@inlined
def loop_of(operation: int, target: int, source: int, form: int) -> int:
    return ((operation * CODES + target) * CODES + source) * 4 + form


def _specialise(loop: int) -> dict[str, Any]:
    target, source = loop >> 6 & 15, loop >> 2 & 15
    function = register_jitable(forceinline=True, error_model="numpy")(_OPERATIONS[loop >> 10](target, source))
    return {"FUNCTION": function, "TARGET": target, "SOURCE": source, "STEP": int(loop & 3 in (TENSORS, ACCUMULATING))}


FUNCTION: Any = None
TARGET = SOURCE = STEP = 0


@family(_MAX_OPERATIONS * CODES * CODES * 4, _specialise)
def run_loop(loop: int, target: int, first: int, second: int, count: int) -> None:
    if target == first:  # spelled out, because LLVM does not vectorise over pointers that might overlap
        for lane in range(count):
            values = element(SOURCE, target, lane), element(SOURCE, second, lane * STEP), element(TARGET, target, lane)
            set_element(TARGET, target, lane, FUNCTION(*values))
    else:
        for lane in range(count):
            values = element(SOURCE, first, lane), element(SOURCE, second, lane * STEP), element(TARGET, target, lane)
            set_element(TARGET, target, lane, FUNCTION(*values))


@routine
def run_recorded(core: State, loop: int, target: int, first: int, second: int, count: int) -> None:
    """`run_loop`, for an instruction that checks its own operands."""
    if core.checking == TRACING:
        record_lanes(core, loop, target, first, second, count)
    run_loop(loop, target, first, second, count)


@routine
def _overlaps(target: Tensor, source: Tensor, count: int) -> bool:
    """Whether the two share bytes in some way that the in-place loop does not cover."""
    target_shift, source_shift = target.code & 3, source.code & 3
    lead = target.address - source.address
    if not -(count << target_shift) < lead < count << source_shift or (lead == 0 and target_shift == source_shift):
        return False
    # The chip reads each repeat before it writes it, so a destination that trails its source is safe.
    lanes = REPEAT >> max(target_shift, source_shift)
    done = (count - 1) // lanes * lanes
    gain = (1 << target_shift) - (1 << source_shift)
    if done and lead + max(lanes * gain, done * gain) > 0:
        report(target.core, OVERLAP, source.region, max(target.address, source.address), 0, 0, 0, 0)
    return True


@routine
def run_lanes(loop: int, target: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    """Check and run `count` lanes that lie one after another. An unused source repeats another operand."""
    core, form = target.core, loop & 3
    wanted, has_second = count, form == TENSORS or form == ACCUMULATING
    if form != ONLY_SCALAR:
        count = span(first, wanted, READ)
    if has_second and second.address != first.address:
        count = min(count, span(second, wanted, READ))
    count = min(count, span(target, wanted, WRITE))
    if count == 0:
        return
    other, length = second.address if has_second else core.operand, count << (target.code & 3)
    if core.checking:
        if core.checking == TRACING:
            record_lanes(core, loop, target.address, first.address, other, count)
        if form == ONLY_SCALAR:
            settle(target, count, 0)
        elif form == ACCUMULATING:
            clear_taint(core, count)
            settle(target, count, max(taint_from(target, count), taint_from(first, count), taint_from(second, count)))
        else:
            flow_lanes(target, first, second, count)

    shared = target.region.address == first.region.address or target.region.address == second.region.address
    in_place = (
        target.address == first.address and target.code == first.code and target.region.address != second.region.address
    )
    if (
        shared
        and not in_place
        and (_overlaps(target, first, count) or _overlaps(target, second, count) or other == target.address)
    ):
        if form == ACCUMULATING:
            move_bytes(core.scratch, target.address, length)
        run_loop(loop, core.scratch, first.address, other, count)
        move_bytes(target.address, core.scratch, length)
    else:
        run_loop(loop, target.address, first.address, other, count)


@instruction
def set_vector_mask(core: State, mask: Params) -> None:
    """Choose the lanes of each repeat: the first `mask`, or a pair (low, high) of words with a bit for each.

    After set_mask_count, `mask` is the number of elements in all. Instructions use it under MASK_PLACEHOLDER.
    """
    issue(core, V)
    load_mask(core, mask, 128)


@instruction
def reset_mask(core: State) -> None:
    """Enable every lane."""
    core.mask[0], core.mask[1] = -1, -1


@instruction
def set_mask_count(core: State) -> None:
    """Counter mode: the mask is a number of elements, and `repeats` is ignored."""
    core.counter_mode = 1


@instruction
def set_mask_norm(core: State) -> None:
    """Leave counter mode."""
    core.counter_mode = 0


@inlined
def end_count_form(core: State) -> None:
    """The 910B's library runs a count in counter mode, and then restores the defaults, not the caller's mask."""
    if core.architecture != ASCEND_950:
        core.counter_mode, core.mask[0], core.mask[1] = 0, -1, -1


@routine
def load_mask(core: State, mask: Params, lanes: int) -> None:
    given, low, high = mask[0], mask[1], mask[2]
    require(core, given == 2 or (given == PLAIN and (core.counter_mode or below(low, lanes + 1))), BAD_MASK, low, lanes)
    if given == 2 or (core.counter_mode and low != MASK_PLACEHOLDER):
        core.mask[0], core.mask[1] = low, high
    elif low != MASK_PLACEHOLDER:
        core.mask[0], core.mask[1] = shift_down(-1, max(0, 64 - low)), shift_down(-1, 128 - low) if low > 64 else 0


@routine
def start_repeats(core: State, mask: Params, repeats: int, lanes: int) -> int:
    """Take an instruction's mask, for repeats of `lanes` lanes. Returns how many repeats to run."""
    load_mask(core, mask, lanes)
    if core.counter_mode:
        require(core, below(core.mask[0], core.capacity * 8), BAD_MASK, core.mask[0], core.capacity * 8)
        return (core.mask[0] + lanes - 1) // lanes
    require(core, below(repeats, MAX_REPEATS + 1), BAD_REPEATS, repeats, 0)
    return repeats


@inlined
def lane_enabled(core: State, repeat: int, lanes: int, lane: int) -> bool:
    if core.counter_mode:
        return repeat * lanes + lane < core.mask[0]
    return core.mask[lane >> 6 & 1] >> (lane & 63) & 1 != 0


@routine
def lane_at(tensor: Tensor, repeat: int, lane: int, block_stride: int, repeat_stride: int) -> Tensor:
    """The strides count 32-byte blocks, from start to start."""
    offset = lane << (tensor.code & 3)
    return moved(tensor, (repeat * repeat_stride + offset // BLOCK * block_stride) * BLOCK + offset % BLOCK)


@routine
def _run_repeats(
    loop: int, target: Tensor, first: Tensor, second: Tensor, mask: Params, repeats: int, strides: Params, operands: int
) -> None:
    core = target.core
    widest = max(target.code & 3, first.code & 3)
    lanes = REPEAT >> widest
    require(core, strides[0] == 0 or strides[0] == 2 * operands, BAD_STRIDES, strides[0], 2 * operands)
    one, two = min(1, operands - 1), operands - 1  # where each source's strides are
    blocks = strides[1], strides[1 + one], strides[1 + two]
    steps = strides[1 + operands], strides[1 + operands + one], strides[1 + operands + two]
    if strides[0] == 0:
        blocks = 1, 1, 1
        steps = 8 >> widest - (target.code & 3), 8 >> widest - (first.code & 3), 8 >> widest - (second.code & 3)
    stretch = lanes if blocks == (1, 1, 1) else BLOCK >> widest
    for repeat in range(start_repeats(core, mask, repeats, lanes)):
        lane = 0
        while lane < lanes:
            start, limit = lane, (lane // stretch + 1) * stretch
            while lane < limit and lane_enabled(core, repeat, lanes, lane):
                lane += 1
            if lane == start:
                lane += 1
                continue
            run_lanes(
                loop,
                lane_at(target, repeat, start, blocks[0], steps[0]),
                lane_at(first, repeat, start, blocks[1], steps[1]),
                lane_at(second, repeat, start, blocks[2], steps[2]),
                lane - start,
            )


@routine
def lanewise(
    loop: int,
    target: Tensor,
    first: Tensor,
    second: Tensor,
    count: Params,
    repeats: int,
    strides: Params,
    operands: int,
) -> None:
    """Run an instruction on `operands` tensors, in the count form or, given `repeats`, with `count` as its mask."""
    issue(target.core, V)
    if (target.address | first.address | second.address) % BLOCK:
        for tensor in (target, first, second):
            require_local(tensor)
            require_aligned(tensor)
    if repeats == COUNT_FORM:
        require(target.core, count[0] == PLAIN, BAD_REPEATS, repeats, 0)
        run_lanes(loop, target, first, second, count[1])
        end_count_form(target.core)
    else:
        _run_repeats(loop, target, first, second, count, repeats, strides, operands)
