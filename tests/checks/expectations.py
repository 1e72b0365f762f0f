"""Running a small kernel with its bug switched on and off, and finding the lines that it marks."""

import inspect

import numpy as np

from ascendsim import lang

SCHEDULES = (None, 1, 2, 3)
X = np.arange(1, 257, dtype=np.float32)


def marked(function, mark):
    """The lines of the function that end in `# <mark>`."""
    lines, first = inspect.getsourcelines(function)
    return {first + at for at, line in enumerate(lines) if line.rstrip().endswith(f"# {mark}")}


def runs(kernel, blocks, *arguments, **settings):
    """The kernel as plain Python under each schedule."""
    for schedule in SCHEDULES:
        yield lang.launch(kernel, blocks, *arguments, schedule=schedule, python_cores=range(blocks), **settings)


def assert_clean(kernel, blocks, *arguments, expected=None, **settings):
    for run in runs(kernel, blocks, *arguments, **settings):
        assert not run.findings, "\n".join(map(str, run.findings))
        if expected is not None:
            np.testing.assert_array_equal(run.outputs[0], expected)


def assert_found(kernel, kind, words, blocks, *arguments, marks_in=None, **settings):
    """Some finding of that kind, with those words, names the lines marked `# at` and `# other`, in either role."""
    wanted = marked(marks_in or kernel.function, "at") | marked(marks_in or kernel.function, "other")
    assert wanted
    for run in runs(kernel, blocks, *arguments, **settings):
        matching = [it for it in run.findings if it.kind == kind and words in it.message]
        lines = [{place.line for place in (it.location, it.other) if place} for it in matching]
        assert any(wanted <= found for found in lines), "\n".join(map(str, run.findings)) or "no findings"


def assert_bug(kernel, kind, words, blocks, *arguments, expected=None, marks_in=None, **settings):
    """The kernel's last parameter switches its bug on."""
    assert_found(kernel, kind, words, blocks, *arguments, True, marks_in=marks_in, **settings)
    assert_clean(kernel, blocks, *arguments, False, expected=expected, **settings)


def wait(core, source, target):
    core.set_flag(source, target)
    core.wait_flag(source, target)


def load(core, x, count):
    """A buffer that holds `count` elements of x, ready for every pipe."""
    tile = core.buffer(count, x.dtype)
    core.data_copy_pad(tile, x, count)
    core.pipe_barrier(lang.ALL)
    return tile


def store(core, y, tile, count):
    core.pipe_barrier(lang.ALL)
    core.data_copy_pad(y, tile, count)
