"""The machine: its instructions, and the host's side of a launch. It knows no operator."""

import importlib
import pkgutil

# Importing a module adds its instructions. Compiled code numbers them by this order, so it must never vary.
for _name in sorted(module.name for module in pkgutil.iter_modules(__path__)):
    importlib.import_module(f"{__name__}.{_name}")
