"""The kernels and their tiling."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import ascendsim
from ascendsim import Chip, Kind, lang, reference, simulator
from ascendsim.arrays import as_array, as_bits, to_torch
from ascendsim.signatures.indirect_load import TEMPLATES, bind
from ascendsim.simulator.kernels.indirect_load.graph import build_graph
from ascendsim.simulator.kernels.indirect_load.host import addressing
from ascendsim.simulator.kernels.indirect_load.simt import locate
from ascendsim.testing.strategies import indirect_load_cases


def simulate(*args, **kwargs):
    return ascendsim.simulate("indirect_load", *args, **kwargs)


def plan(*args, **kwargs):
    return ascendsim.plan("indirect_load", *args, **kwargs)


def data(*shape, dtype=np.float32):
    return (np.random.default_rng(shape).standard_normal(shape) * 100).astype(dtype)


def indices(limit, *shape, dtype=np.int64):
    return np.random.default_rng(shape).integers(limit, size=shape).astype(dtype)


def rows(limit, count, width):
    return np.broadcast_to(indices(limit, count, 1), (count, width))


def hollow(shape, dtype):
    """A dense array with no storage, for `plan`."""
    strides = [int(np.prod(shape[at + 1 :])) * np.dtype(dtype).itemsize for at in range(len(shape))]
    return as_strided(np.zeros(1, dtype), shape, strides)


def same(first, second):
    """Bit for bit, but for which NaN it is."""
    with np.errstate(invalid="ignore"):
        equal = (as_bits(first) == as_bits(second)) | ((first != first) & (second != second))
    return first.dtype == second.dtype and first.shape == second.shape and equal.all()


def correct_run(*args, chip=None, **kwargs):
    run = simulate(*args, **kwargs, chip=chip)
    assert run.findings == ()
    assert same(run.outputs[0], reference.indirect_load(*args, **kwargs))
    return run


@given(indirect_load_cases(max_bytes=2**16), st.none() | st.integers(0, 9), st.booleans())
@settings(max_examples=300)
def test_kernels_match_the_reference_unless_a_defect_is_named(case, schedule, check):
    (expected,) = case.reference()
    repaired, shipped = (case.simulate(repaired=it, schedule=schedule, check=check) for it in (True, False))
    assert repaired.findings == ()
    assert same(repaired.outputs[0], expected)
    assert {finding.defect for finding in shipped.findings} == set(shipped.plan.defects)
    assert shipped.findings or same(shipped.outputs[0], expected)


@given(indirect_load_cases(valid=False, max_bytes=2**14))
@settings(max_examples=60)
def test_stray_indices_are_reported_where_the_reference_refuses_them(case):
    run = case.simulate(repaired=True)
    reported = [finding.message for finding in run.findings if finding.kind == Kind.INVALID_INPUT]
    if reported:
        with pytest.raises(ValueError) as refusal:
            case.reference()
        assert reported == [str(refusal.value)]
    else:
        assert same(run.outputs[0], case.reference()[0])


@pytest.mark.parametrize(
    ("template", "variant", "instruction"),
    [("simd", "register", "gather_elements"), ("simd_gather", "gather_api", "gather")],
)
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("mode", "x_shape", "shape"),
    [
        ("direct", (3, 50), (3, 2500)),
        ("strided", (3, 9, 5, 11), (3, 70, 3, 7)),
        ("pow2_reuse", (3, 9, 16), (3, 131, 16)),
        ("pow2", (3, 9, 128), (3, 11, 128)),
        ("generic", (3, 9, 10), (3, 211, 10)),
    ],
)
def test_dense_simd_modes(template, variant, instruction, dtype, mode, x_shape, shape):
    run = correct_run(data(*x_shape), indices(x_shape[1], *shape, dtype=dtype), 1, template=template)
    assert (run.plan.tiling["simd_variant"], run.plan.tiling["simd_mode"]) == (variant, mode)
    assert run.counts.keys() & {"gather", "gather_elements"} == {instruction}
    if mode == "pow2_reuse":
        assert run.counts["arith_progression"] == run.plan.cores_used


def test_embedding_copies_a_block_for_each_row():
    run = correct_run(data(40, 24), rows(40, 19, 24), 0)
    assert run.plan.tiling["simd_variant"] == "embedding"
    assert run.counts["data_copy"] == run.counts["get_value"] == 19


@pytest.mark.parametrize(("count", "variant"), [(19, "scalar"), (41, "embedding")])
def test_halves_are_gathered_as_float32_when_the_output_outgrows_x(count, variant):
    assert correct_run(data(40, 8, dtype=np.float16), rows(40, count, 8), 0).plan.tiling["simd_variant"] == variant


def test_scalar_variant_copies_no_gap_and_a_broadcast_once():
    run = correct_run(data(4, 12, 10)[:, ::2, ::2], np.broadcast_to(indices(6, 4, 7, 1), (4, 7, 5)), 1)
    assert run.plan.tiling["simd_variant"] == "scalar"
    assert run.counts["set_value"] == 4 * 7 * 5
    assert sum(load.bytes_read for load in run.loads) == 4 * (6 * 5 * 4 + 7 * 8)


@pytest.mark.parametrize(
    ("policy", "x", "shape", "divisions"),
    [
        ("strided", data(3, 14, 5)[:, ::2], (3, 6, 5), 3),
        ("recursive", data(4, 7, 6), (3, 6, 5), 3),
        ("static_power_of_two", data(3, 7, 8), (3, 4, 8), 0),
        ("static_inner", data(3, 7, 8), (3, 6, 8), 1),
        ("structured_magic", data(3, 7, 5), (3, 6, 5), 2),
    ],
)
def test_address_policies(policy, x, shape, divisions):
    run = correct_run(x, indices(7, *shape), 1, template="simt")
    assert (run.plan.tiling["address_policy"], run.plan.tiling["address_bits"]) == (policy, 32)
    assert run.counts.get("uint_div", 0) == divisions * np.prod(shape)


def test_dynamic_shapes_use_64_bit_addresses():
    run = correct_run(data(3, 7, 5), indices(7, 3, 6, 5, dtype=np.int32), 1, template="simt", dynamic_shapes=True)
    assert (run.plan.tiling["address_policy"], run.plan.tiling["address_bits"]) == ("strided", 64)


@lang.kernel
def locate_one(core, offsets, policy, position):
    index_offset, base = locate(core, *policy, position)
    offsets.set_value(0, index_offset)
    offsets.set_value(1, base)


def located(x_shape, shape, axis, position, repaired=False):
    """A thread's addresses, at a position that a whole run would take minutes and gigabytes to reach."""
    arguments = bind(hollow(x_shape, np.int16), hollow(shape, np.int32), axis, template="simt")
    chosen = plan(**arguments, repaired=repaired)
    policy = addressing(build_graph(**arguments), chosen.tiling["address_bits"])
    run = lang.launch(locate_one, 1, lang.Output(2, np.int64), policy, position, python_cores=[0])
    return chosen, run.outputs[0].tolist(), {finding.kind for finding in run.findings}


