// A site is a call stack, kept once. Python turns it into lines only when it has something to say about it.
#include <cxxabi.h>
#include <link.h>
#include <sys/mman.h>
#include <unwind.h>

#include <cstdio>
#include <cstdlib>

#include "block.h"

namespace ascendsim {

namespace {

constexpr int BUCKET_BITS = 14;
constexpr size_t TABLE_BYTES = size_t{1} << 30;

// Shared with every child, so that a site that one has made still means something when its launch has come back.
struct Table {
    Site* buckets[1 << BUCKET_BITS];
    size_t count;
    Site sites[1];
}* const table = static_cast<Table*>(
    mmap(nullptr, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
constexpr size_t MOST_SITES = (TABLE_BYTES - sizeof(Table)) / sizeof(Site);

Site* intern(const Word* frames, Word depth, uint64_t hash, const char* what) {
    Site*& bucket = table->buckets[hash * 0x9E3779B97F4A7C15 >> (64 - BUCKET_BITS)];
    for (Site* site = bucket; site; site = reinterpret_cast<Site*>(site->next)) {
        Word same = 0;
        while (same < depth && site->frames[same] == frames[same]) ++same;
        if (same == depth && site->depth == depth && site->what == word(what)) return site;
    }
    size_t position = __atomic_fetch_add(&table->count, 1, __ATOMIC_RELAXED);
    if (position >= MOST_SITES) {
        std::fputs("ascendsim: the kernels of this process have over three million different call stacks\n", stderr);
        std::_Exit(EXIT_FAILURE);
    }
    Site* site = table->sites + position;
    *site = {facts::SITE_MARK, word(bucket), word(what), depth, {}};
    std::memcpy(site->frames, frames, depth * sizeof(Word));
    __atomic_store_n(&bucket, site, __ATOMIC_RELEASE);  // of two that race, one is made again later
    return site;
}

}  // namespace

Site* site_of(uint64_t stack_top, const Frame* frame, const char* what) {
    Word frames[facts::MOST_FRAMES], depth = 0;
    uint64_t hash = word(what);
    for (const Frame* inner = nullptr;
         depth < facts::MOST_FRAMES && inner < frame && reinterpret_cast<uint64_t>(frame) < stack_top;
         inner = frame, frame = frame->caller) {
        hash = (hash << 7 | hash >> 57) ^ (frames[depth++] = frame->return_address);
    }
    return intern(frames, depth, hash, what);
}

// By the unwinding tables, since a signal may strike in a library that chains no frames.
Site* site_of_signal() {
    struct Stack {
        Word frames[facts::MOST_FRAMES], depth;
    } stack = {};
    auto visit = [](_Unwind_Context* context, void* data) {
        Stack& stack = *static_cast<Stack*>(data);
        int is_interrupted = 0;
        Word address = _Unwind_GetIPInfo(context, &is_interrupted);
        stack.frames[stack.depth++] = address + is_interrupted;  // each is read as the address after a call
        return stack.depth < facts::MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(visit, &stack);
    return intern(stack.frames, stack.depth, 0, "");
}

Range image_of(uint64_t address) {
    static Range last;
    if (last.holds(address)) return last;
    Range search = {address, 0};
    auto visit = [](dl_phdr_info* library, size_t, void* data) {
        Range& found = *static_cast<Range*>(data);
        uint64_t start = UINT64_MAX, end = 0;
        for (auto* segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; ++segment) {
            if (segment->p_type != PT_LOAD) continue;
            start = std::min<uint64_t>(start, library->dlpi_addr + segment->p_vaddr);
            end = std::max<uint64_t>(end, library->dlpi_addr + segment->p_vaddr + segment->p_memsz);
        }
        if (start <= found.start && found.start < end) found = {start, end - start};
        return static_cast<int>(found.size != 0);
    };
    return dl_iterate_phdr(visit, &search) ? last = search : search;
}

}  // namespace ascendsim

extern "C" const char* ascendsim_demangle(const char* symbol) {
    static char* name;
    std::free(name);
    name = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
    return name ? name : symbol;
}
