// The atomics of threads, in the UB and in global memory. Each returns what the element held before.
#pragma once

#include "simt/threads.h"

namespace ascendsim::simt {

enum class Atomic { ADD, SUB, EXCH, MAX, MIN, INC, DEC, AND, OR, XOR, CAS };

template <Atomic which, class T>
ASCENDSIM_API uint64_t updated(uint64_t bits, uint64_t operand, uint64_t expected) {
    T old = from_bits<T>(bits), value = from_bits<T>(operand);
    if constexpr (which == Atomic::ADD) value = old + value;
    if constexpr (which == Atomic::SUB) value = old - value;
    if constexpr (which == Atomic::MAX) value = greater(old, value);
    if constexpr (which == Atomic::MIN) value = lesser(old, value);
    if constexpr (which == Atomic::INC) value = old >= value ? 0 : old + 1;
    if constexpr (which == Atomic::DEC) value = old == 0 || old > value ? value : old - 1;
    if constexpr (which == Atomic::AND) value &= old;
    if constexpr (which == Atomic::OR) value |= old;
    if constexpr (which == Atomic::XOR) value ^= old;
    return which == Atomic::CAS && bits != expected ? bits : __builtin_bit_cast(Unsigned<sizeof(T)>, value);
}

template <Atomic which, class T>
ASCENDSIM_API T atomically(volatile T* address, T value, T expected) {
    static_assert(sizeof(T) > 1, "there is no atomic on single bytes");
    using Bits = Unsigned<sizeof(T)>;
    return from_bits<T>(atomic(view_at(address), sizeof(T), updated<which, T>, __builtin_bit_cast(Bits, value),
                               __builtin_bit_cast(Bits, expected), which == Atomic::ADD));
}

}  // namespace ascendsim::simt

#define ASCENDSIM_SIMT_ATOMIC_AS(Name, WHICH)                                                      \
    template <class T>                                                                             \
    ASCENDSIM_API T Name(volatile T* address, std::type_identity_t<T> value) {                     \
        return ascendsim::simt::atomically<ascendsim::simt::Atomic::WHICH>(address, value, value); \
    }
#define ASCENDSIM_SIMT_CAS_AS(Name, WHICH)                                                                       \
    template <class T>                                                                                           \
    ASCENDSIM_API T Name(volatile T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) { \
        return ascendsim::simt::atomically<ascendsim::simt::Atomic::WHICH>(address, value, expected);            \
    }
// The C name, the compiler's own, and that of AscendC::Simt.
#define ASCENDSIM_SIMT_ATOMIC(DEFINE, name, Name, WHICH) \
    DEFINE(asc_atomic_##name, WHICH)                     \
    DEFINE(atomic##Name, WHICH)                          \
    namespace AscendC::Simt {                            \
    DEFINE(Atomic##Name, WHICH)                          \
    }
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, add, Add, ADD)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, sub, Sub, SUB)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, exch, Exch, EXCH)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, max, Max, MAX)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, min, Min, MIN)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, inc, Inc, INC)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, dec, Dec, DEC)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, and, And, AND)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, or, Or, OR)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_ATOMIC_AS, xor, Xor, XOR)
ASCENDSIM_SIMT_ATOMIC(ASCENDSIM_SIMT_CAS_AS, cas, Cas, CAS)
ASCENDSIM_SIMT_CAS_AS(atomicCAS, CAS)
#undef ASCENDSIM_SIMT_ATOMIC
#undef ASCENDSIM_SIMT_ATOMIC_AS
#undef ASCENDSIM_SIMT_CAS_AS
