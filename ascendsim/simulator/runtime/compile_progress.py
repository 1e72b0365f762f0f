"""Showing on a terminal that a run waits for the compiler, in any program that launches a kernel."""

import contextlib
from typing import Any

from ...progress import working
from ..jit.activity import CompilerActivity


class _CompileProgress(CompilerActivity):
    """One function's compilation may hold others, and all are under the compiler's lock."""

    def __init__(self) -> None:
        super().__init__(on_first=lambda: None)
        self._shown = contextlib.ExitStack()

    def on_start(self, started: Any) -> None:
        if self.started == self.ended:
            self._shown.enter_context(working(lambda: f"Compiling function {self.ended + 1:,}"))
        super().on_start(started)

    def on_end(self, ended: Any) -> None:
        super().on_end(ended)
        if self.started == self.ended:
            self._shown.close()


_FOR_THE_PROCESS = contextlib.ExitStack()


def show_compile_progress() -> None:
    _FOR_THE_PROCESS.enter_context(_CompileProgress().watching())
