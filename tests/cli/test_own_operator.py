import json
import sys
from pathlib import Path

import numpy as np
import pytest

SOURCE = """
import ascendsim
from ascendsim import lang


@lang.kernel(compiled=False)
def copy(core, x, y, shift):
    for at in range(x.size):
        y.set_value((at + shift) % x.size, x.get_value(at))


def tiling(chip, x, *, shift, label, extras):
    if x.ndim != 1:
        raise ValueError("x must be 1-D")
    return ascendsim.Plan(cores_used=1, path=label, tiling={name: it.shape for name, it in (extras or {}).items()})


def launch(device, plan, x, *, shift, label, extras):
    y = device.output("y", x.shape, x.dtype)
    device.launch(copy, 1, device.input("x", x), y, shift)
    return device.read(y)


def same(x, *, shift=0, label="main", extras=None):
    return x


mine = lang.operator("mine", reference=same, tiling=tiling, launch=launch)
"""


@pytest.fixture(autouse=True)
def own_file(cli):
    Path("own_ops.py").write_text(SOURCE)
    yield
    sys.modules.pop("own_ops", None)


@pytest.mark.parametrize("source", ["own_ops.py", "own_ops"])
def test_it_runs_from_a_file_or_a_module(cli, source):
    assert cli(f"run {source}:mine [1,2,3]:int32 -o y.npy").status == 0
    assert np.load("y.npy").tolist() == [1, 2, 3]


def test_a_wrong_result_with_no_finding_exits_with_1(cli):
    outcome = cli("run own_ops.py:mine [1,2,3]:int32 shift=1 --json")
    assert (outcome.status, outcome.json["findings"]) == (1, [])
    assert (outcome.json["reference"]["right"], outcome.json["reference"]["count"]) == (False, 3)
    assert "element 0: 3, expected 1" in cli("run own_ops.py:mine [1,2,3]:int32 shift=1").out


def test_words_and_mappings_reach_it(cli):
    plan = cli("plan own_ops.py:mine int8:4 label=1.npy extras.w=int8:2x3 extras.b=[1]:int8 --json").json["plan"]
    assert (plan["path"], plan["tiling"]) == ("1.npy", {"w": [2, 3], "b": [1]})


def test_its_errors_name_the_line(cli):
    assert cli("plan own_ops.py:mine int8:2x2").refusal == "error: x must be 1-D (own_ops.py:14)"
    assert "has no operator named 'same'; it has mine" in cli("plan own_ops.py:same").refusal
    assert "own_ops.py:NAME" in cli("plan own_ops.py").refusal
    assert "gone.py: No such file" in cli("plan gone.py:mine").refusal
    assert "No module named 'gone'" in cli("plan gone:mine").refusal


def test_a_crash_keeps_its_traceback_and_is_not_taken_for_a_finding(cli):
    Path("crashing_ops.py").write_text("1 / 0")
    outcome = cli("plan crashing_ops.py:mine")
    assert (outcome.status, "Traceback" in outcome.err, "ZeroDivisionError" in outcome.err) == (2, True, True)


def test_its_findings_go_to_sarif_at_their_line(cli):
    Path("own_ops.py").write_text(SOURCE.replace("x.get_value(at)", "x.get_value(at + 1)"))
    assert cli("run own_ops.py:mine [1,2,3]:int32 --sarif out.sarif").status == 1
    first = json.loads(Path("out.sarif").read_text())["runs"][0]["results"][0]
    place = first["locations"][0]["physicalLocation"]
    assert first["ruleId"] == "out_of_bounds_read"
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("own_ops.py", 9)
    assert "ends in .sarif" in cli("run own_ops.py:mine [1] --sarif own_ops.py").refusal
