"""Faults that a check could miss, and right kernels in which it could invent one."""

import numpy as np
import pytest

import ascendsim
from ascendsim import Chip, Plan, lang
from ascendsim.findings import by_cause
from ascendsim.lang import (
    ALL,
    ASCEND_950,
    MTE2,
    MTE3,
    CopyParams,
    InOut,
    Output,
    S,
    V,
    Workspace,
    float32,
    int32,
    kernel,
    launch,
    uint32,
)
from tests.checks.expectations import X, assert_bug, assert_clean, assert_found, load, store, wait

LONG = np.arange(40_000, dtype=np.float32)


def kinds(run):
    return [it.kind for it in run.findings]


@pytest.mark.parametrize(("rows", "read"), [(16, 0), (17, 0), (17, 9), (2000, 0), (2000, 1999)])
def test_a_strided_copy_of_many_rows_hides_no_wait(rows, read):
    @kernel
    def strided(core, x, broken):
        rows_in, result = core.buffer(16 * rows, float32), core.buffer(8, float32)
        core.data_copy(rows_in, x, CopyParams(rows, 1, 0, 1))  # other
        core.duplicate(rows_in[8:], 0, 8)  # in a gap
        if not broken:
            wait(core, MTE2, V)
        core.adds(result, rows_in[16 * read :], 1.0, 8)  # at

    assert_bug(strided, "pipe_hazard", "read after write", 1, LONG)


def test_a_reset_orders_nothing():
    @kernel
    def reuse(core, x, y, broken):
        core.data_copy(y, load(core, x, 8), 8)  # other
        if not broken:
            wait(core, MTE3, MTE2)
        core.reset()
        core.data_copy(core.buffer(8, float32), x, 8)  # at

    assert_bug(reuse, "pipe_hazard", "write after read", 1, X, Output(8, np.float32))


@pytest.mark.parametrize("kind", ["placed", "overrun", "pool"])
def test_hazards_go_by_address(kind):
    @kernel(compiled=False)
    def overlapping(core, x):
        first, second = core.buffer(8, float32), core.buffer(8, float32)
        view = {"placed": core.placed(32, 8, float32), "overrun": first[8:]}.get(kind)
        core.data_copy(core.buffer(8, float32, offset=32) if view is None else view, x, 8)  # other
        core.adds(first, second, 1.0, 8)  # at

    assert_found(overlapping, "pipe_hazard", "second[0]", 1, X)


@pytest.mark.parametrize("reader", ["adds", "gather"])
def test_an_instruction_in_place_does_not_hide_an_earlier_read(reader):
    @kernel(auto_sync=False)
    def in_place(core, x, offsets, broken):
        a, b, table = core.buffer(8, float32), load(core, x, 8), load(core, offsets, 8)
        core.adds(a, b, 1.0, 8) if reader == "adds" else core.gather(a, b, table, 0, 8)  # other
        if not broken:
            core.pipe_barrier(V)
        core.adds(b, b, 1.0, 8)  # at

    assert_bug(in_place, "pipe_hazard", "write after read", 1, X, np.arange(0, 32, 4, np.uint32))


def test_scalar_reads_do_not_hide_a_copys_read():
    @kernel
    def between(core, g, broken):
        tile, zeros = core.buffer(8, float32), core.buffer(8, float32)
        core.duplicate(zeros, 0, 8)
        g.get_value(0)
        core.pipe_barrier(ALL)
        core.data_copy(tile, g, 8)  # other
        g.get_value(0)
        if not broken:
            wait(core, MTE2, MTE3)
        core.data_copy(g, zeros, 8)  # at

    assert_bug(between, "pipe_hazard", "set_flag(MTE2, MTE3)", 1, InOut(X))


