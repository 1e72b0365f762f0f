"""The harness against the two real back ends that need no device."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import Chip
from ascendsim.operators import OPERATORS
from ascendsim.testing import Case
from ascendsim.testing.backends import FlagGemsInterpreter, Observation, TorchCpu, _flaggems
from ascendsim.testing.parity import assert_parity, compare, observe

CHIP = Chip.named("Ascend910B2")


def interpreter():
    try:
        return FlagGemsInterpreter()
    except ImportError as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="module")
def flaggems():
    with interpreter() as backend:
        yield backend


@pytest.mark.parametrize("operator", OPERATORS)
@settings(max_examples=60)
@given(data=st.data())
def test_torchs_cpu_operators_give_right_values(operator, data):
    comparison = assert_parity(data.draw(TorchCpu().cases(operator, max_bytes=2**16)), TorchCpu())
    assert comparison.values_only
    assert comparison.verdict.right


class Planted(TorchCpu):
    """The last element of the last output is wrong."""

    def observe(self, case):
        observation = super().observe(case)
        *others, last = observation.outputs
        wrong = np.array(last)
        wrong.flat[-1] = -1e30 if wrong.dtype.kind == "f" else -1
        return replace(observation, outputs=(*others, wrong))


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_property_test_catches_a_planted_wrong_result(operator):
    @settings(phases=["generate"])
    @given(Planted().cases(operator, dtypes=["float32"], max_bytes=2**12))
    def agrees(case):
        if case.reference()[-1].size:
            assert_parity(case, Planted())

    with pytest.raises(AssertionError, match=f"{operator} on path .*: unexplained: .* is wrong in 1 element"):
        agrees()


@pytest.mark.parametrize(("path", "examples"), [("simple", 30), ("quick", 6), ("indices", 6)])
def test_flaggems_own_kernel_agrees_with_the_simulated_one(flaggems, path, examples):
    @settings(max_examples=examples)
    @given(flaggems.cases("unique", path=path))
    def agrees(case):
        comparison = assert_parity(case, flaggems)
        assert (comparison.path, comparison.values_only) == (path, None)
        x = case.arguments["x"]
        if x.dtype.kind != "f":  # which leaves no choice of zero or of NaN
            assert comparison.verdict.kind == "identical"

    agrees()


def test_a_bug_planted_in_flaggems_kernel_is_caught(monkeypatch, tmp_path):
    """It forgets to compare the first element of a tile with the last of the tile before."""
    with interpreter():
        source = _flaggems.flaggems_source().read_text()
    planted = tmp_path / "unique.py"
    planted.write_text(source.replace("tl.where(i0 > 0, i0 - 1, 0)", "tl.where(i0 % tile_size > 0, i0 - 1, i0)"))
    assert planted.read_text() != source
    monkeypatch.setattr(_flaggems, "flaggems_source", lambda: planted)
    with interpreter() as backend:
        assert_parity(Case("unique", {"x": np.arange(9000) // 9, "return_inverse": True}, CHIP), backend)
        with pytest.raises(AssertionError, match="unique on path indices: unexplained"):
            assert_parity(Case("unique", {"x": np.arange(9000) // 8, "return_inverse": True}, CHIP), backend)


@pytest.mark.parametrize(("x", "reason"), [(np.ones(2, "bfloat16"), "bfloat16"), (np.ones(0, "f4"), "empty input")])
def test_the_interpreter_withholds_what_it_cannot_judge(flaggems, x, reason):
    assert reason in assert_parity(Case("unique", {"x": x}, CHIP), flaggems).withheld


def test_a_back_end_refuses_an_operator_that_it_lacks(flaggems):
    with pytest.raises(ValueError, match="has unique, but not masked_select"):
        flaggems.cases("masked_select")
    with pytest.raises(ValueError, match="has unique, but not masked_select"):
        observe(Case("masked_select", {"x": [1], "mask": [True]}, CHIP), flaggems)


def test_without_flaggems_the_back_end_says_so(monkeypatch):
    monkeypatch.setattr(_flaggems, "flaggems_source", lambda: None)
    with pytest.raises(ImportError, match="flaggems-interpreter back end cannot run"):
        FlagGemsInterpreter()


def test_a_case_that_tiling_refuses_can_still_be_compared_by_values():
    case = Case("unique", {"x": np.zeros(0, "f4")}, CHIP)
    assert assert_parity(case, TorchCpu()).path == "refused"
    assert compare(case, Observation((np.zeros(1, "f4"),), "another kernel")).failed
