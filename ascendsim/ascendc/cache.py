"""The folder of builds. An entry is named by a digest of all that went into it, and appears whole or not at all."""

import atexit
import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

VARIABLE = "ASCENDSIM_CACHE_DIR"
_MANIFEST = ".sizes"


def digest(*parts: object) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return whole.hexdigest()[:24]


@functools.cache
def _usable(folder: Path) -> Path:
    """The folder or, if it cannot be written, one that lasts as long as this process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="ascendsim-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def root() -> Path:
    return _usable(Path(os.environ.get(VARIABLE) or platformdirs.user_cache_dir("ascendsim")).absolute())


def _sizes(folder: Path) -> str:
    files = sorted(it for it in folder.rglob("*") if it.is_file() and it.name != _MANIFEST)
    return repr([(str(it.relative_to(folder)), it.stat().st_size) for it in files])


def _is_whole(folder: Path) -> bool:
    """A full disk, a power cut or a cleaner of old files can leave an entry that is not."""
    try:
        return (folder / _MANIFEST).read_text(errors="replace") == _sizes(folder)
    except FileNotFoundError:
        return folder.is_dir() and _sizes(folder) != repr([])


def entry(kind: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The folder for `key`, which `fill` writes if it is new. Builders that race each fill their own, and one wins."""
    folder = root() / kind / key
    if not _is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix="partial-") as scratch:
            draft = Path(scratch) / key
            draft.mkdir()
            fill(draft)
            (draft / _MANIFEST).write_text(_sizes(draft))
            if folder.is_dir() and not _is_whole(folder):
                with contextlib.suppress(FileNotFoundError):
                    folder.rename(Path(scratch) / "damaged")
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():
                    raise
    return folder
