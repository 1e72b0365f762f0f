"""SIMT kernels in C++: barriers, shared arrays, atomics, warps, and what goes wrong between threads."""

import numpy as np
import pytest

from ascendsim import ascendc, lang
from ascendsim.ascendc.qualifiers import rewrite_qualifiers

from ..ascendc.snippets import floats, mark, only, out

A5 = "Ascend950PR_9589"


def integers(count):
    return lang.Output(count, np.int32)


def lines(finding):
    return {mark(it) for it in (finding.location, finding.other) if it}


REVERSE = """
    __ubuf__ float tile[64];
    uint32_t me = threadIdx.x, start = blockIdx.x * blockDim.x;
    if (fault == 2 && me >= 60) return;
    tile[me + (fault == 3)] = x[start + me];  // store
    if (fault == 4 && me == 7) {
        asc_syncthreads();  // another
    } else if (fault != 1) {
        asc_syncthreads();  // barrier
    }
    y[start + me] = tile[63 - me];  // load
"""


def test_a_barrier_orders_a_shared_array(cpp, compiler):
    kernel = cpp("float* x, float* y, int fault", REVERSE, threads=64)

    def launch(fault, **settings):
        return lang.launch(kernel, 3, floats(192), out(192), fault, chip=A5, **settings)

    for run in (launch(0), launch(0, schedule=3), launch(0, check=False)):
        assert not run.findings
        assert np.array_equal(run.outputs[0], floats(192).reshape(3, 64)[:, ::-1].ravel())
    races = [it for it in launch(1).findings if it.kind == "race"]
    assert {(mark(it.location), mark(it.other), it.tensor) for it in races} == {
        ("load", "store", "tile"),
        ("store", "load", "tile"),
    }
    assert "asc_syncthreads()" in races[0].message
    hang = only(launch(2).findings, "hang")
    assert lines(hang) == {"barrier"}
    assert "60 of 64 threads wait at asc_syncthreads for ever: thread 60 has ended" in hang.message
    assert lines(only(launch(3).findings, "out_of_bounds_write")) == {"store"}
    assert lines(only(launch(4).findings, "hang")) == {"barrier", "another"}


HISTOGRAM = """
constexpr int SLICE = 16;
__simt_vf__ LAUNCH_BOUND(128) inline void Count(__ubuf__ int32_t* slice, __gm__ int32_t* keys, int low, int fault) {
    for (uint32_t i = Simt::GetThreadIdx(); i < 500; i += Simt::GetThreadNum()) {
        int key = keys[i];
        if (key < low || key >= low + SLICE) continue;
        if (fault == 1) {
            slice[key - low] += 1;  // plain
        } else {
            asc_atomic_add(slice + key - (fault == 2 ? 0 : low), 1);  // atomic
        }
    }
}
"""
SLICES = """
    TPipe pipe;
    TBuf<> buf;
    pipe.InitBuffer(buf, SLICE * sizeof(int32_t));
    LocalTensor<int32_t> slice = buf.Get<int32_t>();
    int low = GetBlockIdx() * SLICE;
    Duplicate(slice, 0, SLICE);
    asc_vf_call<Count>(dim3(fault == 4 ? 256 : 96), (__ubuf__ int32_t*)slice.GetPhyAddr(), keys, low, fault);
    if (fault != 3) Order<HardEvent::V_MTE3>();
    DataCopy(Global(y)[low], slice, SLICE);  // copy
"""


def test_threads_within_a_vector_kernel(cpp, any_compiler):
    kernel = cpp("__gm__ int32_t* keys, __gm__ int32_t* y, int fault", SLICES, HISTOGRAM)
    keys = np.random.default_rng(0).integers(0, 32, 500, np.int32)
    right, plain, outside, early, crowded = (lang.launch(kernel, 2, keys, integers(32), it, chip=A5) for it in range(5))
    assert not right.findings
    assert np.array_equal(right.outputs[0], np.bincount(keys))
    assert {(it.kind, *lines(it)) for it in plain.findings} == {("race", "plain")}
    assert lines(only(outside.findings, "out_of_bounds_write")) == {"atomic"}
    assert {"copy", "atomic"} in [lines(it) for it in early.findings if it.kind == "pipe_hazard"]
    assert (
        "runs 256 threads, but its __launch_bounds__ allows 128"
        in only(crowded.findings, "illegal_instruction").message
    )


