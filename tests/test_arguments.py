"""What the public calls take, refuse and return."""

import pickle
import subprocess
import sys
import warnings

import ml_dtypes
import numpy as np
import pytest
import torch

from ascendsim import Chip, KernelError, KernelWarning, placeholder, plan, reference, simulate, simulator
from ascendsim.simulator.runtime.global_memory import PHYSICAL_BYTES

X = np.arange(12, dtype=np.float32).reshape(3, 4)
MASK = X % 3 == 0
INDEX = np.array([0, 0, 2])
CALLS = {
    "scatter_add_with_sorted": lambda data, index: (data, data, index),
    "scatter_update": lambda data, index: (data, index[1:], data[1:]),
    "masked_select": lambda data, index: (data, data > 4),
    "unique": lambda data, index: (data,),
    "indirect_load": lambda data, index: (data, index[:, None], 0),
}


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    copy = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


FORMS = {
    "read-only": read_only,
    "strided": lambda array: array.repeat(2, axis=-1)[..., ::2],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "torch": torch.tensor,
    "torch strided": lambda array: torch.tensor(array.repeat(2, axis=-1))[..., ::2],
    "requires grad": lambda array: torch.tensor(array, requires_grad=array.dtype.kind == "f"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", CALLS)
def test_every_form_of_array_gives_the_same_result(name, form):
    expected = getattr(reference, name)(*CALLS[name](X, INDEX))
    data, index = FORMS[form](X), FORMS[form](INDEX)
    for package in (reference, simulator):
        result = getattr(package, name)(*CALLS[name](data, index))
        assert isinstance(result, torch.Tensor) == isinstance(data, torch.Tensor)
        assert result.tolist() == expected.tolist()
    assert (data.tolist(), index.tolist()) == (X.tolist(), INDEX.tolist())


@pytest.mark.parametrize("form", [lambda array: pickle.loads(pickle.dumps(array)), FORMS["big-endian"]])
def test_a_dtype_that_numpy_has_copied_is_not_taken_for_bfloat16(form):
    x = np.array([2**40, 2**40 + 1])
    assert reference.unique(form(x)).tolist() == simulator.unique(form(x)).tolist() == x.tolist()


def test_nested_lists():
    assert simulator.scatter_add_with_sorted([[1.0], [2.0]], [[3], [4]], [1, 1], [1, 1]).tolist() == [[1], [10]]
    assert simulator.scatter_add_with_sorted([1, 2], 5, [0]).tolist() == [6, 2]
    assert simulator.masked_select([[1, 2], [3, 4]], [True, False]).tolist() == [1, 3]
    assert simulator.unique([0.1, 0.3, 0.1]).tolist() == [0.1, 0.3]


def test_zero_size_and_zero_dimensions():
    assert simulator.scatter_add_with_sorted(X, np.empty((0, 4), np.float32), []).tolist() == X.tolist()
    assert simulator.scatter_add_with_sorted(X, X[0], np.int64(1)).tolist() == (X + [[0], [1], [0]] * X[0]).tolist()
    assert simulator.masked_select(X[:0], MASK[:0]).shape == (0,)
    assert simulator.masked_select(np.float32(3), True).tolist() == [3]
    values, inverse = simulator.unique(torch.tensor(7), return_inverse=True)
    assert (values.tolist(), inverse.shape) == ([7], ())


def test_bfloat16_crosses_between_torch_and_numpy():
    tensor = torch.tensor([3.0, 1.5, 3.0], dtype=torch.bfloat16)
    assert torch.equal(simulator.unique(tensor), tensor[[1, 0]])
    assert simulator.unique(np.array([3, 1.5], ml_dtypes.bfloat16)).dtype == ml_dtypes.bfloat16


def test_a_placeholder_is_planned_as_a_dense_array():
    index = np.zeros((8, 32), np.int32)
    hollow, real = (plan("indirect_load", make((8, 2**17), np.float32), index, 1) for make in (placeholder, np.zeros))
    assert (hollow.path, hollow.tiling) == (real.path, real.tiling)


def test_plan_needs_no_memory():
    huge = placeholder((2**20, 2**15), np.float32)
    assert plan("scatter_add_with_sorted", huge, huge, placeholder(2**20, np.int64)).cores_used == 64
    assert plan("unique", torch.empty(2**36, device="meta")).path == "quick"
    with pytest.raises(MemoryError, match=r"needs 128\.0 GiB"):
        simulate("scatter_add_with_sorted", huge, huge, placeholder(2**20, np.int64))
    with pytest.raises(ValueError, match="meta device"):
        simulate("unique", torch.empty(4, device="meta"))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: simulate("maskedselect", X, MASK), ValueError, "did you mean masked_select"),
        (lambda: simulate("masked_select", X), TypeError, r"masked_select\(\) missing .* 'mask'"),
        (lambda: simulate("masked_select", X, MASK, doublebuffer=True), TypeError, "'doublebuffer'"),
        (lambda: simulator.masked_select(X, MASK, chips="x"), TypeError, "'chips'"),
        (lambda: simulate("masked_select", X, X), TypeError, "mask has dtype float32"),
        (lambda: simulate("masked_select", X, MASK.T), ValueError, "do not broadcast"),
        (lambda: simulate("masked_select", X, MASK, chip="Ascend910"), ValueError, "did you mean Ascend910B"),
        (lambda: simulate("masked_select", X, MASK, chip="Ascend950PR_9589"), ValueError, "runs on .*Ascend910B2"),
        (lambda: simulate("masked_select", X, MASK, schedule="1"), TypeError, "schedule must be"),
        (lambda: simulate("masked_select", X, MASK, check="no"), TypeError, "check must be True or False"),
        (lambda: simulate("unique", [[1], [2, 3]]), ValueError, "x is not a rectangular array"),
        (lambda: simulate("unique", None), TypeError, "x must be an array"),
        (lambda: simulate("unique", torch.eye(2).to_sparse()), TypeError, "x must be a dense tensor"),
        (lambda: simulate("scatter_add_with_sorted", X, X, [0, 1, 1.5]), TypeError, "sorted_index .* holds 1.5"),
        (lambda: simulate("scatter_add_with_sorted", X, X[:2], INDEX), ValueError, r"updates has shape \(2, 4\)"),
        (lambda: Chip(0, 1024), ValueError, "cores must be from 1"),
        (lambda: Chip(8, 2**40), ValueError, "ub_bytes must be from 1"),
        (lambda: Chip(8.0, 1024), TypeError, "cores must be an integer"),
    ],
)
def test_errors_name_the_argument_and_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(
    ("index", "pos", "tensor", "offset"),
    [([0, 2, 1], None, "sorted_index", 2), ([0, 3, 4], None, "sorted_index", 1), ([0, 1, 2], [0, 1, -1], "pos", 2)],
)
def test_a_broken_contract_runs_and_names_its_first_position(index, pos, tensor, offset):
    findings = simulate("scatter_add_with_sorted", X, X, index, pos).findings
    assert [(it.tensor, it.offset) for it in findings if it.kind == "invalid_input"] == [(tensor, offset)]


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_descent_is_named_wherever_it_lies_in_a_cores_share(dtype, deterministic):
    var, options = np.zeros((8000, 1), np.float32), {"deterministic": deterministic, "chip": Chip(3, 196608)}
    share = plan("scatter_add_with_sorted", var, var, np.arange(8000, dtype=dtype), **options).tiling[
        "norm_block_indices"
    ]
    for position in (1, share - 1, share, share + 1, 7999):
        index = np.arange(8000, dtype=dtype)
        index[[position - 1, position]] = position, position - 1
        first = simulate("scatter_add_with_sorted", var, var, index, **options).findings[0]
        assert (first.kind, first.offset) == ("invalid_input", position)


