// From C++ arguments to the words that the machine's routines take, and back.
#include <algorithm>

#include "block.h"

namespace ascendsim {

namespace {

constexpr uint64_t GLOBAL_BYTES = facts::ALLOCATIONS * facts::ALLOCATION_SPAN;

const Allocation* allocations(const Block& block) {
    return reinterpret_cast<const Allocation*>(block.launch.allocations);
}

uint64_t allocation_start(uint64_t slot) {
    return reserved.start + slot * facts::ALLOCATION_SPAN + facts::ALLOCATION_SPAN / 2;
}

// Once all are taken, it is that of a buffer that a reset has given up.
size_t new_window(Block& block, Word region) {
    if (block.buffers.size() < facts::WINDOWS) {
        block.buffers.push_back(region);
        return block.windows[region] = block.buffers.size() - 1;
    }
    for (Word tried = 0; tried < facts::WINDOWS; ++tried) {
        Word& holder = block.buffers[block.last_reused = (block.last_reused + 1) % facts::WINDOWS];
        if (field(holder, layouts::REGION_RETIRED)) {
            block.windows.erase(std::exchange(holder, region));
            return block.windows[region] = block.last_reused;
        }
    }
    refuse("more than 8190 different tensors at addresses in one block");
}

bool has_made(const Block& block, const Queue& queue) {
    return std::find(block.queues.begin(), block.queues.end(), queue.words[layouts::QUEUE_STATE]) != block.queues.end();
}

}  // namespace

// Windows start at multiples of 4 GiB, so that a pointer's low 32 bits are its offset in its memory, as on the chip.
uint64_t window_start(uint64_t window) { return reserved.start + GLOBAL_BYTES + (window + 1) * facts::WINDOW_SPAN; }

bool is_in_ub(uint64_t address) { return address - reserved.start >= GLOBAL_BYTES; }

Place place_of(const Block& block, View view) {
    uint64_t offset = view.origin - reserved.start;
    if (offset < GLOBAL_BYTES) {
        uint64_t slot = offset / facts::ALLOCATION_SPAN;
        const Allocation& allocation = allocations(block)[slot];
        return {allocation.region, static_cast<Word>(allocation.base + (view.address - allocation_start(slot)))};
    }
    uint64_t window = (view.origin - window_start(0) + facts::WINDOW_SPAN / 2) / facts::WINDOW_SPAN;
    if (window >= block.buffers.size()) return {};
    Word region = block.buffers[window];
    return {region, static_cast<Word>(field(region, layouts::REGION_FLOOR) + (view.address - window_start(window)))};
}

bool is_allocated(Place place, size_t size) {
    return place.region && field(place.region, layouts::REGION_FLOOR) <= place.address &&
           place.address <= field(place.region, layouts::REGION_CEILING) - static_cast<Word>(size);
}

View view_of(Block& block, Place place, DType dtype) {
    auto known = block.windows.find(place.region);
    size_t window = known == block.windows.end() ? new_window(block, place.region) : known->second;
    return {window_start(window) + (place.address - field(place.region, layouts::REGION_FLOOR)), window_start(window),
            dtype};
}

bool is_elsewhere(Word pipe, Word other) {
    auto is_absent = [](Word it) {
        return it >= 0 && it < 64 && field(current().state, layouts::STATE_ABSENT_PIPES) >> it & 1;
    };
    return is_absent(pipe) || is_absent(other);
}

bool is_elsewhere(View target, View source) {
    if (!locals().cubes) return false;
    for (View view : {source, target}) {
        Word region = place_of(current(), view).region,
             memory = region ? field(region, layouts::REGION_MEMORY) : facts::GM;
        if (memory != facts::GM) return field(current().state, layouts::STATE_ABSENT_MEMORIES) >> memory & 1;
    }
    return false;
}

View any_allocation() {
    for (Word slot = 0; slot < facts::ALLOCATIONS; ++slot) {
        if (allocations(current())[slot].region) return {allocation_start(slot), allocation_start(slot), DType::uint8};
    }
    refuse("a cache flush in a launch with no global memory");
}

void retype(View view) {
    if (!running) return;
    uint64_t offset = view.origin - reserved.start;
    if (offset < GLOBAL_BYTES && !allocations(*running)[offset / facts::ALLOCATION_SPAN].is_untyped) return;
    if (Word region = place_of(*running, view).region)
        field(region, layouts::REGION_CODE) = static_cast<Word>(view.dtype);
}

bool is_in_global_memory(View view) {
    return running && view.origin - reserved.start < GLOBAL_BYTES && place_of(*running, view).region;
}

void overflow_pool(Word total, Word room) {
    ask(current(), Request::POOL_OVERFLOW, site_of(current(), ASCENDSIM_FRAME), total, room);
}

Word instructions_issued() { return current().instructions; }

void dump(View view, Word label, Word count, const uint32_t* shape, Word rank) {
    Block& block = current();
    complete_store(block);
    Site* site = site_of(block, ASCENDSIM_FRAME);
    Place place = place_of(block, view);
    if (!place.region) halt(block, Request::NO_MEMORY, site, view.address);
    Dump request = {place.region, place.address, static_cast<Word>(view.dtype), label, count, word(shape), rank};
    ask(block, Request::DUMP, site, word(&request));
}

Call::Call(Routine routine, const Frame* frame) : routine_(routine), block_(current()) {
    if (block_.store.range.size) complete_store(block_);
    site_ = site_of(block_, frame);
}

Call& Call::operator<<(View view) {
    if (view.is_only_moved && COMPUTES[static_cast<int>(routine_)]) refuse("arithmetic on this element type");
    Place place = place_of(block_, view);
    if (!place.region && block_.image.holds(view.origin))
        ask(block_, Request::FIND_CONSTANT, site_, view.origin, view.address, word(&place));
    if (!place.region) halt(block_, Request::NO_MEMORY, site_, view.address);
    // With no elements marked as free of checks, every access takes the machine's full path.
    std::memset(end_, 0, layouts::TENSOR_WORDS * sizeof(Word));
    end_[layouts::TENSOR_CORE] = block_.state;
    end_[layouts::TENSOR_REGION] = place.region;
    end_[layouts::TENSOR_ADDRESS] = place.address;
    end_[layouts::TENSOR_CODE] = static_cast<Word>(view.dtype);
    end_ += layouts::TENSOR_WORDS;
    return *this;
}

Call& Call::operator<<(Scalar scalar) {
    std::memset(end_, 0, layouts::VALUE_WORDS * sizeof(Word));
    end_[layouts::VALUE_CORE] = block_.state;
    end_[layouts::VALUE_BITS] = scalar.bits;
    end_[layouts::VALUE_CODE] = static_cast<Word>(scalar.dtype);
    end_ += layouts::VALUE_WORDS;
    return *this;
}

Call& Call::operator<<(const Source& source) {
    if (source.is_tensor) return *this << source.view;
    std::memset(end_, 0, layouts::TENSOR_WORDS * sizeof(Word));
    end_[layouts::TENSOR_ADDRESS] = source.number.bits;
    end_[layouts::TENSOR_CODE] = static_cast<Word>(source.number.dtype);
    end_ += layouts::TENSOR_WORDS;
    return *this;
}

Call& Call::operator<<(const Params& params) {
    *this << params.given;
    for (Word value : params.fields) *this << value;
    return *this;
}

Call& Call::operator<<(const Queue& queue) {
    if (queue.words[layouts::QUEUE_CORE] != block_.state || !has_made(block_, queue)) {
        halt(block_, Request::FAULT, site_, word("was called on a queue that InitBuffer has not set up"));
    }
    for (Word value : queue.words) *this << value;
    return *this;
}

Word Call::start() {
    Word& function = field(entry_of(block_, routine_).function, 0);
    if (!function) ask(block_, Request::LINK, site_, static_cast<Word>(routine_));
    field(block_.state, layouts::STATE_SITE) = word(site_);
    count_call(block_, routine_);
    ++block_.instructions;
    running = nullptr;
    return function;
}

Call& Call::finish(int status) {
    if (status != 0) unwind(block_);
    resume(block_);  // other blocks may have run
    return *this;
}

View Call::as_view() {
    Place place = {result_[layouts::TENSOR_REGION], result_[layouts::TENSOR_ADDRESS]};
    return view_of(block_, place, static_cast<DType>(result_[layouts::TENSOR_CODE]));
}

Scalar Call::as_scalar() const {
    return {result_[layouts::VALUE_BITS], static_cast<DType>(result_[layouts::VALUE_CODE])};
}

Queue Call::as_queue() const {
    Queue queue;
    std::memcpy(queue.words, result_, sizeof queue.words);
    if (!has_made(block_, queue)) block_.queues.push_back(queue.words[layouts::QUEUE_STATE]);
    return queue;
}

void spend_steps(Block& block, const Frame* frame, Word amount) {
    if (block.launch.host_budget) {
        block.host_steps += amount;
        if (block.host_steps > block.launch.host_budget) halt(block, Request::ENDLESS, site_of(block, frame, ""));
        return;
    }
    complete_store(block);
    (Call(Routine::spend, block, site_of(block, frame, "a loop")).core() << amount).line().run<3>();
}

}  // namespace ascendsim
