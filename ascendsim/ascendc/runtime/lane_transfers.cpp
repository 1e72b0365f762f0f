// Register functions, and their loads and stores. The machine checks each, and their order.
#include <cstdlib>

#include "lanes.h"

namespace ascendsim::registers {

namespace {

// One serves every block that this thread runs, since no block waits for another within a function.
Word order() {
    static thread_local std::unique_ptr<void, void (*)(void*)> memory(std::calloc(1, layouts::REGISTER_ORDER_BYTES),
                                                                      std::free);
    return word(memory.get());
}

Block& block_in_function() {
    Block& block = current();
    if (block.function_depth == 0) fault("runs only in a __simd_vf__ function or under __VEC_SCOPE__");
    if (block.store.range.size) complete_store(block);
    return block;
}

View moved(View view, Word bytes) { return {view.address + bytes, view.origin, view.dtype}; }

// One load or store, in as many pieces as its mask makes.
class Transfer {
public:
    __attribute__((always_inline))
    Transfer(Block& block, Site* site, const View& start, Word pipeline, Word identity, int boundary)
        : block_(block), site_(site), start_(place_of(block, start)), dtype_(start.dtype), order_(order()) {
        if (!start_.region) halt(block, Request::NO_MEMORY, site, start.address);
        step_ = Call(Routine::register_step, block, site).run_at(start_, dtype_, order_, pipeline, identity, boundary);
    }
    Transfer(const View& start, Word pipeline, const Operand& operand, int boundary)
        : Transfer(block_in_function(), site_of(current(), ASCENDSIM_FRAME), start, pipeline, operand.vectors->identity,
                   boundary) {}

    void load(Lanes& target, int position, Word offset, int length, Word masking) {
        uint8_t marks[PAIR_BYTES];
        std::memset(marks, 0, length);
        if (piece(Routine::register_load, offset, target.bytes + position, marks, length, masking)) {
            std::memcpy(target.used_marks() + position, marks, length);
        }
        target.follow(step_);
    }
    void store(Lanes& source, int position, Word offset, int length) {
        uint8_t* marks = source.is_marked ? source.marks + position : nullptr;
        piece(Routine::register_store, offset, source.bytes + position, marks, length, source.last_load);
    }
    // Each run of lanes that are on, of `count` from `first`. A lane whose bit is undefined may have been stored.
    void store_masked(Lanes& source, const Predicate& on, int first, int count, Word offset) {
        source.follow(on.last_load());
        if (on.is_all()) return store(source, first * source.size, offset, count * source.size);
        for (int lane = first; lane < first + count; ++lane) source.raise(lane, on.mark(lane));
        for (int start = first, end; start < first + count; start = end + 1) {
            for (end = start; end < first + count && (on.is_on(end) || on.mark(end));) ++end;
            if (end > start) {
                store(source, start * source.size, offset + (start - first) * source.size, (end - start) * source.size);
            }
        }
    }
    // After a load with no mask has filled them.
    void leave_in(const Operand& target, int length, int unit) const {
        for (int which = 0; which < target.count; ++which) {
            target.vectors[which].loaded = {start_.region, start_.address, word(site_), dtype_, length, unit, 0};
        }
    }
    Site* site() const { return site_; }

private:
    Word piece(Routine routine, Word offset, uint8_t* bytes, uint8_t* marks, Word length, Word last) {
        return Call(routine, block_, site_)
            .run_at({start_.region, start_.address + offset}, dtype_, order_, word(bytes), word(marks), length, last);
    }

