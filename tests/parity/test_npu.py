"""The five functions of `npu`, on the stand-in."""

import inspect

import numpy as np
import pytest
import torch
import torch._inductor.config

from ascendsim import judge, npu, reference
from ascendsim.npu.calls import indirect_load
from ascendsim.operators import OPERATORS

VAR, ROWS = np.zeros((3, 2), "f4"), np.arange(8, dtype="f4").reshape(4, 2)


@pytest.mark.parametrize("operator", OPERATORS)
def test_signatures_are_the_simulators(operator):
    def parameters(function):
        return [(it.name, it.kind, it.default) for it in inspect.signature(function).parameters.values()]

    assert parameters(getattr(npu, operator)) == parameters(OPERATORS[operator].bind)


@pytest.mark.parametrize(
    ("operator", "arguments"),
    [
        ("scatter_add_with_sorted", (VAR, ROWS, [0, 0, 2, 2], [3, 1, 0, 2])),
        ("scatter_add_with_sorted", (VAR, ROWS, [0, 0, 2, 2], [3, 3, 3, 0])),
        ("scatter_add_with_sorted", (VAR.astype("i4"), 5, [1, 1])),
        ("scatter_update", (VAR, [2, -1, 0, 3], ROWS)),
        ("scatter_update", (VAR.astype("u8"), [1], 2**40)),
        ("scatter_update", (VAR.astype("float8_e5m2"), [1], 2.0)),
        ("masked_select", (np.float64([0.1, 0.2, 1e300]), np.uint8([[1, 0, 2], [0, 0, 1]]))),
        ("unique", (np.array([[3, 1], [3, 2]], "bfloat16"),)),
        ("unique", (np.zeros(0, "i4"),)),
        ("indirect_load", (ROWS, [[1, 0], [3, 3]], 0)),
    ],
)
def test_a_call_gives_the_references_values_and_keeps_its_inputs(card, operator, arguments):
    before = [np.array(it) for it in arguments]
    result, expected = getattr(npu, operator)(*arguments), getattr(reference, operator)(*arguments)
    assert (result.dtype, result.shape, result.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())
    assert all(map(np.array_equal, arguments, before))
    assert card.launches


def test_tensors_in_give_tensors_out(card):
    values, counts = npu.unique(torch.tensor([2, 1, 2]), return_counts=True)
    assert isinstance(values, torch.Tensor)
    assert (values.tolist(), counts.tolist()) == ([1, 2], [1, 2])


@pytest.mark.parametrize("width", [1, 5])
def test_the_index_has_the_strides_that_cann_looks_for(card, width):
    var, updates = np.zeros((2, width), "f4"), np.ones((40, width), "f4")
    npu.scatter_add_with_sorted(var, updates, np.repeat([0, 1], 20), deterministic=True)
    assert [launch[1] for launch in card.launches] == ["ScatterAddWithSorted"]


FLOAT_EXPRESSIONS = """
    -y abs(y) relu(y) exp(y) exp2(y) log2(abs(y)) y+y y-1 y*3 y/7 maximum(y,1) minimum(y,1) copysign(2,y) int16(y)
    floor_to_int(y) where(y<0,y,1) where(y<=0,y,1) where(y>0,y,1) where(y>=0,y,1) int32(y==0) float16(y!=0)
""".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        *(("float32", {"post_expr": it}) for it in FLOAT_EXPRESSIONS),
        *((dtype, {"post_expr": it}) for dtype in ("int16", "uint16", "uint32") for it in ("-y", "relu(y)", "y*9999")),
        *(
            (dtype, {"reduce": it, "reduce_axes": [1]})
            for dtype in ("bfloat16", "int32")
            for it in ("sum", "max", "min")
        ),
    ],
)
def test_each_fused_operation_has_a_kernel_and_the_right_values(card, dtype, options):
    x, index = np.array([[-7.5, 0, 3.25], [9, -1, 2]]).astype("i4" if "int" in dtype else "f4"), [[2, 0, 1], [1, 1, 0]]
    result = npu.indirect_load(x.astype(dtype), index, 1, **options)
    assert judge("indirect_load", result, x.astype(dtype), index, 1, **options, same_kernel=False).right


