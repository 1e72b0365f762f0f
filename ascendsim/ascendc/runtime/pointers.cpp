// Raw pointers. The user's code is built with ThreadSanitizer's instrumentation, and these are its hooks.
//
// A pointer into a chip's memory points at staging bytes. A load's hook fetches them from the machine just before the
// load, and a store's bytes go to the machine just after it. So the machine checks each one as it does GetValue and
// SetValue, and an overrun touches nothing.
#include <cxxabi.h>
#include <sys/mman.h>

#include <bit>

#include "block.h"

namespace ascendsim {

namespace {

constexpr char RAW_POINTER[] = "a raw pointer";
constexpr size_t BYTES_PER_STEP = 4096;
constexpr Word LARGE_BYTES = 1 << 21;
constexpr Word BYTES_STAGED_FOR_A_LOAD = 256;  // copying them takes less time than the load did

View view_at(uint64_t address, size_t width) {
    return {address, address,
            width == 8   ? DType::uint64
            : width == 4 ? DType::uint32
            : width == 2 ? DType::uint16
                         : DType::uint8};
}

// A register function has a scalar unit of its own for the UB.
bool is_functions(const Block& block, uint64_t address) { return block.function_depth && is_in_ub(address); }

__attribute__((always_inline)) inline void copy_scalar(uint64_t target, uint64_t source, size_t size) {
    auto copy = [&](size_t known) {
        std::memcpy(reinterpret_cast<void*>(target), reinterpret_cast<void*>(source), known);
    };
    size == 4 ? copy(4) : size == 2 ? copy(2) : size == 8 ? copy(8) : copy(size);
}

Place existing_place(Block& block, Site* site, uint64_t address) {
    Place place = place_of(block, view_at(address, 1));
    if (!place.region) halt(block, Request::NO_MEMORY, site, address);
    return place;
}

template <class Bits>
__attribute__((always_inline)) inline void fetch_scalar(Block& block, Site* site, uint64_t address) {
    Word bits = is_functions(block, address)
                    ? registers::load_scalar(block, site, view_at(address, sizeof(Bits)), sizeof(Bits))
                    : Call(Routine::get_value, block, site)
                          .run_at(existing_place(block, site, address), view_at(0, sizeof(Bits)).dtype, 0, word(site));
    std::memcpy(reinterpret_cast<void*>(address), &bits, sizeof(Bits));
}

template <class Bits>
__attribute__((always_inline)) inline void send_scalar(Block& block, Site* site, uint64_t address) {
    static_assert(layouts::VALUE_WORDS == 4 && layouts::VALUE_CORE == 0 && layouts::VALUE_BITS == 1 &&
                  layouts::VALUE_CODE == 2);
    Bits bits;
    std::memcpy(&bits, reinterpret_cast<void*>(address), sizeof bits);
    if (is_functions(block, address))
        return registers::store_scalar(block, site, view_at(address, sizeof bits), sizeof bits, bits);
    DType dtype = view_at(0, sizeof bits).dtype;
    Call(Routine::set_value, block, site)
        .run_at(existing_place(block, site, address), dtype, 0, block.state, bits, dtype, 0, word(site));
}

// As the widest scalars that fit.
template <class Visit>
__attribute__((always_inline)) inline void for_each_scalar(Range range, Visit visit) {
    for (; range.size >= 8; range.start += 8, range.size -= 8) visit(range.start, uint64_t{});
    if (range.size & 4) visit(range.start, uint32_t{});
    if (range.size & 2) visit(range.start + (range.size & 4), uint16_t{});
    if (range.size & 1) visit(range.start + (range.size & 6), uint8_t{});
}

__attribute__((noinline)) void send_scalars(Block& block, Site* site, Range range) {
    for_each_scalar(range, [&](uint64_t address, auto bits) { send_scalar<decltype(bits)>(block, site, address); });
}

// The quick way for the store that a thread has made.
__attribute__((always_inline)) inline bool joins_batch(Block& block, Range range) {
    if (!block.store.place.region || range.size > sizeof(Word) || !std::has_single_bit(range.size)) return false;
    Word bits = 0;
    copy_scalar(word(&bits), range.start, range.size);
    Call call(Routine::simt_store, block, block.store.site);
    if (!call.run_at(block.store.place, view_at(0, range.size).dtype, bits)) return false;
    count_call(block, Routine::set_value);
    return true;
}

bool overlap(const Block& block, Range first, Range second) {
    first.start = place_of(block, view_at(first.start, 1)).address;
    second.start = place_of(block, view_at(second.start, 1)).address;
    return first.holds(second.start) || second.holds(first.start);
}

Staged& staged_at(const Block& block, uint64_t address) {
    return reinterpret_cast<Staged*>(block.launch.staged)[(address - reserved.start) / facts::ALLOCATION_SPAN];
}

bool is_input(Place place) { return field(place.region, layouts::REGION_ROLE) == facts::INPUT_ROLE; }

// An input never changes, so threads that load much of one get it all at once.
__attribute__((noinline)) void stage_if_due(Block& block, uint64_t address, Place place) {
    Word floor = field(place.region, layouts::REGION_FLOOR),
         size = field(place.region, layouts::REGION_CEILING) - floor;
    Staged& staged = staged_at(block, address);
    if (++staged.loads * BYTES_STAGED_FOR_A_LOAD < size) return;
    staged.start = address - (place.address - floor), staged.size = size;
    std::memcpy(reinterpret_cast<void*>(staged.start), reinterpret_cast<void*>(floor), size);
}

// Before a thread's access to an allocation that is too large for the host's cache.
void prepare_far_access(Block& block, uint64_t address, Place place, bool is_store, const Frame* frame) {
    static Word sizes[facts::ALLOCATIONS];
    Word floor = field(place.region, layouts::REGION_FLOOR),
         size = field(place.region, layouts::REGION_CEILING) - floor;
    if (size < LARGE_BYTES || block.store.range.size) return;
    if (Word& known = sizes[(address - reserved.start) / facts::ALLOCATION_SPAN]; size > known) {
        madvise(reinterpret_cast<void*>(address - (place.address - floor)), known = size, MADV_HUGEPAGE);
    }
    using simt::Access;
    simt::keep_in_step(block, address, place.address,
                       is_store          ? Access::STORE
                       : is_input(place) ? Access::INPUT
                                         : Access::LOAD,
                       frame);
}

bool is_read_unchecked(const Block& block, Place place) {
    Word role = field(place.region, layouts::REGION_ROLE);
    return facts::UNCHECKED_READS >> (facts::ROLES * field(block.state, layouts::STATE_CHECKING) + role) & 1;
}

// Apart from its caller, whose frame a waiting thread keeps.
__attribute__((noinline)) void checked_access(Block& block, Range range, Place place, bool is_store,
                                              const Frame* frame) {
    Site* site = block.team ? simt::site_in_thread(block, frame, RAW_POINTER) : site_of(block, frame, RAW_POINTER);
    if (!is_store) {
        return for_each_scalar(
            range, [&](uint64_t address, auto bits) { fetch_scalar<decltype(bits)>(block, site, address); });
    }
    if (!is_in_ub(range.start)) staged_at(block, range.start) = {};
    // g++ stores a bit field with no hook for the load of its neighbours.
    if (is_allocated(place, range.size)) copy_scalar(range.start, place.address, range.size);
    block.store = {range, place, site, true, block.branches};
}

__attribute__((always_inline)) inline void chip_access(Block& block, Range range, bool is_store, const Frame* frame) {
    // For `*a = *b` on structs, g++ calls the store's hook and then the load's, both before the copy.
    if (!is_store && block.store.is_fresh && block.store.branches == block.branches &&
        !overlap(block, block.store.range, range)) {
        block.store.is_fresh = false;
    } else if (block.store.range.size) {
        complete_store(block);
    }
    bool is_threads = block.team && !is_in_ub(range.start);
    if (is_threads && !is_store) {
        const Staged& staged = staged_at(block, range.start);
        if (staged.start <= Word(range.start) && Word(range.start + range.size) <= staged.start + staged.size) {
            count_call(block, Routine::get_value);
            if (staged.size < LARGE_BYTES || block.store.range.size) return;
            return simt::keep_in_step(block, range.start, range.start, simt::Access::INPUT, frame);
        }
    }
    Place place = place_of(block, view_at(range.start, 1));
    if (is_threads && is_allocated(place, range.size)) {
        prepare_far_access(block, range.start, place, is_store, frame);
        if (!is_store && is_read_unchecked(block, place)) {
            count_call(block, Routine::get_value);
            if (is_input(place) && !block.store.range.size) stage_if_due(block, range.start, place);
            return copy_scalar(range.start, place.address, range.size);
        }
    }
    checked_access(block, range, place, is_store, frame);
}

// A kernel's own memory is its stack and its static variables.
__attribute__((noinline)) void host_access(Range range, bool is_store, const Frame* frame) {
    Block* block = running;
    if (!block) {
        static Range allowed;  // the span of the last allocation that the host was free to touch
        if (!allowed.holds(range.start) && ask_program(Request::HOST_ACCESS, host_site(frame), range.start, is_store)) {
            allowed = {range.start - (range.start - reserved.start) % facts::ALLOCATION_SPAN, facts::ALLOCATION_SPAN};
        }
        return;
    }
    if (block->launch.host_budget) return;
    if (Range{reinterpret_cast<uint64_t>(&block->locals), sizeof(Locals)}.holds(range.start)) return;
    Range image = block->image.holds(range.start) ? block->image : image_of(range.start);
    if (!image.holds(range.start) || range.size > image.start + image.size - range.start) {
        halt(*block, Request::WILD_ACCESS, site_of(*block, frame, RAW_POINTER), range.start, is_store);
    }
    if (is_store) keep_static(*block, range.start, range.size);
}

template <bool is_store>
__attribute__((noinline)) void slow_access(Range range, const Frame* frame) {
    Block* block = running;
    if (!block || block->launch.host_budget || !reserved.holds(range.start)) return host_access(range, is_store, frame);
    chip_access(*block, range, is_store, frame);
}

// A store to the stack must spare the links between its frames.
__attribute__((always_inline)) inline void require_variables(Block& block, Range range, const Frame* hook) {
    for (const Frame *inner = hook, *frame = hook->caller; inner < frame; inner = frame, frame = frame->caller) {
        uint64_t link = reinterpret_cast<uint64_t>(frame);
        if (range.start + range.size <= link) return;
        if (range.start < link + sizeof(Frame)) halt(block, Request::STACK_OVERRUN, site_of(block, hook, RAW_POINTER));
    }
}

__attribute__((always_inline)) inline void access(const volatile void* pointer, size_t size, bool is_store,
                                                  const Frame* frame) {
    uint64_t address = reinterpret_cast<uint64_t>(pointer);
    if (Block* block = running) {
        if (reinterpret_cast<uint64_t>(frame) < address && address < block->stack_top) {
            if (is_store) require_variables(*block, {address, size}, frame);
            if (size <= block->stack_top - address) return;
        }
    } else if (!reserved.holds(address)) {
        return;
    }
    is_store ? slow_access<true>({address, size}, frame) : slow_access<false>({address, size}, frame);
}

// Long runs go in steps that count towards the budget, so that a length that has wrapped ends the launch and not the
// host's memory.
template <class Step>
void in_steps(size_t size, const Frame* frame, Step step) {
    for (size_t done = 0; done < size; done += BYTES_PER_STEP) {
        if (done && running) spend_steps(*running, frame, BYTES_PER_STEP);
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

__attribute__((noinline)) void complete_store(Block& block) {
    Range range = block.store.range;
    block.store.range.size = 0, block.store.is_fresh = false;
    if (!block.team || !joins_batch(block, range)) send_scalars(block, block.store.site, range);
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
