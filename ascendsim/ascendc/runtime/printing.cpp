// printf.
#include <cstdio>
#include <cstdlib>

#include "block.h"

namespace ascendsim {

std::string formatted(const char* format, va_list arguments) {
    char* text = nullptr;
    int length = vasprintf(&text, format, arguments);
    std::string result = length < 0 ? std::string() : std::string(text, length);
    if (length >= 0) std::free(text);
    return result;
}

}  // namespace ascendsim

using namespace ascendsim;

// A kernel's output goes through Python, so that a notebook shows it and a replay does not repeat it.
extern "C" int __wrap_printf(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    std::string text = formatted(format, arguments);
    va_end(arguments);
    if (running) {
        ask(*running, Request::PRINT, nullptr, word(text.c_str()));
    } else {
        std::fwrite(text.data(), 1, text.size(), stdout);
    }
    return static_cast<int>(text.size());
}
