// Order between cores: the chip's barriers and flags, and the library's, which poll words in global memory.
#pragma once

#include "ascendsim/arithmetic.h"
#include "ascendsim/atomics.h"
#include "ascendsim/copies.h"
#include "ascendsim/events.h"
#include "ascendsim/system.h"

namespace ascendsim {

// The library's signals: each is the first word of a 32-byte slot, which passes through the UB.
class Slots {
public:
    static constexpr int32_t PITCH = AscendC::ONE_BLK_SIZE / sizeof(int32_t);

    ASCENDSIM_API Slots(AscendC::GlobalTensor<int32_t> global, AscendC::LocalTensor<int32_t> local)
        : global_(global), local_(local) {
        pipe_barrier(PIPE_ALL);
    }
    ASCENDSIM_API ~Slots() { pipe_barrier(PIPE_ALL); }

    ASCENDSIM_API void load(int32_t first, int32_t count) {
        order(AscendC::HardEvent::S_MTE2);
        isa::declare_polling(true);
        DataCopy(local_[first * PITCH], global_[first * PITCH], count * PITCH);
        isa::declare_polling(false);
        order(AscendC::HardEvent::MTE2_S);
    }
    ASCENDSIM_API int32_t operator[](int32_t slot) const { return local_.GetValue(slot * PITCH); }

    ASCENDSIM_API void store(int32_t first, int32_t count, int32_t value) {
        for (int32_t word = first * PITCH; word < (first + count) * PITCH; ++word)
            local_.SetValue(word, word % PITCH ? 0 : value);
        order(AscendC::HardEvent::S_MTE3);
        DataCopy(global_[first * PITCH], local_[first * PITCH], count * PITCH);
        pipe_barrier(PIPE_ALL);
    }

    template <class Condition>
    void wait_until(int32_t count, Condition holds) {
        for (int32_t slot = 0; slot < count;) {
            load(0, count);
            for (slot = 0; slot < count && holds(slot, (*this)[slot]);) ++slot;
        }
    }

private:
    AscendC::GlobalTensor<int32_t> global_;
    AscendC::LocalTensor<int32_t> local_;
};

ASCENDSIM_API void flip_slot(AscendC::GlobalTensor<int32_t> global, AscendC::LocalTensor<int32_t> local, int32_t slot,
                             int32_t from) {
    Slots slots(global[slot * Slots::PITCH], local);
    slots.wait_until(1, [&](int32_t, int32_t value) { return value == from; });
    slots.store(0, 1, 1 - from);
}

}  // namespace ascendsim

namespace AscendC {

template <bool isAIVOnly = true>
ASCENDSIM_API void SyncAll() {
    isa::sync_all(isAIVOnly);
}

template <uint8_t mode, pipe_t pipe>
ASCENDSIM_API void CrossCoreSetFlag(uint16_t flag) {
    isa::cross_core_set_flag(mode, ascendsim::pipe_number(pipe), flag);
}

// The 910B ignores the pipe, and holds the whole core.
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
ASCENDSIM_API void CrossCoreWaitFlag(uint16_t flag) {
    isa::cross_core_wait_flag(flag, ascendsim::pipe_number(__NPU_ARCH__ == 2201 ? PIPE_S : pipe),
                              __NPU_ARCH__ == 2201 ? 0 : mode);
}

struct SyncAllConfig {
    pipe_t triggerPipe, waitPipe;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};

// On the 950 a barrier of the vector cores may follow only one pipe's work, and hold back only one pipe.
template <bool isAIVOnly, const SyncAllConfig& config>
ASCENDSIM_API void SyncAll() {
    constexpr uint16_t LIBRARY_FLAG = 14;
    if (!isAIVOnly || (config.triggerPipe == PIPE_ALL && config.waitPipe == PIPE_ALL)) return SyncAll<isAIVOnly>();
    if (ascendsim::locals().is_cube) return;
    PipeBarrier<config.triggerPipe>();
    CrossCoreSetFlag<0, config.triggerPipe == PIPE_ALL ? PIPE_MTE3 : config.triggerPipe>(LIBRARY_FLAG);
    CrossCoreWaitFlag<0, config.waitPipe == PIPE_ALL ? PIPE_S : config.waitPipe>(LIBRARY_FLAG);
}

// Each core counts its arrivals in its own slot, which must start at zero.
template <bool isAIVOnly = true>
ASCENDSIM_API void SyncAll(const GlobalTensor<int32_t>& global, const LocalTensor<int32_t>& local,
                           int32_t usedCores = 0) {
    ascendsim::Slots slots(global, local);
    slots.load(GetBlockIdx(), 1);
    int32_t arrivals = slots[GetBlockIdx()] + 1;
    slots.store(GetBlockIdx(), 1, arrivals);
    slots.wait_until(usedCores ? usedCores : GetBlockNum() * GetTaskRatio(),
                     [&](int32_t, int32_t value) { return value >= arrivals; });
}

template <bool isAIVOnly = true>
ASCENDSIM_API void IBSet(const GlobalTensor<int32_t>& global, const LocalTensor<int32_t>& local, int32_t block,
                         int32_t event) {
    ascendsim::flip_slot(global, local, GetBlockNum() * event + block, 0);
}

template <bool isAIVOnly = true>
ASCENDSIM_API void IBWait(const GlobalTensor<int32_t>& global, const LocalTensor<int32_t>& local, int32_t block,
                          int32_t event) {
    ascendsim::flip_slot(global, local, GetBlockNum() * event + block, 1);
}

// Blocks take turns in order. Each marks its slot with the round, and the last one clears them all. A core keeps the
// number of its round in the UB, after the slots.
ASCENDSIM_API void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& global,
                                                 const LocalTensor<int32_t>& local) {
    ascendsim::Slots slots(global, local);
    if (GetBlockIdx() == 0) slots.store(0, GetBlockNum(), 0);
    local.SetValue(GetBlockNum() * slots.PITCH, 1);
}

