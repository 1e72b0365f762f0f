"""The expressions that indirect_load fuses: a subset of Python, parsed into typed trees and never run as Python."""

import ast
import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..arrays import dtypes

MAX_LENGTH = 4096
MAX_DEPTH = 64

FLOATS = dtypes("float16 bfloat16 float32")
DTYPES = (*FLOATS, *dtypes("int16 uint16 int32 uint32 int64"))
BOOL, INT32, FLOAT32 = dtypes("bool int32 float32")

_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_COMPARISONS = {ast.Lt: "lt", ast.Gt: "gt", ast.Eq: "eq", ast.LtE: "le", ast.GtE: "ge", ast.NotEq: "ne"}
_CASTS = {dtype.name: dtype for dtype in DTYPES}
_ARITIES = {
    **dict.fromkeys(("abs", "relu", "exp", "exp2", "log2", "bessel_k0", "floor_to_int", *_CASTS), 1),
    **dict.fromkeys(("maximum", "minimum", "copysign"), 2),
    "where": 3,
}
_FLOATS_ONLY = {"divide", "copysign", "exp", "exp2", "log2", "bessel_k0", "floor_to_int"}


class Expression(NamedTuple):
    """An operation on its arguments, or a leaf: an "array" whose `value` is its name, or a "literal"."""

    operation: str
    dtype: np.dtype
    arguments: tuple["Expression", ...] = ()
    value: Any = None

    def walk(self) -> Iterator["Expression"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    def uses(self) -> list[str]:
        """The name of each array, as often as it appears."""
        return [node.value for node in self.walk() if node.operation == "array"]


def widened(dtype: np.dtype) -> np.dtype:
    """The dtype in which arithmetic is done: the compiler raises every float to float32."""
    return FLOAT32 if dtype in FLOATS else dtype


class _Parser:
    def __init__(self, argument: str, text: str, arrays: Mapping[str, np.dtype]) -> None:
        self.argument, self.text, self.arrays = argument, text, arrays

    def refuse(self, node: ast.expr, why: str, error: type[Exception] = ValueError) -> NoReturn:
        raise error(f"{self.argument}: {ast.get_source_segment(self.text, node)!r:.80} {why}")

    def term(self, node: ast.expr, depth: int) -> Expression | float:
        """A literal stays a number until the argument beside it gives it a dtype."""
        if depth > MAX_DEPTH:
            raise _too_deep(self.argument)
        match node:
            case ast.Constant(int() | float() as number) if not isinstance(number, bool):
                return number
            case ast.Name(name):
                if name not in self.arrays:
                    self.refuse(node, f"is not in operands; the names here are {', '.join(self.arrays)}")
                return Expression("array", self.arrays[name], value=name)
            case ast.UnaryOp(ast.USub(), operand):
                term = self.term(operand, depth + 1)
                return self.apply(node, "negate", [term]) if isinstance(term, Expression) else -term
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                operation, arguments = _OPERATORS[type(operator)], [left, right]
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _COMPARISONS:
                operation, arguments = _COMPARISONS[type(comparison)], [left, right]
            case ast.Call(ast.Name(operation), arguments, []):
                if operation not in _ARITIES:
                    self.refuse(node.func, f"is not a known function; the functions are {', '.join(_ARITIES)}")
                if len(arguments) != _ARITIES[operation]:
                    self.refuse(node, f"has {len(arguments)} arguments, and {operation} takes {_ARITIES[operation]}")
            case _:
                self.refuse(node, "is not allowed: use names, numbers, + - * /, single comparisons and plain calls")
        return self.apply(node, operation, [self.term(argument, depth + 1) for argument in arguments])

    def apply(self, node: ast.expr, operation: str, terms: list[Expression | float]) -> Expression:
        conditions = []
        if operation == "where":
            condition, *terms = terms
            if not isinstance(condition, Expression) or condition.dtype != BOOL:
                self.refuse(node, "needs a comparison as its condition", TypeError)
            conditions = [condition]
        found = [term.dtype for term in terms if isinstance(term, Expression)]
        if not found:
            self.refuse(node, "has only literals, and a literal takes its dtype from the argument beside it")
        dtype = found[0]
        if BOOL in found and operation not in _CASTS:
            self.refuse(node, "computes with a comparison, which may only feed `where` or a cast", TypeError)
        if dtype != found[-1]:
            self.refuse(node, f"mixes {dtype} and {found[-1]}; cast one of them, as in {dtype}(...)", TypeError)
        if operation in _FLOATS_ONLY and dtype not in FLOATS:
            self.refuse(node, f"takes floats, not {dtype}", TypeError)
        arguments = *conditions, *(it if isinstance(it, Expression) else self.literal(node, it, dtype) for it in terms)
        if operation in _CASTS:
            return Expression("cast", _CASTS[operation], arguments)
        result = BOOL if operation in _COMPARISONS.values() else INT32 if operation == "floor_to_int" else dtype
        return Expression(operation, result, arguments)

    def literal(self, node: ast.expr, number: float, dtype: np.dtype) -> Expression:
        if isinstance(number, float) and dtype not in FLOATS:
            self.refuse(node, f"has a float literal beside {dtype}", TypeError)
        try:
            with np.errstate(over="raise"):
                return Expression("literal", dtype, value=widened(dtype).type(number))
        except (OverflowError, FloatingPointError):
            self.refuse(node, f"has a literal that {widened(dtype)} cannot hold")


def _too_deep(argument: str) -> ValueError:
    return ValueError(f"{argument} nests more than {MAX_DEPTH} operations deep")


def parse(argument: str, text: Any, subject: str, arrays: Mapping[str, np.dtype]) -> Expression:
    """The tree of `text`, which must use the array `subject` and may use any of `arrays`."""
    if not isinstance(text, str):
        raise TypeError(f"{argument} must be a string such as 'abs({subject})', not {text!r:.60}")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"{argument} has {len(text)} characters, and the limit is {MAX_LENGTH}")
    return _parse(argument, text.strip(), subject, **arrays)


@functools.lru_cache  # binding, tiling and the launch each ask
def _parse(argument: str, text: str, subject: str, /, **arrays: np.dtype) -> Expression:
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{argument}: {text!r:.80} is not an expression: {getattr(error, 'msg', error)}") from None
    except (RecursionError, MemoryError):  # how Python's parser says that its own stack is full
        raise _too_deep(argument) from None
    parser = _Parser(argument, text, arrays)
    expression = parser.term(tree, 0)
    if not isinstance(expression, Expression) or subject not in expression.uses():
        parser.refuse(tree, f"does not use {subject}")
    if expression.dtype == BOOL:
        parser.refuse(tree, "gives a bool; cast it, as in int32(...)", TypeError)
    return expression
