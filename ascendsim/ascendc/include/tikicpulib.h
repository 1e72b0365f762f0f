// Tests that were written for the vendor's CPU debugger.
#pragma once

#include "ascendsim/host.h"
#include "kernel_operator.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

inline void* GmAlloc(size_t bytes) { return ascendsim::allocate_shared(bytes); }
inline void GmFree(void* pointer) { ascendsim::release_shared(pointer); }

// A block's cores follow from the kernel's own type or, where it has none, from what its code uses.
inline void SetKernelMode(KernelMode) {}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) ::ascendsim::set_tiling_key(key)
#define ICPU_RUN_KF(kernel, blocks, ...) \
    ::ascendsim::launcher(               \
        #kernel, [=](auto... ascendsim_arguments) { kernel(ascendsim_arguments...); }, blocks)(__VA_ARGS__)
