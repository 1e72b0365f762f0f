"""Which values each value is made from, and what follows from that."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ..ir.graph import ACCESSES, Node, Region, operand

Inflows = dict[Node, list[Node]]
ANYWHERE = -1  # among the arguments that a pointer may point into: it was made from an integer
_COMMUTING = {f"tl.atomic_{it}" for it in ("add", "max", "min", "and", "or", "xor")}
_HAS_EFFECT = ("store", "atomic", "python", "barrier", "if", "loop")


def inflows(body: Region) -> Inflows:
    sources: Inflows = defaultdict(list)
    for node in body.walk():
        if node.op == "assign":
            for variable, value in zip(node.detail, node.operands, strict=True):
                sources[variable].append(value)
        elif node.op in ("reduce", "scan"):
            (region,) = node.regions
            for *ends, pair, result in zip(node.operands, region.yields, region.parameters, node.results, strict=True):
                for target in (*pair, result):
                    sources[target] += ends
        else:
            sources[node] += node.operands
            for result in node.results:
                sources[result].append(node)
    return sources


def spread(sources: Inflows, seeds: Iterable[Node], passes: Callable[[Node], bool]) -> set[Node]:
    """The seeds, and all that they flow into through nodes that `passes`."""
    users: Inflows = defaultdict(list)
    for node, inputs in sources.items():
        for source in inputs:
            users[source].append(node)
    return reach(seeds, lambda node: filter(passes, users[node]))


def reach(seeds: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found = set(seeds)
    unvisited = list(found)
    while unvisited:
        for node in neighbours(unvisited.pop()):
            if node not in found:
                found.add(node)
                unvisited.append(node)
    return found


def pointees(body: Region) -> dict[Node, frozenset[int]]:
    """For each access, the arguments that its pointer may come from."""
    sources = inflows(body)

    def earlier(node: Node) -> list[Node]:
        return [] if node.op in ACCESSES else [it for it in sources[node] if it.dtype.is_ptr()]

    def origins(access: Node) -> frozenset[int]:
        roots = (it for it in reach([access.operands[0]], earlier) if not earlier(it))
        return frozenset(it.detail if it.op == "argument" else ANYWHERE for it in roots)

    return {node: origins(node) for node in body.walk() if node.op in ACCESSES and operand(node, "pointer")}


def counters(body: Region) -> frozenset[int]:
    """The arguments that only one kind of integer atomic touches, on whole blocks, and whose old values are not used.

    Such updates give the same result in any order, so there is no race among them to look for.
    """
    used, kinds = {it for node in body.walk() for it in node.operands}, defaultdict[int, set[str | None]](set)
    for node, found in pointees(body).items():
        is_update = node.op == "atomic" and node.size > 1 and node.dtype.is_int() and node.results[0] not in used
        for argument in found:
            kinds[argument].add(node.detail.name if is_update and len(found) == 1 else None)
    commuting = (at for at, names in kinds.items() if len(names) == 1 and names <= _COMMUTING)
    return frozenset(() if ANYWHERE in kinds else commuting)


def prune(body: Region) -> None:
    """Drop what has no effect. That includes a load whose value is not used, as in Triton's compiler."""
    sources, roots = inflows(body), []
    for node in body.walk():
        if node.op in _HAS_EFFECT:
            roots += [node, *(node.regions[0].yields if node.op == "loop" else ())]
        elif node.op in ("reduce", "scan"):
            sources[node] = [*node.operands, *node.regions[0].yields]
            for result in node.results:
                sources[result].append(node)
    live = reach(roots, sources.__getitem__)

    def sweep(region: Region) -> None:
        for node in region.nodes:
            if node.op == "assign":
                kept = [pair for pair in zip(node.detail, node.operands, strict=True) if pair[0] in live]
                node.detail, node.operands = tuple(it for it, _ in kept), tuple(it for _, it in kept)
            for inner in node.regions:
                sweep(inner)
        region.nodes = [it for it in region.nodes if it in live or (it.op == "assign" and it.operands)]

    sweep(body)
