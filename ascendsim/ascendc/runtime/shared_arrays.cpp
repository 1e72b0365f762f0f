// Arrays that a kernel declares `__ubuf__`. Each is a buffer of the block, which all its threads share.
#include "ascendsim/machine.h"
#include "block.h"
#include "simt/bridge.h"

namespace ascendsim::simt {

namespace {

constexpr Word BLOCK = 32;

// One at namespace scope is given its address when its library is loaded. So every block of that library lays these
// out first, and keeps its first window for the dynamic memory and the next ones for them.
struct Declared {
    const char* name;
    Word bytes;  // 0 for a name of the dynamic memory
    DType dtype;
    Word memory = facts::UB;
};
std::vector<Declared> declared;

void* declare(Declared array) {
    Range image = image_of(word(array.name));
    Word window = 1, offset = 0;
    for (const Declared& it : declared) {
        if (it.bytes && image.holds(word(it.name))) ++window, offset += (it.bytes + BLOCK - 1) / BLOCK * BLOCK;
    }
    declared.push_back(array);
    return reinterpret_cast<void*>(window_start(array.bytes ? window : 0) + offset);
}

void* allocate(Declared array) {
    return reinterpret_cast<void*>(isa::simt_array(array.bytes, array.dtype, array.name, array.memory).address);
}

}  // namespace

void make_declared_arrays(Block& block) {
    bool has_dynamic = false;
    for (const Declared& it : declared) {
        if (!block.image.holds(word(it.name))) continue;
        if (it.memory != facts::UB) refuse("an array at namespace scope in the cube unit's memories");
        if (block.buffers.empty()) block.buffers.push_back(0);
        if (it.bytes && has_dynamic) refuse("a __ubuf__ array at namespace scope that is declared after an extern one");
        if (it.bytes) allocate(it);
        has_dynamic |= !it.bytes;
    }
}

void give_dynamic_bytes(Word bytes) {
    Block& block = current();
    block.dynamic_bytes = bytes;
    for (const Declared& it : declared) {
        if (it.bytes || !block.image.holds(word(it.name)) || block.dynamic_memory) continue;
        dynamic_array(it.name, it.dtype);
        block.buffers.front() = block.buffers.back();
    }
}

void* shared_array(const char* name, Word bytes, DType dtype, Word memory) {
    if (!running) return declare({name, bytes, dtype, memory});
    void*& array = running->shared_arrays[ASCENDSIM_FRAME->return_address];
    return array ? array : array = allocate({name, bytes, dtype, memory});
}

void* dynamic_array(const char* name, DType dtype) {
    if (!running) return declare({name, 0, dtype});
    void*& array = running->dynamic_memory;
    return array ? array : array = allocate({name, running->dynamic_bytes, dtype});
}

int memory_of(const void* pointer) {
    if (!reserved.holds(word(pointer))) return 0;
    return is_in_ub(word(pointer)) ? 2 : 1;
}

}  // namespace ascendsim::simt
