import warnings

import numpy as np
import pytest
from hypothesis import find, given, settings

from ascendsim import Chip, Kind
from ascendsim.operators import OPERATORS
from ascendsim.testing import strategies
from ascendsim.testing.strategies import cases, chips, sizes

SEARCH = settings(max_examples=2000)


@pytest.mark.parametrize("operator", OPERATORS)
def test_cases_are_valid_and_for_the_chip_asked_for(operator):
    chip = Chip(3, 163840)

    @settings(max_examples=60)
    @given(getattr(strategies, f"{operator}_cases")(chip=chip, dtypes=["float16"], max_bytes=2**16))
    def check(case):
        data = case.arguments["x" if "x" in case.arguments else "var"]
        assert (case.operator, case.chip, data.dtype) == (operator, chip, np.float16)
        assert case.plan().operator == operator
        run = case.simulate(repaired=True)
        assert Kind.INVALID_INPUT not in {it.kind for it in run.findings + run.notes}

    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        check()


@pytest.mark.parametrize("operator", [name for name in OPERATORS if name != "unique"])
def test_invalid_cases_break_the_contract(operator):
    @settings(max_examples=40)
    @given(cases(operator, valid=False, max_bytes=2**16))
    def check(case):
        run = case.simulate(repaired=True)
        assert Kind.INVALID_INPUT in {it.kind for it in run.findings + run.notes}

    check()


def test_a_failure_across_cores_shrinks_to_two_elements_on_two_cores():
    def crosses_cores(case):
        index, plan = case.arguments["sorted_index"].reshape(-1), case.plan()
        share = plan.tiling.get("norm_block_indices", index.size)
        return share < index.size and index[share - 1] == index[share]

    case = find(cases("scatter_add_with_sorted"), crosses_cores, settings=SEARCH)
    assert case.chip.cores == 2
    assert (case.arguments["var"].size, case.arguments["sorted_index"].tolist()) == (1, [0, 0])


def test_a_defects_refusal_is_drawn_only_on_request():
    case = find(cases("unique", refused=True), lambda case: case.arguments["x"].size == 0, settings=SEARCH)
    with pytest.raises(ValueError, match="empty_input_fails"):
        case.plan()
    with pytest.raises(ValueError, match="path must be one of simple, quick, indices, not"):
        cases("unique", path="empty")


def test_chips_are_real_or_made_up_and_shrink():
    assert find(chips("masked_select"), lambda chip: chip.name, settings=SEARCH).architecture == 2201
    assert find(chips("scatter_update"), lambda chip: chip.name, settings=SEARCH).architecture == 3510
    assert find(chips(min_ub_bytes=4096), lambda chip: chip.cores > 1, settings=SEARCH) == Chip(2, 4096)


def test_sizes_stay_in_range_and_crowd_the_edges():
    drawn = []
    given(sizes(5, 10**6, edges=[1009]))(lambda size: drawn.append(size))()
    assert 5 <= min(drawn) <= max(drawn) <= 10**6
    assert sum(size % 1009 in (1008, 0, 1) for size in drawn) > len(drawn) / 6


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cases("uniq"), "did you mean unique"),
        (lambda: cases("unique", valid=False), "no contract to break"),
        (lambda: cases("unique", dtypes=["complex64"]), "unique takes bool"),
        (lambda: cases("unique", dtypes="float32"), "must be a list"),
        (lambda: cases("masked_select", chip="Ascend950PR_9589"), "cannot run masked_select"),
        (lambda: chips(min_cores=3, max_cores=2), "more than max_cores"),
        (lambda: chips(max_ub_bytes=4096), "more than max_ub_bytes"),
        (lambda: sizes(3, 2), "min_value must be"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
