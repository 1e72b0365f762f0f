// Reductions along an axis of a matrix, and running sums.
#pragma once

#include "library/forms.h"

namespace AscendC {

namespace Pattern::Reduce {
struct AR {};  // each row becomes one element
struct RA {};  // each column does
// No call takes these, but operators name them.
struct R {};
struct ARA {};
struct ARAR {};
struct ARARA {};
struct ARARAR {};
struct ARARARA {};
struct ARARARAR {};
struct ARARARARA {};
struct RAR {};
struct RARA {};
struct RARAR {};
struct RARARA {};
struct RARARAR {};
struct RARARARA {};
}  // namespace Pattern::Reduce

template <class pattern>
constexpr bool ascendsim_is_along_rows() {
    static_assert(Std::is_one_of_v<pattern, Pattern::Reduce::AR, Pattern::Reduce::RA>,
                  "a reduction takes only the patterns AR and RA");
    return std::is_same_v<pattern, Pattern::Reduce::AR>;
}

#define ASCENDSIM_REDUCTION(Name, instruction)                                                                  \
    ASCENDSIM_BOTH(Name, (class T, class pattern, bool isReuseSource = false),                                  \
                   (ascendsim::Local<T> dst, ascendsim::Local<T> src), (const uint32_t shape[], bool isPadded), \
                   isa::instruction(dst, src, ascendsim::Params::of(shape[0], shape[1]),                        \
                                    ascendsim_is_along_rows<pattern>(), isPadded, isReuseSource, ASCENDSIM_SCRATCH))
ASCENDSIM_REDUCTION(ReduceSum, reduce_sum_along)
ASCENDSIM_REDUCTION(ReduceMean, reduce_mean_along)
ASCENDSIM_REDUCTION(ReduceProd, reduce_prod_along)
ASCENDSIM_REDUCTION(ReduceMax, reduce_max_along)
ASCENDSIM_REDUCTION(ReduceMin, reduce_min_along)
ASCENDSIM_REDUCTION(ReduceAny, reduce_any_along)
ASCENDSIM_REDUCTION(ReduceAll, reduce_all_along)
#undef ASCENDSIM_REDUCTION

struct SumParams {
    uint32_t outter = 1, inner, n;
};
ASCENDSIM_BOTH(Sum, (class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false),
               (ascendsim::Local<T> dst, ascendsim::Local<T> src), (SumParams shape),
               isa::sum(dst, src, ascendsim::Params::of(shape.outter, shape.n, shape.inner), ASCENDSIM_SCRATCH))

struct MeanParams {
    uint32_t outter = 1, inner, n;
};
ASCENDSIM_BOTH(Mean,
               (class T, class Total = T, bool isReuseSource = false, bool isBasicBlock = false,
                int32_t reduceDim = -1),
               (ascendsim::Local<T> dst, ascendsim::Local<T> src), (MeanParams shape),
               isa::mean(dst, src, ascendsim::Params::of(shape.outter, shape.n, shape.inner),
                         std::is_same_v<Total, float>, ASCENDSIM_SCRATCH))

ASCENDSIM_BOTH(ReduceXorSum, (class T, bool isReuseSource = false),
               (ascendsim::Local<T> dst, ascendsim::Local<T> src0, ascendsim::Local<T> src1), (uint32_t count),
               isa::reduce_xor_sum(dst, src0, src1, count, ASCENDSIM_SCRATCH))

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
struct CumSumInfo {
    uint32_t outter = 0, inner = 0;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};
ASCENDSIM_BOTH(CumSum, (class T, const CumSumConfig& config = defaultCumSumConfig),
               (ascendsim::Local<T> dst, ascendsim::Local<T> lastRow, ascendsim::Local<T> src), (CumSumInfo shape),
               isa::cum_sum(dst, src, ascendsim::Params::of(shape.outter, shape.inner), config.isLastAxis,
                            ascendsim::given_if(config.outputLastRow, lastRow), ASCENDSIM_SCRATCH))

}  // namespace AscendC
