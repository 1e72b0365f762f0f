"""The order of a sum is not documented, so a chip's outputs are judged without it."""

import numpy as np
import pytest

import ascendsim
from ascendsim import Plan, judge, lang

from .matrices import ON_910B, numbers, operands, product

K = 256
A, B = numbers((16, K), np.float16), numbers((K, 16), np.float16)


@lang.kernel(mix=(1, 0), compiled=False)
def multiply(core, a, b, c):
    core.fixpipe(c, product(core, a, b, 16, 16, K), 16, 16, 16, 16)


def host(device, plan, a, b):
    left, right = operands(a, b, ON_910B)
    c = device.output("c", (16, 16), np.float32)
    device.launch(multiply, 1, device.input("a", left), device.input("b", right), c)
    return device.read(c)


@pytest.fixture(scope="module")
def operator():
    return lang.operator(
        "product",
        reference=lambda a, b: (a.astype(np.float64) @ b).astype(np.float32),
        tiling=lambda chip, a, b: Plan(cores_used=1),
        launch=host,
    )


def test_another_order_of_the_sums_is_right(operator):
    backwards = np.cumsum(A[:, None, ::-1].astype(np.float32) * B.T[None, :, ::-1], axis=-1)[..., -1]
    assert (backwards != ascendsim.simulate(operator, A, B, chip=ON_910B).outputs[0]).any()
    verdict = judge(operator, backwards, A, B, chip=ON_910B)
    assert verdict.right and verdict.method == "rounding_bound"


def test_a_product_that_is_left_out_is_wrong(operator):
    assert not judge(operator, A[:, 1:].astype(np.float32) @ B[1:], A, B, chip=ON_910B).right
