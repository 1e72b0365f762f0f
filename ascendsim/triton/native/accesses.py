"""Loads, stores and atomics. Each row of lanes is handed to the machine, which checks it and moves its bytes."""

from ..ir.graph import Node, Region, operand
from ..passes.flows import ANYWHERE, pointees
from ..passes.linearity import Growth, Linearity, row_axis
from . import linking
from .assembly import Value, literal
from .blocks import WIDTH, Blocks, Index
from .floats import lane_of
from .lanes import operate
from .linking import ALL_REGIONS, ARGUMENTS, Counter, Links, Operation, RowFields, Site

_UPDATES = {"max": "maximum", "min": "minimum"}


class Survey:
    """What an access needs to know of the rest of its kernel."""

    def __init__(self, body: Region, counters: frozenset[int]) -> None:
        self.pointees, self.linearity, self._counters = pointees(body), Linearity(), counters
        used = {it for node in body.walk() for it in node.operands}
        loops = [it for it in body.walk() if it.op == "loop" and it.detail == "while"]
        self._in_while = {node for loop in loops for region in loop.regions for node in region.walk()}
        self._observing = {it for it in self.pointees if it.op == "atomic" and it.size == 1 and it.results[0] in used}
        self._swapped = {found for node, found in self.pointees.items() if node.detail.name == "tl.atomic_cas"}

    def traits(self, node: Node) -> int:
        """Only single atomics order memory, and only if some program looks at what one of them finds."""
        mask, access = operand(node, "mask"), node.detail
        if node.op == "atomic":
            is_observing = node in self._observing
            return (
                linking.OVERWRITES * (access.name == "tl.atomic_xchg")
                | linking.COMMUTES * bool(self.pointees[node] & self._counters)
                | linking.MAY_POLL * (is_observing and node in self._in_while)
                | linking.ACQUIRES * (access.acquires and is_observing)
                | linking.RELEASES * (access.releases and node.size == 1 and bool(self._observing))
            )
        is_dense = all(self.linearity.along(node.operands[0], at) != Growth.IRREGULAR for at in range(len(node.shape)))
        is_validated = node.op == "load" and self.pointees[node] in self._swapped
        reads_masked = mask is not None and is_dense and not self.linearity.is_rectangle(mask)
        return linking.READS_MASKED * reads_masked | linking.IS_VALIDATED * is_validated


class Accessor:
    def __init__(self, blocks: Blocks, links: Links, survey: Survey, node: Node) -> None:
        self.blocks, self.code, self.links, self.node = blocks, blocks.code, links, node
        self.axis = row_axis(node.shape)
        self.count = node.shape[self.axis] if node.shape else 1
        self.pointer, self.exact, self.traits = node.operands[0], operand(node, "exact"), survey.traits(node)
        self.is_linear = survey.linearity.along(self.pointer, self.axis) != Growth.IRREGULAR
        (self.argument,) = survey.pointees[node] if len(survey.pointees[node]) == 1 else (ANYWHERE,)

    def _at(self, row: Index, lane: Value | int) -> Index:
        return row.replacing(self.axis, lane) if self.node.shape else row

    def _row_of(self, block: Node | None, row: Index) -> Value | int:
        return self.blocks.element(self.blocks.address(block), block, row)[0] if block else 0

    def _list_addresses(self, row: Index, listed: Value, width: int) -> Value:
        """Put each lane's address in memory, and after them the exact ones. Returns whether any two differ."""
        code, differs = self.code, self.code.holding(literal(0, "i1"))
        for index in self.blocks.vectors(row, self.axis, self.count, width=width) if self.node.shape else [row]:
            place = code.offset(listed, index.axes[self.axis].start if index.axes else 0, "i64")
            addresses = code.widen(self.blocks.value(self.pointer, index), index.width)
            code.store(addresses, place)
            if self.exact:
                exact = code.widen(self.blocks.value(self.exact, index), index.width)
                code.store(exact, code.offset(place, self.count, "i64"))
                differs.set(code.op("or", differs.get(), code.any(code.compare("ne", addresses, exact))))
        return differs.get()

    def _addresses(self, row: Index, listed: Value) -> RowFields:
        code, value = self.code, self.blocks.value
        if not self.is_linear:
            return RowFields(is_listed=1, has_wrapped=self._list_addresses(row, listed, WIDTH))
        first, second = (value(self.pointer, self._at(row, min(lane, self.count - 1))) for lane in (0, 1))
        wraps = literal(0, "i1")
        if self.exact:
            for end in (self._at(row, lane) for lane in sorted({0, self.count - 1})):
                wraps = code.op("or", wraps, code.compare("ne", value(self.pointer, end), value(self.exact, end)))
            with code.when(wraps), self.blocks.forgetting():
                self._list_addresses(row, listed, 1)
        return RowFields(first=first, stride=code.op("sub", second, first), is_listed=wraps, has_wrapped=wraps)

    def emit(self) -> None:
        node, links, listed = self.node, self.links, self.blocks.address(self.node, "addresses")
        counter = Counter("tl_load" if node.op == "load" else "tl_store")
        links.call("begin_access", links.word(Site.of(node)), links.word(counter))
        links.describe(
            RowFields(
                region=0 if self.argument == ANYWHERE else links.of_launch(ARGUMENTS + 2 * self.argument + 1),
                regions=links.of_launch(ALL_REGIONS),
                count=self.count,
                size=node.dtype.itemsize,
                code=links.word(node.dtype),
                traits=self.traits,
                listed=listed,
            )
        )
        blocks = (operand(node, "value"), operand(node, "tags")) if node.op == "store" else (*node.results, None)[:2]
        with self.blocks.rows(node.shape, self.axis) as row:
            live, data, beside = (self._row_of(it, row) for it in (operand(node, "mask"), *blocks))
            links.describe(self._addresses(row, listed)._replace(live=live, data=data, beside=beside))
            links.call(f"{node.op}_row", links.row)
            if node.op == "atomic":
                self._update_row(row, listed)

    def _update_row(self, row: Index, listed: Value) -> None:
        """The machine has listed each lane's address, and after them its region, or 0 if it is left out."""
        code, node, blocks, links, kind = self.code, self.node, self.blocks, self.links, self.node.dtype
        given, update = (
            dict(zip(node.detail.roles, node.operands, strict=True)),
            node.detail.name.removeprefix("tl.atomic_"),
        )
        update = _UPDATES.get(update, update)
        with blocks.forgetting(), code.counting(0, self.count) as lane:
            index, place = self._at(row, lane), code.offset(listed, lane, "i64")
            with code.when(code.compare("ne", code.load(code.offset(place, self.count, "i64"), "i64"), 0)):
                address = code.load(place, "ptr")
                found = [code.load(address, lane_of(kind))]
                new = blocks.value(given["value"], index)
                if update == "cas":
                    expected = links.as_word(blocks.value(given["expected"], index))
                    new = code.select(code.compare("eq", links.as_word(found[0]), expected), new, found[0])
                elif update != "xchg":
                    new = operate(code, update, kind, kind, None, found[0], new)
                if "tags" in given:
                    step = links.word(Site.of(node, update)), links.word(Operation(kind, kind, 2))
                    found.append(
                        links.call("trace_update", links.row, *step, lane, new, blocks.value(given["tags"], index))
                    )
                code.store(new, address)
                for result, value in zip(node.results, found, strict=True):
                    blocks.write(blocks.address(result), result, index, value)
