"""What `judge` says of a wrong output. benchmarks/diagnoses.py measures the same on many more."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from ascendsim import Chip, Plan, judge, lang, reference, simulate
from ascendsim.testing import assert_right
from tests.judge import rms_norm
from tests.report.scenes import double

EXPERIMENT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/diagnoses.py"))
ADD = "scatter_add_with_sorted"


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def patterns(verdict):
    return [it.pattern for it in verdict.diagnoses]


X = normal(300_000)
MASK = normal(300_000, seed=1) > 0
SELECTED = X[MASK]


@pytest.mark.parametrize("pattern", EXPERIMENT["EXPERIMENTS"])
def test_a_pattern_planted_at_random_is_named(pattern):
    operators = EXPERIMENT["EXPERIMENTS"][pattern][1]
    assert {name for it in operators for name in EXPERIMENT["names_given"](pattern, it, 2, seed=1)} == {pattern}


@pytest.mark.parametrize("same_kernel", [True, False])
@pytest.mark.parametrize("padding", [0, 1, X.size - SELECTED.size + 1])
def test_a_dropped_element_is_a_shift(padding, same_kernel):
    observed = np.pad(np.delete(SELECTED, 70_000), (0, padding))
    verdict = judge("masked_select", observed, X, MASK, same_kernel=same_kernel)
    assert (verdict.kind, verdict.count, patterns(verdict)) == ("unexplained", SELECTED.size - 70_000, ["shift"])
    assert verdict.summary.startswith("The output is wrong: it is shifted by one from element 70000, as if 1 element")
    assert str(verdict).startswith(f"unexplained: {verdict.summary} ")
    if same_kernel:
        (shift,), store = verdict.diagnoses, verdict.run.explain(70_000).steps[-1]
        assert (shift.cores, shift.tiles, shift.lines) == ((store.core,), (store.tile,), (store.location,))


def test_a_shift_is_found_in_values_that_are_one_rounding_apart_or_few():
    counting, coins = np.arange(200_000, dtype=np.float32), (X > 0).astype(np.int8)
    for x in (counting, coins):
        assert patterns(judge("masked_select", np.delete(x, 170_000), x, x >= 0, same_kernel=False)) == ["shift"]


def test_a_shift_in_every_share_is_one_diagnosis():
    observed = np.delete(SELECTED, np.s_[5000::5000])
    (shift,) = judge("masked_select", observed, X, MASK, same_kernel=False).diagnoses
    assert shift.pattern == "shift"
    assert shift.details[1].startswith("it is shifted by 2 from element 9999 to ")


def test_two_rows_are_named_with_what_each_holds():
    var, updates, indices = normal(2000, 128), normal(1500, 128), np.random.default_rng(0).permutation(1500)
    own, other = (int(np.flatnonzero(indices == row)[0]) for row in (765, 1136))
    observed = reference.scatter_update(var, indices, updates)
    observed[765], observed[1136] = updates[other], var[1136]
    verdict = judge("scatter_update", observed, var, indices, updates)
    wrong, unwritten = verdict.diagnoses
    assert (wrong.pattern, wrong.rows, wrong.runs) == ("wrong_row", ((765,),), (((765, 0), (765, 127)),))
    assert wrong.message == f"row 765 holds updates[{other}], which is meant for row 1136, instead of updates[{own}]"
    assert unwritten.message == "row 1136 got no update, and still holds the values of var"
    assert verdict.summary.startswith("The output is wrong in 2 rows (256 of 256000 elements), by up to ")
    assert "element [765, 0]" in str(verdict) and "97920" not in str(verdict)


def test_updates_from_the_tile_before_are_stale():
    var, updates, indices = normal(900, 16), normal(600, 16), np.random.default_rng(0).permutation(900)[:600]
    stale = updates.copy()
    stale[200:300] = updates[100:200]
    verdict = judge("scatter_update", reference.scatter_update(var, indices, stale), var, indices, updates)
    assert patterns(verdict) == ["stale_tile"]
    assert "from index 200 to 299" in verdict.summary


def test_a_race_between_duplicates_is_not_blamed_for_a_wrong_row():
    var, updates, indices = normal(50, 128), normal(400, 128), np.arange(400) % 49
    observed = reference.scatter_update(var, indices, updates)
    observed[49] = updates[0]
    verdict = judge("scatter_update", observed, var, indices, updates, repaired=True)
    assert "race" in [it.kind for it in verdict.run.findings]
    assert [(it.pattern, it.finding) for it in verdict.diagnoses] == [("wrong_row", None)]


def test_an_update_added_to_another_row_is_named_at_both():
    var, updates, index = normal(40, 32), normal(400, 32), np.arange(400) // 10
    observed = reference.scatter_add_with_sorted(var, updates, index)
    observed[12] -= updates[123]
    observed[30] += updates[123]
    verdict = judge(ADD, observed, var, updates, index, same_kernel=False)
    assert [it.message for it in verdict.diagnoses] == [
        "row 12 lacks updates[123], a lost atomic update",
        "row 30 also got updates[123], which is meant for row 12",
    ]


@lang.kernel(compiled=False)
def column_sums(core, x, y):
    tiles = core.queue(lang.MTE2, lang.MTE3, 1, y.size, x.dtype)
    tile = tiles.alloc()
    core.data_copy_pad(tile, x[core.id * y.size :], y.size)
    tiles.enque(tile)
    tile = tiles.deque()
    core.set_atomic_add(x.dtype)
    core.data_copy_pad(y, tile, y.size)
    core.set_atomic_none()
    tiles.free(tile)


@pytest.mark.parametrize(("sign", "pattern"), [(-1, "lost_update"), (1, "doubled_update")])
def test_a_users_own_atomic_adds_are_read_from_the_trace(sign, pattern):
    def launch(device, plan, x):
        y = device.inout("y", np.zeros_like(x[0]))
        device.launch(column_sums, len(x), device.input("x", x), y)
        return device.read(y)

    def tiling(chip, x):
        return Plan(cores_used=len(x))

    x, operator = (
        normal(6, 32),
        lang.operator("sum", reference=lambda x: x.sum(0), tiling=tiling, launch=launch, atol=1e-5),
    )
    (diagnosis,) = judge(operator, x.sum(0) + sign * x[4], x).diagnoses
    assert diagnosis.pattern == pattern
    assert diagnosis.details[0].endswith("by core 4")


@pytest.mark.parametrize("same_kernel", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_right_kernel_without_a_tolerance_is_rounding_alone_and_the_advice_works(dtype, same_kernel):
    x, operator = rms_norm.rows(dtype=dtype), rms_norm.operator()
    outputs = simulate(operator, x).outputs
    verdict = judge(operator, outputs, x, same_kernel=same_kernel)
    assert (patterns(verdict), verdict.right) == (["rounding"], False)
    assert "rounding alone" in verdict.summary
    advised = {name: float(value) for name, value in re.findall(r"([ra]tol)=([\d.e-]*\d)", verdict.summary)}
    assert advised.keys() == {"rtol", "atol"} and advised["rtol"] <= 16 * max(np.finfo(dtype).eps, 1e-6)
    assert judge(rms_norm.operator(**advised), outputs, x).kind == "identical"


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_wrong_divisor_is_not_taken_for_rounding(dtype):
    x, operator = rms_norm.rows(dtype=dtype), rms_norm.operator(miscount=1)
    verdict = judge(operator, simulate(operator, x).outputs, x)
    assert patterns(verdict)[0] == "scaled"
    assert "are 1.002" in verdict.summary and "rtol" not in verdict.summary


@pytest.mark.parametrize(
    ("where", "value", "pattern", "words"),
    [
        (np.s_[9], lambda y: y[5], "stale_tile", "row 9 holds what belongs in row 5"),
        (np.s_[9], lambda y: y[2], "wrong_row", "row 9 holds what belongs in row 2"),
        (np.s_[:, 192:], lambda y: 0, "unwritten_tail", "columns 192 to 199 of rows 0 to 15"),
        (np.s_[1::4], lambda y: np.nan, "unwritten_share", "the share of core 1"),
        (np.s_[3:6], lambda y: np.roll(y[3:6], -8), "shift", "shifted by 8 from element [3, 0] to [5, 199]"),
        (np.s_[:], lambda y: y.astype(np.float16), "narrowed", "rounded to float16"),
        (np.s_[7, 7], lambda y: 100, "unknown", "element [7, 7] holds 100.0 instead of"),
    ],
)
@pytest.mark.parametrize("tolerance", [{}, {"rtol": 1e-5}])
def test_a_pattern_is_found_under_a_kernels_own_rounding(where, value, pattern, words, tolerance):
    x, operator = rms_norm.rows(16), rms_norm.operator(**tolerance)
    observed = simulate(operator, x).outputs[0].copy()
    observed[where] = value(observed)
    verdict = judge(operator, observed, x)
    assert [it for it in patterns(verdict) if it != "rounding"] == [pattern]
    assert words in verdict.summary and "rtol" not in verdict.summary


def test_a_stale_tile_is_put_down_to_the_missing_wait():
    def launch(device, plan, x):
        y = device.output("y", x.shape, x.dtype)
        device.launch(double, 4, device.input("x", x), y, 64, 2, 0)
        return device.read(y)

    operator = lang.operator("it", reference=lambda x: 2 * x, tiling=lambda chip, x: Plan(cores_used=4), launch=launch)
    x = normal(12 * 64)
    lucky = judge(operator, 2 * x, x)
    assert lucky.kind == "identical" and "mend the pipe_hazard at scenes.py" in lucky.summary

    observed = 2 * x
    observed[7 * 64 : 8 * 64] = observed[6 * 64 : 7 * 64]
    verdict = judge(operator, observed, x)
    (stale,) = verdict.diagnoses
    assert (verdict.kind, stale.pattern, stale.cores, stale.tiles) == ("undefined", "stale_tile", (2,), (1,))
    assert (stale.finding.kind, stale.lines) == ("pipe_hazard", (stale.finding.other,))
    assert verdict.summary.endswith(f"mend the pipe_hazard at {stale.finding.location} first.")


def test_a_vendor_defect_is_the_cause_of_what_the_simulator_gives_too():
    arguments = {"x": np.arange(4355), "mask": np.ones(4355, bool), "double_buffer": True, "chip": Chip(1, 196608)}
    (tail,) = judge("masked_select", np.arange(4354), **arguments).diagnoses
    assert (tail.pattern, tail.finding.defect) == ("unwritten_tail", "odd_last_tile")


def test_a_wrong_shape_is_not_a_list_of_wrong_values():
    x, index = normal(4, 6), np.zeros((4, 6), int)
    right = reference.indirect_load(x, index, 1)
    for observed, words in (
        (right.ravel(), "bits are right"),
        (right.T, "transposed"),
        (right.astype(float), "values"),
    ):
        (diagnosis,) = judge("indirect_load", observed, x, index, 1).diagnoses
        assert diagnosis.pattern == "wrong_layout" and words in diagnosis.message


@pytest.mark.parametrize(("same_kernel", "kind"), [(True, "identical"), (False, "reordered")])
def test_a_whole_buffer_is_right_for_its_prefix(same_kernel, kind):
    buffer = np.append(SELECTED, normal(X.size - SELECTED.size))
    verdict = judge("masked_select", buffer, X, MASK, same_kernel=same_kernel)
    assert (verdict.kind, verdict.right, verdict.count) == (kind, True, 0)
    assert verdict.summary.startswith(f"The output is right, for the first {SELECTED.size} elements")

    x = np.int32([5, 3, 5, 5, 3])
    assert judge("unique", ([3, 5, 0, 0, 0], [2, 3, 9, 9, 9]), x, return_counts=True, same_kernel=same_kernel).right


def test_only_a_whole_buffer_is_excused_and_never_one_that_a_call_returned():
    verdict = judge("masked_select", np.pad(SELECTED, (0, 7)), X, MASK)
    assert (verdict.right, patterns(verdict)) == (False, ["too_long"])
    assert f"right for the first {SELECTED.size}, but it is 7 elements too long" in verdict.summary
    with pytest.raises(AssertionError, match="too long"):
        assert_right("masked_select", np.pad(SELECTED, (0, X.size - SELECTED.size)), X, MASK)


def test_a_chip_that_runs_another_kernel_is_judged_by_values():
    call = {"var": np.zeros((3, 1), np.float32), "indices": [1, 1], "updates": [[5], [6]], "chip": "Ascend910B3"}
    right, wrong = (judge("scatter_update", [[0], [value], [0]], **call) for value in (5, 7))
    assert (right.kind, right.run, wrong.kind, wrong.right) == ("reordered", None, "unexplained", False)
    assert all("Ascend910B3 is a 910B" in it.message and "--values-only" in it.message for it in (right, wrong))
    with pytest.raises(ValueError, match="did you mean"):
        judge("scatter_update", [[0], [5], [0]], **call | {"chip": "Ascend910B33"})


def test_a_refusal_of_the_tiling_names_the_way_round_it():
    with pytest.raises(ValueError, match=r"same_kernel=False \(--values-only\)"):
        judge("masked_select", SELECTED, X, MASK, chip=Chip(1, 31))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float8_e5m2", "bfloat16", "float64", "complex64"])
@pytest.mark.parametrize("shape", [(), (1,), (40,), (1, 9), (9, 1), (5, 8), (2, 3, 8)])
def test_every_wrong_element_is_in_one_diagnosis(dtype, shape, tmp_path):
    operator = lang.operator("same", reference=lambda x: x, tiling=None, launch=None)
    random = np.random.default_rng(len(shape))
    pool = np.float32([0, 1, 2, 3, 100, *([-0.0, np.nan, np.inf, 1e-40] if "float" in dtype else [])]).astype(dtype)
    for _ in range(10):
        x, noise = (np.asarray(random.choice(pool, shape)) for _ in range(2))
        spoiled = [noise, np.zeros_like(x), np.roll(x, 1), np.flip(x), np.where(random.random(shape) < 0.2, noise, x)]
        for observed in [*spoiled, x.ravel()[1:], np.tile(x.ravel(), 2)]:
            verdict = judge(operator, observed, x, same_kernel=False)
            assert sum(it.count for it in verdict.diagnoses) == verdict.count
            assert verdict.summary in str(verdict)
    verdict.save_report(tmp_path / "report.html")
