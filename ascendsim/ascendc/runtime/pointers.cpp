// Raw pointers. The user's code is built with ThreadSanitizer's instrumentation, and these are its hooks.
//
// A pointer into a chip's memory points at staging bytes. A load's hook fetches them from the machine just before the
// load, and a store's bytes go to the machine just after it. So the machine checks each one as it does GetValue and
// SetValue, and an overrun touches nothing.
#include <cxxabi.h>

#include "block.h"

namespace ascendsim {

namespace {

constexpr char RAW_POINTER[] = "a raw pointer";
constexpr size_t BYTES_PER_STEP = 4096;

// The widest scalar that starts these bytes.
size_t width_of(size_t size) { return size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1; }

View view_at(uint64_t address, size_t width) {
    return {address, address,
            width == 8   ? DType::uint64
            : width == 4 ? DType::uint32
            : width == 2 ? DType::uint16
                         : DType::uint8};
}

// A register function has a scalar unit of its own for the UB.
bool is_functions(const Block& block, View view) { return block.function_depth && is_in_ub(view.address); }

void fetch(Block& block, Site* site, Range range) {
    for (size_t done = 0, width; done < range.size; done += width) {
        width = width_of(range.size - done);
        View view = view_at(range.start + done, width);
        Word bits =
            is_functions(block, view) ? registers::load_scalar(block, site, view, width) : load_at(block, site, view);
        std::memcpy(reinterpret_cast<void*>(range.start + done), &bits, width);
    }
}

bool overlap(const Block& block, Range first, Range second) {
    first.start = place_of(block, view_at(first.start, 1)).address;
    second.start = place_of(block, view_at(second.start, 1)).address;
    return first.holds(second.start) || second.holds(first.start);
}

void chip_access(Block& block, Range range, bool is_store, const Frame* frame) {
    // For `*a = *b` on structs, g++ calls the store's hook and then the load's, both before the copy.
    if (!is_store && block.store.is_fresh && !overlap(block, block.store.range, range)) {
        block.store.is_fresh = false;
    } else {
        complete_store(block);
    }
    if (block.team && simt::hurry(block, range, is_store, frame)) return;
    Site* site = site_of(block, frame, RAW_POINTER);
    if (is_store) {
        // g++ stores a bit field with no hook for the load of its neighbours.
        Place place = place_of(block, view_at(range.start, 1));
        if (is_allocated(place, range.size))
            std::memcpy(reinterpret_cast<void*>(range.start), reinterpret_cast<void*>(place.address), range.size);
        block.store = {range, site, true};
    } else {
        fetch(block, site, range);
    }
}

// A kernel's own memory is its stack and its static variables.
__attribute__((noinline)) void slow_access(Range range, bool is_store, const Frame* frame) {
    Block* block = running;
    if (!block) {
        static Range allowed;  // the span of the last allocation that the host was free to touch
        if (!allowed.holds(range.start) && ask_program(Request::HOST_ACCESS, host_site(frame), range.start, is_store)) {
            allowed = {range.start - (range.start - reserved.start) % facts::ALLOCATION_SPAN, facts::ALLOCATION_SPAN};
        }
        return;
    }
    if (block->launch.host_budget) return;
    if (reserved.holds(range.start)) return chip_access(*block, range, is_store, frame);
    if (Range{reinterpret_cast<uint64_t>(&block->locals), sizeof(Locals)}.holds(range.start)) return;
    Range image = block->image.holds(range.start) ? block->image : image_of(range.start);
    if (!image.holds(range.start) || range.size > image.start + image.size - range.start) {
        halt(*block, Request::WILD_ACCESS, site_of(*block, frame, RAW_POINTER), range.start, is_store);
    }
    if (is_store) keep_static(*block, range.start, range.size);
}

__attribute__((always_inline)) inline void access(const volatile void* pointer, size_t size, bool is_store,
                                                  const Frame* frame) {
    uint64_t address = reinterpret_cast<uint64_t>(pointer);
    if (Block* block = running) {
        if (reinterpret_cast<uint64_t>(frame) < address && address < block->stack_top &&
            size <= block->stack_top - address)
            return;
    } else if (!reserved.holds(address)) {
        return;
    }
    slow_access({address, size}, is_store, frame);
}

// Long runs go in steps that spend fuel, so that a length that has wrapped ends the launch and not the host's memory.
template <class Step>
void in_steps(size_t size, const Frame* frame, Step step) {
    for (size_t done = 0; done < size; done += BYTES_PER_STEP) {
        if (done && running) spend_fuel(*running, frame, BYTES_PER_STEP);
        step(done, std::min(size - done, BYTES_PER_STEP));
    }
}

void* move(void* target, const void* source, size_t size, const Frame* frame) {
    if (running && running->store.range.size) complete_store(*running);
    bool is_backwards = static_cast<size_t>(word(target) - word(source)) < size;
    in_steps(size, frame, [&](size_t done, size_t length) {
        size_t offset = is_backwards ? size - done - length : done;
        access(static_cast<const char*>(source) + offset, length, false, frame);
        access(static_cast<char*>(target) + offset, length, true, frame);
        std::memmove(static_cast<char*>(target) + offset, static_cast<const char*>(source) + offset, length);
    });
    return target;
}

// The guard's type differs between C++ libraries.
template <class Result, class Guard>
Result guard_call(Result (*function)(Guard*), int64_t* guard) {
    return function(reinterpret_cast<Guard*>(guard));
}

}  // namespace

void complete_store(Block& block) {
    Range range = block.store.range;
    block.store.range.size = 0, block.store.is_fresh = false;
    for (size_t done = 0, width; done < range.size; done += width) {
        Word bits = 0;
        std::memcpy(&bits, reinterpret_cast<void*>(range.start + done), width = width_of(range.size - done));
        if (View view = view_at(range.start + done, width); is_functions(block, view)) {
            registers::store_scalar(block, block.store.site, view, width, bits);
        } else {
            store_at(block, block.store.site, view, bits);
        }
    }
}

}  // namespace ascendsim

