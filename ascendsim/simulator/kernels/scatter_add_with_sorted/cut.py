from ....results import Plan
from ..cuts import Cut, Share, dealt, tiled

_ARRAY = "updates, in the order of sorted_index"


def _stretches(plan: Plan, axis: str) -> list[range]:
    """Each core's part of the axis "row" or "col"."""
    cores, share = plan.tiling[f"core_num_in_{axis}"], plan.tiling[f"normal_core_{axis}_num"]
    names = f"{axis}_ub_loop", f"normal_loop_{axis}s", f"tail_loop_{axis}s"
    kinds = ["normal"] * (cores - 1) + ["tail"]
    return [tiled(at * share, *(plan.tiling[f"{kind}_core_{name}"] for name in names)) for at, kind in enumerate(kinds)]


def cut(plan: Plan) -> Cut:
    if plan.path.startswith("simt"):
        total, share, width = plan.tiling["indices_num"], plan.tiling["norm_block_indices"], plan.tiling["var_shape"][1]
        rows, columns = dealt(total, plan.cores_used, share, share), [range(0, width, width)]
    else:
        rows, columns = _stretches(plan, "row"), _stretches(plan, "col")
    return Cut(_ARRAY, rows[-1].stop, tuple(Share(down, across) for down in rows for across in columns))
