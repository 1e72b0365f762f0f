import numpy as np
import pytest

from ascendsim.lang import BrcbRepeatParams
from tests.machine.vectors import (
    A910,
    A950,
    any_bits,
    apply,
    assert_same,
    attempt,
    blank,
    execute,
    holed,
    mask_of,
    positions,
)

PICKS = np.random.default_rng(0).integers(0, 90, 200).astype("u4")


@pytest.mark.parametrize("dtype", ["u1", "f2", "i4", "i8"])
@pytest.mark.parametrize("undefined", [(), (10, 50)])
def test_gather_takes_offsets_in_bytes(dtype, undefined):
    values = holed(any_bits(dtype, 100), *undefined)
    result = apply("gather", blank(200, dtype), values, PICKS * values.itemsize, 8 * values.itemsize, 200, chip=A950)
    assert_same(result, values[8 + PICKS])


def test_gather_by_repeats():
    values, lanes, expected = any_bits("i4", 100), [0, 5, 6, 7, 8, 63], blank(400, "i4")
    expected[positions(3, lanes, 4, 1, 16)] = values[PICKS[positions(3, lanes, 4)]]
    assert_same(apply("gather", blank(400, "i4"), values, 4 * PICKS, 0, mask_of(lanes), 3, 16), expected)


def test_gather_checks_each_offset():
    values, offsets = np.arange(8, dtype="f4"), np.array([0, 4], "u4")
    assert execute("gather", blank(2), values, offsets + 1, 0, 2).kinds == ["misaligned"]
    assert execute("gather", blank(2), values, offsets + 2**31, 0, 2).kinds == ["out_of_bounds_read"]
    assert "uninitialized" in execute("gather", blank(2), values, holed(offsets, 1), 0, 2).kinds
    assert "separate destination" in attempt(lambda core, a, at: core.gather(a, a, at, 0, 2), values, offsets).text
    far = execute("gather", blank(2, "u1"), np.zeros(70000, "u1"), offsets + 65533, 0, 2, chip=A950)
    assert "offsets below 65536" in far.text


@pytest.mark.parametrize("dtype", ["f2", "i4"])
def test_brcb(dtype):
    values = holed(any_bits(dtype, 16), 9)
    block = 32 // values.itemsize
    assert_same(apply("brcb", blank(16 * block, dtype), values, 2), values.repeat(block))
    expected = blank(40 * block, dtype)
    expected[positions(2, range(8 * block), values.itemsize, 2, 20).ravel()] = values.repeat(block)
    assert_same(apply("brcb", blank(40 * block, dtype), values, 2, BrcbRepeatParams(2, 20)), expected)


def test_brcb_reads_eight_elements_a_repeat_and_not_in_place():
    assert execute("brcb", blank(128), np.ones(8, "f4"), 2).kinds == ["out_of_bounds_read"]
    assert "separate destination" in attempt(lambda core, a: core.brcb(a, a, 1), np.ones(64, "f4")).text


@pytest.mark.parametrize(("start", "kinds"), [(64, []), (48, ["illegal_instruction"])])
def test_brcb_may_overwrite_only_what_it_has_read(start, kinds):
    values = np.arange(128, dtype="f4")
    done = attempt(lambda core, a: core.brcb(a, a[start:], 2), values)
    assert done.kinds == kinds
    assert kinds or (done.buffers[0] == values[start : start + 16].repeat(8)).all()


@pytest.mark.parametrize(("dtype", "chip"), [("i2", A910), ("i4", A910), ("f4", A910), ("i8", A950)])
def test_arith_progression(dtype, chip):
    expected = (200 * np.arange(300) - 7).astype(dtype)
    assert_same(apply("arith_progression", blank(300, dtype), -7, 200, 300, chip=chip), expected)


def test_a_float_progression_is_a_running_sum_of_repeats():
    first, step = np.float16(0.3), np.float16(0.1)
    rows = [np.arange(128, dtype="f2") * step + first]
    for _ in range(9):
        rows.append(rows[-1] + np.float16(128) * step)
    assert_same(apply("arith_progression", blank(1280, "f2"), first, step, 1280, chip=A950), np.concatenate(rows))


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8", "u8"])
def test_sort_is_stable(dtype):
    keys = any_bits(dtype, 90)[PICKS]
    outcome = execute("sort", blank(200, dtype), blank(200, "u4"), keys, 200, chip=A950)
    assert outcome.kinds == []
    assert_same(outcome.buffers[0], np.sort(keys))
    assert_same(outcome.buffers[1], np.argsort(keys, kind="stable").astype("u4"))
    assert "needs a 950" in execute("sort", blank(200, dtype), blank(200, "u4"), keys, 200).text
