"""What every library call shares: how it is declared, its scratch space, and the rules on operands that overlap."""

import contextlib
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NewType

import numpy as np

from ....chips import ASCEND_950
from ....defects import Defect
from ....findings import Kind
from ...access.arrays import Lanes
from ...access.signals import wait_inside
from ...checks.problems import complain, problem, report
from ...jit.hosted import EitherParameter, HostedRoutine
from ...jit.parameters import PLAIN, ScalarParameter
from ...state.cores import State
from ...state.handles import Tensor, Value
from ...state.regions import Region
from ...target.dtypes import UINT8
from ...target.memories import BLOCK, UB
from ...target.pipes import V
from ..operands import SHARED_OPERANDS, require_operand, spoil
from ..parameters import OMITTED, PARAMETERS, Params
from ..registry import Instruction, register
from ..rules import Dtypes
from ..sync.buffers import placed
from ..vector.lane_masks import end_count_form
from .defects import NOTES
from .operands import Local, Source, fail, round_up

Shape = tuple[int, ...]
TensorOrNumber = NewType("TensorOrNumber", Tensor)
PARAMETERS[TensorOrNumber] = EitherParameter(Tensor, ScalarParameter(Value, "a number"), "a tensor, a number or None")

TO_ITS_END = -1  # the size of a scratch tensor that runs to the end of its buffer
_MESSAGE_BYTES = 128  # at the end of the 910B's UB, for talking to the cube core

SCRATCH_TOO_SMALL = problem(
    Kind.OUT_OF_BOUNDS_WRITE,
    lambda event, least, given: (
        f"{event.instruction} needs {least} bytes of scratch space from {event.element} on, but it was given {given}"
    ),
)
STACK_TOO_SMALL = problem(
    Kind.UB_OVERFLOW,
    lambda event, least, left: (
        f"{event.instruction} needs {least} bytes of scratch space, which it takes from the UB that TPipe's buffers "
        f"leave, and they leave {left}; make them smaller, or pass it a scratch tensor"
    ),
)
SCRATCH_OVERLAPS = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} has {event.element} as an operand and in its scratch space; keep them apart",
)
IN_PLACE = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: (
        f"{event.instruction} writes {event.element}, which it also reads. The vendor's manual forbids that; the "
        "result here is that of separate tensors"
    ),
    is_note=True,
)


class _NoRowsError(Exception):
    """Ends a call that has nothing to do."""


class Call:
    """One call in progress."""

    def __init__(self, core: int) -> None:
        self.core, self._state = core, State.from_address(core)
        self.on_950 = self._state.architecture == ASCEND_950
        self.operands: list[Local] = []
        self.scratch_may_be_an_input = False
        self.defect_of_its_size: Defect | None = None  # if the vendor advises too little scratch space for this call
        self._least = self._most = 0
        self._reused: list[Local] = []

    def require(self, holds: bool, otherwise: str) -> None:
        if not holds:
            fail(self.core, otherwise)

    def require_whole_blocks(self, tensor: Local, length: int, what: str) -> None:
        if length % tensor.per_block:
            fail(self.core, f"needs {what} to be a multiple of {BLOCK} bytes, not {length} elements of {tensor.dtype}")

    def rows_of(self, shape: Shape) -> tuple[int, int, int]:
        """The rows, the columns, and how far apart the rows are."""
        self.require(len(shape) in (2, 3), f"takes the shape (rows, columns) or (rows, columns, pitch), not {shape}")
        if shape[0] == 0:
            raise _NoRowsError
        self.require(0 not in shape, f"was given rows with no elements, in the shape {shape}")
        return shape[0], shape[1], shape[-1]

    def note(self, defect: Defect) -> None:
        complain.call(self.core, *NOTES[defect]())

    def uses_scratch(self, least: int, most: int = 0) -> None:
        """It fails with fewer than `least` bytes. Given more, it uses up to `most`."""
        self._least, self._most = round_up(least, BLOCK), round_up(max(least, most), BLOCK)

    def reuses(self, source: Local) -> None:
        """It keeps intermediate results in what it has read there."""
        self._reused.append(source)

    def keeps_apart(self, dst: Local, *sources: Local, breaks: bool = True) -> None:
        """After the stores. Where an overlap is forbidden but `breaks` nothing that we know of, it is a note."""
        for source in sources:
            if source.region and source.overlaps(dst.address, dst.end):
                shared = max(dst.address, source.address)
                report.call(self.core, *(SHARED_OPERANDS if breaks else IN_PLACE)(), dst.region, shared)

    def _spoil(self, region: int, start: int, end: int, spared: Sequence[Local]) -> None:
        gaps = sorted((it.address, it.end) for it in spared if it.overlaps(start, end))
        for low, high in (*gaps, (end, end)):
            if start < low:
                spoil.call(self.core, region, start, UINT8, 0, 0, low - start)
            start = max(start, high)

    def spoiled(self, dst: Local, count: int) -> Lanes:
        """Undefined lanes, for the parts of a result that the library leaves to chance."""
        self._spoil(dst.region, dst.address, dst.address + dst.claim(1, count) * dst.size, ())
        return dst.read(count).reshape(1, count)

    def _stack(self) -> tuple[int, int, int]:
        """The region, the address and the size of the scratch space that a call takes if it is given none."""
        memory = self._state.memories[UB]
        left = max(0, memory.capacity - memory.top - (0 if self.on_950 else _MESSAGE_BYTES))
        if left < self._least:
            complain.call(self.core, *STACK_TOO_SMALL(self._least, left))
        if left < self._least or memory.top == 0:  # without a TPipe we do not know where it lies
            return 0, 0, 0
        _, region, address = placed.call(self.core, memory.top, left, UINT8, 0, UB)[:3]
        return region, address, left

    def _given(self, scratch: Source, size: int) -> tuple[int, int, int]:
        self.require(scratch.region != 0, "needs a tensor for scratch")
        require_operand.call(*scratch.words)
        region = Region.from_address(scratch.region)
        room = max(0, region.base + region.size - scratch.address)
        size = room if size == TO_ITS_END else min(room, round_up(size, BLOCK))
        if size < self._least:
            report.call(self.core, *SCRATCH_TOO_SMALL(self._least, size), scratch.region, scratch.address)
            if self.defect_of_its_size:
                self.note(self.defect_of_its_size)
        return scratch.region, scratch.address, size

    def finish(self, scratch: Source, size: int) -> None:
        """The library ends in a barrier, and on the 910B it leaves the default mask."""
        tensors = [it for it in self.operands if it.region]
        results = [it for it in tensors if it.written_bytes]
        if self._least or self._reused:
            wait_inside.call(self.core, V, V)
        if self._least:
            region, start, size = self._given(scratch, size) if scratch else self._stack()
            spared = results if self.scratch_may_be_an_input else tensors
            for operand in spared:
                if operand.overlaps(start, start + min(size, self._least)):
                    report.call(self.core, *SCRATCH_OVERLAPS(), operand.region, max(start, operand.address))
            self._spoil(region, start, start + min(size, self._most), spared)
        for source in self._reused:
            self._spoil(source.region, source.address, source.end, results)
        wait_inside.call(self.core, V, V)
        end_count_form.call(self.core)


