// Starting threads, their barriers and fences, and the calls of a warp.
#pragma once

#include "ascendsim/system.h"
#include "c_api/builtins.h"
#include "simt/builtins.h"

template <auto function, class... Arguments>
requires std::is_invocable_v<decltype(function), Arguments&...> ASCENDSIM_API void asc_vf_call(
    dim3 threads, Arguments&&... arguments) {
    ascendsim::simt::in_threads(threads, 0, [&] { function(arguments...); });
}

ASCENDSIM_API void asc_syncthreads() { ascendsim::simt::barrier(); }
ASCENDSIM_API void __syncthreads() { ascendsim::simt::barrier(); }
ASCENDSIM_API void asc_threadfence() { ascendsim::simt::fence(); }
ASCENDSIM_API void __threadfence() { ascendsim::simt::fence(); }
ASCENDSIM_API void asc_threadfence_block() { ascendsim::simt::fence(); }

// Every thread here sees every store at once, so a hint about a cache changes nothing.
ASCENDSIM_API void asc_nop() {}
template <class T>
T asc_ldcg(const T* address) {
    return *address;
}
template <class T>
T asc_ldca(const T* address) {
    return *address;
}
template <class T>
void asc_stcg(T* address, std::type_identity_t<T> value) {
    *address = value;
}
template <class T>
void asc_stwt(T* address, std::type_identity_t<T> value) {
    *address = value;
}

ASCENDSIM_API unsigned __isLocal(const void* pointer) { return ascendsim::simt::memory_of(pointer) == 0; }
ASCENDSIM_API unsigned __isGlobal(const void* pointer) { return ascendsim::simt::memory_of(pointer) == 1; }
ASCENDSIM_API unsigned __isUbuf(const void* pointer) { return ascendsim::simt::memory_of(pointer) == 2; }

