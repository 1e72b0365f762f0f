// The Transpose that takes a tiling. What its numbered fields mean depends on the type, as library/host/transposes.h
// has it.
#pragma once

#include "ascendsim/moves.h"
#include "library/forms.h"

namespace ascendsim {

ASCENDSIM_API void transpose_by_type(View dst, View src, AscendC::TransposeType type,
                                     const ConfusionTransposeTiling& tiling, Source scratch, Word scratch_bytes) {
    using enum AscendC::TransposeType;
    constexpr Word SIDE = AscendC::BLOCK_CUBE;
    auto permute = [&](Params shape, Params order) { isa::permute(dst, src, shape, order, ASCENDSIM_SCRATCH); };
    auto regroup = [&](Word row_fractals, bool merges, bool to_fractals) {
        isa::regroup_heads(dst, src, Params::of(tiling.param1, tiling.param2, row_fractals * SIDE, tiling.param3),
                           merges, to_fractals, ASCENDSIM_SCRATCH);
    };
    Params heads = Params::of(tiling.param1, tiling.param2, tiling.param5, tiling.param4, SIDE);
    Params three_axes = Params::of(tiling.param0, tiling.param1, tiling.param2);
    if (type >= TRANSPOSE_ND2ND_021 && __NPU_ARCH__ == 2201) fault("takes this type only on the 950");
    switch (type) {
        case TRANSPOSE_NZ2ND_0213:
            return permute(heads, Params::of(0, 3, 1, 2, 4));
        case TRANSPOSE_NZ2NZ_0213:
            return permute(heads, Params::of(0, 3, 2, 1, 4));
        case TRANSPOSE_NZ2NZ_012_WITH_N:
            return regroup(tiling.param7, false, true);
        case TRANSPOSE_NZ2ND_012_WITH_N:
            return regroup(tiling.param6, false, false);
        case TRANSPOSE_NZ2ND_012_WITHOUT_N:
        case TRANSPOSE_NZ2NZ_012_WITHOUT_N:
            return regroup(tiling.param6, true, type == TRANSPOSE_NZ2NZ_012_WITHOUT_N);
        case TRANSPOSE_ND2ND_ONLY:
            if (tiling.param1 % SIDE || tiling.param2 % SIDE) fault("takes only multiples of 16 rows and columns");
            return permute(Params::of(tiling.param1, tiling.param2), Params::of(1, 0));
        case TRANSPOSE_ND2ND_021:
            return permute(three_axes, Params::of(0, 2, 1));
        case TRANSPOSE_ND2ND_102:
            return permute(three_axes, Params::of(1, 0, 2));
        case TRANSPOSE_ND2ND_210:
            return permute(three_axes, Params::of(2, 1, 0));
        case TRANSPOSE_ND2NZ_WITH_INTLV:
            refuse("TRANSPOSE_ND2NZ_WITH_INTLV");
        default:
            fault("does not take this type with a tiling");
    }
}

}  // namespace ascendsim

namespace AscendC {

#define ASCENDSIM_TRANSPOSE(Name)                                                       \
    ASCENDSIM_BOTH(Name, (class T), (ascendsim::Local<T> dst, ascendsim::Local<T> src), \
                   (TransposeType type, const ConfusionTransposeTiling& tiling),        \
                   ascendsim::transpose_by_type(dst, src, type, tiling, ASCENDSIM_SCRATCH))
ASCENDSIM_TRANSPOSE(Transpose)
ASCENDSIM_TRANSPOSE(ConfusionTranspose)
#undef ASCENDSIM_TRANSPOSE

}  // namespace AscendC
