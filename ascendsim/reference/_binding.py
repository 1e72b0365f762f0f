import functools
from collections.abc import Callable
from typing import Any

from ..arrays import like_inputs, require_values, unpacked


def bound_by(bind: Callable[..., dict[str, Any]]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Let a function of NumPy arrays take what `bind` takes, and return torch tensors for torch tensors."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def reference(*positional: Any, **keywords: Any) -> Any:
            inputs = (*positional, *keywords.values())
            require_values(inputs)
            outputs = function(**bind(*positional, **keywords))
            return unpacked(like_inputs(outputs if isinstance(outputs, tuple) else (outputs,), inputs))

        return reference

    return decorate
