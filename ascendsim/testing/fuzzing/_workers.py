"""The caller's executor, or a pool of processes that is replaced when one of them dies."""

import signal
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any

import loky


def is_death(error: BaseException) -> bool:
    """Dask's KilledWorker is known by name, since Dask is optional."""
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"


class Workers:
    def __init__(self, executor: Executor | None, count: int | None) -> None:
        self.count = count or loky.cpu_count()
        self._is_ours = executor is None
        self._executor = executor or self._pool()

    def _pool(self) -> Executor:
        # loky takes a worker's growing store of compiled code for a leak. Its restart loses nothing.
        warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
        # Unlike the standard pool, loky's does not run the main script again, and can kill a worker that hangs.
        return loky.ProcessPoolExecutor(self.count, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            if not self._is_ours:
                raise
        self._executor = self._pool()
        return self._executor.submit(function, *arguments)

    def close(self) -> None:
        if self._is_ours:
            self._executor.shutdown(kill_workers=True)  # type: ignore[call-arg]
