"""Writing a file whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block completes."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".ascendsim-") as folder:
            yield (draft := Path(folder, path.name))
            os.replace(draft, path)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror or error}") from None
