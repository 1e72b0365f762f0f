// The 950's SIMT API, under its C names and as AscendC::Simt. The functions of 16-bit floats are in simt/halves.h.
#pragma once

#include "ascendsim/debugging.h"
#include "simt/atomics.h"
#include "simt/conversions.h"
#include "simt/integers.h"
#include "simt/maths.h"
#include "simt/threads.h"

namespace AscendC::Simt {
using ::printf, ::PRINTF;
}