// A pointer to global memory or to the stack is its own address. One to the UB needs its buffer here, so it has none.
ASCENDSIM_API size_t __cvta_generic_to_global(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
ASCENDSIM_API size_t __cvta_generic_to_local(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
ASCENDSIM_API void* __cvta_global_to_generic(size_t address) { return reinterpret_cast<void*>(address); }
ASCENDSIM_API void* __cvta_local_to_generic(size_t address) { return reinterpret_cast<void*>(address); }

namespace ascendsim::simt {

template <class T>
ASCENDSIM_API Meeting meeting_with(T value) {
    Meeting meeting;
    meet(__builtin_bit_cast(Unsigned<sizeof(T)>, value), meeting);
    return meeting;
}

// From the lane `source`, unless that is outside the caller's group of `width`. One that is not there gives garbage.
template <class T>
ASCENDSIM_API T shuffled(T value, Word source, int width, bool takes_earlier_groups = false) {
    if (width < 1 || width > WARP || width & (width - 1)) fault("takes a width that is a power of two, up to 32");
    Meeting meeting = meeting_with(value);
    Word first = lane() & -width;
    if (source >= first + width || source < (takes_earlier_groups ? 0 : first)) return value;
    if (meeting.present >> source & 1) return from_bits<T>(meeting.values[source]);
    isa::simt_absent_lane(source);
    return from_bits<T>(facts::GARBAGE * (~uint64_t{0} / UINT8_MAX));
}

// As a binary tree over neighbours, of the lanes that are there.
template <class T, class Combine>
ASCENDSIM_API T reduced(T value, Combine combine) {
    Meeting meeting = meeting_with(value);
    for (int distance = 1; distance < WARP; distance *= 2) {
        for (int left = 0, right = distance; left < WARP; left += 2 * distance, right += 2 * distance) {
            if (!(meeting.present >> right & 1)) continue;
            T result = from_bits<T>(meeting.values[right]);
            if (meeting.present >> left & 1) result = combine(from_bits<T>(meeting.values[left]), result);
            meeting.values[left] = __builtin_bit_cast(Unsigned<sizeof(T)>, result), meeting.present |= 1u << left;
        }
    }
    return from_bits<T>(meeting.values[0]);
}

template <class T>
ASCENDSIM_API T sum(T first, T second) {
    return first + second;
}
template <class T>
ASCENDSIM_API T greater(T first, T second) {
    return first < second || second != second ? second : first;
}
template <class T>
ASCENDSIM_API T lesser(T first, T second) {
    return second < first || second != second ? second : first;
}
template <class T>
ASCENDSIM_API Pair<T> greater(Pair<T> first, Pair<T> second) {
    return {greater(first.x, second.x), greater(first.y, second.y)};
}
template <class T>
ASCENDSIM_API Pair<T> lesser(Pair<T> first, Pair<T> second) {
    return {lesser(first.x, second.x), lesser(first.y, second.y)};
}

// The lanes that are there and hold something other than 0 or, with `are_zero`, those that hold 0.
ASCENDSIM_API uint32_t voters(int32_t vote, bool are_zero = false) {
    Meeting meeting = meeting_with(vote);
    uint32_t found = 0;
    for (int lane = 0; lane < WARP; ++lane) {
        if (meeting.present >> lane & 1 && (meeting.values[lane] == 0) == are_zero) found |= 1u << lane;
    }
    return found;
}

}  // namespace ascendsim::simt

ASCENDSIM_API int32_t laneid() { return ascendsim::simt::lane(); }
ASCENDSIM_API int32_t lanemask_eq() { return 1u << laneid(); }
ASCENDSIM_API int32_t lanemask_lt() { return (1u << laneid()) - 1; }
ASCENDSIM_API int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
ASCENDSIM_API int32_t lanemask_gt() { return ~lanemask_le(); }
ASCENDSIM_API int32_t lanemask_ge() { return ~lanemask_lt(); }

// Under the C names, and again under those of AscendC::Simt.
#define ASCENDSIM_SIMT_WARP_CALLS(All, Any, Ballot, Active, Shuffle, Up, Down, Xor, Add, Max, Min)  \
    ASCENDSIM_API int32_t All(int32_t vote) { return ascendsim::simt::voters(vote, true) == 0; }    \
    ASCENDSIM_API int32_t Any(int32_t vote) { return ascendsim::simt::voters(vote) != 0; }          \
    ASCENDSIM_API uint32_t Ballot(int32_t vote) { return ascendsim::simt::voters(vote); }           \
    ASCENDSIM_API uint32_t Active() { return ascendsim::simt::voters(1); }                          \
    template <class T>                                                                              \
    ASCENDSIM_API T Shuffle(T value, int32_t lane, int32_t width = warpSize) {                      \
        return ascendsim::simt::shuffled(value, (laneid() & -width) + (lane & (width - 1)), width); \
    }                                                                                               \
    template <class T>                                                                              \
    ASCENDSIM_API T Up(T value, uint32_t delta, int32_t width = warpSize) {                         \
        return ascendsim::simt::shuffled(value, laneid() - ascendsim::Word{delta}, width);          \
    }                                                                                               \
    template <class T>                                                                              \
    ASCENDSIM_API T Down(T value, uint32_t delta, int32_t width = warpSize) {                       \
        return ascendsim::simt::shuffled(value, laneid() + ascendsim::Word{delta}, width);          \
    }                                                                                               \
    template <class T>                                                                              \
    ASCENDSIM_API T Xor(T value, int32_t bits, int32_t width = warpSize) {                          \
        return ascendsim::simt::shuffled(value, laneid() ^ bits, width, true);                      \
    }                                                                                               \
    template <class T>                                                                              \
    ASCENDSIM_API T Add(T value) {                                                                  \
        return ascendsim::simt::reduced(value, ascendsim::simt::sum<T>);                            \
    }                                                                                               \
    template <class T>                                                                              \
    ASCENDSIM_API T Max(T value) {                                                                  \
        return ascendsim::simt::reduced<T, T (*)(T, T)>(value, ascendsim::simt::greater);           \
    }                                                                                               \
    template <class T>                                                                              \
    ASCENDSIM_API T Min(T value) {                                                                  \
        return ascendsim::simt::reduced<T, T (*)(T, T)>(value, ascendsim::simt::lesser);            \
    }

ASCENDSIM_SIMT_WARP_CALLS(asc_all, asc_any, asc_ballot, asc_activemask, asc_shfl, asc_shfl_up, asc_shfl_down,
                          asc_shfl_xor, asc_reduce_add, asc_reduce_max, asc_reduce_min)

template <class T>
ASCENDSIM_API T __shfl(T value, int32_t lane, int32_t width = warpSize) {
    return asc_shfl(value, lane, width);
}

namespace AscendC::Simt {

using Dim3 = dim3;

template <auto function, class... Arguments>
ASCENDSIM_API void VF_CALL(Dim3 threads, Arguments&&... arguments) {
    ascendsim::simt::in_threads(threads, 0, [&] { function(arguments...); });
}

template <int32_t axis = 0>
ASCENDSIM_API uint32_t GetThreadIdx() {
    return axis == 0 ? threadIdx.x : axis == 1 ? threadIdx.y : threadIdx.z;
}
template <int32_t axis = 0>
ASCENDSIM_API uint32_t GetThreadNum() {
    return axis == 0 ? blockDim.x : axis == 1 ? blockDim.y : blockDim.z;
}
ASCENDSIM_API uint32_t GetBlockIdx() { return AscendC::GetBlockIdx(); }
ASCENDSIM_API uint32_t GetBlockNum() { return AscendC::GetBlockNum(); }
ASCENDSIM_API int32_t GetWarpSize() { return warpSize; }
ASCENDSIM_API void ThreadBarrier() { ascendsim::simt::barrier(); }
ASCENDSIM_API void ThreadFence() { ascendsim::simt::fence(); }

ASCENDSIM_SIMT_WARP_CALLS(WarpAllSync, WarpAnySync, WarpBallotSync, WarpActiveMask, WarpShflSync, WarpShflUpSync,
                          WarpShflDownSync, WarpShflXorSync, WarpReduceAddSync, WarpReduceMaxSync, WarpReduceMinSync)

}  // namespace AscendC::Simt

#undef ASCENDSIM_SIMT_WARP_CALLS
