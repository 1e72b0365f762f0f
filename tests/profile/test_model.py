"""The facts are exact, and the times are those that the model's rules give when worked by hand."""

import pickle
import tracemalloc

import numpy as np
import pytest

import ascendsim
from ascendsim.lang import FIX, MTE2, MTE3, M, Output, kernel, launch

from ..cube.test_findings import run_chain
from ..cube.test_matmul_softmax import A, B, example
from .kernels import TWO_CORES, Style, add, by_hand, run_add

MIB = 1 << 20
LAUNCH, CORE_RATE, MEMORY_RATE = 6.5, 108e3, 1450e3  # of the 910B, in microseconds and bytes


def test_the_facts():
    profile = run_add(size=96 * 100, tile=96, first_share=75).profile()
    assert (profile.bytes_read, profile.bytes_written) == (2 * 38400, 38400)
    assert {name: it[:3] for name, it in profile.pipes.items()} == {
        "V": (100, 0, 0),
        "MTE2": (200, 2 * 38400, 0),
        "MTE3": (100, 0, 38400),
    }
    (line,) = (it for it in profile.lines if it.pipe == "V")
    assert (line.instruction, line.repeats, line.lane_fill) == ("add", 200, 0.75) and "core.add" in line.location.source
    assert profile.lane_fill == 0.75
    assert profile.copies == (300, {256: 300}, 300, 150, 0)  # of four rows of 384 bytes, two cross a line of 512
    assert profile.memories["UB"] == (196608, 6 * 384 + 256, 6 * 384)
    assert profile.imbalance == pytest.approx(1.5, abs=0.01) and [it.blocks for it in profile.cores] == [1, 1]


@kernel(compiled=False)
def masked(core, mask):
    tile = core.buffer(640, np.float32)
    core.duplicate(tile, 0, mask, 10)


@pytest.mark.parametrize(("mask", "fill"), [(64, 1), (16, 0.25), ((0x5555555555555555, 0), 0.5)])
def test_lanes_under_a_mask(mask, fill):
    (line,) = launch(masked, 1, mask).profile().lines
    assert (line.repeats, line.lane_fill) == (10, fill)


def test_the_timeline_follows_the_waits():
    x = np.ones(4096, np.float32)
    profile = launch(by_hand, 1, x, Output(x.shape, x.dtype), False).profile()
    load, wait, work, _, store = profile.timeline.spans[:5]
    assert (load.pipe, load.start, load.end) == ("MTE2", 0, pytest.approx(16384 / CORE_RATE, abs=1e-5))
    assert (wait.pipe, wait.waits_for, wait.end) == ("V", "MTE2", pytest.approx(load.end + 0.210))
    assert (work.start, work.end - work.start) == (wait.end, pytest.approx((22 + 64) / 1850, abs=1e-4))
    assert (store.pipe, store.start) == ("MTE3", work.end)
    assert {(it.pipe, it.source) for it in profile.waits} >= {("V", "MTE2"), ("MTE3", "V")}


def test_one_buffer_adds_up_what_two_overlap():
    one, two = (run_add(size=1 << 21, buffers=buffers).profile() for buffers in (1, 2))
    loads = 256 * 2 * 16384 / CORE_RATE
    assert two.microseconds == pytest.approx(LAUNCH + loads, rel=0.02) and two.overlaps["V/MTE2"]
    assert one.microseconds == pytest.approx(LAUNCH + loads + 256 * (0.210 + 86 / 1850), rel=0.04)
    assert not one.overlaps["V/MTE2"] and one.bottleneck == two.bottleneck == "MTE2"
    assert float(f"{two.microseconds:.2g}") == two.microseconds


@kernel
def reread(core, x, passes, bypasses):
    share, tile = x.size // core.blocks, core.buffer(16384, x.dtype)
    x.bypass_l2(is_on=bypasses)
    for _ in range(passes):
        for start in range(core.id * share, (core.id + 1) * share, tile.size):
            core.data_copy(tile, x[start:], tile.size)


