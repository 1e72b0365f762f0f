from ....defects import Defect
from ....findings import Kind

DEFECTS = (
    Defect(
        name="empty_input_fails",
        trigger="`x` has no elements.",
        effect="The host asks for a tile of 0 lanes, which Triton rejects, so the call raises.",
        repair="Nothing is launched, and the outputs are empty.",
    ),
    Defect(
        name="quick_grid_stride_fails",
        trigger="`quick` with several tiles for each program: from 268431361 elements.",
        effect="The kernel stores a block through a scalar pointer, which Triton rejects, so the call raises.",
        repair="The running total is a scalar.",
        upstream="373951815 never chooses `quick`.",
    ),
    Defect(
        name="zero_sign_undefined",
        trigger="`simple` or `indices`, and both zeros in `x`: [0.0, -0.0].",
        effect="Every lane of a run stores its value, so whichever stores last picks the sign of the zero.",
        repair="Only the first lane of a run stores.",
        symptoms=(Kind.RACE,),
    ),
    Defect(
        name="shared_value_store",
        trigger="`indices`, and a run crosses the edge of a tile.",
        effect="Several programs store the same bits to one value, with no barrier between them.",
        repair=None,
        symptoms=(Kind.RACE,),
    ),
    Defect(
        name="padding_counted",
        trigger="`simple`, and the number of elements is no power of two.",
        effect="The count of values is taken from the last lane, which is right only because masked lanes load as 0.",
        repair=None,
        upstream="373951815 takes it from the last valid lane.",
    ),
    Defect(
        name="tile_sum_overwrite",
        trigger="`indices` with several tiles for each program, where the programs do not divide the tiles evenly.",
        effect="Tiles past the end read the last tile's sum while its owner overwrites it. They store nothing.",
        repair=None,
        symptoms=(Kind.RACE,),
    ),
)
