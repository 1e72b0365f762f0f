"""Time Triton kernels, checked: triton_kernels.py [--scale] [kernel ...]

Four run beside the real Triton's interpreter, in a child that runs this file again. Both sides get one thread, and are
timed by its CPU time. With --scale, each kernel runs at two sizes instead, for how its time and memory grow.
"""

import contextlib
import ctypes
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from scale import resident_bytes
from timing import WARM_HEAP, best_times, print_header, print_row, restart_on_a_warm_heap

from ascendsim.npu.calls.unique import flaggems_source
from ascendsim.testing.backends._flaggems import _kernel
from ascendsim.triton import TritonMode

IS_INTERPRETER = os.environ.get("TRITON_INTERPRET") == "1"
MEAN_TARGET, LEAST_TARGET, CORES = 200, 50, 48
MEMORY_SWITCH = "MEASURE_MEMORY"
GROWTH, MOST_TIME, MOST_MEMORY = 10, 12, 2
MODE = contextlib.nullcontext() if IS_INTERPRETER else TritonMode()

with MODE:
    import triton
    import triton.language as tl


@triton.jit
def softmax_kernel(x_ptr, out_ptr, rows, columns, BLOCK: tl.constexpr):
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        lanes = tl.arange(0, BLOCK)
        x = tl.load(x_ptr + row * columns + lanes, mask=lanes < columns, other=-float("inf"))
        powers = tl.exp(x - tl.max(x, 0))
        tl.store(out_ptr + row * columns + lanes, powers / tl.sum(powers, 0), mask=lanes < columns)


@triton.jit
def rope_kernel(x_ptr, cos_ptr, sin_ptr, tokens, heads, HEADS: tl.constexpr, HALF: tl.constexpr):
    for token in range(tl.program_id(0), tokens, tl.num_programs(0)):
        lanes, head = tl.arange(0, HALF)[None, :], tl.arange(0, HEADS)[:, None]
        cos, sin = tl.load(cos_ptr + token * HALF + lanes), tl.load(sin_ptr + token * HALF + lanes)
        first = x_ptr + (token * heads + head) * 2 * HALF + lanes
        low = tl.load(first, mask=head < heads, other=0).to(tl.float32)
        high = tl.load(first + HALF, mask=head < heads, other=0).to(tl.float32)
        tl.store(first, low * cos - high * sin, mask=head < heads)
        tl.store(first + HALF, high * cos + low * sin, mask=head < heads)


@triton.jit
def matmul_kernel(a_ptr, b_ptr, out_ptr, height, size, BLOCK: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, size, DEPTH):
        terms = start + tl.arange(0, DEPTH)
        a = tl.load(a_ptr + rows * size + terms[None, :], mask=(rows < height) & (terms[None, :] < size), other=0.0)
        b = tl.load(b_ptr + terms[:, None] * size + columns, mask=(terms[:, None] < size) & (columns < size), other=0.0)
        total = tl.dot(a, b, total)
    tl.store(out_ptr + rows * size + columns, total, mask=(rows < height) & (columns < size))


@triton.jit
def move_kernel(x_ptr, sources_ptr, targets_ptr, out_ptr, ADDS: tl.constexpr, BLOCK: tl.constexpr):
    lanes = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + (lanes if sources_ptr is None else tl.load(sources_ptr + lanes)))
    targets = out_ptr + (lanes if targets_ptr is None else tl.load(targets_ptr + lanes))
    if ADDS:
        tl.atomic_add(targets, x)
    else:
        tl.store(targets, x)


