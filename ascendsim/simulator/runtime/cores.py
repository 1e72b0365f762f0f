"""A core's place in a launch: its arena, and the Python side of its compiled code."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...chips import ASCEND_910B, simt_capacity, ub_capacity
from ...findings import Finding, Kind, Location
from ..checks.budget import FUEL
from ..checks.report import BARRIER, GROW_TRACE, HALT, REFUEL, REPORT
from ..state.handles import Core
from ..state.sites import site_at
from .arenas import Arena
from .global_memory import GlobalTensor
from .lifecycle import begin_block, finish_block, retire_block

if TYPE_CHECKING:
    from .scheduler import Crew

_PROGRAM_CAPACITY = 1 << 20  # Triton's compiler lays out the UB, so a program's blocks are not held to its size


class Halted(BaseException):
    """Unwinds a block that the machine cannot run any further. A kernel's `except Exception` lets it through."""


class Seat:
    """An arena, set up for one launch. It runs block after block until one of them stops at a barrier."""

    def __init__(self, crew: "Crew") -> None:
        scheduler = crew.scheduler
        device, kernel = scheduler.device, scheduler.kernel
        capacity = ub_capacity(device.chip) if kernel.pipes else _PROGRAM_CAPACITY
        self.crew, self.scheduler = crew, scheduler
        self.arena = Arena.take(capacity)
        self.steps = 0
        self._compiled_call: Callable[[], None] | None = None
        state = self.state = self.arena.state
        state.launch, state.host = scheduler.launch.address, id(self)  # type: ignore[assignment]
        state.architecture = kernel.architecture or device.chip.architecture or ASCEND_910B
        state.checking, state.auto_sync, state.has_pipes = device._checking, kernel.auto_sync, kernel.pipes
        state.capacity, state.simt_capacity = capacity, simt_capacity(device.chip)

    def run(self, block: int) -> None:
        __tracebackhide__ = True
        scheduler, address = self.scheduler, self.state.address
        begin_block.call(address, block, scheduler.blocks)
        if scheduler.device._recorder:
            scheduler.device._recorder.begin_block(self.state, scheduler.kernel)
        self.steps = 0
        try:
            if self._compiled_call and block not in scheduler.device._python_cores:
                self._compiled_call()
            else:
                self._bind_and_call(block)
            finish_block.call(address)
        finally:
            retire_block.call(address)

    def _bind_and_call(self, block: int) -> None:
        __tracebackhide__ = True
        scheduler, core = self.scheduler, Core(self.state, self)
        arguments = (core, *(it._bind(core) if isinstance(it, GlobalTensor) else it for it in scheduler.arguments))
        entry = scheduler.entry(block, arguments)
        if entry is not scheduler.kernel.function:  # compiled code keeps no handle, so later blocks can have these
            self._compiled_call = partial(entry, *arguments)
        try:
            entry(*arguments)
        finally:
            core._running = False

    def leave(self) -> None:
        self.scheduler.device._findings.take_repeats(self.state)
        self.arena.give_back()
        del self.crew, self.scheduler, self._compiled_call  # the cycles would keep the arrays alive until a collection

    @property
    def location(self) -> Location | None:
        site = site_at(self.state.site)
        return site and site.location

    def halt(self, finding: Finding) -> None:
        self.crew.findings.add(finding)
        raise Halted

    def hang(self, message: str) -> None:
        self.halt(Finding(kind=Kind.HANG, message=message, core=self.state.id, location=self.location))

    def __call__(self, request: int) -> None:
        """Answer compiled code, which holds this object's address."""
        scheduler = self.scheduler
        if request == REPORT:
            self.crew.findings.take_report(self.state)
        elif request == BARRIER:
            self.crew.wait_at_barrier(self)
        elif request == HALT or scheduler.device._host_threads.interrupted:
            raise Halted
        elif request == REFUEL:
            self.steps, self.state.fuel = self.steps + FUEL - self.state.fuel, FUEL
            if self.steps > scheduler.budget:
                self.hang(
                    f"a loop is still running after the budget of {scheduler.budget} steps; "
                    "if it does end, launch with a larger `budget`",
                )
        elif request == GROW_TRACE and scheduler.device._recorder:
            scheduler.device._recorder.grow()
        else:
            raise MemoryError("the checks ran out of memory for their log of accesses; try check=False")
