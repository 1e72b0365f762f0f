// The high-level vector API. Each call is one instruction of the machine.
#pragma once

#include "library/elementwise.h"
#include "library/norms.h"
#include "library/quantisation.h"
#include "library/reductions.h"
#include "library/shapes.h"
#include "library/softmax.h"
#include "library/sorts.h"
#include "library/transposes.h"
