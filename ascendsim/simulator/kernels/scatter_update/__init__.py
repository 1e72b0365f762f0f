from typing import Any

from ...execution import Simulation


def scatter_update(*args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError


SIMULATION = Simulation(name="scatter_update", bind=scatter_update, tiling=scatter_update, launch=scatter_update)
