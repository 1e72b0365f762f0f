// The lanes of registers, laid out one after another, with their marks.
#pragma once

#include <algorithm>
#include <deque>

#include "ascendsim/machine.h"
#include "block.h"
#include "register/bridge.h"

namespace ascendsim::registers {

constexpr int PAIR_BYTES = 2 * BYTES;

// What a block keeps from one register instruction to the next.
struct Unit {
    Word squeezed = 0, stored = 0;  // the AR register, and how many of those bytes have been stored
    std::deque<Word> unstored;      // the length of each squeeze that waits for its store, oldest first
    uint8_t squeezed_mark = 0;
    struct Unflushed {
        const Unaligned* held;
        Site* site;
        Word length;
    };
    std::vector<Unflushed> unflushed;
    struct Updated {
        void* variable;
        int size;
        uint64_t original;
    };
    std::vector<Updated> updated;
    Word mutexes[facts::MUTEXES][layouts::FLAG_BYTES / sizeof(Word)] = {};
    uint32_t mutexes_taken = 0;
};
Unit& unit();

// Its first reader gives a register that was never set its garbage and its marks.
const Vector& read(const Vector& vector);

__attribute__((always_inline)) inline void copy_lane(void* target, const void* source, int size) {
    switch (size) {
        case 1:
            std::memcpy(target, source, 1);
            break;
        case 2:
            std::memcpy(target, source, 2);
            break;
        case 4:
            std::memcpy(target, source, 4);
            break;
        default:
            std::memcpy(target, source, size);
    }
}

inline Vector& written(const Vector& vector, Word last_load, bool is_marked) {
    Vector& target = const_cast<Vector&>(vector);
    target.is_set = true, target.last_load = last_load, target.is_marked = is_marked, target.full_step = 0;
    target.loaded.shown = target.loaded.length = 0;
    return target;
}

// An instruction uses the lanes of an operand whose bits of a mask lie below `reach`.
void show_load(const Vector& vector, int lane_bytes, int reach);
inline void use_lanes(const Vector& vector, int lane_bytes, int reach) {
    if (vector.loaded.shown < vector.loaded.length) show_load(vector, lane_bytes, reach);
}
int reach_of(const Vector* mask);

// Whether it is one register, all of whose lanes are defined.
inline bool is_plain(const Operand& it) { return it.count == 1 && it.vectors->is_set && !it.vectors->is_marked; }

inline void fill_lanes(uint8_t* bytes, uint64_t bits, int size, int length) {
    uint64_t word = bits & ~uint64_t{0} >> (64 - 8 * size);
    for (int filled = size; filled < 8; filled *= 2) word |= word << 8 * filled;
    for (int offset = 0; offset < length; offset += sizeof word) std::memcpy(bytes + offset, &word, sizeof word);
}

struct Lanes {
    alignas(BLOCK) uint8_t bytes[PAIR_BYTES];
    uint8_t marks[PAIR_BYTES];  // they mean something only once it is marked
    int length, size;
    bool is_marked = false;
    Word last_load = 0;

    Lanes(int length, int size) : length(length), size(size) {}
    explicit Lanes(const Operand& operand, int scalar_length = BYTES, int reach = BYTES);
    static Lanes zeros(const Operand& like);

    int count() const { return length / size; }
    uint8_t* at(int lane) { return bytes + lane * size; }
    uint64_t value(int lane) const {
        uint64_t bits = 0;
        copy_lane(&bits, bytes + lane * size, size);
        return bits;
    }
    void set(int lane, uint64_t bits) { copy_lane(at(lane), &bits, size); }

    uint8_t mark(int lane) const {
        return is_marked ? *std::max_element(marks + lane * size, marks + (lane + 1) * size) : 0;
    }
    uint8_t* used_marks() {
        if (!std::exchange(is_marked, true)) std::memset(marks, 0, sizeof marks);
        return marks;
    }
    void raise(int lane, uint8_t mark) {
        for (int byte = lane * size; mark && byte < (lane + 1) * size; ++byte) {
            used_marks()[byte] = std::max(used_marks()[byte], mark);
        }
    }
    void follow(Word load) { last_load = std::max(last_load, load); }
    // Each lane has been computed from the same lane there.
    void depend_on(const Lanes& source);
    // As many of the first bytes as both lanes have.
    void take(int lane, const Lanes& source, int source_lane) {
        int shared = std::min(size, source.size), offset = source_lane * source.size;
        copy_lane(at(lane), source.bytes + offset, shared);
        if (source.is_marked) copy_lane(used_marks() + lane * size, source.marks + offset, shared);
        if (is_marked && !source.is_marked) std::memset(marks + lane * size, 0, shared);
    }
    void write(const Operand& target) const;
};

// A mask, as it applies to a number of lanes: each has the first of its bits.
class Predicate {
public:
    Predicate(const Vector* mask, int lanes)
        : mask_(mask && !mask->is_set ? &read(*mask) : mask), step_(BYTES / lanes) {}
    bool is_on(int lane) const { return !mask_ || mask_->bytes[lane * step_]; }
    uint8_t mark(int lane) const { return mask_ && mask_->is_marked ? mask_->marks[lane * step_] : 0; }
    Word last_load() const { return mask_ ? mask_->last_load : 0; }
    bool is_all() const { return !mask_ || mask_->full_step == step_ || (!mask_->is_marked && has_every_bit()); }

private:
    bool has_every_bit() const;

    const Vector* mask_;
    int step_;
};

inline int length_of(const Operand& operand) { return operand.count * BYTES; }
inline Operand bytes_of(const Vector& vector) { return {&vector, 1, 1, DType::uint8, 0}; }
void write_spread(const Operand& dst, Lanes& source, Pattern pattern);
void use(uint8_t mark);

}  // namespace ascendsim::registers
