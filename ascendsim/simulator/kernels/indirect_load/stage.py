"""The stages of SK on either side of its gather: an expression over whole arrays, with any reduction."""

from ...language import ASCEND_950, MTE2, MTE3, Core, Tensor, V, kernel, uint8
from .program import INPUTS, OUTPUT, REGISTERS, WORK
from .steps import copy_in, copy_out, operand_at, own_tiles, run_steps
from .tables import Reduction, Share, Tables
from .tile_jobs import StageTiling


@kernel(architecture=ASCEND_950, auto_sync=False)
def stage(
    core: Core,
    output: Tensor,
    x: Tensor,
    index: Tensor,
    o1: Tensor,
    o2: Tensor,
    o3: Tensor,
    o4: Tensor,
    o5: Tensor,
    o6: Tensor,
    o7: Tensor,
    o8: Tensor,
    tables: Tables,
    tiling: StageTiling,
    reduction: Reduction,
    share: Share,
) -> None:
    arrays, terms = (x, index, o1, o2, o3, o4, o5, o6, o7, o8), reduction.length
    inputs = core.queue(MTE2, V, 1, tables.buffer_bytes[INPUTS], uint8, name="inputs")
    outputs = core.queue(V, MTE3, 1, tables.buffer_bytes[OUTPUT], uint8, name="outputs")
    work = core.buffer(tables.buffer_bytes[WORK], uint8, "work")
    registers = core.buffer(tables.buffer_bytes[REGISTERS], uint8, "registers")

    # A pass takes the terms of several results or, where they are too many, a part of one's.
    first, end = own_tiles(core, share)
    together = max(1, tables.lanes // terms)
    for result in range(first, end, together):
        results, tile = min(together, end - result), outputs.alloc()
        for done in range(0, terms, tables.lanes):
            length, loaded = min(tables.lanes, terms - done), inputs.alloc()
            buffers = work, loaded, work, tile, registers  # there is no window
            copy_in(core, buffers, arrays, tables, result * terms + done, results * length)
            inputs.enque(loaded)
            loaded = inputs.deque()
            run_steps(core, buffers, tables, tiling.steps.start, tiling.steps.stop, results * length)
            inputs.free(loaded)
            if terms > 1:
                totals = operand_at(buffers, tables.places[tiling.totals], 0)
                values = operand_at(buffers, tables.places[tiling.values], 0)
                core.fold_op(reduction.fold, totals, values, (results, length, 1), done > 0)
                if done + length == terms:
                    core.vector_op(reduction.finish, tile, totals, totals, results)
        copy_out(core, outputs, tile, output[result:], results)
