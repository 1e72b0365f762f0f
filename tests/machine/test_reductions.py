import functools
import operator

import numpy as np
import pytest

from ascendsim import lang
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
    holes,
    mask_of,
    ordinary,
    positions,
)


def tree(values):
    """The pairwise sum of the last axis."""
    while values.shape[-1] > 1:
        if values.shape[-1] % 2:
            values = np.concatenate([values, np.zeros_like(values[..., :1])], -1)
        values = values[..., ::2] + values[..., 1::2]
    return values[..., 0]


def as_repeats(values):
    lanes = 256 // values.itemsize
    return np.pad(values, (0, -values.size % lanes)).reshape(-1, lanes)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize(
    ("name", "width", "function"),
    [
        ("pair_reduce_sum", 0, tree),
        ("block_reduce_sum", 32, tree),
        ("block_reduce_max", 32, functools.partial(np.max, axis=-1)),
        ("block_reduce_min", 32, functools.partial(np.min, axis=-1)),
    ],
)
def test_pairs_and_blocks(name, width, function, dtype):
    values = ordinary(dtype, 1000)
    lanes = 256 // values.itemsize
    groups = function(
        values[positions(3, range(lanes), values.itemsize, 2, 17)].reshape(3, -1, width // values.itemsize or 2)
    )
    expected = np.ma.concatenate([groups, blank(groups.shape, dtype)], 1).ravel()
    assert_same(apply(name, blank(expected.size, dtype), values, 3, lanes, 2, 2, 17), expected)


def test_a_block_with_no_enabled_lane_is_skipped_on_the_910b_and_filled_on_the_950():
    values, mask = np.arange(64, dtype="f4"), mask_of([1, 2, 17])
    assert apply("block_reduce_sum", blank(8), values, 1, mask).tolist() == [3, None, 17, *[None] * 5]
    assert apply("block_reduce_sum", blank(8), values, 1, mask, chip=A950).tolist() == [3, 0, 17, *[0] * 5]
    assert apply("block_reduce_max", blank(8), values, 1, mask, chip=A950).tolist() == [2, -np.inf, 17, *[-np.inf] * 5]


def test_a_reduction_may_work_in_place():
    values = ordinary("f4", 640)
    outcome = attempt(lambda core, a: core.block_reduce_sum(a, a, 10, 64), values)
    assert outcome.kinds == []
    assert_same(outcome.buffers[0][:80], tree(values.reshape(-1, 8)))


def test_whole_reduce_sum():
    values = ordinary("f2", 384)
    assert_same(apply("whole_reduce_sum", blank(3, "f2"), values, 100, 3), tree(values.reshape(3, 128)[:, :100]))
    shorts = any_bits("i2", 128)
    assert apply("whole_reduce_sum", blank(1, "i4"), shorts, 128, 1, chip=A950).tolist() == [shorts.sum()]


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("name", ["max", "min"])
def test_whole_extremes_in_each_order(name, dtype):
    rows = as_repeats(ordinary(dtype, 256).round() + 20)
    values, indices = getattr(rows[:, :50], name)(1), getattr(rows[:, :50], f"arg{name}")(1)
    index_bits = indices.astype(f"u{rows.itemsize}").view(dtype)
    for order, expected in {
        lang.ORDER_VALUE_INDEX: np.stack([values, index_bits], 1).ravel(),
        lang.ORDER_INDEX_VALUE: np.stack([index_bits, values], 1).ravel(),
        lang.ORDER_ONLY_VALUE: values,
        lang.ORDER_ONLY_INDEX: indices.astype("u4").view(dtype),
    }.items():
        result = apply(f"whole_reduce_{name}", blank(expected.size, dtype), rows.ravel(), 50, len(rows), order=order)
        assert_same(result, expected)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("count", [1, 63, 129, 250, 500, 513, 9001])
def test_reduce_sum_adds_in_each_chips_order(count, dtype):
    values = ordinary(dtype, count, count)
    rows, arguments = as_repeats(values), (blank(1, dtype), values, blank(160, dtype))
    assert apply("reduce_sum", *arguments, count)[0] == functools.reduce(operator.add, tree(rows))
    on_950 = tree(tree(rows.T)) if len(rows) <= 4 else tree(tree(rows))
    assert apply("reduce_sum", *arguments, count, chip=A950)[0] == on_950
    by_repeats = apply("reduce_sum", blank(1, dtype), rows.ravel(), blank(160, dtype), rows.shape[1], len(rows))
    assert by_repeats[0] == tree(tree(rows))


@pytest.mark.parametrize("name", ["max", "min"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "i4", "u8"])
def test_extremes_give_the_first_index_and_prefer_nan(name, dtype):
    for values in (np.tile(any_bits(dtype, 350)[::-1], 2), np.tile(abs(ordinary("f4", 350)).astype(dtype), 2)):
        result = apply(f"reduce_{name}", blank(2, dtype), values, blank(8, dtype), 700, cal_index=True, chip=A950)
        index = getattr(values, f"arg{name}")()
        assert result.data.view(f"u{values.itemsize}")[1] == index
        assert_same(result[:1], values[index : index + 1])


def test_an_index_counts_the_lanes_that_the_stride_skips():
    values = np.arange(256, dtype="f4")
    result = apply("reduce_max", blank(2), values, blank(16), 10, 2, 16, True)
    assert (result[0], result.data.view("u4")[1]) == (137, 137)


def test_only_the_lanes_that_are_reduced_must_be_defined():
    values = holed(np.ones(128, "f4"), 70)
    for name in ("reduce_sum", "reduce_max"):
        assert holes(apply(name, blank(1), values, blank(8), 70)) == []
        assert holes(apply(name, blank(1), values, blank(8), 71)) == [0]
    assert holes(apply("block_reduce_sum", blank(16), values, 2, 64)) == [8]
    assert holes(apply("pair_reduce_sum", blank(64), values, 2, 64)) == [35]
    assert holes(apply("whole_reduce_max", blank(4), values, 64, 2)) == [2, 3]
    assert holes(apply("whole_reduce_sum", blank(2), values, 6, 2)) == []


def test_the_work_tensor_is_spoiled_and_bounded_where_the_chip_uses_it():
    values, work = np.ones(640, "f4"), np.ones(32, "f4")
    assert holes(execute("reduce_max", blank(1), values, work, 640).buffers[2]) == list(range(20))
    assert holes(execute("reduce_max", blank(1), values, work, 640, chip=A950).buffers[2]) == []
    assert holes(execute("reduce_sum", blank(1), values, work, 640).buffers[2]) == []
    assert execute("reduce_sum", blank(1), values, work[:8], 64, 10).kinds == ["out_of_bounds_write"]


@pytest.mark.parametrize(
    ("name", "chip", "kinds"),
    [("reduce_sum", A950, []), ("reduce_max", A910, []), ("reduce_max", A950, ["pipe_hazard"])],
)
def test_a_result_needs_no_wait_where_the_library_waits(name, chip, kinds):
    def body(core, dst, src, work):
        getattr(core, name)(dst, src, work, 8)
        return dst.get_value(0)

    assert attempt(body, blank(1), np.ones(8, "f4"), blank(8), chip=chip, auto_sync=False).kinds == kinds


def test_operands_are_checked():
    values = np.ones(64, "f4")
    assert execute("reduce_sum", blank(1), values, blank(8), 65).kinds == ["out_of_bounds_read"]
    assert holes(apply("reduce_sum", blank(1), values, blank(8), 0)) == [0]
    assert "does not take int32" in execute("reduce_max", *[values.astype("i4")] * 3, 64).text
    assert "src_blk_stride from 0 to 65535, not -1" in execute("whole_reduce_sum", blank(1), values, 64, 1, 1, -1).text
    assert attempt(lambda core, a: core.block_reduce_sum(a[4:], a, 1, 64), values).kinds == ["misaligned"]
    assert attempt(lambda core, a: core.whole_reduce_sum(a[3:], a, 64, 1), values).kinds == []
