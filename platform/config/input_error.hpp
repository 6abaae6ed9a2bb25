// The one exception for a bad command line or input file.
#pragma once

#include <stdexcept>

namespace maia {

/// The user's input cannot be used. `what()` is the whole message, ready to print:
/// `file:line:col: error: cause`, with as much of the place as is known.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace maia
