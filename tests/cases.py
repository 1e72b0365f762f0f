"""The conformance cases, and the arrays that their recipes describe."""

import hashlib
import json
import math
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ascendsim.operators import OPERATORS

CASES = [
    json.loads(line)
    for name in OPERATORS
    for line in (Path(__file__).parent / "conformance" / f"{name}.jsonl").read_text().splitlines()
]


def splitmix64(seed, count):
    state = np.arange(1, count + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15 + seed * 0xD1342543DE82EF95 % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ state >> shift) * factor
    return state


def elements(recipe):
    dtype, count = np.dtype(recipe["dtype"]), math.prod(recipe["shape"])
    words = splitmix64(recipe.get("seed", 0), recipe.get("of", count))
    fractions = np.ldexp((words >> 40).astype(np.float32), -24)
    match recipe["kind"]:
        case "zeros":
            return np.zeros(count, dtype)
        case "list":
            return np.array([float(it) if isinstance(it, str) else it for it in recipe["values"]], dtype)
        case "runs":
            return np.array(recipe["values"], dtype).repeat(recipe["counts"])
        case "real":
            return np.ldexp(fractions - 0.5, (words % 9).astype(np.int32) - 4).astype(dtype)
        case "ints":
            return ((words % (recipe["high"] - recipe["low"])).astype(np.int64) + recipe["low"]).astype(dtype)
        case "mask":
            return (fractions < np.float32(recipe["density"])).astype(dtype)
        case "permutation":
            return words.argsort(kind="stable")[:count].astype(dtype)
        case "bits":
            return words.astype(f"u{dtype.itemsize}").view(dtype)
    raise ValueError(recipe["kind"])


def _hollow(shape, flat):
    """Some shapes are past the limit of `ascendsim.placeholder`."""
    strides = [math.prod(shape[axis + 1 :]) * flat.itemsize for axis in range(len(shape))]
    return as_strided(flat.view(f"u{flat.itemsize}"), shape, strides).view(flat.dtype)


def build(recipe, hollow):
    """A hollow array has the shape and the strides but no storage, so reading it would crash."""
    if hollow:
        flat = np.zeros(1, recipe["dtype"])
    else:
        flat = np.sort(elements(recipe)) if recipe.get("sorted") else elements(recipe)
    if "view" not in recipe:
        return _hollow(recipe["shape"], flat) if hollow else flat.reshape(recipe["shape"])
    strides = [stride * flat.itemsize for stride in recipe["view"]["strides"]]
    return as_strided(flat.view(f"u{flat.itemsize}"), recipe["view"]["shape"], strides).view(flat.dtype)


def arguments(case):
    """The operator's own arguments, without the chip."""
    arrays = {name: build(recipe, case.get("plan_only")) for name, recipe in case["inputs"].items()}
    if case["op"] == "indirect_load":
        arrays = {"x": arrays.pop("x"), "index": arrays.pop("index"), "operands": arrays}
    return arrays | case.get("options", {})


def summary(array):
    digest = hashlib.sha256(array.tobytes()).hexdigest()[:16]
    return {"dtype": array.dtype.name, "shape": list(array.shape), "digest": digest}
