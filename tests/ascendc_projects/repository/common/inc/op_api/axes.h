#pragma once
inline size_t ChannelAxis(ge::Format format) { return format == ge::FORMAT_NHWC ? 3 : 1; }
