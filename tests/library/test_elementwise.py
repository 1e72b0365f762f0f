import numpy as np
import pytest
from ml_dtypes import bfloat16

from .calls import A2, A5, finding, launch, normal, out, results

torch = pytest.importorskip("torch")
functional = torch.nn.functional

SPECIAL = [0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2, 30, -30, 1e-3, np.inf, -np.inf, np.nan]
UNARY = {
    **{
        name: getattr(torch, name)
        for name in "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc lgamma digamma".split()  # noqa: SIM905
    },
    **{name: getattr(torch, name) for name in ("log2", "log10", "floor", "ceil", "trunc", "round", "frac", "sign")},
    "taylor_exp": torch.exp,
    "gelu": lambda x: x * torch.sigmoid(2 * (2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)),
    "faster_gelu": lambda x: x * torch.sigmoid(1.702 * x),
}


def expected(function, *arrays):
    with np.errstate(over="ignore"):
        return function(*(torch.from_numpy(it.astype(np.float64)) for it in arrays)).numpy().astype(arrays[0].dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("name", UNARY)
def test_a_function_is_its_true_value_rounded(name, dtype):
    x = np.concatenate([3 * normal(200), SPECIAL]).astype(dtype)
    y = results(lambda core, x_, y: getattr(core, name)(y, x_, x.size), x, out(x.size, dtype))
    np.testing.assert_array_equal(y, expected(UNARY[name], x))


def test_the_approximations_of_gelu_are_near_it():
    x = 3 * normal(256)
    for name, error in (("gelu", 1e-3), ("faster_gelu", 0.03), ("faster_gelu_v2", 0.03)):
        y = results(lambda core, x, y, name=name: getattr(core, name)(y, x, 256), x, out(256))
        np.testing.assert_allclose(y, expected(functional.gelu, x), atol=error)


@pytest.mark.parametrize(
    ("call", "reference"),
    [
        (lambda core, a, b, y: core.power(y, a, b, 99), torch.pow),
        (lambda core, a, b, y: core.power(y, a, 3, 99), lambda a, b: a**3),
        (lambda core, a, b, y: core.power(y, 2.5, b, 99), lambda a, b: 2.5**b),
        (lambda core, a, b, y: core.hypot(y, a, b, 99), torch.hypot),
        (lambda core, a, b, y: core.fmod(y, a, b, 99), torch.fmod),
        (lambda core, a, b, y: core.fma(y, a, b, a, 99), lambda a, b: a * b + a),
        (lambda core, a, b, y: core.geglu(y, a, b, 99), lambda a, b: a * functional.gelu(b, approximate="tanh")),
        (lambda core, a, b, y: core.reglu(y, a, b, 99), lambda a, b: a * functional.relu(b)),
        (lambda core, a, b, y: core.swiglu(y, a, b, 1.0, 99), lambda a, b: a * functional.silu(b)),
        (lambda core, a, b, y: core.swish(y, a, 99, 2.0), lambda a, b: a * torch.sigmoid(2 * a)),
        (lambda core, a, b, y: core.clamp(y, a, 99, -0.5, b), lambda a, b: torch.minimum(a.clamp(min=-0.5), b)),
        (lambda core, a, b, y: core.clamp(y, a, 99, high=0.25), lambda a, b: a.clamp(max=0.25)),
        (lambda core, a, b, y: core.sin_cos(b, y, a, 99), lambda a, b: a.cos()),
    ],
)
def test_functions_of_several_operands(call, reference):
    a, b = normal(99), normal(99, seed=1)
    np.testing.assert_array_equal(results(call, a, b, out(99), chip=A5), expected(reference, a, b))


def test_the_910b_rounds_each_step_of_fmod():
    a, b = np.float32([1e9, 7.5]), np.float32([7, 2])
    run = lambda chip: results(lambda core, a, b, y: core.fmod(y, a, b, 2), a, b, out(2), chip=chip).tolist()  # noqa: E731
    assert run(A5) == [6, 1.5]
    assert run(A2) == [1e9 - np.float32(float(np.float32(1e9 / 7)) * 7), 1.5] != run(A5)


def test_axpy_rounds_float16_once():
    x, old = normal(64, dtype=np.float16), normal(64, dtype=np.float16, seed=1)

    def body(core, x, old, y):
        core.wide_axpy(old, x, 3, 64)
        core.adds(y, old, 0, 64)

    np.testing.assert_array_equal(results(body, x, old, out(64, np.float16)), expected(lambda a, b: a + 3 * b, old, x))


def test_integers():
    base, exponent = np.int32([2, -3, 7, 1, -1, -1, 5, 0]), np.int32([10, 3, 0, -4, -3, -2, -1, 0])
    powers = results(lambda core, a, b, y: core.power(y, a, b, 8), base, exponent, out(8, np.int32))
    assert powers.tolist() == [1024, -27, 1, 1, -1, 1, 0, 1]
    a, b = base.astype(np.int16), exponent.astype(np.int16)
    assert (results(lambda core, a, b, y: core.xor(y, a, b, 8), a, b, out(8, np.int16)) == a ^ b).all()


def test_tests_and_connectives():
    a, b = np.array([0, 1, np.inf, np.nan], bfloat16), np.array([0, 0, 2, 2], bfloat16)
    truths = lambda call: results(call, a, b, out(4, np.uint8), chip=A5).tolist()  # noqa: E731
    assert truths(lambda core, a, b, y: core.is_finite(y, a, 4)) == [1, 1, 0, 0]
    assert truths(lambda core, a, b, y: core.is_inf(y, a, 4)) == [0, 0, 1, 0]
    assert truths(lambda core, a, b, y: core.is_nan(y, a, 4)) == [0, 0, 0, 1]
    assert truths(lambda core, a, b, y: core.logical_not(y, a, 4)) == [1, 0, 0, 0]
    assert truths(lambda core, a, b, y: core.logical_and(y, a, b, 4)) == [0, 0, 1, 1]
    assert truths(lambda core, a, b, y: core.logical_xor(y, a, b, 4)) == [0, 1, 0, 0]
    assert truths(lambda core, a, b, y: core.logical_or(y, a, b, 4, is_one_element=True)) == [0, 1, 1, 1]
    assert truths(lambda core, a, b, y: core.logical_and(y, a, 5, 4)) == [0, 1, 1, 1]


@pytest.mark.parametrize(("condition", "is_clean"), [(0, True), (1, False)])
def test_where_takes_only_what_it_chooses(condition, is_clean):
    def body(core, condition, y):
        core.where(y, core.buffer(8, y.dtype), 7.0, condition, 8)

    run = launch(body, np.full(8, condition, np.uint8), out(8), chip=A5)
    assert [it.kind for it in run.findings] == ([] if is_clean else ["uninitialized"])
    assert (run.outputs[0] == 7).all() == is_clean


def test_in_place_is_a_finding_where_the_library_breaks_and_otherwise_a_note():
    x = normal(64)
    assert "also reads" in finding(lambda core, x: core.frac(x, x, 64), x)
    harmless = launch(lambda core, x: core.tanh(x, x, 64), x)
    assert not harmless.findings and "manual forbids" in harmless.notes[0].message
    in_registers = launch(lambda core, x: core.frac(x, x, 64), x, chip=A5)
    assert not in_registers.findings and not in_registers.notes
    assert "also reads" in finding(lambda core, x: core.tanh(x[8:], x, 32), x, chip=A5)
