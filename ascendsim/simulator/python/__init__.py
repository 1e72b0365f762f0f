"""The Python front end: `@kernel`, and what only plain Python can call."""

from . import printing, threads

__all__ = ["printing", "threads"]
