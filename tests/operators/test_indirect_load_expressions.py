"""The expression language: what it computes, in the reference and in both kinds of kernel, and what it refuses."""

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

import ascendsim
from ascendsim import reference, simulator
from ascendsim.signatures.expressions import DTYPES, MAX_DEPTH, MAX_LENGTH
from ascendsim.signatures.indirect_load import TEMPLATES

INF, NAN = np.inf, np.nan
REALS = np.float32([-INF, -2.5, -0.0, 0, 1e-40, 1e-6, 0.3, 1, 2.5, 17, 80, 200, 3e9, INF, NAN])


@pytest.fixture(params=["reference", "simd", "simt"])
def apply(request):
    """An expression of y, on the given values."""

    def run(expression, values, **operands):
        arguments = {"post_expr": expression, "operands": operands}
        if request.param == "reference":
            return reference.indirect_load(values, np.arange(len(values)), 0, **arguments)
        return simulator.indirect_load(values, np.arange(len(values)), 0, template=request.param, **arguments)

    return run


def assert_within_a_last_place(output, oracle):
    np.testing.assert_allclose(output, oracle(torch.from_numpy(REALS).double()).float(), rtol=2**-23, atol=2**-149)


@pytest.mark.parametrize("name", ["exp", "exp2", "log2"])
def test_transcendentals(apply, name):
    assert_within_a_last_place(apply(f"{name}(y)", REALS), getattr(torch, name))


@pytest.mark.parametrize("apply", ["reference", "simd"], indirect=True)
def test_bessel_k0(apply):
    assert_within_a_last_place(apply("bessel_k0(y)", REALS), torch.special.modified_bessel_k0)


@pytest.mark.parametrize(
    ("expression", "oracle"),
    [
        ("-y", lambda y, w: -y),
        ("abs(y)", lambda y, w: y.abs()),
        ("relu(y)", lambda y, w: y.relu()),
        ("(y + w) * 0.1 - 3", lambda y, w: (y + w) * 0.1 - 3),
        ("y / w", lambda y, w: y / w),
        ("maximum(y, w)", torch.maximum),
        ("minimum(w, y)", torch.minimum),
        ("copysign(y, w)", torch.copysign),
        ("where(y < w, w, -1)", lambda y, w: torch.where(y < w, w, -1)),
        *(
            (f"float32(y {symbol} w)", lambda y, w, name=name: getattr(y, name)(w).float())
            for symbol, name in {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}.items()
        ),
    ],
)
def test_arithmetic_is_torchs_on_every_pair(apply, expression, oracle):
    y, w = REALS.repeat(len(REALS)), np.tile(REALS, len(REALS))
    output = apply(expression, y, **{"w": w} if "w" in expression else {})
    np.testing.assert_array_equal(output, oracle(torch.from_numpy(y), torch.from_numpy(w)))


@pytest.mark.parametrize(
    ("expression", "values", "expected"),
    [
        ("y * 300", np.int16([200, -200]), np.int16([-5536, 5536])),
        ("abs(y)", np.int16([-32768, -3]), np.int16([-32768, 3])),
        ("-y", np.uint32([1, 0]), np.uint32([2**32 - 1, 0])),
        ("uint16(y)", np.int32([-1, 65537]), np.uint16([65535, 1])),
        ("int64(int32(y))", np.uint32([2**32 - 1]), np.int64([-1])),
        ("int64(y) * 4611686018427387904", np.int32([2, 5]), np.int64([-(2**63), 2**62])),
        ("int16(y)", np.float32([-2.9, 2.9, 1e9, -INF, NAN]), np.int16([-2, 2, 32767, -32768, 0])),
        ("int64(y)", np.float32([2.0**63, -(2.0**64)]), np.int64([2**63 - 1, -(2**63)])),
        ("floor_to_int(y)", np.float16([-2.5, 2.5, INF]), np.int32([-3, 2, 2**31 - 1])),
        ("y + 1 + 1", np.float16([2048]), np.float16([2050])),
        ("float32(float16(y))", np.float32([2049]), np.float32([2049])),
        ("float32(float16(y))", np.int32([2049]), np.float32([2049])),
        ("bfloat16(y)", np.float16([257, 259]), np.array([256, 260], "bfloat16")),
        ("relu(y)", np.float32([-0.0]), np.float32([0.0])),
    ],
)
def test_wrapping_and_rounding(apply, expression, values, expected):
    output = apply(expression, values)
    assert (output.dtype, output.tobytes()) == (expected.dtype, expected.tobytes())


@st.composite
def trees(draw, dtype, leaves, depth):
    """An expression of `dtype` that branches, and that uses its arrays again and again."""
    forms = ["{}({})", "-{}", "relu({})", "({} - {})", "({} * 3)", "minimum({}, {})", "where({} < {}, {}, {})"]
    form = draw(st.sampled_from([*forms, "where({} != {}, 1, {})", "{}({} >= {})"])) if depth else ""
    if not form:
        return f"{dtype}({draw(st.sampled_from(leaves))})"
    is_cast, other = form.startswith("{}("), draw(st.sampled_from(DTYPES))
    count = form.count("{}") - is_cast
    wanted = (
        [other] * count if is_cast else [other, other, dtype, dtype][:count] if "where" in form else [dtype] * count
    )
    parts = [draw(trees(it, leaves, draw(st.integers(0, depth - 1)))) for it in wanted]
    return form.format(*[dtype] * is_cast, *parts)


