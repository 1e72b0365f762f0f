import os
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from ascendsim.arrays import to_torch
from ascendsim.cli import files
from ascendsim.cli.values import parse_value, read_tensor

pytestmark = pytest.mark.usefixtures("cli")
X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.mark.parametrize("suffix", files.SUFFIXES)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float8_e5m2", "float8_e4m3fn", "int64", "bool"])
def test_what_is_saved_loads_back(suffix, dtype):
    array = X.astype(dtype)
    files.write_outputs([Path(f"y{suffix}")], [array])
    loaded = read_tensor(f"y{suffix}:{dtype}:2x3")
    assert (loaded.dtype, loaded.shape, loaded.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert os.listdir() == [f"y{suffix}"]


def test_files_that_torch_and_safetensors_wrote():
    tensor = to_torch(X).bfloat16()
    torch.save(tensor.T, "Tensor.scatter_add_.0.forward.input.1.pt")
    safetensors.torch.save_file({"model.wte.weight": tensor, "other": tensor + 1}, "model.safetensors")
    transposed = read_tensor("Tensor.scatter_add_.0.forward.input.1.pt")
    assert (transposed.dtype, transposed.strides, transposed.tolist()) == ("bfloat16", (2, 6), X.T.tolist())
    assert read_tensor("model.safetensors:model.wte.weight").tolist() == X.tolist()
    assert read_tensor("model.safetensors", "other").tolist() == (X + 1).tolist()


def test_bfloat16_stored_as_integers_and_big_endian_floats():
    np.save("bits.npy", X.astype("bfloat16").view(np.int16))
    np.save("big.npy", X.astype(">f4"))
    assert read_tensor("bits.npy:bfloat16").tolist() == read_tensor("big.npy:float32").tolist() == X.tolist()


def test_literals_and_views():
    assert [parse_value(text, "a") for text in ("-1", "0,2", "True", "none", "sum")] == [-1, [0, 2], True, None, "sum"]
    rows = parse_value("[3,4]:int32:2x1:broadcast=2x3", "a")
    assert (rows.dtype, rows.strides, rows.tolist()) == (np.int32, (4, 0), [[3, 3, 3], [4, 4, 4]])
    assert parse_value("float16:1000000x100000", "a", shapes_only=True).strides == (200000, 2)


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".pt", ".safetensors"])
@pytest.mark.parametrize("kept", [0, 9, -8])
def test_a_truncated_file_gets_one_line(cli, suffix, kept):
    files.write_outputs([path := Path(f"x{suffix}")], [X])
    path.write_bytes(path.read_bytes()[:kept])
    assert f"x: cannot read {path}: " in cli(f"run unique x={path}").refusal


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("gone.npy", "gone.npy does not exist"),
        ("x.csv", "is not a tensor file"),
        ("x.bin", "give its dtype and shape"),
        ("x.bin:float32:2x4", "has 24 bytes, but float32 (2, 4) takes 32"),
        ("x.bin:complex128", "no whole number"),
        ("x.bin:flaot32:6", "'flaot32' is not understood"),
        ("x.npy:int32", "holds float32, not the bits of int32"),
        ("half.npy", "name it, as half.npy:bfloat16"),
        ("two.npz", "pick one as two.npz:KEY, from a, b"),
        ("two.npz:c", "has no tensor 'c'"),
        ("float32:4", "has no values"),
        ("[1,2", "is not a list of numbers"),
        ("[1.5]:int32", "must hold int32 values"),
    ],
)
def test_a_bad_tensor_gets_its_cause(cli, value, cause):
    X.tofile("x.bin")
    np.save("x.npy", X)
    np.save("half.npy", X.astype("bfloat16"))
    np.savez("two.npz", a=X, b=X)
    assert cause in cli(f"run unique x={value}").refusal


def test_a_damaged_header_gets_one_line(cli):
    np.save("x.npy", X)
    Path("x.npy").write_bytes(Path("x.npy").read_bytes().replace(b"}", b"("))
    assert "cannot read x.npy" in cli("run unique x.npy").refusal


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.pt"])
def test_loading_runs_no_code(cli, name):
    objects = np.array([MakesAFolder()])
    np.save("x.npy", objects)
    np.savez("x.npz", x=objects)
    torch.save(MakesAFolder(), "x.pt")
    assert f"cannot read {name}" in cli(f"run unique x={name}").refusal
    assert not os.path.exists("ran")


@pytest.mark.parametrize("words", ["x=x.pt", "x=[1] -o y.pt"])
def test_pt_says_that_it_needs_torch(cli, monkeypatch, words):
    torch.save(torch.ones(2), "x.pt")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "needs torch; pip install torch" in cli(f"run unique {words}").refusal


@pytest.mark.parametrize(
    ("output", "cause"),
    [("x.npy", "is an input"), ("link.npy", "is an input"), ("no/y.npy", "does not exist"), ("y.txt", "must end in")],
)
def test_a_bad_destination_is_refused(cli, output, cause):
    np.save("x.npy", X)
    os.symlink("x.npy", "link.npy")
    assert cause in cli(f"run unique x.npy -o {output}").refusal
    assert np.array_equal(np.load("x.npy"), X)


def test_a_failed_write_leaves_the_old_files(monkeypatch):
    def disk_full(path, **arrays):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    Path("a.npy").write_bytes(b"old")
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(ValueError, match=r"cannot write b\.npz: No space left"):
        files.write_outputs([Path("a.npy"), Path("b.npz")], [X, X])
    assert (os.listdir(), Path("a.npy").read_bytes()) == (["a.npy"], b"old")
