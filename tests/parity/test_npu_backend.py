"""When the device's outputs count as the kernel's, on the stand-in."""

import multiprocessing
from dataclasses import replace

import numpy as np
import pytest

from ascendsim import Chip
from ascendsim.npu.calls import unique
from ascendsim.operators import OPERATORS
from ascendsim.testing import Case
from ascendsim.testing.backends import Npu
from ascendsim.testing.parity import assert_parity
from tests.parity import test_device

A_950, A_910B = Chip.named("Ascend950PR_9589"), Chip.named("Ascend910B2")
RANDOM = np.random.default_rng(0)
INDEX = RANDOM.integers(3, size=200)
ADD = Case(
    "scatter_add_with_sorted",
    {
        "var": RANDOM.standard_normal((3, 4), "f4"),
        "updates": RANDOM.standard_normal((200, 4), "f4"),
        "sorted_index": np.sort(INDEX),
        "pos": np.argsort(INDEX, kind="stable"),
        "deterministic": True,
    },
    A_950,
)
UPDATE = Case("scatter_update", {"var": np.zeros((3, 2), "f4"), "indices": [2], "updates": [[1, 2]]}, A_950)
SELECT = Case("masked_select", {"x": np.arange(9), "mask": np.arange(9) > 3}, A_910B)
UNIQUE = Case("unique", {"x": np.int32([2, 1, 2]), "return_inverse": True}, A_950)


def changed(case, **arguments):
    return replace(case, arguments=case.arguments | arguments)


def become(card, chip):
    card.name, card.cores = chip.name, chip.cores


@pytest.mark.parametrize(
    ("operator", "chip"), [*((it, A_950) for it in OPERATORS), ("masked_select", A_910B), ("scatter_update", A_910B)]
)
def test_the_device_tests_run_unchanged(card_with_flaggems, operator, chip):
    become(card_with_flaggems, chip)
    test_device.test_the_device_agrees_with_the_simulator(operator)
    assert len(card_with_flaggems.launches) > 20


def test_the_device_tests_catch_one_wrong_bit(card):
    card.spoil = lambda result: result.nextafter(result + 1) if result.dtype.itemsize == 4 else result
    with pytest.raises(AssertionError, match="simt_deterministic: unexplained"):
        assert_parity(ADD, Npu())


@pytest.mark.parametrize("case", [ADD, UPDATE, SELECT, UNIQUE])
def test_a_reachable_kernel_is_compared_bit_for_bit(card_with_flaggems, capsys, case):
    become(card_with_flaggems, case.chip)
    start_method = multiprocessing.get_start_method(allow_none=True)
    comparison = assert_parity(case, Npu())
    assert (comparison.values_only, comparison.verdict.kind) == (None, "identical")
    assert capsys.readouterr() == ("", "")
    assert multiprocessing.get_start_method(allow_none=True) == start_method


@pytest.mark.parametrize(
    ("case", "device", "reason"),
    [
        (ADD, A_910B, "only a 950"),
        (changed(ADD, deterministic=False), A_950, "only for deterministic floats"),
        (changed(ADD, updates=np.float32(1)), A_950, "no scalar update"),
        (changed(ADD, updates=np.ones((32, 4), "f4"), sorted_index=[0] * 32, pos=None), A_950, "so small an input"),
        (changed(ADD, pos=np.arange(200)[::-1]), A_950, "no stable sort"),
        (replace(ADD, chip=Chip(2, 65536)), A_950, "made for another chip"),
        (UPDATE, A_910B, "only a 950"),
        (changed(UPDATE, indices=[3]), A_950, "dropped on the host"),
        (changed(UPDATE, updates=1.0), A_950, "no scalar update"),
        (SELECT, A_950, "only a 910B"),
        (changed(SELECT, double_buffer=True), A_910B, "not in CANN"),
        (UNIQUE, A_950, "FlagGems is not installed"),
        (changed(UNIQUE, x=np.int32([])), A_950, "cannot take empty input"),
        (Case("indirect_load", {"x": np.float32([1, 2]), "index": [1], "axis": 0}, A_950), A_950, "switched off"),
    ],
)
def test_an_unreachable_kernel_is_values_only_with_the_reason(card, case, device, reason):
    become(card, device)
    comparison = assert_parity(case, Npu())
    assert reason in comparison.values_only
    assert (comparison.verdict.kind, comparison.verdict.run) == ("reordered", None)


def test_flaggems_without_triton_ascend_is_values_only(card_with_flaggems, monkeypatch):
    monkeypatch.setattr(unique, "installed", lambda package: {})
    assert "needs triton-ascend" in assert_parity(UNIQUE, Npu()).values_only


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([], "the profiler saw no kernel"),
        ([("aclnn", "ScatterElements", "AI_VECTOR_CORE", 1)], "the profiler saw ScatterElements, not this kernel"),
        ([("aclnn", "ScatterUpdateV2", "AI_VECTOR_CORE", 1)], "not this kernel"),
        ([("aclnn", "ScatterUpdate", "AI_CPU", 1)], "ScatterUpdate ran on the AI_CPU"),
        ([("aclnn", "ScatterUpdate", "AI_VECTOR_CORE", 7)], "ran on 7 cores, not 1"),
    ],
)
def test_a_detour_that_only_the_profiler_shows_is_not_parity(card, rows, reason):
    card.rewrite = lambda launches: rows
    assert reason in assert_parity(UPDATE, Npu()).values_only


def test_a_case_that_would_fault_the_device_is_withheld(card):
    rows = {"var": np.zeros((1, 768), "f4"), "updates": np.ones((4608, 768), "f4")}
    hangs = changed(UPDATE, **rows, indices=np.zeros(4608, "i4"), deterministic=True)
    assert assert_parity(hangs, Npu()).withheld == "the simulator finds hang (unfreed_tile_hang)"
    assert not card.launches


def test_a_known_defect_is_no_failure(card):
    rows = {"var": np.zeros((2, 64), "f4"), "updates": np.ones((32000, 64), "f4")}
    case = changed(UPDATE, **rows, indices=np.ones(32000, "i4"))
    verdict = assert_parity(case, Npu()).verdict
    assert (verdict.kind, verdict.defects) == ("kernel_defect", ("narrow_keys_read_wide",))
    assert "narrow_keys_read_wide" in assert_parity(changed(case, updates=1.0), Npu()).withheld


def test_an_error_on_the_device_fails_the_test(card):
    card.fault = "error code is 507035"
    with pytest.raises(AssertionError, match="error: scatter_update failed on the device"):
        assert_parity(UPDATE, Npu())


def test_the_command_reaches_the_kernel_and_replays_it_without_the_card(card, cli):
    live = cli("parity scatter_add_with_sorted scatter_update --cases 25 --record card.jsonl --json").json
    assert {row["operator"] for row in live["rows"] if row["compared"] == "kernel"} == {ADD.operator, UPDATE.operator}
    assert live["versions"]["device"] == "Ascend950PR_9589, 64 vector cores"
    card.visible = False
    assert cli("parity --replay card.jsonl --json").json == live


def test_a_fault_stops_the_command_and_is_recorded(card, cli):
    card.fault = "error code is 507035"
    outcome = cli("parity unique --cases 9 --record card.jsonl --json")
    assert (outcome.status, outcome.json["cases"]) == (1, 1)
    assert "the device has faulted" in outcome.json["stopped"]
    replayed = cli("parity --replay card.jsonl")
    assert replayed.status == 1
    assert "507035" in replayed.out
