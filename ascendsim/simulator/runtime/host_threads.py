"""The threads of the machine that the simulator runs on, as opposed to a chip's SIMT threads.

They are built on the primitives that are written in C, since Ctrl-C can stop those of `threading` halfway.
"""

import _thread
import contextlib
import queue
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...arrays import as_integer

MAX_HOST_THREADS = 256
_SECONDS_TO_STOP = 0.5  # a thread that is compiling takes longer, and is left to end by itself

Job = Callable[[], None]


def checked_count(count: int) -> int:
    count = as_integer("host_threads", count)
    if not 1 <= count <= MAX_HOST_THREADS:
        raise ValueError(f"host_threads must be from 1 to {MAX_HOST_THREADS}, not {count}")
    return count


class _Mailbox(NamedTuple):
    jobs: "queue.SimpleQueue[Job | None]"
    outcomes: "queue.SimpleQueue[BaseException | None]"
    ended: "queue.SimpleQueue[None]"


class HostThreads:
    """The caller's thread and `count - 1` others, for one launch. A long job must watch `is_stopping`."""

    def __init__(self, count: int) -> None:
        self.is_stopping = False
        self._others = [
            _Mailbox(queue.SimpleQueue(), queue.SimpleQueue(), queue.SimpleQueue()) for _ in range(count - 1)
        ]
        self._started = 0

    def _serve(self, mailbox: _Mailbox) -> None:
        while job := mailbox.jobs.get():
            try:
                job()
                mailbox.outcomes.put(None)
            except BaseException as error:
                mailbox.outcomes.put(error)
        mailbox.ended.put(None)

    def run(self, jobs: Sequence[Job]) -> None:
        """Run the jobs at once, each position always on the same thread. Raises the first job's exception of all."""
        __tracebackhide__ = True
        for mailbox in self._others[self._started :]:
            self._started += 1
            _thread.start_new_thread(self._serve, (mailbox,))
        own, *others = jobs
        for mailbox, job in zip(self._others, others, strict=True):
            mailbox.jobs.put(job)
        own()
        for mailbox in self._others:
            if error := mailbox.outcomes.get():
                raise error

    def close(self, jobs: Sequence[Job], is_urgent: bool) -> None:
        """Stop what is running, give each thread a last job, and wait for them."""
        self.is_stopping = True
        own, *others = jobs
        for mailbox, job in zip(self._others, others, strict=True):
            mailbox.jobs.put(job)
            mailbox.jobs.put(None)
        own()
        with contextlib.suppress(queue.Empty):
            for mailbox in self._others[: self._started]:
                mailbox.ended.get(timeout=_SECONDS_TO_STOP if is_urgent else None)
