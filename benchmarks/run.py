"""Time the simulator beside torch's CPU operators, one thread each: run.py [part of a workload's name ...]"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from workloads import WORKLOADS

import ascendsim

ROUNDS = 9
# Keep freed memory in the process. Otherwise page faults decide the times, and torch's vary fivefold.
WARM_HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


def best_times(calls: list[Callable[[], object]]) -> list[float]:
    """Each call's least time, with the calls taking turns so that they meet the same noise."""
    times = np.empty((ROUNDS, len(calls)))
    for turn, position in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[position]()
        times[turn, position] = time.perf_counter() - start
    return times.min(axis=0).tolist()


def main(filters: list[str]) -> None:
    torch.set_num_threads(1)
    print("| work | torch | unchecked | target | checked | target |\n| --- | --- | --- | --- | --- | --- |")
    for workload in WORKLOADS:
        if filters and not any(part in workload.name for part in filters):
            continue
        arguments, peer = workload.make(np.random.default_rng(0))
        simulate = partial(ascendsim.simulate, workload.operator, **arguments)
        base, *ours = best_times([peer, partial(simulate, check=False), simulate])
        cells = [
            f"{seconds / base:.2f}× | {target}×{' missed' * (seconds / base > target)}"
            for seconds, target in zip(ours, (workload.unchecked_target, workload.checked_target), strict=True)
        ]
        print(f"| {workload.name} | {base * 1000:.1f} ms | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if not WARM_HEAP.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | WARM_HEAP)
    main(sys.argv[1:])
