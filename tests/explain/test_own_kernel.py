"""Explanations, writers, timelines and layouts of a user's kernel, compiled and in plain Python."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import ascendsim
from ascendsim import lang
from ascendsim.lang import ALL, MTE2, MTE3, InOut, Output, V, Workspace, kernel, launch
from ascendsim.simulator.runtime import recorder
from ascendsim.simulator.tracing import slicing
from tests.explain.replaying import replayed, unfollowed
from tests.machine.vectors import A950

WIDTH, ROWS, CORES = 16, 3, 4
X = np.random.default_rng(0).normal(size=(CORES * ROWS, WIDTH)).astype(np.float16)


def column_sums(core, x, partial, y):
    loads = core.queue(MTE2, V, 2, WIDTH, x.dtype)
    total = core.buffer(WIDTH, x.dtype)
    core.duplicate(total, 0, WIDTH)
    for row in range(core.id * ROWS, (core.id + 1) * ROWS):
        tile = loads.alloc()
        core.data_copy(tile, x[row * WIDTH :], WIDTH)
        loads.enque(tile)
        tile = loads.deque()
        core.add(total, total, tile, WIDTH)
        loads.free(tile)
    core.pipe_barrier(ALL)
    core.data_copy(partial[core.id * WIDTH :], total, WIDTH)
    core.pipe_barrier(ALL)
    core.sync_all()
    for column in range(WIDTH if core.id == 1 else 0):
        merged = partial.load(column)
        for other in range(1, core.blocks):
            merged += partial.load(other * WIDTH + column)
        y.set_value(column, merged)


KERNELS = {compiled: kernel(compiled=compiled)(column_sums) for compiled in (True, False)}


def run_sums(compiled=False, x=X, **settings):
    return launch(KERNELS[compiled], CORES, x, Workspace(CORES * WIDTH, x.dtype), Output((2, 8), x.dtype), **settings)


@kernel(compiled=False)
def copy_some(core, x, y, count):
    tile = core.buffer(16, x.dtype)
    core.data_copy_pad(tile, x, count)
    core.pipe_barrier(ALL)
    core.data_copy_pad(y, tile, 8)


@pytest.mark.parametrize("compiled", [True, False])
def test_each_partial_sum_is_shown_with_its_core_tile_and_rounding(compiled):
    run = run_sums(compiled)
    explanation = run.explain((1, 2))
    assert not run.findings
    assert replayed(explanation, {"x": X}) == run.outputs[0][1, 2].tobytes()
    assert explanation.inputs == tuple(("x", (row, 10)) for row in range(CORES * ROWS))
    assert explanation.cores == (0, 1, 2, 3)

    sums = [step for step in explanation.steps if step.instruction == "add"]
    assert [(step.core, step.tile) for step in sums] == [(core, tile) for core in range(CORES) for tile in range(ROWS)]
    assert [step.result for step in sums] == list(X[:, 10].reshape(CORES, ROWS).cumsum(1).flat)
    assert [step.core for step in explanation.steps if step.instruction == "+"] == [1] * (CORES - 1)
    errors = sum(step.error or 0 for step in explanation.steps)
    assert X[:, 10].astype(np.float64).sum() + errors == np.float64(explanation.value)
    assert errors != 0


def test_both_front_ends_and_unchecked_runs_explain_alike():
    assert len({str(run_sums(compiled, check=check).explain(3)) for compiled in KERNELS for check in KERNELS}) == 1


def test_the_text_has_a_heading_for_each_core_and_tile():
    lines = str(run_sums().explain(-1)).splitlines()
    assert (
        lines[0]
        == f"output 0[1, 7] = {float(run_sums().outputs[0][1, 7]):.7g} (float16), from 12 input elements on 4 cores"
    )
    assert "core 2, tile 1" in lines
    assert any(
        f"+ x[7, 15] ({float(X[7, 15]):.7g}) = " in line and "add at test_own_kernel.py:" in line for line in lines
    )


def test_a_long_explanation_is_abridged_and_a_name_stays_text():
    @kernel(compiled=False)
    def chain(core, x, y):
        total = core.buffer(8, x.dtype, "\x1b[2J")
        core.duplicate(total, x.load(0), 8)
        for _ in range(2000):
            core.adds(total, total, 1, 8)
        y.set_value(0, total.load(0))

    explanation = launch(chain, 1, np.zeros(1, "f4"), Output(1, "f4")).explain(0)
    assert sum(step.operation == "add" for step in explanation.steps) == explanation.value == 2000
    assert len(str(explanation).splitlines()) < 50
    assert "1,962 more steps" in str(explanation)
    assert "\x1b" not in str(explanation)


def test_threads_and_what_their_atomics_return_are_followed():
    @kernel(compiled=False)
    def tickets(core, x, total, before):
        for item in core.simt(4, 4):
            before.set_value(item, core.atomic_add(total, 0, x.load(item)))

    arrays = {"x": np.float32([1, 2, 4, 8]), "total": np.float32([16])}
    run = launch(tickets, 1, arrays["x"], InOut(arrays["total"]), Output(4, "f4"), chip=A950)
    explanation = run.explain(2, output=1)
    assert replayed(explanation, arrays) == np.float32(19).tobytes()
    assert [(step.thread, step.tile) for step in explanation.steps if step.core == 0] == [(it, None) for it in range(3)]
    assert not unfollowed(explanation)


def test_what_was_never_written_is_said_to_be():
    run = launch(copy_some, 1, np.arange(8, dtype="f4"), Output(9, "f4"), 4)
    assert run.explain(3).inputs == (("x", (3,)),)
    assert [(step.operation, step.element) for step in unfollowed(run.explain(5))] == [("unwritten", ("tile", (5,)))]
    assert [(step.operation, step.element) for step in run.explain(8).steps] == [("unwritten", ("y", (8,)))]
    assert run.writers([7, -1]).tolist() == [[0, 0], [-1, -1]]

    past_the_end = launch(copy_some, 1, np.arange(4, dtype="f4"), Output(8, "f4"), 8)
    assert [step.note for step in unfollowed(past_the_end.explain(6))] == ["read from outside the memory"]


def test_stale_data_leads_back_to_the_tile_that_left_it():
    @kernel(compiled=False)
    def short_tail(core, x, y):
        tiles = core.queue(MTE2, MTE3, 1, 16, x.dtype)
        for start, count in ((0, 16), (16, 8)):
            tile = tiles.alloc()
            core.data_copy(tile, x[start:], count)
            tiles.enque(tile)
            core.data_copy(y[start:], tiles.deque(), 16)
            tiles.free(tile)

    explanation = launch(short_tail, 1, np.arange(32, dtype="f4"), Output(32, "f4")).explain(30)
    assert explanation.inputs == (("x", (14,)),)
    assert "left over from the buffer's last use" in str(explanation)


def test_a_run_that_halts_is_explained_as_far_as_it_went():
    @kernel(compiled=False)
    def hangs(core, x, y):
        y.set_value(0, x.load(1))
        core.wait_flag(MTE2, V)
        y.set_value(1, x.load(0))

    run = launch(hangs, 1, np.float32([1, 2]), Output(2, "f4"))
    assert run.findings[0].kind == "hang"
    assert [run.explain(at).inputs for at in range(2)] == [(("x", (1,)),), ()]


def test_the_hosts_code_is_marked_and_launches_are_followed():
    @kernel(compiled=False)
    def move(core, x, y):
        y.set_value(0, x.load(0) + y.load(0))

    def host(device, plan, x):
        y = device.inout("y", np.float32([1, 0]))
        device.launch(move, 1, device.input("x", x), y)
        first = device.read(y, 1)
        device.launch(move, 1, device.input("scaled", 10 * first), y)
        return first, device.read(y), first * 2

    twice = lang.operator(
        "twice", reference=lambda x: x, tiling=lambda chip, x: ascendsim.Plan(cores_used=1), launch=host
    )
    run = ascendsim.simulate(twice, np.float32([2]))
    steps = [[(step.operation, step.result) for step in run.explain(0, output).steps] for output in range(3)]
    assert steps[0] == [("input", 2), ("host", 1), ("add", 3), ("copy", 3)]
    assert steps[1] == [*steps[0], ("host", 30), ("add", 33), ("copy", 33)]
    assert steps[2] == [("host", 6)]


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda run: run.explain(16), IndexError, r"index is 16, .* of shape \(2, 8\)"),
        (lambda run: run.explain((0, 8)), IndexError, "no element of output 0"),
        (lambda run: run.explain((0, 0, 0)), IndexError, "no element of output 0"),
        (lambda run: run.explain(1.5), TypeError, "index"),
        (lambda run: run.explain("3"), TypeError, "index"),
        (lambda run: run.explain(slice(3)), TypeError, "index"),
        (lambda run: run.explain(0, 1), IndexError, "output is 1, but the run has 1 output"),
        (lambda run: run.explain(0, None), TypeError, "output"),
        (lambda run: run.writers([0, 16]), IndexError, "elements holds 16"),
        (lambda run: run.writers([0.5]), TypeError, "elements"),
        (lambda run: pickle.loads(pickle.dumps(run)).explain(0), RuntimeError, "a copy"),
    ],
)
def test_bad_arguments(call, error, text):
    with pytest.raises(error, match=text):
        call(run_sums())


def test_a_run_whose_arrays_have_changed_is_refused():
    x = X.copy()
    run = run_sums(x=x)
    x[3, 3] += 1
    with pytest.raises(RuntimeError, match="has been changed since"):
        run.explain(0)
    x[:] = X
    run.explain(0)
    run.outputs[0][1, 1] += 1
    with pytest.raises(RuntimeError, match="other outputs than the run holds"):
        run.explain(0)


def test_a_kernel_that_differs_from_replay_to_replay_is_refused():
    calls = []

    @kernel(compiled=False)
    def fickle(core, x, y):
        calls.append(None)
        for _ in calls:
            y.set_value(0, x.load(0))

    with pytest.raises(RuntimeError, match="depends on more than its arguments"):
        launch(fickle, 1, np.float32([1]), Output(1, "f4")).explain(0)


@pytest.mark.parametrize(("module", "limit"), [(recorder, "MAX_EVENTS"), (slicing, "MAX_STEPS")])
def test_limits(monkeypatch, module, limit):
    run = run_sums(compiled=True)
    with monkeypatch.context() as patch:
        patch.setattr(module, limit, 10)
        with pytest.raises(MemoryError, match=r"more than 10 .* explain a smaller input"):
            run.explain(0)
    assert len(run.explain(0).inputs) == CORES * ROWS


def test_a_dropped_run_lets_its_inputs_go():
    x = X.copy()
    run, held = run_sums(x=x), weakref.ref(x)
    run.explain(0)
    del x, run
    gc.collect()
    assert held() is None


@pytest.mark.parametrize("compiled", [True, False])
def test_writers_timeline_and_layout(compiled):
    run = run_sums(compiled)
    assert run.writers().tolist() == [[1, ROWS - 1]] * WIDTH
    assert run._layouts(2)[0].buffers == (("loads", 0, 32), ("loads", 32, 32), ("total", 64, 32))
    assert [(it.name, it.pipe, it.flag) for it in run._timeline(2, limit=6)] == [
        ("duplicate", "V", None),
        ("data_copy", "MTE2", None),
        ("enque", "MTE2", "set"),
        ("deque", "V", "wait"),
        ("add", "V", None),
        ("free", "V", "set"),
    ]


def test_a_timeline_marks_both_parties_of_a_hazard():
    @kernel(compiled=False)
    def hasty(core, x, y):
        tile = core.buffer(8, x.dtype)
        for _ in range(50):
            core.pipe_barrier(ALL)
        core.data_copy(tile, x, 8)
        core.data_copy(y, tile, 8)

    run = launch(hasty, 1, np.zeros(8, "f4"), Output(8, "f4"))
    timeline = run._timeline(0, limit=6, around=run.findings[0])
    assert [(it.pipe, it.marked) for it in timeline] == [("ALL", False)] * 4 + [("MTE2", True), ("MTE3", True)]


def test_a_triton_program_has_no_pipes_or_ub():
    run = ascendsim.simulate("unique", np.int32([2, 1, 2]))
    assert run._timeline() == run._layouts() == ()
