// Running a block, leaving it early, and asking Python for what only it can do.
#include <alloca.h>

#include <cstdio>
#include <cstdlib>

#include "block.h"

extern "C" {
int PyGILState_Ensure();
void PyGILState_Release(int);
void* PyObject_CallFunction(void*, const char*, ...);
long long PyLong_AsLongLong(void*);
void Py_DecRef(void*);

int64_t block_idx, block_num;
}

namespace ascendsim {

__thread Block* running;
Range reserved;

namespace {

Block* owner_of_statics;

void swap_statics(Block* block) {
    if (block) {
        for (auto& [address, other] : block->statics) std::swap(*address, other);
    }
}

// Each core has its own static variables, and all the blocks here share one library.
void give_statics_to(Block* block) {
    swap_statics(owner_of_statics);
    swap_statics(owner_of_statics = block);
}

__attribute__((noinline)) void switch_to(Block& block) {
    give_statics_to(&block);
    block_idx = block.locals.index, block_num = block.locals.blocks;
    simt::show_place(block);
}

// It never returns, so that nothing depends on a stack that the kernel may have overwritten.
[[noreturn]] __attribute__((noinline)) void enter(Block& block) {
    block.stack_top = reinterpret_cast<uint64_t>(ASCENDSIM_FRAME);
    void* arguments = alloca(block.launch.size + 1);
    std::memcpy(arguments, reinterpret_cast<void*>(block.launch.arguments), block.launch.size);
    resume(block);
    simt::make_declared_arrays(block);
    reinterpret_cast<void (*)(void*)>(block.launch.entry)(arguments);
    complete_store(current());
    unwind(current());
}

}  // namespace

Block& current() {
    if (!running) {
        std::fputs("ascendsim: host code called a function that only a kernel can call\n", stderr);
        std::abort();
    }
    return *running;
}

Locals& locals() { return current().locals; }

void resume(Block& block) {
    running = &block;
    if (owner_of_statics != &block) switch_to(block);
}

void unwind(Block& block) { _longjmp(block.exit, 1); }

void keep_static(Block& block, uint64_t address, size_t size) {
    for (auto* byte = reinterpret_cast<uint8_t*>(address); size--; ++byte) block.statics.try_emplace(byte, *byte);
}

const void* keep(const void* bytes, size_t size) {
    auto& kept = current().kept;
    if (kept.empty() || std::memcmp(kept.back().get(), bytes, size) != 0) {
        std::memcpy(kept.emplace_back(new char[size]).get(), bytes, size);
    }
    return kept.back().get();
}

void recall(void* target, const void* kept, size_t size) { std::memcpy(target, kept, size); }

bool call_python(Word callable, Word* result, Request request, const Site* site, Word a, Word b, Word c, Word d) {
    int lock = PyGILState_Ensure();
    void* answer = PyObject_CallFunction(reinterpret_cast<void*>(callable), "LLLLLL", request, site, a, b, c, d);
    if (answer) {
        *result = PyLong_AsLongLong(answer);
        Py_DecRef(answer);
    }
    PyGILState_Release(lock);
    return answer;
}

void ask(Block& block, Request request, const Site* site, Word a, Word b, Word c, Word d) {
    running = nullptr;
    Word ignored;
    if (!call_python(block.host, &ignored, request, site, a, b, c, d)) unwind(block);
    resume(block);
}

void halt(Block& block, Request request, const Site* site, Word a, Word b, Word c) {
    ask(block, request, site, a, b, c);
    unwind(block);
}

void refuse(const char* what) { halt(current(), Request::REFUSE, site_of(current(), ASCENDSIM_FRAME), word(what)); }

void caution(const char* predicate) {
    ask(current(), Request::CAUTION, site_of(current(), ASCENDSIM_FRAME), word(predicate));
}

void start_again(Word cubes, Word vectors) {
    ask(current(), Request::START_AGAIN, nullptr, cubes, vectors, locals().declared);
    unwind(current());
}

void fault(const char* predicate) {
    halt(current(), Request::FAULT, site_of(current(), ASCENDSIM_FRAME), word(predicate));
}

}  // namespace ascendsim

using namespace ascendsim;

extern "C" void ascendsim_reserve(uint64_t start, uint64_t size) { reserved = {start, size}; }

// An exception that unwinds the block is left set, and ctypes raises it.
extern "C" void ascendsim_run_block(const Launch* launch, Word index, Word state, Word ub, Word host) {
    // On the heap, since a greenlet's stack is overwritten while it waits.
    Block* const block = new Block{};
    block->launch = *launch, block->state = state, block->ub = ub, block->host = host;
    block->locals = {index,           launch->blocks,    launch->ub_bytes, nullptr,
                     nullptr,         ASCENDSIM_FRAME,   launch->cubes,    launch->vectors,
                     launch->is_cube, launch->sub_block, launch->declared};
    block->image = image_of(launch->entry);
    catch_signals(true);
    if (_setjmp(block->exit) == 0) enter(*block);
    running = nullptr;
    catch_signals(false);
    if (auto [number, address, site] = block->signal; number) {
        Word ignored;
        call_python(host, &ignored, Request::SIGNAL, site, number, address);
    }
    if (owner_of_statics == block) give_statics_to(nullptr);
    delete block;
}
