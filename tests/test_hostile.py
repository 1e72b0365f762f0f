"""Whatever is thrown at an entry point, it gives a result, a finding or a clear error, and changes no input."""

import inspect
import random

import ml_dtypes
import numpy as np
import pytest

import ascendsim
from ascendsim import Chip, lang
from ascendsim.operators import OPERATORS
from ascendsim.simulator.isa.parameters import Params, Text
from ascendsim.simulator.state.cores import State
from ascendsim.simulator.state.handles import DType

WILD = [-(2**63), -(2**40), -(2**31), -33, -2, -1, 255, 4096, 65536, 2**31 - 1, 2**32 + 3, 2**61, 2**63 - 1]
DTYPES = ["?", "i1", "u1", "i2", "i4", "u4", "i8", "f2", "f4", "f8", "c8", ml_dtypes.bfloat16]
JUNK = [None, "x", {}, [[1], []], 1.5, -1, [], object(), np.array(["a"]), np.zeros((1,) * 9, np.float32)]


def odd_view(pick, array):
    if array.ndim == 0:
        return array
    views = [array, array, array[::-1], np.asfortranarray(array), array.repeat(2, -1)[..., ::2]]
    return pick.choice([*views, np.broadcast_to(array[:1], array.shape)] if len(array) else views)


def data(pick, shape, dtype):
    values = np.random.default_rng(pick.getrandbits(32)).integers(-4, 100, shape)
    return odd_view(pick, np.asarray(values).astype(dtype))


def indices(pick, shape, limit, dtype):
    values = np.sort(np.random.default_rng(pick.getrandbits(32)).integers(max(limit, 1), size=int(np.prod(shape))))
    for _ in range(pick.choice([0, 1, 5]) if values.size else 0):
        values[pick.randrange(values.size)] = pick.choice([*WILD, limit])
    return odd_view(pick, values.astype(dtype).reshape(shape))


def hostile_arguments(pick, name):
    dtype = pick.choice(DTYPES) if pick.random() < 0.2 else pick.choice(["f4", "f2", "i4"])
    index_dtype = pick.choice(DTYPES) if pick.random() < 0.1 else pick.choice(["i4", "i8"])
    rows, count, width = pick.choice([0, 1, 3, 300]), pick.choice([0, 1, 7, 70, 1100]), pick.choice([0, 1, 3, 70, 600])
    flag = pick.random() < 0.5
    var, index = data(pick, (rows, width), dtype), indices(pick, count, rows, index_dtype)
    updates = data(pick, () if pick.random() < 0.2 else (count, width), dtype)
    match name:
        case "scatter_add_with_sorted":
            pos = indices(pick, count, count, index_dtype) if pick.random() < 0.4 else None
            arguments = {"var": var, "updates": updates, "sorted_index": index, "pos": pos, "deterministic": flag}
        case "scatter_update":
            arguments = {"var": var, "indices": index, "updates": updates, "deterministic": flag}
        case "masked_select":
            mask = data(pick, pick.choice([(rows, width), (width,), ()]), "u1").view(pick.choice(["?", "u1"]))
            arguments = {"x": var, "mask": mask, "double_buffer": flag}
        case "unique":
            arguments = {"x": var, "return_inverse": flag, "return_counts": pick.random() < 0.5}
        case "indirect_load":
            arguments = {
                "x": var,
                "index": indices(pick, (min(rows, 3), min(count, 70)), width, index_dtype),
                "axis": pick.choice([1, 1, 1, -1, 0, 2]),
                "template": pick.choice([None, "simd", "simd_gather", "simt", "sk"]),
                "index_expr": pick.choice(["index", "index", "-index * 3", "index["]),
                **({"reduce": "sum", "reduce_axes": [pick.choice([0, 1, 5])]} if flag else {}),
            }
    if pick.random() < 0.1:
        arguments[pick.choice(list(arguments))] = pick.choice(JUNK)
    return arguments


