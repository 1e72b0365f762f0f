"""What a small job costs: a new process's first result, with an empty compile cache and a warm one, and a warm call."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from timing import best_times, print_header, print_row

import ascendsim

X = np.random.default_rng(0).standard_normal(100, np.float32)
INDEX = np.arange(100) // 3
JOBS = {
    "scatter_add_with_sorted": (X, X, INDEX),
    "scatter_update": (X, np.arange(100)[::-1], X),
    "masked_select": (X, X > 0),
    "unique": (INDEX,),
    "indirect_load": (X.reshape(10, 10), INDEX.reshape(10, 10) % 10, 1),
}


def simulate(operator: str) -> None:
    ascendsim.simulate(operator, *JOBS[operator], chip=ascendsim.Chip(8, 196608))


def measure(operator: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        command, environment = [sys.executable, __file__, operator], os.environ | {"NUMBA_CACHE_DIR": cache}
        process = partial(subprocess.run, command, env=environment, check=True)
        (cold,), (warm,) = best_times(process, rounds=1), best_times(process, rounds=3)
    (call,) = best_times(partial(simulate, operator), rounds=200)
    print_row(operator, f"{cold:.1f} s", f"{warm:.2f} s", f"{call * 1000:.2f} ms")


if __name__ == "__main__":
    if sys.argv[1:]:
        simulate(sys.argv[1])
    else:
        print_header("100 elements, 8 cores, checked", "empty cache (20 s)", "warm cache (2 s)", "warm call (1 ms)")
        for operator in JOBS:
            measure(operator)
