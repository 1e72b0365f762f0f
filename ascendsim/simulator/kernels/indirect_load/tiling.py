"""The choice of a template, and the split among cores. The vendor leaves both to a cost model; these rules are ours."""

import functools
from collections.abc import Mapping
from typing import Any

from ....chips import SIMT_CACHE_BYTES, Chip
from ....results import Plan
from ..integers import ceil_div
from .addresses import POLICIES, STRIDED, address_bits, address_policy, magic_overflows, stride_mask, thread_count
from .eligibility import obstacles
from .graph import Graph, build_graph
from .thread_job import misread_operands, simt_job, tile_boundary
from .tile_jobs import DENSE_VARIANTS, Job, simd_jobs, simd_mode, simd_variant, sk_jobs

PATHS = ("simd", "simt", "sk")
_LONGEST_COPY = 2**21 - 32  # bytes; a tile is one copy, so no more of a larger UB is used


def _capacity(chip: Chip, path: str) -> int:
    return max(0, min(chip.ub_bytes - SIMT_CACHE_BYTES * (path == "simt"), _LONGEST_COPY))


def make_jobs(graph: Graph, chip: Chip, path: str, tiling: Mapping[str, Any], repaired: bool) -> tuple[Job, ...]:
    if path == "simt":
        return (simt_job(graph, tiling["address_bits"], repaired),)
    capacity = _capacity(chip, path)
    return simd_jobs(graph, tiling["simd_variant"], capacity) if path == "simd" else sk_jobs(graph, capacity)


def _simt_defects(graph: Graph) -> tuple[str, ...]:
    present = {"simt_flat_operand": bool(misread_operands(graph)), "simt_magic_overflow": magic_overflows(graph)}
    return tuple(name for name in present if present[name])


def _simt_fields(graph: Graph, repaired: bool) -> dict[str, Any]:
    x, index, policy = graph.before.layouts["x"], graph.indexing.layouts["index"], address_policy(graph)
    bits = 64 if repaired and magic_overflows(graph) else address_bits(graph)
    fields: dict[str, Any] = {"input_layout": x.kind, "index_layout": index.kind}
    fields |= {"address_policy": POLICIES[policy], "address_bits": bits}
    if policy == STRIDED:
        fields |= {"input_stride_mask": stride_mask(x.strides), "index_stride_mask": stride_mask(index.strides)}
    if graph.reduced:
        fields["threads"] = thread_count(graph.elements_from(tile_boundary(graph)), bits)
    return fields


def _tiling(graph: Graph, chip: Chip, path: str, template: str | None, repaired: bool) -> dict[str, Any]:
    tile = graph.elements_from(tile_boundary(graph) if path == "simt" else graph.axis)
    tiles = graph.elements_from(0) // tile
    tiling: dict[str, Any] = {"input_layout": graph.before.result.kind, "index_layout": graph.indexing.result.kind}
    tiling |= {"tiles": tiles, "tile_elements": tile, "tiles_per_core": ceil_div(tiles, chip.cores)}
    if path == "simt":
        tiling |= _simt_fields(graph, repaired)
    elif path == "simd":
        tiling["simd_variant"] = simd_variant(graph, template)
        if tiling["simd_variant"] in DENSE_VARIANTS:
            tiling["simd_mode"] = simd_mode(graph)
    tiling["ub_bytes_needed"] = max(job.ub_bytes for job in make_jobs(graph, chip, path, tiling, repaired))
    return tiling


def choose_tiling(chip: Chip, repaired: bool, **arguments: Any) -> Plan:
    graph, template = build_graph(**arguments), arguments["template"]
    forced = template and template.removesuffix("_gather")
    verdicts = {path: f"not eligible: {'; '.join(faults)}" for path in PATHS if (faults := obstacles(graph, path))}

    @functools.cache
    def tiling_if_it_runs(path: str) -> dict[str, Any] | None:
        if path in verdicts:
            return None
        tiling, capacity = _tiling(graph, chip, path, template, repaired), _capacity(chip, path)
        if tiling["ub_bytes_needed"] <= capacity:
            return tiling
        verdicts[path] = f"does not fit: it needs {tiling['ub_bytes_needed']} bytes of UB, and has {capacity}"
        return None

    chosen = next(filter(tiling_if_it_runs, (forced,) if forced else PATHS), None)
    if chosen is None and forced:
        others = " or ".join(filter(tiling_if_it_runs, PATHS)) or "no other"
        raise ValueError(f"template {template!r} is refused, and {others} would run. {forced}: {verdicts[forced]}")
    if chosen is None:
        raise ValueError(f"no template can run this. {'. '.join(f'{path}: {verdicts[path]}' for path in PATHS)}")

    # The choice is the same when repaired, so that both runs are of one kernel.
    defects = _simt_defects(graph) if chosen == "simt" else ()
    if defects and not forced and tiling_if_it_runs("sk"):
        verdicts["simt"] = f"passed over: as shipped it would show {' and '.join(defects)}"
        chosen, defects = "sk", ()
    tiling = tiling_if_it_runs(chosen)
    assert tiling
    verdicts[chosen] = f"chosen: {f'template={template!r} forces it' if forced else 'the first that can run'}"
    passed = f"eligible, but {chosen} {'was forced' if forced else 'comes first'}"
    return Plan(
        path=chosen,
        cores_used=ceil_div(tiling["tiles"], tiling["tiles_per_core"]),
        tiling=tiling,
        defects=() if repaired else defects,
        reasons=tuple(f"{path}: {verdicts.get(path, passed)}" for path in PATHS),
    )
