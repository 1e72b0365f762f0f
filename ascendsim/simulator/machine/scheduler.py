"""One launch: blocks run one at a time, each in a greenlet that it leaves at a barrier."""

import random
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import greenlet

from ...chips import ASCEND_910B, simt_capacity, ub_capacity
from ...findings import Finding, Kind, Location
from ..checks.report import BARRIER, GROW_TRACE, HALT, REFUEL, REPORT
from ..state.handles import Core
from ..state.records import Launch
from ..state.sites import site_at
from .arenas import Arena
from .global_memory import GlobalTensor
from .kernel import Kernel
from .lifecycle import FUEL, begin_block, end_epoch, finish_block, release_launch, release_region, retire_block
from .stalls import describe_stall

if TYPE_CHECKING:
    from .device import Device

_PROGRAM_CAPACITY = 1 << 20  # Triton's compiler lays out the UB, so a program's blocks are not held to its size


class Halted(BaseException):
    """Unwinds a block that the machine cannot run any further. A kernel's `except Exception` lets it through."""


class _Seat:
    """An arena, set up for one launch. It runs block after block until one of them stops at a barrier."""

    def __init__(self, scheduler: "Scheduler") -> None:
        device, kernel = scheduler.device, scheduler.kernel
        capacity = ub_capacity(device.chip) if kernel.pipes else _PROGRAM_CAPACITY
        self.scheduler = scheduler
        self.arena = Arena.take(capacity)
        self.steps = 0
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
        core = Core(self.state, self)
        try:
            arguments = (core, *(it._bind(core) if isinstance(it, GlobalTensor) else it for it in scheduler.arguments))
            scheduler.entry(block, arguments)(*arguments)
            finish_block.call(address)
        finally:
            core._running = False
            retire_block.call(address)

    @property
    def location(self) -> Location | None:
        site = site_at(self.state.site)
        return site and site.location

    def halt(self, finding: Finding) -> None:
        self.scheduler.device._findings.add(finding)
        raise Halted

    def hang(self, message: str) -> None:
        self.halt(Finding(kind=Kind.HANG, message=message, core=self.state.id, location=self.location))

    def __call__(self, request: int) -> None:
        """Answer compiled code, which holds this object's address."""
        scheduler = self.scheduler
        if request == REPORT:
            scheduler.device._findings.take_report(self.state)
        elif request == BARRIER:
            scheduler.wait_at_barrier(self)
        elif request == REFUEL:
            self.steps, self.state.fuel = self.steps + FUEL, FUEL
            if self.steps > scheduler.budget:
                self.hang(
                    f"a loop is still running after the budget of {scheduler.budget} steps; "
                    "if it does end, launch with a larger `budget`",
                )
        elif request == HALT:
            raise Halted
        elif request == GROW_TRACE and scheduler.device._recorder:
            scheduler.device._recorder.grow()
        else:
            raise MemoryError("the checks ran out of memory for their log of accesses; try check=False")


class Scheduler:
    def __init__(self, device: "Device", kernel: Kernel, blocks: int, arguments: tuple[Any, ...], budget: int) -> None:
        self.device, self.kernel, self.blocks, self.arguments, self.budget = device, kernel, blocks, arguments, budget
        self.launch = Launch(
            cores=device.chip.cores,
            seed=device._random.getrandbits(62) + 1 if device._random else 0,
            surveying=device._surveying,
            flushes_cache=kernel.flushes_cache,
            totals=device._totals.ctypes.data,
            loads=device._loads.ctypes.data,
        )
        self._home = greenlet.getcurrent()
        self._seats: list[_Seat] = []
        self._waiting: list[tuple[_Seat, greenlet.greenlet]] = []
        self._compiled: Callable[..., None] | None = None
        tensors = dict.fromkeys(it for it in arguments if isinstance(it, GlobalTensor))
        self._regions = [tensor._region for tensor in tensors]
        self._largest = max((tensor._array.size for tensor in tensors), default=0)

    def entry(self, block: int, arguments: tuple[Any, ...]) -> Callable[..., None]:
        if block in self.device._python_cores:
            return self.kernel.function
        self._compiled = self._compiled or self.kernel._entry(arguments, self._largest)
        return self._compiled

    def wait_at_barrier(self, seat: _Seat) -> None:
        cores = self.device.chip.cores
        if self.blocks > cores:
            seat.hang(
                f"sync_all waits for {self.blocks} blocks, but the last {self.blocks - cores} wait for one of the "
                f"chip's {cores} cores to come free; launch at most {cores}",
            )
        self._waiting.append((seat, greenlet.getcurrent()))
        self._home.switch()

    def _work(self, blocks: Iterator[int]) -> None:
        __tracebackhide__ = True
        seat = None
        for block in blocks:
            if seat is None:
                seat = _Seat(self)
                self._seats.append(seat)
            seat.run(block)

    def _shuffled(self, items: list[Any]) -> list[Any]:
        order: random.Random | None = self.device._random
        return order.sample(items, len(items)) if order else items

    def _end_epoch(self) -> None:
        for region in self._regions:
            if region.log_length:
                end_epoch.call(self._seats[0].state.address, region.address)
        self.launch.epoch += 1
        self.launch.context_length = 0

    def _report_missed_barrier(self) -> None:
        places = {seat.state.id: seat.location for seat, _ in self._waiting}
        self._waiting[0][0].hang(describe_stall("core", "sync_all", places, self.blocks))

    def run(self) -> bool:
        """Returns whether every block ran to its end."""
        __tracebackhide__ = True
        released: list[tuple[_Seat, greenlet.greenlet]] = []
        try:
            pending = iter(self._shuffled(list(range(self.blocks))))
            while True:  # until a worker runs out of blocks instead of stopping at a barrier
                worker = greenlet.greenlet(self._work)
                worker.switch(pending)
                if worker.dead:
                    break
            self._end_epoch()
            while self._waiting:
                if len(self._waiting) < self.blocks:
                    self._report_missed_barrier()
                released, self._waiting = sorted(self._waiting, key=lambda waiter: waiter[0].state.id), []
                for _, worker in self._shuffled(released):
                    worker.switch()
                self._end_epoch()
        except Halted:
            self._end_epoch()
            return False
        finally:
            for _, worker in released + self._waiting:
                if not worker.dead:
                    worker.throw()
            self._release()
        return True

    def _release(self) -> None:
        for seat in self._seats:
            self.device._findings.take_repeats(seat.state)
            seat.arena.give_back()
            del seat.scheduler  # the cycle would keep the arrays alive until a collection
        if self.device.check:
            for region in self._regions:
                release_region.call(region.address)
            release_launch.call(self.launch.address)
