// The tiling structs of the high-level APIs, as a kernel reads them.
#pragma once

#include "cube/cube_tiling.h"
#include "library/tilings.h"
