"""What a small job costs: a new process's first result, with an empty compile cache and a warm one, and a warm call.

latency.py OLDER_CHECKOUT also gives the first result with an empty cache as a ratio to that checkout's.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_times, print_header, print_row

import ascendsim

HERE = Path(__file__).resolve().parent.parent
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


def in_a_new_process(operator: str, checkout: Path, cache: str) -> None:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(checkout)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    subprocess.run([sys.executable, __file__, operator], env=environment, check=True)


def with_an_empty_cache(operator: str, checkout: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        in_a_new_process(operator, checkout, cache)


def measure(operator: str, older: list[Path]) -> None:
    cold, *others = best_times(*(partial(with_an_empty_cache, operator, it) for it in (HERE, *older)), rounds=2)
    with tempfile.TemporaryDirectory() as cache:
        (warm,) = best_times(partial(in_a_new_process, operator, HERE, cache), rounds=3)
    (call,) = best_times(partial(simulate, operator), rounds=200)
    ratios = (f"{cold / it:.2f}× of {it:.1f} s" for it in others)
    print_row(operator, f"{cold:.1f} s", f"{warm:.2f} s", f"{call * 1000:.2f} ms", *ratios)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1] in JOBS:
        simulate(sys.argv[1])
    else:
        older = [Path(it).resolve(strict=True) for it in sys.argv[1:]]
        titles = ("100 elements, 8 cores, checked", "empty cache", "warm cache (2 s)", "warm call (1 ms)")
        print_header(*titles, *["empty cache, against the older (0.5×)"] * len(older))
        for operator in JOBS:
            measure(operator, older)
