"""One launch: a host thread runs its blocks one at a time, each in a greenlet that it leaves at a barrier."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import greenlet

from ..checks.deadlock import describe_stall
from ..checks.report import Findings
from ..python.kernel import Kernel
from ..state.records import Launch
from .cores import Halted, Seat
from .global_memory import GlobalTensor
from .lifecycle import end_epoch, release_launch, release_region
from .workers import Worker

if TYPE_CHECKING:
    from .device import Device


class Crew:
    """The blocks of one host thread. Call `advance` and `dismiss` on that thread, which a greenlet cannot leave."""

    def __init__(self, scheduler: "Scheduler", blocks: range, findings: Findings) -> None:
        self.scheduler, self.findings = scheduler, findings
        self.seats: list[Seat] = []
        self.waiting: list[tuple[Seat, greenlet.greenlet]] = []
        self._unstarted = list(blocks)
        self._workers: list[Worker] = []

    def _shuffled(self, items: list[Any]) -> list[Any]:
        order = self.scheduler.device._random
        return order.sample(items, len(items)) if order else items

    def advance(self) -> None:
        """Run each block to its next barrier, or to its end."""
        __tracebackhide__ = True
        self._home = greenlet.getcurrent()
        if self._workers:
            released, self.waiting = sorted(self.waiting, key=lambda waiter: waiter[0].state.id), []
            for _, worker in self._shuffled(released):
                worker.switch()
            return
        work = partial(self._work, iter(self._shuffled(self._unstarted)))
        while not self._workers or self._workers[-1].is_busy:  # until one runs out of blocks instead of stopping
            self._workers.append(Worker.take())
            self._workers[-1].switch(work)

    def _work(self, blocks: Iterator[int]) -> None:
        __tracebackhide__ = True
        seat = None
        for block in blocks:
            if seat is None:
                seat = Seat(self)
                self.seats.append(seat)
            seat.run(block)

    def wait_at_barrier(self, seat: Seat) -> None:
        blocks, cores = self.scheduler.blocks, self.scheduler.device.chip.cores
        if blocks > cores:
            seat.hang(
                f"sync_all waits for {blocks} blocks, but the last {blocks - cores} wait for one of the "
                f"chip's {cores} cores to come free; launch at most {cores}",
            )
        self.waiting.append((seat, greenlet.getcurrent()))
        self._home.switch()

    def dismiss(self) -> None:
        """Unwind the blocks that have not ended."""
        for worker in self._workers:
            worker.dismiss()


class Scheduler:
    def __init__(
        self, device: "Device", kernel: Kernel, blocks: int, arguments: tuple[Any, ...], budget: int, crews: int
    ) -> None:
        self.device, self.kernel, self.blocks, self.arguments, self.budget = device, kernel, blocks, arguments, budget
        self.launch = Launch(
            cores=device.chip.cores,
            seed=device._random.getrandbits(62) + 1 if device._random else 0,
            surveying=device._surveying,
            flushes_cache=kernel.flushes_cache,
            totals=device._totals.ctypes.data,
            loads=device._loads.ctypes.data,
        )
        self._crews = [
            Crew(self, range(at * blocks // crews, (at + 1) * blocks // crews), Findings() if at else device._findings)
            for at in range(crews)
        ]
        self._compiled: Callable[..., None] | None = None
        tensors = dict.fromkeys(it for it in arguments if isinstance(it, GlobalTensor))
        self._regions = [tensor._region for tensor in tensors]
        self._largest = max((tensor._array.size for tensor in tensors), default=0)

    def entry(self, block: int, arguments: tuple[Any, ...]) -> Callable[..., None]:
        if block in self.device._python_cores:
            return self.kernel.function
        self._compiled = self._compiled or self.kernel._entry(arguments, self._largest)
        return self._compiled

    def _gather_findings(self) -> None:
        """In the order of blocks, as one host thread would have found them."""
        for crew in self._crews[1:]:
            self.device._findings.absorb(crew.findings)

    def _end_epoch(self) -> None:
        self._gather_findings()
        for region in self._regions:
            if region.log_length:
                end_epoch.call(self._crews[0].seats[0].state.address, region.address)
        self.launch.epoch += 1
        self.launch.context_length = 0

    def run(self) -> bool:
        """Returns whether every block ran to its end."""
        __tracebackhide__ = True
        try:
            while True:
                self.device._host_threads.run([crew.advance for crew in self._crews])
                self._end_epoch()
                waiting = [seat for crew in self._crews for seat, _ in crew.waiting]
                if not waiting:
                    return True
                if len(waiting) < self.blocks:
                    places = {seat.state.id: seat.location for seat in waiting}
                    waiting[0].hang(describe_stall("core", "sync_all", places, self.blocks))
        except Halted:
            self._end_epoch()
            return False
        finally:
            self._release()

    def _release(self) -> None:
        self.device._host_threads.run([crew.dismiss for crew in self._crews])
        self._gather_findings()
        for crew in self._crews:
            for seat in crew.seats:
                seat.leave()
        self._crews.clear()
        if self.device.check:
            for region in self._regions:
                release_region.call(region.address)
            release_launch.call(self.launch.address)
