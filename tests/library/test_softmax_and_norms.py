import numpy as np
import pytest

from .calls import A2, A5, normal, out, results

torch = pytest.importorskip("torch")
functional = torch.nn.functional

X, SLOPES, GAMMA, BETA = 3 * normal(4, 32), normal(4, 32, seed=1), normal(32, seed=2), normal(32, seed=3)
SHAPE = X.shape


def wide(array):
    return torch.from_numpy(array.astype(np.float64)).requires_grad_()


def assert_close(given, wanted, rtol=2e-7, atol=0):
    np.testing.assert_allclose(given, wanted.detach().broadcast_to(given.shape), rtol, atol)


@pytest.mark.parametrize("chip", [A2, A5])
def test_softmax_takes_its_statistics_from_before_the_padding(chip):
    call = lambda core, x, y, sums, maxima: core.softmax(y, x, (4, 30, 32), sums, maxima)  # noqa: E731
    y, sums, maxima = results(call, X, out(SHAPE), out((4, 8)), out((4, 8)), chip=chip)
    x = wide(X[:, :30])
    assert_close(y[:, :30], x.softmax(1))
    assert_close(maxima, x.amax(1, keepdim=True))
    assert_close(sums, (x - x.amax(1, keepdim=True)).exp().sum(1, keepdim=True))
    again = results(lambda core, x, s, m, y: core.simple_softmax(y, x, SHAPE, s, m), X, sums, maxima, out(SHAPE))
    np.testing.assert_allclose(again, y, rtol=3e-7)


def test_log_softmax_is_to_base_ten():
    y = results(lambda core, x, y: core.log_softmax(y, x, SHAPE), X, out(SHAPE))
    assert_close(y, wide(X).log_softmax(1) / np.log(10), atol=1e-7)


def test_softmax_of_fractals():
    as_fractals = lambda matrix: np.ascontiguousarray(matrix.reshape(4, 2, 16).swapaxes(0, 1))  # noqa: E731
    y = results(lambda core, x, y: core.softmax(y, x, SHAPE, is_nz=True), as_fractals(X), out((2, 4, 16)))
    assert (y == as_fractals(results(lambda core, x, y: core.softmax(y, x, SHAPE), X, out(SHAPE)))).all()


@pytest.mark.parametrize("divides", [False, True])
@pytest.mark.parametrize("width", [1, 8])
def test_two_tiles_of_a_flash_softmax_make_a_softmax(width, divides):
    def body(core, left, right, first, second, sums, maxima, rescales):
        options = {"is_packed": width == 1, "divides": divides}
        core.softmax_flash(first, left, (4, 16), sums, maxima, **options)
        core.softmax_flash(second, right, (4, 16), sums, maxima, sums, maxima, rescales, **options)

    outputs = [out((4, 16))] * 2 + [out((4, width))] * 3
    first, second, sums, _, rescales = results(body, X[:, :16].copy(), X[:, 16:].copy(), *outputs)
    y = np.hstack([first * rescales[:, :1], second]) / (1 if divides else sums[:, :1])
    assert_close(y, wide(X).softmax(1), rtol=1e-6)


def test_the_gradient_of_softmax():
    x = wide(X)
    shares = x.softmax(1)
    shares.backward(wide(SLOPES))
    given = SLOPES, shares.detach().numpy().astype(np.float32)
    assert_close(
        results(lambda core, g, s, y: core.softmax_grad(y, g, s, SHAPE), *given, out(SHAPE)), x.grad, atol=1e-7
    )
    front = results(lambda core, g, s, y: core.softmax_grad(y, g, s, SHAPE, is_front=True), *given, out((4, 8)))
    assert_close(front, (shares * wide(SLOPES)).sum(1, keepdim=True), atol=1e-7)


