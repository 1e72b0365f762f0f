"""Host code, such as tiling, under the guards that a kernel has."""

import ctypes

import pytest

from ascendsim import Chip, KernelError
from ascendsim.ascendc.building import Unit, build_library
from ascendsim.ascendc.compilers import find_compiler
from ascendsim.ascendc.host_calls import guarded
from ascendsim.ascendc.isolation import in_child
from ascendsim.ascendc.loading import Runtime

from .snippets import mark

SOURCE = """
#include <cstdlib>
#include <vector>
#include "tiling/platform/platform_ascendc.h"
extern "C" void tile(int64_t** arguments) {
    int64_t& value = **arguments;
    std::vector<int> sizes(4, 2);
    if (value == 1) *(int*)8 = 1;  // segfault
    if (value == 2) exit(1);  // exit
    while (value == 3) {}  // loop
    if (value == 4) sizes.at(9);  // throw
    value = sizes[3] * platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv();
}
"""


def test_host_code_may_use_the_heap_and_its_failures_have_lines(tmp_path, compiler, monkeypatch):
    monkeypatch.setattr("ascendsim.ascendc.host_calls.BUDGET", 10_000)
    (tmp_path / "tiling.cpp").write_text(SOURCE)
    built = build_library(find_compiler(), [Unit(source=tmp_path / "tiling.cpp", architecture=None)])
    runtime = Runtime.get(find_compiler())

    def call(value):
        word = ctypes.c_int64(value)
        function = runtime.load(built.path, "tiling.cpp").tile
        guarded(runtime, function, bytes(ctypes.pointer(word)), subject="the tiling", chip=Chip(5, 4096))
        return word.value

    assert in_child(lambda: call(0)) == 10
    for value, line in enumerate(("segfault", "exit", "loop", "throw"), 1):
        with pytest.raises(KernelError, match="the tiling failed") as error:
            in_child(lambda value=value: call(value))
        assert mark(error.value.findings[0].location) == line
