"""Classic bugs between cores and between threads, each beside its repair."""

import numpy as np
import pytest

from ascendsim import Chip
from ascendsim.lang import ALL, ASCEND_950, InOut, Output, Workspace, float32, int32, kernel, launch
from tests.checks.expectations import X, assert_bug, assert_clean, load, store

COUNTS = Workspace(64, np.int32)


def test_idle_core_returns_before_the_barrier():
    @kernel
    def uneven(core, broken):
        if core.id == 3 and broken:
            return
        core.sync_all()  # at

    assert_bug(uneven, "hang", "; core 3 finished without reaching it", 4)


def test_more_blocks_than_cores_at_a_barrier():
    @kernel
    def crowded(core, broken):
        if broken:
            core.sync_all()  # at

    assert_bug(crowded, "hang", "the last 2 wait for one of the chip's 4 cores", 6, chip=Chip(4, 4096))


def test_core_reads_a_partial_result_with_no_barrier():
    @kernel
    def swap(core, x, y, parts, broken):
        mine, theirs = load(core, x[8 * core.id :], 8), core.buffer(8, float32)
        core.data_copy(parts[8 * core.id :], mine, 8)  # other
        core.pipe_barrier(ALL)
        if not broken:
            core.sync_all()
        core.data_copy(theirs, parts[8 - 8 * core.id :], 8)  # at
        store(core, y[8 * core.id :], theirs, 8)

    arguments = X, Output(16, np.float32), Workspace(16, np.float32)
    assert_bug(swap, "race", "put sync_all() between them", 2, *arguments, expected=np.roll(X[:16], 8))


@pytest.mark.parametrize("late_flush", [False, True])
def test_count_is_published_without_a_flush(late_flush):
    @kernel
    def publish(core, y, counts, broken):
        counts.set_value(16 * core.id, core.id + 5)  # other
        if not broken:
            core.data_cache_clean_and_invalid(counts[16 * core.id :])
        core.sync_all()
        if late_flush:
            core.data_cache_clean_and_invalid(counts, entire=True)
        if core.id == 1:
            y.set_value(0, counts.get_value(0))  # at

    assert_bug(publish, "scalar_cache", "core 0's scalar cache", 2, Output(1, np.int32), COUNTS, expected=[5])


def test_count_is_read_again_without_an_invalidate():
    @kernel
    def poll(core, y, count, broken):
        if core.id == 1:
            count.get_value(0)  # other
        core.sync_all()
        if core.id == 0:
            count.set_value(0, 9)
            core.data_cache_clean_and_invalid(count)
        core.sync_all()
        if core.id == 1:
            if not broken:
                core.data_cache_clean_and_invalid(count)
            y.set_value(0, count.get_value(0))  # at

    assert_bug(
        poll, "scalar_cache", "old copy of count[0]", 2, Output(1, np.int32), InOut(np.zeros(1, np.int32)), expected=[9]
    )


def test_cores_share_a_cache_line():
    @kernel
    def publish(core, counts, broken):
        slot = core.id * (1 if broken else 16)
        counts.set_value(slot, 1)  # at
        core.data_cache_clean_and_invalid(counts[slot:])

    assert_bug(publish, "scalar_cache", "give each core a line of its own", 2, COUNTS)


def test_a_copy_does_not_see_the_scalar_cache():
    @kernel
    def reload(core, counts, broken):
        counts.set_value(0, 1)  # other
        if not broken:
            core.data_cache_clean_and_invalid(counts)
        core.data_copy_pad(core.buffer(1, int32), counts, 1)  # at

    assert_bug(reload, "scalar_cache", "after that store", 1, COUNTS)


def last_store(core, y, broken):
    y.set_value(16 * core.id, 1)  # at
    if not broken:
        core.data_cache_clean_and_invalid(y[16 * core.id :])


def test_a_last_store_needs_a_flush_only_if_the_kernel_has_none():
    y = InOut(np.zeros(32, np.int32))
    assert_clean(kernel(last_store), 2, y, True)
    assert_bug(kernel(last_store, flushes_cache=False), "scalar_cache", "does not flush it", 2, y)


