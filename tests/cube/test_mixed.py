import numpy as np
import pytest

from ascendsim import Chip
from ascendsim.lang import FIX, L1, MTE3, UB, InOut, V

from .matrices import ON_950, kinds, launch

MIXED = {"mix": (1, 2)}


@pytest.mark.parametrize("schedule", [None, 2])
def test_more_blocks_than_ai_cores_take_turns(schedule):
    def run(core):
        seen.append((core.id, core.block, core.is_cube, core.sub_block))
        core.cross_core_set_flag(2, MTE3, 0)
        core.cross_core_wait_flag(0)

    seen = []
    assert launch(run, blocks=5, chip=Chip(4, 4096), schedule=schedule, **MIXED).findings == ()
    assert sorted(seen) == [(3 * at + role, at, role == 0, role == 2) for at in range(5) for role in range(3)]


def test_a_deadlock_shows_each_wait_and_the_sets_so_far():
    def run(core):
        if core.is_cube:
            core.cross_core_set_flag(2, FIX, 3)
            core.cross_core_wait_flag(1)
        elif core.sub_block == 0:
            core.cross_core_set_flag(2, V, 1)
            core.cross_core_wait_flag(4)

    (finding,) = launch(run, blocks=2, **MIXED).findings
    cube, first, second = finding.message.split("; ")
    assert cube.startswith("the cube core of blocks 0-1 waiting")
    assert cube.endswith("for flag 1, which vector core 1 of its block did not set")
    assert "for flag 4" in first and first.endswith("after 1 set of flag 3 (1 not waited for)")
    assert second == "vector core 1 of blocks 0-1 finished"


@pytest.mark.parametrize(
    ("sets", "window", "overflows"), [(15, 99, False), (16, 99, True), (60, 15, False), (60, 16, True)]
)
def test_a_set_must_come_after_the_wait_that_makes_room_for_it(sets, window, overflows):
    def run(core):
        for done in range(1, sets + 1):
            if core.is_cube:
                core.cross_core_set_flag(2, FIX, 0)
            else:
                core.cross_core_wait_flag(0)
            if done % window == 0 and core.is_cube:
                core.cross_core_wait_flag(1)
            elif done % window == 0:
                core.cross_core_set_flag(2, V, 1)

    assert kinds(launch(run, **MIXED)) == ({"flag_overflow"} if overflows else set())


def test_an_overflow_is_found_even_where_this_order_has_none():
    def run(core):
        for _ in range(20):
            if core.is_cube:
                core.cross_core_set_flag(2, FIX, 1)
                core.cross_core_wait_flag(0, core_pipe)
            else:
                core.cross_core_wait_flag(1)
                core.cross_core_set_flag(2, V, 0)

    core_pipe = MTE3  # which the set, on FIX, does not wait for
    assert kinds(launch(run, chip=ON_950, **MIXED)) == {"flag_overflow"}
    core_pipe = FIX
    assert kinds(launch(run, chip=ON_950, **MIXED)) == set()


def test_mode_4_reaches_one_vector_core_on_a_950():
    def run(core):
        if core.is_cube:
            core.cross_core_set_flag(4, FIX, 16 + 2)
            core.cross_core_wait_flag(16 + 5, mode=4)
        elif core.sub_block == listener:
            core.cross_core_wait_flag(2, mode=4)
            core.cross_core_set_flag(4, V, 5)

    listener = 1
    assert kinds(launch(run, chip=ON_950, **MIXED)) == set()
    assert kinds(launch(run, **MIXED)) == {"illegal_instruction"}
    listener = 0
    assert kinds(launch(run, chip=ON_950, **MIXED)) == {"hang"}


@pytest.mark.parametrize(("only_vectors", "reader", "expected"), [(0, 3, set()), (1, 4, set()), (1, 3, {"race"})])
def test_a_barrier_orders_the_cores_that_take_part(only_vectors, reader, expected):
    def run(core, x):
        tile = core.buffer(8, x.dtype, memory=L1 if core.is_cube else UB)
        if core.id == 1:
            core.duplicate(tile, 5, 8)
            core.set_flag(V, MTE3)
            core.wait_flag(V, MTE3)
            core.data_copy(x, tile, 8)
        core.sync_all(only_vectors)
        if core.id == reader:
            core.data_copy(tile, x, 8)

    assert kinds(launch(run, InOut(np.zeros(8, np.int32)), blocks=2, **MIXED)) == expected


def test_a_set_that_nothing_waits_for_is_a_note():
    run = launch(lambda core: core.is_cube and core.cross_core_set_flag(2, FIX, 7), **MIXED)
    assert run.findings == () and "flag 7 that vector core 0 of block 0 never waits for" in run.notes[0].message


def test_a_profile_counts_each_block_once():
    run = launch(lambda core: core.pipe_barrier(V), blocks=2, **MIXED)
    assert "6 ran 2 blocks" in str(run.profile())
