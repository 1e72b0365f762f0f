// Every host file of a project is built with this one included first, and precompiled. The toolkit's headers bring in
// these parts of the standard library, and projects count on that.
#pragma once

#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace AscendC {}
using std::map, std::pair, std::string, std::to_string, std::vector;

#if defined(__clang__) && __clang_major__ < 16
// The registries of tiling classes have a const map of their factories with no initialiser, which g++ takes. An old
// clang wants the map to have a constructor of its own.
template <class Made>
class std::map<int32_t, Made (*)(gert::TilingContext*)>
    : public std::map<int32_t, Made (*)(gert::TilingContext*), std::less<>> {
public:
    map() {}
};
#endif
