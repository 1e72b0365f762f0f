"""The mode under which Triton kernels run on the simulator."""

import contextlib
import importlib.util
from collections.abc import Iterator
from typing import Self

from ..arrays import as_flag, as_integer
from ..chips import Chip, resolve_chip
from ..findings import Finding
from ..results import Run
from ..simulator.execution import announce
from .runtime.session import SESSIONS, Session

_REPLACED = {"triton", "torch_npu"}


def keep_real_triton(with_device: bool) -> None:
    """Leave the real Triton in place from now on, even under the user's `with TritonMode()`, as `parity` needs."""
    _REPLACED.difference_update({"triton", "torch_npu"} if with_device else {"triton"})
    if with_device:
        importlib.import_module("torch_npu")


@contextlib.contextmanager
def entered(session: Session) -> Iterator[None]:
    """Only the outermost session puts the stand-ins in place."""
    if importlib.util.find_spec("torch") is None:
        raise ModuleNotFoundError("Triton kernels take torch's tensors; pip install torch", name="torch")
    from .host.patching import STAND_INS

    with contextlib.ExitStack() as stack:
        for package in () if SESSIONS else sorted(_REPLACED):
            stack.enter_context(STAND_INS[package]())
        SESSIONS.append(session)
        try:
            yield
        finally:
            SESSIONS.remove(session)


class TritonMode:
    """Within it, `triton` and `torch_npu` are stand-ins, and every launch runs on the simulator, with its checks.

    chip: a Chip or its name. By default an Ascend910B2.
    check, schedule: as for `ascendsim.simulate`.
    all_configs: whether an autotuned kernel is also launched, for its findings, with every other config that fits.
    budget: the steps that one program's loops may take before it counts as hanging.

    `runs` gets a Run for each launch. A finding never raises.
    """

    def __init__(
        self,
        chip: Chip | str | None = None,
        *,
        check: bool = True,
        schedule: int | None = None,
        all_configs: bool = False,
        budget: int | None = None,
    ) -> None:
        if budget is not None and as_integer("budget", budget) < 1:
            raise ValueError(f"budget must be at least 1, not {budget}")
        self.chip = resolve_chip(chip, None, "Triton")
        self.runs: list[Run] = []
        self._session = Session(
            chip=self.chip,
            check=as_flag("check", check),
            schedule=None if schedule is None else as_integer("schedule", schedule),
            all_configs=as_flag("all_configs", all_configs),
            budget=budget,
            finish=self._finish,
        )
        self._entries: list[contextlib.AbstractContextManager[None]] = []

    @property
    def findings(self) -> list[Finding]:
        return [finding for run in self.runs for finding in run.findings]

    @property
    def notes(self) -> list[Finding]:
        return [note for run in self.runs for note in run.notes]

    def _finish(self, run: Run) -> None:
        self.runs.append(run)
        announce(run)

    def __enter__(self) -> Self:
        entry = entered(self._session)
        entry.__enter__()
        self._entries.append(entry)
        return self

    def __exit__(self, *error: object) -> None:
        self._entries.pop().__exit__(None, None, None)
