"""What works on any kernel works on one from C++: findings in its words, schedules, explanations, reports and gdb."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import ascendsim
from ascendsim import ascendc, lang
from ascendsim.cli.commands import demo
from ascendsim.testing.fuzzing import fuzz

from .snippets import floats, mark, only, out

EXAMPLE = Path(ascendc.__file__).with_name("example.cpp")


def axpy(**options):
    return lang.launch(ascendc.kernel(EXAMPLE, "axpy", **options), 4, floats(1024), lang.InOut(floats(1024)), 2.0)


def test_a_missing_wait_is_told_in_cpp(compiler):
    hazard = axpy().findings[0]
    assert (hazard.kind, hazard.tensor) == ("pipe_hazard", "yBuf")
    assert hazard.location.source == "DataCopy(yGm, yLocal, TILE);"
    assert hazard.other.source == "Add(yLocal, yLocal, xLocal, TILE);"
    assert "SetFlag<HardEvent::V_MTE3>" in hazard.message
    repaired = axpy(defines={"WAIT": True})
    assert not repaired.findings
    assert np.array_equal(repaired.outputs[0], 3 * floats(1024))


def test_a_run_says_whether_auto_sync_was_assumed(any_compiler):
    assumed, strict = (axpy(defines={"WAIT": 1}, auto_sync=it) for it in (True, False))
    assert "Auto-sync is assumed" in str(assumed)
    assert "Auto-sync is not assumed" in str(strict)
    assert "PipeBarrier<PIPE_V>" in only(strict.findings, "pipe_hazard").message


def test_a_finding_has_its_call_stack_and_each_caller_its_own(cpp, compiler):
    kernel = cpp(
        "__gm__ float* y",
        """
        Outer(y, 0);
        Outer(y, 1);  // first
        Outer(y, 1);  // second
        """,
        before="""
        void Inner(__gm__ float* y, int at) { Global(y).SetValue(at, 1); }  // inner
        void Outer(__gm__ float* y, int at) { Inner(y, at); }  // outer
        """,
    )
    stacks = [[mark(it.location), *map(mark, it.stack)] for it in lang.launch(kernel, 1, out(1)).findings]
    assert stacks == [["inner", "outer", "first"], ["inner", "outer", "second"]]


def test_a_comment_turns_a_finding_into_a_note(cpp, compiler):
    kernel = cpp(
        "__gm__ int* y",
        """
        y[16 * GetBlockIdx()] = y[16] + 1;  // ascendsim: ignore[race] either value will do
        // ascendsim: ignore[integer_wrap] it is a hash
        int hash = (int)GetBlockNum() * 2000000000;
        """,
    )
    run = lang.launch(kernel, 2, lang.InOut(np.arange(32, dtype=np.int32)))
    assert not run.findings
    assert sum("suppressed" in it.message for it in run.notes) == 2


def test_schedules_reorder_the_blocks(cpp, any_compiler):
    kernel = cpp("__gm__ int* y", "y[0] = GetBlockIdx();")
    last = [[lang.launch(kernel, 8, out(1, np.int32), schedule=seed).outputs[0][0] for seed in range(4)] for _ in "ab"]
    assert last[0] == last[1]
    assert len(set(last[0])) > 1


def test_explain_leads_through_the_cpp_lines_to_the_inputs(compiler):
    run = axpy(defines={"WAIT": 1})
    text = str(run.explain(777))
    for words in ("Muls", "Add", "example.cpp", "x[777]", "y[777]"):
        assert words in text
    assert run.writers([0, 777])[:, 0].tolist() == [0, 3]
    assert run.counts["data_copy"] == 12


def test_printf_and_dump_tensor_print_once(cpp, compiler, capsys):
    kernel = cpp(
        "__gm__ float* x, __gm__ float* y",
        r"""
        TPipe pipe;
        TBuf<> scratch;
        pipe.InitBuffer(scratch, 64);
        DataCopy(scratch.Get<float>(), Global(x), 8);
        uint32_t shape[] = {2, 2};
        AscendC::printf("block %d has %.2f\n", (int)GetBlockIdx(), half(0.25));
        DumpTensor(scratch.Get<float>()[6], 5, 4, ShapeInfo(2, shape));
        y[0] = 1;
        """,
    )
    lang.launch(kernel, 1, floats(8), out(1)).explain(0)
    head = "DumpTensor: desc=5, core 0, scratch[6:], data_type=float32, position=UB"
    expected = f"block 0 has 0.25\n{head}\n[[6.0, 7.0],\n [--, --]]\n"
    assert capsys.readouterr().out == expected


def test_an_operator_may_launch_a_cpp_kernel_more_than_once(any_compiler):
    kernel = ascendc.kernel(EXAMPLE, "axpy", defines={"WAIT": 1})

    def launch(device, plan, x):
        given, total = device.input("x", x), device.inout("y", x)
        for factor in (2.0, 4.0):
            device.launch(kernel, plan.cores_used, given, total, factor)
        return device.read(total)

    def tiling(chip, x):
        return ascendsim.Plan(cores_used=x.size // 256)

    operator = lang.operator("sevenfold", reference=lambda x: 7 * x, tiling=tiling, launch=launch)
    run = ascendsim.simulate(operator, floats(512))
    assert not run.findings
    assert np.array_equal(run.outputs[0], 7 * floats(512))
    assert ascendsim.judge(operator, 7 * floats(512), floats(512)).kind == "identical"


def test_the_demo_finds_the_missing_wait(any_compiler):
    document, _ = demo._missing_wait()
    assert {it.kind for it in document["findings"]} == {"pipe_hazard"}
    assert not document["findings_when_repaired"]


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_gdb_stops_at_a_line_and_prints_a_tensor(any_compiler):
    line = next(at for at, text in enumerate(EXAMPLE.read_text().splitlines(), 1) if "Add(" in text)
    script = (
        "import numpy as np; from ascendsim import ascendc, lang; x = np.arange(256, dtype='f')\n"
        f"lang.launch(ascendc.kernel({str(EXAMPLE)!r}, 'axpy'), 1, x, lang.InOut(x), 10.0)"
    )
    commands = ["set breakpoint pending on", f"break example.cpp:{line}", "run", "print a", "call xLocal.Print(3)"]
    words = [word for command in commands for word in ("-ex", command)]
    done = subprocess.run(
        ["gdb", "-nx", "-batch", *words, "--args", sys.executable, "-c", script],
        capture_output=True,
        text=True,
        check=False,
    )
    if "ptrace" in done.stderr:
        pytest.skip("this system lets no debugger trace a process")
    assert "$1 = 10" in done.stdout
    assert "[0.0, 10.0, 20.0]" in done.stdout


def fuzzed(kernel):
    """As an operator that no module holds, so that its kernel is pickled for the workers."""
    operator = lang.operator(
        "first",
        reference=lambda x: x[:1],
        tiling=lambda chip, x: ascendsim.Plan(path="main", cores_used=1),
        launch=lambda device, plan, x: first_of(device, x),
    )

    def first_of(device, x):
        y = device.output("y", 1, x.dtype)
        device.launch(kernel, 1, device.input("x", x), y)
        return device.read(y)

    calls = st.integers(1, 9).map(lambda it: {"x": floats(it) + it})
    with ThreadPoolExecutor(1) as pool:
        return fuzz(operator, calls, seconds=600, max_cases=5, executor=pool)


def test_fuzz_sends_a_kernel_to_its_workers(cpp, any_compiler):
    campaign = fuzzed(cpp("__gm__ float* x, __gm__ float* y", "y[0] = x[0];"))
    assert (campaign.cases, campaign.failures, campaign.passed) == (5, [], True)


def test_fuzz_raises_for_a_kernel_that_does_not_build(cpp, any_compiler):
    with pytest.raises(ascendc.BuildError, match="undeclared_row"):
        fuzzed(cpp("__gm__ float* x, __gm__ float* y", "y[0] = undeclared_row;"))
