"""A plan's picture is drawn from the tiling alone, so it is held to what the kernels do."""

import numpy as np
import pytest

import ascendsim
from ascendsim import Chip, placeholder
from ascendsim.report.cuts import cut_of
from ascendsim.report.originals import original_of
from tests.cases import CASES, arguments
from tests.report.scenes import texts

PLANNED = [case for case in CASES if "error" not in case["expect"]]
CHIP = Chip(6, 196608)


def planned(case):
    return ascendsim.plan(case["op"], **arguments(case), chip=Chip(**case["chip"]))


def takers(cut):
    """For each core, which elements it takes."""
    taken = np.zeros((len(cut.shares), cut.turn, cut.columns), bool)
    for core, (rows, columns) in enumerate(cut.shares):
        taken[core, rows.start : rows.stop, columns.start : columns.stop] = True
    return taken[:, np.arange(cut.rows) % cut.turn].reshape(len(taken), -1)


def test_every_plan_has_a_share_for_each_core_and_a_small_picture():
    for case in PLANNED:
        plan = planned(case)
        cut = cut_of(plan)
        assert plan.path == "empty" or len(cut.shares) == plan.cores_used, case["id"]
        assert len(plan.picture("cut").svg) < 40_000, case["id"]


def moving_case(operator, rows, count, width, **options):
    """Arguments that put the first rows of `updates` in the output, in order."""
    index = np.arange(count)
    var, updates = np.zeros((rows, width), np.float32), np.ones((count, width), np.float32)
    return operator, ((var, index, updates) if operator == "scatter_update" else (var, updates, index)), options


X, INDEX = np.ones((50, 40), np.float32), np.zeros((50, 24), np.int32)
ORDERED = {"deterministic": True}


@pytest.mark.parametrize(
    ("path", "case"),
    [
        ("simt", moving_case("scatter_update", 5000, 5000, 5)),
        ("simt_sort", moving_case("scatter_update", 9000, 9001, 2)),
        ("simd", moving_case("scatter_update", 101, 101, 3000)),
        ("simd_sort", moving_case("scatter_update", 4000, 4002, 64)),
        ("simd_mask", moving_case("scatter_update", 1300, 7001, 64)),
        ("deterministic_split_col", moving_case("scatter_update", 3, 3, 1000, **ORDERED)),
        ("deterministic_simt", moving_case("scatter_update", 9001, 9001, 2, **ORDERED)),
        ("deterministic_simd", moving_case("scatter_update", 9001, 9001, 64, **ORDERED)),
        ("simd", moving_case("scatter_add_with_sorted", 3, 3, 9000)),
        ("simd_deterministic", moving_case("scatter_add_with_sorted", 101, 101, 64, **ORDERED)),
        ("simt", moving_case("scatter_add_with_sorted", 9001, 9001, 3)),
        ("gather_mask", ("masked_select", (np.ones(100_003, np.float32), np.ones(100_003, bool)), {})),
        ("quick", ("unique", (np.arange(60_001),), {})),
        ("indices", ("unique", (np.arange(60_001),), {"return_inverse": True})),
        *((path, ("indirect_load", (X, INDEX, 1), {"template": path})) for path in ("simd", "simt")),
    ],
)
def test_the_core_that_takes_an_element_is_the_one_that_writes_it(path, case):
    operator, arrays, options = case
    run = ascendsim.simulate(operator, *arrays, **options, chip=CHIP, repaired=True)
    assert (run.plan.path, run.plan.cores_used > 1) == (path, True)
    cores, taken = run.writers()[:, 0], takers(cut_of(run.plan))
    assert (cores >= 0).all()
    assert taken[cores % CHIP.cores, np.arange(cores.size)].all()
    assert taken.sum() < 1.1 * taken.shape[1]


def test_a_plan_for_128_gib_is_drawn_and_printed():
    plan = ascendsim.plan("masked_select", placeholder(2**35, np.float32), placeholder(2**35, bool))
    share = "715,827,883 elements in 86,038 tiles of 8,320, the last of 43"
    assert share in texts(plan.picture("cut"))
    assert f"cores 0-31   {share}" in str(plan)


def test_an_operator_that_borrows_a_name_shows_its_cores():
    plan = ascendsim.Plan(operator="unique", cores_used=2, chip=CHIP, tiling={"mine": 1})
    assert plan.picture("cut").caption == "unique uses 2 of 6 cores."


def test_every_built_in_path_points_to_the_vendors_source():
    plans = (planned(case) for case in PLANNED)
    assert [(it.operator, it.path) for it in plans if it.path != "empty" and not original_of(it)] == []
    assert original_of(ascendsim.Plan(cores_used=1, operator="scatter_update", path="simd")) is None
