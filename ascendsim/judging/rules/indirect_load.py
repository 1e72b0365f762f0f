"""A reduction is right in any order, and each operation may be as inexact as the vendor says that it is.

The accuracy tables in the appendix of `asc-devkit` (0da921b91) give a 950's exp, log2 and division 1 ulp, without
subnormals. They list neither exp2 nor bessel_k0 for float32, which are held to the same.
"""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from ...signatures.evaluation import evaluate
from ...signatures.expressions import FLOAT32, Expression, widened
from ...signatures.indirect_load import parse_fusion
from ..comparison import at, both_nan, is_float, same_bits
from ..verdicts import Method
from .rule import Question, Rule, Ruling
from .sums import bounded_sums, finite_sums

MAX_VARIANTS = 256  # all that four inexact operations give
_BATCH_ELEMENTS = 1 << 16
_ONE_ULP = {"exp", "exp2", "log2", "bessel_k0", "divide"}

Variants = list[np.ndarray]


def _flushed(values: np.ndarray) -> np.ndarray:
    return np.where(abs(values) < np.finfo(FLOAT32).smallest_normal, values * 0, values)


def _results(node: Expression, arguments: tuple[np.ndarray, ...]) -> Iterator[np.ndarray]:
    """What one operation may give, the reference's result first."""

    def apply(*values: np.ndarray) -> np.ndarray:
        leaves = tuple(Expression("array", it.dtype, value=str(place)) for place, it in enumerate(values))
        return evaluate(node._replace(arguments=leaves), {str(place): it for place, it in enumerate(values)})

    yield (result := apply(*arguments))
    if node.operation in _ONE_ULP:
        yield from (np.where(np.isfinite(result), np.nextafter(result, end), result) for end in (-np.inf, np.inf))
        yield _flushed(apply(*map(_flushed, arguments)))
    elif node.operation in ("maximum", "minimum"):  # either of two zeros
        yield apply(*arguments[::-1])
    elif node.operation == "relu":
        yield np.where(arguments[0] == 0, arguments[0], result)
    elif node.operation == "copysign":  # a NaN may have either sign
        yield np.where(arguments[1] != arguments[1], -result, result)


def _variants(node: Expression, arrays: Mapping[str, Variants]) -> Variants:
    if node.operation == "array":
        return arrays[node.value]
    if node.operation == "literal":
        return [np.asarray(node.value)]
    choices = itertools.product(*(_variants(argument, arrays) for argument in node.arguments))
    distinct: dict[bytes, np.ndarray] = {}
    for arguments in itertools.islice(choices, MAX_VARIANTS):
        for result in _results(node, arguments):
            distinct.setdefault(result.tobytes(), result)
    return list(distinct.values())[:MAX_VARIANTS]


def _terms(question: Question, places: np.ndarray) -> np.ndarray:
    """For each variant of the arithmetic, the values of `post_expr` at these flat places of `index`."""
    x, index, axis, operands = (question.arguments[name] for name in ("x", "index", "axis", "operands"))
    texts = (question.arguments[name] for name in ("input_expr", "index_expr", "post_expr"))
    fusion, arrays = parse_fusion(x, index, operands, *texts), {"x": x, "index": index, **operands}

    def picked(expression: Expression, shape: tuple[int, ...], where: tuple[np.ndarray, ...]) -> dict[str, Variants]:
        used = {name: np.broadcast_to(arrays[name], shape)[where] for name in expression.uses() if name != "y"}
        return {name: [values.astype(widened(values.dtype))] for name, values in used.items()}

    here = np.unravel_index(places, index.shape)
    # The reference has refused any index out of range that matters.
    chosen = _variants(fusion.indexing, picked(fusion.indexing, index.shape, here))[0].clip(0, x.shape[axis] - 1)
    y = _variants(fusion.before, picked(fusion.before, x.shape, (*here[:axis], chosen, *here[axis + 1 :])))
    return np.stack(_variants(fusion.after, picked(fusion.after, index.shape, here) | {"y": y}))


def _reducible(terms: np.ndarray, reduce: str, observed: np.ndarray) -> np.ndarray:
    """Each reduction is monotonic, so the least and the greatest variants of its terms bound it."""
    least, most = np.fmin.reduce(terms), np.fmax.reduce(terms)
    if reduce == "sum" and is_float(terms.dtype):
        low = finite_sums(np.nan_to_num(least).astype(np.float64), FLOAT32)[0]
        high = finite_sums(np.nan_to_num(most).astype(np.float64), FLOAT32)[1]
        low, high = (end.astype(FLOAT32).astype(observed.dtype) for end in (low, high))
        finite = (least < np.inf).all(0) & (most > -np.inf).all(0)
        special = bounded_sums(least, observed) | bounded_sums(most, observed)
        right = (finite & (low <= observed) & (observed <= high)) | (special & ~np.isfinite(observed))
    else:
        low, high = (getattr(ends, reduce)(0).astype(observed.dtype) for ends in (least, most))
        right = (low <= observed) & (observed <= high)
    return right | ((terms != terms).any((0, 1)) & (observed != observed))


def _admits(question: Question) -> Ruling:
    index, reduce, axes = (question.arguments[name] for name in ("index", "reduce", "reduce_axes"))
    (doubted,), (output,), axes = question.doubted, question.observed, axes or ()
    places = np.moveaxis(np.arange(index.size).reshape(index.shape), axes, range(len(axes))).reshape(-1, output.size)
    rejected = []
    for batch in np.array_split(doubted, min(doubted.size, 1 + doubted.size * len(places) // _BATCH_ELEMENTS)):
        terms, observed = _terms(question, places[:, batch]), at(output, batch)
        if reduce:
            right = _reducible(terms, reduce, observed)
        else:
            values = terms[:, 0].astype(observed.dtype)
            right = (same_bits(values, observed) | both_nan(values, observed)).any(0)
        rejected.append(batch[~right])
    return Ruling((np.concatenate(rejected),), Method.ROUNDING_BOUND if reduce == "sum" else Method.ENUMERATION)


RULE = Rule(admits=_admits, compacts=False)
