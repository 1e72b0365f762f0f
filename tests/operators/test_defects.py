"""The defects of scatter_add_with_sorted, masked_select and unique: each shown, and then repaired."""

import ml_dtypes
import numpy as np
import pytest

import ascendsim
from ascendsim import Chip, lang, placeholder, plan, reference, simulate
from ascendsim.simulator.kernels.masked_select.gather_mask import share_start
from ascendsim.simulator.kernels.masked_select.tiling import Tiling
from ascendsim.simulator.kernels.unique import sorting
from ascendsim.simulator.kernels.unique import tiling as unique_tiling

ONE_CORE, TWO_CORES = Chip(1, 196608), Chip(2, 196608)
ADD = "scatter_add_with_sorted"


def named(findings):
    return {finding.defect for finding in findings}


def rows(count, width):
    return np.arange(1, count * width + 1, dtype=np.float32).reshape(count, width) % 251


def select(size, chosen, dtype=np.int64, **options):
    mask = np.zeros(size, bool)
    mask[chosen] = True
    return {"x": np.arange(size, dtype=dtype), "mask": mask, "double_buffer": True, **options}


WRONG_ON_VALID_INPUT = {
    "merge_repeats_columns": (
        ADD,
        None,
        {"var": rows(4, 12000), "updates": rows(8, 12000), "sorted_index": [0] * 8, "deterministic": True},
    ),
    "odd_last_tile": ("masked_select", ONE_CORE, select(4355, -1)),
    "single_tile_overlap": ("masked_select", ONE_CORE, select(2176, 1088)),
    "compare_remainder": ("masked_select", "Ascend910B2", select(8320, slice(None), np.int32)),
    "zero_sign_undefined": ("unique", None, {"x": np.array([0.0, -0.0])}),
}


@pytest.mark.parametrize("name", WRONG_ON_VALID_INPUT)
def test_wrong_result_is_named_and_repaired(name):
    operator, chip, arguments = WRONG_ON_VALID_INPUT[name]
    right = getattr(reference, operator)(**arguments).tobytes()
    for check in (True, False):
        shipped = simulate(operator, **arguments, chip=chip, check=check)
        assert shipped.outputs[0].tobytes() != right
        assert named(shipped.findings) == {name}
    repaired = simulate(operator, **arguments, chip=chip, repaired=True)
    assert (repaired.outputs[0].tobytes(), repaired.findings) == (right, ())
    assert name not in repaired.plan.defects


def test_a_defect_that_the_values_hide_is_a_note():
    run = simulate("masked_select", **select(4355, 0), chip=ONE_CORE)
    assert "odd_last_tile" in run.plan.defects
    assert not run.findings
    assert {"odd_last_tile", "missing_vector_barriers"} <= named(run.notes)


@pytest.mark.parametrize(
    ("name", "width", "index", "chip", "symptom"),
    [
        ("slice_leaks_negative", 3, [-1, 0, 0], ONE_CORE, "vendor_defect"),
        ("boundary_slot_unwritten", 1, [-1, 0, 0, 0], TWO_CORES, "uninitialized"),
        ("simd_index_unchecked", 32, [0, 1], ONE_CORE, "out_of_bounds_write"),
    ],
)
def test_an_index_out_of_range_is_skipped_once_repaired(name, width, index, chip, symptom):
    updates, options = rows(len(index), width), {"deterministic": name == "boundary_slot_unwritten", "chip": chip}
    arguments = np.zeros((1, width), np.float32), updates, index
    shipped, repaired = (simulate(ADD, *arguments, **options, repaired=flag) for flag in (False, True))
    assert (symptom, name) in {(it.kind, it.defect) for it in shipped.findings}
    assert [it.kind for it in repaired.findings] == ["invalid_input"]
    assert (repaired.outputs[0] == updates[np.array(index) == 0].sum(axis=0)).all()


def test_scalar_ignores_deterministic():
    def results(repaired):
        arguments = np.array([256], ml_dtypes.bfloat16), 1, [0, 0, 0]
        return [
            simulate(ADD, *arguments, deterministic=True, chip=TWO_CORES, schedule=seed, repaired=repaired)
            for seed in range(8)
        ]

    assert {float(run.outputs[0][0]) for run in results(False)} == {258, 260}
    assert named(results(False)[0].findings) == {"scalar_ignores_deterministic"}
    assert {(float(run.outputs[0][0]), run.findings) for run in results(True)} == {(260, ())}


