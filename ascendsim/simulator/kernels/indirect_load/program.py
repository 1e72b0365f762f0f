"""What a generated kernel does with each tile, as data: the copies that fill the UB, and a list of instructions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ....signatures.expressions import FLOATS, Expression, widened
from ..integers import round_up
from .layouts import merged

# Where an operand lives. A register holds one stretch of lanes, or one thread's value.
WINDOW, INPUTS, WORK, OUTPUT, REGISTERS = range(5)
# Kinds of step: an opcode; a constant; each lane's position in the tile; a read from the window; and a look for
# indices out of range, which is the simulator's and writes nothing.
COMPUTE, FILL, POSITION, GATHER, WATCH = range(5)

REGISTER_LANE_BYTES = 8

Range = tuple[int, int]  # of rows in one of a program's tables


class Operand(NamedTuple):
    slot: int
    dtype: np.dtype


class Place(NamedTuple):
    """A slot's buffer, its byte offset there, and the bytes from lane to lane of the tile: 0 in a register."""

    buffer: int
    offset: int
    advance: int


class Step(NamedTuple):
    kind: int
    operation: str
    target: Operand
    first: Operand
    second: Operand
    bits: int = 0


class Load(NamedTuple):
    """An array to read into a slot, through the dimensions from `start` to `stop`.

    A tile takes `amount` elements of it. For a thread, which takes one, `amount` says which offset to use.
    """

    array: str
    slot: int
    start: int
    stop: int
    amount: int


class Section(NamedTuple):
    """Steps to run, and the lanes to run them on."""

    start: int
    stop: int
    lanes: int


def unsigned(dtype: np.dtype) -> np.dtype:
    return np.dtype(f"u{dtype.itemsize}")


def width_of(dtype: np.dtype) -> int:
    """log2 of its bytes."""
    return dtype.itemsize.bit_length() - 1


def _same_bits(first: np.dtype, second: np.dtype) -> bool:
    """Whether a cast between the two changes no bit."""
    return first == second or (first.itemsize == second.itemsize and first not in FLOATS and second not in FLOATS)


class Program:
    """Lays out the UB, and turns expressions into steps that run `lanes` lanes at a time."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.steps: list[Step] = []
        self.places: list[Place] = []
        self.loads: list[Load] = []
        self.dimensions: list[tuple[int, int]] = []
        self.buffer_bytes = [0] * (REGISTERS + 1)
        self._temporaries: set[int] = set()
        self._free: list[int] = []
        self._section_start = 0

    def slot(self, buffer: int, offset: int, dtype: np.dtype) -> Operand:
        self.places.append(Place(buffer, offset, 0 if buffer == REGISTERS else dtype.itemsize))
        return Operand(len(self.places) - 1, dtype)

    def reserve(self, buffer: int, count: int, dtype: np.dtype) -> Operand:
        # Four bytes an element keep the byte offsets into a 16-bit window below Gather's limit of 2**17.
        itemsize = {WINDOW: max(dtype.itemsize, 4), REGISTERS: REGISTER_LANE_BYTES}.get(buffer, dtype.itemsize)
        offset = self.buffer_bytes[buffer]
        self.buffer_bytes[buffer] += round_up(count * itemsize)
        return self.slot(buffer, offset, dtype)

    def walk(self, shape: Sequence[int], strides: Sequence[int]) -> Range:
        """Add the dimensions that turn a flat position in `shape` into an offset."""
        start = len(self.dimensions)
        self.dimensions += merged(shape, strides)
        return start, len(self.dimensions)

    def load(self, array: str, into: Operand, walk: Range, amount: int) -> Operand:
        self.loads.append(Load(array, into.slot, *walk, amount))
        return into

    def section(self, lanes: int) -> Section:
        """The steps since the last section."""
        start, self._section_start = self._section_start, len(self.steps)
        return Section(start, len(self.steps), lanes if start < len(self.steps) else 0)

    def emit(self, kind: int, operation: str, dtype: np.dtype, *sources: Operand, bits: int = 0) -> Operand:
        """Add a step that writes a register, and free the registers that it was the one to read."""
        slot = self._free.pop() if self._free else self.reserve(REGISTERS, self.lanes, dtype).slot
        target = Operand(slot, dtype)
        self._add(Step(kind, operation, target, (*sources, target)[0], (target, *sources)[-1], bits))
        self._temporaries.add(slot)
        return target

    def _add(self, step: Step) -> None:
        self.steps.append(step)
        spent = self._temporaries & {step.first.slot, step.second.slot}
        self._temporaries -= spent
        self._free += sorted(spent)

    def watch(self, indices: Operand, limit: int) -> None:
        self.steps.append(Step(WATCH, "", indices, indices, indices, limit))

    def keep(self, operand: Operand) -> Operand:
        """Let any number of steps read a register."""
        self._temporaries.discard(operand.slot)
        return operand

    def cast(self, operand: Operand, dtype: np.dtype) -> Operand:
        return Operand(operand.slot, dtype) if _same_bits(operand.dtype, dtype) else self._copy(operand, dtype)

    def _copy(self, operand: Operand, dtype: np.dtype) -> Operand:
        if operand.dtype != dtype:
            return self.emit(COMPUTE, "cast", dtype, operand)
        bits = Operand(operand.slot, unsigned(dtype))
        return Operand(self.emit(COMPUTE, "cast", bits.dtype, bits).slot, dtype)

    def constant(self, value: np.generic) -> Operand:
        return self.emit(FILL, "", value.dtype, bits=value.view(unsigned(value.dtype)).astype(np.int64).item())

    def compute(self, expression: Expression, names: Mapping[str, Operand]) -> Operand:
        """A 16-bit float stays as it is stored until an operation takes it."""
        operation, dtype = expression.operation, widened(expression.dtype)
        if operation == "array":
            return names[expression.value]
        if operation == "literal":
            return self.constant(expression.value)
        sources = [self.compute(argument, names) for argument in expression.arguments]
        if operation == "cast" and dtype in FLOATS and sources[0].dtype in FLOATS:
            return sources[0]
        sources = [self.cast(source, widened(source.dtype)) for source in sources]
        if operation == "cast":
            return self.cast(sources[0], dtype)
        if operation == "relu":
            return self.emit(COMPUTE, "maximum", dtype, sources[0], self.constant(dtype.type(0)))
        return self._select(*sources) if operation == "where" else self.emit(COMPUTE, operation, dtype, *sources)

    def _select(self, condition: Operand, chosen: Operand, other: Operand) -> Operand:
        bits = unsigned(other.dtype)
        result = other if other.slot in self._temporaries else self._copy(other, other.dtype)
        mask = self.cast(condition, bits)
        self._add(Step(COMPUTE, "select", Operand(result.slot, bits), Operand(chosen.slot, bits), mask))
        return result

    def store(self, operand: Operand, target: Operand) -> None:
        """Put a result in the UB, where possible by having its last step write there."""
        if operand.dtype in FLOATS and operand.dtype != target.dtype:
            operand = self.cast(operand, widened(operand.dtype))
        operand = self.cast(operand, target.dtype)
        last = self.steps[-1] if len(self.steps) > self._section_start else None
        if last is None or last.target.slot != operand.slot or last.operation == "select":
            operand = self._copy(operand, target.dtype)
        last = self.steps.pop()
        self.steps.append(last._replace(target=Operand(target.slot, last.target.dtype)))
        if operand.slot in self._temporaries:
            self._temporaries.remove(operand.slot)
            self._free.append(operand.slot)
