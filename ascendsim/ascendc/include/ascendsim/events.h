// Flags and barriers between the pipes of a core.
#pragma once

#include "ascendsim/dtypes.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

// Each event, as its source and its target.
// clang-format off
#define ASCENDSIM_EVENTS(X)                                                                                       \
    X(MTE2, MTE1) X(MTE1, MTE2) X(MTE1, M) X(M, MTE1) X(MTE2, V) X(V, MTE2) X(MTE3, V) X(V, MTE3) X(M, V) X(V, M) \
    X(V, V) X(MTE3, MTE1) X(MTE1, MTE3) X(MTE1, V) X(MTE2, M) X(M, MTE2) X(V, MTE1) X(M, FIX) X(FIX, M)           \
    X(MTE3, MTE2) X(MTE2, MTE3) X(S, V) X(V, S) X(S, MTE2) X(MTE2, S) X(S, MTE3) X(MTE3, S) X(MTE2, FIX)          \
    X(FIX, MTE2) X(FIX, S) X(M, S) X(FIX, MTE3) X(MTE1, FIX) X(FIX, MTE1) X(FIX, FIX)
// clang-format on

namespace AscendC {
using TEventID = int8_t;
#define ASCENDSIM_EVENT(source, target) source##_##target,
enum class HardEvent : uint8_t { ASCENDSIM_EVENTS(ASCENDSIM_EVENT) MAX };
#undef ASCENDSIM_EVENT
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
}  // namespace AscendC

namespace ascendsim {

ASCENDSIM_API Word pipe_number(pipe_t pipe) {
    switch (pipe) {
        case PIPE_S:
            return facts::S;
        case PIPE_V:
            return facts::V;
        case PIPE_MTE2:
            return facts::MTE2;
        case PIPE_MTE3:
            return facts::MTE3;
        case PIPE_ALL:
            return facts::ALL;
        case PIPE_MTE1:
            return facts::MTE1;
        case PIPE_M:
            return facts::M;
        default:
            return facts::FIX;
    }
}

struct PipePair {
    pipe_t source, target;
};
#define ASCENDSIM_EVENT(source, target) {PIPE_##source, PIPE_##target},
inline constexpr PipePair EVENT_PIPES[] = {ASCENDSIM_EVENTS(ASCENDSIM_EVENT)};
#undef ASCENDSIM_EVENT

ASCENDSIM_API Word source_of(AscendC::HardEvent event) {
    return pipe_number(EVENT_PIPES[static_cast<int>(event)].source);
}
ASCENDSIM_API Word target_of(AscendC::HardEvent event) {
    return pipe_number(EVENT_PIPES[static_cast<int>(event)].target);
}

// A set and its wait, as the library's own routines order their steps.
ASCENDSIM_API void order(AscendC::HardEvent event) {
    Word source = source_of(event), target = target_of(event), id = isa::fetch_event_id(source, target);
    isa::set_flag(source, target, id);
    isa::wait_flag(source, target, id);
}

}  // namespace ascendsim

ASCENDSIM_API void set_flag(pipe_t source, pipe_t target, int32_t id) {
    ascendsim::isa::set_flag(ascendsim::pipe_number(source), ascendsim::pipe_number(target), id);
}
ASCENDSIM_API void wait_flag(pipe_t source, pipe_t target, int32_t id) {
    ascendsim::isa::wait_flag(ascendsim::pipe_number(source), ascendsim::pipe_number(target), id);
}
ASCENDSIM_API void pipe_barrier(pipe_t pipe) { ascendsim::isa::pipe_barrier(ascendsim::pipe_number(pipe)); }

namespace AscendC {

template <HardEvent event>
ASCENDSIM_API void SetFlag(int32_t id) {
    isa::set_flag(ascendsim::source_of(event), ascendsim::target_of(event), id);
}

template <HardEvent event>
ASCENDSIM_API void WaitFlag(int32_t id) {
    isa::wait_flag(ascendsim::source_of(event), ascendsim::target_of(event), id);
}

template <pipe_t pipe>
ASCENDSIM_API void PipeBarrier() {
    pipe_barrier(pipe);
}

template <MemDsbT memory>
ASCENDSIM_API void DataSyncBarrier() {
    if (memory != MemDsbT::SEQ) isa::data_sync_barrier(memory == MemDsbT::DDR);
}

template <pipe_t source, pipe_t target>
class TQueSync {
public:
    ASCENDSIM_API void SetFlag(TEventID id) { set_flag(source, target, id); }
    ASCENDSIM_API void WaitFlag(TEventID id) { wait_flag(source, target, id); }
};

}  // namespace AscendC
