import gc
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

from ascendsim import Kind, npu
from ascendsim.cli import main
from ascendsim.triton import TritonMode

from .standins import tl, torch, triton

ROOT = Path(__file__).parents[2]
SCALE = tl.constexpr(2)


@triton.jit
def scale(x_ptr, n, BLOCK: tl.constexpr):
    lanes = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x_ptr + lanes, SCALE * tl.load(x_ptr + lanes, mask=lanes < n), mask=lanes < n)


def state_of_the_process():
    packages = {name: it for name, it in sys.modules.items() if name.split(".")[0] in ("triton", "torch_npu")}
    owners = torch.Tensor, torch.nn.Module, torch.library.Library
    ours = [getattr(torch, name, None) for name in ("npu", "Generator", "manual_seed", "set_default_device")]
    modes = torch.overrides._get_current_function_mode_stack()
    return packages, [dict(vars(it)) for it in owners], ours, modes, dict(os.environ)


def test_leaving_restores_the_process_even_after_an_error():
    before = state_of_the_process()
    with pytest.raises(ZeroDivisionError), TritonMode(), TritonMode("Ascend910B4"):
        torch.set_default_device("npu")
        raise ZeroDivisionError
    assert state_of_the_process() == before
    with pytest.raises(RuntimeError, match="runs only under one"):
        scale[(1,)](torch.ones(1), 1, 1)


@pytest.mark.parametrize(("chip", "vectors", "cubes"), [(None, 48, 24), ("Ascend910B4", 40, 20)])
def test_the_device_is_the_chosen_chip(chip, vectors, cubes):
    with TritonMode(chip):
        import torch_npu

        properties = triton.runtime.driver.active.utils.get_device_properties(torch.npu.current_device())
        assert (properties["num_vectorcore"], properties["num_aicore"]) == (vectors, cubes)
        assert torch_npu.npu.get_device_name() == (chip or "Ascend910B2")
        assert not npu.available()


def test_tensors_move_between_the_devices_as_copies(clean):
    host = torch.ones(3)
    device = host.npu()
    assert (device.device.type, (device + 1).is_npu, device.cpu().device.type) == ("npu", True, "cpu")
    assert isinstance(device.device, torch.device)
    assert device.to(torch.device("npu", 0)) is device
    back = device.cpu()
    scale[(1,)](device, 3, 4)
    assert (host.tolist(), back.tolist(), device.tolist()) == ([1] * 3, [1] * 3, [2] * 3)
    with torch.device("npu"):
        assert torch.zeros(1).is_npu
    assert torch.empty(2, device="npu").copy_(7).tolist() == [7, 7]
    rows = torch.arange(8, device="npu").reshape(2, 4)
    assert rows[:, 1:].copy_(rows[:, :-1]).tolist() == [[0, 1, 2], [4, 5, 6]]
    with torch.autocast("npu", torch.bfloat16):
        assert (device[None] @ device[:, None]).dtype == torch.bfloat16
    assert torch.nn.Linear(2, 2).to("npu", torch.float16).weight.is_npu


def test_a_run_keeps_no_tensor_alive(clean):
    x = torch.ones(3)
    storage = weakref.ref(x.untyped_storage())
    gc.disable()
    try:
        scale[(1,)](x, 3, 4)
        del x
        assert storage() is None
    finally:
        gc.enable()


def test_a_changed_global_is_seen(clean, monkeypatch):
    x = torch.ones(1)
    scale[(1,)](x, 1, 4)
    monkeypatch.setitem(globals(), "SCALE", tl.constexpr(5))
    scale[(1,)](x, 1, 4)
    assert x.item() == 10


