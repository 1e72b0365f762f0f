"""An operator project whose host tiles a Matmul for its kernel."""

from pathlib import Path

import numpy as np

import ascendsim
from ascendsim import ascendc

from .matrices import numbers


def test_a_project_with_cube_cores_is_run_explained_and_judged(any_compiler):
    def reference(a, b):
        return np.maximum(a.astype(np.float64) @ b, 0).astype(np.float32)

    operator = ascendc.operator(Path(__file__).parent / "matmul_relu", reference=reference)
    a, b = numbers((96, 40), np.float16), numbers((40, 32), np.float16)
    run = ascendsim.simulate(operator, a=a, b=b)
    assert not run.findings
    np.testing.assert_allclose(run.outputs[0], reference(a, b), atol=1e-5)
    assert "dot" in str(run.explain(int(run.outputs[0].argmax())))
    assert ascendsim.judge(operator, reference(a, b), a=a, b=b).right
    assert not ascendsim.judge(operator, reference(a, b) * np.float32(1.01), a=a, b=b).right
