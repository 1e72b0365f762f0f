// The C API, where it is another spelling of what the C++ API has.
#pragma once

#include "c_api/copies.h"
#include "c_api/scalars.h"
#include "c_api/system.h"

#if __NPU_ARCH__ == 3510
#include "c_api/matrices.h"
#include "c_api/registers.h"
#else
#include "c_api/vectors.h"
#endif

#include "c_api/casts.h"
