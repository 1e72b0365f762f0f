"""A user's own kernel: compiled or not, debugged, stopped, and made into an operator."""

import gc
import io
import pdb
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest
import torch

import ascendsim
from ascendsim import Chip, Plan, lang
from ascendsim.lang import ASCEND_950, MTE2, MTE3, InOut, Output, V, float32, helper, kernel, launch

X = np.linspace(-3, 3, 1000, dtype=np.float32)
Y = Output(X.shape, X.dtype)


class Tiling(NamedTuple):
    share: int
    tile: int


@helper
def copy_in(core, queue, x, count):
    tile = queue.alloc()
    core.data_copy_pad(tile, x, count)
    queue.enque(tile)


@kernel(compiled=True)
def double(core, x, y, tiling):
    loads = core.queue(MTE2, V, 2, tiling.tile, x.dtype)
    stores = core.queue(V, MTE3, buffers=2, length=tiling.tile, dtype=x.dtype, name="results")
    end = min(x.size, (core.id + 1) * tiling.share)
    for start in range(core.id * tiling.share, end, tiling.tile):
        count = min(tiling.tile, end - start)
        copy_in(core, loads, x[start:], count)
        a, b = loads.deque(), stores.alloc()
        core.add(b, a, a, count)
        loads.free(a)
        stores.enque(b)
        core.data_copy_pad(y[start:], stores.deque(), count)
        stores.free(b)


def run_double(device, plan, x):
    y = device.output("y", x.shape, x.dtype)
    device.launch(double, plan.cores_used, device.input("x", x), y, Tiling(**plan.tiling))
    return device.read(y)


