"""The machine's own Python, from its syntax tree straight to LLVM.

numba still types and lowers each operation, so the code means what it would mean there. What is left out is its
analysis of bytecode and its search for a fixed point of types, which take most of a first run. The language is what
the machine needs: assignments, `if`, `for`, `while`, tuples, and calls. A plain function is expanded at each call.
"""

import ast
import builtins
import enum
import inspect
import operator
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.core.ir import Loc

from .operands import Computed, Emitter, Known, Operand, Untranslatable, folded
from .sources import is_ours, syntax_of
from .variables import LoopHead, LoopTypes, Path, Scope, merged

_OPERATORS: dict[type, Any] = {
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
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NAMESPACES = (ModuleType, type, enum.Enum)

# Called at the head of each loop, with the function's arguments, the loop's iterator or None, and its place.
LoopHook = Callable[[Emitter, Sequence[Operand], Computed | None, Any], None]


@dataclass
class Translation:
    """What the functions that are expanded into one LLVM function share."""

    emitter: Emitter
    loop_types: LoopTypes
    on_loop: LoopHook | None = None
    lists: list[Computed] = field(default_factory=list)  # slots, each with the last list that one expression made

    def expand(
        self,
        function: Any,
        arguments: Sequence[Operand],
        constants: Mapping[str, Any] = {},
        trail: tuple[Any, ...] = (),
    ) -> Operand:
        """`constants` stand in for the globals of those names. `trail` is the calls that have led here."""
        return _Body(self, function, arguments, constants, trail).result()

    def own(self, made: Computed) -> None:
        context, builder = self.emitter.context, self.emitter.builder
        slot = cgutils.alloca_once(builder, made.value.type)  # which starts as zero
        context.nrt.decref(builder, made.type, builder.load(slot))
        builder.store(made.value, slot)
        self.lists.append(Computed(made.type, slot))

    def free_lists(self) -> None:
        for kind, slot in self.lists:
            self.emitter.context.nrt.decref(self.emitter.builder, kind, self.emitter.builder.load(slot))


class _Loop(NamedTuple):
    exits: list[Path]
    returning: list[Path]


class _Body:
    """A path that has ended is left open, with no branch, until the place where it joins others is known."""

    def __init__(
        self, whole: Translation, function: Any, arguments: Sequence[Operand], constants: Any, trail: tuple[Any, ...]
    ) -> None:
        self.whole, self.emitter, self.builder = whole, whole.emitter, whole.emitter.builder
        self.code, self.arguments, self.trail = function.__code__, arguments, trail
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        closure = dict(zip(self.code.co_freevars, cells, strict=True))
        self.globals = ChainMap(closure, constants, function.__globals__, vars(builtins))
        self.scope, self.is_reachable = Scope(self.emitter), True
        self.scope.names.update(zip(self.code.co_varnames[: self.code.co_argcount], arguments, strict=True))
        self.loops: list[_Loop] = []
        self.returns: list[tuple[Any, Operand]] = []

    def result(self) -> Operand:
        syntax = syntax_of(self.code)
        if isinstance(syntax, ast.Lambda):
            return self.evaluate(syntax.body)
        self.run(syntax.body)
        if self.is_reachable:
            self.returns.append((self.builder.block, Known(None)))
        return self.meet(self.returns)

    def place(self, line: int) -> Any:
        return Loc(self.code.co_filename, line)

    # Paths

    def here(self) -> list[Path]:
        paths, self.is_reachable = [Path(self.builder.block, self.scope)] * self.is_reachable, False
        return paths

    def lead_to(self, target: Any, blocks: Sequence[Any]) -> None:
        for block in blocks:
            self.builder.position_at_end(block)
            self.builder.branch(target)
        self.builder.position_at_end(target)

    def enter(self, blocks: Sequence[Any]) -> None:
        if len(blocks) == 1:
            self.builder.position_at_end(blocks[0])
        elif blocks:
            self.lead_to(self.builder.append_basic_block(), blocks)

    def join(self, paths: Sequence[Path]) -> None:
        self.enter([it.block for it in paths])
        self.scope, self.is_reachable = Scope(self.emitter, self.builder.block, paths), bool(paths)

    def meet(self, results: Sequence[tuple[Any, Operand]]) -> Operand:
        self.enter([block for block, _ in results])
        return merged(self.emitter, self.builder.block, results) or Known(None)

    def fork(self, condition: Operand) -> tuple[list[Any], list[Any]]:
        """The blocks where it holds, and those where it does not. A side that is never taken has none."""
        if isinstance(condition, Known):
            return ([self.builder.block], []) if condition.value else ([], [self.builder.block])
        holds, fails = self.builder.append_basic_block(), self.builder.append_basic_block()
        self.builder.cbranch(self.emitter.is_true(condition), holds, fails)
        return [holds], [fails]

    def test(self, node: ast.expr) -> tuple[list[Any], list[Any]]:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.test(node.operand)[::-1]
        if not isinstance(node, ast.BoolOp):
            return self.fork(self.evaluate(node))
        is_or, open_blocks = isinstance(node.op, ast.Or), [self.builder.block]
        settled: list[Any] = []
        for part in node.values:
            if open_blocks:
                self.enter(open_blocks)
                holds, fails = self.test(part)
                open_blocks, settled = (fails, settled + holds) if is_or else (holds, settled + fails)
        return (settled, open_blocks) if is_or else (open_blocks, settled)

    def branches(self, node: ast.expr) -> tuple[list[Path], ...]:
        return tuple([Path(block, self.scope) for block in side] for side in self.test(node))

    # Statements

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if not self.is_reachable:
                return
            try:
                self.execute(statement)
            except Untranslatable as error:
                error.add_note(f"at {self.code.co_filename}:{statement.lineno}")
                raise

    def execute(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)):
                for target, part in zip(targets, self.spread(parts), strict=True):
                    self.assign(target, part)
            case ast.Assign(targets, value):
                result = self.evaluate(value)
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.evaluate(value))
            case ast.AugAssign(target, symbol, value):
                self.assign(target, self.apply(symbol, node, self.evaluate(target), self.evaluate(value)))
            case ast.If(condition, body, otherwise):
                ends = []
                for paths, statements in zip(self.branches(condition), (body, otherwise), strict=True):
                    self.join(paths)
                    self.run(statements)
                    ends += self.here()
                self.join(ends)
            case ast.For(orelse=[]) | ast.While(orelse=[]):
                self.loop(node)
            case ast.Break():
                self.loops[-1].exits.extend(self.here())
            case ast.Continue():
                self.loops[-1].returning.extend(self.here())
            case ast.Return(value):
                result = self.evaluate(value) if value else Known(None)
                self.returns.append((self.here()[0].block, result))
            case ast.Pass():
                pass
            case _:
                raise Untranslatable(f"the machine's code cannot use {ast.unparse(node)!r}")

    def assign(self, target: ast.expr, value: Operand) -> None:
        match target:
            case ast.Name(name):
                self.scope.names[name] = value
            case ast.Tuple(targets):
                for inner, item in zip(targets, self.emitter.items_of(value), strict=True):
                    self.assign(inner, item)
            case ast.Attribute(owner, name):
                self.emitter.set_attribute(self.evaluate(owner), name, value)
            case ast.Subscript(owner, index):
                self.emitter.operate(operator.setitem, self.evaluate(owner), self.evaluate(index), value)
            case _:
                raise Untranslatable(f"the machine's code cannot assign to {ast.unparse(target)}")

    def loop(self, node: ast.For | ast.While) -> None:
        iterator = self.emitter.iterator(self.evaluate(node.iter)) if isinstance(node, ast.For) else None
        (entry,), block, loop = self.here(), self.builder.append_basic_block(), _Loop([], [])
        self.lead_to(block, [entry.block])
        assigned = {it.id for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
        self.scope = head = LoopHead(self.emitter, block, entry, (node, self.trail), assigned, self.whole.loop_types)
        if isinstance(node, ast.For) and iterator:
            self.count_turn(iterator, node)
            item, is_valid = self.emitter.next_item(iterator)
            (body,), (end,) = self.fork(Computed(types.boolean, is_valid))
            loop.exits.append(Path(end, head))
            self.join([Path(body, head)])
            self.assign(node.target, item)
        elif isinstance(node, ast.While):
            inside, outside = self.branches(node.test)
            loop.exits.extend(outside)
            self.join(inside)
            self.count_turn(None, node)
        self.loops.append(loop)
        self.run(node.body)
        self.loops.pop()
        self.join(loop.returning + self.here())
        returning = self.here()
        self.lead_to(block, [it.block for it in returning])
        head.close(returning)
        self.join(loop.exits)

    def count_turn(self, iterator: Computed | None, node: ast.stmt) -> None:
        if self.whole.on_loop and (iterator or self.is_reachable):
            self.whole.on_loop(self.emitter, self.arguments, iterator, self.place(node.lineno))

    # Expressions

    def evaluate(self, node: ast.expr) -> Operand:
        match node:
            case ast.Constant(value):
                return Known(value)
            case ast.Name(name):
                return self.named(name)
            case ast.Attribute(owner, name):
                operand = self.evaluate(owner)
                is_namespace = isinstance(operand, Known) and isinstance(operand.value, _NAMESPACES)
                return Known(getattr(operand.value, name)) if is_namespace else self.emitter.attribute(operand, name)
            case ast.Call():
                return self.call(node)
            case ast.BinOp(left, symbol, right):
                return self.apply(symbol, node, self.evaluate(left), self.evaluate(right))
            case ast.UnaryOp(symbol, operand_node):
                return self.apply(symbol, node, self.evaluate(operand_node))
            case ast.Compare(left, [ast.In() | ast.NotIn() as symbol], [ast.Tuple(options)]):
                either = ast.BoolOp(ast.Or(), [_like(node, ast.Compare(left, [ast.Eq()], [it])) for it in options])
                return self.evaluate(
                    either if isinstance(symbol, ast.In) else _like(node, ast.UnaryOp(ast.Not(), either))
                )
            case ast.Compare(left, symbols, rights):
                return self.compare(node, self.evaluate(left), symbols, rights)
            case ast.BoolOp(symbol, [first, *rest]):
                then = rest[0] if len(rest) == 1 else ast.BoolOp(symbol, rest)
                return self.short_circuit(self.evaluate(first), isinstance(symbol, ast.Or), lambda: self.evaluate(then))
            case ast.IfExp(condition, body, otherwise):
                holds, fails = self.test(condition)
                return self.meet(
                    self.on(holds, lambda: self.evaluate(body)) + self.on(fails, lambda: self.evaluate(otherwise))
                )
            case ast.Tuple(parts):
                return self.emitter.tuple_of(self.spread(parts))
            case ast.List([only]):
                item = self.evaluate(only)
                kind = types.List(types.unliteral(self.emitter.type_of(item)))
                return self.owned(
                    Computed(kind, self.emitter.context.build_list(self.builder, kind, [self.emitter.value_of(item)]))
                )
            case ast.Subscript(owner, index):
                return self.emitter.item(self.evaluate(owner), self.evaluate(index))
            case ast.Slice(start, stop, None):
                ends = [self.evaluate(it) if it else Known(None) for it in (start, stop)]
                if all(isinstance(it, Known) for it in ends):
                    return Known(slice(*(it.value for it in ends)))
                return self.emitter.call(Known(slice), ends, {}, None)
        raise Untranslatable(f"the machine's code cannot use {ast.unparse(node)!r}")

    def named(self, name: str) -> Operand:
        if name not in self.code.co_varnames:
            return Known(self.globals[name])
        if (value := self.scope.read(name)) is None:
            raise Untranslatable(f"{name} is read before it has a value")
        return value

    def spread(self, nodes: Sequence[ast.expr]) -> list[Operand]:
        parts = (
            self.emitter.items_of(self.evaluate(it.value)) if isinstance(it, ast.Starred) else [self.evaluate(it)]
            for it in nodes
        )
        return [it for part in parts for it in part]

    def on(self, blocks: Sequence[Any], compute: Callable[[], Operand]) -> list[tuple[Any, Operand]]:
        if not blocks:
            return []
        self.enter(blocks)
        result = compute()
        return [(self.builder.block, result)]

    def short_circuit(self, first: Operand, settles_if: bool, rest: Callable[[], Operand]) -> Operand:
        holds, fails = self.fork(first)
        settled, unsettled = (holds, fails) if settles_if else (fails, holds)
        return self.meet(self.on(settled, lambda: first) + self.on(unsettled, rest))

    def compare(
        self, node: ast.expr, left: Operand, symbols: Sequence[ast.cmpop], rights: Sequence[ast.expr]
    ) -> Operand:
        right = self.evaluate(rights[0])
        result = self.apply(symbols[0], node, left, right)
        if len(symbols) == 1:
            return result
        return self.short_circuit(result, False, lambda: self.compare(node, right, symbols[1:], rights[1:]))

    def apply(self, symbol: ast.AST, node: ast.expr | ast.stmt, *operands: Operand) -> Operand:
        if not (operation := _OPERATORS.get(type(symbol))):
            raise Untranslatable(f"the machine's code cannot use {ast.unparse(node)!r}")
        return folded(operation, operands) or self.owned(
            self.emitter.operate(operation, *operands, place=self.place(node.lineno))
        )

    def owned(self, result: Operand) -> Operand:
        if isinstance(result, Computed) and isinstance(result.type, types.List):
            self.whole.own(result)
        return result

    def call(self, node: ast.Call) -> Operand:
        callee, arguments = self.evaluate(node.func), self.spread(node.args)
        keywords = {str(it.arg): self.evaluate(it.value) for it in node.keywords}
        if isinstance(callee, Known) and isinstance(callee.value, FunctionType) and is_ours(callee.value):
            if keywords or len(arguments) != callee.value.__code__.co_argcount:
                bound = inspect.signature(callee.value).bind(*arguments, **keywords)
                arguments = [
                    bound.arguments.get(name) or Known(it.default) for name, it in bound.signature.parameters.items()
                ]
            return self.whole.expand(callee.value, arguments, trail=(*self.trail, node))
        if isinstance(callee, Known) and callee.value is type:
            return Known(types.unliteral(self.emitter.type_of(*arguments)))
        return self.emitter.call(callee, arguments, keywords, self.place(node.func.end_lineno or node.lineno))


def _like(node: ast.expr, made: ast.expr) -> ast.expr:
    return ast.copy_location(made, node)
