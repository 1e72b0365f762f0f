import contextlib
import functools
import importlib.util
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...arrays import as_array, dtypes, to_torch
from ...npu.calls.unique import NO_EMPTY_INPUT, NO_FLAGGEMS, flaggems_source
from ...npu.versions import installed
from ...signatures.unique import bind
from ..case import Case
from ._backend import Backend, Observation
from ._triton import in_child

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# The interpreter compares bfloat16 as raw bits, which is its fault and not the kernel's.
_DTYPES = dtypes("float32 float16 float64 bool int8 uint8 int16 int32 int64")
_CASE_BYTES = 2**17  # two tiles past the simple path; the interpreter takes 40000 elements a second


@functools.cache
def _kernel(source: Path) -> Any:
    """The file's entry point. Importing flag_gems fails without a device, so stand-ins give the three names it uses."""
    from . import _triton_ids

    stand_ins: dict[str, Any] = {
        "flag_gems": SimpleNamespace(),
        "flag_gems.runtime": SimpleNamespace(torch_device_fn=SimpleNamespace(device=contextlib.nullcontext)),
        "flag_gems.utils": SimpleNamespace(triton_lang_extension=_triton_ids),
        "flag_gems.utils.libentry": SimpleNamespace(libentry=lambda: lambda kernel: kernel),
    }
    sys.modules.update(stand_ins)
    spec = importlib.util.spec_from_file_location("flaggems_unique", source)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module._unique2


def _interpret(source: Path, x: np.ndarray, return_inverse: bool, return_counts: bool) -> tuple[np.ndarray, ...]:
    outputs = _kernel(source)(to_torch(np.array(x, order="C")), True, return_inverse, return_counts)
    return tuple(as_array("output", output) for output in outputs if output is not None)


class FlagGemsInterpreter(Backend):
    """FlagGems' own Ascend `unique` kernel, under Triton's interpreter.

    It runs in a child process, because the interpreter must be chosen before Triton is imported.
    """

    name = "flaggems-interpreter"
    operators = ("unique",)

    def __init__(self) -> None:
        source = flaggems_source()
        missing = [f"{it} is not installed" for it in ("torch", "triton") if not importlib.util.find_spec(it)]
        if missing or source is None:
            raise ImportError(f"the {self.name} back end cannot run: {[*missing, NO_FLAGGEMS][0]}")
        self._source = source
        self._child = in_child({"TRITON_INTERPRET": "1"})

    def versions(self) -> dict[str, str]:
        return installed("torch", "triton", "flag-gems")

    def cases(self, operator: str, **options: Any) -> "SearchStrategy[Case]":
        return super().cases(operator, **{"dtypes": _DTYPES, "max_bytes": _CASE_BYTES} | options)

    def observe(self, case: Case) -> Observation:
        arguments = bind(**case.arguments)
        if arguments["x"].dtype not in _DTYPES:
            return Observation(withheld=f"the interpreter does not compare {arguments['x'].dtype} as a device does")
        if arguments["x"].size == 0:
            return Observation(withheld=NO_EMPTY_INPUT)
        return Observation(self._child.submit(_interpret, self._source, **arguments).result())

    def __exit__(self, *error: object) -> None:
        self._child.shutdown(kill_workers=True)
