"""Work an explanation's steps again in NumPy, from the arguments alone."""

from fractions import Fraction

import numpy as np

from ascendsim.signatures.evaluation import _bessel_k0

UNFOLLOWED = {"constant", "opaque", "unwritten", "host"}

_UFUNCS = {
    **{name: getattr(np, name) for name in ("add", "subtract", "multiply", "remainder", "maximum", "minimum")},
    "lt": np.less,
    "gt": np.greater,
    "le": np.less_equal,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "negate": np.negative,
    "abs": np.abs,
    "and": np.bitwise_and,
    "copysign": np.copysign,
    "sqrt": lambda first: np.sqrt(np.float64(first)),
    "divide": lambda first, second: first // second if first.dtype.kind in "iu" else first / second,
    "select": lambda first, second, old: first if second else old,
    "relu": lambda first: max(first, first.dtype.type(0)),
    "convert": lambda first: first,
    "exp": lambda first: np.exp(np.float64(first)),
    "exp2": lambda first: np.exp2(np.float64(first)),
    "log2": lambda first: np.log2(np.float64(first)),
    "bessel_k0": lambda first: _bessel_k0(np.array([first], np.float64))[0],
    "multiply_add": lambda *terms: float(exact(terms[0]) * exact(terms[1]) + exact(terms[2])),
    "sum": lambda *terms: sum(map(int, terms)),
}
_TO_WHOLE = {"cast": np.rint, "cast_floor": np.floor, "cast_ceil": np.ceil, "cast_trunc": np.trunc}


def exact(number):
    return Fraction(int(number) if number.dtype.kind in "iu" else float(number))


def _cast(operation, operand, dtype):
    if dtype.kind not in "iu":
        return operand
    whole = operand if operand.dtype.kind in "iu" else np.nan_to_num(_TO_WHOLE[operation](np.float64(operand)))
    return min(max(int(whole), np.iinfo(dtype).min), np.iinfo(dtype).max)


def _bytes_of(step, given, arrays):
    size = step.result.itemsize
    if step.operation == "input":
        return np.asarray(arrays[step.element.tensor])[step.element.at].tobytes()
    if step.operation in UNFOLLOWED:
        return step.result.tobytes()
    if step.operation in ("copy", "take", "view", "join"):
        return b"".join(given)
    if step.operation == "part":
        return given[0][int(step.note.split()[-1]) :][:size]
    operands = [np.frombuffer(bits, like.dtype)[0] for bits, like in zip(given, step.operands, strict=True)]
    with np.errstate(all="ignore"):
        if step.operation in _TO_WHOLE:
            result = _cast(step.operation, *operands, step.result.dtype)
        else:
            result = _UFUNCS[step.operation](*operands)
        result = np.array(result).astype(step.result.dtype)
    both_nan = result != result and step.result != step.result  # which NaN an operation gives is the host's own
    return (step.result if both_nan else result).tobytes()


def replayed(explanation, arrays):
    """The bytes of the last step. Every step's own result and operands must agree on the way."""
    made = []
    for at, step in enumerate(explanation.steps):
        given = [made[source] for source in step.sources]
        assert given == [operand.tobytes() for operand in step.operands], (at, step)
        made.append(_bytes_of(step, given, arrays))
        assert made[-1] == step.result.tobytes(), (at, step)
    return made[-1]


def unfollowed(explanation):
    """The steps whose numbers the replay has to take on trust."""
    return [step for step in explanation.steps if step.operation in UNFOLLOWED]