def test_an_operator_that_would_run_on_the_cpu_is_refused(card, monkeypatch):
    with pytest.raises(ValueError, match="no bessel_k0"):
        npu.indirect_load(ROWS, [[0]], 0, post_expr="bessel_k0(y)")
    monkeypatch.setattr(indirect_load, "_copysign", torch.copysign)
    for _ in range(2):  # torch_npu's own warning comes only once
        with pytest.raises(RuntimeError, match=r"indirect_load failed on the device: .* aten.copysign.* on the CPU"):
            npu.indirect_load(ROWS, [[0]], 0, post_expr="copysign(y, 1)")


def test_inference_mode_changes_nothing(card):
    with torch.inference_mode():
        assert npu.indirect_load(ROWS, [[3]], 0, post_expr="int32(where(y > 0, y, 1))").tolist() == [[6]]


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        ("scatter_add_with_sorted", (VAR, ROWS, [0, 1, 2, 3]), r"sorted_index\[3\] is 3"),
        ("scatter_add_with_sorted", (VAR, ROWS, [0, 1, 2, 2], [0, 1, 2, 4]), r"pos\[3\] is 4"),
        ("scatter_add_with_sorted", (VAR.astype("f8"), 1.0, [0]), "var has dtype float64"),
        ("unique", (np.float64([1]),), "x has dtype float64"),
        ("indirect_load", (ROWS, [[4]], 0), "is 4, outside"),
    ],
)
def test_what_would_fault_or_lose_precision_is_never_sent(card, operator, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(npu, operator)(*arguments)
    assert not card.launches


def test_a_late_error_names_its_own_operator(card):
    card.fault = "error code is 507035"
    with pytest.raises(RuntimeError, match="scatter_update failed on the device: error code is 507035"):
        npu.scatter_update(VAR, [0], 1.0)
    card.pending = "earlier work failed"
    with pytest.raises(RuntimeError, match=r"^earlier work failed"):
        npu.scatter_update(VAR, [0], 1.0)


@pytest.mark.parametrize("fault", [None, "a fault"])
@pytest.mark.parametrize("wanted", [False, True])
@pytest.mark.parametrize(("enabled", "warn_only"), [(False, False), (False, True), (True, False), (True, True)])
def test_settings_are_restored(card, request, enabled, warn_only, wanted, fault):
    request.addfinalizer(lambda: torch.use_deterministic_algorithms(False))
    torch.use_deterministic_algorithms(enabled, warn_only=warn_only)
    torch._inductor.config.deterministic, card.fault = not enabled, fault
    try:
        npu.scatter_update(VAR, [0], 1.0, deterministic=wanted)
    except RuntimeError:
        assert fault
    assert card.flags == [wanted]
    assert torch.are_deterministic_algorithms_enabled() == enabled != torch._inductor.config.deterministic
    assert torch.is_deterministic_algorithms_warn_only_enabled() == warn_only


def test_flaggems_is_on_only_during_the_call(card_with_flaggems):
    values, counts = npu.unique([2, 1, 2], return_counts=True)
    assert (values.tolist(), counts.tolist()) == ([1, 2], [1, 2])
    assert [launch[1] for launch in card_with_flaggems.launches] == ["simple_unique_flat_kernel"]
    assert not card_with_flaggems.under_gems


@pytest.mark.parametrize(
    ("name", "cores", "expected"),
    [
        ("Ascend910B3", 40, (40, 196352, 2201)),
        ("Ascend910B3", 10, (10, 196352, 2201)),
        ("Ascend950XY_0000", 24, (24, 253952, 3510)),
        ("Ascend310P3", 7, (7, 196352, None)),
    ],
)
def test_the_chip_is_read_from_the_device(card, name, cores, expected):
    card.name, card.cores = name, cores
    chip = npu.chip()
    assert (chip.name, chip.cores, chip.ub_bytes, chip.architecture) == (name, *expected)
