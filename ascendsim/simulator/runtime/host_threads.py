"""The threads of the machine that the simulator runs on, as opposed to a chip's SIMT threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from ...arrays import as_integer

MAX_HOST_THREADS = 256


class HostThreads:
    """The caller's thread and `count - 1` others, which start at their first job and end with this object."""

    def __init__(self, count: int) -> None:
        self.count = as_integer("host_threads", count)
        if not 1 <= self.count <= MAX_HOST_THREADS:
            raise ValueError(f"host_threads must be from 1 to {MAX_HOST_THREADS}, not {count}")
        self.interrupted = False
        self._others = [ThreadPoolExecutor(1, "ascendsim") for _ in range(self.count - 1)]

    def run(self, jobs: Sequence[Callable[[], object]]) -> None:
        """Run the jobs at once, each position always on the same thread. A long job must watch `interrupted`."""
        __tracebackhide__ = True
        if len(jobs) == 1:
            jobs[0]()
            return
        futures = [thread.submit(job) for thread, job in zip(self._others, jobs[1:], strict=False)]
        try:
            jobs[0]()
            for future in futures:
                future.result()
        except BaseException:
            self.interrupted = True
            wait(futures)
            raise
