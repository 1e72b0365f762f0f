"""What the mode remembers of each call. None of it refers to a tensor."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..findings import Finding, Kind, Location
from ..report.terminal import counted
from ..results import Plan, Run

_UNORDERED = (Kind.RACE, Kind.ORDER_DEPENDENT)


def is_order_dependent(run: "Run | SimulatedCall") -> bool:
    return any(it.kind in _UNORDERED for it in run.findings) or any(it.kind == Kind.ORDER_DEPENDENT for it in run.notes)


@dataclass(frozen=True, kw_only=True)
class SimulatedCall:
    """A call that ran on a simulated kernel.

    function: torch's own name for the operation, such as `index_add_`.
    caller: the nearest line outside torch. In a backward pass, that is the line that started it.
    stand_in: why torch_npu would not launch this kernel for this call, or None if it would.
    routed: whether one of the mode's `routes` chose the kernel, which is then taken to be the device's.
    """

    function: str
    caller: Location
    plan: Plan
    findings: tuple[Finding, ...]
    notes: tuple[Finding, ...]
    stand_in: str | None
    routed: bool = False

    @property
    def same_kernel(self) -> bool:
        """Whether torch_npu would launch this very kernel."""
        return self.stand_in is None

    @property
    def order_dependent(self) -> bool:
        """Whether another order of cores or threads may give other bits."""
        return is_order_dependent(self)

    @property
    def defects(self) -> tuple[str, ...]:
        """The catalogued defects that occurred."""
        return tuple(dict.fromkeys(it.defect for it in self.findings if it.defect))

    @property
    def discarded(self) -> bool:
        """Whether the kernel's result may be wrong, so that the caller was given torch's."""
        return any(it.kind not in _UNORDERED for it in self.findings)


@dataclass(frozen=True, kw_only=True)
class Fallback:
    """An indexing call, or a routed one, that could not be simulated, and ran in torch."""

    function: str
    caller: Location
    reason: str


def _remarks(run: SimulatedCall) -> Iterator[str]:
    yield f"{run.plan.operator}, path {run.plan.path}, on {run.plan.chip}"
    if run.routed:
        yield "routed to this operator"
    else:
        yield f"stand-in: {run.stand_in}" if run.stand_in else "torch_npu launches this kernel"
    if run.order_dependent:
        yield "order-dependent: another order of cores may give other bits"
    yield from (f"vendor defect: {name}" for name in run.defects)
    if kinds := sorted({it.kind for it in run.findings} - {Kind.VENDOR_DEFECT}):
        yield f"findings: {', '.join(kinds)}"
    if run.discarded:
        yield "the result may be wrong, so torch's was used"


def _tally(calls: Mapping[str, int]) -> str:
    return ", ".join(f"{counted(count, 'call')} of {name}" for name, count in calls.items())


def summarize(
    runs: Sequence[SimulatedCall],
    fallbacks: Sequence[Fallback],
    opaque: Mapping[str, int],
    unused_routes: Collection[str],
) -> str:
    """A headline, then each call. Those that are alike, as in a training loop, fold into a count."""
    lines = [
        f"{counted(len(runs), 'call')} simulated: {sum(it.order_dependent for it in runs)} order-dependent, "
        f"{sum(bool(it.defects) for it in runs)} with a known defect. {counted(len(fallbacks), 'fallback')}."
    ]
    if fallbacks:
        lines[0] += f" Not simulated, and so not checked: {_tally(Counter(it.function for it in fallbacks))}."
    if opaque:
        lines.append(f"Custom operators, whose own indexing the mode cannot see: {_tally(opaque)}.")
    if unused_routes:
        lines.append(f"Routes that no call took: {', '.join(unused_routes)}.")
    entries = Counter((it.function, it.caller, *_remarks(it)) for it in runs)
    entries.update((it.function, it.caller, f"ran in torch: {it.reason}") for it in fallbacks)
    for (function, caller, *remarks), count in entries.items():
        lines.append(f"{caller}: {function}" + (f", {count} times" if count > 1 else ""))
        lines += (f"  {remark}" for remark in remarks)
    return "\n".join(lines)
