"""Statements, and calls of jit functions, which are inlined."""

import ast
import contextlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ..ir.building import MAX_NODES, builder
from ..language import control
from ..language.tensor import constexpr, tensor, to_tensor
from . import flow
from .errors import CompilationError
from .expressions import Expressions, Reads, as_value
from .source import Source

MAX_CALL_DEPTH = 32
_RESULT = "the returned value"
_CALLS: ContextVar[tuple["_Call", ...]] = ContextVar("calls", default=())


@dataclass
class _Iteration:
    """The start of one pass of an unrolled loop."""

    target: ast.expr
    value: Any
    lineno: int


def _walk(statements: Iterable[Any]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def _assigned(loop: ast.For | ast.While) -> set[str]:
    return {it.id for it in _walk(loop.body) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}


def _as_assigned(value: Any) -> Any:
    """An assignment makes a tensor of a number, which from then on has a type of its own."""
    return to_tensor(value) if isinstance(value, int | float) else value


class _Call(Expressions):
    """`pending` holds the statements still to come. A branch that may return takes them all with it."""

    pending: deque[Any]
    loops = 0

    def run(self, statements: Iterable[Any], scope: flow.Scope) -> flow.Scope:
        """Returns the scope at their end."""
        outer = self.scope, getattr(self, "pending", None)
        self.scope, self.pending = scope, deque(statements)
        while self.pending:
            statement = self.pending.popleft()
            self.locate(statement)
            self.visit(statement)
        scope = self.scope
        self.scope, self.pending = outer  # type: ignore[assignment]
        return scope

    def _run_next(self, statements: list[Any]) -> None:
        self.pending.extendleft(reversed(statements))

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Assert(self, node: ast.Assert) -> None:
        test, message = self.visit(node.test), self.visit(node.msg) or ast.unparse(node.test)
        if isinstance(test, tensor) or not test:
            control.device_assert(test if isinstance(test, tensor) else False, message)

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, tuple):
            value = tuple(map(_as_assigned, value))
        self.bind(target, _as_assigned(value))

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self._assign(target, value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._assign(node.target, self.apply(node, node.op, self.visit(node.target), self.visit(node.value)))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            (self.bind if self.visit(node.annotation) is constexpr else self._assign)(
                node.target, self.visit(node.value)
            )

    def visit_Return(self, node: ast.Return) -> None:
        if self.loops:
            raise SyntaxError("Triton cannot return from inside a loop")
        self.scope[_RESULT] = self.visit(node.value)
        self.pending.clear()

    def visit_If(self, node: ast.If) -> None:
        test, before = self.visit(node.test), self.scope
        if not isinstance(test, tensor):
            self._run_next(node.body if test else node.orelse)
            return
        returns = not self.loops and any(isinstance(it, ast.Return) for it in _walk([node]))
        rest = list(self.pending) if returns else []

        def side(statements: list[ast.stmt]) -> flow.Scope:
            end = self.run([*statements, *rest], dict(before))
            self.locate(node)
            return {_RESULT: end.get(_RESULT)} if returns else end

        required = {_RESULT: None} if returns else before
        self.scope = flow.branch(test, required, lambda: side(node.body), lambda: side(node.orelse))
        if returns:
            self.pending.clear()

    @contextlib.contextmanager
    def _looping(self, node: ast.For | ast.While) -> Iterator[None]:
        if node.orelse:
            raise SyntaxError("a loop in Triton has no `else`")
        self.loops += 1
        yield
        self.loops -= 1

    def visit_While(self, node: ast.While) -> None:
        def test(scope: flow.Scope) -> Any:
            return Expressions(self.source, scope, self.reads).visit(node.test)

        with self._looping(node):
            self.scope = flow.loop(self.scope, _assigned(node), test, lambda it: self.run(node.body, it), "while")

    def visit_For(self, node: ast.For) -> None:
        items = self.visit(node.iter)
        if not isinstance(items, control.range):
            if isinstance(items, range) and len(items) > MAX_NODES:
                raise ValueError(f"static_range cannot unroll more than {MAX_NODES:,} passes; use range")
            self._run_next([it for item in items for it in (_Iteration(node.target, item, node.lineno), *node.body)])
            return

        def body(scope: flow.Scope, index: tensor) -> flow.Scope:
            return self.run([_Iteration(node.target, index, node.lineno), *node.body], scope)

        before = {name: it for name, it in self.scope.items() if name != ast.unparse(node.target)}
        with self._looping(node):
            self.scope = self.scope | flow.counted_loop(before, _assigned(node), items, body)

    def visit__Iteration(self, node: _Iteration) -> None:
        self.bind(node.target, node.value)

    def visit_With(self, node: ast.With) -> None:
        for item in node.items:
            if self.visit(item.context_expr) is not control.HINT:
                raise NotImplementedError(f"`with {ast.unparse(item.context_expr)}` is not modelled")
        self._run_next(node.body)


def inline(source: Source, positional: tuple[Any, ...], keywords: dict[str, Any], reads: Reads | None = None) -> Any:
    """Add a call's nodes to the graph, and return its value. The outermost call gives `reads`."""
    graph, outer = builder(), _CALLS.get()
    if len(outer) == MAX_CALL_DEPTH:
        raise RecursionError(f"jit functions call each other more than {MAX_CALL_DEPTH} deep")
    bound = source.signature.bind(*positional, **keywords)
    bound.apply_defaults()
    call, location = _Call(source, {}, outer[-1].reads if reads is None else reads), graph.location
    token, stack = _CALLS.set((*outer, call)), graph.stack
    graph.stack = (location, *stack) if outer else ()
    try:
        result = call.run(source.definition.body, {name: as_value(it) for name, it in bound.arguments.items()})
    except Exception as error:
        refusal = error if isinstance(error, CompilationError) else CompilationError(str(error), graph.location)
        if outer:
            refusal.add_note(f"called at {location}: {location.source}")
        raise refusal from (error.__cause__ if refusal is error else error)
    finally:
        _CALLS.reset(token)
    graph.location, graph.stack = location, stack
    return result.get(_RESULT)