@triton.jit
def transpose_kernel(x_ptr, out_ptr, height, width, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    tl.store(out_ptr + columns * height + rows, tl.load(x_ptr + rows * width + columns))


def softmax(scale=1):
    """1823 x 781 float32"""
    x = torch.randn(1823 * scale, 781)

    def call():
        out = torch.empty_like(x)
        softmax_kernel[(CORES,)](x, out, *x.shape, 1024)
        return out

    return call, x.softmax(1), [x]


def rope(scale=1):
    """512 x 40 x 128 float16, in place"""
    x, angles = torch.randn(512 * scale, 40, 128).half(), torch.randn(512 * scale, 1, 64)
    cos, sin, (low, high) = angles.cos(), angles.sin(), x.chunk(2, -1)

    def call():
        out = x.clone()
        rope_kernel[(CORES,)](out, cos, sin, len(x), 40, 64, 64)
        return out

    return call, torch.cat([low * cos - high * sin, high * cos + low * sin], -1).half(), [cos, sin]


def matmul(scale=1):
    """512 x 512 x 512 float16"""
    a, b = (torch.randint(-4, 5, (height, 512)).half() for height in (512 * scale, 512))

    def call():
        out = torch.empty_like(a)
        matmul_kernel[(4 * scale, 4)](a, b, out, *a.shape, 128, 64)
        return out

    return call, (a.float() @ b.float()).half(), [a, b]


def unique(scale=1):
    """FlagGems', of 200,000 int32, with inverse and counts"""
    x = torch.randint(100_000 * scale, (200_000 * scale,), dtype=torch.int32)
    if IS_INTERPRETER:
        function = _kernel(flaggems_source())
    else:
        from flag_gems import _unique2 as function
    return lambda: function(x, True, True, True), torch.unique(x, True, True, True), [x]


def moving(x, expected, sources=None, targets=None, adds=False, block=1024):
    def call():
        out = torch.zeros_like(expected) if adds else torch.empty_like(expected)
        move_kernel[(len(x) // block,)](x, sources, targets, out, adds, block)
        return out

    return call, expected, [it for it in (x, sources, targets) if it is not None]


def small_programs(scale):
    """6,000 programs of 64 float32"""
    x = torch.randn(6000 * 64 * scale)
    return moving(x, x, block=64)


def gather(scale):
    """262,144 float32, at random"""
    x, order = torch.randn(2**18 * scale), torch.randperm(2**18 * scale, dtype=torch.int32)
    return moving(x, x[order], sources=order)


def scatter(scale):
    """262,144 float32, at random"""
    x, order = torch.randn(2**18 * scale), torch.randperm(2**18 * scale, dtype=torch.int32)
    return moving(x, x[order.argsort()], targets=order)


def histogram(scale):
    """262,144 atomic adds into 4,096 int32"""
    bins = torch.randint(4096, (2**18 * scale,), dtype=torch.int32)
    return moving(torch.ones_like(bins), bins.bincount().int(), targets=bins, adds=True)


def transpose(scale):
    """576 x 576 float32"""
    x = torch.randn(576 * scale, 576)

    def call():
        out = torch.empty(576, len(x))
        transpose_kernel[(9 * scale, 9)](x, out, *x.shape, 64)
        return out

    return call, x.T, [x]


def many_launches(scale):
    """40 launches, each of one row of 8,192 float32"""
    x = torch.randn(40 * scale, 8192)

    def call():
        out = torch.empty_like(x)
        for source, target in zip(x, out, strict=True):
            move_kernel[(8,)](source, None, None, target, False, 1024)
        return out

    return call, x, [x]


def measure(workload, rounds):
    """The first call's time, and the least of the later ones."""
    torch.manual_seed(0)
    (call, expected, _), times = workload(), []
    for _ in range(rounds):
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    torch.testing.assert_close(result, expected)
    return times[0], min(times[1:])


def in_a_child(environment):
    """What this file prints, as JSON, when it runs again in that environment."""
    command = [sys.executable, "-W", "ignore", *sys.argv]
    return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def main(workloads):
    theirs = in_a_child(os.environ | {"TRITON_INTERPRET": "1"})
    print_header("kernel", "input", "Triton's interpreter", "checked", "faster by", "compiling")
    ratios = []
    with MODE, tempfile.TemporaryDirectory() as empty_cache:
        softmax_kernel[(1,)](torch.ones(2), torch.empty(2), 1, 2, 2)  # which loads the machine
        os.environ["ASCENDSIM_CACHE_DIR"] = empty_cache
        for workload, interpreted in zip(workloads, theirs, strict=True):
            first, ours = measure(workload, rounds=21)
            ratios.append(interpreted / ours)
            times = (
                f"{interpreted * 1000:.0f} ms",
                f"{ours * 1000:.1f} ms",
                f"{ratios[-1]:.0f}×",
                f"{first - ours:.2f} s",
            )
            print_row(workload.__name__, workload.__doc__, *times)
    assert not MODE.findings, MODE.findings
    mean = math.prod(ratios) ** (1 / len(ratios))
    print(f"\nGeometric mean {mean:.0f}× (target {MEAN_TARGET}), least {min(ratios):.0f}× (target {LEAST_TARGET}).")


def peak_bytes(call, check):
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages, unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    with TritonMode(check=check):
        call()
    return resident_bytes("VmHWM") - before


def memory_of_checks(workload):
    """What the checks add to the peak of the larger size, as a multiple of its inputs and outputs."""
    (small, *_), (large, expected, inputs) = workload(1), workload(GROWTH)
    for check in (False, True):
        peak_bytes(small, check)  # which compiles the kernel
    arrays = [*inputs, *(expected if isinstance(expected, tuple) else [expected])]
    return max(0, peak_bytes(large, True) - peak_bytes(large, False)) / sum(it.nbytes for it in arrays)


def main_at_scale(workloads):
    """A child measures the memory, since on a warm heap an array that grows is copied."""
    environment = {name: value for name, value in os.environ.items() if name not in WARM_HEAP}
    memories = in_a_child(environment | {MEMORY_SWITCH: "1"})
    print_header("kernel", "input", "checked", f"{GROWTH} times that ({MOST_TIME}×)", f"memory ({MOST_MEMORY}×)")
    with MODE:
        for workload, memory in zip(workloads, memories, strict=True):
            torch.manual_seed(0)
            (small, *_), (large, expected, _) = workload(1), workload(GROWTH)
            torch.testing.assert_close(large(), expected)
            base, grown = best_times(small, large, rounds=7, clock=time.process_time)
            cells = f"{base * 1000:.1f} ms", f"{grown / base:.1f}×", f"{memory:.2f}×"
            print_row(workload.__name__, workload.__doc__, *cells)
    assert not MODE.findings, MODE.findings


if __name__ == "__main__":
    if MEMORY_SWITCH not in os.environ:
        restart_on_a_warm_heap()
    torch.set_num_threads(1)
    at_scale, names = "--scale" in sys.argv, set(sys.argv[1:]) - {"--scale"}
    known = [softmax, rope, matmul, unique]
    known += [small_programs, gather, scatter, histogram, transpose, many_launches] * at_scale
    chosen = [it for it in known if it.__name__ in names or not names]
    if IS_INTERPRETER:
        print(json.dumps([measure(it, rounds=3)[1] for it in chosen]))
    elif MEMORY_SWITCH in os.environ:
        with MODE:
            print(json.dumps(list(map(memory_of_checks, chosen))))
    else:
        (main_at_scale if at_scale else main)(chosen)