ASCENDSIM_API void WaitPreBlock(const GlobalTensor<int32_t>& global, const LocalTensor<int32_t>& local) {
    ascendsim::Slots slots(global, local);
    int32_t round = slots[GetBlockNum()];
    slots.wait_until(GetBlockNum(),
                     [&](int32_t slot, int32_t value) { return value == (slot < GetBlockIdx() ? round : 0); });
}

ASCENDSIM_API void NotifyNextBlock(const GlobalTensor<int32_t>& global, const LocalTensor<int32_t>& local) {
    ascendsim::Slots slots(global, local);
    int32_t round = slots[GetBlockNum()];
    GetBlockIdx() + 1 == GetBlockNum() ? slots.store(0, GetBlockNum(), 0) : slots.store(GetBlockIdx(), 1, round);
    local.SetValue(GetBlockNum() * slots.PITCH, round + 1);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };

// One group of cores waits for another. Each member has a 512-byte line of the workspace, with a count of all arrivals
// and, 64 bytes on, of all finished waits. A core adds to every line, by an atomic copy of ones from the UB's end.
template <PipeMode>
class GroupBarrier {
public:
    GroupBarrier(uint8_t* workspace, uint32_t arrivers, uint32_t waiters)
        : arrivers_(arrivers),
          waiters_(waiters),
          ones_(TPosition::VECCALC, ascendsim::locals().ub_bytes - MOST_CORES * ONE_BLK_SIZE, MOST_CORES * PITCH) {
        counts_.SetGlobalBuffer(reinterpret_cast<int32_t*>(workspace));
        for (uint32_t word = 0; word < MOST_CORES * PITCH; ++word) ones_.SetValue(word, word % PITCH == 0);
    }

    void Arrive(uint32_t index) {
        if (round_ > 1) await(WAITS, index, (round_ - 1) * waiters_);
        announce(ARRIVALS);
        ++round_, has_arrived_ = true;
    }

    void Wait(uint32_t index) {
        await(ARRIVALS, index, (round_ - has_arrived_) * arrivers_);
        announce(WAITS);
        round_ += !has_arrived_, has_arrived_ = false;
    }

    uint64_t GetWorkspaceLen() const { return members() * LINE * sizeof(int32_t); }

private:
    static constexpr uint32_t MOST_CORES = 50, PITCH = ascendsim::Slots::PITCH, LINE = 128, ARRIVALS = 0, WAITS = 16;

    uint16_t members() const { return arrivers_ > waiters_ ? arrivers_ : waiters_; }

    void await(uint32_t which, uint32_t index, uint32_t count) {
        isa::declare_polling(true);
        do {
            isa::data_cache_clean_and_invalid(counts_[index * LINE + which]);
        } while (static_cast<uint32_t>(counts_.GetValue(index * LINE + which)) < count);
        isa::declare_polling(false);
    }

    void announce(uint32_t which) {
        ascendsim::order(HardEvent::S_MTE3);
        PipeBarrier<PIPE_MTE3>();  // the vendor's own example counts on the signal following its copies
        SetAtomicAdd<int32_t>();
        DataCopy(counts_[which], ones_, DataCopyParams(members(), 1, 0, LINE / PITCH - 1));
        SetAtomicNone();
    }

    uint32_t arrivers_, waiters_, round_ = 1;
    bool has_arrived_ = false;
    LocalTensor<int32_t> ones_;
    GlobalTensor<int32_t> counts_;
};

}  // namespace AscendC
