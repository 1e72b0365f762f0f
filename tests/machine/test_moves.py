import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.lang import GT, MASK_PLACEHOLDER, ORDER_ONLY_VALUE, float32
from tests.machine.vectors import (
    A910,
    A950,
    apply,
    assert_same,
    attempt,
    blank,
    execute,
    holed,
    holes,
    ordinary,
    positions,
)

RAMP = holed(np.arange(1024, dtype="i2"), 3, 200)


def test_copy():
    expected = blank(1024, "i2")
    expected[positions(2, range(40), 2, 2, 20)] = RAMP[positions(2, range(40), 2, 0, 1)]
    assert_same(apply("copy", blank(1024, "i2"), RAMP, 40, 2, (2, 0, 20, 1)), expected)
    assert_same(apply("copy", blank(1024, "i2"), RAMP, 1024, chip=A950), RAMP)
    assert "only on the 950" in execute("copy", blank(8, "i2"), RAMP, 8).text


def test_in_counter_mode_copy_counts_the_elements_of_each_repeat():
    def body(core, dst, src):
        core.set_mask_count()
        core.set_vector_mask(150)
        core.copy(dst, src, MASK_PLACEHOLDER, 2, (1, 2, 10, 30))

    expected = blank(320, "i2")
    expected[positions(2, range(150), 2, 1, 10)] = RAMP[positions(2, range(150), 2, 2, 30)]
    assert_same(attempt(body, blank(320, "i2"), RAMP).buffers[0], expected)


def test_interleaving():
    first, second, empty = RAMP[:70], RAMP[70:140], blank(70, "i2")
    woven = np.ma.stack([first, second], 1).ravel()
    assert_same(np.ma.concatenate(execute("interleave", empty, empty, first, second, 70, chip=A950).buffers[:2]), woven)
    for name, sources in (("de_interleave", (woven[:70], woven[70:], 70)), ("de_interleave_one", (woven, 140))):
        assert_same(np.ma.concatenate(execute(name, empty, empty, *sources, chip=A950).buffers[:2]), RAMP[:140])
    assert "even count" in execute("interleave", empty, empty, first, second, 7, chip=A950).text


def test_transpose_in_place():
    outcome = attempt(lambda core, square: core.transpose(square, square), RAMP[:256])
    assert outcome.kinds == []
    assert_same(outcome.buffers[0], RAMP[:256].reshape(16, 16).T.ravel())


@pytest.mark.parametrize(("to_nhwc", "shape", "work"), [(True, (2, 3, 32), 5 * 512), (False, (2, 32, 3), 7 * 512)])
def test_transpose_images(to_nhwc, shape, work):
    arguments = blank(192, "i2"), RAMP[:192], blank(work, "u1"), 2, 3, 32, to_nhwc
    assert_same(apply("transpose_images", *arguments), RAMP[:192].reshape(shape).transpose(0, 2, 1).ravel())
    short = execute("transpose_images", *arguments[:2], blank(work - 32, "u1"), *arguments[3:])
    assert short.kinds == ["out_of_bounds_write"]


def listed(dst, src, dst_step, src_step, *arguments):
    def body(core, target, source):
        for position in range(16):
            core.set_trans_block(position, target[position * dst_step :], source[position * src_step :])
        core.trans_data_to_5hd(source.dtype, *arguments)

    outcome = attempt(body, dst, src)
    assert outcome.kinds == [], outcome.text
    return outcome.buffers[0]


