// A whole program's main(), and what its host code asks for outside ACL.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "ascendsim/host.h"
#include "block.h"

namespace ascendsim {

namespace {

Word program;  // the Python object that answers it
const char* program_path;
Word declared_architecture;
Chip described_chip;
std::optional<uint64_t> chosen_tiling_key;
__thread uint64_t main_frame;

}  // namespace

// Frames are known to chain only up to main(), so another thread's site is its innermost calls.
Site* host_site(const Frame* frame) {
    return site_of(main_frame ? main_frame : reinterpret_cast<uint64_t>(frame + 1), frame, "");
}

Word ask_program(Request request, const Site* site, Word a, Word b, Word c, Word d) {
    Word answer = 0;
    if (program && !call_python(program, &answer, request, site, a, b, c, d)) std::abort();
    return answer;
}

bool declare_architecture(Word architecture) { return (declared_architecture = architecture); }

const Chip& chip() {
    if (!described_chip.architecture) ask_program(Request::CHIP, nullptr);
    return described_chip;
}

void* allocate_shared(size_t bytes) {
    return reinterpret_cast<void*>(ask_program(Request::ALLOCATE, host_site(ASCENDSIM_FRAME), bytes, true));
}

void release_shared(void* pointer) { ask_program(Request::RELEASE, host_site(ASCENDSIM_FRAME), word(pointer)); }

void set_tiling_key(uint64_t key) { chosen_tiling_key = key; }

uint64_t tiling_key() {
    if (!chosen_tiling_key) fault("needs a tiling key: define TILING_KEY_VAR, or call ICPU_SET_TILING_KEY");
    return *chosen_tiling_key;
}

}  // namespace ascendsim

using namespace ascendsim;

extern "C" {

void ascendsim_serve(Word host) { program = host; }

Word ascendsim_declared_architecture() { return declared_architecture; }

void ascendsim_describe_chip(Word architecture, Word cores, Word ub_bytes, const char* name) {
    described_chip = {architecture, cores, ub_bytes, {}};
    std::snprintf(described_chip.name, sizeof described_chip.name, "%s", name);
}

// Programs find their data beside themselves in this way, and the process's own executable is Python.
ssize_t __wrap_readlink(const char* link, char* target, size_t room) {
    if (!program_path || std::strcmp(link, "/proc/self/exe") != 0) return readlink(link, target, room);
    return std::string_view(program_path).copy(target, room);
}

// It exits from here, so that static destructors still find Python alive.
void ascendsim_run_main(int (*main)(int, char**, char**), int count, char** words) {
    extern char** environ;
    main_frame = reinterpret_cast<uint64_t>(ASCENDSIM_FRAME);
    program_path = realpath(words[0], nullptr);
    int status = main(count, words, environ);
    std::exit(ask_program(Request::HAS_FINDINGS, nullptr) ? EXIT_FAILURE : status);
}

}  // extern "C"
