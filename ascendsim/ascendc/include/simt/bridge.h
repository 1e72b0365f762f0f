// What SIMT code asks of the runtime, and the variables that tell a thread where it is.
#pragma once

#include "ascendsim/bridge.h"

namespace ascendsim::simt {

constexpr int WARP = 32;

struct Shape {
    uint32_t x, y, z;
    ASCENDSIM_API constexpr Shape(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

// What the threads of a warp that have come to one call have each brought to it.
struct Meeting {
    uint32_t present;
    uint64_t values[WARP];
};

// Runs `body(closure)` in each thread. A `grid` whose x is 0 is the launch's blocks in a row.
void run_threads(Shape threads, Shape grid, void (*body)(const void*), const void* closure);
void require_threads(Word most);
bool is_thread();
void barrier();
void fence();
int lane();
void meet(uint64_t value, Meeting& meeting);
// Replaces an element's bits with `update(bits, operand, expected)`, and returns what they were.
using Update = uint64_t (*)(uint64_t, uint64_t, uint64_t);
uint64_t atomic(View element, int size, Update update, uint64_t operand, uint64_t expected, bool is_sum);

// Arrays that are declared `__ubuf__`. Those that are `extern` all start the launch's dynamic memory.
void* shared_array(const char* name, Word bytes, DType dtype, Word memory);
void* dynamic_array(const char* name, DType dtype);
void give_dynamic_bytes(Word bytes);

// 1 for global memory, 2 for the UB, and 0 for any other.
int memory_of(const void* pointer);

}  // namespace ascendsim::simt
