"""Where the sums of a matrix product come from. A replay is told of its operands, a rectangle at a time."""

from ..checks.shadows import is_clean
from ..jit.elements import size_log2
from ..jit.formulas import Packing, formula
from ..jit.routine import inlined, routine
from ..state.cores import TRACING, State
from ..state.handles import Tensor
from ..state.loops import ACCUMULATING, TENSORS, loop_of
from . import flow
from .trace import NO_TAG, PANEL, PRODUCT, WRITERS, _append, in_core, record_flow

# A line is a row of A or a column of B. The steps are in bytes.
SPAN = Packing(first_line=1 << 16, lines=1 << 16, first_k=1 << 15, depth=1 << 15)
STEPS = Packing(line_step=1 << 30, k_step=1 << 30, is_right=2)


@formula
def _span(first_line: int, lines: int, first_k: int, depth: int) -> int:
    return SPAN.pack(first_line=first_line, lines=lines, first_k=first_k, depth=depth)


@formula
def _steps(line_step: int, k_step: int, is_right: int) -> int:
    return STEPS.pack(line_step=line_step, k_step=k_step, is_right=is_right)


@inlined
def lose_track(core: State) -> None:
    """Of the operands so far: before a product, or where its sums are more than their plain products."""
    core.cube.first_panel = NO_TAG


@routine
def took_rectangle(
    source: Tensor, first_line: int, lines: int, line_step: int, first_k: int, depth: int, k_step: int, is_right: bool
) -> None:
    """Staged elements of an operand."""
    core = source.core
    if core.checking == TRACING and core.trace.mode < WRITERS:
        span, steps = _span(first_line, lines, first_k, depth), _steps(line_step, k_step, int(is_right))
        core.trace.accesses = 0
        tag = _append(core, PANEL, 0, in_core(core, source.address), 0, span, steps, 0)
        core.cube.first_panel = tag if core.cube.first_panel == NO_TAG else core.cube.first_panel


@routine
def summed(dst: Tensor, m: int, n: int, code: int, accumulates: bool) -> None:
    """An NZ matrix, from those operands of the dtype `code`. Sums that it adds to keep their marks."""
    core = dst.core
    if core.checking == TRACING:
        loop = loop_of(0, dst.code, code, ACCUMULATING if accumulates else TENSORS)
        length = m * n << size_log2(dst.code)
        record_flow(core, PRODUCT, loop, dst.region, dst.address, length, core.cube.first_panel, m)
    if core.checking and (not accumulates or is_clean(dst, m * n)):
        flow.made(dst, m * n)
