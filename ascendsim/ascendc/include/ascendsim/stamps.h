// Marks for the vendor's profiler. They change no result, and ascendsim's own profile does not show them.
#pragma once

#include "ascendsim/events.h"

#define TRACE_START(id)
#define TRACE_STOP(id)

ASCENDSIM_API void asc_time_stamp(uint32_t) {}
ASCENDSIM_API void asc_prof_start() {}
ASCENDSIM_API void asc_prof_stop() {}
template <pipe_t, uint16_t = 0>
ASCENDSIM_API void asc_mark_stamp(uint16_t = 0) {}

namespace AscendC {

ASCENDSIM_API void PrintTimeStamp(uint32_t) {}
ASCENDSIM_API void MetricsProfStart() {}
ASCENDSIM_API void MetricsProfStop() {}
template <pipe_t, uint16_t = 0>
ASCENDSIM_API void MarkStamp(uint16_t = 0) {}

}  // namespace AscendC
