import numpy as np
import pytest

import ascendsim
from tests.cases import CASES, arguments, summary

JUDGED = {"out_of_bounds_read", "out_of_bounds_write", "uninitialized", "race", "ub_overflow", "misaligned"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    expect, inputs = case["expect"], arguments(case) | {"chip": ascendsim.Chip(**case["chip"])}
    if "error" in expect:
        with pytest.raises((TypeError, ValueError), match=expect.get("defect")):
            ascendsim.plan(case["op"], **inputs)
        return

    plan, wanted = ascendsim.plan(case["op"], **inputs), dict(expect.get("plan", {}))
    for name, value in wanted.pop("tiling", {}).items():
        assert np.array_equal(plan.tiling[name], value), name
    assert {name: getattr(plan, name) for name in wanted} == wanted
    if case.get("plan_only"):
        assert "defect" not in expect or expect["defect"] in plan.defects
        return

    checked, unchecked = (ascendsim.simulate(case["op"], **inputs, check=check) for check in (True, False))
    outputs = [summary(output) for output in checked.outputs]
    assert outputs == expect.get("outputs", outputs)
    assert [summary(output) for output in unchecked.outputs] == outputs
    assert checked.counts == unchecked.counts
    if "findings" in expect:
        found = {finding.kind for finding in checked.findings} & JUDGED
        assert found >= set(expect["findings"]) if expect["findings"] else not found
    if "defect" in expect:
        named = checked.findings if expect.get("correct") is False else checked.findings + checked.notes
        assert expect["defect"] in {finding.defect for finding in named}
    if expect.get("correct"):
        assert all(finding.defect or finding.kind in expect.get("findings", ()) for finding in checked.findings)
    if expect.get("order") == "any" and "outputs" in expect:
        shuffled = ascendsim.simulate(case["op"], **inputs, schedule=1, check=False)
        assert [summary(output) for output in shuffled.outputs] == outputs
