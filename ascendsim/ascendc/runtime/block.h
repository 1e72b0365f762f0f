// A block while it runs, and its calls into the machine.
#pragma once

#include <setjmp.h>

#include <cstdarg>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "ascendsim/bridge.h"
#include "ascendsim/layouts.h"

namespace ascendsim {

// A frame of the call stack, as x86-64 and AArch64 both chain them.
struct Frame {
    const Frame* caller;
    uint64_t return_address;
};
#define ASCENDSIM_FRAME static_cast<const ::ascendsim::Frame*>(__builtin_frame_address(0))

struct Range {
    uint64_t start, size;
    bool holds(uint64_t address) const { return address - start < size; }
};

// The machine's words for a view, or nothing for an address in none of its memories.
struct Place {
    Word region, address;
};

namespace registers {
struct Unit;
}
namespace simt {
struct Team;
}

struct Block {
    Launch launch;
    Word state, host, ub;
    Locals locals;
    jmp_buf exit;
    uint64_t stack_top;
    Range image;  // the library that holds the kernel
    Word branches, host_steps;

    std::vector<Word> buffers;                 // the machine's region for each window on the UB
    std::unordered_map<Word, size_t> windows;  // and the way back
    size_t last_reused;
    std::unordered_set<const Site*> reported;
    std::vector<Word> queues;  // the machine's, so that a TQue that has been overwritten is not followed
    Word instructions;

    // A store through a raw pointer. Its hook runs before it does, so the machine is told at the next opportunity.
    struct {
        Range range;
        Place place;
        Site* site;
        bool is_fresh;
        Word branches;  // which tells whether a branch has been taken since
    } store;

    struct {
        int number;
        Word address;
        Site* site;
    } signal;  // one that has ended the block

    std::map<uint8_t*, uint8_t> statics;  // bytes of static variables that this block has changed, as others see them
    std::vector<std::unique_ptr<char[]>> kept;

    int function_depth;  // of register functions
    std::shared_ptr<registers::Unit> registers;
    std::shared_ptr<simt::Team> team;  // the threads of the SIMT call in progress
    std::unordered_map<uint64_t, void*> shared_arrays;
    Word dynamic_bytes;
    void* dynamic_memory;
};

// The block whose own code this thread is running. It is null in host code, and within the machine and Python.
extern __thread Block* running __attribute__((tls_model("initial-exec")));
extern Range reserved;  // the addresses of every pointer into a chip's memories

Block& current();
void resume(Block& block);
[[noreturn]] void unwind(Block& block);

Site* site_of(uint64_t stack_top, const Frame* frame, const char* what);
inline Site* site_of(Block& block, const Frame* frame, const char* what = nullptr) {
    return site_of(reinterpret_cast<uint64_t>(block.locals.entry_frame), frame, what);
}
Site* site_of_signal();

// Calls a Python object. Returns false if that raised, and leaves the exception set.
bool call_python(Word callable, Word* result, Request request, const Site* site, Word a = 0, Word b = 0, Word c = 0,
                 Word d = 0);
void ask(Block& block, Request request, const Site* site, Word a = 0, Word b = 0, Word c = 0, Word d = 0);
// A note at the user's line, for what the vendor forbids though its effect is not known.
void caution(const char* predicate);
[[noreturn]] void halt(Block& block, Request request, const Site* site, Word a = 0, Word b = 0, Word c = 0);
// Asks on behalf of a whole program's host code. Where there is no program, the answer is 0.
Word ask_program(Request request, const Site* site, Word a = 0, Word b = 0, Word c = 0, Word d = 0);
Site* host_site(const Frame* frame);
void launch(const char* name, Word blocks, bool auto_sync, void (*entry)(void*), const void* closure, size_t size);

void complete_store(Block& block);
void spend_steps(Block& block, const Frame* frame, Word amount);
void keep_static(Block& block, uint64_t address, size_t size);
void catch_signals(bool catches);
std::string formatted(const char* format, va_list arguments);
Range image_of(uint64_t address);

Place place_of(const Block& block, View view);
bool is_allocated(Place place, size_t size);  // whether the machine has bytes there, even if they are another buffer's
View view_of(Block& block, Place place, DType dtype);
uint64_t window_start(uint64_t window);
bool is_in_ub(uint64_t address);

namespace registers {
Word load_scalar(Block& block, Site* site, View view, int size);
void store_scalar(Block& block, Site* site, View view, int size, Word bits);
}  // namespace registers
namespace simt {
void make_declared_arrays(Block& block);
void show_place(Block& block);  // in threadIdx and the like
void tick(Block& block);
Site* site_in_thread(Block& block, const Frame* frame, const char* what);
enum class Access { INPUT, LOAD, STORE };
void keep_in_step(Block& block, uint64_t address, uint64_t in_machine, Access access, const Frame* frame);
}  // namespace simt

template <class T>
Word word(T* pointer) {
    return reinterpret_cast<Word>(pointer);
}

inline Word& field(Word record, Word offset) { return *reinterpret_cast<Word*>(record + offset); }

inline const Entry& entry_of(const Block& block, Routine routine) {
    return reinterpret_cast<const Entry*>(block.launch.entries)[static_cast<int>(routine)];
}

// For a call of the routine, or an access that stands for one.
inline void count_call(Block& block, Routine routine) {
    Word counter = entry_of(block, routine).counter;
    if (counter >= 0) ++field(block.state, layouts::STATE_COUNTS + counter * sizeof(Word));
}

// One call of a routine: its arguments are streamed in, and `run` is told how many words that made.
class Call {
public:
    Call(Routine routine, const Frame* frame);
    Call(Routine routine, Block& block, Site* site) : routine_(routine), block_(block), site_(site) {}