@pytest.mark.parametrize(
    ("grid", "arguments", "message"),
    [
        (4, (1, 4), "the grid must be a tuple of integers"),
        ((-1,), (1, 4), "none of them negative"),
        ((1,), (1,), "without its argument BLOCK"),
        ((1,), (object(), 4), "n must be a tensor, a number"),
    ],
)
def test_a_bad_launch_names_its_cause(mode, grid, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        scale[grid](torch.ones(1), *arguments)


def test_code_is_cached_on_disk_and_a_damaged_file_is_replaced(clean, monkeypatch, tmp_path):
    from ascendsim.triton.native import loading

    monkeypatch.setenv("ASCENDSIM_CACHE_DIR", str(tmp_path))
    compiled, compile_text = [], loading._compile
    monkeypatch.setattr(loading, "_compile", lambda text: compiled.append(text) or compile_text(text))
    x = torch.ones(1)
    for compilations, damages in ((1, False), (1, True), (2, False)):
        triton.jit(scale.fn)[(1,)](x, 1, 4)
        assert len(compiled) == compilations
        (file,) = (tmp_path / "triton").iterdir()
        if damages:
            file.write_bytes(file.read_bytes()[:-9])
    assert x.item() == 8


@triton.autotune([triton.Config({"BLOCK": it}, multibuffer=True) for it in (1 << 17, 8, 16)], key=["n"])
@triton.heuristics({"MASKED": lambda arguments: arguments["n"] % 8 != 0})
@triton.jit
def increment(x_ptr, n, BLOCK: tl.constexpr, MASKED: tl.constexpr):
    lanes = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(x_ptr + lanes, 1, mask=lanes < n if MASKED else None)


@pytest.mark.parametrize("all_configs", [False, True])
def test_autotune_drops_what_cannot_fit_and_can_check_the_rest(all_configs):
    x = torch.zeros(24)
    with TritonMode(all_configs=all_configs) as mode:
        increment[lambda meta: (triton.cdiv(24, meta["BLOCK"]),)](x, 24)
    assert x.tolist() == [1] * 24
    assert increment.best_config.kwargs == {"BLOCK": 8}
    assert [it.kind for it in mode.findings] == [Kind.OUT_OF_BOUNDS_WRITE] * all_configs
    assert all("BLOCK=16" in it.message for it in mode.findings)


SCRIPT = """\
import sys, torch, torch_npu, triton, triton.language as tl

@triton.jit
def fill(x_ptr):
    tl.store(x_ptr + tl.arange(0, 4), 1)  # 填充

x = torch.empty(int(sys.argv[1]), device="npu")
fill[(1,)](x)
print(x.tolist(), torch.npu.get_device_name(), sys.argv[2:])
sys.exit(3)
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
def test_exec_runs_a_script_as_it_was_saved(tmp_path, capsys, encoding):
    script = tmp_path / "fill.py"
    script.write_text("# coding: gbk\n" * (encoding == "gbk") + SCRIPT, encoding, newline="\r\n")
    assert main(["exec", "--chip", "Ascend910B4", str(script), "4", "--chip"]) == 3
    assert capsys.readouterr().out == "[1.0, 1.0, 1.0, 1.0] Ascend910B4 ['--chip']\n"
    assert main(["exec", str(script), "3"]) == 1
    assert "x_ptr[0:4]" in capsys.readouterr().err


def test_torchs_own_imports_of_triton_survive_the_mode():
    program = """
import torch
from ascendsim.triton import TritonMode
with TritonMode():
    weight = torch.ones(2, device="npu", requires_grad=True)
    optimiser = torch.optim.SGD([weight], lr=1)  # which imports dynamo, which looks at triton
    weight.sum().backward()
    optimiser.step()
assert torch.compile(lambda x: x + 1, backend="eager")(weight).tolist() == [1, 1]
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)


def test_a_graph_takes_effect_only_when_it_is_replayed(clean):
    x, graph = torch.ones(3, device="npu"), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        y = x.add_(1)[1:] + 10
        scale[(1,)](y, 2, 4)
    assert (x.tolist(), clean.runs) == ([1, 1, 1], [])
    graph.replay()
    graph.replay()
    assert (x.tolist(), y.tolist()) == ([3, 3, 3], [26, 26])
