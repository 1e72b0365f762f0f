// The cube unit's basic API. A call does nothing on a vector core, as in the vendor's library.
#pragma once

#include "c_api/builtins.h"
#include "cube/copies.h"
#include "cube/dumps.h"
#include "cube/fixpipe.h"
#include "cube/loads.h"
#include "cube/mmad.h"
#include "cube/windows.h"

#if __NPU_ARCH__ == 3510
#include "cube/packed_fields.h"
#endif
