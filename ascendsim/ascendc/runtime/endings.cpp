// Kernels that do not end well: endless loops and recursion, signals, exit() and failed assertions.
#include <signal.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "block.h"

namespace ascendsim {

namespace {

constexpr Word BRANCHES_PER_STEP = 8;  // the budget counts passes of loops, and the compiler counts basic blocks
constexpr Word STEPS_AT_ONCE = 512;
constexpr uint64_t MOST_STACK_BYTES = 1 << 20;
constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};

struct sigaction previous[NSIG];

void on_signal(int number, siginfo_t* info, void*) {
    Block* block = running;
    if (!block) {
        sigaction(number, &previous[number], nullptr);
        raise(number);
        return;
    }
    if (!block->signal.number) {  // a second comes from reading a stack that has been overwritten
        block->signal = {number, word(info->si_addr), nullptr};
        block->signal.site = site_of_signal();
    }
    running = nullptr;
    unwind(*block);
}

void use_spare_stack() {
    static __thread bool has_one;
    constexpr size_t BYTES = 1 << 16;
    if (has_one) return;
    stack_t spare = {std::malloc(BYTES), 0, BYTES};
    has_one = sigaltstack(&spare, nullptr) == 0;
}

void leave(const Frame* frame, const char* function) {
    if (running) halt(*running, Request::FAULT, site_of(*running, frame, function), word("would end the process"));
}

__attribute__((noinline, cold)) void count_branches(Block& block, const Frame* frame) {
    block.branches = 0;
    if (block.stack_top - reinterpret_cast<uint64_t>(frame) > MOST_STACK_BYTES) {
        halt(block, Request::FAULT, site_of(block, frame, "the kernel"), word("has overflowed its stack"));
    }
    spend_steps(block, frame, STEPS_AT_ONCE);
    if (block.team) simt::tick(block);
}

}  // namespace

void catch_signals(bool catches) {
    static int blocks;
    if (catches) use_spare_stack();
    if (catches ? blocks++ != 0 : --blocks != 0) return;
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (int number : SIGNALS)
        sigaction(number, catches ? &action : &previous[number], catches ? &previous[number] : nullptr);
}

void fail_assertion(const char* condition, const char* file, int line, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    static std::string text;
    text = std::string("(") + condition + ") failed" + (*format ? ": " : "") + formatted(format, arguments);
    va_end(arguments);
    if (running) halt(*running, Request::FAULT, site_of(*running, ASCENDSIM_FRAME, "assert"), word(text.c_str()));
    std::fprintf(stderr, "%s:%d: assert %s\n", file, line, text.c_str());
    std::abort();
}

}  // namespace ascendsim

using namespace ascendsim;

extern "C" {

void __sanitizer_cov_trace_pc() {
    Block* block = running;
    if (!block || ++block->branches < BRANCHES_PER_STEP * STEPS_AT_ONCE) return;
    count_branches(*block, ASCENDSIM_FRAME);
}

void __wrap_exit(int status) {
    leave(ASCENDSIM_FRAME, "exit");
    std::exit(ask_program(Request::HAS_FINDINGS, nullptr) ? EXIT_FAILURE : status);
}

void __wrap__exit(int status) {
    leave(ASCENDSIM_FRAME, "_exit");
    _exit(status);
}

void __wrap_abort() {
    leave(ASCENDSIM_FRAME, "abort");
    std::abort();
}

}  // extern "C"
