// What most tilings ask first: which chip it is, and a shape that has at least one axis.
#pragma once

#include "register/op_impl_registry.h"

namespace Ops::Base {

inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) {
    return platform_ascendc::PlatformAscendC(nullptr).GetCurNpuArch() == NpuArch::DAV_3510;
}

const gert::Shape& EnsureNotScalar(const gert::Shape& shape);

}  // namespace Ops::Base
