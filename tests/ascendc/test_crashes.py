"""Whatever a kernel does, it is reported and Python lives on."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from ascendsim import lang
from ascendsim.ascendc import kernels

from .snippets import mark, out

BEFORE = """
    #include <csignal>
    #include <cstdlib>
    #include <cstring>
    int deeper(int depth) { volatile char frame[4096]; frame[0] = 1; return deeper(depth) + frame[0]; }  // here
"""


@pytest.mark.parametrize(
    ("statement", "kind", "words"),
    [
        ("*(int*)address = 1;", "out_of_bounds_write", "segmentation fault"),
        ("int value = *(int*)nullptr;", "out_of_bounds_read", "null"),
        ("exit(3);", "illegal_instruction", "exit would end the process"),
        ("abort();", "illegal_instruction", "abort"),
        ("__builtin_trap();", "illegal_instruction", "SIG"),
        ("Trap();", "illegal_instruction", "Trap stops the core"),
        ('assert(address == 0, "tile %d", 7);', "illegal_instruction", "assert (address == 0) failed: tile 7"),
        ("while (address) {}", "hang", "budget"),
        ("deeper(0);", None, "stack"),
        ("LocalTensor<float> none; Abs(none, none, 8);", "out_of_bounds_read", "Abs was given a null or uninit"),
        ("TQue<TPosition::VECIN, 1> queue; queue.AllocTensor<float>();", "illegal_instruction", "InitBuffer"),
    ],
)
def test_a_crash_is_a_finding_at_its_line(cpp, compiler, statement, kind, words):
    victim = np.zeros(1, np.int32)
    run = lang.launch(cpp("uint64_t address", f"\n{statement}  // here\n", BEFORE), 2, victim.ctypes.data)
    (finding,) = run.findings
    assert kind in (None, finding.kind)
    assert words in finding.message
    assert mark(finding.location) == "here"
    assert victim[0] == 0


LATER_CRASHES = """
    int local[4] = {}, *past = local;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 32);
    if (way == 1) clear(past);
    if (way == 2) memset(past, 0, 256 * way);  // memset
    if (way == 3) *(int*)address = 1;  // wild
    if (way == 4) exit(3);  // exit
    if (way == 5) deeper(0);
    if (way == 6) unseen(way);
    for (auto* word = (uint64_t*)&queue; way == 7 && word < (uint64_t*)(&queue + 1); ++word) *word += *word >> 24;
    queue.FreeTensor(queue.AllocTensor<float>());  // queue
"""
HELPERS = """
    void clear(int* words) { for (int at = 0; at < 4096; ++at) words[at] = 0; }  // pointer
    __attribute__((no_sanitize("thread"))) void unseen(long word) { for (int at = 1; at < 6; ++at) (&word)[at] = 1; }
"""


@pytest.fixture
def children(monkeypatch):
    started, start = [], kernels.in_child
    monkeypatch.setattr(kernels, "in_child", lambda *arguments: started.append(1) or start(*arguments))
    monkeypatch.setattr(kernels, "_HAS_ALWAYS_FINISHED", {})
    return started


def test_a_kernel_that_has_run_well_stays_in_this_process_and_may_still_crash(cpp, compiler, children):
    kernel = cpp("int way, uint64_t address", LATER_CRASHES, BEFORE + HELPERS)
    victim = np.zeros(1, np.int32)
    for way, line in enumerate(("pointer", "memset", "wild", "exit", "here", None, "queue"), 1):
        kernels._HAS_ALWAYS_FINISHED.clear()
        children.clear()
        for _ in range(2):
            assert not lang.launch(kernel, 2, 0, 0).findings
        finding = lang.launch(kernel, 2, way, victim.ctypes.data).findings[0]
        assert len(children) == 1
        assert line is None or mark(finding.location) == line
        assert way > 2 or "over a return address" in finding.message
        lang.launch(kernel, 2, 0, 0)
        assert len(children) == 2
    assert victim[0] == 0


def test_a_kernel_that_calls_what_no_hook_sees_always_has_a_child(cpp, any_compiler, children):
    kernel = cpp("bool ends", "if (ends) raise(SIGKILL);", BEFORE)
    assert [len(lang.launch(kernel, 1, ends).findings) for ends in (False, False, True)] == [0, 0, 1]
    assert len(children) == 3


def test_a_kernel_that_kills_its_process_is_reported_and_is_not_replayed(cpp, any_compiler):
    run = lang.launch(cpp("__gm__ float* y", "raise(SIGKILL);", BEFORE), 1, out(1))
    (finding,) = run.findings
    assert "was killed by SIGKILL" in finding.message
    with pytest.raises(RuntimeError, match="cannot be replayed"):
        run.explain(0)


def test_a_store_that_no_hook_sees_stays_in_the_child(cpp, any_compiler):
    victim = np.zeros(8, np.uint8)
    lang.launch(
        cpp("uint64_t address", 'strncpy((char*)address, "changed", address % 1 + 8);', BEFORE), 1, victim.ctypes.data
    )
    assert not victim.any()


def test_ctrl_c_stops_a_launch_and_its_child(tmp_path, any_compiler):
    started = tmp_path / "started"
    (tmp_path / "spin.cpp").write_text(
        "#include <cstdio>\n#include <unistd.h>\n"
        f'void spin() {{ FILE* file = fopen("{started}.new", "w"); fprintf(file, "%d", getpid()); fclose(file);\n'
        f'rename("{started}.new", "{started}"); for (;;) {{}} }}\n'
    )
    script = (
        "import signal; from ascendsim import ascendc, lang\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"lang.launch(ascendc.kernel({str(tmp_path / 'spin.cpp')!r}, 'spin'), 1, budget=1 << 60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)


def test_a_bad_index_is_a_write_only_in_the_array_that_is_assigned(cpp, compiler):
    body = """
        int wide[8] = {}, narrow[2] = {};
        if (way == 0) narrow[at] = wide[at];
        if (way == 1) wide[at] = narrow[at];
        if (way == 2) wide[narrow[at]] = 1;
    """
    kernel = cpp("int way, int at", body)
    kinds = [lang.launch(kernel, 1, way, 5).findings[0].kind for way in range(3)]
    assert kinds == ["out_of_bounds_write", "out_of_bounds_read", "out_of_bounds_read"]
