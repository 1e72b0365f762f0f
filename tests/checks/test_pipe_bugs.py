"""Classic bugs of pipes, flags and queues on one core, each beside its repair."""

import numpy as np
import pytest

from ascendsim.lang import (
    ALL,
    ASCEND_910B,
    ASCEND_950,
    MTE2,
    MTE3,
    InOut,
    Output,
    S,
    V,
    Workspace,
    float32,
    kernel,
    launch,
)
from tests.checks.expectations import X, assert_bug, assert_clean, assert_found, load, store, wait

Y = Output(8, np.float32)


def test_vector_reads_a_tile_that_is_still_loading():
    @kernel
    def double(core, x, y, broken):
        tile = core.buffer(8, float32)
        core.data_copy(tile, x, 8)  # other
        if not broken:
            wait(core, MTE2, V)
        core.add(tile, tile, tile, 8)  # at
        store(core, y, tile, 8)

    assert_bug(double, "pipe_hazard", "add set_flag(MTE2, V), wait_flag(MTE2, V)", 1, X, Y, expected=2 * X[:8])


def test_result_computed_in_an_input_queue_is_stored_too_soon():
    @kernel
    def double(core, x, y, broken):
        inputs = core.queue(MTE2, V, 1, 8, float32)
        tile = inputs.alloc()
        core.data_copy(tile, x, 8)
        inputs.enque(tile)
        tile = inputs.deque()
        core.add(tile, tile, tile, 8)  # other
        if not broken:
            wait(core, V, MTE3)
        core.data_copy(y, tile, 8)  # at
        inputs.free(tile)

    assert_bug(double, "pipe_hazard", "set_flag(V, MTE3)", 1, X, Y, expected=2 * X[:8])


def test_next_tile_refills_a_buffer_that_is_still_read():
    @kernel
    def copy(core, x, y, broken):
        tile = core.buffer(8, float32)
        for start in range(0, 32, 8):
            core.data_copy(tile, x[start:], 8)  # at
            wait(core, MTE2, MTE3)
            core.data_copy(y[start:], tile, 8)  # other
            if not broken:
                wait(core, MTE3, MTE2)

    assert_bug(copy, "pipe_hazard", "write after read", 1, X, Output(32, np.float32), expected=X[:32])


def first_element(core, x, y, broken):
    inputs = core.queue(MTE2, V, 1, 8, float32)
    tile = inputs.alloc()
    core.data_copy(tile, x, 8)  # other
    inputs.enque(tile)
    tile = inputs.deque()
    if not broken:
        wait(core, MTE2, S)
    y.set_value(0, tile.get_value(0))  # at
    inputs.free(tile)


def test_scalar_read_straight_after_deque():
    manual = kernel(first_element, auto_sync=False)
    assert_bug(manual, "pipe_hazard", "set_flag(MTE2, S)", 1, X, Output(1, np.float32), expected=[1])


def test_scalar_write_is_not_ordered_before_a_copy():
    @kernel(auto_sync=False)
    def constant(core, y, broken):
        tile = core.buffer(1, float32)
        tile.set_value(0, 7)  # other
        if not broken:
            wait(core, S, MTE3)
        core.data_copy_pad(y, tile, 1)  # at

    assert_bug(constant, "pipe_hazard", "set_flag(S, MTE3)", 1, Output(1, np.float32), expected=[7])


def quadruple(core, x, y, broken):
    tile = load(core, x, 8)
    core.add(tile, tile, tile, 8)  # other
    if not broken:
        core.pipe_barrier(V)
    core.add(tile, tile, tile, 8)  # at
    store(core, y, tile, 8)


def test_dependent_vector_instructions_on_the_910b():
    manual = kernel(quadruple, architecture=ASCEND_910B, auto_sync=False)
    assert_bug(manual, "pipe_hazard", "add pipe_barrier(V)", 1, X, Y, expected=4 * X[:8])


def test_what_the_chip_or_auto_sync_orders_is_no_finding():
    assert_clean(kernel(quadruple, architecture=ASCEND_950, auto_sync=False), 1, X, Y, True)
    assert_clean(kernel(quadruple), 1, X, Y, True)
    assert_clean(kernel(first_element), 1, X, Output(1, np.float32), True)


@pytest.mark.parametrize("atomic", [False, True])
def test_two_stores_to_one_row(atomic):
    @kernel
    def twice(core, x, y, broken):
        tile = load(core, x, 16)
        core.data_copy(y, tile, 8)  # other
        if not broken:
            core.pipe_barrier(MTE3)
        if atomic:
            core.set_atomic_add(float32)
        core.data_copy(y, tile[8:], 8)  # at
        core.set_atomic_none()

    assert_bug(twice, "pipe_hazard", "add pipe_barrier(MTE3)", 1, X, Y, expected=X[8:16] + atomic * X[:8])


def test_two_loads_into_one_buffer():
    @kernel
    def twice(core, x, y, broken):
        tile = core.buffer(8, float32)
        core.data_copy(tile, x, 8)  # other
        if not broken:
            core.pipe_barrier(MTE2)
        core.data_copy(tile, x[8:], 8)  # at
        store(core, y, tile, 8)

    assert_bug(twice, "pipe_hazard", "write after write", 1, X, Y, expected=X[8:16])


def test_core_loads_what_it_has_just_stored():
    @kernel
    def through(core, x, y, scratch, broken):
        first, second = load(core, x, 8), core.buffer(8, float32)
        core.data_copy(scratch, first, 8)  # other
        if not broken:
            wait(core, MTE3, MTE2)
        core.data_copy(second, scratch, 8)  # at
        store(core, y, second, 8)

    assert_bug(through, "pipe_hazard", "set_flag(MTE3, MTE2)", 1, X, Y, Workspace(8, np.float32), expected=X[:8])


