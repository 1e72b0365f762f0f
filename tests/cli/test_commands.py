import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import ascendsim
from ascendsim.chips import CHIPS
from ascendsim.cli.console import compiling_notice
from ascendsim.operators import OPERATORS


def test_run_saves_what_the_kernel_selects(cli):
    x = np.arange(5000, dtype=np.float32)
    np.savez("both.npz", x=x, mask=x % 3 == 0)
    outcome = cli("run masked_select both.npz -o y.npy")
    assert outcome.status == 0
    assert np.array_equal(np.load("y.npy"), x[::3])
    for part in ("gather_mask", "Load on each core", "No findings", "float32 (1667,), saved in y.npy"):
        assert part in outcome.out
    assert max(map(len, outcome.out.splitlines())) <= 80


def test_several_outputs_go_to_one_file_or_to_one_each(cli):
    line = "run unique [5,3,5] return_inverse=true"
    assert cli(f"{line} -o all.npz").status == cli(f"{line} -o a.npy -o b.bin").status == 0
    with np.load("all.npz") as saved:
        assert saved["output_0"].tolist() == np.load("a.npy").tolist() == [3, 5]
        assert saved["output_1"].tolist() == np.fromfile("b.bin", np.int64).tolist() == [1, 0, 1]
    assert "gave 2 outputs" in cli(f"{line} -o c.npy").refusal


def test_a_finding_exits_with_1_and_names_its_defect(cli):
    line = "run scatter_add_with_sorted [0]:float32:broadcast=1x32 1 [1]"
    outcome = cli(f"{line} --json")
    assert outcome.status == 1
    overrun = next(it for it in outcome.json["findings"] if it["kind"] == "out_of_bounds_write")
    assert overrun["defect"] == "simd_index_unchecked"
    assert f"{Path(overrun['location']['file']).name}:{overrun['location']['line']}" in cli(line).out
    assert "out_of_bounds_write" not in cli(f"{line} --repaired").out


def save_long_sums():
    updates = np.random.default_rng(0).standard_normal((400, 32), np.float32)
    np.savez("sums.npz", var=np.zeros((1, 32), np.float32), updates=updates, sorted_index=np.zeros(400, np.int64))


@pytest.mark.parametrize("deterministic", [False, True])
def test_determinism(cli, deterministic):
    save_long_sums()
    outcome = cli(f"run scatter_add_with_sorted sums.npz deterministic={deterministic} --determinism --json")
    assert outcome.json["determinism"]["depends_on_order"] is not deterministic
    assert outcome.status == (0 if deterministic else 1)


def test_a_sum_in_another_order_is_right_but_not_called_equal(cli):
    save_long_sums()
    outcome = cli("run scatter_add_with_sorted sums.npz")
    assert (outcome.status, "The bits differ, but the output is right" in outcome.out) == (0, True)


def test_any_duplicate_may_win_but_the_race_is_a_finding(cli):
    outcome = cli("run scatter_update [0,0]:float32 [1,1] [5,6]:float32 --chip 2,196608 --schedule 1 --json")
    assert (outcome.status, outcome.json["reference"]["right"]) == (1, True)
    assert [it["kind"] for it in outcome.json["findings"]] == ["race"]


def test_an_input_with_no_right_answer_is_still_run(cli):
    outcome = cli("run indirect_load [1,2]:float32 [2] 0 --json")
    assert (outcome.status, outcome.json["reference"]["right"]) == (1, None)
    assert "out_of_bounds_read" in [it["kind"] for it in outcome.json["findings"]]


def test_plan_takes_shapes_that_would_not_fit_in_memory(cli):
    outcome = cli("plan masked_select x=float32:40000000000 mask=bool:40000000000 --chip 48,196608 --json")
    arrays = (ascendsim.placeholder(40_000_000_000, dtype) for dtype in ("float32", "bool"))
    expected = ascendsim.plan("masked_select", *arrays, chip=ascendsim.Chip(48, 196608))
    assert outcome.json["plan"]["tiling"] == expected.tiling
    assert (outcome.status, [it["name"] for it in outcome.json["defects"]]) == (1, ["offset_wrap"])
    assert cli("plan masked_select float32:40000000000 bool:40000000000 --repaired").status == 0


