// Quantisation, and its inverses.
#pragma once

#include "ascendsim/casts.h"
#include "ascendsim/scalars.h"
#include "library/forms.h"
#if __NPU_ARCH__ != 2201
#include "register/narrow_types.h"
#endif

namespace ascendsim {

// How many rows and columns share a scale. 0 is all of them.
template <class Policy>
ASCENDSIM_API Params group_of(Policy policy, bool is_along_rows, uint32_t size) {
    if (policy == Policy::PER_GROUP) return is_along_rows ? Params::of(1, size) : Params::of(size, 1);
    if (policy == Policy::PER_TOKEN) return Params::of(1, 0);
    if constexpr (requires { Policy::PER_CHANNEL; }) {
        if (policy <= Policy::PER_CHANNEL) return Params::of(0, policy == Policy::PER_CHANNEL);
    }
    fault("was given a policy that is reserved");
}

// These calls know the narrow formats, which other arithmetic refuses.
ASCENDSIM_API View as_bytes(View view) { return {view.address, view.origin, view.dtype}; }

// A tensor or a number, in its own type.
template <class T>
ASCENDSIM_API Source factor(T given) {
    Source source = operand<T>(given);
    source.view = as_bytes(source.view);
    return source;
}

// The number of a format of 8 or 4 bits, or nothing for int8.
template <class T>
ASCENDSIM_API Source narrow_form() {
    if constexpr (requires { T::FORM; }) return scalar(T::FORM);
    return given_if(std::is_same_v<T, int4b_t>, scalar(facts::NARROW_INT4));
}

template <class T>
constexpr size_t element_bytes = sizeof(T);
template <class T>
constexpr size_t element_bytes<AscendC::LocalTensor<T>> = sizeof(T);

// The 950 stays in float16 only where the data and the scale both are.
template <class To, class From, class Scale>
ASCENDSIM_API void quantize(View dst, View src, Params shape, Source scale, Source offset, Params group,
                            AscendC::RoundMode mode, Source scratch, Word scratch_bytes) {
    isa::quantize(ascendsim::as_bytes(dst), src, shape, scale, offset, group, static_cast<int>(mode),
                  !std::is_same_v<From, half> || element_bytes<Scale> != sizeof(half), narrow_form<To>(),
                  ASCENDSIM_SCRATCH);
}

}  // namespace ascendsim

namespace AscendC {

// A kernel may fix the counts here. They must then equal its arguments.
struct AscendQuantConfig {
    constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t scratch, bool adds = false,
                                int32_t axis = 1, RoundMode mode = RoundMode::CAST_RINT)
        : calcCount(count),
          offsetCount(offsets),
          scaleCount(scales),
          workLocalSize(scratch),
          hasOffset(adds),
          kDim(axis),
          roundMode(mode) {}
    constexpr AscendQuantConfig(bool adds = false, int32_t axis = 1, RoundMode mode = RoundMode::CAST_RINT)
        : AscendQuantConfig(0, 0, 0, 0, adds, axis, mode) {}

    uint32_t calcCount, offsetCount, scaleCount, workLocalSize;
    bool hasOffset;
    int32_t kDim;
    RoundMode roundMode;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

#define ASCENDSIM_QUANT_TO(To, generics, Scale, Offset, channels, count, ...)                                         \
    ASCENDSIM_BOTH(                                                                                                   \
        AscendQuant, generics, (ascendsim::Local<To> dst, ascendsim::Local<T> src),                                   \
        (Scale scale, Offset offset __VA_OPT__(, ) __VA_ARGS__), uint32_t columns = channels;                         \
        if (columns && (count) % columns) ascendsim::fault("needs a count that is a multiple of the scales'");        \
        isa::quantize(ascendsim::as_bytes(dst), src, ascendsim::Params::of(columns ? (count) / columns : 0, columns), \
                      ascendsim::factor(scale), ascendsim::factor(offset), ascendsim::Params::of(0, 1),               \
                      ascendsim::facts::CAST_RINT, !std::is_same_v<To, int8_t>, ascendsim::narrow_form<To>(),         \
                      ASCENDSIM_SCRATCH))
// The second form is the 950's, which may name both types.
#define ASCENDSIM_QUANT(...)                                                                                       \
    ASCENDSIM_QUANT_TO(                                                                                            \
        int8_t, (class T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG), \
        __VA_ARGS__)                                                                                               \
    ASCENDSIM_QUANT_TO(To,                                                                                         \
                       (class To, class Named = void, bool isReuseSource = false, class T,                         \
                        std::enable_if_t < !std::is_same_v<To, int8_t> || !std::is_void_v<Named>, int > = 0),      \
                       __VA_ARGS__)
ASCENDSIM_QUANT(float, float, count, count, uint32_t count)
ASCENDSIM_QUANT(float, float, src.GetSize(), src.GetSize())
ASCENDSIM_QUANT(ascendsim::Local<T>, PrimT<T>, scales, count, uint32_t scales, uint32_t count)
ASCENDSIM_QUANT(ascendsim::Local<T>, PrimT<T>, scale.GetSize(), src.GetSize())
ASCENDSIM_QUANT(ascendsim::Local<T>, ascendsim::Local<T>, scales, count, uint32_t scales, uint32_t, uint32_t count)
ASCENDSIM_QUANT(ascendsim::Local<T>, ascendsim::Local<T>, scale.GetSize(), src.GetSize())
#undef ASCENDSIM_QUANT
#undef ASCENDSIM_QUANT_TO

enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
    uint32_t m, n, calCount;
};

