import gc
import warnings
import weakref

import pytest
import torch
import torch.nn.functional as F

import ascendsim
from ascendsim import KernelWarning
from ascendsim.torch import SimulatorMode

pytestmark = pytest.mark.filterwarnings("error")
X = torch.arange(12.0).view(4, 3)
ROWS = torch.tensor([3, 0, 3, 1])
NOISE = torch.randn(400, 32, generator=torch.Generator().manual_seed(0))


def long_sum(**settings):
    with SimulatorMode(**settings) as mode:
        total = torch.zeros(1, 32).index_add(0, torch.zeros(400, dtype=torch.int64), NOISE)
    return total, mode


def test_the_bits_are_the_kernels_and_atomics_are_order_dependent():
    (first, mode), (second, _) = long_sum(schedule=1), long_sum(schedule=2)
    kernels = ascendsim.simulator.scatter_add_with_sorted(torch.zeros(1, 32), NOISE, [0] * 400, schedule=1)
    assert torch.equal(first, kernels)
    assert not torch.equal(first, second)
    assert mode.runs[0].order_dependent
    assert mode.summary().startswith("1 call simulated: 1 order-dependent, 0 with a known defect. 0 fallbacks.")


def test_deterministic_algorithms_pick_the_ordered_path(deterministic):
    (first, mode), (second, _) = long_sum(schedule=1), long_sum(schedule=2)
    assert torch.equal(first, second)
    assert (mode.runs[0].plan.path, mode.runs[0].order_dependent) == ("simd_deterministic", False)


def wide_sum():
    return torch.zeros(4, 12000).index_add_(0, torch.zeros(8, dtype=torch.int64), torch.ones(8, 12000))


def test_a_defect_warns_at_the_callers_line_and_gives_torchs_result(deterministic):
    with pytest.warns(KernelWarning, match="merge_repeats_columns") as caught, SimulatorMode() as mode:
        result = wide_sum()
    (run,) = mode.runs
    assert torch.equal(result, wide_sum())
    assert (run.defects, run.discarded) == (("merge_repeats_columns",), True)
    assert (caught[0].filename, caught[0].lineno) == run.caller
    assert "index_add_" in run.caller.source
    assert "vendor defect: merge_repeats_columns" in mode.summary()


def test_repaired_mends_it(deterministic):
    with SimulatorMode(repaired=True) as mode:
        result = wide_sum()
    assert torch.equal(result, wide_sum())
    assert (mode.runs[0].findings, mode.runs[0].discarded) == ((), False)


def test_duplicates_in_index_copy_warn_and_keep_the_kernels_winner():
    with pytest.warns(KernelWarning, match="depends on the order"), SimulatorMode() as mode:
        result = torch.zeros(4).index_copy(0, ROWS, torch.tensor([1.0, 2, 3, 4]))
    assert result.tolist() in ([2, 4, 0, 1], [2, 4, 0, 3])
    assert (mode.runs[0].order_dependent, mode.runs[0].discarded) == (True, False)


def test_a_warning_made_an_error_leaves_the_tensor_alone():
    x = torch.zeros(4)
    with warnings.catch_warnings(action="error"), pytest.raises(KernelWarning), SimulatorMode():
        x.index_copy_(0, ROWS, torch.tensor([1.0, 2, 3, 4]))
    assert not x.any()


def scatter_rows(count, view=lambda index: index):
    index = view((torch.arange(count) % 4).view(count, 1).expand(count, 3))
    return X.scatter_add(0, index, torch.ones(count, 3))


@pytest.mark.parametrize(
    ("call", "why_not"),
    [
        (lambda: scatter_rows(33), None),
        (lambda: scatter_rows(32), "over 32 rows"),
        (lambda: scatter_rows(33, torch.Tensor.contiguous), "expanded"),
        (lambda: X.index_add(0, ROWS, X), "another operator"),
        (lambda: X.index_copy(0, ROWS[:2], X[:2]), None),
        (lambda: X.index_copy(1, ROWS[1:2], X[:, :1]), None),
        (lambda: X.masked_select(X > 2), None),
        (lambda: X[:0].masked_select(X[:0] > 2), "empty"),
        (lambda: X[X > 2], "another operator"),
        (lambda: X.unique(), "FlagGems"),
        (lambda: X.gather(0, ROWS[:, None]), "torch.compile"),
    ],
)
def test_whether_torch_npu_would_launch_the_kernel(deterministic, call, why_not):
    with SimulatorMode(repaired=True) as mode:
        call()
    (run,) = mode.runs
    assert run.same_kernel if why_not is None else why_not in run.stand_in


