import importlib.util
import pickle
import signal
import sys
from typing import Any

import numpy as np

from ...chips import Chip, resolve_chip
from ...npu import presence
from ...npu.versions import installed
from ...operators import Operator
from ...triton import mode
from ...triton.operators import TritonOperator
from ...triton.runtime.session import Session
from ._own import OwnOperators


def in_child(environment: dict[str, str]) -> Any:
    """One process, which leaves Ctrl-C to its parent."""
    import loky

    return loky.ProcessPoolExecutor(
        1, env=environment, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )


def _compute(
    stored: bytes, path: list[str], arguments: dict[str, Any], chip: Chip, on_card: bool
) -> tuple[np.ndarray, ...]:
    """In the child, where the user's modules are imported afresh, and find the real Triton."""
    sys.path[:] = path
    mode.keep_real_triton(with_device=on_card)
    with mode.entered(Session(chip=chip)):
        return pickle.loads(stored).call_host(arguments, "npu")


class TritonInterpreter(OwnOperators):
    """The operators of `ascendsim.triton.operator`, from the same source, under the real Triton's interpreter."""

    name = "triton-interpreter"
    _on_card = False

    def __init__(self, *operators: Operator) -> None:
        if not operators or not all(isinstance(it, TritonOperator) for it in operators):
            raise ValueError(
                f"the {self.name} back end needs operators that ascendsim.triton.operator has made; "
                "for another operator, name a function that launches it, as --backend file.py:function"
            )
        if not (installed("triton", "triton-ascend") and importlib.util.find_spec("torch")):
            raise ImportError(f"the {self.name} back end needs torch and triton; pip install torch triton")
        super().__init__(operators, presence.chip() if self._on_card else resolve_chip(None, None, "Triton"))
        self._stored = {it.name: pickle.dumps(it) for it in operators}
        self._child = self._start()

    def _start(self) -> Any:
        return in_child({"TRITON_INTERPRET": "0" if self._on_card else "1"})

    def versions(self) -> dict[str, str]:
        return installed("torch", "torch_npu", "triton", "triton-ascend")

    def _outputs(self, operator: Operator, arguments: dict[str, Any], chip: Chip) -> tuple[np.ndarray, ...]:
        try:
            job = self._child.submit(_compute, self._stored[operator.name], sys.path, arguments, chip, self._on_card)
            return job.result()
        except Exception:  # after which the child may be in any state
            self._child.shutdown(kill_workers=True)
            self._child = self._start()
            raise

    def __exit__(self, *error: object) -> None:
        self._child.shutdown(kill_workers=True)


class TritonNpu(TritonInterpreter):
    """The same, compiled by Triton-Ascend for the current device. Raises `npu.DeviceUnavailable` without one."""

    name = "triton-npu"
    _on_card = True

    def versions(self) -> dict[str, str]:
        return {"device": f"{self.chip}, {self.chip.cores} vector cores"} | presence.device_facts() | super().versions()
