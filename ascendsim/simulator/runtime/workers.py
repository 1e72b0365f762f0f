"""The greenlets that blocks run in. Idle ones are kept, since a new one costs more than a small block does."""

import sys
import threading
from collections.abc import Callable

import greenlet

_MOST_IDLE = 128  # for each host thread, which a greenlet cannot leave


class _Idle(threading.local):
    def __init__(self) -> None:
        self.workers: list[Worker] = []


_IDLE = _Idle()


class Worker(greenlet.greenlet):
    """It is either dead, or stopped in a job, or waiting for one: Ctrl-C can end it, but cannot leave it in between."""

    job: Callable[[], None] | None = None

    def run(self) -> None:
        __tracebackhide__ = True
        while self.job:
            self.job()
            self.job = None  # which holds the run's arrays
            self.parent.switch()  # type: ignore[union-attr]

    @staticmethod
    def take(job: Callable[[], None]) -> "Worker":
        """Start it with `switch()`. It switches back when the job is done."""
        # A debugger follows only greenlets that start under it.
        worker = _IDLE.workers.pop() if _IDLE.workers and not sys.gettrace() else Worker()
        worker.parent, worker.job = greenlet.getcurrent(), job
        return worker

    def dismiss(self) -> None:
        """Unwind a job that has not ended."""
        if self.dead:
            return
        if self.job is None and len(_IDLE.workers) < _MOST_IDLE:
            _IDLE.workers.append(self)
        else:
            self.throw()
