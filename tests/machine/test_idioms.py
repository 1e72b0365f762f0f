"""Habits that kernel authors bring from Ascend C and from Python."""

import subprocess
import sys

import numpy as np
import pytest

from ascendsim import lang
from ascendsim.lang import ALL, MASK_PLACEHOLDER, CopyParams, InOut, Output, float32, kernel, launch, uint64
from tests.machine.vectors import A910, A950, attempt, blank, holes

X = np.arange(64, dtype=np.float32)


def test_copy_params_have_their_defaults_when_compiled():
    @kernel(compiled=True)
    def copy(core, x, y):
        tile = core.buffer(64, float32)
        core.data_copy(tile, x, CopyParams(2, 1, src_stride=1))
        core.pipe_barrier(ALL)
        core.data_copy_pad(y, tile, CopyParams(1, 64))

    run = launch(copy, 1, X, Output(16, float32))
    assert run.findings == ()
    assert run.outputs[0].tolist() == [*range(8), *range(16, 24)]


def test_a_kernel_that_trips_an_assertion_in_numba_runs_as_python():
    @kernel
    def store(core, y):
        def total(*terms, **more):
            return sum(terms) + sum(more.values())

        y.set_value(0, total(1, last=2))

    assert launch(store, 1, Output(1, np.int32)).outputs[0].tolist() == [3]
    assert store.why_not_compiled


def test_a_bare_print_shows_a_tensor(capsys):
    @kernel
    def show(core, x):
        print(core.id, x[62:])

    launch(show, 1, X)
    assert capsys.readouterr().out == "0 x[62:] (float32 in global memory): [62.0 63.0]\n"


@pytest.mark.parametrize(("chip", "filled"), [(A910, 64), (A950, 3)])
@pytest.mark.parametrize("counter_mode", [False, True])
@pytest.mark.parametrize(
    "counted",
    [
        lambda core, x, work: core.adds(x, x, 1, 8),
        lambda core, x, work: core.select(x, work.reinterpret_cast(lang.uint8), x, x, 8),
        lambda core, x, work: core.reduce_sum(x, x, work, 8),
    ],
)
def test_a_count_form_forgets_the_mask_on_the_910b(counted, counter_mode, chip, filled):
    def body(core, dst, x, work):
        if counter_mode:
            core.set_mask_count()
        core.set_vector_mask(3)
        counted(core, x, work)
        core.duplicate(dst, 1, MASK_PLACEHOLDER, 1)

    outcome = attempt(body, blank(128), X, X, chip=chip)
    assert (outcome.kinds, holes(outcome.buffers[0])) == ([], list(range(filled, 128)))


def test_a_comment_alone_on_its_line_suppresses_the_next_line_only():
    @kernel(compiled=False)
    def reader(core, x):
        # ascendsim: ignore[out_of_bounds_read] the host pads x
        x.get_value(64)
        x.get_value(65)
        x.get_value(66)  # ascendsim: ignore[out_of_bounds_read] this line's own
        x.get_value(67)
        # ascendsim: ignore[race] another kind
        x.get_value(68)

    run = launch(reader, 1, X)
    assert [it.offset for it in run.findings] == [65, 67, 68]
    assert "suppressed: the host pads x" in run.notes[0].message


def test_a_finding_in_a_notebook_names_its_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cells = [
        "from ascendsim.lang import kernel, launch",
        "@kernel\ndef reader(core, x):\n    x.get_value(1)",
        "print(launch(reader, 1, [0]).findings[0])",
    ]
    script = f"""
from IPython import InteractiveShell
shell = InteractiveShell.instance()
for cell in {cells}:
    shell.run_cell(cell, store_history=True)
"""
    assert "[Cell In[2]:3, core 0" in subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)


def test_one_inout_given_twice_is_one_pointer():
    @kernel(compiled=False)
    def shift(core, source, target):
        tile = core.buffer(8, float32)
        core.data_copy(tile, source[8 * core.id :], 8)
        core.pipe_barrier(ALL)
        core.data_copy(target[8 * core.id + 8 :], tile, 8)

    both = InOut(X)
    run = launch(shift, 2, both, both)
    assert [it.kind for it in run.findings] == ["race"]
    assert run.outputs[0][16] == run.outputs[1][16] == 0
    assert launch(shift, 2, InOut(X), InOut(X)).findings == ()


@pytest.mark.parametrize("condition", [bool, lambda value: value == 0, lambda value: value != 0])
def test_a_branch_on_a_value_is_refused(condition):
    with pytest.raises(TypeError, match=r"use value\.item\(\)"):
        attempt(lambda core, x: condition(x.load(0)), X)


def test_fixed_widths_are_integers_and_name_the_wrapped_value():
    assert f"wraps to {2**64 - 1}" in attempt(lambda core: core.fixed(3 - 4, uint64)).text
    assert attempt(lambda core: core.fixed(300, float32)).kinds == ["illegal_instruction"]


@pytest.mark.parametrize(("name", "dtype", "rest"), [("exp", "int32", (8,)), ("shift_left", "float32", (1, 8))])
def test_a_triton_program_keeps_integer_and_float_instructions_apart(name, dtype, rest):
    @kernel(pipes=False, compiled=False)
    def program(core):
        block = core.buffer(8, dtype)
        getattr(core, name)(block, block, *rest)

    (finding,) = launch(program, 1, chip=A950).findings
    assert f"{name} does not take {dtype}" in finding.message
