import numpy as np
import pytest
import torch

from ascendsim import KernelWarning, Plan, lang
from ascendsim.torch import Route, SimulatorMode

pytestmark = pytest.mark.filterwarnings("error")
X = torch.arange(6.0)


@lang.kernel(compiled=False)
def scale(core, x, y, factor, count):
    for at in range(count):
        y.set_value(at, x.get_value(at) * factor)


def tiling(chip, x, factor):
    if x.ndim != 1:
        raise ValueError("x must be 1-D")
    return Plan(cores_used=1)


def launch(device, plan, x, factor):
    y = device.output("y", x.shape, x.dtype)
    device.launch(scale, 1, device.input("x", x), y, factor, x.size - (factor == 13))
    return device.read(y)


scaling = lang.operator("scaling", reference=lambda x, factor: x * factor, tiling=tiling, launch=launch)


@torch.library.custom_op("routed::scaled", mutates_args=())
def scaled(x: torch.Tensor, factor: float = 2.0) -> torch.Tensor:
    return x * factor


scaled.register_autograd(lambda context, gradient: (scaled(gradient), None))


@torch.library.custom_op("routed::scale_in_place", mutates_args=["x"], device_types="cuda")
def scale_in_place(x: torch.Tensor, factor: float) -> None:
    raise AssertionError("it has no kernel for the CPU")


@pytest.mark.parametrize("key", [scaled, "routed::scaled", torch.ops.routed.scaled, torch.ops.routed.scaled.default])
def test_a_custom_operator_forward_and_backward_with_its_default(key):
    x = X.clone().requires_grad_()
    with SimulatorMode(routes={key: scaling}) as mode:
        (y := scaled(x)).backward(X)
    assert y.tolist() == x.grad.tolist() == (2 * X).tolist()
    assert [(run.function, run.plan.operator, run.routed) for run in mode.runs] == [
        ("routed::scaled", "scaling", True)
    ] * 2
    assert "routed to this operator" in mode.summary()


def test_an_aten_operator_in_all_its_forms():
    x, out = X.clone(), torch.empty(0)
    negation = Route(scaling, arguments=lambda x: {"x": x, "factor": -1})
    with SimulatorMode(routes={torch.ops.aten.neg: negation}) as mode:
        results = [-X, x.neg_(), torch.neg(X, out=out)]
    assert (results[1] is x, results[2] is out, len(mode.runs)) == (True, True, 3)
    assert all(torch.equal(it, -X) for it in results)
    x.resize_(100)


def test_a_route_changes_shapes_and_takes_the_place_of_a_built_in_kernel():
    route = Route(
        scaling,
        arguments=lambda x, index: {"x": x.flatten()[index.flatten()], "factor": 1},
        result=lambda outputs, x, index: outputs[0].view(index.shape),
    )
    with SimulatorMode(routes={"aten::take": route}) as mode:
        result = X.take(torch.tensor([[5], [0]]))
    assert (result.tolist(), [run.plan.operator for run in mode.runs]) == ([[5], [0]], ["scaling"])


def test_an_operator_that_exists_only_on_a_device_writes_its_argument():
    x = X.clone()
    with SimulatorMode(routes={scale_in_place: scaling}):
        assert scale_in_place(x, 3) is None
        assert x.tolist() == [0, 3, 6, 9, 12, 15]
        with pytest.warns(KernelWarning, match="unwritten_output"):
            scale_in_place(x, 13)
        with pytest.raises(NotImplementedError, match="left the call to torch: x must be 1-D"):
            scale_in_place(x[None], 3)
    assert torch.equal(x, 39 * X)


def test_a_finding_gives_torchs_result_and_a_refusal_is_a_fallback():
    with SimulatorMode(routes={scaled: scaling}) as mode:
        with pytest.warns(KernelWarning, match="unwritten_output"):
            wrong = scaled(X, 13)
        refused = scaled(X.view(2, 3))
    assert (wrong.tolist(), refused.tolist()) == ((13 * X).tolist(), (2 * X).view(2, 3).tolist())
    assert (mode.runs[0].discarded, mode.fallbacks[0].reason) == (True, "x must be 1-D")


def test_an_argument_that_the_operator_lacks_is_never_dropped():
    with SimulatorMode(routes={"aten::add": Route(scaling, arguments=lambda x, y: {"x": x, "factor": 2})}) as mode:
        results = [torch.add(X, X).tolist(), torch.add(X, X, alpha=2).tolist()]
    assert results == [(2 * X).tolist(), (3 * X).tolist()]
    assert (len(mode.runs), "alpha" in mode.fallbacks[0].reason) == (1, True)


@pytest.mark.parametrize(
    ("launched", "error"),
    [
        (lambda device, plan, x, factor: int("a bug"), "a bug"),
        (lambda device, plan, x, factor: np.zeros(2, np.float32), r"writes a tensor of torch.float32 \(6,\)"),
        (lambda device, plan, x, factor: (x.copy(), x.copy()), "needs 1 result"),
    ],
)
def test_a_faulty_operator_raises_and_leaves_the_tensor_alone(launched, error):
    x, faulty = X.clone(), lang.operator("faulty", reference=scaling.reference, tiling=tiling, launch=launched)
    with SimulatorMode(routes={scale_in_place: faulty}), pytest.raises(ValueError, match=error):
        scale_in_place(x, 3)
    assert torch.equal(x, X)


def test_the_summary_names_idle_routes_and_custom_operators_without_one():
    with SimulatorMode(routes={scale_in_place: scaling}) as mode:
        scaled(X)
    assert mode.summary().splitlines()[1:] == [
        "Custom operators, whose own indexing the mode cannot see: 1 call of routed::scaled.",
        "Routes that no call took: routed::scale_in_place.",
    ]


@pytest.mark.parametrize(
    ("routes", "error"),
    [
        ({torch.neg: scaling}, "is not an operator of torch's dispatcher"),
        ({"aten::nge": scaling}, "is not an operator"),
        ({torch.ops.aten.rms_norm: scaling}, "runs aten::rms_norm as other calls"),
        ({"aten::softmax": scaling}, "as other calls"),
        ({"aten::neg": scale}, "must be an operator's name or an Operator"),
        ([scaling], "routes must map"),
    ],
)
def test_a_route_that_could_never_run_is_refused_at_once(routes, error):
    with pytest.raises((ValueError, TypeError), match=error):
        SimulatorMode(routes=routes)
