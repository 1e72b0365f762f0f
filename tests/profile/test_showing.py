"""A profile in the terminal, in a page and in Perfetto; and from the command line, of operators and of programs."""

import itertools
import json
import shutil
import subprocess

import numpy as np
import pytest

from ascendsim import ascendc
from ascendsim.lang import Output, launch

from ..cli.conftest import cli  # noqa: F401
from .kernels import run_add

needs_compiler = pytest.mark.skipif(
    not any(map(shutil.which, ("clang++", "g++"))), reason="no C++ compiler is installed"
)

KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void move(__gm__ float* x, __gm__ float* y) {
    GlobalTensor<float> in, out, absent;
    in.SetGlobalBuffer(x), out.SetGlobalBuffer(y), absent.SetGlobalBuffer((__gm__ float*)64);
    absent.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    if (FAST) in.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    LocalTensor<float> tile(TPosition::VECCALC, 0, TILE);
    for (int start = 0; start < 1 << 20; start += TILE) {
        DataCopy(tile, in[start], TILE);
        PipeBarrier<PIPE_ALL>();  // wide
        PipeBarrier<PIPE_V>();  // needless
        DataCopy(out[start], tile, TILE);
        SetFlag<HardEvent::MTE3_MTE2>(0);
        WaitFlag<HardEvent::MTE3_MTE2>(0);
    }
}
""".replace("TILE", "(FAST ? 32768 : 256)")
HOST = """
#include <cstdio>
#include <cstdlib>
#include <vector>
#include "acl/acl.h"
int main(int count, char** words) {
    std::vector<float> host(1 << 20, 3.0f);
    float *x, *y;
    aclrtMalloc((void**)&x, 4 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&y, 4 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, 4 << 20, host.data(), 4 << 20, ACL_MEMCPY_HOST_TO_DEVICE);
    for (int launch = 0; launch < count; ++launch) move<<<1, nullptr, nullptr>>>(x, y);
    aclrtMemcpy(host.data(), 4 << 20, y, 4 << 20, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("last %g\\n", host.back());
    std::exit(0);
}
"""


def test_the_terminal_the_notebook_and_the_page_say_that_it_is_an_estimate(tmp_path):
    run = run_add(buffers=1)
    profile = run.profile()
    run.save_report(tmp_path / "run.html")
    profile.save_report(tmp_path / "profile.html")
    pages = [(tmp_path / name).read_text(encoding="utf-8") for name in ("run.html", "profile.html")]
    for text in (str(profile), profile._repr_html_(), *pages):
        assert "Estimated time: about 43 µs" in text and "x_in.alloc()" in text and "double" in text
    assert all("Estimated timeline of core 0" in it for it in (*pages, profile._repr_html_()))
    assert run.picture("timeline").svg == profile.picture("timeline").svg
    assert "alloc waits for V" in run.picture("timeline", core=1).svg
    assert "The second is faster" in profile.compare(run_add().profile())._repr_html_()


def test_the_trace_has_a_track_for_each_pipe_whose_slices_never_overlap(tmp_path):
    profile = run_add(tile=64).profile()
    profile.save_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())
    tracks = {it["tid"]: it["args"]["name"] for it in trace["traceEvents"] if it["name"] == "thread_name"}
    assert list(tracks.values()) == ["MTE2", "V", "MTE3"]
    assert trace["otherData"]["is_capped"] and trace["otherData"]["format_version"] == 1
    slices = [it for it in trace["traceEvents"] if it["ph"] == "X"]
    assert len(slices) == len(profile.timeline.spans)
    for track in tracks:
        pairs = itertools.pairwise(it for it in slices if it["tid"] == track)
        assert all(first["ts"] + first["dur"] <= second["ts"] + 1e-9 for first, second in pairs)


def test_the_command_on_an_operator(cli):  # noqa: F811
    np.save("x.npy", np.ones(5000, np.float32))
    np.save("mask.npy", np.arange(5000) % 2 == 0)
    line = "profile masked_select x.npy mask.npy"
    shown = cli(f"{line} --trace t.json --report r.html --against masked_select")
    assert shown.status == 0 and "Profile of masked_select" in shown.out and "The first has no estimate" in shown.out
    assert max(map(len, shown.out.splitlines())) <= 80
    (profile,) = cli(f"{line} --json").json["profiles"]
    assert profile["microseconds"] is None and profile["bytes_read"] >= 25000 and profile["imbalance"] >= 1
    assert "must end in .json" in cli(f"{line} --trace t.txt").refusal
    assert "core is 99" in cli(f"{line} --core 99").refusal
    assert "build it with `ascendsim cc" in cli("profile ./add.asc").refusal
    assert "No such file" in cli("profile ./absent").refusal


@needs_compiler
def test_a_cpp_kernel_is_advised_in_its_own_words(tmp_path):
    (tmp_path / "move.cpp").write_text(KERNEL)
    x = np.ones(1 << 20, np.float32)
    kernels = [ascendc.kernel(tmp_path / "move.cpp", "move", defines={"FAST": it}) for it in (0, 1)]
    runs = [launch(it, 1, x, Output(x.shape, x.dtype)) for it in kernels]
    slow, fast = ({it.kind: it for it in run.profile().advice} for run in runs)
    assert not runs[0].findings and not runs[1].findings
    assert slow["needless_wait"].location.source.endswith("// needless")
    assert slow["wide_wait"].location.source.endswith("// wide") and "HardEvent::MTE2_MTE3" in slow["wide_wait"].message
    assert "SetL2CacheHint" in slow["l2_bypass"].message
    assert slow.keys() - fast.keys() == {"l2_bypass", "small_copies"}


@needs_compiler
def test_a_whole_program(cli, tmp_path, monkeypatch):  # noqa: F811
    (tmp_path / "move.asc").write_text(KERNEL + HOST)
    assert cli("cc move.asc -DFAST=0 -o slow").status == cli("cc move.asc -DFAST=1 -o fast").status == 0
    document = cli("profile ./slow --against ./fast --json --report both.html -- --again").json
    (profile,), (comparison,) = document["profiles"], document["comparisons"]
    assert (profile["launches"], profile["bytes_read"], profile["cores"][0]["bytes_read"]) == (2, 8 << 20, 8 << 20)
    assert comparison["faster"] == "second" and "The second is faster" in (tmp_path / "both.html").read_text()
    monkeypatch.setenv("ASCENDSIM_PROFILE", "1")
    done = subprocess.run(["./fast"], capture_output=True, text=True, check=True)
    assert done.stdout == "last 3\n" and "Profile of move" in done.stderr


def test_a_triton_launch_gets_its_traffic_only():
    torch = pytest.importorskip("torch")
    from ascendsim.triton import TritonMode

    with TritonMode() as mode:
        import triton
        import triton.language as tl

        @triton.jit
        def copy(x, y):
            lanes = tl.program_id(0) * 64 + tl.arange(0, 64)
            tl.store(y + lanes, tl.load(x + lanes, lanes < 100, other=0))

        copy[(2,)](torch.ones(100), torch.empty(128))
    profile = mode.runs[0].profile()
    assert (profile.bytes_read, profile.bytes_written, profile.microseconds, profile.advice) == (400, 512, None, ())
    assert "only its memory traffic" in " ".join(str(profile).split())


@needs_compiler
def test_a_cube_kernel_on_every_cube_core_leaves_none_idle(tmp_path):
    (tmp_path / "load.cpp").write_text("""
#include "kernel_operator.h"
using namespace AscendC;
__global__ __cube__ void load(__gm__ half* x) {
    GlobalTensor<half> in;
    in.SetGlobalBuffer(x);
    LocalTensor<half> tile(TPosition::A1, 0, 1 << 18);
    DataCopy(tile, in[GetBlockIdx() << 18], 1 << 18);
}""")
    load, x = ascendc.kernel(tmp_path / "load.cpp", "load"), np.zeros(24 << 18, np.float16)
    few, every = (
        [it.message for it in launch(load, n, x).profile().advice if it.kind == "idle_cores"] for n in (4, 24)
    )
    assert "4 of the chip's 24 cores" in few[0] and every == []
