// Starting a kernel: from Python, and from a program's `kernel<<<blocks>>>(...)`.
#pragma once

#include "ascendsim/bridge.h"
#include "ascendsim/conditionals.h"
#include "cube/kernel_types.h"
#include "simt/shared.h"

namespace ascendsim {

// Python lays the arguments out one after another, each at a multiple of ARGUMENT_ALIGNMENT.
template <class T>
ASCENDSIM_API T& next_argument(char*& cursor) {
    T* argument = reinterpret_cast<T*>(cursor);
    cursor += (sizeof(T) + facts::ARGUMENT_ALIGNMENT - 1) / facts::ARGUMENT_ALIGNMENT * facts::ARGUMENT_ALIGNMENT;
    return *argument;
}

template <class... Parameters>
struct Call {
    ASCENDSIM_API Call(void (*kernel)(Parameters...), std::remove_cvref_t<Parameters>&... arguments) {
        locals().entry_frame = __builtin_frame_address(0);
        kernel(arguments...);
    }
};

template <class... Parameters>
ASCENDSIM_API void call_packed(void (*kernel)(Parameters...), void* arguments) {
    [[maybe_unused]] char* cursor = static_cast<char*>(arguments);
    Call<Parameters...>{kernel, next_argument<std::remove_cvref_t<Parameters>>(cursor)...};  // braces keep the order
}

// A program's chip follows from what it was built for. This runs before the static constructors of the user's file.
bool declare_architecture(Word architecture);
inline const bool is_declared = declare_architecture(__NPU_ARCH__);

// Runs `entry` for each block, on that block's own copy of `closure`.
void launch(const char* name, Word blocks, bool auto_sync, void (*entry)(void*), const void* closure, size_t size);

// aclrtMalloc gives bytes. Findings count them in the elements that an argument points to.
template <class T>
ASCENDSIM_API void count_in_elements(T argument) {
    if constexpr (std::is_pointer_v<T> && std::is_arithmetic_v<std::remove_pointer_t<T>>) {
        constexpr size_t size = sizeof *argument;
        uint64_t address = reinterpret_cast<uint64_t>(argument);
        if (size > 1) retype({address, address, size == 2 ? DType::uint16 : size == 4 ? DType::uint32 : DType::uint64});
    }
}

// On the host, the vendor's compiler declares each of a kernel's pointers as void*.
struct AnyPointer {
    void* address;

    template <class T>
    ASCENDSIM_API operator T*() const {
        return static_cast<T*>(address);
    }
};
ASCENDSIM_API AnyPointer as_parameter(void* address) { return {address}; }
template <class T>
ASCENDSIM_API const T& as_parameter(const T& argument) {
    return argument;
}

template <class Kernel>
struct Launcher {
    const char* name;
    Kernel kernel;
    Word blocks;

    template <class... Arguments>
    ASCENDSIM_API void operator()(Arguments... arguments) const {
        auto closure = [kernel = kernel, arguments...] {
            (count_in_elements(arguments), ...), kernel(as_parameter(arguments)...);
        };
        auto entry = [](void* copy) { (*static_cast<decltype(closure)*>(copy))(); };
        launch(name, blocks, ASCENDSIM_AUTO_SYNC, entry, &closure, sizeof closure);
    }
};

// Launches run at once and in order, so the stream is not needed.
template <class Kernel, class... Rest>
ASCENDSIM_API Launcher<Kernel> launcher(const char* name, Kernel kernel, Word blocks, Rest...) {
    return {name, kernel, blocks};
}

}  // namespace ascendsim

#if __NPU_ARCH__ == 3510
#include "simt/launches.h"

extern "C" __attribute__((weak, visibility("default"))) const uint32_t ascendsim_released_ub_bytes =
    ascendsim::RELEASED_UB_BYTES;
#endif