    Call& core() { return *this << block_.state; }
    Call& line() { return *this << word(site_); }
    Call& operator<<(Word value) {
        *end_++ = value;
        return *this;
    }
    Call& operator<<(DType dtype) { return *this << static_cast<Word>(dtype); }
    Call& operator<<(const char* text) { return *this << word(text); }
    Call& operator<<(View view);
    Call& operator<<(Scalar scalar);
    Call& operator<<(const Source& source);
    Call& operator<<(const Params& params);
    Call& operator<<(const Queue& queue);

    template <size_t count>
    Call& run() {
        static_assert(count <= MOST_WORDS);
        return run(std::make_index_sequence<count>());
    }

    // For the calls that are made for each element: these words go from registers to the routine, with none stored.
    template <class... Words>
    __attribute__((always_inline)) Word run_with(Words... words) {
        using Function = int (*)(Word*, Word*, std::conditional_t<true, Word, Words>...);
        Word error;
        return finish(reinterpret_cast<Function>(start())(result_, &error, static_cast<Word>(words)...)).as_word();
    }
    // The first of them is a tensor.
    template <class... Words>
    __attribute__((always_inline)) Word run_at(Place place, DType dtype, Words... words) {
        static_assert(layouts::TENSOR_WORDS == 6 && layouts::TENSOR_CORE == 0 && layouts::TENSOR_REGION == 1 &&
                      layouts::TENSOR_ADDRESS == 2 && layouts::TENSOR_CODE == 3);
        return run_with(block_.state, place.region, place.address, dtype, 0, 0, words...);
    }

    Word as_word() const { return result_[0]; }
    View as_view();
    Scalar as_scalar() const;
    Queue as_queue() const;

private:
    static constexpr size_t MOST_WORDS = facts::MOST_ARGUMENT_WORDS;

    template <size_t... positions>
    Call& run(std::index_sequence<positions...>) {
        using Function = int (*)(Word*, Word*, decltype(Word(positions))...);
        Word error;
        return finish(reinterpret_cast<Function>(start())(result_, &error, words_[positions]...));
    }
    Word start();
    Call& finish(int status);

    Routine routine_;
    Block& block_;
    Site* site_;
    Word* end_ = words_;
    Word words_[MOST_WORDS];
    Word result_[facts::MOST_RESULT_WORDS];
};

}  // namespace ascendsim
