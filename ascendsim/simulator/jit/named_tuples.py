"""Named tuples of integers whose defaults work in compiled kernels. numba's own constructor needs every field."""

import inspect
from typing import Any, TypeVar

from numba import types
from numba.core.typing import templates
from numba.extending import lower_builtin, typeof_impl

Named = TypeVar("Named", bound=type)


class _WithDefaults(type):
    constructor: Any


@typeof_impl.register(_WithDefaults)
def _typeof(named: _WithDefaults, context: Any) -> Any:
    return named.constructor


def with_defaults(plain: Named) -> Named:
    named: Any = _WithDefaults(plain.__name__, (plain,), {"__module__": plain.__module__, "__doc__": plain.__doc__})
    declared = inspect.signature(plain)
    fields = [types.int64] * len(declared.parameters)

    class Template(templates.AbstractTemplate):
        key = named

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            given = declared.bind(*arguments, **keywords).arguments.values()
            if not all(isinstance(it, types.Integer | types.Boolean) for it in given):
                return None
            return types.NamedUniTuple(types.int64, len(fields), named)(*fields).replace(pysig=declared)

    @lower_builtin(named, *fields)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_tuple(builder, signature.return_type, arguments)

    named.constructor = types.Function(Template)
    return named