@given(st.tuples(*[st.integers(1, 2**19) | st.sampled_from([1, 64, 2**16])] * 3), st.integers(0, 2), st.data())
def test_repaired_addresses_are_exact_at_any_size(shape, spare, draws):
    x_shape = (shape[0], 5, shape[2] + spare // 2)
    position = int(np.prod(shape)) - 1 - draws.draw(st.integers(0, int(np.prod(shape)) - 1))
    outer, _, inner = np.unravel_index(position, shape)
    _, offsets, kinds = located(x_shape, shape, 1, position, repaired=True)
    assert (offsets, kinds) == ([position, np.ravel_multi_index((outer, 0, inner), x_shape)], set())


def test_simt_magic_overflow_and_its_repair():
    shapes = (2**30 + 1, 2), (2**30 + 1, 3)
    shipped, offsets, kinds = located(*shapes, 1, 3 * 2**30)
    assert (shipped.defects, offsets[1], kinds) == (("simt_magic_overflow",), 0, {Kind.INTEGER_WRAP})
    repaired, offsets, kinds = located(*shapes, 1, 3 * 2**30, repaired=True)
    assert (repaired.defects, repaired.tiling["address_bits"], offsets[1], kinds) == ((), 64, 2 * 2**30, set())


def test_the_last_shape_before_the_overflow_is_clean():
    shipped, offsets, kinds = located((2**30, 2), (2**30, 3), 1, 3 * 2**30 - 1)
    assert (shipped.defects, offsets[1], kinds) == ((), 2 * (2**30 - 1), set())


@pytest.mark.parametrize(
    ("options", "overruns"),
    [
        ({"post_expr": "y + w", "operands": {"w": data(10)}}, True),
        ({"post_expr": "y + w", "operands": {"w": data(4, 9, 20)[..., ::2]}}, False),
        ({"index_expr": "minimum(index, w)", "operands": {"w": indices(12, 4, 9, 20)[..., ::2]}}, False),
    ],
)
def test_simt_flat_operand_and_its_repair(options, overruns):
    arguments = {"x": data(4, 12, 10), "index": indices(12, 4, 9, 10), "axis": 1, "template": "simt", **options}
    expected, shipped = reference.indirect_load(**arguments), simulate(**arguments)
    assert shipped.plan.defects == ("simt_flat_operand",)
    assert {finding.defect for finding in shipped.findings} == {"simt_flat_operand"}
    assert (Kind.OUT_OF_BOUNDS_READ in {finding.kind for finding in shipped.findings}) == overruns
    assert not same(shipped.outputs[0], expected)
    repaired = simulate(**arguments, repaired=True)
    assert repaired.findings == () and same(repaired.outputs[0], expected)


@pytest.mark.parametrize("reduce", ["sum", "max", "min"])
@pytest.mark.parametrize(
    ("template", "axes"),
    [("simd", [1]), ("simd", [2]), ("simt", [0]), ("simt", [1, 2]), ("sk", [0, 2]), ("sk", [0, 1]), ("sk", [0, 1, 2])],
)
def test_reductions(template, axes, reduce):
    x, index = data(6, 9, 7, dtype="bfloat16"), indices(9, 6, 200, 7)
    correct_run(x, index, 1, post_expr="-y", reduce=reduce, reduce_axes=axes, template=template)


def test_sums_add_in_c_order():
    x = np.array([2**24, 1, -(2**24)], np.float32)
    for operator in (reference.indirect_load, simulator.indirect_load):
        sums = [
            operator(x, order, 0, reduce="sum", reduce_axes=[0]) for order in ([0, *[1] * 40, 2], [*[1] * 40, 0, 2])
        ]
        assert sums == [0, 40]


def test_sk_passes_each_stage_through_a_workspace():
    x, index = data(4, 12, 10)[..., :5], indices(12, 4, 9, 5, dtype=np.int32)
    run = correct_run(x, index, 1, input_expr="abs(x)", index_expr="abs(index)", template="sk")
    x_span = 4 * 12 * 10 - 5
    assert sum(load.bytes_written for load in run.loads) == 4 * (x_span + 3 * index.size)


def test_arrays_of_unlike_strides_give_a_dense_side():
    options = {"input_expr": "x * scale", "operands": {"scale": data(12, 1)}}
    run = correct_run(data(4, 12, 20)[..., ::2], indices(12, 4, 9, 10), 1, **options)
    assert (run.plan.tiling["input_layout"], run.plan.tiling["simd_variant"]) == ("dense", "register")


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("stray", [-1, 7, 2**32 + 1, -(2**63)])
def test_the_first_index_out_of_range_is_named(template, stray):
    index = indices(7, 3, 4)
    index[1, 2] = index[2, 1] = stray
    run = simulate(data(3, 7), index, 1, template=template, schedule=3)
    (finding,) = [finding for finding in run.findings if finding.kind == Kind.INVALID_INPUT]
    assert (finding.tensor, finding.offset, finding.count) == ("index", 6, 2)
    assert f"at [1, 2] is {stray}" in finding.message
    # Offsets keep only their low 32 bits, and SIMT is bounded by all of x, not by a row of it.
    overruns = stray == 7 or (stray == -1 and template != "simt")
    assert (Kind.OUT_OF_BOUNDS_READ in {finding.kind for finding in run.findings}) == overruns


def test_an_overrun_counts_elements_of_the_window():
    cause, overrun = simulate(data(7, dtype=np.int16), [7], 0).findings[:2]
    assert cause.kind == Kind.INVALID_INPUT
    assert (overrun.kind, overrun.tensor, overrun.offset) == (Kind.OUT_OF_BOUNDS_READ, "window", 7)


def test_simt_steps_back_for_a_negative_index():
    x = data(2, 3)
    for dynamic in (False, True):
        run = simulate(x, [[0], [-1]], 1, template="simt", dynamic_shapes=dynamic)
        assert run.outputs[0].tolist() == [[x[0, 0]], [x[0, 2]]]


def test_an_index_along_a_broadcast_axis_is_only_a_note():
    run = correct_run(np.broadcast_to(data(3, 1), (3, 7)), [[99], [-5], [0]], 1)
    assert [note.kind for note in run.notes] == [Kind.INVALID_INPUT]


def test_an_operand_that_is_broadcast_otherwise_makes_the_index_matter():
    arguments = np.broadcast_to(data(3, 1), (3, 7)), [[99], [-5], [0]], 1
    fused = {"input_expr": "x + w", "operands": {"w": data(1, 1)}}
    assert Kind.INVALID_INPUT in {finding.kind for finding in simulate(*arguments, **fused).findings}
    with pytest.raises(ValueError, match="is 99"):
        reference.indirect_load(*arguments, **fused)


def test_the_plan_explains_each_template():
    bias = {"post_expr": "abs(y) + bias", "operands": {"bias": data(16)}, "reduce": "sum", "reduce_axes": [0]}
    chosen = plan(data(4, 9, 16), indices(9, 4, 5, 16), 1, **bias)
    simd, simt, sk = chosen.reasons
    assert chosen.path == "sk" and sk.startswith("sk: chosen")
    assert "axis 0 is reduced" in simd and "simt_flat_operand" in simt

    large = hollow((10**9, 32), np.float32), rows(9, 5, 32), 0
    assert plan(*large).path == "simt" and "does not fit" in plan(*large).reasons[0]
    with pytest.raises(ValueError, match=r"'sk' is refused, and simt would run.*does not fit"):
        plan(*large, template="sk")
    with pytest.raises(ValueError, match=r"no template can run this.*y more than once"):
        plan(*large, post_expr="y * y")


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_smallest_ub_that_is_accepted_does_not_overflow(template):
    arguments = {"x": data(2, 300), "index": indices(300, 2, 1100), "axis": 1, "template": template}
    arguments |= {"post_expr": "abs(y) * 2 - 1", "reduce": "sum", "reduce_axes": [1]}
    refused, accepted = 1, 2**17
    while accepted - refused > 1:
        middle = (refused + accepted) // 2
        try:
            plan(**arguments, chip=Chip(2, middle))
            accepted = middle
        except ValueError:
            refused = middle
    run = correct_run(**arguments, chip=Chip(2, accepted))
    assert run.plan.tiling["ub_bytes_needed"] == accepted - 32768 * (template == "simt")


@pytest.mark.parametrize(
    ("view", "cause"),
    [(data(4, 4).T, "transposed"), (data(4, 4)[::-1], "negative"), (data(8)[::2], "broadcast and also has gaps")],
)
def test_unsupported_layouts_are_refused_by_name(view, cause):
    with pytest.raises(ValueError, match=f"bias has an unsupported layout.*{cause}"):
        plan(data(4, 4), indices(4, 4, 4), 1, post_expr="y + bias", operands={"bias": view})


def test_eight_operands_run_and_nine_are_refused():
    operands = {f"w{number}": data(2, 3) + number for number in range(9)}
    with pytest.raises(ValueError, match="at most 8"):
        plan(data(2, 5), indices(5, 2, 3), 1, post_expr="+".join(["y", *operands]), operands=operands)
    operands.popitem()
    for template in TEMPLATES:
        options = {"post_expr": "+".join(["y", *operands]), "operands": operands, "template": template}
        correct_run(data(2, 5), indices(5, 2, 3), 1, **options)


@pytest.mark.parametrize("operator", [reference.indirect_load, simulator.indirect_load])
def test_tensors_lists_and_read_only_arrays(operator):
    table, ids, weights = to_torch(data(9, 16, dtype="bfloat16")), torch.tensor([3, 0, 8]), torch.rand(3, 1)
    options = {"post_expr": "float32(y) * w", "operands": {"w": weights.requires_grad_()}}
    assert torch.equal(operator(table, ids[:, None].expand(3, 16), 0, **options), table[ids].float() * weights)

    x = data(5)
    x.flags.writeable = False
    output = operator(x, [4, 4, 1], -1, post_expr="y * w + b", operands={"w": [1.0, 2.0, 3.0], "b": 0.5})
    assert np.array_equal(output, x[[4, 4, 1]] * np.float32([1, 2, 3]) + 0.5)
    assert output.flags.writeable and output.flags.c_contiguous
    assert operator([[1, 2], [3, 4]], [[1], [0]], 1).tolist() == [[2], [3]]


def test_a_tensor_keeps_its_strides():
    ids = torch.empty(6400, 1, dtype=torch.int64, device="meta").expand(6400, 32)
    tiling = plan(torch.empty(315511, 32, device="meta"), ids, 0).tiling
    assert (tiling["input_layout"], tiling["index_layout"]) == ("dense", "zero_stride")
    halves = to_torch(data(4, 12, dtype="bfloat16"))[:, ::2]
    assert correct_run(as_array("x", halves), indices(6, 4, 3), 1).plan.tiling["input_layout"] == "strided"


@pytest.mark.parametrize("template", TEMPLATES)
def test_plain_python_agrees_with_compiled_code(template):
    arguments = {"x": data(2, 5, 3), "index": indices(5, 2, 4, 3), "axis": 1, "template": template}
    arguments |= {"post_expr": "where(index > 1, -y, 2)", "reduce": "max", "reduce_axes": [2]}
    compiled, plain = correct_run(**arguments), simulate(**arguments, python_cores=range(2))
    assert same(plain.outputs[0], compiled.outputs[0])
    assert (plain.counts, plain.findings) == (compiled.counts, ())