using namespace ascendsim;

extern "C" {

#define ASCENDSIM_HOOKS(kind, size)                                                                  \
    void __tsan_##kind##read##size(void* pointer) { access(pointer, size, false, ASCENDSIM_FRAME); } \
    void __tsan_##kind##write##size(void* pointer) { access(pointer, size, true, ASCENDSIM_FRAME); }
#define ASCENDSIM_SIZED_HOOKS(size) ASCENDSIM_HOOKS(, size) ASCENDSIM_HOOKS(unaligned_, size)
ASCENDSIM_SIZED_HOOKS(1)
ASCENDSIM_SIZED_HOOKS(2)
ASCENDSIM_SIZED_HOOKS(4)
ASCENDSIM_SIZED_HOOKS(8)
ASCENDSIM_SIZED_HOOKS(16)

void __tsan_read_range(void* pointer, size_t size) { access(pointer, size, false, ASCENDSIM_FRAME); }
void __tsan_write_range(void* pointer, size_t size) { access(pointer, size, true, ASCENDSIM_FRAME); }
void __tsan_vptr_update(void** pointer, void*) { access(pointer, sizeof *pointer, true, ASCENDSIM_FRAME); }
void __tsan_vptr_read(void**) {}
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}

// The linker sends the user's calls here, and the compiler's copies of structs.
__attribute__((noinline)) void* __wrap_memcpy(void* target, const void* source, size_t size) {
    return move(target, source, size, ASCENDSIM_FRAME);
}
void* __wrap_memmove(void* target, const void* source, size_t size) {
    return move(target, source, size, ASCENDSIM_FRAME);
}
void* __wrap_memset(void* target, int byte, size_t size) {
    const Frame* frame = ASCENDSIM_FRAME;
    in_steps(size, frame, [&](size_t done, size_t length) {
        access(static_cast<char*>(target) + done, length, true, frame);
        std::memset(static_cast<char*>(target) + done, byte, length);
    });
    return target;
}
int __wrap_memcmp(const void* first, const void* second, size_t size) {
    const Frame* frame = ASCENDSIM_FRAME;
    in_steps(size, frame, [&](size_t done, size_t length) {
        access(static_cast<const char*>(first) + done, length, false, frame);
        access(static_cast<const char*>(second) + done, length, false, frame);
    });
    return std::memcmp(first, second, size);
}
void* __tsan_memcpy(void*, const void*, size_t) __attribute__((alias("__wrap_memcpy")));
void* __tsan_memmove(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));
void* __tsan_memset(void*, int, size_t) __attribute__((alias("__wrap_memset")));

// A static variable's guard must be as much the block's own as the variable.
int __wrap___cxa_guard_acquire(int64_t* guard) {
    if (running) keep_static(*running, word(guard), sizeof *guard);
    return running ? *reinterpret_cast<uint8_t*>(guard) == 0 : guard_call(abi::__cxa_guard_acquire, guard);
}
void __wrap___cxa_guard_release(int64_t* guard) {
    running ? void(*guard = 1) : guard_call(abi::__cxa_guard_release, guard);
}

}  // extern "C"
