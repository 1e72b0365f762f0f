"""Run the manual's command lines, on small files and with their time cut short."""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from tests.profile.test_showing import HOST, KERNEL, needs_compiler
from tests.test_docs import PAGES, text_of
from tests.triton_mode.test_operator import OPERATORS

BLOCKS = [block for page in PAGES for block in re.findall(r"^```sh\n(.*?)^```$", text_of(page), re.M | re.S)]
LINES = [line for block in BLOCKS for line in block.splitlines() if line.startswith("ascendsim ")]
OF_PROGRAMS = [line for line in LINES if "demo" in line]
OF_TRITON = [line for line in LINES if "sums.py" in line]
TESTS = Path(__file__).parents[1]
SHOW_A_PROBLEM = ("--determinism", "double_buffer=true")


def write_files():
    x, mask, random = np.float16([3, 1, 3]), np.array([True, False, True]), np.random.default_rng(0)
    for name, array in {"x": x, "mask": mask, "values": x[1:], "counts": np.array([1, 2])}.items():
        np.save(name, array)
    var, src = (random.standard_normal((rows, 64)).astype(np.float16) for rows in (1000, 4096))
    ind = np.arange(4096, dtype=np.int32) // 512
    for name, array in {"x": x, "mask": mask, "y": x[mask], "var": var, "src": src, "ind": ind}.items():
        array.tofile(f"{name}.bin")


@pytest.mark.parametrize("line", [it for it in LINES if it not in OF_PROGRAMS + OF_TRITON])
def test_it_runs(cli, request, line):
    write_files()
    words = shlex.split(line, comments=True)[1:]
    if "flaggems-interpreter" in words and not (find_spec("triton") and find_spec("flag_gems")):
        pytest.skip("needs triton and flag-gems: make peers")
    if "--dask" in words:
        words[words.index("--dask") + 1] = request.getfixturevalue("client").scheduler.address
    if "--replay" in words:
        Path(words[-1]).write_bytes((TESTS / "parity" / "torch-cpu-version-1.jsonl").read_bytes())
    elif words[0] == "parity":
        words += ["--cases", "2", *["--backend", "torch-cpu"] * ("--backend" not in words)]
    elif words[0] == "fuzz":
        words += ["--max-cases", "4", "--workers", "1"]
    outcome = cli("", *words)
    assert outcome.status == any(it in words for it in SHOW_A_PROBLEM), outcome


@needs_compiler
@pytest.mark.parametrize("line", OF_PROGRAMS)
def test_it_runs_on_a_program(cli, line):
    Path("add.asc").write_text(f"#define FAST 1\n{KERNEL}{HOST}")
    if "cc" not in line.split():
        assert cli("cc add.asc -o demo").status == cli("cc add.asc -o tuned").status == 0
    for program, *words in (shlex.split(it, comments=True) for it in line.split("&&")):
        status = cli("", *words).status if program == "ascendsim" else subprocess.call([program, *words])
        assert status == 0


@pytest.mark.skipif(not find_spec("triton"), reason="needs triton: make peers")
@pytest.mark.parametrize("line", OF_TRITON)
def test_it_runs_on_a_triton_operator(cli, request, line):
    request.addfinalizer(lambda: sys.modules.pop("sums", None))
    Path("sums.py").write_text(f"{OPERATORS}ROW_SUMS = RIGHT\n")
    words = shlex.split(line, comments=True)[1:]
    without_a_card = ["--cases", "2", "--backend", "triton-interpreter"]
    if "--replay" in words:
        assert cli("parity sums.py:ROW_SUMS --record card.jsonl", *without_a_card).status == 0
    else:
        words += ["--max-cases", "4", "--workers", "1"] if words[0] == "fuzz" else without_a_card
    outcome = cli("", *words)
    assert outcome.status == 0, outcome
