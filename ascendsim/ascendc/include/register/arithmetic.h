// Arithmetic, logic, comparisons and casts on registers.
#pragma once

#include "register/moves.h"
#include "register/types.h"

namespace ascendsim::registers {

template <Register S, Register V>
ASCENDSIM_API void cast(S& dst, const V& src, AscendC::RoundMode rounding, Saturation saturation, int part,
                        const MaskReg& mask, bool merges = false) {
    using To = Lane<S>;
    using From = Lane<V>;
    Word mode = std::is_same_v<To, fp8_e8m0_t> ? 0 : static_cast<Word>(rounding);
    if constexpr (Narrow<To>) {
        convert_narrow(To::FORM, mode, saturation, bits(dst), bits(src, sizeof(From) * To::PER_BYTE), part, &mask.bits,
                       merges);
    } else if constexpr (Narrow<From>) {
        convert_narrow(From::FORM, 0, saturation, bits(dst, sizeof(To) * From::PER_BYTE), bits(src), part, &mask.bits,
                       merges);
    } else {
        if (rounding == AscendC::RoundMode::CAST_HYBRID) fault("takes CAST_HYBRID only to hifloat8_t");
        convert(mode, saturation, numbers(dst), numbers(src), part, &mask.bits, merges);
    }
}

template <Register R, Register Brains>
ASCENDSIM_API void leave_exponents(const R& target, const Brains& src, const MaskReg& mask) {
    Operand exponents = {target.reg, 1, sizeof(uint16_t), DType::uint16, 0};
    compute(facts::REGISTER_SHIFT_LEFT, exponents, bits(src), every<uint16_t>(1), &mask.bits);
    compute(facts::REGISTER_SHIFT_RIGHT, exponents, exponents, every<uint16_t>(8), &mask.bits);
}

}  // namespace ascendsim::registers

