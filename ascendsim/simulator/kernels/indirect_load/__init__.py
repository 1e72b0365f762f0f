from typing import Any

from ...execution import Simulation


def indirect_load(*args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError


SIMULATION = Simulation(name="indirect_load", bind=indirect_load, tiling=indirect_load, launch=indirect_load)
