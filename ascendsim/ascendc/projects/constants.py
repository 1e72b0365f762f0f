"""The value of a constant expression that the preprocessor has left in a kernel's text."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from .toolkit import CODES

_NAMES = {"true": 1, "false": 0, **CODES, **{f"C_{name}": code for name, code in CODES.items()}}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.RShift: operator.rshift,
    ast.LShift: lambda value, bits: value << min(bits, 64),
}


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.BinOp(left, operation, right) if type(operation) in _OPERATORS:
            return _OPERATORS[type(operation)](int(_value(left)), int(_value(right)))
        case ast.List(items):
            return [_value(it) for it in items]
        case ast.Call(ast.Name(name), arguments):
            return (name, *map(_value, arguments))
    raise ValueError(f"{ast.unparse(node)} is no number or macro")


def without_unknown_names(text: str) -> str:
    """Without those arguments of a call, after its first, that are a name with no value."""
    return re.sub(r",\s*([A-Za-z_]\w*)\s*(?=[,)])", lambda it: it[0] if it[1] in _NAMES else "", text)


def values_of(text: str) -> list[Any]:
    """Each of the comma-separated items. A call becomes a tuple of its name and arguments. Raises ValueError."""
    text = re.sub(r"\b(0x[\da-f]+|\d+)[ul]+\b", r"\1", text.replace("'", ""), flags=re.IGNORECASE)
    text = re.sub(r"\b0(\d+)\b", r"0o\1", re.sub(r"(?:\b\w+::)+(?=(?:C_)?(?:DT|FORMAT)_)", "", text))
    try:
        return _value(ast.parse(f"[{text}]", mode="eval").body)
    except (SyntaxError, ZeroDivisionError):
        raise ValueError(f"{' '.join(text.split()):.60} is no constant") from None
