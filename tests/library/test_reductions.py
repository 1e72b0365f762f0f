import numpy as np
import pytest

from .calls import A2, A5, normal, out, results


def tree(values):
    """The chip's sum of a repeat, and of the repeats' sums."""
    values = list(values)
    while len(values) > 1:
        values = [sum(values[at + 1 : at + 2], values[at]) for at in range(0, len(values), 2)]
    return values[0]


def padded(x, unit):
    return np.pad(x, ((0, 0), (0, -x.shape[1] % unit)), constant_values=99)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("columns", [1, 50, 200, 4100])
def test_sum_has_the_bits_of_whole_reduce_sum(columns, dtype):
    x = normal(2, columns, dtype=dtype)
    rows = padded(x, 16)
    sums = results(lambda core, x, y: core.sum(y, x, (2, columns, rows.shape[1])), rows, out(2, dtype))
    lanes = 256 // x.itemsize
    assert sums.tolist() == [tree(tree(row[at : at + lanes]) for at in range(0, columns, lanes)) for row in x]


def test_a_mean_of_float16_may_add_in_float32():
    x = np.full((1, 512), 200, np.float16)
    mean = lambda wide: results(lambda core, x, y: core.mean(y, x, x_shape, wide), x, out(1, np.float16))[0]  # noqa: E731
    x_shape = x.shape
    assert (mean(True), mean(False)) == (200, np.inf)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (8, 64), (7, 130), (33, 256)])
@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "min", "any", "all"])
def test_along_an_axis(name, shape, axis):
    x = (normal(*shape) > -1.5).astype(np.float32) if name in ("any", "all") else 1 + normal(*shape) / 8
    call = lambda core, x, y: getattr(core, f"reduce_{name}_along")(y, x, shape, axis)  # noqa: E731
    np.testing.assert_allclose(results(call, padded(x, 8), out(shape[1 - axis])), getattr(x, name)(axis), rtol=1e-5)


def test_the_order_of_sums_along_an_axis():
    x = normal(6, 72)
    across, down = (
        results(lambda core, x, y, axis=axis: core.reduce_sum_along(y, x, (6, 72), axis), x, out(x.shape[1 - axis]))
        for axis in (1, 0)
    )
    assert across.tolist() == [tree([*(row[:8] + row[64:]), *row[8:64]]) for row in x]
    assert (down == ((x[0] + x[4]) + x[2]) + ((x[1] + x[5]) + x[3])).all()


@pytest.mark.parametrize(("chip", "pitch"), [(A5, 3), (A2, 8)])
def test_only_the_950_takes_rows_without_padding(chip, pitch):
    x = normal(4, pitch)
    call = lambda core, x, y: core.reduce_max_along(y, x, (4, 3), 1, is_padded=False)  # noqa: E731
    assert (results(call, x, out(4), chip=chip) == x[:, :3].max(1)).all()


def test_the_sum_of_xors_saturates():
    a, b = np.arange(300, dtype=np.int16), np.full(300, 21, np.int16)
    for count in (100, 300):
        total = results(lambda core, a, b, y, n=count: core.reduce_xor_sum(y, a, b, n), a, b, out(1, np.int16))
        assert total[0] == min(32767, int((a ^ b)[:count].sum()))


@pytest.mark.parametrize("axis", [0, 1])
def test_running_sums(axis):
    x = normal(5, 16, dtype=np.float16)
    call = lambda core, x, y, last: core.cum_sum(y, x, (5, 16), axis, last)  # noqa: E731
    sums, last = results(call, x, out(x.shape, x.dtype), out(16, x.dtype))
    assert (sums == x.astype(np.float32).cumsum(axis).astype(np.float16)).all() and (last == sums[-1]).all()
