// Mutexes, with which the 950's pipes take turns at a buffer.
#pragma once

#include "ascendsim/events.h"
#include "register/bridge.h"

ASCENDSIM_API void asc_lock(pipe_t pipe, uint8_t id) {
    ascendsim::isa::mutex_lock(ascendsim::registers::mutex(id), ascendsim::pipe_number(pipe));
}
ASCENDSIM_API void asc_unlock(pipe_t pipe, uint8_t id) {
    ascendsim::isa::mutex_unlock(ascendsim::registers::mutex(id), ascendsim::pipe_number(pipe));
}

namespace AscendC {

using MutexID = uint8_t;

ASCENDSIM_API MutexID AllocMutexID() { return ascendsim::registers::take_mutex(); }
ASCENDSIM_API void ReleaseMutexID(MutexID id) { ascendsim::registers::give_mutex_back(id); }

struct Mutex {
    template <pipe_t pipe>
    ASCENDSIM_API static void Lock(MutexID id) {
        asc_lock(pipe, id);
    }
    template <pipe_t pipe>
    ASCENDSIM_API static void Unlock(MutexID id) {
        asc_unlock(pipe, id);
    }
};

}  // namespace AscendC
