"""The engine of every instruction that works lane by lane, in its count form and in its mask and repeat form."""

from ....findings import Kind
from ...access import flow
from ...access.bit_masks import NOT_BITWISE, combined
from ...access.memory import read, write
from ...checks.problems import Event, problem, report
from ...jit.elements import is_integer, load_bits, size_log2, to_int
from ...jit.memory import byte_at, move_bytes
from ...jit.routine import inlined, routine
from ...state.handles import Tensor, end_of, skipped, staged
from ...state.loops import ACCUMULATING, ONLY_SCALAR, form_of, has_second_tensor
from ...state.origins import CHANGED, ROUNDED, WRAPPED, is_undefined
from ...target.dtypes import FLOATS, INT32, NUMPY_DTYPES, code_set
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ..loops import NO_LOSS, accumulates, compute, find_losses, logic_of, loss_of, run_loop
from ..operands import is_staged, read_unless_staged, require_operand
from ..parameters import Params
from .lane_masks import end_count_form, next_run, start_repeats
from .overlaps import check_block_stride, check_overlap, check_repeats, is_in_place, lanes_of, shares_bytes
from .repeats import COUNT_FORM, Strides, fetch_repeat, is_contiguous, lane_at, plain_count, put_repeat, strides_of

# How lanes come to be run. Register-level code has no rule on overlap, and means its integers to wrap.
IN_REGISTERS, BY_COUNT, _IN_REPEATS = range(3)
_BINARY = 3  # operands
_ACCUMULATING_DTYPES = FLOATS | code_set(INT32)


def _loss(event: Event, number: int, code: int) -> str:
    return f"{event.instruction} changes {event.element} from {number}, which {NUMPY_DTYPES[code]} cannot hold"


LOSES_VALUE = problem(Kind.LOSSY_CAST, _loss)
ROUNDS_VALUE = problem(Kind.LOSSY_CAST, _loss, is_note=True)


@routine
def _report_lossy_cast(src: Tensor, code: int, count: int, flags: int, loss: int) -> None:
    """A mode that the kernel chose says that it expects to round, so that is only a note."""
    for lane in range(count):
        if byte_at(flags, lane) and not is_undefined(flow.influence_of(skipped(src, lane), 1)):
            address = end_of(src, lane)
            number = to_int(load_bits(address, src.code), src.code)
            is_expected = loss == ROUNDED and not is_integer(code)
            report(
                src.core, ROUNDS_VALUE(number, code) if is_expected else LOSES_VALUE(number, code), src.region, address
            )
            return


@routine
def run_lanes(loop: int, dst: Tensor, first: Tensor, second: Tensor, count: int, form: int) -> None:
    """Check and run `count` lanes that lie one after another. An unused source repeats another operand.

    The second source may be staged, and then all of its lanes are the same.
    """
    core, wanted, has_second = dst.core, count, has_second_tensor(loop)
    if form_of(loop) != ONLY_SCALAR:
        count = read(first, wanted)
    if has_second and second.address != first.address:
        count = min(count, read_unless_staged(second, wanted))
    count = min(count, write(dst, wanted))
    if count == 0:
        return
    other, loss, flags = second.address if has_second else core.operand.address, NO_LOSS, core.scratch
    if core.checking and form != IN_REGISTERS and is_integer(first.code) and loss_of(loop) != NO_LOSS:
        loss = loss_of(loop) if find_losses(loop, dst.address, first.address, other, count, flags) else NO_LOSS
        if loss == ROUNDED or loss == CHANGED:
            _report_lossy_cast(first, dst.code, count, flags, loss)
    if core.checking and logic_of(loop) != NOT_BITWISE:
        combined(loop, logic_of(loop), dst, first, second, count)
    else:
        flow.computed(loop, dst, first, second, count)
    if loss == WRAPPED or (loss == ROUNDED and not is_integer(dst.code)):
        flow.lost_integers(dst, count, flags, loss)

    is_first_safe = is_in_place(dst, first) or not shares_bytes(dst, first, count)
    if is_first_safe and not (has_second and shares_bytes(dst, second, count)):
        run_loop(loop, dst.address, first.address, other, count)
        return
    if form != _IN_REPEATS:
        check_overlap(dst, first, count, form == BY_COUNT)
        if second.address != first.address:
            check_overlap(dst, second, count, form == BY_COUNT)
    if form_of(loop) == ACCUMULATING:
        move_bytes(core.scratch, dst.address, count << size_log2(dst.code))
    run_loop(loop, core.scratch, first.address, other, count)
    move_bytes(dst.address, core.scratch, count << size_log2(dst.code))


