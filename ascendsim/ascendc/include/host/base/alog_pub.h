// The toolkit's log under its newer names. The log is off, as it is for OP_LOGD. Code that uses it reports each error a
// second time, without the log's prefixes, and that text is kept for the message with which a call is refused.
#pragma once

#include "log/log.h"

enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };

#define AlogCheckDebugLevel CheckLogLevel
#define AlogRecord(...) static_cast<void>(0)
#undef REPORT_INNER_ERR_MSG
#define REPORT_INNER_ERR_MSG(code, ...) OP_LOGE(code, __VA_ARGS__)
