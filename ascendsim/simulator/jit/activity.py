"""Knowing when code is compiled. Loading it from the cache does not count."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event

TRANSLATING = "ascendsim:compile"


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

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with event.install_listener("numba:compile", self), event.install_listener(TRANSLATING, self):
            yield
