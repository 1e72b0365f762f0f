"""What `run.py` times: each operator's arguments, its peer in torch, and the ratios that we aim at."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch


class Workload(NamedTuple):
    name: str
    operator: str
    make: Callable[[np.random.Generator], tuple[dict[str, Any], Callable[[], object]]]  # the arguments, and the peer
    unchecked_target: float
    checked_target: float


def sorted_scatter_add(indices: int, width: int, rows: int, deterministic: bool, checked_target: float) -> Workload:
    def make(random: np.random.Generator) -> tuple[dict[str, Any], Callable[[], object]]:
        var, updates = (torch.from_numpy(random.standard_normal((n, width), np.float32)) for n in (rows, indices))
        index = torch.from_numpy(np.sort(random.integers(rows, size=indices)))
        arguments = {"var": var, "updates": updates, "sorted_index": index, "deterministic": deterministic}
        return arguments, lambda: torch.index_add(var, 0, index, updates)

    name = f"scatter-add {indices} × {width} into {rows}" + ", deterministic" * deterministic
    return Workload(name, "scatter_add_with_sorted", make, 2.5, checked_target)


def masked_select(random: np.random.Generator) -> tuple[dict[str, Any], Callable[[], object]]:
    x = torch.from_numpy(random.standard_normal(10**7, np.float32))
    mask = x > 0
    return {"x": x, "mask": mask}, lambda: torch.masked_select(x, mask)


def unique(values: int) -> Workload:
    def make(random: np.random.Generator) -> tuple[dict[str, Any], Callable[[], object]]:
        x = torch.from_numpy(random.integers(values, size=2 * 10**6))
        options = {"return_inverse": True, "return_counts": True}
        return {"x": x, **options}, lambda: torch.unique(x, **options)

    return Workload(f"unique 2M int64 below {values:.0e}", "unique", make, 2, 3)


def scatter_update(deterministic: bool) -> Workload:
    def make(random: np.random.Generator) -> tuple[dict[str, Any], Callable[[], object]]:
        var, updates = (torch.from_numpy(random.standard_normal((n, 768), np.float32)) for n in (65536, 32768))
        index = torch.from_numpy(random.integers(65536, size=32768))
        arguments = {"var": var, "indices": index, "updates": updates, "deterministic": deterministic}
        return arguments, lambda: torch.index_copy(var, 0, index, updates)

    name = "scatter_update 32768 × 768 into 65536" + ", deterministic" * deterministic
    return Workload(name, "scatter_update", make, 2.5, 3.5)


def indirect_load(random: np.random.Generator) -> tuple[dict[str, Any], Callable[[], object]]:
    x = torch.from_numpy(random.standard_normal((4096, 1024), np.float32))
    index = torch.from_numpy(random.integers(1024, size=x.shape))
    return {"x": x, "index": index, "axis": 1}, lambda: torch.gather(x, 1, index)


WORKLOADS = [
    *(sorted_scatter_add(32768, 768, 8192, deterministic, 3.5) for deterministic in (False, True)),
    *(sorted_scatter_add(2**22, 1, 2**20, deterministic, 3) for deterministic in (False, True)),
    Workload("masked_select 10M float32", "masked_select", masked_select, 0.5, 0.7),
    *(unique(values) for values in (50_000, 10**6, 2**62)),
    *(scatter_update(deterministic) for deterministic in (False, True)),
    Workload("indirect_load 4096 × 1024", "indirect_load", indirect_load, 2.5, 4),
]
