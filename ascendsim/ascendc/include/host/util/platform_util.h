// Shorthands for the chip's numbers. Each takes a tiling context.
#pragma once

#include "log/log.h"

namespace Ops::Base {

template <class Context>
uint32_t GetAivCoreNum(const Context*) {
    return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv();
}
template <class Context>
uint32_t GetAicCoreNum(const Context*) {
    return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAic();
}
template <class Context>
uint32_t GetUbSize(const Context*) {
    return static_cast<uint32_t>(ascendsim::chip().ub_bytes);
}
template <class Context>
uint32_t GetWorkspaceSize(const Context*) {
    return platform_ascendc::PlatformAscendC(nullptr).GetLibApiWorkSpaceSize();
}
template <class Context>
uint32_t GetUbBlockSize(const Context*) {
    return 32;
}
template <class Context>
uint32_t GetVRegSize(const Context*) {
    return 256;
}
template <class Context>
uint32_t GetCacheLineSize(const Context*) {
    return 256;
}
template <class Context>
uint32_t GetSectorCacheLineSize(const Context*) {
    return 128;
}
template <class Context>
uint32_t GetNddmaDcacheSize(const Context*) {
    return 8 * 1024;
}
template <class Context>
uint32_t GetSimtMaxThreadNum(const Context*) {
    return 2048;
}
template <class Context>
uint32_t GetSimtMaxDCacheSize(const Context*) {
    return 128 * 1024;
}

}  // namespace Ops::Base
