"""Operands that the vendor's compiler or the chip would not take."""

import string
from typing import Any

from ...chips import ARCHITECTURES, ASCEND_950
from ...findings import Kind
from ..jit.elements import is_integer
from ..jit.memory import likely
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.handles import Tensor
from ..state.regions import Region
from ..target.dtypes import INTEGERS, NUMPY_DTYPES
from ..target.memories import MEMORY_NAMES, UB
from .problems import Occurrence, complain, halt, problem, report


def rule(text: str) -> Any:
    """Declare a rule. `text` follows the instruction's name, and its fields, such as {count}, are its details."""
    fields = dict.fromkeys(field for _, field, _, _ in string.Formatter().parse(text) if field)
    if not fields:
        return problem(Kind.ILLEGAL_INSTRUCTION, lambda event: f"{event.instruction} {text}")
    return problem(
        Kind.ILLEGAL_INSTRUCTION,
        lambda event, **given: f"{event.instruction} {text.format(**given)}",
        details=[*fields],
    )


UNSUPPORTED_DTYPE = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, code: (
        f"{event.instruction} does not take {NUMPY_DTYPES[code]} on the {ARCHITECTURES[event.state.architecture]}"
    ),
)
MIXED_DTYPES = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, given, wanted: (
        f"{event.instruction} needs {event.tensor} as {NUMPY_DTYPES[wanted]}, not {NUMPY_DTYPES[given]}"
    ),
)
NOT_IN_UB = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, memory: (
        f"{event.instruction} works on the UB, but {event.tensor} is in {MEMORY_NAMES[memory]}; copy it in first"
    ),
)
OTHER_KIND_OF_CORE = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: (
        f"{event.instruction} needs a {'vector' if event.state.is_cube else 'cube'} core, "
        f"and runs on a {'cube' if event.state.is_cube else 'vector'} core here"
    ),
)
NEGATIVE_COUNT = rule("was given a negative count or length, {count}")


@routine
def refuse(core: State, occurrence: Occurrence) -> None:
    complain(core, occurrence)
    halt(core)


@routine
def refuse_operand(core: State, occurrence: Occurrence, region: Region, address: int) -> None:
    report(core, occurrence, region, address)
    halt(core)


@inlined
def require(core: State, holds: bool, otherwise: Occurrence) -> None:
    if not likely(holds):
        refuse(core, otherwise)


@inlined
def require_dtype(core: State, code: int, on_910b: int, on_950: int) -> None:
    """The sets are from `code_set`. Triton takes any width of the kinds, integer or float, that the 950 takes."""
    allowed = on_950 if core.architecture == ASCEND_950 else on_910b
    if not allowed >> code & 1 and (core.has_pipes or not on_950 & (INTEGERS if is_integer(code) else ~INTEGERS)):
        refuse(core, UNSUPPORTED_DTYPE(code))


@inlined
def require_code(tensor: Tensor, code: int) -> None:
    if tensor.code != code:
        refuse_operand(tensor.core, MIXED_DTYPES(given=tensor.code, wanted=code), tensor.region, tensor.address)


@inlined
def require_in_ub(tensor: Tensor) -> None:
    if tensor.region.memory != UB:
        refuse_operand(tensor.core, NOT_IN_UB(tensor.region.memory), tensor.region, tensor.address)
