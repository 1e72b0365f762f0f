"""A conditional between a half and a built-in number, which the vendor's compiler takes."""

import numpy as np
import pytest

from ascendsim import ascendc, lang

from .snippets import mark, only, out

pytestmark = pytest.mark.usefixtures("compiler")


def test_it_builds_and_reads_only_the_chosen_branch(cpp):
    kernel = cpp(
        "__gm__ half* x, __gm__ float* y, int32_t at",
        """
        y[0] = at < 2 ? x[at] : 0;
        y[1] = at == ':' ? 0.25f : at > 0 ?
            AscendC::IsSameType<half, half>::value * x[1] : bfloat16_t(8);
        y[2] = at == 2 ? x[at] : 0.1f;  // here
        """,
    )
    x = np.array([1.5, 3], np.float16)
    for at, expected in ((0, [1.5, 8, 0.1]), (9, [0, 3, 0.1])):
        run = lang.launch(kernel, 1, x, out(3, np.float32), at)
        assert not run.findings and run.outputs[0].tolist() == np.float32(expected).tolist()
    finding = only(lang.launch(kernel, 1, x, out(3, np.float32), 2).findings, "out_of_bounds_read")
    assert mark(finding.location) == "here"


def test_another_error_on_its_line_is_still_reported(cpp):
    kernel = cpp("__gm__ half* x", "\nfloat value = x ? x[0] : 0; int* wrong = value;\n")
    with pytest.raises(ascendc.BuildError, match=r"int ?\*"):
        lang.launch(kernel, 1, np.ones(1, np.float16))
