"""A line on the terminal that says what a command is doing, and for how long it has."""

import contextlib
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator

QUIET_SECONDS = 1.0  # work that is over sooner shows nothing
_REFRESH_SECONDS = 0.25
_ERASE_LINE = "\r\x1b[K"


def _is_debugged(thread: int) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(frame.f_globals.get("__name__") == "bdb" for frame, _ in frames)


@contextlib.contextmanager
def showing_progress(activity: Callable[[], str]) -> Iterator[None]:
    """Not rich's live display, which takes over stdout and would hide the prompt of a kernel's `breakpoint()`."""
    started, done, worker = time.monotonic(), threading.Event(), threading.get_ident()

    def show() -> None:
        if done.wait(QUIET_SECONDS):
            return
        while not _is_debugged(worker):
            # The cursor goes back to the start, so that other output writes over the line.
            print(
                f"{_ERASE_LINE}{activity()}, {time.monotonic() - started:.0f} s\r", end="", file=sys.stderr, flush=True
            )
            if done.wait(_REFRESH_SECONDS):
                print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
                return

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