@pytest.mark.parametrize("dtype", ["i2", "i4"])
def test_trans_data_to_5hd_transposes_sixteen_rows(dtype):
    rows = RAMP.astype(dtype)
    block = 32 // rows.itemsize
    assert_same(listed(blank(1024, dtype), rows, block, 64, 64 // block, 16, 1), rows.reshape(16, 64).T.ravel())


def test_one_repeat_of_bytes_starts_a_stride_further_on():
    rows, expected = np.arange(544).astype("u1"), blank(512, "u1").reshape(16, 32)
    expected[:, :16] = rows[32:].reshape(16, 32)[:, 16:].T
    assert_same(listed(blank(512, "u1"), rows, 32, 32, 1, 0, 1, False, True), expected.ravel())
    assert "both lists" in attempt(lambda core: core.trans_data_to_5hd(float32)).text


def test_gatherb():
    blocks, source = np.random.default_rng(0).integers(0, 64, 16), RAMP.astype("u2")
    result = apply("gatherb", blank(256, "u2"), source, (32 * blocks).astype("u4"), 2)
    assert_same(result, source.reshape(64, 16)[blocks].ravel())
    assert execute("gatherb", blank(128, "u2"), source, np.full(8, 2, "u4"), 1).kinds == ["misaligned"]


def test_scatter():
    order, expected = np.random.default_rng(0).permutation(256), blank(264, "i2")
    expected[order + 8], offsets = RAMP[:256], (2 * order).astype("u4")
    for form in ((256,), (128, 2)):
        assert_same(apply("scatter", blank(264, "i2"), RAMP, offsets, 16, *form, chip=A950), expected)
    assert "two lanes at offset 0" in execute("scatter", expected, RAMP, offsets * 0, 0, 2, chip=A950).text
    assert execute("scatter", expected, RAMP, holed(offsets, 0), 0, 1, chip=A950).kinds[0] == "uninitialized"


@pytest.mark.parametrize("chip", [A910, A950])
def test_create_vec_index(chip):
    assert_same(apply("create_vec_index", blank(300, "i4"), -5, 300, chip=chip), np.arange(-5, 295, dtype="i4"))
    expected = blank(300)
    expected[positions(2, range(20), 4, 2, 16)] = 0.5 + positions(2, range(20), 4)
    assert_same(apply("create_vec_index", blank(300), 0.5, 20, 2, (2, 16), chip=chip), expected)


def test_the_comparison_register():
    a, b = ordinary("f4", 128, 1), ordinary("f4", 128, 2)
    flags = (a > b)[:64] & (np.arange(64) < 40)

    def body(core, bits, chosen, defaulted, a, b):
        core.compare_to_cmp_mask(a, b, GT, 40)
        core.get_cmp_mask(bits)
        core.select_by_cmp_mask(chosen, a, b, 64, 2)
        core.set_cmp_mask(b)
        core.select_cmp_scalar(defaulted, bits, a, 64, 1)

    outcome = attempt(body, blank(16, "u1"), blank(128), blank(64), a, b)
    assert outcome.kinds == []
    assert_same(outcome.buffers[0], np.packbits(np.append(flags, [False] * 64), bitorder="little"))
    assert_same(outcome.buffers[1], np.where(np.tile(flags, 2), a, b))
    assert_same(outcome.buffers[2], np.where(flags, a[:64], b[0]))
    assert execute("get_cmp_mask", blank(16, "u1")).kinds == ["uninitialized"]


def test_reductions_leave_their_results_in_registers():
    def body(core, dst, src, work):
        core.reduce_sum(dst, src, work, 192)
        total = core.get_reduced_sum(float32).item()
        core.whole_reduce_max(dst, src, 64, 3, order=ORDER_ONLY_VALUE)
        return total, core.get_reduced_extreme(float32).item(), core.get_reduced_index()

    values = np.roll(np.arange(192, dtype="f4"), 100)
    assert attempt(body, blank(8), values, blank(8)).returned == (values.sum(), 191, 99)
    assert set(attempt(body, blank(8), holed(values, 7), blank(8)).kinds) == {"uninitialized"}


def test_an_element_can_be_the_scalar():
    outcome = attempt(lambda core, a: core.muls(a, a, core.vector_scalar(a[1:]), 3), [1, 2, 3], chip=A950)
    assert (outcome.kinds, outcome.buffers[0].tolist()) == ([], [2, 4, 6])


def proposals(scores, indices):
    packed = np.zeros(len(scores), [("score", scores.dtype), ("gap", f"V{4 - scores.itemsize}"), ("index", "u4")])
    packed["score"], packed["index"] = scores, indices
    return packed.view(scores.dtype)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_sort32_is_descending_and_stable(dtype):
    scores, indices = ordinary("i2", 64).astype(dtype), np.arange(64, dtype="u4")
    order = (np.argsort(-scores.reshape(2, 32), kind="stable") + np.array([[0], [32]])).ravel()
    expected = proposals(scores[order], order)
    assert apply("sort32", blank(expected.size, dtype), scores, indices, 2).tobytes() == expected.tobytes()
    spoiled = apply("sort32", blank(expected.size, dtype), holed(scores, 40), indices, 2)
    assert holes(spoiled) == list(range(expected.size // 2, expected.size))


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=6), min_size=2, max_size=4), st.booleans())
def test_mrg_sort(lists, stops_early):
    lists = [np.array(sorted(it, reverse=True), "f4") for it in lists]
    lengths, scores = tuple(map(len, lists)), np.concatenate(lists)
    starts, order = np.cumsum([0, *lengths]), np.argsort(-scores, kind="stable")
    if stops_early:
        order = order[: np.flatnonzero(np.isin(order, starts[1:] - 1))[0] + 1]

    def body(core, dst, src):
        sources = [src[2 * int(starts[min(number, len(lists) - 1)]) :] for number in range(4)]
        core.mrg_sort(dst, *sources, lengths, stops_early)
        return [core.get_mrg_sort_result(number) for number in range(len(lists))]

    outcome = attempt(body, blank(48), proposals(scores, np.arange(scores.size)))
    assert outcome.kinds == []
    assert outcome.buffers[0].compressed().tobytes() == proposals(scores[order], order).tobytes()
    assert outcome.returned == np.histogram(order, starts)[0].tolist()


def test_mrg_sort_repeats():
    def body(core, dst, src):
        core.mrg_sort(dst, src, src[2:], src[4:], src[6:], (1, 1, 1, 1), repeats=2)

    result = attempt(body, blank(16), proposals(np.arange(8, dtype="f4"), 0)).buffers[0]
    assert result[::2].tolist() == [3, 2, 1, 0, 7, 6, 5, 4]
