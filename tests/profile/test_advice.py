"""Each kind of advice is given to a slow kernel, at its line, and not to its fast twin."""

import numpy as np
import pytest

from ascendsim import AdviceKind, Chip
from ascendsim.lang import ALL, ASCEND_910B, MTE2, MTE3, BinaryRepeatParams, Output, V, kernel, launch

from .kernels import TWO_CORES, by_hand, run_add

FOUR_CORES = {"chip": Chip(4, 196352, architecture=ASCEND_910B), "blocks": 4}
TWINS = [
    ("scalar_loop", {"is_scalar": True, "size": 1 << 14}, {"size": 1 << 14}, "get_value"),
    ("idle_cores", {"blocks": 1}, {}, "data_copy"),
    ("idle_cores", {"first_share": 120}, {"first_share": 64}, "data_copy"),
    ("shared_addresses", {"shares_y": 1, **FOUR_CORES}, {"shares_y": 2, **FOUR_CORES}, "y[other"),
    ("small_copies", {"tile": 128}, {}, "data_copy"),
    ("unaligned_copies", {"skew": 3}, {"skew": 128}, "style.skew"),
    ("needless_wait", {"barrier": V}, {}, "pipe_barrier"),
    ("needless_wait", {"barrier": ALL}, {}, "pipe_barrier"),
    ("no_overlap", {"buffers": 1}, {}, "x_in.alloc()"),
    ("no_overlap", {"barrier": ALL}, {}, "pipe_barrier"),
    ("l2_bypass", {"bypasses": False}, {}, "data_copy_pad"),
    ("bank_conflict", {"gap": 128}, {"gap": 192}, "core.add("),
]


def advice_of(run, kind):
    return [it for it in run.profile().advice if it.kind == kind]


@pytest.mark.parametrize(("kind", "slow", "fast", "source"), TWINS)
def test_a_slow_kernel_gets_the_advice_and_its_twin_none(kind, slow, fast, source):
    (advice,) = advice_of(run_add(**slow), kind)
    assert source in advice.location.source
    assert run_add(**fast).profile().advice == ()


def test_a_barrier_of_every_pipe_where_one_flag_would_do():
    x = np.ones(4096, np.float32)
    slow, fast = (launch(by_hand, 1, x, Output(x.shape, x.dtype), is_wide).profile() for is_wide in (True, False))
    (advice,) = slow.advice
    assert advice.kind == "wide_wait" and advice.message.endswith("use set_flag(MTE2, V), wait_flag(MTE2, V)")
    assert "pipe_barrier(ALL)" in advice.location.source
    assert fast.advice == ()  # although it ends in a barrier that orders nothing


def test_every_kind_has_its_twins():
    assert {kind for kind, *_ in TWINS} | {"wide_wait"} == set(AdviceKind)


def test_data_that_is_read_again_is_not_to_bypass_the_l2():
    (advice,) = advice_of(run_add(size=1 << 20, bypasses=False, shares_y=2), "l2_bypass")
    assert advice.message.startswith("x is read only once")


@kernel(compiled=False)
def strided(core, x, y, stride):
    wide, tile = core.buffer(64 * 18 * 8, x.dtype), core.buffer(64 * 16, x.dtype)
    core.data_copy(tile, x, tile.size)
    core.set_flag(MTE2, V)
    core.wait_flag(MTE2, V)
    core.add(wide, tile, tile, 64, 16, BinaryRepeatParams(dst_blk_stride=stride, dst_rep_stride=1))
    core.set_flag(V, MTE3)
    core.wait_flag(V, MTE3)
    core.data_copy(y, wide, y.size)


def test_a_block_stride_that_keeps_to_one_bank_group():
    x = np.ones(1024, np.float32)
    slow, fast = (launch(strided, 1, x, Output(8, x.dtype), stride, chip=TWO_CORES) for stride in (16, 17))
    assert advice_of(slow, "bank_conflict") and not advice_of(fast, "bank_conflict")
    assert slow.profile().pipes["V"].microseconds == pytest.approx((22 + 16 * 8) / 1850, rel=0.05)
