"""The summary never reads as an all-clear for a call that races, or for one that was not simulated."""

import pytest
import torch
import torch.nn.functional as F

from ascendsim import KernelWarning
from ascendsim.simulator.execution import watching
from ascendsim.torch import SimulatorMode

X, ROWS = torch.arange(12.0).view(4, 3), torch.tensor([3, 0, 3, 1])
STORES = {
    "assignment": lambda cache, slots, k: cache.__setitem__(slots, k),
    "index_copy_": lambda cache, slots, k: cache.index_copy_(0, slots, k),
    "scatter_": lambda cache, slots, k: cache.scatter_(0, slots[:, None].expand_as(k), k),
    "scatter_ of elements": lambda cache, slots, k: cache.scatter_(0, slots[:, None].repeat(1, k.shape[1]), k),
}
SUMS = {
    "index_put_": lambda cache, slots, k: cache.index_put_((slots,), k, accumulate=True),
    "scatter_reduce": lambda cache, slots, k: cache.scatter_reduce(0, slots[:, None].expand_as(k), k, "sum"),
    "backward of x[index]": lambda cache, slots, k: cache.requires_grad_()[slots].backward(k),
    "backward of take": lambda cache, slots, k: cache.requires_grad_().take(slots).backward(k[:, 0]),
}
# Slots, tokens and width: each takes another path, and on the last the colliding updates share a core.
SHAPES = [(16, 4, 8), (1000, 64, 128), (1000, 600, 1)]


def update(call, shape, *, duplicate, **settings):
    rows, tokens, width = shape
    slots, k = torch.arange(tokens), torch.randn(tokens, width, generator=torch.Generator().manual_seed(0))
    slots[1] = 0 if duplicate else 1
    with SimulatorMode(**settings) as mode:
        call(torch.ones(rows, width), slots, k)
    return mode


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", STORES)
def test_duplicate_slots_are_order_dependent(name, shape):
    with pytest.warns(KernelWarning):
        mode = update(STORES[name], shape, duplicate=True)
    assert mode.summary().startswith("1 call simulated: 1 order-dependent")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", SUMS)
@pytest.mark.filterwarnings("error")
def test_sums_into_one_slot_are_order_dependent(name, shape):
    assert update(SUMS[name], shape, duplicate=True).runs[-1].order_dependent


@pytest.mark.parametrize("name", [*STORES, *SUMS])
@pytest.mark.filterwarnings("error")
def test_distinct_slots_are_not(name):
    mode = update((STORES | SUMS)[name], SHAPES[0], duplicate=False)
    assert mode.runs
    assert not any(run.order_dependent for run in mode.runs)


@pytest.mark.parametrize("call", [STORES["assignment"], SUMS["index_put_"]])
def test_nor_are_duplicates_under_deterministic_algorithms(deterministic, call):
    (run,) = update(call, SHAPES[0], duplicate=True, repaired=True).runs
    assert not run.order_dependent


def test_a_watcher_hears_the_collision_once_at_the_callers_line():
    heard = []
    with watching(lambda run: heard.append((run, run.writers([0])))), pytest.warns(KernelWarning):
        update(STORES["assignment"], SHAPES[1], duplicate=True, repaired=True)
    ((run, writers),) = heard
    assert run.findings[0].message.startswith("updates 0 and 1 store different values in one place")
    assert "cache.__setitem__(slots, k)" in run.findings[0].location.source
    assert writers.shape == (1, 2)


def test_a_fallback_still_names_the_collision():
    summary = update(STORES["assignment"], SHAPES[0], duplicate=True, chip="Ascend910B2").summary()
    assert "1 fallback. Not simulated, and so not checked: 1 call of index_put_." in summary
    assert "updates 0 and 1 store different values" in summary


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("context", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize(
    ("call", "function"),
    [
        (lambda: X.scatter_reduce(0, ROWS[:, None], X, "amax"), "scatter_reduce"),
        (lambda: X.scatter(0, ROWS[:, None], 2.0, reduce="multiply"), "scatter"),
        (lambda: X.index_reduce(0, ROWS, X, "prod"), "index_reduce"),
        (lambda: F.embedding_bag(ROWS[None], X), "_embedding_bag_forward_only"),
        (lambda: F.max_unpool1d(X[None, 0, None], ROWS[None, None, 1:], 2), "max_unpool2d"),
        (lambda: ROWS.bincount(), "bincount"),
        (lambda: ROWS.unique_consecutive(), "unique_consecutive"),
        (lambda: X[ROWS.byte()], "index"),
        (lambda: ROWS[ROWS], "index"),
    ],
)
def test_every_indexing_call_left_to_torch_is_counted(call, function, context):
    with context(), SimulatorMode() as mode:
        result = call()
    assert torch.equal(result, call())
    assert f"not checked: 1 call of {function}." in mode.summary().splitlines()[0]


def test_inference_mode_hides_no_call_inside_another():
    with torch.inference_mode(), SimulatorMode() as mode:
        result = X.repeat_interleave(ROWS, dim=0) @ F.layer_norm(X, (3,)).T
    assert [run.function for run in mode.runs] == ["index_select"]
    assert torch.equal(result, X.repeat_interleave(ROWS, dim=0) @ F.layer_norm(X, (3,)).T)


def test_calls_that_take_no_index_from_the_user_are_not_counted():
    x = X.clone().requires_grad_()
    with SimulatorMode() as mode:
        F.cross_entropy(F.max_pool2d(x[None], 1)[0, 1:], ROWS[1:] % 3).backward()
    assert mode.summary() == "0 calls simulated: 0 order-dependent, 0 with a known defect. 0 fallbacks."
