"""A line on the terminal that says what is being done, and for how long, once the work has lasted.

It is not rich's live display, which takes over stdout and would hide the prompt of a kernel's `breakpoint()`.
"""

import contextlib
import multiprocessing
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator

QUIET_SECONDS = 1.0  # work that is over sooner shows nothing
_PAUSE_SECONDS = 0.5  # work that follows other work within this time continues its clock
_REFRESH_SECONDS = 0.25
_ERASE_LINE = "\r\x1b[K"


def _is_watched() -> bool:
    """A pool's workers share their parent's terminal, and leave it to the parent."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal and multiprocessing.current_process().name == "MainProcess"


def _is_debugged(thread: int) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(frame.f_globals.get("__name__") == "bdb" for frame, _ in frames)


class _Line:
    """The outermost piece of work draws it, and the innermost says what it reads."""

    def __init__(self) -> None:
        self.activities: list[Callable[[], str]] = []
        self.is_taken = threading.Lock()
        self._started = self._ended = float("-inf")

    def _draw(self, worker: int, done: threading.Event) -> None:
        if done.wait(self._started + QUIET_SECONDS - time.monotonic()):
            return
        while not _is_debugged(worker):
            # The cursor goes back to the start, so that other output writes over the line.
            text = f"{self.activities[-1]()}, {time.monotonic() - self._started:.0f} s"
            print(f"{_ERASE_LINE}{text}\r", end="", file=sys.stderr, flush=True)
            if done.wait(_REFRESH_SECONDS):
                print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
                return

    @contextlib.contextmanager
    def drawn(self) -> Iterator[None]:
        if time.monotonic() - self._ended > _PAUSE_SECONDS:
            self._started = time.monotonic()
        done = threading.Event()
        thread = threading.Thread(target=self._draw, args=(threading.get_ident(), done), daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self._ended = time.monotonic()


_LINE = _Line()


@contextlib.contextmanager
def working(activity: str | Callable[[], str]) -> Iterator[None]:
    """Show `activity` on stderr while the block lasts, if that is a terminal. A function is asked at each refresh."""
    describe = activity if callable(activity) else lambda: activity
    with contextlib.ExitStack() as stack:
        _LINE.activities.append(describe)
        stack.callback(_LINE.activities.remove, describe)
        if _is_watched() and _LINE.is_taken.acquire(blocking=False):
            stack.callback(_LINE.is_taken.release)
            stack.enter_context(_LINE.drawn())
        yield
