// SIMT threads. Each runs on the block's own stack until it ends or must wait; its frames are then set aside.
#include <alloca.h>

#include <algorithm>
#include <ctime>

#include "ascendsim/machine.h"
#include "block.h"
#include "simt/bridge.h"

// A kernel sees these as constants, whose loads have no hooks.
#define ASCENDSIM_AXES(name) uint32_t ascendsim_##name##_x, ascendsim_##name##_y, ascendsim_##name##_z;
extern "C" {
ASCENDSIM_AXES(threadIdx)
ASCENDSIM_AXES(blockDim)
ASCENDSIM_AXES(blockIdx)
ASCENDSIM_AXES(gridDim)
}
#define ASCENDSIM_SHOW(name, shape) \
    (ascendsim_##name##_x = (shape).x, ascendsim_##name##_y = (shape).y, ascendsim_##name##_z = (shape).z)

namespace ascendsim::simt {

enum class Status { NEW, IN_STEP, READY, AT_MEETING, AT_BARRIER, ENDED };

struct Thread {
    Status status = Status::NEW;
    Site* site = nullptr;  // where it waits
    uint64_t value = 0;
    struct Paused {
        jmp_buf place;
        const Frame* frame;  // the innermost
        std::vector<char> stack;
    };
    std::unique_ptr<Paused> paused;
};

// What a line that accesses a large allocation has done lately.
struct Line {
    uint64_t addresses[WARP];  // of each lane
    uint64_t step;             // of the latest lane, from its last address
    Word turn;
    bool was_scattered, gives_way;  // the first lane decides for its warp, so that all keep together
};

constexpr size_t RECENT_SITES = 256;

struct Team {
    Shape shape, grid;
    void (*body)(const void*);
    const void* closure;
    std::vector<Thread> threads;
    std::vector<Meeting> meetings;  // the latest of each warp
    Word number = 0, ticks = 0;     // of the thread that is running
    char* stack_top = nullptr;
    std::vector<char> spare_stack;
    jmp_buf scheduler;
    bool has_fenced = false;
    bool is_in_order;                            // whether threads take their turns by number
    Word steps_left = 0, loads_since_store = 0;  // of the warp that is running
    Word turn = 0;
    Site* recent_sites[RECENT_SITES] = {};
    std::unique_ptr<Line[]> lines;  // by their place in the code
};

namespace {

constexpr Word TICKS_IN_A_TURN = 64, STEPS_OF_A_WARP = 1 << 16, MOST_LOADS_IN_STEP = 1 << 12;
constexpr uint64_t NEAR_BYTES = 128, WATCHED_LINES = 256;
constexpr size_t STACK_MARGIN = 512;

// The launch in which some thread has fenced. From then on, its atomics order the accesses around them.
Word fenced_launch;

Word& state_word(Block& block, Word offset) { return field(block.state, offset); }

Shape position(Word number, Shape shape) {
    if (number < shape.x) return Shape(number, 0, 0);
    return Shape(number % shape.x, number / shape.x % shape.y, number / shape.x / shape.y);
}

Team& team() {
    if (!current().team) fault("runs only in a SIMT thread");
    return *current().team;
}

__attribute__((noinline)) void set_aside(Team& team, Thread::Paused& paused) {
    paused.stack.assign(static_cast<char*>(__builtin_dwarf_cfa()), team.stack_top);
    paused.frame = ASCENDSIM_FRAME->caller;
    _longjmp(team.scheduler, 1);
}

__attribute__((noinline)) void trade_frames(Team& team, Thread::Paused& paused) {
    size_t size = paused.stack.size();
    team.spare_stack.resize(size);
    std::memcpy(team.spare_stack.data(), team.stack_top - size, size);
    std::memcpy(team.stack_top - size, paused.stack.data(), size);
    paused.stack.swap(team.spare_stack);
}

bool is_last_lane(const Team& team, Word number) {
    return number % WARP == WARP - 1 || number + 1 == static_cast<Word>(team.threads.size());
}

void show_turn(Block& block, Team& team, Word number) {
    state_word(block, layouts::STATE_THREAD) = team.number = number;
    team.ticks = 0, ++team.turn;
    Shape index = position(number, team.shape);
    ASCENDSIM_SHOW(threadIdx, index);
}

// All that a thread has is in its frames from this one up. So where the next one waits at the same depth, the two only
// have to trade frames, and this call returns as the other's.
__attribute__((noinline)) void wait_for_turn(Block& block, Team& team) {
    __builtin_unwind_init();
    Thread* thread = &team.threads[team.number];
    Word number = is_last_lane(team, team.number) ? team.number / WARP * WARP : team.number + 1;
    Thread* next = &team.threads[number];
    bool is_due = number > team.number ? next->status == Status::IN_STEP || next->status == Status::READY
                                       : next->status == Status::IN_STEP && team.steps_left > 0;
    if (team.is_in_order && is_due && next != thread && next->paused->frame == ASCENDSIM_FRAME) {
        std::swap(thread->paused, next->paused);
        show_turn(block, team, number);
        trade_frames(team, *thread->paused);
    } else {
        if (!thread->paused) thread->paused = std::make_unique<Thread::Paused>();
        if (_setjmp(thread->paused->place) == 0) set_aside(team, *thread->paused);
    }
}

void pause(Status status, Site* site) {
    Block& block = current();
    complete_store(block);
    Thread& thread = team().threads[team().number];
    thread.status = status, thread.site = site;
    wait_for_turn(block, team());
}

// It runs below the frames that it puts back.
__attribute__((noinline)) void put_back(Team& team, Thread::Paused& paused, volatile char* room) {
    *room = 0;
    std::memcpy(team.stack_top - paused.stack.size(), paused.stack.data(), paused.stack.size());
    _longjmp(paused.place, 1);
}

__attribute__((noinline)) void enter(Team& team, Thread& thread) {
    team.stack_top = static_cast<char*>(__builtin_dwarf_cfa());
    if (thread.status != Status::NEW) {
        put_back(team, *thread.paused, static_cast<char*>(alloca(thread.paused->stack.size() + STACK_MARGIN)));
    }
    team.body(team.closure);
    complete_store(current());
    team.threads[team.number].status = Status::ENDED;
    _longjmp(team.scheduler, 1);
}

__attribute__((noinline)) void take_turn(Block& block, Team& team, Word number) {
    show_turn(block, team, number);
    if (_setjmp(team.scheduler) == 0) enter(team, team.threads[number]);
}

// These turns of the block's order, and again while some of their threads are in step.
void run_warp(Block& block, Team& team, Word first, Word end) {
    team.steps_left = STEPS_OF_A_WARP;
    auto is_in_step = [](const Thread& it) { return it.status == Status::IN_STEP; };
    do {
        for (Word turn = first; turn < end; ++turn) {
            Word number = state_word(block, layouts::STATE_THREAD_ORDER + turn * sizeof(Word));
            if (team.threads[number].status > Status::READY) continue;
            take_turn(block, team, number);
            turn += team.number - number;  // it may have handed on to another
        }
    } while (team.steps_left > 0 && std::any_of(&team.threads[first], team.threads.data() + end, is_in_step));
}

bool comes_before(const Site* first, const Site* second) {
    auto outermost = [](const Site* site) { return std::make_reverse_iterator(site->frames + site->depth); };
    return std::lexicographical_compare(outermost(first), outermost(first) + first->depth, outermost(second),
                                        outermost(second) + second->depth);
}

// Where a warp has diverged, those at the earliest call go on, so that they catch up with the others.
bool hold_meeting(Team& team, size_t warp) {
    Thread* lanes = team.threads.data() + warp * WARP;
    size_t count = std::min<size_t>(WARP, team.threads.size() - warp * WARP);
    const Site* earliest = nullptr;
    for (Thread* lane = lanes; lane < lanes + count; ++lane) {
        if (lane->status <= Status::READY) return true;
        if (lane->status != Status::AT_MEETING || lane->site == earliest) continue;
        if (!earliest || comes_before(lane->site, earliest)) earliest = lane->site;
    }
    Meeting& meeting = team.meetings[warp];
    meeting.present = 0;
    for (size_t lane = 0; lane < count; ++lane) {
        if (lanes[lane].status != Status::AT_MEETING || lanes[lane].site != earliest) continue;
        meeting.present |= 1u << lane, meeting.values[lane] = lanes[lane].value, lanes[lane].status = Status::READY;
    }
    return earliest;
}

// Once no thread can run. Returns false if all have ended.
bool pass_barrier(Block& block, Team& team) {
    auto& threads = team.threads;
    auto first = std::find_if(threads.begin(), threads.end(), [](auto& it) { return it.status == Status::AT_BARRIER; });
    if (first == threads.end()) return false;
    Site* site = first->site;
    auto is_here = [&](const Thread& it) { return it.status == Status::AT_BARRIER && it.site == site; };
    if (auto absent = std::find_if_not(threads.begin(), threads.end(), is_here); absent != threads.end()) {
        Call call(Routine::simt_missed_barrier, block, site);
        call.core() << Word{std::count_if(threads.begin(), threads.end(), is_here)} << Word{absent - threads.begin()};
        (call << (absent->status == Status::ENDED ? 0 : word(absent->site))).run<4>();
    }
    Call(Routine::simt_barrier, block, site).core().run<1>();
    for (Thread& thread : threads) thread.status = Status::READY;
    return true;
}

}  // namespace

void show_place(Block& block) {
    const Team* team = block.team.get();
    Shape grid = team && team->grid.x ? team->grid : Shape(block.locals.blocks), shape = team ? team->shape : Shape();
    Shape block_index = position(block.locals.index, grid), thread_index = position(team ? team->number : 0, shape);
    ASCENDSIM_SHOW(gridDim, grid);
    ASCENDSIM_SHOW(blockIdx, block_index);
    ASCENDSIM_SHOW(blockDim, shape);
    ASCENDSIM_SHOW(threadIdx, thread_index);
}

void run_threads(Shape shape, Shape grid, void (*body)(const void*), const void* closure) {
    Block& block = current();
    constexpr Word MOST = UINT16_MAX;  // so that the product is right, or still too large
    Word count = std::min<Word>(shape.x, MOST) * std::min<Word>(shape.y, MOST) * std::min<Word>(shape.z, MOST);
    isa::simt_begin(count);
    Team& team = *(block.team = std::make_shared<Team>());
    team.shape = shape, team.grid = grid, team.body = body, team.closure = closure;
    team.is_in_order = !*reinterpret_cast<Word*>(state_word(block, layouts::STATE_LAUNCH) + layouts::LAUNCH_SEED);
    team.threads.resize(count);
    team.meetings.resize((count + WARP - 1) / WARP);
    show_place(block);
    for (bool goes_on = true; goes_on;) {
        for (Word first = 0; first < count; first += WARP) run_warp(block, team, first, std::min(first + WARP, count));
        bool has_paused =
            std::any_of(team.threads.begin(), team.threads.end(), [](auto& it) { return it.status != Status::ENDED; });
        goes_on = false;
        for (size_t warp = 0; has_paused && warp < team.meetings.size(); ++warp) goes_on |= hold_meeting(team, warp);
        goes_on = goes_on || (has_paused && pass_barrier(block, team));
    }
    block.team.reset();
    show_place(block);
    isa::simt_end();
}

// A thread that has run for long may be waiting for another.
void tick(Block& block) {
    if (++block.team->ticks >= TICKS_IN_A_TURN) pause(Status::READY, nullptr);
}

// Threads come to an access again and again, and only their own frames can differ.
Site* site_in_thread(Block& block, const Frame* frame, const char* what) {
    Team& team = *block.team;
    Site*& site = team.recent_sites[frame->return_address % RECENT_SITES];
    const Frame *outer = frame, *shared = reinterpret_cast<const Frame*>(team.stack_top);
    for (Word depth = 0; site && depth < site->depth && outer < shared; outer = outer->caller, ++depth) {
        if (site->frames[depth] != static_cast<Word>(outer->return_address)) break;
    }
    return outer >= shared ? site : site = site_of(block, frame, what);
}

// A thread lets the rest of its warp have a turn, as on the chip, when its loop comes round to strided elements or when
// the lanes' elements are scattered. The first are then touched in runs, and the host has time to fetch the second.
void keep_in_step(Block& block, uint64_t address, uint64_t in_machine, Access access, const Frame* frame) {
    Team& team = *block.team;
    if (!team.is_in_order) return;
    if (!team.lines) team.lines.reset(new Line[WATCHED_LINES]{});
    Line& line = team.lines[frame->return_address % WATCHED_LINES];
    size_t lane = team.number % size_t{WARP};
    auto is_far = [](uint64_t distance) { return distance + NEAR_BYTES > 2 * NEAR_BYTES; };
    auto prefetch = [&](uint64_t distance) {
        __builtin_prefetch(reinterpret_cast<void*>(in_machine + distance));
        __builtin_prefetch(reinterpret_cast<void*>(address + distance), true);
    };
    uint64_t step = address - std::exchange(line.addresses[lane], address), neighbours = std::exchange(line.step, step);
    bool is_new_turn = line.turn != team.turn, has_jumped = is_far(step);
    if (has_jumped && !line.was_scattered) prefetch(step);  // for its next pass
    if (is_new_turn && lane == 0) line.gives_way = line.was_scattered;
    if (is_new_turn && lane != 0) line.was_scattered = is_far(step - neighbours);
    // A loop that only loads may be polling, which shows only while one thread runs alone.
    if (access != Access::INPUT) team.loads_since_store = access == Access::STORE ? 0 : team.loads_since_store + 1;
    bool may_poll = access == Access::LOAD && team.loads_since_store > MOST_LOADS_IN_STEP;
    if (has_jumped && (!is_new_turn || line.gives_way) && !may_poll) {
        prefetch(0);
        team.threads[team.number].status = Status::IN_STEP, --team.steps_left;
        wait_for_turn(block, team);
    }
    line.turn = team.turn;
}

void require_threads(Word most) {
    Block& block = current();
    if (block.team && block.team->number == 0 && static_cast<Word>(block.team->threads.size()) > most) {
        static std::string text;
        text = "runs " + std::to_string(block.team->threads.size()) + " threads, but its __launch_bounds__ allows " +
               std::to_string(most);
        fault(text.c_str());
    }
}

bool is_thread() { return current().team != nullptr; }

void barrier() {
    team();
    pause(Status::AT_BARRIER, site_of(current(), ASCENDSIM_FRAME));
}

void fence() { team().has_fenced = true, fenced_launch = current().launch.arguments ^ current().launch.entry; }

int lane() { return team().number % WARP; }

void meet(uint64_t value, Meeting& meeting) {
    team().threads[team().number].value = value;
    pause(Status::AT_MEETING, site_of(current(), ASCENDSIM_FRAME));
    meeting = team().meetings[team().number / WARP];
}

uint64_t atomic(View element, int size, Update update, uint64_t operand, uint64_t expected, bool is_sum) {
    Block& block = current();
    bool releases = team().has_fenced, acquires = fenced_launch == (block.launch.arguments ^ block.launch.entry);
    complete_store(block);
    uint64_t old = 0;
    Place place = place_of(block, element);
    if (is_allocated(place, size)) std::memcpy(&old, reinterpret_cast<void*>(place.address), size);
    uint64_t result = update(old, operand, expected);
    Scalar shown = {static_cast<Word>(is_sum ? operand : result), element.dtype};
    auto* address =
        reinterpret_cast<void*>(isa::simt_atomic(element, shown, is_sum, result == old, acquires, releases));
    if (!address) return old;
    std::memcpy(&old, address, size);  // another block may have run
    result = update(old, operand, expected);
    std::memcpy(address, &result, size);
    return old;
}

}  // namespace ascendsim::simt

// The chip's is a count of cycles. This one repeats from run to run.
extern "C" long __wrap_clock() { return ascendsim::running ? ascendsim::running->instructions : clock(); }
