"""Every path of every operator, on its conformance cases."""

import math
from collections import defaultdict

import numpy as np
import pytest

import ascendsim
from ascendsim.testing.strategies._cases import PATHS
from tests.cases import CASES, arguments
from tests.explain.replaying import replayed, unfollowed

CASES_A_PATH = 8
MOST_ELEMENTS = 1_100_000
WITHOUT_ELEMENTS = {("masked_select", "empty"), ("unique", "empty")}
EXPLAINABLE = [(name, path) for name in PATHS for path in PATHS[name] if (name, path) not in WITHOUT_ELEMENTS]


def size_of(case):
    return sum(math.prod(recipe["shape"]) for recipe in case["inputs"].values())


@pytest.fixture(scope="module")
def cases_by_path():
    found = defaultdict(list)
    for case in sorted(CASES, key=size_of):
        if "error" not in case["expect"] and not case.get("plan_only") and size_of(case) <= MOST_ELEMENTS:
            plan = ascendsim.plan(case["op"], **arguments(case), chip=ascendsim.Chip(**case["chip"]))
            found[case["op"], plan.path].append(case)
    return found


def may_be_unfollowed(operator, output, step):
    """Sums start from zero. Fused expressions have constants, and unique counts positions in scalar code."""
    if operator == "unique" and output > 0:
        return step.operation == "constant" or step.instruction == "arith_progression"
    return step.operation == "constant" and (operator == "indirect_load" or step.result == 0)


@pytest.mark.parametrize(("operator", "path"), EXPLAINABLE)
def test_the_steps_give_the_outputs_bits(cases_by_path, operator, path):
    cases, random, explained = cases_by_path[operator, path], np.random.default_rng(0), 0
    for case in cases[:: len(cases) // CASES_A_PATH + 1]:
        given = arguments(case)
        run = ascendsim.simulate(operator, **given, chip=ascendsim.Chip(**case["chip"]), schedule=explained % 3 or None)
        is_sound = not any(finding.defect or finding.kind != "race" for finding in run.findings)
        for number, output in enumerate(run.outputs):
            writers = run.writers(output=number)
            written = np.flatnonzero(writers[:, 0] >= 0)
            assert (written.size > 0) <= (path != "empty")
            for position in {*written[-1:], *random.permutation(written)[:1], *random.permutation(output.size)[:1]}:
                explanation = run.explain(position, number)
                assert replayed(explanation, given | given.get("operands", {})) == output.flat[position].tobytes()
                cores = [step.core for step in explanation.steps if step.core is not None]
                assert (cores or [-1])[-1] == writers[position, 0], case["id"]
                assert not is_sound or all(may_be_unfollowed(operator, number, it) for it in unfollowed(explanation))
                explained += 1
    assert explained


@pytest.mark.parametrize(("operator", "others"), [("masked_select", [np.zeros(0, bool)]), ("unique", [])])
def test_an_empty_output_has_nothing_to_explain(operator, others):
    run = ascendsim.simulate(operator, np.zeros(0, np.float32), *others, repaired=True)
    assert (run.plan.path, run.writers().shape) == ("empty", (0, 2))
    with pytest.raises(IndexError, match=r"of shape \(0,\)"):
        run.explain(0)


@pytest.mark.parametrize("width", [3, 2048], ids=["simt", "simd"])
def test_a_sum_is_followed_through_the_workspace_merge(width):
    random = np.random.default_rng(0)
    var, updates = (random.normal(size=(rows, width)).astype(np.float16) for rows in (4, 96))
    index = np.repeat(np.int32([0, 2, 3]), [5, 86, 5])
    run = ascendsim.simulate("scatter_add_with_sorted", var, updates, index, deterministic=True, repaired=True)
    explanation = run.explain((2, 1))

    assert set(explanation.inputs) == {("var", (2, 1))} | {("updates", (row, 1)) for row in range(5, 91)}
    assert len(explanation.cores) > 1
    assert any(step.element and step.element.tensor == "workspace" for step in explanation.steps)
    exact = np.float64(var[2, 1]) + updates[5:91, 1].astype(np.float64).sum()
    assert exact + sum(step.error or 0 for step in explanation.steps) == np.float64(explanation.value) != exact


def test_the_schedule_decides_whose_row_is_kept():
    updates, indices = np.arange(1, 4097, dtype=np.float32).reshape(-1, 1), np.zeros(4096, np.int32)
    winners = set()
    for schedule in range(4):
        run = ascendsim.simulate("scatter_update", np.zeros((8192, 1), np.float32), indices, updates, schedule=schedule)
        ((name, (row, _)),) = run.explain(0).inputs
        assert (name, row + 1) == ("updates", run.outputs[0][0, 0])
        winners.add(row)
    assert len(winners) > 1


def test_inputs_are_named_by_their_own_indices_whatever_their_strides():
    x = np.arange(600, dtype=np.float32).reshape(20, 30).T[::-1]
    for run in ascendsim.simulate("masked_select", x, x % 7 == 0), ascendsim.simulate("unique", x):
        for position in (0, 41, -1):
            ((name, at),) = run.explain(position).inputs
            assert (name, x[at]) == ("x", run.outputs[0][position])


def test_a_verdict_names_the_core_and_tile_of_each_unexplained_element():
    x, mask = np.arange(200_000, dtype=np.float32), np.ones(200_000, bool)
    chip, observed = ascendsim.Chip(2, 65536), np.append(x, np.float32(1))
    run = ascendsim.simulate("masked_select", x, mask, chip=chip)
    assert ascendsim.judge("masked_select", observed, x, mask, chip=chip).elements[-1].core is None

    observed[[3, 199_999]] = -1
    first, last = ascendsim.judge("masked_select", observed[:-1], x, mask, chip=chip).elements
    assert (first.core, first.tile, last.core) == (0, 0, 1)
    assert last.tile == run.explain(-1).steps[-1].tile > 0
