"""The launches, and what the device would not check about its input."""

import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ....arrays import as_bits
from ....findings import Finding, Kind
from ....results import Plan
from ....signatures.evaluation import evaluate, first_stray
from ...language import Device, GlobalTensor, Kernel
from ..integers import ceil_div
from .addresses import Divisor, address_policy, divisors
from .graph import MAX_OPERANDS, Graph, build_graph
from .program import unsigned
from .simd import simd
from .simt import Addressing, simt
from .stage import stage
from .tables import Share, encode, reduction, table
from .thread_job import tile_boundary
from .tile_jobs import DENSE_VARIANTS, Job
from .tiling import make_jobs


def _check_indices(device: Device, graph: Graph, arrays: Mapping[str, np.ndarray]) -> None:
    x = graph.before.result
    if stray := first_stray(evaluate(graph.indexing.expression, arrays), graph.shape, graph.axis, x.shape[graph.axis]):
        message, offset, count = stray
        harmless = x.strides[graph.axis] == 0
        message += ", along which x is broadcast" * harmless
        finding = Finding(kind=Kind.INVALID_INPUT, message=message, tensor="index", offset=offset, count=count)
        device.report(finding, note=harmless)


def _inputs(device: Device, graph: Graph, arrays: Mapping[str, np.ndarray]) -> dict[str, GlobalTensor]:
    """Each array's memory from its first element to its last, in place."""
    layouts = {**graph.before.layouts, **graph.indexing.layouts, **graph.after.layouts}
    return {
        name: device.input(name, as_strided(as_bits(array), (layouts[name].span,), (array.itemsize,), writeable=False))
        for name, array in arrays.items()
    }


def _run(
    device: Device,
    kernel: Kernel,
    job: Job,
    target: GlobalTensor,
    tensors: Mapping[str, GlobalTensor],
    reduce: str | None,
    extents: tuple[int, int, int],
    share: Share,
    *more: Any,
) -> None:
    arrays = list(tensors.values())
    arrays += arrays[:1] * (2 + MAX_OPERANDS - len(arrays))
    tiling = encode(job.program, list(tensors)), job.tiling, reduction(reduce, job.dtype, extents), share, *more
    # Broadcast arrays can be far smaller than the work, which the default budget goes by. No loop here depends on data.
    device.launch(kernel, ceil_div(*share), target, *arrays, *tiling, budget=sys.maxsize, independent=True)


def _run_simd(device: Device, job: Job, *arguments: Any) -> bool:
    """Returns whether the kernel saw an index out of range. Only its dense variants look."""
    strayed = np.zeros(1, bool)
    _run(device, simd, job, *arguments, strayed)
    return bool(strayed[0])


def addressing(graph: Graph, bits: int) -> Addressing:
    return Addressing(address_policy(graph), bits, table(Divisor._fields, divisors(graph, bits)))


def _run_sk(
    device: Device,
    graph: Graph,
    jobs: tuple[Job, ...],
    output: GlobalTensor,
    tensors: Mapping[str, GlobalTensor],
    reduce: str | None,
    share: Share,
) -> None:
    def run_stage(job: Job, target: GlobalTensor, sources: Mapping[str, GlobalTensor], terms: int) -> None:
        results = Share(job.size, ceil_div(job.size, ceil_div(*share)))
        _run(device, stage, job, target, sources, reduce, (1, terms, 1), results)

    before, indexing, gather, after = jobs
    source, indices, y = (
        device.workspace(f"workspace of {name}", job.size, unsigned(job.dtype), overwritten=True)
        for name, job in (("input_expr", before), ("index_expr", indexing), ("y", gather))
    )
    run_stage(before, source, tensors, 1)
    run_stage(indexing, indices, tensors, 1)
    _run_simd(device, gather, y, {"x": source, "index": indices}, None, (gather.tiling.tile_elements, 1, 1), share)
    others = {name: tensor for name, tensor in tensors.items() if name != "x"}
    run_stage(after, output, {"y": y, **others}, math.prod(graph.shape[at] for at in graph.reduced))


def launch(device: Device, plan: Plan, **arguments: Any) -> np.ndarray:
    graph, reduce = build_graph(**arguments), arguments["reduce"]
    arrays = {"x": arguments["x"], "index": arguments["index"], **arguments["operands"]}
    jobs = make_jobs(graph, device.chip, plan.path, plan.tiling, plan.repaired)
    last, share = jobs[-1], Share(plan.tiling["tiles"], plan.tiling["tiles_per_core"])
    output = device.output("output", last.size, unsigned(last.dtype), overwritten=not plan.defects)
    tensors = _inputs(device, graph, arrays)
    for name in plan.defects:
        device.flag_defect(name)

    strayed = False
    if plan.path == "simd":
        strayed = _run_simd(device, last, output, tensors, reduce, graph.fold_extents(graph.axis), share)
    elif plan.path == "simt":
        extents, policy = graph.fold_extents(tile_boundary(graph)), addressing(graph, plan.tiling["address_bits"])
        _run(device, simt, last, output, tensors, reduce, extents, share, policy)
    else:
        _run_sk(device, graph, jobs, output, tensors, reduce, share)
    # A second pass over the indices would add a tenth to the dense variants' time, so they watch their own.
    if strayed or plan.tiling.get("simd_variant") not in DENSE_VARIANTS:
        _check_indices(device, graph, arrays)
    kept = [extent for at, extent in enumerate(graph.shape) if at not in (arguments["reduce_axes"] or ())]
    return device.read(output).view(last.dtype).reshape(kept)
