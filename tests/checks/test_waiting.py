"""Cores that wait for each other by polling or through flags, and what a deadlock says."""

import numpy as np
import pytest

from ascendsim import Chip
from ascendsim.lang import ALL, MTE2, MTE3, InOut, Output, S, Workspace, float32, helper, int32, kernel, launch
from tests.checks.expectations import X, assert_bug, load, store, wait

FLAGS, DATA, Y = InOut(np.zeros(1024, np.int32)), Workspace(512, np.float32), Output(8, np.float32)


@helper
def publish(core, x, data, flag, is_ordered):
    tile = core.buffer(8, float32)
    core.data_copy(tile, x, 8)
    core.pipe_barrier(ALL)
    core.data_copy(data, tile, 8)
    if is_ordered:
        core.pipe_barrier(ALL)
    flag.set_value(0, 1)
    core.data_cache_clean_and_invalid(flag)


@helper
def consume(core, data, y):
    tile = core.buffer(8, float32)
    core.data_copy(tile, data, 8)
    core.pipe_barrier(ALL)
    core.data_copy(y, tile, 8)


@kernel(compiled=True)
def by_scalar(core, x, y, data, flags, producer, is_ordered):
    if core.id == producer:
        publish(core, x, data, flags, is_ordered)
    elif core.id == 1 - producer:
        seen = flags.get_value(0)
        while seen == 0:
            core.data_cache_clean_and_invalid(flags)
            seen = flags.get_value(0)
        consume(core, data, y)


@kernel(compiled=True)
def by_copy(core, x, y, data, flags, producer, is_ordered):
    if core.id == producer:
        publish(core, x, data, flags, is_ordered)
    elif core.id == 1 - producer:
        seen = core.buffer(8, int32)
        while True:
            core.data_copy(seen, flags, 8)
            if seen.get_value(0):
                break
        consume(core, data, y)


@pytest.mark.parametrize("poller", [by_scalar, by_copy], ids=lambda it: it.name)
@pytest.mark.parametrize("producer", [0, 1])
@pytest.mark.parametrize("settings", [{}, {"python_cores": [0, 1]}, {"check": False}, {"schedule": 0}, {"schedule": 3}])
def test_a_poll_waits_for_either_core_and_orders_what_came_before_the_store(poller, producer, settings):
    run = launch(poller, 3, X, Y, DATA, FLAGS, producer, True, **settings)
    assert not run.findings, run
    assert (run.outputs[0] == X[:8]).all()
    assert run.explain(3).value == X[3]


@pytest.mark.parametrize("poller", [by_scalar, by_copy], ids=lambda it: it.name)
@pytest.mark.parametrize("producer", [0, 1])
def test_a_flag_that_is_stored_before_its_data_is_done(poller, producer):
    (finding,) = launch(poller, 2, X, Y, DATA, FLAGS, producer, False).findings
    assert (finding.kind, finding.tensor) == ("race", "data")


@pytest.mark.parametrize("check", [True, False])
def test_a_poll_without_an_invalidate_ends_here_and_would_not_on_the_chip(check):
    @kernel
    def stale(core, flags):
        if core.id:
            flags.set_value(0, 1)
        while flags.get_value(0) == 0:
            pass

    assert [it.kind for it in launch(stale, 2, FLAGS, check=check).findings] == ["scalar_cache"] * check


@pytest.mark.parametrize("reads", [1, 100, 5000])
@pytest.mark.parametrize("producer", [0, 1])
def test_a_loop_that_would_not_wait_is_no_poll(reads, producer):
    @kernel(compiled=True)
    def hasty(core, flags):
        if core.id == producer:
            flags.set_value(0, 1)
            core.data_cache_clean_and_invalid(flags)
        for _ in range(0 if core.id == producer else reads):
            core.data_cache_clean_and_invalid(flags)
            flags.get_value(0)

    assert [it.kind for it in launch(hasty, 2, FLAGS).findings] == ["race"]


