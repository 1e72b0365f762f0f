"""What `judge` admits of scatter_update and indirect_load, and of NaNs."""

import numpy as np
import pytest

from ascendsim import judge
from tests.judge.test_judge import ADD, nudged

DUPLICATES = {"var": np.zeros((3, 1), "f4"), "indices": [1, 1, 2], "updates": np.float32([[5], [6], [7]])}
NANS = np.uint32([0x7FC00001, 0x7FC00002]).view("f4")


def column(*values):
    return np.float32(values)[:, None]


def test_any_duplicate_may_win_where_stores_race():
    verdicts = {winner: judge("scatter_update", column(0, winner, 7), **DUPLICATES) for winner in (5, 6, 7, 0)}
    assert {verdicts[5].kind, verdicts[6].kind} == {"identical", "reordered"}
    assert verdicts[7].kind == verdicts[0].kind == "unexplained"


@pytest.mark.parametrize("updates", [column(5, 6), NANS[:, None]])
def test_the_other_duplicate_is_right_but_unexplained_on_a_deterministic_path(updates):
    arguments = {"var": column(0), "indices": [0, 0], "updates": updates, "deterministic": True}
    verdicts = [judge("scatter_update", row[None], **arguments) for row in updates]
    assert {(it.kind, it.right) for it in verdicts} == {("identical", True), ("unexplained", True)}


def test_a_nan_may_have_other_bits_only_where_the_kernel_added():
    arguments = {"var": NANS[[0, 0], None], "updates": column(1), "sorted_index": [0], "deterministic": True}
    added = judge(ADD, NANS[[1, 0], None], **arguments)
    assert added.kind == "reordered"
    assert "NaN's payload" in added.message
    untouched = judge(ADD, NANS[[0, 1], None], **arguments)
    assert (untouched.kind, untouched.right) == ("unexplained", True)


def test_a_transcendental_function_may_be_one_ulp_off_by_values_only():
    arguments = {"x": np.float32([0.5, 3]), "index": [1, 0], "axis": 0, "post_expr": "exp(y)", "same_kernel": False}
    exact = np.exp([3, 0.5]).astype("f4")
    assert [judge("indirect_load", nudged(exact, 0, ulps), **arguments).right for ulps in (-1, 1, 2)] == [1, 1, 0]
    arguments["post_expr"] = "y * 3"
    assert not judge("indirect_load", nudged(np.float32([9, 1.5]), 0), **arguments).right


def test_a_fused_sum_is_right_in_any_order_but_with_every_term():
    x = np.random.default_rng(0).uniform(1, 2, (1, 300)).astype("f4")
    arguments = {"x": x, "index": np.arange(300)[None], "axis": 1, "reduce": "sum", "reduce_axes": [1]}
    verdict = judge("indirect_load", x.sum(1), **arguments, same_kernel=False)
    assert (verdict.right, verdict.method) == (True, "rounding_bound")
    assert not judge("indirect_load", x[:, 1:].sum(1), **arguments, same_kernel=False).right
