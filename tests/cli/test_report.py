from pathlib import Path

import numpy as np
import pytest

SELECT = "masked_select [1,2,3]:float32 [1,0,1]:bool"


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        (f"plan {SELECT}", 0, "How the input is cut"),
        (f"run {SELECT}", 0, "Every element equals the reference"),
        (f"run {SELECT} --json", 0, "Who wrote output 0"),
        (f"run {SELECT} double_buffer", 1, "Where output 0 differs from the reference"),
        ("run indirect_load [1,2]:float32 [5]:int32 0", 1, "no right answer"),
        (f"judge {SELECT} --observed [1,4]:float32", 1, "Where output 0 differs from the simulator"),
        (f"judge {SELECT} --observed [1,4]:float32 --values-only", 1, "Where output 0 differs from the reference"),
    ],
)
def test_it_writes_one_page_and_changes_nothing_else(cli, line, status, words):
    outcome = cli(f"{line} --report out.html")
    assert (outcome.status, outcome.out) == (status, cli(line).out)
    assert [it.name for it in Path().iterdir()] == ["out.html"]
    assert words in Path("out.html").read_text()


def test_a_bad_destination_is_refused_before_any_work(cli):
    np.save("y.npy", np.ones(2, np.float32))
    assert "does not exist" in cli(f"run {SELECT} -o z.npy --report gone/out.html").refusal
    assert "must end in .html" in cli(f"plan {SELECT} --report out.txt").refusal
    assert "is an input" in cli(f"judge {SELECT} --observed y.npy --report y.npy").refusal
    assert [it.name for it in Path().iterdir()] == ["y.npy"]


def test_a_failed_write_leaves_the_old_page(cli, monkeypatch):
    def fill_the_disk(path, text, encoding):
        path.write_bytes(text[:100].encode())
        raise OSError(28, "No space left on device")

    Path("out.html").write_text("old")
    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    assert cli(f"plan {SELECT} --report out.html").refusal == "error: cannot write out.html: No space left on device"
    assert [it.read_text() for it in Path().iterdir()] == ["old"]
