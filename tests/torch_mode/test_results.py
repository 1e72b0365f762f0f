"""The mode against plain torch. Values are small integers, so sums are exact in any order."""

import warnings

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import Chip
from ascendsim.torch import SimulatorMode

ADD, COPY, SELECT, LOAD = "scatter_add_with_sorted", "scatter_update", "masked_select", "indirect_load"
ROWS, DISTINCT = torch.tensor([3, 0, 3, 1]), torch.tensor([3, 0, 2, 1])
EACH = torch.arange(4 * 4 * 3).view(4, 4, 3) * 7 % 11 % 4


def assigned(x, where, values):
    x = x.clone()
    x[where] = values
    return x


# x has shape (4, 5, 6). Beside each call are the operators that it needs, forward and then backward.
CALLS = {
    "masked_select": (lambda x: x.masked_select(x[0, 0] > 0), [SELECT, COPY]),
    "mask": (lambda x: x[x > 0], [SELECT, ADD]),
    "mask of rows": (lambda x: x[ROWS > 0], [SELECT, ADD]),
    "mask of inner axes": (lambda x: x.transpose(0, 2)[:, x[:, :, 0].T > 0], [SELECT, ADD]),
    "assignment by mask": (lambda x: assigned(x, x > 0, 7.0), [COPY, COPY]),
    "gather": (lambda x: x.gather(1, EACH), [LOAD, ADD]),
    "gather, transposed": (lambda x: x.transpose(1, 2).gather(-1, EACH.transpose(0, 1)), [LOAD, ADD]),
    "index_select": (lambda x: x.index_select(1, ROWS), [LOAD, ADD]),
    "scatter_add": (lambda x: x.scatter_add(2, EACH, x[:, :4, :3]), [ADD, LOAD]),
    "scatter_add of rows": (lambda x: x.scatter_add(0, ROWS.view(4, 1, 1).expand_as(x), x), [ADD, LOAD]),
    "index_add": (lambda x: x.index_add(-2, ROWS.int(), x[:, :4], alpha=-2), [ADD, LOAD]),
    "index_add_": (lambda x: x.clone().transpose(0, 1).index_add_(1, ROWS, x.transpose(0, 1)), [ADD, LOAD]),
    "index_copy": (lambda x: x.index_copy(2, DISTINCT, x[..., 2:]), [COPY, COPY, LOAD]),
    "embedding": (lambda x: F.embedding(EACH, x.view(4, 30)), [LOAD, ADD]),
    "padding_idx": (lambda x: F.embedding(EACH, x.view(4, 30), padding_idx=-1), [LOAD, ADD]),
    "scale_grad_by_freq": (lambda x: F.embedding(ROWS, x.view(4, 30), scale_grad_by_freq=True), [LOAD, ADD]),
    "integers": (lambda x: x[ROWS], [LOAD, ADD]),
    "a list, from the end": (lambda x: x[:, [-1, 0, -1]], [LOAD, ADD]),
    "neighbouring indices": (lambda x: x[:, ROWS[:, None], ROWS.int()], [LOAD, ADD]),
    "indices apart": (lambda x: x[EACH, :, ROWS[:3]], [LOAD, ADD]),
    "assignment": (lambda x: assigned(x, DISTINCT[:2], x[2:] * 2), [COPY, COPY, LOAD]),
    "assignment of a number": (lambda x: assigned(x, (..., ROWS), 7.0), [COPY, COPY]),
    "index_put_ that adds": (lambda x: x.clone().index_put_((ROWS, ROWS), x[0, 0], accumulate=True), [ADD, LOAD]),
    "take": (lambda x: x.transpose(0, 1).take(EACH * 9 - 12), [LOAD, ADD]),
    "put": (lambda x: x.put(DISTINCT, x[0, 0, :4]), [COPY, COPY, LOAD]),
    "scatter_": (lambda x: x.clone().scatter_(0, DISTINCT.view(4, 1, 1).expand_as(x), x * 2), [COPY, COPY, LOAD]),
    "scatter of a number": (lambda x: x.scatter(1, EACH[:1], 3), [COPY, COPY]),
    "scatter_reduce": (lambda x: x.scatter_reduce(2, EACH, x[:, :4, :3], "sum"), [ADD, LOAD]),
    "without self": (
        lambda x: x.scatter_reduce(1, EACH[:1], x[:1, :4, :3], "sum", include_self=False),
        [ADD, LOAD, COPY],
    ),
}


