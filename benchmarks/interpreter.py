"""Time FlagGems' `unique` with inverse under Triton's interpreter, beside our checked run: interpreter.py [size ...]"""

import sys

import numpy as np
from timing import best_times, print_header, print_row, restart_on_a_warm_heap

from ascendsim import Chip
from ascendsim.testing import Case
from ascendsim.testing.backends import FlagGemsInterpreter
from ascendsim.testing.parity import assert_parity

TARGET = 100


def measure(interpreter: FlagGemsInterpreter, count: int) -> None:
    x = np.random.default_rng(0).integers(count // 2 + 1, size=count).astype(np.float32)
    case = Case("unique", {"x": x, "return_inverse": True}, Chip.named("Ascend910B2"))
    comparison = assert_parity(case, interpreter)  # which also warms both up
    theirs, ours = best_times(lambda: interpreter.observe(case), case.simulate, rounds=3)
    ratio = f"{theirs / ours:.0f}× ({'**under** ' * (theirs / ours < TARGET)}{TARGET})"
    print_row(count, f"`{comparison.path}`", comparison.verdict.kind, f"{theirs:.2f} s", f"{ours * 1000:.1f} ms", ratio)


if __name__ == "__main__":
    restart_on_a_warm_heap()
    with FlagGemsInterpreter() as backend:
        print_header("float32 elements", "path", "verdict", "Triton's interpreter", "checked", "faster by (target)")
        for size in sys.argv[1:] or (2**16, 2**18):
            measure(backend, int(size))