@pytest.mark.parametrize(
    ("mebibytes", "bypasses", "misses"),
    [(48, False, 1), (48, True, 3), (240, False, 3)],
    ids=["fits", "bypass", "spills"],
)
def test_the_l2(mebibytes, bypasses, misses):
    x = np.zeros(mebibytes * MIB // 4, np.float32)
    profile = launch(reread, 48, x, 3, bypasses, check=False).profile()
    expected = LAUNCH + x.nbytes * (misses / MEMORY_RATE + (3 - misses) / (48 * CORE_RATE))
    assert profile.microseconds == pytest.approx(expected, rel=0.05) and profile.is_memory_bound == (misses == 3)


@kernel
def in_turn(core, x):
    tile = core.buffer(16384, x.dtype)
    for turn in range(core.blocks):
        for start in range(0, x.size // 2 if turn == core.id else 0, tile.size):
            core.data_copy(tile, x[turn * x.size // 2 + start :], tile.size)
        core.sync_all()


def test_a_barrier_waits_for_the_slowest_core():
    x = np.zeros(2 * MIB, np.float32)
    profile = launch(in_turn, 2, x, chip=TWO_CORES, check=False).profile()
    assert profile.microseconds == pytest.approx(LAUNCH + x.nbytes / CORE_RATE, rel=0.03)


@pytest.mark.parametrize(
    ("style", "reason"),
    [
        ({"size": 1 << 14}, "under 20 µs"),
        ({"size": 1 << 16, "is_scalar": True}, "scalar loops"),
        ({"tile": 128, "skew": 3}, "unaligned"),
    ],
)
def test_where_the_model_is_blind_there_is_no_time(style, reason):
    profile = run_add(**style).profile()
    assert (
        profile.microseconds is None and reason in profile.reason and profile.reason in " ".join(str(profile).split())
    )


def test_cores_that_read_together_and_a_run_that_halts_get_no_time():
    @kernel(compiled=False)
    def together(core, x, hangs):
        core.data_copy(core.buffer(64, x.dtype), x, 64)
        if hangs:
            core.wait_flag(MTE2, MTE3)

    reasons = [launch(together, 8, np.ones(64, np.float32), hangs).profile().reason for hangs in (False, True)]
    assert "same addresses" in reasons[0] and "halted" in reasons[1]


def test_simt_gets_facts_but_no_time():
    var, updates = np.zeros((64, 4), np.float32), np.ones((16, 4), np.float32)
    run = ascendsim.simulate("scatter_update", var, np.arange(16, dtype=np.int32), updates)
    profile = run.profile()
    assert "simt" in run.plan.path and "SIMT" in profile.reason and profile.bottleneck is None
    assert profile.bytes_written == updates.nbytes and profile.pipes["V"].microseconds is None


def test_a_comparison_needs_a_gap_past_the_error():
    fast, conflicted, serial, tiny = (
        run_add(**it).profile() for it in ({}, {"gap": 128}, {"buffers": 1}, {"size": 8192})
    )
    assert serial.compare(fast).faster is fast is fast.compare(serial).faster and fast.compare(serial).ratio == 1.6
    assert fast.compare(conflicted).faster is None and "Too close" in str(fast.compare(conflicted))
    assert fast.compare(tiny).faster is None and "The second has no estimate" in fast.compare(tiny).message
    with pytest.raises(TypeError, match="other must be a Profile"):
        fast.compare(run_add())


def test_memory_does_not_grow_with_the_tiles():
    peaks = []
    for tile in (64, 64, 8):
        run = run_add(tile=tile)
        tracemalloc.start()
        timeline = run.profile().timeline
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert timeline.is_capped
    assert peaks[2] < 1.05 * peaks[1]


def test_a_profile_is_plain_data_that_no_seed_changes():
    x = np.ones(1 << 15, np.float32)
    runs = [launch(add, 2, x, x, Output(x.shape, x.dtype), Style(), schedule=it) for it in (None, 2)]
    assert repr(pickle.loads(pickle.dumps(runs[0].profile()))) == repr(runs[1].profile())
    assert runs[0].profile(core=1).timeline.core == 1
    with pytest.raises(ValueError, match="core is 2, but the run has 2 cores"):
        runs[0].profile(2)
    x += 1
    with pytest.raises(RuntimeError, match="has been changed"):
        runs[0].profile()


def test_a_high_level_call_gets_no_time():
    @kernel(compiled=False)
    def tanh(core):
        source, result = core.buffer(64, np.float32), core.buffer(64, np.float32)
        core.duplicate(source, 1, 64)
        core.tanh(result, source, 64)

    profile = launch(tanh, 1).profile()
    assert "the high-level API" in profile.reason and profile.bottleneck is None
    assert {it.instruction: it.microseconds is None for it in profile.lines} == {"duplicate": False, "tanh": True}


def test_a_cube_kernel_gets_facts_and_an_order_but_no_time():
    profile = run_chain((M, FIX), 3, 3).profile()  # unit flags, and no wait, put FIX after M
    assert "no rates for the pipes MTE1, M, FIX" in profile.reason and profile.pipes["M"].microseconds is None
    assert (profile.bytes_read, profile.bytes_written, profile.memories["L1"].written) == (1024, 1024, 1024)
    product, store = ([it for it in profile.timeline.spans if it.pipe == pipe][-1] for pipe in ("M", "FIX"))
    assert product.end <= store.start and "mmad" in profile.picture("timeline").svg


def test_a_mixed_kernel_has_a_timeline_for_each_kind_of_core():
    run = example()["simulate"](A, B, 1)
    cube, vector = ({it.pipe for it in run.profile(core).timeline.spans} for core in (0, 1))
    assert "M" in cube - vector and "V" in vector - cube
    assert run.profile().bytes_read == sum(it.bytes_read for it in run.loads)