@pytest.mark.parametrize("schedule", [None, 0, 2])
def test_a_barrier_made_of_polls(schedule):
    @kernel(compiled=True)
    def rotate(core, x, y, data, flags):
        publish(core, x[8 * core.id :], data[8 * core.id :], flags[16 * core.id :], True)
        seen, arrived = core.buffer(16 * core.blocks, int32), 0
        while arrived < core.blocks:
            core.data_copy(seen, flags, 16 * core.blocks)
            arrived = 0
            for block in range(core.blocks):
                arrived += seen.get_value(16 * block)
        consume(core, data[8 * ((core.id + 1) % core.blocks) :], y[8 * core.id :])

    run = launch(rotate, 32, X, Output(256, np.float32), DATA, FLAGS, schedule=schedule)
    assert not run.findings, run
    assert (run.outputs[0] == np.roll(X, -8)).all()


@kernel(compiled=True)
def chain(core, flags, step):
    """Each block waits for its neighbour, takes its count, and passes one more on."""
    neighbour, count = core.id + step, 0
    while 0 <= neighbour < core.blocks and count == 0:
        core.data_cache_clean_and_invalid(flags[16 * neighbour :])
        count = flags.get_value(16 * neighbour)
    flags.set_value(16 * core.id, count + 1)
    core.data_cache_clean_and_invalid(flags[16 * core.id :])


@pytest.mark.parametrize(("step", "cores"), [(-1, 4), (-1, 20), (1, 20)])
def test_a_chain_of_polls(step, cores):
    run = launch(chain, 20, FLAGS, step, chip=Chip(cores, 4096))
    assert not run.findings, run
    assert run.outputs[0][:320:16].tolist() == list(range(1, 21))[::-step]


def test_a_poll_for_a_block_that_finds_no_core():
    (finding,) = launch(chain, 6, FLAGS, 1, chip=Chip(2, 4096), budget=50_000).findings
    assert finding.kind == "hang"
    assert "core 0 polling flags[16] at test_waiting.py" in finding.message
    assert "; core 1 polling flags[32] at" in finding.message
    assert "cores 2-5 found no free core" in finding.message


def test_a_deadlock_says_what_each_core_waits_for():
    @kernel(compiled=True)
    def mixed(core, flags):
        if core.id < 2:
            core.cross_core_set_flag(0, MTE3, 3)
            core.cross_core_wait_flag(3)
        if core.id == 2:
            core.sync_all()
        while core.id == 3 and flags.get_value(5) == 0:
            core.data_cache_clean_and_invalid(flags)

    (finding,) = launch(mixed, 5, FLAGS, budget=50_000).findings
    waits = [part.split(" at test_waiting.py")[0] for part in finding.message.split(". ")[0].split("; ")]
    assert waits == [
        "cores 0-1 waiting in cross_core_wait_flag",
        "core 2 waiting in sync_all",
        "core 3 polling flags[5]",
        "core 4 finished",
    ]
    assert "for flag 3, which cores 2-4 did not set" in finding.message


def test_a_store_that_a_waiting_core_never_writes_back():
    @kernel(compiled=True)
    def unflushed(core, flags):
        if core.id:
            flags.set_value(0, 1)
        while core.id == 0 and flags.get_value(0) == 0:
            core.data_cache_clean_and_invalid(flags)
        core.sync_all()

    (finding,) = launch(unflushed, 2, FLAGS).findings
    assert "may have left in core 1's scalar cache" in finding.message


@pytest.mark.parametrize("mode", [0, 1])
def test_a_flag_orders_only_the_pipe_that_sets_it(mode):
    @kernel
    def swap(core, x, y, data, broken):
        core.data_copy(data[8 * core.id :], load(core, x[8 * core.id :], 8), 8)  # other
        core.cross_core_set_flag(mode, MTE2 if broken else MTE3, 0)
        theirs = core.buffer(8, float32)
        core.cross_core_wait_flag(0)
        core.data_copy(theirs, data[8 * (core.id ^ 1) :], 8)  # at
        store(core, y[8 * core.id :], theirs, 8)

    expected = X[:32].reshape(2, 2, 8)[:, ::-1].ravel()
    assert_bug(swap, "race", "data[", 4, X, Output(32, np.float32), DATA, expected=expected)


def test_a_declared_poll_needs_no_loop():
    @kernel(compiled=False)
    def peek(core, x, y, data, flags):
        if core.id == 0:
            publish(core, x, data, flags, True)
            return
        seen = core.buffer(8, int32)
        core.declare_polling(True)
        core.data_copy(seen, flags, 8)
        core.declare_polling(False)
        wait(core, MTE2, S)
        consume(core, data, y)

    assert not launch(peek, 2, X, Y, DATA, FLAGS).findings
