// The 950's forms in which the scalar stands on either side, and may be the first element of a tensor.
#pragma once

#include "ascendsim/comparisons.h"

#if __NPU_ARCH__ != 2201

namespace AscendC {

struct BinaryDefaultType {};
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;  // which of two tensors gives the scalar
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {1};

}  // namespace AscendC

namespace ascendsim {

template <class T>
inline constexpr bool is_local_tensor = false;
template <class T>
inline constexpr bool is_local_tensor<AscendC::LocalTensor<T>> = true;

// Whether two operands are other than a tensor and then a plain number, which every chip takes.
template <class First, class Second>
inline constexpr bool is_unusual_pair = !is_local_tensor<First> || is_local_tensor<Second>;

// The 950 ignores the type that a comparison names, so it may differ from the operands'.
template <class Named, class Operand>
inline constexpr bool is_misnamed =
    !std::is_same_v<Named, AscendC::BinaryDefaultType> && !std::is_same_v<AscendC::LocalTensor<Named>, Operand>;

// Calls `run(tensor, scalar, is_scalar_first)`.
template <const AscendC::BinaryConfig& config, class First, class Second, class Run>
ASCENDSIM_API void sort_operands(const First& first, const Second& second, Run run) {
    static_assert(is_local_tensor<First> || is_local_tensor<Second>, "one of the operands must be a tensor");
    if constexpr (!is_local_tensor<First>) {
        run(second, scalar(static_cast<typename Second::PrimType>(first)), true);
    } else if constexpr (!is_local_tensor<Second>) {
        run(first, scalar(static_cast<typename First::PrimType>(second)), false);
    } else if (config.scalarTensorIndex == 0) {
        run(second, isa::vector_scalar(first), true);
    } else {
        run(first, isa::vector_scalar(second), false);
    }
}

ASCENDSIM_API int mirrored(AscendC::CMPMODE mode) {
    using Mode = AscendC::CMPMODE;
    return static_cast<int>(mode == Mode::LT   ? Mode::GT
                            : mode == Mode::GT ? Mode::LT
                            : mode == Mode::LE ? Mode::GE
                            : mode == Mode::GE ? Mode::LE
                                               : mode);
}

}  // namespace ascendsim

namespace AscendC {

// `applies` says for which operands these overloads exist.
#define ASCENDSIM_EITHER_SIDE(Name, instruction, reversed, applies)                                                    \
    template <class = BinaryDefaultType, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,    \
              class T, class First, class Second, std::enable_if_t<applies, int> = 0>                                  \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const First& first, const Second& second, int32_t count) {      \
        ascendsim::sort_operands<config>(first, second, [&](const auto& src, ascendsim::Scalar scalar, bool isFirst) { \
            isFirst ? isa::reversed(dst, src, scalar, count) : isa::instruction(dst, src, scalar, count);              \
        });                                                                                                            \
    }                                                                                                                  \
    template <class = BinaryDefaultType, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,    \
              class T, class First, class Second, std::enable_if_t<applies, int> = 0>                                  \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const First& first, const Second& second, ascendsim::Mask mask, \
                            uint8_t repeats, UnaryRepeatParams strides) {                                              \
        ascendsim::sort_operands<config>(first, second, [&](const auto& src, ascendsim::Scalar scalar, bool isFirst) { \
            (isFirst ? isa::reversed : isa::instruction)(dst, src, scalar, mask.taken(isSetMask), repeats, strides);   \
        });                                                                                                            \
    }
#define ASCENDSIM_IS_UNUSUAL (ascendsim::is_unusual_pair<First, Second> || &config != &DEFAULT_BINARY_CONFIG)

ASCENDSIM_EITHER_SIDE(Subs, subs, rsubs, true)
ASCENDSIM_EITHER_SIDE(Divs, divs, rdivs, true)
ASCENDSIM_EITHER_SIDE(Ands, ands, ands, true)
ASCENDSIM_EITHER_SIDE(Ors, ors, ors, true)
ASCENDSIM_EITHER_SIDE(Adds, adds, adds, ASCENDSIM_IS_UNUSUAL)
ASCENDSIM_EITHER_SIDE(Muls, muls, muls, ASCENDSIM_IS_UNUSUAL)
ASCENDSIM_EITHER_SIDE(Maxs, maxs, maxs, ASCENDSIM_IS_UNUSUAL)
ASCENDSIM_EITHER_SIDE(Mins, mins, mins, ASCENDSIM_IS_UNUSUAL)

