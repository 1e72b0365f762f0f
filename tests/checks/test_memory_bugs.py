"""Classic bugs of bounds, alignment, capacity and undefined values, each beside its repair."""

import numpy as np
import pytest

from ascendsim import Chip
from ascendsim.lang import (
    ALL,
    ASCEND_950,
    CAST_NONE,
    CAST_RINT,
    GT,
    MTE2,
    MTE3,
    CopyParams,
    InOut,
    Output,
    V,
    Workspace,
    float32,
    int16,
    int32,
    kernel,
    launch,
    uint8,
    uint32,
)
from tests.checks.expectations import X, assert_bug, assert_clean, load, store, wait


def floats(count):
    return Output(count, np.float32)


def test_last_tile_runs_past_the_tensor():
    @kernel
    def copy(core, x, y, broken):
        tiles = core.queue(MTE2, MTE3, 2, 32, float32)
        for start in range(0, x.size, 32):
            count = min(32, x.size - start)
            tile = tiles.alloc()
            core.data_copy_pad(tile, x[start:], 32 if broken else count)  # at
            tiles.enque(tile)
            core.data_copy_pad(y[start:], tiles.deque(), count)
            tiles.free(tile)

    assert_bug(
        copy, "out_of_bounds_read", "x[96:128], but that tensor has 100", 1, X[:100], floats(100), expected=X[:100]
    )


def test_data_copy_drops_an_unaligned_tail():
    @kernel
    def copy(core, x, y, broken):
        tile = core.buffer(20, float32)
        (core.data_copy if broken else core.data_copy_pad)(tile, x, 20)  # at
        store(core, y, tile, 20)

    assert_bug(copy, "misaligned", "drops the last 16 of 80 bytes", 1, X, floats(20), expected=X[:20])


def test_rounded_output_overwrites_the_next_core():
    @kernel
    def fill(core, y, broken):
        tile = core.buffer(16, float32)
        core.duplicate(tile, core.id, 16)
        wait(core, V, MTE3)
        core.data_copy_pad(y[core.id * 10 :], tile, 16 if broken and core.id == 0 else 10)  # at

    assert_bug(fill, "race", "y[10]", 2, floats(20), expected=np.repeat([0, 1], 10))


def test_row_offset_is_misaligned():
    @kernel
    def rows(core, y, broken):
        tile, pitch = core.buffer(32, float32), 10 if broken else 16
        for row in range(2):
            core.duplicate(tile[row * pitch :], row, 10)  # at
        core.pipe_barrier(ALL)
        core.data_copy_pad(y, tile, CopyParams(2, 40))

    assert_bug(rows, "misaligned", "tile[10], which is 8 bytes past", 1, floats(20), expected=np.repeat([0, 1], 10))


@pytest.mark.parametrize(
    ("wrong", "kind", "words"),
    [
        (CopyParams(4, 10, 216), "illegal_instruction", "10 bytes, which is no whole number"),  # elements for bytes
        (CopyParams(4, 40, 256), "out_of_bounds_read", "x[222:232]"),  # a pitch for a gap
        (CopyParams(4, 40, 216, 24), "out_of_bounds_write", "tile[208:218]"),  # bytes for the UB's gap
    ],
)
def test_copy_parameters_in_the_wrong_unit(wrong, kind, words):
    @kernel
    def columns(core, x, y, broken):
        tile = core.buffer(64, float32)
        core.data_copy_pad(tile, x, wrong if broken else CopyParams(4, 40, 216))  # at
        store(core, y, tile, CopyParams(4, 40))

    assert_bug(columns, kind, words, 1, X[:202], floats((4, 10)), expected=X.reshape(4, 64)[:, :10])


def test_buffer_sized_for_unpadded_rows():
    @kernel
    def rows(core, x, y, broken):
        tile = core.buffer(4 * (10 if broken else 16), float32)
        core.data_copy_pad(tile, x, CopyParams(4, 40))  # at
        store(core, y, tile, CopyParams(4, 40))

    assert_bug(rows, "out_of_bounds_write", "that buffer has 40 elements", 1, X, floats(40), expected=X[:40])


def test_tiling_forgets_double_buffering():
    @kernel
    def buffers(core, broken):
        length = 4096 // 4 // (2 if broken else 4)
        inputs = core.queue(MTE2, V, 2, length, float32)
        outputs = core.queue(V, MTE3, 2, length, float32)  # at
        inputs.free(inputs.alloc())
        outputs.free(outputs.alloc())

    assert_bug(buffers, "ub_overflow", "inputs 2 × 2048, outputs 2 × 2048", 1, chip=Chip(1, 4096))


def test_tiling_forgets_the_simt_cache():
    @kernel(architecture=ASCEND_950)
    def threads(core, broken):
        table = core.buffer(253952 - (0 if broken else 32768), uint8)
        for thread in core.simt(4):  # at
            table.set_value(thread, 1)

    assert_bug(threads, "ub_overflow", "only 221184 are theirs: table", 1)


def test_atomic_mode_is_left_on():
    @kernel
    def accumulate(core, x, total, broken):
        tile = load(core, x, 8)
        core.set_atomic_add(float32)  # at
        core.data_copy(total, tile, 8)
        if not broken:
            core.set_atomic_none()

    assert_bug(accumulate, "illegal_instruction", "still in force", 2, X, InOut(X[:8]), expected=3 * X[:8])


