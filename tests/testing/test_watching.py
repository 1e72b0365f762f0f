import threading

import numpy as np

import ascendsim
from ascendsim.simulator.execution import unwatched, watching
from tests.testing import toys

X = np.arange(7)


def test_a_watcher_hears_each_run_once_and_no_replay():
    heard = []
    with watching(heard.append):
        run = ascendsim.simulate(toys.overrun, X)
        run.writers()
    ascendsim.simulate(toys.overrun, X)
    assert heard == [run]


def test_the_runs_of_the_determinism_check_are_not_announced():
    heard = []
    with watching(heard.append):
        ascendsim.check_determinism(toys.overrun, X, schedules=2)
    assert heard == []


def test_silence_holds_only_for_its_own_thread():
    heard = []
    with watching(heard.append), unwatched():
        ascendsim.simulate(toys.sound, X)
        thread = threading.Thread(target=ascendsim.simulate, args=(toys.overrun, X))
        thread.start()
        thread.join()
    assert [run.plan.operator for run in heard] == ["overrun"]
