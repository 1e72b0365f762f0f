"""The instruction set: a registry, and a folder for each family of instructions. It knows no operator."""

import importlib
import pkgutil

# Importing a module registers its instructions, so that all exist before any kernel compiles.
for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
