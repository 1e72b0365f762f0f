"""Time four Triton kernels, checked, beside the real Triton's interpreter: triton_kernels.py [kernel ...]

The interpreter runs in a child, which runs this file again. Both sides get one thread, and are timed by its CPU time.
"""

import contextlib
import json
import math
import os
import subprocess
import sys
import tempfile
import time

import torch
from timing import print_header, print_row, restart_on_a_warm_heap

from ascendsim.npu.calls.unique import flaggems_source
from ascendsim.testing.backends._flaggems import _kernel
from ascendsim.triton import TritonMode

IS_INTERPRETER = os.environ.get("TRITON_INTERPRET") == "1"
MEAN_TARGET, LEAST_TARGET, CORES = 200, 50, 48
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
def matmul_kernel(a_ptr, b_ptr, out_ptr, size, BLOCK: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, size, DEPTH):
        terms = start + tl.arange(0, DEPTH)
        a = tl.load(a_ptr + rows * size + terms[None, :], mask=(rows < size) & (terms[None, :] < size), other=0.0)
        b = tl.load(b_ptr + terms[:, None] * size + columns, mask=(terms[:, None] < size) & (columns < size), other=0.0)
        total = tl.dot(a, b, total)
    tl.store(out_ptr + rows * size + columns, total, mask=(rows < size) & (columns < size))


def softmax():
    """1823 x 781 float32"""
    x = torch.randn(1823, 781)

    def call():
        out = torch.empty_like(x)
        softmax_kernel[(CORES,)](x, out, *x.shape, 1024)
        return out

    return call, x.softmax(1)


def rope():
    """512 x 40 x 128 float16, in place"""
    x, angles = torch.randn(512, 40, 128).half(), torch.randn(512, 1, 64)
    cos, sin, (low, high) = angles.cos(), angles.sin(), x.chunk(2, -1)

    def call():
        out = x.clone()
        rope_kernel[(CORES,)](out, cos, sin, 512, 40, 64, 64)
        return out

    return call, torch.cat([low * cos - high * sin, high * cos + low * sin], -1).half()


def matmul():
    """512 x 512 x 512 float16"""
    a, b = torch.randint(-4, 5, (2, 512, 512)).half()

    def call():
        out = torch.empty_like(a)
        matmul_kernel[(4, 4)](a, b, out, 512, 128, 64)
        return out

    return call, (a.float() @ b.float()).half()


def unique():
    """FlagGems', of 200,000 int32, with inverse and counts"""
    x = torch.randint(100_000, (200_000,), dtype=torch.int32)
    if IS_INTERPRETER:
        function = _kernel(flaggems_source())
    else:
        from flag_gems import _unique2 as function
    return lambda: function(x, True, True, True), torch.unique(x, True, True, True)


def measure(workload, rounds):
    """The first call's time, and the least of the later ones."""
    torch.manual_seed(0)
    (call, expected), times = workload(), []
    for _ in range(rounds):
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    torch.testing.assert_close(result, expected)
    return times[0], min(times[1:])


def main(workloads):
    command, environment = [sys.executable, "-W", "ignore", *sys.argv], os.environ | {"TRITON_INTERPRET": "1"}
    theirs = json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)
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


if __name__ == "__main__":
    restart_on_a_warm_heap()
    torch.set_num_threads(1)
    chosen = [it for it in (softmax, rope, matmul, unique) if it.__name__ in sys.argv[1:] or not sys.argv[1:]]
    if IS_INTERPRETER:
        print(json.dumps([measure(it, rounds=3)[1] for it in chosen]))
    else:
        main(chosen)
