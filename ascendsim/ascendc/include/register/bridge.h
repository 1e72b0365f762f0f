// What the register API asks of the runtime, which holds the one implementation for every type.
#pragma once

#include "ascendsim/bridge.h"

namespace ascendsim::registers {

constexpr int BYTES = facts::REGISTER_BYTES, BLOCK = 32;

struct Vector;
void assign(Vector& target, const Vector& source);

// The load with no mask that filled a register. Other pipes are shown only as many of its bytes as come to be used.
struct Loaded {
    Word region, address, site;
    DType dtype;
    int length, unit, shown;
};

// One register, with the machine's mark for each byte. A mask is one too, with a byte of 0 or 1 for each of its bits.
struct Vector {
    uint8_t bytes[BYTES], marks[BYTES];
    Word identity;   // the same for one variable, and another for the next
    Word last_load;  // the latest step that its value was computed from
    mutable Loaded loaded;
    bool is_set, is_marked;
    mutable int full_step;  // of a mask: every bit at a multiple of this is known to be on, unless it is 0

    ASCENDSIM_API Vector() : identity(reinterpret_cast<Word>(this)), is_set(false) {}
    Vector(const Vector&) = default;
    ASCENDSIM_API Vector& operator=(const Vector& other) {
        assign(*this, other);
        return *this;
    }
};

// Lanes of `size` bytes: one register; a pair, with each lane's low half in the first; or, with none, `bits` in each.
struct Operand {
    const Vector* vectors;
    int count, size;
    DType dtype;
    Word bits;
};

// Lane i is the source's lane `first + i / repeat * step`, or 0 if there is none. With `pads`, the repeats are 0 too.
struct Pattern {
    int size, first, repeat, step;
    bool pads;
};

// An UnalignReg. For loads it knows which block it holds. For stores it holds that block's bytes from `start` to `end`.
struct Unaligned {
    uint64_t block = 0;
    int start = 0, end = 0;
    Word identity = 0, last_load = 0;  // of the register that they came from
    uint8_t bytes[BLOCK], marks[BLOCK];
};

enum class Logic { AND, OR, XOR };
enum class Saturation { UNKNOWN = -1, OFF, ON };

void begin_function();
void end_function();
// Call before an instruction updates a pointer or a count. A function has its own copy, so its end undoes that.
void keep_for_caller(void* variable, int size);
void barrier(Word sources, Word targets);

// Lanes that are off in `mask` become 0 or, with `merges`, stay. Without a mask all are on.
void compute(Word operation, const Operand& dst, const Operand& first, const Operand& second, const Vector* mask,
             bool merges = false, const Operand* addend = nullptr);
void logic(Logic which, const Operand& dst, const Operand& first, const Operand& second, const Vector* mask,
           bool merges = false);
void select(const Operand& dst, const Operand& first, const Operand& second, const Vector* mask);
void compare(Word mode, const Vector& dst, const Operand& first, const Operand& second, const Vector& mask);
// `part` says which of the narrow lanes within each wide one takes part.
void convert(Word mode, Saturation saturation, const Operand& dst, const Operand& src, int part, const Vector* mask,
             bool merges = false);
// One side has the narrow format `form`. Where that has 4 bits, each of its bytes goes with two lanes of the other.
void convert_narrow(Word form, Word mode, Saturation saturation, const Operand& dst, const Operand& src, int part,
                    const Vector* mask, bool merges);
void count_from(const Operand& dst, const Operand& least, bool descends);
// Each `group` lanes become one. With `finds`, the position of the result follows it.
void reduce(Word operation, const Operand& dst, const Operand& src, const Vector& mask, int group, bool finds);
void histogram(const Operand& dst, const Operand& src, const Vector& mask, int first_bin, bool accumulates);

void spread(const Operand& dst, const Operand& src, Pattern pattern);
void interleave(const Operand& low, const Operand& high, const Operand& first, const Operand& second, bool undoes);
void permute(const Operand& dst, const Operand& src, const Operand& indices);
void squeeze(const Operand& dst, const Operand& src, const Vector& mask, bool keeps_length);
void count_before(const Operand& dst, const Vector& mask);
void clear_squeezed();
Word squeezed();

void set_mask(const Vector& mask, int lanes, Word count, int every);
void mask_from_bits(const Vector& mask, const Operand& src, Pattern pattern);
void mask_from_vector_mask(const Vector& mask, int size);
void bits_from_mask(const Vector& dst, const Vector& mask, int step);

// With `odd`, that gets the lanes after those of `dst`.
void load(const Operand& dst, View src, int length, int boundary, Pattern pattern, const Operand* odd = nullptr);
// The first `kept` bytes of each lane that is on, of the first `lanes`.
void store(View dst, const Operand& src, const Vector* mask, int lanes, int kept, int boundary);
void load_blocks(const Operand& dst, View src, Word stride, const Vector& mask);
void store_blocks(View dst, const Operand& src, Word stride, const Vector& mask);
// Elements of `size` bytes, at `scale` bytes for each of the index.
void gather(const Operand& dst, View src, const Operand& indices, const Vector& mask, int size, int scale);
void scatter(View dst, const Operand& src, const Operand& indices, const Vector& mask, int size);
// The register is left with the block that is `advance` bytes on.
void load_unaligned(const Operand& dst, View src, Unaligned& held, Word advance);
void store_unaligned(View dst, const Operand& src, Unaligned& held, Word length);
void store_squeezed(View dst, const Operand& src, Unaligned& held);
void flush(View end, Unaligned& held);

Word mutex(Word number);  // the address of what the machine knows of it
Word take_mutex();
void give_mutex_back(Word number);

// The body of a register function.
struct Scope {
    ASCENDSIM_API Scope() { begin_function(); }
    ASCENDSIM_API ~Scope() { end_function(); }
};

}  // namespace ascendsim::registers
