// The rest of the basic vector API.
#pragma once

#include "more/compounds.h"
#include "more/either_side.h"
#include "more/internals.h"
#include "more/layouts.h"
#include "more/logic.h"
#include "more/moves.h"
#include "more/precisions.h"
#include "more/proposals.h"
#include "more/quantisation.h"
#include "more/refused.h"
#include "more/registers.h"
#include "more/stamps.h"
#include "more/uncached.h"