@given(
    st.sampled_from(["float32", "int32"]).flatmap(lambda dtype: trees(dtype, ["y", "w", "index"], 4)),
    st.sampled_from(TEMPLATES),
    st.sampled_from([1, 8]),
)
def test_any_tree_keeps_its_values_apart_in_registers(tree, template, inner):
    random = np.random.default_rng(0)
    x, w = (random.uniform(-9, 9, (2, extent, inner)).astype(np.float32) for extent in (5, 300))
    arguments = {"x": x, "index": random.integers(-4, 5, w.shape), "axis": 1}
    arguments |= {"index_expr": "where(index < -index, -index, index)", "input_expr": "-x"}
    arguments |= {"post_expr": f"float32({tree}) + w" + " * y" * ("y" not in tree), "operands": {"w": w}}
    reasons = ascendsim.plan("indirect_load", **arguments).reasons
    assume(not any(reason.startswith(f"{template}: not eligible") for reason in reasons))
    output = simulator.indirect_load(**arguments, template=template)
    assert output.tobytes() == reference.indirect_load(**arguments).tobytes()


def test_the_deepest_expression_runs(apply):
    expression = "(1 + " * MAX_DEPTH + "y" + ")" * MAX_DEPTH
    assert apply(expression, np.int32([5])).tolist() == [5 + MAX_DEPTH]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"post_expr": "y +"}, ValueError, "post_expr: 'y \\+' is not an expression"),
        ({"post_expr": "y\0"}, ValueError, "is not an expression"),
        ({"post_expr": abs}, TypeError, "post_expr must be a string"),
        ({"post_expr": "print(y)"}, ValueError, "'print' is not a known function"),
        ({"post_expr": "y.sum()"}, ValueError, "is not allowed"),
        ({"post_expr": "y ** 2"}, ValueError, "is not allowed"),
        ({"post_expr": "y + True"}, ValueError, "'True' is not allowed"),
        ({"post_expr": "float32(0 < y < 1)"}, ValueError, "is not allowed"),
        ({"post_expr": "abs(y, y)"}, ValueError, "has 2 arguments, and abs takes 1"),
        ({"post_expr": "y + x"}, ValueError, "'x' is not in operands"),
        ({"post_expr": "index"}, ValueError, "does not use y"),
        ({"input_expr": "1"}, ValueError, "input_expr: '1' does not use x"),
        ({"post_expr": "y + 1 * 2"}, ValueError, "'1 \\* 2' has only literals"),
        ({"post_expr": "y + 1e39"}, ValueError, "float32 cannot hold"),
        ({"post_expr": "uint16(y) + -1"}, ValueError, "uint16 cannot hold"),
        ({"index_expr": "index + 99999999999999999999"}, ValueError, "int32 cannot hold"),
        ({"post_expr": "y + index"}, TypeError, "mixes float32 and int32"),
        ({"post_expr": "y > 0"}, TypeError, "gives a bool"),
        ({"post_expr": "y * (y > 0)"}, TypeError, "may only feed"),
        ({"post_expr": "where(y, y, 0)"}, TypeError, "needs a comparison"),
        ({"index_expr": "index / 2"}, TypeError, "takes floats"),
        ({"index_expr": "index * 0.5"}, TypeError, "float literal beside int32"),
        ({"index_expr": "int16(index)"}, TypeError, "must give int32 or int64"),
        ({"post_expr": "y" + " " * MAX_LENGTH}, ValueError, f"the limit is {MAX_LENGTH}"),
        ({"post_expr": "-" * (MAX_DEPTH + 1) + "y"}, ValueError, f"more than {MAX_DEPTH} operations deep"),
        ({"post_expr": "-" * (MAX_LENGTH - 1) + "y"}, ValueError, f"more than {MAX_DEPTH} operations deep"),
        ({"operands": {"w": [1.0]}}, ValueError, "operand w is not used"),
        ({"operands": {"y": [1.0]}}, ValueError, "other than x, index and y"),
        ({"operands": [[1.0]]}, TypeError, "operands must map names"),
        ({"post_expr": "y + w", "operands": {"w": [1.0, 2.0]}}, ValueError, "does not broadcast to index's"),
        ({"post_expr": "y + w", "operands": {"w": np.ones(1)}}, TypeError, "operand w has dtype float64"),
        ({"template": "fast"}, ValueError, "template must be one of"),
        ({"reduce": "mean", "reduce_axes": [0]}, ValueError, "reduce must be one of"),
        ({"reduce": "sum"}, ValueError, "go together"),
        ({"reduce_axes": [0]}, ValueError, "go together"),
        ({"reduce": "sum", "reduce_axes": []}, ValueError, "one or more axes"),
        ({"reduce": "sum", "reduce_axes": [1, -1]}, ValueError, "each once"),
        ({"reduce": "sum", "reduce_axes": [2]}, ValueError, "from -2 to 1"),
        ({"post_expr": "uint32(y)", "reduce": "max", "reduce_axes": [0]}, TypeError, "no unsigned"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals_name_their_cause(options, error, message):
    with pytest.raises(error, match=message):
        ascendsim.plan("indirect_load", [[1.0, 2.0]], [[0, 1, 0]], 1, **options)
