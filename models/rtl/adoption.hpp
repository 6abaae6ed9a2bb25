// Adds to a part of the node that has been built already.
#pragma once

#include "models/common/component.hpp"

namespace maia {

/// While it lasts, new modules and sockets become children of `parent`.
class Adoption {
public:
    explicit Adoption(Component& parent) {
        sc_core::sc_get_curr_simcontext()->hierarchy_push(&parent);
    }
    ~Adoption() { sc_core::sc_get_curr_simcontext()->hierarchy_pop(); }

    Adoption(const Adoption&) = delete;
    Adoption& operator=(const Adoption&) = delete;
};

}  // namespace maia