#define ASCENDSIM_MULS_CAST(Name)                                                                                  \
    template <class = BinaryDefaultType, class = BinaryDefaultType,                                                \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class First, class Second>              \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const First& first, const Second& second, uint32_t count) { \
        ascendsim::sort_operands<config>(first, second, [&](const auto& src, ascendsim::Scalar scalar, bool) {     \
            isa::muls_cast(dst, src, scalar, count);                                                               \
        });                                                                                                        \
    }
ASCENDSIM_MULS_CAST(MulsCast)
ASCENDSIM_MULS_CAST(FusedMulsCast)

#define ASCENDSIM_COMPARE_FORM(Name, count, repeats, strides, ...)                                                     \
    template <class Named = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,                       \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class First, class Second,                  \
              std::enable_if_t<ASCENDSIM_IS_UNUSUAL || ascendsim::is_misnamed<Named, First>, int> = 0>                 \
    ASCENDSIM_API void Name(const LocalTensor<U>& dst, const First& first, const Second& second, CMPMODE mode,         \
                            __VA_ARGS__) {                                                                             \
        ascendsim::sort_operands<config>(first, second, [&](const auto& src, ascendsim::Scalar scalar, bool isFirst) { \
            isa::compare_scalar(dst, src, scalar, isFirst ? ascendsim::mirrored(mode) : static_cast<int>(mode), count, \
                                repeats, strides);                                                                     \
        });                                                                                                            \
    }
#define ASCENDSIM_COMPARE_EITHER_SIDE(Name)                                                                      \
    ASCENDSIM_COMPARE_FORM(Name, count, ascendsim::facts::COUNT_FORM, {}, uint32_t count)                        \
    ASCENDSIM_COMPARE_FORM(Name, mask.taken(isSetMask), repeats, strides, ascendsim::Mask mask, uint8_t repeats, \
                           UnaryRepeatParams strides)
ASCENDSIM_COMPARE_EITHER_SIDE(Compares)
ASCENDSIM_COMPARE_EITHER_SIDE(CompareScalar)

// Two tensors mean these forms only where the config is given.
#define ASCENDSIM_SELECT_EITHER_SIDE(count, repeats, strides, ...)                                                     \
    ASCENDSIM_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const First& first,               \
                              const Second& second, SELMODE, __VA_ARGS__) {                                            \
        ascendsim::sort_operands<config>(first, second, [&](const auto& src, ascendsim::Scalar scalar, bool isFirst) { \
            isa::select_scalar(dst, bits, src, scalar, count, repeats, strides, isFirst);                              \
        });                                                                                                            \
    }
template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class T, class U, class First, class Second, std::enable_if_t<ASCENDSIM_IS_UNUSUAL, int> = 0>
ASCENDSIM_SELECT_EITHER_SIDE(count, ascendsim::facts::COUNT_FORM, {}, uint32_t count)

template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class U, class First, class Second,
          std::enable_if_t<ASCENDSIM_IS_UNUSUAL, int> = 0>
ASCENDSIM_SELECT_EITHER_SIDE(mask.taken(isSetMask), repeats, strides, ascendsim::Mask mask, uint8_t repeats,
                             BinaryRepeatParams strides)
#undef ASCENDSIM_SELECT_EITHER_SIDE

template <class T>
ASCENDSIM_API void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count) {
    isa::duplicate(dst, isa::vector_scalar(src), count);
}

#undef ASCENDSIM_COMPARE_EITHER_SIDE
#undef ASCENDSIM_COMPARE_FORM
#undef ASCENDSIM_MULS_CAST
#undef ASCENDSIM_IS_UNUSUAL
#undef ASCENDSIM_EITHER_SIDE

}  // namespace AscendC

#endif
