"""Every path of every operator is run by the suite: by conformance cases, and by generated ones."""

import pytest
from hypothesis import given, settings

import ascendsim
from ascendsim.operators import OPERATORS
from ascendsim.testing import assert_sound
from ascendsim.testing.strategies import cases
from ascendsim.testing.strategies._cases import PATHS
from tests.cases import CASES, arguments


@pytest.mark.parametrize("operator", OPERATORS)
def test_the_conformance_cases_run_the_same_paths_as_the_strategies(operator):
    runnable = [it for it in CASES if it["op"] == operator and not it.get("plan_only") and "error" not in it["expect"]]
    plans = (
        ascendsim.plan(operator, **arguments(it | {"plan_only": True}), chip=ascendsim.Chip(**it["chip"]))
        for it in runnable
    )
    # The shipped unique refuses empty input, so only its repair has that path.
    assert {plan.path for plan in plans} == set(PATHS[operator]) - ({"empty"} if operator == "unique" else set())


@pytest.mark.parametrize(("operator", "path"), [(operator, path) for operator in OPERATORS for path in PATHS[operator]])
def test_generated_cases_run_the_path(operator, path):
    instructions = []

    @settings(max_examples=10)
    @given(cases(operator, path=path, refused=(operator, path) == ("unique", "empty"), max_bytes=2**17))
    def check(case):
        run = case.simulate(repaired=(operator, path) == ("unique", "empty"))
        assert run.plan.path == path
        instructions.append(sum(run.counts.values()))
        assert_sound(case)

    check()
    assert any(instructions) == (path != "empty")