def test_cores_read_add_and_write_one_row():
    @kernel
    def accumulate(core, x, total, broken):
        tile = load(core, x, 8)
        if broken:
            core.add(tile, tile, load(core, total, 8), 8)
        else:
            core.set_atomic_add(float32)
        core.pipe_barrier(ALL)
        core.data_copy(total, tile, 8)  # at
        core.set_atomic_none()

    assert_bug(accumulate, "race", "total[0]", 2, X, InOut(X[:8]), expected=3 * X[:8])


def test_threads_read_add_and_write_one_element():
    @kernel(architecture=ASCEND_950)
    def count(core, total, broken):
        for _ in core.simt(32):
            if broken:
                total.set_value(0, total.get_value(0) + 1)  # at
            else:
                core.atomic_add(total, 0, 1)

    assert_bug(count, "race", "or use an atomic", 1, InOut(np.zeros(1, np.int32)), expected=[32])


def test_threads_share_ub_with_no_barrier():
    def rotate(thread, x, y, shared, broken):
        shared.set_value(thread.index, x.load(thread.index))  # other
        if not broken:
            thread.syncthreads()
        y.set_value(thread.index, shared.load((thread.index + 1) % 8))  # at

    @kernel(architecture=ASCEND_950)
    def outer(core, x, y, broken):
        core.vf_call(rotate, 8, x, y, core.buffer(8, float32), broken)

    arguments = X, Output(8, np.float32)
    assert_bug(outer, "race", "thread barrier", 1, *arguments, expected=np.roll(X[:8], -1), marks_in=rotate)


def test_thread_barrier_inside_a_branch():
    def diverge(thread, broken):
        if thread.index < 6 or not broken:
            thread.syncthreads()  # at

    @kernel(architecture=ASCEND_950)
    def outer(core, broken):
        core.vf_call(diverge, 8, broken)

    assert_bug(outer, "hang", "threads 6-7 finished without reaching it", 1, marks_in=diverge)


def test_two_simt_loops_have_a_barrier_between_them():
    @kernel(architecture=ASCEND_950)
    def rotate(core, x, y):
        shared = core.buffer(20, float32)
        for item in core.simt(8, 20):
            shared.set_value(item, x.load(item))
        for item in core.simt(8, 20):
            y.set_value(item, shared.load((item + 1) % 20))

    assert_clean(rotate, 1, X, Output(20, np.float32), expected=np.roll(X[:20], -1))


def test_one_threads_items_are_in_order():
    @kernel(architecture=ASCEND_950)
    def columns(core, x, totals):
        for item in core.simt(8, 64):
            totals.set_value(item % 8, totals.load(item % 8) + x.load(item))

    assert_clean(columns, 1, X, InOut(np.zeros(8, np.float32)), expected=X[:64].reshape(8, 8).sum(axis=0))


def test_cores_may_copy_to_adjacent_bytes():
    @kernel
    def interleave(core, x, y):
        store(core, y[3 * core.id :], load(core, x[3 * core.id :], 3), 3)

    x = np.arange(12, dtype=np.uint8)
    assert_clean(interleave, 4, x, Output(12, np.uint8), expected=x)


def test_unordered_stores_of_the_same_bits_are_a_note():
    @kernel(compiled=False)
    def everyone(core, x, y):
        store(core, y, load(core, x, 8), 8)

    run = launch(everyone, 3, X, Output(8, np.float32))
    assert not run.findings
    assert [(note.kind, note.count) for note in run.notes] == [("race", 2)]


def test_same_bits_do_not_excuse_an_earlier_store_of_others():
    @kernel(compiled=False)
    def settle(core, x, y):
        tile = load(core, x, 16)
        if core.id == 0:
            store(core, y, tile[8:], 8)
        store(core, y, tile, 8)

    assert [it.kind for it in launch(settle, 2, X, Output(8, np.float32)).findings] == ["race"]
