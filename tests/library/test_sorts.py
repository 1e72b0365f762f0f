import numpy as np
import pytest
from ml_dtypes import bfloat16

from ascendsim import lang

from .calls import A2, A5, finding, launch, normal, out, results


def with_ties(*shape, dtype=np.float32):
    return np.rint(normal(*shape) * 4 + 20).astype(dtype)


def ranks(row, descending=True):
    return sorted(range(len(row)), key=lambda at: float(row[at]), reverse=descending)


@pytest.mark.parametrize(("dtype", "chip"), [(np.float32, A2), (np.float16, A5)])
@pytest.mark.parametrize("group", [32, 160])
def test_sort_and_extract(group, dtype, chip):
    def body(core, scores, labels, best, origins):
        proposals = core.buffer(160 * 8 // scores.dtype.itemsize, scores.dtype)
        core.sort_proposals(proposals, scores, labels, 5, is_full=group > 32, scratch=core.buffer(320, lang.float32))
        core.extract(best, origins, proposals, 5)

    x = with_ties(160, dtype=dtype)
    best, origins = results(body, x, np.arange(160, dtype=np.uint32), out(160, dtype), out(160, np.uint32), chip=chip)
    order = [start + at for start in range(0, 160, group) for at in ranks(x[start : start + group])]
    assert origins.tolist() == order and (best == x[order]).all()


def test_the_910b_extracts_twice_the_indices_of_float16():
    call = lambda core, pairs, best, origins: core.extract(best, origins, pairs, 1)  # noqa: E731
    message = finding(call, np.zeros(256, np.float16), out(32, np.float16), out(32, np.uint32))
    assert message.startswith("out_of_bounds_write: extract writes operand2[0:64]")


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float32, bfloat16])
def test_a_radix_sort_is_stable(dtype, descending):
    x = (
        with_ties(77, dtype=dtype)
        if dtype == np.uint8
        else np.rint(normal(77) * 4 + 0.0).astype(np.int64).astype(dtype)
    )
    labels = np.arange(77) * 3
    call = lambda core, x, labels, y, moved: core.sort_values(y, x, 77, moved, labels, descending)  # noqa: E731
    y, moved = results(call, x, labels, out(77, dtype), out(77, np.int64), chip=A5)
    assert moved.tolist() == [3 * at for at in ranks(x, descending)] and (y == x[moved // 3]).all()


def test_a_radix_sort_orders_floats_by_their_bits():
    x = np.float32([np.nan, 0.0, -np.nan, -0.0, np.inf, -np.inf])
    _, order = results(lambda core, x, y, at: core.sort_values(y, x, 6, at), x, out(6), out(6, np.uint32), chip=A5)
    assert order.tolist() == [2, 5, 3, 1, 4, 0]


def test_an_order_cannot_depend_on_undefined_keys():
    call = lambda core, y: core.sort_values(y, core.buffer(8, y.dtype, "keys"), 8)  # noqa: E731
    assert finding(call, out(8), chip=A5).startswith("uninitialized: sort_values depends on keys[0]")


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize(("options", "chip"), [({}, A2), ({"is_small": True}, A2), ({"by_radix": True}, A5)])
def test_top_k(options, chip, largest):
    x = with_ties(3, 32)
    x[:, 30:] = -np.inf if largest else np.inf
    call = lambda core, x, y, at: core.top_k(y, at, x, 8, (3, 30, 32), largest, **options)  # noqa: E731
    y, at = results(call, x, out((3, 8)), out((3, 8), np.int32), chip=chip)
    assert at.tolist() == [ranks(row, largest)[:8] for row in x] and (y == np.take_along_axis(x, at, 1)).all()


def test_top_k_pads_its_rows_and_marks_finished_ones():
    def body(core, x, labels, finished, at):
        core.duplicate(at, -1, 16)
        core.pipe_barrier(lang.V)
        core.top_k(core.buffer(16, x.dtype), at, x, 2, (2, 32), src_indices=labels, finished=finished)

    x = np.arange(64, dtype=np.float32)
    x[3] = np.nan
    at = results(body, x, np.arange(100, 132, dtype=np.int32), np.uint8([0, 1]), out((2, 8), np.int32))
    assert at[:, :3].tolist() == [[103, 131, -1], [32, 32, -1]]


def test_the_padding_after_top_k_is_not_written():
    call = lambda core, x, y: core.top_k(y, core.buffer(16, lang.int32), x, 2, (2, 32))  # noqa: E731
    assert [it.kind for it in launch(call, normal(64), out(16)).findings] == ["uninitialized"]
