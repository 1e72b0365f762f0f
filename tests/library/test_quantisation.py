import numpy as np
import pytest
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn, float8_e5m2

from ascendsim import lang
from ascendsim.simulator.target.narrow_formats import E2M1, E4M3, E5M2, INT4

from .calls import A5, normal, out, results


def test_quantize_rounds_to_even_and_saturates():
    x = np.float32([0.25, 0.75, -0.25, 100, -100, 1.3, np.inf, 1 + 2**-12])
    quantized = lambda **options: results(  # noqa: E731
        lambda core, x, y: core.quantize(y, x, (1, 8), 2.0, 1.0, **options), x, out(8, np.int8), chip=A5
    ).tolist()
    assert quantized() == [2, 2, 0, 127, -128, 4, 127, 3]
    assert quantized(mode=lang.CAST_FLOOR) == [1, 2, 0, 127, -128, 3, 127, 3]


@pytest.mark.parametrize(
    ("group", "scales"), [((0, 1), (1, 32)), ((1, 0), (4, 1)), ((1, 16), (4, 2)), ((2, 1), (2, 32))]
)
def test_each_group_has_its_own_scale(group, scales):
    x = np.rint(normal(4, 32) * 20).astype(np.int8)
    scale, offset = normal(*scales, dtype=np.float16), normal(*scales, dtype=np.float16, seed=1)
    call = lambda core, x, scale, offset, y: core.anti_quantize(y, x, (4, 32), scale, offset, group)  # noqa: E731
    ones = np.ones((4 // scales[0], 32 // scales[1]), np.float16)
    assert (
        results(call, x, scale, offset, out(x.shape, np.float16)) == (x + np.kron(offset, ones)) * np.kron(scale, ones)
    ).all()


def test_dequantize_starts_each_row_on_a_block():
    def body(core, x, scale, y):
        core.duplicate(y, 0, 32)
        core.pipe_barrier(lang.V)
        core.dequantize(y, x, (2, 6, 8), scale)

    x, scale = np.arange(16, dtype=np.int32).reshape(2, 8), normal(6)
    y = results(body, x, scale, out((2, 16), bfloat16))
    assert (y[:, :6] == (x[:, :6].astype(np.float32) * scale).astype(bfloat16)).all() and not y[:, 6:].any()


def test_int4_comes_two_to_a_byte():
    call = lambda core, x, y: core.anti_quantize(y, x, (2, 4), 2, 1, form=INT4)  # noqa: E731
    y = results(call, np.uint8([0x70, 0x8F, 0x21, 0xE3]), out(8, np.float16))
    assert y.tolist() == [2 * (whole + 1) for whole in (0, 7, -1, -8, 1, 2, 3, -2)]


def test_a_scale_of_uint64_is_a_float32_in_its_low_half():
    x, scale = np.arange(8, dtype=np.int32), normal(8)
    words = scale.view(np.uint32).astype(np.uint64) | np.uint64(1 << 46)
    y = results(lambda core, x, scale, y: core.dequantize(y, x, (1, 8), scale), x, words, out(8))
    assert (y == x.astype(np.float32) * scale).all()


@pytest.mark.parametrize(("form", "dtype"), [(E4M3, float8_e4m3fn), (E5M2, float8_e5m2), (E2M1, float4_e2m1fn)])
def test_to_a_narrow_format_and_back_by_a_scale_of_e8m0(form, dtype):
    x, eighth = normal(2, 64, dtype=bfloat16), np.uint8([127 - 3])

    def there_and_back(core, x, scale, y):
        packed = core.buffer(128, np.uint8)
        core.quantize(packed, x, (2, 64), 2.0, in_float32=True, form=form)
        core.anti_quantize(y, packed, (2, 64), scale, group=(0, 0), form=form)

    y = results(there_and_back, x, eighth, out(x.shape), chip=A5)
    assert (y == (2 * x.astype(np.float32)).astype(dtype).astype(np.float32) / 8).all()
