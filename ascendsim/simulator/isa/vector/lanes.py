"""The engine of every instruction that works lane by lane, in its count form and in its mask and repeat form."""

from ....findings import Kind
from ...access import flow
from ...access.memory import read, write
from ...checks.problems import Event, problem, report
from ...jit.elements import is_integer, load_bits, size_log2, size_of, to_int
from ...jit.memory import byte_at, move_bytes
from ...jit.routine import inlined, routine
from ...state.handles import Tensor, end_of, skipped
from ...state.loops import ACCUMULATING, ONLY_SCALAR, form_of, has_second_tensor
from ...state.origins import CHANGED, ROUNDED, WRAPPED, is_undefined
from ...target.dtypes import NUMPY_DTYPES
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ..loops import NO_LOSS, find_losses, loss_of, run_loop
from ..operands import require_operand
from ..parameters import Params
from .lane_masks import end_count_form, next_run, start_repeats
from .repeats import COUNT_FORM, is_contiguous, lane_at, plain_count, strides_of

OVERLAP = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} overwrites {event.element} before it reads it; operands may not partly overlap",
)


def _loss(event: Event, number: int, code: int) -> str:
    return f"{event.instruction} changes {event.element} from {number}, which {NUMPY_DTYPES[code]} cannot hold"


LOSES_VALUE = problem(Kind.LOSSY_CAST, _loss)
ROUNDS_VALUE = problem(Kind.LOSSY_CAST, _loss, is_note=True)


@inlined
def _shares_bytes(dst: Tensor, src: Tensor, count: int) -> bool:
    return dst.address < end_of(src, count) and src.address < end_of(dst, count)


@routine
def _check_overlap(dst: Tensor, src: Tensor, count: int) -> None:
    """The chip reads each repeat before it writes it, so a destination that trails its source is safe."""
    lanes, lead = REPEAT >> max(size_log2(dst.code), size_log2(src.code)), dst.address - src.address
    done, gain = (count - 1) // lanes * lanes, size_of(dst.code) - size_of(src.code)
    if done and lead + max(lanes * gain, done * gain) > 0 and _shares_bytes(dst, src, count):
        report(dst.core, OVERLAP(), src.region, max(dst.address, src.address))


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
def run_lanes(loop: int, dst: Tensor, first: Tensor, second: Tensor, count: int, minds_losses: bool) -> None:
    """Check and run `count` lanes that lie one after another. An unused source repeats another operand."""
    core, wanted, has_second = dst.core, count, has_second_tensor(loop)
    if form_of(loop) != ONLY_SCALAR:
        count = read(first, wanted)
    if has_second and second.address != first.address:
        count = min(count, read(second, wanted))
    count = min(count, write(dst, wanted))
    if count == 0:
        return
    other, loss, flags = second.address if has_second else core.operand.address, NO_LOSS, core.scratch
    if core.checking and minds_losses and is_integer(first.code) and loss_of(loop) != NO_LOSS:
        loss = loss_of(loop) if find_losses(loop, dst.address, first.address, other, count, flags) else NO_LOSS
        if loss == ROUNDED or loss == CHANGED:
            _report_lossy_cast(first, dst.code, count, flags, loss)
    flow.computed(loop, dst, first, second, count)
    if loss == WRAPPED or (loss == ROUNDED and not is_integer(dst.code)):
        flow.lost_integers(dst, count, flags, loss)

    is_in_place = dst.address == first.address and size_of(dst.code) == size_of(first.code)
    if (is_in_place or not _shares_bytes(dst, first, count)) and not (has_second and _shares_bytes(dst, second, count)):
        run_loop(loop, dst.address, first.address, other, count)
        return
    _check_overlap(dst, first, count)
    if second.address != first.address:
        _check_overlap(dst, second, count)
    if form_of(loop) == ACCUMULATING:
        move_bytes(core.scratch, dst.address, count << size_log2(dst.code))
    run_loop(loop, core.scratch, first.address, other, count)
    move_bytes(dst.address, core.scratch, count << size_log2(dst.code))


@inlined
def _repeat_blocks(tensor: Tensor, widest: int) -> int:
    return BLOCKS_PER_REPEAT >> widest - size_log2(tensor.code)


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
    for repeat in range(start_repeats(core, mask, repeats, lanes)):
        end = 0
        while end < lanes:
            start, end = next_run(core, repeat, lanes, end, lanes if are_contiguous else BLOCK >> widest)
            if start < end:
                run_lanes(
                    loop,
                    lane_at(dst, repeat, start, dst_strides),
                    lane_at(first, repeat, start, first_strides),
                    lane_at(second, repeat, start, second_strides),
                    end - start,
                    True,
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
        run_lanes(loop, dst, first, second, plain_count(dst.core, count), True)
        end_count_form(dst.core)
    else:
        _run_repeats(loop, dst, first, second, count, repeats, strides, operands)
