// The host's tiling of the high-level APIs.
#pragma once

#include <iostream>  // the vendor's header brings it, and its examples count on that

#include "cube/matmul_tiling.h"
#include "library/host/elementwise.h"
#include "library/host/norms.h"
#include "library/host/quantisation.h"
#include "library/host/reductions.h"
#include "library/host/shapes.h"
#include "library/host/softmax.h"
#include "library/host/sorts.h"
#include "library/host/transposes.h"
#include "tiling/platform/platform_ascendc.h"
