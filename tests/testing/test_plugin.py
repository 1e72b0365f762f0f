import subprocess
import sys

import numpy as np
import pytest

from ascendsim import npu
from ascendsim.testing import assert_right

MARKED = """
import pytest

@pytest.mark.npu
def test_on_the_device():
    pass

def test_anywhere():
    pass
"""


def test_the_marker_skips_with_the_reason_where_there_is_no_device(pytester):
    pytester.makepyfile(MARKED)
    result = pytester.runpytest("-p", "ascendsim.testing.plugin", "--strict-markers", "-rs")
    if npu.available():
        result.assert_outcomes(passed=2)
    else:
        result.assert_outcomes(passed=1, skipped=1)
        result.stdout.re_match_lines([r"SKIPPED.*(torch_npu|CANN|card)"])


def test_loading_the_plugin_imports_nothing_heavy():
    code = "import sys, ascendsim.testing.plugin; print(*{'hypothesis', 'numba', 'torch', 'loky'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_assert_right_takes_only_a_right_output():
    x, mask = np.arange(4, dtype=np.float32), np.array([True, False, True, True])
    assert assert_right("masked_select", x[mask], x, mask).kind == "identical"
    assert assert_right("masked_select", x[mask], x=x, mask=mask, same_kernel=False).kind == "reordered"
    with pytest.raises(AssertionError, match=r"(?s)unexplained.*element 1: 1.0, expected 2.0"):
        assert_right("masked_select", x[[0, 1, 3]], x, mask)
    with pytest.raises(AssertionError, match="undefined"):
        assert_right("masked_select", x[mask], x, mask, double_buffer=True)
