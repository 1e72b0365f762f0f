import numpy as np
import pytest

from .calls import A2, A5, finding, normal, out, results


@pytest.mark.parametrize(
    ("source", "target", "chip"),
    [
        ((1,), (9,), A2),
        ((3, 1), (3, 5), A2),
        ((1, 8), (3, 8), A2),
        ((1, 3), (2, 3), A5),
        ((2, 1, 3, 1), (2, 4, 3, 5), A5),
    ],
)
def test_broadcast(source, target, chip):
    x = normal(*source)
    y = results(lambda core, x, y: core.broadcast(y, x, target, source), x, out(target), chip=chip)
    assert (y == np.broadcast_to(x, target)).all()


def test_the_910b_repeats_only_rows_of_whole_blocks():
    assert "32 bytes" in finding(lambda core, x, y: core.broadcast(y, x, (2, 3), (1, 3)), normal(3), out(6))


def test_pad_and_unpad():
    narrow, wide = normal(4, 6), normal(4, 8)
    both_sides = results(lambda core, x, y: core.pad(y, x, (4, 6), 1, 1, 7), narrow, out((4, 8)))
    assert (both_sides == np.pad(narrow, ((0, 0), (1, 1)), constant_values=7)).all()
    in_the_tail = results(lambda core, x, y: core.pad(y, x, (4, 5, 8), 0, 2, 7), wide, out((4, 8)))
    assert (in_the_tail == np.where(np.isin(np.arange(8), (5, 6)), 7, wide)).all()
    assert (results(lambda core, x, y: core.unpad(y, x, (4, 5, 8)), wide, out((4, 5))) == wide[:, :5]).all()


def test_select_by_a_mask_with_longer_rows():
    x, mask = normal(2, 16), (normal(2, 32, seed=1) > 0).astype(np.uint8)
    y = results(lambda core, x, mask, y: core.select_by_elements(y, x, -9, mask, (2, 16, 32)), x, mask, out(x.shape))
    assert (y == np.where(mask[:, :16], -9, x)).all()


@pytest.mark.parametrize("in_bits", [False, True])
def test_drop_out(in_bits):
    x, kept = normal(2, 32), normal(2, 32, seed=1) > 0
    mask = np.packbits(kept, axis=1, bitorder="little") if in_bits else kept.astype(np.uint8)
    shape = (2, 32, mask.shape[1])
    y = results(lambda core, x, mask, y: core.drop_out(y, x, mask, 0.5, shape, in_bits), x, mask, out(x.shape))
    assert (y == 2 * x * kept).all()


def philox(key, counter, shape, dtype=np.uint32):
    return results(lambda core, y: core.philox_random(y, key, counter, shape, 10), out(shape[:2], dtype), chip=A5)


def test_philox_gives_the_known_answers_of_its_authors():
    assert philox((0, 0), (0,) * 4, (1, 4)).tolist() == [[0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]]
    key, counter = (0xA4093822, 0x299F31D0), (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)
    assert philox(key, counter, (1, 4)).tolist() == [[0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]]


def test_philox_carries_strides_and_makes_floats():
    counter = (2**32 - 1, 2**32 - 1, 5, 0)
    stream = philox((1, 2), counter, (1, 24))
    assert (stream[:, 4:8] == philox((1, 2), (0, 0, 6, 0), (1, 4))).all()
    assert (philox((1, 2), counter, (3, 4, 8)) == stream.reshape(3, 8)[:, :4]).all()
    assert (philox((1, 2), counter, (1, 24), np.float32) == (stream & 0x7FFFFF | 0x3F800000).view(np.float32) - 1).all()


@pytest.mark.parametrize("is_fractal", [False, True])
def test_trans_data_there_and_back(is_fractal):
    def body(core, x, blocked, again):
        core.trans_data(blocked, x, x_shape, is_fractal)
        core.trans_data(again, blocked, x_shape, is_fractal, unblocks=True)

    x_shape = 2, 17, 2, 16
    x, shape = normal(*x_shape, dtype=np.float16), (2, 2, 16, 16, 16) if is_fractal else (2, 2, 2, 16, 16)
    blocked, again = results(body, x, out(shape, x.dtype), out(x_shape, x.dtype))
    wanted = np.zeros(shape, x.dtype)
    for (n, c, d, at), value in np.ndenumerate(x):
        wanted[(d, c // 16, at, n, c % 16) if is_fractal else (n, d, c // 16, at, c % 16)] = value
    assert (blocked == wanted).all() and (again == x).all()
