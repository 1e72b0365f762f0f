// Ways to share out the UB other than TPipe's: pools, tensors at an address, and what TPipe has left.
#pragma once

#include "ascendsim/queues.h"

namespace AscendC {

using TBufHandle = uint8_t*;

template <Hardware memory = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return head_; }

    template <TPosition position, class T>
    LocalTensor<T> Alloc(uint32_t size) {
        LocalTensor<T> tensor(position, head_, size);
        head_ += ascendsim::bytes_of<PrimT<T>>(size);
        return tensor;
    }
    template <TPosition position, class T, uint32_t size>
    LocalTensor<T> Alloc() {
        return Alloc<position, T>(size);
    }
    template <class T>
    LocalTensor<T> Alloc(uint32_t size) {
        using enum TPosition;
        constexpr TPosition BY_HARDWARE[] = {GM, VECCALC, A1, A2, B2, CO1, C2, C2PIPE2GM};
        return Alloc<BY_HARDWARE[static_cast<int>(memory)], T>(size);
    }
    template <class T, uint32_t size>
    LocalTensor<T> Alloc() {
        return Alloc<T>(size);
    }

    template <class Trait, class Layout = typename Trait::LiteLayoutType,
              std::enable_if_t<is_layout_v<Layout>, int> = 0>
    LocalTensor<Trait> Alloc(const Layout& layout = {}) {
        return Alloc<Trait::tPos, Trait>(layout.GetSize());
    }

private:
    uint32_t head_ = 0;
};

template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor) {
    constexpr uint32_t MESSAGE_BYTES = __NPU_ARCH__ == 2201 ? 128 : 0;  // at the UB's end, for talking to the cube core
    int64_t start = isa::used_bytes(), bytes = ascendsim::locals().ub_bytes - MESSAGE_BYTES - start;
    tensor = LocalTensor<uint8_t>(position, start, bytes > 0 ? bytes : 0).ReinterpretCast<T>();
    ascendsim::retype(tensor);
    return true;
}

}  // namespace AscendC

namespace ascendsim {

// A stretch of the UB, and the buffers and queues that have been made in it since it was last reset.
class Pool {
public:
    void start_at(uint32_t offset, uint32_t bytes) { start_ = next = offset, end_ = offset + in_whole_blocks(bytes); }
    uint32_t start() const { return start_; }

    uint32_t take(uint32_t bytes) {
        uint32_t offset = next;
        next += bytes;
        if (next > end_) overflow_pool(next - start_, end_ - start_);
        return offset;
    }

    template <AscendC::TPosition source, AscendC::TPosition target, int32_t depth, auto mask>
    void place(AscendC::TQueBind<source, target, depth, mask>& queue, uint8_t buffers, uint32_t bytes,
               uint32_t offset) {
        queue.make(buffers, bytes, offset);
        next_member().queue = queue.queue_;
    }
    template <AscendC::TPosition position>
    void place(AscendC::TBuf<position>& buffer, uint8_t, uint32_t bytes, uint32_t offset) {
        buffer.make(bytes, offset);
        next_member().buffer = buffer.buffer_;
    }

    void reset() {
        for (Member* member = members_; member < members_ + count_; ++member) {
            member->buffer.origin ? isa::retire(member->buffer) : isa::retire(member->queue);
        }
        count_ = 0, next = start_;
    }

    uint32_t next = 0;
    uint8_t handles = 0;  // a pool of the user's own counts these

private:
    static constexpr int MOST_MEMBERS = 16;
    struct Member {
        View buffer;
        Queue queue;
    };

    Member& next_member() {
        if (count_ == MOST_MEMBERS) fault("makes more than 16 buffers in one pool");
        return members_[count_++] = {};
    }

    uint32_t start_ = 0, end_ = 0;
    Member members_[MOST_MEMBERS];
    int count_ = 0;
};

}  // namespace ascendsim

// What a pool of the user's own class needs.
#define EXTERN_IMPL_BUFPOOL(Class, position, bufferIds)                  \
public:                                                                  \
    static constexpr AscendC::TPosition poolPos = position;              \
    ~Class() { Reset(); }                                                \
    void Init() { ascendsim::require_ub(poolPos); }                      \
    void Reset() { pool_.reset(), pool_.handles = 0; }                   \
    AscendC::TBufHandle GetBufHandle(uint8_t) { return &pool_.handles; } \
    uint32_t GetCurAddr() { return pool_.next; }                         \
    void SetCurAddr(uint32_t offset) { pool_.next = offset; }            \
    uint8_t GetCurBufSize() { return pool_.handles; }                    \
    void SetCurBufSize(uint8_t count) { pool_.handles = count; }         \
    ascendsim::Pool pool_

namespace AscendC {

template <TPosition position, uint32_t bufferIds = 4>
class TBufPool {
    EXTERN_IMPL_BUFPOOL(TBufPool, position, bufferIds);

    template <class Queue>
    bool InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes) {
        pool_.place(queue, buffers, bytes, pool_.take(buffers * ascendsim::in_whole_blocks(bytes)));
        return true;
    }
    template <TPosition own>
    bool InitBuffer(TBuf<own>& buffer, uint32_t bytes) {
        return InitBuffer(buffer, 1, bytes);
    }

    template <class Pool>
    bool InitBufPool(Pool& inner, uint32_t bytes) {
        inner.pool_.start_at(pool_.take(ascendsim::in_whole_blocks(bytes)), bytes);
        return true;
    }
    template <class Pool, class Shared>
    bool InitBufPool(Pool& inner, uint32_t bytes, Shared& shared) {
        inner.pool_.start_at(shared.pool_.start(), bytes);
        return true;
    }
};

}  // namespace AscendC
