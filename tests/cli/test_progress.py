import importlib
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from numba.core import event

from ascendsim import progress
from ascendsim.ascendc.compilers import Compiler
from ascendsim.simulator.jit.activity import TRANSLATING

WAITING = """
import ascendsim, numpy as np
from tests.cli.test_progress import SHOWN

def launch(device, plan, x):
    assert SHOWN.wait(60)
    return np.array(x)

tiling = lambda chip, x: ascendsim.Plan(cores_used=1)
slow = ascendsim.lang.operator("slow", reference=lambda x: x, tiling=tiling, launch=launch)
"""
SHOWN = threading.Event()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_lasting_work_shows_a_line_only_on_a_terminal_and_erases_it(cli, monkeypatch, is_terminal):
    Path("waiting.py").write_text("import ascendsim.lang" + WAITING)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_is_debugged", lambda thread: SHOWN.set())
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    SHOWN.clear() if is_terminal else SHOWN.set()
    try:
        outcome = cli("run waiting.py:slow [1,2] --json")
    finally:
        del sys.modules["waiting"]
    assert outcome.json["reference"]["right"]
    assert (" s\r" in outcome.err, outcome.err.endswith("\r\x1b[K")) == (is_terminal, is_terminal)


def test_a_debuggers_prompt_is_left_alone():
    asked = {"__name__": "bdb", "progress": progress, "thread": threading.get_ident()}
    assert eval("progress._is_debugged(thread)", asked)
    assert not progress._is_debugged(threading.get_ident())


def test_a_script_shows_that_it_compiles_and_builds(capsys, monkeypatch):
    shown = threading.Event()
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_is_debugged", lambda thread: shown.set())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(subprocess, "run", lambda *words, **options: shown.wait(60))
    Compiler(("c++",), True, "").run([])
    assert "Building C++" in capsys.readouterr().err

    shown.clear()
    importlib.import_module("ascendsim.simulator.runtime.device")
    with event.trigger_event(TRANSLATING), event.trigger_event(TRANSLATING):
        assert shown.wait(60)
    err = capsys.readouterr().err
    assert "Compiling function" in err and err.endswith("\r\x1b[K")