// In the first mode, one long row is cut into rows of calCount where that leaves each result on a block.
#define ASCENDSIM_DEQUANT(Scale, given, ...)                                                                       \
    ASCENDSIM_BOTH(AscendDequant, (class T, class S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW),     \
                   (ascendsim::Local<T> dst, ascendsim::Local<int32_t> src, Scale scale), (__VA_ARGS__),           \
                   DequantParams shape = given;                                                                    \
                   bool is_cut = mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW && shape.m == 1 && shape.calCount && \
                                 shape.calCount * sizeof(T) % ONE_BLK_SIZE == 0 && shape.n % shape.calCount == 0;  \
                   isa::dequantize(dst, src,                                                                       \
                                   is_cut ? ascendsim::Params::of(shape.n / shape.calCount, shape.calCount)        \
                                          : ascendsim::Params::of(shape.m, shape.calCount, shape.n),               \
                                   ascendsim::factor(scale), ascendsim::Params::of(0, 1), ASCENDSIM_SCRATCH))
ASCENDSIM_DEQUANT(ascendsim::Local<S>, params, DequantParams params)
ASCENDSIM_DEQUANT(S, params, DequantParams params)
ASCENDSIM_DEQUANT(ascendsim::Local<S>, (DequantParams{1, src.GetSize(), count}), uint32_t count)
ASCENDSIM_DEQUANT(ascendsim::Local<S>, (DequantParams{1, src.GetSize(), scale.GetSize()}))
#undef ASCENDSIM_DEQUANT

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

}  // namespace AscendC

namespace ascendsim {

// src is k by n or, transposed, n by k. Groups run along k.
template <bool is_transposed, class In, class Scale>
ASCENDSIM_API void anti_quantize(View dst, Local<In> src, Scale scale, Source offset, uint32_t k,
                                 AscendC::AntiQuantShapeInfo shape, Source scratch, Word scratch_bytes) {
    uint32_t n = k ? src.GetSize() / k : 0, groups = is_transposed ? shape.scaleWidth : shape.scaleHeight;
    if constexpr (is_tensor<Scale>) {
        if (groups == 0 && n) groups = scale.GetSize() / n;
    }
    uint32_t group = groups ? k / groups : 0;
    isa::anti_quantize(dst, ascendsim::as_bytes(src), is_transposed ? Params::of(n, k) : Params::of(k, n),
                       factor(scale), offset, is_transposed ? Params::of(1, group) : Params::of(group, 1),
                       narrow_form<In>(), scratch, scratch_bytes);
}

}  // namespace ascendsim

namespace AscendC {

#define ASCENDSIM_ANTI_QUANT(offset, ...)                                              \
    ASCENDSIM_BOTH(AscendAntiQuant, (class In, class Out, bool isTranspose),           \
                   (ascendsim::Local<Out> dst, ascendsim::Local<In> src, __VA_ARGS__), \
                   (uint32_t k, AntiQuantShapeInfo shape = {}),                        \
                   ascendsim::anti_quantize<isTranspose>(dst, src, scale, offset, k, shape, ASCENDSIM_SCRATCH))
ASCENDSIM_ANTI_QUANT(offset, ascendsim::Local<Out> offset, ascendsim::Local<Out> scale)
ASCENDSIM_ANTI_QUANT(ascendsim::scalar(offset), PrimT<Out> offset, PrimT<Out> scale)
ASCENDSIM_ANTI_QUANT({}, ascendsim::Local<Out> scale)
ASCENDSIM_ANTI_QUANT({}, PrimT<Out> scale)
#undef ASCENDSIM_ANTI_QUANT

#if __NPU_ARCH__ != 2201

#define ASCENDSIM_POLICY(Name, ...)                                                   \
    enum class Name##Policy : int32_t{PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP}; \
    struct Name##Config {                                                             \
        Name##Policy policy;                                                          \
        bool hasOffset = false;                                                       \
        __VA_ARGS__ int32_t kDim = 1;                                                 \
    };                                                                                \
    struct Name##Params {                                                             \
        uint32_t m, n, groupSize = 0;                                                 \
    };
ASCENDSIM_POLICY(Quantize, RoundMode roundMode = RoundMode::CAST_RINT;)
ASCENDSIM_POLICY(Dequantize)
ASCENDSIM_POLICY(AntiQuantize)
#undef ASCENDSIM_POLICY

#define ASCENDSIM_TYPES class To, class From, class Scale, class Offset
#define ASCENDSIM_FACTORS                                                 \
    ascendsim::Params::of(shape.m, shape.n), ascendsim::factor(scale),    \
        ascendsim::given_if(config.hasOffset, ascendsim::factor(offset)), \
        ascendsim::group_of(config.policy, config.kDim == 1, shape.groupSize)
