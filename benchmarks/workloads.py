"""What `run.py` times: an operator's arguments, its peer in torch, and the ratios that we aim at."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

Random = np.random.Generator


class Job(NamedTuple):
    operator: str
    arguments: dict[str, Any]
    peer: Callable[[], object]


class Workload(NamedTuple):
    name: str
    make: Callable[[Random], Job]
    unchecked_target: float = 5
    checked_target: float = 15


def normal(random: Random, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.from_numpy(random.standard_normal(shape, np.float32)).to(dtype)


def row_numbers(random: Random, count: int, rows: int, zipf: bool) -> np.ndarray:
    return (random.zipf(1.2, count) - 1) % rows if zipf else random.integers(rows, size=count)


def scatter_add(
    random: Random,
    count: int,
    width: int,
    rows: int,
    dtype: torch.dtype = torch.float32,
    zipf: bool = False,
    **options: Any,
) -> Job:
    var, updates = normal(random, rows, width, dtype=dtype), normal(random, count, width, dtype=dtype)
    index = torch.from_numpy(np.sort(row_numbers(random, count, rows, zipf)))
    arguments = {"var": var, "updates": updates, "sorted_index": index, **options}
    return Job("scatter_add_with_sorted", arguments, lambda: torch.index_add(var, 0, index, updates))


def scatter_update(random: Random, count: int, width: int, rows: int, zipf: bool = False, **options: Any) -> Job:
    var, updates = normal(random, rows, width), normal(random, count, width)
    index = torch.from_numpy(row_numbers(random, count, rows, zipf))
    arguments = {"var": var, "indices": index, "updates": updates, **options}
    return Job("scatter_update", arguments, lambda: torch.index_copy(var, 0, index, updates))


def masked_select(random: Random, count: int, dtype: torch.dtype = torch.float32, **options: Any) -> Job:
    x, mask = normal(random, count, dtype=dtype), torch.from_numpy(random.random(count, np.float32) < 0.5)
    return Job("masked_select", {"x": x, "mask": mask, **options}, lambda: torch.masked_select(x, mask))


def unique(random: Random, count: int, below: int, **options: Any) -> Job:
    x = torch.from_numpy(random.integers(below, size=count))
    return Job("unique", {"x": x, **options}, lambda: torch.unique(x, **options))


def indirect_load(random: Random, rows: int, width: int, dtype: torch.dtype = torch.float32, **options: Any) -> Job:
    x, index = normal(random, rows, width, dtype=dtype), torch.from_numpy(random.integers(width, size=(rows, width)))
    return Job("indirect_load", {"x": x, "index": index, "axis": 1, **options}, lambda: torch.gather(x, 1, index))


M = 2**20
BOTH = {"return_inverse": True, "return_counts": True}


def headline(scale: int = 1) -> list[Workload]:
    wide_add = partial(scatter_add, count=32768 * scale, width=768, rows=8192 * scale)
    narrow_add = partial(scatter_add, count=4 * M * scale, width=1, rows=M * scale)
    wide_update = partial(scatter_update, count=32768 * scale, width=768, rows=65536 * scale)
    two_million = partial(unique, count=2 * 10**6 * scale, **BOTH)
    return [
        Workload("scatter-add, 32768 × 768 into 8192", wide_add, 2.5, 3.5),
        Workload("scatter-add, 32768 × 768, deterministic", partial(wide_add, deterministic=True), 2.5, 3.5),
        Workload("scatter-add, 4M × 1 into 1M", narrow_add, 2.5, 3),
        Workload("scatter-add, 4M × 1, deterministic", partial(narrow_add, deterministic=True), 2.5, 3),
        Workload("scatter_update, 32768 × 768 into 65536", wide_update, 2.5, 3.5),
        Workload("scatter_update, 32768 × 768, deterministic", partial(wide_update, deterministic=True), 2.5, 3.5),
        Workload("masked_select, 10M, half true", partial(masked_select, count=10**7 * scale), 0.5, 0.7),
        Workload("unique, 2M int64 below 50000", partial(two_million, below=50_000), 2, 3),
        Workload("unique, 2M int64 below 10**6", partial(two_million, below=10**6), 2, 3),
        Workload("unique, 2M int64 below 2**62", partial(two_million, below=2**62), 2, 3),
        Workload("indirect_load, 4096 × 1024, axis 1", partial(indirect_load, rows=4096 * scale, width=1024), 2.5, 4),
    ]


_wide_add = partial(scatter_add, count=32768, width=768, rows=8192)
_narrow_add = partial(scatter_add, count=M, width=4, rows=M // 4)
_gather = partial(indirect_load, rows=4096, width=1024)

# The paths and dtypes that the headline leaves out. Repaired, where the shipped kernel would skip most of its work.
PATHS = [
    Workload("scatter-add, 32768 × 768 float16", partial(_wide_add, dtype=torch.float16)),
    Workload("scatter-add, 32768 × 768 bfloat16", partial(_wide_add, dtype=torch.bfloat16)),
    Workload("scatter-add, 32768 × 768, Zipf", partial(_wide_add, zipf=True, deterministic=True)),
    Workload("scatter-add, 1M × 4", _narrow_add),
    Workload("scatter-add, 1M × 4 bfloat16, Zipf", partial(_narrow_add, dtype=torch.bfloat16, zipf=True)),
    Workload(
        "scatter_update, 1M × 1 into 2M", partial(scatter_update, count=M, width=1, rows=2 * M), checked_target=12
    ),
    Workload("scatter_update, 1M × 4 into 64K", partial(scatter_update, count=M, width=4, rows=2**16, repaired=True)),
    Workload(
        "scatter_update, 64K × 256 into 32K, Zipf",
        partial(scatter_update, count=2**16, width=256, rows=2**15, zipf=True, repaired=True),
    ),
    Workload("scatter_update, 128K × 128 into 1K", partial(scatter_update, count=2**17, width=128, rows=2**10)),
    Workload(
        "scatter_update, 4096 × 4096", partial(scatter_update, count=4096, width=4096, rows=4096, deterministic=True)
    ),
    Workload(
        "scatter_update, 1M × 4 into 2M",
        partial(scatter_update, count=M, width=4, rows=2 * M, deterministic=True),
        checked_target=12,
    ),
    Workload("masked_select, 10M float16", partial(masked_select, count=10**7, dtype=torch.float16)),
    Workload("masked_select, 10M int8", partial(masked_select, count=10**7, dtype=torch.int8)),
    Workload("masked_select, 10M int64", partial(masked_select, count=10**7, dtype=torch.int64, double_buffer=True)),
    Workload("unique, 2M int64, values only", partial(unique, count=2 * 10**6, below=10**6)),
    Workload("unique, 2M int64, with counts", partial(unique, count=2 * 10**6, below=10**6, return_counts=True)),
    Workload("unique, 8192 int64", partial(unique, count=8192, below=4096, **BOTH)),
    Workload("indirect_load, 4096 × 1024 bfloat16", partial(_gather, dtype=torch.bfloat16)),
    *(
        Workload(f"indirect_load, 4096 × 1024, {it}", partial(_gather, template=it))
        for it in ("simd_gather", "simt", "sk")
    ),
]
