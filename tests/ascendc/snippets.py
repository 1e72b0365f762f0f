"""What the tests' kernels share, and how they mark lines."""

import numpy as np

from ascendsim import lang

PREAMBLE = """\
#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent event>
__aicore__ inline void Order() {
    SetFlag<event>(0);
    WaitFlag<event>(0);
}

template <class T>
__aicore__ inline GlobalTensor<T> Global(__gm__ T* pointer) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(pointer);
    return tensor;
}
"""


def floats(count):
    return np.arange(count, dtype=np.float32)


def out(count, dtype=np.float32):
    return lang.Output(count, dtype)


def mark(location):
    """The comment that ends a line."""
    return location.source.partition("// ")[2]


def only(findings, kind):
    """The one finding of a kind."""
    matching = [it for it in findings if it.kind == kind]
    assert len(matching) == 1, findings
    return matching[0]


def located_notes(run):
    return [it for it in run.notes if it.location]
