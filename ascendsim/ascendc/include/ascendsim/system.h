// What a block asks of its launch and its chip.
#pragma once

#include "ascendsim/tensors.h"
#include "cube/kernel_types.h"

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

ASCENDSIM_API int64_t get_block_idx() { return ascendsim::locals().index; }
ASCENDSIM_API int64_t get_block_num() { return ascendsim::locals().blocks; }
ASCENDSIM_API int64_t get_subblockid() { return ascendsim::locals().sub_block; }
ASCENDSIM_API int64_t get_subblockdim() { return ascendsim::locals().is_cube ? 1 : ascendsim::locals().vectors; }

namespace AscendC {

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

ASCENDSIM_API int64_t GetBlockIdx() { return get_block_idx() * get_subblockdim() + get_subblockid(); }
ASCENDSIM_API int64_t GetBlockNum() { return get_block_num(); }
ASCENDSIM_API int64_t GetSubBlockIdx() { return get_subblockid(); }
ASCENDSIM_API int64_t GetSubBlockNum() { return get_subblockdim(); }
ASCENDSIM_API int64_t GetTaskRatio() { return get_subblockdim(); }
ASCENDSIM_API int64_t GetTaskRation() { return get_subblockdim(); }
ASCENDSIM_API void GetArchVersion(uint32_t& version) { version = __CCE_AICORE__; }
ASCENDSIM_API int64_t GetSystemCycle() { return ascendsim::instructions_issued(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

#if __NPU_ARCH__ == 2201
constexpr uint32_t GetUBSizeInBytes() { return 0; }
constexpr uint32_t GetVecLen() { return 0; }
ASCENDSIM_API uint32_t GetRuntimeUBSize() { return 0; }
#else
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
ASCENDSIM_API uint32_t GetRuntimeUBSize() { return ascendsim::locals().ub_bytes; }
#endif

ASCENDSIM_API void InitSocState() {
    isa::set_atomic_none();
    isa::set_mask_norm();
    isa::reset_mask();
}

enum class EngineType : int32_t { AIC = 1, AIV };

template <EngineType engine, auto function, class... Arguments>
void Async(Arguments... arguments) {
    if (ascendsim::locals().is_cube == (engine == EngineType::AIC)) function(arguments...);
}

template <int count = 1>
ASCENDSIM_API void Nop() {
    if (count > 0 && __NPU_ARCH__ != 2201) isa::pipe_barrier(ascendsim::facts::ALL);
}

ASCENDSIM_API int64_t GetProgramCounter() { return reinterpret_cast<int64_t>(__builtin_return_address(0)); }

ASCENDSIM_API void Trap() { ascendsim::fault("stops the core"); }

// A kernel is given the user's part of the workspace, as in the vendor's CPU debugger.
ASCENDSIM_API uint8_t* GetUserWorkspace(uint8_t* workspace) { return workspace; }
ASCENDSIM_API void SetSysWorkspace(uint8_t* workspace) { ascendsim::locals().workspace = workspace; }
ASCENDSIM_API void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }
ASCENDSIM_API void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkspace(workspace); }

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
ASCENDSIM_API void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    if (lines == CacheLine::ENTIRE_DATA_CACHE) {
        isa::data_cache_clean_and_invalid(ascendsim::any_allocation(), true);
    } else {
        isa::data_cache_clean_and_invalid(tensor);
    }
}

// The scalar unit reaches the UB without a cache.
template <class T, CacheLine, DcciDst>
ASCENDSIM_API void DataCacheCleanAndInvalid(const LocalTensor<T>&) {}

// Hints about time. Launches never overlap here, and no result depends on a preload.
template <class T>
ASCENDSIM_API void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
ASCENDSIM_API void ICachePreLoad(int64_t) {}
ASCENDSIM_API int64_t GetICachePreloadStatus() { return 0; }
template <auto...>
ASCENDSIM_API void SetNextTaskStart() {}
template <bool = false>
ASCENDSIM_API void WaitPreTaskEnd() {}

}  // namespace AscendC

// Matmul needs none here, but its kernels return at once if this is null. So theirs is then an address of no memory.
ASCENDSIM_API uint8_t* GetSysWorkSpacePtr() {
    ascendsim::Locals& own = ascendsim::locals();
    return own.workspace || !own.cubes ? own.workspace : reinterpret_cast<uint8_t*>(alignof(std::max_align_t));
}

namespace AscendC {
using ::GetSysWorkSpacePtr;
}
