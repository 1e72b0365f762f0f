// Normalisations, their gradients, and Welford's running variance.
#pragma once

#include "library/forms.h"

namespace ascendsim {

template <class Tiling>
ASCENDSIM_API Params rows_of(const Tiling& tiling) {
    return Params::of(Word{tiling.bLength} * tiling.sLength, tiling.originalHLength, tiling.hLength);
}

}  // namespace ascendsim

namespace AscendC {

#define ASCENDSIM_LOCAL ascendsim::Local<T>
#define ASCENDSIM_FLOATS ascendsim::Local<float>

#define ASCENDSIM_WITH_STATISTICS                                                                \
    (ASCENDSIM_LOCAL dst, ASCENDSIM_LOCAL means, ASCENDSIM_LOCAL variances, ASCENDSIM_LOCAL src, \
     ASCENDSIM_LOCAL gamma, ASCENDSIM_LOCAL beta)

ASCENDSIM_BOTH(LayerNorm, (class T, bool isReuseSource = false), ASCENDSIM_WITH_STATISTICS,
               (PrimT<T> epsilon, const LayerNormTiling& tiling),
               isa::layer_norm(dst, src, ascendsim::rows_of(tiling), ascendsim::scalar(epsilon), gamma, beta, means,
                               variances, {}, {}, {}, ASCENDSIM_SCRATCH))

// The vendor calls its third result rstd, but stores the variance there.
ASCENDSIM_BOTH(DeepNorm, (class T, bool isReuseSource = false, bool isBasicBlock = false),
               (ASCENDSIM_LOCAL dst, ASCENDSIM_LOCAL means, ASCENDSIM_LOCAL variances, ASCENDSIM_LOCAL src,
                ASCENDSIM_LOCAL residual, ASCENDSIM_LOCAL beta, ASCENDSIM_LOCAL gamma),
               (PrimT<T> alpha, PrimT<T> epsilon, const DeepNormTiling& tiling),
               isa::layer_norm(dst, src, ascendsim::rows_of(tiling), ascendsim::scalar(epsilon), gamma, beta, means,
                               variances, {}, residual, ascendsim::scalar(alpha), ASCENDSIM_SCRATCH))

ASCENDSIM_BOTH(RmsNorm, (class T, bool isBasicBlock = false),
               (ASCENDSIM_LOCAL dst, ASCENDSIM_LOCAL src, ASCENDSIM_LOCAL gamma),
               (PrimT<T> epsilon, const RmsNormTiling& tiling),
               isa::rms_norm(dst, src, ascendsim::rows_of(tiling), ascendsim::scalar(epsilon), gamma,
                             ASCENDSIM_SCRATCH))

ASCENDSIM_BOTH(BatchNorm, (class T, bool isReuseSource = false, bool isBasicBlock = false), ASCENDSIM_WITH_STATISTICS,
               (PrimT<T> epsilon, const BatchNormTiling& tiling),
               isa::batch_norm(dst, src, ascendsim::Params::of(tiling.originalBLength, tiling.meanVarSize),
                               ascendsim::scalar(epsilon), gamma, beta, means, variances, ASCENDSIM_SCRATCH))

ASCENDSIM_BOTH(GroupNorm, (class T, bool isReuseSource = false), ASCENDSIM_WITH_STATISTICS,
               (PrimT<T> epsilon, const GroupNormTiling& tiling),
               isa::group_norm(dst, src, ascendsim::Params::of(tiling.n, tiling.c, tiling.hw), tiling.g,
                               ascendsim::scalar(epsilon), gamma, beta, means, variances, ASCENDSIM_SCRATCH))
#undef ASCENDSIM_WITH_STATISTICS

struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;
struct LayerNormPara {
    uint32_t aLength, rLength, rLengthWithPadding;
};
ASCENDSIM_BOTH(LayerNorm, (class U, class T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM),
               (ASCENDSIM_LOCAL dst, ASCENDSIM_FLOATS means, ASCENDSIM_FLOATS spreads, ASCENDSIM_LOCAL src,
                ascendsim::Local<U> gamma, ascendsim::Local<U> beta, float epsilon),
               (LayerNormPara shape, const LayerNormSeparateTiling&), using ascendsim::given_if;
               isa::layer_norm(dst, src, ascendsim::Params::of(shape.aLength, shape.rLength, shape.rLengthWithPadding),
                               ascendsim::scalar(epsilon), given_if(!config.isNoGamma, gamma),
                               given_if(!config.isNoBeta, beta), means, given_if(!config.isOutputRstd, spreads),
                               given_if(config.isOutputRstd, spreads), {}, {}, ASCENDSIM_SCRATCH))

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr NormalizeConfig GetNormalizeConfig(bool isNoBeta, bool isNoGamma) {
    return {ReducePattern::AR, -1, isNoBeta, isNoGamma, false};
}
inline constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA = GetNormalizeConfig(true, false),
                                             NLCFG_NOGAMMA = GetNormalizeConfig(false, true),
                                             NLCFG_NOOPT = GetNormalizeConfig(true, true);
struct NormalizePara {
    uint32_t aLength, rLength, rLengthWithPadding;
};
ASCENDSIM_BOTH(Normalize, (class U, class T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM),
               (ASCENDSIM_LOCAL dst, ASCENDSIM_FLOATS rstds, ASCENDSIM_FLOATS means, ASCENDSIM_FLOATS variances,
                ASCENDSIM_LOCAL src, ascendsim::Local<U> gamma, ascendsim::Local<U> beta),
               (float epsilon, NormalizePara shape), using ascendsim::given_if;
               isa::normalize(dst, src, ascendsim::Params::of(shape.aLength, shape.rLength, shape.rLengthWithPadding),
                              means, variances, ascendsim::scalar(epsilon), given_if(!config.isNoGamma, gamma),
                              given_if(!config.isNoBeta, beta), rstds, ASCENDSIM_SCRATCH))

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};
ASCENDSIM_BOTH(LayerNormGrad, (class T, bool isReuseSource = false),
               (ASCENDSIM_LOCAL dst, ASCENDSIM_LOCAL normalised, ASCENDSIM_LOCAL grad, ASCENDSIM_LOCAL src,
                ASCENDSIM_LOCAL variances, ASCENDSIM_LOCAL means, ASCENDSIM_LOCAL gamma),
               (PrimT<T> epsilon, const LayerNormGradTiling& tiling, LayerNormGradShapeInfo = {}),
               isa::layer_norm_grad(dst, normalised, grad, src, ascendsim::rows_of(tiling), means, variances, gamma,
                                    ascendsim::scalar(epsilon), ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(LayerNormGradBeta, (class T, bool isReuseSource = false),
               (ASCENDSIM_LOCAL gammaGrad, ASCENDSIM_LOCAL betaGrad, ASCENDSIM_LOCAL normalised, ASCENDSIM_LOCAL grad),
               (const LayerNormGradBetaTiling& tiling),
               isa::layer_norm_grad_weights(gammaGrad, betaGrad, normalised, grad, ascendsim::rows_of(tiling),
                                            ASCENDSIM_SCRATCH))

struct WelfordUpdateConfig {
    bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
struct WelfordUpdateParam {
    uint32_t rnLength, abLength, abComputeLength;
    float nRec;
};
ASCENDSIM_BOTH(WelfordUpdate,
               (class T, class U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
               (ascendsim::Local<U> means, ascendsim::Local<U> spreads, ascendsim::Local<U> oldMeans,
                ascendsim::Local<U> oldSpreads, ASCENDSIM_LOCAL src),
               (WelfordUpdateParam step),
               isa::welford_update(means, spreads, oldMeans, oldSpreads, src, step.abComputeLength,
                                   ascendsim::scalar(step.nRec), config.isInplace ? step.abLength : 0,
                                   ASCENDSIM_SCRATCH))

struct WelfordFinalizeConfig {
    bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;
struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec, rRecWithCorrection = 0;
};

#define ASCENDSIM_FINALIZE(steps, mean_weight, tail, ...)                                                            \
    ASCENDSIM_BOTH(                                                                                                  \
        WelfordFinalize, (bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG), \
        (ASCENDSIM_FLOATS mean, ASCENDSIM_FLOATS variance, ASCENDSIM_FLOATS means,                                   \
         ASCENDSIM_FLOATS spreads __VA_OPT__(, ) __VA_ARGS__),                                                       \
        (WelfordFinalizePara given), [[maybe_unused]] bool is_even = !given.tailCountLength || !given.tailCount;     \
        isa::welford_finalize(mean, variance, means, spreads, given.abLength, steps, ascendsim::scalar(mean_weight), \
                              ascendsim::scalar(config.isCorrection ? given.rRecWithCorrection : given.rRec), tail,  \
                              ASCENDSIM_SCRATCH))
ASCENDSIM_FINALIZE(counts, given.rRec, {}, ascendsim::Local<int32_t> counts)
ASCENDSIM_FINALIZE(ascendsim::scalar(is_even ? given.rnLength : given.headCount),
                   is_even ? given.abRec / given.rnLength : given.rRec,
                   ascendsim::Params::of(given.tailCountLength, given.tailCount))
#undef ASCENDSIM_FINALIZE

#undef ASCENDSIM_LOCAL
#undef ASCENDSIM_FLOATS

}  // namespace AscendC