def test_use_after_free():
    @kernel
    def fill(core, broken):
        tiles = core.queue(V, MTE3, 1, 8, float32)
        tile = tiles.alloc()
        if broken:
            tiles.free(tile)  # other
        core.duplicate(tile, 0, 8)  # at
        if not broken:
            tiles.free(tile)

    assert_bug(fill, "use_after_free", "tiles[0]", 1)


def test_double_free():
    @kernel
    def free_twice(core, broken):
        tiles = core.queue(MTE2, V, 1, 8, float32)
        tile = tiles.alloc()
        tiles.free(tile)  # other
        if broken:
            tiles.free(tile)  # at

    assert_bug(free_twice, "queue_misuse", "already free", 1)


def test_tensor_is_never_freed():
    @kernel
    def leak(core, broken):
        tiles = core.queue(MTE2, V, 2, 8, float32)
        for _ in range(3):
            tile = tiles.alloc()  # at
            if not broken:
                tiles.free(tile)

    assert_bug(leak, "hang", "spins for ever", 1)


def test_deque_on_an_empty_queue():
    @kernel
    def unpaired(core, broken):
        tiles = core.queue(MTE2, V, 1, 8, float32)
        tile = tiles.alloc()
        if not broken:
            tiles.enque(tile)
        tiles.free(tiles.deque())  # at

    assert_bug(unpaired, "queue_misuse", "finds tiles empty", 1)


def test_prefetch_past_the_depth():
    @kernel
    def prefetch(core, broken):
        tiles = core.queue(MTE2, V, 2, 8, float32, depth=1 if broken else 2)
        for _ in range(2):
            tiles.enque(tiles.alloc())  # at
        for _ in range(2):
            tiles.free(tiles.deque())

    assert_bug(prefetch, "queue_misuse", "depth of 1", 1)


def test_set_is_skipped_on_one_branch():
    @kernel
    def unset(core, broken):
        if not (broken and core.id == 1):
            core.set_flag(MTE2, V)
        core.wait_flag(MTE2, V)  # at

    assert_bug(unset, "hang", "flag MTE2_V 0, which nothing has set", 2)


def test_wait_is_skipped_on_one_branch():
    @kernel
    def unawaited(core, broken):
        core.set_flag(V, MTE3, 2)  # at
        if not (broken and core.id == 1):
            core.wait_flag(V, MTE3, 2)

    assert_bug(unawaited, "unmatched_flag", "flag V_MTE3 2 and nothing waits", 2)


def test_two_fetched_ids_are_outstanding():
    @kernel
    def overlap(core, broken):
        take = core.fetch_event_id if broken else core.alloc_event_id
        first, second = take(MTE2, V), take(MTE2, V)
        core.set_flag(MTE2, V, first)  # other
        core.set_flag(MTE2, V, second)  # at
        core.wait_flag(MTE2, V, first)
        core.wait_flag(MTE2, V, second)

    assert_bug(overlap, "unmatched_flag", "still set", 1)


def test_a_flag_covers_only_what_came_before_its_set():
    @kernel
    def early(core, x, y):
        tile = core.buffer(16, float32)
        core.data_copy(tile, x, 8)
        core.set_flag(MTE2, MTE3)
        core.data_copy(tile[8:], x, 8)  # other
        core.wait_flag(MTE2, MTE3)
        core.data_copy(y, tile, 8)
        core.data_copy(y[8:], tile[8:], 8)  # at

    assert_found(early, "pipe_hazard", "tile[8]", 1, X, Output(16, np.float32))


@pytest.mark.parametrize(
    "order",
    [
        lambda core: (wait(core, MTE2, V), wait(core, V, MTE3)),
        lambda core: wait(core, MTE2, S),
        lambda core: core.pipe_barrier(ALL),
        lambda core: core.sync_all(),
    ],
    ids=["a chain of flags", "a wait on S", "PIPE_ALL", "sync_all"],
)
def test_indirect_ordering_is_no_finding(order):
    @kernel(auto_sync=False)
    def copy(core, x, y):
        tile = core.buffer(8, float32)
        core.data_copy(tile, x, 8)
        order(core)
        core.data_copy(y, tile, 8)

    assert_clean(copy, 1, X, Y, expected=X[:8])


def test_atomic_adds_need_no_order():
    @kernel
    def accumulate(core, x, total):
        tile = load(core, x, 8)
        core.set_atomic_add(float32)
        for _ in range(2):
            core.data_copy(total, tile, 8)
        core.set_atomic_none()

    assert_clean(accumulate, 3, X, InOut(X[:8]), expected=7 * X[:8])


def test_a_tensor_that_skips_its_queue_is_sent_through_it():
    @kernel(compiled=False)
    def skips(core, y):
        tile = core.queue(V, MTE3, 1, 8, float32).alloc()
        core.duplicate(tile, 1, 8)
        core.data_copy(y, tile, 8)

    assert launch(skips, 1, Y).findings[0].message.endswith("or enque and deque the tensor there")


def test_a_data_sync_barrier_orders_scalar_stores_before_the_vector_unit():
    @kernel(auto_sync=False)
    def spread(core, y, only_global):
        tile = core.buffer(8, float32)
        for lane in range(8):
            tile.set_value(lane, 1)  # other
        core.data_sync_barrier(only_global)
        core.add(tile, tile, tile, 8)  # at
        store(core, y, tile, 8)

    assert_bug(spread, "pipe_hazard", "add set_flag(S, V)", 1, Y, expected=2)
