// Each macro spells one elementwise instruction of the machine in its two forms: a count, or a mask and repeats.
// Kernels pass these as template arguments, so some have exactly the vendor's parameters. One that takes a number by
// reference keeps its hooks, since the number may lie in a tensor.
#pragma once

#include "ascendsim/masks.h"

#define ASCENDSIM_UNARY(Name, instruction)                                                              \
    template <class T>                                                                                  \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {             \
        isa::instruction(dst, src, count);                                                              \
    }                                                                                                   \
    template <class T, bool isSetMask = true>                                                           \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendsim::Mask mask, \
                            uint8_t repeats, UnaryRepeatParams strides) {                               \
        isa::instruction(dst, src, mask.taken(isSetMask), repeats, strides);                            \
    }

#define ASCENDSIM_BINARY(Name, instruction)                                                                    \
    template <class T>                                                                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,               \
              const int32_t& count) {                                                                          \
        isa::instruction(dst, src0, src1, count);                                                              \
    }                                                                                                          \
    template <class T, bool isSetMask = true>                                                                  \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
                            uint64_t mask, uint8_t repeats, const BinaryRepeatParams& strides) {               \
        isa::instruction(dst, src0, src1, ascendsim::Mask(mask).taken(isSetMask), repeats, strides);           \
    }                                                                                                          \
    template <class T, bool isSetMask = true>                                                                  \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
                            ascendsim::Mask mask, uint8_t repeats, BinaryRepeatParams strides) {               \
        isa::instruction(dst, src0, src1, mask.taken(isSetMask), repeats, strides);                            \
    }

// The sources may have another dtype than the destination.
#define ASCENDSIM_MIXED_BINARY(Name, instruction)                                                              \
    template <class T, class U>                                                                                \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
                            int32_t count) {                                                                   \
        isa::instruction(dst, src0, src1, count);                                                              \
    }                                                                                                          \
    template <class T, class U, bool isSetMask = true>                                                         \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
                            ascendsim::Mask mask, uint8_t repeats, BinaryRepeatParams strides) {               \
        isa::instruction(dst, src0, src1, mask.taken(isSetMask), repeats, strides);                            \
    }

// On the 910B, the count form with isSetMask off ignores its count, and runs one repeat under the mask that was set.
// The last two forms are for kernels that name the scalar's type too.
#define ASCENDSIM_WITH_SCALAR(Name, instruction)                                                                    \
    template <class T, bool isSetMask = true>                                                                       \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, PrimT<T> scalar,                  \
                            ascendsim::Mask mask, uint8_t repeats, UnaryRepeatParams strides) {                     \
        isa::instruction(dst, src, ascendsim::scalar(scalar), mask.taken(isSetMask), repeats, strides);             \
    }                                                                                                               \
    template <class T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PrimT<T>& scalar, const int32_t& count) { \
        if constexpr (isSetMask || __NPU_ARCH__ != 2201) {                                                          \
            isa::instruction(dst, src, ascendsim::scalar(scalar), count);                                           \
        } else {                                                                                                    \
            Name<T, false>(dst, src, scalar, MASK_PLACEHOLDER, 1, {});                                              \
        }                                                                                                           \
    }                                                                                                               \
    template <class T, class U, bool isSetMask = true>                                                              \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, PrimT<U> scalar, int32_t count) { \
        Name<T, isSetMask>(dst, src, scalar, count);                                                                \
    }                                                                                                               \
    template <class T, class U, bool isSetMask = true>                                                              \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, PrimT<U> scalar,                  \
                            ascendsim::Mask mask, uint8_t repeats, UnaryRepeatParams strides) {                     \
        Name<T, isSetMask>(dst, src, scalar, mask, repeats, strides);                                               \
    }
