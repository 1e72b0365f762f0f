// Reading and writing registers, masks, and the instructions that only move lanes.
#include "lanes.h"

namespace ascendsim::registers {

namespace {

// A byte for each bit.
void unpack_bits(const Vector& mask, const Lanes& bits, Pattern pattern) {
    Lanes result(BYTES, 1);
    std::memset(result.bytes, 0, BYTES);
    for (int position = 0; position < BYTES; ++position) {
        int bit = pattern.first + position / pattern.repeat * pattern.step;
        result.bytes[position] = bits.bytes[bit / 8] >> bit % 8 & 1;
        if (bits.is_marked) result.raise(position, bits.marks[bit / 8]);
    }
    result.follow(bits.last_load);
    result.write(bytes_of(mask));
}

}  // namespace

const Vector& read(const Vector& vector) {
    if (!vector.is_set) {
        Word mark = isa::register_unset();
        Vector& target = written(vector, 0, mark != 0);
        std::memset(target.bytes, facts::GARBAGE, BYTES);
        std::memset(target.marks, mark, BYTES);
    }
    return vector;
}

void assign(Vector& target, const Vector& source) {
    Word identity = target.identity;
    std::memmove(static_cast<void*>(&target), &source, sizeof target);
    target.identity = identity;
}

Lanes::Lanes(const Operand& operand, int scalar_length, int reach)
    : length(operand.count ? length_of(operand) : scalar_length), size(operand.size) {
    for (int which = 0; which < operand.count; ++which)
        use_lanes(read(operand.vectors[which]), size / operand.count, reach);
    if (operand.count == 0) {
        fill_lanes(bytes, operand.bits, size, length);
    } else if (operand.count == 1) {
        const Vector& vector = read(*operand.vectors);
        std::memcpy(bytes, vector.bytes, BYTES);
        if ((is_marked = vector.is_marked)) std::memcpy(marks, vector.marks, BYTES);
        last_load = vector.last_load;
    }
    for (int which = 0, half = size / 2; operand.count == 2 && which < 2; ++which) {
        const Vector& vector = read(operand.vectors[which]);
        for (int offset = 0; offset < BYTES; offset += half) {
            copy_lane(bytes + 2 * offset + which * half, vector.bytes + offset, half);
            if (vector.is_marked) copy_lane(used_marks() + 2 * offset + which * half, vector.marks + offset, half);
        }
        follow(vector.last_load);
    }
}

Lanes Lanes::zeros(const Operand& like) { return Lanes({nullptr, 0, like.size, like.dtype, 0}, length_of(like)); }

void Lanes::depend_on(const Lanes& source) {
    follow(source.last_load);
    for (int lane = 0; source.is_marked && lane < count(); ++lane) raise(lane, source.mark(lane));
}

void Lanes::write(const Operand& target) const {
    if (target.count == 1) {
        uint8_t any = 0;
        for (int byte = 0; is_marked && byte < BYTES; ++byte) any |= marks[byte];
        Vector& vector = written(*target.vectors, last_load, any);
        std::memcpy(vector.bytes, bytes, BYTES);
        if (any) std::memcpy(vector.marks, marks, BYTES);
    }
    for (int which = 0, half = target.size / 2; target.count == 2 && which < 2; ++which) {
        Vector& vector = written(target.vectors[which], last_load, is_marked);
        for (int offset = 0; offset < BYTES; offset += half) {
            copy_lane(vector.bytes + offset, bytes + 2 * offset + which * half, half);
            if (is_marked) copy_lane(vector.marks + offset, marks + 2 * offset + which * half, half);
        }
    }
}

int reach_of(const Vector* mask) {
    if (!mask || !mask->is_set || mask->is_marked || mask->full_step) return BYTES;
    int reach = BYTES;
    while (reach && !mask->bytes[reach - 1]) --reach;
    return reach;
}

bool Predicate::has_every_bit() const {
    uint64_t common = ~uint64_t{0};
    for (int offset = 0; offset < BYTES; offset += sizeof common) {
        uint64_t bits;
        std::memcpy(&bits, mask_->bytes + offset, sizeof bits);
        common &= bits;
    }
    for (int byte = 0; byte < 8; byte += step_) {
        if (!(common >> 8 * byte & 1)) return false;
    }
    mask_->full_step = step_;
    return true;
}

void set_mask(const Vector& mask, int lanes, Word count, int every) {
    uint8_t* bits = written(mask, 0, false).bytes;
    int step = BYTES / lanes, end = std::min<Word>(count, lanes) * step;
    if (end == BYTES && every == 1) {
        mask.full_step = step;
        return fill_lanes(bits, 1, step, BYTES);
    }
    std::memset(bits, 0, BYTES);
    for (int position = 0; position < end; position += every * step) bits[position] = 1;
}

void mask_from_bits(const Vector& mask, const Operand& src, Pattern pattern) { unpack_bits(mask, Lanes(src), pattern); }

void mask_from_vector_mask(const Vector& mask, int size) {
    Lanes bits(BYTES, sizeof(Word));
    for (int word : {0, 1}) bits.set(word, isa::register_vector_mask(word));
    unpack_bits(mask, bits, {1, 0, size, 1, false});
}

void bits_from_mask(const Vector& dst, const Vector& mask, int step) {
    Lanes result = Lanes::zeros(bytes_of(dst));
    Predicate on(&mask, BYTES / step);
    for (int bit = 0; bit < BYTES / step; ++bit) {
        result.bytes[bit / 8] |= (on.is_on(bit) ? 1 : 0) << bit % 8;
        result.raise(bit / 8, on.mark(bit));
    }
    result.follow(on.last_load());
    result.write(bytes_of(dst));
}

void write_spread(const Operand& dst, Lanes& source, Pattern pattern) {
    Lanes result = Lanes::zeros(dst);
    result.size = source.size = pattern.size;
    int lanes = result.count(), sources = source.count(), copies = pattern.pads ? 1 : pattern.repeat;
    for (int lane = 0, from = pattern.first; lane < lanes && from < sources; lane += pattern.repeat) {
        for (int copy = 0; from >= 0 && copy < copies; ++copy) result.take(lane + copy, source, from);
        from += pattern.step;
    }
    result.follow(source.last_load);
    result.write(dst);
}

void spread(const Operand& dst, const Operand& src, Pattern pattern) {
    Lanes source(src);
    write_spread(dst, source, pattern);
}

void interleave(const Operand& low, const Operand& high, const Operand& first, const Operand& second, bool undoes) {
    Lanes sources[] = {Lanes(first), Lanes(second)}, results[] = {Lanes::zeros(low), Lanes::zeros(high)};
    for (int lanes = sources[0].count(), lane = 0; lane < lanes; ++lane) {
        for (int which : {0, 1}) {
            int mixed = 2 * lane + which, half = mixed >= lanes;
            if (undoes) {
                results[which].take(lane, sources[half], mixed - half * lanes);
            } else {
                results[half].take(mixed - half * lanes, sources[which], lane);
            }
        }
    }
    for (Lanes& result : results) result.follow(std::max(sources[0].last_load, sources[1].last_load));
    results[0].write(low);
    results[1].write(high);
}

void permute(const Operand& dst, const Operand& src, const Operand& indices) {
    Lanes source(src), positions(indices), result = Lanes::zeros(dst);
    for (int lane = 0; lane < result.count(); ++lane) result.take(lane, source, positions.value(lane) % source.count());
    result.follow(source.last_load);
    result.depend_on(positions);
    result.write(dst);
}

void select(const Operand& dst, const Operand& first, const Operand& second, const Vector* mask) {
    Lanes result(first, length_of(dst), reach_of(mask));
    Predicate on(mask, result.count());
    if (!on.is_all()) {
        Lanes others(second, length_of(dst));
        for (int lane = 0, lanes = result.count(); lane < lanes; ++lane) {
            if (!on.is_on(lane)) result.take(lane, others, lane);
            result.raise(lane, on.mark(lane));
        }
        result.follow(others.last_load);
    } else if (second.count && second.vectors->is_set) {
        result.follow(second.vectors->last_load);
    }
    result.follow(on.last_load());
    result.write(dst);
}

void squeeze(const Operand& dst, const Operand& src, const Vector& mask, bool keeps_length) {
    Lanes source(src, BYTES, reach_of(&mask)), result = Lanes::zeros(dst);
    Predicate on(&mask, source.count());
    int kept = 0;
    uint8_t doubt = 0;  // after an undefined bit, it is unknown where the lanes go
    for (int lane = 0; lane < source.count(); ++lane) {
        doubt = std::max(doubt, on.mark(lane));
        if (on.is_on(lane)) result.take(kept, source, lane);
        result.raise(kept, doubt);
        kept += on.is_on(lane);
    }
    result.follow(std::max(source.last_load, on.last_load()));
    result.write(dst);
    if (keeps_length) {
        if (!unit().unstored.empty()) {
            caution(
                "with STORE_REG follows another that is not stored yet, and the vendor's manual needs each to be "
                "followed by its StoreUnAlign. Here they are paired in order");
        }
        unit().squeezed += unit().unstored.emplace_back(kept * src.size);
        unit().squeezed_mark = std::max(unit().squeezed_mark, doubt);
        if (doubt >= facts::FIRST_EARLY_MARK) use(std::exchange(unit().squeezed_mark, 0));
    }
}

void count_before(const Operand& dst, const Vector& mask) {
    Lanes result = Lanes::zeros(dst);
    Predicate on(&mask, result.count());
    for (int lane = 1; lane < result.count(); ++lane) {
        result.set(lane, result.value(lane - 1) + on.is_on(lane - 1));
        result.raise(lane, std::max(result.mark(lane - 1), on.mark(lane - 1)));
    }
    result.follow(on.last_load());
    result.write(dst);
}

void clear_squeezed() {
    unit().squeezed = unit().stored = unit().squeezed_mark = 0;
    unit().unstored.clear();
}

Word squeezed() {
    use(unit().squeezed_mark);
    return unit().squeezed;
}

}  // namespace ascendsim::registers
