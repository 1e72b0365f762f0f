// The host's tiling of the high-level APIs.
#pragma once

#include <iostream>  // the vendor's header brings it, and its examples count on that

#include "cube/matmul_tiling.h"
#include "tiling/platform/platform_ascendc.h"
