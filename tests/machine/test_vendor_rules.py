"""The rules of the vendor's pages and debug checks: masks, widths of fields, overlap, and the names of chips."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import Chip, lang
from ascendsim.lang import CAST_NONE, CAST_RINT, GT, MASK_PLACEHOLDER, CopyParams
from tests.machine.test_copies import load
from tests.machine.vectors import A910, A950, assert_same, attempt, blank, execute, holes, ordinary, positions

ILLEGAL = ["illegal_instruction"]
ONES, BITS, WORDS = np.ones(256, "f4"), np.full(32, 255, "u1"), np.zeros(128, "u4")
RAMP = np.arange(512, dtype="f4")
IN_PART = "overlap in part"


def written(buffer):
    return int(buffer.count())


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("adds", (ONES, 1, 0, 1)),
        ("add", (ONES, ONES, (0, 0), 2)),
        ("duplicate", (1, 0, 2)),
        ("select", (BITS, ONES, ONES, 0, 1)),
        ("gather", (ONES, WORDS, 0, 0, 1)),
        ("whole_reduce_sum", (ONES, 0, 1)),
        ("block_reduce_max", (ONES, 1, 0)),
    ],
)
def test_a_mask_of_zero_writes_nothing(name, arguments):
    outcome = execute(name, blank(128), *arguments)
    assert (outcome.kinds, written(outcome.buffers[0])) == ([], 0)


def test_a_mask_of_zero_that_was_set_writes_nothing():
    def body(core, a):
        core.set_vector_mask(0)
        core.duplicate(a, 1, MASK_PLACEHOLDER, 1)

    assert written(attempt(body, blank(64)).buffers[0]) == 0


def test_a_mask_of_too_many_lanes_is_reported_and_enables_them_all():
    outcome = execute("duplicate", blank(128), 1, 100, 1)
    assert (outcome.kinds, written(outcome.buffers[0])) == (ILLEGAL, 64)


@pytest.mark.parametrize(
    ("name", "arguments", "field"),
    [
        ("abs", (ONES, 64, 2, (1, 1, 256, 8)), "dst_rep_stride"),
        ("adds", (ONES, 1, 64, 2, (1, 1, 8, -8)), "src_rep_stride"),
        ("adds", (ONES, 1, 64, 2, (1, 65536, 8, 8)), "src_blk_stride"),
        ("add", (ONES, ONES, 64, 2, (1, 1, 256, 8, 8, 8)), "src1_blk_stride"),
        ("mul_add_dst", (ONES, ONES, 64, 2, (1, 1, 1, 8, 256, 8)), "src0_rep_stride"),
        ("duplicate", (1, 64, 2, (1, 256)), "dst_rep_stride"),
        ("cast", (ONES, CAST_RINT, 64, 2, (1, 1, 8, 256)), "src_rep_stride"),
        ("select", (BITS, ONES, ONES, 64, 2, (1, 1, 1, 8, 8, 256)), "src1_rep_stride"),
        ("compare", (ONES, ONES, GT, 64, 2, (1, 1, 1, 8, 256, 8)), "src0_rep_stride"),
        ("compare_scalar", (ONES, 0, GT, 64, 2, (1, 1, 8, 256)), "src_rep_stride"),
        ("gather_mask", (ONES, BITS, 64, (1, 1, 8, 256)), "src1_repeat_stride"),
        ("gather", (ONES, WORDS, -4, 8), "base"),
        ("brcb", (ONES, 1, (1, 65536)), "dst_rep_stride"),
        ("whole_reduce_sum", (ONES, 64, 1, -1), "dst_rep_stride"),
        ("reduce_max", (ONES, ONES, 64, 1, 65536), "src_rep_stride"),
        ("data_copy", (ONES, CopyParams(2, 1, 65536, 0)), "src_stride"),
        ("data_copy", (ONES, CopyParams(2, 1, 0, -1)), "dst_stride"),
        ("data_copy", (ONES, CopyParams(1, 65536)), "block_len"),
    ],
)
def test_a_field_has_the_vendors_width(name, arguments, field):
    outcome = execute(name, blank(256), *arguments)
    assert outcome.kinds == ILLEGAL
    assert field in outcome.text


def test_the_widest_stride_is_taken():
    wide = np.arange(256 * 8, dtype="f4")
    assert execute("abs", blank(16), wide, 8, 2, (1, 1, 1, 255)).buffers[0][8] == 255 * 8


@pytest.mark.parametrize(
    ("chip", "gaps", "is_legal"),
    [
        (A910, (-1, 0), False),
        (A910, (0, 2**32), False),
        (A950, (-8, 0), True),
        (A950, (-9, 0), False),
        (A950, (0, 65536), False),
        (A950, (0, -1), False),
    ],
)
def test_the_gaps_of_a_padded_copy_depend_on_the_chip(chip, gaps, is_legal):
    _, run = load("data_copy_pad", CopyParams(2, 8, *gaps), chip=chip)
    assert [str(it.kind) for it in run.findings] == ([] if is_legal else ILLEGAL)


def test_eight_byte_elements_are_padded_only_with_zero():
    source = np.arange(4)
    assert load("data_copy_pad", 2, 0, 2, 0, source=source)[1].findings == ()
    assert "only with 0" in load("data_copy_pad", 2, 0, 2, 1, source=source)[1].findings[0].message


def halves(tensor):
    return tensor.reinterpret_cast(np.float16)


@pytest.mark.parametrize(
    "body",
    [
        lambda core, d, m: core.adds(d[64:], d, 1, 64, 2),
        lambda core, d, m: core.adds(d[8:], d, 1, 65),
        lambda core, d, m: core.add(d[64:], d[256:], d, 64, 2),
        lambda core, d, m: core.cast(d, halves(d), CAST_NONE, 128),
        lambda core, d, m: core.cast(d, halves(d), CAST_NONE, 64, 2),
        lambda core, d, m: core.mul_add_dst(d, halves(d), halves(d[256:]), 128),
        lambda core, d, m: core.select(d[64:], m, d, d, 128),
        lambda core, d, m: core.select_scalar(d[64:], m, d, 0, 64, 2),
        lambda core, d, m: core.add(d, d, d[64:], 64, 2, (1, 1, 1, 0, 0, 8)),
        lambda core, d, m: core.div(d, d[64:], d, 64, 2, (1, 1, 1, 0, 8, 0)),
        lambda core, d, m: core.whole_reduce_sum(d[64:], d, 64, 2),
    ],
)
def test_a_repeat_may_not_overwrite_what_a_later_one_reads(body):
    outcome = attempt(body, RAMP, BITS)
    assert outcome.kinds == ILLEGAL
    assert "before it reads it" in outcome.text


@pytest.mark.parametrize(
    ("body", "has_note"),
    [
        (lambda core, d, m: core.cast(d, halves(d[64:]), CAST_NONE, 128), True),
        (lambda core, d, m: core.cast(halves(d), d, CAST_NONE, 64, 2), True),
        (lambda core, d, m: core.select(d, m, d[8:], d, 128), True),
        (lambda core, d, m: core.add(d, d, d, 200), False),
        (lambda core, d, m: core.add(d, d, d[64:], 64, 3, (1, 1, 1, 16, 16, 16)), False),
        (lambda core, d, m: core.max(d, d[64:], d, 64, 3, (1, 1, 1, 0, 8, 0)), False),
        (lambda core, d, m: core.whole_reduce_sum(d, d, 64, 4), False),
    ],
)
def test_other_overlaps_are_at_most_notes(body, has_note):
    outcome = attempt(body, RAMP, BITS)
    assert (outcome.kinds, IN_PART in outcome.text) == ([], has_note)


STRIDES = st.tuples(st.integers(0, 12), st.integers(1, 2), st.integers(0, 17))


@given(STRIDES, STRIDES, st.integers(1, 64), st.integers(1, 3))
def test_overlap_is_judged_lane_by_lane(dst, src, lanes, repeats):
    out, given_ = (8 * start + positions(repeats, range(lanes), 4, *strides) for start, *strides in (dst, src))
    strides = dst[1], src[1], dst[2], src[2]
    outcome = attempt(lambda core, d: core.adds(d[8 * dst[0] :], d[8 * src[0] :], 1000, lanes, repeats, strides), RAMP)
    is_illegal = any(np.isin(given_[repeat], out[:repeat]).any() for repeat in range(repeats))
    assert outcome.kinds == ILLEGAL * is_illegal
    if not is_illegal:
        expected = RAMP.copy()
        expected[out] = RAMP[given_] + 1000
        assert_same(outcome.buffers[0], expected)
        assert (IN_PART in outcome.text) == np.isin(given_[given_ != out], out).any()


def test_a_destination_may_not_have_a_block_stride_of_zero():
    assert execute("abs", blank(64), ONES, 9, 1, (0, 1, 8, 8)).kinds == ILLEGAL
    assert execute("abs", blank(64), ONES, 8, 1, (0, 1, 8, 8)).kinds == []
    assert execute("brcb", blank(64), ONES, 1, (0, 8)).kinds == ILLEGAL


def test_reset_restores_the_mask():
    def body(core):
        core.set_mask_count()
        core.reset()
        fresh = core.buffer(256, lang.float32)
        core.duplicate(fresh, 1, 64, 4)
        return fresh.numpy().count()

    assert attempt(body).returned == 256


@pytest.mark.parametrize(
    ("call", "lanes"),
    [
        (lambda core, d, s, at: core.brcb(d, s, 1), 64),
        (lambda core, d, s, at: core.gather(d, s, at, 0, 70), 6),
        (lambda core, d, s, at: core.gather_pattern(d, s, 1, 0, (1, 1, 8, 0)), 0),
        (lambda core, d, s, at: core.create_vec_index(d, 0, 20), 4),
        (lambda core, d, s, at: core.compare(d, s, s, GT, 20, 1), 3),
    ],
)
def test_the_mask_that_the_910bs_library_leaves(call, lanes):
    def body(core, probe, *operands):
        core.set_vector_mask(3)
        call(core, *operands)
        core.duplicate(probe, 1, MASK_PLACEHOLDER, 1)

    assert written(attempt(body, blank(64), blank(128), ONES, WORDS).buffers[0]) == lanes


@pytest.mark.parametrize("pipe", [lang.S, lang.MTE2, lang.MTE3])
def test_only_the_vector_pipe_has_a_flag_to_itself(pipe):
    assert attempt(lambda core: core.set_flag(pipe, pipe, 0)).kinds == ILLEGAL


@pytest.mark.parametrize("form", [(32,), (32, 1)])
def test_a_cast_that_loses_an_integer_is_found_in_both_forms(form):
    assert execute("cast", blank(32, "i4"), np.full(32, 2**40), CAST_NONE, *form).kinds == ["lossy_cast"]


@pytest.mark.parametrize(("dtype", "length"), [("i1", 32), ("f2", 16), ("f4", 8), ("i8", 8)])
def test_the_950_stores_the_bits_of_a_whole_repeat(dtype, length):
    bits = execute("compare_scalar", blank(64, "u1"), np.ones(10, dtype), 0, GT, 10, chip=A950).buffers[0]
    assert bits.compressed().tolist() == [255, 3] + [0] * (length - 2)


def test_the_910b_gathers_at_most_255_whole_repeats_by_count():
    count = 256 * 64
    assert "at most 16383 elements" in execute("gather", blank(count), ONES, np.zeros(count, "u4"), 0, count).text


def test_the_index_of_an_extreme_has_the_width_of_its_dtype():
    values = np.zeros(2**16 + 1, "f2")
    values[-1] = 1
    outcome = execute("reduce_max", blank(16, "f2"), values, blank(16, "f2"), values.size, cal_index=True, chip=A950)
    assert (outcome.kinds, holes(outcome.buffers[0][:2])) == (ILLEGAL, [])


def test_a_shift_is_no_longer_than_its_dtype_on_the_910b():
    words = ordinary("i4", 8)
    assert execute("shift_left", words, words, 32, 8).kinds == []
    assert execute("shift_right", words, words, 33, 8).kinds == ILLEGAL
    assert execute("shift_right", words, words, 33, 8, chip=A950).kinds == []


def test_a_triton_scatter_obeys_the_atomic_mode():
    @lang.kernel(pipes=False, compiled=False)
    def scatter(core, y, x, at):
        values, offsets = core.buffer(4, x.dtype), core.buffer(4, at.dtype)
        core.tl_load(values, x, 4)
        core.tl_load(offsets, at, 4)
        core.set_atomic_add(x.dtype)
        core.tl_scatter(y, offsets, values, 4)
        core.set_atomic_none()

    run = lang.launch(scatter, 1, lang.InOut(ONES[:3]), RAMP[1:5], np.array([2, 0, 2, 2]))
    assert (run.findings, run.outputs[0].tolist()) == ((), [3, 1, 9])


@pytest.mark.parametrize(
    ("name", "cores"), [("Ascend950PR_958a", 64), ("Ascend950PR_957bx", 56), ("Ascend950DT_9582x", 64), (A910, 48)]
)
def test_a_chip_is_known_by_its_name_in_any_case(name, cores):
    assert Chip.named(name) == Chip.named(name.lower()) == Chip.named(name.upper())
    assert (Chip.named(name).name, Chip.named(name).cores) == (name, cores)
