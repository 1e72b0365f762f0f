"""Time and memory at ten times the headline sizes, and offsets past 2**31. Needs Linux and 12 GiB of memory."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from timing import best_times, print_header, print_row
from workloads import headline

import ascendsim


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def measure(position: int, scale: int) -> list[tuple[float, float]]:
    """Unchecked and checked: seconds, and the peak memory above the inputs and outputs as a multiple of them."""
    job = headline(scale)[position].make(np.random.default_rng(0))
    given = sum(value.nbytes for value in job.arguments.values() if isinstance(value, torch.Tensor))
    results = []
    for check in (False, True):
        simulate = partial(ascendsim.simulate, job.operator, **job.arguments, check=check)
        (seconds,) = best_times(simulate, rounds=3)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = resident_bytes("VmRSS")
        returned = sum(output.nbytes for output in simulate().outputs)
        results.append((seconds, (resident_bytes("VmHWM") - before - returned) / (given + returned)))
    return results


def run_past_two_to_the_31() -> None:
    rows, width = 2**27 + 8, 16
    var, last = np.zeros((rows, width), np.float16), np.array([rows - 1] * 3)
    run = ascendsim.simulate("scatter_add_with_sorted", var, np.ones((3, width), np.float16), last)
    assert not run.findings and (run.outputs[0][-1] == 3).all() and not run.outputs[0][:16].any()
    print(f"\nscatter_add_with_sorted, key {run.plan.tiling_key}: right at element {(rows - 1) * width}")
    del run
    run = ascendsim.simulate("scatter_update", var, last[:1], np.ones((1, width), np.float16))
    assert not run.findings and (run.outputs[0][-1] == 1).all() and not run.outputs[0][:16].any()
    print(f"scatter_update, key {run.plan.tiling_key}: right at element {(rows - 1) * width}")


if __name__ == "__main__":
    print_header("ten times", "time, unchecked (12×)", "checked (12×)", "extra memory, unchecked (1×)", "checked (2×)")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        for position, workload in enumerate(headline()):
            small, large = (fresh.submit(measure, position, scale).result() for scale in (1, 10))
            growth = [f"{big[0] / base[0]:.1f}×" for base, big in zip(small, large, strict=True)]
            print_row(workload.name, *growth, *(f"{max(0, memory):.2f}×" for _, memory in large))
    run_past_two_to_the_31()
