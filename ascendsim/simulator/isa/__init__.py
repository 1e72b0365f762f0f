"""The instruction set: a registry, and a folder for each family of instructions. It knows no operator."""

import importlib
import pkgutil

from ...garbage import collector_paused

# Importing a module registers its instructions, so that all exist before any kernel compiles.
with collector_paused():
    SOURCES = [str(importlib.import_module(it.name).__file__) for it in pkgutil.walk_packages(__path__, f"{__name__}.")]