def test_some_calls_reach_the_kernel_only_with_the_deterministic_flag():
    with SimulatorMode() as mode:
        scatter_rows(33)
        X.index_copy(1, ROWS[1:2], X[:, :1])
    assert ["deterministic" in run.stand_in for run in mode.runs] == [True, True]


@pytest.mark.parametrize(
    ("chip", "call", "reason"),
    [
        ("Ascend910B2", lambda: X.index_add(0, ROWS, X), "Ascend910B2 cannot run scatter_add_with_sorted"),
        ("Ascend950PR_9589", lambda: X[X > 2], "cannot run masked_select"),
        (None, lambda: X.double().index_add(0, ROWS, X.double()), "float64"),
        (None, lambda: X.unique(dim=0), "no dim"),
        (None, lambda: X[:0].unique(), "empty_input_fails"),
        (None, lambda: X[ROWS > 2, torch.tensor([0, 1])], "mixed"),
        (None, lambda: X.to_sparse().index_select(0, ROWS).to_dense(), "dense"),
        (None, lambda: F.embedding(ROWS, X, sparse=True), "sparse=True"),
    ],
)
def test_a_fallback_runs_in_torch_and_says_why(chip, call, reason):
    with SimulatorMode(chip) as mode:
        result = call()
    assert torch.equal(result, call())
    assert reason in mode.fallbacks[0].reason
    assert (mode.runs, mode.fallbacks[0].caller.file) == ([], __file__)
    assert reason in mode.summary()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.index_add_(0, ROWS + 1, X),
        lambda x: x.index_add_(0, ROWS - 1, X),
        lambda x: x.index_add_(0, ROWS, x),
        lambda x: x[:1].expand(4, 3).index_add_(0, ROWS, X),
    ],
)
def test_what_torch_refuses_is_still_refused(call):
    with pytest.raises((IndexError, RuntimeError)), SimulatorMode() as mode:
        call(X.clone())
    assert mode.runs == mode.fallbacks == []


def test_in_place_and_out_return_their_destination():
    base, out = torch.zeros(4, 6), torch.empty(0)
    view = base[:, ::2]
    with SimulatorMode() as mode:
        assert view.index_add_(0, ROWS, X) is view
        assert torch.index_add(torch.zeros(4, 3), 0, ROWS, X, out=out) is out
    assert (len(mode.runs), base._version) == (2, 1)
    assert torch.equal(base[:, ::2], out)
    assert torch.equal(out, torch.zeros(4, 3).index_add(0, ROWS, X))
    assert not base[:, 1::2].any()


def test_tensors_are_not_kept_alive_and_can_still_be_resized():
    x = X.clone()
    with SimulatorMode() as mode:
        tensors = [x, x[x > 2], x.index_add(0, ROWS, x), x.gather(0, ROWS[:, None]), x.index_copy(0, ROWS[:1], x[:1])]
    storages = [weakref.ref(it.resize_(1000).untyped_storage()) for it in tensors]
    del x, tensors
    gc.collect()
    assert (len(mode.runs), [it() for it in storages]) == (4, [None] * 5)


class Tagged(torch.Tensor):
    pass


def test_inference_mode_subclasses_and_repeats():
    with torch.inference_mode(), SimulatorMode() as mode:
        for _ in range(3):
            result = X.as_subclass(Tagged).take_along_dim(ROWS[:, None], 0)
    assert (type(result), result.tolist()) == (Tagged, X[ROWS].tolist())
    assert "gather, 3 times" in mode.summary()


def test_bad_settings_are_refused_at_once():
    with pytest.raises(ValueError, match="did you mean Ascend910B"):
        SimulatorMode("Ascend910B")
    with pytest.raises(TypeError, match="repaired must be True or False"):
        SimulatorMode(repaired="yes")