@inlined
def _repeat_blocks(tensor: Tensor, widest: int) -> int:
    return BLOCKS_PER_REPEAT >> widest - size_log2(tensor.code)


@inlined
def _may_accumulate(loop: int, dst: Tensor, dst_strides: Strides, second: Tensor, second_strides: Strides) -> bool:
    """The one exception to the rule on overlap: the second source is the destination, and one of them stands still."""
    (_, dst_step), (_, second_step) = dst_strides, second_strides
    takes_dtype = _ACCUMULATING_DTYPES >> dst.code & 1 != 0
    return dst.address == second.address and dst_step * second_step == 0 and takes_dtype and accumulates(loop)


@routine
def _run_staged(
    loop: int,
    dst: Tensor,
    dst_strides: Strides,
    first: Tensor,
    first_strides: Strides,
    second: Tensor,
    second_strides: Strides,
    repeat: int,
) -> None:
    """Read the whole of a repeat before any of it is written."""
    core, lanes = dst.core, lanes_of(dst, first)
    results, left = staged(core, 0, dst.code), staged(core, REPEAT, first.code)
    right = staged(core, 2 * REPEAT, first.code)
    fetch_repeat(left, first, repeat, lanes, first_strides)
    if is_staged(second):
        right = second
    else:
        fetch_repeat(right, second, repeat, lanes, second_strides)
    if form_of(loop) == ACCUMULATING:
        fetch_repeat(results, dst, repeat, lanes, dst_strides)
    compute(loop, results, left, right, lanes)
    put_repeat(dst, results, repeat, lanes, dst_strides)


@routine
def _run_repeats(
    loop: int, dst: Tensor, first: Tensor, second: Tensor, mask: Params, repeats: int, strides: Params, operands: int
) -> None:
    core, widest = dst.core, max(size_log2(dst.code), size_log2(first.code))
    lanes = REPEAT >> widest
    dst_strides = strides_of(core, strides, operands, 0, _repeat_blocks(dst, widest))
    first_strides = strides_of(core, strides, operands, min(1, operands - 1), _repeat_blocks(first, widest))
    second_strides = strides_of(core, strides, operands, operands - 1, _repeat_blocks(second, widest))
    are_contiguous = is_contiguous(dst_strides) and is_contiguous(first_strides) and is_contiguous(second_strides)
    repeats, must_stage = start_repeats(core, mask, repeats, lanes), False
    if repeats:
        check_block_stride(dst, dst_strides, lanes)
    if repeats and form_of(loop) != ONLY_SCALAR:
        must_stage = check_repeats(dst, dst_strides, first, first_strides, repeats)
    if repeats and operands == _BINARY and not _may_accumulate(loop, dst, dst_strides, second, second_strides):
        must_stage |= check_repeats(dst, dst_strides, second, second_strides, repeats)
    for repeat in range(repeats):
        if must_stage:
            _run_staged(loop, dst, dst_strides, first, first_strides, second, second_strides, repeat)
            continue
        end = 0
        while end < lanes:
            start, end = next_run(core, repeat, lanes, end, lanes if are_contiguous else BLOCK >> widest)
            if start < end:
                run_lanes(
                    loop,
                    lane_at(dst, repeat, start, dst_strides),
                    lane_at(first, repeat, start, first_strides),
                    second if is_staged(second) else lane_at(second, repeat, start, second_strides),
                    end - start,
                    _IN_REPEATS,
                )


@routine
def lanewise(
    loop: int, dst: Tensor, first: Tensor, second: Tensor, count: Params, repeats: int, strides: Params, operands: int
) -> None:
    """Run an instruction on `operands` tensors, in the count form or, given `repeats`, with `count` as its mask."""
    if (dst.address | first.address | second.address) % BLOCK:
        for tensor in (dst, first, second):
            require_operand(tensor)
    if repeats == COUNT_FORM:
        run_lanes(loop, dst, first, second, plain_count(dst.core, count), BY_COUNT)
        end_count_form(dst.core)
    else:
        _run_repeats(loop, dst, first, second, count, repeats, strides, operands)