@pytest.mark.parametrize("atomic", [False, True])
def test_an_equal_store_hides_no_race(atomic):
    @kernel
    def both(core, x, y):
        tile = load(core, x, 16)
        core.data_copy(y, tile, 8)  # other
        core.pipe_barrier(MTE3)
        if core.id == 1:
            if atomic:
                core.set_atomic_add(float32)
            core.data_copy(y, tile[8:], 8)  # at
            core.set_atomic_none()

    assert_found(both, "race", "y[0]", 2, np.repeat(np.float32([0, 9]), 8), Output(8, np.float32))


def test_a_store_that_changes_only_its_own_cores_bytes_is_no_race():
    @kernel
    def widen(core, x, y):
        tile = load(core, x, 24)
        if core.id == 1:
            core.data_copy(y[8:], tile[16:], 8)
            core.pipe_barrier(MTE3)
        core.data_copy(y, tile, 8 + 8 * core.id)

    assert_clean(widen, 2, X, Output(16, np.float32), expected=X[:16])


@pytest.mark.parametrize("writer", [0, 1, 2])
def test_a_thread_writes_what_the_others_read(writer):
    @kernel(architecture=ASCEND_950)
    def shared(core, g):
        for item in core.simt(2, 3):
            g.get_value(0)  # other
            if item == writer:
                g.set_value(0, 7)  # at

    assert_found(shared, "race", "thread", 1, InOut(X))


@pytest.mark.parametrize("retire", [False, True])
def test_a_buffer_from_before_a_reset(retire):
    @kernel(compiled=False)
    def stale(core, x, broken):
        for turn in range(2):
            fresh = core.buffer(8, float32, offset=0 if retire else -1)
            core.duplicate(fresh, turn, 8)
            if turn == 0:
                kept = fresh
                fresh.retire() if retire else core.reset()  # other
        (kept if broken else fresh).get_value(0)  # at

    assert_bug(stale, "use_after_free", "gave that buffer up", 1, X)


def test_a_check_that_a_limit_makes_inexact_says_so():
    @kernel(compiled=True)
    def many(core):
        for _ in range(5000):
            core.buffer(8, float32)
            core.reset()

    run = launch(many, 1)
    assert (kinds(run), [it.kind for it in run.notes]) == ([], ["inexact_check"])


FAR_ACCESSES = {
    "get_value": lambda core, x, y, far: x.get_value(far),
    "load": lambda core, x, y, far: x.load(far),
    "set_value": lambda core, x, y, far: y.set_value(far, 1),
    "view": lambda core, x, y, far: x[far:].get_value(0),
    "copy": lambda core, x, y, far: core.data_copy_pad(core.buffer(8, float32), x[far:], 1),
    "stride": lambda core, x, y, far: core.data_copy_strided(core.buffer(8, float32), x, 2, far),
    "atomic": lambda core, x, y, far: [core.atomic_add(y, far, 1) for _ in core.simt(1)],
}


@pytest.mark.parametrize("name", FAR_ACCESSES)
@pytest.mark.parametrize("far", [2**62 + 3, -(2**62) + 3, 2**63 + 3, 2**64 + 3])
def test_an_offset_never_wraps_back_into_range(name, far):
    run = launch(kernel(FAR_ACCESSES[name], architecture=ASCEND_950, compiled=False), 1, X, InOut(X), far, check=False)
    assert kinds(run) in (["out_of_bounds_read"], ["out_of_bounds_write"])
    assert (run.outputs[0] == X).all()


def test_a_compiled_offset_never_wraps_back_into_range():
    assert kinds(launch(kernel(FAR_ACCESSES["get_value"], compiled=True), 1, X, X, 2**62 + 3)) == ["out_of_bounds_read"]


@pytest.mark.parametrize("test", ["all_below", "all_sorted"])
def test_a_branch_on_an_unwritten_buffer(test):
    @kernel(compiled=False)
    def branch(core, broken):
        indices = core.buffer(8, int32)
        core.duplicate(indices, 1, 4 if broken else 8)
        getattr(indices, test)(8, 10)  # at

    assert_bug(branch, "uninitialized", "indices[4]", 1)


