"""A SIMT function called as Ascend C calls it: once for each thread, with barriers anywhere in its body.

Each thread is a greenlet, so this form runs as plain Python. The loops of `simt` compile.
"""

import sys
from collections.abc import Callable
from typing import Any

import greenlet

from ...findings import Finding, Kind, Location
from ..checks.deadlock import describe_deadlock
from ..isa.simt.threads import SIMT
from ..state.handles import Core


class Thread:
    """One of a SIMT function's `count` threads."""

    def __init__(self, core: Core, index: int, count: int) -> None:
        self.core, self.index, self.count = core, index, count
        self._caller = greenlet.getcurrent()

    def syncthreads(self) -> None:
        """Wait for every thread of this core."""
        frame = sys._getframe(1)
        self._caller.switch(Location(frame.f_code.co_filename, frame.f_lineno))


def vf_call(core: Core, function: Callable[..., None], threads: int, *arguments: Any) -> None:
    """Run `function(thread, *arguments)` in each of `threads` SIMT threads."""
    __tracebackhide__ = True
    runners: dict[int, greenlet.greenlet] = {}
    try:
        while True:
            waiting: dict[int, Location] = {}
            for index in SIMT.run(sys._getframe(1), core, (threads,), {}):
                if index in runners:
                    place = runners[index].switch()
                else:
                    runners[index] = greenlet.greenlet(function)
                    place = runners[index].switch(Thread(core, index, threads), *arguments)
                if not runners[index].dead:
                    waiting[index] = place
            if not waiting:
                return
            if len(waiting) < threads:
                waits = {index: f"waiting in syncthreads at {place}" for index, place in waiting.items()}
                message = describe_deadlock("thread", waits, set(range(threads)) - waiting.keys())
                core._runner.halt(
                    Finding(kind=Kind.HANG, message=message, core=core.id, location=waiting[min(waiting)])
                )
    finally:
        for runner in runners.values():
            if not runner.dead:
                runner.throw()


Core.vf_call = vf_call  # type: ignore[attr-defined]
