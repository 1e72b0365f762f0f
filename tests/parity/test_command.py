"""`ascendsim parity` and `ascendsim judge`."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from ascendsim import progress
from ascendsim.cli.commands import parity
from ascendsim.operators import OPERATORS
from ascendsim.testing.backends import Observation, TorchCpu
from ascendsim.testing.recordings import Recording
from tests.parity.test_recordings import CASE, VERSION_1, recorded

ON_CPU = "parity --backend torch-cpu"


def test_the_table_is_by_operator_and_path_and_a_replay_gives_it_again(cli):
    live = cli(f"{ON_CPU} --cases 6 --record cpu.jsonl")
    assert live.status == 0
    assert all(f"\n{operator}\n" in live.out for operator in OPERATORS)
    assert "30 cases, none failed.\nCompared with the kernel: 0. By values only: 30." in live.out
    assert cli("parity --replay cpu.jsonl").out == live.out

    rows = cli("parity unique --replay cpu.jsonl --json").json["rows"]
    assert {(row["operator"], row["compared"]) for row in rows} == {("unique", "values only")}
    assert sum(row["outcomes"]["reordered"] for row in rows) == 6


def test_the_seed_chooses_the_cases(cli, tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        cli(f"{ON_CPU} masked_select --cases 4 --seed {seed} --record {name}")
    assert (tmp_path / "first").read_text() == (tmp_path / "again").read_text() != (tmp_path / "other").read_text()


def test_a_terminal_gets_a_line_of_progress(cli, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    assert "Comparing" not in cli(f"{ON_CPU} unique --cases 2").err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    outcome = cli(f"{ON_CPU} unique --cases 2 --json")
    assert "Comparing case 1 of 2" in outcome.err
    assert outcome.json["cases"] == 2


def test_a_planted_wrong_result_fails_live_and_in_replay(cli, monkeypatch):
    right = TorchCpu.observe

    def longer(backend, case):
        (output,) = right(backend, case).outputs
        return Observation((np.concatenate([output, np.zeros(1, output.dtype)]),), "planted")

    monkeypatch.setattr(TorchCpu, "observe", longer)
    for line in (f"{ON_CPU} masked_select --cases 3 --record it", "parity --replay it"):
        outcome = cli(line)
        assert outcome.status == 1
        assert "Case 2: masked_select on path" in outcome.out
        assert "3 cases, 3 failed." in outcome.out
    assert [it["verdict"]["kind"] for it in cli("parity --replay it --json").json["failures"]] == ["unexplained"] * 3


def test_ctrl_c_gives_the_table_so_far_and_keeps_the_recording(cli, monkeypatch, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    right, calls = parity.compare, iter(range(9))
    with monkeypatch.context() as patch:
        patch.setattr(
            parity, "compare", lambda *it: right(*it) if next(calls) < 2 else signal.raise_signal(signal.SIGINT)
        )
        outcome = cli(f"{ON_CPU} unique --record it")
    assert outcome.status == 1
    assert "2 cases, none failed. Interrupted." in outcome.out
    replayed = cli("parity --replay it")
    assert replayed.status == 0
    assert "3 cases, none failed. The recording was interrupted." in replayed.out


def test_a_killed_process_leaves_a_readable_recording(tmp_path):
    path = tmp_path / "it"
    command = [sys.executable, "-m", "ascendsim", *ON_CPU.split(), "unique", "--cases", "999999", "--record", path]
    with subprocess.Popen(command) as child:
        try:
            while child.poll() is None and not (path.exists() and path.read_bytes().count(b"\n") > 3):
                time.sleep(0.05)
        finally:
            child.kill()
    recording = Recording(path)
    assert len(list(recording)) >= 3
    assert not recording.complete


def test_a_recordings_text_stays_text(cli, tmp_path):
    recorded(tmp_path / "it", (CASE, Observation(error="[red]\x1b[2Jwiped[/oops]")))
    out = cli("parity --replay it").out
    assert "[red]" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("parity --backend gpu", "--backend must be one of npu, torch-cpu, flaggems-interpreter"),
        (f"{ON_CPU} uniq", "did you mean unique?"),
        (f"{ON_CPU} --cases 0", "--cases"),
        (f"{ON_CPU} --record old", "never written over"),
        (f"{ON_CPU} --record nowhere/it", "No such file"),
        ("parity --replay old --seed 0", "takes no --backend"),
        ("parity --replay absent", "No such file"),
    ],
)
def test_bad_usage_gets_one_line_and_writes_nothing(cli, tmp_path, line, message):
    (tmp_path / "old").write_bytes(VERSION_1.read_bytes())
    assert message in cli(line).refusal
    assert [it.read_bytes() for it in tmp_path.iterdir()] == [VERSION_1.read_bytes()]


def test_judge_takes_raw_dumps(cli, tmp_path):
    np.float16([1, 2, 3]).tofile(tmp_path / "x.bin")
    np.float16([1, 3]).tofile(tmp_path / "right.bin")
    np.float16([1, 2]).tofile(tmp_path / "wrong.bin")
    line = "judge masked_select x.bin:float16 [1,0,1] --json --observed"
    right, wrong = cli(f"{line} right.bin:float16"), cli(f"{line} wrong.bin:float16")
    assert (right.status, right.json["kind"], wrong.status, wrong.json["kind"]) == (0, "identical", 1, "unexplained")
    assert [(it["position"], it["observed"], it["expected"]) for it in wrong.json["elements"]] == [(1, 2, 3)]
    assert cli(f"{line} right.bin:float16 --values-only").json["kind"] == "reordered"


def test_judge_takes_several_outputs_apart_or_as_run_saved_them(cli):
    call = "unique [5,3,5] return_counts"
    cli(f"run {call} -o all.npz")
    assert cli(f"judge {call} --observed all.npz").out.startswith("identical")
    assert cli(f"judge {call} --observed [3,5] --observed [1,2]").status == 0
    assert cli(f"judge {call} --observed [3,5] --observed [2,1]").status == 1
    assert "observed has 1 outputs, but the operator returns 2" in cli(f"judge {call} --observed [3,5]").refusal
