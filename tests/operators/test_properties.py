"""Over shapes, dtypes and chips: the reference against torch, and the kernels against the reference."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import Kind, reference
from ascendsim.arrays import as_array, as_bits, to_torch
from ascendsim.operators import OPERATORS
from ascendsim.testing import Case, assert_right
from ascendsim.testing.strategies import cases

SCHEDULES = st.none() | st.integers(0, 100)
SIZE = {"max_bytes": 2**19}


def tensor(array):
    return to_torch(np.array(array, order="C"))


def words(array):
    """The bits as signed integers, which every operator of torch's takes."""
    return tensor(as_bits(array).view(f"i{array.itemsize}"))


def faults(case, run):
    """The findings, less the race among equal indices that scatter_update allows."""
    index = case.arguments.get("indices", np.arange(0))
    may_race = np.unique(index).size < index.size and not case.arguments["deterministic"]
    return [finding for finding in run.findings if not (may_race and finding.kind == Kind.RACE)]


@given(cases("masked_select", **SIZE))
def test_masked_select_is_torchs(case):
    x, mask = case.arguments["x"], case.arguments["mask"]
    (ours,) = case.reference()
    assert ours.dtype == x.dtype
    assert torch.equal(words(ours), torch.masked_select(words(x), tensor(mask).bool()))


@given(
    cases(
        "unique",
        refused=True,
        dtypes=["float32", "float64", "float16", "bfloat16", "bool", "uint8", "int16", "int64"],
        **SIZE,
    )
)
def test_unique_is_torchs(case):
    x, options = case.arguments["x"], {"return_inverse": True, "return_counts": True}
    numbers = x[x == x]
    values, inverse, counts = Case("unique", {"x": x, **options}, case.chip).reference()
    # torch does not sort NaNs in a fixed place, so they are checked by the contract: last, and each alone.
    theirs = [as_array("output", it) for it in torch.unique(tensor(numbers), **options)]
    distinct = len(theirs[0])
    assert np.array_equal(values[:distinct], theirs[0])
    assert np.array_equal(inverse[x == x], theirs[1])
    assert np.array_equal(counts, [*theirs[2], *[1] * (x.size - numbers.size)])
    assert (values[distinct:] != values[distinct:]).all()
    assert sorted(inverse[x != x]) == list(range(distinct, len(values)))


@given(cases("scatter_add_with_sorted", **SIZE))
def test_scatter_add_is_torchs(case):
    var, updates, index, pos = (case.arguments[name] for name in ("var", "updates", "sorted_index", "pos"))
    shape = (index.size, *var.shape[1:])
    if updates.shape in ((), (1,)):
        rows = np.broadcast_to(updates.reshape(()), shape)
    else:
        rows = updates.reshape(shape)[slice(None) if pos is None else pos]
    theirs = torch.index_add(tensor(var), 0, tensor(index.reshape(-1)), tensor(rows))
    assert_right(case.operator, theirs, **case.arguments, same_kernel=False)
    if var.itemsize == 4:  # where torch too adds in order, in the dtype itself
        assert np.array_equal(case.reference()[0], theirs.numpy(), equal_nan=True)


@given(cases("scatter_update", refused=True, **SIZE) | cases("scatter_update", valid=False, **SIZE))
def test_scatter_update_is_torchs(case):
    var, index, updates = (case.arguments[name] for name in ("var", "indices", "updates"))
    shape = (index.size, *var.shape[1:])
    rows = words(updates).reshape(()).expand(shape) if updates.shape in ((), (1,)) else words(updates).reshape(shape)
    # torch refuses an index out of range and leaves duplicates to chance, so it gets the last of each in range.
    last = list({row: at for at, row in enumerate(index.reshape(-1).tolist()) if 0 <= row < len(var)}.values())
    (ours,) = case.reference()
    assert ours.dtype == var.dtype
    assert torch.equal(words(ours), torch.index_copy(words(var), 0, tensor(index).reshape(-1)[last].long(), rows[last]))


@given(cases("indirect_load", **SIZE))
def test_indirect_load_is_torchs(case):
    """The gather itself. test_indirect_load_expressions.py holds what is fused with it to torch."""
    x, axis = case.arguments["x"], case.arguments["axis"]
    index = case.arguments["index"] % x.shape[axis]
    ours = reference.indirect_load(x, index, axis)
    assert ours.dtype == x.dtype
    assert torch.equal(words(ours), torch.gather(words(x), axis, tensor(index).long()))


@pytest.mark.parametrize("operator", OPERATORS)
@given(data=st.data(), schedule=SCHEDULES)
def test_repaired_kernels_are_right_and_have_no_finding(operator, data, schedule):
    case = data.draw(cases(operator, refused=True, **SIZE))
    run = case.simulate(repaired=True, schedule=schedule)
    assert faults(case, run) == []
    assert_right(operator, run.outputs, **case.arguments, same_kernel=False)


@pytest.mark.parametrize("operator", OPERATORS)
@given(data=st.data(), schedule=SCHEDULES)
def test_shipped_kernels_are_right_unless_the_run_names_a_defect(operator, data, schedule):
    case = data.draw(cases(operator, **SIZE))
    run = case.simulate(schedule=schedule)
    assert [finding for finding in faults(case, run) if not finding.defect] == []
    if not any(finding.defect for finding in run.findings):
        assert_right(operator, run.outputs, **case.arguments, same_kernel=False)
