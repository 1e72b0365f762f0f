// The older ways to ask about the chip. They give what PlatformAscendC does.
#pragma once

#include <map>
#include <string>

#include "tiling/platform/platform_ascendc.h"

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    static PlatFormInfos& simulated();

    uint32_t GetCoreNum() const { return platform().GetCoreNumAiv(); }
    uint32_t GetCoreNumByType(const std::string& type) const {
        return type == "VectorCore" ? platform().GetCoreNumAiv() : platform().GetCoreNumAic();
    }
    void GetLocalMemSize(LocalMemType memory, uint64_t& bytes) const {
        platform().GetCoreMemSize(static_cast<platform_ascendc::CoreMemType>(memory), bytes);
    }
    // False for an entry of the platform file that is not known here.
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
    bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
        return GetPlatformRes(section, key, value);
    }

private:
    platform_ascendc::PlatformAscendC platform() const { return platform_ascendc::PlatformAscendC(this); }
};

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt = 0, vector_core_cnt = 0;
    } soc_info;
    struct {
        uint64_t ub_size = 0;
    } ai_core_spec;
};

struct OptionalInfo {
    std::string soc_version;
};

struct PlatformInfoManager {
    static PlatformInfoManager& Instance();
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& platform, OptionalInfo& optional) const;
};

}  // namespace fe
