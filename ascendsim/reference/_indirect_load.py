from typing import Any


def indirect_load(*args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError
