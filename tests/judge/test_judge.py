import numpy as np
import pytest
import torch

import ascendsim
from ascendsim import Chip, judge, reference

ADD = "scatter_add_with_sorted"


def nudged(array, position, ulps=1):
    changed = array.copy()
    changed.reshape(-1).view(f"i{array.itemsize}")[position] += ulps
    return changed


def gradient(width, dtype="float32", *, indices=60, rows=3, cores=4, **options):
    random = np.random.default_rng(width)
    return {
        "var": random.standard_normal((rows, width)).astype(dtype),
        "updates": random.standard_normal((indices, width)).astype(dtype),
        "sorted_index": np.sort(random.integers(0, rows, indices)),
        "pos": random.permutation(indices),
        "chip": Chip(cores, 65536),
        **options,
    }


def simulated(operator, **arguments):
    outputs = ascendsim.simulate(operator, **arguments).outputs
    return outputs if len(outputs) > 1 else outputs[0]


@pytest.mark.parametrize("width", [3, 64])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_one_ulp_off_on_a_deterministic_path_is_unexplained(width, dtype):
    arguments = gradient(width, dtype, deterministic=True)
    output = simulated(ADD, **arguments)
    assert judge(ADD, output, **arguments).kind == "identical"

    verdict = judge(ADD, nudged(output, 4), **arguments)
    assert (verdict.kind, verdict.count, verdict.right) == ("unexplained", 1, True)
    assert verdict.elements[0][:4] == (0, 4, nudged(output, 4).flat[4], output.flat[4])
    assert "same_kernel=False" in verdict.message
    assert judge(ADD, nudged(output, 4), **arguments, same_kernel=False).kind == "reordered"


@pytest.mark.parametrize(
    ("arguments", "method"),
    [
        (gradient(64), "enumeration"),
        (gradient(64, "bfloat16"), "enumeration"),
        (gradient(64, cores=48), "rounding_bound"),
        (gradient(2, "float16", indices=120, rows=12, cores=24), "enumeration"),
        (gradient(9, indices=95, cores=3), "enumeration"),
        (gradient(9, indices=900, cores=3), "rounding_bound"),
    ],
)
def test_other_schedules_are_reordered(arguments, method):
    verdicts = [judge(ADD, simulated(ADD, **arguments, schedule=seed), **arguments) for seed in range(8)]
    assert {verdict.kind for verdict in verdicts} - {"identical"} == {"reordered"}
    assert {verdict.method for verdict in verdicts if verdict.kind == "reordered"} == {method}
    assert judge(ADD, simulated(ADD, **arguments) + arguments["updates"][0], **arguments).kind == "unexplained"


def test_a_row_with_one_atomic_add_has_no_freedom_on_an_unordered_path():
    arguments = gradient(64, sorted_index=np.repeat([0, 1], [10, 50]))
    assert judge(ADD, nudged(simulated(ADD, **arguments), 0), **arguments).kind == "unexplained"


def test_an_untouched_row_and_an_integer_sum_must_be_exact():
    arguments = gradient(8, sorted_index=np.zeros(60, int))
    assert not judge(ADD, nudged(simulated(ADD, **arguments), 20), **arguments, same_kernel=False).right
    arguments = gradient(8, "int32")
    assert not judge(ADD, nudged(simulated(ADD, **arguments), 0), **arguments, same_kernel=False).right


def test_a_defect_is_named_and_its_repair_is_identical():
    arguments = {"var": np.zeros((1, 3), "f4"), "updates": np.ones((3, 3), "f4"), "sorted_index": [-1, 0, 0]}
    arguments["chip"] = Chip(1, 65536)
    verdict = judge(ADD, np.full((1, 3), 3, "f4"), **arguments)
    assert (verdict.kind, verdict.defects, verdict.count) == ("kernel_defect", ("slice_leaks_negative",), 3)
    assert verdict.elements[0].expected == 2

    mended = judge(ADD, np.full((1, 3), 2, "f4"), **arguments)
    assert (mended.kind, mended.right) == ("unexplained", True)
    assert "repaired=True" in mended.message
    assert judge(ADD, np.full((1, 3), 2, "f4"), **arguments, repaired=True).kind == "identical"


