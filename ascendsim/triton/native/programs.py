"""A kernel's graph as one LLVM function, which runs one program of the grid."""

from collections.abc import Sequence
from typing import NamedTuple

from ..ir.graph import ACCESSES, Node, Region, is_in_memory
from ..passes.buffers import Buffers, aligned, place_buffers
from .accesses import Accessor, Survey
from .assembly import Value, literal
from .blocks import Blocks
from .combining import Combiner, multiply
from .floats import lane_of
from .linking import ARGUMENTS, BLOCK, GRID, HEADER, HOST, RAISED, Link, Links, Operation, Site

_MOST_TAGS = 3
_PASSES_FOR_A_STEP = 64  # of a loop that must end, and so needs less of a budget
_LANES_FOR_A_STEP = 256  # in a pass of any other, so that a hang is found in about the same time whatever its blocks


class Text(NamedTuple):
    assembly: str
    links: list[Link]
    buffers: Buffers
    callbacks: list[Node]


class _Writer:
    def __init__(self, body: Region, counters: frozenset[int]) -> None:
        self.blocks = Blocks(place_buffers(body), self._step)
        self.code = self.blocks.code
        self.links, self.callbacks = Links(self.code), list[Node]()
        self._survey = Survey(body, counters)

    def region(self, region: Region) -> None:
        for node in region.nodes:
            with self.blocks.forgetting():
                if node.op in ACCESSES:
                    Accessor(self.blocks, self.links, self._survey, node).emit()
                else:
                    getattr(self, f"on_{node.op}", self._define)(node)
            for result in (it for it in node.results if not it.shape):
                self.blocks.scalars[result] = self.blocks.fetch(self.blocks.address(result), result.dtype)

    def _define(self, node: Node) -> None:
        if not node.shape:
            self.blocks.scalars[node] = self.blocks.compute(node)
        if (node, "") in self.blocks.buffers.offsets:
            self.blocks.fill(self.blocks.address(node), node, is_defining=bool(node.shape))

    def _step(self, node: Node, values: Sequence[Value]) -> Value:
        """Tell the trace of an operation on each lane, and give their tags."""
        code, links, width = self.code, self.links, max(it.width for it in values)
        operation = Operation(node.detail.result, node.detail.source, len(values) - 1)
        words = links.word(Site.of(node)), links.word(operation)
        tags = code.holding(literal(0, "i64", width))
        with code.counting(0, width) as lane:
            given = [code.lane(it, lane) for it in values]
            if operation.operands:
                tag = links.call("trace_step", *words, *given, *[0] * (_MOST_TAGS - operation.operands))
            else:
                tag = links.call("trace_constant", *words, *given)
            code.store(tag, code.offset(tags.address, lane, "i64"))
        return tags.get()

    def on_argument(self, node: Node) -> None:
        word = self.links.of_launch(ARGUMENTS + 2 * node.detail)
        bits = self.code.resize(word, f"i{node.dtype.primitive_bitwidth}")
        self.blocks.scalars[node] = self.code.cast("bitcast", bits, lane_of(node.dtype))

    def on_num_programs(self, node: Node) -> None:
        self.blocks.scalars[node] = self.code.resize(self.links.of_launch(GRID + node.detail), "i32")

    def on_program_id(self, node: Node) -> None:
        position = self.code.op("udiv", BLOCK, *(self.links.of_launch(GRID + axis) for axis in range(node.detail)))
        position = self.code.op("urem", position, self.links.of_launch(GRID + node.detail))
        self.blocks.scalars[node] = self.code.resize(position, "i32")

    def on_variable(self, node: Node) -> None:
        if not node.shape:
            self.blocks.variables[node] = self.code.slot(lane_of(node.dtype))

    def on_assign(self, node: Node) -> None:
        """Every new value is computed before any variable changes."""
        blocks, scalars, copies, spare = self.blocks, [], [], 0
        for variable, value in zip(node.detail, node.operands, strict=True):
            if not variable.shape:
                scalars.append((blocks.variables[variable], blocks.value(value)))
            elif is_in_memory(value) and value.op not in ("variable", "reshape"):
                copies.append((variable, blocks.address(value)))
            else:
                copies.append((variable, self.code.offset(blocks.address(node, "next"), spare)))
                blocks.fill(copies[-1][1], value)
                spare += aligned(variable)
        for slot, scalar in scalars:
            slot.set(scalar)
        for variable, source in copies:
            self.code.copy(blocks.address(variable), source, variable.size * variable.dtype.itemsize)

    def on_assemble(self, node: Node) -> None:
        blocks, stride = self.blocks, len(node.shape) + 1
        for at, steps in enumerate(node.detail):
            piece, *offsets = node.operands[at * stride : (at + 1) * stride]
            for index in blocks.each(piece.shape):
                place = blocks.viewed(index, list(enumerate(steps)), offsets)
                blocks.write(blocks.address(node), node, place, blocks.value(piece, index))

    def on_reduce(self, node: Node) -> None:
        Combiner(self.blocks, node).emit()

    on_scan = on_reduce

    def on_dot(self, node: Node) -> None:
        multiply(self.blocks, node)

    def on_python(self, node: Node) -> None:
        self.links.call("call_host", HOST, len(self.callbacks))
        self.callbacks.append(node)

    def on_barrier(self, node: Node) -> None:
        self.links.call("barrier", self.links.word(Site.of(node, "sync_block_all")))

    def on_if(self, node: Node) -> None:
        taken, otherwise, after = self.code.labels(3)
        self.code.fork(self.blocks.value(node.operands[0]), taken, otherwise)
        self.region(node.regions[0])
        self.code.jump(after, then=otherwise)
        self.region(node.regions[1])
        self.code.jump(after)

    def on_loop(self, node: Node) -> None:
        code, (condition, body), (start, again, after) = self.code, node.regions, self.code.labels(3)
        passes = code.holding(literal(0, "i64"))
        code.jump(start)
        self.region(condition)
        code.fork(self.blocks.value(condition.yields[0]), again, after)
        self.region(body)
        passes.set(count := code.op("add", passes.get(), 1))
        period = _PASSES_FOR_A_STEP if node.detail == "finite" else 1
        widest = max((it.size for region in node.regions for it in region.walk()), default=1)
        steps = 1 + widest // _LANES_FOR_A_STEP * (node.detail != "finite")
        with code.when(code.compare("eq", code.op("urem", count, period), 0)):
            self.links.call("end_pass", self.links.word(Site.of(node, "a loop")), steps, int(node.detail == "while"))
        code.jump(start, then=after)


def write_program(body: Region, counters: frozenset[int]) -> Text:
    writer = _Writer(body, counters)
    writer.region(body)
    writer.code.do(f"ret i32 0\n{RAISED}:\nret i32 1")
    assembly = "\n".join([*writer.code.declarations.values(), writer.code.function(HEADER)])
    return Text(assembly, list(writer.links.wanted), writer.blocks.buffers, writer.callbacks)
