"""The machine, as a launch needs it: global memory over the host's own bytes, and a native kernel."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ...results import Plan, Run
from ...simulator import language  # noqa: F401  (which declares the instructions and the operations)
from ...simulator.isa.loops import OPERATIONS
from ...simulator.isa.registry import COUNTED_NAMES
from ...simulator.runtime.device import Device
from ...simulator.runtime.global_memory import GlobalTensor
from ...simulator.runtime.launchable import Entry, Launchable
from ...simulator.state.dialects import Dialect
from ...simulator.state.loops import ACCUMULATING, TENSORS, loop_of
from ...simulator.state.regions import INOUT, INPUT
from ...simulator.state.sites import intern, site_at, site_text
from ...simulator.target.cores import TRITON_PROGRAM
from ...simulator.target.dtypes import code_of
from ...simulator.tracing.traffic_only import TrafficOnly
from ..native.linking import Counter, Link, Operation, Routine, Site
from . import rows

__all__ = ["Device", "GlobalTensor"]

MAX_PROGRAMS = TRITON_PROGRAM.most_blocks


class _Triton(Dialect):
    block = "program"
    core_race_repair = "give each element to one program, or use an atomic such as tl.atomic_add"
    budget_advice = "if it does end, give TritonMode a larger `budget`"

    def name(self, instruction: str) -> str:
        return "sync_block_all" if instruction == "sync_all" else instruction


class _Programs(Launchable):
    architecture, auto_sync, flushes_cache, pipes, dialect = None, True, True, False, _Triton()

    def __init__(self, name: str, run: Callable[[int, int], None]) -> None:
        self.name, self.function = name, lambda core, *tensors: run(core._state.address, core.id)

    def _entry(self, arguments: tuple[Any, ...], largest: int) -> Entry:
        """Not `function` itself, so that the machine binds the tensors once, and not for each program."""
        return functools.partial(self.function)


def link(wanted: Link) -> int:
    if isinstance(wanted, Site):
        return intern(site_text(wanted.instruction, *wanted.location, *wanted.stack))
    if isinstance(wanted, Counter):
        return COUNTED_NAMES.index(wanted.instruction)
    if isinstance(wanted, Operation):
        named_by_site = next(at for at, it in enumerate(OPERATIONS) if it.name is None)
        codes = code_of(wanted.result.numpy), code_of(wanted.source.numpy)
        return loop_of(named_by_site, *codes, ACCUMULATING if wanted.operands == 3 else TENSORS)
    if isinstance(wanted, Routine):
        routine = getattr(rows, wanted.name)
        routine._link(0)
        return routine._table[0]
    return code_of(wanted.numpy)


def is_traced(device: Device) -> bool:
    return device._context.recorder is not None


def borrow(
    device: Device, name: str, array: np.ndarray, is_written: bool, defined: np.ndarray | None, given: Any = None
) -> GlobalTensor:
    """`given` is an argument of the operator that the array is a copy of."""
    return device._allocate(
        name, array, INOUT if is_written else INPUT, array if given is None else given, clean=defined
    )


def region_address(tensor: GlobalTensor) -> int:
    return tensor._region.address


def element_size(tensor: GlobalTensor) -> int:
    return tensor._array.itemsize


def launch(
    device: Device,
    name: str,
    programs: int,
    run: Callable[[int, int], None],
    tensors: list[GlobalTensor],
    polls: Iterable[Site],
    budget: int | None,
) -> None:
    """Call `run(core, block)` for each program. A read at one of `polls` comes after the stores that it sees."""
    __tracebackhide__ = True
    device._context.polls.update(filter(None, (site_at(link(it)) for it in polls)))
    device.launch(_Programs(name, run), programs, *tensors, budget=budget)


def findings_so_far(device: Device) -> int:
    return len(device._context.ledger._entries)


def reword_findings(device: Device, first: int, remark: str) -> None:
    """Add `remark` to the findings from position `first` on, and drop their tiles, which Triton lacks."""
    for entry in list(device._context.ledger._entries.values())[first:]:
        entry.finding = replace(entry.finding, message=entry.finding.message + remark, tile=None)


def finished_run(device: Device, plan: Plan) -> Run:
    findings, notes = map(tuple, device._findings_and_notes())
    run = Run(
        outputs=(), plan=plan, findings=findings, notes=notes, counts=device._counts(), loads=device._core_loads()
    )
    run._keep_replay(TrafficOnly())
    return run
