"""The mask that says which lanes of each repeat a vector instruction works on."""

from ....chips import ASCEND_950
from ...access.trace import record_repeats
from ...checks.legality import require, rule
from ...checks.problems import complain
from ...jit.memory import below, shift_down
from ...jit.routine import inlined, routine
from ...state.cores import TRACING, State
from ...target.pipes import V
from ..parameters import Params, field_count, fields_of, is_plain, plain
from ..registry import instruction

MASK_PLACEHOLDER = -(1 << 62)  # a mask: keep the one from set_vector_mask
COUNT_FORM = -1  # `repeats`, where an instruction is given a count
MAX_REPEATS = 255
MASK_WORDS = 2
_MOST_LANES = 64 * MASK_WORDS

BAD_REPEATS = rule(f"repeats 0 to {MAX_REPEATS} times, not {{repeats}}")
BAD_MASK = rule("takes a mask of 1 to {most} lanes, 0 for none, or a pair of 64-bit words, not {mask}")


@routine
def load_mask(core: State, mask: Params, lanes: int) -> None:
    (low, high), state = fields_of(mask)[:MASK_WORDS], core.mask
    if is_plain(mask) and low == MASK_PLACEHOLDER:
        return
    require(core, low >= 0 if is_plain(mask) else field_count(mask) == MASK_WORDS, BAD_MASK(most=lanes, mask=low))
    if is_plain(mask) and not state.is_counter:
        if low > lanes:  # the library then enables every lane
            complain(core, BAD_MASK(most=lanes, mask=low))
            low = lanes
        low, high = shift_down(-1, max(0, 64 - low)) if low else 0, shift_down(-1, _MOST_LANES - low) if low > 64 else 0
    state.low, state.high = low, high


@instruction(ascend_c="SetVectorMask", pipe=V)
def set_vector_mask(core: State, mask: Params) -> None:
    """Choose the lanes of each repeat: the first `mask`, or a pair (low, high) of words with a bit for each.

    After set_mask_count, `mask` is the number of elements in all. Instructions use it under MASK_PLACEHOLDER.
    """
    load_mask(core, mask, _MOST_LANES)


@instruction(ascend_c="ResetMask")
def reset_mask(core: State) -> None:
    """Enable every lane."""
    core.mask.low, core.mask.high = -1, -1


@instruction(ascend_c="SetMaskCount")
def set_mask_count(core: State) -> None:
    """Counter mode: the mask is a number of elements, and `repeats` is ignored."""
    core.mask.is_counter = 1


@instruction(ascend_c="SetMaskNorm")
def set_mask_norm(core: State) -> None:
    """Leave counter mode."""
    core.mask.is_counter = 0


@inlined
def saved_mask(core: State) -> tuple[int, int, int]:
    return core.mask.is_counter, core.mask.low, core.mask.high


@inlined
def restore_mask(core: State, saved: tuple[int, int, int]) -> None:
    core.mask.is_counter, core.mask.low, core.mask.high = saved


@inlined
def end_count_form(core: State) -> None:
    """The 910B's library runs a count in counter mode, and then restores the defaults, not the caller's mask."""
    if core.architecture != ASCEND_950:
        restore_mask(core, (0, -1, -1))


@inlined
def leave_lanes(core: State, lanes: int) -> None:
    """The mask that a library call of the 910B sets for its last step, and does not restore."""
    if core.architecture != ASCEND_950 and not core.mask.is_counter:
        load_mask(core, plain(lanes), _MOST_LANES)


@routine
def start_repeats(core: State, mask: Params, repeats: int, lanes: int) -> int:
    """Take an instruction's mask, for repeats of `lanes` lanes. Returns how many repeats to run."""
    load_mask(core, mask, lanes)
    if core.mask.is_counter:
        most = core.capacity * 8
        require(core, below(core.mask.low, most), BAD_MASK(most=most, mask=core.mask.low))
        repeats = (core.mask.low + lanes - 1) // lanes
    else:
        require(core, below(repeats, MAX_REPEATS + 1), BAD_REPEATS(repeats))
    if core.checking == TRACING:
        record_repeats(core, repeats, lanes)
    return repeats


@inlined
def lane_enabled(core: State, repeat: int, lanes: int, lane: int) -> bool:
    if core.mask.is_counter:
        return repeat * lanes + lane < core.mask.low
    return (core.mask.high if lane & 64 else core.mask.low) >> (lane & 63) & 1 != 0


@routine
def next_run(core: State, repeat: int, lanes: int, lane: int, stretch: int) -> tuple[int, int]:
    """The next enabled lanes from `lane` on, within one `stretch` of lanes. Past the last, both ends are `lanes`."""
    if core.mask.is_counter or core.mask.low & core.mask.high == -1:
        enabled = min(lanes, core.mask.low - repeat * lanes) if core.mask.is_counter else lanes
        return (lane, min(enabled, (lane // stretch + 1) * stretch)) if lane < enabled else (lanes, lanes)
    while lane < lanes and not lane_enabled(core, repeat, lanes, lane):
        lane += 1
    end, limit = lane, min(lanes, (lane // stretch + 1) * stretch)
    while end < limit and lane_enabled(core, repeat, lanes, end):
        end += 1
    return lane, end


@routine
def start_either_form(core: State, count: Params, repeats: int, lanes: int) -> int:
    """As `start_repeats`, for an instruction that runs a count in counter mode. It ends with `end_either_form`."""
    if repeats == COUNT_FORM:
        require(core, is_plain(count), BAD_REPEATS(COUNT_FORM))
        core.mask.is_counter = 1
    return start_repeats(core, count, repeats, lanes)


@inlined
def end_either_form(core: State, repeats: int, saved: tuple[int, int, int]) -> None:
    if repeats == COUNT_FORM:
        restore_mask(core, saved)
        end_count_form(core)