@pytest.mark.parametrize("name", OPERATORS)
def test_operators(name):
    completed = 0
    for seed in range(400):
        pick = random.Random(seed)
        arguments = hostile_arguments(pick, name)
        before = {key: value.tobytes() for key, value in arguments.items() if isinstance(value, np.ndarray)}
        chip = Chip(pick.choice([1, 2, 7, 64]), pick.choice([1, 31, 4096, 20480, 36865, 140000, 196608, 253952]))
        settings = {"chip": chip, "repaired": pick.random() < 0.3}
        observed = data(pick, pick.choice([(3, 1), (0,), ()]), "f4")
        calls = [
            lambda: ascendsim.plan(name, **arguments, **settings),  # noqa: B023
            lambda: OPERATORS[name].reference(**arguments),  # noqa: B023
            lambda: ascendsim.judge(name, observed, **arguments, **settings),  # noqa: B023
            lambda: ascendsim.simulate(name, **arguments, **settings, check=seed % 3 > 0, schedule=seed % 2 or None),  # noqa: B023
        ]
        for call in calls:
            try:
                completed += isinstance(call(), ascendsim.Run)
            except (TypeError, ValueError) as error:
                known = [*arguments, "chip", "observed", "operands"]
                assert any(word in str(error) for word in known), f"seed {seed}: {error!r} names no argument"
        assert all(arguments[key].tobytes() == content for key, content in before.items())
    assert completed >= 20


def instructions():
    for owner in (lang.Core, lang.Tensor, lang.Queue):
        for name, method in vars(owner).items():
            if hasattr(method, "__signature__") and name not in ("flag_defect", "simt"):
                yield name, list(inspect.signature(method).parameters.values())


def run_wild_instructions(core, x, y, workspace, pick):
    dtype = pick.choice([lang.float32, lang.float32, lang.float16, lang.int32, lang.uint8, lang.int64])
    queue = core.queue(lang.MTE2, lang.V, 2, 64, dtype)
    local = [core.buffer(pick.choice([0, 64, 512, 2000]), dtype) for _ in range(3)] + [queue.alloc()]

    def integer():
        return pick.choice(WILD) if pick.random() < 0.15 else pick.choice([0, 1, 1, 2, 3, 8, 64, 128, 1000])

    def argument(parameter):
        if parameter.annotation is lang.Tensor:
            tensor = pick.choice([x, y, workspace] if pick.random() < 0.15 else local)
            wanted = {"offsets": lang.uint32, "positions": lang.uint32, "flags": lang.uint8}.get(parameter.name, dtype)
            wanted = pick.choice([lang.float16, lang.int32, lang.int64]) if pick.random() < 0.1 else wanted
            return tensor.reinterpret_cast(wanted)[integer() if pick.random() < 0.3 else 0 :]
        if parameter.default is not parameter.empty and pick.random() < 0.6:
            return parameter.default
        if parameter.annotation == Params and pick.random() < 0.4:
            return tuple(integer() for _ in range(pick.choice([2, 4, 6])))
        choices = {State: core, lang.Queue: queue, DType: dtype, Text: None}
        return choices[parameter.annotation] if parameter.annotation in choices else integer()

    for name, parameters in pick.choices(list(instructions()), k=6):
        receiver, *arguments = map(argument, parameters)
        getattr(receiver, name)(*arguments)


def test_instructions():
    x, kinds = np.arange(500, dtype=np.float32), set()
    for seed in range(2500):
        pick = random.Random(seed)
        kernel = lang.kernel(run_wild_instructions, pipes=pick.random() < 0.8, compiled=False)
        chip = pick.choice([Chip(2, 100), Chip(2, 8192), "Ascend910B2", "Ascend950PR_9589"])
        run = lang.launch(
            kernel, 2, x, lang.Output(300, "f4"), lang.Workspace(999), pick, chip=chip, check=seed % 3 > 0
        )
        kinds.update(finding.kind for finding in run.findings)
    assert kinds >= {"out_of_bounds_read", "out_of_bounds_write", "misaligned", "ub_overflow", "illegal_instruction"}
    assert (x == np.arange(500)).all()


@pytest.mark.parametrize("offset", [0, 60, -1, 2**40, -(2**40)])
@pytest.mark.parametrize("count", [64, 2**62, -(2**60) - 1])
def test_warming_the_host_cache_does_nothing_on_the_chip(offset, count):
    kernel = lang.kernel(lambda core, x: x[offset:].warm_host_cache(count), compiled=False)
    run = lang.launch(kernel, 1, np.zeros(64, np.int64))
    assert not run.findings and not run.counts