def whole_numbers(shape, dtype=torch.float32, seed=0):
    return torch.randint(-4, 5, shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


def forward_and_backward(call, dtype):
    x = whole_numbers((4, 5, 6), dtype).requires_grad_()
    y = call(x)
    y.backward(whole_numbers(y.shape, dtype, seed=1))
    return y, x.grad


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", CALLS)
def test_forward_and_backward_give_torchs_values(name, dtype):
    call, operators = CALLS[name]
    with SimulatorMode() as mode:
        simulated = forward_and_backward(call, dtype)
    assert ([run.plan.operator for run in mode.runs], mode.fallbacks) == (operators, [])
    torch.testing.assert_close(simulated, forward_and_backward(call, dtype), rtol=0, atol=0)


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("x", [EACH, torch.tensor(2.5)])
def test_unique(x, inverse, counts):
    with SimulatorMode() as mode:
        simulated = x.unique(return_inverse=inverse, return_counts=counts)
    assert [run.plan.operator for run in mode.runs] == ["unique"]
    torch.testing.assert_close(simulated, x.unique(return_inverse=inverse, return_counts=counts))


def outcome(call, x):
    """The result and what became of x, or torch's refusal."""
    x = x.clone()
    try:
        with warnings.catch_warnings(action="ignore"):
            result = call(x)
    except (RuntimeError, IndexError) as error:
        return type(error), str(error)
    return result.dtype, result.shape, result.tolist(), x.tolist()


@st.composite
def loose_calls(draw):
    """A tensor and a call on it, which is often valid, and otherwise wrong in one or two ways."""

    def mostly(usual, *others):
        return draw(st.sampled_from([usual] * 7 * len(others) + list(others)))

    def nearly(shape):
        shape = tuple(shape)
        return mostly(shape, shape[1:], (*shape, 1), (*shape[:-1], 1), tuple(it + 1 for it in shape))

    shape = draw(st.lists(st.sampled_from([3, 2, 1, 4, 2, 3, 0]), min_size=mostly(1, 0), max_size=3))
    dtype = mostly(torch.float32, torch.int32, torch.float16, torch.int64)
    x = whole_numbers(shape[::-1], dtype).permute(*range(len(shape))[::-1], *()) if shape else whole_numbers((), dtype)
    axis, count = draw(st.integers(0, max(0, len(shape) - 1))), mostly(3, 0, 1)
    dim, size = mostly(axis, axis - len(shape), len(shape)), max(1, *shape[axis : axis + 1], 1)
    sliced = [count if at == axis else extent for at, extent in enumerate(shape)]
    source = whole_numbers(nearly(sliced), mostly(dtype, torch.float64), seed=1)
    shift, index_dtype = mostly(0, -1, 1), mostly(torch.int64, torch.int32, torch.int16)
    vector, each = ((whole_numbers(nearly(it), index_dtype, 2) % size + shift) for it in ([count], sliced))
    distinct = torch.arange(count).to(index_dtype) + shift
    mask = whole_numbers(nearly(shape[axis:]), seed=3) > 0
    where, alpha = (*[slice(None)] * axis, mask), mostly(2, 1, 0.5, 2**40, 1j)
    out_shape, out_dtype = mostly((0,), tuple(shape), (2,)), mostly(dtype, torch.float64)
    integers, apart = (*[slice(None)] * axis, vector), (vector, ..., vector[..., None])
    calls = [
        lambda x: x.index_add_(dim, vector, source, alpha=alpha),
        lambda x: torch.index_add(x, dim, vector, source, out=torch.zeros(out_shape, dtype=out_dtype)),
        lambda x: x.index_copy_(dim, distinct, source),
        lambda x: x.index_fill(dim, vector, alpha),
        lambda x: x.index_select(dim, vector),
        lambda x: x.scatter_add_(dim, each, source),
        lambda x: torch.gather(x, dim, each, out=torch.zeros(out_shape, dtype=out_dtype)),
        lambda x: torch.masked_select(x, mask, out=torch.zeros(out_shape, dtype=out_dtype)),
        lambda x: x.masked_scatter_(mask, source),
        lambda x: x[where],
        lambda x: x[integers],
        lambda x: x[apart],
        lambda x: assigned(x, (*integers[:-1], distinct), source),
        lambda x: x.index_put_((vector,) if axis == 0 else (vector, each), source, accumulate=True),
        lambda x: assigned(x, apart, alpha),
        lambda x: torch.take(x, each, out=torch.zeros(out_shape, dtype=out_dtype)),
        lambda x: x.put_(each, source, accumulate=True),
        lambda x: F.embedding(each, x),
        lambda x: x.scatter_(dim, each, alpha),
        lambda x: x.scatter_(dim, each, alpha, reduce="add"),
        lambda x: x.scatter_(dim, each, torch.ones_like(source)),
        lambda x: x.scatter_reduce_(dim, each, source, "sum", include_self=shift == 1),
        lambda x: assigned(x, where, source[..., :1] if source.ndim else source),
    ]
    return x, draw(st.sampled_from(calls))


@settings(max_examples=2500)
@given(loose_calls())
def test_any_call_gives_torchs_result_or_torchs_error(case):
    x, call = case
    with SimulatorMode(Chip(3, 196608)):
        simulated = outcome(call, x)
    assert simulated == outcome(call, x)
