// Scalar arithmetic that goes wrong. These are the handlers of UndefinedBehaviorSanitizer's instrumentation.
#include "block.h"

using namespace ascendsim;

namespace {

struct Type {
    uint16_t kind, info;  // for an integer, info is twice the log of its bits, plus one if it is signed
    char name[1];

    bool is_signed() const { return info & 1; }
    Word bits() const { return Word{1} << (info >> 1); }
};

struct Check {
    const char* file;
    uint32_t line, column;
    const Type *first, *second;
};

// Each site is reported once in a block. Host code is not checked.
void report(Request request, const Frame* frame, const char* operation, const Type* type, Word left, Word right,
            const Type* result) {
    if (!running || !running->launch.checks || type->bits() > 64) return;
    Site* site = site_of(*running, frame, "");
    if (!running->reported.insert(site).second) return;
    Arithmetic details = {word(operation),    left, right, type->bits(), type->is_signed(), result->bits(),
                          result->is_signed()};
    ask(*running, request, site, word(&details));
}

void overflow(const Frame* frame, const char* operation, const Check* check, Word left, Word right) {
    report(Request::OVERFLOW, frame, operation, check->first, left, right, check->first);
}

}  // namespace

extern "C" {

void __ubsan_handle_add_overflow(const Check* check, Word left, Word right) {
    overflow(ASCENDSIM_FRAME, "+", check, left, right);
}
void __ubsan_handle_sub_overflow(const Check* check, Word left, Word right) {
    overflow(ASCENDSIM_FRAME, "-", check, left, right);
}
void __ubsan_handle_mul_overflow(const Check* check, Word left, Word right) {
    overflow(ASCENDSIM_FRAME, "*", check, left, right);
}
void __ubsan_handle_negate_overflow(const Check* check, Word value) { overflow(ASCENDSIM_FRAME, "-", check, 0, value); }

void __ubsan_handle_implicit_conversion(const Check* check, Word before, Word after) {
    report(Request::NARROWING, ASCENDSIM_FRAME, "", check->first, before, after, check->second);
}

// The host would trap on the division that follows, so this cannot return.
void __ubsan_handle_divrem_overflow(const Check*, Word, Word divisor) {
    if (!running) return;
    const char* predicate = divisor ? "of the least integer by -1 overflows" : "by zero has no defined result";
    halt(*running, Request::FAULT, site_of(*running, ASCENDSIM_FRAME, "a division"), word(predicate));
}

void __ubsan_handle_out_of_bounds(const Check* check, Word index) {
    if (!running) return;
    if (check->second->is_signed() && check->second->bits() <= 32) index = static_cast<int32_t>(index);
    halt(*running, Request::BAD_INDEX, site_of(*running, ASCENDSIM_FRAME, ""), index, word(check->first->name),
         check->column);
}

}  // extern "C"
