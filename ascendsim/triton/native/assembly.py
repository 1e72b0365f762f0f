"""Writing LLVM's assembly text. llvmlite's own builder takes longer to write a kernel than LLVM takes to compile it."""

import contextlib
import itertools
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_SUFFIXES = {"float": "f32", "double": "f64", "half": "f16", "ptr": "p0"}


class Value(NamedTuple):
    """A scalar, or a vector of `width` lanes."""

    name: str
    lane: str
    width: int = 1

    @property
    def type(self) -> str:
        return type_of(self.lane, self.width)

    @property
    def suffix(self) -> str:
        return f"v{self.width}" * (self.width > 1) + _SUFFIXES.get(self.lane, self.lane)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


_ANY_ALIGNMENT = Value("1", "i32")  # LLVM 22 no longer wants this operand, but still reads it


Operand = Value | float


def type_of(lane: str, width: int) -> str:
    return lane if width == 1 else f"<{width} x {lane}>"


def is_float(lane: str) -> bool:
    return lane in ("half", "float", "double")


def literal(number: float, lane: str, width: int = 1) -> Value:
    if is_float(lane):
        rounded = struct.unpack("f", struct.pack("f", number))[0] if lane == "float" else number
        text = "0x" + struct.pack(">d", rounded).hex()
    else:
        text = str(int(number) % (1 << int(lane[1:])))
    return Value(text if width == 1 else f"splat ({lane} {text})", lane, width)


def vector(numbers: Sequence[int], lane: str) -> Value:
    return Value(f"<{', '.join(f'{lane} {it}' for it in numbers)}>", lane, len(numbers))


