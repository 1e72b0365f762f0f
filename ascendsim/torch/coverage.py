"""Which of torch's calls the mode translates, and which others it must report as left out."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from . import reads, writes
from .translation import Translation

TRANSLATORS: dict[str, Callable[..., Translation]] = {
    "masked_select": reads.masked_select,
    "index": reads.index,
    "_unsafe_index": reads.index,
    "take": reads.take,
    "_unique2": reads.unique,
    "unique_dim": reads.unique_dim,
    "gather": reads.gather,
    "index_select": reads.index_select,
    "embedding": reads.embedding,
    "scatter": writes.scatter,
    "scatter_add": writes.scatter_add,
    "scatter_reduce": writes.scatter_reduce,
    "index_add": writes.index_add,
    "embedding_dense_backward": writes.embedding_dense_backward,
    "index_copy": writes.index_copy,
    "index_fill": writes.index_fill,
    "masked_scatter": writes.masked_scatter,
    "index_put": writes.index_put,
    "_unsafe_index_put": writes.index_put,
    "_index_put_impl": writes.index_put,
    "put": writes.put,
}
_INDEXING_WITH_NO_INDEX = {
    "_unique",
    "unique_consecutive",
    "unique_dim_consecutive",
    "bincount",
    "_segment_reduce_backward",
}
_KEY = torch.DispatchKey


def base_name(function: Any) -> str:
    """What an operator's overloads and its in-place form have in common, such as `aten::index_put`."""
    name = function._schema.name
    return str(name.removesuffix("_") if function.namespace == "aten" else name)


@functools.cache
def is_indexing(function: Any) -> bool:
    """Read from its schema, so that an operator of a later torch, or a custom one, counts too."""
    if function.namespace == "aten" and function._opname.removesuffix("_") in {*TRANSLATORS, *_INDEXING_WITH_NO_INDEX}:
        return True
    if "max_pool" in function._opname:  # its backward pass takes the positions that it found itself
        return False
    return any(
        ("index" in it.name or "indices" in it.name) and "Tensor" in str(it.type) and not it.is_out
        for it in function._schema.arguments
    )


def _has_kernel(function: Any, *keys: Any) -> bool:
    return torch._C._dispatch_has_kernel(function.name()) and any(map(function.has_kernel_for_dispatch_key, keys))


@functools.cache
def is_composite(function: Any) -> bool:
    """Whether torch runs it as other calls. Autograd takes it apart before any mode, except in inference mode."""
    own_kernels = _KEY.CPU, _KEY.CompositeExplicitAutograd, _KEY.CompositeExplicitAutogradNonFunctional
    return _has_kernel(function, _KEY.CompositeImplicitAutograd) and not _has_kernel(function, *own_kernels)
