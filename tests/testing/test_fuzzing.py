import runpy
import sys
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import ascendsim
from ascendsim import Chip
from ascendsim.operators import OPERATORS
from ascendsim.testing import Case, assert_sound
from ascendsim.testing.fuzzing import _search, fuzz
from ascendsim.testing.strategies import cases, chips
from tests.testing import toys

UNTIMED = {"seconds": 600, "shrink_seconds": 600}


class Inline(Executor):
    """Runs a task as it is submitted, and loses those whose numbers are in `deaths`."""

    def __init__(self, deaths=(), broken_from=None):
        self.tasks, self.deaths, self.broken_from = 0, deaths, broken_from

    def submit(self, function, /, *arguments):
        future, self.tasks = Future(), self.tasks + 1
        if self.tasks == self.broken_from:
            raise BrokenExecutor("no workers are left")
        if self.tasks in self.deaths:
            future.set_exception(BrokenExecutor())
        else:
            future.set_result(function(*arguments))
        return future


def campaign_on(operator, strategy=toys.cases, **options):
    return fuzz(operator, strategy, **{"max_cases": 60, "executor": Inline(), "workers": 1, **UNTIMED, **options})


def replay(test, *fixtures):
    (function,) = (it for name, it in runpy.run_path(str(test)).items() if name.startswith("test_"))
    function(*fixtures)


def tally(campaign):
    failures = {(it.path, it.symptom): (it.seen.cases, it.seen.first_case) for it in campaign.failures}
    return campaign.cases, campaign.unjudged, dict(campaign.paths), failures


@pytest.fixture(autouse=True)
def restored_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_sound_operator_passes_and_nothing_is_written(tmp_path):
    campaign = campaign_on(toys.sound, directory=tmp_path / "failures")
    assert campaign.passed
    assert campaign.cases == campaign.paths.total() == 60
    assert campaign.paths["one"] and campaign.paths["many"]
    assert not (tmp_path / "failures").exists()


@pytest.mark.parametrize(("architecture", "family", "sizes"), [(None, "Ascend910B", 2), (3510, "Ascend950", 5)])
def test_a_users_operator_gets_the_real_chips_of_its_architecture(architecture, family, sizes):
    seen = set()

    def tiling(chip, x):
        seen.add(chip)
        return toys.tiling(chip, x)

    operator = replace(toys.sound, tiling=tiling, architecture=architecture)
    with pytest.MonkeyPatch.context() as patch:  # the workers' copy of the job would have a copy of `seen`
        patch.setattr(_search, "pickled", lambda job: job)
        patch.setattr("ascendsim.testing.fuzzing._trials._unpickled", lambda job: job)
        assert campaign_on(operator).passed
    assert len(seen) == sizes
    assert all(chip.name.startswith(family) for chip in seen)


def test_a_wrong_output_shrinks_to_a_few_elements_on_two_cores(tmp_path):
    (failure,) = campaign_on(toys.wrong, chip=chips(), directory=tmp_path).failures
    assert (failure.symptom, failure.path, failure.shrunk) == ("wrong_output", "many", True)
    assert (failure.case.arguments["x"].size, failure.case.chip.cores) == (toys.TILE + 1, 2)
    assert list(tmp_path.iterdir()) == [failure.test]
    with pytest.raises(AssertionError, match="element 8: 7, expected 8"):
        replay(failure.test)


@pytest.mark.parametrize(("operator", "symptom"), [(toys.overrun, "out_of_bounds_read"), (toys.raises, "KeyError")])
def test_a_finding_or_an_exception_is_a_failure_at_its_line(operator, symptom, tmp_path):
    campaign = campaign_on(operator, directory=tmp_path)
    assert not campaign.passed
    assert {(it.symptom, it.location.partition(":")[0]) for it in campaign.failures} == {(symptom, "toys.py")}
    for failure in campaign.failures:
        with pytest.raises(AssertionError, match=symptom):
            replay(failure.test)


def test_an_operator_that_no_file_defines_is_asked_for_as_a_fixture(tmp_path):
    (failure,) = campaign_on(toys.make("wrong"), directory=tmp_path, shrink_seconds=0).failures
    assert not failure.shrunk
    replay(failure.test, toys.sound)
    with pytest.raises(AssertionError):
        replay(failure.test, toys.wrong)


def test_a_campaign_that_judges_nothing_does_not_pass():
    campaign = campaign_on(toys.sound, st.just({"x": np.arange(13)}), max_cases=3)
    assert (campaign.unjudged, campaign.failures, campaign.passed) == (3, [], False)


def test_known_defects_are_set_apart_unless_the_catalogue_is_off(tmp_path):
    small = st.sampled_from([Chip(2, 8192), Chip(2, 8192), Chip(2, 16384)])
    strategy = cases("masked_select", chip=small, path="gather_mask_double_buffer", dtypes=["int64"])
    known = campaign_on("masked_select", strategy)
    assert known.passed and known.defects["single_tile_overlap"].cases
    assert known.paths["gather_mask"] == 0 and "gather_mask" in known.paths

    blind = campaign_on("masked_select", strategy, catalogue=False, directory=tmp_path, shrink_seconds=2)
    assert {"odd_last_tile", "single_tile_overlap", "compare_remainder"} <= blind.defects.keys()
    assert {"wrong_output", "out_of_bounds_read"} <= {it.symptom for it in blind.failures}
    for failure in blind.failures:
        assert_sound(failure.case, schedule=failure.schedule)
        with pytest.raises(AssertionError, match=failure.symptom):
            replay(failure.test)


