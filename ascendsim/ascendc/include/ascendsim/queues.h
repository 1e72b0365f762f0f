// TPipe and what it hands out: queues and plain buffers.
#pragma once

#include "ascendsim/copies.h"
#include "ascendsim/events.h"
#include "ascendsim/system.h"
#include "ascendsim/tensors.h"

namespace ascendsim {

ASCENDSIM_API constexpr uint32_t in_whole_blocks(uint32_t bytes) {
    return (bytes + AscendC::ONE_BLK_SIZE - 1) / AscendC::ONE_BLK_SIZE * AscendC::ONE_BLK_SIZE;
}

// The event by which a queue hands a buffer from one position to another.
constexpr AscendC::HardEvent queue_event(AscendC::TPosition source, AscendC::TPosition target) {
    using AscendC::Hardware, AscendC::HardEvent;
    Hardware from = GetPhyType(source), to = GetPhyType(target);
    if (from == Hardware::L0C || to == Hardware::L0C) return HardEvent::M_FIX;
    if (to == Hardware::L1) return from == Hardware::UB ? HardEvent::MTE3_MTE1 : HardEvent::MTE2_MTE1;
    if (to == Hardware::FIXBUF) return HardEvent::MTE1_FIX;
    if (to != Hardware::GM && to != Hardware::UB) return from == Hardware::GM ? HardEvent::MTE2_M : HardEvent::MTE1_M;
    if (source == AscendC::TPosition::GM) return AscendC::HardEvent::MTE2_V;
    return target == AscendC::TPosition::GM ? AscendC::HardEvent::V_MTE3 : AscendC::HardEvent::MTE2_MTE3;
}

}  // namespace ascendsim

namespace AscendC {

enum class TBufState : uint8_t { FREE, OCCUPIED, ENQUE, DEQUE };

struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition source, TPosition target, int32_t depth, auto mask = 0>
class TQueBind {
public:
    static constexpr TPosition position = GetPhyType(target) == Hardware::GM ? source : target;
    static constexpr HardEvent event = ascendsim::queue_event(source, target);
    static constexpr int32_t queDepth = depth;

    template <class T>
    ASCENDSIM_API LocalTensor<T> AllocTensor() {
        return typed<T>(isa::alloc(queue_));
    }
    template <class T>
    void AllocTensor(LocalTensor<T>& tensor) {
        tensor = AllocTensor<T>();
    }
    template <class T>
    ASCENDSIM_API void FreeTensor(const LocalTensor<T>& tensor) {
        isa::free(queue_, tensor);
    }

    template <class T>
    ASCENDSIM_API bool EnQue(const LocalTensor<T>& tensor) {
        isa::enque(queue_, tensor);
        return true;
    }
    template <class T>
    ASCENDSIM_API LocalTensor<T> DeQue() {
        return typed<T>(isa::deque(queue_));
    }
    template <class T>
    void DeQue(LocalTensor<T>& tensor) {
        tensor = DeQue<T>();
    }
    ASCENDSIM_API void DeQue() { isa::deque(queue_); }

    template <TPosition from, TPosition to, class T>
    ASCENDSIM_API bool EnQue(const LocalTensor<T>& tensor) {
        constexpr HardEvent chosen = ascendsim::queue_event(from, to);
        isa::enque(queue_, tensor, ascendsim::source_of(chosen), ascendsim::target_of(chosen));
        return true;
    }
    template <TPosition from, TPosition to, class T>
    ASCENDSIM_API LocalTensor<T> DeQue() {
        return DeQue<T>();
    }

    // These may be asked of a queue that was never given buffers.
    ASCENDSIM_API int32_t GetTensorCountInQue() { return is_made_ ? isa::enqueued_count(queue_) : 0; }
    ASCENDSIM_API bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
    ASCENDSIM_API bool VacantInQue() { return GetTensorCountInQue() < depth; }
    ASCENDSIM_API bool HasIdleBuffer() { return is_made_ && isa::free_count(queue_) > 0; }
    ASCENDSIM_API void FreeAllEvent() {
        if (is_made_) isa::free_all_events(queue_);
    }

