// The cube unit's basic API. A call does nothing on a vector core, as in the vendor's library.
#pragma once

#include "cube/copies.h"
#include "cube/fixpipe.h"
#include "cube/loads.h"
#include "cube/mmad.h"
#include "cube/windows.h"
