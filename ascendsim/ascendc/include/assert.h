// Ascend C's assert may be followed by a format and its arguments. Like the system's, this file has no include guard.
#pragma GCC system_header
#include_next <assert.h>

#if defined(ASCENDSIM_API) && !defined(NDEBUG)  // which a project's host code lacks
#undef assert
#define assert(condition, ...)             \
    (static_cast<bool>(condition) ? void() \
                                  : ::ascendsim::fail_assertion(#condition, __FILE__, __LINE__, "" __VA_ARGS__))
#endif
