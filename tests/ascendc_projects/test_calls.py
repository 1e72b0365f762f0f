"""What op_host decides about a call: its signature, dtypes, shapes, tiling and key."""

import inspect

import numpy as np
import pytest

import ascendsim
from ascendsim import ascendc, lang

from .projects import KEEP_POSITIVE, LIST_FILL, SCALE, X, scaled

pytestmark = pytest.mark.usefixtures("any_compiler")
VALUES = np.array([9, -2, 5, 0, 3, 8], np.int32)


def test_a_project_runs_with_either_compiler(compiler):
    run = ascendsim.simulate(ascendc.operator(SCALE), X, 0.5, factor=3)
    np.testing.assert_array_equal(run.outputs[0], X * 3 + 0.5, strict=True)
    assert run.findings == ()
    assert run.plan.tiling == {"length": 3000, "share": 256, "factor": 3.0}


def test_the_definition_gives_the_signature():
    op = ascendc.operator(str(SCALE))
    assert op.name == "Scale"
    assert str(inspect.signature(op.bind)) == "(x, bias=None, *, factor=2.0, deterministic=False, formats=None, y=None)"


def test_dtypes_and_options_choose_the_template_arguments():
    run = ascendsim.simulate(ascendc.operator(SCALE), x=X.astype(np.float16).reshape(3, -1), deterministic=True)
    np.testing.assert_array_equal(run.outputs[0], X.astype(np.float16).reshape(3, -1) * 2, strict=True)
    assert (run.plan.cores_used, run.plan.tiling_key) == (1, 1 + (4 << 8))  # 1024 is the fifth of TILE's values
    assert "The tiling key selects T=half, TILE=1024, HAS_BIAS=0." in run.plan.reasons


def test_tiling_sees_the_chip_and_needs_no_data():
    op, x = ascendc.operator(SCALE), ascendsim.placeholder(2**31, np.float32)
    assert ascendsim.plan(op, x, chip="Ascend910B4").cores_used == 40
    assert ascendsim.plan(op, x, chip=ascendsim.Chip(4, 65536)).tiling["share"] == 2**29


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"x": X.astype(np.int32)}, TypeError, r"takes \(x\) as \(float32\), \(float16\); not as \(int32\)"),
        ({"x": X, "factor": "2"}, TypeError, "factor must be a number"),
        ({"x": X, "factr": 2}, TypeError, "unexpected keyword argument 'factr'"),
        ({"x": None}, TypeError, "missing a required argument: 'x'"),
        ({"x": X, "y": False}, ValueError, "y is not an optional output"),
        ({"x": X[:0]}, ValueError, r"the tiling of Scale refuses this call\n +scale.cpp:9: x has 0 elements"),
    ],
)
def test_a_bad_call_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        ascendsim.simulate(ascendc.operator(SCALE), **arguments)


@pytest.mark.parametrize(("chip", "blocks"), [("Ascend910B2", 2), ("Ascend950PR_9589", 3)])
def test_a_repository_lends_its_headers_and_its_other_operators(chip, blocks):
    op = ascendc.operator(SCALE.parent / KEEP_POSITIVE)
    run = ascendsim.simulate(op, VALUES, [1], floors=[0, 4], from_="int64", chip=chip)
    assert [(it.tolist(), it.dtype) for it in run.outputs] == [([5, 8], np.int32), ([2], np.int64)]
    assert run.plan.tiling == {"floors": [0, 4, 0], "span": {"first": 1, "end": 6}}
    assert run.plan.cores_used == blocks


def test_auto_sync_follows_the_projects_build_unless_it_is_given():
    def assumption(chip, **options):
        op = ascendc.operator(SCALE.parent / KEEP_POSITIVE, **options)
        return next(it for it in ascendsim.plan(op, VALUES, 0, chip=chip).reasons if "Auto-sync" in it)

    assert assumption("Ascend910B2").startswith("Auto-sync is assumed")
    assert assumption("Ascend950PR_9589").startswith("Auto-sync is not assumed")
    assert assumption("Ascend910B2", auto_sync=False).startswith("Auto-sync is not assumed")


def test_lists_updates_in_place_and_initial_values():
    op = ascendc.operator(SCALE.parent / LIST_FILL, reference=lambda self: (self, np.zeros(1, np.int32)))
    given = [np.ones(3, np.int16), np.ones((2, 2), np.int16)]
    run = ascendsim.simulate(op, self=given, value=7)
    assert [it.tolist() for it in run.outputs] == [[7, 1, 1], [[7, 1], [1, 1]], [107]]
    assert run.findings == ()
    assert all((it == 1).all() for it in given)
    assert "op_host gives no shape for total, so it has the reference's." in run.plan.reasons


def test_another_operator_may_register_the_tiling_without_being_named(edited):
    op = ascendc.operator(edited(LIST_FILL, ("op_host/CMakeLists.txt", " DEPENDENCIES shared_utils", "")))
    assert ascendsim.simulate(op, [X], value=0, total=np.array([5], np.int32)).outputs[1].tolist() == [3005]


def test_the_caller_may_give_an_output():
    op = ascendc.operator(SCALE.parent / LIST_FILL)
    assert ascendsim.simulate(op, [X], value=0, total=lang.Output(2, np.int32)).outputs[1].tolist() == [3100, 100]
    assert ascendsim.simulate(op, [X], value=0, total=np.array([5], np.int32)).outputs[1].tolist() == [3005]
    with pytest.raises(ValueError, match="written for the 910B"):
        ascendsim.plan(op, [X], value=0, chip="Ascend950PR_9589")


@pytest.mark.parametrize(
    "reference", [scaled, lambda a: a * 2, lambda *inputs: inputs[0] * 2, lambda x, **rest: x * rest["factor"]]
)
def test_a_reference_is_given_what_it_takes(reference):
    np.testing.assert_array_equal(ascendc.operator(SCALE, reference=reference).reference(x=X), X * 2)


def test_a_kernel_may_hold_a_class_that_refers_to_itself(edited):
    node = "struct Node { Node& owner; } node{node};\nusing namespace AscendC;"
    op = ascendc.operator(edited("scale", ("op_kernel/scale.cpp", "using namespace AscendC;", node)))
    assert ascendsim.plan(op, X).tiling["length"] == X.size


def test_an_instruction_can_be_a_template_argument(compiler, edited):
    through = """using namespace AscendC;
    template <class T> using L = const LocalTensor<T>&;
    template <class T, void (*scale)(L<T>, L<T>, const T&, const int32_t&), void (*)(L<T>, L<T>, const int32_t&),
              void (*)(L<T>, L<T>, L<T>, const int32_t&),
              void (*)(L<T>, L<T>, L<T>, uint64_t, const uint8_t, const BinaryRepeatParams&)>
    void Through(L<T> dst, L<T> src, T factor, int count) { scale(dst, src, factor, count); }"""
    edits = (("using namespace AscendC;", through), ("Muls(result", "Through<T, Muls, Abs, Add, Div>(result"))
    op = ascendc.operator(edited("scale", *(("op_kernel/scale.cpp", *it) for it in edits)))
    np.testing.assert_array_equal(ascendsim.simulate(op, X).outputs[0], X * 2)
