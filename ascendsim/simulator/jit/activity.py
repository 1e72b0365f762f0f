"""Knowing when numba compiles. Loading code from its cache does not count."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class CompilerActivity(event.Listener):
    """Counts the functions that have started and ended compiling, and calls `on_first` at the first."""

    def __init__(self, on_first: Callable[[], None]) -> None:
        self.started = self.ended = 0
        self._on_first = on_first

    def on_start(self, started: Any) -> None:
        if not self.started:
            self._on_first()
        self.started += 1

    def on_end(self, ended: Any) -> None:
        self.ended += 1

    def watching(self) -> AbstractContextManager[object]:
        return event.install_listener("numba:compile", self)
