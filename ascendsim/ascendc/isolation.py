"""Running native code in a child process, so that nothing it does can end or corrupt the caller."""

import contextlib
import ctypes
import fcntl
import mmap
import os
import pickle
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from io import BufferedReader
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np

from ..simulator.runtime import handover

T = TypeVar("T")
_SET_PARENT_DEATH_SIGNAL = 1  # of prctl
_POPULATE_WRITE = 23  # of madvise
_PIPE_BYTES = 1 << 20
_FORKING = threading.RLock()
_LINKED_BY_CHILDREN: set[tuple[str, int]] = set()


class ChildDied(Exception):
    """The child ended with no answer. The message says how: "was killed by SIGKILL", or "exited with status 3"."""


def is_being_debugged() -> bool:
    """A debugger stays with the parent, so it would miss its breakpoints in a child."""
    with contextlib.suppress(OSError):
        tracer = re.findall(r"TracerPid:\s*(\d+)", Path("/proc/self/status").read_text(errors="replace"))[0]
        return Path(f"/proc/{tracer}/comm").read_bytes().startswith((b"gdb", b"lldb"))
    return False


def _own_pages(library: ctypes.CDLL, array: np.ndarray) -> None:
    """All at once, which costs half of what a fault for each page does. An old Linux refuses, and loses only that."""
    start = array.ctypes.data // mmap.PAGESIZE * mmap.PAGESIZE
    library.madvise(ctypes.c_void_p(start), ctypes.c_size_t(array.nbytes), _POPULATE_WRITE)


def _answer(function: Callable[[], object], arrays: Sequence[np.ndarray], pipe: int) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent sees Ctrl-C, and ends the child
        library = ctypes.CDLL(None)
        library.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        for array in arrays:
            _own_pages(library, array)
        try:
            result, error = function(), None
        except Exception as raised:
            result, error = None, raised
        library.fflush(None)
        with open(pipe, "wb") as stream:
            pickle.dump((result, error, handover.linked()), stream)
            stream.writelines(array.data for array in arrays)
    finally:
        os._exit(0)


def _fork() -> int:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    ctypes.CDLL(None).fflush(None)
    with handover.compiler_idle(), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about other threads, whose locks the child does not take
        return os.fork()


def _receive(answers: BufferedReader, arrays: Sequence[np.ndarray]) -> Any:
    """The child's answer, or None if it ends before that is whole."""
    try:
        answer = pickle.load(answers)
    except (EOFError, pickle.UnpicklingError):
        return None
    return answer if all(answers.readinto(array.data) == array.nbytes for array in arrays) else None


def _ending(child: int) -> str:
    try:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except ChildProcessError:  # where SIGCHLD is ignored
        return "ended"
    return f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"


def in_child(function: Callable[[], T], arrays: Sequence[np.ndarray] = ()) -> T:
    """`function()`, from a fork of this process. Of all that it changes, only the bytes of `arrays` come back."""
    __tracebackhide__ = True
    # What the last child compiled is loaded here first, or every child would load it again.
    handover.link_all({_LINKED_BY_CHILDREN.pop() for _ in range(len(_LINKED_BY_CHILDREN))})
    with _FORKING:  # or another thread's child would hold this pipe open
        reading, writing = os.pipe()
        with contextlib.suppress(OSError):
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        try:
            if (child := _fork()) == 0:
                _answer(function, arrays, writing)
        finally:
            os.close(writing)
    try:
        with open(reading, "rb") as answers:
            answer = _receive(answers, arrays)
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        ending = _ending(child)
    if answer is None:
        raise ChildDied(ending)
    result, error, linked = answer
    _LINKED_BY_CHILDREN.update(linked - handover.linked())
    if error:
        raise error
    return result