    Block& block_;
    Site* site_;
    Place start_;
    DType dtype_;
    Word order_, step_;
};

bool has_any(const Predicate& on, int block) {
    bool found = false;
    for (int bit = block * BLOCK; bit < (block + 1) * BLOCK; ++bit) found |= on.is_on(bit);
    return found;
}

// Indices that are wider than the lanes that they go with reach further.
int reach_in(const Operand& indices, const Operand& lanes, const Vector& mask) {
    return indices.size / indices.count > std::max(lanes.size / lanes.count, 2) ? BYTES : reach_of(&mask);
}

void note_unflushed(const Unaligned& held, Site* site) {
    std::erase_if(unit().unflushed, [&](const Unit::Unflushed& it) { return it.held == &held; });
    if (held.end > held.start) unit().unflushed.push_back({&held, site, held.end - held.start});
}

// What it holds goes to the same bytes of whichever block the next store starts in, up to that start.
void store_held(Transfer& transfer, Unaligned& held, int lead, Word last_load) {
    Lanes bytes(BLOCK, 1);
    std::memcpy(bytes.bytes, held.bytes, BLOCK);
    std::memcpy(bytes.used_marks(), held.marks, BLOCK);
    bytes.follow(last_load);
    if (int end = std::min(held.end, lead); end > held.start) {
        transfer.store(bytes, held.start, held.start - lead, end - held.start);
    }
    held.start = held.end = 0;
}

}  // namespace

Unit& unit() {
    auto& kept = current().registers;
    return *(kept ? kept : kept = std::make_shared<Unit>());
}

void show_load(const Vector& vector, int lane_bytes, int reach) {
    auto round_up = [](int number, int unit) { return (number + unit - 1) & -unit; };
    Loaded& load = vector.loaded;
    int length = round_up((round_up(reach, lane_bytes) * load.length + BYTES - 1) / BYTES, load.unit);
    if (length <= load.shown) return;
    Call call(Routine::register_read, current(), reinterpret_cast<Site*>(load.site));
    call.run_at({load.region, load.address}, load.dtype, load.shown = length);
}

void use(uint8_t mark) {
    if (mark) isa::register_use(order(), mark);
}

void begin_function() {
    if (current().function_depth == 0) isa::register_function(order());
    ++current().function_depth;
}

void end_function() {
    Block& block = block_in_function();
    if (--block.function_depth || !block.registers) return;
    const void* callers_stack = ASCENDSIM_FRAME->caller + 1;  // those below it have ended with their functions
    for (auto [variable, size, original] : unit().updated) {
        if (variable >= callers_stack) std::memcpy(variable, &original, size);
    }
    unit().updated.clear();
    for (auto [held, site, length] : std::exchange(unit().unflushed, {})) {
        (Call(Routine::register_unflushed, block, site).core() << length).run<2>();
    }
}

void keep_for_caller(void* variable, int size) {
    auto& updated = unit().updated;
    auto is_it = [&](const Unit::Updated& it) { return it.variable == variable; };
    if (current().function_depth == 0 || std::any_of(updated.begin(), updated.end(), is_it)) return;
    updated.push_back({variable, size, 0});
    std::memcpy(&updated.back().original, variable, size);
}

void barrier(Word sources, Word targets) {
    block_in_function();
    isa::register_barrier(order(), sources, targets);
}

Word load_scalar(Block& block, Site* site, View view, int size) {
    Lanes scalar(size, size);
    Transfer(block, site, view, facts::SCALAR_LOAD, 0, 1).load(scalar, 0, 0, size, facts::BY_LANE);
    if (scalar.is_marked) (Call(Routine::register_use, block, site).core() << order() << scalar.mark(0)).run<3>();
    return scalar.value(0);
}

void store_scalar(Block& block, Site* site, View view, int size, Word bits) {
    Lanes scalar(size, size);
    scalar.set(0, bits);
    Transfer(block, site, view, facts::SCALAR_STORE, 0, 1).store(scalar, 0, 0, size);
}

void load(const Operand& dst, View src, int length, int boundary, Pattern pattern, const Operand* odd) {
    Lanes loaded(length, pattern.size);
    Transfer transfer(src, facts::VEC_LOAD, dst, boundary);
    transfer.load(loaded, 0, 0, length, facts::UNMASKED);
    length == length_of(dst) && pattern.repeat == pattern.step ? loaded.write(dst) : write_spread(dst, loaded, pattern);
    transfer.leave_in(dst, length, pattern.size);
    if (!odd) return;
    ++pattern.first;
    write_spread(*odd, loaded, pattern);
    transfer.leave_in(*odd, length, pattern.size);
}

void store(View dst, const Operand& src, const Vector* mask, int lanes, int kept, int boundary) {
    Transfer transfer(dst, facts::VEC_STORE, src, boundary);
    Lanes source(src, BYTES, mask ? reach_of(mask) : lanes * src.size / src.count), packed(lanes * kept, kept);
    Predicate on(mask, source.count());
    if (kept == src.size) return transfer.store_masked(source, on, 0, lanes, 0);
    for (int lane = 0; lane < lanes; ++lane) packed.take(lane, source, lane);
    packed.follow(source.last_load);
    transfer.store_masked(packed, on, 0, lanes, 0);
}

void load_blocks(const Operand& dst, View src, Word stride, const Vector& mask) {
    Transfer transfer(src, facts::VEC_LOAD, dst, BLOCK);
    Lanes result = Lanes::zeros(dst);
    Predicate on(&mask, BYTES);
    for (int block = 0; block < BYTES / BLOCK; ++block) {
        if (has_any(on, block)) transfer.load(result, block * BLOCK, block * stride * BLOCK, BLOCK, facts::BY_BLOCK);
    }
    for (int bit = 0; bit < BYTES; ++bit) result.raise(bit / dst.size, on.mark(bit));
    result.write(dst);
}

void store_blocks(View dst, const Operand& src, Word stride, const Vector& mask) {
    Transfer transfer(dst, facts::VEC_STORE, src, BLOCK);
    Lanes source(src, BYTES, reach_of(&mask));
    Predicate on(&mask, source.count());
    for (int block = 0, lanes = BLOCK / src.size; block < BYTES / BLOCK; ++block) {
        transfer.store_masked(source, on, block * lanes, lanes, block * stride * BLOCK);
    }
}

// A lane whose index is undefined is not read, and is undefined itself.
void gather(const Operand& dst, View src, const Operand& indices, const Vector& mask, int size, int scale) {
    Transfer transfer(src, facts::VEC_LOAD, dst, size == BLOCK ? BLOCK : size);
    Lanes positions(indices, BYTES, reach_in(indices, dst, mask)), result = Lanes::zeros(dst);
    result.size = std::max({size, dst.size, 2});
    Predicate on(&mask, size == BLOCK ? BYTES : result.count());
    for (int lane = 0; lane < std::min(result.count(), positions.count()); ++lane) {
        uint8_t mark = size == BLOCK ? 0 : on.mark(lane);
        bool is_on = size == BLOCK ? has_any(on, lane) : on.is_on(lane);
        if (is_on) mark = std::max(mark, positions.mark(lane));
        if (is_on && mark < facts::FIRST_UNDEFINED) {
            if (mark) isa::register_lossy_index(src, std::exchange(mark, 0));
            transfer.load(result, lane * result.size, positions.value(lane) * scale, size, facts::BY_LANE);
        }
        result.raise(lane, mark);
    }
    result.follow(std::max(positions.last_load, on.last_load()));
    result.write(dst);
}

void scatter(View dst, const Operand& src, const Operand& indices, const Vector& mask, int size) {
    Transfer transfer(dst, facts::VEC_STORE, src, size);
    Lanes source(src, BYTES, reach_of(&mask)), positions(indices, BYTES, reach_in(indices, src, mask));
    source.size = std::max(src.size, 2);
    Predicate on(&mask, source.count());
    source.follow(std::max(positions.last_load, on.last_load()));
    for (int lane = 0; lane < std::min(source.count(), positions.count()); ++lane) {
        uint8_t mark = std::max(on.mark(lane), on.is_on(lane) ? positions.mark(lane) : uint8_t{0});
        if (mark >= facts::FIRST_UNDEFINED) {
            use(mark);
        } else if (on.is_on(lane)) {
            if (mark) isa::register_lossy_index(dst, mark);
            transfer.store(source, lane * source.size, positions.value(lane) * size, size);
        }
    }
}

void load_unaligned(const Operand& dst, View src, Unaligned& held, Word advance) {
    Lanes loaded(length_of(dst), 1);
    Transfer transfer(src, facts::VEC_LOAD, dst, 1);
    transfer.load(loaded, 0, 0, loaded.length, facts::UNMASKED);
    if (int lead = src.address % BLOCK; lead && held.block != src.address / BLOCK) {
        Vector unset;
        Lanes garbage(bytes_of(unset));
        for (int byte = 0; byte < BLOCK - lead; ++byte) loaded.take(byte, garbage, byte);
    }
    held.block = (src.address + advance) / BLOCK;
    loaded.write(dst);
    transfer.leave_in(dst, loaded.length, 1);
}

// Only whole blocks' ends reach the UB. The bytes after the last of them wait in the register.
void store_unaligned(View dst, const Operand& src, Unaligned& held, Word length) {
    if (length > length_of(src)) fault("stores more elements than its register holds");
    Transfer transfer(dst, facts::VEC_STORE, src, 1);
    Lanes source(src, BYTES, length / src.count);
    int lead = dst.address % BLOCK, sent = std::max<Word>((lead + length) / BLOCK * BLOCK - lead, 0);
    if (sent) {
        store_held(transfer, held, lead, source.last_load);
        transfer.store(source, 0, 0, sent);
    }
    int start = (lead + sent) % BLOCK;
    if (held.end != start || held.end == held.start) held.start = start;
    held.end = start + length - sent;
    std::memcpy(held.bytes + start, source.bytes + sent, length - sent);
    std::memcpy(held.marks + start, source.used_marks() + sent, length - sent);
    held.identity = src.vectors->identity, held.last_load = source.last_load;
    note_unflushed(held, transfer.site());
}

void store_squeezed(View dst, const Operand& src, Unaligned& held) {
    if (unit().unstored.empty()) fault("takes its length from a Squeeze with STORE_REG, and none is waiting");
    Word length = unit().unstored.front();
    unit().unstored.pop_front();
    use(unit().squeezed_mark);
    store_unaligned(moved(dst, unit().stored), src, held, length);
    unit().stored += length;
}

void flush(View end, Unaligned& held) {
    if (held.end == held.start) return;
    Transfer transfer(block_in_function(), site_of(current(), ASCENDSIM_FRAME), end, facts::VEC_STORE, held.identity,
                      1);
    store_held(transfer, held, end.address % BLOCK, held.last_load);
    note_unflushed(held, nullptr);
}

}  // namespace ascendsim::registers
