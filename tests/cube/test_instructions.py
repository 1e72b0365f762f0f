import ml_dtypes
import numpy as np
import pytest

from ascendsim import lang
from ascendsim.lang import ALL, BIAS_TABLE, FIXPIPE_BUFFER, L0A, L0B, L0C, L1, Output

from .matrices import CHIPS, ON_910B, ON_950, contents, fractals, launch, loaded, numbers, nz, operands, product, up, zz

M, N, K = 20, 40, 70


def in_order_of_k(a, b, sums=0):
    for k in range(len(b)):
        sums = (sums + np.outer(a[:, k].astype(np.float64), b[k].astype(np.float64))).astype(np.float32)
    return sums


def multiplied(a, b, dtype=np.float32, chip=ON_910B, before=lambda core: None):
    def run(core, left, right, c):
        before(core)
        core.fixpipe(c, product(core, left, right, len(a), b.shape[1], len(b), dtype), *shape, up(len(a)), shape[1])

    shape = len(a), b.shape[1]
    done = launch(run, *operands(a, b, chip), Output(shape, dtype), chip=chip)
    assert done.findings == ()
    return done.outputs[0]


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_sums_take_their_products_in_order_of_k(dtype, chip):
    a, b = numbers((M, K), dtype), numbers((K, N), dtype)
    np.testing.assert_array_equal(multiplied(a, b, chip=chip), in_order_of_k(a, b))


def test_integer_sums_are_exact_past_float32s_digits():
    a, b = np.full((16, 2048), -127, np.int8), numbers((2048, 16), np.int8) & 0x7F | 0x71
    np.testing.assert_array_equal(multiplied(a, b, np.int32), a.astype(np.int64) @ b)


@pytest.mark.parametrize(("chip", "digits"), [(ON_910B, 11), (ON_950, 10)])
def test_hf32_rounds_the_operands(chip, digits):
    def rounded(values):
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.rint(fraction * 2 ** (digits + 1)), exponent - digits - 1)

    a, b = numbers((M, K), np.float32), numbers((K, N), np.float32)
    result = multiplied(a, b, chip=chip, before=lambda core: core.set_hf32(True))
    np.testing.assert_array_equal(result, in_order_of_k(rounded(a), rounded(b)))


def test_packed_operands():
    def run(core, left, right, c, form):
        core.fixpipe(c, product(core, left, right, M, N, K, c.dtype, forms=(form, form)), M, N, up(M), N)

    def pairs(values):
        return (values[:, ::2] & 0xF | values[:, 1::2] << 4).view(np.uint8)

    a, b = numbers((M, K), np.int8) >> 4, numbers((K, N), np.int8) >> 4
    done = launch(run, zz(pairs(a)), nz(pairs(b.T.copy())), Output((M, N), np.int32), lang.PACKED_INT4)
    np.testing.assert_array_equal(done.outputs[0], a.astype(int) @ b)
    a, b = (numbers(shape, ml_dtypes.float8_e4m3fn) for shape in ((M, K), (K, N)))
    given = operands(a.view(np.uint8), b.view(np.uint8), ON_950)
    done = launch(run, *given, Output((M, N), np.float32), lang.FLOAT8_E4M3, chip=ON_950)
    np.testing.assert_array_equal(done.outputs[0], in_order_of_k(a, b))


def test_bias_and_accumulation():
    def run(core, a, b, bias, c):
        table, sums = core.buffer(up(N), np.float32, memory=BIAS_TABLE), core.buffer(2048, np.float32, memory=L0C)
        core.load_bias(table, loaded(core, bias), 2 * up(N))
        left, right = loaded(core, a, L0A), loaded(core, b, L0B)
        core.mmad_with_bias(sums, left, right, table, M, N, K)
        core.pipe_barrier(lang.M)
        core.mmad(sums, left, right, M, N, K, accumulates=True)
        core.pipe_barrier(ALL)
        core.fixpipe(c, sums, M, N, up(M), N)

    a, b, bias = numbers((M, K), np.float16), numbers((K, N), np.float16), numbers((up(N),), np.float16)
    done = launch(run, *operands(a, b, ON_910B), bias, Output((M, N), np.float32))
    assert done.findings == ()
    np.testing.assert_array_equal(done.outputs[0], in_order_of_k(a, b, in_order_of_k(a, b, bias[:N])))


def test_one_row_is_read_as_a_plain_vector():
    def run(core, a, b, c):
        core.fixpipe(c, product(core, a, b, 1, N, 256), 1, N, 16, N)

    a, b = numbers((1, 256), np.float16), numbers((256, N), np.float16)
    np.testing.assert_array_equal(launch(run, a, nz(b.T), Output((1, N), np.float32)).outputs[0], in_order_of_k(a, b))