def test_size_product_wraps():
    arguments = placeholder((2**26, 64), np.float16), 1, placeholder(2**32, np.int32)
    shipped = plan(ADD, *arguments)
    assert (shipped.path, shipped.defects) == ("empty", ("size_product_wraps",))
    assert plan(ADD, *arguments, repaired=True).path == "simd"


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_mask_byte_not_one(dtype):
    arguments = np.array([1, 2, 3, 4, 5], dtype), np.array([1, 2, 128, 129, 255], np.uint8).view(bool)
    shipped = simulate("masked_select", *arguments)
    assert (shipped.outputs[0].tolist(), named(shipped.findings)) == ([1], {"mask_byte_not_one"})
    assert ascendsim.simulator.masked_select(*arguments, repaired=True).tolist() == [1, 2, 3, 4, 5]


def test_offset_wrap():
    """The input would take 4 GiB, so only the kernel's own arithmetic for its start is run."""
    shipped = plan("masked_select", placeholder(4386349583, np.int8), True)
    assert shipped.defects == ("offset_wrap",)

    @lang.kernel(compiled=False)
    def starts(core, y, repaired):
        y.set_value(8 * core.id, share_start(core, Tiling(**shipped.tiling), repaired))

    wrapped, repaired = (lang.launch(starts, 48, lang.InOut(np.zeros((48, 8), int)), flag) for flag in (False, True))
    assert (wrapped.outputs[0][47, 0], wrapped.findings[0].kind) == (5, "integer_wrap")
    assert (repaired.outputs[0][47, 0], repaired.findings) == (4294967301, ())


def test_empty_input_fails():
    with pytest.raises(ValueError, match="empty_input_fails"):
        simulate("unique", np.empty((0, 3)))
    run = simulate("unique", np.empty((0, 3)), return_inverse=True, return_counts=True, repaired=True)
    assert [output.shape for output in run.outputs] == [(0,), (0, 3), (0,)]


@pytest.fixture
def small_grid(monkeypatch):
    """Several tiles for each program, which really takes over a hundred million elements."""
    monkeypatch.setattr(unique_tiling, "MAX_PROGRAMS", 4)
    monkeypatch.setattr(unique_tiling, "STRIDING_PROGRAMS", {"indices": 3, "quick": 3})
    return np.random.default_rng(0).integers(9000, size=40_000)


@pytest.mark.parametrize("return_counts", [False, True])
def test_quick_grid_stride_fails(small_grid, return_counts):
    with pytest.raises(ValueError, match="quick_grid_stride_fails"):
        simulate("unique", small_grid)
    run = simulate("unique", small_grid, return_counts=return_counts, repaired=True)
    assert not run.findings
    assert all(map(np.array_equal, run.outputs, np.unique(small_grid, return_counts=True)))


@pytest.mark.parametrize("schedule", [None, 1, 2])
def test_harmless_races_of_the_indices_path_are_notes(small_grid, schedule):
    run = simulate("unique", small_grid, return_inverse=True, return_counts=True, schedule=schedule)
    assert not run.findings
    assert {"shared_value_store", "tile_sum_overwrite"} <= named(run.notes)
    assert {"values", "tile_sum"} <= {note.tensor for note in run.notes if note.kind == "race"}
    assert all(map(np.array_equal, run.outputs, np.unique(small_grid, return_inverse=True, return_counts=True)))


@pytest.mark.parametrize("dtype", ["bool", "i1", "u2", "i4", "i8", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("kept_bits", [3, 20, 64])
def test_the_sort_is_stable_for_every_kind_of_key(dtype, kept_bits):
    random = np.random.default_rng(0)
    words = random.integers(2**64, size=6000, dtype=np.uint64) >> (64 - kept_bits)
    words = np.concatenate([words, words + 1, ~words, words])
    x = words % 2 == 0 if dtype == "bool" else words.astype(f"u{dtype[1]}").view(dtype)
    ordered, order = sorting.stable_sort(x)
    assert (order == np.argsort(x, kind="stable")).all()
    assert ordered.tobytes() == x[order].tobytes()