def test_adjust_softmax_fills_the_rows_with_that_max():
    def body(core, x, maxima, y):
        assert not core.adjust_softmax(x, maxima, 0x12345678, 0, SHAPE, is_packed=True)
        assert core.adjust_softmax(x, maxima, 0x3F800000, 5, SHAPE, is_packed=True)
        core.adds(y, x, 0, X.size)

    maxima = np.float32([0, 1, 2, 1])
    assert (results(body, X, maxima, out(SHAPE)) == np.where(maxima[:, None] == 1, 5, X)).all()


def test_layer_norm_and_its_gradients():
    def body(core, x, slopes, gamma, beta, y, again, x_grad, gamma_grad, beta_grad):
        means, variances, normalised = (core.buffer(size, x.dtype) for size in (4, 4, X.size))
        core.layer_norm(y, x, SHAPE, 0.25, gamma, beta, means, variances)
        core.normalize(again, x, SHAPE, means, variances, 0.25, gamma, beta)
        core.layer_norm_grad(x_grad, normalised, slopes, x, SHAPE, means, variances, gamma, 0.25)
        core.layer_norm_grad_weights(gamma_grad, beta_grad, normalised, slopes, SHAPE)

    x, gamma, beta = map(wide, (X, GAMMA, BETA))
    y = functional.layer_norm(x, (32,), gamma, beta, 0.25)
    y.backward(wide(SLOPES))
    outputs = results(body, X, SLOPES, GAMMA, BETA, *[out(SHAPE)] * 3, *[out(32)] * 2)
    for given, wanted in zip(outputs, (y, y, x.grad, gamma.grad, beta.grad), strict=True):
        assert_close(given, wanted, atol=1e-6)


def test_deep_norm_and_rms_norm():
    def body(core, x, residual, gamma, deep, rms):
        core.layer_norm(deep, x, SHAPE, 0.25, residual=residual, alpha=2)
        core.rms_norm(rms, x, SHAPE, 0.25, gamma)

    deep, rms = results(body, X, SLOPES, GAMMA, out(SHAPE), out(SHAPE))
    assert_close(deep, functional.layer_norm(2 * wide(X) + wide(SLOPES), (32,), eps=0.25))
    assert_close(rms, functional.rms_norm(wide(X), (32,), wide(GAMMA), 0.25))


def test_welford_over_a_row_with_a_short_last_step():
    def body(core, x, means, spreads, mean, variance):
        for step, count in enumerate((32, 32, 32, 24)):
            core.welford_update(means, spreads, means, spreads, x[32 * step :], count, 1 / (step + 1), 32)
        core.welford_finalize(mean, variance, means, spreads, 32, 4, 1 / 120, 1 / 120, tail=(8, 3))

    zeros, x = np.zeros(32, np.float32), wide(X.ravel()[:120])
    mean, variance = results(body, X, zeros, zeros, out(1), out(1))
    assert_close(mean, x.mean(), rtol=1e-5)
    assert_close(variance, x.var(correction=0), rtol=1e-5)


def test_two_shifted_tiles_make_the_softmax_of_the_unshifted_scores():
    def body(core, left, right, first, second, sums, rescales):
        means, maxima = core.buffer(16, sums.dtype), core.buffer(16, sums.dtype)
        core.softmax_flash_shifted(first, left, (2, 512), means, sums, maxima, 0.5)
        core.softmax_flash_shifted(second, right, (2, 512), means, sums, maxima, 0.5, 2, means, sums, maxima, rescales)

    scores = normal(2, 16, 64) + normal(2, 16, 1, seed=1)
    tiles = (scores - 0.5 * scores.mean(2, keepdims=True)).astype(np.float16).reshape(2, 2, 512)
    outputs = [out((2, 512), np.float16)] * 2 + [out((2, 8)), out((2, 16), np.float16)]
    first, second, sums, rescales = results(body, tiles[:, 0].copy(), tiles[:, 1].copy(), *outputs)
    y = np.hstack([first * rescales[:, :1].astype(np.float32), second]) / sums[:, :1]
    assert_close(y, wide(scores).reshape(2, -1).softmax(1), rtol=5e-3)