DOUBLE = lang.operator(
    "double",
    reference=lambda x: x + x,
    tiling=lambda chip, x: Plan(cores_used=chip.cores, tiling={"share": -(-x.size // chip.cores), "tile": 64}),
    launch=run_double,
)


@pytest.mark.parametrize("python_cores", [(), [1], range(4)])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_chosen_cores_run_as_python_with_the_same_bits(dtype, python_cores):
    x = X.astype(dtype)
    run = launch(
        double, 4, x, Output(x.shape, dtype), Tiling(250, 64), chip="Ascend950PR_9589", python_cores=python_cores
    )
    assert not run.findings
    assert run.outputs[0].tobytes() == (x + x).tobytes()
    assert run.counts["add"] == 16


def test_a_kernel_becomes_an_operator():
    assert ascendsim.plan(DOUBLE, x=ascendsim.placeholder(2**40, "f4"), chip=Chip(4, 4096)).tiling["share"] == 2**38
    run = ascendsim.simulate(DOUBLE, torch.from_numpy(X))
    assert (run.plan.operator, run.findings) == ("double", ())
    assert torch.equal(run.outputs[0], torch.from_numpy(2 * X))
    assert ascendsim.check_determinism(DOUBLE, X).depends_on_order is False
    with pytest.raises(TypeError, match=r"double\(x\): missing a required argument"):
        ascendsim.simulate(DOUBLE)


def test_a_class_runs_as_plain_python():
    class Copy:
        def init(self, core, x, y):
            self.core, self.x, self.y = core, x, y
            self.tile = core.buffer(x.size, x.dtype)

        def process(self):
            self.core.data_copy_pad(self.tile, self.x, self.x.size)
            self.core.data_copy_pad(self.y, self.tile, self.x.size)

    @kernel
    def entry(core, x, y):
        op = Copy()
        op.init(core, x, y)
        op.process()

    run = launch(entry, 1, X, Y)
    assert "Copy" in entry.why_not_compiled
    assert (run.outputs[0] == X).all()
    assert [(it.kind, it.tensor) for it in run.findings] == [("pipe_hazard", "tile")]


@kernel(compiled=True)
def hasty(core, x, y):
    tile = core.buffer(8, float32)
    for start in range(0, 32, 8):
        core.data_copy(tile, x[start:], 8)
        if start < 16:
            core.pipe_barrier(lang.ALL)
        core.data_copy(y[32 * core.id + start :], tile, 8)
        core.pipe_barrier(lang.ALL)


def test_a_finding_is_the_same_compiled_or_not():
    compiled, plain = (launch(hasty, 2, X, Output(64, "f4"), python_cores=cores).findings for cores in ((), [0, 1]))
    assert compiled == plain
    (finding,) = compiled
    assert (finding.tensor, finding.offset, finding.core, finding.tile, finding.count) == ("tile", 0, 0, 2, 4)
    assert finding.location.source.startswith("core.data_copy(y[")
    assert finding.other.source.startswith("core.data_copy(tile,")


def test_a_comment_with_a_reason_suppresses_one_kind_at_its_line():
    @kernel(compiled=False)
    def reader(core, x):
        x.get_value(-1)  # ascendsim: ignore[out_of_bounds_read] the allocation has a guard page
        x.get_value(-2)  # ascendsim: ignore[out_of_bounds_read]
        x.get_value(-3)  # ascendsim: ignore[race] another kind

    run = launch(reader, 1, X)
    assert [it.offset for it in run.findings] == [-2, -3]
    assert "suppressed: the allocation has a guard page" in run.notes[0].message


def test_tensors_print_with_undefined_elements_marked(capsys):
    @kernel
    def show(core, x):
        tile = core.buffer(8, lang.int32)
        core.data_copy_pad(tile, x, 3)
        print(tile, tile[2:], tile.load(0), tile.load(5), sep="\n")

    launch(show, 1, np.array([4, 5, 6], np.int32))
    assert capsys.readouterr().out.splitlines() == [
        "tile (int32 in UB): [4 5 6 -- -- -- -- --]",
        "tile[2:] (int32 in UB): [6 -- -- -- -- --]",
        "int32(4)",
        "int32(--)",
    ]


def test_pdb_steps_across_a_barrier():
    transcript = io.StringIO()

    @kernel(compiled=False)
    def stopped(core, x):
        if core.id == 1:
            commands = io.StringIO("next\np core\np x[999:]\ncontinue\n")
            pdb.Pdb(stdin=commands, stdout=transcript, nosigint=True, readrc=False).set_trace()
        core.sync_all()
        core.sync_all()

    assert not launch(stopped, 3, X).findings
    assert "<core 1 of 3>" in transcript.getvalue()
    assert "x[999:] (float32 in global memory): [3.0]" in transcript.getvalue()


def test_pdb_takes_an_instruction_as_one_step():
    transcript = io.StringIO()

    @kernel(compiled=False)
    def stopped(core, x):
        commands = io.StringIO("step\nstep\np first\ncontinue\n")
        pdb.Pdb(stdin=commands, stdout=transcript, nosigint=True, readrc=False).set_trace()
        first = x[1:].get_value(index=0)
        tile = core.buffer(8, float32)
        core.duplicate(tile, first, 8)
        core.duplicate(tile, 0, 0)

    launch(stopped, 1, X)
    assert "--Call--" not in transcript.getvalue()
    assert str(float(X[1])) in transcript.getvalue()


def test_a_tensor_kept_past_its_block_is_an_error():
    kept = []
    launch(kernel(lambda core, x: kept.append(x), compiled=False), 1, X)
    with pytest.raises(RuntimeError, match="its core has finished"):
        kept[0].get_value(0)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda core, x: core.data_copy(x, 3, 8), "data_copy: src must be a tensor, not 3"),
        (lambda core, x: core.buffer(x.size / 2, float32), "length must be an integer, not 500.0"),
        (lambda core, x: x[3], r"write tensor\[3:\]"),
        (lambda core: None, "was launched with 1 arguments"),
    ],
)
def test_a_wrong_call_raises_in_the_users_terms(body, words):
    with pytest.raises(TypeError, match=words):
        launch(kernel(body), 1, X)


