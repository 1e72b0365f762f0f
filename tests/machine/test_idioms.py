"""Habits that kernel authors bring from Ascend C and from Python."""

import numpy as np

from ascendsim.lang import ALL, CopyParams, Output, float32, kernel, launch

X = np.arange(64, dtype=np.float32)


def test_copy_params_have_their_defaults_when_compiled():
    @kernel(compiled=True)
    def copy(core, x, y):
        tile = core.buffer(64, float32)
        core.data_copy(tile, x, CopyParams(2, 1, src_stride=1))
        core.pipe_barrier(ALL)
        core.data_copy_pad(y, tile, CopyParams(1, 64))

    run = launch(copy, 1, X, Output(16, float32))
    assert run.findings == ()
    assert run.outputs[0].tolist() == [*range(8), *range(16, 24)]


def test_a_kernel_that_trips_an_assertion_in_numba_runs_as_python():
    @kernel
    def store(core, y):
        def total(*terms, **more):
            return sum(terms) + sum(more.values())

        y.set_value(0, total(1, last=2))

    assert launch(store, 1, Output(1, np.int32)).outputs[0].tolist() == [3]
    assert store.why_not_compiled


def test_a_bare_print_shows_a_tensor(capsys):
    @kernel
    def show(core, x):
        print(core.id, x[62:])

    launch(show, 1, X)
    assert capsys.readouterr().out == "0 x[62:] (float32 in global memory): [62.0 63.0]\n"