def test_a_reduction_over_unwritten_lanes_is_named_with_them():
    @kernel
    def mean(core, x):
        squares, total = core.buffer(64, float32), core.buffer(8, float32)
        core.duplicate(squares, 1, 40)
        core.whole_reduce_sum(total, squares, 64, 1)  # other
        total.get_value(0)  # at

    assert_found(mean, "uninitialized", "squares[40:64], which whole_reduce_sum", 1, X)


@pytest.mark.parametrize("scalar_first", [True, False])
@pytest.mark.parametrize("auto_sync", [True, False])
def test_a_scalar_store_and_threads_stores_in_one_line(scalar_first, auto_sync):
    @kernel(architecture=ASCEND_950, auto_sync=auto_sync)
    def mixed(core, y, broken):
        for turn in range(2):
            if turn != scalar_first:
                y.set_value(0 if broken else 16, 1)  # at
            else:
                for item in core.simt(4):
                    y.set_value(1 + item, 2)  # other

    assert_bug(mixed, "scalar_cache", "64-byte line", 1, InOut(np.zeros(32, np.int32)))


def test_a_copy_into_a_line_that_the_scalar_cache_holds():
    @kernel
    def mixed(core, x, y, broken):
        tile = load(core, x, 8)
        y.set_value(0, 1)  # other
        if not broken:
            core.data_cache_clean_and_invalid(y)
        core.data_copy(y[8:], tile, 8)  # at

    assert_bug(mixed, "scalar_cache", "64-byte line", 1, X, InOut(X))


def test_a_scalar_store_into_an_old_copy_of_its_line():
    @kernel
    def stale(core, x, y, broken):
        y.get_value(0)  # other
        store(core, y[8:], load(core, x, 8), 8)
        wait(core, MTE3, S)
        if not broken:
            core.data_cache_clean_and_invalid(y)
        y.set_value(0, 1)  # at

    assert_bug(stale, "scalar_cache", "an old copy of its 64-byte line", 1, X, InOut(X))


def three_adds(core, x, total):
    tile = load(core, x, 24)
    core.set_atomic_add(float32)
    for term in range(3):
        core.data_copy_pad(total, tile[8 * term :], 1)
    core.set_atomic_none()


def launch_three_adds(device, plan, x):
    total = device.inout("total", np.zeros(1, np.float32))
    device.launch(THREE_ADDS, 1, device.input("x", x), total)
    return device.read(total)


THREE_ADDS, TERMS = kernel(three_adds), np.repeat(np.float32([1e8, 1, -1e8]), 8)
SUM = lang.operator(
    "sum", reference=lambda x: np.float32([1]), tiling=lambda chip, x: Plan(cores_used=1), launch=launch_three_adds
)


def test_schedules_reorder_one_cores_atomic_copies():
    def total(**settings):
        return ascendsim.simulate(SUM, TERMS, **settings).outputs[0][0]

    assert total() == 0
    assert {total(schedule=seed) for seed in range(16)} == {0, 1}
    assert all(total(schedule=seed) == total(schedule=seed, check=False) for seed in range(16))
    assert all(total(schedule=seed) == 0 for seed in range(1, 32, 4))
    assert ascendsim.judge(SUM, np.float32([1]), TERMS).kind == "reordered"
    assert ascendsim.check_determinism(SUM, TERMS).depends_on_order
    seed = next(seed for seed in range(16) if total(schedule=seed))
    assert ascendsim.simulate(SUM, TERMS, schedule=seed).explain(0).value == 1


@pytest.mark.parametrize("order", ["nothing", "barrier", "auto-sync"])
@pytest.mark.parametrize("check", [True, False])
def test_schedules_reorder_only_the_copies_that_nothing_orders(order, check):
    @kernel(compiled=False)
    def twice(core, x, y):
        tile = core.buffer(8, float32)
        core.data_copy(tile, x, 8)
        if order == "barrier":
            core.pipe_barrier(MTE2)
        if order == "auto-sync":
            tile.get_value(0)
        core.data_copy(tile, x[8:], 8)
        store(core, y, tile, 8)

    runs = [launch(twice, 1, X, Output(8, np.float32), schedule=seed, check=check) for seed in range(12)]
    assert {run.outputs[0][0] for run in runs} == ({1, 9} if order == "nothing" else {9})
    assert {kind for run in runs for kind in kinds(run)} == ({"pipe_hazard"} if check and order == "nothing" else set())


