"""Files as users hold them never crash a command, and are never taken for something else without a word."""

import gzip
import os
import pickle
import re
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import ascendsim
from ascendsim.arrays import as_array
from ascendsim.cli import files
from ascendsim.cli.values import parse_value, read_tensor

pytestmark = pytest.mark.usefixtures("cli")
ROOT = Path(__file__).parents[2]
X = np.float32([3, 1, 3])
T = torch.from_numpy(X)


def python(code, *words, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    return subprocess.run([sys.executable, "-c", code, *words], env=environment, capture_output=True, check=False)


def distinct(cli, *words):
    outcome = cli("run unique -o y.npy", *words)
    assert outcome.status == 0, outcome
    return np.load("y.npy").tolist(), outcome.err


@pytest.mark.parametrize("words", ["run unique x=meta.pt", "run unique all.pt", "judge unique [1] --observed meta.pt"])
def test_a_meta_tensor_is_refused(cli, words):
    torch.save(torch.empty(10**8, device="meta"), "meta.pt")
    torch.save({"x": torch.empty(4, device="meta")}, "all.pt")
    assert "meta device, which has no values" in cli(words).refusal


def test_plan_takes_a_meta_tensor_whose_memory_is_all_there(cli):
    torch.save(meta := torch.empty(10**4, 10**4, dtype=torch.bfloat16, device="meta").T, "meta.pt")
    assert cli("plan unique meta.pt").status == 0
    array = as_array("x", meta)
    assert (array.strides, array[-1, -1]) == ((2, 20000), 0)


def test_one_entry_that_cannot_be_used_does_not_spoil_the_others(cli):
    torch.save({"x": T, "meta": T.to("meta"), "sparse": T.to_sparse()}, "all.pt")
    np.savez("all.npz", x=X, config=np.array({"lr": 0.1}))
    assert distinct(cli, "all.pt:x")[0] == distinct(cli, "all.npz:x")[0] == distinct(cli, "all.npz")[0] == [1, 3]
    assert "must be a dense tensor" in cli("run unique all.pt:sparse").refusal
    assert "could run code" in cli("run unique all.npz:config").refusal


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ({"loss": T[0], "model": {"x": T}}, "pick one as c.pt:KEY, from model.x, loss"),
        ({"x": [T, T], "loss": T[0]}, "from x.0, x.1, loss"),
        ({"x": [3, 1, 3], "loss": T[0]}, "c.pt:x: it holds a Python list"),
        ({"model": {"x": 3}, "loss": T[0]}, "holds several entries"),
        ({"a.b": T, "a": {"b": T}}, "two entries of that name"),
        (3, "it holds a Python int"),
    ],
)
def test_a_checkpoint_is_not_run_on_its_loss(cli, stored, cause):
    torch.save(stored, "c.pt")
    assert cause in cli("run unique x=c.pt").refusal


def test_nested_keys_and_keys_with_colons():
    torch.save({"model": {"layers": [{"x": T}], "dense/kernel:0": T + 1}, "loss": T[0]}, "c.pt")
    assert read_tensor("c.pt:model.layers.0.x").tolist() == X.tolist()
    assert read_tensor("c.pt:model.dense/kernel:0:float32:3x1").tolist() == [[4], [2], [4]]


def test_a_container_that_holds_itself_or_repeats_without_end(cli, monkeypatch):
    (cycle := [T]).append(cycle)
    torch.save(cycle, "cycle.pt")
    assert "nested more than 32 deep" in cli("run unique cycle.pt").refusal
    repeats = [T]
    for _ in range(30):
        repeats = [repeats, repeats]
    torch.save(repeats, "repeats.pt")
    monkeypatch.setattr("ascendsim.cli.readers.MAX_ENTRIES", 1000)
    assert "more than 1000 entries" in cli("run unique repeats.pt").refusal


def test_a_tensor_of_another_name_and_an_ignored_option_are_mentioned(cli):
    np.savez("other.npz", mask=X)
    torch.save({"x": T, "return_counts": True}, "call.pt")
    assert "x is other.npz:mask, the only tensor" in distinct(cli, "x=other.npz")[1]
    assert "call.pt:return_counts is not used" in distinct(cli, "call.pt")[1]


@pytest.mark.parametrize("stored", [".npy", ".npz", ".pt", ".safetensors", "old .pt"])
@pytest.mark.parametrize("name", ["x.bin:float32", "x.bin", "x.npy", "x.pt", "x.safetensors"])
def test_the_content_decides_the_format(cli, stored, name):
    path = Path(f"y{stored.split()[-1]}")
    torch.save(T, path, _use_new_zipfile_serialization=False) if " " in stored else files.write_outputs([path], [X])
    path.rename(name.partition(":")[0])
    values, notices = distinct(cli, name)
    assert values == [1, 3]
    assert (f"has the format of {path.suffix}" in notices) == (not name.endswith(path.suffix))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n ", "Git LFS pointer"),
        (gzip.compress(X.tobytes()), "gzip"),
        *((pickle.dumps(X, protocol), "a pickle") for protocol in (2, 3, 4, 5)),
        (b"PK\x03\x04" + bytes(60), "truncated"),
    ],
)
def test_other_containers_are_not_read_as_values(cli, content, cause):
    Path("x.bin").write_bytes(content)
    assert cause in cli("run unique x.bin:uint8").refusal


def test_appended_arrays_are_not_taken_for_the_first(cli):
    with open("x.npy", "wb") as file:
        np.save(file, X), np.save(file, X)
    assert "several arrays" in cli("run unique x.npy").refusal


