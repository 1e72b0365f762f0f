// What the vendor's compiler knows before it reads a file. Every source is built with this one included first.
#pragma once

#include <cstddef>
#include <cstdint>

#define __aicore__
#define __host__
#define __host_aicore__
#define __forceinline__ inline
#define __sync_alias__
#define __sync_noalias__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __check_sync_alias__
#define __schedmode__(mode)
#define __BLOCK_LOCAL__
#define __kfc_workspace__

// An address space of clang's would hide these pointers from the hooks that check them.
#define __gm__
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define GM_ADDR __gm__ uint8_t*

#define __simd_callee__
#define __no_simd_vf_fusion__
#define __simt_callee__
#define __simt_vf__
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define LAUNCH_BOUND(threads) __launch_bounds__(threads)

// The build rewrites these three after preprocessing.
#ifdef __ASCENDSIM__
#define __ubuf__ __ubuf__
#define __simd_vf__ __simd_vf__
#else
#define __ubuf__
#define __simd_vf__
#define __launch_bounds__(threads)
#endif

// The build finds each kernel and its cores by these marks, and takes them out.
#ifdef __ASCENDSIM__
#define __global__ __ascendsim_global__
#define __mix__(cubes, vectors) __ascendsim_mix__(cubes, vectors)
#else
#define __global__
#define __mix__(cubes, vectors)
#endif
#define __cube__ __mix__(1, 0)
#define __vector__ __mix__(0, 1)

// Marks a function of ours, which needs none of the hooks that watch the user's code. It must take scalars by value,
// so that one that lies in a tensor is read by the caller, where the hooks see it. One that changes the user's
// objects goes without this mark, since they may be static.
#if defined(__clang__)
#define ASCENDSIM_API inline __attribute__((no_sanitize("thread", "undefined", "integer", "coverage")))
#else
#define ASCENDSIM_API inline __attribute__((no_sanitize("thread", "undefined"), no_sanitize_coverage))
#endif

// g++ would expand these in place, unseen by the hooks.
#define __builtin_memcpy memcpy
#define __builtin_memset memset

namespace ascendsim {
[[noreturn]] void fail_assertion(const char* condition, const char* file, int line, const char* format, ...);
}

extern "C" {
extern int64_t block_idx, block_num;
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
}
