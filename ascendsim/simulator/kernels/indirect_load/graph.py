"""One call as the fusion compiler sees it: three expressions, the layout of each array in them, and a reduction."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....signatures.expressions import BOOL, Expression
from ....signatures.indirect_load import parse_fusion
from .layouts import Layout, classify, dense

MAX_OPERANDS = 8


class Side(NamedTuple):
    """An expression, the layouts of its arrays, and the layout of its result: theirs if they agree, or else dense."""

    expression: Expression
    layouts: Mapping[str, Layout]
    result: Layout


@dataclass(frozen=True)
class Graph:
    """`reduced` leaves out the axes of extent 1, so it is empty where the reduction would do nothing."""

    before: Side
    indexing: Side
    after: Side
    dtypes: Mapping[str, np.dtype]
    axis: int
    reduced: tuple[int, ...]
    dynamic: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.indexing.result.shape

    def elements_from(self, dimension: int) -> int:
        return math.prod(self.shape[dimension:])

    def letters(self, start: int) -> str:
        """R for each run of reduced dimensions from `start` on, and A for each run of kept ones."""
        marks = ["AR"[at in self.reduced] for at in range(start, len(self.shape)) if self.shape[at] > 1]
        return "".join(mark for at, mark in enumerate(marks) if at == 0 or mark != marks[at - 1])

    def fold_extents(self, start: int) -> tuple[int, int, int]:
        """A tile from dimension `start` on as (kept, reduced, kept) elements, where its letters change at most once."""
        length = math.prod(self.shape[at] for at in self.reduced)
        kept = self.elements_from(start) // length
        return (1, length, kept) if self.letters(start) == "RA" else (kept, length, 1)


def peel(expression: Expression) -> tuple[Expression, Expression]:
    """What is under the outermost one-argument operations, and those operations applied to an array called y."""
    if len(expression.arguments) != 1 or expression.arguments[0].dtype == BOOL:
        return expression, Expression("array", expression.dtype, value="y")
    inside, outside = peel(expression.arguments[0])
    return inside, expression._replace(arguments=(outside,))


def build_graph(
    x: np.ndarray,
    index: np.ndarray,
    axis: int,
    reduce_axes: tuple[int, ...] | None,
    dynamic_shapes: bool,
    operands: Mapping[str, np.ndarray],
    **options: Any,
) -> Graph:
    if len(operands) > MAX_OPERANDS:
        raise ValueError(f"operands has {len(operands)} arrays, and the kernels take at most {MAX_OPERANDS}")
    fusion = parse_fusion(x, index, operands, options["input_expr"], options["index_expr"], options["post_expr"])
    arrays = {"x": x, "index": index, **operands}

    def side(expression: Expression, shape: tuple[int, ...]) -> Side:
        layouts = {
            name: classify(name, arrays[name], shape, dynamic_shapes) for name in expression.uses() if name != "y"
        }
        agreed = set(layouts.values())
        return Side(expression, layouts, agreed.pop() if len(agreed) == 1 else dense(shape, dynamic_shapes))

    return Graph(
        before=side(fusion.before, x.shape),
        indexing=side(fusion.indexing, index.shape),
        after=side(fusion.after, index.shape)._replace(result=dense(index.shape)),
        dtypes={name: array.dtype for name, array in arrays.items()},
        axis=axis,
        reduced=tuple(at for at in reduce_axes or () if index.shape[at] > 1),
        dynamic=dynamic_shapes,
    )