def test_an_exception_in_one_core_unwinds_those_at_a_barrier():
    @kernel(compiled=True)
    def failing(core, divisor):
        if core.id == 2:
            core.buffer(8 // divisor, float32)
        core.sync_all()

    with pytest.raises(ZeroDivisionError):
        launch(failing, 4, 0)
    assert not launch(failing, 4, 1).findings


@kernel(compiled=True)
def spin(core, flag):
    while flag.get_value(0) == 0:
        pass


@pytest.mark.parametrize("python_cores", [(), [0]])
def test_a_loop_that_never_ends_runs_out_of_budget(python_cores):
    (finding,) = launch(spin, 1, np.zeros(1, np.int32), budget=20_000, python_cores=python_cores).findings
    assert (finding.kind, finding.location.source) == ("hang", "while flag.get_value(0) == 0:")
    assert "budget of 20000 steps" in finding.message


def test_ctrl_c_stops_a_compiled_loop():
    script = """
        import signal
        from ascendsim.lang import kernel, launch

        @kernel(compiled=True)
        def forever(core, endless):
            while endless:
                pass

        signal.signal(signal.SIGINT, signal.default_int_handler)
        launch(forever, 1, False)
        print("running", flush=True)
        launch(forever, 1, True, budget=2**62)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            process.kill()


def test_a_million_repeats_stay_one_finding():
    @kernel(compiled=True)
    def stray(core, x):
        for position in range(10**6):
            x.get_value(-1 - position)

    assert [it.count for it in launch(stray, 1, X).findings] == [10**6]


def test_per_dtype_keeps_the_arrays_inside_a_tiling_alive():
    @kernel(compiled=True, per_dtype=True)
    def look_up(core, x, y, tiling):
        table, position, negative = tiling
        y.set_value(0, table[position] + negative // 2)

    table = np.arange(8)
    held = sys.getrefcount(table)
    run = launch(look_up, 3, np.zeros(2**19, np.int8), Output(1, np.int64), (table, 5, -3), check=False)
    assert run.outputs[0][0] == 3
    del run
    gc.collect()
    assert sys.getrefcount(table) == held


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.int64])
def test_unwritten_elements_are_counted(dtype):
    @kernel(compiled=False)
    def skip_some(core, y):
        for position in set(range(y.size)) - {3, 9, 20}:
            y.set_value(position, 1)

    (finding,) = launch(skip_some, 1, Output(21, dtype)).findings
    assert finding.message == "no core wrote a defined value to y[3], nor to 2 more"


def test_a_sum_that_wraps_is_reported_at_its_own_line():
    @kernel(compiled=True)
    def add(core, x, y):
        total = x.load(0)
        total += 300
        y.set_value(0, total)

    (finding,) = launch(add, 1, np.int8([1]), Output(1, np.int8)).findings
    assert (finding.kind, finding.location.source) == ("integer_wrap", "total += 300")


@pytest.mark.parametrize("schedule", [None, 0])
def test_a_long_loop_of_threads_visits_each_item_once_and_spends_its_budget(schedule):
    @kernel(architecture=ASCEND_950, compiled=True)
    def count(core, y):
        for item in core.simt(2, y.size):
            core.atomic_add(y, item, 1)

    y = InOut(np.zeros(300_001, np.int32))
    assert (launch(count, 1, y, schedule=schedule).outputs[0] == 1).all()
    assert [it.kind for it in launch(count, 1, y, schedule=schedule, budget=100_000).findings] == ["hang"]


def test_a_store_through_an_integer_address_is_kept():
    @kernel(compiled=True)
    def store(core, y):
        y.set_value(1, y.get_value(0) + 1)

    assert launch(store, 1, InOut(np.array([41, 0])), check=False).outputs[0].tolist() == [41, 42]


def test_host_threads_may_simulate_at_once():
    inputs = [np.arange(50_000 + step, dtype=np.float32) for step in range(16)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: ascendsim.simulator.masked_select(x, x % 2 == 0), inputs))
    assert all((result == x[::2]).all() for result, x in zip(results, inputs, strict=True))


@pytest.mark.parametrize("width", [1, 64])
def test_determinism_check_gives_seeds_that_replay(width):
    updates = np.random.default_rng(0).standard_normal((512, width), np.float32)
    arguments = {"var": np.zeros((2, width), np.float32), "updates": updates, "sorted_index": np.ones(512, np.int32)}
    answer = ascendsim.check_determinism("scatter_add_with_sorted", **arguments)
    assert answer.depends_on_order is True
    assert answer.unordered[0].tensor == "var"
    first, second = (ascendsim.simulator.scatter_add_with_sorted(**arguments, schedule=seed) for seed in answer.seeds)
    assert tuple(np.flatnonzero(first != second)) == answer.elements

    assert (
        ascendsim.check_determinism("scatter_add_with_sorted", **arguments, deterministic=True).depends_on_order
        is False
    )
    exact = arguments | {"updates": np.ones_like(updates)}
    assert ascendsim.check_determinism("scatter_add_with_sorted", **exact).depends_on_order is None


def test_a_schedule_reorders_threads():
    @kernel(architecture=lang.ASCEND_950, compiled=True)
    def tickets(core, counter, y):
        for item in core.simt(8, 20):
            y.set_value(item, core.atomic_add(counter, 0, 1))

    def order(schedule, **settings):
        run = launch(tickets, 1, InOut(np.zeros(1, np.int32)), Output(20, np.int32), schedule=schedule, **settings)
        return run.outputs[1].tolist()

    assert order(None) == list(range(20))
    assert order(1) == order(1, python_cores=[0]) != order(2)
    assert sorted(order(1)) == list(range(20))
    assert all(order(1)[item] < order(1)[item + 8] for item in range(12))
