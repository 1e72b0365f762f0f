"""Arithmetic on Values, accesses past the scalar cache, the control register, and instructions that do not exist."""

import numpy as np
import pytest

from ascendsim import lang
from tests.machine.vectors import A950, assert_same, attempt, blank, ordinary


def kinds(run):
    return [str(it.kind) for it in run.findings]


def formulas(core, x, y):
    for row in range(x.size // 2):
        total, other = x.load(2 * row), x.load(2 * row + 1)
        y.set_value(2 * row, 1 / (abs(total) * 0.3 + 0.001).sqrt())
        other -= total / 3
        y.set_value(2 * row + 1, 2 - 0.7 * -other + (1 + total))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_each_step_rounds_to_the_values_dtype(dtype, compiled):
    x = ordinary(dtype, 40)
    total, other = x.reshape(-1, 2).T
    expected = np.stack([1 / np.sqrt(abs(total) * 0.3 + 0.001), 2 - 0.7 * -(other - total / 3) + (1 + total)], 1)
    run = lang.launch(lang.kernel(formulas, compiled=compiled), 1, x, lang.Output(40, dtype))
    assert run.findings == ()
    assert_same(run.outputs[0], expected.ravel())


def test_explain_follows_the_steps():
    run = lang.launch(lang.kernel(formulas, compiled=True), 1, np.array([-3, 1], "f4"), lang.Output(2, "f4"))
    steps = [it for it in run.explain(0).steps if it.operation not in ("input", "constant", "copy")]
    assert [it.operation for it in steps] == ["abs", "multiply", "add", "sqrt", "divide"]
    assert [it.instruction for it in steps] == ["abs", "*", "+", "sqrt", "/"]
    assert steps[-1].operands[0] == 1
    assert steps[1].location.line == formulas.__code__.co_firstlineno + 3


def test_dtypes_are_promoted_and_integers_truncate_as_in_c():
    def body(core):
        seven, half, single = core.value(-7, lang.int32), core.value(3, lang.float16), core.value(0.1, lang.float32)
        results = seven / 2, seven * 0.5, seven * half, half * single, np.float32(2) * single
        return [(it.dtype.dtype.name, it.item()) for it in results]

    tenth = np.float32(0.1)
    assert attempt(body).returned == [
        ("int32", -3),
        ("float64", -3.5),
        ("float16", -21),
        ("float32", 3 * tenth),
        ("float32", 2 * tenth),
    ]


def test_what_goes_wrong_in_a_step_is_found():
    assert attempt(lambda core, a: (2 * a.load(0)).item(), blank(1)).kinds == ["uninitialized"]
    assert attempt(lambda core, a: 2 * a.load(0), blank(1)).kinds == []
    assert "by zero" in attempt(lambda core: 1 / core.value(0, lang.int32)).text
    assert "takes a float" in attempt(lambda core: core.value(4, lang.int32).sqrt()).text

    @lang.kernel(compiled=False)
    def wraps(core, y):
        y.set_value((core.value(65536, lang.int32) * 65536).item(), 1)

    assert kinds(lang.launch(wraps, 1, lang.InOut(np.zeros(4, "f4")))) == ["integer_wrap"]


@pytest.mark.parametrize(
    ("name", "nearest"), [("reduce_summ", "reduce_sum"), ("DataCopyPad", "data_copy_pad"), ("And", "bitwise_and")]
)
def test_a_missing_instruction_is_named_with_its_neighbours(name, nearest):
    with pytest.raises(AttributeError, match=f"no instruction '{name}'; did you mean {nearest}"):
        attempt(lambda core: getattr(core, name))


def test_a_kernel_that_would_compile_names_it_too():
    @lang.kernel
    def misspelled(core):
        core.pipe_barier(lang.ALL)

    with pytest.raises(AttributeError, match="did you mean pipe_barrier"):
        lang.launch(misspelled, 1)


@pytest.mark.parametrize("check", [True, False])
def test_a_flag_past_the_cache_needs_no_flush(check):
    @lang.kernel(compiled=False)
    def hand_over(core, shared, y):
        if core.id == 1:
            core.write_gm_by_pass_dcache(shared, 1, -21)
            core.write_gm_by_pass_dcache(shared, 0, 1)
            return
        while not core.read_gm_by_pass_dcache(shared, 0):
            pass
        core.write_gm_by_pass_dcache(y, 0, 2 * core.read_gm_by_pass_dcache(shared, 1))

    run = lang.launch(hand_over, 2, lang.InOut(np.zeros(2, "i4")), lang.Output(1, "i4"), check=check)
    assert (run.findings, run.outputs[1].tolist()) == ((), [-42])


def test_a_load_past_the_cache_misses_a_store_that_is_still_in_it():
    @lang.kernel(compiled=False)
    def mixed(core, y):
        y.set_value(0, 1)
        core.read_gm_by_pass_dcache(y, 0)

    assert kinds(lang.launch(mixed, 1, lang.Output(1, "i4"))) == ["scalar_cache"]


def test_scalar_atomics_do_not_race():
    @lang.kernel(compiled=False)
    def tally(core, y, tickets):
        core.write_gm_by_pass_dcache(tickets, core.scalar_atomic_add(y, 0, 1).item(), 1)
        core.scalar_atomic_max(y, 1, core.id)
        core.scalar_atomic_min(y, 2, core.id + 3)
        core.scalar_atomic_cas(y, 3, 7, 8)

    run = lang.launch(tally, 4, lang.InOut(np.array([0, 0, 9, 7], "u4")), lang.Output(4, "u4"), chip=A950)
    assert (run.findings, [it.tolist() for it in run.outputs]) == ((), [[4, 3, 3, 8], [1] * 4])


@pytest.mark.parametrize("schedule", [None, 1])
def test_a_core_can_wait_on_a_compare_and_swap(schedule):
    @lang.kernel(compiled=False)
    def in_turn(core, turn, y):
        while core.scalar_atomic_cas(turn, 0, core.id, 99).item() != core.id:
            pass
        core.write_gm_by_pass_dcache(y, 0, 10 * core.read_gm_by_pass_dcache(y, 0) + core.id)
        core.scalar_atomic_exch(turn, 0, (core.id - 1) % 3)

    arguments = lang.InOut(np.array([2], "u4")), lang.InOut(np.array([7], "u4"))
    run = lang.launch(in_turn, 3, *arguments, chip=A950, schedule=schedule)
    assert (run.findings, run.outputs[1].tolist()) == ((), [7210])


def test_the_control_register_takes_only_what_is_modelled():
    def body(core):
        core.set_ctrl_spr(48, 48, 1)
        core.set_ctrl_spr(60, 60, 0)
        changed = core.get_ctrl_spr(48, 60)
        core.reset_ctrl_spr(48, 60)
        return changed, core.get_ctrl_spr(48, 60)

    assert attempt(body, chip=A950)[1:] == ([], "", (1, 1 << 12))
    assert "bit 53" in attempt(lambda core: core.set_ctrl_spr(53, 53, 1), chip=A950).text
    assert "still infinite" in attempt(lambda core: core.set_ctrl_spr(48, 48, 0)).text


def test_a_control_bit_makes_casts_wrap():
    def body(core, dst, src):
        core.set_ctrl_spr(59, 59, 1)
        core.cast(dst, src, lang.CAST_FLOOR, 2)

    assert attempt(body, blank(2, "u1"), np.array([300.5, -0.5], "f2")).buffers[0].tolist() == [44, 255]
