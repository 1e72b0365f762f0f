import json
import pickle
import runpy
import sys

import numpy as np
import pytest

import ascendsim
from ascendsim import Kind
from ascendsim.cli import main
from ascendsim.npu.versions import installed
from ascendsim.torch import SimulatorMode
from ascendsim.triton import operator

from .standins import tl, torch, triton


@triton.jit
def add_parts(x_ptr, out_ptr, n, stride):
    lanes = tl.program_id(0) * 4 + tl.arange(0, 4)
    x = tl.load(x_ptr + lanes * stride, mask=lanes < n)
    tl.atomic_add(out_ptr, tl.sum(tl.where(x > 0, x * x, 0)))


@triton.jit
def root(x_ptr, out_ptr):
    tl.store(out_ptr, tl.sqrt(tl.load(x_ptr)).to(tl.float16))


@triton.jit
def product(a_ptr, b_ptr, out_ptr):
    tile = tl.arange(0, 3)[:, None] * 3 + tl.arange(0, 3)
    tl.store(out_ptr + tile, tl.dot(tl.load(a_ptr + tile), tl.load(b_ptr + tile)))


def positive_norm(x, outputs=1):
    squares, out = torch.zeros(1, device="npu"), torch.empty(outputs, dtype=torch.float16, device=x.device)
    add_parts[(triton.cdiv(len(x), 4),)](x, squares, len(x), x.stride(0))
    root[(1,)](squares, out)
    return out


def sum_of_squares(x):
    add_parts[(triton.cdiv(len(x), 4),)](x, out := x.new_zeros(1), len(x), 1)
    return out


def matmul(a, b):
    product[(1,)](a, b, out := torch.empty_like(a))
    return out


NORM = operator(positive_norm, reference=lambda x, outputs=1: x.relu().norm().half().expand(outputs), rtol=1e-3)
X = np.array([3, 0, -1, 0, 0, 0, 4, 0, 12, 0, -2, 0], np.float32)[::2]


def test_a_host_function_is_simulated_and_judged():
    run = ascendsim.simulate(NORM, X)
    assert (run.outputs[0].tolist(), run.findings) == ([13], ())
    assert ascendsim.judge(NORM, run.outputs, X).right
    assert not ascendsim.judge(NORM, run.outputs[0] + 1, X).right
    assert pickle.loads(pickle.dumps(NORM)).reference(X).tolist() == [13]


def test_an_output_that_no_program_writes_is_a_finding_with_a_report(tmp_path):
    run = ascendsim.simulate(NORM, X, outputs=2)
    assert [(it.kind, it.offset) for it in run.findings] == [(Kind.UNWRITTEN_OUTPUT, 1)]
    run.save_report(tmp_path / "run.html")
    assert "output[1]" in (tmp_path / "run.html").read_text(encoding="utf-8")


def test_explain_follows_an_element_through_launches_reductions_and_atomics():
    run = ascendsim.simulate(NORM, X)
    explanation = run.explain(0)
    assert sorted(map(str, explanation.inputs)) == ["x[0]", "x[3]", "x[4]"]
    assert explanation.cores == (0, 1)
    computed = [(it.operation, it.result) for it in explanation.steps if it.location and it.operation != "copy"]
    assert computed[-3:] == [("add", 169), ("sqrt", 13), ("cast", 13)]
    assert run.writers().tolist() == [[0, 0]]


def test_explain_gives_the_terms_of_a_product():
    a = np.random.default_rng(0).standard_normal((3, 3), np.float32)
    explanation = ascendsim.simulate(operator(matmul, reference=torch.matmul), a, a + 1).explain((1, 2))
    assert sorted(map(str, explanation.inputs)) == ["a[1, 0]", "a[1, 1]", "a[1, 2]", "b[0, 2]", "b[1, 2]", "b[2, 2]"]
    assert [it.operation for it in explanation.steps].count("multiply_add") == 3


def test_float_atomics_depend_on_the_order():
    x = np.random.default_rng(0).random(200, np.float32)
    answer = ascendsim.check_determinism(operator(sum_of_squares, reference=lambda x: x @ x), x)
    assert answer.depends_on_order
    assert "tl.atomic_add" in answer.unordered[0].location.source


def test_the_pytorch_mode_routes_a_call_to_it():
    a = torch.arange(9.0).reshape(3, 3)
    with SimulatorMode(routes={"aten::mm": operator(matmul, reference=torch.matmul)}) as mode:
        result = torch.mm(a, a)
    assert torch.equal(result, a @ a)
    assert len(mode.runs) == 1


OPERATORS = """
import numpy as np
import torch
from hypothesis import strategies as st

from ascendsim.triton import TritonMode, operator

with TritonMode():
    import triton
    import triton.language as tl


@triton.jit
def double_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    lanes = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + lanes, 2 * tl.load(x_ptr + lanes, mask=lanes < n), mask=lanes < n)


def double(x):
    out = torch.empty(len(x), device="npu")
    double_kernel[(triton.cdiv(len(x), 8),)](x, out, len(x), 8)
    return out


def without_the_tail(x):
    out = torch.empty_like(x)
    double_kernel[(len(x) // 8,)](x, out, len(x), 8)
    return out


def differs_under_triton(x):
    return double(x) + type(double_kernel).__module__.startswith("triton")


HOSTS = double, without_the_tail, differs_under_triton
RIGHT, SHORT, TWO_FACED = (operator(it, reference=lambda x: 2 * x) for it in HOSTS)
cases = st.integers(8, 40).map(lambda n: {"x": np.arange(n, dtype=np.float32)})
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "doubling.py").write_text(OPERATORS)
    yield "doubling.py"
    sys.modules.pop("doubling", None)


def test_fuzz_finds_and_shrinks_a_missing_tail(source, capsys):
    assert main(["fuzz", f"{source}:SHORT", "--max-cases", "8", "--workers", "1", "--json"]) == 1
    (failure,) = json.loads(capsys.readouterr().out)["failures"]
    assert failure["symptom"] == "unwritten_output"
    (reproducer,) = (it for name, it in runpy.run_path(failure["test"]).items() if name.startswith("test"))
    with pytest.raises(AssertionError, match=r"output\[8\]"):
        reproducer()


@pytest.mark.skipif(not installed("triton"), reason="the real Triton is not installed")
def test_parity_runs_the_same_source_under_the_real_triton_and_replays(source, capsys):
    words = ["parity", f"{source}:RIGHT", f"{source}:TWO_FACED", "--json"]
    assert main([*words, "--backend", "triton-interpreter", "--cases", "3", "--record", "it.jsonl"]) == 1
    recorded = json.loads(capsys.readouterr().out)
    assert [it["operator"] for it in recorded["failures"]] == ["differs_under_triton"] * 3
    assert recorded["rows"][1]["outcomes"] == {"identical": 3}
    assert main([*words, "--replay", "it.jsonl"]) == 1
    assert json.loads(capsys.readouterr().out)["rows"] == recorded["rows"]
    assert main(["parity", "--replay", "it.jsonl"]) == 2
    assert "operator double, which is not built in" in capsys.readouterr().err
