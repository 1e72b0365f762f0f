import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import lang
from ascendsim.lang import CopyParams
from tests.machine.vectors import apply, assert_same, blank, holed

SOURCE = np.arange(1, 601, dtype="i2")
GAPS = st.integers(0, 3)


def load(name, *arguments, chip=None, source=SOURCE, before=lambda core: None):
    """A buffer after one copy from SOURCE, and the run."""
    seen = []

    @lang.kernel(compiled=False)
    def copy(core, source):
        buffer = core.buffer(608, source.dtype)
        before(core)
        getattr(core, name)(buffer, source, *arguments)
        seen.append(buffer.numpy())

    run = lang.launch(copy, 1, source, chip=chip)
    return seen[0] if seen else None, run


def store(name, *arguments, atomic=None, chip=None, before=lambda core: None):
    """An array of 300s after one copy to it of SOURCE."""

    @lang.kernel(compiled=False)
    def copy(core, source, target):
        buffer = core.buffer(600, source.dtype)
        core.data_copy_pad(buffer, source, 600)
        core.pipe_barrier(lang.ALL)
        before(core)
        if atomic:
            getattr(core, atomic)(source.dtype)
        getattr(core, name)(target, buffer, *arguments)
        core.set_atomic_none()

    run = lang.launch(copy, 1, SOURCE, lang.InOut(np.full(600, 300, "i2")), chip=chip)
    assert run.findings == ()
    return run.outputs[0]


def blocks(count, length, pitch):
    return (np.arange(count)[:, None] * pitch + np.arange(length)).ravel()


@given(st.integers(0, 4), st.integers(0, 3), GAPS, GAPS)
def test_data_copy_counts_lengths_and_gaps_in_32_bytes(count, length, src_gap, dst_gap):
    params, written = CopyParams(count, length, src_gap, dst_gap), blocks(count, 16 * length, 16 * (length + dst_gap))
    expected = blank(608, "i2")
    expected[written] = SOURCE[blocks(count, 16 * length, 16 * (length + src_gap))]
    assert_same(load("data_copy", params)[0], expected)
    assert_same(apply("data_copy", blank(608, "i2"), SOURCE, params), expected)
    assert_same(store("data_copy", params), expected.filled(300)[:600])


@given(st.integers(0, 4), st.integers(1, 40), GAPS, GAPS)
def test_data_copy_pad_counts_bytes_but_for_the_gap_in_the_ub(count, length, gap, ub_gap):
    in_ub, outside = blocks(count, length, 16 * (-(-length // 16) + ub_gap)), blocks(count, length, length + gap)
    loaded, stored = blank(608, "i2"), np.full(600, 300, "i2")
    loaded[in_ub], stored[outside] = SOURCE[outside], SOURCE[in_ub]
    assert_same(load("data_copy_pad", CopyParams(count, 2 * length, 2 * gap, ub_gap))[0], loaded)
    assert_same(store("data_copy_pad", CopyParams(count, 2 * length, ub_gap, 2 * gap)), stored)


def test_padding_is_defined_only_when_it_has_a_width_and_a_value():
    assert load("data_copy_pad", 3, 2, 1, -1)[0][:17].tolist() == [-1, -1, 1, 2, 3, *[-1] * 11, None]
    assert load("data_copy_pad", 3, 2, 1)[0][:6].tolist() == [None, None, 1, 2, 3, None]
    assert load("data_copy_pad", 3, 0, 0, -1)[0][:4].tolist() == [1, 2, 3, None]


def test_data_copy_drops_what_does_not_fill_32_bytes():
    buffer, run = load("data_copy", 20)
    assert_same(buffer[:20], holed(SOURCE[:20], 16, 17, 18, 19))
    assert "drops the last 8 of 40 bytes" in run.findings[0].message


@pytest.mark.parametrize(("name", "function"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_atomic_copies(name, function):
    assert_same(store("data_copy_pad", 600, atomic=f"set_atomic_{name}"), function(SOURCE, 300))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((601,), "reads source[0:601], but that tensor has 600"),
        ((-1,), "negative count"),
        ((CopyParams(4096, 2),), "at most 4095 blocks"),
        ((CopyParams(1, 3),), "no whole number of 2-byte elements"),
        (((1, 2),), "block_count, block_len"),
        ((4, 17, 0, 0), "at most 32 bytes a side"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    assert message in load("data_copy_pad", *arguments)[1].findings[0].message
