"""Expressions: constexprs are computed now, and the rest become nodes."""

import ast
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from ...findings import Location
from ..ir.building import builder
from ..ir.dtypes import dtype
from ..language import arithmetic, control
from ..language.tensor import METHODS, constexpr, logical_and, logical_or, tensor, to_tensor, unwrap
from . import debugging, flow
from .source import Source


def _is(left: Any, right: Any) -> bool:
    return left is right or (isinstance(left, dtype) and left == right)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: lambda it: ~it if isinstance(it, tensor) else not it,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: _is,
    ast.IsNot: lambda left, right: not _is(left, right),
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_ON_TENSORS: dict[Any, Callable[..., Any]] = {
    min: lambda *values, **options: functools.reduce(functools.partial(arithmetic.minimum, **options), values),
    max: lambda *values, **options: functools.reduce(functools.partial(arithmetic.maximum, **options), values),
    abs: arithmetic.abs,
}
_INSPECTING = (len, isinstance, getattr, hasattr, tuple, list, zip, enumerate, type, constexpr)
_PACKAGE = __name__.rsplit(".", 2)[0]

Reads = dict[tuple[int, str], tuple[Mapping[str, Any], str, Any]]  # the globals that a kernel was compiled with


def as_value(value: Any) -> Any:
    """Lists are tuples, and a constexpr is what it holds."""
    value = unwrap(value)
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return tuple(map(as_value, value))
    return value


class Expressions:
    """One call of a jit function. Each `visit_` method takes the syntax node of its name."""

    def __init__(self, source: Source, scope: flow.Scope, reads: Reads) -> None:
        self.source, self.scope, self.reads = source, scope, reads

    def visit(self, node: Any) -> Any:
        visitor = getattr(self, f"visit_{type(node).__name__}", None)
        if visitor is None:
            self.locate(node)
            raise SyntaxError(f"Triton's language has no `{type(node).__name__.lower()}`")
        return visitor(node)

    def locate(self, node: Any) -> None:
        builder().location = Location(self.source.location.file, node.lineno)

    def apply(self, node: Any, op: ast.AST, *operands: Any) -> Any:
        self.locate(node)
        if type(op) not in _OPERATORS:
            raise SyntaxError(f"Triton's language has no operator `{type(op).__name__}`")
        return _OPERATORS[type(op)](*operands)

    def visit_NoneType(self, node: None) -> None:
        return None

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id in self.scope:
            return self.scope[node.id]
        home = self.source.home_of(node.id)
        self.reads[id(home), node.id] = home, node.id, home[node.id]
        return as_value(home[node.id])

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        owner = self.visit(node.value)
        self.locate(node)
        if not isinstance(owner, tensor) and not hasattr(owner, node.attr):
            if isinstance(owner, ModuleType):
                raise NotImplementedError(f"{ast.unparse(node)} is not modelled, or is not in Triton-Ascend")
            if node.attr == "value":  # of a constexpr
                return owner
            if isinstance(owner, int | float) and (node.attr in METHODS or hasattr(tensor, node.attr)):
                owner = to_tensor(owner)
        return as_value(getattr(owner, node.attr))

    def _spread(self, nodes: list[ast.expr]) -> Iterator[Any]:
        for node in nodes:
            yield from self.visit(node.value) if isinstance(node, ast.Starred) else [self.visit(node)]

    def visit_Tuple(self, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
        return tuple(self._spread(node.elts))

    visit_List = visit_Tuple

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.scope[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(value, tuple) or len(value) != len(target.elts):
                raise ValueError(f"{value!r} cannot be unpacked into {len(target.elts)} names")
            for inner, item in zip(target.elts, value, strict=True):
                self.bind(inner, item)
        else:
            raise SyntaxError(f"a kernel can assign only to names, not to {ast.unparse(target)}")

    def visit_ListComp(self, node: ast.ListComp) -> tuple[Any, ...]:
        (clause,), outer, items = node.generators, self.scope, []
        self.scope = dict(outer)
        for item in self.visit(clause.iter):
            self.bind(clause.target, item)
            items += [self.visit(node.elt)] if all(map(self.visit, clause.ifs)) else []
        self.scope = outer
        return tuple(items)

    def visit_Slice(self, node: ast.Slice) -> slice:
        return slice(*map(self.visit, (node.lower, node.upper, node.step)))

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        return as_value(self.visit(node.value)[self.visit(node.slice)])

    def visit_JoinedStr(self, node: ast.JoinedStr) -> str:
        return "".join(map(str, map(self.visit, node.values)))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> str:
        return format(self.visit(node.value), self.visit(node.format_spec) or "")

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return self.apply(node, node.op, self.visit(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return self.apply(node, node.op, self.visit(node.left), self.visit(node.right))

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) > 1:
            raise SyntaxError("Triton's language has no chained comparison")
        return self.apply(node, node.ops[0], self.visit(node.left), self.visit(node.comparators[0]))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        """`and` and `or` short-circuit only on a constexpr."""
        is_or, tensors = isinstance(node.op, ast.Or), []
        for value in map(self.visit, node.values):
            if isinstance(value, tensor):
                tensors.append(value)
            elif bool(value) == is_or:
                return value
        return functools.reduce(logical_or if is_or else logical_and, tensors) if tensors else value

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        test, name = self.visit(node.test), "the conditional expression"
        if not isinstance(test, tensor):
            return self.visit(node.body if test else node.orelse)
        sides = (lambda side=side: {name: self.visit(side)} for side in (node.body, node.orelse))
        return flow.branch(test, {name: None}, *sides)[name]

    def visit_Call(self, node: ast.Call) -> Any:
        function, positional = self.visit(node.func), self.visit_Tuple(ast.Tuple(node.args))
        keywords = {it.arg or "": self.visit(it.value) for it in node.keywords}
        self.locate(node)
        if function is breakpoint or getattr(function, "__name__", "") == "set_trace":
            return debugging.stop(self.source, self.scope, function)
        if function is print or function is range:
            function = control.device_print if function is print else control.range
        if any(isinstance(it, tensor) for it in (*positional, *keywords.values())):
            is_ours = (getattr(function, "__module__", None) or "").startswith(_PACKAGE)
            if not (is_ours or hasattr(function, "source") or hasattr(function, "_fields") or function in _INSPECTING):
                if function not in _ON_TENSORS:
                    raise NotImplementedError(
                        f"{ast.unparse(node.func)} cannot take a tensor; it is not under @triton.jit"
                    )
                function = _ON_TENSORS[function]
        return as_value(function(*positional, **keywords))