def test_out_of_bounds_is_undefined_whatever_was_observed():
    var, updates = np.zeros((1, 32), "f4"), np.ones((1, 32), "f4")
    verdict = judge(ADD, var, var, updates, [1])
    assert (verdict.kind, verdict.defects) == ("undefined", ("simd_index_unchecked",))
    verdict = judge(ADD, var, var, updates, [0], [5])
    assert (verdict.kind, verdict.right) == ("undefined", None)
    with pytest.raises(ValueError, match=r"pos\[0\] is 5"):
        judge(ADD, var, var, updates, [0], [5], same_kernel=False)


def test_a_dropped_element_is_a_kernel_defect():
    arguments = {"x": np.arange(4355), "mask": np.ones(4355, bool), "double_buffer": True, "chip": Chip(1, 196608)}
    verdict = judge("masked_select", np.arange(4354), **arguments)
    assert (verdict.kind, verdict.defects) == ("kernel_defect", ("odd_last_tile",))
    assert verdict.elements[0][:4] == (0, 4354, None, 4354)


@pytest.mark.parametrize("same_kernel", [True, False])
@pytest.mark.parametrize(
    "observed",
    [
        np.float32([0.0, 2]),
        np.float32([-0.0]),
        np.float32([-0.0, 2, 3]),
        np.float64([-0.0, 2]),
        np.float32([[-0.0, 2]]),
    ],
)
def test_a_copy_must_keep_bits_length_dtype_and_shape(observed, same_kernel):
    arguments = {"x": np.float32([-0.0, 1, 2]), "mask": [True, False, True], "same_kernel": same_kernel}
    assert judge("masked_select", [-0.0, 2], **arguments).right
    assert judge("masked_select", observed, **arguments).kind == "unexplained"


@pytest.mark.parametrize(
    ("values", "inverse", "counts", "right"),
    [
        ([0.0, np.nan, np.nan], [1, 0, 0, 2], [2, 1, 1], True),
        ([-0.0, np.nan, np.nan], [2, 0, 0, 1], [2, 1, 1], True),
        ([0.0, np.nan, np.nan], [1, 0, 0, 1], [2, 1, 1], False),
        ([0.0, np.nan, np.nan], [1, 0, 0, 3], [2, 1, 1], False),
        ([0.0, np.nan, np.nan], [1, 0, 1, 2], [2, 1, 1], False),
        ([0.0, np.nan, -np.nan], [1, 0, 0, 2], [2, 1, 1], False),
        ([0.0, np.nan, np.nan], [1, 0, 0, 2], [1, 2, 1], False),
        ([0.0, np.nan], [1, 0, 0, 1], [2, 2], False),
    ],
)
def test_unique_may_keep_either_zero_and_order_its_nans_freely(values, inverse, counts, right):
    x = np.float32([np.nan, 0.0, -0.0, np.nan])
    verdict = judge("unique", (values, inverse, counts), x, return_inverse=True, return_counts=True)
    assert verdict.right == right == (verdict.kind in ("identical", "reordered"))


def test_unique_cannot_invent_the_other_zero():
    assert judge("unique", [-0.0], np.float32([0, 0])).kind == "unexplained"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_torch_tensors_and_torchs_own_sums(dtype):
    generator = torch.Generator().manual_seed(0)
    var, updates = (torch.randn(rows, 40, generator=generator).to(dtype) for rows in (5, 50))
    index = torch.randint(5, (50,), generator=generator).sort().values
    observed = var.scatter_add(0, index[:, None].expand(50, 40), updates)
    verdict = judge(ADD, observed, var, updates, index, same_kernel=False)
    assert (verdict.kind, verdict.run) == ("reordered", None)
    assert judge(ADD, observed + 8, var, updates, index, same_kernel=False).count == 200


def test_a_long_list_is_cut_but_counted():
    x = np.arange(500)
    verdict = judge("masked_select", -x - 1, x, x >= 0, same_kernel=False)
    assert (verdict.count, len(verdict.elements)) == (500, 100)
    assert str(verdict).endswith("and 490 more")


def test_bad_calls_name_the_argument():
    with pytest.raises(ValueError, match="observed has 1 outputs, but the operator returns 2"):
        judge("unique", reference.unique([1]), [1], return_counts=True)
    with pytest.raises(TypeError, match="observed must be an array"):
        judge("unique", "text", [1])
    with pytest.raises(TypeError, match="same_kernel must be True or False"):
        judge("unique", [1], [1], same_kernel="no")