namespace AscendC::Reg {

#define ASCENDSIM_REG_MODE MaskMergeMode mode = MaskMergeMode::ZEROING
#define ASCENDSIM_REG_OPERATION(NAME) ascendsim::facts::REGISTER_##NAME
// The operation that keeps subnormal numbers follows the one that flushes them.
#define ASCENDSIM_REG_APPROXIMATION(NAME) ASCENDSIM_REG_OPERATION(NAME) + lanes::keeps_subnormals<mode>()

#define ASCENDSIM_REG_OF_ONE(Name, operation)                                                          \
    template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, lanes::Register U>            \
    ASCENDSIM_API void Name(U& dst, const U& src, const MaskReg& mask) {                               \
        lanes::compute(operation, lanes::numbers(dst), lanes::bits(src), lanes::bits(src), &mask.bits, \
                       lanes::merges<mode>());                                                         \
    }
ASCENDSIM_REG_OF_ONE(Abs, ASCENDSIM_REG_OPERATION(ABSOLUTE))
ASCENDSIM_REG_OF_ONE(Neg, ASCENDSIM_REG_OPERATION(NEGATE))
ASCENDSIM_REG_OF_ONE(Relu, ASCENDSIM_REG_OPERATION(RECTIFY))
ASCENDSIM_REG_OF_ONE(Exp, ASCENDSIM_REG_APPROXIMATION(EXP))
ASCENDSIM_REG_OF_ONE(Sqrt, ASCENDSIM_REG_APPROXIMATION(SQRT))
ASCENDSIM_REG_OF_ONE(Ln, ASCENDSIM_REG_APPROXIMATION(LN))
ASCENDSIM_REG_OF_ONE(Log, ASCENDSIM_REG_APPROXIMATION(LN))
ASCENDSIM_REG_OF_ONE(Log2, ASCENDSIM_REG_APPROXIMATION(LOG2))
ASCENDSIM_REG_OF_ONE(Log10, ASCENDSIM_REG_APPROXIMATION(LOG10))
#undef ASCENDSIM_REG_OF_ONE

#define ASCENDSIM_REG_OF_TWO(Name, function, operation, as)                                          \
    template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, lanes::Register U>          \
    ASCENDSIM_API void Name(U& dst, const U& src0, const U& src1, const MaskReg& mask) {             \
        lanes::function(operation, lanes::as(dst), lanes::bits(src0), lanes::bits(src1), &mask.bits, \
                        lanes::merges<mode>());                                                      \
    }
ASCENDSIM_REG_OF_TWO(Add, compute, ASCENDSIM_REG_OPERATION(ADD), numbers)
ASCENDSIM_REG_OF_TWO(Sub, compute, ASCENDSIM_REG_OPERATION(SUBTRACT), numbers)
ASCENDSIM_REG_OF_TWO(Mul, compute, ASCENDSIM_REG_OPERATION(MULTIPLY), numbers)
ASCENDSIM_REG_OF_TWO(Div, compute, ASCENDSIM_REG_APPROXIMATION(DIVIDE), numbers)
ASCENDSIM_REG_OF_TWO(Max, compute, ASCENDSIM_REG_OPERATION(MAXIMUM), numbers)
ASCENDSIM_REG_OF_TWO(Min, compute, ASCENDSIM_REG_OPERATION(MINIMUM), numbers)
ASCENDSIM_REG_OF_TWO(Prelu, compute, ASCENDSIM_REG_OPERATION(LEAK), numbers)
ASCENDSIM_REG_OF_TWO(And, logic, lanes::Logic::AND, bits)
ASCENDSIM_REG_OF_TWO(Or, logic, lanes::Logic::OR, bits)
ASCENDSIM_REG_OF_TWO(Xor, logic, lanes::Logic::XOR, bits)
#undef ASCENDSIM_REG_OF_TWO

#define ASCENDSIM_REG_WITH_SCALAR(Name, NAME)                                                    \
    template <class T = DefaultType, class U, ASCENDSIM_REG_MODE, lanes::Register S>             \
    ASCENDSIM_API void Name(S& dst, const S& src, U scalar, const MaskReg& mask) {               \
        lanes::compute(ASCENDSIM_REG_OPERATION(NAME), lanes::numbers(dst), lanes::bits(src),     \
                       lanes::every<lanes::Lane<S>>(scalar), &mask.bits, lanes::merges<mode>()); \
    }
ASCENDSIM_REG_WITH_SCALAR(Adds, ADD)
ASCENDSIM_REG_WITH_SCALAR(Muls, MULTIPLY)
ASCENDSIM_REG_WITH_SCALAR(Maxs, MAXIMUM)
ASCENDSIM_REG_WITH_SCALAR(Mins, MINIMUM)
ASCENDSIM_REG_WITH_SCALAR(LeakyRelu, LEAK)
ASCENDSIM_REG_WITH_SCALAR(ShiftLefts, SHIFT_LEFT)
ASCENDSIM_REG_WITH_SCALAR(ShiftRights, SHIFT_RIGHT)
#undef ASCENDSIM_REG_WITH_SCALAR

#define ASCENDSIM_REG_SHIFT(Name, NAME)                                                                               \
    template <class T = DefaultType, class U = DefaultType, ASCENDSIM_REG_MODE, lanes::Register S, lanes::Register V> \
    ASCENDSIM_API void Name(S& dst, const S& src, const V& counts, const MaskReg& mask) {                             \
        static_assert(sizeof(lanes::Lane<S>) == sizeof(lanes::Lane<V>) && S::REG_NUM == V::REG_NUM,                   \
                      "the counts are as wide as the lanes");                                                         \
        lanes::compute(ASCENDSIM_REG_OPERATION(NAME), lanes::numbers(dst), lanes::bits(src), lanes::bits(counts),     \
                       &mask.bits, lanes::merges<mode>());                                                            \
    }
ASCENDSIM_REG_SHIFT(ShiftLeft, SHIFT_LEFT)
ASCENDSIM_REG_SHIFT(ShiftRight, SHIFT_RIGHT)
#undef ASCENDSIM_REG_SHIFT

template <class T = DefaultType, ASCENDSIM_REG_MODE, lanes::Register U>
ASCENDSIM_API void Not(U& dst, const U& src, const MaskReg& mask) {
    lanes::logic(lanes::Logic::XOR, lanes::bits(dst), lanes::bits(src), lanes::every<int8_t>(-1), &mask.bits,
                 lanes::merges<mode>());
}

template <class T = DefaultType, lanes::Register U>
ASCENDSIM_API void Mull(U& low, U& high, const U& src0, const U& src1, const MaskReg& mask) {
    U product;
    Mul(product, src0, src1, mask);
    lanes::compute(ASCENDSIM_REG_OPERATION(MULTIPLY_HIGH), lanes::numbers(high), lanes::bits(src0), lanes::bits(src1),
                   &mask.bits);
    low = product;
}

// Comparisons

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, lanes::Register U>
ASCENDSIM_API void Compare(MaskReg& dst, const U& src0, const U& src1, const MaskReg& mask) {
    lanes::compare(static_cast<int>(mode), dst.bits, lanes::numbers(src0), lanes::bits(src1), mask.bits);
}

#define ASCENDSIM_REG_COMPARES(Name)                                                                                \
    template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, lanes::Register U, class S>                        \
    ASCENDSIM_API void Name(MaskReg& dst, const U& src, S scalar, const MaskReg& mask) {                            \
        lanes::compare(static_cast<int>(mode), dst.bits, lanes::numbers(src), lanes::every<lanes::Lane<U>>(scalar), \
                       mask.bits);                                                                                  \
    }
ASCENDSIM_REG_COMPARES(Compares)
ASCENDSIM_REG_COMPARES(CompareScalar)
#undef ASCENDSIM_REG_COMPARES

// Casts

template <class T = DefaultType, class U = DefaultType, const CastTrait& trait = castTrait, lanes::Register S,
          lanes::Register V>
ASCENDSIM_API void Cast(S& dst, const V& src, const MaskReg& mask) {
    constexpr CastTrait given = trait;  // clang 14 crashes on a load from a static that is local to a template
    lanes::cast(dst, src, given.roundMode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : given.roundMode,
                static_cast<lanes::Saturation>(given.satMode),
                given.layoutMode == RegLayout::UNKNOWN ? 0 : static_cast<int>(given.layoutMode), mask,
                lanes::merges<given.mrgMode>());
    // The vendor builds these two from shifts of the source register, which is left with 16-bit exponents.
    if constexpr (std::is_same_v<lanes::Lane<S>, fp8_e8m0_t>) {
        lanes::leave_exponents(src, src, mask);
    } else if constexpr (std::is_same_v<lanes::Lane<V>, fp8_e8m0_t>) {
        lanes::leave_exponents(src, dst, CreateMask<uint16_t>());
    }
}

template <class T = DefaultType, RoundMode rounding = RoundMode::CAST_NONE, ASCENDSIM_REG_MODE, lanes::Register S>
ASCENDSIM_API void Truncate(S& dst, const S& src, const MaskReg& mask) {
    lanes::convert(static_cast<int>(rounding), lanes::Saturation::UNKNOWN, lanes::numbers(dst), lanes::numbers(src), 0,
                   &mask.bits, lanes::merges<mode>());
}

// Fused operations, each under its new name and its old one

template <class T = DefaultType, class U, ASCENDSIM_REG_MODE, lanes::Register S>
ASCENDSIM_API void Axpy(S& dst, const S& src, U scalar, const MaskReg& mask) {
    lanes::Operand sum = lanes::numbers(dst);
    lanes::compute(ASCENDSIM_REG_OPERATION(MULTIPLY_ADD), sum, lanes::bits(src), lanes::every<lanes::Lane<S>>(scalar),
                   &mask.bits, lanes::merges<mode>(), &sum);
}

#define ASCENDSIM_REG_MULTIPLY_ADD(Name, factor, other_factor, term)                                    \
    template <class T = DefaultType, ASCENDSIM_REG_MODE, lanes::Register U>                             \
    ASCENDSIM_API void Name(U& dst, const U& src0, const U& src1, const MaskReg& mask) {                \
        lanes::Operand addend = lanes::bits(term);                                                      \
        lanes::compute(ASCENDSIM_REG_OPERATION(MULTIPLY_ADD), lanes::numbers(dst), lanes::bits(factor), \
                       lanes::bits(other_factor), &mask.bits, lanes::merges<mode>(), &addend);          \
    }
ASCENDSIM_REG_MULTIPLY_ADD(MulAddDst, src0, src1, dst)
ASCENDSIM_REG_MULTIPLY_ADD(Mula, src0, src1, dst)
ASCENDSIM_REG_MULTIPLY_ADD(MulDstAdd, dst, src0, src1)
ASCENDSIM_REG_MULTIPLY_ADD(FusedMulDstAdd, dst, src0, src1)
#undef ASCENDSIM_REG_MULTIPLY_ADD

#define ASCENDSIM_REG_FUSED(Prefix)                                                                                    \
    template <class T = DefaultType, ASCENDSIM_REG_MODE, lanes::Register U>                                            \
    ASCENDSIM_API void Prefix##AbsSub(U& dst, const U& src0, const U& src1, const MaskReg& mask) {                     \
        U difference;                                                                                                  \
        Sub(difference, src0, src1, mask);                                                                             \
        Abs<T, mode>(dst, difference, mask);                                                                           \
    }                                                                                                                  \
    template <class T = DefaultType, class U = DefaultType, RegLayout layout = RegLayout::ZERO, ASCENDSIM_REG_MODE,    \
              lanes::Register S, lanes::Register V>                                                                    \
    ASCENDSIM_API void Prefix##ExpSub(S& dst, const V& src0, const V& src1, const MaskReg& mask) {                     \
        S first, second;                                                                                               \
        if constexpr (std::is_same_v<S, V>) {                                                                          \
            Sub(first, src0, src1, mask);                                                                              \
            Exp<T, mode>(dst, first, mask);                                                                            \
        } else {                                                                                                       \
            MaskReg wide;                                                                                              \
            int part = layout == RegLayout::ONE;                                                                       \
            lanes::convert(0, lanes::Saturation::UNKNOWN, lanes::numbers(first), lanes::numbers(src0), part, nullptr); \
            lanes::convert(0, lanes::Saturation::UNKNOWN, lanes::numbers(second), lanes::numbers(src1), part,          \
                           nullptr);                                                                                   \
            lanes::spread(lanes::bits(wide), lanes::bits(mask), {2, part, 2, 2, true});                                \
            Prefix##ExpSub<T, U, layout, mode>(dst, first, second, wide);                                              \
        }                                                                                                              \
    }                                                                                                                  \
    template <class T0 = DefaultType, class T1 = DefaultType, class T2, RegLayout layout = RegLayout::ZERO,            \
              lanes::Register T3, lanes::Register T4>                                                                  \
    ASCENDSIM_API void Prefix##MulsCast(T3& dst, const T4& src, T2 scalar, const MaskReg& mask) {                      \
        T4 product;                                                                                                    \
        Muls(product, src, scalar, mask);                                                                              \
        lanes::convert(ascendsim::facts::CAST_ROUND, lanes::Saturation::UNKNOWN, lanes::numbers(dst),                  \
                       lanes::numbers(product), layout == RegLayout::ONE, &mask.bits);                                 \
    }
