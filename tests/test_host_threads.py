"""Host threads share the work of an unchecked run, and change nothing else."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import lang
from ascendsim.operators import OPERATORS
from ascendsim.testing.strategies import cases


def observable(run):
    return [it.tobytes() for it in run.outputs], run.findings, run.notes, run.counts, run.loads


def hosted(kernel, independent=True):
    def launch(device, plan, x):
        y = device.output("y", x.shape, x.dtype)
        device.launch(kernel, x.size, device.input("x", x), y, independent=independent, budget=2**62)
        return device.read(y)

    def tiling(chip, x):
        return ascendsim.Plan(cores_used=x.size)

    return lang.operator("hosted", reference=lambda x: x, tiling=tiling, launch=launch)


@pytest.mark.parametrize("operator", OPERATORS)
@settings(max_examples=40)
@given(st.data(), st.integers(2, 5))
def test_any_number_gives_the_same_run(operator, data, host_threads):
    valid = operator == "unique" or data.draw(st.booleans())
    case = data.draw(cases(operator, valid=valid, max_bytes=2**17))
    shared = case.simulate(check=False, host_threads=host_threads)
    assert observable(shared) == observable(case.simulate(check=False))
    assert observable(shared)[0] == observable(case.simulate())[0]  # whose memory is always filled first


@pytest.mark.parametrize(
    ("independent", "options", "expected"),
    [
        (True, {"check": False}, 2),
        (False, {"check": False}, 1),
        (True, {"check": True}, 1),
        (True, {"check": False, "schedule": 0}, 1),
    ],
)
def test_blocks_are_shared_only_where_their_order_cannot_show(independent, options, expected):
    threads = set()

    @lang.kernel(compiled=False)
    def note_thread(core, x, y):
        threads.add(threading.get_ident())
        core.sync_all()

    ascendsim.simulate(hosted(note_thread, independent), np.zeros(4), host_threads=2, **options)
    assert len(threads) == expected


@pytest.mark.parametrize("failing", [0, 1])
def test_an_exception_on_one_thread_reaches_the_caller_and_unwinds_the_barrier(failing):
    unwound = []

    @lang.kernel(compiled=False)
    def fail(core, x, y):
        if core.id == failing:
            raise ZeroDivisionError
        try:
            core.sync_all()
        finally:
            unwound.append(core.id)

    with pytest.raises(ZeroDivisionError):
        ascendsim.simulate(hosted(fail), np.zeros(2), check=False, host_threads=2)
    assert unwound == [1 - failing]


def test_ctrl_c_on_the_callers_thread_stops_the_other():
    @lang.kernel(compiled=False)
    def spin(core, x, y):
        if core.id == 0:
            raise KeyboardInterrupt
        while True:
            core.pipe_barrier(lang.V)

    with pytest.raises(KeyboardInterrupt):
        ascendsim.simulate(hosted(spin), np.zeros(2), check=False, host_threads=2)


@pytest.mark.parametrize(("count", "error"), [(0, ValueError), (257, ValueError), (1.5, TypeError), (None, TypeError)])
def test_a_bad_number_is_refused(count, error):
    with pytest.raises(error, match="host_threads"):
        ascendsim.simulate("unique", [1], host_threads=count)
