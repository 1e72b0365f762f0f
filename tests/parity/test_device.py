"""Parity with a real device. Without one these skip, and `test_npu_backend.py` runs them on the stand-in."""

import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from ascendsim.operators import OPERATORS
from ascendsim.testing.backends import Npu
from ascendsim.testing.parity import assert_parity


@pytest.mark.npu
@pytest.mark.parametrize("operator", OPERATORS)
@settings(max_examples=40)
@given(data=st.data())
def test_the_device_agrees_with_the_simulator(operator, data):
    device = Npu()
    comparison = assert_parity(data.draw(device.cases(operator)), device)
    event(f"{comparison.path}: {comparison.values_only or comparison.withheld or comparison.verdict.kind}")