ASCENDSIM_REG_FUSED()
ASCENDSIM_REG_FUSED(Fused)
#undef ASCENDSIM_REG_FUSED

// Sums with a carry. A difference adds the complement, so its carry is 1 where nothing is borrowed.

template <class T = DefaultType, lanes::Register U>
ASCENDSIM_API void AddC(MaskReg& carry, U& dst, const U& src0, const U& src1, const MaskReg& carried,
                        const MaskReg& mask) {
    static_assert(std::is_integral_v<lanes::Lane<U>> && sizeof(lanes::Lane<U>) == 4, "a carry takes 32-bit integers");
    using Words = RegTensor<uint32_t>;
    Words one, partial, total;
    MaskReg first, second;
    lanes::select(lanes::bits(one), lanes::every<uint32_t>(1), lanes::every<uint32_t>(0), &carried.bits);
    Add(partial, reinterpret_cast<const Words&>(src0), reinterpret_cast<const Words&>(src1), mask);
    Add(total, partial, one, mask);
    Compare<T, CMPMODE::LT>(first, partial, reinterpret_cast<const Words&>(src0), mask);
    Compare<T, CMPMODE::LT>(second, total, partial, mask);
    lanes::logic(lanes::Logic::OR, lanes::bits(carry), lanes::bits(first), lanes::bits(second), nullptr);
    dst.reg[0] = total.reg[0];
}

