"""Methods whose result has a dtype that the caller gave. If a routine hid that from LLVM, loops would branch on it."""

from dataclasses import dataclass
from typing import Any

from .handles import Handle
from .methods import Method


@dataclass(eq=False, kw_only=True)
class KeepsDType(Method):
    """The result is a handle with the `code` of another."""

    dtype_position: int  # of that one among the arguments, of which the receiver is the first

    def lower(self, context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        result = super().lower(context, builder, signature, arguments, loc)
        position, declared = self.dtype_position, self.routine.signature
        given = arguments[position]
        if position:
            given = self.kinds[position - 1].from_compiled(context, builder, signature.args[position], given)
        code = builder.extract_value(given, _position_of_code(declared.args[position]))
        return builder.insert_value(result, code, _position_of_code(declared.return_type))


def _position_of_code(handle_type: Any) -> int:
    return list(Handle.layouts[handle_type.handle]).index("code")
