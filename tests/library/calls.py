"""Runs one library call on arrays that have been copied into the UB."""

import numpy as np

from ascendsim import lang

A2, A5 = "Ascend910B2", "Ascend950PR_9589"


def out(shape, dtype=np.float32):
    return lang.Output(shape, dtype)


def normal(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def launch(body, *operands, chip=A2):
    """`body` takes the core, and a buffer for each operand. Arrays are copied in, and Outputs out."""
    sizes = [int(np.prod(it.shape)) for it in operands]

    @lang.kernel(compiled=False, auto_sync=False)
    def kernel(core, *tensors):
        buffers = [
            core.buffer(size, it.dtype, f"operand{n}") for n, (size, it) in enumerate(zip(sizes, tensors, strict=True))
        ]
        places = list(zip(operands, tensors, buffers, sizes, strict=True))
        for operand, tensor, buffer, size in places:
            if isinstance(operand, np.ndarray):
                core.data_copy_pad(buffer, tensor, size)
        core.pipe_barrier(lang.ALL)
        body(core, *buffers)
        core.pipe_barrier(lang.ALL)
        for operand, tensor, buffer, size in places:
            if isinstance(operand, lang.Output):
                core.data_copy_pad(tensor, buffer, size)

    return lang.launch(kernel, 1, *operands, chip=chip)


def results(body, *operands, chip=A2):
    """Of a run that must be clean."""
    run = launch(body, *operands, chip=chip)
    assert not run.findings, run.findings
    return run.outputs[0] if len(run.outputs) == 1 else run.outputs


def finding(body, *operands, chip=A2):
    """The first, as its kind and its message."""
    first = launch(body, *operands, chip=chip).findings[0]
    return f"{first.kind}: {first.message}"
