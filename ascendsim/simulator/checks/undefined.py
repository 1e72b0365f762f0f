"""Undefined values are reported only at an output, an address or a branch."""

from typing import cast

from ...findings import Kind
from ..jit.routine import routine
from ..state.cores import State
from ..state.launches import Launch
from ..state.origins import OUTSIDE, OVERFLOWED, OVERREAD, SPOILED, UNSET, Origin, Origins
from ..state.regions import Region
from ..state.sites import label_name, site_at
from .problems import Description, Event, complain, problem, report

OVERFLOW_CAUSE = "overflow"


def overrun_cause(tensor: str | None) -> object:
    return "overrun", tensor


def unwritten_cause(tensor: str | None) -> object:
    return "unwritten", tensor


def origin_of(event: Event, mark: int) -> Origin:
    return Origins.from_address(Launch.from_address(cast(int, event.state.launch)).origins).entries[mark]  # type: ignore[arg-type]


def _explained(event: Event, mark: int, head: str) -> Description:
    origin = origin_of(event, mark)
    site = site_at(origin.site)
    if site and origin.reason == UNSET:
        return Description(f"{head} a register that {site.instruction} at {site.location} read before it was set")
    if not site or not origin.label:
        return Description(f"{head} memory that was never written")
    name, maker = label_name(origin.label), f"{site.instruction} at {site.location}"
    if origin.reason in (OUTSIDE, OVERREAD):
        return Description(f"{head} outside {name}, where {maker} read it", follows=overrun_cause(name))
    if origin.reason == OVERFLOWED:
        return Description(f"{head} the part of {name} that does not fit the UB", follows=OVERFLOW_CAUSE)
    if origin.reason == SPOILED:
        return Description(f"{head} {name}, in which {maker} leaves its own intermediate results")
    lanes = f"{name}[{origin.first}{f':{origin.end}' * (origin.end > origin.first + 1)}]"
    reader = "" if site == event.site else f": {lanes}, which {maker} read"
    cause = unwritten_cause(name)
    return Description(f"{head} memory in {name} that was never written{reader}", causes=cause, follows=cause)


_STORED = problem(
    Kind.UNINITIALIZED,
    lambda event, mark: _explained(
        event, mark, f"{event.instruction} puts an undefined value in {event.element}; it comes from"
    ),
)
_USED = problem(
    Kind.UNINITIALIZED,
    lambda event, mark: _explained(
        event, mark, f"{event.instruction} depends on {event.element}, which is undefined; it comes from"
    ),
)
_SCALAR_USED = problem(
    Kind.UNINITIALIZED, lambda event, mark: _explained(event, mark, f"{event.instruction} uses a value from")
)


def _describe_overread(event: Event, mark: int) -> Description:
    origin = origin_of(event, mark)
    name = label_name(origin.label)
    message = (
        f"{event.instruction} reads {name}[{origin.first}:{origin.end}], which runs outside that buffer, "
        f"and {event.other_instruction} depends on the lanes from outside it; mask them, or make the buffer larger"
    )
    return Description(message, causes=overrun_cause(name))


_OVERREAD = problem(Kind.OUT_OF_BOUNDS_READ, _describe_overread)


@routine
def _other_party(core: State, mark: int) -> int:
    """The line that first read the value or, if that is this one, the line that made its buffer.

    A register's load from outside its buffer has been harmless until now, and is reported here.
    """
    origin = core.launch.origins.entries[mark]
    if origin.reason == OVERREAD and origin.site != core.site:
        user, core.site = core.site, origin.site
        complain(core, _OVERREAD(mark, other=user))
        core.site = user
    return origin.label if origin.site == core.site else origin.site


@routine
def report_stored(core: State, region: Region, address: int, mark: int) -> None:
    report(core, _STORED(mark, other=_other_party(core, mark)), region, address)


@routine
def report_used(core: State, region: Region, address: int, mark: int) -> None:
    report(core, _USED(mark, other=_other_party(core, mark)), region, address)


@routine
def report_scalar_used(core: State, mark: int) -> None:
    complain(core, _SCALAR_USED(mark, other=_other_party(core, mark)))
