"""How compiled code reports a problem: the first occurrence goes to Python for its message, and repeats are counted.

TOO_LONG = problem(Kind.ILLEGAL_INSTRUCTION, lambda event, length: f"{event.instruction} is {length} bytes long")
complain(core, TOO_LONG(length=length))
"""

import inspect
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...findings import Kind
from ..jit.elements import size_log2
from ..jit.formulas import Formula
from ..jit.memory import wrapping_multiply
from ..jit.routine import inlined, routine
from ..jit.sources import importing_module
from ..state.cores import MAX_DETAILS, REPORT_SLOTS, TRACING, State
from ..state.dialects import Dialect
from ..state.handles import Tensor
from ..state.launches import Launch
from ..state.regions import Region, region_at
from ..state.requests import Ask, ask
from ..state.sites import Site, label_name
from ..target.cores import Mix

# A problem's number, the site of the other party or 0, and the problem's own details.
Occurrence = tuple[int, int, int, int, int, int, int]
HASH_FACTOR = 0x2545F4914F6CDD1D
_PROBES = 8


@dataclass(frozen=True)
class Event:
    """Where a problem occurred. It is valid only while its core is stopped."""

    state: State
    dialect: Dialect
    region: Region | None
    address: int
    site: Site | None
    other: Site | None

    @property
    def instruction(self) -> str:
        return self.site.instruction if self.site else "the host"

    @property
    def other_instruction(self) -> str:
        return f"{self.other.instruction} at {self.other.location}" if self.other else "the host"

    def core(self, number: int) -> str:
        launch = Launch.from_address(self.state.launch)  # type: ignore[arg-type]
        return Mix(launch.cubes, launch.vectors).name(number, self.dialect.block)

    @property
    def tensor(self) -> str | None:
        return None if self.region is None else label_name(self.region.label)

    @property
    def offset(self) -> int | None:
        return None if self.region is None else (self.address - self.region.base) >> size_log2(self.region.code)

    @property
    def element(self) -> str:
        return f"{self.tensor}[{self.offset}]"


class Description(NamedTuple):
    """A message, and its ties to other findings. One that `follows` a key is shown under the first that `causes` it."""

    message: str
    causes: Hashable = None
    follows: Hashable = None
    amends: Hashable = None  # it makes no finding, but adds to the message of the one that causes this key
    reader: Site | None = None  # of a race between cores, which is none if this line polls
    is_read_last: bool = False
    gives_way: bool = False  # to anything else that is said of the same two lines


class Problem(NamedTuple):
    kind: Kind
    describe: Callable[..., str | Description]
    details: Sequence[str]
    is_note: bool


PROBLEMS: dict[int, Problem] = {}
_DECLARED: Counter[str] = Counter()


def _next_number() -> int:
    """From the module being imported and its count of problems, so that no order of imports changes it."""
    module = importing_module()["__name__"]
    _DECLARED[module] += 1
    return zlib.crc32(f"{module} {_DECLARED[module]}".encode())


def problem(
    kind: Kind, describe: Callable[..., str | Description], *, is_note: bool = False, details: Sequence[str] = ()
) -> Any:
    """Declare a problem. The parameters of `describe` after the Event are its details, unless `details` names them.

    The result makes an Occurrence from those integers, and from the site of the `other` party if there is one.
    """
    number, names = _next_number(), details or list(inspect.signature(describe).parameters)[1:]
    assert number not in PROBLEMS and len(names) <= MAX_DETAILS
    PROBLEMS[number] = Problem(kind, describe, names, is_note)
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    parameters.append(inspect.Parameter("other", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=0))
    declared = inspect.Signature(parameters, return_annotation=Occurrence)

    def occurrence(*arguments: int, **keywords: int) -> tuple[int, ...]:
        bound = declared.bind(*arguments, **keywords)
        bound.apply_defaults()
        *values, other = bound.args
        return number, other, *values, *[0] * (MAX_DETAILS - len(values))

    occurrence.__signature__ = declared  # type: ignore[attr-defined]
    return Formula(occurrence)


@routine
def report(core: State, occurrence: Occurrence, region: Region, address: int) -> None:
    if core.checking == TRACING:
        return
    number, other = occurrence[:2]
    label = region.label if region.address else 0
    slot = wrapping_multiply(core.site ^ (other << 7) ^ (label << 13) ^ number, HASH_FACTOR) >> 40
    for probe in range(_PROBES):
        known = core.reports[(slot + probe) % REPORT_SLOTS]
        if known.count == 0:
            known.problem, known.site, known.other, known.label, known.count = number, core.site, other, label, 1
            core.has_reports, core.latest_report = 1, known.address
            break
        if known.problem == number and known.site == core.site and known.other == other and known.label == label:
            known.count, core.latest_report = known.count + 1, known.address
            return
    request, details = core.request, occurrence[2:]
    request.problem, request.other, request.region, request.target = number, other, region, address
    for position in range(MAX_DETAILS):
        request.details[position] = details[position]
    ask(core, Ask.REPORT.value)


@inlined
def report_on(tensor: Tensor, occurrence: Occurrence) -> None:
    report(tensor.core, occurrence, tensor.region, tensor.address)


@inlined
def complain(core: State, occurrence: Occurrence) -> None:
    """Report a problem that concerns no tensor."""
    report(core, occurrence, region_at(0), 0)


@routine
def halt(core: State) -> None:
    """End the launch, after a problem that the machine cannot run past."""
    ask(core, Ask.HALT.value)
