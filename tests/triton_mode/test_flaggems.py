"""FlagGems as it is installed, with no part of it faked."""

import numpy as np
import pytest

from ascendsim.arrays import as_array, to_torch
from ascendsim.npu.versions import installed
from ascendsim.triton import TritonMode

from ..cases import CASES, arguments, summary
from .standins import torch

pytestmark = [
    pytest.mark.skipif(len(installed("flag-gems", "sqlalchemy")) < 2, reason="flag_gems is not installed"),
    pytest.mark.filterwarnings("ignore:.device_info"),
]
UNIQUE = [it for it in CASES if it["op"] == "unique" and "outputs" in it["expect"]]


@pytest.fixture(scope="module")
def flag_gems(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLAGGEMS_CACHE_DIR", str(tmp_path_factory.mktemp("flaggems")))
        with TritonMode():
            import flag_gems
        yield flag_gems


@pytest.mark.parametrize("case", UNIQUE, ids=lambda case: case["id"])
def test_its_ascend_unique_gives_the_conformance_bits(flag_gems, mode, case):
    given = arguments(case)
    assert "_ascend" in flag_gems._unique2.__code__.co_filename
    outputs = flag_gems._unique2(to_torch(np.array(given.pop("x"))).npu(), **given)
    assert [summary(as_array("output", it)) for it in outputs if it is not None] == case["expect"]["outputs"]
    assert mode.runs
    assert {it.kind for it in mode.findings} <= set(case["expect"].get("findings", ()))


def test_use_gems_routes_calls_until_it_ends(flag_gems, clean):
    x = torch.randn(7, 33, device="npu")
    with flag_gems.use_gems():
        results = [torch.softmax(x.T + 1, 0), torch.isclose(x, x)]
        routed = len(clean.runs)
        x.cpu() + 1
    torch.testing.assert_close(results, [torch.softmax(x.T + 1, 0), torch.isclose(x, x)])
    names = " ".join(run.plan.operator for run in clean.runs)
    assert all(it in names for it in ("add_func", "softmax_kernel", "isclose_func"))
    assert len(clean.runs) == routed


def test_enable_routes_plain_tensors_and_their_gradients(flag_gems, clean):
    x, library = torch.randn(9, requires_grad=True), torch.library.Library("aten", "IMPL")
    flag_gems.enable(library)
    torch.sigmoid(x).backward(torch.ones(9))
    library._destroy()
    torch.testing.assert_close(x.grad, x.sigmoid() * (1 - x.sigmoid()))
    assert any("sigmoid_backward" in run.plan.operator for run in clean.runs)
