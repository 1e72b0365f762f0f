// The 950's register API, as Reg and as MicroAPI.
#pragma once

#include "c_api/builtins.h"
#include "register/arithmetic.h"
#include "register/builtins.h"
#include "register/cast_traits.h"
#include "register/debugging.h"
#include "register/moves.h"
#include "register/mutexes.h"
#include "register/narrow_tensors.h"
#include "register/transfers.h"
