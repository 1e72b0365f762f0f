"""Time the simulator beside torch's CPU operators, one thread each: run.py [part of a workload's name ...]"""

import sys
import time
from functools import partial

import numpy as np
import torch
from timing import best_times, print_header, print_row, restart_on_a_warm_heap
from workloads import PATHS, Workload, headline

import ascendsim


def ratio(value: float, target: float) -> str:
    return f"{value:.2f}× ({'**over** ' * (value > target)}{target})"


def measure(workload: Workload) -> None:
    job = workload.make(np.random.default_rng(0))
    simulate = partial(ascendsim.simulate, job.operator, **job.arguments)
    peer, unchecked, checked = best_times(job.peer, partial(simulate, check=False), simulate, clock=time.process_time)
    print_row(
        workload.name,
        f"`{ascendsim.plan(job.operator, **job.arguments).path}`",
        f"{peer * 1000:.1f} ms",
        ratio(unchecked / peer, workload.unchecked_target),
        ratio(checked / peer, workload.checked_target),
    )


if __name__ == "__main__":
    restart_on_a_warm_heap()
    torch.set_num_threads(1)
    for table in (headline(), PATHS):
        print_header("work", "path", "torch", "unchecked (target)", "checked (target)")
        for workload in table:
            if any(part in workload.name for part in sys.argv[1:] or [""]):
                measure(workload)
