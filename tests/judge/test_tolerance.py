import numpy as np
import pytest

from ascendsim import Chip, Plan, judge, lang, simulate
from ascendsim.testing import Case, assert_sound
from tests.judge import rms_norm

X = rms_norm.rows()


def identity(**settings):
    return lang.operator(
        "same", reference=lambda x: x, tiling=lambda chip, x: Plan(cores_used=1), launch=None, **settings
    )


def test_a_right_kernel_is_right_within_its_tolerance_and_a_wrong_one_is_not():
    outputs = simulate(rms_norm.operator(), X).outputs
    assert judge(rms_norm.operator(), outputs, X).kind == "kernel_defect"
    verdict = judge(rms_norm.operator(rtol=1e-5), outputs, X)
    assert (verdict.kind, verdict.right) == ("identical", True)

    faulty = rms_norm.operator(miscount=1, rtol=1e-5)
    assert judge(faulty, simulate(faulty, X).outputs, X).kind == "kernel_defect"


def test_a_case_is_sound_within_the_tolerance():
    chip = Chip.named("Ascend910B2")
    assert_sound(Case(rms_norm.operator(rtol=1e-5), {"x": X}, chip))
    with pytest.raises(AssertionError, match="wrong_output"):
        assert_sound(Case(rms_norm.operator(miscount=1, rtol=1e-5), {"x": X}, chip))


@pytest.mark.parametrize("same_kernel", [True, False])
def test_a_float64_reference_is_rounded_to_the_outputs_dtype(same_kernel):
    operator = rms_norm.operator(reference=lambda x: rms_norm.reference(x.astype(float)), rtol=1e-5)
    assert judge(operator, simulate(operator, X).outputs, X, same_kernel=same_kernel).right


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize(
    ("observed", "expected", "tolerance", "right"),
    [
        (9, 8, {"rtol": 0.125}, True),
        (8, 7, {"rtol": 0.125}, False),  # it is relative to the reference
        (9, 8, {"rtol": 0.0625, "atol": 0.5}, True),
        (0.5, 0, {"atol": 0.5}, True),
        (2**-10, 0, {"rtol": 0.5}, False),
        (-0.0, 0, {"atol": 0}, True),
        (np.nan, 1, {"atol": 1e30}, False),
        (1, np.nan, {"atol": 1e30}, False),
        (-np.nan, np.nan, {"atol": 0}, True),
        (1, np.inf, {"rtol": 1}, False),
        (-np.inf, np.inf, {"rtol": 1}, False),
    ],
)
def test_the_formula(observed, expected, tolerance, right, dtype):
    observed, expected = (np.float32([it]).astype(dtype) for it in (observed, expected))
    assert judge(identity(**tolerance), observed, expected, same_kernel=False).right == right


def test_a_tolerance_excuses_neither_an_integer_nor_a_dtype():
    assert not judge(identity(atol=5), np.int32([1]), np.int32([2]), same_kernel=False).right
    assert not judge(identity(atol=5), np.float16([1]), np.float32([1]), same_kernel=False).right


def test_either_the_rule_or_the_tolerance_may_accept_an_element():
    operator = identity(atol=0.5, admits=lambda observed, x: observed == -x)
    verdict = judge(operator, [-1, 2.5, 4], np.float32([1, 2, 3]), same_kernel=False)
    assert ([it.position for it in verdict.elements], verdict.method) == ([2], "tolerance")


@pytest.mark.parametrize("name", ["rtol", "atol"])
@pytest.mark.parametrize("value", [-1e-3, np.nan, np.inf, "1e-3", True])
def test_a_bad_tolerance_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=f"{name} must be"):
        identity(**{name: value})
