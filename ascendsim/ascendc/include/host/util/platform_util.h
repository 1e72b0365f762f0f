// Shorthands for the chip's numbers. Each takes a tiling context.
#pragma once

#include "log/log.h"

namespace Ops::Base {

inline uint32_t GetAivCoreNum(const void*) { return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv(); }
inline uint32_t GetAicCoreNum(const void*) { return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAic(); }
inline uint32_t GetUbSize(const void*) { return static_cast<uint32_t>(ascendsim::chip().ub_bytes); }
inline uint32_t GetWorkspaceSize(const void*) {
    return platform_ascendc::PlatformAscendC(nullptr).GetLibApiWorkSpaceSize();
}
inline uint32_t GetUbBlockSize(const void*) { return 32; }
inline uint32_t GetVRegSize(const void*) { return 256; }
inline uint32_t GetCacheLineSize(const void*) { return 256; }
inline uint32_t GetSectorCacheLineSize(const void*) { return 128; }
inline uint32_t GetNddmaDcacheSize(const void*) { return 8 * 1024; }
inline uint32_t GetSimtMaxThreadNum(const void*) { return 2048; }
inline uint32_t GetSimtMaxDCacheSize(const void*) { return 128 * 1024; }

}  // namespace Ops::Base