@pytest.mark.parametrize("copy_first", [True, False])
@pytest.mark.parametrize("elements", [False, True])
def test_a_gather_reads_only_its_elements(copy_first, elements):
    @kernel(architecture=ASCEND_950, compiled=False)
    def around(core, x, positions, broken):
        tile, table, picked = load(core, x, 96), load(core, positions, 8), core.buffer(8, float32)
        for turn in range(2):
            if turn != copy_first:
                core.data_copy(tile[32:], x, 64 if broken else 32)  # at
            else:
                gather(core, picked, tile, table)

    def gather(core, picked, tile, table):
        core.gather_elements(picked, tile, table, 8) if elements else core.gather(picked, tile, table, 0, 8)

    assert_bug(
        around, "pipe_hazard", "tile[90]", 1, X, np.uint32([0, 1, 2, 3, 90, 91, 92, 93]) * (1 if elements else 4)
    )


def test_a_gather_is_remembered_however_many_follow():
    @kernel(architecture=ASCEND_950, compiled=False)
    def many(core, x, offsets):
        tile, table, picked = load(core, x, 96), load(core, offsets, 16), core.buffer(8, float32)
        core.gather(picked, tile, table, 0, 1)  # other
        for _ in range(1000):
            core.gather(picked, tile, table[8:], 0, 2)
        core.data_copy(tile[8:], x, 8)  # at

    (finding,) = launch(many, 1, X, np.uint32([40] * 8 + [0, 380] * 4)).findings
    assert (finding.offset, finding.other.source.endswith("# other")) == (10, True)


@pytest.mark.parametrize("python_cores", [(), [0]])
def test_threads_that_add_to_their_own_elements_and_read_them(python_cores):
    @kernel(architecture=ASCEND_950, compiled=True)
    def own(core, counts, y):
        for item in core.simt(8):
            core.atomic_add(counts, item, 1)
            core.atomic_add(counts, item, 1)
            y.set_value(item, counts.get_value(item))

    run = launch(own, 1, InOut(np.zeros(8, np.int32)), Output(8, np.int32), python_cores=python_cores)
    assert (kinds(run), run.outputs[1].tolist()) == ([], [2] * 8)


@pytest.mark.parametrize("scalar", [True, False])
def test_a_read_past_an_input_is_one_cause(scalar):
    @kernel(compiled=False)
    def past(core, x, y):
        y.set_value(0, x.load(300)) if scalar else store(core, y, load(core, x[252:], 8), 8)

    run = launch(past, 1, X, InOut(X[:8]))
    ((cause, (consequence,)),) = by_cause(run.findings)
    assert (cause.kind, consequence.kind) == ("out_of_bounds_read", "uninitialized")
    assert "it comes from outside x" in consequence.message
    assert "never written" not in str(run)


def test_buffers_that_do_not_fit_are_one_cause():
    @kernel(compiled=False)
    def crowded(core, x, y):
        queues = [core.queue(MTE2, MTE3, 2, 512, float32, name=f"queue{at}") for at in range(5)]
        for queue in queues:
            tile = queue.alloc()
            core.data_copy(tile, x, 8)
            store(core, y, tile, 8)
            queue.free(tile)

    run = launch(crowded, 1, X, Output(8, np.float32), chip=Chip(1, 6000))
    ((cause, consequences),) = by_cause(run.findings)
    assert kinds(run).count("ub_overflow") == 1
    assert "it is 20480 bytes" in cause.message
    assert {it.kind for it in consequences} == {"uninitialized"}