def test_operator_functions_raise_on_memory_errors_and_warn_on_the_rest():
    with pytest.raises(KernelError, match="single_tile_overlap") as raised:
        simulator.masked_select(X.astype(np.int64), MASK, double_buffer=True)
    assert "out_of_bounds_read" in {finding.kind for finding in raised.value.findings}
    with pytest.warns(KernelWarning, match="less than the index before it") as warned:
        simulator.scatter_add_with_sorted(X, X, [2, 1, 1])
    assert warned[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        simulator.unique([1, 2, 3])
    assert simulate("unique", [1, 2, 3]).notes


def test_loads_add_up_to_the_counts():
    run = simulate("masked_select", np.ones(100_000, np.float32), True)
    assert len(run.loads) == run.plan.cores_used
    assert sum(load.instructions for load in run.loads) == sum(run.counts.values())
    assert sum(load.bytes_written for load in run.loads) == 2 * 400_000  # to the workspace, and then to the output


def test_import_and_plan_load_neither_torch_nor_numba():
    script = "import sys, ascendsim; ascendsim.plan('unique', [1]); assert not {'torch', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("operator", ["scatter_update", "masked_select", "unique"])
def test_arrays_that_fit_alone_but_not_together_are_refused(operator):
    x = placeholder(PHYSICAL_BYTES // 7, np.float32)
    others = {"scatter_update": ([0], [1]), "masked_select": (placeholder(x.size, bool),), "unique": ()}
    with pytest.raises(MemoryError, match=r"brings the run to \d+\.\d GiB"):
        simulate(operator, x, *others[operator])
