"""Copies that pad, loop and change the layout."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.lang import OUT_TO_UB, UB_TO_OUT, CopyParams, LoopModeParams, int16
from tests.machine.test_copies import SOURCE, blocks, load, store
from tests.machine.vectors import A950, assert_same, blank


def test_the_pad_value_can_be_set_beforehand():
    buffer, _ = load("data_copy_pad", 3, 1, 1, before=lambda core: core.set_pad_value(-7, int16))
    assert buffer[:17].tolist() == [-7, 1, 2, 3, *[-7] * 12, None]


def test_the_950_fills_a_block_up_with_its_pad_value():
    assert load("data_copy_pad", 3, 0, 0, -1, chip=A950)[0][:17].tolist() == [1, 2, 3, *[-1] * 13, None]


def test_compact_blocks_lie_end_to_end():
    buffer, _ = load("data_copy_compact", CopyParams(3, 6, 2), 0, chip=A950)
    assert buffer[:17].tolist() == [*SOURCE[blocks(3, 3, 4)], *[0] * 7, None]
    assert store("data_copy_compact", CopyParams(2, 4, 0, 2), chip=A950)[:6].tolist() == [1, 2, 300, 3, 4, 300]


@pytest.mark.parametrize("name", ["data_copy", "data_copy_pad"])
def test_loop_mode_repeats_the_copies_of_one_direction(name):
    def loops(direction):
        return lambda core: core.set_loop_mode_para(LoopModeParams(2, 3, 64, 32, 32, 128), direction)

    turns = np.indices((3, 2, 16)).reshape(3, -1)
    expected = blank(608, "i2")
    expected[np.dot([64, 16, 1], turns)] = SOURCE[np.dot([16, 32, 1], turns)]
    assert_same(load(name, 16, chip=A950, before=loops(OUT_TO_UB))[0], expected)
    assert_same(store(name, 16, chip=A950, before=loops(UB_TO_OUT)), expected.filled(300)[:600])
    assert load(name, 16, chip=A950, before=loops(UB_TO_OUT))[0].count() == 16
    undone = load(
        name, 16, chip=A950, before=lambda core: (loops(OUT_TO_UB)(core), core.reset_loop_mode_para(OUT_TO_UB))
    )
    assert undone[0].count() == 16


def test_loop_mode_keeps_the_ub_aligned():
    _, run = load(
        "data_copy", 16, chip=A950, before=lambda core: core.set_loop_mode_para((2, 1, 8, 8, 0, 0), OUT_TO_UB)
    )
    assert "multiples of 32" in run.findings[0].message


AXIS = st.tuples(st.integers(1, 4), st.sampled_from([0, 1, 1, 7, 40]), st.integers(0, 2), st.integers(0, 2))


@given(st.lists(AXIS, min_size=1, max_size=3), st.booleans())
def test_a_copy_of_several_dimensions_is_a_padded_view(axes, nearest):
    sizes, strides, lefts, rights = zip(*axes, strict=True)
    view = np.lib.stride_tricks.as_strided(SOURCE, sizes, [2 * it for it in strides])
    padded = np.pad(view, np.transpose([lefts, rights]), **{"mode": "edge"} if nearest else {"constant_values": -1})
    steps = tuple(np.cumprod([1, *padded.shape[:-1]]).tolist())
    buffer, run = load("data_copy_nd", sizes, strides, steps, lefts, rights, -1, nearest, chip=A950)
    assert (run.findings, buffer.compressed().tolist()) == ((), padded.T.ravel().tolist())


def test_a_copy_of_several_dimensions_is_bounded():
    _, run = load("data_copy_nd", (2**19, 2**19), (0, 0), (0, 0), chip=A950)
    assert "more than the UB holds" in run.findings[0].message


def test_nd_to_nz():
    buffer, run = load("data_copy_nd_to_nz", 1, 4, 32, 0, 48, 4, 1, 0)
    assert (run.findings, run.notes) == ((), ())
    assert_same(buffer[:128], SOURCE[:192].reshape(4, 3, 16)[:, :2].transpose(1, 0, 2).ravel())
    buffer, run = load("data_copy_nd_to_nz", 1, 1, 16, 100, 16, 1, 1, 16)
    assert (buffer[16], [str(it.kind) for it in run.notes]) == (SOURCE[100], ["vendor_defect"])


def test_nz_to_nd():
    result = store("data_copy_nz_to_nd", 2, 4, 32, 1, 4, 32, 128)
    assert_same(result[:256], SOURCE[:512].reshape(2, 4, 4, 16)[:, :2].transpose(0, 2, 1, 3).ravel())


def test_the_atomic_dtype_can_be_set_by_itself():
    assert store("data_copy", 16, atomic="set_atomic_type")[:2].tolist() == [301, 302]
