from typing import Any


def scatter_update(*args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError
