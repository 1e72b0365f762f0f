// Answers go to Python as JSON, with Python's own spellings of what is not finite.
#pragma once

#include <cmath>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace ascendsim::projects {

struct Json {
    std::string text;
};
using Members = std::map<std::string, std::string>;  // each value is JSON already

inline std::string json(const Json& value) { return value.text; }
inline std::string json(bool value) { return value ? "true" : "false"; }

inline std::string json(const std::string& text) {
    std::string quoted = "\"";
    for (unsigned char letter : text) {
        char escape[sizeof "\\u0000"];
        std::snprintf(escape, sizeof escape, letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c",
                      letter);
        quoted += escape;
    }
    return quoted + '"';
}
inline std::string json(const char* text) { return json(std::string(text)); }

inline std::string json(double value) {
    if (!std::isfinite(value)) return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    char text[32];
    std::snprintf(text, sizeof text, "%.17e", value);
    return text;
}

template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
std::string json(T value) {
    return std::to_string(+value);
}

template <class T>
std::string json(const std::vector<T>& values) {
    std::string text;
    for (const T& value : values) text += (text.empty() ? "" : ",") + json(value);
    return "[" + text + "]";
}

inline std::string json(const Members& members) {
    std::string text;
    for (const auto& [name, value] : members) text += (text.empty() ? "" : ",") + json(name) + ":" + value;
    return "{" + text + "}";
}

}  // namespace ascendsim::projects