class Assembly:
    """One function's instructions, and the declarations that they need. A Python number is a constant operand."""

    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self._entry: list[str] = []
        self._lines: list[str] = []
        self._numbers = itertools.count()

    def function(self, header: str) -> str:
        return "\n".join([f"{header} {{", *self._entry, *self._lines, "}"])

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def make(self, instruction: str, lane: str, width: int = 1) -> Value:
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {instruction}")
        return Value(name, lane, width)

    def widen(self, value: Value, width: int) -> Value:
        if value.width == width:
            return value
        if not value.name.startswith("%"):
            return Value(f"splat ({value})", value.lane, width)
        return self.shuffle(self.insert(Value("poison", value.lane, width), value, 0), [0] * width)

    def insert(self, lanes: Value, value: Value, at: int) -> Value:
        return self.make(f"insertelement {lanes}, {value}, i32 {at}", value.lane, lanes.width)

    def shuffle(self, value: Value, lanes: Sequence[int]) -> Value:
        if len(lanes) == 1:
            return self.lane(value, lanes[0])
        return self.make(f"shufflevector {value}, {value.type} poison, {vector(lanes, 'i32')}", value.lane, len(lanes))

    def lane(self, value: Value, at: int | Value) -> Value:
        index = at if isinstance(at, Value) else literal(at, "i32")
        return value if value.width == 1 else self.make(f"extractelement {value}, {index}", value.lane)

    def alike(self, *operands: Operand, width: int = 1) -> list[Value]:
        values = [it for it in operands if isinstance(it, Value)]
        width = max(width, *(it.width for it in values))
        return [
            self.widen(it, width) if isinstance(it, Value) else literal(it, values[0].lane, width) for it in operands
        ]

    def op(self, name: str, first: Operand, *others: Operand) -> Value:
        """Left to right. add, sub and mul become their floating-point twins where they must."""
        left, *rest = self.alike(first, *others)
        name = "f" * (is_float(left.lane) and name in ("add", "sub", "mul")) + name
        for right in rest:
            left = self.make(f"{name} {left}, {right.name}", left.lane, left.width)
        return left

    def compare(self, predicate: str, first: Operand, second: Operand) -> Value:
        left, right = self.alike(first, second)
        return self.make(f"{'f' if is_float(left.lane) else 'i'}cmp {predicate} {left}, {right.name}", "i1", left.width)

    def select(self, condition: Value, chosen: Operand, otherwise: Operand) -> Value:
        first, second = self.alike(chosen, otherwise, width=condition.width)
        return self.make(f"select {condition}, {first}, {second}", first.lane, first.width)

    def cast(self, name: str, value: Value, lane: str) -> Value:
        if value.lane == lane:
            return value
        return self.make(f"{name} {value} to {type_of(lane, value.width)}", lane, value.width)

    def resize(self, value: Value, lane: str, signed: bool = False) -> Value:
        return self.cast("trunc" if int(lane[1:]) < int(value.lane[1:]) else "sext" if signed else "zext", value, lane)

    def call(self, name: str, lane: str, width: int, *arguments: Value) -> Value:
        returned = type_of(lane, width)
        self.declarations.setdefault(name, f"declare {returned} @{name}({', '.join(it.type for it in arguments)})")
        instruction = f"call {returned} @{name}({', '.join(map(str, arguments))})"
        if lane != "void":
            return self.make(instruction, lane, width)
        self.do(instruction)
        return Value("", lane)

    def intrinsic(self, name: str, *operands: Operand) -> Value:
        values = self.alike(*operands)
        return self.call(f"llvm.{name}.{values[0].suffix}", values[0].lane, values[0].width, *values)

    def any(self, flags: Value) -> Value:
        return flags if flags.width == 1 else self.call(f"llvm.vector.reduce.or.{flags.suffix}", "i1", 1, flags)

    def offset(self, base: Value, index: Value | int, lane: str = "i8") -> Value:
        index = index if isinstance(index, Value) else literal(index, "i64")
        return self.make(f"getelementptr {lane}, {base}, {index}", "ptr", index.width)

    def load(self, address: Value, lane: str, width: int = 1) -> Value:
        if address.width == 1:
            return self.make(f"load {type_of(lane, width)}, {address}, align 1", lane, width)
        lanes = Value("poison", lane, width)
        name = f"llvm.masked.gather.{lanes.suffix}.{address.suffix}"
        return self.call(name, lane, width, address, _ANY_ALIGNMENT, literal(1, "i1", width), lanes)

    def store(self, value: Value, address: Value) -> None:
        if address.width == 1:
            self.do(f"store {value}, {address}, align 1")
        else:
            name = f"llvm.masked.scatter.{value.suffix}.{address.suffix}"
            self.call(name, "void", 1, value, address, _ANY_ALIGNMENT, literal(1, "i1", value.width))

    def copy(self, target: Value, source: Value, length: int) -> None:
        self.call("llvm.memcpy.p0.p0.i64", "void", 1, target, source, literal(length, "i64"), literal(0, "i1"))

    def slot(self, lane: str, width: int = 1) -> "Slot":
        name = f"%s{next(self._numbers)}"
        self._entry.append(f"{name} = alloca {type_of(lane, width)}")
        return Slot(self, Value(name, "ptr"), lane, width)

    def holding(self, value: Value) -> "Slot":
        slot = self.slot(value.lane, value.width)
        slot.set(value)
        return slot

    def labels(self, count: int) -> list[str]:
        return [f"b{next(self._numbers)}" for _ in range(count)]

    def jump(self, label: str, then: str | None = None) -> None:
        """End the block, and start the one called `then`, or else the one that it jumps to."""
        self.do(f"br label %{label}\n{then or label}:")

    def fork(self, condition: Value, taken: str, otherwise: str) -> None:
        """End the block, and start the one that is taken."""
        self.do(f"br {condition}, label %{taken}, label %{otherwise}\n{taken}:")

    @contextlib.contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        taken, after = self.labels(2)
        self.fork(condition, taken, after)
        yield
        self.jump(after)

    @contextlib.contextmanager
    def counting(self, start: int, end: int, step: int = 1) -> Iterator[Any]:
        """A loop of at least one pass. It yields its index, which is a Python number if there is only one."""
        if start + step >= end:
            yield start
            return
        counter, (body, after) = self.holding(literal(start, "i64")), self.labels(2)
        self.jump(body)
        index = counter.get()
        yield index
        counter.set(following := self.op("add nuw nsw", index, step))
        self.fork(self.compare("sge", following, end), after, body)


class Slot(NamedTuple):
    """A variable, which LLVM puts in a register."""

    assembly: Assembly
    address: Value
    lane: str
    width: int

    def get(self) -> Value:
        return self.assembly.load(self.address, self.lane, self.width)

    def set(self, value: Value) -> None:
        self.assembly.store(self.assembly.widen(value, self.width), self.address)
