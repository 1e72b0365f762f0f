"""How torch reaches each operator. Routes are from op-plugin (517f2e7d), ops-nn (e5c3fa932), ops-math (c41933244)."""

from . import indirect_load, masked_select, scatter_add_with_sorted, scatter_update, unique

CALLS = {
    module.CALL.name: module.CALL
    for module in (scatter_add_with_sorted, scatter_update, masked_select, unique, indirect_load)
}