def test_chips_and_defects_list_everything(cli):
    assert [chip["name"] for chip in cli("chips --json").json["chips"]] == list(CHIPS)
    assert set(CHIPS) <= set(cli("chips").out.split())
    assert {it.name for operator in OPERATORS.values() for it in operator.defects} <= set(cli("defects").out.split())
    assert list(cli("defects unique --json").json["defects"]) == ["unique"]


def test_demo_shows_that_only_the_atomic_path_varies(cli):
    outcome = cli("demo --json")
    assert (outcome.status, outcome.json["format_version"]) == (0, 1)
    assert len(set(outcome.json["atomic"]["digests"])) > 1
    assert len(set(outcome.json["deterministic"]["digests"])) == 1
    assert "The deterministic path's bits do not change." in cli("demo").out
    for language, kind in (("ascendc", "pipe_hazard"), ("triton", "out_of_bounds_read")):
        if "skipped" not in (shown := outcome.json[language]):
            assert ({it["kind"] for it in shown["findings"]}, shown["findings_when_repaired"]) == ({kind}, [])


def test_a_message_in_a_log_stays_on_one_line(cli, monkeypatch):
    monkeypatch.delenv("COLUMNS")
    lines = cli("defects unique").out.splitlines()
    assert all(any(line.endswith(it.trigger) for line in lines) for it in ascendsim.vendor_defects("unique"))
    assert not any(line.endswith(" ") for line in lines)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run", "Missing argument"),
        ("walk", "No such command"),
        ("run unique [1] --fast", "No such option"),
        ("run add.cpp", "build it with `ascendsim cc add.cpp -o demo`"),
        ("exec add.asc", "add.asc is C++ source"),
        ("run uniq", "did you mean unique?"),
        ("run unique", "missing x; unique takes x= [return_inverse=false]"),
        ("run unique [1] [2]", "one argument too many"),
        ("run unique [1] x=[2]", "x is given twice"),
        ("run unique [1] return_count=true", "did you mean return_counts?"),
        ("run unique [1] return_counts=maybe", "must be true or false"),
        ("plan unique flaot32:4", "'flaot32' is not a dtype"),
        ("plan unique int8:99999999999x99999999999", "the limit is"),
        ("plan unique int8:4 --chip 4", "CORES,UB_BYTES"),
        ("plan masked_select int8:4 bool:4 --chip Ascend950PR_9589", "cannot run masked_select"),
        ("plan masked_select int8:4 bool:5", "do not broadcast"),
    ],
)
def test_bad_usage_gets_one_line(cli, line, cause):
    assert cause in cli(line).refusal


def test_a_name_stays_text(cli):
    name = "[bold]\x1b[2J:smile:.npy"
    assert cli("run unique", name).refusal == r"error: x: [bold]\x1b[2J:smile:.npy does not exist"
    assert r"[bold]\x1b[2J:smile:.npy" in cli("run unique [1] -o", name).out


def test_the_notice_comes_once_and_only_with_a_compile(capsys):
    with compiling_notice():
        assert capsys.readouterr().err == ""
        for _ in range(2):
            numba.njit(lambda: 1)()
    out, err = capsys.readouterr()
    assert (out, err.count("Compiling")) == ("", 1)


def test_plan_imports_neither_torch_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "ascendsim", "plan", "unique", "int64:100"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=os.path.dirname(ascendsim.__path__[0]))
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, imported & {"numpy", "numba", "torch"}) == (0, {"numpy"})


def test_indirect_load_takes_expressions_lists_operands_and_views(cli):
    np.savez("bag.npz", x=np.arange(12, dtype=np.float32).reshape(4, 3), **{"operands.w": np.float32([[1], [10]])})
    line = "run indirect_load bag.npz index=[3,1]:2x1:broadcast=2x3 axis=0 reduce=sum reduce_axes=[1] -o y.npy --json"
    outcome = cli(line, "post_expr=(y + 0.5) * w")
    assert (outcome.status, outcome.json["plan"]["tiling"]["index_layout"]) == (0, "zero_stride")
    assert np.load("y.npy").tolist() == [31.5, 135]
    plan = cli("plan indirect_load float32:4x3 int64:2x3 axis=-1 template=simt --json").json["plan"]
    assert (plan["path"], plan["tiling"]["input_layout"]) == ("simt", "dense")