@pytest.mark.parametrize("name", ["X.NPY", "lr=0.1/x.npy", "x=1/x.npy", "a.pt:1/x.npy", "~x.npy", "输入 1.npy"])
@pytest.mark.parametrize("prefix", ["", "x="])
def test_any_file_name(cli, name, prefix):
    Path(name).parent.mkdir(exist_ok=True)
    files.write_outputs([Path(name)], [X])
    assert distinct(cli, prefix + name)[0] == [1, 3]
    assert "is an input" in cli("run unique", prefix + name, "-o", name).refusal


@pytest.mark.parametrize("suffix", files.SUFFIXES)
def test_an_output_may_be_named_in_capitals(cli, suffix):
    assert cli(f"run unique [3,1,3]:int32 -o Y{suffix.upper()}").status == 0
    assert os.listdir() == [f"Y{suffix.upper()}"]
    assert read_tensor(f"Y{suffix.upper()}:int32").tolist() == [1, 3]


@pytest.mark.parametrize(
    "literal",
    [
        "[70000]:float16",
        "[-1e39]:bfloat16",
        "[500]:float8_e4m3fn",
        "[inf]:float8_e4m3fn",
        "[1e39]",
        "[1e400]:float64",
        "[18446744073709551616]:uint64",
        "[9223372036854775808]:int64",
        "[9223372036854775808,-1]:uint64",
        "[9223372036854775808,-1]",
        "[9223372036854775808,0.5]:uint64",
        "[1j]:float32",
    ],
)
def test_a_literal_that_its_dtype_cannot_hold_is_refused(cli, literal):
    refusal = cli(f"run scatter_update var={literal} indices=[0] updates=[0]").refusal
    assert any(it in refusal for it in ("must hold", "too large", "cannot hold"))


@pytest.mark.parametrize(
    ("literal", "values"),
    [
        ("[18446744073709551615,1]:uint64", [2**64 - 1, 1]),
        ("[9007199254740993,1.0]:int64", [2**53 + 1, 1]),
        ("[18446744073709551616,1]:float32", [2.0**64, 1]),
        ("[65519,-inf,1e-10]:float16", [65504, -np.inf, 0]),
    ],
)
def test_a_literal_keeps_every_digit_that_its_dtype_has(literal, values):
    assert parse_value(literal, "x").tolist() == values


def test_lists_given_from_python_follow_the_same_rules():
    assert as_array("x", [2**64 - 1, 1]).tolist() == [2**64 - 1, 1]
    with pytest.raises(TypeError, match="updates must hold float16 values, but it holds 70000"):
        ascendsim.plan("scatter_update", np.zeros(2, np.float16), [0], [70000])


MAIN = "import sys; from ascendsim.cli import main; sys.exit(main())"


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "gbk"])
def test_a_chinese_name_on_any_terminal(encoding):
    np.save("输入.npy", X)
    done = python(MAIN, "run", "unique", "输入.npy", "-o", "输出.npy", PYTHONIOENCODING=encoding)
    assert done.returncode == 0, done.stderr
    assert "输出.npy".encode(encoding, "backslashreplace") in done.stdout
    assert np.load("输出.npy").tolist() == [1, 3]


FULL_DISK = """
import resource, signal
from pathlib import Path
import numpy as np, torch
from ascendsim.cli import files
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for suffix in files.SUFFIXES:
    for size in (20, 100000):
        try:
            files.write_outputs([Path("y" + suffix)], [np.arange(size)])
        except ValueError as error:
            print(error)
"""


def test_a_full_disk_gets_one_line_in_every_format():
    done = python(FULL_DISK)
    expected = [f"cannot write y{suffix}: File too large" for suffix in files.SUFFIXES for _ in range(2)]
    assert (done.stdout.decode().splitlines(), done.stderr, os.listdir()) == (expected, b"", [])


@pytest.mark.parametrize("option", ["-o out.npy", "--report out.html", "--sarif out.sarif"])
def test_an_output_keeps_its_link_and_its_mode(cli, option):
    link, target = Path(option.split()[1]), Path("elsewhere/target")
    target.parent.mkdir()
    target.touch(mode=0o600)
    link.symlink_to(target)
    assert cli(f"run unique [3,1,3] {option}").status == 0
    assert (link.readlink(), stat.S_IMODE(target.stat().st_mode)) == (target, 0o600)
    assert (target.stat().st_size > 0, os.listdir("elsewhere")) == (True, ["target"])


def test_a_pipe_or_a_loop_of_links_is_not_replaced(cli):
    os.mkfifo("pipe.html")
    os.symlink("loop.npy", "loop.npy")
    with pytest.raises(ValueError, match="it is not a file"):
        ascendsim.plan("unique", X).save_report("pipe.html")
    assert "symbolic links" in cli("run unique [1] -o loop.npy").refusal


SIGNALLED = """
import signal, sys
from pathlib import Path
from ascendsim.writing import replacing
with replacing(Path("a.npy")) as first, replacing(Path("b.npy")) as second:
    first.write_text("new"), second.write_text("half")
    signal.raise_signal(int(sys.argv[1]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_file_and_nothing_else(number):
    Path("a.npy").write_text("old")
    code = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)" + SIGNALLED  # nohup ignores it
    assert python(code, str(number.value)).returncode == -number
    assert (os.listdir(), Path("a.npy").read_text()) == (["a.npy"], "old")


def test_nothing_advises_installing_from_an_index():
    sources = [
        *ROOT.glob("ascendsim/**/*.py"),
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("examples/*.py"),
        ROOT / "README.md",
    ]
    advice = re.compile(r"install[^\n./]{0,12}ascendsim\[|pip install ascendsim", re.IGNORECASE)
    assert [it.name for it in sources if advice.search(it.read_text(encoding="utf-8"))] == []