def test_a_known_defect_does_not_hide_a_fault_that_its_repair_leaves():
    shipped = OPERATORS["masked_select"]
    faulty = replace(shipped, launch=lambda *given, **named: shipped.launch(*given, **named)[::-1])
    arguments = {"x": np.arange(4), "mask": np.ones(4, bool), "double_buffer": True}
    assert_sound(Case(shipped, arguments, Chip(1, 8192)))
    with pytest.raises(AssertionError, match="repaired masked_select is not sound"):
        assert_sound(Case(faulty, arguments, Chip(1, 8192)))


def test_a_deterministic_scatter_update_must_let_the_last_index_win(monkeypatch):
    shipped = OPERATORS["scatter_update"]

    def backwards(device, plan, updates, **others):
        return shipped.launch(device, plan, updates=updates[::-1], **others)

    arguments = {"var": np.zeros(1, np.float32), "indices": [0, 0], "updates": [1, 2], "deterministic": True}
    case = Case("scatter_update", arguments, Chip(4, 196608))
    assert_sound(case)
    monkeypatch.setitem(OPERATORS, "scatter_update", replace(shipped, launch=backwards))
    with pytest.raises(AssertionError, match="last of several equal indices"):
        assert_sound(case)


def test_a_seed_gives_the_same_cases_on_any_executor():
    expected = tally(campaign_on(toys.overrun, shrink_seconds=0))
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1, get_context("spawn")) as processes:
        for executor in (threads, processes):
            assert tally(campaign_on(toys.overrun, executor=executor, workers=3, shrink_seconds=0)) == expected
    assert tally(campaign_on(toys.overrun, seed=1, shrink_seconds=0)) != expected


def test_any_strategy_reaches_the_workers():
    lengths = st.recursive(st.integers(1, 3) | st.just(9), lambda inner: inner.map(lambda size: size + 1), max_leaves=2)
    mixed = st.fixed_dictionaries({"x": arrays(np.int64, lengths)})
    whole = st.builds(Case, st.just(toys.wrong), mixed, st.just(Chip(2, 8192)))
    for strategy in (mixed, whole):
        assert [it.symptom for it in campaign_on(toys.wrong, strategy, shrink_seconds=0).failures] == ["wrong_output"]


def test_the_search_ends_when_its_time_is_up():
    campaign = campaign_on(toys.sound, seconds=0, max_cases=None)
    assert campaign.passed and campaign.cases == 1


def test_a_lost_batch_is_run_again():
    campaign = campaign_on(toys.wrong, executor=Inline(deaths=(1, 2, 5)), shrink_seconds=0)
    assert campaign.lost_batches == 3
    assert tally(campaign) == tally(campaign_on(toys.wrong, shrink_seconds=0))


def test_a_case_that_kills_its_process_is_a_failure_and_the_others_are_kept(tmp_path):
    def first_three(operator, seed, **options):
        strategy = st.sampled_from([{"x": np.arange(size)} for size in (1, 2, 17)])
        return campaign_on(operator, strategy, max_cases=3, seed=seed, chip=Chip(2, 8192), **options)

    seed = next(seed for seed in range(100) if first_three(toys.sound, seed).paths["many"] == 1)
    campaign = first_three(toys.dies, seed, executor=None, directory=tmp_path)
    (failure,) = campaign.failures
    assert (failure.symptom, failure.seen.cases, failure.case.arguments["x"].size) == ("crash", 1, 17)
    assert (campaign.cases, campaign.paths["one"], campaign.stopped) == (3, 2, None)
    assert failure.test.exists()


def test_a_worker_that_hangs_does_not_hang_the_campaign(monkeypatch):
    monkeypatch.setattr(_search, "_GRACE_SECONDS", 0.5)
    with pytest.raises(TimeoutError, match="cases from 0 to 31"):
        fuzz(toys.sleeps, st.just({"x": np.arange(30)}), seconds=0, workers=1)


def test_a_broken_executor_keeps_what_was_finished(tmp_path):
    campaign = campaign_on(toys.wrong, executor=Inline(broken_from=2), directory=tmp_path)
    assert "no workers are left" in campaign.stopped
    assert 0 < campaign.cases <= 32


def test_ctrl_c_keeps_the_tests_that_were_written(tmp_path):
    def interrupt(campaign):
        if campaign.failures:
            raise KeyboardInterrupt

    campaign = campaign_on(toys.wrong, directory=tmp_path, progress=interrupt)
    assert campaign.stopped == "interrupted"
    with pytest.raises(AssertionError):
        replay(campaign.failures[0].test)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": float("nan")}, "seconds must be finite"),
        ({"seconds": "1"}, "seconds must be a number"),
        ({"workers": 0}, "workers must be from 1"),
        ({"executor": "tcp://127.0.0.1:1"}, "executor must be a concurrent.futures.Executor"),
        ({"strategy": None}, "needs a strategy"),
        ({"strategy": toys.no_cases}, "must draw a Case or a dict"),
        ({"strategy": toys.cases.filter(lambda _: False)}, "filters too much"),
        ({"strategy": cases("unique")}, "cases of unique, not of sound"),
        ({"strategy": st.just({"y": 1})}, "argument"),
        ({"directory": f"{ascendsim.__file__}/failures"}, "cannot write tests"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(options, message):
    executor = Inline()
    with pytest.raises((TypeError, ValueError), match=message):
        campaign_on(toys.sound, **{"executor": executor, **options})
    assert executor.tasks == 0
