// For the thousands of SystemC objects, which would take longer to destroy than many runs take.
#pragma once

#include <utility>

namespace maia {

/// Makes the one T that lasts until the process ends. It stays reachable, and so is no leak.
template <class T, class... Arguments>
T& make_immortal(Arguments&&... arguments) {
    static T* volatile instance = nullptr;
    instance = new T(std::forward<Arguments>(arguments)...);
    return *instance;
}

}  // namespace maia
