// The sizes of a block and of a register, for kernels.
#pragma once

#include "kernel_operator.h"

namespace Ops::Base {
constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }
}  // namespace Ops::Base