def test_atomic_add_into_workspace_that_was_never_zeroed():
    @kernel
    def accumulate(core, x, total, broken):
        tile, zeros = load(core, x, 8), core.buffer(8, float32)
        core.duplicate(zeros, 0, 8)
        if core.id == 0 and not broken:
            store(core, total, zeros, 8)
        core.sync_all()
        core.set_atomic_add(float32)
        core.data_copy(total, tile, 8)  # at
        core.set_atomic_none()

    assert_bug(accumulate, "uninitialized", "total[0]", 2, X, Workspace(8, np.float32))


def test_mask_bits_that_compare_never_wrote_steer_a_gather():
    @kernel
    def above(core, x, y, broken):
        tile, kept, mask = core.buffer(128, float32), core.buffer(128, float32), core.buffer(16, uint8)
        core.data_copy_pad(tile, x, 100)
        wait(core, MTE2, V)
        core.compare_scalar(mask, tile, 90.0, GT, 100 if broken else 128)
        count = core.gather_mask(kept, tile, mask, 100)  # at
        store(core, y, kept, min(count, 10))

    assert_bug(above, "uninitialized", "depends on mask[8]", 1, X, floats(10), expected=X[90:100])


def test_dummy_bytes_reach_a_sum():
    @kernel
    def halves(core, x, y, broken):
        tile = core.buffer(16, float32)
        core.data_copy_pad(tile, x, 13, right_pad=0 if broken else 3, pad_value=0)
        wait(core, MTE2, V)
        core.add(tile, tile, tile[8:], 8)
        wait(core, V, MTE3)
        core.data_copy(y, tile, 8)  # at

    expected = X[:8] + np.pad(X[8:13], (0, 3))
    assert_bug(halves, "uninitialized", "in y[5]; it comes from memory in tile", 1, X, floats(8), expected=expected)


def test_index_from_data_is_unchecked():
    @kernel
    def pick(core, x, index, y, broken):
        row = index.get_value(0)
        value = x.get_value(row) if broken or 0 <= row < x.size else 0  # at
        y.set_value(0, value)

    assert_bug(pick, "out_of_bounds_read", "x[-3]", 1, X, np.array([-3]), floats(1), expected=[0])


def test_gather_gets_element_offsets():
    @kernel
    def reverse(core, x, y, broken):
        tile, picked, offsets = load(core, x, 8), core.buffer(8, float32), core.buffer(8, uint32)
        for lane in range(8):
            offsets.set_value(lane, (7 - lane) * (1 if broken else 4))
        core.gather(picked, tile, offsets, 0, 8)  # at
        store(core, y, picked, 8)

    assert_bug(reverse, "misaligned", "past a 4-byte boundary", 1, X, floats(8), expected=X[7::-1])


def test_offset_wraps_in_32_bits():
    @kernel
    def offset(core, y, row, width, broken):
        y.set_value(0, core.fixed(row * width, uint32) if broken else row * width)  # at

    assert_bug(
        offset,
        "integer_wrap",
        "4295032832 does not fit uint32, and wraps to 65536",
        1,
        Output(1, np.int64),
        65537,
        65536,
    )


@pytest.mark.parametrize(("dtype", "index"), [(float32, 2**24 + 1), (int16, 40000)])
def test_index_loses_its_value_in_a_cast(dtype, index):
    @kernel
    def narrow(core, x, broken):
        tile, narrowed = load(core, x[0 if broken else 1 :], 1), core.buffer(1, dtype)
        core.cast(narrowed, tile, CAST_NONE, 1)  # at

    assert_bug(narrow, "lossy_cast", f"from {index}", 1, np.array([index, 30000], np.int32))


def test_a_rounding_mode_makes_a_lost_digit_a_note():
    @kernel(compiled=False)
    def dequantize(core, x):
        core.cast(core.buffer(1, float32), load(core, x, 1), CAST_RINT, 1)

    run = launch(dequantize, 1, np.array([2**24 + 1], np.int32))
    assert not run.findings
    assert [note.kind for note in run.notes] == ["lossy_cast"]


def test_output_is_never_written():
    @kernel(compiled=False)
    def short(core, x, y):
        store(core, y, load(core, x, 8), 7)

    (finding,) = launch(short, 1, X, floats(8)).findings
    assert (finding.kind, finding.tensor, finding.offset) == ("unwritten_output", "y", 7)


def test_a_store_to_an_input_is_reported_and_not_made():
    @kernel(compiled=False)
    def overwrite(core, x):
        x.set_value(0, 5)
        store(core, x, load(core, x[8:], 8), 8)

    x = X.copy()
    for check in (True, False):
        assert [it.kind for it in launch(overwrite, 1, x, check=check).findings] == ["out_of_bounds_write"] * 2
    assert (x == X).all()


def test_an_overrun_inside_the_ub_is_carried_out():
    @kernel(compiled=False)
    def spill(core, x, y):
        first, second = core.buffer(8, float32), core.buffer(8, float32)
        core.data_copy(first, x, 16)
        store(core, y, second, 8)

    run = launch(spill, 1, X, floats(8))
    assert [it.kind for it in run.findings] == ["out_of_bounds_write"]
    assert (run.outputs[0] == X[8:16]).all()


def test_lanes_that_are_never_stored_are_no_finding():
    @kernel
    def padded(core, x, y):
        tile = core.buffer(64, float32)
        core.data_copy_pad(tile, x, 13)
        wait(core, MTE2, V)
        core.add(tile, tile, tile, 64)
        tile.set_value(63, tile.load(62) + 1)
        store(core, y, tile, 13)

    assert_clean(padded, 1, X, floats(13), expected=2 * X[:13])


def test_an_empty_copy_touches_nothing():
    @kernel
    def nothing(core, x):
        core.data_copy_pad(core.buffer(8, int32), x[1000:], 0)

    assert_clean(nothing, 1, np.zeros(4, np.int32))
