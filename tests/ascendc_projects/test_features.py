"""A project is an operator like any other."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import strategies as st

import ascendsim
from ascendsim import ascendc
from ascendsim.testing.fuzzing import fuzz

from .projects import SCALE, X, scaled

pytestmark = pytest.mark.usefixtures("any_compiler")


@pytest.fixture
def op(any_compiler):
    return ascendc.operator(SCALE, reference=scaled, rtol=1e-3)


def test_judge_holds_an_output_to_the_reference(op):
    assert ascendsim.judge(op, X * np.float32(2.001), X).right
    assert not ascendsim.judge(op, X * np.float32(2.01), X).right


def test_schedules_explanations_and_reports(op, tmp_path):
    run = ascendsim.simulate(op, X, schedule=3)
    assert "scale.cpp" in str(run.explain(300)) and "x[300]" in str(run.explain(300))
    assert run.writers([300])[0, 0] == 1
    run.save_report(tmp_path / "report.html")
    assert "Scale" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_it_survives_pickling(op):
    np.testing.assert_array_equal(ascendsim.simulate(pickle.loads(pickle.dumps(op)), X).outputs[0], X * 2)


def test_fuzz_needs_only_shapes_and_finds_a_lost_tail(edited, tmp_path):
    folder = edited(
        "scale",
        ("op_host/scale.cpp", "Ops::Base::CeilDiv(length, tiling->share)", "std::max(length / tiling->share, 1u)"),
    )
    op = ascendc.operator(folder, reference=scaled)
    with ThreadPoolExecutor(1) as pool:
        campaign = fuzz(op, st.integers(1, 600), max_cases=8, shrink_seconds=0, executor=pool, directory=tmp_path)
    assert {it.symptom for it in campaign.failures} == {"unwritten_output"}
    assert all(it.case.arguments["x"].size > 256 and it.case.chip.name for it in campaign.failures)


def test_fuzz_on_dask(op):
    distributed = pytest.importorskip("distributed")
    calls = st.fixed_dictionaries({"x": st.tuples(st.integers(1, 9), st.integers(1, 99)), "factor": st.just(0.5)})
    with distributed.Client(n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        campaign = fuzz(op, calls, max_cases=6, executor=client.get_executor(), workers=1)
    assert (campaign.cases, campaign.failures, campaign.stopped) == (6, [], None)
    assert "refused" not in campaign.paths


def test_torch_routes_a_call_to_it(op):
    torch = pytest.importorskip("torch")
    from ascendsim.torch import Route, SimulatorMode

    route = Route(op, arguments=lambda self, other: {"x": self, "factor": other})
    with SimulatorMode("Ascend910B2", routes={torch.ops.aten.mul: route}) as mode:
        y = torch.from_numpy(X) * 4.0
    assert y.tolist() == (X * 4).tolist()
    assert [it.plan.operator for it in mode.runs] == ["Scale"]