    // A pool of the user's own calls the first, and then the second for each buffer.
    void InitStartBufHandle(uint8_t*, uint8_t buffers, uint32_t) { buffers_ = buffers; }
    template <class Pool>
    void InitBufHandle(Pool* pool, uint32_t index, uint8_t*, uint32_t offset, uint32_t bytes) {
        if (index == 0) pool->pool_.place(*this, buffers_, bytes, offset_ = offset);
        if (offset != offset_ + index * bytes_) ascendsim::refuse("a queue whose buffers are not back to back");
    }

    void make(uint8_t buffers, uint32_t bytes, int64_t offset) {
        bytes_ = ascendsim::in_whole_blocks(bytes), is_made_ = true;
        queue_ = isa::queue(ascendsim::source_of(event), ascendsim::target_of(event), buffers, bytes,
                            ascendsim::DType::uint8, depth, nullptr, offset, ascendsim::memory_of(position));
    }

    ascendsim::Queue queue_ = {};

private:
    uint32_t bytes_ = 0, offset_ = 0;
    uint8_t buffers_ = 0;
    bool is_made_ = false;

    template <class T>
    ASCENDSIM_API LocalTensor<T> typed(ascendsim::View buffer) {
        LocalTensor<T> tensor(buffer, bytes_, position);
        ascendsim::retype(tensor);
        return tensor;
    }
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition source, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::LCM>
class TBuf {
public:
    template <class T>
    ASCENDSIM_API LocalTensor<T> Get() {
        LocalTensor<T> tensor(buffer_, bytes_, position);
        ascendsim::retype(tensor);
        return tensor;
    }
    template <class T>
    ASCENDSIM_API LocalTensor<T> Get(uint32_t size) {
        return GetWithOffset<T>(size, 0);
    }
    template <class T>
    ASCENDSIM_API LocalTensor<T> GetWithOffset(uint32_t size, uint32_t byteOffset) {
        LocalTensor<T> tensor = Get<T>();
        tensor.address_ += static_cast<int32_t>(byteOffset);
        tensor.SetSize(size);
        return tensor;
    }

    // A TBuf takes a queue's calls, and orders nothing.
    template <class T>
    ASCENDSIM_API LocalTensor<T> AllocTensor() {
        return Get<T>();
    }
    template <class T>
    ASCENDSIM_API LocalTensor<T> DeQue() {
        return Get<T>();
    }
    template <class T>
    ASCENDSIM_API void EnQue(const LocalTensor<T>&) {}
    template <class T>
    ASCENDSIM_API void FreeTensor(const LocalTensor<T>&) {}

    void InitStartBufHandle(uint8_t*, uint8_t, uint32_t) {}
    template <class Pool>
    void InitBufHandle(Pool* pool, uint32_t, uint8_t*, uint32_t offset, uint32_t bytes) {
        pool->pool_.place(*this, 1, bytes, offset);
    }

    void make(uint32_t bytes, int64_t offset) {
        bytes_ = ascendsim::in_whole_blocks(bytes);
        buffer_ = isa::buffer(bytes, ascendsim::DType::uint8, nullptr, offset, ascendsim::memory_of(position));
    }

    ascendsim::View buffer_ = {};
    uint32_t bytes_ = 0;
};

class TPipe {
public:
    ASCENDSIM_API TPipe() { Init(); }
    ASCENDSIM_API ~TPipe() {
        if (!destroyed_) Destroy();
    }

    void Init() {
        if (ascendsim::locals().pipe) isa::reset();
        ascendsim::locals().pipe = this, ascendsim::locals().owner_of_buffers = nullptr;
        destroyed_ = false;
    }
    ASCENDSIM_API void Reset() { isa::reset(); }
    void DestroyWithoutPipeAll() { destroyed_ = true; }
    void Destroy() {
        DestroyWithoutPipeAll();
        PipeBarrier<PIPE_ALL>();
    }

