// The C API's flags, barriers and questions about the launch.
#pragma once

#include "kernel_operator.h"

enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_AIC ASCEND_IS_AIC

ASCENDSIM_API void asc_init() { AscendC::InitSocState(); }
ASCENDSIM_API int64_t asc_get_block_idx() { return get_block_idx(); }
ASCENDSIM_API int64_t asc_get_block_num() { return get_block_num(); }
ASCENDSIM_API int64_t asc_get_sub_block_id() { return get_subblockid(); }
ASCENDSIM_API int64_t asc_get_sub_block_num() { return get_subblockdim(); }
ASCENDSIM_API void asc_get_arch_ver(uint32_t& version) { AscendC::GetArchVersion(version); }
ASCENDSIM_API int64_t asc_get_system_cycle() { return AscendC::GetSystemCycle(); }

ASCENDSIM_API void asc_sync_notify(pipe_t source, pipe_t target, int32_t id) { set_flag(source, target, id); }
ASCENDSIM_API void asc_sync_wait(pipe_t source, pipe_t target, int32_t id) { wait_flag(source, target, id); }
ASCENDSIM_API void asc_sync_pipe(pipe_t pipe) { pipe_barrier(pipe); }
ASCENDSIM_API void asc_sync() { pipe_barrier(PIPE_ALL); }
ASCENDSIM_API void asc_sync_vec() { pipe_barrier(PIPE_ALL); }
ASCENDSIM_API void asc_sync_data_barrier(mem_dsb_t) { AscendC::DataSyncBarrier<AscendC::MemDsbT::ALL>(); }

// The other two pipes wait for this one.
#define ASCENDSIM_C_SYNC(name, source, other)                        \
    ASCENDSIM_API void name(int id) {                                \
        set_flag(source, other, id), set_flag(source, PIPE_V, id);   \
        wait_flag(source, other, id), wait_flag(source, PIPE_V, id); \
    }
ASCENDSIM_C_SYNC(asc_sync_mte2, PIPE_MTE2, PIPE_MTE3)
ASCENDSIM_C_SYNC(asc_sync_mte3, PIPE_MTE3, PIPE_MTE2)

#define ASCENDSIM_C_ATOMICS(name, T)                                               \
    ASCENDSIM_API void asc_set_atomic_add_##name() { AscendC::SetAtomicAdd<T>(); } \
    ASCENDSIM_API void asc_set_atomic_max_##name() { AscendC::SetAtomicMax<T>(); } \
    ASCENDSIM_API void asc_set_atomic_min_##name() { AscendC::SetAtomicMin<T>(); }
ASCENDSIM_C_ATOMICS(float, float)
ASCENDSIM_C_ATOMICS(float16, half)
ASCENDSIM_C_ATOMICS(bfloat, bfloat16_t)
ASCENDSIM_C_ATOMICS(int, int32_t)
ASCENDSIM_C_ATOMICS(int16, int16_t)
ASCENDSIM_C_ATOMICS(int8, int8_t)
ASCENDSIM_API void asc_set_atomic_none() { AscendC::SetAtomicNone(); }

ASCENDSIM_API void asc_set_mask_count() { set_mask_count(); }
ASCENDSIM_API void asc_set_mask_norm() { set_mask_norm(); }
ASCENDSIM_API void asc_set_vector_mask(uint64_t high, uint64_t low) { set_vector_mask(high, low); }
