import os
import sys
import time
from collections.abc import Callable

import numpy as np

# Keep freed memory in the process. Otherwise page faults decide the times, and torch's vary fivefold.
WARM_HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


def restart_on_a_warm_heap() -> None:
    if not WARM_HEAP.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | WARM_HEAP)


def best_times(
    *calls: Callable[[], object], rounds: int = 21, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each call's least time in seconds, with the calls taking turns so that they meet the same noise."""
    times = np.empty((rounds, len(calls)))
    for turn, position in np.ndindex(times.shape):
        start = clock()
        calls[position]()
        times[turn, position] = clock() - start
    return times.min(axis=0).tolist()


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
