// SoftMax and its relatives. Their statistics have the data's type, or are floats.
#pragma once

#include "library/forms.h"
#include "library/softmax_tiling.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0, oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

}  // namespace AscendC

namespace ascendsim::softmax {

// The shape is the call's or, failing that, the tensor's or the tiling's.
template <class T, class Tiling>
ASCENDSIM_API Params shape_of(Local<T> src, const Tiling& tiling, AscendC::SoftMaxShapeInfo given,
                              uint32_t fixed_columns = 0) {
    if (given.srcM == 0 || given.srcK == 0) {
        given = {tiling.srcM, tiling.srcK, tiling.srcM, tiling.srcK};
        if (const AscendC::ShapeInfo* own = src.shape_) {
            given.srcM = 1, given.srcK = own->shape[own->shapeDim - 1];
            for (int axis = 0; axis < own->shapeDim - 1; ++axis) given.srcM *= own->shape[axis];
            given.oriSrcK = own->originalShape[own->originalShapeDim - 1];
        }
    }
    return Params::of(given.srcM, fixed_columns ? fixed_columns : given.oriSrcK, given.srcK);
}

}  // namespace ascendsim::softmax

namespace AscendC {

#define ASCENDSIM_TILED const SoftMaxTiling &tiling, SoftMaxShapeInfo shape = {}
#define ASCENDSIM_SHAPE(...) ascendsim::softmax::shape_of(src, tiling, shape __VA_OPT__(, ) __VA_ARGS__)
// T is unused where half data has float statistics, so those two types are deduced apart from it.
#define ASCENDSIM_OPTIONS                                                     \
    bool isReuseSource = false, bool isBasicBlock = false, bool isNZ = false, \
         const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG, class Data, class Statistic
#define ASCENDSIM_ROWS                                                                                \
    ascendsim::Local<Data> dst, ascendsim::Local<Statistic> sums, ascendsim::Local<Statistic> maxima, \
        ascendsim::Local<Data> src
#define ASCENDSIM_OLD_ROWS \
    ascendsim::Local<Data> rescales, ascendsim::Local<Statistic> oldSums, ascendsim::Local<Statistic> oldMaxima

ASCENDSIM_BOTH(SoftMax, (class T = void, ASCENDSIM_OPTIONS), (ASCENDSIM_ROWS), (ASCENDSIM_TILED),
               isa::softmax(dst, src, ASCENDSIM_SHAPE(config.oriSrcK), sums, maxima, isNZ, ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(SoftMax,
               (class T, bool isReuseSource = false, bool isBasicBlock = false,
                const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG),
               (ascendsim::Local<T> dst, ascendsim::Local<T> src), (ASCENDSIM_TILED),
               isa::softmax(dst, src, ASCENDSIM_SHAPE(config.oriSrcK), {}, {}, false, ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(SimpleSoftMax, (class T = void, ASCENDSIM_OPTIONS), (ASCENDSIM_ROWS), (ASCENDSIM_TILED),
               isa::simple_softmax(dst, src, ASCENDSIM_SHAPE(config.oriSrcK), sums, maxima, isNZ, ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(LogSoftMax, (class T = void, bool isReuseSource = false, bool isNZ = false, class Data, class Statistic),
               (ASCENDSIM_ROWS), (const LogSoftMaxTiling& tiling, SoftMaxShapeInfo shape = {}),
               isa::log_softmax(dst, src, ASCENDSIM_SHAPE(), sums, maxima, isNZ, ASCENDSIM_SCRATCH))

#define ASCENDSIM_FLASH(fixed_columns, own_maxima, is_packed, is_nz, divides)                                          \
    isa::softmax_flash(dst, src, ASCENDSIM_SHAPE(fixed_columns), sums, maxima, ascendsim::given_if(isUpdate, oldSums), \
                       ascendsim::given_if(isUpdate, oldMaxima), ascendsim::given_if(isUpdate, rescales), own_maxima,  \
                       is_packed, is_nz, divides, ASCENDSIM_SCRATCH)
ASCENDSIM_BOTH(SoftmaxFlash,
               (class T = void, bool isReuseSource = false, bool isBasicBlock = false, class Data, class Statistic),
               (ASCENDSIM_ROWS, ASCENDSIM_OLD_ROWS),
               (const SoftMaxTiling& tiling, bool isUpdate = false, SoftMaxShapeInfo shape = {}),
               ASCENDSIM_FLASH(0, {}, false, false, true))
ASCENDSIM_BOTH(SoftmaxFlashV2, (class T = void, bool isUpdate = false, ASCENDSIM_OPTIONS),
               (ASCENDSIM_ROWS, ASCENDSIM_OLD_ROWS), (ASCENDSIM_TILED),
               ASCENDSIM_FLASH(config.oriSrcK, {}, config.mode != SoftmaxMode::SOFTMAX_NORMAL, isNZ, false))
ASCENDSIM_BOTH(SoftmaxFlashV2, (class T = void, bool isUpdate = false, ASCENDSIM_OPTIONS),
               (ascendsim::Local<Data> dst, ascendsim::Local<Statistic> ownMaxima, ascendsim::Local<Statistic> sums,
                ascendsim::Local<Statistic> maxima, ascendsim::Local<Data> src, ASCENDSIM_OLD_ROWS),
               (ASCENDSIM_TILED),
               static_assert(config.mode != SoftmaxMode::SOFTMAX_NORMAL, "this form needs SOFTMAX_OUTPUT_WITHOUT_BRC");
               ASCENDSIM_FLASH(config.oriSrcK, ascendsim::given_if(isUpdate, ownMaxima), true, false, false))
#undef ASCENDSIM_FLASH

struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375;
};
ASCENDSIM_BOTH(
    SoftmaxFlashV3, (class T = void, class U = void, bool isUpdate = false, ASCENDSIM_OPTIONS),
    (ascendsim::Local<Data> dst, ascendsim::Local<Statistic> means, ascendsim::Local<Statistic> sums,
     ascendsim::Local<Statistic> maxima, ascendsim::Local<Data> src, ascendsim::Local<Data> rescales,
     ascendsim::Local<Statistic> oldMeans, ascendsim::Local<Statistic> oldSums, ascendsim::Local<Statistic> oldMaxima),
    (const SoftMaxTiling& tiling, SoftMaxParams given), using ascendsim::given_if;
    SoftMaxShapeInfo shape{given.srcM, given.srcK, given.oriSrcM, given.oriSrcK};
    if (given.splitMeanCnt != SoftMaxParams().splitMeanCnt) ascendsim::fault("takes only 8 for splitMeanCnt");
    isa::softmax_flash_shifted(dst, src, ASCENDSIM_SHAPE(), means, sums, maxima, ascendsim::scalar(given.alpha),
                               given.loopCnt, given_if(isUpdate, oldMeans), given_if(isUpdate, oldSums),
                               given_if(isUpdate, oldMaxima), given_if(isUpdate, rescales), ASCENDSIM_SCRATCH))

#define ASCENDSIM_GRADIENT (ascendsim::Local<T> dst, ascendsim::Local<T> grad, ascendsim::Local<T> src)
ASCENDSIM_BOTH(SoftmaxGrad, (class T, bool isReuseSource = false, bool isNZ = false), ASCENDSIM_GRADIENT,
               (const SoftMaxTiling& tiling, bool isFront = false, SoftMaxShapeInfo shape = {}),
               isa::softmax_grad(dst, grad, src, ASCENDSIM_SHAPE(), isFront, isNZ, ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(SoftmaxGradFront, (class T, bool isBasicBlock = false, bool isNZ = false), ASCENDSIM_GRADIENT,
               (ASCENDSIM_TILED), isa::softmax_grad(dst, grad, src, ASCENDSIM_SHAPE(), true, isNZ, ASCENDSIM_SCRATCH))
#undef ASCENDSIM_GRADIENT

#undef ASCENDSIM_TILED
#undef ASCENDSIM_SHAPE
#undef ASCENDSIM_OPTIONS
#undef ASCENDSIM_ROWS
#undef ASCENDSIM_OLD_ROWS

template <class Data, class Statistic, bool isNZ = false, uint8_t isPacked = 0>
ASCENDSIM_API bool AdjustSoftMaxRes(ascendsim::Local<Data> dst, ascendsim::Local<Statistic> maxima, uint32_t from,
                                    PrimT<Data> to, SoftMaxShapeInfo shape) {
    return isa::adjust_softmax(dst, maxima, from, ascendsim::scalar(to), ascendsim::Params::of(shape.srcM, shape.srcK),
                               isPacked, isNZ);
}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t dataSize,
                                                 uint32_t statisticSize, uint32_t scratchBytes, bool = false,
                                                 bool isBasicBlock = false, bool = false, bool isPacked = false) {
    return ascendsim::softmax::Matrix{shape.srcM, shape.srcK}.cut_for_flash(dataSize, statisticSize, scratchBytes,
                                                                            isBasicBlock, isPacked);
}

}  // namespace AscendC
