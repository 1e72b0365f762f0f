"""The greenlets that blocks run in. Idle ones are kept, since a new one costs more than a small block does."""

import sys
import threading

import greenlet

_MOST_IDLE = 128  # for each host thread, which a greenlet cannot leave


class _Idle(threading.local):
    def __init__(self) -> None:
        self.workers: list[Worker] = []


_IDLE = _Idle()


class Worker(greenlet.greenlet):
    is_busy = False

    def run(self) -> None:
        __tracebackhide__ = True
        while True:
            self.is_busy = False
            job = self.parent.switch()  # type: ignore[union-attr]
            self.is_busy = True
            job()
            del job  # which holds the run's arrays

    @staticmethod
    def take() -> "Worker":
        """Start it with `switch(job)`. It switches back when the job is done."""
        if _IDLE.workers and not sys.gettrace():  # a debugger follows only greenlets that start under it
            worker = _IDLE.workers.pop()
            worker.parent = greenlet.getcurrent()
        else:
            worker = Worker()
            worker.switch()
        return worker

    def dismiss(self) -> None:
        """Unwind a job that has not ended."""
        if not self.is_busy and len(_IDLE.workers) < _MOST_IDLE:
            _IDLE.workers.append(self)
        elif not self.dead:
            self.throw()
