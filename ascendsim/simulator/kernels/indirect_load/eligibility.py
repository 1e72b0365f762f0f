"""Why a template cannot run a graph. These rules are the vendor's."""

from collections.abc import Iterator

from ....signatures.expressions import Expression
from .graph import Graph, Side, peel


def _changes_twice(graph: Graph, start: int) -> Iterator[str]:
    if len(graph.letters(start)) > 2:
        yield f"reduced (R) and kept (A) axes alternate as {graph.letters(start)} within a tile"


def _y_repeats(graph: Graph) -> Iterator[str]:
    if graph.after.expression.uses().count("y") > 1:
        yield "post_expr uses y more than once"


def _simd(graph: Graph) -> Iterator[str]:
    if graph.reduced and graph.reduced[0] < graph.axis:
        yield f"axis {graph.reduced[0]} is reduced, and lies before the gather's axis {graph.axis}"
    yield from _changes_twice(graph, graph.axis)


def _simt(graph: Graph) -> Iterator[str]:
    if graph.reduced:
        yield from _changes_twice(graph, graph.reduced[0])
    if peel(graph.before.expression)[0].operation != "array":
        yield "input_expr has an operation of more than one argument"
    yield from _y_repeats(graph)
    sides = graph.before, graph.indexing, graph.after
    if any(node.operation == "bessel_k0" for side in sides for node in side.expression.walk()):
        yield "bessel_k0 has no scalar form"


def _takes_broadcast(expression: Expression, side: Side) -> bool:
    arguments = (it for node in expression.walk() if len(node.arguments) > 1 for it in node.arguments)
    broadcast = {name for name, layout in side.layouts.items() if 0 in layout.strides}
    return any(it.operation == "literal" or (it.operation == "array" and it.value in broadcast) for it in arguments)


def _sk(graph: Graph) -> Iterator[str]:
    yield from _y_repeats(graph)
    for name, side in (("input_expr", graph.before), ("index_expr", graph.indexing)):
        if _takes_broadcast(side.expression, side):
            yield f"{name} combines a literal or a broadcast array with another argument"
    for node in graph.after.expression.walk():
        takes_y = any(it.operation == "array" and it.value == "y" for it in node.arguments)
        if takes_y and _takes_broadcast(node, graph.after):
            yield "the operation on y in post_expr takes a literal or a broadcast array"
            break


def obstacles(graph: Graph, path: str) -> list[str]:
    return list({"simd": _simd, "simt": _simt, "sk": _sk}[path](graph))
