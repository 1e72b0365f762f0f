"""On large inputs the SIMT kernels are compiled again, with their dtypes and flags as constants."""

import numpy as np
import pytest

import ascendsim
from ascendsim.simulator.python import kernel
from ascendsim.testing import Case, assert_sound

COUNT = 2**19
RANDOM = np.random.default_rng(0)
COLUMN = RANDOM.standard_normal((COUNT, 1), np.float32)
RUNS, FEW, DISTINCT = (
    np.arange(COUNT) // 5,
    RANDOM.integers(40_000, size=COUNT, dtype=np.int32),
    RANDOM.permutation(COUNT),
)
ADDS = {"var": COLUMN, "updates": COLUMN, "sorted_index": RUNS}
STORES = {"var": -COLUMN, "indices": DISTINCT, "updates": COLUMN}


@pytest.mark.parametrize(
    ("operator", "path", "arguments"),
    [
        ("scatter_add_with_sorted", "simt", ADDS),
        ("scatter_add_with_sorted", "simt_deterministic", ADDS | {"deterministic": True}),
        ("scatter_update", "simt", STORES),
        ("scatter_update", "simt_sort", STORES | {"var": -COLUMN[:40_000], "indices": FEW}),
        ("scatter_update", "deterministic_simt", STORES | {"indices": FEW, "deterministic": True}),
        ("indirect_load", "simt", {"x": COLUMN, "index": DISTINCT[:, None], "axis": 0, "template": "simt"}),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_they_give_the_same_run(operator, path, arguments, monkeypatch):
    case = Case(operator, arguments, ascendsim.Chip.named("Ascend950PR_9589"))
    assert case.plan().path == path
    assert_sound(case)
    special = case.simulate(check=False)
    monkeypatch.setattr(kernel, "_WORTH_PINNING", 2**62)
    general = case.simulate()
    assert (special.outputs[0].tobytes(), special.counts) == (general.outputs[0].tobytes(), general.counts)
