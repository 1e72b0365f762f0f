// Ascend C for the simulator. Each call here becomes an instruction of the machine, which does the work and the checks.
#pragma once

#include "ascendsim/arithmetic.h"
#include "ascendsim/atomics.h"
#include "ascendsim/casts.h"
#include "ascendsim/comparisons.h"
#include "ascendsim/constants.h"
#include "ascendsim/copies.h"
#include "ascendsim/cores.h"
#include "ascendsim/debugging.h"
#include "ascendsim/events.h"
#include "ascendsim/fills.h"
#include "ascendsim/gathers.h"
#include "ascendsim/limits.h"
#include "ascendsim/masks.h"
#include "ascendsim/pools.h"
#include "ascendsim/queues.h"
#include "ascendsim/reductions.h"
#include "ascendsim/scalars.h"
#include "ascendsim/system.h"
#include "ascendsim/tensor_lists.h"
#include "ascendsim/tensor_operators.h"
#include "ascendsim/tiling.h"
#include "ascendsim/traits.h"
#include "cube/cube.h"
#include "library/library.h"
#include "more/more.h"

#if __NPU_ARCH__ == 3510
#include "register/register.h"
#include "simt/simt.h"
#endif