@pytest.mark.parametrize("is_column_major", [False, True])
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_a_matrix_becomes_nz_with_zeros_beside_it_and_nothing_below(dtype, is_column_major):
    def run(core, source):
        local = core.buffer(expected.size, dtype, memory=L1)
        core.copy_to_fractals(local, source, M, N, M if is_column_major else N, up(M), is_column_major=is_column_major)
        seen.append(local.numpy())

    matrix, seen = numbers((M, N), dtype), []
    expected = nz(matrix)
    launch(run, matrix.T.copy() if is_column_major else matrix, chip=ON_950)
    np.testing.assert_array_equal(seen[0].filled(0), expected)
    assert seen[0].count() == expected.size * M // up(M)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_transposing_loads(dtype):
    matrix = numbers((64, 96), dtype)
    rows, strips = fractals(matrix).shape[:2]

    def whole(core, dst, src):
        core.load_matrix(dst, src, rows, strips, rows, 96 // 16, transposes=True)

    def unrolled(core, dst, src):
        core.set_image(1, 64)
        core.set_window_repeats(dst_stride=96 // 16)
        core.load_windows(dst, src, 96, 64, 96)

    for load in (whole, unrolled):
        np.testing.assert_array_equal(contents(load, nz(matrix), matrix.size, L0B, chip=ON_950), nz(matrix.T))
    side = max(16, 32 // matrix.itemsize)
    square = matrix[:side, :side]
    transposed = contents(lambda core, dst, src: core.load_transposed(dst, src, 1, 0), zz(square), square.size)
    np.testing.assert_array_equal(transposed, zz(square.T))


def test_windows_of_a_padded_image():
    def load(core, dst, src):
        core.set_image(6, 7, left=1, right=1, top=2)
        core.set_image_padding(int(np.float16(3).view(np.uint16)))
        core.load_windows(dst, src, 32, 16, 64, first_row=3, first_column=64, window=(2, 3, 1, 2, 2, 1))

    image = numbers((2, 6, 7, 16), np.float16)
    padded = np.pad(image, ((0, 0), (2, 0), (1, 1), (0, 0)), constant_values=3)
    matrix = np.array([padded[:, y : y + 3 : 2, x : x + 3].ravel() for y in range(6) for x in range(0, 7, 2)])
    np.testing.assert_array_equal(contents(load, image, 16 * 64), zz(matrix[3:19, 64:128]))


def test_fill():
    filled = contents(lambda core, dst, src: core.fill_matrix(dst, 2.5, 1, 2, 1), np.zeros(16, np.float16), 768)
    assert filled.filled(0).tolist() == [2.5] * 256 + [0] * 256 + [2.5] * 256 and filled.count() == 512


def fixed(a, b, dtype, shape, stride, scales=(0,) * 16, chip=ON_950, **options):
    def run(core, left, right, words, c):
        sums = product(core, left, right, 32, 64, K, np.int32 if a.dtype == np.int8 else np.float32)
        table = core.buffer(words.size, np.uint64, memory=FIXPIPE_BUFFER)
        core.load_scales(table, loaded(core, words), 8 * words.size)
        core.set_fixpipe_scales(table)
        core.pipe_barrier(ALL)
        core.fixpipe(c, sums, 32, 64, 32, stride, **options)

    done = launch(run, *operands(a, b, chip), np.array(scales, np.uint64), Output(shape, dtype), chip=chip)
    assert done.findings == ()
    return done.outputs[0]


def test_fixpipes_layouts_and_casts():
    a, b = numbers((32, K), np.float16), numbers((K, 64), np.float16)
    sums = in_order_of_k(a, b)
    for dtype in (np.float16, ml_dtypes.bfloat16):
        np.testing.assert_array_equal(fixed(a, b, dtype, (32, 64), 64, relu=True), np.maximum(sums, 0).astype(dtype))
    np.testing.assert_array_equal(fixed(a, b, np.float32, (64, 32), 32, layout=lang.COLUMN_MAJOR), sums.T)
    np.testing.assert_array_equal(fixed(a, b, np.float32, 2048, 512, layout=lang.FRACTAL_NZ), nz(sums, 16))
    np.testing.assert_array_equal(fixed(a, b, np.float32, 2048, 256, layout=lang.SPLIT_NZ), nz(sums, 8))


def test_fixpipes_scales():
    a, b = numbers((32, K), np.int8), numbers((K, 64), np.int8)
    sums, factors = (a.astype(int) @ b).astype(np.float32), np.linspace(0.001, 0.004, 64, dtype=np.float32)
    words, kept = factors.view(np.uint32).astype(np.uint64), (factors.view(np.uint32) >> 13 << 13).view(np.float32)
    halves = fixed(a, b, np.float16, (32, 64), 64, scaling=lang.ONE_SCALE, scale=int(words[0]))
    np.testing.assert_array_equal(halves, (sums * kept[0]).astype(np.float16))
    words |= np.uint64(1 << 46 | (-5 & 0x1FF) << 37)
    merged = fixed(a, b, np.int8, 2048, 1024, words, scaling=lang.COLUMN_SCALES, layout=lang.FRACTAL_NZ)
    np.testing.assert_array_equal(merged, nz(np.clip(np.rint(sums * kept) - 5, -128, 127).astype(np.int8)))


def test_fixpipe_adds_atomically():
    def run(core, a, b, c):
        sums = product(core, a, b, M, N, K, np.int32)
        core.set_atomic_add(np.int32)
        core.fixpipe(c, sums, M, N, up(M), N)
        core.set_atomic_none()

    a, b = numbers((M, K), np.int8), numbers((K, N), np.int8)
    done = launch(run, *operands(a, b, ON_910B), lang.InOut(np.ones((M, N), np.int32)), blocks=3)
    assert done.findings == ()
    np.testing.assert_array_equal(done.outputs[0], 1 + 3 * (a.astype(int) @ b))


def test_a_tensor_in_fractals_prints_as_its_matrix():
    def run(core, source):
        local = core.buffer(32 * 32, np.int16, "local", memory=L1)
        core.copy_to_fractals(local, source, 2, 18, 18, 32)
        shown.append(repr(local))

    shown = []
    launch(run, np.arange(36, dtype=np.int16))
    head, first, second = shown[0].split("\n")
    assert head.startswith("local (int16 in L1, 2 × 18 in fractals)")
    assert first.strip(" []").split() + second.strip(" []").split() == [str(it) for it in range(36)]
