// A thread's functions of integers and their bits.
#pragma once

#include "ascendsim/dtypes.h"

ASCENDSIM_API int __mulhi(int x, int y) { return int64_t{x} * y >> 32; }
ASCENDSIM_API unsigned __umulhi(unsigned x, unsigned y) { return uint64_t{x} * y >> 32; }
ASCENDSIM_API long long __mul64hi(long long x, long long y) { return static_cast<__int128_t>(x) * y >> 64; }
ASCENDSIM_API unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return static_cast<__uint128_t>(x) * y >> 64;
}
ASCENDSIM_API long long __mul_i32toi64(int x, int y) { return int64_t{x} * y; }
ASCENDSIM_API unsigned long long __mul_i32toi64(unsigned x, unsigned y) { return uint64_t{x} * y; }
ASCENDSIM_API int __mul24(int x, int y) { return int64_t{x << 8 >> 8} * (y << 8 >> 8); }
ASCENDSIM_API unsigned __umul24(unsigned x, unsigned y) { return (x << 8 >> 8) * (y << 8 >> 8); }
ASCENDSIM_API unsigned __sad(int x, int y, unsigned z) { return (x < y ? int64_t{y} - x : int64_t{x} - y) + z; }
ASCENDSIM_API unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x < y ? y - x : x - y) + z; }
ASCENDSIM_API int __hadd(int x, int y) { return (int64_t{x} + y) >> 1; }
ASCENDSIM_API int __rhadd(int x, int y) { return (int64_t{x} + y + 1) >> 1; }
ASCENDSIM_API unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t{x} + y) >> 1; }
ASCENDSIM_API unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t{x} + y + 1) >> 1; }
ASCENDSIM_API unsigned umax(unsigned x, unsigned y) { return x < y ? y : x; }
ASCENDSIM_API unsigned umin(unsigned x, unsigned y) { return x < y ? x : y; }
ASCENDSIM_API long long llmax(long long x, long long y) { return x < y ? y : x; }
ASCENDSIM_API long long llmin(long long x, long long y) { return x < y ? x : y; }
ASCENDSIM_API unsigned long long ullmax(unsigned long long x, unsigned long long y) { return x < y ? y : x; }
ASCENDSIM_API unsigned long long ullmin(unsigned long long x, unsigned long long y) { return x < y ? x : y; }

template <class T>
ASCENDSIM_API int __popc(T x) {
    return __builtin_popcountll(static_cast<std::make_unsigned_t<T>>(x));
}
template <class T>
ASCENDSIM_API int __ffs(T x) {
    return __builtin_ffsll(x);
}
template <class T>
ASCENDSIM_API int __clz(T x) {
    using Promoted = std::make_unsigned_t<decltype(+x)>;
    return (x ? __builtin_clzll(static_cast<Promoted>(x)) : 64) - (64 - 8 * sizeof(Promoted));
}
template <class T>
ASCENDSIM_API std::make_unsigned_t<T> __brev(T x) {
    std::make_unsigned_t<T> reversed = 0;
    for (size_t bit = 0; bit < 8 * sizeof(T); ++bit) reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}

// Each four bits of `selector` pick one of the eight bytes.
ASCENDSIM_API unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    uint64_t bytes = uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (int byte = 0; byte < 4; ++byte) result |= (bytes >> 8 * (selector >> 4 * byte & 7) & UINT8_MAX) << 8 * byte;
    return result;
}

namespace AscendC::Simt {

template <class T>
ASCENDSIM_API T MulHi(T x, T y) {
    using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
    return static_cast<Wide>(x) * y >> 8 * sizeof(T);
}

// The sum wraps in T, as the chip's does, so a dividend with its top bit set can give a wrong quotient.
template <class T>
ASCENDSIM_API T UintDiv(T dividend, T magic, T shift) {
    static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4, "UintDiv takes uint32_t or uint64_t");
    return shift < 8 * sizeof(T) ? (dividend + MulHi(dividend, magic)) >> shift : 0;
}

template <class T>
ASCENDSIM_API T Brev(T x) {
    return __brev(x);
}
template <class T>
ASCENDSIM_API int32_t Clz(T x) {
    return __clz(x);
}
template <class T>
ASCENDSIM_API int32_t Popc(T x) {
    return __popc(x);
}
template <class T>
ASCENDSIM_API int32_t Ffs(T x) {
    return __ffs(x);
}
template <class T>
ASCENDSIM_API T BytePerm(T low, T high, T selector) {
    return __byte_perm(low, high, selector);
}

}  // namespace AscendC::Simt

namespace AscendC {

template <class T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
    static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4, "GetUintDivMagicAndShift takes uint32_t or uint64_t");
    if (divisor == 0) ascendsim::fault("was given a divisor of 0");
    shift = 8 * sizeof(T) - __clz<T>(divisor - 1);
    magic = static_cast<T>((((__uint128_t{1} << shift) - divisor) << 8 * sizeof(T)) / divisor + 1);
}

}  // namespace AscendC
