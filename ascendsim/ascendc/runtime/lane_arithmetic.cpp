// Arithmetic on registers. The machine's lane loops compute; this applies the mask and passes the marks on.
#include "lanes.h"

namespace ascendsim::registers {

namespace {

void run(Word operation, DType to, DType of, void* target, const void* first, const void* second, int count) {
    // Only the check of its dtype can name a line, so one that has passed it needs no call stack.
    static uint32_t legal_dtypes[facts::REGISTER_OPERATIONS];
    Block& block = current();
    uint32_t dtype = 1u << static_cast<int>(of);
    Call call(Routine::register_lanes, block,
              legal_dtypes[operation] & dtype ? nullptr : site_of(block, ASCENDSIM_FRAME));
    call.run_with(block.state, operation, to, of, word(target), word(first), word(second), count);
    legal_dtypes[operation] |= dtype;
}

bool is_float(DType dtype) { return facts::FLOAT_DTYPES >> static_cast<int>(dtype) & 1; }
bool is_signed(DType dtype) { return facts::SIGNED_DTYPES >> static_cast<int>(dtype) & 1; }
bool are_one(const Operand& first, const Operand& second) { return first.count && first.vectors == second.vectors; }

void write_masked(Lanes& result, const Operand& dst, const Vector* mask, bool merges) {
    Predicate on(mask, result.count());
    if (!on.is_all()) {
        Lanes others = merges ? Lanes(dst) : Lanes::zeros(dst);
        for (int lane = 0, lanes = result.count(); lane < lanes; ++lane) {
            if (!on.is_on(lane)) result.take(lane, others, lane);
            result.raise(lane, on.mark(lane));
        }
        result.follow(others.last_load);
    }
    result.follow(on.last_load());
    result.write(dst);
}

Saturation in_force(Saturation asked) {
    if (asked == Saturation::UNKNOWN) return asked;
    return static_cast<Saturation>(isa::register_saturation(static_cast<Word>(asked)));
}

template <class Conversion>
void convert_with(const Operand& dst, const Operand& src, int part, const Vector* mask, bool merges,
                  Conversion conversion) {
    Lanes source(src, BYTES, reach_of(mask)), result = merges ? Lanes(dst) : Lanes::zeros(dst);
    int lanes = std::min(source.count(), result.count()), sources = source.count() / lanes;
    int targets = result.count() / lanes, source_part = part % sources, target_part = part % targets;
    Lanes taken(lanes * src.size, src.size), made(lanes * dst.size, dst.size);
    for (int lane = 0; lane < lanes; ++lane) taken.take(lane, source, lane * sources + source_part);
    conversion(made.bytes, taken.bytes, lanes);
    made.depend_on(taken);

    Predicate on(mask, source.count());
    for (int lane = 0; lane < lanes; ++lane) {
        int from = lane * sources + source_part, to = lane * targets + target_part;
        if (on.is_on(from)) result.take(to, made, lane);
        result.raise(to, on.mark(from));
    }
    result.follow(std::max(source.last_load, on.last_load()));
    result.write(dst);
}

// With every lane on and defined, there are no marks to pass on.
void compute_plainly(Word operation, const Operand& dst, const Operand& first, const Operand& second, Word last_load,
                     const Operand* addend) {
    uint8_t result[BYTES], scalars[BYTES];
    if (!second.count) fill_lanes(scalars, second.bits, second.size, BYTES);
    if (addend) std::memcpy(result, addend->vectors->bytes, BYTES);
    run(operation, dst.dtype, dst.dtype, result, first.vectors->bytes, second.count ? second.vectors->bytes : scalars,
        BYTES / dst.size);
    for (const Operand* it : {&first, &second, addend}) {
        if (!it || !it->count) continue;
        use_lanes(*it->vectors, it->size, BYTES);
        last_load = std::max(last_load, it->vectors->last_load);
    }
    std::memcpy(written(*dst.vectors, last_load, false).bytes, result, BYTES);
}

// What a lane that is off counts as.
uint64_t neutral(Word operation, DType dtype, int size) {
    uint64_t sign = uint64_t{1} << (8 * size - 1), infinity = dtype == DType::float32   ? 0x7F800000
                                                              : dtype == DType::float16 ? 0x7C00
                                                                                        : 0x7F80;
    if (operation == facts::REGISTER_ADD) return 0;
    if (is_float(dtype)) return operation == facts::REGISTER_MAXIMUM ? sign | infinity : infinity;
    uint64_t least = is_signed(dtype) ? sign : 0;
    return operation == facts::REGISTER_MAXIMUM ? least : least - 1;
}

}  // namespace

void compute(Word operation, const Operand& dst, const Operand& first, const Operand& second, const Vector* mask,
             bool merges, const Operand* addend) {
    int length = length_of(dst);
    if (is_plain(first) && (is_plain(second) || !second.count) && (!addend || is_plain(*addend))) {
        if (Predicate on(mask, BYTES / dst.size); on.is_all()) {
            return compute_plainly(operation, dst, first, second, on.last_load(), addend);
        }
    }
    int reach = reach_of(mask);
    Lanes left(first, length, reach), right(second, length, reach),
        result = addend ? Lanes(*addend) : Lanes(length, dst.size);
    run(operation, dst.dtype, dst.dtype, result.bytes, left.bytes, right.bytes, result.count());
    if (operation == facts::REGISTER_SUBTRACT && are_one(first, second) && !is_float(dst.dtype)) {
        left.is_marked = right.is_marked = false;
    }
    result.depend_on(left);
    result.depend_on(right);
    write_masked(result, dst, mask, merges);
}

// A byte that decides the result alone makes it defined, whatever the other is.
void logic(Logic which, const Operand& dst, const Operand& first, const Operand& second, const Vector* mask,
           bool merges) {
    int length = length_of(dst), ones = dst.bits ? dst.bits : UINT8_MAX;  // a mask gives its own
    Lanes result(first, length, reach_of(mask)), other(second, length, reach_of(mask));
    if (result.is_marked || other.is_marked) {
        uint8_t *marks = result.used_marks(), *others = other.used_marks(), decisive = which == Logic::OR ? ones : 0;
        for (int byte = 0; byte < length; ++byte) {
            bool is_decided = which == Logic::XOR ? are_one(first, second)
                                                  : (!marks[byte] && result.bytes[byte] == decisive) ||
                                                        (!others[byte] && other.bytes[byte] == decisive);
            marks[byte] = is_decided ? 0 : std::max(marks[byte], others[byte]);
        }
    }
    for (int byte = 0; byte < length; ++byte) {
        uint8_t &left = result.bytes[byte], right = other.bytes[byte];
        left = which == Logic::AND ? left & right : which == Logic::OR ? left | right : left ^ right;
    }
    result.follow(other.last_load);
    write_masked(result, dst, mask, merges);
}

void compare(Word mode, const Vector& dst, const Operand& first, const Operand& second, const Vector& mask) {
    Lanes left(first, BYTES, reach_of(&mask)), right(second, left.length, reach_of(&mask)),
        result(BYTES, BYTES / left.count());
    uint8_t answers[BYTES];
    run(facts::REGISTER_COMPARE_0 + mode, DType::uint8, first.dtype, answers, left.bytes, right.bytes, left.count());
    for (int lane = 0; lane < left.count(); ++lane) result.set(lane, answers[lane]);
    result.depend_on(left);
    result.depend_on(right);
    write_masked(result, {&dst, 1, result.size, DType::uint8, 0}, &mask, false);
}

void convert(Word mode, Saturation saturation, const Operand& dst, const Operand& src, int part, const Vector* mask,
             bool merges) {
    saturation = in_force(saturation);
    bool truncates = saturation == Saturation::OFF && !is_float(dst.dtype);
    Word operation = truncates ? facts::REGISTER_CONVERT_LOW_BITS_0 : facts::REGISTER_CONVERT_0;
    convert_with(dst, src, part, mask, merges, [&](uint8_t* made, const uint8_t* taken, int lanes) {
        run(operation + mode, dst.dtype, src.dtype, made, taken, taken, lanes);
        if (saturation == Saturation::ON && is_float(dst.dtype) && dst.size < 4) {
            run(facts::REGISTER_SATURATE, dst.dtype, dst.dtype, made, made, made, lanes);
        }
    });
}

void convert_narrow(Word form, Word mode, Saturation saturation, const Operand& dst, const Operand& src, int part,
                    const Vector* mask, bool merges) {
    convert_with(dst, src, part, mask, merges, [&](uint8_t* made, const uint8_t* taken, int lanes) {
        if (dst.size > 1)
            return isa::register_widen(form, static_cast<Word>(dst.dtype), word(made), word(taken), lanes);
        isa::register_narrow(form, static_cast<Word>(src.dtype), mode, static_cast<Word>(in_force(saturation)),
                             word(made), word(taken), lanes);
    });
}

void count_from(const Operand& dst, const Operand& least, bool descends) {
    Lanes result = Lanes::zeros(dst), start(least, result.length);
    int32_t counts[BYTES];
    int lanes = result.count();
    for (int lane = 0; lane < lanes; ++lane) result.set(lane, counts[lane] = descends ? lanes - 1 - lane : lane);
    if (is_float(dst.dtype)) {
        run(facts::REGISTER_CONVERT_0 + facts::CAST_RINT, dst.dtype, DType::int32, result.bytes, counts, counts, lanes);
    }
    run(facts::REGISTER_ADD, dst.dtype, dst.dtype, result.bytes, result.bytes, start.bytes, lanes);
    result.write(dst);
}

// As a binary tree over neighbours.
void reduce(Word operation, const Operand& dst, const Operand& src, const Vector& mask, int group, bool finds) {
    Lanes source(src, BYTES, reach_of(&mask)), result = Lanes::zeros(dst);
    int lanes = source.count();
    Lanes terms(lanes * dst.size, dst.size), evens(PAIR_BYTES, dst.size), odds(PAIR_BYTES, dst.size);
    Predicate on(&mask, lanes);
    for (int lane = on.is_all() ? lanes : 0; lane < lanes; ++lane) {
        if (!on.is_on(lane)) source.set(lane, neutral(operation, src.dtype, src.size));
        if (!on.is_on(lane) && source.is_marked) std::memset(source.marks + lane * src.size, 0, src.size);
        source.raise(lane, on.mark(lane));
    }
    if (dst.size == src.size) {
        std::memcpy(terms.bytes, source.bytes, source.length);
    } else {
        run(facts::REGISTER_CONVERT_0, dst.dtype, src.dtype, terms.bytes, source.bytes, source.bytes, lanes);
    }
    DType dtype = dst.size == src.size ? src.dtype : dst.dtype;
    for (int left = lanes / 2; left >= lanes / group; left /= 2) {
        for (int lane = 0; lane < left; ++lane) evens.take(lane, terms, 2 * lane), odds.take(lane, terms, 2 * lane + 1);
        run(operation, dtype, dtype, terms.bytes, evens.bytes, odds.bytes, left);
    }
    std::memcpy(result.bytes, terms.bytes, lanes / group * dst.size);
    for (int lane = 0; source.is_marked && lane < lanes; ++lane) result.raise(lane / group, source.mark(lane));
    if (finds) {
        // With a NaN among the lanes, the first of them is the result.
        uint64_t magnitude = ~(uint64_t{1} << (8 * src.size - 1)),
                 infinity = neutral(facts::REGISTER_MINIMUM, dtype, src.size);
        auto is_found = [&](int lane) {
            bool is_nan = is_float(dtype) && (source.value(lane) & magnitude) > infinity;
            return on.is_on(lane) && (is_nan || source.value(lane) == result.value(0));
        };
        int position = 0;
        while (position < lanes && !is_found(position)) ++position;
        result.set(1, position % lanes);
        result.raise(1, result.mark(0));
    }
    result.follow(std::max(source.last_load, on.last_load()));
    result.write(dst);
}

void histogram(const Operand& dst, const Operand& src, const Vector& mask, int first_bin, bool accumulates) {
    Lanes source(src, BYTES, reach_of(&mask)), result(dst);
    Predicate on(&mask, source.count());
    int tallies[UINT8_MAX + 1] = {};
    uint8_t doubt = 0;
    for (int lane = 0; lane < source.count(); ++lane) {
        tallies[source.bytes[lane]] += on.is_on(lane);
        doubt = std::max({doubt, on.mark(lane), on.is_on(lane) ? source.mark(lane) : uint8_t{0}});
    }
    for (int bin = 1; accumulates && bin <= UINT8_MAX; ++bin) tallies[bin] += tallies[bin - 1];
    for (int lane = 0; lane < result.count(); ++lane) {
        result.set(lane, result.value(lane) + tallies[first_bin + lane]);
        result.raise(lane, doubt);
    }
    result.follow(std::max(source.last_load, on.last_load()));
    result.write(dst);
}

}  // namespace ascendsim::registers
