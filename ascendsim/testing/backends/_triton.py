import importlib.util
import pickle
import signal
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from ...chips import Chip, resolve_chip
from ...judging.deciding import undefining
from ...npu import presence
from ...npu.versions import installed
from ...operators import Operator, find_operator
from ...triton import mode
from ...triton.operators import TritonOperator
from ...triton.runtime.session import Session
from ..case import Case
from ._backend import Backend, Observation

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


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


class TritonInterpreter(Backend):
    """The operators of `ascendsim.triton.operator`, from the same source, under the real Triton's interpreter."""

    name = "triton-interpreter"
    _on_card = False

    def __init__(self, *operators: Operator) -> None:
        if not operators or not all(isinstance(it, TritonOperator) for it in operators):
            raise ValueError(f"the {self.name} back end needs operators that ascendsim.triton.operator has made")
        if not (installed("triton", "triton-ascend") and importlib.util.find_spec("torch")):
            raise ImportError(f"the {self.name} back end needs torch and triton; pip install torch triton")
        self.operators = tuple(it.name for it in operators)
        self.chip = presence.chip() if self._on_card else resolve_chip(None, None, "Triton")
        self._operators = {it.name: it for it in operators}
        self._stored = {it.name: pickle.dumps(it) for it in operators}
        self._child = self._start()

    def _start(self) -> Any:
        return in_child({"TRITON_INTERPRET": "0" if self._on_card else "1"})

    def versions(self) -> dict[str, str]:
        return installed("torch", "torch_npu", "triton", "triton-ascend")

    def cases(self, operator: str, **options: Any) -> "SearchStrategy[Case]":
        """`arguments` is a strategy for cases, or for dictionaries of the operator's arguments."""
        if "arguments" not in options:
            raise TypeError(f"cases of {operator} need `arguments`, a strategy for dictionaries of its arguments")
        found = self._operators[operator]
        given = options["arguments"].map(lambda it: it.arguments if isinstance(it, Case) else it)
        return given.map(lambda it: Case(found, found.bind(**it), self.chip))

    def observe(self, case: Case) -> Observation:
        # The real Triton checks nothing, so a wild access would corrupt the child, or fault the card.
        if cause := undefining(case.simulate()):
            return Observation(withheld=f"the simulator finds {cause.kind}")
        name = find_operator(case.operator).name
        arguments = self._operators[name].bind(**case.arguments)
        try:
            outputs = self._child.submit(
                _compute, self._stored[name], sys.path, arguments, case.chip, self._on_card
            ).result()
        except Exception as error:  # whatever the user's function or Triton raises there
            self._child.shutdown(kill_workers=True)
            self._child = self._start()
            return Observation(error=f"{type(error).__name__}: {error}")
        return Observation(outputs)

    def __exit__(self, *error: object) -> None:
        self._child.shutdown(kill_workers=True)


class TritonNpu(TritonInterpreter):
    """The same, compiled by Triton-Ascend for the current device. Raises `npu.DeviceUnavailable` without one."""

    name = "triton-npu"
    _on_card = True

    def versions(self) -> dict[str, str]:
        return {"device": f"{self.chip}, {self.chip.cores} vector cores"} | presence.device_facts() | super().versions()