ASCENDSIM_BOTH(Quantize, (const QuantizeConfig& config, ASCENDSIM_TYPES),
               (ascendsim::Local<To> dst, ascendsim::Local<From> src),
               (Scale scale, Offset offset, QuantizeParams shape),
               ascendsim::quantize<To, From, Scale>(dst, src, ASCENDSIM_FACTORS, config.roundMode, ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(AntiQuantize, (const AntiQuantizeConfig& config, ASCENDSIM_TYPES),
               (ascendsim::Local<To> dst, ascendsim::Local<From> src, Scale scale, Offset offset),
               (AntiQuantizeParams shape),
               isa::anti_quantize(dst, ascendsim::as_bytes(src), ASCENDSIM_FACTORS, ascendsim::narrow_form<From>(),
                                  ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(Dequantize, (const DequantizeConfig& config, ASCENDSIM_TYPES),
               (ascendsim::Local<To> dst, ascendsim::Local<From> src, Scale scale, Offset), (DequantizeParams shape),
               static_assert(!config.hasOffset, "Dequantize takes no offset");
               isa::dequantize(dst, src, ascendsim::Params::of(shape.m, shape.n), ascendsim::factor(scale),
                               ascendsim::group_of(config.policy, config.kDim == 1, shape.groupSize),
                               ASCENDSIM_SCRATCH))
// The older names take the policy apart from the config, and a count of elements in place of the rows.
enum class AscendQuantPolicy : int32_t {
    PER_TENSOR,
    PER_CHANNEL,
    PER_TOKEN,
    PER_GROUP,
    PER_CHANNEL_PER_GROUP,
    PER_TOKEN_PER_GROUP
};
using AscendAntiQuantPolicy = AscendQuantPolicy;
enum class AscendDeQuantPolicy : int32_t { PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP };
struct AscendDeQuantConfig {
    bool hasOffset;
    int32_t kDim = 1;
};
struct AscendAntiQuantConfig {
    bool hasOffset, isTranspose;
    int32_t kDim = 1;
};
struct AscendQuantParam {
    uint32_t m, n, calCount, groupSize = 0;

    ASCENDSIM_API operator ascendsim::Params() const {
        if (n == 0 || calCount % n) ascendsim::fault("needs a count that is a multiple of n");
        return ascendsim::Params::of(calCount / n, n);
    }
};
using AscendDeQuantParam = AscendQuantParam;
using AscendAntiQuantParam = AscendQuantParam;

#define ASCENDSIM_BY_POLICY(is_along_rows)                                                             \
    shape, ascendsim::factor(scale), ascendsim::given_if(config.hasOffset, ascendsim::factor(offset)), \
        ascendsim::group_of(policy, is_along_rows, shape.groupSize)
#define ASCENDSIM_QUANT(Offset)                                                                             \
    ASCENDSIM_BOTH(AscendQuant,                                                                             \
                   (class To, class From, class Scale, bool isReuseSource, const AscendQuantConfig& config, \
                    const AscendQuantPolicy& policy),                                                       \
                   (ascendsim::Local<To> dst, ascendsim::Local<From> src),                                  \
                   (ascendsim::Local<Scale> scale, Offset offset, AscendQuantParam shape),                  \
                   ascendsim::quantize<To, From, Scale>(dst, src, ASCENDSIM_BY_POLICY(config.kDim == 1),    \
                                                        config.roundMode, ASCENDSIM_SCRATCH))
ASCENDSIM_QUANT(ascendsim::Local<Scale>)
ASCENDSIM_QUANT(PrimT<Scale>)
#undef ASCENDSIM_QUANT

#define ASCENDSIM_SCALED                                                                  \
    (ascendsim::Local<To> dst, ascendsim::Local<From> src, ascendsim::Local<Scale> scale, \
     [[maybe_unused]] ascendsim::Local<Scale> offset)
ASCENDSIM_BOTH(AscendAntiQuant,
               (class To, class From, class Scale, const AscendAntiQuantConfig& config,
                const AscendAntiQuantPolicy& policy),
               ASCENDSIM_SCALED, (AscendAntiQuantParam shape),
               isa::anti_quantize(dst, ascendsim::as_bytes(src),
                                  ASCENDSIM_BY_POLICY((config.kDim == 1) != config.isTranspose),
                                  ascendsim::narrow_form<From>(), ASCENDSIM_SCRATCH))

ASCENDSIM_BOTH(AscendDequant,
               (class To, class From, class Scale, const AscendDeQuantConfig& config,
                const AscendDeQuantPolicy& policy),
               ASCENDSIM_SCALED, (AscendDeQuantParam shape),
               isa::dequantize(dst, src, shape, scale, ascendsim::group_of(policy, config.kDim == 1, shape.groupSize),
                               ASCENDSIM_SCRATCH))
#undef ASCENDSIM_SCALED
#undef ASCENDSIM_BY_POLICY
#undef ASCENDSIM_TYPES
#undef ASCENDSIM_FACTORS

#endif

}  // namespace AscendC