def test_schedules_reorder_threads(cpp, any_compiler):
    kernel = cpp(
        "int32_t* next, int32_t* y", "y[asc_atomic_add(next, 1)] = threadIdx.x + 8 * threadIdx.y;", threads=(8, 5)
    )
    runs = [
        lang.launch(kernel, 1, lang.InOut(np.zeros(1, np.int32)), integers(40), chip=A5, schedule=it)
        for it in (None, 1, 1, 2)
    ]
    default, first, again, second = (it.outputs[-1].tolist() for it in runs)
    assert not any(it.findings for it in runs)
    assert default == sorted(first) == list(range(40))
    assert default != first == again != second


WARPS = """
    int me = threadIdx.x;
    int32_t* row = y + 9 * me;
    row[0] = asc_reduce_add(me);
    row[1] = asc_shfl(me, 3, 8);
    row[2] = asc_shfl_up(me, 2);
    row[3] = asc_shfl_down(me, 1, 8);
    row[4] = asc_shfl_xor(me, 5);
    row[5] = me % 3 == 0 ? asc_activemask() : 0;
    row[6] = asc_ballot(me % 2);
    int rounds = 0;
    for (int i = 0; i < me % 4; ++i) rounds += __popc(asc_ballot(1));
    row[7] = rounds;
    row[8] = asc_reduce_max(half(me)) + 100 * asc_all(me < 35) + 1000 * asc_any(me == 33);
"""


def test_warp_calls_meet_the_lanes_that_come_to_them(cpp, compiler):
    run = lang.launch(cpp("int32_t* y", WARPS, threads=40), 1, integers((40, 9)), chip=A5, schedule=7)
    assert not run.findings
    for me, row in enumerate(run.outputs[0].view(np.uint32).tolist()):
        warp = range(32) if me < 32 else range(32, 40)
        assert row == [
            sum(warp),
            me // 8 * 8 + 3,
            me - 2 if me % 32 >= 2 else me,
            me + (me % 8 != 7),
            me ^ 5,
            sum(1 << it % 32 for it in warp if it % 3 == 0) * (me % 3 == 0),
            sum(1 << it % 32 for it in warp if it % 2),
            sum(it % 4 > i for i in range(me % 4) for it in warp),
            131 if me < 32 else 1039,
        ]


LAST_BLOCK = """
    extern __ubuf__ int32_t isLast[];
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = blockIdx.x + 1;  // store
        if (fences) asc_threadfence();
        isLast[0] = asc_atomic_inc(done, gridDim.x) == gridDim.x - 1;
    }
    asc_syncthreads();
    if (isLast[0] && threadIdx.x < gridDim.x) asc_atomic_add(total, parts[threadIdx.x]);  // load
"""


def test_a_fence_and_an_atomic_order_blocks(cpp, any_compiler):
    kernel = cpp(
        "int32_t* parts, uint32_t* done, int32_t* total, bool fences", LAST_BLOCK, threads=32, dynamic_ub_bytes=4
    )

    def launch(fences):
        counters = (lang.InOut(np.zeros(1, it)) for it in (np.uint32, np.int32))
        return lang.launch(kernel, 5, lang.Workspace(5, np.int32), *counters, fences, chip=A5)

    run = launch(True)
    assert not run.findings
    assert run.outputs[-1] == 15
    assert lines(only(launch(False).findings, "race")) == {"store", "load"}


WAITS = """
    int waiter = acrossBlocks ? blockIdx.x : threadIdx.x;
    if (waiter == 1) {
        asc_atomic_exch(flag, value);
    } else {
        while (asc_atomic_add(flag, 0) == 0) {}
    }
"""


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_thread_may_spin_on_an_atomic(cpp, any_compiler, blocks):
    kernel = cpp("int32_t* flag, int value, bool acrossBlocks", WAITS, threads=2)
    ends, hangs = (
        lang.launch(kernel, blocks, lang.InOut(np.zeros(1, np.int32)), value, blocks > 1, chip=A5, budget=500_000)
        for value in (7, 0)
    )
    assert not ends.findings
    assert ends.outputs[0] == 7
    assert [it.kind for it in hangs.findings] == ["hang"]


def test_each_atomic_returns_what_it_replaced(cpp, any_compiler):
    calls = ["sub(p, 2)", "max(p, 20)", "min(p, 9)", "or(p, 6)", "and(p, 13)", "xor(p, 1)", "cas(p, 5, 1)"]
    calls += ["cas(p, 12, 3)", "inc(p, 3)", "dec(p, 8)", "exch(p, 4)"]
    body = "".join(f"y[{at}] = asc_atomic_{call};\n" for at, call in enumerate(calls))
    kernel = cpp("uint32_t* p, int32_t* y", body, threads=1)
    run = lang.launch(kernel, 1, lang.InOut(np.uint32([10])), integers(len(calls)), chip=A5)
    assert [it.tolist() for it in run.outputs] == [[4], [10, 8, 20, 9, 15, 13, 12, 12, 3, 0, 8]]


