"""Ctrl-C, endless loops, stale handles and bad arguments leave the process sound."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

from ascendsim.lang import MTE2, InOut, Output, V, Workspace, float32, kernel, launch

PRELUDE = """
import random, resource, signal, time
import numpy as np
import ascendsim
from ascendsim.lang import *

def interrupt(*_):
    raise KeyboardInterrupt

signal.signal(signal.SIGALRM, interrupt)

def stops(job, after):
    '''Interrupt a job that goes on for ever. Returns this thread's CPU seconds, which a busy machine leaves alone.'''
    start = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_REAL, after)
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            job()
    except KeyboardInterrupt:
        return time.thread_time() - start
    raise AssertionError("the interrupt was swallowed")
"""


def run_script(body):
    ended = subprocess.run([sys.executable, "-c", PRELUDE + textwrap.dedent(body)], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


@pytest.mark.parametrize("settings", ["check=True", "check=False", "check=False, host_threads=3"])
def test_every_run_after_ctrl_c_is_right(settings):
    run_script(f"""
        x = np.arange(20_000, dtype=np.float32)
        mask, pick = x % 3 == 0, random.Random(0)

        def job():
            run = ascendsim.simulate("masked_select", x, mask, {settings})
            assert np.array_equal(run.outputs[0], x[::3]) and not run.findings

        job()
        for _ in range(300):
            stops(job, pick.uniform(1e-5, 3e-3))
            job()
    """)


def test_ctrl_c_while_a_kernel_compiles():
    run_script("""
        def fill(core, y):
            for at in range(y.size):
                y.set_value(at, at)

        def job():
            assert launch(kernel(fill, compiled=True), 1, Output(3, np.int32)).outputs[0].tolist() == [0, 1, 2]

        job()
        for delay in range(1, 200, 15):
            stops(job, delay / 1000)
        job()
    """)


def test_ctrl_c_reaches_a_loop_of_long_instructions():
    seconds = run_script("""
        @kernel(compiled=True)
        def forever(core, endless):
            tile = core.buffer(90_000, float16)
            core.duplicate(tile, 1, tile.size)
            core.ln(tile, tile, tile.size)
            while endless:
                core.ln(tile, tile, tile.size)

        launch(forever, 1, False)
        print(stops(lambda: launch(forever, 1, True, budget=2**62), 0.05))
    """)
    assert float(seconds) < 1


def test_the_log_of_a_loop_that_never_advances_stays_small():
    growth = run_script("""
        @kernel(compiled=True)
        def stuck(core, x, y, step):
            tile, done = core.buffer(8, float32), 0
            while done < 8:
                core.data_copy(tile, y[done:], 8)
                core.pipe_barrier(ALL)
                core.data_copy(y[done:], tile, 8)
                core.pipe_barrier(ALL)
                done += step

        x = np.zeros(2**20, np.float32)
        launch(stuck, 1, x, InOut(x), 0, budget=500_000)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        assert [it.kind for it in launch(stuck, 1, x, InOut(x), 0, budget=8_000_000).findings] == ["hang"]
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """)
    assert int(growth) < 100_000  # KiB; the whole log would be 2 GB


@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: (1, (it,)), lambda it: [it]], ids=["bare", "tuple", "list"])
@pytest.mark.parametrize("handle", range(4), ids=["tensor", "queue", "value", "core"])
def test_a_handle_from_an_earlier_launch_is_refused(wrap, handle):
    kept, x = [], np.zeros(8, np.float32)
    launch(
        kernel(lambda core, x: kept.extend([x, core.queue(MTE2, V, 1, 8, float32), x.load(0), core]), compiled=False),
        1,
        x,
    )
    with pytest.raises((ValueError, TypeError), match="stale"):
        launch(kernel(lambda core, stale: None, compiled=True), 1, wrap(kept[handle]))


@pytest.mark.parametrize(
    "argument",
    [
        Output(-1, np.float32),
        Output((2, 1.5), np.float32),
        Output("8", np.float32),
        Output(4, object),
        Output(4, "no such dtype"),
        Workspace((-2, -2)),
        np.zeros(4, np.complex128),
        InOut(np.zeros(4, np.complex128)),
    ],
    ids=str,
)
def test_a_bad_tensor_is_named(argument):
    with pytest.raises((TypeError, ValueError), match="culprit"):
        launch(kernel(lambda core, culprit: None, compiled=False), 1, argument)


def test_a_kernel_that_numba_cannot_compile_gets_a_note():
    def slow(core):
        print(end=f"{core}"[:0])

    (note,) = launch(kernel(slow), 2).notes
    assert (note.kind, note.count, "slow.why_not_compiled" in note.message) == ("not_compiled", 1, True)
    assert not launch(kernel(slow, compiled=False), 2).notes


def test_a_queue_prints_its_state(capsys):
    @kernel(compiled=False)
    def show(core):
        tiles = core.queue(MTE2, V, 3, 8, float32)
        tiles.enque(tiles.alloc())
        print(tiles)
        tiles.free(tiles.deque())

    launch(show, 1)
    assert capsys.readouterr().out == "tiles (queue from MTE2 to V, 3 × 8 float32): 2 free, 1 enqueued, 0 held\n"
