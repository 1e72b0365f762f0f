"""Reductions, scans and the matrix product. Their orders of summation are fixed, so their bits repeat."""

from collections.abc import Sequence

from ..ir.graph import Node
from ..passes.linearity import row_axis
from .assembly import Slot, Value
from .blocks import WIDTH, Blocks, Index, Position
from .lanes import operate

_PRODUCT_ROWS = 6  # of vectors whose sums fit in the host's registers


class Combiner:
    def __init__(self, blocks: Blocks, node: Node) -> None:
        self.blocks, self.code, self.node = blocks, blocks.code, node
        self.shape, self.axis = node.operands[0].shape, node.detail.axis
        self.extent = self.shape[self.axis]

    def _lanes(self, index: Index) -> list[Value]:
        return [self.code.widen(self.blocks.value(it, index), index.width) for it in self.node.operands]

    def _combine(self, earlier: Sequence[Value], later: Sequence[Value]) -> list[Value]:
        (region,), scalars = self.node.regions, self.blocks.scalars
        for pair, *values in zip(region.parameters, earlier, later, strict=True):
            scalars |= zip(pair, values, strict=True)
        for node in region.nodes:
            scalars[node] = self.blocks.compute(node)
        return [self.code.widen(self.blocks.value(it), earlier[0].width) for it in region.yields]

    def _accumulate(self, totals: Sequence[Slot], index: Index) -> list[Value]:
        combined = self._combine([it.get() for it in totals], self._lanes(index))
        for total, value in zip(totals, combined, strict=True):
            total.set(value)
        return combined

    def _put(self, index: Index, values: Sequence[Value]) -> None:
        if self.node.op == "reduce":
            index = Index(index.axes[: self.axis] + index.axes[self.axis + 1 :], index.width)
        for result, value in zip(self.node.results, values, strict=True):
            self.blocks.write(self.blocks.address(result), result, index, value)

    def _in_order(self, row: Index) -> None:
        def step(count: Value | int) -> Index:
            return row.replacing(
                self.axis, self.blocks.scaled(count, -1, self.extent - 1) if self.node.detail.reverse else count
            )

        first = self._lanes(step(0))
        totals = [self.code.holding(it) for it in first]
        if self.node.op == "scan":
            self._put(step(0), first)
        if self.extent > 1:
            with self.blocks.forgetting(), self.code.counting(1, self.extent) as count:
                index = step(count)
                combined = self._accumulate(totals, index)
                if self.node.op == "scan":
                    self._put(index, combined)
        if self.node.op == "reduce":
            self._put(row, [it.get() for it in totals])

    def _in_vectors(self, row: Index) -> None:
        """A partial result for each lane of a vector, then a tree over those, and then the lanes that are left."""
        width = min(WIDTH, 1 << self.extent.bit_length() - 1)
        whole = self.extent - self.extent % width
        totals = [self.code.holding(it) for it in self._lanes(row.replacing(self.axis, 0, width))]
        for index in self.blocks.vectors(row, self.axis, whole, start=width, width=width):
            self._accumulate(totals, index)
        values = [it.get() for it in totals]
        while width := width // 2:
            halves = ([self.code.shuffle(it, range(start, start + width)) for it in values] for start in (0, width))
            values = self._combine(*halves)
        totals = [self.code.holding(it) for it in values]
        for index in self.blocks.vectors(row, self.axis, self.extent, start=whole, width=1):
            self._accumulate(totals, index)
        self._put(row, [it.get() for it in totals])

    def emit(self) -> None:
        across = row_axis(self.shape)
        with self.blocks.rows(self.shape, self.axis, across) as row:
            if across != self.axis:
                for index in self.blocks.vectors(row, across, self.shape[across]):
                    self._in_order(index)
            elif self.node.detail.commutes:
                self._in_vectors(row)
            else:
                self._in_order(row)


def multiply(blocks: Blocks, node: Node) -> None:
    """Each element takes its terms in order, with one rounding for each."""
    code, (left, right, start), shape = blocks.code, node.operands, node.shape
    down, across = len(shape) - 2, len(shape) - 1
    with blocks.rows(shape, down, across) as batch:
        for columns in blocks.vectors(batch, across, shape[across]):
            for rows in blocks.vectors(batch, down, shape[down], width=_PRODUCT_ROWS):
                top = rows.axes[down].start
                tile = [columns.replacing(down, blocks.scaled(top, 1, row)) for row in range(rows.width)]
                totals = [code.holding(code.widen(blocks.value(start, it), columns.width)) for it in tile]
                with blocks.forgetting(), code.counting(0, left.shape[across]) as term:
                    factor = blocks.value(right, columns.replacing(down, term))
                    for index, total in zip(tile, totals, strict=True):
                        scale = blocks.value(left, Index((*index.axes[:across], Position(term))))
                        total.set(operate(code, "fma", node.dtype, node.dtype, None, scale, factor, total.get()))
                for index, total in zip(tile, totals, strict=True):
                    blocks.write(blocks.address(node), node, index, total.get())
