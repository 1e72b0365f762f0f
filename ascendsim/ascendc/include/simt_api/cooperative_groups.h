// Groups of threads. One that is not a whole block is some lanes of a warp.
#pragma once

#include "kernel_operator.h"
#include "simt/halves.h"

namespace cooperative_groups {

enum class group_type : unsigned { thread_block_type, tiled_group_type, coalesced_group_type };

class thread_group {
public:
    ASCENDSIM_API thread_group(group_type type, uint32_t lanes, unsigned position, unsigned siblings)
        : type_(type), lanes_(lanes), position_(position), siblings_(siblings) {}

    ASCENDSIM_API group_type get_type() const { return type_; }
    ASCENDSIM_API unsigned size() const { return is_block() ? blockDim.x * blockDim.y * blockDim.z : __popc(lanes_); }
    ASCENDSIM_API unsigned num_threads() const { return size(); }
    ASCENDSIM_API unsigned thread_rank() const {
        if (!is_block()) return __popc(lanes_ & lanemask_lt());
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    ASCENDSIM_API unsigned meta_group_rank() const { return position_; }
    ASCENDSIM_API unsigned meta_group_size() const { return siblings_; }
    ASCENDSIM_API void sync() const {
        if (!is_block()) ascendsim::refuse("the sync of a group that is less than its block");
        asc_syncthreads();
    }

    template <class T>
    ASCENDSIM_API T shfl(T value, int rank) const {
        return from_rank(value, static_cast<unsigned>(rank) % size());
    }
    template <class T>
    ASCENDSIM_API T shfl_up(T value, unsigned delta) const {
        return from_rank(value, int64_t{thread_rank()} - delta);
    }
    template <class T>
    ASCENDSIM_API T shfl_down(T value, unsigned delta) const {
        return from_rank(value, int64_t{thread_rank()} + delta);
    }
    template <class T>
    ASCENDSIM_API T shfl_xor(T value, unsigned bits) const {
        return from_rank(value, thread_rank() ^ bits);
    }
    ASCENDSIM_API int any(int vote) const { return (asc_ballot(vote) & lanes_) != 0; }
    ASCENDSIM_API int all(int vote) const { return (asc_ballot(vote) & lanes_) == lanes_; }
    ASCENDSIM_API unsigned ballot(int vote) const {
        uint32_t voters = asc_ballot(vote), by_rank = 0;
        for (unsigned rank = 0; rank < size(); ++rank) by_rank |= (voters >> lane_of(rank) & 1) << rank;
        return by_rank;
    }

    // The caller's own, among those of `width` threads that it is cut into.
    ASCENDSIM_API thread_group tile(unsigned width) const {
        if (width < 1 || width > warpSize || width & (width - 1)) {
            ascendsim::fault("takes a size that is a power of two, up to 32");
        }
        unsigned first = thread_rank() / width * width;
        uint32_t lanes = 0;
        for (unsigned rank = first; rank < first + width && rank < size(); ++rank) lanes |= 1u << lane_of(rank);
        return {type_ == group_type::coalesced_group_type ? type_ : group_type::tiled_group_type, lanes, first / width,
                (size() + width - 1) / width};
    }
    ASCENDSIM_API thread_group those_that_agree(bool vote) const {
        uint32_t voters = asc_ballot(vote) & lanes_;
        if (voters == 0 || voters == lanes_) return {group_type::coalesced_group_type, lanes_, 0, 1};
        return {group_type::coalesced_group_type, vote ? voters : lanes_ & ~voters, vote, 2};
    }

private:
    ASCENDSIM_API bool is_block() const { return type_ == group_type::thread_block_type; }
    ASCENDSIM_API int lane_of(unsigned rank) const {
        if (is_block()) return rank % warpSize;
        uint32_t later = lanes_;
        while (rank--) later &= later - 1;
        return __builtin_ctz(later);
    }
    template <class T>
    ASCENDSIM_API T from_rank(T value, int64_t rank) const {
        return asc_shfl(value, 0 <= rank && rank < size() ? lane_of(rank) : laneid());
    }

    group_type type_;
    uint32_t lanes_;
    unsigned position_, siblings_;
};

struct thread_block : thread_group {
    ASCENDSIM_API thread_block() : thread_group(group_type::thread_block_type, 0, 0, 1) {}
    ASCENDSIM_API static dim3 group_index() { return blockIdx; }
    ASCENDSIM_API static dim3 thread_index() { return threadIdx; }
    ASCENDSIM_API static dim3 dim_threads() { return blockDim; }
    ASCENDSIM_API static dim3 group_dim() { return blockDim; }
};

struct coalesced_group : thread_group {};

template <unsigned width, class Parent = void>
struct thread_block_tile : thread_group {
    ASCENDSIM_API explicit thread_block_tile(const thread_group& group) : thread_group(group) {}
    template <class Other>
    ASCENDSIM_API thread_block_tile(const thread_block_tile<width, Other>& tile) : thread_group(tile) {}
    static constexpr unsigned long long size() { return width; }
    static constexpr unsigned long long num_threads() { return width; }
};

ASCENDSIM_API thread_block this_thread_block() { return {}; }
ASCENDSIM_API coalesced_group coalesced_threads() {
    return {{group_type::coalesced_group_type, asc_activemask(), 0, 1}};
}

template <unsigned width, class Parent>
ASCENDSIM_API thread_block_tile<width, Parent> tiled_partition(const Parent& parent) {
    return thread_block_tile<width, Parent>(parent.tile(width));
}
ASCENDSIM_API thread_group tiled_partition(const thread_group& parent, unsigned width) { return parent.tile(width); }
ASCENDSIM_API coalesced_group tiled_partition(const coalesced_group& parent, unsigned width) {
    return {parent.tile(width)};
}
ASCENDSIM_API coalesced_group binary_partition(const thread_group& parent, bool vote) {
    return {parent.those_that_agree(vote)};
}

}  // namespace cooperative_groups
