// What host code asks of the runtime, beyond ACL.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ascendsim {

struct Chip {
    int64_t architecture, cores, ub_bytes;
    char name[32];
};
const Chip& chip();

// Global memory that host code reads and writes through the same pointer.
void* allocate_shared(size_t bytes);
void release_shared(void* pointer);

void set_tiling_key(uint64_t key);

}  // namespace ascendsim