    template <TPosition source, TPosition target, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<source, target, depth, mask>& queue, uint8_t buffers, uint32_t bytes) {
        take_memory();
        queue.make(buffers, bytes, ascendsim::facts::NEXT_FREE);
        return true;
    }
    // Each tuple is a buffer's offset and its bytes.
    template <class Queue, class Offset, class Bytes, class... Others>
    bool InitBuffer(Queue& queue, const Std::tuple<Offset, Bytes>& first, const Others&... others) {
        uint32_t offset = std::get<0>(first), bytes = std::get<1>(first), next = offset;
        bool are_alike = ((std::get<1>(others) == std::get<1>(first) &&
                           static_cast<uint32_t>(std::get<0>(others)) == (next += ascendsim::in_whole_blocks(bytes))) &&
                          ...);
        if (!are_alike) ascendsim::refuse("a queue whose buffers differ in size or are not back to back");
        queue.make(1 + sizeof...(others), bytes, offset);
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes) {
        take_memory();
        buffer.make(bytes, ascendsim::facts::NEXT_FREE);
        return true;
    }

    template <class Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes) {
        ascendsim::require_ub(pool.poolPos);
        take_memory();
        pool.pool_.start_at(static_cast<uint32_t>(isa::buffer(bytes, ascendsim::DType::uint8).address), bytes);
        return true;
    }
    template <class Pool, class Shared>
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared) {
        pool.pool_.start_at(shared.pool_.start(), bytes);
        return true;
    }

    ASCENDSIM_API TEventID FetchEventID(HardEvent event) {
        return isa::fetch_event_id(ascendsim::source_of(event), ascendsim::target_of(event));
    }
    template <HardEvent event>
    ASCENDSIM_API TEventID FetchEventID() {
        return FetchEventID(event);
    }
    template <HardEvent event>
    ASCENDSIM_API TEventID AllocEventID() {
        return isa::alloc_event_id(ascendsim::source_of(event), ascendsim::target_of(event));
    }
    template <HardEvent event>
    ASCENDSIM_API void ReleaseEventID(TEventID id) {
        isa::release_event_id(ascendsim::source_of(event), ascendsim::target_of(event), id);
    }

    // Global memory that takes what the UB has no room for. Offsets count elements, and each call orders its own copy.
    template <class T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t) {
        spill_ = workspace.template ReinterpretCast<uint8_t>();
    }

    template <class T>
    ASCENDSIM_API void WriteSpmBuffer(const LocalTensor<T>& src, DataCopyParams blocks, int32_t offset = 0) {
        ascendsim::order(HardEvent::V_MTE3), ascendsim::order(HardEvent::MTE2_MTE3);
        DataCopy(spill_.ReinterpretCast<T>()[offset], src, blocks);
        ascendsim::order(HardEvent::MTE3_MTE2);
    }
    template <class T>
    ASCENDSIM_API void WriteSpmBuffer(const LocalTensor<T>& src, int32_t count, int32_t offset = 0) {
        WriteSpmBuffer(src, one_block<T>(count), offset);
        ascendsim::order(HardEvent::MTE3_V);
    }

    template <class T>
    ASCENDSIM_API void ReadSpmBuffer(const LocalTensor<T>& dst, DataCopyParams blocks, int32_t offset = 0) {
        ascendsim::order(HardEvent::V_MTE2);
        DataCopy(dst, spill_.ReinterpretCast<T>()[offset], blocks);
        ascendsim::order(HardEvent::MTE2_V), ascendsim::order(HardEvent::MTE2_MTE3);
    }
    template <class T>
    ASCENDSIM_API void ReadSpmBuffer(const LocalTensor<T>& dst, int32_t count, int32_t offset = 0) {
        ReadSpmBuffer(dst, one_block<T>(count), offset);
    }

private:
    // Each TPipe lays its buffers out from address 0, and so over those of another.
    ASCENDSIM_API void take_memory() {
        void*& owner = ascendsim::locals().owner_of_buffers;
        if (owner && owner != this) isa::reset();
        owner = this;
    }

    template <class T>
    ASCENDSIM_API static DataCopyParams one_block(int32_t count) {
        return {1, static_cast<uint16_t>(ascendsim::bytes_of<PrimT<T>>(count) / ONE_BLK_SIZE), 0, 0};
    }

    GlobalTensor<uint8_t> spill_;
    bool destroyed_;
};

}  // namespace AscendC

ASCENDSIM_API AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(ascendsim::locals().pipe); }

namespace AscendC {
using ::GetTPipePtr;
}
