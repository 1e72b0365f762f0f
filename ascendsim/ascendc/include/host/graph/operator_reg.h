// An operator's prototype for the graph engine. Host files may include one, but OpDef says all that a call needs.
#pragma once

#include "register/op_impl_registry.h"

namespace ascendsim::projects {
struct Prototype {
    Prototype unread() const { return *this; }
};
}  // namespace ascendsim::projects

#define REG_OP(type) ASCENDSIM_REGISTRATION = ::ascendsim::projects::Prototype()
#define INPUT(...) unread()
#define OPTIONAL_INPUT(...) unread()
#define DYNAMIC_INPUT(...) unread()
#define OUTPUT(...) unread()
#define DYNAMIC_OUTPUT(...) unread()
#define ATTR(...) unread()
#define REQUIRED_ATTR(...) unread()
#define DATATYPE(...) unread()
#define OP_END_FACTORY_REG(type) unread();
