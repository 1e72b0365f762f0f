import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from ascendsim.npu.versions import installed

from . import expressions

pytestmark = pytest.mark.skipif(not installed("triton"), reason="the real Triton is not installed")


def test_random_expressions_have_the_interpreters_types_and_bits(clean, tmp_path):
    cases, source, saved = list(expressions.draw_cases(seed=0, count=240)), tmp_path / "drawn.py", tmp_path / "saved"
    expressions.write_kernels(source, cases)
    command = [sys.executable, "-W", "ignore", "-P", expressions.__file__, source, saved]
    subprocess.run(command, env=os.environ | {"TRITON_INTERPRET": "1"}, check=True)
    for case, ours, theirs in zip(cases, expressions.compute(source), pickle.loads(saved.read_bytes()), strict=True):
        for mine, real in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(mine, real, err_msg=str(case))