STRIDING = """
    __ubuf__ int32_t sums[4];
    int32_t total = 0;
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        int32_t value = x[at[i]];
        if (value % 3 == 0) total += Twice(x, i);
        y[fault && i == 777 ? 300 : i] = value;  // store
    }
    total = asc_reduce_add(total);
    if (laneid() == 0) sums[threadIdx.x / 32] = total;
    asc_syncthreads();
    if (threadIdx.x == 0) y[count] = sums[0] + sums[1] + sums[2] + sums[3];
"""
TWICE = "__simt_callee__ inline int32_t Twice(const int32_t* x, uint32_t i) { return 2 * x[i]; }"


def test_a_warp_takes_turns_in_large_tensors(cpp, compiler):
    kernel = cpp("int32_t* x, int32_t* at, int32_t* y, uint32_t count, bool fault", STRIDING, TWICE, threads=100)
    x, count = np.arange(1 << 19, dtype=np.int32), 1001
    at = np.random.default_rng(0).permutation(x)
    right, racy = (lang.launch(kernel, 1, x, at, lang.InOut(x), count, it, chip=A5) for it in (False, True))
    assert not right.findings
    assert right.outputs[0][: count + 1].tolist() == [*at[:count], 2 * x[:count][at[:count] % 3 == 0].sum()]
    race = only(racy.findings, "race")
    assert (lines(race), race.offset) == ({"store"}, 300)


def test_a_kernel_that_reads_its_thread_needs_threads(cpp, any_compiler):
    with pytest.raises(ascendc.BuildError, match="give `threads`"):
        lang.launch(cpp("int32_t* y", "y[threadIdx.x] = 1;"), 1, integers(4), chip=A5)


@pytest.mark.parametrize("threads", [0, 4096, (1, 2, 3, 4), (), 2.5, "8", True, (-2, -2)])
def test_threads_are_checked(cpp, threads):
    with pytest.raises(ValueError, match="threads must be"):
        cpp("", "", threads=threads)


def test_arrays_at_namespace_scope_belong_to_each_block(cpp, any_compiler):
    before = "__ubuf__ int32_t first[2][2], second[4];\nextern __ubuf__ char rest[];"
    body = """
        int me = threadIdx.x;
        auto* third = reinterpret_cast<__ubuf__ int32_t*>(rest);
        first[me / 2][me % 2] = me, second[me] = 10 * blockIdx.x, third[me] = 100;
        asc_syncthreads();
        y[4 * blockIdx.x + me] = first[1][1] + second[3 - me] + third[0];
    """
    run = lang.launch(cpp("int32_t* y", body, before, threads=4, dynamic_ub_bytes=16), 2, integers(8), chip=A5)
    assert not run.findings
    assert run.outputs[0].tolist() == [103] * 4 + [113] * 4


@pytest.mark.parametrize(
    "text",
    [
        "{ __ubuf__ float* p[2]; }",
        "{ __ubuf__ T& r = p[0]; }",
        "; typedef __ubuf__ float F;",
        "; void f(__ubuf__ T a[]);",
    ],
)
def test_only_declared_arrays_become_buffers(text):
    assert rewrite_qualifiers(text.encode()).decode() == text.replace("__ubuf__", " " * 8)


def test_rewriting_moves_no_line():
    text = b"{ static __ubuf__\n float a[2]\n[3]; }\n__launch_bounds__(\n(8)) void f(int x = {})\n{ }"
    rewritten = rewrite_qualifiers(text)
    assert rewritten.count(b"\n") == text.count(b"\n")
    assert b"shared<float[2] [3]>" in rewritten
    assert rewritten.endswith(b"{::ascendsim::simt::require_threads((8)); }")


def test_an_input_that_threads_load_often_keeps_its_values_and_its_bounds(cpp, compiler):
    body = """
        float total = 0;
        for (int i = 0; i < count; ++i) {
            if (i == spoiled) x[i] = -1;  // store
            total += x[i];  // load
        }
        y[threadIdx.x] = total;
    """
    kernel = cpp("float* x, float* y, int count, int spoiled", body, threads=4)

    def launch(value, count, spoiled):
        return lang.launch(kernel, 1, np.full(256, value, np.float32), out(4), count, spoiled, chip=A5)

    for value in (1, 2):
        run = launch(value, 256, -1)
        assert (run.findings, run.outputs[0].tolist()) == ((), [256 * value] * 4)
    assert lines(only(launch(1, 257, -1).findings, "out_of_bounds_read")) == {"load"}
    run = launch(1, 256, 100)
    assert ([lines(it) for it in run.findings], run.outputs[0].tolist()) == ([{"store"}], [256] * 4)
