// What the host's functions share. Sizes are in bytes, and are the vendor's, since operators' tilings depend on them.
#pragma once

#include <algorithm>

#include "graph/types.h"
#include "library/options.h"
#include "library/tilings.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {
using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
}  // namespace AscendC

// A tiling function fills in a kernel's struct, and hands that to either kind of receiver.
#define ASCENDSIM_UNSIGNED_FIELD(name) TILING_DATA_FIELD_DEF(uint32_t, name)
#define ASCENDSIM_COPY(name) to.set_##name(from.name);
#define ASCENDSIM_COPY_TYPED(Type, name) ASCENDSIM_COPY(name)
#define ASCENDSIM_CLASS(Name)                                                                    \
    namespace optiling {                                                                         \
    BEGIN_TILING_DATA_DEF(Name)                                                                  \
    ASCENDSIM_FIELDS_##Name(ASCENDSIM_UNSIGNED_FIELD, TILING_DATA_FIELD_DEF) END_TILING_DATA_DEF \
    }                                                                                            \
    namespace AscendC::ascendsim_sizes {                                                         \
    inline void hand_over(const ::Name& from, ::Name& to) { to = from; }                         \
    inline void hand_over(const ::Name& from, optiling::Name& to) {                              \
        ASCENDSIM_FIELDS_##Name(ASCENDSIM_COPY, ASCENDSIM_COPY_TYPED)                            \
    }                                                                                            \
    }
ASCENDSIM_LIBRARY_TILINGS(ASCENDSIM_CLASS)
#undef ASCENDSIM_CLASS
#undef ASCENDSIM_COPY_TYPED
#undef ASCENDSIM_COPY
#undef ASCENDSIM_UNSIGNED_FIELD

// Within AscendC, so that a user's global FLOAT or BLOCK is never ambiguous with ours.
namespace AscendC::ascendsim_sizes {

using Dims = const ge::Shape&;
using Platform = const platform_ascendc::PlatformAscendC&;

constexpr uint32_t BLOCK = 32, REPEAT = 256, HALF = 2, FLOAT = 4, LANES = REPEAT / FLOAT,
                   FLOATS_PER_BLOCK = BLOCK / FLOAT;

inline bool on_950() { return static_cast<NpuArch>(ascendsim::chip().architecture) != NpuArch::DAV_2201; }

constexpr uint32_t divide_up(uint32_t number, uint32_t unit) { return (number + unit - 1) / unit; }
constexpr uint32_t round_up(uint32_t number, uint32_t unit) { return divide_up(number, unit) * unit; }

inline uint32_t axis(Dims shape, size_t position) { return static_cast<uint32_t>(shape.GetDim(position)); }
inline uint32_t last_axis(Dims shape) { return axis(shape, shape.GetDimNum() - 1); }
inline uint32_t count_of(Dims shape) { return static_cast<uint32_t>(shape.GetShapeSize()); }

// The greatest power of two that is not more than the number, or 1.
constexpr uint32_t power_of_two_within(uint32_t number) { return number > 1 ? 2 * power_of_two_within(number / 2) : 1; }

inline uint32_t size_of(ge::DataType dtype) { return static_cast<uint32_t>(ge::GetSizeByDataType(dtype)); }

}  // namespace AscendC::ascendsim_sizes

#define ASCENDSIM_SIZES uint32_t &most, uint32_t &least
#define ASCENDSIM_FACTORS uint32_t &temporaries, uint32_t &extra

// The functions that give one size each, from the one that gives both.
#define ASCENDSIM_ONE_SIZE(Prefix, Which, which)              \
    template <class... Arguments>                             \
    uint32_t Prefix##Which##TmpSize(Arguments... arguments) { \
        uint32_t most = 0, least = 0;                         \
        Prefix##MaxMinTmpSize(arguments..., most, least);     \
        return which;                                         \
    }
#define ASCENDSIM_EACH_SIZE(Prefix) ASCENDSIM_ONE_SIZE(Prefix, Max, most) ASCENDSIM_ONE_SIZE(Prefix, Min, least)