def test_a_tail_that_runs_into_the_next_cores_rows_is_called_an_overrun():
    @kernel(compiled=False)
    def rounded_up(core, x, y):
        store(core, y[10 * core.id :], load(core, x, 16), 16)

    for schedule in (None, *range(4)):
        (finding,) = launch(rounded_up, 2, X, InOut(X), schedule=schedule).findings
        assert "core 0 overruns the start of core 1's by 6 elements" in finding.message
        assert "sync_all" not in finding.message


def test_a_view_that_undefines_another_buffers_bytes():
    @kernel
    def aliased(core, y):
        first, second = core.buffer(8, float32), core.buffer(8, float32)
        core.duplicate(first, 1, 8)
        core.adds(core.placed(0, 8, float32), second, 1.0, 8)
        store(core, y, first, 8)

    assert kinds(launch(aliased, 1, Output(8, np.float32))) == ["uninitialized"]


def test_the_clean_bits_of_a_mask_survive_a_copy():
    @kernel(architecture=ASCEND_950)
    def masked(core, x, y):
        tile, mask, copy = core.buffer(64, float32), core.buffer(8, uint32), core.buffer(8, uint32)
        core.data_copy_pad(tile, x, 3)
        wait(core, MTE2, V)
        core.compare_scalar(mask, tile, 0.0, lang.GT, 64)
        core.data_copy(copy, mask, 8)
        store(core, y, tile, core.gather_mask(tile, tile, copy, 3))

    assert_clean(masked, 1, X, Output(3, np.float32), expected=X[:3])


def test_threads_that_race_through_two_views():
    @kernel(architecture=ASCEND_950)
    def views(core, workspace):
        first, second = core.placed(0, 16, int32), core.placed(32, 8, int32)
        for item in core.simt(2):
            if item:
                first.set_value(8, 1)  # at
            else:
                second.set_value(0, 2)  # other

    assert_found(views, "race", "thread", 1, Workspace(8))


@pytest.mark.parametrize(
    ("step", "bits", "found"), [(0, 0, set()), (0, 1, {"race", "scalar_cache"}), (1, 0, {"scalar_cache"})]
)
def test_cores_that_make_the_same_scalar_store_lose_nothing(step, bits, found):
    @kernel(compiled=False)
    def store_one(core, y):
        y.set_value(3 + step * core.id, 7 + bits * core.id)

    assert set(kinds(launch(store_one, 3, InOut(X)))) == found


@pytest.mark.parametrize(("used", "found"), [(4, []), (5, ["uninitialized"])])
def test_undefined_padding_may_be_added_into_a_workspace(used, found):
    @kernel(compiled=False)
    def accumulate(core, x, total, y):
        padded, zeros = load(core, x, 4), core.buffer(8, float32)
        core.duplicate(zeros, 0, 8)
        store(core, total, zeros, 8)
        core.pipe_barrier(ALL)
        core.set_atomic_add(float32)
        for _ in range(2):
            core.data_copy(total, padded, 8)
        core.set_atomic_none()
        core.pipe_barrier(ALL)
        store(core, y, load(core, total, used), used)

    assert kinds(launch(accumulate, 1, X, Workspace(8, np.float32), Output(used, np.float32))) == found


@pytest.mark.parametrize(
    ("data", "used", "found"), [(4, 4, []), (8, 4, []), (8, 5, ["uninitialized"]), (9, 4, ["uninitialized"])]
)
def test_padding_may_be_added_into_a_workspace_that_was_never_written(data, used, found):
    @kernel(compiled=False)
    def accumulate(core, total, y):
        padded = core.buffer(16, float32)
        core.duplicate(padded, 0, 16)
        core.pipe_barrier(ALL)
        core.duplicate(padded, 1, data)
        store(core, total, padded, 4)
        core.pipe_barrier(ALL)
        core.set_atomic_add(float32)
        core.data_copy(total, padded, 16)
        core.set_atomic_none()
        core.pipe_barrier(ALL)
        store(core, y, load(core, total, used), used)

    assert kinds(launch(accumulate, 1, Workspace(16, np.float32), Output(used, np.float32))) == found
