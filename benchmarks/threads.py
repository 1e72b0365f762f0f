"""What a second host thread gains on unchecked runs, on the paths that can use one."""

from functools import partial

import numpy as np
from timing import best_times, print_header, print_row, restart_on_a_warm_heap
from workloads import headline

import ascendsim

SHARED = ("masked_select", "indirect_load", "scatter-add, 32768 × 768, det", "scatter-add, 4M × 1, det")

if __name__ == "__main__":
    restart_on_a_warm_heap()
    print_header("work", "one host thread", "two", "gain")
    for workload in headline():
        if workload.name.startswith(SHARED):
            job = workload.make(np.random.default_rng(0))
            simulate = partial(ascendsim.simulate, job.operator, **job.arguments, check=False)
            one, two = best_times(simulate, partial(simulate, host_threads=2), rounds=200)
            print_row(workload.name, f"{one * 1000:.1f} ms", f"{two * 1000:.1f} ms", f"{one / two:.2f}×")
