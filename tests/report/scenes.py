"""Runs to draw, and a way to read a picture."""

import re
from xml.etree import ElementTree

import numpy as np

import ascendsim
from ascendsim import lang
from ascendsim.lang import MTE2, MTE3, V

HOSTILE = "<script>"
BIG_CHIP = ascendsim.Chip(64, 196608)


@lang.kernel(compiled=False)
def double(core, x, y, size, faulty_core, padding):
    loads = core.queue(MTE2, V, 2, size, x.dtype, name="<img src=x>")
    out = core.buffer(size, x.dtype, name=HOSTILE)
    share = x.size // core.blocks
    for start in range(core.id * share, (core.id + 1) * share, size):
        tile = loads.alloc()
        core.data_copy_pad(tile, x[start:], size)
        loads.enque(tile)
        tile = loads.deque()
        for _ in range(padding):
            core.muls(tile, tile, 1.0, size)
            core.adds(tile, tile, 0.0, size)
        core.muls(out, tile, 2.0, size)  # </pre></text><script>document.title = "run"</script>
        loads.free(tile)
        core.set_flag(V, MTE3)
        core.wait_flag(V, MTE3)
        core.data_copy_pad(y[start:], out, size)
        if core.id != faulty_core:
            core.set_flag(MTE3, V)
            core.wait_flag(MTE3, V)


def doubled(size=64, faulty_core=-1, padding=0):
    """Four cores with three tiles each. The faulty one lacks a wait."""
    x = np.arange(12 * size, dtype=np.float32)
    return lang.launch(double, 4, x, lang.Output(x.shape, x.dtype), size, faulty_core, padding)


def wrong_selection(size, wrong):
    """A verdict on masked_select of all elements, with those at `wrong` spoiled."""
    x = np.ones(size, np.float32)
    observed = x.copy()
    observed[wrong] = 0
    return ascendsim.judge("masked_select", observed, x, np.ones(size, bool), chip=BIG_CHIP)


def shapes(picture, tag="*", **attributes):
    found = ElementTree.fromstring(picture.svg).findall(f"{{*}}{tag}")
    return [it for it in found if all(it.get(name.replace("_", "-")) == value for name, value in attributes.items())]


def texts(picture, **attributes):
    return [it.text for it in shapes(picture, "text", **attributes)]


def cells(picture, part):
    """The (row, column) of each cell in a layer of a grid."""
    outline = "".join(it.get("d") for it in shapes(picture, "path", data_part=part))
    runs = (map(int, run) for run in re.findall(r"M(\d+) (\d+)h(\d+)", outline))
    return {(row, column) for start, row, length in runs for column in range(start, start + length)}
