"""Parity for a user's own operator, through a function of theirs."""

import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import find
from hypothesis import strategies as st

from ascendsim import ascendc
from ascendsim.testing.backends import HostFunction
from ascendsim.testing.parity import compare, observe
from ascendsim.testing.recordings import Recorder, Recording
from tests.ascendc.conftest import any_compiler, compiler  # noqa: F401
from tests.ascendc_projects.projects import SCALE, scaled

MINE = """
import numpy as np
from hypothesis import strategies as st
from ascendsim import Plan, lang

@lang.kernel(compiled=False)
def copy(core, x, y, count):
    for at in range(count):
        y.set_value(at, x.get_value(at))

def operator(name, extra):
    def launch(device, plan, x):
        y = device.output("y", x.shape, x.dtype)
        device.launch(copy, 1, device.input("x", x), y, x.size + extra)
        return device.read(y)
    tiling = lambda chip, x: Plan(cores_used=1)
    return lang.operator(name, reference=lambda x: x, tiling=tiling, launch=launch, rtol=1e-3)

right, overrunning = operator("right", 0), operator("overrunning", 1)
cases = st.integers(1, 99).map(lambda size: {"x": np.arange(1, size + 1, dtype=np.float32)})

def same(x):
    y = x.copy()
    x[:] = 0
    return y

def close(x):
    return x * np.float32(1.0001)

def forgetful(x):
    pass
"""


@pytest.fixture
def parity(cli):
    Path("mine.py").write_text(MINE)

    def call(words):
        try:
            return cli(f"parity {words} --json")
        finally:
            sys.modules.pop("mine", None)

    return call


@pytest.mark.parametrize(
    ("words", "status", "compared", "outcome"),
    [
        ("mine.py:right --backend mine.py:same", 0, "kernel", "identical"),
        ("mine.py:right --backend mine.py:close", 1, "kernel", "unexplained"),
        ("mine.py:right --backend mine.py:close --values-only --chip Ascend910B4", 0, "values only", "reordered"),
        ("mine.py:right --backend mine.py:forgetful", 1, "nothing", "error"),
        ("mine.py:overrunning --backend mine.py:forgetful", 0, "nothing", "withheld"),
    ],
)
def test_a_run_and_its_replay_agree(parity, words, status, compared, outcome):
    for ran in parity(f"{words} --cases 2 --record it"), parity(f"{words.split()[0]} --replay it"):
        ((row,), got) = ran.json["rows"], ran.status
        assert (got, row["compared"], row["outcomes"]) == (status, compared, {outcome: 2})
    assert ("Ascend910B4" in Path("it").read_text()) == ("--chip" in words)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("mine.py:right", "--backend file.py:function"),
        ("mine.py:right --backend mine.py:cases", "mine.py has no function named 'cases'"),
        ("unique --backend mine.py:same", "one operator of your own"),
        ("unique --backend torch-cpu --values-only", "torch-cpu decides both itself"),
    ],
)
def test_bad_usage(parity, words, cause):
    assert cause in parity(words).refusal


@pytest.mark.usefixtures("any_compiler")
def test_a_project_needs_only_shapes(tmp_path):
    operator = ascendc.operator(SCALE, reference=scaled, rtol=1e-3)
    backend = HostFunction(lambda x, bias, factor, **rest: scaled(x, bias, factor), operator, same_kernel=False)
    case = find(backend.cases(operator.name, arguments=st.just(64)), lambda it: it.arguments["x"].dtype == np.float32)
    with Recorder(tmp_path / "it", backend.name, {}) as recorder:
        recorder.add(case, observe(case, backend))
    assert [compare(*it).verdict.right for it in Recording(tmp_path / "it", [operator])] == [True]
