// What the machine's instructions take. `ascendsim/machine.h`, which is generated, declares one function for each.
#pragma once

#include <type_traits>

#include "ascendsim/facts.h"
#include "ascendsim/keywords.h"

namespace ascendsim {

using Word = int64_t;

// What the compiler's flags give back of the 950's reserve.
constexpr uint32_t RELEASED_UB_BYTES = 0
#ifdef __ASC_DISABLE_RESERVED_UBUF__
                                       + 2 * 1024
#endif
#ifdef __ASC_DISABLE_VF_STACK_RESERVED__
                                       + 6 * 1024
#endif
    ;

// Pointers into a chip's memories are addresses in a reserved range, and their high bits name the allocation.
struct View {
    uint64_t address;
    uint64_t origin;  // an address in the same allocation, however far `address` has strayed
    DType dtype;
    bool is_only_moved = false;
};

struct Scalar {
    Word bits;
    DType dtype;
};

constexpr Scalar NO_SCALAR = {0, static_cast<DType>(facts::NO_VALUE)};

// A tensor, a number, or nothing.
struct Source {
    bool is_tensor = false;
    View view = {};
    Scalar number = NO_SCALAR;

    ASCENDSIM_API Source() {}
    ASCENDSIM_API Source(Scalar scalar) : number(scalar) {}
    template <class Tensor, std::enable_if_t<std::is_convertible_v<Tensor, View>, int> = 0>
    ASCENDSIM_API Source(const Tensor& tensor) : is_tensor(true), view(tensor) {}
};

// A count, or a tuple of fields.
struct Params {
    Word given;
    Word fields[facts::PARAMS_FIELDS];

    ASCENDSIM_API Params() : given(0), fields{} {}
    ASCENDSIM_API Params(Word count) : given(facts::PLAIN), fields{count} {}

    template <class... Fields>
    ASCENDSIM_API static Params of(Fields... values) {
        Params params;
        ((params.fields[params.given++] = static_cast<Word>(values)), ...);
        return params;
    }
};

struct Queue {
    Word words[facts::QUEUE_WORDS];
};

// What a block knows of its launch, and keeps for itself.
struct Locals {
    Word index, blocks, ub_bytes;
    void* pipe;
    uint8_t* workspace;
    const void* entry_frame;                            // where call stacks end
    Word cubes, vectors, is_cube, sub_block, declared;  // its block's cores, and how firmly the kernel has named them
    Word kept_lanes = 0;                                // by the last GatherMask
    void* owner_of_buffers = nullptr;                   // a TPipe
};
Locals& locals();

// Each ends the launch at the user's line: for what the simulator lacks, and for what the chip would not take.
[[noreturn]] void refuse(const char* what);
[[noreturn]] void fault(const char* predicate);

// Ends the launch, which begins again with these cores in each block.
[[noreturn]] void start_again(Word cubes, Word vectors);

// Whether a call is for the other kind of core, and so does nothing here: by its pipes, or by what it copies.
bool is_elsewhere(Word pipe, Word other);
bool is_elsewhere(View target, View source);

void overflow_pool(Word total, Word room);
Word instructions_issued();

// Makes findings count a buffer's elements in the view's dtype. An array from Python keeps its own.
void retype(View view);
bool is_in_global_memory(View view);

// For an instruction that wants a tensor in global memory, and does not look at it.
View any_allocation();

// Prints elements as they are, unseen by the checks.
void dump(View view, Word label, Word count, const uint32_t* shape, Word rank);

}  // namespace ascendsim
