"""Planning and running an operator: its arguments in, and a Run with its defects named out."""

import contextlib
import importlib
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from ..arrays import as_flag, like_inputs, require_values, unpacked
from ..chips import Chip, resolve_chip
from ..defects import Defect
from ..findings import Finding, KernelError, KernelWarning, Kind
from ..garbage import collector_paused
from ..results import Plan, Run
from .tracing.replay import Replay, as_outputs

_FATAL = {
    Kind.OUT_OF_BOUNDS_READ,
    Kind.OUT_OF_BOUNDS_WRITE,
    Kind.UB_OVERFLOW,
    Kind.MISALIGNED,
    Kind.HANG,
    Kind.ILLEGAL_INSTRUCTION,
}

# A watcher hears every thread of the process, while `unwatched` silences only its own.
_watchers: list[Callable[[Run], None]] = []
_is_watched = ContextVar("is_watched", default=True)


@contextlib.contextmanager
def watching(watcher: Callable[[Run], None]) -> Iterator[None]:
    """Within it, `watcher` is called with each run that a user asked for, as soon as the run is complete."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


@contextlib.contextmanager
def unwatched() -> Iterator[None]:
    """For runs that are made to answer a question, such as `judge`'s, whose findings belong to that answer."""
    token = _is_watched.set(False)
    try:
        yield
    finally:
        _is_watched.reset(token)


def announce(run: Run) -> None:
    """Tell the watchers of a run. `execute` does, so only code that builds a Run itself has to."""
    if _is_watched.get():
        for watcher in tuple(_watchers):
            watcher(run)


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """The simulator's part of an operator.

    bind(*args, **kwargs) -> the arguments by name, as NumPy arrays and options.
    tiling(chip, **arguments) -> Plan, from shapes and dtypes alone. With `defects`, it also takes `repaired`.
    launch(device, plan, **arguments) -> an output, or a tuple of them.
    cut(plan) -> the `Cut` that the plan's picture shows.
    """

    name: str
    bind: Callable[..., dict[str, Any]]
    tiling: Callable[..., Plan]
    launch: Callable[..., Any]
    architecture: int | None = None
    defects: tuple[Defect, ...] = ()
    cut: Callable[[Plan], Any] | None = None


def make_plan(simulation: Simulation, arguments: Mapping[str, Any], chip: Chip | str | None, repaired: bool) -> Plan:
    chip, repaired = resolve_chip(chip, simulation.architecture, simulation.name), as_flag("repaired", repaired)
    plan = simulation.tiling(chip, **arguments, **({"repaired": repaired} if simulation.defects else {}))
    if not isinstance(plan, Plan):
        raise TypeError(f"the tiling of {simulation.name} must return a Plan, not {plan!r}")
    return replace(plan, operator=simulation.name, chip=chip, repaired=repaired)


def _name_defects(
    catalogue: tuple[Defect, ...], plan: Plan, findings: list[Finding], notes: list[Finding]
) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """Describe each defect that was flagged or planned, and put its name on its symptoms."""
    flags = {finding.message: finding for finding in findings if finding.kind == Kind.VENDOR_DEFECT}
    findings = [finding for finding in findings if finding.kind != Kind.VENDOR_DEFECT]
    findings.sort(key=lambda finding: finding.kind != Kind.INVALID_INPUT)  # the cause before its symptoms
    unknown = flags.keys() - {defect.name for defect in catalogue}
    if unknown:
        raise ValueError(f"{plan.operator} flagged the defect {unknown.pop()!r}, which is not among its defects")

    # One that has occurred has the first claim on a symptom, and a harmless one claims only notes.
    present = [defect for defect in catalogue if defect.name in flags or defect.name in plan.defects]
    for defect in sorted(present, key=lambda defect: defect.name not in flags):
        claimed = findings if defect.repair else notes
        symptoms = [at for at, it in enumerate(claimed) if it.defect is None and it.kind in defect.symptoms]
        for at in symptoms:
            claimed[at] = replace(claimed[at], defect=defect.name)
        occurred = defect.repair is not None and (defect.name in flags or bool(symptoms))
        message = defect.effect
        if defect.repair:
            message += " repaired=True mends it." if occurred else " These shapes trigger it, but these values hide it."
        flag = flags.get(defect.name) or Finding(kind=Kind.VENDOR_DEFECT, message="")
        (findings if occurred else notes).append(replace(flag, message=message, defect=defect.name))
    return tuple(findings), tuple(notes)


def execute(
    simulation: Simulation,
    positional: tuple[Any, ...],
    keywords: Mapping[str, Any],
    *,
    chip: Chip | str | None = None,
    check: bool = True,
    schedule: int | None = None,
    repaired: bool = False,
    python_cores: Collection[int] = (),
    host_threads: int = 1,
    surveying: bool = False,
) -> Run:
    with collector_paused():  # numba is imported by the first run, not with the package
        from .runtime.device import Device
        from .runtime.second_looks import settled

    __tracebackhide__ = True
    inputs = (*positional, *keywords.values())
    require_values(inputs)
    arguments = simulation.bind(*positional, **keywords)
    plan = make_plan(simulation, arguments, chip, repaired)
    settings: dict[str, Any] = {"schedule": schedule, "python_cores": python_cores, "host_threads": host_threads}

    def run_host(variation: Any) -> tuple[Device, tuple[Any, ...]]:
        __tracebackhide__ = True
        assert plan.chip
        device = Device(plan.chip, check=as_flag("check", check), surveying=surveying, _variation=variation, **settings)
        return device, as_outputs(simulation.launch(device, plan, **arguments))

    device, outputs = settled(run_host)
    findings, notes = _name_defects(simulation.defects, plan, *device._findings_and_notes())
    run = Run(
        outputs=like_inputs(outputs, inputs),
        plan=plan,
        findings=findings,
        notes=notes,
        counts=device._counts(),
        loads=device._core_loads(),
    )
    has_polls = bool(device._context.polls)
    run._keep_replay(Replay(simulation.launch, plan, arguments, inputs, outputs, schedule, python_cores, has_polls))
    announce(run)
    return run


def outputs_or_raise(simulation: Simulation, arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> Any:
    """The body of each `simulator.<operator>` function."""
    __tracebackhide__ = True
    unknown = settings.keys() - {"chip", "check", "schedule", "repaired", "python_cores", "host_threads"}
    if unknown:
        raise TypeError(f"{simulation.name}() got an unexpected keyword argument {unknown.pop()!r}")
    run = execute(simulation, (), arguments, **settings)
    if any(finding.kind in _FATAL for finding in run.findings):
        raise KernelError("\n".join([f"{simulation.name} failed:", *map(str, run.findings)]), run.findings)
    for finding in run.findings:
        warnings.warn(f"{simulation.name}: {finding}", KernelWarning, stacklevel=3)
    return unpacked(run.outputs)


def lazy_launch(module: str) -> Callable[..., Any]:
    """The `launch` of a module that imports numba, which `plan` should not have to."""
    return lambda *positional, **keywords: importlib.import_module(module).launch(*positional, **keywords)
