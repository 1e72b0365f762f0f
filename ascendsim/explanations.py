"""What `Run.explain` returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .display import Displayed
from .findings import Location

SHOWN_STEPS = 40
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "lt": "<", "gt": ">", "le": "<=", "ge": ">="}
_SIGNS |= {"eq": "==", "ne": "!="}
_MOST_OPERANDS = 5


class Element(NamedTuple):
    """An element of an argument, or of a tensor or a buffer that the kernel knows by that name."""

    tensor: str
    at: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.tensor}[{', '.join(map(str, self.at))}]" if self.at else self.tensor


@dataclass(frozen=True, kw_only=True, slots=True)
class Step:
    """One number on the way to an output. `docs/explain.md` lists the operations.

    `result` and `operands` are NumPy scalars. Each operand has the bits of an earlier step's result, and `sources`
    gives those steps' positions. `error` is the result less the exact one, where the operation has an exact one.
    `element` is the input that was read, or where the result was put.
    """

    operation: str
    result: Any
    operands: tuple[Any, ...] = ()
    sources: tuple[int, ...] = ()
    error: float | None = None
    element: Element | None = None
    instruction: str | None = None
    location: Location | None = None
    core: int | None = None
    tile: int | None = None
    thread: int | None = None
    note: str | None = None


def _number(value: Any) -> str:
    """A narrow float gets more digits than tell it from its neighbours, so that a line's arithmetic adds up."""
    if value.dtype.kind in "biuc" or value.itemsize > 4:
        return str(value)
    return f"{float(value):.{9 if value.itemsize == 4 else 7}g}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Explanation(Displayed):
    """How one element of an output was made. The steps are in the order that they ran, and the last gives `value`."""

    output: int
    index: tuple[int, ...]
    value: Any
    steps: tuple[Step, ...]

    @property
    def inputs(self) -> tuple[Element, ...]:
        """The elements of the arguments that went into it, in the order of their first use."""
        return tuple(dict.fromkeys(step.element for step in self.steps if step.element and step.operation == "input"))

    @property
    def cores(self) -> tuple[int, ...]:
        """The cores that took part, in the order of their first step."""
        return tuple(dict.fromkeys(step.core for step in self.steps if step.core is not None))

    def __str__(self) -> str:
        return "\n".join(self._lines(SHOWN_STEPS))

    __repr__ = __str__

    def _lines(self, limit: int) -> list[str]:
        """A headline, and under a heading for each stretch of one core and tile, a line for each step."""
        inputs, cores = len(self.inputs), len(self.cores)
        lines = [
            f"{Element(f'output {self.output}', self.index)} = {_number(self.value)} ({self.value.dtype}), "
            f"from {inputs:,} input element{'s' * (inputs != 1)} on {cores:,} core{'s' * (cores != 1)}"
        ]
        listed = [at for at, step in enumerate(self.steps) if not _is_inlined(step)] or [0]
        shown, left_out = self._abridged(listed, limit), 0
        heading = None
        for at in listed:
            if at not in shown:
                left_out += 1
                continue
            if left_out:
                lines.append(f"    ... {left_out:,} more step{'s' * (left_out != 1)}")
            step, left_out = self.steps[at], 0
            if _heading(step) not in (heading, ""):
                lines.append(heading := _heading(step))
            lines.append(f"  #{at} {self._describe(step)}")
        return [line.encode("unicode_escape").decode() if not line.isprintable() else line for line in lines]

    def _abridged(self, listed: list[int], limit: int) -> set[int]:
        """Both ends, and as many as fit of the steps at which a core hands its part on."""
        if len(listed) <= limit:
            return set(listed)
        handed_on = {
            source
            for step in self.steps
            for source in step.sources
            if step.core is not None and self.steps[source].core not in (None, step.core)
        }
        middle = sorted(handed_on.intersection(listed))[: limit // 3]
        head = (limit - len(middle)) // 2
        return {*listed[:head], *middle, *listed[head + len(middle) - limit :]}

    def _describe(self, step: Step) -> str:
        operands = [self._operand(*pair) for pair in zip(step.sources[:_MOST_OPERANDS], step.operands, strict=False)]
        if len(step.sources) > _MOST_OPERANDS:
            operands.append(f"and {len(step.sources) - _MOST_OPERANDS:,} more")
        if step.operation in ("copy", "take"):
            made = f"{self._name(step.sources[0])} = "
        elif step.operation in _SIGNS:
            made = f" {_SIGNS[step.operation]} ".join(operands) + " = "
        else:
            made = f"{step.operation}({', '.join(operands)}) = " if operands else ""
        remarks = [_rounding(step), step.note, step.instruction and f"{step.instruction} at {step.location}"]
        remark = "; ".join(it for it in remarks if it)
        target = f"{step.element} = " if step.element else ""
        return f"{target}{made}{_number(step.result)}" + (f"  ({remark})" if remark else "")

    def _name(self, source: int) -> str:
        step = self.steps[source]
        return str(step.element or "a constant") if _is_inlined(step) else f"#{source}"

    def _operand(self, source: int, value: Any) -> str:
        is_constant = self.steps[source].operation == "constant"
        return _number(value) if is_constant else f"{self._name(source)} ({_number(value)})"


def _is_inlined(step: Step) -> bool:
    """Whether the step reads better as a part of those that use it."""
    return step.operation in ("input", "constant")


def _heading(step: Step) -> str:
    if step.operation in ("host", "take", "view"):
        return "host"
    parts = ("core", step.core), ("tile", step.tile), ("thread", step.thread)
    return ", ".join(f"{name} {number}" for name, number in parts if number is not None)


def _rounding(step: Step) -> str | None:
    if not step.error:
        return None
    wrapped = step.result.dtype.kind in "iu" and abs(step.error) >= 1
    return f"{'wrapped' if wrapped else 'rounded'} by {step.error:+.3g}"
