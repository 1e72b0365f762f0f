// What a block asks of its launch and its chip.
#pragma once

#include "ascendsim/tensors.h"

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

constexpr int32_t g_coreType = AscendC::AIV;
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX
};

namespace ascendsim {
ASCENDSIM_API void require_vector_task(KernelMetaType type) {
    if (type == KERNEL_TYPE_AIC_ONLY || (KERNEL_TYPE_MIX_AIC_1_0 <= type && type <= KERNEL_TYPE_MIX_AIC_1_2)) {
        refuse("a kernel type with cube cores");
    }
}
}  // namespace ascendsim

#define KERNEL_TASK_TYPE_DEFAULT(type) ::ascendsim::require_vector_task(type)
#define KERNEL_TASK_TYPE(key, type) (TILING_KEY_IS(key) ? ::ascendsim::require_vector_task(type) : void())

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

ASCENDSIM_API int64_t get_block_idx() { return ascendsim::locals().index; }
ASCENDSIM_API int64_t get_block_num() { return ascendsim::locals().blocks; }
ASCENDSIM_API int64_t get_subblockid() { return 0; }
ASCENDSIM_API int64_t get_subblockdim() { return 1; }

namespace AscendC {

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

ASCENDSIM_API int64_t GetBlockIdx() { return get_block_idx(); }
ASCENDSIM_API int64_t GetBlockNum() { return get_block_num(); }
ASCENDSIM_API int64_t GetSubBlockIdx() { return 0; }
ASCENDSIM_API int64_t GetSubBlockNum() { return 1; }
ASCENDSIM_API int64_t GetTaskRatio() { return 1; }
ASCENDSIM_API int64_t GetTaskRation() { return 1; }
ASCENDSIM_API void GetArchVersion(uint32_t& version) { version = __CCE_AICORE__; }
ASCENDSIM_API int64_t GetSystemCycle() { return ascendsim::instructions_issued(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

#if __NPU_ARCH__ != 2201
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
ASCENDSIM_API uint32_t GetRuntimeUBSize() { return ascendsim::locals().ub_bytes; }
#endif

ASCENDSIM_API void InitSocState() {
    isa::set_atomic_none();
    isa::set_mask_norm();
    isa::reset_mask();
}

ASCENDSIM_API void Trap() { ascendsim::fault("stops the core"); }

// A kernel is given the user's part of the workspace, as in the vendor's CPU debugger.
ASCENDSIM_API uint8_t* GetUserWorkspace(uint8_t* workspace) { return workspace; }
ASCENDSIM_API void SetSysWorkspace(uint8_t* workspace) { ascendsim::locals().workspace = workspace; }
ASCENDSIM_API void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkspace(workspace); }

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
ASCENDSIM_API void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    if (lines == CacheLine::ENTIRE_DATA_CACHE) {
        isa::data_cache_clean_and_invalid(ascendsim::any_allocation(), true);
    } else {
        isa::data_cache_clean_and_invalid(tensor);
    }
}

// Hints about time. Launches never overlap here, and no result depends on a preload.
template <class T>
ASCENDSIM_API void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
ASCENDSIM_API void ICachePreLoad(int64_t) {}
template <auto...>
ASCENDSIM_API void SetNextTaskStart() {}
template <bool = false>
ASCENDSIM_API void WaitPreTaskEnd() {}

}  // namespace AscendC

ASCENDSIM_API uint8_t* GetSysWorkSpacePtr() { return ascendsim::locals().workspace; }

namespace AscendC {
using ::GetSysWorkSpacePtr;
}
