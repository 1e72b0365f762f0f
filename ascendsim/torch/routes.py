"""Sending one of torch's operators, or a custom one, to a user's own Operator."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import Tensor

from ..operators import Operator, find_operator
from .coverage import base_name, is_composite
from .translation import Translation


@dataclass(frozen=True)
class Route:
    """An operator for a call whose arguments or results are not the operator's own.

    arguments(*args, **kwargs) takes the call's, without `out`, and returns the operator's by name. If it raises
        ValueError or TypeError, the call runs in torch as a fallback.
    result(outputs, *args, **kwargs) takes the operator's outputs as a tuple of tensors, and returns the call's.
    """

    operator: str | Operator
    _: KW_ONLY
    arguments: Callable[..., Mapping[str, Any]] | None = None
    result: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        find_operator(self.operator)
        for name in ("arguments", "result"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function, not {getattr(self, name)!r:.60}")


def _overloads(target: Any) -> list[Any]:
    if isinstance(target, torch._ops.OpOverloadPacket):
        overloads = (getattr(target, name) for name in target.overloads())
        return [it for it in overloads if torch._C._dispatch_has_kernel(it.name())]
    return [target] if isinstance(target, torch._ops.OpOverload) else []


def _key_of(target: Any) -> Any:
    """One overload stands for itself, and anything else for all that share its name."""
    if isinstance(target, torch.library.CustomOpDef):
        target = target._opoverload.overloadpacket
    elif isinstance(target, str):
        with contextlib.suppress(AttributeError):
            target = functools.reduce(getattr, target.replace("::", ".").split("."), torch.ops)
    if not (overloads := _overloads(target)):
        raise ValueError(
            f"routes: {target!r:.80} is not an operator of torch's dispatcher, "
            'such as torch.ops.aten.index_put, "aten::index_put" or a function under @torch.library.custom_op'
        )
    functional = [it for it in overloads if not any(argument.is_out for argument in it._schema.arguments)]
    if all(map(is_composite, functional or overloads)):
        raise ValueError(
            f"routes: torch runs {base_name(overloads[0])} as other calls, so no mode sees it. "
            "Route one of those, or wrap it in a function under @torch.library.custom_op and route that"
        )
    return target if isinstance(target, torch._ops.OpOverload) else base_name(overloads[0])


def _call(function: Callable[..., Any], schema: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The dispatcher leaves out an argument that has its default value, which the function may have no default for."""
    signature = inspect.signature(function)
    given = signature.bind_partial(*args, **kwargs).arguments
    omitted = {
        it.name: it.default_value
        for it in schema.arguments
        if it.has_default_value() and it.name in signature.parameters and it.name not in given
    }
    return function(*args, **kwargs, **omitted)


class Routes:
    def __init__(self, routes: Mapping[Any, str | Operator | Route] | None) -> None:
        if not isinstance(routes, Mapping | None):
            raise TypeError(f"routes must map torch's operators to yours, not {routes!r:.60}")
        self._routes = {_key_of(key): it if isinstance(it, Route) else Route(it) for key, it in (routes or {}).items()}
        self.unused = dict.fromkeys(map(str, self._routes))

    def find(self, function: Any) -> Route | None:
        for key in (function, base_name(function)) if self._routes else ():
            if key in self._routes:
                self.unused.pop(str(key), None)
                return self._routes[key]
        return None


def translate(route: Route, schema: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Translation:
    operator = find_operator(route.operator)

    def assemble(*outputs: Tensor) -> Any:
        return _call(route.result, schema, (outputs, *args), kwargs) if route.result else outputs

    arguments = _call(route.arguments or operator.bind, schema, args, kwargs)
    if not isinstance(arguments, Mapping):
        raise RuntimeError(f"the route's `arguments` must return a dict, not {arguments!r:.60}")
    return Translation(operator, dict(arguments), assemble, None)
