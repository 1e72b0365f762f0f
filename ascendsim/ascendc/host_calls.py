"""Calling the user's host code, such as tiling, so that a crash or an endless loop in it is reported with its line."""

import ctypes
import sys
from typing import NoReturn

from ..chips import ASCEND_910B, Chip
from ..findings import KernelError, Kind
from . import protocol
from .blocks import Answers, finding_at
from .loading import Runtime

BUDGET = 50_000_000  # passes of loops


class _HostCall(Answers):
    def _halt(self, kind: Kind, message: str) -> NoReturn:
        finding = finding_at(self._site, kind, message)
        source = f"\n    {finding.location.source}" if finding.location else ""
        raise KernelError(f"{self.subject} failed: {finding}{source}", (finding,))

    def endless(self, *_: int) -> None:
        self._halt(Kind.HANG, f"a loop is still running after the budget of {BUDGET} steps")


def guarded(runtime: Runtime, function: ctypes._CFuncPtr, arguments: bytes, *, subject: str, chip: Chip) -> None:  # type: ignore[name-defined]
    """Call `void function(void* arguments)` on a copy of those bytes, or raise KernelError. Do so within `in_child`.

    `subject` is what messages call it, such as "the tiling of Add". `chip` is what PlatformAscendC describes to it.
    """
    __tracebackhide__ = True
    runtime.describe_chip(chip, chip.architecture or ASCEND_910B)
    answers, kept = _HostCall(runtime, sys.stderr.write), ctypes.create_string_buffer(arguments)
    answers.subject = subject
    entry = ctypes.cast(function, ctypes.c_void_p).value
    launch = protocol.Launch(
        entry=entry, arguments=ctypes.addressof(kept), size=len(arguments), blocks=1, host_budget=BUDGET
    )
    runtime.run_block(ctypes.addressof(launch), 0, 0, 0, id(answers))