def _argument(call: Call, parameter: inspect.Parameter, words: tuple[int, ...]) -> Any:
    name, kind = parameter.name, parameter.annotation
    if kind in (Local, Source):
        _, region, address, code, origin, _ = words
        given = call.core, name, region, address, code
        call.operands.append(Local(*given) if kind is Local else Source(*given, origin))
        return call.operands[-1]
    numbers = words if kind is int else words[1:2] if words[0] == PLAIN else words[1 : 1 + words[0]]
    if min(numbers, default=0) < 0:
        fail(call.core, f"was given a negative {name}, {min(numbers)}")
    return numbers[0] if kind is int else numbers


class LibraryInstruction(Instruction):
    routine_class = HostedRoutine


_KINDS: dict[Any, Any] = {Call: State, Local: Tensor, Source: TensorOrNumber, Shape: Params, int: int}
_SCRATCH = (
    inspect.Parameter("scratch", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=OMITTED, annotation=TensorOrNumber),
    inspect.Parameter("scratch_bytes", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=TO_ITS_END, annotation=int),
)


def declare(body: Callable[..., Any], name: str, summary: str | None, ascend_c: str, dtypes: Dtypes) -> None:
    """`body` takes a Call and then operands, shapes and integers. The instruction ends with the scratch space too."""
    declared = inspect.signature(body)
    own = list(declared.parameters.values())

    def run(core: tuple[int], *given: tuple[int, ...]) -> Any:
        __tracebackhide__ = True
        call = Call(*core)
        *operands, (_, region, address, code, origin, _), (size,) = given
        result = None
        with np.errstate(all="ignore"), contextlib.suppress(_NoRowsError):
            result = body(call, *(_argument(call, *it) for it in zip(own[1:], operands, strict=True)))
        call.finish(Source(call.core, "scratch", region, address, code, origin), size)
        return result

    parameters = [it.replace(annotation=_KINDS[it.annotation]) for it in own]
    parameters[0] = parameters[0].replace(name="core")
    run.__signature__ = declared.replace(parameters=[*parameters, *_SCRATCH])  # type: ignore[attr-defined]
    run.__name__, run.__doc__, run.__module__ = name, summary, body.__module__
    register(LibraryInstruction(run, ascend_c=ascend_c, pipe=V, dtypes=dtypes))


def library(ascend_c: str, dtypes: Dtypes) -> Callable[[Callable[..., Any]], None]:
    return lambda body: declare(body, body.__name__.lstrip("_"), body.__doc__, ascend_c, dtypes)
