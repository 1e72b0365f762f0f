"""Writing a file whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Iterator
from pathlib import Path

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_draft_folders: set[Path] = set()


def _end_tidily(number: int, frame: object) -> None:
    for folder in tuple(_draft_folders):
        shutil.rmtree(folder, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextlib.contextmanager
def _draft_folder(parent: Path) -> Iterator[Path]:
    """It is removed even by a signal that would end the process at once. A program's own handler is left alone."""
    folder = parent / f".ascendsim-{secrets.token_hex(8)}"
    with contextlib.ExitStack() as undoing:
        for number in _ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) == signal.SIG_DFL:
                undoing.callback(signal.signal, number, signal.signal(number, _end_tidily))
        _draft_folders.add(folder)
        undoing.callback(_draft_folders.remove, folder)
        undoing.callback(shutil.rmtree, folder, ignore_errors=True)
        folder.mkdir(mode=stat.S_IRWXU)
        yield folder


def _existing(path: Path) -> os.stat_result | None:
    """A rename would replace a device or a read-only file, which writing to it never does."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a file")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return status


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block completes.

    It has the same suffix, in lower case. A link keeps pointing where it did, and a file keeps its mode and owner.
    """
    try:
        target = Path(os.path.realpath(path))
        old = _existing(target)
        with _draft_folder(target.parent) as folder:
            yield (draft := folder / f"draft{path.suffix.lower()}")
            if old:
                with contextlib.suppress(PermissionError):  # only root may give a file away
                    os.chown(draft, old.st_uid, old.st_gid)
                draft.chmod(stat.S_IMODE(old.st_mode))
            os.replace(draft, target)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror or error}") from None
