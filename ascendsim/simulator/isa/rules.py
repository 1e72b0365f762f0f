"""The rules that an instruction declares as data. The registry checks them before its body runs."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...chips import ARCHITECTURES, ASCEND_950
from ...findings import Kind
from ..access.memory import issue
from ..checks.legality import refuse, require, require_dtype, rule
from ..checks.problems import Event, Occurrence, problem
from ..jit.memory import likely
from ..jit.parameters import MAX_FIELDS
from ..jit.prologues import Argument, Call
from ..jit.routine import inlined, routine
from ..state.cores import State
from .parameters import Fields, Params, field_count, fields_of

BY_ROUTE = -1  # the pipe of a copy, which depends on its operands' memories
MAX_UINT8, MAX_UINT12, MAX_UINT16, MAX_UINT32 = (2**bits - 1 for bits in (8, 12, 16, 32))  # the widths of fields


class Dtypes(NamedTuple):
    """Sets from `code_set`, for the parameter named `of`: by default the first that has a dtype."""

    on_910b: int
    on_950: int
    of: str | None = None


class Range(NamedTuple):
    """The values of an integer parameter, ends included. `name` says what one is, or names a tuple's field."""

    low: int
    high: int
    name: str = ""


def fields(params: Any, *highs: int) -> tuple[Range, ...]:
    """The ranges of a named tuple's fields, which each start at 0."""
    return tuple(Range(0, high, name) for name, high in zip(params._fields, highs, strict=True))


class Rules(NamedTuple):
    pipe: int | None = None  # None for what takes no time on the chip, or is issued by its own body
    dtypes: Dtypes | None = None
    ranges: Mapping[str, Range | tuple[Range, ...]] = {}
    only_on: int | None = None  # an architecture

    @property
    def architecture(self) -> int | None:
        """The only one that has the instruction. That goes without saying where the 910B takes no dtype."""
        return self.only_on or (ASCEND_950 if self.dtypes and not self.dtypes.on_910b else None)


OTHER_CHIP = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, wanted: (
        f"{event.instruction} needs a {ARCHITECTURES[wanted]}; "
        f"the {ARCHITECTURES[event.state.architecture]} has no such instruction"
    ),
)


@inlined
def _require_architecture(core: State, wanted: int) -> None:
    require(core, core.architecture == wanted, OTHER_CHIP(wanted))


@inlined
def _require_range(core: State, given: int, low: int, high: int, otherwise: Occurrence) -> None:
    if not likely(low <= given <= high):
        refuse(core, (*otherwise[:2], given, *otherwise[3:]))


@routine
def _check_fields(core: State, params: Params, lows: Fields, highs: Fields, otherwise: Occurrence) -> None:
    for position in range(field_count(params)):
        given = fields_of(params)[position]
        if not lows[position] <= given <= highs[position]:
            refuse(core, (*otherwise[:2], given, position, *otherwise[4:]))


@inlined
def _require_fields(core: State, params: Params, lows: Fields, highs: Fields, otherwise: Occurrence) -> None:
    if field_count(params) > 0:
        _check_fields(core, params, lows, highs, otherwise)


def _range_check(core: Argument, name: str, allowed: Range | tuple[Range, ...]) -> Call:
    if isinstance(allowed, Range):
        takes = f"takes {name} from {allowed.low} to {allowed.high}"
        outside = rule(
            f"was given {{given}}, which is no {allowed.name}; it {takes}"
            if allowed.name
            else f"{takes}, not {{given}}"
        )
        return Call(_require_range, (core, Argument(name), allowed.low, allowed.high, outside(0)))

    def describe(event: Event, given: int, position: int) -> str:
        field = allowed[position]
        return f"{event.instruction} takes {field.name} from {field.low} to {field.high}, not {given}"

    padded: Any = [*allowed, *[Range(-(1 << 63), (1 << 63) - 1)] * (MAX_FIELDS - len(allowed))]
    lows, highs, _ = zip(*padded, strict=True)
    return Call(_require_fields, (core, Argument(name), lows, highs, problem(Kind.ILLEGAL_INSTRUCTION, describe)(0, 0)))


def prologue(rules: Rules, core: Argument, typed: str | None) -> Iterator[Call]:
    """`typed` is the first parameter that has a dtype."""
    if rules.pipe is not None and rules.pipe != BY_ROUTE:
        yield Call(issue, (core, rules.pipe))
    if rules.architecture:
        yield Call(_require_architecture, (core, rules.architecture))
    if rules.dtypes:
        code = Argument(rules.dtypes.of or str(typed), "code")
        yield Call(require_dtype, (core, code, rules.dtypes.on_910b, rules.dtypes.on_950))
    for name, allowed in rules.ranges.items():
        yield _range_check(core, name, allowed)
