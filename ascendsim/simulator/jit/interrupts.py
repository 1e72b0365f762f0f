"""Compiling so that Ctrl-C works. In numba or LLVM it would come late, be swallowed, or leave them half changed."""

import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from ...garbage import collector_paused

Result = TypeVar("Result")


class _Abandoned(BaseException):
    """Unwinds a compilation that nobody waits for any more."""


class _Compilation(threading.Thread):
    def __init__(self, job: Callable[[], Any]) -> None:
        super().__init__(name="ascendsim compiler")
        self.job, self.is_abandoned = job, False
        self.outcome: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()

    def run(self) -> None:
        try:
            with global_compiler_lock, collector_paused():
                result = self.job()
            self.outcome.put((result, None))
        except BaseException as error:
            self.outcome.put((None, error))


class _BetweenPasses(event.Listener):
    def on_start(self, started: Any) -> None:
        if getattr(threading.current_thread(), "is_abandoned", False):
            raise _Abandoned

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:run_pass", _BetweenPasses())


def interruptibly(job: Callable[[], Result]) -> Result:
    """Run a job that compiles, under numba's lock. The main thread, which gets the signals, only waits for it."""
    if threading.current_thread() is not threading.main_thread() or global_compiler_lock.is_locked():
        with global_compiler_lock, collector_paused():
            return job()
    compilation = _Compilation(job)
    try:
        compilation.start()
        result, error = compilation.outcome.get()
    finally:
        compilation.is_abandoned = True
    if error:
        raise error
    return result
