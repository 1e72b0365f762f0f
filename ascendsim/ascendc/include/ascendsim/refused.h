// Calls of the basic API that the simulator lacks. A kernel that makes one does not build, and is told which.
#pragma once

#include "ascendsim/traits.h"

#define ASCENDSIM_REFUSED(Name, reason)                                                  \
    template <class T = void, class... Arguments>                                        \
    void Name(const Arguments&...) {                                                     \
        static_assert(Std::always_false_v<T>, "ascendsim does not model " #Name reason); \
    }

namespace AscendC {

#define ASCENDSIM_OLDER ", which only chips before the 910B have"
ASCENDSIM_REFUSED(VectorPadding, ASCENDSIM_OLDER)
ASCENDSIM_REFUSED(ProposalConcat, ASCENDSIM_OLDER)
ASCENDSIM_REFUSED(ProposalExtract, ASCENDSIM_OLDER)
ASCENDSIM_REFUSED(RpSort16, ASCENDSIM_OLDER)
ASCENDSIM_REFUSED(MrgSort4, ASCENDSIM_OLDER)
#undef ASCENDSIM_OLDER
ASCENDSIM_REFUSED(GetStoreAtomicConfig, "")
ASCENDSIM_REFUSED(GetSsbufBaseAddr, "")
ASCENDSIM_REFUSED(CheckLocalMemoryIA, "")

}  // namespace AscendC

#undef ASCENDSIM_REFUSED