template <class T = DefaultType, lanes::Register U>
ASCENDSIM_API void SubC(MaskReg& carry, U& dst, const U& src0, const U& src1, const MaskReg& carried,
                        const MaskReg& mask) {
    U complement;
    Not(complement, src1, mask);
    AddC(carry, dst, src0, complement, carried, mask);
}

#define ASCENDSIM_REG_CARRY_OUT(Name, WithCarry, count)                                                  \
    template <class T = DefaultType, lanes::Register U>                                                  \
    ASCENDSIM_API void Name(MaskReg& carry, U& dst, const U& src0, const U& src1, const MaskReg& mask) { \
        MaskReg carried;                                                                                 \
        lanes::set_mask(carried.bits, lanes::BYTES, count, 1);                                           \
        WithCarry(carry, dst, src0, src1, carried, mask);                                                \
    }
ASCENDSIM_REG_CARRY_OUT(Add, AddC, 0)
ASCENDSIM_REG_CARRY_OUT(AddCarryOut, AddC, 0)
ASCENDSIM_REG_CARRY_OUT(Sub, SubC, lanes::BYTES)
ASCENDSIM_REG_CARRY_OUT(SubCarryOut, SubC, lanes::BYTES)
#undef ASCENDSIM_REG_CARRY_OUT

