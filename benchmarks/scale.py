"""Time and memory at ten times the headline sizes, and offsets past 2**31. Needs Linux and 12 GiB of memory."""

import multiprocessing
import os
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from timing import WARM_HEAP, best_times, print_header, print_row
from workloads import Job, headline

import ascendsim
from ascendsim.simulator.runtime.device import Device


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def extra_memory(job: Job, check: bool) -> float:
    """The peak above the arguments and the kernels' own global memory, as a multiple of the arguments and outputs."""
    given = [value.numpy() for value in job.arguments.values() if isinstance(value, torch.Tensor)]
    allocate, sizes = Device._allocate, []

    def count(device: Device, name: str, array: np.ndarray, *more: object, **options: object) -> object:
        sizes.append(0 if any(np.may_share_memory(array, it) for it in given) else array.nbytes)
        return allocate(device, name, array, *more, **options)

    with mock.patch.object(Device, "_allocate", count):
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = resident_bytes("VmRSS")
        outputs = ascendsim.simulate(job.operator, **job.arguments, check=check).outputs
        peak = resident_bytes("VmHWM") - before
    return max(0, peak - sum(sizes)) / sum(array.nbytes for array in (*given, *outputs))


def memories(position: int) -> list[float]:
    small, large = (headline(scale)[position].make(np.random.default_rng(0)) for scale in (1, 10))
    extra_memory(small, True)  # loads the compiled code
    return [extra_memory(large, check) for check in (False, True)]


def times(position: int, scale: int) -> list[float]:
    """Unchecked and checked."""
    job = headline(scale)[position].make(np.random.default_rng(0))
    simulate = partial(ascendsim.simulate, job.operator, **job.arguments)
    return best_times(partial(simulate, check=False), simulate, rounds=7)


def in_a_new_process(function: Callable[..., list[float]], *arguments: int) -> list[float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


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
    print_header("work", "unchecked (12×)", "checked (12×)", "memory, unchecked (1×)", "checked (2×)")
    for position, workload in enumerate(headline()):
        with mock.patch.dict(os.environ, WARM_HEAP):
            small, large = (in_a_new_process(times, position, scale) for scale in (1, 10))
        growth = [f"{big / base:.1f}×" for base, big in zip(small, large, strict=True)]
        print_row(workload.name, *growth, *(f"{it:.2f}×" for it in in_a_new_process(memories, position)))
    run_past_two_to_the_31()