template <class T = DefaultType, class... Operands>
ASCENDSIM_API void AddCarryOuts(Operands&&... operands) {
    AddC(operands...);
}
template <class T = DefaultType, class... Operands>
ASCENDSIM_API void SubCarryOuts(Operands&&... operands) {
    SubC(operands...);
}

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class U, lanes::Register S>
ASCENDSIM_API void Arange(S& dst, U least) {
    lanes::count_from(lanes::numbers(dst), lanes::every<lanes::Lane<S>>(least), order == IndexOrder::DECREASE_ORDER);
}

// Reductions

template <ReduceType type>
inline constexpr ascendsim::Word reducing = type == ReduceType::SUM   ? ASCENDSIM_REG_OPERATION(ADD)
                                            : type == ReduceType::MAX ? ASCENDSIM_REG_OPERATION(MAXIMUM)
                                                                      : ASCENDSIM_REG_OPERATION(MINIMUM);

#define ASCENDSIM_REG_REDUCTION(Name, Head, type, group, finds)                                           \
    template <Head, ASCENDSIM_REG_MODE, lanes::Register S, lanes::Register V>                             \
    ASCENDSIM_API void Name(S& dst, const V& src, const MaskReg& mask) {                                  \
        lanes::reduce(reducing<type>, lanes::numbers(dst), lanes::numbers(src), mask.bits, group, finds); \
    }
#define ASCENDSIM_REG_BLOCK_LANES lanes::BLOCK / sizeof(lanes::Lane<V>)
#define ASCENDSIM_REG_ONE_DTYPE class T = DefaultType
#define ASCENDSIM_REG_TWO_DTYPES class T = DefaultType, class U = DefaultType
#define ASCENDSIM_REG_BY_TYPE ReduceType type = ReduceType::SUM, ASCENDSIM_REG_TWO_DTYPES
#define ASCENDSIM_REG_BY_PAIR PairReduce = PairReduce::SUM, ASCENDSIM_REG_ONE_DTYPE
ASCENDSIM_REG_REDUCTION(Reduce, ASCENDSIM_REG_BY_TYPE, type, lanes::lanes_in<V>, type != ReduceType::SUM)
ASCENDSIM_REG_REDUCTION(ReduceSum, ASCENDSIM_REG_TWO_DTYPES, ReduceType::SUM, lanes::lanes_in<V>, false)
ASCENDSIM_REG_REDUCTION(ReduceMax, ASCENDSIM_REG_ONE_DTYPE, ReduceType::MAX, lanes::lanes_in<V>, true)
ASCENDSIM_REG_REDUCTION(ReduceMin, ASCENDSIM_REG_ONE_DTYPE, ReduceType::MIN, lanes::lanes_in<V>, true)
ASCENDSIM_REG_REDUCTION(ReduceDataBlock, ASCENDSIM_REG_BY_TYPE, type, ASCENDSIM_REG_BLOCK_LANES, false)
ASCENDSIM_REG_REDUCTION(ReduceSumWithDataBlock, ASCENDSIM_REG_ONE_DTYPE, ReduceType::SUM, ASCENDSIM_REG_BLOCK_LANES,
                        false)
ASCENDSIM_REG_REDUCTION(ReduceMaxWithDataBlock, ASCENDSIM_REG_ONE_DTYPE, ReduceType::MAX, ASCENDSIM_REG_BLOCK_LANES,
                        false)
ASCENDSIM_REG_REDUCTION(ReduceMinWithDataBlock, ASCENDSIM_REG_ONE_DTYPE, ReduceType::MIN, ASCENDSIM_REG_BLOCK_LANES,
                        false)
ASCENDSIM_REG_REDUCTION(PairReduceElem, ASCENDSIM_REG_BY_PAIR, ReduceType::SUM, 2, false)
ASCENDSIM_REG_REDUCTION(PairReduceSum, ASCENDSIM_REG_ONE_DTYPE, ReduceType::SUM, 2, false)

template <ReduceType type, class T, MaskMergeMode mode, lanes::Register U>
ASCENDSIM_API void ReduceDataBlock(U& dst, const U& src, const MaskReg& mask) {
    ReduceDataBlock<type, T, T>(dst, src, mask);
}

template <class T = DefaultType, class U = DefaultType, HistogramsBinType bins, HistogramsType type, lanes::Register S,
          lanes::Register V>
ASCENDSIM_API void Histograms(V& dst, const S& src, const MaskReg& mask) {
    static_assert(sizeof(lanes::Lane<S>) == 1 && sizeof(lanes::Lane<V>) == 2, "Histograms counts uint8_t in uint16_t");
    lanes::histogram(lanes::bits(dst), lanes::bits(src), mask.bits, static_cast<int>(bins) * lanes::lanes_in<V>,
                     type == HistogramsType::ACCUMULATE);
}

}  // namespace AscendC::Reg
